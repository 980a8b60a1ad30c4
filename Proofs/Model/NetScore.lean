/-!
# The Net mechanism's score, in integers

A row of category codes falls in one *cell*, and a counting query is a predicate on cells. A
candidate output is a histogram. With `n` rows and a candidate of `m` records, the score is `n * m`
times the largest error of the candidate on any query, which is an integer. Everything here runs.

## Main results

* `mem_histograms`, `nodup_histograms`: `histograms cells m` lists each histogram of size `m` once.
* `netScore_replace`, `netScore_insert`: one row moves the score by at most `m`.
-/

namespace Epsilean

/-! ## Cells and queries -/

/-- The number of cells of a table whose columns have `shape` categories. -/
def cellCount (shape : List Nat) : Nat := shape.foldr (· * ·) 1

/-- The row-major index of a row of category codes: the last column varies fastest. -/
def cellIndex : (shape row : List Nat) → Nat
  | _ :: shape, code :: row => code * cellCount shape + cellIndex shape row
  | _, _ => 0

/-- The category code that a cell has in one column. -/
def cellCode (shape : List Nat) (cell column : Nat) : Nat :=
  cell / cellCount (shape.drop (column + 1)) % shape.getD column 1

/-- A counting query, given by the cells that it counts. -/
abbrev CellQuery := Nat → Bool

/-- For each cell, the query that counts it and all earlier cells: a distribution function. -/
def thresholdQueries (cells : Nat) : List CellQuery :=
  (List.range cells).map fun last cell => decide (cell ≤ last)

/-- For each cell, the query that counts it alone: a histogram. -/
def pointQueries (cells : Nat) : List CellQuery :=
  (List.range cells).map fun point cell => cell == point

/-- One query for each entry of the marginal table of each group of columns. -/
def marginalQueries (shape : List Nat) (groups : List (List Nat)) : List CellQuery :=
  groups.flatMap fun columns =>
    let sizes := columns.map (shape.getD · 1)
    (List.range (cellCount sizes)).map fun entry cell =>
      cellIndex sizes (columns.map (cellCode shape cell)) == entry

/-- Queries given by listing the cells that each one counts. -/
def listedQueries (members : List (List Nat)) : List CellQuery :=
  members.map fun counted cell => counted.contains cell

/-! ## Histograms -/

/-- How many records of a histogram a query counts. Entry `i` is the number in cell `i`. -/
def histogramCount (query : CellQuery) : List Nat → Nat
  | [] => 0
  | first :: rest => (if query 0 then first else 0) + histogramCount (fun i => query (i + 1)) rest

/-- All histograms of `size` records over `cells` cells, in lexicographic order. -/
def histograms : (cells size : Nat) → List (List Nat)
  | 0, size => if size = 0 then [[]] else []
  | cells + 1, size =>
    (List.range (size + 1)).flatMap fun first => (histograms cells (size - first)).map (first :: ·)

theorem histogramCount_le_sum (query : CellQuery) (histogram : List Nat) :
    histogramCount query histogram ≤ histogram.sum := by
  induction histogram generalizing query with
  | nil => exact Nat.le_refl _
  | cons first rest ih =>
    have := ih fun i => query (i + 1)
    simp only [histogramCount, List.sum_cons]
    split <;> omega

/-- `histograms` misses nothing, and lists nothing else. -/
theorem mem_histograms {cells size : Nat} {histogram : List Nat} :
    histogram ∈ histograms cells size ↔ histogram.length = cells ∧ histogram.sum = size := by
  induction cells generalizing size histogram with
  | zero => cases histogram <;> grind [histograms]
  | succ cells ih =>
    simp only [histograms, List.mem_flatMap, List.mem_range, List.mem_map, ih]
    constructor
    · rintro ⟨first, _, rest, _, rfl⟩
      grind
    · cases histogram with
      | nil => simp
      | cons first rest => exact fun _ => ⟨first, by grind, rest, by grind, rfl⟩

