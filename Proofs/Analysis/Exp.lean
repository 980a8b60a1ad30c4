import Proofs.Analysis.Order

/-!
# The exponential, the logarithm and the square root

Everything follows from the two laws of `exp`. All convexity comes from `exp_tangent`.
-/

namespace Epsilean

variable {R : Type} [RealField R] {a x y z : R}

/-! ## The exponential -/

@[simp] theorem exp_zero : exp (0 : R) = 1 := by
  have idempotent : exp (0 : R) = exp 0 * exp 0 := by rw [← exp_add, add_zero]
  have ne_zero : exp (0 : R) ≠ 0 := by arith [add_one_le_exp (0 : R)]
  arith [idempotent, ne_zero]

/-- `exp_add`, with the equation between exponents as a goal that `arith` can prove. -/
theorem exp_mul_exp (h : x + y = z) : exp x * exp y = exp z := by rw [← h, exp_add]

theorem exp_mul_exp_neg (x : R) : exp x * exp (-x) = 1 :=
  (exp_mul_exp (by arith)).trans exp_zero

@[simp] theorem exp_ne_zero (x : R) : exp x ≠ 0 := by arith [exp_mul_exp_neg x]

theorem exp_nonneg (x : R) : 0 ≤ exp x := by
  rw [← exp_mul_exp (show x / 2 + x / 2 = x by arith)]
  arith [sq_nonneg (exp (x / 2))]

theorem exp_pos (x : R) : 0 < exp x := by arith [exp_nonneg x, exp_ne_zero x]

macro_rules
  | `(tactic| positivity_atom) =>
    `(tactic| with_reducible first | exact exp_pos _ | exact exp_nonneg _)

theorem exp_neg (x : R) : exp (-x) = (exp x)⁻¹ := by arith [exp_mul_exp_neg x]

theorem exp_sub (x y : R) : exp (x - y) = exp x / exp y := by
  rw [div_eq_mul_inv, ← exp_neg, exp_mul_exp (show x + -y = x - y by arith)]

theorem exp_nat_mul (x : R) : ∀ n : Nat, exp (n * x) = exp x ^ n
  | 0 => by rw [pow_zero, ← exp_zero]; congr 1; arith
  | n + 1 => by rw [pow_succ, ← exp_nat_mul x n, ← exp_add]; congr 1; arith

/-- The tangent at `m` lies below `exp`. -/
theorem exp_tangent (m x : R) : exp m * (1 + (x - m)) ≤ exp x :=
  calc exp m * (1 + (x - m))
    _ ≤ exp m * exp (x - m) := mul_le_mul_of_nonneg_left (add_one_le_exp _) (exp_nonneg m)
    _ = exp x := exp_mul_exp (by arith)

theorem exp_lt_exp_of_lt (h : x < y) : exp x < exp y := by
  arith [exp_tangent x y, mul_pos (exp_pos x) (show 0 < y - x by arith [h])]

theorem exp_le_exp : exp x ≤ exp y ↔ x ≤ y := by
  arith [@exp_lt_exp_of_lt R _ x y, @exp_lt_exp_of_lt R _ y x]

theorem exp_lt_exp : exp x < exp y ↔ x < y := by rw [← not_le, exp_le_exp, not_le]

theorem exp_injective (h : exp x = exp y) : x = y :=
  le_antisymm (exp_le_exp.1 (le_of_eq h)) (exp_le_exp.1 (le_of_eq h.symm))

theorem one_le_exp (h : 0 ≤ x) : 1 ≤ exp x := exp_zero (R := R) ▸ exp_le_exp.2 h
theorem exp_le_one (h : x ≤ 0) : exp x ≤ 1 := exp_zero (R := R) ▸ exp_le_exp.2 h
theorem exp_lt_one (h : x < 0) : exp x < 1 := exp_zero (R := R) ▸ exp_lt_exp.2 h

/-- `exp` is convex. -/
theorem exp_convex (h₀ : 0 ≤ a) (h₁ : a ≤ 1) (x y : R) :
    exp (a * x + (1 - a) * y) ≤ a * exp x + (1 - a) * exp y := by
  have tangent := exp_tangent (a * x + (1 - a) * y)
  arith [mul_le_mul_of_nonneg_left (tangent x) h₀,
    mul_le_mul_of_nonneg_left (tangent y) (show 0 ≤ 1 - a by arith [h₁])]

/-! ## The logarithm -/

