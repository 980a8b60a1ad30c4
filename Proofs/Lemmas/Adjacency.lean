import Proofs.Lemmas.Statistics
import Proofs.Model.Adjacency

/-!
# Lemmas on neighboring data sets
-/

namespace Epsilean.Model

variable {neighbors : Neighbors} {x y : Dataset}

/-- Data sets that differ in a row do so when the clients are pooled. -/
theorem Adjacent.flatten (h : Adjacent neighbors .row x y) :
    neighbors.Differ x.flatten y.flatten := by
  obtain ⟨earlier, first, second, later, differ, rfl, rfl⟩ := h
  have pooled {xs ys : List Row} : Inserted xs ys →
      Inserted (earlier ++ xs :: later).flatten (earlier ++ ys :: later).flatten := by
    rintro ⟨before, a, after, rfl, rfl⟩
    exact ⟨earlier.flatten ++ before, a, after ++ later.flatten, by simp, by simp⟩
  cases neighbors with
  | addRemove => exact differ.imp pooled pooled
  | replace =>
    obtain ⟨before, a, b, after, -, rfl, rfl⟩ := differ
    exact ⟨earlier.flatten ++ before, a, b, after ++ later.flatten, trivial, by simp, by simp⟩

/-- Replacing a row keeps the number of rows, which is therefore public. -/
theorem Adjacent.length_flatten (h : Adjacent .replace .row x y) :
    x.flatten.length = y.flatten.length := by
  obtain ⟨before, a, b, after, -, first, second⟩ := h.flatten
  simp only [first, second, List.length_append, List.length_cons]

/-- A replacement is a removal followed by an addition. -/
theorem Adjacent.exists_between {unit : PrivacyUnit} (h : Adjacent .replace unit x y) :
    ∃ z, Adjacent .addRemove unit x z ∧ Adjacent .addRemove unit z y := by
  have between {A : Type} {xs ys : List A} : Neighbors.replace.Differ xs ys →
      ∃ zs, Neighbors.addRemove.Differ xs zs ∧ Neighbors.addRemove.Differ zs ys := by
    rintro ⟨before, a, b, after, -, rfl, rfl⟩
    exact ⟨before ++ after, .inr ⟨before, a, after, rfl, rfl⟩, .inl ⟨before, b, after, rfl, rfl⟩⟩
  cases unit with
  | client => exact between h
  | row =>
    obtain ⟨earlier, first, second, later, differ, rfl, rfl⟩ := h
    obtain ⟨middle, removed, added⟩ := between differ
    exact ⟨earlier ++ middle :: later, ⟨earlier, _, _, later, removed, rfl, rfl⟩,
      ⟨earlier, _, _, later, added, rfl, rfl⟩⟩

end Epsilean.Model
