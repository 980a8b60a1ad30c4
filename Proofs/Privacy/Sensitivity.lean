/-!
# Sensitivity

How far a statistic, a vector of integers, can move between neighboring data sets. Its length may
not change at all, because noise on the entries would not hide that.
-/

namespace Epsilean

variable {Data : Type}

/-- The L1 distance between two vectors of equal length. -/
def l1Dist (u v : List Int) : Int := (List.zipWith (fun a b => ((a - b).natAbs : Int)) u v).sum

/-- The squared L2 distance between two vectors of equal length. -/
def l2DistSq (u v : List Int) : Int := (List.zipWith (fun a b => (a - b) ^ 2) u v).sum

/-- Between neighbors, `f` moves by at most `bound` in the L1 norm. -/
def HasL1Sensitivity (adj : Data → Data → Prop) (f : Data → List Int) (bound : Int) : Prop :=
  ∀ x y, adj x y → (f x).length = (f y).length ∧ l1Dist (f x) (f y) ≤ bound

/-- Between neighbors, `f` moves by at most `boundSq` in the squared L2 norm. -/
def HasL2SensitivitySq (adj : Data → Data → Prop) (f : Data → List Int) (boundSq : Int) : Prop :=
  ∀ x y, adj x y → (f x).length = (f y).length ∧ l2DistSq (f x) (f y) ≤ boundSq

/-- `Within adj k x y`: at most `k` steps of `adj` lead from `x` to `y`. -/
inductive Within (adj : Data → Data → Prop) : Nat → Data → Data → Prop
  /-- No step is needed to stay in place. -/
  | refl (k : Nat) (x : Data) : Within adj k x x
  /-- One step, then at most `k` more. -/
  | step {k : Nat} {x y z : Data} : adj x y → Within adj k y z → Within adj (k + 1) x z

end Epsilean
