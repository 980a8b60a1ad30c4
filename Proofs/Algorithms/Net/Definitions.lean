import Proofs.Algorithms.Net.Databases
import Proofs.Algorithms.Net.Measure
import Proofs.Analysis.Supremum

/-!
# The Net mechanism, as the source states it

Each definition means what its counterpart means in the public Lean statement of Property 3.3, down
to the junk values: an empty or unbounded supremum is `0`, and so is `x / 0`.
`docs/net-definitions.md` sets the two side by side.

## References

* Blum, Ligett and Roth, *A Learning Theory Approach to Non-Interactive Database Privacy*,
  arXiv:1109.2229v1 (2011), sections 2 and 3.
* The statements in `PrivateRelease.NetMechanism` on Prove2me.
-/

namespace Epsilean

noncomputable section

variable {R : Type} [RealField R] {X A : Type} {n : Nat}

/-- `ε`-differential privacy for inputs of `n` entries. It does not ask for total mass one. -/
def IsDP (M : (Fin n → X) → Measure R A) (ε : R) : Prop :=
  ∀ z z', DifferInOne z z' → ∀ S : A → Prop, (M z).of S ≤ ofReal (exp ε) * (M z').of S

/-- The counting query of `φ`: the fraction of the records that satisfy it. -/
def countQ (φ : X → Bool) (D : Multiset X) : R := (D.countP φ : R) / (D.card : R)

/-- The counting queries of a class of predicates. -/
def countingClass (C : Set (X → Bool)) : Set (Multiset X → R) := fun Q => ∃ φ ∈ C, countQ φ = Q

/-- The global sensitivity of `f`: the most that it differs between neighboring inputs. -/
def globalSens (f : (Fin n → X) → R) : R :=
  iSup fun pair : { pair : (Fin n → X) × (Fin n → X) // DifferInOne pair.1 pair.2 } =>
    |f pair.val.1 - f pair.val.2|

/-- `N` is an `α`-net: every database, of any size, has a member of `N` that answers every query
in `QC` to within `α`. -/
def IsNet (QC : Set (Multiset X → R)) (α : R) (N : Finset (Database X)) : Prop :=
  ∀ D : Database X, ∃ D' ∈ N, ∀ Q ∈ QC, |Q D.val - Q D'.val| ≤ α

/-- `N` is an `α`-net, and no `α`-net has fewer members. -/
def IsMinNet (QC : Set (Multiset X → R)) (α : R) (N : Finset (Database X)) : Prop :=
  IsNet QC α N ∧ ∀ N', IsNet QC α N' → N.card ≤ N'.card

/-- The quality of the output `D'` for the input `z`: minus its largest error on any query. -/
def netQuality (QC : Set (Multiset X → R)) (z : Fin n → X) (D' : Database X) : R :=
  -iSup fun Q : { Q // Q ∈ QC } => |Q.val (inputDB z) - Q.val D'.val|

/-- The sensitivity of a quality score: the largest global sensitivity at any output in `range`. -/
def scoreSens (range : Finset A) (quality : (Fin n → X) → A → R) : R :=
  iSup fun r : { r // r ∈ range } => globalSens fun z => quality z r.val

/-- The exact sensitivity of the Net mechanism's quality score over `N`, on inputs of size `n`. -/
def netSens (n : Nat) (QC : Set (Multiset X → R)) (N : Finset (Database X)) : R :=
  scoreSens N (netQuality (n := n) QC)

open Classical in
/-- The exponential mechanism, calibrated to the exact sensitivity of its score. It is uniform when
that is `0`, and it is the zero measure when `range` is empty. -/
def expMech (range : Finset A) (quality : (Fin n → X) → A → R) (ε : R) (z : Fin n → X) :
    Measure R A :=
  let weight r := exp (ε * quality z r / (2 * scoreSens range quality))
  ⟨fun r => if r ∈ range then ofReal (weight r / ∑ r' ∈ range.toList, weight r') else 0⟩

/-- The Net mechanism: the exponential mechanism over `N`, preferring a small largest error. -/
def netMech (QC : Set (Multiset X → R)) (ε : R) (N : Finset (Database X)) (z : Fin n → X) :
    Measure R (Database X) :=
  expMech N (netQuality QC) ε z

/-- `M` is `(α, δ)`-useful: on every input, with probability at least `1 - δ`, its output answers
every query in `QC` to within `α`. -/
def IsUseful (QC : Set (Multiset X → R)) (α δ : R) (M : (Fin n → X) → Measure R (Database X)) :
    Prop :=
  ∀ z, ofReal (1 - δ) ≤ (M z).of fun D => ∀ Q ∈ QC, |Q D.val - Q (inputDB z)| ≤ α

/-- `C` shatters `d` points: it labels them in every possible way. -/
def Shatters {d : Nat} (C : Set (X → Bool)) (point : Fin d → X) : Prop :=
  ∀ label : Fin d → Bool, ∃ φ ∈ C, ∀ i, φ (point i) = label i

end

end Epsilean
