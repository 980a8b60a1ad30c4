import Proofs.Privacy.Composition
import Proofs.Privacy.Sensitivity
import Proofs.Probability.Noise

/-!
# The discrete Laplace mechanism

Independent discrete Laplace noise on each entry of a statistic with L1 sensitivity `Δ` gives
`Δ / scale`-DP (`laplaceMechanism_isPureDP`).

## References

* Ghosh, Roughgarden and Sundararajan, *Universally Utility-Maximizing Privacy Mechanisms* (2009).
-/

namespace Epsilean

variable {R : Type} [RealField R] {Data : Type} {α scale : R}

/-- Publishes `f x` with independent discrete Laplace noise on each entry. -/
noncomputable def laplaceMechanism (f : Data → List Int) (scale : R) (x : Data) :
    Dist R (List Int) :=
  addNoise (discreteLaplace scale) (f x)

/-- One entry: the ratio between two shifts of the noise. -/
theorem mass_discreteLaplace_le (pos : 0 < scale) (u v x : Int) :
    ((discreteLaplace scale).map (u + ·)).mass x ≤
      exp (|(u : R) - v| / scale) * ((discreteLaplace scale).map (v + ·)).mass x := by
  obtain ⟨z, total⟩ := exists_exp_eq (laplaceTotal_pos pos)
  simp only [Dist.mass_map_add, mass_discreteLaplace pos, ← total, ← exp_sub, ← exp_add, exp_le_exp,
    intCast_sub]
  arith [div_le_div_of_nonneg_right (abs_sub_le (x : R) u v) (le_of_lt pos)]

theorem renyiMoment_addNoise_discreteLaplace_le (pos : 0 < scale) (hα : 1 < α) :
    ∀ u v : List Int, u.length = v.length →
      renyiMoment α (addNoise (discreteLaplace scale) u) (addNoise (discreteLaplace scale) v)
        ≤ eexp ((α - 1) * ((l1Dist u v : R) / scale))
  | [], [], _ => by simp [l1Dist, intCast_zero, div_eq_mul_inv]
  | a :: u, b :: v, same => by
    have first := renyiMoment_le_of_mass_le hα (mass_discreteLaplace_le pos a b)
    have rest := renyiMoment_addNoise_discreteLaplace_le pos hα u v (Nat.succ.inj same)
    refine le_trans (renyiMoment_bind_le hα first fun _ => renyiMoment_map_le hα _ rest)
      (le_of_eq (congrArg eexp ?_))
    rw [show l1Dist (a :: u) (b :: v) = (a - b).natAbs + l1Dist u v from rfl, intCast_add,
      intCast_natCast, natCast_natAbs, intCast_sub]
    arith

/-- The multivariate discrete Laplace mechanism is `Δ / scale`-DP. -/
theorem laplaceMechanism_isPureDP {adj : Data → Data → Prop} {f : Data → List Int} {bound : Int}
    (pos : 0 < scale) (sensitivity : HasL1Sensitivity adj f bound) :
    IsPureDP adj (laplaceMechanism f scale) ((bound : R) / scale) := by
  refine HasRenyiBound.isPureDP fun x y near α hα => ?_
  have ⟨same, close⟩ := sensitivity x y near
  refine le_trans (renyiMoment_addNoise_discreteLaplace_le pos hα _ _ same) (eexp_le_eexp.2 ?_)
  rw [mul_zero, add_zero]
  exact mul_le_mul_of_nonneg_left (div_le_div_of_nonneg_right (intCast_le.2 close) (le_of_lt pos))
    (by arith [hα])

end Epsilean
