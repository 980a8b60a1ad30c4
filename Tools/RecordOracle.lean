import Proofs.Model.Records
import Tools.Serve

/-!
# Cuts given bytes into rows

A request has the fields of a `Dialect`, and the `text` after the header, as a list of bytes. The
reply lists each row's cells, with null for a misaligned row.
-/

namespace Epsilean.Tools

open Lean Records

/-- Answer one request. -/
def cutRecords (request : Json) : Except String Json := do
  let dialect : Dialect := {
    ending := .ofNat (← request.getObjValAs? Nat "ending")
    delimiter := (← request.getObjValAs? (Option Nat) "delimiter").map .ofNat
    width := ← request.getObjValAs? Nat "width"
    blankIsRow := ← request.getObjValAs? Bool "blank_is_row" }
  let text := (← request.getObjValAs? (List Nat) "text").map UInt8.ofNat
  return toJson <| (readTable dialect text).map fun
    | Row.cells cells => toJson (cells.map (List.map UInt8.toNat))
    | Row.misaligned => Json.null

end Epsilean.Tools

def main : IO Unit := Epsilean.Tools.serve Epsilean.Tools.cutRecords
