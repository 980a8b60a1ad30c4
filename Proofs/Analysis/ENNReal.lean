import Proofs.Analysis.Exp

/-!
# The extended nonnegative reals

`ENNReal R` is `[0, ∞]`: a complete linear order and a commutative semiring, with `0 * ∞ = 0`.
Every sum of its elements exists, so sums can be exchanged without side conditions.
-/

namespace Epsilean

open Classical

/-- The interval `[0, ∞]`. -/
inductive ENNReal (R : Type) [RealField R]
  /-- A nonnegative real number. -/
  | finite (x : R) (nonneg : 0 ≤ x)
  /-- Infinity. -/
  | top

noncomputable section

variable {R : Type} [RealField R]

namespace ENNReal

instance : LE (ENNReal R) where
  le
    | _, top => True
    | top, finite _ _ => False
    | finite x _, finite y _ => x ≤ y

instance : Add (ENNReal R) where
  add
    | finite x hx, finite y hy => finite (x + y) (add_nonneg hx hy)
    | _, _ => top

instance : Mul (ENNReal R) where
  mul
    | finite x hx, finite y hy => finite (x * y) (mul_nonneg hx hy)
    | finite x hx, top | top, finite x hx => if x = 0 then finite x hx else top
    | top, top => top

instance (n : Nat) : OfNat (ENNReal R) n :=
  ⟨finite (OfNat.ofNat n) (Lean.Grind.OrderedRing.ofNat_nonneg n)⟩

/-- A real number as an element of `[0, ∞]`. Negative numbers go to `0`. -/
def ofReal (x : R) : ENNReal R := if h : 0 ≤ x then finite x h else 0

/-- A finite element as a real number. Infinity goes to `0`. -/
def toReal : ENNReal R → R
  | finite x _ => x
  | top => 0

variable {x y : R} {hx : 0 ≤ x} {hy : 0 ≤ y} {a b c d : ENNReal R}

@[simp] theorem le_top : a ≤ top := by cases a <;> trivial
@[simp] theorem not_top_le_finite : ¬ top ≤ finite x hx := id
@[simp] theorem finite_le_finite : finite x hx ≤ finite y hy ↔ x ≤ y := Iff.rfl
@[simp] theorem finite_add : finite x hx + finite y hy = finite (x + y) (add_nonneg hx hy) := rfl
@[simp] theorem top_add : top + a = top := rfl
@[simp] theorem add_top : a + top = top := by cases a <;> rfl
@[simp] theorem finite_mul : finite x hx * finite y hy = finite (x * y) (mul_nonneg hx hy) := rfl
@[simp] theorem finite_mul_top : finite x hx * top = if x = 0 then finite x hx else top := rfl
@[simp] theorem top_mul_finite : top * finite x hx = if x = 0 then finite x hx else top := rfl
@[simp] theorem top_mul_top : (top : ENNReal R) * top = top := rfl
theorem zero_def : (0 : ENNReal R) = finite 0 (le_refl _) := rfl
theorem one_def : (1 : ENNReal R) = finite 1 zero_le_one := rfl

