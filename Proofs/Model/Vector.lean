/-!
# Integer vectors

A vector that is computed is a list, and a matrix is its rows joined end to end. Norms are stated
for the first `n` values of a function, which spares the proofs any reasoning about lengths.
`entry` and `tabulate` go between the two. No square root is taken: norms are compared squared.
-/

namespace Epsilean.Model

/-- Entry `i` of a vector, or zero past its end. -/
def entry (v : List Int) (i : Nat) : Int := v.getD i 0

/-- The vector `f 0, …, f (n - 1)`. -/
def tabulate (n : Nat) (f : Nat → Int) : List Int := (List.range n).map f

/-- `f 0 + … + f (n - 1)`. -/
def sumTo : Nat → (Nat → Int) → Int
  | 0, _ => 0
  | n + 1, f => sumTo n f + f n

/-- The squared Euclidean norm of the first `n` values. -/
def sqNorm (n : Nat) (f : Nat → Int) : Int := sumTo n fun i => f i ^ 2

/-- The L1 norm of the first `n` values. -/
def l1Norm (n : Nat) (f : Nat → Int) : Int := sumTo n fun i => (f i).natAbs

/-- The square root, rounded up. -/
def ceilSqrt : Nat → Nat
  | 0 => 0
  | n + 1 => n.sqrt + 1

/-- The Euclidean norm of the first `n` values, rounded up. -/
def ceilNorm (n : Nat) (f : Nat → Int) : Nat := ceilSqrt (sqNorm n f).toNat

/-- The sum of some vectors of size `n`. -/
def total (n : Nat) (vectors : List (List Int)) : List Int :=
  tabulate n fun i => (vectors.map (entry · i)).sum

/-- The vector of size `n` that has `value` at `place`, and zero elsewhere. -/
def single (n place : Nat) (value : Int) : List Int :=
  tabulate n fun i => if i = place then value else 0

/-- The `k × d` matrix that has `v` as row `j`, and zero elsewhere. -/
def singleRow (k d j : Nat) (v : List Int) : List Int :=
  tabulate (k * d) fun i => if i / d = j then entry v (i % d) else 0

/-- The first `n` values have Euclidean norm at most `radius`. -/
def InBall (n radius : Nat) (f : Nat → Int) : Prop := sqNorm n f ≤ (radius : Int) ^ 2

end Epsilean.Model
