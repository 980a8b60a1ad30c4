/-!
# Semiring identities under Mathlib's names

These apply alike to the reals, to `[0, ∞]`, and to `Nat`, `Int` and `Rat`.
-/

namespace Epsilean

open Lean.Grind

export Std (le_refl le_trans le_antisymm le_of_lt le_of_eq lt_trans lt_of_lt_of_le lt_of_le_of_lt
  not_le not_lt)
export Lean.Grind.Semiring (pow_zero pow_succ one_pow)
export Lean.Grind.Field (div_eq_mul_inv)

section Semiring

variable {K : Type} [Semiring K]

theorem add_comm (a b : K) : a + b = b + a := Semiring.add_comm a b
theorem add_assoc (a b c : K) : a + b + c = a + (b + c) := Semiring.add_assoc a b c
theorem mul_assoc (a b c : K) : a * b * c = a * (b * c) := Semiring.mul_assoc a b c
theorem mul_add (a b c : K) : a * (b + c) = a * b + a * c := Semiring.left_distrib a b c
theorem add_mul (a b c : K) : (a + b) * c = a * c + b * c := Semiring.right_distrib a b c
@[simp] theorem add_zero (a : K) : a + 0 = a := Semiring.add_zero a
@[simp] theorem zero_add (a : K) : 0 + a = a := (add_comm 0 a).trans (add_zero a)
@[simp] theorem mul_zero (a : K) : a * 0 = 0 := Semiring.mul_zero a
@[simp] theorem zero_mul (a : K) : 0 * a = 0 := Semiring.zero_mul a
@[simp] theorem mul_one (a : K) : a * 1 = a := Semiring.mul_one a
@[simp] theorem one_mul (a : K) : 1 * a = a := Semiring.one_mul a

theorem add_left_comm (a b c : K) : a + (b + c) = b + (a + c) := by
  rw [← add_assoc, add_comm a, add_assoc]

end Semiring

section CommSemiring

variable {K : Type} [CommSemiring K]

theorem mul_comm (a b : K) : a * b = b * a := CommSemiring.mul_comm a b

theorem mul_left_comm (a b c : K) : a * (b * c) = b * (a * c) := by
  rw [← mul_assoc, mul_comm a, mul_assoc]

end CommSemiring

end Epsilean
