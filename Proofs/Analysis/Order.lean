import Proofs.Analysis.Algebra
import Proofs.Analysis.RealField
import Proofs.Analysis.Tactics

/-!
# Order on the reals

Signs of products and quotients, the absolute value, the Archimedean property, and the tactic
`positivity`.
-/

namespace Epsilean

open Lean.Grind

variable {R : Type} [RealField R] {a b c d : R}

scoped instance : Trans (α := R) (· ≤ ·) (· < ·) (· < ·) := ⟨lt_of_le_of_lt⟩
scoped instance : Trans (α := R) (· < ·) (· ≤ ·) (· < ·) := ⟨lt_of_lt_of_le⟩
scoped instance : Trans (α := R) (· < ·) (· < ·) (· < ·) := ⟨lt_trans⟩

/-! ## Signs -/

theorem zero_lt_one : (0 : R) < 1 := OrderedRing.zero_lt_one
theorem zero_le_one : (0 : R) ≤ 1 := le_of_lt zero_lt_one
theorem ne_of_gt (h : b < a) : a ≠ b := by grind
theorem add_nonneg (ha : 0 ≤ a) (hb : 0 ≤ b) : 0 ≤ a + b := by grind
theorem mul_pos (ha : 0 < a) (hb : 0 < b) : 0 < a * b := OrderedRing.mul_pos ha hb
theorem mul_nonneg (ha : 0 ≤ a) (hb : 0 ≤ b) : 0 ≤ a * b := OrderedRing.mul_nonneg ha hb
theorem sq_nonneg (a : R) : 0 ≤ a ^ 2 := OrderedRing.sq_nonneg
theorem inv_pos (h : 0 < a) : 0 < a⁻¹ := Field.IsOrdered.inv_pos_iff.2 h
theorem inv_nonneg (h : 0 ≤ a) : 0 ≤ a⁻¹ := Field.IsOrdered.inv_nonneg_iff.2 h
theorem natCast_nonneg (n : Nat) : (0 : R) ≤ n := OrderedRing.natCast_nonneg

theorem div_pos (ha : 0 < a) (hb : 0 < b) : 0 < a / b :=
  div_eq_mul_inv a b ▸ mul_pos ha (inv_pos hb)

theorem div_nonneg (ha : 0 ≤ a) (hb : 0 ≤ b) : 0 ≤ a / b :=
  div_eq_mul_inv a b ▸ mul_nonneg ha (inv_nonneg hb)

theorem pow_nonneg (h : 0 ≤ a) : ∀ n : Nat, 0 ≤ a ^ n
  | 0 => (pow_zero a).symm ▸ zero_le_one
  | n + 1 => pow_succ a n ▸ mul_nonneg (pow_nonneg h n) h

theorem pow_pos (h : 0 < a) : ∀ n : Nat, 0 < a ^ n
  | 0 => (pow_zero a).symm ▸ zero_lt_one
  | n + 1 => pow_succ a n ▸ mul_pos (pow_pos h n) h

/-- Closes `0 ≤ e` or `0 < e` for an atom `e`. Later files add their own atoms. -/
scoped syntax "positivity_atom" : tactic

macro_rules
  | `(tactic| positivity_atom) =>
    `(tactic| with_reducible first | assumption | exact sq_nonneg _ | exact natCast_nonneg _)

/-- Proves `0 ≤ e` or `0 < e` by following the products, quotients and sums in `e`. -/
scoped syntax "positivity" : tactic

macro_rules
  | `(tactic| positivity) => `(tactic| first
    | positivity_atom
    | ((with_reducible apply le_of_lt); positivity_atom)
    | ((with_reducible first
        | apply mul_pos | apply mul_nonneg | apply div_pos | apply div_nonneg
        | apply inv_pos | apply inv_nonneg | apply pow_pos | apply pow_nonneg
        | apply add_nonneg) <;> positivity)
    | arith
    | grind)

/-! ## Monotonicity -/

theorem add_le_add (hab : a ≤ b) (hcd : c ≤ d) : a + c ≤ b + d := by grind

theorem mul_le_mul_of_nonneg_left (h : a ≤ b) (hc : 0 ≤ c) : c * a ≤ c * b :=
  OrderedRing.mul_le_mul_of_nonneg_left h hc

theorem mul_le_mul_of_nonneg_right (h : a ≤ b) (hc : 0 ≤ c) : a * c ≤ b * c :=
  OrderedRing.mul_le_mul_of_nonneg_right h hc

theorem mul_le_mul (hab : a ≤ b) (hcd : c ≤ d) (hc : 0 ≤ c) (hb : 0 ≤ b) : a * c ≤ b * d :=
  le_trans (mul_le_mul_of_nonneg_right hab hc) (mul_le_mul_of_nonneg_left hcd hb)

theorem le_of_mul_le_mul_left (h : c * a ≤ c * b) (hc : 0 < c) : a ≤ b :=
  (Field.IsOrdered.mul_le_mul_iff_of_pos_left hc).1 h

theorem le_of_mul_le_mul_right (h : a * c ≤ b * c) (hc : 0 < c) : a ≤ b :=
  (Field.IsOrdered.mul_le_mul_iff_of_pos_right hc).1 h

