import Proofs.Curator.Plans

/-!
# FedDP-KMeans

FedDP-Init's three rounds and then FedDP-Lloyds, as an analyst. The server's own work (eigenvectors,
weighted k-means on its public rows, division) is any function of the noisy answers and of its own
coins. When the unit is a client, each client's statistic is clipped as one vector.

The server adds the noise, so the guarantee holds against those who read the release, and not
against the server.

## Main results

* `FedDP.guarantee`: with a budget that is the sum of the steps' shares, no step is refused, and the
  centers have that budget's guarantee.

## References

* Scott, Lampert and Saulpic, *Differentially Private Federated k-Means Clustering with Server-Side
  Data* (2025).
-/

namespace Epsilean.Model

/-- The noisy answers to one statistic, one for each time that it was asked for. -/
abbrev Answers := List (List Int)

/-- How centers are estimated: sums over counts, or local means over contributing clients. -/
inductive Variant where
  | sums
  | means

/-- The settings of a round that estimates the clusters' centers. -/
structure Averaging where
  /-- Which statistics are asked for. -/
  variant : Variant
  /-- How rows are clipped. -/
  clipping : Clipping
  /-- The share of the sums, or of the local means. -/
  numerator : Spend
  /-- The share of the counts, or of the numbers of contributing clients. -/
  denominator : Spend

/-- The public settings of FedDP-KMeans. -/
structure FedDP where
  /-- How rows are clipped in round 1. -/
  momentClipping : Clipping
  /-- Round 1: the second moment, which gives a subspace. -/
  moment : Spend
  /-- Round 2: a weight for each of the server's rows. -/
  weights : Spend
  /-- Round 3: lifting the centers out of the subspace. -/
  lifting : Averaging
  /-- Each Lloyd step. -/
  lloyds : Averaging
  /-- The number of Lloyd steps. -/
  iterations : Nat

/-- What the server computes. It has its public rows and the noisy answers, and nothing else. -/
structure Server (R : Type) [RealField R] (Centers : Type) where
  /-- Its own randomness. -/
  coins : Dist R Nat
  /-- How it rounds a noise parameter. -/
  round : Rat → Rat
  /-- Its rows, projected on the subspace of the noisy second moment. -/
  project : (moment : Answers) → List Row
  /-- The centers of its projected rows, clustered with their noisy weights. -/
  cluster : (coins : Nat) → (moment weights : Answers) → List Row
  /-- The projection and the squared margin, if round 3 skips rows that lie between two centers. -/
  margin : (moment : Answers) → Option (List Row × Rat)
  /-- The centers, from the answers of an averaging round. -/
  divide : Averaging → (numerator denominator : Answers) → Centers
  /-- Centers as points of the lattice. -/
  snap : Centers → List Row

variable {R : Type} [RealField R] {Centers : Type}

/-- The statistics that an averaging round asks for: its numerator and its denominator. -/
def Averaging.statistics (averaging : Averaging) (rule : Rule) : BaseStatistic × BaseStatistic :=
  match averaging.variant with
  | .sums => (.overRows (.clusterSums rule averaging.clipping), .overRows (.clusterCounts rule))
  | .means =>
    (.overClients (.localMeans rule averaging.clipping), .overClients (.occupiedClusters rule))

/-- What an averaging round may cost. -/
def Averaging.total (averaging : Averaging) : Budget :=
  averaging.numerator.total + averaging.denominator.total

/-- The shares are positive. Rows are clipped in the L2 norm, so their sums need Gaussian noise. -/
def Averaging.IsValid (averaging : Averaging) (unit : PrivacyUnit) : Prop :=
  averaging.numerator.IsValid ∧ averaging.denominator.IsValid ∧
    (unit = .row → averaging.numerator.share.epsilon = 0)

namespace Server

variable (server : Server R Centers) (relation : Relation)

/-- Ask for one statistic, with noise calibrated to its share. -/
def ask (spend : Spend) (base : BaseStatistic) (next : Answers → Strategy R (Option Centers)) :
    Strategy R (Option Centers) :=
  askTimes (spend.query relation server.round base) spend.repeats next

/-- Estimate the center of each cluster of `rule`. -/
def average (averaging : Averaging) (rule : Rule) (next : Centers → Strategy R (Option Centers)) :
    Strategy R (Option Centers) :=
  server.ask relation averaging.numerator (averaging.statistics rule).1 fun numerator =>
  server.ask relation averaging.denominator (averaging.statistics rule).2 fun denominator =>
  next (server.divide averaging numerator denominator)

/-- FedDP-Lloyds. -/
def lloyds (averaging : Averaging) : (iterations : Nat) → Centers → Strategy R (Option Centers)
  | 0, centers => .done (some centers)
  | iterations + 1, centers =>
    server.average relation averaging (.nearest (server.snap centers)) (lloyds averaging iterations)

/-- How round 3 assigns rows. -/
def liftingRule (coins : Nat) (moment weights : Answers) : Rule :=
  let centers := server.cluster coins moment weights
  match server.margin moment with
  | some (projection, marginSquared) => .withinMargin projection centers marginSquared
  | none => .nearest centers

end Server

namespace FedDP

variable (settings : FedDP) (server : Server R Centers) (relation : Relation)

/-- FedDP-Init, then FedDP-Lloyds. The result is `none` if a query is refused. -/
def analyst : Strategy R (Option Centers) :=
  .flip server.coins fun coins =>
  server.ask relation settings.moment (.overRows (.secondMoment settings.momentClipping))
    fun moment =>
  let projected := Rule.nearest (server.project moment)
  server.ask relation settings.weights (.overRows (.clusterCounts projected)) fun weights =>
  server.average relation settings.lifting (server.liftingRule coins moment weights) <|
  server.lloyds relation settings.lloyds settings.iterations

