import Proofs.Analysis.Cast
import Proofs.Privacy.Composition
import Proofs.Privacy.Sensitivity

/-!
# Group privacy

Between data sets at most `k` steps apart, any `ε`-DP mechanism is `k ε`-DP (`IsPureDP.group`), and
any `ρ`-zCDP mechanism is `k² ρ`-zCDP (`IsZCDP.group`).

## References

* Bun and Steinke, *Concentrated Differential Privacy* (2016), Proposition 1.9.
-/

namespace Epsilean

variable {R : Type} [RealField R] {Data A : Type} {adj : Data → Data → Prop}
  {M : Data → Dist R A}

/-- Pure DP degrades linearly with the number of steps. -/
theorem IsPureDP.group {ε : R} (h : IsPureDP adj M ε) (hε : 0 ≤ ε) (k : Nat) :
    IsPureDP (Within adj k) M (k * ε) := by
  intro x z path S
  induction path with
  | refl k x =>
    have slack : 1 ≤ exp (k * ε) := one_le_exp (by positivity)
    simpa only [one_mul] using mul_le_mul_of_nonneg_right slack ((M x).prob_nonneg S)
  | @step k x y z near _ ih =>
    calc (M x).prob S
      _ ≤ exp ε * (M y).prob S := h x y near S
      _ ≤ exp ε * (exp (k * ε) * (M z).prob S) := mul_le_mul_of_nonneg_left ih (exp_nonneg ε)
      _ = exp ((k + 1 : Nat) * ε) * (M z).prob S := by
        rw [← mul_assoc, exp_mul_exp (z := (k + 1 : Nat) * ε) (by arith)]

/-- A triangle inequality for moments. It is Hölder's inequality with weights `θ` and `1 - θ`. -/
theorem renyiMoment_triangle {P Q T : Dist R A} {α β γ θ c d : R} (h₀ : 0 < θ) (h₁ : θ < 1)
    (hβ : θ * β = α) (hγ : (1 - θ) * (γ - 1) = α - 1) (first : renyiMoment β P T ≤ eexp c)
    (second : renyiMoment γ T Q ≤ eexp d) : renyiMoment α P Q ≤ eexp (θ * c + (1 - θ) * d) := by
  generalize mean : θ * c + (1 - θ) * d = m
  have left : 0 ≤ θ := le_of_lt h₀
  have right : 0 ≤ 1 - θ := by arith [h₁]
  have mix (u v : R) : ofReal (θ * exp (m - c + u) + (1 - θ) * exp (m - d + v)) =
      ofReal θ * eexp (m - c) * eexp u + ofReal (1 - θ) * eexp (m - d) * eexp v := by
    rw [ofReal_add (by positivity) (by positivity), ofReal_mul left (exp_nonneg _),
      ofReal_mul right (exp_nonneg _)]
    simp only [ofReal_exp, eexp_add, mul_assoc]
  have young (a : A) : renyiTerm α (P.mass a) (Q.mass a) ≤
      ofReal θ * eexp (m - c) * renyiTerm β (P.mass a) (T.mass a) +
        ofReal (1 - θ) * eexp (m - d) * renyiTerm γ (T.mass a) (Q.mass a) := by
    obtain zero | ⟨u, hP⟩ := eq_zero_or_exp (P.mass_nonneg a)
    · simp [zero]
    obtain zero | ⟨w, hT⟩ := eq_zero_or_exp (T.mass_nonneg a)
    · simp [mass_eq_zero_of_renyiMoment_le first zero]
    obtain zero | ⟨v, hQ⟩ := eq_zero_or_exp (Q.mass_nonneg a)
    · simp [mass_eq_zero_of_renyiMoment_le second zero] at hT
      exact absurd hT.symm (exp_ne_zero w)
    simp only [hP, hT, hQ, renyiTerm_exp_exp, ← mix]
    refine ofReal_le_ofReal (le_trans (le_of_eq ?_) (exp_convex left (le_of_lt h₁) _ _))
    congr 1
    arith [hβ, hγ, mean]
  calc renyiMoment α P Q
    _ ≤ ofReal θ * eexp (m - c) * renyiMoment β P T +
          ofReal (1 - θ) * eexp (m - d) * renyiMoment γ T Q := by
      simpa only [renyiMoment, mul_tsum, ← tsum_add] using tsum_le_tsum young
    _ ≤ ofReal θ * eexp (m - c) * eexp c + ofReal (1 - θ) * eexp (m - d) * eexp d :=
      ENNReal.add_le_add (ENNReal.mul_le_mul_left _ first) (ENNReal.mul_le_mul_left _ second)
    _ = eexp m := by
      rw [← mix, show m - c + c = m by arith, show m - d + d = m by arith]
      exact congrArg ofReal (by arith)

/-- One step at `ρ` and then a stretch at `k² ρ` make `(k + 1)² ρ`. -/
private theorem renyiMoment_step {P Q T : Dist R A} {α ρ k : R} (hk : 0 < k) (hα : 1 < α)
    (first : ∀ β, 1 < β → renyiMoment β P T ≤ eexp ((β - 1) * β * ρ))
    (second : ∀ γ, 1 < γ → renyiMoment γ T Q ≤ eexp ((γ - 1) * γ * (k ^ 2 * ρ))) :
    renyiMoment α P Q ≤ eexp ((α - 1) * α * ((k + 1) ^ 2 * ρ)) := by
  obtain ⟨β, order⟩ : ∃ β, β = α + k * (α - 1) := ⟨_, rfl⟩
  have larger : α < β := by arith [order, mul_pos hk (show 0 < α - 1 by arith [hα])]
  have pos : 0 < β := by arith [larger, hα]
  have hβ := ne_of_gt pos
  refine le_trans (renyiMoment_triangle (θ := α / β) (div_pos (by arith [hα]) pos)
    ((div_lt_iff pos).2 (by arith [larger])) (by arith [hβ]) (by arith [hβ, ne_of_gt hk, order])
    (first β (lt_trans hα larger)) (second (1 + β / k) (by arith [div_pos pos hk]))) (le_of_eq ?_)
  congr 1
  calc α / β * ((β - 1) * β * ρ) + (1 - α / β) * ((1 + β / k - 1) * (1 + β / k) * (k ^ 2 * ρ))
    _ = (α * (β - 1) + (β - α) * (k + β)) * ρ := by arith [hβ, ne_of_gt hk]
    _ = (α - 1) * α * ((k + 1) ^ 2 * ρ) := by rw [order]; arith

/-- zCDP degrades quadratically with the number of steps. -/
theorem IsZCDP.group {ρ : R} (h : IsZCDP adj M ρ) (hρ : 0 ≤ ρ) (k : Nat) :
    IsZCDP (Within adj k) M ((k : R) ^ 2 * ρ) := by
  intro x z path
  induction path with
  | refl k x =>
    exact (IsZCDP.const (fun _ _ : Unit => True) (M x)).mono (by positivity) () () trivial
  | @step k x y z near rest ih =>
    rw [natCast_add, natCast_one]
    obtain rfl | pos := Nat.eq_zero_or_pos k
    · cases rest
      exact h.mono (by arith) x y near
    · exact fun α hα => renyiMoment_step (natCast_pos pos) hα (h x y near) ih

end Epsilean
