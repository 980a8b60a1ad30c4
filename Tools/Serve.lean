import Lean.Data.Json

/-!
# A line-by-line JSON server

The tests run the executable Lean models through this loop, and compare the replies with Python's.
-/

namespace Epsilean.Tools

open Lean

/-- Answer each line of standard input with one line, `{"ok": …}` or `{"error": …}`. -/
def serve (answer : Json → Except String Json) : IO Unit := do
  let input ← IO.getStdin
  let output ← IO.getStdout
  repeat
    let line ← input.getLine
    if line.isEmpty then break
    let reply := match Json.parse line >>= answer with
      | .ok value => Json.mkObj [("ok", value)]
      | .error message => Json.mkObj [("error", .str message)]
    output.putStrLn reply.compress
    output.flush

end Epsilean.Tools