/-- The sum of all the steps' shares. -/
def budget : Budget :=
  settings.moment.total + (settings.weights.total +
    (settings.lifting.total + settings.iterations * settings.lloyds.total))

/-- The distribution of the centers, from a curator that opens with `budget`. -/
noncomputable def release : Dataset → Dist R (Option Centers) :=
  Curator.release { relation, budget := settings.budget } fun _ => settings.analyst server relation

/-- The shares are positive, and for rows only counts take Laplace noise. -/
structure IsValid (unit : PrivacyUnit) : Prop where
  moment : settings.moment.IsValid ∧ (unit = .row → settings.moment.share.epsilon = 0)
  weights : settings.weights.IsValid
  lifting : settings.lifting.IsValid unit
  lloyds : settings.lloyds.IsValid unit

end FedDP

/-! ## No step is refused -/

variable {server : Server R Centers} {relation : Relation} {opened need : Budget}
  {averaging : Averaging} {settings : FedDP}

theorem Server.finishes_ask {spend : Spend} {base : BaseStatistic}
    {next : Answers → Strategy R (Option Centers)} (up : RoundsUp server.round)
    (valid : spend.IsValid) (covers : spend.Covers relation.unit base)
    (h : ∀ answers, Finishes ⟨relation, opened, false⟩ (next answers) need) :
    Finishes ⟨relation, opened, false⟩ (server.ask relation spend base next) (spend.total + need) :=
  have ⟨_, price, fits⟩ := Spend.exists_cost valid covers up opened
  .askTimes _ ((if_pos nofun).trans price) fits h

theorem Server.finishes_average {rule : Rule} {next : Centers → Strategy R (Option Centers)}
    (up : RoundsUp server.round) (valid : averaging.IsValid relation.unit)
    (position : rule.usesPosition = false)
    (h : ∀ centers, Finishes ⟨relation, opened, false⟩ (next centers) need) :
    Finishes ⟨relation, opened, false⟩ (server.average relation averaging rule next)
      (averaging.total + need) := by
  obtain ⟨numerator, denominator, gaussian⟩ := valid
  have covers : averaging.numerator.Covers relation.unit (averaging.statistics rule).1 ∧
      averaging.denominator.Covers relation.unit (averaging.statistics rule).2 := by
    unfold Averaging.statistics
    split <;>
      exact ⟨⟨position, fun row => .inr ⟨gaussian row, by simp [BaseStatistic.kind]⟩⟩,
        position, fun _ => .inl (by simp [BaseStatistic.kind])⟩
  refine (finishes_ask up numerator covers.1 fun _ =>
    finishes_ask up denominator covers.2 fun _ => h _).mono ?_
  simp only [Budget.Affords, Averaging.total, epsilon_add, rho_add, Rat.add_assoc, Rat.le_refl,
    and_self]

theorem Server.finishes_lloyds (up : RoundsUp server.round)
    (valid : averaging.IsValid relation.unit) (iterations : Nat) (centers : Centers) :
    Finishes ⟨relation, opened, false⟩ (server.lloyds relation averaging iterations centers)
      (iterations * averaging.total) := by
  induction iterations generalizing centers with
  | zero => exact (Finishes.done centers).mono (by simp [Budget.Affords])
  | succ iterations ih =>
    refine (finishes_average up valid rfl ih).mono ?_
    simp only [Budget.Affords, epsilon_add, rho_add, epsilon_mul, rho_mul, Rat.natCast_add]
    arith

theorem FedDP.finishes (up : RoundsUp server.round) (valid : settings.IsValid relation.unit) :
    Finishes ⟨relation, opened, false⟩ (settings.analyst server relation) settings.budget :=
  .flip fun coins =>
  Server.finishes_ask up valid.moment.1
    ⟨rfl, fun row => .inr ⟨valid.moment.2 row, by simp [BaseStatistic.kind]⟩⟩ fun moment =>
  Server.finishes_ask up valid.weights ⟨rfl, fun _ => .inl (by simp [BaseStatistic.kind])⟩
    fun weights =>
  Server.finishes_average up valid.lifting (by unfold Server.liftingRule; split <;> rfl) <|
  Server.finishes_lloyds up valid.lloyds _

/-! ## The guarantee -/

/-- The run always ends with centers. With `(ε, ρ)` the sum of the shares, they are
`(ε² / 2 + ρ)`-zCDP, and `(ε + ε', δ)`-DP whenever `ρ` converts to `(ε', δ)`. -/
theorem FedDP.guarantee (relation : Relation) (up : RoundsUp server.round)
    (valid : settings.IsValid relation.unit) :
    (∀ data, (settings.release server relation data).mass none = 0) ∧
      IsZCDP relation.Adj (settings.release server relation)
        (ofRat settings.budget.epsilon ^ 2 / 2 + ofRat settings.budget.rho) ∧
      ∀ converted δ order, checkConversion settings.budget.rho converted δ order = true →
        IsApproxDP relation.Adj (settings.release server relation)
          (ofRat settings.budget.epsilon + ofRat converted) (ofRat δ) :=
  have ⟨⟨hε, hρ⟩, never⟩ := finishes (opened := settings.budget) up valid
  ⟨never _ ⟨Rat.le_refl, Rat.le_refl⟩, Curator.isZCDP_of_pair relation false _ hε hρ,
    fun _ _ _ => Curator.isApproxDP relation false _ hε hρ⟩

end Epsilean.Model
