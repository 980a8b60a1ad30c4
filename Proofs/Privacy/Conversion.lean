import Proofs.Privacy.Composition

/-!
# From zCDP to `(ε, δ)`-DP

## Main results

* `IsZCDP.isApproxDP_tight`: the conversion of Canonne, Kamath and Steinke, at every order.
* `IsZCDP.isApproxDP`: the simpler `ε = ρ + 2 √(ρ log (1 / δ))` of Bun and Steinke.
* `HasRenyiBound.isApproxDP_tight`, `HasRenyiBound.isApproxDP`: a pure part adds to either `ε`.

## References

* Canonne, Kamath and Steinke, *The Discrete Gaussian for Differential Privacy* (2020), section 2.3.
* Bun and Steinke, *Concentrated Differential Privacy* (2016), Proposition 1.3.
-/

namespace Epsilean

variable {R : Type} [RealField R] {Data A : Type} {adj : Data → Data → Prop}
  {M : Data → Dist R A} {α ε δ ξ ρ : R}

/-- `exp ((α - 1) (α ρ - ε)) * (1 - 1 / α) ^ α / (α - 1)`: the `δ` that `ρ`-zCDP gives at `ε`, by
way of the order `α > 1`. -/
noncomputable def conversionDelta (ρ ε α : R) : R :=
  exp ((α - 1) * (α * ρ - ε)) * exp (α * log (1 - 1 / α)) / (α - 1)

theorem one_sub_one_div_pos (hα : 1 < α) : 0 < 1 - 1 / α := by
  arith [(div_lt_iff (a := 1) (b := 1) (lt_trans zero_lt_one hα)).2 (by arith [hα])]

theorem conversionDelta_eq (hα : 1 < α) :
    conversionDelta ρ ε α = exp ((α - 1) * (α * ρ - ε + log (1 - 1 / α))) / α := by
  have split : exp ((α - 1) * (α * ρ - ε)) * exp (α * log (1 - 1 / α)) =
      exp ((α - 1) * (α * ρ - ε + log (1 - 1 / α))) * exp (log (1 - 1 / α)) := by
    rw [← exp_add, ← exp_add]
    congr 1
    arith
  rw [conversionDelta, split, exp_log (one_sub_one_div_pos hα)]
  arith [hα]

/-- Each tangent plane of `renyiTerm` bounds the probability of any event. -/
theorem prob_le_of_renyiMoment_le {P Q : Dist R A} {c : R} (hα : 1 < α)
    (h : renyiMoment α P Q ≤ eexp c) (w : R) (S : A → Prop) :
    α * exp ((α - 1) * w) * P.prob S ≤ exp c + (α - 1) * exp (α * w) * Q.prob S := by
  have left : 0 ≤ α * exp ((α - 1) * w) := mul_nonneg (by arith [hα]) (exp_nonneg _)
  have right : 0 ≤ (α - 1) * exp (α * w) := mul_nonneg (by arith [hα]) (exp_nonneg _)
  rw [← ofReal_le_ofReal_iff (by positivity), ofReal_add (exp_nonneg c) (by positivity),
    ofReal_mul left (by positivity), ofReal_mul right (by positivity)]
  refine le_trans ?_ (ENNReal.add_le_add h (le_refl _))
  rw [Dist.ofReal_prob, Dist.ofReal_prob, mul_tsum, mul_tsum, renyiMoment, ← tsum_add]
  refine tsum_le_tsum fun a => ?_
  split
  · exact renyiTerm_tangent hα (P.mass_nonneg a) (Q.mass_nonneg a) w
  · simp

