import Proofs.Mechanisms.Federated
import Proofs.Mechanisms.KMeans

namespace Epsilean.Claims

section

open Model

/-! ## The sensitivity of each query

The statistics are defined in `Proofs/Model/Statistics.lean`, and neighbors in
`Proofs/Model/Adjacency.lean`. `neighbors.terms` is 1 when a unit is added or removed, and 2 when
one is replaced. Nothing is assumed of the rows.
-/

/-- With `C` the clipping bound, one row moves the clusters' sums by at most `C` in the L2 norm, or
`2C` when it is replaced. Assignment by position needs replacement. -/
theorem clusterSums_sensitivity (neighbors : Neighbors) (rule : Rule) (clipping : Clipping)
    (sound : rule.usesPosition = true → neighbors = .replace) :
    HasL2SensitivitySq (Adjacent neighbors .row)
      (fun data => (RowStatistic.clusterSums rule clipping).value data.flatten)
      ((neighbors.terms * clipping.bound) ^ 2) :=
  Model.clusterSums_sensitivity neighbors rule clipping sound

/-- One row moves the clusters' counts by at most 1 in either norm. When it is replaced, that is
`√2` in the L2 norm and 2 in the L1 norm. -/
theorem clusterCounts_sensitivity (neighbors : Neighbors) (rule : Rule)
    (sound : rule.usesPosition = true → neighbors = .replace) :
    HasL2SensitivitySq (Adjacent neighbors .row)
        (fun data => (RowStatistic.clusterCounts rule).value data.flatten) neighbors.terms ∧
      HasL1Sensitivity (Adjacent neighbors .row)
        (fun data => (RowStatistic.clusterCounts rule).value data.flatten) neighbors.terms :=
  Model.clusterCounts_sensitivity neighbors rule sound

/-- One row moves the clusters' spreads by at most `C` in the L2 norm, or `2C` when it is
replaced. -/
theorem clusterSpreads_sensitivity (neighbors : Neighbors) (rule : Rule) (clipping : Clipping)
    (sound : rule.usesPosition = true → neighbors = .replace) :
    HasL2SensitivitySq (Adjacent neighbors .row)
      (fun data => (RowStatistic.clusterSpreads rule clipping).value data.flatten)
      ((neighbors.terms * clipping.bound) ^ 2) :=
  Model.clusterSpreads_sensitivity neighbors rule clipping sound

/-- One row moves the second moment by at most `C²` in the Frobenius norm, or `√2 C²` when it is
replaced. -/
theorem secondMoment_sensitivity (neighbors : Neighbors) (clipping : Clipping) :
    HasL2SensitivitySq (Adjacent neighbors .row)
      (fun data => (RowStatistic.secondMoment clipping).value data.flatten)
      (neighbors.terms * clipping.bound ^ 4) :=
  Model.secondMoment_sensitivity neighbors clipping

/-- One row moves `m` contingency tables by at most `m` in the L1 norm and in the squared L2 norm,
or `2m` when it is replaced. -/
theorem marginalCounts_sensitivity (neighbors : Neighbors) (domain : List Nat)
    (marginals : List (List Nat)) :
    HasL2SensitivitySq (Adjacent neighbors .row)
        (fun data => (RowStatistic.marginalCounts domain marginals).value data.flatten)
        (neighbors.terms * marginals.length) ∧
      HasL1Sensitivity (Adjacent neighbors .row)
        (fun data => (RowStatistic.marginalCounts domain marginals).value data.flatten)
        (neighbors.terms * marginals.length) :=
  Model.marginalCounts_sensitivity neighbors domain marginals

/-- One row of `d` coordinates moves the sum of the clients' rounded means by at most `C + ⌈√d⌉` in
the L2 norm, or twice that when it is replaced. -/
theorem localMeans_sensitivity (neighbors : Neighbors) (rule : Rule) (clipping : Clipping)
    (sound : rule.usesPosition = false) :
    HasL2SensitivitySq (Adjacent neighbors .row)
      (BaseStatistic.overClients (.localMeans rule clipping)).value
      ((neighbors.terms * (clipping.bound + ceilSqrt clipping.width)) ^ 2) :=
  Model.localMeans_sensitivity neighbors rule clipping sound

/-- One row moves the numbers of clients that occupy each cluster as little as it moves counts. -/
theorem occupiedClusters_sensitivity (neighbors : Neighbors) (rule : Rule)
    (sound : rule.usesPosition = false) :
    HasL2SensitivitySq (Adjacent neighbors .row)
        (BaseStatistic.overClients (.occupiedClusters rule)).value neighbors.terms ∧
      HasL1Sensitivity (Adjacent neighbors .row)
        (BaseStatistic.overClients (.occupiedClusters rule)).value neighbors.terms :=
  Model.occupiedClusters_sensitivity neighbors rule sound

