import Proofs.Sensitivity.Local

/-!
# The declared sensitivities are true

Whenever the cost model gives a statistic a sensitivity, the statistic has it.
-/

namespace Epsilean.Model

variable {statistic : Statistic} {neighbors : Neighbors} {unit : PrivacyUnit} {declared : Nat}

private theorem position_of_suits {statistic : RowStatistic}
    (suits : (Statistic.plain (.overRows statistic)).suits neighbors .row) :
    statistic.usesPosition = true → neighbors = .replace := fun position => by
  simpa [Statistic.suits, position] using suits

private theorem no_position_of_suits {statistic : LocalStatistic}
    (suits : (Statistic.plain (.overClients statistic)).suits neighbors .row) :
    statistic.usesPosition = false := by
  simpa [Statistic.suits, BaseStatistic.usesPosition] using suits

theorem Statistic.hasL2SensitivitySq (suits : statistic.suits neighbors unit)
    (h : l2SensitivitySq statistic.kind statistic.bound neighbors unit = some declared) :
    HasL2SensitivitySq (Adjacent neighbors unit) statistic.value declared := by
  match statistic, unit with
  | .plain base, .client | .perClient base _, .row => simp [Statistic.suits] at suits
  | .perClient base clipping, .client =>
    have : (neighbors.terms * clipping.bound) ^ 2 = declared := by
      unfold l2SensitivitySq at h
      split at h <;> simp_all [Statistic.bound]
    exact this ▸ (perClient_sensitivity neighbors base clipping).1
  | .plain (.overRows statistic), .row =>
    have sound := position_of_suits suits
    cases statistic <;> obtain rfl := Option.some.inj h
    case clusterSums => exact clusterSums_sensitivity _ _ _ sound
    case clusterCounts => exact (Nat.mul_one _).symm ▸ (clusterCounts_sensitivity _ _ sound).1
    case clusterSpreads => exact clusterSpreads_sensitivity _ _ _ sound
    case secondMoment => exact secondMoment_sensitivity _ _
    case marginalCounts => exact (marginalCounts_sensitivity _ _ _).1
  | .plain (.overClients statistic), .row =>
    have sound := no_position_of_suits suits
    cases statistic <;> cases h
    case localMeans => exact localMeans_sensitivity _ _ _ sound
    case occupiedClusters =>
      exact (Nat.mul_one _).symm ▸ (occupiedClusters_sensitivity _ _ sound).1

theorem Statistic.hasL1Sensitivity (suits : statistic.suits neighbors unit)
    (norm : statistic.clipsInL2 = false)
    (h : l1Sensitivity statistic.kind statistic.bound neighbors unit = some declared) :
    HasL1Sensitivity (Adjacent neighbors unit) statistic.value declared := by
  match statistic, unit with
  | .plain base, .client | .perClient base _, .row => simp [Statistic.suits] at suits
  | .perClient base clipping, .client =>
    have : neighbors.terms * clipping.bound = declared := by
      unfold l1Sensitivity at h
      split at h <;> simp_all [Statistic.bound]
    refine this ▸ (perClient_sensitivity neighbors base clipping).2 ?_
    cases l2 : clipping.norm <;> simp_all [clipsInL2]
  | .plain (.overRows statistic), .row =>
    have sound := position_of_suits suits
    cases statistic <;> cases h
    case clusterCounts => exact (Nat.mul_one _).symm ▸ (clusterCounts_sensitivity _ _ sound).2
    case marginalCounts => exact (marginalCounts_sensitivity _ _ _).2
  | .plain (.overClients statistic), .row =>
    have sound := no_position_of_suits suits
    cases statistic <;> cases h
    exact (Nat.mul_one _).symm ▸ (occupiedClusters_sensitivity _ _ sound).2

/-- One row moves the score of a table by at most the table's size. -/
theorem NetScore.value_le (score : NetScore) {x y : Dataset} (adj : Adjacent neighbors .row x y)
    (table : List Nat) :
    score.value x table ≤ score.value y table + table.sum ∧
      score.value y table ≤ score.value x table + table.sum := by
  have differ := adj.flatten
  cases neighbors with
  | addRemove =>
    obtain ⟨before, a, after, short, long⟩ | ⟨before, a, after, short, long⟩ := differ <;>
      simp only [value, short, long, List.map_append, List.map_cons]
    · exact (netScore_insert ..).symm
    · exact netScore_insert ..
  | replace =>
    obtain ⟨before, a, b, after, -, first, second⟩ := differ
    simp only [value, first, second, List.map_append, List.map_cons]
    exact ⟨netScore_replace .., netScore_replace ..⟩

end Epsilean.Model
