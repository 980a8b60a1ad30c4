import Proofs.Analysis.Cast
import Proofs.Privacy.Definitions

/-!
# Analysts and the privacy filter

An `Analyst` is any strategy for questioning a curator: a decision tree that chooses each query in
the light of the answers so far. It never sees the data. `Analyst.run` plays it against a curator
who holds the data and a budget, and refuses whatever the budget cannot pay for. The theorems are
in `Proofs/Privacy/Filter.lean`.
-/

namespace Epsilean

/-- A pure `ε` and a zCDP `ρ`: what a query costs, or what a curator may still spend. -/
structure Budget where
  /-- The part that pays for pure DP. -/
  epsilon : Rat
  /-- The part that pays for zCDP. -/
  rho : Rat
  deriving DecidableEq, Repr

/-- Both parts of `cost` fit in `budget`. -/
def Budget.Affords (budget cost : Budget) : Prop :=
  cost.epsilon ≤ budget.epsilon ∧ cost.rho ≤ budget.rho

instance (budget cost : Budget) : Decidable (budget.Affords cost) :=
  inferInstanceAs (Decidable (_ ∧ _))

/-- What is left of `budget` after paying `cost`. -/
def Budget.deduct (budget cost : Budget) : Budget :=
  ⟨budget.epsilon - cost.epsilon, budget.rho - cost.rho⟩

variable {R : Type} [RealField R] {Data A Query Output : Type} {Answer : Query → Type}

/-- `cost` is an honest price for the mechanism `M`, which draws on one part of a budget. -/
inductive HasCost (adj : Data → Data → Prop) (M : Data → Dist R A) : Budget → Prop
  /-- An `ε`-DP mechanism costs `(ε, 0)`. -/
  | pure {ε : Rat} : 0 ≤ ε → IsPureDP adj M (ofRat ε) → HasCost adj M ⟨ε, 0⟩
  /-- A `ρ`-zCDP mechanism costs `(0, ρ)`. -/
  | zcdp {ρ : Rat} : 0 ≤ ρ → IsZCDP adj M (ofRat ρ) → HasCost adj M ⟨0, ρ⟩

/-- An adaptive, randomized strategy for asking queries. -/
inductive Analyst (R : Type) [RealField R] (Query : Type) (Answer : Query → Type) (Output : Type)
  /-- Stop, and publish `output`. -/
  | done (output : Output)
  /-- Ask `query`, and go on with its answer, or with `none` if it is refused. -/
  | ask (query : Query) (next : Option (Answer query) → Analyst R Query Answer Output)
  /-- Draw a number from `coins`, and go on with it. -/
  | flip (coins : Dist R Nat) (next : Nat → Analyst R Query Answer Output)

/-- The distribution of what an analyst publishes, when a curator answers its queries on `data`
for as long as `budget` can pay for them. -/
noncomputable def Analyst.run (answer : (query : Query) → Data → Dist R (Answer query))
    (cost : Query → Budget) : Analyst R Query Answer Output → Budget → Data → Dist R Output
  | done output, _, _ => .pure output
  | ask query next, budget, data =>
    if budget.Affords (cost query) then
      (answer query data).bind fun reply =>
        (next (some reply)).run answer cost (budget.deduct (cost query)) data
    else (next none).run answer cost budget data
  | flip coins next, budget, data => coins.bind fun n => (next n).run answer cost budget data

end Epsilean
