import Proofs.Curator.Costs
import Proofs.Privacy.ConversionCheck

/-!
# A curator protects the data from every analyst

The guarantee of a release is the budget with which its curator opened. Leaving out the queries that
have no price turns the curator into the filter of `Proofs/Privacy/Filter.lean`.

## Main results

* `Curator.isZCDP`, `Curator.isPureDP`, `Curator.isApproxDP`: for a budget in `ρ`, in `ε`, in both.
* `Curator.isZCDP_of_pure`, `Curator.isZCDP_of_selectionOnly`: what a pure budget is worth in `ρ`.
* `addRemove_to_replace`: protection against adding or removing gives `4 ρ` against replacing.
-/

namespace Epsilean.Model

variable {R : Type} [RealField R] {Output : Type}

theorem Adjacent.symm {neighbors : Neighbors} {unit : PrivacyUnit} {x y : Dataset}
    (h : Adjacent neighbors unit x y) : Adjacent neighbors unit y x := by
  have differ {A : Type} {xs ys : List A} (h : neighbors.Differ xs ys) : neighbors.Differ ys xs :=
    match neighbors, h with
    | .addRemove, h => Or.symm h
    | .replace, ⟨before, a, b, after, _, first, second⟩ =>
      ⟨before, b, a, after, trivial, second, first⟩
  match unit, h with
  | .client, h => exact differ h
  | .row, ⟨earlier, a, b, later, h, first, second⟩ =>
    exact ⟨earlier, b, a, later, differ h, second, first⟩

private theorem within_snoc {Data : Type} {adj : Data → Data → Prop} {k : Nat} {x y z : Data}
    (h : Within adj k x y) (last : adj y z) : Within adj (k + 1) x z := by
  induction h with
  | refl => exact .step last (.refl ..)
  | step near _ ih => exact .step near (ih last)

theorem Relation.adj_symm (relation : Relation) (x y : Dataset) (adj : relation.Adj x y) :
    relation.Adj y x := by
  obtain ⟨neighbors, unit, group⟩ := relation
  simp only [Adj] at adj ⊢
  induction adj with
  | refl => exact .refl ..
  | step near _ ih => exact within_snoc ih near.symm

/-- What an analyst is told without asking is the same for neighbors. -/
theorem Relation.publicSize_eq {relation : Relation} {x y : Dataset} (adj : relation.Adj x y) :
    relation.publicSize x = relation.publicSize y := by
  obtain ⟨neighbors, unit, group⟩ := relation
  simp only [publicSize, Adj] at adj ⊢
  split
  · obtain ⟨rfl, rfl⟩ := ‹_ ∧ _›
    induction adj with
    | refl => rfl
    | step near _ ih => rw [near.length_flatten, ih]
  · rfl

namespace Curator

variable (curator : Curator)

/-! ## The curator is a filter -/

/-- A query with its price. -/
structure Priced where
  /-- The query. -/
  query : Query
  /-- What the curator charges for it. -/
  cost : Budget
  price_eq : curator.price query = some cost

/-- The analyst that skips the queries that have no price. -/
def restrict : Strategy R Output → Analyst R curator.Priced (fun _ => List Int) Output
  | .done output => .done output
  | .flip coins next => .flip coins fun n => restrict (next n)
  | .ask query next =>
    match h : curator.price query with
    | some cost => .ask ⟨query, cost, h⟩ fun reply => restrict (next reply)
    | none => restrict (next none)

theorem run_eq_filter (analyst : Strategy R Output) (left : Budget) (data : Dataset) :
    curator.run analyst left data
      = (curator.restrict analyst).run (·.query.answer) (·.cost) left data := by
  induction analyst generalizing left with
  | done output => rfl
  | flip coins next ih => simp only [run, restrict, Analyst.run, ih]
  | ask query next ih =>
    rw [restrict]
    split
    next cost priced =>
      by_cases affords : left.Affords cost <;> simp [run, Analyst.run, Option.filter, *]
    next unpriced => simp only [run, unpriced, Option.filter_none, ih]

variable {curator}

theorem Priced.cost_eq (priced : curator.Priced) :
    priced.query.cost curator.relation curator.budget = some priced.cost :=
  (Option.ite_none_right_eq_some.1 priced.price_eq).2

