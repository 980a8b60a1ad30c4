import Proofs.Samplers.Adaptive
import Proofs.Samplers.Laplace
import Proofs.Samplers.Selection

/-!
# The law of a draw from under an envelope

`Envelope.draw` returns `t` with weight `count t * exp (-rate * t)`, wherever the knots fall
(`Envelope.hasLaw_draw`). Each number lies in one span. The span's area, which it is proposed by,
cancels against the chances of offering the number and of keeping it.
-/

namespace Epsilean.Sampler

variable {R : Type} [RealField R] {rate : Rat} {stride : Nat}

/-! ## Coins and offsets -/

theorem finishes_bernoulli (num den : Nat) : Finishes R (bernoulli num den) := by
  by_cases h : 0 < num ∧ num < den
  · exact (flips_bernoulli (by omega) (by omega)).finishes
  · exact bernoulli_of_decided h ▸ .pure _

theorem mul_prob_bernoulli {num den : Nat} (le : num ≤ den) :
    (den : R) * prob R (bernoulli num den) true = num := by
  obtain rfl | pos := Nat.eq_zero_or_pos den
  · rw [Nat.le_zero.1 le, natCast_zero, zero_mul]
  · rw [(flips_bernoulli pos le).prob_true]
    arith [ne_of_gt (natCast_pos (R := R) pos)]

theorem flips_two_div_e : Flips (firstFailureIsOdd 1 1 3) (2 * exp (-1 : R)) := by
  have one := Nat.le_refl 1
  refine (flips_firstFailureIsOdd_prob one one (by decide)).congr ?_
  have first := prob_firstFailureIsOdd_step (R := R) one one (k := 1) (by decide) true
  have second := prob_firstFailureIsOdd_step (R := R) one one (k := 2) (by decide) true
  rw [flips_exp_neg_one.prob_true] at first
  arith [first, second]

theorem flips_half : Flips (bernoulli 1 2) (1 / 2 : R) :=
  (flips_bernoulli (by decide) (by decide)).congr (by arith)

theorem finishes_halving (pos : 0 < stride) : Finishes R (halving stride) :=
  (follows_uniform pos).finishes.bind fun _ _ =>
    (follows_countSuccesses flips_half (by arith)).finishes.map _

theorem prob_halving (pos : 0 < stride) (d : Nat) :
    prob R (halving stride) d =
      1 / (stride : R) * ((1 - 1 / 2) * (1 / 2 : R) ^ (d / stride)) := by
  have quotient {r : Nat} (small : r < stride) :
      prob R ((r + stride * ·) <$> countSuccesses (bernoulli 1 2) 0) d =
        if r = d % stride then (1 - 1 / 2) * (1 / 2 : R) ^ (d / stride) else 0 := by
    have unique (q : Nat) : r + stride * q = d ↔ d / stride = q ∧ d % stride = r := by
      simp [Nat.div_mod_unique pos, small]
    rw [prob_map_single (d / stride) fun q ne eq => absurd ((unique q).1 eq).1.symm ne,
      ← prob_countSuccesses flips_half (by arith) 0]
    simp only [unique, true_and, eq_comm (a := r), Nat.zero_add]
  rw [halving, prob_bind_single (d % stride) fun r ne => by
    by_cases small : r < stride
    · simp [quotient small, ne]
    · simp [prob_uniform pos, small]]
  rw [quotient (Nat.mod_lt d pos), prob_uniform pos, if_pos rfl, if_pos (Nat.mod_lt d pos)]

theorem nearOffset_law (hrate : 0 ≤ rate) {width : Nat} (pos : 0 < width) :
    Finishes R (nearOffset rate width) ∧ ∀ d, (width : R) * prob R (nearOffset rate width) (d, true)
      = if d < width then exp (-(ofRat rate * (d : R))) else 0 := by
  have keep (d : Nat) :=
    flips_bernoulliExpRat (R := R) (Rat.mul_nonneg hrate (Rat.natCast_nonneg (a := d)))
  refine ⟨(follows_uniform pos).finishes.offer fun d => (keep d).finishes, fun d => ?_⟩
  rw [nearOffset, prob_offer, (keep d).prob_true, prob_uniform pos, ofRat_mul, ofRat_natCast]
  split <;> arith [ne_of_gt (natCast_pos (R := R) pos)]

