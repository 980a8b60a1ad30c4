import Proofs.Model.Statistics
import Proofs.Privacy.Sensitivity

/-!
# Neighboring data sets

Two data sets are neighbors when they differ in one *unit*, a row or a whole client, which is
either added or removed, or replaced where it stands. A replaced row stays with its client.
-/

namespace Epsilean.Model

/-- How neighbors differ. -/
inductive Neighbors where
  | addRemove
  | replace
  deriving DecidableEq

/-- What neighbors differ in. -/
inductive PrivacyUnit where
  | row
  | client
  deriving DecidableEq

variable {A : Type}

/-- `ys` is `xs` with one more element, in any place. -/
def Inserted (xs ys : List A) : Prop :=
  ∃ before a after, xs = before ++ after ∧ ys = before ++ a :: after

/-- `ys` is `xs` with one element `a` changed to some `b` such that `related a b`. -/
def Changed (related : A → A → Prop) (xs ys : List A) : Prop :=
  ∃ before a b after, related a b ∧ xs = before ++ a :: after ∧ ys = before ++ b :: after

/-- Two lists differ in one element. -/
def Neighbors.Differ : Neighbors → List A → List A → Prop
  | .addRemove, xs, ys => Inserted xs ys ∨ Inserted ys xs
  | .replace, xs, ys => Changed (fun _ _ => True) xs ys

/-- Two data sets differ in one client, or in one row of one client. -/
def Adjacent (neighbors : Neighbors) : PrivacyUnit → Dataset → Dataset → Prop
  | .client => neighbors.Differ
  | .row => Changed neighbors.Differ

/-- What is protected: any `group` units, each added or removed, or each replaced. -/
structure Relation where
  /-- How a unit changes. -/
  neighbors : Neighbors
  /-- Whether a unit is a row or a client. -/
  unit : PrivacyUnit
  /-- How many units may change at once. -/
  group : Nat := 1
  deriving DecidableEq

/-- Two data sets differ in at most `group` units. -/
def Relation.Adj (relation : Relation) : Dataset → Dataset → Prop :=
  Within (Adjacent relation.neighbors relation.unit) relation.group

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
