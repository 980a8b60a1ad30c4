import Proofs.Algorithms.Net.Sensitivity
import Proofs.Analysis.Average
import Proofs.Analysis.Ceiling
import Proofs.Analysis.Hoeffding

/-!
# A small net exists

A few records, well chosen, answer many counting queries nearly as the whole database does. The
paper samples them at random. Here they are chosen one at a time, each keeping an exponential
potential no larger than its average, which needs no product distribution.

## Main results

* `exists_close_sample`: `m` records suffice when `log (2 * card C) ≤ 2 * m * α ^ 2`.
* `exists_close_database`: Lemma 3.7 of Blum, Ligett and Roth.
* `exists_isMinNet_card_le`: their Theorem 3.6.
-/

namespace Epsilean

variable {R : Type} [RealField R] {X T : Type} {α : R}

/-- If a random record multiplies each term of the potential by at most `exp growth` on average,
some choice of `size` records multiplies their sum by at most `exp (size * growth)`. -/
private theorem exists_small_potential {records : List X} (nonempty : records ≠ []) (tests : List T)
    (step : T → X → R) {growth : R}
    (average : ∀ t ∈ tests, ∑ x ∈ records, exp (step t x) ≤ records.length * exp growth)
    (size : Nat) :
    ∃ sample : List X, sample.length = size ∧ (∀ x ∈ sample, x ∈ records) ∧
      ∑ t ∈ tests, exp (∑ x ∈ sample, step t x) ≤ tests.length * exp (size * growth) := by
  induction size with
  | zero => exact ⟨[], by simp [listSum_const, Lean.Grind.Semiring.natCast_zero]⟩
  | succ size ih =>
    obtain ⟨sample, length, subset, small⟩ := ih
    obtain ⟨next, mem, better⟩ := exists_le_of_listSum_le nonempty <|
      calc ∑ next ∈ records, ∑ t ∈ tests, exp (∑ x ∈ next :: sample, step t x)
        _ = ∑ t ∈ tests, (∑ next ∈ records, exp (step t next)) * exp (∑ x ∈ sample, step t x) := by
          rw [listSum_swap]
          simp only [listSum_cons, exp_add, listSum_mul]
        _ ≤ ∑ t ∈ tests, records.length * exp growth * exp (∑ x ∈ sample, step t x) :=
          listSum_le_listSum fun t mem => mul_le_mul_of_nonneg_right (average t mem) (exp_nonneg _)
        _ ≤ records.length * exp growth * (tests.length * exp (size * growth)) := by
          rw [← mul_listSum]
          exact mul_le_mul_of_nonneg_left small (by positivity)
        _ = records.length * (tests.length * exp ((size + 1 : Nat) * growth)) := by
          rw [← exp_mul_exp (x := growth) (y := size * growth) (z := (size + 1 : Nat) * growth)
            (by arith)]
          arith
    exact ⟨next :: sample, by simp [length], List.forall_mem_cons.2 ⟨mem, subset⟩, better⟩

/-- How far one record is from the average of `φ` over all the records. -/
private def deviation (records : List X) (φ : X → Bool) (x : X) : R :=
  if φ x then 1 - countQ φ (.ofList records) else -countQ φ (.ofList records)

/-- Hoeffding's lemma, for a uniformly random record. -/
private theorem listSum_exp_deviation_le {records : List X} (nonempty : records ≠ []) (φ : X → Bool)
    (t : R) :
    ∑ x ∈ records, exp (t * deviation records φ x) ≤ records.length * exp (t ^ 2 / 8) := by
  have size := natCast_pos (R := R) (List.length_pos_iff.2 nonempty)
  have count : (records.countP φ : R) = records.length * countQ φ (.ofList records) := by
    rw [countQ, Multiset.countP_ofList, Multiset.card_ofList]
    arith [ne_of_gt size]
  refine le_trans (le_of_eq ?_) <| mul_le_mul_of_nonneg_left
    (hoeffding_two_point (countQ_nonneg φ (.ofList records)) (countQ_le_one ..) t) (le_of_lt size)
  simp only [deviation, apply_ite (t * ·), apply_ite exp, listSum_ite_const, count,
    Lean.Grind.Ring.mul_neg]
  arith

