import Proofs.Analysis.Finite
import Proofs.Lemmas.NetScore

/-!
# How many histograms there are, and how close the best one comes

Rounding the distribution function of the data to multiples of `1 / m` gives a histogram of `m`
records. Its error is at most `1 / (2 * m)` on thresholds, `1 / m` on points, and `cells / (2 * m)`
on any query. The statements here are in the score's units, `n * m` times the error.

## Main results

* `length_histograms`: the size of the net.
* `exists_netScore_eq_zero`, `exists_netScore_thresholds`, `exists_netScore_points`,
  `exists_netScore_cells`: the score of the best histogram.
-/

namespace Epsilean

theorem length_histograms (cells size : Nat) :
    (histograms cells size).length = binomial (cells + size - 1) size := by
  induction cells generalizing size with
  | zero => cases size <;> simp [histograms, binomial, binomial_eq_zero_of_lt]
  | succ cells ihCells =>
    induction size with
    | zero => simp [histograms, ihCells, binomial]
    | succ size ihSize =>
      have pascal : (histograms (cells + 1) (size + 1)).length
          = (histograms cells (size + 1)).length + (histograms (cells + 1) size).length := by
        rw [histograms, List.range_succ_eq_map]
        simp [histograms, Function.comp_def]
      rw [pascal, ihSize, ihCells, show cells + 1 + (size + 1) - 1 = cells + size + 1 by omega,
        binomial, Nat.add_right_comm, Nat.add_comm]
      rfl

/-! ## From rows to a histogram -/

/-- The histogram of some rows, each given by its cell. -/
def histogramOf (cells : Nat) (rows : List Nat) : List Nat :=
  (List.range cells).map fun cell => rows.countP (· == cell)

/-- How many rows in the cells before `stop` a query counts. -/
private def countBefore (query : CellQuery) (rows : List Nat) (stop : Nat) : Nat :=
  rows.countP fun cell => query cell && cell < stop

private theorem countBefore_zero (query : CellQuery) (rows : List Nat) :
    countBefore query rows 0 = 0 := by
  simp [countBefore]

private theorem countBefore_succ (query : CellQuery) (rows : List Nat) (stop : Nat) :
    countBefore query rows (stop + 1)
      = countBefore query rows stop + if query stop then rows.countP (· == stop) else 0 := by
  unfold countBefore
  induction rows <;> grind

private theorem countBefore_eq (query : CellQuery) {rows : List Nat} {cells : Nat}
    (h : ∀ cell ∈ rows, cell < cells) : countBefore query rows cells = rows.countP query :=
  List.countP_congr fun cell hcell => by simp [h cell hcell]

private theorem countP_lt_succ (rows : List Nat) (stop : Nat) :
    rows.countP (· < stop + 1) = rows.countP (· < stop) + rows.countP (· == stop) := by
  simpa [countBefore] using countBefore_succ (fun _ => true) rows stop

theorem histogramCount_concat (query : CellQuery) (histogram : List Nat) (last : Nat) :
    histogramCount query (histogram ++ [last])
      = histogramCount query histogram + if query histogram.length then last else 0 := by
  induction histogram generalizing query <;> simp [histogramCount, Nat.add_assoc, *]

theorem histogramCount_true (histogram : List Nat) :
    histogramCount (fun _ => true) histogram = histogram.sum := by
  induction histogram <;> simp [histogramCount, *]

variable {cells : Nat} {data rows : List Nat}

theorem histogramCount_histogramOf (query : CellQuery) (h : ∀ cell ∈ rows, cell < cells) :
    histogramCount query (histogramOf cells rows) = rows.countP query := by
  rw [← countBefore_eq query h]
  clear h
  induction cells with
  | zero => exact (countBefore_zero ..).symm
  | succ cells ih =>
    simp [histogramOf, List.range_succ, histogramCount_concat, countBefore_succ, ← ih]

theorem sum_histogramOf (h : ∀ cell ∈ rows, cell < cells) :
    (histogramOf cells rows).sum = rows.length := by
  simpa [histogramCount_true] using histogramCount_histogramOf (fun _ => true) h