theorem Priced.hasCost (priced : curator.Priced) :
    HasCost (R := R) curator.relation.Adj priced.query.answer priced.cost :=
  Query.hasCost priced.cost_eq

private theorem release_of_filter {ε ρ : R} (analyst : Option Nat → Strategy R Output)
    (filter : ∀ analyst : Analyst R curator.Priced (fun _ => List Int) Output,
      HasRenyiBound curator.relation.Adj (analyst.run (·.query.answer) (·.cost) curator.budget)
        ε ρ) :
    HasRenyiBound curator.relation.Adj (curator.release analyst) ε ρ := fun x y adj => by
  simp only [release, run_eq_filter, Relation.publicSize_eq adj]
  exact filter _ x y adj

private theorem isZCDP_of_sq {c : R} (hc : 0 ≤ c)
    (each : ∀ priced : curator.Priced, IsZCDP curator.relation.Adj priced.query.answer
      (c * ofRat priced.cost.epsilon ^ 2 + ofRat priced.cost.rho))
    (hε : 0 ≤ curator.budget.epsilon) (hρ : 0 ≤ curator.budget.rho)
    (analyst : Option Nat → Strategy R Output) :
    IsZCDP curator.relation.Adj (curator.release analyst)
      (c * ofRat curator.budget.epsilon ^ 2 + ofRat curator.budget.rho) :=
  HasRenyiBound.isZCDP <| release_of_filter analyst fun _ => IsZCDP.hasRenyiBound <|
    Analyst.run_isZCDP_of_sq hc (fun priced => (priced.hasCost (R := R)).nonneg.1) each _ _ hε hρ

/-! ## The guarantees -/

theorem hasRenyiBound (curator : Curator) (hε : 0 ≤ curator.budget.epsilon)
    (hρ : 0 ≤ curator.budget.rho) (analyst : Option Nat → Strategy R Output) :
    HasRenyiBound curator.relation.Adj (curator.release analyst) (ofRat curator.budget.epsilon)
      (ofRat curator.budget.rho) :=
  release_of_filter analyst fun _ => Analyst.run_hasRenyiBound Priced.hasCost _ _ hε hρ

variable (relation : Relation) (selectionOnly : Bool) {ε ρ : Rat}
  (analyst : Option Nat → Strategy R Output)

theorem isZCDP (hρ : 0 ≤ ρ) :
    IsZCDP relation.Adj (release ⟨relation, ⟨0, ρ⟩, selectionOnly⟩ analyst) (ofRat ρ) :=
  (ofRat_zero (R := R) ▸
    hasRenyiBound ⟨relation, ⟨0, ρ⟩, selectionOnly⟩ Rat.le_refl hρ analyst).isZCDP

theorem isPureDP (hε : 0 ≤ ε) :
    IsPureDP relation.Adj (release ⟨relation, ⟨ε, 0⟩, selectionOnly⟩ analyst) (ofRat ε) :=
  (ofRat_zero (R := R) ▸
    hasRenyiBound ⟨relation, ⟨ε, 0⟩, selectionOnly⟩ hε Rat.le_refl analyst).isPureDP

theorem isZCDP_of_pure (hε : 0 ≤ ε) :
    IsZCDP relation.Adj (release ⟨relation, ⟨ε, 0⟩, selectionOnly⟩ analyst) (ofRat ε ^ 2 / 2) :=
  (isPureDP relation selectionOnly analyst hε).isZCDP relation.adj_symm

theorem isZCDP_of_selectionOnly (hε : 0 ≤ ε) :
    IsZCDP relation.Adj (release ⟨relation, ⟨ε, 0⟩, true⟩ analyst) (ofRat ε ^ 2 / 8) := by
  have each (priced : Priced ⟨relation, ⟨ε, 0⟩, true⟩) :
      IsZCDP (R := R) relation.Adj priced.query.answer
        (1 / 8 * ofRat priced.cost.epsilon ^ 2 + ofRat priced.cost.rho) := by
    have selects := (Option.ite_none_right_eq_some.1 priced.price_eq).1 rfl
    exact (Query.hasCost_of_isSelection selects priced.cost_eq).2
  refine (isZCDP_of_sq (by positivity) each hε Rat.le_refl analyst).mono ?_
  simp only [ofRat_zero]
  arith