theorem farOffset_law (hrate : 0 ≤ rate) (pos : 0 < stride) (long : 1 ≤ rate * stride) :
    Finishes R (farOffset rate stride) ∧ ∀ d,
      ((2 * stride : Nat) : R) * prob R (farOffset rate stride) (d, true)
        = exp (-(ofRat rate * (d : R))) := by
  have rest_nonneg (d : Nat) : 0 ≤ rate * d - (d / stride : Nat) := by
    have whole := Rat.mul_le_mul_of_nonneg_left
      (Rat.natCast_le_natCast.2 (Nat.mul_div_le d stride)) hrate
    have each := Rat.mul_le_mul_of_nonneg_right long (Rat.natCast_nonneg (a := d / stride))
    rw [Rat.natCast_mul] at whole
    generalize d / stride = strides at whole each
    arith [whole, each]
  have keep (d : Nat) :=
    ((flips_two_div_e (R := R)).allOf (d / stride)).and (flips_bernoulliExpRat (rest_nonneg d))
  refine ⟨(finishes_halving pos).offer fun d => (keep d).finishes, fun d => ?_⟩
  rw [farOffset, prob_offer, (keep d).prob_true, prob_halving pos, ofRat_sub, ofRat_mul,
    ofRat_natCast, ofRat_natCast, natCast_mul]
  generalize d / stride = strides
  have powers : (1 / 2 : R) ^ strides * (2 * exp (-1 : R)) ^ strides *
      exp (-(ofRat rate * (d : R) - strides)) = exp (-(ofRat rate * (d : R))) := by
    rw [← Lean.Grind.CommSemiring.mul_pow, show (1 / 2 : R) * (2 * exp (-1)) = exp (-1) by arith,
      ← exp_nat_mul]
    exact exp_mul_exp (by arith)
  generalize (1 / 2 : R) ^ strides = halves, (2 * exp (-1 : R)) ^ strides = coins at powers
  arith [powers, ne_of_gt (natCast_pos (R := R) pos)]

namespace Envelope

variable {e : Envelope} {knots : List Nat} {start t : Nat}

/-! ## Spans -/

theorem le_spanEnd : t ≤ e.spanEnd knots start ↔ t ≤ e.last ∧ ∀ k ∈ knots, start ≤ k → t ≤ k := by
  unfold spanEnd
  induction knots with
  | nil => simp
  | cons k knots ih => by_cases h : start ≤ k <;> simp [h, Nat.le_min, ih, and_left_comm]

variable (e knots) in
/-- `t` is at or after `start`, and no knot lies between them. -/
def Reaches (start t : Nat) : Prop := start ≤ t ∧ (start ≤ e.last → t ≤ e.spanEnd knots start)

/-- Each number lies in exactly one span. -/
theorem exists_span (e : Envelope) (knots : List Nat) (t : Nat) : ∃ own, ∀ start,
    (start < e.last + 2 ∧ (start = 0 ∨ start - 1 ∈ e.last :: knots) ∧ e.Reaches knots start t) ↔
      start = own := by
  have found : ∃ own, own < e.last + 2 ∧ (own = 0 ∨ own - 1 ∈ e.last :: knots) ∧
      e.Reaches knots own t := by
    simp only [Reaches, le_spanEnd]
    induction t with
    | zero => exact ⟨0, by simp⟩
    | succ t ih =>
      obtain ⟨own, inside⟩ := ih
      by_cases knot : t ≤ e.last ∧ t ∈ e.last :: knots
      · exact ⟨t + 1, by grind⟩
      · exact ⟨own, by grind⟩
  obtain ⟨own, inside⟩ := found
  refine ⟨own, fun start => ⟨fun other => ?_, fun same => same ▸ inside⟩⟩
  simp only [Reaches, le_spanEnd] at inside other
  grind

/-! ## One round -/

/-- What the law of `Envelope.draw` needs. -/
structure IsValid (e : Envelope) : Prop where
  rate_pos : 0 < e.rate
  members_pos : 0 < e.members
  count_mono : ∀ {s t}, s ≤ t → e.count s ≤ e.count t
  count_le : ∀ t, e.count t ≤ e.members

theorem IsValid.stride_long (valid : e.IsValid) : 0 < e.stride ∧ 1 ≤ e.rate * e.stride := by
  have covers : e.rate⁻¹ ≤ (e.stride : Rat) := Rat.le_trans Rat.le_ceil <| by
    rw [← Rat.intCast_natCast]; exact Rat.intCast_le_intCast.2 (Int.self_le_toNat _)
  have long := Rat.mul_le_mul_of_nonneg_left covers (Rat.le_of_lt valid.rate_pos)
  rw [Rat.mul_inv_cancel _ (Rat.ne_of_gt valid.rate_pos)] at long
  exact ⟨Nat.pos_of_ne_zero fun zero => by rw [zero] at long; arith [long], long⟩

