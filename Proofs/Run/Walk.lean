import Proofs.Run.Corridor
import Proofs.Samplers.NetPrograms

/-!
# Selecting from the net by walking through it

For any counting queries. The net is cut into stretches, and only one stretch's scores are held at
a time. A candidate is known by its rank in the net. `vault/samplers/net/listing.py` is the twin,
and says why the groups are as they are. The proofs are in `Correct/Walk.lean`.
-/

namespace Epsilean.Run

open Sampler

/-- The data's side of the score, for each query. -/
structure Walk where
  /-- The size of a candidate, times the rows that each query counts. -/
  targets : Array Nat
  /-- For each cell, what one record there adds: the number of rows, where a query counts it. -/
  steps : Array (Array Nat)

namespace Walk

variable (walk : Walk)

/-- Put `records` more records in a cell. -/
def add (offered : Array Nat) (cell records : Nat) : Array Nat :=
  let step := walk.steps.getD cell #[]
  offered.mapIdx fun query x => x + records * step.getD query 0

/-- The largest error of the first `n` queries, or `worst` if that is more. -/
def score (offered : Array Nat) : (n worst : Nat) → Nat
  | 0, worst => worst
  | n + 1, worst =>
    let (target, x) := (walk.targets.getD n 0, offered.getD n 0)
    score offered n (max worst ((target - x) + (x - target)))

/-- Take the ways to put `size` more records in the `remaining` cells from `cell` on, pass over
`skip` of them, and append the scores of the next until `scores` has `limit` entries. -/
def append (limit remaining size cell : Nat) (offered : Array Nat) (skip : Nat)
    (scores : Array Nat) : Array Nat :=
  let finish (offered : Array Nat) :=
    if skip = 0 then scores.push (walk.score offered walk.targets.size 0) else scores
  if limit ≤ scores.size then scores else
  match remaining, size with
  | _, 0 => finish offered
  | 0, _ + 1 => scores
  | 1, size + 1 => finish (walk.add offered cell (size + 1))
  | remaining + 2, size + 1 =>
    -- First come the ways that put no more records in this cell.
    let passed := if skip = 0 then 0 else netSize (remaining + 1) (size + 1)
    let scores := if skip ≠ 0 ∧ passed ≤ skip then scores
      else append limit (remaining + 1) (size + 1) (cell + 1) offered skip scores
    append limit (remaining + 2) size cell (walk.add offered cell 1) (skip - passed) scores
termination_by remaining + size

/-- The scores of at most `limit` histograms of `size` records, from rank `start` on. -/
def scores (cells size start limit : Nat) : Array Nat :=
  walk.append limit cells size 0 (walk.targets.map fun _ => 0) start #[]

end Walk

/-- The candidates, in stretches. -/
structure Listing where
  /-- The scores of at most `limit` candidates, from rank `start` on. -/
  scores : (start limit : Nat) → Array Nat
  /-- The number of candidates in a stretch. -/
  length : Nat
  /-- A score's level is the score without this many of its lowest bits. -/
  shift : Nat

/-- How many candidates of a stretch are on each level. -/
structure Levels where
  /-- The lowest level of the stretch. -/
  lowest : Nat
  /-- From that level on. The last entry takes all the levels from there up. -/
  counts : Array Nat

namespace Listing

variable (listing : Listing)

/-- The number of levels that a stretch tells apart. -/
abbrev levels : Nat := 96

/-- Which entry of `Levels.counts` a score goes to. -/
@[inline] def place (lowest score : Nat) : Nat :=
  min (score >>> listing.shift - lowest) (levels - 1)

/-- Walk through a stretch. -/
def tally (stretch : Nat) : Levels :=
  let scores := listing.scores (stretch * listing.length) listing.length
  let lowest := scores.foldl min (scores.getD 0 0) >>> listing.shift
  ⟨lowest, countBy levels (listing.place lowest) scores⟩

/-- Draw a rank with weight `exp (-rate * score)`. `tallies` has the tally of every stretch, and a
group is one level of one stretch. -/
def draw (rate : Rat) (tallies : Array Levels) : Sampler Nat :=
  let tally := lookup tallies listing.tally
  let score rank := (listing.scores rank 1).getD 0 0
  let floor group := ((tally (group / levels)).lowest + group % levels) <<< listing.shift
  let groupOf rank :=
    let stretch := rank / listing.length
    stretch * levels + listing.place (tally stretch).lowest (score rank)
  rejection
    (do
      let group ← select rate (tallies.size * levels) (fun group => floor group) fun group =>
        (tally (group / levels)).counts.getD (group % levels) 0
      let start := group / levels * listing.length
      let scores := listing.scores start listing.length
      let lowest := (tally (group / levels)).lowest
      pick <| (List.range' start scores.size).filter fun rank =>
        listing.place lowest (scores.getD (rank - start) 0) = group % levels)
    fun rank => bernoulliExpRat (rate * (score rank - floor (groupOf rank) : Nat))

end Listing

end Epsilean.Run
