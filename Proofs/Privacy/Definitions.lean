import Proofs.Probability.Dist

/-!
# Differential privacy

A mechanism maps a data set to a distribution of outputs. It is private when neighboring data sets,
those related by `adj`, give nearly the same distribution. The three definitions differ in what
"nearly" means. `Proofs/Privacy/Examples.lean` has a mechanism that meets each, and one that does
not.

## References

* Dwork and Roth, *The Algorithmic Foundations of Differential Privacy* (2014), Definition 2.4.
* Bun and Steinke, *Concentrated Differential Privacy* (2016), Definition 1.1.
-/

namespace Epsilean

variable {R : Type} [RealField R] {Data A : Type}

/-- `ε`-differential privacy: no event is more than `exp ε` times likelier on a neighbor. -/
def IsPureDP (adj : Data → Data → Prop) (M : Data → Dist R A) (ε : R) : Prop :=
  ∀ x y, adj x y → ∀ S : A → Prop, (M x).prob S ≤ exp ε * (M y).prob S

/-- `(ε, δ)`-differential privacy. -/
def IsApproxDP (adj : Data → Data → Prop) (M : Data → Dist R A) (ε δ : R) : Prop :=
  ∀ x y, adj x y → ∀ S : A → Prop, (M x).prob S ≤ exp ε * (M y).prob S + δ

open Classical in
/-- `p ^ α * q ^ (1 - α)` for `α > 1`. It is `0` when `p = 0`, and infinite when only `q = 0`. -/
noncomputable def renyiTerm (α p q : R) : ENNReal R :=
  if p = 0 then 0 else if q = 0 then .top else eexp (α * log p + (1 - α) * log q)

/-- `exp ((α - 1) * D)`, where `D` is the Rényi divergence of order `α` of `P` from `Q`. -/
noncomputable def renyiMoment (α : R) (P Q : Dist R A) : ENNReal R :=
  ∑' a, renyiTerm α (P.mass a) (Q.mass a)

/-- `ρ`-zero-concentrated differential privacy: between neighbors, the Rényi divergence of every
order `α > 1` is at most `α * ρ`. -/
def IsZCDP (adj : Data → Data → Prop) (M : Data → Dist R A) (ρ : R) : Prop :=
  ∀ x y, adj x y → ∀ α : R, 1 < α → renyiMoment α (M x) (M y) ≤ eexp ((α - 1) * α * ρ)

end Epsilean
