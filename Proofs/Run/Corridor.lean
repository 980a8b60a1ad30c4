import Proofs.Model.NetCounting
import Proofs.Run.Arrays

/-!
# Counting histograms, and finding one by its number

The recurrence `completions`, kept to the totals that can occur, and with running sums in place of
its inner sum. `vault/samplers/net/corridor.py` is its twin. The proofs are in
`Correct/Corridor.lean`.
-/

namespace Epsilean.Run

/-- The numbers from `low` up to, but not including, `high`. -/
structure Span where
  /-- The first number. -/
  low : Nat
  /-- The first number after the span. -/
  high : Nat

/-- Whether a number lies in the span. -/
def Span.contains (span : Span) (x : Nat) : Bool := span.low ≤ x && x < span.high

/-- The running sums of a function that is zero outside a span. -/
structure Running where
  /-- Where the span begins. -/
  low : Nat
  /-- Entry `i` is the sum of the span's first `i` values. -/
  sums : Array Nat

/-- The running sums of `f` over a span. -/
@[inline] def Running.of (span : Span) (f : Nat → Nat) : Running :=
  ⟨span.low, (span.high - span.low).fold (init := #[0]) fun i _ sums =>
    sums.push (sums.getD i 0 + f (span.low + i))⟩

/-- The sum of the values before `x`. -/
def Running.below (running : Running) (x : Nat) : Nat :=
  running.sums.getD (min (x - running.low) (running.sums.size - 1)) 0

/-- The numbers of ways to fill the cells from some cell on. -/
structure Layer where
  /-- How many records the first of the cells may hold. -/
  here : Span
  /-- By their number of records, the ways to fill the other cells. -/
  later : Running

/-- The number of ways to put `total` records in the layer's cells. -/
def Layer.ways (layer : Layer) (total : Nat) : Nat :=
  layer.later.below (total + 1 - layer.here.low) - layer.later.below (total + 1 - layer.here.high)

/-- The layer of no cells. -/
def Layer.empty : Layer := ⟨⟨0, 1⟩, .of ⟨0, 1⟩ fun _ => 1⟩

/-- The histograms that have, for each cell, `here cell` records in it and `later cell` after it. -/
structure Corridor where
  /-- How many records a cell may hold. -/
  here : Nat → Span
  /-- How many records the cells after a cell may hold together. -/
  later : Nat → Span

/-- The first cells of a histogram that is being found. -/
structure Search where
  /-- The records in each cell so far, last first. -/
  chosen : List Nat
  /-- The records left for the other cells. -/
  total : Nat
  /-- How many ways of filling the other cells come before the wanted one. -/
  number : Nat

namespace Corridor

variable (corridor : Corridor)

/-- The corridor as a condition on each cell. -/
def rule : CellRule := fun cell here later =>
  (corridor.here cell).contains here && (corridor.later cell).contains later

/-- From the layer of cell `cell + n`, the layer of `cell`. -/
def extend (cell : Nat) : (n : Nat) → Layer → Layer
  | 0, layer => layer
  | n + 1, layer =>
    extend cell n ⟨corridor.here (cell + n), .of (corridor.later (cell + n)) layer.ways⟩

/-- How many histograms of `size` records over `cells` cells lie in the corridor. -/
def count (cells size : Nat) : Nat := (corridor.extend 0 cells .empty).ways size

/-- Fill `cell` with `here` records or more. `next` is the layer of the cell after it. -/
def fill (cell : Nat) (next : Layer) (chosen : List Nat) : (here later number : Nat) → Search
  | here, 0, number => ⟨here :: chosen, 0, number⟩
  | here, later + 1, number =>
    let ways := if corridor.rule cell here (later + 1) then next.ways (later + 1) else 0
    if number < ways then ⟨here :: chosen, later + 1, number⟩
    else fill cell next chosen (here + 1) later (number - ways)

/-- Fill `n` cells from `cell` on, given the layer after them. Layers are made from the last cell
back and used from the first on, so halving keeps only `log n` of them at a time. -/
def fillAll (cell n : Nat) (after : Layer) (search : Search) : Search :=
  if n = 0 then search
  else if n = 1 then corridor.fill cell after search.chosen 0 search.total search.number
  else
    let half := n / 2
    fillAll (cell + half) (n - half) after <|
      fillAll cell half (corridor.extend (cell + half) (n - half) after) search

/-- The corridor's histogram that has `number` others before it, in lexicographic order. -/
def member (cells size number : Nat) : List Nat :=
  if number < corridor.count cells size then
    (corridor.fillAll 0 cells .empty ⟨[], size, number⟩).chosen.reverse
  else []

end Corridor

/-- The counts `offered ≤ size` whose `scaledError` against `actual` is at most `bound`. -/
def within (rows size actual bound : Nat) : Span :=
  if rows = 0 then ⟨0, if size * actual ≤ bound then size + 1 else 0⟩
  else ⟨(size * actual - bound + (rows - 1)) / rows, min size ((size * actual + bound) / rows) + 1⟩

/-- Every histogram of `size` records. -/
def Corridor.whole (size : Nat) : Corridor := ⟨fun _ => ⟨0, size + 1⟩, fun _ => ⟨0, size + 1⟩⟩

/-- The histograms whose score on the thresholds is at most `bound`: a band around the distribution
function of `rows` rows, which have these `counts`. -/
def Corridor.thresholds (cells size rows : Nat) (counts : Array Nat) (bound : Nat) : Corridor :=
  let actual := Running.of ⟨0, cells⟩ (counts.getD · 0)
  { here := fun _ => ⟨0, size + 1⟩
    later := fun cell =>
      let upTo := within rows size (actual.below (cell + 1)) bound
      ⟨size + 1 - upTo.high, size + 1 - upTo.low⟩ }

/-- The histograms of `size` records in a box. The box limits what the later cells can hold. -/
def Corridor.box (cells size : Nat) (here : Nat → Span) : Corridor :=
  let least := Running.of ⟨0, cells⟩ fun cell => (here cell).low
  let most := Running.of ⟨0, cells⟩ fun cell => (here cell).high - 1
  { here
    later := fun cell =>
      ⟨max (least.below cells - least.below (cell + 1)) (size - most.below (cell + 1)),
        min (most.below cells - most.below (cell + 1)) (size - least.below (cell + 1)) + 1⟩ }

/-- The histograms whose score on the points is at most `bound`: a box around `counts`. -/
def Corridor.points (cells size rows : Nat) (counts : Array Nat) (bound : Nat) : Corridor :=
  .box cells size fun cell => within rows size (counts.getD cell 0) bound

/-- The number of histograms of `size` records over `cells` cells. -/
def netSize : (cells size : Nat) → Nat
  | 0, size => if size = 0 then 1 else 0
  | walls + 1, size =>
    (min walls size).fold (init := 1) fun i _ ways => ways * (max walls size + i + 1) / (i + 1)

end Epsilean.Run