theorem pure_guarantees (hε : 0 ≤ ε) :
    IsPureDP relation.Adj (release ⟨relation, ⟨ε, 0⟩, selectionOnly⟩ analyst) (ofRat ε) ∧
      IsZCDP relation.Adj (release ⟨relation, ⟨ε, 0⟩, selectionOnly⟩ analyst)
        (ofRat ε ^ 2 / if selectionOnly then 8 else 2) := by
  refine ⟨isPureDP relation selectionOnly analyst hε, ?_⟩
  cases selectionOnly
  · exact isZCDP_of_pure relation false analyst hε
  · exact isZCDP_of_selectionOnly relation analyst hε

theorem isZCDP_of_pair (hε : 0 ≤ ε) (hρ : 0 ≤ ρ) :
    IsZCDP relation.Adj (release ⟨relation, ⟨ε, ρ⟩, selectionOnly⟩ analyst)
      (ofRat ε ^ 2 / 2 + ofRat ρ) := by
  refine (isZCDP_of_sq (curator := ⟨relation, ⟨ε, ρ⟩, selectionOnly⟩) (c := 1 / 2) (by positivity)
    (fun priced => ?_) hε hρ analyst).mono (by arith)
  have honest := priced.hasCost (R := R)
  generalize priced.cost = cost at honest
  cases honest with
  | pure _ h => exact (h.isZCDP relation.adj_symm).mono (by simp only [ofRat_zero]; arith)
  | zcdp _ h => exact h.mono (by simp only [ofRat_zero]; arith)

theorem isApproxDP {converted δ order : Rat} (hε : 0 ≤ ε) (hρ : 0 ≤ ρ)
    (check : checkConversion ρ converted δ order = true) :
    IsApproxDP relation.Adj (release ⟨relation, ⟨ε, ρ⟩, selectionOnly⟩ analyst)
      (ofRat ε + ofRat converted) (ofRat δ) :=
  (hasRenyiBound ⟨relation, ⟨ε, ρ⟩, selectionOnly⟩ hε hρ analyst).isApproxDP_of_check check

end Curator

/-! ## From one relation to the other -/

section

variable {Data : Type} {adj : Data → Data → Prop} {x y z : Data}

/-- A walk can be cut in two. -/
private theorem within_split {k l : Nat} (h : Within adj (l + k) x z) :
    ∃ y, Within adj k x y ∧ Within adj l y z := by
  induction k generalizing x with
  | zero => exact ⟨x, .refl .., h⟩
  | succ k ih =>
    cases h with
    | refl => exact ⟨_, .refl .., .refl ..⟩
    | step near rest =>
      obtain ⟨y, first, second⟩ := ih rest
      exact ⟨y, .step near first, second⟩

end

/-- Replacing a group is removing and adding in two steps, each the size of that group. -/
theorem Relation.within_addRemove {unit : PrivacyUnit} {group : Nat} {x y : Dataset}
    (adj : Relation.Adj ⟨.replace, unit, group⟩ x y) :
    Within (Relation.Adj ⟨.addRemove, unit, group⟩) 2 x y := by
  have doubled : Within (Adjacent .addRemove unit) (group + group) x y := by
    simp only [Adj] at adj
    induction adj with
    | refl => exact .refl ..
    | step near _ ih =>
      obtain ⟨_, removed, added⟩ := near.exists_between
      rw [Nat.add_add_add_comm]
      exact .step removed (.step added ih)
  obtain ⟨middle, first, second⟩ := within_split doubled
  exact .step first (.step second (.refl ..))

theorem addRemove_to_replace {unit : PrivacyUnit} {group : Nat} {M : Dataset → Dist R Output}
    {ρ : R} (hρ : 0 ≤ ρ) (h : IsZCDP (Relation.Adj ⟨.addRemove, unit, group⟩) M ρ) :
    IsZCDP (Relation.Adj ⟨.replace, unit, group⟩) M (4 * ρ) := fun x y adj =>
  (h.group hρ 2).mono (by arith) x y (Relation.within_addRemove adj)

end Epsilean.Model
