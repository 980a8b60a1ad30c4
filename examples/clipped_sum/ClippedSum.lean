import Proofs

open Epsilean Model

namespace ClippedSum

variable {R : Type} [RealField R]

/-- The sum of the rows, each clipped to `[0, bound]`. -/
def total (bound : Nat) (rows : List Int) : Int :=
  (rows.map fun x : Int => max 0 (min x bound)).sum

/-- The clipped sum, plus discrete Laplace noise of scale `bound / ε`. -/
noncomputable def release (bound : Nat) (ε : R) (rows : List Int) : Dist R (List Int) :=
  addNoise (discreteLaplace (bound / ε)) [total bound rows]

/-- Adding or removing one row moves the clipped sum by at most the bound. -/
theorem total_sensitivity (bound : Nat) (x y : List Int) (near : Neighbors.addRemove.Differ x y) :
    (total bound x - total bound y).natAbs ≤ bound := by
  obtain ⟨before, row, after, rfl, rfl⟩ | ⟨before, row, after, rfl, rfl⟩ := near <;>
    simp only [total, List.map_append, List.map_cons, List.sum_append, List.sum_cons] <;> omega

/-- The noisy clipped sum is `ε`-DP, for adding or removing one row. -/
theorem release_isPureDP (bound : Nat) (ε : R) (hbound : 0 < bound) (hε : 0 < ε) :
    IsPureDP Neighbors.addRemove.Differ (release bound ε) ε := by
  have pos := natCast_pos (R := R) hbound
  have laplace := Claims.discreteLaplace_isPureDP Neighbors.addRemove.Differ
    (fun rows => [total bound rows]) bound (bound / ε) (div_pos pos hε)
    fun x y near => ⟨rfl, by simpa [l1Dist] using total_sensitivity bound x y near⟩
  rw [intCast_natCast] at laplace
  exact laplace.mono (le_of_eq (by arith [ne_of_gt pos, ne_of_gt hε]))

/-- At `ε = 0.5`, the noisy clipped sum is `0.125`-zCDP. -/
theorem release_isZCDP (bound : Nat) (hbound : 0 < bound) :
    IsZCDP Neighbors.addRemove.Differ (release bound (0.5 : R)) 0.125 :=
  ((release_isPureDP bound 0.5 hbound (by arith)).isZCDP fun _ _ => Or.symm).mono (by arith)

end ClippedSum