/-- A whole client, of any size, moves a statistic that is clipped per client by at most the bound
in the L2 norm, or twice that when it is replaced. If the clipping is in the L1 norm, the same holds
in that norm too. -/
theorem perClient_sensitivity (neighbors : Neighbors) (base : BaseStatistic)
    (clipping : ClientClipping) :
    HasL2SensitivitySq (Adjacent neighbors .client) (Statistic.perClient base clipping).value
        ((neighbors.terms * clipping.bound) ^ 2) ∧
      (clipping.norm = .l1 →
        HasL1Sensitivity (Adjacent neighbors .client) (Statistic.perClient base clipping).value
          (neighbors.terms * clipping.bound)) :=
  Model.perClient_sensitivity neighbors base clipping

/-! ## The curator

`Curator.release`, in `Proofs/Privacy/Curator.lean`, plays an analyst against a curator that prices
each query by the executable `Query.cost`. The analyst is any adaptive, randomized strategy, and is
told the number of rows when that is public. `relation.Adj` relates data sets that differ in at most
`relation.group` units.
-/

/-- Whatever an analyst publishes, after questioning a curator that opened with `ρ`, is
`ρ`-zCDP. -/
theorem curator_isZCDP {R : Type} [RealField R] {Output : Type} (relation : Relation)
    (selectionOnly : Bool) {ρ : Rat} (analyst : Option Nat → Strategy R Output) (hρ : 0 ≤ ρ) :
    IsZCDP relation.Adj (Curator.release ⟨relation, ⟨0, ρ⟩, selectionOnly⟩ analyst) (ofRat ρ) :=
  Curator.isZCDP relation selectionOnly analyst hρ

/-- A curator that opened with a pure `ε` gives `ε`-DP. It also gives `ε²/2`-zCDP, and `ε²/8`-zCDP
if it answers only selections. -/
theorem curator_isPureDP {R : Type} [RealField R] {Output : Type} (relation : Relation)
    (selectionOnly : Bool) {ε : Rat} (analyst : Option Nat → Strategy R Output) (hε : 0 ≤ ε) :
    IsPureDP relation.Adj (Curator.release ⟨relation, ⟨ε, 0⟩, selectionOnly⟩ analyst) (ofRat ε) ∧
      IsZCDP relation.Adj (Curator.release ⟨relation, ⟨ε, 0⟩, selectionOnly⟩ analyst)
        (ofRat ε ^ 2 / if selectionOnly then 8 else 2) :=
  Curator.pure_guarantees relation selectionOnly analyst hε

/-- A curator that opened with the pair `(ε, ρ)` gives `(ε + converted, δ)`-DP, if the executable
check accepts that `ρ` converts to `(converted, δ)`. -/
theorem curator_isApproxDP {R : Type} [RealField R] {Output : Type} (relation : Relation)
    (selectionOnly : Bool) {ε ρ converted δ order : Rat} (analyst : Option Nat → Strategy R Output)
    (hε : 0 ≤ ε) (hρ : 0 ≤ ρ) (check : checkConversion ρ converted δ order = true) :
    IsApproxDP relation.Adj (Curator.release ⟨relation, ⟨ε, ρ⟩, selectionOnly⟩ analyst)
      (ofRat ε + ofRat converted) (ofRat δ) :=
  Curator.isApproxDP relation selectionOnly analyst hε hρ check

/-- `ρ`-zCDP for adding or removing a group of units gives `4ρ`-zCDP for replacing such a group. -/
theorem addRemove_to_replace {R : Type} [RealField R] {Output : Type} {unit : PrivacyUnit}
    {group : Nat} {M : Dataset → Dist R Output} {ρ : R} (hρ : 0 ≤ ρ)
    (h : IsZCDP (Relation.Adj ⟨.addRemove, unit, group⟩) M ρ) :
    IsZCDP (Relation.Adj ⟨.replace, unit, group⟩) M (4 * ρ) :=
  Model.addRemove_to_replace hρ h

/-! ## Noisy Lloyd

The programs are in `Proofs/Mechanisms/KMeans.lean`. `sumsNoise` is `σ²`, in units of the clipping
bound, and `countsNoise` is `σ'²`. `IsValid` says that these three are positive.
-/