open Classical in
theorem offset_law (valid : e.IsValid) (knots : List Nat) (start : Nat) :
    Finishes R (e.offset knots start) ∧ ∀ d,
      (e.width knots start : R) * prob R (e.offset knots start) (d, true) =
        if e.Reaches knots start (start + d) then exp (-(ofRat e.rate * (d : R))) else 0 := by
  have nonneg := Rat.le_of_lt valid.rate_pos
  by_cases near : start ≤ e.last
  · have ordered : start ≤ e.spanEnd knots start := le_spanEnd.2 ⟨near, fun _ _ h => h⟩
    have inside (d) : e.Reaches knots start (start + d) ↔ d < e.width knots start := by
      grind [Reaches, width]
    simpa only [offset, if_pos near, inside] using
      nearOffset_law (R := R) (width := e.width knots start) nonneg (by grind [width])
  · have inside (d) : e.Reaches knots start (start + d) := by grind [Reaches]
    simpa only [offset, width, if_neg near, inside, if_true] using
      farOffset_law (R := R) nonneg valid.stride_long.1 valid.stride_long.2

theorem finishes_inSpan (valid : e.IsValid) : Finishes R (e.inSpan knots start) :=
  (offset_law valid knots start).1.bind fun _ _ => .map (by
    split
    · exact finishes_bernoulli ..
    · exact .pure _) _

theorem prob_inSpan (t : Nat) : prob R (e.inSpan knots start) (t, true) =
    if start ≤ t then prob R (e.offset knots start) (t - start, true) *
      prob R (bernoulli (e.count t) (e.ceiling knots start)) true else 0 := by
  rw [inSpan, prob_bind_single (t - start, true), prob_map_prodMk]
  · by_cases after : start ≤ t
    · simp [after]
    · simp [after, show start + (t - start) ≠ t by omega]
  · intro (d, kept) different
    rw [prob_map_prodMk]
    cases kept
    · simp [prob_pure]
    · rw [if_neg (by grind), mul_zero]

open Classical in
/-- The ceiling and the width cancel. -/
theorem weight_inSpan (valid : e.IsValid) (t : Nat) :
    ((e.ceiling knots start * e.width knots start : Nat) : R) *
        exp (-(ofRat e.rate * (start : R))) * prob R (e.inSpan knots start) (t, true) =
      if e.Reaches knots start t then (e.count t : R) * exp (-(ofRat e.rate * (t : R))) else 0 := by
  rw [prob_inSpan, natCast_mul]
  by_cases after : start ≤ t
  case neg => simp [Reaches, after]
  obtain ⟨d, rfl⟩ := Nat.exists_eq_add_of_le after
  have offered := (offset_law (R := R) valid knots start).2 d
  rw [if_pos after, Nat.add_sub_cancel_left]
  by_cases inside : e.Reaches knots start (start + d)
  · have under : e.count (start + d) ≤ e.ceiling knots start := by
      unfold ceiling
      split
      · exact valid.count_mono (inside.2 ‹_›)
      · exact valid.count_le _
    rw [if_pos inside] at offered ⊢
    rw [← exp_mul_exp (x := -(ofRat e.rate * (start : R))) (y := -(ofRat e.rate * (d : R)))
      (z := -(ofRat e.rate * ((start + d : Nat) : R))) (by arith), ← offered,
      ← mul_prob_bernoulli under]
    arith
  · rw [if_neg inside] at offered ⊢
    arith [offered]

theorem area_le (valid : e.IsValid) :
    e.area knots start ≤ e.members * (e.last + 1 + 2 * e.stride) := by
  have short := (le_spanEnd.1 (Nat.le_refl (e.spanEnd knots start))).1
  have low := valid.count_le (e.spanEnd knots start)
  unfold area
  split
  · exact Nat.mul_le_mul (by grind [ceiling]) (by grind [width])
  · exact Nat.zero_le _

