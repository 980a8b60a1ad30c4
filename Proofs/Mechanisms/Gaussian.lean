import Proofs.Privacy.Composition
import Proofs.Privacy.Sensitivity
import Proofs.Probability.Noise

/-!
# The discrete Gaussian mechanism

Independent discrete Gaussian noise on each entry of a statistic with squared L2 sensitivity `Δ²`
gives `Δ² / 2σ²`-zCDP (`gaussianMechanism_isZCDP`), just as continuous noise would.

## References

* Canonne, Kamath and Steinke, *The Discrete Gaussian for Differential Privacy* (2020), Theorem 14.
-/

namespace Epsilean

variable {R : Type} [RealField R] {Data : Type} {α sigmaSq : R}

/-- Publishes `f x` with independent discrete Gaussian noise on each entry. -/
noncomputable def gaussianMechanism (f : Data → List Int) (sigmaSq : R) (x : Data) :
    Dist R (List Int) :=
  addNoise (discreteGaussian sigmaSq) (f x)

/-- One entry: the divergence between two shifts of the noise. -/
theorem renyiMoment_discreteGaussian_le (pos : 0 < sigmaSq) (α : R) (u v : Int) :
    renyiMoment α ((discreteGaussian sigmaSq).map (u + ·)) ((discreteGaussian sigmaSq).map (v + ·))
      ≤ eexp ((α - 1) * α * (((u : R) - v) ^ 2 / (2 * sigmaSq))) := by
  obtain ⟨z, total⟩ := exists_exp_eq (gaussianTotal_pos pos)
  calc renyiMoment α _ _
    -- Complete the square. What is left is a Gaussian sum with a center between the integers.
    _ = eexp ((α - 1) * α * (((u : R) - v) ^ 2 / (2 * sigmaSq)) - z) *
          theta sigmaSq (α * u + (1 - α) * v) := by
      simp only [renyiMoment, Dist.mass_map_add, mass_discreteGaussian pos, ← total, ← exp_sub,
        renyiTerm_exp_exp, theta, mul_tsum, ← eexp_add, intCast_sub]
      exact tsum_congr fun x => congrArg eexp (by arith)
    _ ≤ eexp ((α - 1) * α * (((u : R) - v) ^ 2 / (2 * sigmaSq)) - z) * theta sigmaSq 0 :=
      ENNReal.mul_le_mul_left _ (theta_le_theta_zero pos _)
    _ = eexp ((α - 1) * α * (((u : R) - v) ^ 2 / (2 * sigmaSq))) := by
      rw [← ofReal_gaussianTotal pos, ← total, ofReal_exp, ← eexp_add]
      exact congrArg eexp (by arith)

theorem renyiMoment_addNoise_discreteGaussian_le (pos : 0 < sigmaSq) (hα : 1 < α) :
    ∀ u v : List Int, u.length = v.length →
      renyiMoment α (addNoise (discreteGaussian sigmaSq) u) (addNoise (discreteGaussian sigmaSq) v)
        ≤ eexp ((α - 1) * α * ((l2DistSq u v : R) / (2 * sigmaSq)))
  | [], [], _ => by simp [l2DistSq, intCast_zero, div_eq_mul_inv]
  | a :: u, b :: v, same => by
    have rest := renyiMoment_addNoise_discreteGaussian_le pos hα u v (Nat.succ.inj same)
    refine le_trans (renyiMoment_bind_le hα (renyiMoment_discreteGaussian_le pos α a b)
      fun _ => renyiMoment_map_le hα _ rest) (le_of_eq (congrArg eexp ?_))
    rw [show l2DistSq (a :: u) (b :: v) = (a - b) ^ 2 + l2DistSq u v from rfl, intCast_add,
      intCast_pow, intCast_sub]
    arith

/-- The multivariate discrete Gaussian mechanism is `Δ² / 2σ²`-zCDP. -/
theorem gaussianMechanism_isZCDP {adj : Data → Data → Prop} {f : Data → List Int} {boundSq : Int}
    (pos : 0 < sigmaSq) (sensitivity : HasL2SensitivitySq adj f boundSq) :
    IsZCDP adj (gaussianMechanism f sigmaSq) ((boundSq : R) / (2 * sigmaSq)) := by
  intro x y near α hα
  have ⟨same, close⟩ := sensitivity x y near
  refine le_trans (renyiMoment_addNoise_discreteGaussian_le pos hα _ _ same) (eexp_le_eexp.2 ?_)
  exact mul_le_mul_of_nonneg_left (div_le_div_of_nonneg_right (intCast_le.2 close) (by positivity))
    (mul_nonneg (by arith [hα]) (by arith [hα]))

end Epsilean
