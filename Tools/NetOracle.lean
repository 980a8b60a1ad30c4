import Proofs.Model.NetCounting
import Proofs.Samplers.NetPrograms
import Tools.Serve

/-!
# The Net mechanism's model, served to the tests

A request names an `op` and gives the table's `shape` and its `rows` of category codes.

* `score`: with `queries` and a `candidate` histogram, its score.
* `scores`: with `queries` and a `size`, every histogram of that size paired with its score.
* `thresholds_count`, `points_count`: with a `size` and a `bound`, the value of the recurrence.
* `counting`: with `queries`, a `size`, a `rate`, the `last` knot and some `bytes`, the histogram
  drawn and the number of bytes used. It is null when the bytes run out.
* `listing`: the same, given `groups` (one for each histogram) and `floors` in place of `last`.

`queries` is `"thresholds"`, `"points"`, `{"marginals": [[column, …], …]}` or
`{"listed": [[cell, …], …]}`.
-/

open Lean Epsilean

/-- Read a class of queries over a table of the given shape. -/
def readQueries (shape : List Nat) : Json → Except String (List CellQuery)
  | .str "thresholds" => pure (thresholdQueries (cellCount shape))
  | .str "points" => pure (pointQueries (cellCount shape))
  | json =>
    marginalQueries shape <$> json.getObjValAs? _ "marginals"
      <|> listedQueries <$> json.getObjValAs? _ "listed"

/-- Answer one request. -/
def answer (request : Json) : Except String Json := do
  let shape ← request.getObjValAs? (List Nat) "shape"
  let data := (← request.getObjValAs? (List (List Nat)) "rows").map (cellIndex shape)
  let cells := cellCount shape
  let number := request.getObjValAs? Nat
  let queries := request.getObjVal? "queries" >>= readQueries shape
  let draw (sampler : Rat → List (List Nat) → (List Nat → Nat) → Sampler (List Nat)) := do
    let (num, den) ← request.getObjValAs? (Int × Nat) "rate"
    let bytes := (← request.getObjValAs? (List Nat) "bytes").map (Fin.ofNat 256)
    let net := histograms cells (← number "size")
    let result := (sampler (mkRat num den) net (netScore (← queries) data)).run bytes
    return toJson <| result.map fun (drawn, rest) => (drawn, bytes.length - rest.length)
  match ← request.getObjValAs? String "op" with
  | "score" => return toJson (netScore (← queries) data (← request.getObjValAs? _ "candidate"))
  | "scores" =>
    let score := netScore (← queries) data
    return toJson <| (histograms cells (← number "size")).map fun each => (each, score each)
  | "thresholds_count" =>
    return toJson (thresholdsCount cells (← number "size") data (← number "bound"))
  | "points_count" => return toJson (pointsCount cells (← number "size") data (← number "bound"))
  | "counting" =>
    let last ← number "last"
    draw fun rate net score => Sampler.selectByCounting rate net score last
  | "listing" =>
    let groups ← request.getObjValAs? (Array Nat) "groups"
    let floors ← request.getObjValAs? (Array Nat) "floors"
    draw fun rate net score =>
      Sampler.selectByListing rate net score floors.size (groups[net.idxOf ·]!) (floors[·]!)
  | op => throw s!"unknown op {op}"

def main : IO Unit := Tools.serve answer
