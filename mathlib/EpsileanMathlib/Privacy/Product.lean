import EpsileanMathlib.Privacy.Duality
import Mathlib.MeasureTheory.Integral.Marginal

/-!
# Independent coordinates

The Rényi divergence of a finite product is at most the sum of the divergences of its factors.
-/

open MeasureTheory

namespace EpsileanMathlib

theorem DualBound.pi {ι O : Type*} [Fintype ι] [MeasurableSpace O] [Nonempty O] {θ : ℝ} {r : ι → ℝ}
    {μ ν : ι → Measure O} [∀ i, SigmaFinite (μ i)] [∀ i, SigmaFinite (ν i)]
    (h : ∀ i, DualBound θ (r i) (μ i) (ν i)) : DualBound θ (∑ i, r i) (.pi μ) (.pi ν) := by
  classical
  intro g hg
  -- Integrate one coordinate at a time.
  have marginal (s : Finset ι) (x : ι → O) :
      lmarginal μ s (g · ^ θ) x ≤ (eexp (∑ i ∈ s, r i) * lmarginal ν s g x) ^ θ := by
    induction s using Finset.induction generalizing x with
    | empty => simp [eexp]
    | insert i s fresh ih =>
      rw [lmarginal_insert _ hg fresh, lmarginal_insert _ (hg.pow_const θ) fresh,
        Finset.sum_insert fresh]
      exact (h i).lintegral_le ((hg.lmarginal ν).comp (measurable_update x)) fun _ => ih _
  simpa only [lmarginal_univ] using marginal .univ (Classical.arbitrary _)

end EpsileanMathlib
