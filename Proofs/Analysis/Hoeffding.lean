import Proofs.Analysis.Taylor

/-!
# Hoeffding's lemma for a coin

The logarithm of a coin's moment generating function has slope `p eᵗ / (1 - p + p eᵗ)`, which stays
below `p + t / 4`. Integrating gives `hoeffding_two_point`.
-/

namespace Epsilean

variable {R : Type} [RealField R] {p t : R}

/-- `tanh (t / 2) ≤ t / 2`, cleared of denominators. -/
theorem exp_mul_two_sub_le (ht : 0 ≤ t) : exp t * (2 - t) ≤ 2 + t := by
  by_cases large : 2 ≤ t
  · arith [ht, mul_nonneg (exp_nonneg t) (show 0 ≤ t - 2 by arith [large])]
  have excess : 0 ≤ t ^ 3 * (10 * (2 - t) + t ^ 2 * (3 - t)) :=
    mul_nonneg (pow_nonneg ht 3)
      (add_nonneg (by arith [large]) (mul_nonneg (sq_nonneg t) (by arith [large])))
  have series : taylorSum (-t) (2 * 3) * (2 + t) =
      2 - t + t ^ 3 * (10 * (2 - t) + t ^ 2 * (3 - t)) / 120 := by
    simp only [taylorSum, taylorTerm]
    arith
  have lower : 2 - t ≤ taylorSum (-t) (2 * 3) * (2 + t) := by
    rw [series]
    arith [excess]
  calc exp t * (2 - t)
    _ ≤ exp t * (exp (-t) * (2 + t)) := by
      refine mul_le_mul_of_nonneg_left (le_trans lower ?_) (exp_nonneg t)
      exact mul_le_mul_of_nonneg_right (taylorSum_even_le_exp_neg ht 3) (by arith [ht])
    _ = 2 + t := by rw [← mul_assoc, exp_mul_exp_neg, one_mul]

/-- The moment generating function of a coin of bias `p`. -/
private def coinMoment (p t : R) : R := p * exp t + (1 - p)

private theorem coinMoment_pos (h₀ : 0 ≤ p) (h₁ : p ≤ 1) (t : R) : 0 < coinMoment p t := by
  have := exp_convex h₀ h₁ t 0
  rw [exp_zero, mul_one] at this
  exact lt_of_lt_of_le (exp_pos _) this

private theorem hasSlope_log_coinMoment (h₀ : 0 ≤ p) (h₁ : p ≤ 1) :
    HasSlope (fun t => log (coinMoment p t)) (fun t => p * exp t / coinMoment p t) := by
  refine .of_tangent fun x y _ _ => ?_
  have pos := coinMoment_pos h₀ h₁ x
  have jensen := exp_convex (a := p * exp x / coinMoment p x) (by positivity)
    ((div_le_iff pos).2 (by unfold coinMoment; arith [h₁])) (y - x) 0
  rw [mul_zero, add_zero, exp_zero, mul_comm] at jensen
  rw [le_log_iff_exp_le (coinMoment_pos h₀ h₁ y), exp_add, exp_log pos]
  refine le_trans (mul_le_mul_of_nonneg_left jensen (le_of_lt pos)) (le_of_eq ?_)
  rw [coinMoment.eq_1 p y, ← exp_mul_exp (show x + (y - x) = y by arith)]
  arith [ne_of_gt pos, coinMoment.eq_1 p x]

private theorem coinSlope_le (h₀ : 0 ≤ p) (h₁ : p ≤ 1) (ht : 0 ≤ t) :
    p * exp t / coinMoment p t ≤ p + t / 4 := by
  have tanh := exp_mul_two_sub_le (show 0 ≤ t / 2 by arith [ht])
  have root_nonneg := exp_nonneg (t / 2)
  rw [div_le_iff (coinMoment_pos h₀ h₁ t), coinMoment,
    ← exp_mul_exp (show t / 2 + t / 2 = t by arith)]
  generalize exp (t / 2) = s at tanh root_nonneg
  have weight : 0 ≤ p * (1 - p) * (s + 1) :=
    mul_nonneg (mul_nonneg h₀ (by arith [h₁])) (by arith [root_nonneg])
  arith [mul_le_mul_of_nonneg_left tanh weight, mul_nonneg ht (sq_nonneg (1 - p - p * s))]

private theorem hoeffding_of_nonneg (h₀ : 0 ≤ p) (h₁ : p ≤ 1) (ht : 0 ≤ t) :
    p * exp (t * (1 - p)) + (1 - p) * exp (-(t * p)) ≤ exp (t ^ 2 / 8) := by
  have parabola : HasSlope (fun t => p * t + t ^ 2 / 8) (fun t => p + t / 4) :=
    .of_tangent fun x y _ _ => by arith [sq_nonneg (y - x)]
  have integrated := (parabola.sub (hasSlope_log_coinMoment h₀ h₁)).le_of_nonneg
    (fun x hx => by arith [coinSlope_le h₀ h₁ hx]) ht
  rw [show coinMoment p 0 = 1 by rw [coinMoment, exp_zero]; arith, log_one] at integrated
  have bound : coinMoment p t ≤ exp (p * t + t ^ 2 / 8) :=
    (log_le_iff_le_exp (coinMoment_pos h₀ h₁ t)).1 (by arith [integrated])
  calc p * exp (t * (1 - p)) + (1 - p) * exp (-(t * p))
    _ = coinMoment p t * exp (-(t * p)) := by
      rw [coinMoment, ← exp_mul_exp (show t + -(t * p) = t * (1 - p) by arith)]
      arith
    _ ≤ exp (p * t + t ^ 2 / 8) * exp (-(t * p)) := mul_le_mul_of_nonneg_right bound (exp_nonneg _)
    _ = exp (t ^ 2 / 8) := exp_mul_exp (by arith)

/-- **Hoeffding's lemma** for a coin that shows `1` with probability `p`, and otherwise `0`. -/
theorem hoeffding_two_point (h₀ : 0 ≤ p) (h₁ : p ≤ 1) (t : R) :
    p * exp (t * (1 - p)) + (1 - p) * exp (-(t * p)) ≤ exp (t ^ 2 / 8) := by
  by_cases ht : 0 ≤ t
  · exact hoeffding_of_nonneg h₀ h₁ ht
  have flipped := hoeffding_of_nonneg (p := 1 - p) (t := -t) (by arith [h₁]) (by arith [h₀])
    (by arith [ht])
  rwa [show 1 - (1 - p) = p by arith, show -t * p = -(t * p) by arith,
    show -(-t * (1 - p)) = t * (1 - p) by arith, show (-t) ^ 2 = t ^ 2 by arith,
    add_comm] at flipped

end Epsilean
