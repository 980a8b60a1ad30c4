import Proofs.Probability.Dist

/-!
# Discrete measures

A `Dist` has total mass one by its type. The source states the Net mechanism's privacy for measures
of any total mass, and asserts separately that the mass is one. These measures let us do the same.
-/

namespace Epsilean

open Classical

/-- A discrete measure on `A`. Its total mass may be anything in `[0, ∞]`. -/
structure Measure (R : Type) [RealField R] (A : Type) where
  /-- The mass of one value. -/
  mass : A → ENNReal R

variable {R : Type} [RealField R] {A : Type}

/-- The measure of the event `S`. Every event is measurable. -/
noncomputable def Measure.of (μ : Measure R A) (S : A → Prop) : ENNReal R :=
  ∑' a, if S a then μ.mass a else 0

/-- The whole space has measure one. -/
def IsProbabilityMeasure (μ : Measure R A) : Prop := μ.of (fun _ => True) = 1

/-- A distribution as a measure. -/
noncomputable def Dist.toMeasure (P : Dist R A) : Measure R A := ⟨fun a => ofReal (P.mass a)⟩

theorem Dist.toMeasure_of (P : Dist R A) (S : A → Prop) : P.toMeasure.of S = ofReal (P.prob S) :=
  (P.ofReal_prob S).symm

theorem Dist.isProbabilityMeasure (P : Dist R A) : IsProbabilityMeasure P.toMeasure := by
  rw [IsProbabilityMeasure, toMeasure_of, prob_true, ofReal_one]

/-- The probability measures are exactly the distributions. -/
theorem IsProbabilityMeasure.exists_dist {μ : Measure R A} (h : IsProbabilityMeasure μ) :
    ∃ P : Dist R A, P.toMeasure = μ := by
  have total : tsum μ.mass = 1 := by simpa [IsProbabilityMeasure, Measure.of] using h
  exact ⟨.ofENNReal μ.mass total, congrArg Measure.mk (funext (Dist.ofReal_mass_ofENNReal _ _))⟩

end Epsilean
