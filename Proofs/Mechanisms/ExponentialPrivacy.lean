import Proofs.Mechanisms.Exponential
import Proofs.Privacy.Composition

/-!
# Privacy of the exponential mechanism

If no score moves by more than `Δ` between neighbors, the mechanism is `ε`-DP for `ε = 2 * rate * Δ`
(`exponentialMechanism_isPureDP`). Its privacy loss ranges over an interval of width `ε`, half of
what pure DP allows, so it is also `ε² / 8`-zCDP (`exponentialMechanism_isZCDP`).
-/

namespace Epsilean

variable {R : Type} [RealField R] {Data A : Type} {adj : Data → Data → Prop} {candidates : List A}
  {nonempty : candidates ≠ []} {rate Δ : R} {score : Data → A → R}

/-- The privacy loss at `a` is the change in its log weight, less the change `shift` in the log of
the total weight. Each is at most `rate * Δ` in size. -/
private theorem exists_shift (hrate : 0 ≤ rate) {x y : Data}
    (close : ∀ a ∈ candidates, |score x a - score y a| ≤ Δ) :
    ∃ shift, shift ≤ rate * Δ ∧ ∀ a,
      (exponentialMechanism candidates nonempty rate score y).mass a =
        exp (-(rate * (score y a - score x a) + shift)) *
          (exponentialMechanism candidates nonempty rate score x).mass a := by
  classical
  have total_pos (x : Data) : 0 < ∑ a ∈ candidates, exp (-(rate * score x a)) :=
    listSum_pos (fun _ _ => exp_pos _) nonempty
  obtain ⟨u, total_x⟩ := exists_exp_eq (total_pos x)
  obtain ⟨v, total_y⟩ := exists_exp_eq (total_pos y)
  have totals : exp v ≤ exp (rate * Δ) * exp u := by
    rw [total_x, total_y, mul_listSum]
    refine listSum_le_listSum fun a mem => ?_
    rw [← exp_add, exp_le_exp]
    arith [mul_le_mul_of_nonneg_left (abs_le.1 (close a mem)).2 hrate]
  rw [← exp_add, exp_le_exp] at totals
  refine ⟨v - u, by arith [totals], fun a => ?_⟩
  simp only [mass_exponentialMechanism, ← total_x, ← total_y, div_eq_mul_inv, ← exp_neg, mul_assoc,
    mul_left_comm (exp _) (Nat.cast _), ← exp_add]
  congr 2
  arith

private theorem change_bounds (hrate : 0 ≤ rate) {x y : Data}
    (close : ∀ a ∈ candidates, |score x a - score y a| ≤ Δ) {a : A}
    (possible : (exponentialMechanism candidates nonempty rate score x).mass a ≠ 0) :
    -(rate * Δ) ≤ rate * (score y a - score x a) ∧ rate * (score y a - score x a) ≤ rate * Δ := by
  have mem : a ∈ candidates :=
    Classical.not_not.1 (mt (mass_exponentialMechanism_of_not_mem x) possible)
  have ⟨low, high⟩ := abs_le.1 (close a mem)
  arith [mul_le_mul_of_nonneg_left low hrate, mul_le_mul_of_nonneg_left high hrate]

theorem exponentialMechanism_isPureDP (hrate : 0 ≤ rate)
    (sensitivity : ∀ x y, adj x y → ∀ a ∈ candidates, |score x a - score y a| ≤ Δ) :
    IsPureDP adj (exponentialMechanism candidates nonempty rate score) (2 * rate * Δ) := by
  refine isPureDP_iff_mass_le.2 fun x y near a => ?_
  obtain ⟨shift, small, ratio⟩ := exists_shift (nonempty := nonempty) hrate (sensitivity x y near)
  rw [ratio, ← mul_assoc, ← exp_add]
  by_cases zero : (exponentialMechanism candidates nonempty rate score x).mass a = 0
  · simp [zero]
  refine le_trans (le_of_eq (one_mul _).symm) (mul_le_mul_of_nonneg_right ?_ (by positivity))
  exact one_le_exp (by arith [small, change_bounds hrate (sensitivity x y near) zero])

theorem exponentialMechanism_isZCDP (hrate : 0 ≤ rate)
    (sensitivity : ∀ x y, adj x y → ∀ a ∈ candidates, |score x a - score y a| ≤ Δ) :
    IsZCDP adj (exponentialMechanism candidates nonempty rate score) ((2 * rate * Δ) ^ 2 / 8) := by
  intro x y near α hα
  obtain ⟨shift, -, ratio⟩ := exists_shift (nonempty := nonempty) hrate (sensitivity x y near)
  refine renyiMoment_le_of_range (low := shift - rate * Δ) hα ratio fun a possible => ?_
  arith [change_bounds hrate (sensitivity x y near) possible]

/-- At the rate `ε / 2Δ` the mechanism is `ε`-DP. -/
theorem exponentialMechanism_calibrated_isPureDP {ε : R} (hε : 0 ≤ ε) (hΔ : 0 < Δ)
    (sensitivity : ∀ x y, adj x y → ∀ a ∈ candidates, |score x a - score y a| ≤ Δ) :
    IsPureDP adj (exponentialMechanism candidates nonempty (ε / (2 * Δ)) score) ε :=
  (exponentialMechanism_isPureDP (by positivity) sensitivity).mono
    (le_of_eq (by arith [ne_of_gt hΔ]))

/-- At the rate `ε / 2Δ` the mechanism is `ε² / 8`-zCDP. -/
theorem exponentialMechanism_calibrated_isZCDP {ε : R} (hε : 0 ≤ ε) (hΔ : 0 < Δ)
    (sensitivity : ∀ x y, adj x y → ∀ a ∈ candidates, |score x a - score y a| ≤ Δ) :
    IsZCDP adj (exponentialMechanism candidates nonempty (ε / (2 * Δ)) score) (ε ^ 2 / 8) :=
  (exponentialMechanism_isZCDP (by positivity) sensitivity).mono
    (le_of_eq (by arith [ne_of_gt hΔ]))

end Epsilean
