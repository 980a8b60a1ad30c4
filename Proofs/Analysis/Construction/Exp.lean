import Proofs.Analysis.Construction.Complete
import Proofs.Analysis.RealField

/-!
# The exponential function, and the instance

`exp x` is the most that a unit can grow to, when interest at rates that add up to `x` is
compounded: the supremum of `∏ (1 + aᵢ)` over `∑ aᵢ = x` with each `aᵢ ≥ -1`. It is finite by the
inequality of arithmetic and geometric means. This completes the instance `RealField Real`.
-/

namespace Epsilean.Construction

open Lean.Grind OrderedRing

variable {x y p q a ε : Real}

/-! ## Powers -/

private theorem pow_nonneg (h : 0 ≤ x) : ∀ n : Nat, 0 ≤ x ^ n
  | 0 => by arith
  | n + 1 => mul_nonneg (pow_nonneg h n) h

/-- `y ^ (n + 1)` lies above its tangent at `x`. -/
private theorem pow_tangent (hx : 0 ≤ x) (hy : 0 ≤ y) (n : Nat) :
    x ^ n * ((n + 1) * y - n * x) ≤ y ^ (n + 1) := by
  induction n with
  | zero => arith
  | succ n ih =>
    have scaled := mul_le_mul_of_nonneg_right ih hy
    have square := mul_nonneg (mul_nonneg (natCast_nonneg (a := n + 1)) (pow_nonneg hx n))
      (sq_nonneg (a := y - x))
    rw [Semiring.pow_succ y, Semiring.pow_succ x]
    generalize y ^ (n + 1) = Y, x ^ n = X at scaled square
    arith [scaled, square]

/-! ## Compound growth -/

/-- `Compounds x p`: `p = ∏ (1 + aᵢ)` for some rates `aᵢ ≥ -1` that add up to `x`. -/
inductive Compounds : Real → Real → Prop
  /-- No rates, no growth. -/
  | nil : Compounds 0 1
  /-- One more rate. -/
  | cons {x p : Real} (a : Real) : Compounds x p → 0 ≤ 1 + a → Compounds (x + a) (p * (1 + a))

namespace Compounds

theorem of_eq (h : Compounds x p) (sum : x = y) (product : p = q) : Compounds y q :=
  sum ▸ product ▸ h

theorem nonneg (h : Compounds x p) : 0 ≤ p := by
  induction h with
  | nil => arith
  | cons _ _ rate ih => exact mul_nonneg ih rate

theorem mul (first : Compounds x p) (second : Compounds y q) : Compounds (x + y) (p * q) := by
  induction second with
  | nil => exact first.of_eq (by arith) (by arith)
  | cons a _ rate ih => exact (ih.cons a rate).of_eq (by arith) (by arith)

theorem pow (rate : 0 ≤ 1 + a) : ∀ n : Nat, Compounds (n * a) ((1 + a) ^ n)
  | 0 => nil.of_eq (by arith) rfl
  | n + 1 => ((pow rate n).cons a rate).of_eq (by arith) rfl

/-- The inequality of arithmetic and geometric means. -/
theorem le_mean_pow (h : Compounds x p) :
    ∃ (n : Nat) (mean : Real), 0 ≤ mean ∧ n * mean = n + x ∧ p ≤ mean ^ n := by
  induction h with
  | nil => exact ⟨0, 1, by arith, by arith, by arith⟩
  | cons a _ rate ih =>
    obtain ⟨n, mean, nonneg, sum, bound⟩ := ih
    have count := natCast_nonneg (R := Real) (a := n)
    obtain ⟨next, next_nonneg, next_sum⟩ :
        ∃ next : Real, 0 ≤ next ∧ (n + 1) * next = n * mean + (1 + a) :=
      ⟨(n * mean + (1 + a)) * ((n : Real) + 1)⁻¹,
        mul_nonneg (by arith [mul_nonneg count nonneg, rate])
          (Field.IsOrdered.inv_nonneg_iff.2 (by arith [count])), by arith [count]⟩
    refine ⟨n + 1, next, next_nonneg, by arith [sum, next_sum],
      Std.le_trans (mul_le_mul_of_nonneg_right bound rate) ?_⟩
    rw [show 1 + a = (n + 1) * next - n * mean by arith [next_sum]]
    exact pow_tangent nonneg next_nonneg n

theorem mul_le_one (up : Compounds x p) (down : Compounds (-x) q) : p * q ≤ 1 := by
  obtain ⟨n, mean, -, sum, bound⟩ := (up.mul down).le_mean_pow
  obtain rfl | pos := Nat.eq_zero_or_pos n
  · exact bound
  have count : (n : Real) ≠ 0 := (Std.ne_of_lt (pos_natCast_of_pos n pos)).symm
  rwa [show mean = 1 by arith [sum, count], Semiring.one_pow] at bound