/-- `histograms` lists nothing twice. -/
theorem nodup_histograms (cells size : Nat) : (histograms cells size).Nodup := by
  induction cells generalizing size with
  | zero => unfold histograms; split <;> simp
  | succ cells ih =>
    refine List.pairwise_flatMap.2 ⟨fun first _ => ?_, List.nodup_range.imp ?_⟩
    · exact List.pairwise_map.2 ((ih _).imp fun hne h => hne (List.cons.inj h).2)
    · grind

theorem histograms_ne_nil {cells : Nat} (hcells : 0 < cells) (size : Nat) :
    histograms cells size ≠ [] :=
  List.ne_nil_of_mem (a := size :: List.replicate (cells - 1) 0) <|
    mem_histograms.2 ⟨by grind, by simp⟩

/-! ## The score -/

/-- `n * m` times the distance between the fractions `actual / n` and `offered / m`. -/
def scaledError (n m actual offered : Nat) : Nat :=
  ((m * actual : Nat) - (n * offered : Nat) : Int).natAbs

/-- The score of a candidate histogram of `m` records against `n` rows, each given by its cell:
the largest `|m * count(data) - n * count(candidate)|` of any query. Lower is better. -/
def netScore (queries : List CellQuery) (data candidate : List Nat) : Nat :=
  queries.foldr (init := 0) fun query => max <|
    scaledError data.length candidate.sum (data.countP query) (histogramCount query candidate)

variable {queries : List CellQuery} {data data' candidate : List Nat}

theorem netScore_le_iff {bound : Nat} :
    netScore queries data candidate ≤ bound ↔ ∀ query ∈ queries,
      scaledError data.length candidate.sum (data.countP query) (histogramCount query candidate)
        ≤ bound := by
  induction queries with
  | nil => simp [netScore]
  | cons query queries ih => rw [List.forall_mem_cons, ← ih]; exact Nat.max_le

theorem le_netScore {query : CellQuery} (h : query ∈ queries) :
    scaledError data.length candidate.sum (data.countP query) (histogramCount query candidate)
      ≤ netScore queries data candidate :=
  netScore_le_iff.1 (Nat.le_refl _) query h

/-- The order of the rows does not matter. -/
theorem netScore_perm (h : data.Perm data') :
    netScore queries data candidate = netScore queries data' candidate := by
  simp only [netScore, h.length_eq, h.countP_eq]

/-- The score moves by no more than the error of each query does. -/
private theorem netScore_le_add {shift : Nat}
    (h : ∀ query, ∀ offered ≤ candidate.sum,
      scaledError data.length candidate.sum (data.countP query) offered
        ≤ scaledError data'.length candidate.sum (data'.countP query) offered + shift) :
    netScore queries data candidate ≤ netScore queries data' candidate + shift :=
  netScore_le_iff.2 fun query hquery =>
    Nat.le_trans (h query _ (histogramCount_le_sum ..))
      (Nat.add_le_add_right (le_netScore hquery) _)

/-- Replacing one row raises the score by at most the size of the candidate. -/
theorem netScore_replace (queries : List CellQuery) (before after candidate : List Nat)
    (old new : Nat) :
    netScore queries (before ++ new :: after) candidate
      ≤ netScore queries (before ++ old :: after) candidate + candidate.sum := by
  rw [netScore_perm List.perm_middle, netScore_perm (List.perm_middle (a := old))]
  refine netScore_le_add fun query offered _ => ?_
  simp only [scaledError, List.length_cons, List.countP_cons, Nat.mul_add]
  split <;> split <;> omega

/-- Adding or removing one row moves the score by at most the size of the candidate, although the
number of rows, which the score uses, changes too. -/
theorem netScore_insert (queries : List CellQuery) (before after candidate : List Nat) (row : Nat) :
    netScore queries (before ++ row :: after) candidate
        ≤ netScore queries (before ++ after) candidate + candidate.sum ∧
      netScore queries (before ++ after) candidate
        ≤ netScore queries (before ++ row :: after) candidate + candidate.sum := by
  rw [netScore_perm List.perm_middle]
  constructor <;>
  · refine netScore_le_add fun query offered _ => ?_
    simp only [scaledError, List.length_cons, List.countP_cons, Nat.mul_add, Nat.add_mul]
    split <;> omega

end Epsilean
