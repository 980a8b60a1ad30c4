/-!
# The real numbers, as a class

Every theorem of this project holds in any `RealField`: a complete ordered field with an
exponential function. There is only one such structure up to isomorphism, the real numbers with the
usual `exp`. `Proofs/Analysis/Construction/` builds it, which shows that the laws are consistent.
-/

namespace Epsilean

open Lean.Grind

/-- A complete ordered field with its exponential function. The two laws of `exp` determine it. -/
class RealField (R : Type) extends Field R, LE R, LT R, Std.IsLinearOrder R,
    Std.LawfulOrderLT R, OrderedRing R where
  /-- A nonempty set that is bounded above has a least upper bound. -/
  exists_lub : ∀ S : R → Prop, (∃ x, S x) → (∃ b, ∀ x, S x → x ≤ b) →
    ∃ s, (∀ x, S x → x ≤ s) ∧ ∀ b, (∀ x, S x → x ≤ b) → s ≤ b
  /-- The exponential function. -/
  exp : R → R
  /-- `exp` turns sums into products. -/
  exp_add : ∀ x y, exp (x + y) = exp x * exp y
  /-- `exp` lies above its tangent at zero, which fixes its base. -/
  add_one_le_exp : ∀ x, 1 + x ≤ exp x

export RealField (exists_lub exp exp_add add_one_le_exp)

attribute [scoped instance] Semiring.natCast Ring.intCast

end Epsilean
