import Proofs.Model.NetScore

/-!
# Counting the good histograms without listing them

For threshold and point queries, "the score is at most `t`" is a separate condition on each cell.
So the histograms that meet it are counted by a recurrence over the cells, in polynomial time.
-/

namespace Epsilean

/-- A condition on one cell, given the records in that cell and the records in all later cells. -/
abbrev CellRule := (cell here later : Nat) → Bool

/-- The recurrence. Entry `total` of the table, for `total ≤ size`, is the number of ways to put
`total` records in the `remaining` cells from `cell` on, with every cell obeying the rule. -/
def completions (rule : CellRule) (size : Nat) : (remaining cell : Nat) → Array Nat
  | 0, _ => Array.ofFn fun total : Fin (size + 1) => if total.val = 0 then 1 else 0
  | remaining + 1, cell =>
    let next := completions rule size remaining (cell + 1)
    Array.ofFn fun total : Fin (size + 1) => List.sum <| (List.range (total + 1)).map fun here =>
      if rule cell here (total - here) then next.getD (total - here) 0 else 0

/-- The number of monotone lattice paths to `size` that stay, at every cell, in the band of scaled
half-width `bound` around the distribution function of the data. -/
def thresholdsCount (cells size : Nat) (data : List Nat) (bound : Nat) : Nat :=
  let actual := (Array.range cells).map fun cell => data.countP (· ≤ cell)
  let n := data.length
  let inBand : CellRule := fun cell _ later =>
    scaledError n size (actual.getD cell 0) (size - later) ≤ bound
  (completions inBand size cells 0).getD size 0

/-- The number of compositions of `size` in the box of scaled half-width `bound` around the
histogram of the data. -/
def pointsCount (cells size : Nat) (data : List Nat) (bound : Nat) : Nat :=
  let actual := (Array.range cells).map fun cell => data.countP (· == cell)
  let n := data.length
  let inBox : CellRule := fun cell here _ => scaledError n size (actual.getD cell 0) here ≤ bound
  (completions inBox size cells 0).getD size 0

end Epsilean
