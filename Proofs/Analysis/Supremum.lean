import Proofs.Analysis.Finite
import Proofs.Analysis.FiniteSum

/-!
# Suprema of families of reals

As in Mathlib, the supremum of an empty or unbounded family is `0`.
-/

namespace Epsilean

variable {R : Type} [RealField R] {ι : Type} {f : ι → R} {b : R}

/-- A family has an upper bound. -/
def BddAbove (f : ι → R) : Prop := ∃ b, ∀ i, f i ≤ b

private theorem exists_isLUB (h : Nonempty ι ∧ BddAbove f) :
    ∃ s, (∀ i, f i ≤ s) ∧ ∀ b, (∀ i, f i ≤ b) → s ≤ b := by
  obtain ⟨⟨i⟩, b, hb⟩ := h
  obtain ⟨s, upper, least⟩ :=
    exists_lub (fun x => ∃ i, f i = x) ⟨_, i, rfl⟩ ⟨b, fun _ ⟨i, hi⟩ => hi ▸ hb i⟩
  exact ⟨s, fun i => upper _ ⟨i, rfl⟩, fun b hb => least b fun _ ⟨i, hi⟩ => hi ▸ hb i⟩

open Classical in
/-- The least upper bound of a nonempty bounded family, and `0` for any other. -/
noncomputable def iSup (f : ι → R) : R :=
  if h : Nonempty ι ∧ BddAbove f then (exists_isLUB h).choose else 0

theorem le_ciSup (h : BddAbove f) (i : ι) : f i ≤ iSup f := by
  rw [iSup, dif_pos ⟨⟨i⟩, h⟩]
  exact (exists_isLUB ⟨⟨i⟩, h⟩).choose_spec.1 i

/-- The bound must be nonnegative, because the family may be empty. -/
theorem ciSup_le (h : ∀ i, f i ≤ b) (hb : 0 ≤ b) : iSup f ≤ b := by
  unfold iSup
  split
  next proper => exact (exists_isLUB proper).choose_spec.2 b h
  next => exact hb

theorem iSup_nonneg (h : ∀ i, 0 ≤ f i) : 0 ≤ iSup f := by
  by_cases proper : Nonempty ι ∧ BddAbove f
  · obtain ⟨⟨i⟩, bounded⟩ := proper
    exact le_trans (h i) (le_ciSup bounded i)
  · rw [iSup, dif_neg proper]
    exact le_refl _

/-- A function is bounded on a finite set. -/
theorem Finset.exists_abs_le (s : Finset ι) (f : ι → R) : ∃ b, ∀ i, i ∈ s → |f i| ≤ b :=
  ⟨∑ i ∈ s.toList, |f i|, fun _ hi => single_le_listSum (fun j _ => abs_nonneg (f j)) hi⟩

end Epsilean
