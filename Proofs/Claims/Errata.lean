import Proofs.Errata
import Proofs.Mechanisms.KMeansSharp

namespace Epsilean.Claims

section

open Model

/-! ## Corrections to the derivation of noisy Lloyd -/

/-- "`ρ`-zCDP implies `√(2ρ)`-DP" is false for every `ρ`. A bit with Gaussian noise is `ρ`-zCDP, but
not `ε`-DP for any `ε`. -/
theorem erratum_zcdp_not_pureDP {R : Type} [RealField R] (ρ : R) (hρ : 0 < ρ) :
    ∃ M : Bool → Dist R Int, IsZCDP (· ≠ ·) M ρ ∧ ¬ IsPureDP (· ≠ ·) M (sqrt (2 * ρ)) ∧
      ∀ ε, ¬ IsPureDP (· ≠ ·) M ε :=
  Errata.exists_isZCDP_not_isPureDP hρ

/-- "A replaced row changes only one cluster's sum" is false. With centers `1` and `-1`, replacing
the row `1` by `-1` changes both. Entry `i` of the sums belongs to cluster `i / width`. -/
theorem erratum_two_clusters_change :
    ¬ ∀ (centers : List Row) (clipping : Clipping) (x y : Dataset), Adjacent .replace .row x y →
      let sums (data : Dataset) :=
        (RowStatistic.clusterSums (.nearest centers) clipping).value data.flatten
      ∃ cluster, ∀ i, i / clipping.width ≠ cluster → entry (sums x) i = entry (sums y) i :=
  Errata.not_forall_one_cluster_changes

/-- When `σ' ≥ σ`, the centers of all `t` rounds are `2t/σ²`-zCDP under replace-one: the counts cost
nothing more. This does not cover the last counts, which a release publishes as cluster sizes. -/
theorem noisyLloyd_centers_sharp {R : Type} [RealField R] {lloyd : Lloyd R} (valid : lloyd.IsValid)
    (wider : lloyd.sumsNoise ≤ lloyd.countsNoise) (k t : Nat) (keys : Dist R Nat) :
    IsZCDP (Adjacent .replace .row) (lloyd.centers k t keys) (2 * t / lloyd.sumsNoise) :=
  Lloyd.centers_isZCDP_sharp valid wider k t keys

end

end Epsilean.Claims
