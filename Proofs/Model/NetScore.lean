/-!
# The Net mechanism's score, in integers

A row of category codes falls in one *cell*, and a counting query is a predicate on cells. A
candidate output is a histogram. With `n` rows and a candidate of `m` records, the score is `n * m`
times the largest error of the candidate on any query, which is an integer. Everything here runs.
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

/-! ## The score -/

/-- `n * m` times the distance between the fractions `actual / n` and `offered / m`. -/
def scaledError (n m actual offered : Nat) : Nat :=
  ((m * actual : Nat) - (n * offered : Nat) : Int).natAbs

/-- The score of a candidate histogram of `m` records against `n` rows, each given by its cell:
the largest `|m * count(data) - n * count(candidate)|` of any query. Lower is better. -/
def netScore (queries : List CellQuery) (data candidate : List Nat) : Nat :=
  queries.foldr (init := 0) fun query => max <|
    scaledError data.length candidate.sum (data.countP query) (histogramCount query candidate)

end Epsilean
