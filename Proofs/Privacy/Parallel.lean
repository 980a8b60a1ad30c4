import Proofs.Privacy.Composition

/-!
# Parallel composition

If each round reads its own part of the data, and neighbors differ in one part only, then all the
rounds together cost what one does.

## References

* McSherry, *Privacy Integrated Queries* (2009).
-/

namespace Epsilean

variable {R : Type} [RealField R] {Data Part A : Type} {adj : Data → Data → Prop}
  {partAdj : Part → Part → Prop} {part : Nat → Data → Part}
  {round : Nat → List A → Part → Dist R A} {ε ρ : R}

/-- Neighbors agree on every part but one, and on that part they are neighbors under `partAdj`. -/
def IsPartition (adj : Data → Data → Prop) (partAdj : Part → Part → Prop)
    (part : Nat → Data → Part) : Prop :=
  ∀ x y, adj x y → ∃ j, partAdj (part j x) (part j y) ∧ ∀ i, i ≠ j → part i x = part i y

theorem IsPartition.hasRenyiBound (disjoint : IsPartition adj partAdj part) (hε : 0 ≤ ε)
    (hρ : 0 ≤ ρ) (h : ∀ i history, HasRenyiBound partAdj (round i history) ε ρ) (n : Nat) :
    HasRenyiBound adj (adaptiveRounds (fun i history x => round i history (part i x)) n) ε ρ := by
  intro x y near α hα
  obtain ⟨j, differs, same⟩ := disjoint x y near
  let run := adaptiveRounds fun i history x => round i history (part i x)
  have free (P : Dist R (List A)) : renyiMoment α P P ≤ eexp (0 : R) := by simp
  have before (n : Nat) (early : n ≤ j) : run n x = run n y := by
    induction n with
    | zero => rfl
    | succ n ih =>
      show (run n x).bind _ = (run n y).bind _
      simp only [ih (by omega), same n (by omega)]
  induction n with
  | zero =>
    exact le_trans (free _) (eexp_le_eexp.2 (mul_nonneg (by arith [hα])
      (add_nonneg hε (mul_nonneg (by arith [hα]) hρ))))
  | succ n ih =>
    by_cases here : n = j
    · subst here
      rw [← zero_add ((α - 1) * _)]
      exact renyiMoment_bind_le hα (show renyiMoment α (run n x) (run n y) ≤ _ from
        before n (Nat.le_refl n) ▸ free _)
        fun history => renyiMoment_map_le hα _ (h n history _ _ differs α hα)
    · rw [← add_zero ((α - 1) * _)]
      exact renyiMoment_bind_le hα ih fun history => by simp only [same n here, free]

theorem IsPartition.isZCDP (disjoint : IsPartition adj partAdj part) (hρ : 0 ≤ ρ)
    (h : ∀ i history, IsZCDP partAdj (round i history) ρ) (n : Nat) :
    IsZCDP adj (adaptiveRounds (fun i history x => round i history (part i x)) n) ρ :=
  (disjoint.hasRenyiBound (le_refl _) hρ (fun i history => (h i history).hasRenyiBound) n).isZCDP

theorem IsPartition.isPureDP (disjoint : IsPartition adj partAdj part) (hε : 0 ≤ ε)
    (h : ∀ i history, IsPureDP partAdj (round i history) ε) (n : Nat) :
    IsPureDP adj (adaptiveRounds (fun i history x => round i history (part i x)) n) ε :=
  (disjoint.hasRenyiBound hε (le_refl _) (fun i history => (h i history).hasRenyiBound) n).isPureDP

end Epsilean
