import Proofs.Samplers.Programs
import Tools.Serve

/-!
# Runs the samplers on given bytes

A request names a `sampler`, its arguments, a number of draws `size`, and the `bytes`. Fractions are
pairs of integers. The reply holds the `draws` and how many bytes they `used`, or is null when the
bytes run out.
-/

namespace Epsilean.Tools

open Lean Sampler

/-- The sampler that a request names, with its output as JSON. -/
def requestedSampler (request : Json) : Except String (Sampler Json) := do
  let nat := request.getObjValAs? Nat
  let fraction (key : String) : Except String Rat := do
    let (num, den) ← request.getObjValAs? (Int × Nat) key
    return mkRat num den
  match ← request.getObjValAs? String "sampler" with
  | "uniform" => return toJson <$> uniform (← nat "bound")
  | "bernoulli" => return toJson <$> bernoulli (← nat "numerator") (← nat "denominator")
  | "bernoulliExp" => return toJson <$> bernoulliExp (← nat "numerator") (← nat "denominator")
  | "correctDecay" => return toJson <$> correctDecay
  | "discreteLaplace" => return toJson <$> Sampler.discreteLaplace (← fraction "scale")
  | "discreteGaussian" => return toJson <$> Sampler.discreteGaussian (← fraction "sigma_squared")
  | "select" =>
    let scores ← request.getObjValAs? (Array Int) "scores"
    let multiplicities ← request.getObjValAs? (Array Nat) "multiplicities"
    return toJson <$> select (← fraction "rate") scores.size (scores[·]!) (multiplicities[·]!)
  | name => throw s!"unknown sampler {name}"

/-- Answer one request. -/
def runSampler (request : Json) : Except String Json := do
  let sampler ← requestedSampler request
  let bytes := (← request.getObjValAs? (Array Nat) "bytes").toList.map (Fin.ofNat 256)
  match (sampler.draws (← request.getObjValAs? Nat "size")).run bytes with
  | none => return .null
  | some (values, rest) =>
    return .mkObj [("draws", toJson values), ("used", toJson (bytes.length - rest.length))]

end Epsilean.Tools

def main : IO Unit := Epsilean.Tools.serve Epsilean.Tools.runSampler
