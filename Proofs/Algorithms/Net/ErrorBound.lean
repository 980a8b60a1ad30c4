import Proofs.Algorithms.Net.Approximation
import Proofs.Algorithms.Net.Utility

/-!
# The error of the net that runs

This is the bound that users are shown before they spend any budget. It adds the error of the best
histogram to what the exponential mechanism loses in choosing.

## Main results

* `netHistogram_error_bound`: with probability `1 - β`, every query is answered to within
  `α + 2 / (ε * n) * log (card / β)`, where `card` is the number of histograms.
-/

namespace Epsilean

variable {R : Type} [RealField R] {queries : List CellQuery} {cells size : Nat} {data : List Nat}
  {ε α β : R}

/-- The values of `α` for which some histogram of `size` records is proved to answer all the
queries to within `α`, whatever the `n` rows are. -/
def IsApproximationBound (queries : List CellQuery) (cells n size : Nat) (α : R) : Prop :=
  (n ∣ size ∧ α = 0) ∨
  (queries = thresholdQueries cells ∧ α = 1 / (2 * size)) ∨
  (queries = pointQueries cells ∧ α = 1 / size) ∨
  α = cells / (2 * size) ∨
  (queries ≠ [] ∧ α = sqrt (log (2 * queries.length : R) / (2 * size)))

/-- A bound on the integer score, as a bound on the error. -/
private theorem score_div_le {score factor bound n : Nat} (hn : 0 < n) (hsize : 0 < size)
    (hfactor : 0 < factor) (h : factor * score ≤ bound * n) :
    (score : R) / (n * size) ≤ bound / (factor * size) := by
  have records := natCast_pos (R := R) hsize
  rw [div_le_div_iff (mul_pos (natCast_pos hn) records) (mul_pos (natCast_pos hfactor) records)]
  have scaled := mul_le_mul_of_nonneg_right ((natCast_le (R := R)).2 h) (le_of_lt records)
  rw [Lean.Grind.Semiring.natCast_mul, Lean.Grind.Semiring.natCast_mul] at scaled
  arith [scaled]

private theorem exists_netScore_sampled (nonempty : queries ≠ []) (hsize : 0 < size)
    (hdata : ∀ cell ∈ data, cell < cells) (hn : 0 < data.length) :
    ∃ best ∈ histograms cells size, (netScore queries data best : R) / (data.length * size)
      ≤ sqrt (log (2 * queries.length : R) / (2 * size)) := by
  have records := natCast_pos (R := R) hsize
  have square : 0 < log (2 * queries.length : R) / (2 * size) := by
    refine div_pos (log_pos ?_) (by positivity)
    arith [(natCast_le (R := R) (a := 1)).2 (List.length_pos_iff.2 nonempty)]
  obtain ⟨sample, rfl, subset, close⟩ := exists_close_sample (List.ne_nil_of_length_pos hn) queries
    hsize (sqrt_pos square) <| le_of_eq <| by
      rw [Lean.Grind.Semiring.pow_two, mul_self_sqrt (le_of_lt square)]
      arith [ne_of_gt records]
  have inRange (cell) (mem : cell ∈ sample) := hdata cell (subset cell mem)
  refine ⟨_, histogramOf_mem inRange,
    (netScore_div_le_iff hn hsize (histogramOf_mem inRange) (sqrt_nonneg _)).2 fun query mem => ?_⟩
  rw [histogramCount_histogramOf query inRange]
  exact close query mem

/-- Each of the approximation bounds is met by a member of the net. -/
theorem IsApproximationBound.exists_best (h : IsApproximationBound queries cells data.length size α)
    (hsize : 0 < size) (hdata : ∀ cell ∈ data, cell < cells) (hn : 0 < data.length) :
    ∃ best ∈ histograms cells size,
      (netScore queries data best : R) / (data.length * size) ≤ α := by
  obtain ⟨divides, rfl⟩ | ⟨rfl, rfl⟩ | ⟨rfl, rfl⟩ | rfl | ⟨nonempty, rfl⟩ := h
  · obtain ⟨best, mem, zero⟩ := exists_netScore_eq_zero queries hdata divides
    exact ⟨best, mem, by simp [zero, Lean.Grind.Semiring.natCast_zero, div_eq_mul_inv]⟩
  · obtain ⟨best, mem, low⟩ := exists_netScore_thresholds size hdata hn
    exact ⟨best, mem, le_trans (score_div_le (bound := 1) hn hsize Nat.two_pos (by omega))
      (le_of_eq (by arith))⟩
  · obtain ⟨best, mem, low⟩ := exists_netScore_points size hdata hn
    refine ⟨best, mem, ?_⟩
    simpa only [Lean.Grind.Semiring.natCast_one, one_mul]
      using score_div_le (R := R) (bound := 1) hn hsize Nat.one_pos (Nat.le_trans low (by omega))
  · obtain ⟨best, mem, low⟩ := exists_netScore_cells queries size hdata hn
    exact ⟨best, mem, le_trans (score_div_le hn hsize Nat.two_pos low) (le_of_eq (by arith))⟩
  · exact exists_netScore_sampled nonempty hsize hdata hn

theorem netHistogram_error_bound (hcells : 0 < cells) (hsize : 0 < size)
    (hdata : ∀ cell ∈ data, cell < cells) (hn : 0 < data.length) (hε : 0 < ε) (hβ : 0 < β)
    (hα : IsApproximationBound queries cells data.length size α) :
    1 - β ≤ (netHistogram queries hcells size ε data).prob fun output => ∀ query ∈ queries,
      |(data.countP query : R) / data.length - (histogramCount query output : R) / size|
        ≤ α + 2 / (ε * data.length) * log ((binomial (cells + size - 1) size : R) / β) := by
  obtain ⟨best, mem, close⟩ := hα.exists_best hsize hdata hn
  have rows := natCast_pos (R := R) hn
  have records := natCast_pos (R := R) hsize
  refine exponentialMechanism_likely mem (by positivity) hβ
    fun output listed good query hquery => ?_
  rw [length_histograms] at good
  generalize log ((binomial (cells + size - 1) size : R) / β) = L at good ⊢
  calc |(data.countP query : R) / data.length - (histogramCount query output : R) / size|
    _ ≤ (netScore queries data output : R) / (data.length * size) :=
      (netScore_div_le_iff hn hsize listed (by positivity)).1 (le_refl _) query hquery
    _ ≤ ((netScore queries data best : R) + L / (ε / (2 * size))) / (data.length * size) :=
      div_le_div_of_nonneg_right good (by positivity)
    _ = (netScore queries data best : R) / (data.length * size) + 2 / (ε * data.length) * L := by
      arith [ne_of_gt hε, ne_of_gt rows, ne_of_gt records]
    _ ≤ α + 2 / (ε * data.length) * L := add_le_add close (le_refl _)

end Epsilean
