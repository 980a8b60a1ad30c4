import Proofs.Analysis.Order

/-!
# Natural numbers, integers and rationals as reals

Budgets and noise parameters are rationals, so that the kernel can compute with them. `ofRat`
carries them into the reals, and preserves arithmetic and order.
-/

namespace Epsilean

open Lean.Grind

export Lean.Grind.Semiring (natCast_zero natCast_one natCast_add natCast_mul natCast_pow)
export Lean.Grind.Ring (intCast_zero intCast_one intCast_add intCast_sub intCast_neg intCast_mul
  intCast_pow intCast_natCast)

variable {R : Type} [RealField R]

theorem intCast_le {a b : Int} : (a : R) ≤ b ↔ a ≤ b := by
  have mono {a b : Int} (h : a ≤ b) : (a : R) ≤ b := by
    have := OrderedRing.nonneg_intCast_of_nonneg (R := R) (b - a) (by omega)
    rw [intCast_sub] at this
    arith [this]
  refine ⟨fun h => Int.not_lt.1 fun lt => ?_, mono⟩
  have := mono (Int.add_one_le_of_lt lt)
  rw [intCast_add, intCast_one] at this
  arith [this, h]

theorem natCast_le {a b : Nat} : (a : R) ≤ b ↔ a ≤ b := by
  rw [← intCast_natCast, ← intCast_natCast b, intCast_le, Int.ofNat_le]

theorem natCast_lt {a b : Nat} : (a : R) < b ↔ a < b := by rw [← not_le, natCast_le, Nat.not_le]

theorem natCast_pos {n : Nat} (h : 0 < n) : (0 : R) < n := natCast_zero (α := R) ▸ natCast_lt.2 h

theorem natCast_natAbs (a : Int) : ((a.natAbs : Nat) : R) = |(a : R)| := by
  rw [← intCast_natCast]
  rcases Int.le_total 0 a with h | h
  · rw [Int.natAbs_of_nonneg h, abs_of_nonneg (intCast_zero (α := R) ▸ intCast_le.2 h)]
  · rw [Int.ofNat_natAbs_of_nonpos h, intCast_neg,
      abs_of_nonpos (intCast_zero (α := R) ▸ intCast_le.2 h)]

/-- A rational number as a real number. -/
def ofRat (q : Rat) : R := (q.num : R) / (q.den : R)

theorem ofRat_add (a b : Rat) : (ofRat (a + b) : R) = ofRat a + ofRat b :=
  Field.NormNum.ofRat_add a b

theorem ofRat_sub (a b : Rat) : (ofRat (a - b) : R) = ofRat a - ofRat b :=
  Field.NormNum.ofRat_sub a b

theorem ofRat_mul (a b : Rat) : (ofRat (a * b) : R) = ofRat a * ofRat b :=
  Field.NormNum.ofRat_mul a b

theorem ofRat_div (a b : Rat) : (ofRat (a / b) : R) = ofRat a / ofRat b :=
  Field.NormNum.ofRat_div a b

theorem ofRat_neg (a : Rat) : (ofRat (-a) : R) = -ofRat a := Field.NormNum.ofRat_neg a
theorem ofRat_inv (a : Rat) : (ofRat a⁻¹ : R) = (ofRat a)⁻¹ := Field.NormNum.ofRat_inv a

theorem ofRat_intCast (n : Int) : (ofRat (n : Rat) : R) = n := by
  simp only [ofRat, Rat.num_intCast, Rat.den_intCast]
  arith

theorem ofRat_natCast (n : Nat) : (ofRat (n : Rat) : R) = n :=
  (ofRat_intCast n).trans (intCast_natCast n)

theorem ofRat_ofNat (n : Nat) : (ofRat (no_index (OfNat.ofNat n)) : R) = OfNat.ofNat n :=
  (ofRat_natCast n).trans (Semiring.ofNat_eq_natCast n).symm

@[simp] theorem ofRat_zero : (ofRat 0 : R) = 0 := ofRat_ofNat 0
@[simp] theorem ofRat_one : (ofRat 1 : R) = 1 := ofRat_ofNat 1

theorem ofRat_pow (a : Rat) : ∀ n : Nat, (ofRat (a ^ n) : R) = ofRat a ^ n
  | 0 => by rw [Rat.pow_zero, pow_zero, ofRat_one]
  | n + 1 => by rw [Rat.pow_succ, pow_succ, ofRat_mul, ofRat_pow a n]

/-- Moves `ofRat` inward, to the variables. -/
scoped macro "push_ofRat" location:(Lean.Parser.Tactic.location)? : tactic =>
  `(tactic| simp only [ofRat_add, ofRat_sub, ofRat_mul, ofRat_div, ofRat_neg, ofRat_inv, ofRat_pow,
    ofRat_natCast, ofRat_intCast, ofRat_ofNat] $[$location]?)

theorem ofRat_nonneg {a : Rat} : (0 : R) ≤ ofRat a ↔ 0 ≤ a := by
  rw [ofRat, le_div_iff (natCast_pos a.den_pos), zero_mul, ← intCast_zero, intCast_le,
    Rat.num_nonneg]

theorem ofRat_le {a b : Rat} : (ofRat a : R) ≤ ofRat b ↔ a ≤ b := by
  rw [Rat.le_iff_sub_nonneg, ← ofRat_nonneg (R := R), ofRat_sub]
  arith

theorem ofRat_lt {a b : Rat} : (ofRat a : R) < ofRat b ↔ a < b := by
  rw [← not_le, ofRat_le, Rat.not_le]

theorem ofRat_pos {a : Rat} : (0 : R) < ofRat a ↔ 0 < a := by rw [← ofRat_zero, ofRat_lt]

end Epsilean