theorem histogramOf_mem (h : ∀ cell ∈ rows, cell < cells) :
    histogramOf cells rows ∈ histograms cells rows.length :=
  mem_histograms.2 ⟨by simp [histogramOf], sum_histogramOf h⟩

/-- Rows that answer every query well give a histogram with a low score. -/
private theorem exists_netScore_of_rows {queries : List CellQuery} {factor bound : Nat}
    (hfactor : 0 < factor) (h : ∀ cell ∈ rows, cell < cells)
    (hclose : ∀ query ∈ queries,
      factor * scaledError data.length rows.length (data.countP query) (rows.countP query)
        ≤ bound) :
    ∃ best ∈ histograms cells rows.length, factor * netScore queries data best ≤ bound := by
  refine ⟨_, histogramOf_mem h, ?_⟩
  simp only [Nat.mul_comm factor, ← Nat.le_div_iff_mul_le hfactor] at hclose ⊢
  simpa only [netScore_le_iff, sum_histogramOf h, histogramCount_histogramOf _ h] using hclose

/-! ## The best histogram -/

/-- When the size is a multiple of the number of rows, copies of the data are in the net. -/
theorem exists_netScore_eq_zero (queries : List CellQuery) {size : Nat}
    (hdata : ∀ cell ∈ data, cell < cells) (hdvd : data.length ∣ size) :
    ∃ best ∈ histograms cells size, netScore queries data best = 0 := by
  obtain ⟨copies, rfl⟩ := hdvd
  have h := exists_netScore_of_rows (rows := (List.replicate copies data).flatten) (data := data)
    (queries := queries) (cells := cells) (bound := 0) Nat.one_pos
    (by simp only [List.mem_flatten, List.mem_replicate]; grind) fun query _ => by
      simp [scaledError, List.countP_flatten]
      grind
  simpa [Nat.mul_comm] using h

/-- Any increasing sequence from zero is the distribution function of some rows. -/
private theorem exists_rows_of_monotone {total : Nat → Nat} (hzero : total 0 = 0)
    (hmono : ∀ stop, total stop ≤ total (stop + 1)) (cells : Nat) :
    ∃ rows : List Nat, (∀ cell ∈ rows, cell < cells) ∧ rows.length = total cells ∧
      ∀ stop ≤ cells, rows.countP (· < stop) = total stop := by
  induction cells with
  | zero => exact ⟨[], by simp [hzero]⟩
  | succ cells ih =>
    obtain ⟨rows, hrows, hlength, hcount⟩ := ih
    have hall : rows.countP (· < cells + 1) = rows.length := List.countP_eq_length.2 (by grind)
    have hstep := hmono cells
    refine ⟨rows ++ .replicate (total (cells + 1) - total cells) cells, by grind, by grind, ?_⟩
    intro stop _
    rw [List.countP_append, List.countP_replicate]
    by_cases h : stop = cells + 1 <;> grind

/-- Rounding to the nearest `1 / size` moves the distribution function by at most half of that. -/
private theorem exists_rounded_rows (size : Nat) (hdata : ∀ cell ∈ data, cell < cells)
    (hn : 0 < data.length) :
    ∃ rows : List Nat, (∀ cell ∈ rows, cell < cells) ∧ rows.length = size ∧ ∀ stop ≤ cells,
      2 * scaledError data.length size (data.countP (· < stop)) (rows.countP (· < stop))
        ≤ data.length := by
  let exact := fun stop => size * data.countP (· < stop)
  obtain ⟨rows, hrows, hlength, hcount⟩ := exists_rows_of_monotone
    (total := fun stop => (exact stop + data.length / 2) / data.length)
    (Nat.div_eq_of_lt (by simp [exact]; omega))
    (fun stop => Nat.div_le_div_right (by simp [exact, countP_lt_succ, Nat.mul_add])) cells
  refine ⟨rows, hrows, ?_, fun stop hstop => ?_⟩
  · have hall : data.countP (· < cells) = data.length := List.countP_eq_length.2 (by grind)
    simp only [hlength, exact, hall]
    exact Nat.div_eq_of_lt_le (Nat.le_add_right ..) (by rw [Nat.succ_mul]; omega)
  · have hdiv := Nat.div_add_mod (exact stop + data.length / 2) data.length
    have hmod := Nat.mod_lt (exact stop + data.length / 2) hn
    rw [hcount stop hstop]
    simp only [scaledError, exact] at hdiv hmod ⊢
    omega