/-- Under replace-one, `t` rounds from a random partition with exact first counts are
`(2t/σ² + t/σ'²)`-zCDP. That holds for all the sums and counts together, and so for the centers. -/
theorem noisyLloyd_replace_isZCDP {R : Type} [RealField R] {lloyd : Lloyd R} (valid : lloyd.IsValid)
    (k t : Nat) (keys : Dist R Nat) :
    IsZCDP (Adjacent .replace .row) (lloyd.fromPartition k t keys)
        (2 * t / lloyd.sumsNoise + t / lloyd.countsNoise) ∧
      IsZCDP (Adjacent .replace .row) (lloyd.centers k t keys)
        (2 * t / lloyd.sumsNoise + t / lloyd.countsNoise) :=
  Lloyd.fromPartition_centers_isZCDP valid k t keys

/-- Under add/remove, `t` rounds from public centers, with noise on every count, are
`(t/(2σ²) + t/(2σ'²))`-zCDP. -/
theorem noisyLloyd_addRemove_isZCDP {R : Type} [RealField R] {lloyd : Lloyd R}
    (valid : lloyd.IsValid) (t : Nat) (start : List Row) :
    IsZCDP (Adjacent .addRemove .row) (lloyd.fromCenters t start)
      (t / (2 * lloyd.sumsNoise) + t / (2 * lloyd.countsNoise)) :=
  Lloyd.fromCenters_addRemove_isZCDP valid t start

/-- For `ρ`-zCDP it is enough that `σ²` and `σ'²` are at least `3t/ρ` under replace-one, and at
least `t/ρ` under add/remove. -/
theorem noisyLloyd_calibrated_isZCDP {R : Type} [RealField R] {lloyd : Lloyd R} {t : Nat} {ρ : R}
    (bound_pos : 0 < lloyd.clipping.bound) (ht : 0 < t) (hρ : 0 < ρ) :
    (3 * t / ρ ≤ lloyd.sumsNoise → 3 * t / ρ ≤ lloyd.countsNoise → ∀ k keys,
        IsZCDP (Adjacent .replace .row) (lloyd.fromPartition k t keys) ρ) ∧
      (t / ρ ≤ lloyd.sumsNoise → t / ρ ≤ lloyd.countsNoise → ∀ start,
        IsZCDP (Adjacent .addRemove .row) (lloyd.fromCenters t start) ρ) :=
  Lloyd.calibrated bound_pos ht hρ

/-! ## FedDP-KMeans

The analyst is in `Proofs/Mechanisms/Federated.lean`: three rounds of FedDP-Init and then
FedDP-Lloyds, in the sums or the means variant, with a server that computes anything from the noisy
answers. `settings.budget`, the pair `(ε, ρ)`, is the sum of the shares of its Laplace and its
Gaussian steps.
-/

/-- For rows: no step is refused, and the centers are `(ε²/2 + ρ)`-zCDP. They are also
`(ε + converted, δ)`-DP whenever `ρ` converts to `(converted, δ)`. -/
theorem federatedKMeans_row_isZCDP {R : Type} [RealField R] {Centers : Type} (settings : FedDP)
    (server : Server R Centers) (neighbors : Neighbors) (group : Nat) (up : RoundsUp server.round)
    (valid : settings.IsValid .row) :
    let relation : Relation := ⟨neighbors, .row, group⟩
    (∀ data, (settings.release server relation data).mass none = 0) ∧
      IsZCDP relation.Adj (settings.release server relation)
        (ofRat settings.budget.epsilon ^ 2 / 2 + ofRat settings.budget.rho) ∧
      ∀ converted δ order, checkConversion settings.budget.rho converted δ order = true →
        IsApproxDP relation.Adj (settings.release server relation)
          (ofRat settings.budget.epsilon + ofRat converted) (ofRat δ) :=
  FedDP.guarantee ⟨neighbors, .row, group⟩ up valid

/-- The same for whole clients, each of whose statistics is clipped as one vector. -/
theorem federatedKMeans_client_isZCDP {R : Type} [RealField R] {Centers : Type} (settings : FedDP)
    (server : Server R Centers) (neighbors : Neighbors) (group : Nat) (up : RoundsUp server.round)
    (valid : settings.IsValid .client) :
    let relation : Relation := ⟨neighbors, .client, group⟩
    (∀ data, (settings.release server relation data).mass none = 0) ∧
      IsZCDP relation.Adj (settings.release server relation)
        (ofRat settings.budget.epsilon ^ 2 / 2 + ofRat settings.budget.rho) ∧
      ∀ converted δ order, checkConversion settings.budget.rho converted δ order = true →
        IsApproxDP relation.Adj (settings.release server relation)
          (ofRat settings.budget.epsilon + ofRat converted) (ofRat δ) :=
  FedDP.guarantee ⟨neighbors, .client, group⟩ up valid

end

end Epsilean.Claims
