import Proofs.Analysis.Cast
import Proofs.Analysis.Finite

/-!
# Rounding a real number up to a natural number
-/

namespace Epsilean

variable {R : Type} [RealField R]

private theorem exists_natCeil (x : R) :
    ∃ least : Nat, x ≤ least ∧ ∀ k : Nat, x ≤ k → least ≤ k :=
  have ⟨_, above⟩ := exists_nat_gt x
  exists_minimal id (p := fun k : Nat => x ≤ k) (le_of_lt above)

/-- The least natural number that is at least `x`: Mathlib's `⌈x⌉₊`. -/
noncomputable def natCeil (x : R) : Nat := (exists_natCeil x).choose

theorem le_natCeil (x : R) : x ≤ natCeil x := (exists_natCeil x).choose_spec.1

end Epsilean
