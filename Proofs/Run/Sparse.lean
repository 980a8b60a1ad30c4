import Proofs.Samplers.NetPrograms

/-!
# Drawing a bound from a few spans

`Envelope.draw` looks at every number up to the last knot, of which a real net has tens of millions,
and works out a count each time that it needs one. `drawBound` looks only where a span begins, and
works out each count once. `Correct/Sparse.lean` shows that the two are the same program.
-/

namespace Epsilean.Run

open Sampler

/-- The first position whose share holds `ticket`, or `count` if there is none. -/
def locateAmong (count : Nat) (weight : Nat → Nat) : (support : List Nat) → (ticket : Nat) → Nat
  | [], _ => count
  | i :: rest, ticket =>
    if ticket < weight i then i else locateAmong count weight rest (ticket - weight i)

/-- `categorical`, given the positions whose weight may not be zero, in order. -/
def categoricalAmong (count : Nat) (support : List Nat) (weight : Nat → Nat) : Sampler Nat :=
  locateAmong count weight support <$> uniform (support.map weight).sum

/-- `select`, given the positions whose multiplicity may not be zero, in order. -/
def selectAmong (rate : Rat) (count : Nat) (support : List Nat) (score : Nat → Int)
    (multiplicity : Nat → Nat) : Sampler Nat :=
  let best := ((support.filter (multiplicity · ≠ 0)).map score).min?.getD 0
  let top := bitLength (support.map multiplicity).sum
  let gap i := rate.num.toNat * (score i - best).toNat
  let level i := min (gap i / rate.den) top
  let atLevel k i := if level i = k then multiplicity i else 0
  let occupied := support.map level
  let levels := (List.range (top + 1)).filter (· ∈ occupied)
  rejection
    (do
      let k ← categoricalAmong (top + 1) levels fun k =>
        (support.map (atLevel k)).sum * (2119 ^ k * 5760 ^ (top - k))
      categoricalAmong count support (atLevel k))
    fun i => do
      if ← bernoulliExp (gap i - level i * rate.den) rate.den then allOf correctDecay (level i)
      else pure false

/-- Add a number to an increasing list, unless it is there. -/
def insertInOrder (x : Nat) : List Nat → List Nat
  | [] => [x]
  | y :: rest =>
    if x < y then x :: y :: rest else if x = y then y :: rest else y :: insertInOrder x rest

/-- The first number of each span, in order. -/
def spanStarts (last : Nat) (knots : List Nat) : List Nat :=
  (0 :: ((last :: knots).filter (· ≤ last)).map (· + 1)).foldr insertInOrder []

/-- Some values of `f` that have been worked out. -/
abbrev Known (f : Nat → Nat) := List {entry : Nat × Nat // entry.2 = f entry.1}

/-- `f t`, looked up if it is known. -/
def Known.get {f : Nat → Nat} (known : Known f) (t : Nat) : Nat :=
  match known.find? (·.1.1 = t) with
  | some entry => entry.1.2
  | none => f t

/-- Work out `f t`, and remember it. -/
def Known.add {f : Nat → Nat} (known : Known f) (t : Nat) : Known f :=
  if known.any (·.1.1 = t) then known else ⟨(t, f t), rfl⟩ :: known

/-- `Envelope.round`, with the counts that are `known`. It adds the count of the number offered. -/
def offerBound (e : Envelope) (knots : List Nat) (known : Known e.count) :
    Sampler ((Nat × Bool) × Known e.count) := do
  let cached := { e with count := known.get }
  let start ← selectAmong e.rate (e.last + 2) (spanStarts e.last knots) (fun start => start)
    (cached.area knots)
  let (distance, kept) ← cached.offset knots start
  let bound := start + distance
  let known := known.add bound
  (fun kept => ((bound, kept), known)) <$>
    if kept then bernoulli (known.get bound) (cached.ceiling knots start) else pure false

/-- `Envelope.draw`, with the counts that are `known`. -/
def drawBound (e : Envelope) (known : Known e.count) : Sampler Nat :=
  loop (state := ([], known)) fun (knots, known) => do
    let ((bound, kept), known) ← offerBound e knots known
    return if kept then .done bound else .again (bound :: knots, known)

end Epsilean.Run
