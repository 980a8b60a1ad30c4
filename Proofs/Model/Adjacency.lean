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

end Epsilean.Model
