import Proofs.Analysis.Cast
import Proofs.Analysis.Exp

/-!
# A computable upper bound on the logarithm

`log y ≤ y - 1` is nearly exact close to `1`, and each square root halves the logarithm. So
`logUpper` takes 72 square roots in fixed point, rounding up, and then uses that bound. It exceeds
`log x` by about `(log x)² / 2⁷³`, for `x` between `2⁻⁸⁰` and `2¹⁶⁰`. Only the direction of the
error is proved (`log_le_logUpper`).
-/

namespace Epsilean

/-- Newton's method for `√n` from above, for at most `fuel` steps. With a good first guess, the
kernel runs this several times faster than `Nat.sqrt`. -/
def sqrtUpper (n : Nat) : (fuel guess : Nat) → Nat
  | 0, guess => guess
  | fuel + 1, guess =>
    let next := (guess + n / guess) / 2 + 1
    if next < guess ∧ n ≤ next * next then sqrtUpper n fuel next else guess

theorem le_sqrtUpper_mul_self {n guess : Nat} (fuel : Nat) (h : n ≤ guess * guess) :
    n ≤ sqrtUpper n fuel guess * sqrtUpper n fuel guess := by
  fun_induction sqrtUpper n fuel guess <;> simp_all

/-- An upper bound on `log (n / unit)`, by way of that many square roots. -/
def logUpperFixed (unit : Nat) : (roots : Nat) → (n : Nat) → Rat
  | 0, n => (n : Rat) / unit - 1
  | roots + 1, n => 2 * logUpperFixed unit roots (sqrtUpper (n * unit) 100 (max n unit))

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
    have rounded_up := natCast_le (R := R).2 <|
      le_sqrtUpper_mul_self 100 (Nat.mul_le_mul (Nat.le_max_left n unit) (Nat.le_max_right n unit))
    rw [logUpperFixed, ofRat_mul, ofRat_ofNat]
    generalize sqrtUpper (n * unit) 100 (max n unit) = root at rounded_up
    rw [natCast_mul, natCast_mul] at rounded_up
    have half : exp (u / 2) * unit ≤ root := by
      by_contra above
      have square : 0 < (exp (u / 2) * unit - root) * (exp (u / 2) * unit + root) :=
        mul_pos (by arith [above]) (by arith [above, natCast_nonneg (R := R) root])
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
