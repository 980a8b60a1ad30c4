import Proofs.Analysis.Cast
import Proofs.Analysis.Slope

/-!
# Taylor bounds for the exponential

For `x ≥ 0`, the partial sums of the exponential series lie below `exp x` (`taylorSum_le_exp`) and
alternate around `exp (-x)` (`taylorSum_even_le_exp_neg`, `exp_neg_le_taylorSum_odd`).
-/

namespace Epsilean

open Lean.Grind (Field)

variable {R : Type} [RealField R] {x y : R}

/-- `x ^ n / n!`. -/
def taylorTerm {K : Type} [Field K] (x : K) : Nat → K
  | 0 => 1
  | n + 1 => taylorTerm x n * x / ((n : K) + 1)

/-- The sum of `x ^ k / k!` over `k < n`. -/
def taylorSum {K : Type} [Field K] (x : K) : Nat → K
  | 0 => 0
  | n + 1 => taylorSum x n + taylorTerm x n

theorem taylorTerm_nonneg (h : 0 ≤ x) : ∀ n, 0 ≤ taylorTerm x n
  | 0 => zero_le_one
  | n + 1 => div_nonneg (mul_nonneg (taylorTerm_nonneg h n) h) (by positivity)

theorem taylorTerm_mul (c x : R) (n : Nat) : taylorTerm (c * x) n = c ^ n * taylorTerm x n := by
  induction n <;> simp only [taylorTerm, pow_succ, pow_zero, *] <;> arith

theorem succ_mul_taylorTerm (x : R) (n : Nat) :
    ((n : R) + 1) * taylorTerm x (n + 1) = taylorTerm x n * x := by
  rw [taylorTerm]
  arith [natCast_nonneg (R := R) n]

theorem taylorSum_zero_succ : ∀ n, taylorSum (0 : R) (n + 1) = 1
  | 0 => zero_add _
  | n + 1 => by rw [taylorSum, taylorSum_zero_succ n, taylorTerm]; arith

/-- Each term is convex on `[0, ∞)`, and its slope is the term before. -/
theorem taylorTerm_tangent (hx : 0 ≤ x) (hy : 0 ≤ y) (n : Nat) :
    taylorTerm x (n + 1) + (y - x) * taylorTerm x n ≤ taylorTerm y (n + 1) := by
  induction n with
  | zero => simp only [taylorTerm]; arith
  | succ n ih =>
    refine le_of_mul_le_mul_left (c := ((n + 1 : Nat) : R) + 1) ?_
      (by arith [natCast_nonneg (R := R) (n + 1)])
    rw [mul_add, succ_mul_taylorTerm, succ_mul_taylorTerm]
    calc taylorTerm x (n + 1) * x + (((n + 1 : Nat) : R) + 1) * ((y - x) * taylorTerm x (n + 1))
      _ = (taylorTerm x (n + 1) + (y - x) * taylorTerm x n) * y - (y - x) ^ 2 * taylorTerm x n := by
        arith [succ_mul_taylorTerm x n]
      _ ≤ taylorTerm y (n + 1) * y := by
        arith [mul_le_mul_of_nonneg_right ih hy,
          mul_nonneg (sq_nonneg (y - x)) (taylorTerm_nonneg hx n)]

theorem hasSlope_exp_sub_taylorSum (c : R) (n : Nat) :
    HasSlope (fun x => exp (c * x) - taylorSum (c * x) (n + 1))
      (fun x => c * (exp (c * x) - taylorSum (c * x) n)) := by
  induction n with
  | zero =>
    refine .of_tangent fun x y _ _ => ?_
    simp only [taylorSum, taylorTerm]
    arith [exp_tangent (c * x) (c * y)]
  | succ n ih =>
    have term := HasSlope.of_tangent (R := R) fun _ _ hx hy => taylorTerm_tangent hx hy n
    refine (ih.sub (term.const_mul (c ^ (n + 1)))).congr (fun x => ?_) (fun x => ?_) <;>
      simp only [taylorSum, taylorTerm_mul, pow_succ] <;> arith

/-- The remainder after `n` terms of the series at `c * x` has the sign of `c ^ n`. -/
theorem taylorRemainder_sign (c : R) (n : Nat) (hx : 0 ≤ x) :
    0 ≤ c ^ n * (exp (c * x) - taylorSum (c * x) n) := by
  induction n generalizing x with
  | zero => rw [taylorSum]; arith [exp_pos (c * x)]
  | succ n ih =>
    have slope_nonneg (x : R) (hx : 0 ≤ x) :
        0 ≤ c ^ (n + 1) * (c * (exp (c * x) - taylorSum (c * x) n)) := by
      have := mul_nonneg (sq_nonneg c) (ih hx)
      rw [pow_succ]
      generalize c ^ n = power at this
      arith [this]
    have := ((hasSlope_exp_sub_taylorSum c n).const_mul (c ^ (n + 1))).le_of_nonneg slope_nonneg hx
    rwa [mul_zero, taylorSum_zero_succ, exp_zero, show (1 : R) - 1 = 0 by arith, mul_zero] at this

theorem taylorSum_le_exp (hx : 0 ≤ x) (n : Nat) : taylorSum x n ≤ exp x := by
  have := taylorRemainder_sign 1 n hx
  rw [one_pow, one_mul, one_mul] at this
  arith [this]

theorem neg_one_pow_even : ∀ k : Nat, (-1 : R) ^ (2 * k) = 1
  | 0 => pow_zero _
  | k + 1 => by rw [Nat.mul_succ, pow_succ, pow_succ, neg_one_pow_even k]; arith

theorem taylorSum_even_le_exp_neg (hx : 0 ≤ x) (k : Nat) : taylorSum (-x) (2 * k) ≤ exp (-x) := by
  have := taylorRemainder_sign (-1) (2 * k) hx
  rw [neg_one_pow_even, show -1 * x = -x by arith] at this
  arith [this]

theorem exp_neg_le_taylorSum_odd (hx : 0 ≤ x) (k : Nat) :
    exp (-x) ≤ taylorSum (-x) (2 * k + 1) := by
  have := taylorRemainder_sign (-1) (2 * k + 1) hx
  rw [pow_succ, neg_one_pow_even, show -1 * x = -x by arith] at this
  arith [this]

end Epsilean