/-- The tight conversion, with a pure part `ξ` that is added to `ε`. -/
theorem HasRenyiBound.isApproxDP_tight (h : HasRenyiBound adj M ξ ρ) (hα : 1 < α) (ε : R) :
    IsApproxDP adj M (ξ + ε) (conversionDelta ρ ε α) := by
  intro x y near S
  have order : 0 < α := lt_trans zero_lt_one hα
  have shrink := exp_log (one_sub_one_div_pos hα)
  rw [conversionDelta_eq hα]
  generalize log (1 - 1 / α) = l at shrink
  -- Choose the plane whose slope in the second probability is `exp (ξ + ε)`.
  have plane := prob_le_of_renyiMoment_le hα (h x y near α hα) (ξ + ε - l) S
  have slope : exp (α * (ξ + ε - l)) * exp l = exp ((α - 1) * (ξ + ε - l)) * exp (ξ + ε) := by
    rw [← exp_add, ← exp_add]
    congr 1
    arith
  have intercept : exp ((α - 1) * (ξ + ε - l)) * exp ((α - 1) * (α * ρ - ε + l)) =
      exp ((α - 1) * (ξ + α * ρ)) := exp_mul_exp (by arith)
  refine le_of_mul_le_mul_left (le_trans plane (le_of_eq ?_)) (mul_pos order (exp_pos _))
  arith [slope, intercept, shrink, ne_of_gt order]

/-- The conversion of Canonne, Kamath and Steinke. Every order `α > 1` gives a valid `δ`. -/
theorem IsZCDP.isApproxDP_tight (h : IsZCDP adj M ρ) (hα : 1 < α) (ε : R) :
    IsApproxDP adj M ε (conversionDelta ρ ε α) := by
  simpa only [zero_add] using h.hasRenyiBound.isApproxDP_tight hα ε

/-- The tight conversion is never worse than the simple one at the same order. -/
theorem conversionDelta_le (hα : 1 < α) : conversionDelta ρ ε α ≤ exp ((α - 1) * (α * ρ - ε)) := by
  have order : 0 < α := lt_trans zero_lt_one hα
  have excess : 0 ≤ α - 1 := by arith [hα]
  have shrink : log (1 - 1 / α) ≤ 0 := by
    arith [log_le_sub_one (one_sub_one_div_pos hα), div_pos zero_lt_one order]
  rw [conversionDelta_eq hα, div_le_iff order]
  calc exp ((α - 1) * (α * ρ - ε + log (1 - 1 / α)))
    _ ≤ exp ((α - 1) * (α * ρ - ε)) :=
      exp_le_exp.2 (mul_le_mul_of_nonneg_left (by arith [shrink]) excess)
    _ ≤ exp ((α - 1) * (α * ρ - ε)) * α := by
      arith [mul_nonneg (exp_nonneg ((α - 1) * (α * ρ - ε))) excess]

/-- The simple conversion, with a pure part `ξ` that is added to `ε`. -/
theorem HasRenyiBound.isApproxDP (h : HasRenyiBound adj M ξ ρ) (hρ : 0 < ρ) (h₀ : 0 < δ)
    (h₁ : δ < 1) : IsApproxDP adj M (ξ + (ρ + 2 * sqrt (ρ * log (1 / δ)))) δ := by
  have radicand : 0 < ρ * log (1 / δ) :=
    mul_pos hρ (log_pos ((lt_div_iff h₀).2 (by arith [h₁])))
  have root_pos := sqrt_pos radicand
  have square := mul_self_sqrt (le_of_lt radicand)
  generalize sqrt (ρ * log (1 / δ)) = s at root_pos square
  rw [log_div zero_lt_one h₀, log_one] at square
  have hα : 1 < 1 + s / ρ := by arith [div_pos root_pos hρ]
  refine (h.isApproxDP_tight hα _).mono (le_refl _) (le_trans (conversionDelta_le hα) ?_)
  exact (le_log_iff_exp_le h₀).1 (le_of_eq (by arith [square, ne_of_gt hρ]))

/-- The conversion of Bun and Steinke. -/
theorem IsZCDP.isApproxDP (h : IsZCDP adj M ρ) (hρ : 0 < ρ) (h₀ : 0 < δ) (h₁ : δ < 1) :
    IsApproxDP adj M (ρ + 2 * sqrt (ρ * log (1 / δ))) δ := by
  simpa only [zero_add] using h.hasRenyiBound.isApproxDP hρ h₀ h₁

end Epsilean
