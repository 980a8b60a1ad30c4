import EpsileanMathlib.Privacy.Product
import Mathlib.Probability.Distributions.Gaussian.Real

/-!
# The Gaussian mechanism, with real noise

The numbers are Bun and Steinke's.

## Main results

* `renyiDiv_gaussianReal`: Lemma 2.4.
* `isZCDP_gaussianReal`: Proposition 1.6. `isZCDP_gaussianVector` is its form for vectors.
-/

open MeasureTheory ProbabilityTheory
open scoped ENNReal NNReal

namespace EpsileanMathlib

variable {D ι : Type*} [Fintype ι] {adj : D → D → Prop} {v : ℝ≥0} {α Δ : ℝ}

/-- Multiplying a Gaussian density by a power of a likelihood ratio moves its mean. -/
private theorem gaussianPDF_tilt (hv : v ≠ 0) (a b α x : ℝ) :
    gaussianPDF b v x * eexp (((x - b) ^ 2 - (x - a) ^ 2) / (2 * v)) ^ α
      = eexp ((α - 1) * (α * (a - b) ^ 2 / (2 * v))) * gaussianPDF (b + α * (a - b)) v x := by
  have : (v : ℝ) ≠ 0 := NNReal.coe_ne_zero.2 hv
  simp only [gaussianPDF, gaussianPDFReal, ENNReal.ofReal_mul' (Real.exp_nonneg _)]
  rw [eexp_rpow, mul_assoc, mul_left_comm (eexp _), ← eexp_add, ← eexp_add]
  congr 2
  field_simp
  ring

/-- **Lemma 2.4.** -/
theorem renyiDiv_gaussianReal (hv : v ≠ 0) (hα : 1 < α) (a b : ℝ) :
    renyiDiv α (gaussianReal a v) (gaussianReal b v) = (α * (a - b) ^ 2 / (2 * v) : ℝ) := by
  have measurable : Measurable fun x : ℝ => eexp (((x - b) ^ 2 - (x - a) ^ 2) / (2 * v)) := by
    unfold eexp
    fun_prop
  have density : gaussianReal a v
      = (gaussianReal b v).withDensity fun x => eexp (((x - b) ^ 2 - (x - a) ^ 2) / (2 * v)) := by
    rw [gaussianReal_of_var_ne_zero _ hv, gaussianReal_of_var_ne_zero _ hv,
      ← withDensity_mul _ (measurable_gaussianPDF b v) measurable]
    congr 1 with x
    simpa [eexp] using (gaussianPDF_tilt hv a b 1 x).symm
  rw [renyiDiv, density, renyiMoment_withDensity measurable, gaussianReal_of_var_ne_zero _ hv,
    lintegral_withDensity_eq_lintegral_mul _ (measurable_gaussianPDF b v) (measurable.pow_const α)]
  simp only [Pi.mul_apply, gaussianPDF_tilt hv]
  rw [lintegral_const_mul _ (measurable_gaussianPDF _ v), lintegral_gaussianPDF_eq_one _ hv,
    mul_one, ENNReal.log_ofReal_of_pos (Real.exp_pos _), Real.log_exp, ← EReal.coe_mul,
    inv_mul_cancel_left₀ (sub_pos.2 hα).ne']

/-- **Proposition 1.6.** -/
theorem isZCDP_gaussianReal {f : D → ℝ} (hv : v ≠ 0) (h : ∀ x y, adj x y → |f x - f y| ≤ Δ) :
    IsZCDP adj (fun x => gaussianReal (f x) v) (Δ ^ 2 / (2 * v)) := by
  refine ⟨inferInstance, fun x y near α hα => ?_⟩
  have square : (f x - f y) ^ 2 ≤ Δ ^ 2 := sq_le_sq.2 ((h x y near).trans (le_abs_self Δ))
  have := one_pos.trans hα
  rw [renyiDiv_gaussianReal hv hα, EReal.coe_le_coe_iff, zero_add, mul_div_assoc, mul_comm]
  gcongr ?_ / _ * _

/-- The vector `mean`, with independent Gaussian noise of variance `v` on each entry. -/
noncomputable def gaussianVector (mean : ι → ℝ) (v : ℝ≥0) : Measure (ι → ℝ) :=
  Measure.pi fun i => gaussianReal (mean i) v

instance (mean : ι → ℝ) : IsProbabilityMeasure (gaussianVector mean v) := by
  unfold gaussianVector
  infer_instance

/-- The bound `boundSq` is on the square of the L2 sensitivity. -/
theorem isZCDP_gaussianVector {f : D → ι → ℝ} {boundSq : ℝ} (hv : v ≠ 0)
    (h : ∀ x y, adj x y → ∑ i, (f x i - f y i) ^ 2 ≤ boundSq) :
    IsZCDP adj (fun x => gaussianVector (f x) v) (boundSq / (2 * v)) := by
  refine .of_dualBound inferInstance fun x y near θ h₀ h₁ => ?_
  have rest := sub_pos.2 h₁
  refine (DualBound.pi fun i => (renyiDiv_le_iff_dualBound h₀ h₁).1
    (renyiDiv_gaussianReal hv ((one_lt_inv₀ rest).2 (by linarith)) (f x i) (f y i)).le).mono h₀ ?_
  rw [← Finset.sum_div, ← Finset.mul_sum, zero_add, mul_div_assoc, inv_mul_eq_div]
  gcongr
  exact h x y near

end EpsileanMathlib