/-- Once every variable is known to be finite or infinite, reduces the goal to one about reals. -/
local macro "to_reals" : tactic => `(tactic|
  ((try simp [zero_def, one_def] at *) <;> (repeat' split) <;>
    (try simp [zero_def, one_def] at *) <;> (repeat' split) <;> grind))

/-! ## Algebra -/

protected theorem mul_comm (a b : ENNReal R) : a * b = b * a := by cases a <;> cases b <;> to_reals

protected theorem mul_add (a b c : ENNReal R) : a * (b + c) = a * b + a * c := by
  cases a <;> cases b <;> cases c <;> to_reals

instance : Lean.Grind.CommSemiring (ENNReal R) where
  natCast := ⟨fun n => OfNat.ofNat n⟩
  nsmul := ⟨fun n a => OfNat.ofNat n * a⟩
  npow := ⟨fun a n => n.repeat (· * a) 1⟩
  add_zero a := by cases a <;> to_reals
  add_comm a b := by cases a <;> cases b <;> to_reals
  add_assoc a b c := by cases a <;> cases b <;> cases c <;> to_reals
  mul_assoc a b c := by cases a <;> cases b <;> cases c <;> to_reals
  mul_comm := ENNReal.mul_comm
  mul_one a := by cases a <;> to_reals
  one_mul a := by cases a <;> to_reals
  left_distrib := ENNReal.mul_add
  right_distrib a b c := by simp only [ENNReal.mul_comm _ c, ENNReal.mul_add]
  zero_mul a := by cases a <;> to_reals
  mul_zero a := by cases a <;> to_reals
  pow_zero _ := rfl
  pow_succ _ _ := rfl
  ofNat_succ n := (finite.injEq ..).mpr (Lean.Grind.Semiring.ofNat_succ n)

instance : Std.Associative (α := ENNReal R) (· + ·) := ⟨add_assoc⟩
instance : Std.Commutative (α := ENNReal R) (· + ·) := ⟨add_comm⟩
instance : Std.Associative (α := ENNReal R) (· * ·) := ⟨mul_assoc⟩
instance : Std.Commutative (α := ENNReal R) (· * ·) := ⟨mul_comm⟩

theorem mul_top (h : a ≠ 0) : a * top = top := by cases a <;> to_reals
theorem top_mul (h : a ≠ 0) : top * a = top := by rw [mul_comm, mul_top h]

/-! ## Order -/

instance : Std.IsLinearOrder (ENNReal R) where
  le_refl a := by cases a <;> to_reals
  le_trans a b c := by cases a <;> cases b <;> cases c <;> to_reals
  le_antisymm a b := by cases a <;> cases b <;> to_reals
  le_total a b := by cases a <;> cases b <;> to_reals

@[simp] theorem zero_le : 0 ≤ a := by cases a <;> to_reals
theorem le_zero : a ≤ 0 ↔ a = 0 := ⟨(le_antisymm · zero_le), le_of_eq⟩
theorem top_le : top ≤ a ↔ a = top := ⟨le_antisymm le_top, fun h => le_of_eq h.symm⟩

theorem add_le_add (hab : a ≤ b) (hcd : c ≤ d) : a + c ≤ b + d := by
  cases a <;> cases b <;> cases c <;> cases d <;> simp_all [Epsilean.add_le_add]

theorem le_add_right : a ≤ a + b := by simpa using add_le_add (le_refl a) (zero_le (a := b))
theorem le_add_left : a ≤ b + a := add_comm a b ▸ le_add_right

theorem mul_le_mul_left (c : ENNReal R) (h : a ≤ b) : c * a ≤ c * b := by
  by_cases hc : c = 0
  · simp [hc]
  match a, b, c with
  | _, top, _ => simp [mul_top hc]
  | top, finite _ _, _ => exact h.elim
  | finite x _, finite y _, top => by_cases x = 0 <;> by_cases y = 0 <;> simp_all <;> grind
  | finite _ _, finite _ _, finite _ hz => exact mul_le_mul_of_nonneg_left (R := R) h hz

theorem mul_le_mul_right (c : ENNReal R) (h : a ≤ b) : a * c ≤ b * c := by
  simpa only [mul_comm c] using mul_le_mul_left c h

theorem mul_le_mul (hab : a ≤ b) (hcd : c ≤ d) : a * c ≤ b * d :=
  le_trans (mul_le_mul_left a hcd) (mul_le_mul_right d hab)

theorem two_mul_le_add_sq (a b : ENNReal R) : a * b + a * b ≤ a * a + b * b := by
  cases a <;> cases b <;> simp
  next x _ y _ => arith [sq_nonneg (x - y)]

/-! ## Passing to and from the reals -/

theorem ofReal_eq_finite (h : 0 ≤ x) : ofReal x = finite x h := dif_pos h
@[simp] theorem ofReal_zero : ofReal (0 : R) = 0 := ofReal_eq_finite _
@[simp] theorem ofReal_one : ofReal (1 : R) = 1 := ofReal_eq_finite _
@[simp] theorem ofReal_ne_top : ofReal x ≠ top := by unfold ofReal; split <;> nofun

theorem ofReal_add (hx : 0 ≤ x) (hy : 0 ≤ y) : ofReal (x + y) = ofReal x + ofReal y := by
  rw [ofReal_eq_finite hx, ofReal_eq_finite hy]
  exact ofReal_eq_finite _

theorem ofReal_mul (hx : 0 ≤ x) (hy : 0 ≤ y) : ofReal (x * y) = ofReal x * ofReal y := by
  rw [ofReal_eq_finite hx, ofReal_eq_finite hy]
  exact ofReal_eq_finite _

theorem ofReal_le_ofReal_iff (hy : 0 ≤ y) : ofReal x ≤ ofReal y ↔ x ≤ y := by
  rw [ofReal_eq_finite hy, ofReal]
  split <;> to_reals

theorem ofReal_le_ofReal (h : x ≤ y) : ofReal x ≤ ofReal y := by
  unfold ofReal
  split <;> split <;> to_reals

theorem ofReal_inj (hx : 0 ≤ x) (hy : 0 ≤ y) : ofReal x = ofReal y ↔ x = y := by
  rw [ofReal_eq_finite hx, ofReal_eq_finite hy, finite.injEq]

theorem ofReal_eq_zero (h : 0 ≤ x) : ofReal x = 0 ↔ x = 0 := by
  rw [← ofReal_zero, ofReal_inj h (le_refl _)]

theorem toReal_nonneg (a : ENNReal R) : 0 ≤ toReal a := by cases a <;> simp [toReal, *]
theorem toReal_ofReal (h : 0 ≤ x) : toReal (ofReal x) = x := by rw [ofReal_eq_finite h, toReal]

theorem ofReal_toReal : ∀ {a : ENNReal R}, a ≠ top → ofReal (toReal a) = a
  | finite _ h, _ => ofReal_eq_finite h

theorem ne_top_of_le_ofReal (h : a ≤ ofReal x) : a ≠ top :=
  fun infinite => ofReal_ne_top (top_le.1 (infinite ▸ h))

theorem ne_top_of_le_one (h : a ≤ 1) : a ≠ top := ne_top_of_le_ofReal (ofReal_one (R := R) ▸ h)

theorem eq_top_or_ofReal : ∀ a : ENNReal R, a = top ∨ ∃ x, 0 ≤ x ∧ a = ofReal x
  | top => .inl rfl
  | finite x h => .inr ⟨x, h, (ofReal_eq_finite h).symm⟩

/-! ## Suprema -/

variable {ι : Type} {f : ι → ENNReal R}

theorem exists_iSup (f : ι → ENNReal R) : ∃ s : ENNReal R, ∀ b, s ≤ b ↔ ∀ i, f i ≤ b := by
  by_cases bounded : ∃ b hb, ∀ i, f i ≤ finite b hb
  case neg =>
    refine ⟨top, fun | top => by simp | finite b hb => ⟨False.elim, fun h => bounded ⟨b, hb, h⟩⟩⟩
  -- Zero joins the values of `f`, so that there is one even if `ι` is empty.
  let values (x : R) := x = 0 ∨ ∃ i hx, f i = finite x hx
  have values_le (b hb) (h : ∀ i, f i ≤ finite b hb) : ∀ x, values x → x ≤ b := by
    rintro x (rfl | ⟨i, _, value⟩)
    · exact hb
    · simpa [value] using h i
  obtain ⟨b, hb, bound⟩ := bounded
  obtain ⟨s, upper, least⟩ := exists_lub values ⟨0, .inl rfl⟩ ⟨b, values_le b hb bound⟩
  refine ⟨finite s (upper 0 (.inl rfl)), fun c => ⟨fun hc i => le_trans ?_ hc, fun hc => ?_⟩⟩
  · cases value : f i with
    | top => simpa [value] using bound i
    | finite x hx => exact upper x (.inr ⟨i, hx, value⟩)
  · cases c with
    | top => exact le_top
    | finite c nonneg => exact least c (values_le c nonneg hc)

/-- The supremum of a family. -/
def iSup (f : ι → ENNReal R) : ENNReal R := (exists_iSup f).choose

theorem iSup_le_iff : iSup f ≤ b ↔ ∀ i, f i ≤ b := (exists_iSup f).choose_spec b
theorem le_iSup (f : ι → ENNReal R) (i : ι) : f i ≤ iSup f := iSup_le_iff.1 (le_refl _) i

theorem add_iSup_le [inhabited : Nonempty ι] (h : ∀ i, a + f i ≤ b) : a + iSup f ≤ b := by
  have a_le : a ≤ b := inhabited.elim fun i => le_trans le_add_right (h i)
  match a, b with
  | _, top => exact le_top
  | top, finite _ _ => exact a_le.elim
  | finite x hx, finite y hy =>
    have gap : 0 ≤ y - x := by arith [finite_le_finite.1 a_le]
    have subtract (c : ENNReal R) : finite x hx + c ≤ finite y hy ↔ c ≤ finite (y - x) gap := by
      cases c <;> simp; arith
    simpa only [subtract, iSup_le_iff] using h

theorem mul_iSup_le (h : ∀ i, a * f i ≤ b) : a * iSup f ≤ b := by
  by_cases ha : a = 0
  · simp [ha]
  match a, b with
  | _, top => exact le_top
  | top, finite y hy =>
    have vanish (c : ENNReal R) : top * c ≤ finite y hy ↔ c ≤ 0 := by
      by_cases hc : c = 0 <;> simp [hc, top_mul, le_zero]
    simpa only [vanish, iSup_le_iff] using h
  | finite x hx, finite y hy =>
    have ne_zero : x ≠ 0 := by simpa [zero_def] using ha
    have divide (c : ENNReal R) :
        finite x hx * c ≤ finite y hy ↔ c ≤ finite (y / x) (div_nonneg hy hx) := by
      cases c <;> simp [ne_zero, le_div_iff (show 0 < x by arith [hx, ne_zero]), mul_comm x]
    simpa only [divide, iSup_le_iff] using h

end ENNReal

export ENNReal (ofReal ofReal_zero ofReal_one ofReal_add ofReal_mul ofReal_le_ofReal
  ofReal_le_ofReal_iff ofReal_inj ofReal_eq_zero ofReal_toReal toReal_ofReal toReal_nonneg)

/-! ## The exponential -/

/-- `exp`, with values in `[0, ∞]`. -/
def eexp (x : R) : ENNReal R := ofReal (exp x)

theorem ofReal_exp (x : R) : ofReal (exp x) = eexp x := rfl
@[simp] theorem eexp_zero : eexp (0 : R) = 1 := by simp [eexp]
@[simp] theorem eexp_ne_top (x : R) : eexp x ≠ .top := ENNReal.ofReal_ne_top
@[simp] theorem eexp_ne_zero (x : R) : eexp x ≠ 0 := by simp [eexp, ofReal_eq_zero (exp_nonneg x)]

theorem eexp_add (x y : R) : eexp (x + y) = eexp x * eexp y := by
  simp only [eexp, exp_add, ofReal_mul (exp_nonneg _) (exp_nonneg _)]

theorem eexp_le_eexp {x y : R} : eexp x ≤ eexp y ↔ x ≤ y :=
  (ofReal_le_ofReal_iff (exp_nonneg y)).trans exp_le_exp

end

end Epsilean