/-- Going up and then down in `n + 1` equal steps loses at most `x² / (n + 1)`. -/
theorem exists_near_one (x : Real) (hε : 0 < ε) :
    ∃ p q, Compounds x p ∧ Compounds (-x) q ∧ 1 - ε ≤ p * q := by
  obtain ⟨n, (large : _ < (n : Real))⟩ := Real.exists_nat_gt (x ^ 2 + x ^ 2 * ε⁻¹)
  have count := natCast_nonneg (R := Real) (a := n)
  have steps : (0 : Real) < n + 1 := by arith [count]
  have over_one : x ^ 2 ≤ n + 1 := by
    arith [large, mul_nonneg (sq_nonneg (a := x)) (Std.le_of_lt (Field.IsOrdered.inv_pos_iff.2 hε))]
  have over_ε : x ^ 2 < (n + 1) * ε :=
    (Field.IsOrdered.mul_inv_lt_iff_lt_mul _ _ hε).1 (by arith [large, sq_nonneg (a := x)])
  obtain ⟨a, rfl⟩ : ∃ a, x = (n + 1) * a := ⟨x / (n + 1), by arith [steps]⟩
  have loss_le : (n + 1) * a ^ 2 ≤ 1 :=
    (Field.IsOrdered.mul_le_mul_iff_of_pos_left steps).1 (by arith [over_one])
  have loss_lt : (n + 1) * a ^ 2 < ε :=
    (Field.IsOrdered.mul_lt_mul_iff_of_pos_left steps).1 (by arith [over_ε])
  have small : a ^ 2 ≤ 1 := by arith [loss_le, mul_nonneg count (sq_nonneg (a := a))]
  have up := pow (a := a) (by arith [small, sq_nonneg (a := a + 1)]) (n + 1)
  have down := pow (a := -a) (by arith [small, sq_nonneg (a := a - 1)]) (n + 1)
  refine ⟨_, _, up.of_eq (by arith) rfl, down.of_eq (by arith) rfl, ?_⟩
  rw [← CommSemiring.mul_pow]
  refine Std.le_trans ?_ (pow_tangent (x := 1) (by arith) (by arith [small]) n)
  rw [Semiring.one_pow]
  arith [loss_lt]

theorem exists_pos (x : Real) : ∃ p, Compounds x p ∧ 0 < p := by
  obtain ⟨p, q, up, -, near⟩ := exists_near_one x (ε := 1 / 2) (by arith)
  exact ⟨p, up, Std.lt_of_le_of_ne up.nonneg (by rintro rfl; arith [near])⟩

theorem exists_lub (x : Real) :
    ∃ s, (∀ p, Compounds x p → p ≤ s) ∧ ∀ b, (∀ p, Compounds x p → p ≤ b) → s ≤ b :=
  have ⟨q, down, pos⟩ := exists_pos (-x)
  Real.exists_lub (Compounds x) ((exists_pos x).imp fun _ => And.left)
    ⟨1 * q⁻¹, fun _ up => (Field.IsOrdered.le_mul_inv_iff_mul_le _ _ pos).2 (up.mul_le_one down)⟩

end Compounds

/-! ## The exponential -/

namespace Real

/-- The exponential function: the supremum of compound growth. -/
protected noncomputable def exp (x : Real) : Real := (Compounds.exists_lub x).choose

theorem le_exp (h : Compounds x p) : p ≤ x.exp := (Compounds.exists_lub x).choose_spec.1 p h

theorem exp_nonneg (x : Real) : 0 ≤ x.exp :=
  have ⟨_, h, _⟩ := Compounds.exists_pos x
  Std.le_trans h.nonneg (le_exp h)

theorem exp_mul_le {b c : Real} (hc : 0 ≤ c) (h : ∀ p, Compounds x p → p * c ≤ b) :
    x.exp * c ≤ b := by
  obtain pos | rfl := Std.le_iff_lt_or_eq.1 hc
  · simp only [← Field.IsOrdered.le_mul_inv_iff_mul_le _ _ pos] at h ⊢
    exact (Compounds.exists_lub x).choose_spec.2 _ h
  · obtain ⟨p, growth, -⟩ := Compounds.exists_pos x
    simpa only [Semiring.mul_zero] using h p growth

theorem exp_mul_exp_le (x y : Real) : x.exp * y.exp ≤ (x + y).exp := by
  refine exp_mul_le (exp_nonneg y) fun p first => ?_
  rw [CommSemiring.mul_comm]
  exact exp_mul_le first.nonneg fun q second =>
    le_exp ((first.mul second).of_eq rfl (CommSemiring.mul_comm _ _))

theorem one_le_exp_mul_exp_neg (x : Real) : 1 ≤ x.exp * (-x).exp := by
  intro less
  obtain ⟨p, q, up, down, near⟩ :=
    Compounds.exists_near_one x (ε := (1 - x.exp * (-x).exp) / 2) (by arith [less])
  arith [less, near, mul_le_mul_of_nonneg_right (le_exp up) down.nonneg,
    mul_le_mul_of_nonneg_left (le_exp down) (exp_nonneg x)]

protected theorem exp_add (x y : Real) : (x + y).exp = x.exp * y.exp := by
  refine Std.le_antisymm ?_ (exp_mul_exp_le x y)
  have back := mul_le_mul_of_nonneg_right (exp_mul_exp_le (x + y) (-y)) (exp_nonneg y)
  rw [show x + y + -y = x by arith] at back
  arith [back, mul_le_mul_of_nonneg_left (one_le_exp_mul_exp_neg y) (exp_nonneg (x + y))]

protected theorem add_one_le_exp (x : Real) : 1 + x ≤ x.exp := by
  by_cases rate : 0 ≤ 1 + x
  · exact le_exp ((Compounds.nil.cons x rate).of_eq (by arith) (by arith))
  · arith [rate, exp_nonneg x]

noncomputable instance : RealField Real where
  exists_lub := Real.exists_lub
  exp := Real.exp
  exp_add := Real.exp_add
  add_one_le_exp := Real.add_one_le_exp

end Real

theorem realField_nonempty : ∃ R : Type, Nonempty (RealField R) := ⟨Real, ⟨inferInstance⟩⟩

end Epsilean.Construction
