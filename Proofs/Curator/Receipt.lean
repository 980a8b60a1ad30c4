import Proofs.Curator.Definition
import Proofs.Privacy.ConversionCheck

/-!
# The receipt checker

A `Receipt` holds the numbers of a `receipt.json`. `Receipt.faults` lists, in words, every reason
why they do not support its guarantee, and `Receipt.check` accepts when there is none. No
sensitivity is read from the receipt: `Charge.cost` derives it from the kind, the bound and the
relation. `Proofs/Curator/ReceiptSound.lean` proves what acceptance means.
-/

namespace Epsilean.Model

/-- One query, as a receipt records it. -/
structure Entry where
  /-- Which statistic was asked for. -/
  kind : Kind
  /-- The bound on what one unit contributes. -/
  bound : Nat
  /-- How the answer was randomized. -/
  noise : Noise
  /-- For a selection, the rate at which a table's weight falls with its score. Else unused. -/
  rate : Rat
  /-- What was deducted from the budget. -/
  cost : Rat

/-- The numbers of a receipt. -/
structure Receipt where
  /-- False if the noise came from a seed. -/
  isPrivate : Bool
  /-- What is protected. -/
  relation : Relation
  /-- The stated `ρ`. -/
  rho : Rat
  /-- The stated `(ε, δ)`, if there is one. -/
  epsilonDelta : Option (Rat × Rat)
  /-- The Rényi order at which to convert `ρ`. It is a hint, and need not be trusted. -/
  order : Rat
  /-- The queries. -/
  entries : List Entry
  /-- What was left of the budget. -/
  unspent : Rat

namespace Entry

/-- The query as it was answered. A selection is given by the rate at which it was drawn. -/
def drawn (entry : Entry) : Charge :=
  match entry.noise with
  | .exponential _ => ⟨entry.kind, entry.bound, .exponential (2 * entry.bound * entry.rate)⟩
  | noise => ⟨entry.kind, entry.bound, noise⟩

/-- `query` has this entry's kind, bound and noise, and is one that a curator may be asked. -/
def Records (entry : Entry) (relation : Relation) (query : Query) : Prop :=
  query.charge = entry.drawn ∧ query.suits relation = true

/-- Some statistic of this kind has this bound. A row always adds exactly one to a count. -/
def HasRealBound (entry : Entry) (unit : PrivacyUnit) : Prop :=
  0 < entry.bound ∧
    (unit = .row → entry.kind ∈ [.clusterCounts, .occupiedClusters] → entry.bound = 1)
deriving Decidable

end Entry

namespace Receipt

variable (receipt : Receipt)

/-- The `ε` of a pure guarantee, which is one with `δ = 0`. -/
def pureEpsilon : Option Rat :=
  receipt.epsilonDelta.bind fun (epsilon, delta) => if delta = 0 then some epsilon else none

/-- The budget. It and the costs are in `ε` for a pure guarantee, and otherwise in `ρ`. -/
def total : Rat := receipt.pureEpsilon.getD receipt.rho

/-- An amount in the receipt's currency, as a pair `(ε, ρ)`. -/
def amount (value : Rat) : Budget := if receipt.pureEpsilon.isSome then ⟨value, 0⟩ else ⟨0, value⟩

/-- The curator that the receipt describes. If it claims `ρ = ε² / 8`, it only selects. -/
def curator : Curator where
  relation := receipt.relation
  budget := receipt.amount receipt.total
  selectionOnly := receipt.pureEpsilon.any fun epsilon => receipt.rho = epsilon ^ 2 / 8

/-- The recorded costs and what is unspent, added up. -/
def accounted : Rat := (receipt.entries.map (·.cost)).sum + receipt.unspent

/-- The charge has a price, and `cost` covers it. -/
def pays (charge : Charge) (cost : Rat) : Bool :=
  (charge.cost receipt.relation receipt.curator.budget).any ((receipt.amount cost).Affords ·)

/-- A shortcut for `pays` on Gaussian noise, in integers, which the kernel runs much faster. -/
def paysGaussian (entry : Entry) : Bool :=
  let ⟨neighbors, unit, group⟩ := receipt.relation
  match entry.noise, l2SensitivitySq entry.kind entry.bound neighbors unit with
  | .gaussian sigmaSq, some sensitivity =>
    receipt.pureEpsilon.isNone && 0 < sigmaSq.num &&
      (group ^ 2 * sensitivity * sigmaSq.den * entry.cost.den : Nat)
        ≤ 2 * sigmaSq.num * entry.cost.num
  | _, _ => false

/-- A selection's stated `ε` is at least what its rate gives, and is paid for as well. -/
def paysSelection (entry : Entry) : Bool :=
  match entry.noise with
  | .exponential epsilon => 2 * entry.bound * entry.rate ≤ epsilon &&
    receipt.pays ⟨entry.kind, entry.bound, entry.noise⟩ entry.cost
  | _ => true

/-- A pure `ε` implies the stated `ρ`. Or else `ρ` implies the stated `(ε, δ)`. -/
def converts : Bool :=
  receipt.epsilonDelta.all fun (epsilon, delta) =>
    if delta = 0 then receipt.rho = epsilon ^ 2 / 2 ∨ receipt.rho = epsilon ^ 2 / 8
    else checkConversion receipt.rho epsilon delta receipt.order

/-- No fault if `condition` holds, and else this one. -/
def require (condition : Prop) [Decidable condition] (fault : String) : List String :=
  if condition then [] else [fault]

/-- What is wrong with one query. -/
def entryFaults (entry : Entry) : List String :=
  require (entry.HasRealBound receipt.relation.unit) "no statistic of its kind has that bound"
  ++ require (receipt.curator.selectionOnly → entry.kind = .netSelection)
    "it is not a selection, so the stated rho is too low: epsilon^2/8 holds for selections alone"
  ++ require (entry.kind = .netSelection → receipt.relation.neighbors = .replace)
    "the Net mechanism makes the number of rows public, so its neighbors must be replace"
  ++ require (receipt.paysSelection entry)
    "its epsilon must be at least 2 * bound * rate, and be covered by its recorded cost"
  ++ require (receipt.paysGaussian entry || receipt.pays entry.drawn entry.cost)
    (if (entry.drawn.cost receipt.relation receipt.curator.budget).isSome then
      "its recorded cost does not pay for it: the noise is too small or the bound too large"
    else "no theorem covers that noise on that kind of query, for that unit")

/-- Every reason why the receipt does not support its guarantee. -/
def faults : List String :=
  require receipt.isPrivate "the run was seeded, so its noise can be recomputed: it is not private"
  ++ require (0 < receipt.total ∧ 0 < receipt.relation.group)
    "the budget and the number of protected units must be positive"
  ++ receipt.entries.zipIdx.flatMap (fun (entry, index) =>
    (receipt.entryFaults entry).map (s!"query {index + 1}: " ++ ·))
  ++ require (0 ≤ receipt.unspent) "unspent is negative: the queries cost more than the budget"
  ++ require (receipt.accounted = receipt.total)
    (if receipt.accounted < receipt.total then
      "the costs and unspent fall short of the budget: a query was deleted, or the budget raised"
    else "the costs and unspent exceed the budget: rho or epsilon is too low, or a query was added")
  ++ require receipt.converts
    (if receipt.pureEpsilon.isSome then "the stated rho is not what the pure epsilon implies"
      else "the stated epsilon or delta is too low: rho does not imply them")

/-- The checker. A certificate has the kernel evaluate it. -/
def check : Bool := receipt.faults.isEmpty

end Receipt

end Epsilean.Model