theorem le_div_iff (hc : 0 < c) : a ≤ b / c ↔ a * c ≤ b :=
  div_eq_mul_inv b c ▸ Field.IsOrdered.le_mul_inv_iff_mul_le a b hc

theorem div_le_iff (hc : 0 < c) : a / c ≤ b ↔ a ≤ b * c := by
  rw [← Field.IsOrdered.mul_le_mul_iff_of_pos_right hc, Field.div_mul_cancel (ne_of_gt hc)]

theorem lt_div_iff (hc : 0 < c) : a < b / c ↔ a * c < b := by
  rw [← not_le, div_le_iff hc, not_le]

theorem div_lt_iff (hc : 0 < c) : a / c < b ↔ a < b * c := by
  rw [← not_le, le_div_iff hc, not_le]

theorem div_le_div_of_nonneg_right (h : a ≤ b) (hc : 0 ≤ c) : a / c ≤ b / c := by
  simpa only [div_eq_mul_inv] using mul_le_mul_of_nonneg_right h (inv_nonneg hc)

theorem div_le_div_iff (hb : 0 < b) (hd : 0 < d) : a / b ≤ c / d ↔ a * d ≤ c * b := by
  rw [le_div_iff hd, show a / b * d = a * d / b by arith, div_le_iff hb]

theorem pow_le_pow_left (ha : 0 ≤ a) (h : a ≤ b) : ∀ n : Nat, a ^ n ≤ b ^ n
  | 0 => by rw [pow_zero, pow_zero]; exact le_refl _
  | n + 1 => by
    rw [pow_succ, pow_succ]
    exact mul_le_mul (pow_le_pow_left ha h n) h ha (pow_nonneg (le_trans ha h) n)

/-! ## Absolute value -/

open Classical in
/-- The absolute value. -/
noncomputable def abs (a : R) : R := if 0 ≤ a then a else -a

@[inherit_doc abs]
scoped macro:max atomic("|" noWs) a:term noWs "|" : term => `(abs $a)

/-- Prints `abs a` as `|a|`. -/
@[app_unexpander abs] def abs.unexpander : Lean.PrettyPrinter.Unexpander
  | `($_ $a) => `(|$a|)
  | _ => throw ()

theorem abs_of_nonneg (h : 0 ≤ a) : |a| = a := if_pos h
theorem abs_of_nonpos (h : a ≤ 0) : |a| = -a := by grind [abs]
@[simp] theorem abs_zero : |(0 : R)| = 0 := abs_of_nonneg (le_refl _)
theorem abs_nonneg (a : R) : 0 ≤ |a| := by grind [abs]
theorem le_abs_self (a : R) : a ≤ |a| := by grind [abs]
theorem abs_le : |a| ≤ b ↔ -b ≤ a ∧ a ≤ b := by grind [abs]
theorem le_abs : b ≤ |a| ↔ b ≤ a ∨ b ≤ -a := by grind [abs]
theorem abs_sub_comm (a b : R) : |a - b| = |b - a| := by grind [abs]
theorem abs_sub_le (a b c : R) : |a - c| ≤ |a - b| + |b - c| := by grind [abs]

theorem abs_mul (a b : R) : |a * b| = |a| * |b| := by
  have nonneg := mul_nonneg (abs_nonneg a) (abs_nonneg b)
  have up_to_sign : |a| * |b| = a * b ∨ |a| * |b| = -(a * b) := by
    unfold abs
    split <;> split <;> arith
  generalize |a| * |b| = p, a * b = q at *
  grind [abs]

macro_rules | `(tactic| positivity_atom) => `(tactic| with_reducible exact abs_nonneg _)

/-! ## The Archimedean property -/

theorem exists_nat_gt (x : R) : ∃ n : Nat, x < n := by
  by_contra bounded
  obtain ⟨s, upper, least⟩ := exists_lub (fun y : R => ∃ n : Nat, y = n) ⟨_, 0, rfl⟩
    ⟨x, by rintro _ ⟨n, rfl⟩; exact not_lt.1 fun h => bounded ⟨n, h⟩⟩
  have : s ≤ s - 1 := least _ <| by
    rintro _ ⟨n, rfl⟩
    arith [upper _ ⟨n + 1, rfl⟩]
  arith [this]

theorem exists_floor (x : R) : ∃ k : Int, (k : R) ≤ x ∧ x < k + 1 := by
  have search (n : Nat) (j : Int) (low : (j : R) ≤ x) (high : x < j + n) :
      ∃ k : Int, (k : R) ≤ x ∧ x < k + 1 := by
    induction n generalizing j with
    | zero => exact absurd high (by arith [low])
    | succ n ih =>
      by_cases found : x < j + 1
      · exact ⟨j, low, found⟩
      · exact ih (j + 1) (by arith [found]) (by arith [high])
  obtain ⟨m, hm⟩ := exists_nat_gt (-x)
  obtain ⟨n, hn⟩ := exists_nat_gt (x + m)
  refine search n (-m) ?_ ?_ <;> rw [Ring.intCast_neg, Ring.intCast_natCast] <;> arith [hm, hn]

theorem le_of_forall_pos_le_add (h : ∀ ε, 0 < ε → a ≤ b + ε) : a ≤ b := by
  by_contra gap
  arith [h ((a - b) / 2) (by arith [gap]), gap]

end Epsilean
