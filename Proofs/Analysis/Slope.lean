import Proofs.Analysis.Exp

/-!
# Slopes without limits

`HasSlope f f'` says that `f'` is the derivative of `f` on `[0, ∞)`, with an error that telescopes.
Convex functions and their differences have slopes in this sense, and it is enough for the one fact
of calculus that we need: a function of nonnegative slope increases (`HasSlope.le_of_nonneg`).
-/

namespace Epsilean

variable {R : Type} [RealField R] {f f' g g' : R → R}

/-- A step `h` from `x ≥ 0` changes `f` by `h * f' x`, give or take `h` times the change in some
function `error`. -/
def HasSlope (f f' : R → R) : Prop :=
  ∃ error : R → R, ∀ x h, 0 ≤ x → 0 ≤ h →
    |f (x + h) - f x - h * f' x| ≤ h * (error (x + h) - error x)

namespace HasSlope

theorem of_tangent (tangent : ∀ x y, 0 ≤ x → 0 ≤ y → f x + (y - x) * f' x ≤ f y) :
    HasSlope f f' := by
  refine ⟨f', fun x h hx hh => abs_le.2 ?_⟩
  have next := add_nonneg hx hh
  arith [tangent x (x + h) hx next, tangent (x + h) x next hx]

theorem sub (hf : HasSlope f f') (hg : HasSlope g g') :
    HasSlope (fun x => f x - g x) (fun x => f' x - g' x) := by
  obtain ⟨F, hF⟩ := hf
  obtain ⟨G, hG⟩ := hg
  refine ⟨fun x => F x + G x, fun x h hx hh => abs_le.2 ?_⟩
  arith [abs_le.1 (hF x h hx hh), abs_le.1 (hG x h hx hh)]

theorem const_mul (c : R) (hf : HasSlope f f') :
    HasSlope (fun x => c * f x) (fun x => c * f' x) := by
  obtain ⟨F, hF⟩ := hf
  refine ⟨fun x => |c| * F x, fun x h hx hh => ?_⟩
  calc |c * f (x + h) - c * f x - h * (c * f' x)|
    _ = |c| * |f (x + h) - f x - h * f' x| := by rw [← abs_mul]; congr 1; arith
    _ ≤ |c| * (h * (F (x + h) - F x)) := mul_le_mul_of_nonneg_left (hF x h hx hh) (abs_nonneg c)
    _ = h * (|c| * F (x + h) - |c| * F x) := by arith

theorem congr (hf : HasSlope f f') (same : ∀ x, f x = g x) (same' : ∀ x, f' x = g' x) :
    HasSlope g g' :=
  funext same ▸ funext same' ▸ hf

/-- A function of nonnegative slope never falls below its value at zero. -/
theorem le_of_nonneg (hf : HasSlope f f') (nonneg : ∀ x, 0 ≤ x → 0 ≤ f' x) {x : R} (hx : 0 ≤ x) :
    f 0 ≤ f x := by
  obtain ⟨error, bound⟩ := hf
  have walk (h : R) (hh : 0 ≤ h) (n : Nat) : f 0 - f (n * h) ≤ h * (error (n * h) - error 0) := by
    induction n with
    | zero => rw [show ((0 : Nat) : R) * h = 0 by arith]; arith
    | succ n ih =>
      have here : 0 ≤ n * h := by positivity
      rw [show ((n + 1 : Nat) : R) * h = n * h + h by arith]
      arith [ih, (abs_le.1 (bound _ h here hh)).1, mul_nonneg hh (nonneg _ here)]
  refine le_of_forall_pos_le_add fun ε hε => ?_
  obtain ⟨n, large⟩ := exists_nat_gt (x * (error x - error 0) / ε)
  have steps : (0 : R) < n + 1 := by arith [natCast_nonneg (R := R) n]
  have fall := walk (x / (n + 1)) (by positivity) (n + 1)
  rw [show ((n + 1 : Nat) : R) * (x / (n + 1)) = x by arith [ne_of_gt steps]] at fall
  have small : x / (n + 1) * (error x - error 0) ≤ ε := by
    rw [Lean.Grind.Field.div_mul, div_le_iff steps]
    arith [(div_lt_iff hε).1 large, hε]
  arith [le_trans fall small]

end HasSlope

end Epsilean