/-- A round keeps `t` with its target weight, over a total that no choice of knots makes large. -/
theorem round_law (valid : e.IsValid) (knots : List Nat) : Finishes R (e.round knots) ∧
    ∃ total : R, 0 < total ∧
      total ≤ ((e.last + 2 : Nat) : R) * (e.members * (e.last + 1 + 2 * e.stride) : Nat) ∧ ∀ t,
      prob R (e.round knots) (t, true) =
        total⁻¹ * ((e.count t : R) * exp (-(ofRat e.rate * (t : R)))) := by
  classical
  let weight (i : Nat) : R :=
    if i < e.last + 2 then (e.area knots i : R) * exp (-(ofRat e.rate * (i : R))) else 0
  have tail_pos : 0 < e.area knots (e.last + 1) := by
    simpa [area, ceiling, width, Nat.not_succ_le_self] using
      Nat.mul_pos valid.members_pos (Nat.mul_pos Nat.two_pos valid.stride_long.1)
  have spans : Follows (select e.rate (e.last + 2) (fun start => start) (e.area knots)) weight :=
    (follows_select _ (Rat.le_of_lt valid.rate_pos) (Nat.lt_succ_self _) tail_pos).congr
      fun i => by simp only [weight, intCast_natCast]
  have chosen := spans.prob_eq (List.range (e.last + 2)) List.nodup_range
    fun _ out => if_neg (mt List.mem_range.2 out)
  refine ⟨spans.finishes.bind fun _ _ => finishes_inSpan valid,
    listSum weight (List.range (e.last + 2)), ?positive, ?bounded, fun t => ?law⟩
  case positive =>
    refine lt_of_lt_of_le ?_ (single_le_listSum (fun i _ => ?_) List.self_mem_range_succ)
    · simpa [weight] using mul_pos (natCast_pos (R := R) tail_pos) (exp_pos _)
    · unfold weight; split <;> positivity
  case bounded =>
    conv => rhs; rw [← List.length_range (n := e.last + 2), ← listSum_const]
    refine listSum_le_listSum fun i mem => ?_
    have decay : exp (-(ofRat e.rate * (i : R))) ≤ 1 := exp_le_one <| by
      arith [mul_nonneg (le_of_lt (ofRat_pos.2 valid.rate_pos)) (natCast_nonneg (R := R) i)]
    simpa only [weight, if_pos (List.mem_range.1 mem), mul_one] using
      mul_le_mul (natCast_le.2 (area_le valid)) decay (exp_nonneg _) (natCast_nonneg _)
  case law =>
    obtain ⟨own, unique⟩ := e.exists_span knots t
    have joint (start) : weight start * prob R (e.inSpan knots start) (t, true) =
        if start = own then (e.count t : R) * exp (-(ofRat e.rate * (t : R))) else 0 := by
      simp only [← unique, weight, area]
      by_cases small : start < e.last + 2
      case neg => simp [small]
      by_cases begins : start = 0 ∨ start - 1 ∈ e.last :: knots
      · simp only [small, begins, if_true, true_and, weight_inSpan valid]
      · simp only [small, begins, if_true, if_false, false_and, and_false, natCast_zero, zero_mul]
    simp only [div_eq_mul_inv, mul_comm (weight _)] at chosen
    rw [round, prob_bind_single own fun start ne => by
      rw [chosen, mul_assoc, joint, if_neg ne, mul_zero], chosen, mul_assoc, joint, if_pos rfl]

/-! ## The loop -/

theorem hasLaw_draw (valid : e.IsValid) {P : Dist R Nat} {sum : R} (pos : 0 < sum)
    (law : ∀ t, P.mass t = (e.count t : R) * exp (-(ofRat e.rate * (t : R))) / sum) :
    HasLaw e.draw P := by
  have rounds := round_law (R := R) valid
  generalize ((e.last + 2 : Nat) : R) * (e.members * (e.last + 1 + 2 * e.stride) : Nat) = most
    at rounds
  have most_pos : 0 < most := have ⟨_, pos, le, _⟩ := (rounds []).2; lt_of_lt_of_le pos le
  refine hasLaw_adaptiveRejection (div_pos pos most_pos) (fun knots => (rounds knots).1)
    (fun knots => ?_) []
  obtain ⟨total, total_pos, bounded, kept⟩ := (rounds knots).2
  refine ⟨sum / total,
    (div_le_div_iff most_pos total_pos).2 (mul_le_mul_of_nonneg_left bounded (le_of_lt pos)),
    fun t => ?_⟩
  rw [kept, law]
  arith [ne_of_gt pos, ne_of_gt total_pos]

end Envelope

end Epsilean.Sampler