/-- Some `size` of the records answer every query in `C` to within `α`. -/
theorem exists_close_sample {records : List X} (nonempty : records ≠ []) (C : List (X → Bool))
    {size : Nat} (hsize : 0 < size) (hα : 0 < α)
    (enough : log (2 * C.length : R) ≤ 2 * size * α ^ 2) :
    ∃ sample : List X, sample.length = size ∧ (∀ x ∈ sample, x ∈ records) ∧
      ∀ φ ∈ C, |countQ φ (.ofList records) - countQ φ (.ofList sample)| ≤ α := by
  -- Each query is tested in both directions, at the slope that makes the bound tightest.
  let tests := C.map (·, 4 * α) ++ C.map (·, -(4 * α))
  have square : ∀ test ∈ tests, test.2 ^ 2 / 8 = 2 * α ^ 2 := by
    simp only [tests, List.forall_mem_append, List.forall_mem_map]
    constructor <;> exact fun _ _ => by arith
  obtain ⟨sample, length, subset, small⟩ := exists_small_potential nonempty tests
    (fun test x => test.2 * deviation records test.1 x) (growth := 2 * α ^ 2)
    (fun test mem => square test mem ▸ listSum_exp_deviation_le nonempty ..) size
  refine ⟨sample, length, subset, fun φ hφ => ?_⟩
  have positive := natCast_pos (R := R) hsize
  have few : (tests.length : R) ≤ exp (2 * size * α ^ 2) := by
    have queries := natCast_pos (R := R) (List.length_pos_of_mem hφ)
    simp only [tests, List.length_append, List.length_map]
    exact le_trans (by arith) ((log_le_iff_le_exp (by positivity)).1 enough)
  have total : ∑ x ∈ sample, (deviation records φ x : R)
      = size * (countQ φ (.ofList sample) - countQ φ (.ofList records)) := by
    simp only [deviation, listSum_ite_const, length]
    generalize (countQ φ (.ofList records) : R) = p
    rw [countQ, Multiset.countP_ofList, Multiset.card_ofList, length]
    arith [ne_of_gt positive]
  have tested (slope : R) (mem : (φ, slope) ∈ tests) :
      slope * ∑ x ∈ sample, deviation records φ x ≤ 4 * α * size * α := exp_le_exp.1 <|
    calc exp (slope * ∑ x ∈ sample, deviation records φ x)
      _ ≤ ∑ test ∈ tests, exp (∑ x ∈ sample, test.2 * deviation records test.1 x) := by
        rw [mul_listSum]
        exact single_le_listSum (fun (test : (X → Bool) × R) _ =>
          exp_nonneg (∑ x ∈ sample, test.2 * deviation records test.1 x)) mem
      _ ≤ exp (2 * size * α ^ 2) * exp (size * (2 * α ^ 2)) :=
        le_trans small (mul_le_mul_of_nonneg_right few (exp_nonneg _))
      _ = exp (4 * α * size * α) := exp_mul_exp (by arith)
  have above := tested (4 * α) (List.mem_append_left _ (List.mem_map_of_mem hφ))
  have below := tested (-(4 * α)) (List.mem_append_right _ (List.mem_map_of_mem hφ))
  rw [total] at above below
  have scale : 0 < 4 * α * size := by positivity
  exact abs_le.2 ⟨le_of_mul_le_mul_left (by arith [above]) scale,
    le_of_mul_le_mul_left (by arith [below]) scale⟩

/-- The database size of Lemma 3.7 is positive, and large enough. -/
private theorem natCeil_suffices {queries : Nat} (hqueries : 2 ≤ queries) (hα : 0 < α) :
    0 < natCeil (log (queries : R) / α ^ 2) ∧
      log (2 * queries : R) ≤ 2 * (natCeil (log (queries : R) / α ^ 2) : R) * α ^ 2 := by
  have two : (2 : R) ≤ queries := by arith [(natCast_le (R := R)).2 hqueries]
  have square := pow_pos hα 2
  have ceiling := le_natCeil (log (queries : R) / α ^ 2)
  refine ⟨(natCast_lt (R := R)).1 (lt_of_lt_of_le ?_ ceiling), ?_⟩
  · rw [Lean.Grind.Semiring.natCast_zero]
    exact div_pos (log_pos (by arith [two])) square
  · rw [log_mul (by arith) (by arith [two])]
    arith [(div_le_iff square).1 ceiling, log_le_log (by arith) two]

/-- **Lemma 3.7.** It holds from two queries on; the source asks for three. -/
theorem exists_close_database (C : Finset (X → Bool)) (hC : 2 ≤ C.card) (hα : 0 < α)
    (D : Database X) :
    ∃ D' : Database X, D'.val.card = natCeil (log (C.card : R) / α ^ 2) ∧
      ∀ φ ∈ C, |countQ φ D.val - countQ φ D'.val| ≤ α := by
  obtain ⟨records, nonempty, hD⟩ := D.exists_ofList
  obtain ⟨positive, enough⟩ := natCeil_suffices hC hα
  obtain ⟨sample, length, -, close⟩ := exists_close_sample nonempty C.toList positive hα enough
  exact ⟨⟨.ofList sample, Nat.lt_of_lt_of_eq positive length.symm⟩, length, hD ▸ close⟩

/-- **Theorem 3.6.** All the databases of the size in Lemma 3.7 form a net. -/
theorem exists_isMinNet_card_le [Fintype X] (C : Finset (X → Bool)) (hC : 2 ≤ C.card)
    (hα : 0 < α) :
    (∃ N, IsMinNet (countingClass C.toSet) α N) ∧ ∀ N, IsMinNet (countingClass C.toSet) α N →
      N.card ≤ Fintype.card X ^ natCeil (log (C.card : R) / α ^ 2) := by
  obtain ⟨all, few, complete⟩ := exists_databases_of_size X (natCeil_suffices hC hα).1
  have isNet : IsNet (countingClass C.toSet) α all := fun D =>
    have ⟨D', size, close⟩ := exists_close_database C hC hα D
    ⟨D', complete D' size, forall_mem_countingClass.2 close⟩
  exact ⟨exists_minimal Finset.card isNet, fun N minimal => Nat.le_trans (minimal.2 all isNet) few⟩

end Epsilean
