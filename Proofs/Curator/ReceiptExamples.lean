import Proofs.Curator.ReceiptDetails

/-!
# The receipt checker accepts some receipts, and refuses their neighbors
-/

namespace Epsilean.Model.Examples

/-- Sums and counts at `ρ = 1/10`, where `ε = 2.14194` at `δ = 10⁻⁶`. -/
def gaussianReceipt (sigmaSq epsilon : Rat) : Receipt where
  isPrivate := true
  relation := ⟨.replace, .row, 1⟩
  rho := 1 / 10
  epsilonDelta := some (epsilon, 1 / 10 ^ 6)
  order := 117 / 10
  entries := [⟨.clusterSums, 5, .gaussian sigmaSq, 0, 1 / 20⟩,
    ⟨.clusterCounts, 1, .gaussian 25, 0, 1 / 25⟩]
  unspent := 1 / 100

/-- A selection for two rows at once, at a pure `ε = 1`. -/
def selectionReceipt (rate : Rat) : Receipt where
  isPrivate := true
  relation := ⟨.replace, .row, 2⟩
  rho := 1 / 8
  epsilonDelta := some (1, 0)
  order := 2
  entries := [⟨.netSelection, 10, .exponential (1 / 2), rate, 1⟩]
  unspent := 0

theorem check_accepts :
    (gaussianReceipt 1000 (215 / 100)).check = true ∧ (selectionReceipt (1 / 40)).check = true := by
  decide +kernel

theorem check_refuses_less_noise :
    (gaussianReceipt 999 (215 / 100)).check = false ∧
      (selectionReceipt (1 / 39)).check = false := by
  decide +kernel

theorem check_refuses_lower_epsilon : (gaussianReceipt 1000 (214 / 100)).check = false := by
  decide +kernel

/-- Counts of whole clients under Laplace noise, with each client clipped in `norm`. -/
def clientReceipt (norm : Option Norm) : Receipt where
  isPrivate := true
  relation := ⟨.addRemove, .client, 1⟩
  rho := 1 / 2
  epsilonDelta := some (1, 0)
  order := 2
  entries := [⟨.clusterCounts, 3, .laplace 3, 0, 1⟩]
  unspent := 0
  details := some [⟨norm, false, 0⟩]

theorem check_needs_l1_clipping :
    (clientReceipt (some .l1)).check = true ∧ (clientReceipt (some .l2)).check = false ∧
      (clientReceipt none).check = false := by
  decide +kernel

/-- A real query agrees with the accepted receipt, so `Receipt.IsComplete` is about something. -/
theorem exists_query_as_recorded : ∃ query : Query,
    [query.charge] = (clientReceipt (some .l1)).entries.map (·.drawn) ∧
      query.clipped = some .l1 ∧ query.usesPosition = false :=
  ⟨.laplace (.perClient (.overRows (.clusterCounts (.nearest []))) ⟨3, 1, .l1⟩) 3, rfl, rfl, rfl⟩

end Epsilean.Model.Examples
