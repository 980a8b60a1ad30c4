import Proofs.Algorithms.Net.Run
import Proofs.Lemmas.Adjacency
import Proofs.Mechanisms.ExponentialPrivacy

/-!
# The Net mechanism is private

Privacy needs only that the net is nonempty and chosen without looking at the data. That it is a
minimum `α`-net plays no part.

## Main results

* `netMech_isDP`: Property 3.3 of Blum, Ligett and Roth.
* `netRun_isPureDP`, `netHistogram_isPureDP`: the forms that run.
-/

namespace Epsilean

variable {R : Type} [RealField R] {X A : Type} {n cells : Nat} {ε Δ : R}
  {QC : Set (Multiset X → R)} {N : Finset (Database X)}

/-- On distributions, the source's definition of privacy is the one that we use elsewhere. -/
theorem isDP_toMeasure_iff {M : (Fin n → X) → Dist R A} :
    IsDP (fun z => (M z).toMeasure) ε ↔ IsPureDP DifferInOne M ε := by
  simp only [IsDP, IsPureDP, Dist.toMeasure_of, ← ofReal_mul (exp_nonneg ε) (Dist.prob_nonneg ..),
    ofReal_le_ofReal_iff (mul_nonneg (exp_nonneg ε) (Dist.prob_nonneg ..))]

theorem netRun_isPureDP [Fintype X] (nonempty : N.toList ≠ []) (hε : 0 ≤ ε) (hΔ : 0 < Δ)
    (hsens : netSens n QC N ≤ Δ) : IsPureDP DifferInOne (netRun (n := n) QC ε Δ N nonempty) ε :=
  exponentialMechanism_calibrated_isPureDP hε hΔ fun z z' neighbors D mem => abs_le.2 <| by
    arith [abs_le.1 (le_trans (abs_sub_le_scoreSens (netQuality QC) mem neighbors) hsens)]

/-- **Property 3.3**, for any finite set of outputs on which the score has positive sensitivity. -/
theorem netMech_isDP [Fintype X] (hsens : 0 < netSens n QC N) (hε : 0 < ε) :
    IsDP (netMech (n := n) QC ε N) ε ∧
      ∀ z : Fin n → X, IsProbabilityMeasure (netMech QC ε N z) := by
  have nonempty := ne_nil_of_netSens_pos hsens
  rw [funext (netMech_eq_toMeasure nonempty)]
  exact ⟨isDP_toMeasure_iff.2 (netRun_isPureDP nonempty (le_of_lt hε) hsens (le_refl _)),
    fun _ => Dist.isProbabilityMeasure _⟩

/-- One row, whether added, removed or replaced, moves the score by at most the candidate's size. -/
theorem netScore_sensitivity (queries : List CellQuery) (candidate : List Nat)
    {neighbors : Model.Neighbors} {data data' : List Nat} (h : neighbors.Differ data data') :
    ((netScore queries data candidate : Int) - netScore queries data' candidate).natAbs
      ≤ candidate.sum := by
  cases neighbors with
  | addRemove =>
    obtain ⟨before, row, after, rfl, rfl⟩ | ⟨before, row, after, rfl, rfl⟩ := h <;>
    · have := netScore_insert queries before after candidate row
      omega
  | replace =>
    obtain ⟨before, old, new, after, -, rfl, rfl⟩ := h
    have := netScore_replace queries before after candidate old new
    have := netScore_replace queries before after candidate new old
    omega

theorem netHistogram_isPureDP (queries : List CellQuery) (hcells : 0 < cells) {size : Nat}
    (hsize : 0 < size) (hε : 0 ≤ ε) (neighbors : Model.Neighbors) :
    IsPureDP neighbors.Differ (netHistogram queries hcells size ε) ε :=
  exponentialMechanism_calibrated_isPureDP hε (natCast_pos hsize)
    fun data data' differ candidate mem => by
      have moved := (natCast_le (R := R)).2 (netScore_sensitivity queries candidate differ)
      rwa [(mem_histograms.1 mem).2, natCast_natAbs, Lean.Grind.Ring.intCast_sub,
        Lean.Grind.Ring.intCast_natCast, Lean.Grind.Ring.intCast_natCast] at moved

end Epsilean