/-- Some histogram answers every threshold query to within `1 / (2 * size)`. -/
theorem exists_netScore_thresholds (size : Nat) (hdata : ∀ cell ∈ data, cell < cells)
    (hn : 0 < data.length) :
    ∃ best ∈ histograms cells size,
      2 * netScore (thresholdQueries cells) data best ≤ data.length := by
  obtain ⟨rows, hrows, rfl, hclose⟩ := exists_rounded_rows size hdata hn
  refine exists_netScore_of_rows Nat.two_pos hrows (List.forall_mem_map.2 fun last hlast => ?_)
  simpa only [Nat.lt_succ_iff] using hclose (last + 1) (List.mem_range.1 hlast)

/-- Some histogram answers every point query to within `1 / size`. -/
theorem exists_netScore_points (size : Nat) (hdata : ∀ cell ∈ data, cell < cells)
    (hn : 0 < data.length) :
    ∃ best ∈ histograms cells size, 1 * netScore (pointQueries cells) data best ≤ data.length := by
  obtain ⟨rows, hrows, rfl, hclose⟩ := exists_rounded_rows size hdata hn
  refine exists_netScore_of_rows Nat.one_pos hrows (List.forall_mem_map.2 fun point hpoint => ?_)
  have hbefore := hclose point (Nat.le_of_lt (List.mem_range.1 hpoint))
  have hafter := hclose (point + 1) (List.mem_range.1 hpoint)
  simp only [scaledError, countP_lt_succ, Nat.mul_add] at hbefore hafter ⊢
  omega

/-- Some histogram answers every counting query to within `cells / (2 * size)`. -/
theorem exists_netScore_cells (queries : List CellQuery) (size : Nat)
    (hdata : ∀ cell ∈ data, cell < cells) (hn : 0 < data.length) :
    ∃ best ∈ histograms cells size, 2 * netScore queries data best ≤ cells * data.length := by
  obtain ⟨rows, hrows, rfl, hclose⟩ := exists_rounded_rows size hdata hn
  refine exists_netScore_of_rows Nat.two_pos hrows fun query _ => ?_
  -- The error inside the query, less the error outside it, moves by one cell's error at each step.
  have hsigned : ∀ stop ≤ cells, Int.natAbs
      (2 * ((rows.length * countBefore query data stop : Nat)
          - (data.length * countBefore query rows stop : Nat))
        - ((rows.length * data.countP (· < stop) : Nat)
          - (data.length * rows.countP (· < stop) : Nat))) ≤ stop * data.length := by
    intro stop hstop
    induction stop with
    | zero => simp [countBefore_zero]
    | succ stop ih =>
      have hprevious := ih (by omega)
      have hbefore := hclose stop (by omega)
      have hafter := hclose (stop + 1) hstop
      simp only [scaledError, countBefore_succ, countP_lt_succ, Nat.mul_add, Nat.add_mul]
        at hbefore hafter ⊢
      split <;> omega
  have hend := hsigned cells (Nat.le_refl _)
  have hallData : data.countP (· < cells) = data.length := List.countP_eq_length.2 (by simpa)
  have hallRows : rows.countP (· < cells) = rows.length := List.countP_eq_length.2 (by simpa)
  rw [countBefore_eq query hdata, countBefore_eq query hrows, hallData, hallRows,
    Nat.mul_comm rows.length data.length] at hend
  simp only [scaledError]
  omega

end Epsilean
