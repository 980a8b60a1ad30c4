import Proofs.Samplers.Programs

/-!
# The Net mechanism's two samplers

Both draw one of a list of candidates with weight `exp (-rate * score)`. The Python in `core/net/`
reads the same bytes and returns the same candidate, but never holds the list: it finds how many
candidates a filter leaves, and the one at a given place, by a walk or by a recurrence.

The laws are in `Listing.lean`, `Envelope.lean` and `Proofs/Algorithms/Net/Sampling.lean`.
-/

namespace Epsilean.Sampler

variable {A σ : Type}

/-- One entry of a list, each equally likely. -/
def pick [Inhabited A] (l : List A) : Sampler A := (l[·]!) <$> uniform l.length

/-! ## By listing -/

/-- Sort the candidates into `count` groups, and give each group one score, its `floor`. Select a
group with its size as its multiplicity, and pick one of its members. -/
def selectMember [Inhabited A] (rate : Rat) (candidates : List A) (count : Nat) (group : A → Nat)
    (floor : Nat → Int) : Sampler A := do
  let i ← select rate count floor fun i => (candidates.filter (group · = i)).length
  pick (candidates.filter (group · = i))

/-- Propose a candidate as if its score were its group's floor, and then correct for the excess. -/
def selectByListing [Inhabited A] (rate : Rat) (candidates : List A) (score : A → Nat)
    (count : Nat) (group : A → Nat) (floor : Nat → Nat) : Sampler A :=
  rejection (selectMember rate candidates count group fun i => floor i) fun a =>
    bernoulliExpRat (rate * (score a - floor (group a) : Nat))

/-! ## By counting -/

/-- A draw from `proposal`, and whether `accept` keeps it. -/
def offer (proposal : Sampler A) (accept : A → Sampler Bool) : Sampler (A × Bool) := do
  let a ← proposal
  Prod.mk a <$> accept a

/-- Repeat `round` until it keeps its draw. Each rejected draw may change the rounds after it. -/
def adaptiveRejection (round : σ → Sampler (A × Bool)) (learn : A → σ → σ) : σ → Sampler A :=
  loop fun state => do
    let draw ← round state
    return if draw.2 then .done draw.1 else .again (learn draw.1 state)

/-- Offers `d < width`, and keeps it with probability `exp (-rate * d) / width` in all. -/
def nearOffset (rate : Rat) (width : Nat) : Sampler (Nat × Bool) :=
  offer (uniform width) fun d => bernoulliExpRat (rate * d)

/-- A natural number whose probability halves after every `stride` numbers. -/
def halving (stride : Nat) : Sampler Nat := do
  let remainder ← uniform stride
  (remainder + stride * ·) <$> countSuccesses (bernoulli 1 2) 0

/-- Offers any `d`, and keeps it with probability `exp (-rate * d) / (2 * stride)` in all. A coin of
bias `2 / e` makes each halving up to a factor `1 / e`. -/
def farOffset (rate : Rat) (stride : Nat) : Sampler (Nat × Bool) :=
  offer (halving stride) fun d => do
    if ← allOf (firstFailureIsOdd 1 1 3) (d / stride) then
      bernoulliExpRat (rate * d - (d / stride : Nat))
    else pure false

/-- The problem of drawing a natural number `t` with weight `count t * exp (-rate * t)`.

Knots cut the numbers into spans. Each span ends at a knot, except the endless one after `last`. A
span is named by its first number. -/
structure Envelope where
  /-- How fast the weights fall. -/
  rate : Rat
  /-- It must not decrease. -/
  count : Nat → Nat
  /-- No count is larger. -/
  members : Nat
  /-- The last knot. -/
  last : Nat

namespace Envelope

variable (e : Envelope) (knots : List Nat) (start : Nat)

/-- The number of steps over which `exp (-rate * t)` falls by a factor of `e` or more. -/
def stride : Nat := e.rate⁻¹.ceil.toNat

/-- The first knot from `start` on. -/
def spanEnd : Nat := (knots.filter (start ≤ ·)).foldr min e.last

/-- No count in the span is larger. -/
def ceiling : Nat := if start ≤ e.last then e.count (e.spanEnd knots start) else e.members

/-- The length of the span. The endless one is proposed as if it were two strides long. -/
def width : Nat := if start ≤ e.last then e.spanEnd knots start + 1 - start else 2 * e.stride

/-- The area over the span that begins at `start`, or zero if none begins there. -/
def area : Nat :=
  if start = 0 ∨ start - 1 ∈ e.last :: knots then e.ceiling knots start * e.width knots start else 0

/-- Offers a distance from the start of a span. -/
def offset : Sampler (Nat × Bool) :=
  if start ≤ e.last then nearOffset e.rate (e.width knots start) else farOffset e.rate e.stride

/-- Offers a number in a span, and corrects for the gap between its count and the ceiling. -/
def inSpan : Sampler (Nat × Bool) := do
  let draw ← e.offset knots start
  Prod.mk (start + draw.1) <$>
    if draw.2 then bernoulli (e.count (start + draw.1)) (e.ceiling knots start) else pure false

/-- One round: select a span, and offer a number in it. -/
def round : Sampler (Nat × Bool) :=
  select e.rate (e.last + 2) (fun start => start) (e.area knots) >>= e.inSpan knots

/-- Repeat rounds until one keeps its number. Each rejected number becomes a knot. -/
def draw : Sampler Nat := adaptiveRejection e.round List.cons []

end Envelope

/-- Draw a bound `t` with weight `N t * exp (-rate * t)`, where `N t` counts the candidates of score
at most `t`, and pick one of those. -/
def selectByCounting [Inhabited A] (rate : Rat) (candidates : List A) (score : A → Nat)
    (last : Nat) : Sampler A := do
  let bound ← Envelope.draw
    { rate, last, count := fun t => candidates.countP (score · ≤ t), members := candidates.length }
  pick (candidates.filter (score · ≤ bound))

end Epsilean.Sampler