theorem exp_one_sub_inv_le (h : 0 < y) : exp (1 - y⁻¹) ≤ y :=
  calc exp (1 - y⁻¹)
    _ = y * (exp (1 - y⁻¹) * (1 + (0 - (1 - y⁻¹)))) := by arith [ne_of_gt h]
    _ ≤ y * exp 0 := mul_le_mul_of_nonneg_left (exp_tangent _ _) (le_of_lt h)
    _ = y := by simp

/-- Every positive number is a value of `exp`, namely at the supremum of `{x | exp x ≤ y}`. -/
theorem exists_exp_eq (h : 0 < y) : ∃ x, exp x = y := by
  obtain ⟨s, upper, least⟩ := exists_lub (fun x : R => exp x ≤ y) ⟨_, exp_one_sub_inv_le h⟩
    ⟨y, fun x hx => by arith [add_one_le_exp x, hx]⟩
  obtain ⟨r, r_pos, rfl⟩ : ∃ r, 0 < r ∧ y = exp s * r :=
    ⟨y / exp s, by positivity, by arith [exp_ne_zero s]⟩
  have from_below : s + (1 - r⁻¹) ≤ s := upper _ <| by
    rw [exp_add]
    exact mul_le_mul_of_nonneg_left (exp_one_sub_inv_le r_pos) (exp_nonneg s)
  have from_above : s ≤ s + (r - 1) := least _ fun x hx =>
    exp_le_exp.1 (by arith [hx, exp_tangent s (s + (r - 1))])
  have r_le : 1 * r ≤ 1 := (le_div_iff r_pos).1 (by arith [from_below])
  exact ⟨s, by rw [show r = 1 by arith [r_le, from_above], mul_one]⟩

/-- Splitting a mass this way makes goals about products linear in the exponents. -/
theorem eq_zero_or_exp (h : 0 ≤ y) : y = 0 ∨ ∃ x, y = exp x :=
  (Classical.em (y = 0)).imp_right fun ne =>
    (exists_exp_eq (by arith [h, ne])).imp fun _ => Eq.symm

open Classical in
/-- The natural logarithm of a positive number, and `0` elsewhere. -/
noncomputable def log (y : R) : R := if h : 0 < y then (exists_exp_eq h).choose else 0

theorem exp_log (h : 0 < y) : exp (log y) = y := by
  rw [log, dif_pos h]
  exact (exists_exp_eq h).choose_spec

@[simp] theorem log_exp (x : R) : log (exp x) = x := exp_injective (exp_log (exp_pos x))
@[simp] theorem log_one : log (1 : R) = 0 := by rw [← exp_zero, log_exp]

theorem log_mul (hx : 0 < x) (hy : 0 < y) : log (x * y) = log x + log y :=
  exp_injective (by rw [exp_add, exp_log hx, exp_log hy, exp_log (mul_pos hx hy)])

theorem log_div (hx : 0 < x) (hy : 0 < y) : log (x / y) = log x - log y :=
  exp_injective (by rw [exp_sub, exp_log hx, exp_log hy, exp_log (div_pos hx hy)])

theorem log_le_iff_le_exp (h : 0 < y) : log y ≤ x ↔ y ≤ exp x := by rw [← exp_le_exp, exp_log h]
theorem le_log_iff_exp_le (h : 0 < y) : x ≤ log y ↔ exp x ≤ y := by rw [← exp_le_exp, exp_log h]

theorem log_le_log (hx : 0 < x) (h : x ≤ y) : log x ≤ log y := by
  rwa [log_le_iff_le_exp hx, exp_log (lt_of_lt_of_le hx h)]

theorem log_nonneg (h : 1 ≤ x) : 0 ≤ log x := log_one (R := R) ▸ log_le_log zero_lt_one h

theorem log_pos (h : 1 < x) : 0 < log x := by
  rwa [← exp_lt_exp, exp_zero, exp_log (lt_trans zero_lt_one h)]

theorem log_le_sub_one (h : 0 < x) : log x ≤ x - 1 := by
  arith [add_one_le_exp (log x), exp_log h]

/-! ## The square root -/

open Classical in
/-- The square root of a nonnegative number, and `0` elsewhere. -/
noncomputable def sqrt (x : R) : R := if 0 < x then exp (log x / 2) else 0

theorem sqrt_nonneg (x : R) : 0 ≤ sqrt x := by unfold sqrt; split <;> positivity
theorem sqrt_pos (h : 0 < x) : 0 < sqrt x := by rw [sqrt, if_pos h]; positivity

theorem mul_self_sqrt (h : 0 ≤ x) : sqrt x * sqrt x = x := by
  unfold sqrt
  split
  next pos => exact (exp_mul_exp (by arith)).trans (exp_log pos)
  next not_pos => arith [h, not_pos]

end Epsilean
