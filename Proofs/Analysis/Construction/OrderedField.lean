import Proofs.Analysis.Construction.Cauchy

/-!
# The ordered field of real numbers

A real number is a class of equivalent Cauchy sequences. The ring laws hold term by term. Division
and order both come from `Real.IsPositive`.
-/

namespace Epsilean.Construction

open Lean.Grind Classical

/-- The real numbers: Cauchy sequences of rationals, up to equivalence. -/
def Real : Type := Quotient Cauchy.setoid

noncomputable section

namespace Real

/-- The limit of a Cauchy sequence. -/
def mk (a : Cauchy) : Real := Quotient.mk _ a

@[induction_eliminator]
theorem ind {p : Real → Prop} (mk : ∀ a, p (mk a)) (x : Real) : p x := Quotient.ind mk x

theorem mk_eq_mk {a b : Cauchy} (h : ∀ n, a.term n = b.term n) : mk a = mk b :=
  Quotient.sound fun _ _ => .of_forall (by grind)

/-! ## The ring -/

/-- A rational number as a real number. -/
def const (q : Rat) : Real := mk (.const q)

/-- Negation. -/
def neg : Real → Real :=
  Quotient.lift (fun a => mk a.neg) fun _ _ h => Quotient.sound (Cauchy.neg_congr h)

/-- Addition. -/
def add : Real → Real → Real :=
  Quotient.lift₂ (fun a b => mk (a.add b)) fun _ _ _ _ h k => Quotient.sound (Cauchy.add_congr h k)

/-- Multiplication. -/
def mul : Real → Real → Real :=
  Quotient.lift₂ (fun a b => mk (a.mul b)) fun _ _ _ _ h k => Quotient.sound (Cauchy.mul_congr h k)

