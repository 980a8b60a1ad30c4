import Proofs.Mechanisms.Exponential
import Proofs.Samplers.Bernoulli
import Proofs.Samplers.Uniform

/-!
# The law of selection

`select` is the exponential mechanism on a list in which each position is repeated as often as its
multiplicity says (`hasLaw_select`). Nothing is truncated: every position of nonzero multiplicity
has exactly its probability, however small.
-/

namespace Epsilean.Sampler

variable {R : Type} [RealField R] {count : Nat} {multiplicity : Nat → Nat}

theorem le_sum_range (weight : Nat → Nat) {i : Nat} (h : i < count) :
    weight i ≤ ((List.range count).map weight).sum := by
  induction h <;> simp [List.range_succ] <;> omega

/-- Choosing a level, and then a position within it, weighs each position by its level's factor. -/
theorem follows_byLevel {level factor : Nat → Nat} {top witness : Nat}
    (level_le : ∀ i, level i ≤ top) (factor_pos : ∀ k, 0 < factor k)
    (present : witness < count) (possible : 0 < multiplicity witness) :
    Follows
      (do
        let k ← categorical (top + 1) fun k =>
          ((List.range count).map fun i => if level i = k then multiplicity i else 0).sum * factor k
        categorical count fun i => if level i = k then multiplicity i else 0)
      fun i => if i < count then (multiplicity i : R) * factor (level i) else 0 := by
  let atLevel (k i : Nat) := if level i = k then multiplicity i else 0
  let size (k : Nat) := ((List.range count).map (atLevel k)).sum
  show Follows (categorical (top + 1) (fun k => size k * factor k) >>=
    fun k => categorical count (atLevel k)) _
  have le_size {i} (h : i < count) : multiplicity i ≤ size (level i) := by
    simpa [atLevel] using le_sum_range (atLevel (level i)) h
  have total_pos : 0 < ((List.range (top + 1)).map fun k => size k * factor k).sum :=
    Nat.lt_of_lt_of_le (Nat.mul_pos (Nat.lt_of_lt_of_le possible (le_size present)) (factor_pos _))
      (le_sum_range (fun k => size k * factor k) (Nat.lt_succ_of_le (level_le witness)))
  have first := prob_categorical (R := R) total_pos
  have empty {k} (h : ¬ 0 < size k) :
      prob R (categorical (top + 1) fun k => size k * factor k) k = 0 := by
    simp [first, Nat.eq_zero_of_not_pos h, natCast_zero, div_eq_mul_inv]
  refine ⟨(finishes_categorical total_pos).bind fun k drawn =>
    finishes_categorical (Classical.not_not.1 (mt empty drawn)),
    _, inv_pos (natCast_pos total_pos), fun i => ?_⟩
  rw [prob_bind_single (level i)]
  · by_cases occupied : 0 < size (level i)
    · rw [first, prob_categorical occupied, if_pos (Nat.lt_succ_of_le (level_le i)),
        show atLevel (level i) i = multiplicity i from if_pos rfl, natCast_mul]
      show _ * (_ / (size (level i) : R)) = _
      generalize ((List.range (top + 1)).map fun k => size k * factor k).sum = total
      generalize size (level i) = n at occupied
      split <;> arith [ne_of_gt (natCast_pos (R := R) occupied)]
    · rw [empty occupied]
      split
      case isTrue h => simp [show multiplicity i = 0 by have := le_size h; omega, natCast_zero]
      case isFalse => simp
  · intro k different
    by_cases occupied : 0 < size k
    · simp [prob_categorical occupied, atLevel, different.symm, natCast_zero, div_eq_mul_inv]
    · rw [empty occupied, zero_mul]

/-- The corrections turn a proposal's factor into the exponential that it approximates. -/
theorem decay_mul_correction (k rest : Nat) :
    ((2119 ^ k * 5760 ^ rest : Nat) : R) * (exp (-1 : R) * (5760 / 2119)) ^ k =
      (5760 : R) ^ (k + rest) * exp (-(k : R)) := by
  rw [show -(k : R) = k * -1 by arith, exp_nat_mul, natCast_mul, natCast_pow, natCast_pow,
    Lean.Grind.Semiring.pow_add]
  have powers : ((2119 : Nat) : R) ^ k * (exp (-1 : R) * (5760 / 2119)) ^ k =
      (5760 : R) ^ k * exp (-1) ^ k := by
    rw [← Lean.Grind.CommSemiring.mul_pow, ← Lean.Grind.CommSemiring.mul_pow]; congr 1; arith
  rw [mul_comm (_ ^ k), mul_assoc, powers, show ((5760 : Nat) : R) = 5760 by arith,
    mul_left_comm, mul_assoc]

