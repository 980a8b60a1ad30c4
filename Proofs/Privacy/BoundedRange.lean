import Proofs.Privacy.RenyiBound
import Proofs.Probability.Hoeffding

/-!
# From a bounded privacy loss to zCDP

If the privacy loss stays in an interval of width `w`, the divergence of order `α` is at most
`α * w² / 8` (`renyiMoment_le_of_range`). Pure DP confines it to `[-ε, ε]`, which gives `ε² / 2`
(`IsPureDP.isZCDP`).

## References

* Cesar and Rogers, *Bounding, Concentrating, and Truncating* (2021).
* Bun and Steinke, *Concentrated Differential Privacy* (2016), Proposition 1.4.
-/

namespace Epsilean

variable {R : Type} [RealField R] {Data A : Type}

theorem renyiMoment_le_of_range {P Q : Dist R A} {loss : A → R} {α low width : R} (hα : 1 < α)
    (ratio : ∀ a, Q.mass a = exp (-loss a) * P.mass a)
    (range : ∀ a, P.mass a ≠ 0 → low ≤ loss a ∧ loss a ≤ low + width) :
    renyiMoment α P Q ≤ eexp ((α - 1) * α * (width ^ 2 / 8)) := by
  obtain ⟨center, subGaussian⟩ := Dist.exists_subGaussian range
  -- That the masses of `Q` add up to one bounds the center.
  have total : P.expect (fun a => eexp (-1 * loss a)) = eexp 0 := by
    rw [eexp_zero, ← Q.tsum_mass]
    refine tsum_congr fun a => ?_
    rw [ratio, ofReal_mul (exp_nonneg _) (P.mass_nonneg a), mul_comm, ofReal_exp]
    exact congrArg (eexp · * _) (by arith)
  have center_le : center ≤ width ^ 2 / 8 := by arith [eexp_le_eexp.1 (total ▸ subGaussian (-1))]
  rw [renyiMoment_eq_expect fun a _ => ratio a]
  refine le_trans (subGaussian (α - 1)) (eexp_le_eexp.2 ?_)
  arith [mul_le_mul_of_nonneg_left center_le (show 0 ≤ α - 1 by arith [hα])]

/-- `ε`-DP implies `ε² / 2`-zCDP. Being neighbors must be symmetric: a bound on the privacy loss
from one side only is not enough. -/
theorem IsPureDP.isZCDP {adj : Data → Data → Prop} {M : Data → Dist R A} {ε : R}
    (h : IsPureDP adj M ε) (symm : ∀ x y, adj x y → adj y x) : IsZCDP adj M (ε ^ 2 / 2) := by
  intro x y near α hα
  have bounded (a : A) : ∃ loss, (M y).mass a = exp (-loss) * (M x).mass a ∧
      ((M x).mass a ≠ 0 → -ε ≤ loss ∧ loss ≤ -ε + 2 * ε) := by
    have forward := isPureDP_iff_mass_le.1 h x y near a
    have backward := isPureDP_iff_mass_le.1 h y x (symm x y near) a
    obtain zero | ⟨u, left⟩ := eq_zero_or_exp ((M x).mass_nonneg a)
    · rw [zero, mul_zero] at backward
      exact ⟨0, by simp [zero, le_antisymm backward ((M y).mass_nonneg a)]⟩
    obtain zero | ⟨v, right⟩ := eq_zero_or_exp ((M y).mass_nonneg a)
    · exact absurd forward (by rw [left, zero, mul_zero, not_le]; exact exp_pos u)
    rw [left, right, ← exp_add, exp_le_exp] at forward backward
    rw [left, right]
    exact ⟨u - v, (exp_mul_exp (by arith)).symm, fun _ => by arith [forward, backward]⟩
  obtain ⟨loss, spec⟩ := Classical.axiomOfChoice bounded
  rw [show ε ^ 2 / 2 = (2 * ε) ^ 2 / 8 by arith]
  exact renyiMoment_le_of_range hα (fun a => (spec a).1) fun a => (spec a).2

end Epsilean
