import Proofs.Samplers.Sampler

/-!
# The samplers

Every program that draws noise, in integer arithmetic. The Python in `core/samplers/` follows these
step by step. Their laws are proved in the neighboring files.

The coin for `exp (-γ)`, the discrete Laplace and the discrete Gaussian are Algorithms 1 to 3 of
Canonne, Kamath and Steinke, *The Discrete Gaussian for Differential Privacy* (2020).
-/

namespace Epsilean.Sampler

/-! ## Uniform integers and coins -/

/-- The number whose digits in base 256, lowest first, are the next `length` bytes. -/
def digits : (length : Nat) → Sampler Nat
  | 0 => pure 0
  | length + 1 => do
    let low ← byte
    return low.val + 256 * (← digits length)

/-- The number of binary digits of `n`. -/
def bitLength (n : Nat) : Nat := if n = 0 then 0 else n.log2 + 1

/-- One of `0, …, bound - 1`, each equally likely. -/
def uniform (bound : Nat) : Sampler Nat :=
  let bits := bitLength (bound - 1)
  let length := (bits + 7) / 8
  rejection ((· / 2 ^ (8 * length - bits)) <$> digits length) fun x => pure (x < bound)

/-- True with probability `num / den`. The bytes are the digits of a uniform number in `[0, 1)`,
read until it is clear on which side of the fraction that number lies. -/
def bernoulli (num den : Nat) : Sampler Bool :=
  loop (state := num) fun num =>
    if 0 < num ∧ num < den then return .again (256 * num - (← byte).val * den)
    else return .done (0 < num)

/-- With `γ = num / den`, flip coins of bias `γ / start`, `γ / (start + 1)`, … until the one of bias
`γ / k` fails, and tell whether `k` is odd. -/
def firstFailureIsOdd (num den start : Nat) : Sampler Bool :=
  loop (state := start) fun k =>
    return if ← bernoulli num (den * k) then .again (k + 1) else .done (k % 2 = 1)

/-- Flip `coin` up to `count` times, and tell whether it came up true every time. -/
def allOf (coin : Sampler Bool) : (count : Nat) → Sampler Bool
  | 0 => pure true
  | count + 1 => do if ← coin then allOf coin count else pure false

/-- True with probability `exp (-num / den)`. -/
def bernoulliExp (num den : Nat) : Sampler Bool := do
  if ← allOf (firstFailureIsOdd 1 1 1) (num / den) then firstFailureIsOdd (num % den) den 1
  else pure false

/-! ## Noise -/

/-- Add to `start` the number of times that `coin` comes up true before it first fails. -/
def countSuccesses (coin : Sampler Bool) (start : Nat) : Sampler Nat :=
  loop (state := start) fun count => return if ← coin then .again (count + 1) else .done count

/-- A natural number `x` with weight `exp (-x / scale)`. -/
def geometric (scale : Nat) : Sampler Nat := do
  let remainder ← rejection (uniform scale) (bernoulliExp · scale)
  return remainder + scale * (← countSuccesses (bernoulliExp 1 1) 0)

/-- An integer `x` with weight `exp (-|x| / scale)`. Zero is kept under one sign only. -/
def discreteLaplace (scale : Rat) : Sampler Int :=
  (fun draw : Bool × Nat => if draw.1 then -(draw.2 : Int) else draw.2) <$>
    rejection
      (do
        let negative ← bernoulli 1 2
        return (negative, ← (· / scale.den) <$> geometric scale.num.toNat))
      fun draw => pure (draw ≠ (true, 0))

/-- True with probability `exp (-γ)`. -/
def bernoulliExpRat (γ : Rat) : Sampler Bool := bernoulliExp γ.num.toNat γ.den

/-- An integer `x` with weight `exp (-x² / (2 * variance))`, from Laplace proposals of scale
`variance / peak`. Any positive `peak` gives the same law. -/
def discreteGaussianWith (variance peak : Rat) : Sampler Int :=
  rejection (discreteLaplace (variance / peak)) fun x =>
    bernoulliExpRat (((x.natAbs : Rat) - peak) ^ 2 / (2 * variance))

/-- A fraction with few digits near the square root of `variance`, where most proposals are kept. -/
def gaussianPeak (variance : Rat) : Rat :=
  let num := variance.num.toNat
  let den := variance.den
  let root : Rat := (num.sqrt : Rat) / (den.sqrt : Rat)
  if root ^ 2 = variance then root
  else ((max 1 (num / den).sqrt : Nat) : Rat) / ((max 1 (den / num).sqrt : Nat) : Rat)

/-- An integer `x` with weight `exp (-x² / (2 * variance))`. -/
def discreteGaussian (variance : Rat) : Sampler Int :=
  discreteGaussianWith variance (gaussianPeak variance)

/-! ## Selection -/

/-- The position whose share holds `ticket`, when shares of these sizes are laid end to end. -/
def locate : (weights : List Nat) → (ticket : Nat) → Nat
  | [], _ => 0
  | weight :: weights, ticket =>
    if ticket < weight then 0 else locate weights (ticket - weight) + 1

/-- A position `i < count` with weight `weight i`. -/
def categorical (count : Nat) (weight : Nat → Nat) : Sampler Nat :=
  let weights := (List.range count).map weight
  locate weights <$> uniform weights.sum

/-- True with probability `exp (-1) / (2119 / 5760)`. That fraction is the series of `exp (-1)` up
to its term `1 / 8!`, and the coin is made from the remaining terms: `133497 = 9! * 2119 / 5760`. -/
def correctDecay : Sampler Bool := do
  if ← bernoulli 1 133497 then firstFailureIsOdd 1 1 10 else pure true

/-- A position `i < count` with weight `multiplicity i * exp (-gap i / den)`.

A position's level is the whole part of `gap i / den`, or `top` if that is less. It is proposed with
weight `multiplicity i * (2119 / 5760) ^ level i`, first the level and then the position within it.
Any `top` gives the same law. -/
def selectByGap (count : Nat) (multiplicity gap : Nat → Nat) (den top : Nat) : Sampler Nat :=
  let level i := min (gap i / den) top
  let atLevel k i := if level i = k then multiplicity i else 0
  rejection
    (do
      let k ← categorical (top + 1) fun k =>
        ((List.range count).map (atLevel k)).sum * (2119 ^ k * 5760 ^ (top - k))
      categorical count (atLevel k))
    fun i => do
      if ← bernoulliExp (gap i - level i * den) den then allOf correctDecay (level i)
      else pure false

/-- A position `i < count` with weight `multiplicity i * exp (-rate * score i)`. -/
def select (rate : Rat) (count : Nat) (score : Nat → Int) (multiplicity : Nat → Nat) :
    Sampler Nat :=
  let best := (((List.range count).filter (multiplicity · ≠ 0)).map score).min?.getD 0
  selectByGap count multiplicity (fun i => rate.num.toNat * (score i - best).toNat) rate.den
    (bitLength ((List.range count).map multiplicity).sum)

end Epsilean.Sampler
