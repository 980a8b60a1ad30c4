import Proofs.Analysis.LogBound
import Proofs.Privacy.Conversion

/-!
# Checking a conversion in the kernel

`checkConversion` decides, in rational arithmetic, a sufficient condition for `ρ`-zCDP to imply
`(ε, δ)`-DP. Whoever states the guarantee also supplies the order `α`. A poor choice can make the
check refuse, but never makes it unsound (`IsZCDP.isApproxDP_of_check`).
-/

namespace Epsilean

/-- Checks `conversionDelta rho epsilon alpha ≤ delta`, with both logarithms rounded up. -/
def checkConversion (rho epsilon delta alpha : Rat) : Bool :=
  1 < alpha && 0 < delta &&
    (alpha - 1) * (alpha * rho - epsilon + logUpper (1 - 1 / alpha)) +
      logUpper (1 / (alpha * delta)) ≤ 0

variable {R : Type} [RealField R] {Data A : Type} {adj : Data → Data → Prop}
  {M : Data → Dist R A} {rho epsilon delta alpha : Rat}

/-- What an accepted check says about the real numbers. -/
theorem checkConversion_sound (accepted : checkConversion rho epsilon delta alpha = true) :
    (1 : R) < ofRat alpha ∧
      conversionDelta (ofRat rho : R) (ofRat epsilon) (ofRat alpha) ≤ ofRat delta := by
  simp only [checkConversion, Bool.and_eq_true, decide_eq_true_eq, ← ofRat_lt (R := R),
    ← ofRat_le (R := R)] at accepted
  push_ofRat at accepted
  obtain ⟨⟨hα, hδ⟩, bound⟩ := accepted
  have order := lt_trans zero_lt_one hα
  have product := mul_pos order hδ
  have first := log_le_logUpper (R := R) (x := 1 - 1 / alpha) <| (ofRat_pos (R := R)).1 <| by
    push_ofRat
    exact one_sub_one_div_pos hα
  have second := log_le_logUpper (R := R) (x := 1 / (alpha * delta)) <| (ofRat_pos (R := R)).1 <| by
    push_ofRat
    positivity
  push_ofRat at first second
  rw [log_div zero_lt_one product, log_one] at second
  refine ⟨hα, ?_⟩
  rw [conversionDelta_eq hα, div_le_iff order, mul_comm (ofRat delta), ← le_log_iff_exp_le product]
  arith [bound, second, mul_le_mul_of_nonneg_left first (show 0 ≤ ofRat alpha - 1 by arith [hα])]

/-- An accepted check converts the zCDP part of a budget pair. -/
theorem HasRenyiBound.isApproxDP_of_check {ξ : R} (h : HasRenyiBound adj M ξ (ofRat rho))
    (accepted : checkConversion rho epsilon delta alpha = true) :
    IsApproxDP adj M (ξ + ofRat epsilon) (ofRat delta) :=
  have ⟨hα, bound⟩ := checkConversion_sound (R := R) accepted
  (h.isApproxDP_tight hα _).mono (le_refl _) bound

/-- If the check accepts, every `rho`-zCDP mechanism is `(epsilon, delta)`-DP. -/
theorem IsZCDP.isApproxDP_of_check (h : IsZCDP adj M (ofRat rho))
    (accepted : checkConversion rho epsilon delta alpha = true) :
    IsApproxDP adj M (ofRat epsilon) (ofRat delta) := by
  simpa only [zero_add] using h.hasRenyiBound.isApproxDP_of_check accepted

end Epsilean
