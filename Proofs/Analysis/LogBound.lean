import Proofs.Analysis.Cast
import Proofs.Analysis.Exp

/-!
# A computable upper bound on the logarithm

`log y ≤ y - 1` is nearly exact close to `1`, and each square root halves the logarithm. So
`logUpper` takes 72 square roots in fixed point, rounding up, and then uses that bound. It exceeds
`log x` by about `(log x)² / 2⁷³`, for any `x` above `2⁻⁸⁰`. Only the direction of the error is
proved (`log_le_logUpper`).
-/

namespace Epsilean

/-- An upper bound on `log (n / unit)`, by way of that many square roots. -/
def logUpperFixed (unit : Nat) : (roots : Nat) → (n : Nat) → Rat
  | 0, n => (n : Rat) / unit - 1
  | roots + 1, n => 2 * logUpperFixed unit roots ((n * unit).sqrt + 1)

/-- A rational upper bound on the logarithm of a positive rational. -/
def logUpper (x : Rat) : Rat :=
  let unit : Nat := 2 ^ 160
  logUpperFixed unit 72 (x * unit).ceil.toNat

variable {R : Type} [RealField R]

theorem le_logUpperFixed {unit : Nat} (pos : 0 < unit) (roots : Nat) {n : Nat} {u : R}
    (h : exp u * unit ≤ n) : u ≤ ofRat (logUpperFixed unit roots n) := by
  induction roots generalizing n u with
  | zero =>
    rw [logUpperFixed]
    push_ofRat
    arith [add_one_le_exp u, (le_div_iff (natCast_pos pos)).2 h]
  | succ roots ih =>
    have rounded_up := natCast_lt (R := R).2 (Nat.lt_succ_sqrt (n * unit))
    rw [logUpperFixed, ofRat_mul, ofRat_ofNat, ← Nat.succ_eq_add_one]
    generalize (n * unit).sqrt.succ = root at rounded_up
    rw [natCast_mul, natCast_mul] at rounded_up
    have half : exp (u / 2) * unit ≤ root := by
      by_contra above
      have le := le_of_lt (not_le.1 above)
      have square := mul_le_mul le le (natCast_nonneg root) (by positivity)
      rw [← exp_mul_exp (show u / 2 + u / 2 = u by arith)] at h
      arith [square, rounded_up, mul_le_mul_of_nonneg_right h (natCast_nonneg unit)]
    arith [ih half]

theorem log_le_logUpper {x : Rat} (pos : 0 < x) : log (ofRat x : R) ≤ ofRat (logUpper x) := by
  refine le_logUpperFixed (Nat.two_pow_pos 160) 72 ?_
  rw [exp_log (ofRat_pos.2 pos), ← ofRat_natCast, ← ofRat_mul, ← ofRat_natCast, ofRat_le]
  refine Rat.le_trans Rat.le_ceil ?_
  rw [← Rat.intCast_natCast (Int.toNat _), Rat.intCast_le_intCast]
  exact Int.self_le_toNat _

end Epsilean
