import Proofs.Run.Machine
import Proofs.Run.Sparse
import Proofs.Run.Walk

/-!
# The Net mechanism at real size

Thresholds and points are counted, and any other queries are listed. Neither holds the net. Every
choice that only affects the time is made as in `vault/samplers/net/`, so that both read the same
bytes. `Correct/Net.lean` shows that the draw has the mechanism's law.
-/

namespace Epsilean.Run

open Sampler

/-- A class of counting queries. -/
inductive Workload where
  /-- Every prefix of the cells. -/
  | thresholds
  /-- Every single cell. -/
  | points
  /-- For each query, a number for each cell: not zero if the query counts that cell. -/
  | matrix (rows : List (Array Nat))

/-- The queries, as the model has them. -/
def Workload.queries (cells : Nat) : Workload → List CellQuery
  | .thresholds => thresholdQueries cells
  | .points => pointQueries cells
  | .matrix rows => rows.map fun row cell => cell < cells && row.getD cell 0 ≠ 0

/-- `selectByCounting`, given the corridor of each bound on the score. -/
def byCounting (rate : Rat) (cells size rows : Nat) (corridor : Nat → Corridor) :
    Draws (List Int) :=
  let members := netSize cells size
  let last := rows + ((7 / 10 * (bitLength members : Rat) + 22) / rate).ceil.toNat
  let envelope : Envelope := { rate, members, last, count := (corridor · |>.count cells size) }
  let known := Known.add [] last
  .once do
    let drawn := corridor (← drawBound envelope known)
    drawn.member cells size <$> uniform (drawn.count cells size)

/-- The data's side of the scores of some queries. -/
def Walk.of (queries : List CellQuery) (cells size rows : Nat) (counts : Array Nat) : Walk where
  targets := List.toArray <| queries.map fun query =>
    size * sumBelow (fun cell => if query cell then counts.getD cell 0 else 0) cells
  steps := build cells fun cell => (queries.map fun query => if query cell then rows else 0).toArray

/-- `selectByListing`, in at most 256 stretches. -/
def byListing (rate : Rat) (cells size : Nat) (walk : Walk) : Draws (List Int) :=
  let members := netSize cells size
  let length := max (2 ^ 18) ((members + 255) / 256)
  let listing : Listing := ⟨walk.scores cells size, length, min rate⁻¹.floor.toNat.log2 62⟩
  let tallies := build ((members + length - 1) / length) listing.tally
  .once ((Corridor.whole size).member cells size <$> listing.draw rate tallies)

/-- Draw a histogram of `size` records, against rows that are each given by a cell. -/
def drawFromNet (rate : Rat) (cells size : Nat) (workload : Workload) (data : Array Nat) :
    Draws (List Int) :=
  let (rows, counts) := (data.size, countBy cells id data)
  match workload with
  | .thresholds => byCounting rate cells size rows (.thresholds cells size rows counts)
  | .points => byCounting rate cells size rows (.points cells size rows counts)
  | .matrix _ => byListing rate cells size (.of (workload.queries cells) cells size rows counts)

end Epsilean.Run