/-- Proves an identity between real numbers from the same identity between their terms. -/
local macro "termwise" : tactic => `(tactic|
  ((repeat (refine ind ?_; intro _)); refine mk_eq_mk fun _ => ?_
   simp only [Cauchy.add, Cauchy.mul, Cauchy.neg, Cauchy.const]; grind))

instance : CommRing Real where
  add := add
  mul := mul
  neg := neg
  sub x y := add x (neg y)
  natCast := ⟨fun n => const n⟩
  ofNat n := ⟨const n⟩
  intCast := ⟨fun n => const n⟩
  nsmul := ⟨fun n x => mul (const n) x⟩
  zsmul := ⟨fun n x => mul (const n) x⟩
  npow := ⟨fun x n => n.repeat (mul · x) (const 1)⟩
  add_zero := by termwise
  add_comm := by termwise
  add_assoc := by termwise
  mul_assoc := by termwise
  mul_comm := by termwise
  mul_one := by termwise
  one_mul := by termwise
  left_distrib := by termwise
  right_distrib := by termwise
  zero_mul := by termwise
  mul_zero := by termwise
  pow_zero _ := rfl
  pow_succ _ _ := rfl
  ofNat_succ _ := by termwise
  neg_add_cancel := by termwise
  sub_eq_add_neg _ _ := rfl
  neg_zsmul _ := by termwise
  intCast_neg _ := by termwise

/-! ## Positive numbers -/

/-- The number is above zero. -/
def IsPositive : Real → Prop :=
  Quotient.lift Cauchy.IsPositive fun _ _ h => propext ⟨.congr h, .congr (Setoid.symm h)⟩

variable {x y : Real}

theorem IsPositive.of_eq (h : IsPositive x) (same : x = y) : IsPositive y := same ▸ h

theorem IsPositive.add : IsPositive x → IsPositive y → IsPositive (x + y) := by
  induction x with | mk a =>
  induction y with | mk b =>
  rintro ⟨δ, hδ, above_a⟩ ⟨η, hη, above_b⟩
  refine ⟨δ, hδ, (above_a.and above_b).mono fun n above => ?_⟩
  show δ ≤ a.term n + b.term n
  arith [above, hη]

theorem IsPositive.mul : IsPositive x → IsPositive y → IsPositive (x * y) := by
  induction x with | mk a =>
  induction y with | mk b =>
  rintro ⟨δ, hδ, above_a⟩ ⟨η, hη, above_b⟩
  refine ⟨δ * η, Rat.mul_pos hδ hη, (above_a.and above_b).mono fun n ⟨ha, hb⟩ => ?_⟩
  exact Rat.le_trans (Rat.mul_le_mul_of_nonneg_left hb (Rat.le_of_lt hδ))
    (Rat.mul_le_mul_of_nonneg_right ha (by arith [hb, hη]))

theorem isPositive_const {q : Rat} : IsPositive (const q) ↔ 0 < q :=
  ⟨fun ⟨_, hδ, above⟩ => above.witness.elim fun _ le => Std.lt_of_lt_of_le hδ le,
    fun h => ⟨q, h, .of_forall fun _ => Rat.le_refl⟩⟩

theorem isPositive_one : IsPositive 1 := isPositive_const.2 (by decide)

theorem not_isPositive_zero : ¬ IsPositive 0 := fun h => absurd (isPositive_const.1 h) (by decide)

theorem sign_trichotomy (x : Real) : IsPositive x ∨ IsPositive (-x) ∨ x = 0 := by
  induction x with | mk a =>
  exact a.trichotomy.imp_right (.imp_right Quotient.sound)

/-! ## The field -/

theorem zero_ne_one : (0 : Real) ≠ 1 := fun h => not_isPositive_zero (h ▸ isPositive_one)

theorem IsPositive.exists_inv (h : IsPositive x) : ∃ y, x * y = 1 := by
  induction x with | mk a =>
  obtain ⟨b, inverse⟩ := Cauchy.IsPositive.exists_inv h
  exact ⟨mk b, Quotient.sound inverse⟩

theorem exists_inv (h : x ≠ 0) : ∃ y, x * y = 1 := by
  obtain pos | neg | zero := sign_trichotomy x
  · exact pos.exists_inv
  · obtain ⟨y, inverse⟩ := neg.exists_inv
    exact ⟨-y, by arith [inverse]⟩
  · exact absurd zero h

/-- The inverse, with `0⁻¹ = 0`. -/
def inv (x : Real) : Real := if h : x = 0 then 0 else (exists_inv h).choose

theorem mul_inv (h : x ≠ 0) : x * inv x = 1 := by
  rw [inv, dif_neg h]
  exact (exists_inv h).choose_spec

theorem inv_inv (x : Real) : inv (inv x) = x := by
  by_cases zero : x = 0
  · simp [zero, inv]
  have inv_ne_zero : inv x ≠ 0 := fun h =>
    zero_ne_one (by rw [← mul_inv zero, h, Semiring.mul_zero])
  arith [mul_inv zero, mul_inv inv_ne_zero]

instance : Field Real where
  inv := inv
  div x y := x * inv y
  zpow := ⟨fun x i => if 0 ≤ i then x ^ i.natAbs else inv (x ^ i.natAbs)⟩
  div_eq_mul_inv _ _ := rfl
  zero_ne_one := zero_ne_one
  inv_zero := dif_pos rfl
  mul_inv_cancel := mul_inv
  zpow_zero _ := rfl
  zpow_succ _ _ := rfl
  zpow_neg x i := by
    show ite _ _ _ = inv (ite _ _ _)
    by_cases zero : i = 0
    · subst zero
      show 1 = inv 1
      arith [mul_inv zero_ne_one.symm]
    · rw [Int.natAbs_neg]
      split <;> split <;> first | omega | simp only [inv_inv]

/-! ## The order -/

instance : LT Real := ⟨fun x y => IsPositive (y - x)⟩
instance : LE Real := ⟨fun x y => ¬ y < x⟩

theorem lt_asymm (h : x < y) : ¬ y < x := fun reverse =>
  not_isPositive_zero ((IsPositive.add h reverse).of_eq (by arith))

theorem lt_trichotomy (x y : Real) : x < y ∨ y < x ∨ x = y :=
  (sign_trichotomy (y - x)).imp_right (.imp (·.of_eq (by arith)) (by arith))

instance : Std.IsLinearOrder Real where
  le_refl _ h := lt_asymm h h
  le_trans x y z hxy hyz hzx := by
    obtain less | greater | rfl := lt_trichotomy x y
    · exact hyz ((IsPositive.add hzx less).of_eq (by arith))
    · exact hxy greater
    · exact hyz hzx
  le_antisymm x y hxy hyx := ((lt_trichotomy x y).resolve_left hyx).resolve_left hxy
  le_total x y := (Classical.em (y < x)).symm.imp_right lt_asymm

instance : Std.LawfulOrderLT Real where
  lt_iff _ _ := ⟨fun h => ⟨lt_asymm h, (· h)⟩, fun h => not_not.1 h.2⟩

instance : OrderedAdd Real where
  add_le_left_iff {x y} z := by
    show ¬ IsPositive _ ↔ ¬ IsPositive _
    rw [show x + z - (y + z) = x - y by arith]

instance : OrderedRing Real where
  zero_lt_one := isPositive_one.of_eq (by arith)
  mul_lt_mul_of_pos_left less pos := (IsPositive.mul less pos).of_eq (by arith)
  mul_lt_mul_of_pos_right less pos := (IsPositive.mul less pos).of_eq (by arith)

end Real

end

end Epsilean.Construction
