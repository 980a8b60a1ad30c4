import Proofs.Probability.Noise

/-!
# The tails of the discrete Gaussian

The discrete Gaussian is sub-Gaussian (`expect_discreteGaussian_le`), so Chernoff's bound gives it
the tails of a continuous one (`discreteGaussian_tail`).

## References

* Canonne, Kamath and Steinke, *The Discrete Gaussian for Differential Privacy* (2020), section 3.
-/

namespace Epsilean

variable {R : Type} [RealField R] {A : Type} {sigmaSq t : R}

/-- Chernoff's bound: an event on which `X ≥ 0` is no likelier than the mean of `exp X`. -/
theorem Dist.prob_le_of_expect_eexp {P : Dist R A} {S : A → Prop} {X : A → R} {c : R}
    (nonneg : ∀ a, S a → 0 ≤ X a) (moment : P.expect (fun a => eexp (X a)) ≤ eexp c) :
    P.prob S ≤ exp c := by
  rw [← ofReal_le_ofReal_iff (exp_nonneg c), Dist.ofReal_prob_eq_expect]
  refine le_trans (Dist.expect_mono fun a _ => ?_) moment
  split
  next happens => exact eexp_zero (R := R) ▸ eexp_le_eexp.2 (nonneg a happens)
  next => exact ENNReal.zero_le

/-- The moment generating function is at most that of a continuous Gaussian. -/
theorem expect_discreteGaussian_le (pos : 0 < sigmaSq) (slope offset : R) :
    (discreteGaussian sigmaSq).expect (fun x => eexp (slope * x + offset)) ≤
      eexp (slope ^ 2 * sigmaSq / 2 + offset) := by
  obtain ⟨z, total⟩ := exists_exp_eq (gaussianTotal_pos pos)
  calc (discreteGaussian sigmaSq).expect fun x => eexp (slope * x + offset)
    _ = eexp (slope ^ 2 * sigmaSq / 2 + offset - z) * theta sigmaSq (slope * sigmaSq) := by
      simp only [Dist.expect, mass_discreteGaussian pos, ← total, ← exp_sub, ofReal_exp, theta,
        mul_tsum, ← eexp_add]
      exact tsum_congr fun x => congrArg eexp (by arith [ne_of_gt pos])
    _ ≤ eexp (slope ^ 2 * sigmaSq / 2 + offset - z) * theta sigmaSq 0 :=
      ENNReal.mul_le_mul_left _ (theta_le_theta_zero pos _)
    _ = eexp (slope ^ 2 * sigmaSq / 2 + offset) := by
      rw [← ofReal_gaussianTotal pos, ← total, ofReal_exp, ← eexp_add]
      exact congrArg eexp (by arith)

/-- The noise reaches `±t` with probability at most `2 exp (-t² / 2σ²)`. -/
theorem discreteGaussian_tail (pos : 0 < sigmaSq) (ht : 0 ≤ t) :
    (discreteGaussian sigmaSq).prob (fun x => t ≤ |(x : R)|) ≤
      2 * exp (-t ^ 2 / (2 * sigmaSq)) := by
  have one_side (sign : R) (unit : sign ^ 2 = 1) :
      (discreteGaussian sigmaSq).prob (fun x => t ≤ sign * x) ≤ exp (-t ^ 2 / (2 * sigmaSq)) := by
    have moment := expect_discreteGaussian_le pos (t / sigmaSq * sign) (-(t / sigmaSq * t))
    refine le_trans (Dist.prob_le_of_expect_eexp (fun x far => ?_) moment)
      (le_of_eq (congrArg exp (by arith [unit, ne_of_gt pos])))
    arith [mul_le_mul_of_nonneg_left far (div_nonneg ht (le_of_lt pos))]
  calc (discreteGaussian sigmaSq).prob fun x => t ≤ |(x : R)|
    _ ≤ (discreteGaussian sigmaSq).prob fun x => t ≤ 1 * (x : R) ∨ t ≤ -1 * (x : R) :=
      Dist.prob_mono fun x _ far => by arith [le_abs.1 far]
    _ ≤ exp (-t ^ 2 / (2 * sigmaSq)) + exp (-t ^ 2 / (2 * sigmaSq)) :=
      le_trans (Dist.prob_or_le ..) (add_le_add (one_side 1 (by arith)) (one_side (-1) (by arith)))
    _ = 2 * exp (-t ^ 2 / (2 * sigmaSq)) := by arith

end Epsilean