theorem follows_selectByGap (gap : Nat → Nat) {den : Nat} (top : Nat) (pos : 0 < den)
    {witness : Nat} (present : witness < count) (possible : 0 < multiplicity witness) :
    Follows (selectByGap count multiplicity gap den top)
      fun i => if i < count then multiplicity i * exp (-((gap i : R) / den)) else 0 := by
  have factor_pos (k) : 0 < 2119 ^ k * 5760 ^ (top - k) :=
    Nat.mul_pos (Nat.pow_pos (by decide)) (Nat.pow_pos (by decide))
  have proposal := follows_byLevel (R := R) (level := fun i => min (gap i / den) top)
    (fun _ => Nat.min_le_right _ _) factor_pos present possible
  have kept := proposal.rejection (fun i =>
    (flips_bernoulliExp (gap i - min (gap i / den) top * den) pos).and
      (flips_correctDecay.allOf (min (gap i / den) top))) witness (by
    rw [if_pos present]
    exact mul_pos (mul_pos (natCast_pos possible) (natCast_pos (factor_pos _))) (by positivity))
  refine kept.rescale (pow_pos (a := 5760) (by arith) top) fun i => ?_
  split
  case isFalse => simp
  have below_top := Nat.min_le_right (gap i / den) top
  have below_gap := Nat.mul_le_of_le_div _ _ _ (Nat.min_le_left (gap i / den) top)
  generalize min (gap i / den) top = level at below_top below_gap
  have parts := congrArg (Nat.cast : Nat → R) (Nat.sub_add_cancel below_gap)
  generalize gap i - level * den = excess at parts
  have corrected := decay_mul_correction (R := R) level (top - level)
  rw [Nat.add_sub_cancel' below_top] at corrected
  rw [← exp_mul_exp (x := -((excess : R) / den)) (y := -(level : R)) (z := -((gap i : R) / den))
    (by arith [parts, ne_of_gt (natCast_pos (R := R) pos)])]
  generalize 2119 ^ level * 5760 ^ (top - level) = factor,
    (exp (-1 : R) * (5760 / 2119)) ^ level = correction, (5760 : R) ^ top = scale at corrected
  arith [corrected]

theorem follows_select {rate : Rat} (score : Nat → Int) (hrate : 0 ≤ rate) {witness : Nat}
    (present : witness < count) (possible : 0 < multiplicity witness) :
    Follows (select rate count score multiplicity)
      fun i => if i < count then multiplicity i * exp (-(ofRat rate * (score i : R))) else 0 := by
  have least {i : Nat} (h : i < count) (occupied : multiplicity i ≠ 0) :
      (((List.range count).filter (multiplicity · ≠ 0)).map score).min?.getD 0 ≤ score i := by
    have mem : score i ∈ ((List.range count).filter (multiplicity · ≠ 0)).map score :=
      List.mem_map_of_mem (List.mem_filter.2 ⟨List.mem_range.2 h, by simpa using occupied⟩)
    obtain ⟨best, found⟩ := Option.isSome_iff_exists.1 (List.isSome_min?_of_mem mem)
    rw [found]
    exact (List.min?_eq_some_iff.1 found).2 _ mem
  rw [select]
  generalize (((List.range count).filter (multiplicity · ≠ 0)).map score).min?.getD 0 = best
    at least
  refine (follows_selectByGap _ _ rate.den_pos present possible).rescale
    (exp_pos (ofRat rate * (best : R))) fun i => ?_
  split
  case isFalse => simp
  case isTrue h =>
    by_cases occupied : multiplicity i = 0
    · simp [occupied, natCast_zero]
    rw [mul_left_comm, ← exp_add, ofRat_eq_of_nonneg hrate, natCast_mul,
      ← intCast_natCast (score i - best).toNat,
      Int.toNat_of_nonneg (Int.sub_nonneg.2 (least h occupied)), intCast_sub]
    congr 2
    simp only [div_eq_mul_inv]
    arith

/-- The positions below `count`, each repeated as often as its multiplicity says. -/
def repeated (count : Nat) (multiplicity : Nat → Nat) : List Nat :=
  (List.range count).flatMap fun i => List.replicate (multiplicity i) i

theorem count_repeated (i : Nat) :
    (repeated count multiplicity).count i = if i < count then multiplicity i else 0 := by
  induction count with
  | zero => simp [repeated]
  | succ count ih =>
    rw [repeated, List.range_succ, List.flatMap_append, List.count_append, ← repeated, ih]
    simp only [List.flatMap_singleton, List.count_replicate]
    grind

theorem hasLaw_select {rate : Rat} (score : Nat → Int) (hrate : 0 ≤ rate)
    (nonempty : repeated count multiplicity ≠ []) :
    HasLaw (select rate count score multiplicity)
      (exponentialMechanism (repeated count multiplicity) nonempty (ofRat rate : R)
        (fun (score : Nat → Int) i => (score i : R)) score) := by
  obtain ⟨witness, mem⟩ := List.exists_mem_of_ne_nil _ nonempty
  have occurs := count_repeated witness ▸ List.count_pos_iff.2 mem
  have total_pos := listSum_pos (fun i _ => exp_pos (-(ofRat rate * (score i : R)))) nonempty
  refine Follows.hasLaw <|
    (follows_select score hrate (witness := witness) (by grind) (by grind)).rescale total_pos
      fun i => ?_
  rw [mass_exponentialMechanism, count_repeated]
  split <;> arith [ne_of_gt total_pos]

end Epsilean.Sampler
