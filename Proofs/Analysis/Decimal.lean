import Proofs.Analysis.Cast

/-!
# Decimal literals

`(0.5 : R)` is the rational `1 / 2` as a real number, and `arith` and `grind` compute with it.
-/

namespace Epsilean

variable {R : Type} [RealField R]

/-- The priority is low, so that a type such as Mathlib's `ℝ` keeps its own decimals. -/
scoped instance (priority := low) : OfScientific R :=
  ⟨fun mantissa negative exponent =>
    if negative then (mantissa : R) / 10 ^ exponent else (mantissa : R) * 10 ^ exponent⟩

scoped instance : Lean.Grind.LawfulOfScientific R := ⟨rfl⟩

example : (0.5 : R) + 1e-1 = 3 / 5 := by arith

end Epsilean
