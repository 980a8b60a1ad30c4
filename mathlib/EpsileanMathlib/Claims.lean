import EpsileanMathlib.Bridge.Running
import EpsileanMathlib.Gaussian.Lloyd
import EpsileanMathlib.Net.Impossibility
import EpsileanMathlib.Net.Sampling
import EpsileanMathlib.Net.Theorems
import EpsileanMathlib.Privacy.Composition
import EpsileanMathlib.Privacy.Conversion
import Proofs.Federation.Privacy

/-!
# The claims, in Mathlib's terms

Reals, sets, multisets, measures and kernels are Mathlib's here. To review the package, read this
file and the definitions that it uses, most of which are in the files named `Definitions.lean`.
A name that starts with `Epsilean.` belongs to the model of the running code, in `Proofs/`.

The last command fails the build if a claim uses any axiom but Lean's three standard ones.
-/

open MeasureTheory ProbabilityTheory PrivateRelease.NetMechanism
open scoped NNReal

namespace EpsileanMathlib.Claims

/-! ## The Net mechanism

The numbers are those of Blum, Ligett and Roth, arXiv:1109.2229v1.
-/

/-- Property 3.3, exactly as its public statement has it. On a minimum `α`-net, with a score of
positive sensitivity, the Net mechanism is `ε`-differentially private, and its output laws are
probability measures. -/
theorem property_3_3 {X : Type} [Fintype X] {n : ℕ} (QC : Set (Multiset X → ℝ)) (ε α : ℝ)
    (N : Finset (Database X)) (hN : IsMinNet QC α N) (hsens : 0 < netSens n QC N)
    (hε : 0 < ε) :
    PrivLearn.Generic.IsDP (netMech (n := n) QC ε N) ε ∧
      ∀ z : Fin n → X, IsProbabilityMeasure (netMech QC ε N z) :=
  PrivateRelease.NetMechanism.property_3_3 QC ε α N hN hsens hε

/-- The hypotheses of Property 3.3 are met at every input size, by a net of two databases. -/
theorem property_3_3_example {n : ℕ} (hn : 1 ≤ n) : ∃ N : Finset (Database Bool),
    IsMinNet (countingClass {id}) (1 / 3) N ∧ 0 < netSens n (countingClass {id}) N ∧ N.card = 2 :=
  exists_isMinNet hn

/-- Property 3.4. For queries of sensitivity at most `Δ`, the Net mechanism on a minimum `α`-net is
`(2α, δ)`-useful once `α ≥ (2Δ / ε) ln (card N / δ)`. -/
theorem property_3_4 {X : Type} [Fintype X] {n : ℕ} (hn : 1 ≤ n) (QC : Set (Multiset X → ℝ))
    (ε α δ Δ : ℝ) (N : Finset (Database X)) (hε : 0 < ε) (hδ : 0 < δ) (hδ₁ : δ ≤ 1)
    (hN : IsMinNet QC α N) (hsens : 0 < netSens n QC N)
    (hΔ : ∀ Q ∈ QC, GS (fun z : Fin n → X => Q (inputDB z)) ≤ Δ)
    (bounded : ∀ z : Fin n → X, ∀ D ∈ N,
      BddAbove (Set.range fun Q : QC => |Q.val (inputDB z) - Q.val D.val|))
    (hα : 2 * Δ / ε * Real.log (N.card / δ) ≤ α) : Useful QC (2 * α) δ (netMech (n := n) QC ε N) :=
  netMech_useful hn hε hδ hδ₁ hN.1 hsens hΔ bounded hα

/-- The hypotheses of Property 3.4 are met on 18 records, at `ε = 1`, `α = 1/3` and `δ = 1/2`. -/
theorem property_3_4_example : ∃ (QC : Set (Multiset Bool → ℝ)) (N : Finset (Database Bool)),
    IsMinNet QC (1 / 3) N ∧ 0 < netSens 18 QC N ∧
      (∀ Q ∈ QC, GS (fun z : Fin 18 → Bool => Q (inputDB z)) ≤ 1 / 18) ∧
      (∀ z : Fin 18 → Bool, ∀ D ∈ N,
        BddAbove (Set.range fun Q : QC => |Q.val (inputDB z) - Q.val D.val|)) ∧
      2 * (1 / 18) / 1 * Real.log (N.card / (1 / 2)) ≤ 1 / 3 :=
  exists_useful_net

/-- Theorem 3.10, with 768 for the paper's constant. For counting queries of VC-dimension at most
`d`, and enough records, a minimum `α/2`-net exists, and the Net mechanism on any such net is
`(α, δ)`-useful. -/
theorem theorem_3_10 {X : Type} [Fintype X] (C : Set (X → Bool)) (d n : ℕ) (ε α δ : ℝ)
    (dimension : HasVCDimLE C d) (hd : 1 ≤ d) (hn : 1 ≤ n) (hε : 0 < ε) (hα : 0 < α)
    (half : α ≤ 1 / 2) (hδ : 0 < δ) (hδ₁ : δ ≤ 1)
    (enough : 768 / (ε * α ^ 2 * n) *
      (d * Real.log (Fintype.card X) * Real.log (1 / α) + Real.log (1 / δ)) ≤ α) :
    (∃ N, IsMinNet (countingClass C) (α / 2) N) ∧ ∀ N, IsMinNet (countingClass C) (α / 2) N →
      Useful (countingClass C) α δ (netMech (n := n) (countingClass C) ε N) :=
  netMech_useful_of_dimension dimension hd hn hε hα half hδ hδ₁ enough

/-- The hypotheses of Theorem 3.10 are met by threshold queries, whose VC-dimension is exactly 1.
For every `ε`, `α` and `δ`, some number of records is enough. -/
theorem theorem_3_10_example (cells : ℕ) (ε α δ : ℝ) (hε : 0 < ε) (hα : 0 < α) :
    let C : Set (Fin (cells + 1) → Bool) := {φ | ∃ t : ℕ, φ = fun x => decide (x.val < t)}
    HasVCDimLE C 1 ∧ ¬ HasVCDimLE C 0 ∧ ∃ n : ℕ, 1 ≤ n ∧ 768 / (ε * α ^ 2 * n) *
      ((1 : ℕ) * Real.log (Fintype.card (Fin (cells + 1))) * Real.log (1 / α) + Real.log (1 / δ))
        ≤ α :=
  thresholds_meet_dimension_bound cells hε hα δ

/-- On uniform bytes, the sampler that counts the net draws exactly from `netMech`,
over the set `N` of all databases of `size` records. Some query must not be constant. -/
theorem netCounting_law {cells size n : ℕ} (queries : List (ℕ → Bool)) (hcells : 0 < cells)
    (hsize : 0 < size) (hn : 0 < n)
    (informative : ∃ query ∈ queries, ∃ x y : Fin cells, query x = true ∧ query y = false)
    (N : Finset (Database (Fin cells))) (hN : ∀ D, D ∈ N ↔ D.val.card = size) (ε : ℚ) (hε : 0 < ε)
    (z : Fin n → Fin cells) (last : ℕ) :
    samplerLaw (databaseOf hcells <$> Epsilean.Sampler.selectByCounting (ε / (2 * size))
        (Epsilean.histograms cells size) (Epsilean.netScore queries (Epsilean.inputCells z)) last)
      = netMech (cellQueries cells queries) ε N z :=
  samplerLaw_eq_netMech hcells hsize hn informative hN
    (Epsilean.Sampler.hasLaw_netCounting hcells hsize hε last)

/-- On uniform bytes, the sampler that lists the net draws exactly from `netMech`,
however it groups the histograms, provided that none scores less than the floor of its group. -/
theorem netListing_law {cells size n : ℕ} (queries : List (ℕ → Bool)) (hcells : 0 < cells)
    (hsize : 0 < size) (hn : 0 < n)
    (informative : ∃ query ∈ queries, ∃ x y : Fin cells, query x = true ∧ query y = false)
    (N : Finset (Database (Fin cells))) (hN : ∀ D, D ∈ N ↔ D.val.card = size) (ε : ℚ) (hε : 0 < ε)
    (z : Fin n → Fin cells) (count : ℕ) (group : List ℕ → ℕ) (floor : ℕ → ℕ)
    (grouped : ∀ candidate ∈ Epsilean.histograms cells size, group candidate < count ∧
      floor (group candidate) ≤ Epsilean.netScore queries (Epsilean.inputCells z) candidate) :
    samplerLaw (databaseOf hcells <$> Epsilean.Sampler.selectByListing (ε / (2 * size))
        (Epsilean.histograms cells size) (Epsilean.netScore queries (Epsilean.inputCells z))
        count group floor)
      = netMech (cellQueries cells queries) ε N z :=
  samplerLaw_eq_netMech hcells hsize hn informative hN
    (Epsilean.Sampler.hasLaw_netListing hcells hsize hε grouped)

/-- The set `N` of the two samplers' claims exists: the databases of one size are finitely many. -/
theorem netSampler_example (cells size : ℕ) (hsize : 0 < size) :
    ∃ N : Finset (Database (Fin cells)), ∀ D, D ∈ N ↔ D.val.card = size :=
  exists_sizeNet cells hsize

/-- The samplers' other hypotheses hold of the query "is the first of two cells", with all the
histograms in one group. -/
theorem netSampler_hypotheses_example (size : ℕ) (data : List ℕ) :
    ∃ (queries : List (ℕ → Bool)) (count : ℕ) (group : List ℕ → ℕ) (floor : ℕ → ℕ),
      (∃ query ∈ queries, ∃ x y : Fin 2, query x = true ∧ query y = false) ∧
      ∀ candidate ∈ Epsilean.histograms 2 size, group candidate < count ∧
        floor (group candidate) ≤ Epsilean.netScore queries data candidate :=
  ⟨[(· == 0)], 1, fun _ => 0, fun _ => 0, ⟨_, List.mem_singleton_self _, 0, 1, rfl, rfl⟩,
    fun _ _ => ⟨Nat.one_pos, Nat.zero_le _⟩⟩

/-- Theorem 5.1. Every `ε`-differentially private mechanism from `ℝⁿ` to `ℝ` has an input on which
it returns a `θ`-median with probability zero. -/
theorem theorem_5_1 {n : ℕ} (hn : 1 ≤ n) (ε θ : ℝ) (hθ : θ < 1 / 2) (A : (Fin n → ℝ) → Measure ℝ)
    (total : ∀ z, IsProbabilityMeasure (A z)) (dp : PrivLearn.Generic.IsDP A ε) :
    ∃ z, A z {r | IsMedian θ z r} = 0 :=
  exists_never_median hn hθ total dp

/-- Corollary 5.2. On real data, no `ε`-differentially private mechanism is `(α, δ)`-useful for all
intervals if `α < 1/2`, whatever it outputs. The source asks for `δ < 1/2`, where `δ < 1` is
enough. -/
theorem corollary_5_2 {O : Type*} [MeasurableSpace O] {n : ℕ} (hn : 1 ≤ n) (ε α δ : ℝ)
    (hα : α < 1 / 2) (hδ : δ < 1) (A : (Fin n → ℝ) → Measure O) (answer : O → ℝ → ℝ → ℝ)
    (measurable : ∀ a b, Measurable (answer · a b)) (total : ∀ z, IsProbabilityMeasure (A z))
    (dp : PrivLearn.Generic.IsDP A ε) :
    ∃ z, A z {o | ∀ a b, a ≤ b → |answer o a b - intervalQuery a b z| ≤ α}
      < ENNReal.ofReal (1 - δ) :=
  exists_not_useful hn hα hδ measurable total dp

/-- Always answering zero meets the hypotheses of Theorem 5.1 and Corollary 5.2. Publishing the one
entry of the input is not differentially private. -/
theorem theorem_5_1_example (n : ℕ) :
    PrivLearn.Generic.IsDP (fun _ : Fin n → ℝ => Measure.dirac (0 : ℝ)) 0 ∧
      ∀ ε, ¬ PrivLearn.Generic.IsDP (fun z : Fin 1 → ℝ => Measure.dirac (z 0)) ε :=
  isDP_const_and_not_isDP_dirac n

/-! ## zCDP, for any measures

The numbers are those of Bun and Steinke, arXiv:1605.02065v1.
-/

section

variable {D A B : Type*} [MeasurableSpace A] [MeasurableSpace B]

/-- Adaptive composition, by Lemma 2.3. Under zCDP the costs of `n` rounds add, though each round
sees the outputs before it, and all outputs are published. -/
theorem isZCDP_compose (adj : D → D → Prop) (round : (i : ℕ) → D → Kernel (Fin i → A) A) (ρ : ℕ → ℝ)
    (n : ℕ) (h : ∀ i < n, ∀ history, IsZCDP adj (fun x => round i x history) (ρ i)) :
    IsZCDP adj (adaptiveRounds round n) (∑ i ∈ Finset.range n, ρ i) :=
  isZCDP_adaptiveRounds n h

/-- Lemma 2.3. If `M` is `(ξ, ρ)`-zCDP, and `K` is `(ξ', ρ')`-zCDP on each output of `M`, then
running `K` on the output of `M` is `(ξ + ξ', ρ + ρ')`-zCDP. -/
theorem isZCDP_compose_two (adj : D → D → Prop) (M : D → Measure A) (K : D → Kernel A B)
    (ξ ρ ξ' ρ' : ℝ) (first : IsConcentratedDP adj M ξ ρ)
    (second : ∀ a, IsConcentratedDP adj (fun x => K x a) ξ' ρ') :
    IsConcentratedDP adj (fun x => K x ∘ₘ M x) (ξ + ξ') (ρ + ρ') :=
  first.comp second

/-- Lemma 1.7. Releasing a `ρ`-zCDP and a `ρ'`-zCDP output together is `(ρ + ρ')`-zCDP. -/
theorem isZCDP_pair (adj : D → D → Prop) (M : D → Measure A) (M' : D → Measure B) (ρ ρ' : ℝ)
    (first : IsZCDP adj M ρ) (second : IsZCDP adj M' ρ') :
    IsZCDP adj (fun x => (M x).prod (M' x)) (ρ + ρ') :=
  first.prod second

/-- Lemma 1.8. Processing the output of a `ρ`-zCDP mechanism, even at random, leaves it `ρ`-zCDP. -/
theorem isZCDP_postprocess (adj : D → D → Prop) (M : D → Measure A) (K : Kernel A B)
    [IsMarkovKernel K] (ρ : ℝ) (h : IsZCDP adj M ρ) : IsZCDP adj (fun x => K ∘ₘ M x) ρ :=
  h.postprocess K

/-- Proposition 1.9. Between data sets at most `k` steps apart, a `ρ`-zCDP mechanism is
`k² ρ`-zCDP. -/
theorem isZCDP_group (adj : D → D → Prop) (M : D → Measure A) (ρ : ℝ) (hρ : 0 ≤ ρ) (k : ℕ)
    (h : IsZCDP adj M ρ) : IsZCDP (Within adj k) M (k ^ 2 * ρ) :=
  h.group hρ k

/-- Proposition 1.4. `ε`-DP implies `ε² / 2`-zCDP, when being neighbors is symmetric. -/
theorem isPureDP_isZCDP (adj : D → D → Prop) (symm : ∀ x y, adj x y → adj y x) (M : D → Measure A)
    (ε : ℝ) (h : IsPureDP adj M ε) : IsZCDP adj M (ε ^ 2 / 2) :=
  h.isZCDP symm

/-- Lemma 3.5, and at `ξ = 0` Proposition 1.3. For every `δ > 0`, `(ξ, ρ)`-zCDP implies
`(ξ + ρ + 2 √(ρ log (1 / δ)), δ)`-DP. -/
theorem isZCDP_isApproxDP (adj : D → D → Prop) (M : D → Measure A) (ξ ρ δ : ℝ) (hρ : 0 ≤ ρ)
    (hδ : 0 < δ) (h : IsConcentratedDP adj M ξ ρ) :
    IsApproxDP adj M (ξ + ρ + 2 * √(ρ * Real.log (1 / δ))) δ :=
  h.isApproxDP hρ hδ

/-- A mechanism that publishes its input is not `ρ`-zCDP for any `ρ`. -/
theorem not_isZCDP_reveal [MeasurableSingletonClass A] (adj : A → A → Prop) (x y : A)
    (near : adj x y) (differ : x ≠ y) (ρ : ℝ) : ¬ IsZCDP adj Measure.dirac ρ :=
  not_isConcentratedDP_dirac near differ

/-- A mechanism that publishes its input is not `ε`-DP, nor `(ε, δ)`-DP for any `δ < 1`. -/
theorem not_isApproxDP_reveal [MeasurableSingletonClass A] (adj : A → A → Prop) (x y : A)
    (near : adj x y) (differ : x ≠ y) (ε δ : ℝ) (hδ : δ < 1) :
    ¬ IsApproxDP adj Measure.dirac ε δ ∧ ¬ IsPureDP adj Measure.dirac ε :=
  have fails := not_isApproxDP_dirac (ε := ε) near differ hδ
  ⟨fails, fun pure => fails (pure.isApproxDP δ)⟩

end

/-- Randomized response meets all three definitions, and so the hypotheses of each theorem above. It
is `ε`-DP exactly when `ε ≥ log 3`, so it does depend on its input. -/
theorem isZCDP_example : ∃ M : Bool → Measure Bool, (∀ ε, IsPureDP (· ≠ ·) M ε ↔ Real.log 3 ≤ ε) ∧
    IsApproxDP (· ≠ ·) M (Real.log 3) 0 ∧ IsZCDP (· ≠ ·) M (Real.log 3 ^ 2 / 2) :=
  exists_isPureDP.imp fun _ tight =>
    have pure := (tight _).2 le_rfl
    ⟨tight, pure.isApproxDP 0, pure.isZCDP fun _ _ => Ne.symm⟩

/-- Rounds of randomized response meet the hypothesis of `isZCDP_compose`. -/
theorem isZCDP_compose_example : ∃ round : (i : ℕ) → Bool → Kernel (Fin i → Bool) Bool,
    ∀ i history, IsZCDP (· ≠ ·) (fun x => round i x history) (Real.log 3 ^ 2 / 2) :=
  have ⟨M, _, _, concentrated⟩ := isZCDP_example
  ⟨fun _ x => .const _ (M x), fun _ _ => concentrated⟩

/-! ## Real Gaussian noise -/

/-- Lemma 2.4 of Bun and Steinke. The Rényi divergence of order `α` between two Gaussians of
variance `v` is `α (a - b)² / 2v`. -/
theorem gaussian_renyiDiv (a b α : ℝ) (v : ℝ≥0) (hv : v ≠ 0) (hα : 1 < α) :
    renyiDiv α (gaussianReal a v) (gaussianReal b v) = (α * (a - b) ^ 2 / (2 * v) : ℝ) :=
  renyiDiv_gaussianReal hv hα a b

/-- Proposition 1.6 of Bun and Steinke. Gaussian noise of variance `v`, on a real query of
sensitivity `Δ`, gives `Δ² / 2v`-zCDP. -/
theorem gaussian_isZCDP {D : Type*} (adj : D → D → Prop) (f : D → ℝ) (Δ : ℝ) (v : ℝ≥0) (hv : v ≠ 0)
    (sensitivity : ∀ x y, adj x y → |f x - f y| ≤ Δ) :
    IsZCDP adj (fun x => gaussianReal (f x) v) (Δ ^ 2 / (2 * v)) :=
  isZCDP_gaussianReal hv sensitivity

/-- Independent Gaussian noise of variance `v`, on each entry of a vector of L2 sensitivity `Δ`,
gives `Δ² / 2v`-zCDP. This is the upper bound in Lemma 2.5 of Bun and Steinke. -/
theorem gaussianVector_isZCDP {D ι : Type*} [Fintype ι] (adj : D → D → Prop) (f : D → ι → ℝ) (Δ : ℝ)
    (v : ℝ≥0) (hv : v ≠ 0) (sensitivity : ∀ x y, adj x y → ∑ i, (f x i - f y i) ^ 2 ≤ Δ ^ 2) :
    IsZCDP adj (fun x => Measure.pi fun i => gaussianReal (f x i) v) (Δ ^ 2 / (2 * v)) :=
  isZCDP_gaussianVector hv sensitivity

/-- Among reals at most 1 apart, a standard Gaussian around the input is `1/2`-zCDP. -/
theorem gaussian_example :
    IsZCDP (fun x y : ℝ => |x - y| ≤ 1) (fun x => gaussianReal x 1) (1 ^ 2 / (2 * (1 : ℝ≥0))) :=
  isZCDP_gaussianReal one_ne_zero fun _ _ near => near

/-- Among vectors at most 1 apart, standard Gaussian noise on each entry is `1/2`-zCDP. -/
theorem gaussianVector_example (d : ℕ) :
    IsZCDP (fun x y : Fin d → ℝ => ∑ i, (x i - y i) ^ 2 ≤ 1 ^ 2)
      (fun x => Measure.pi fun i => gaussianReal (x i) 1) (1 ^ 2 / (2 * (1 : ℝ≥0))) :=
  isZCDP_gaussianVector one_ne_zero fun _ _ near => near

/-- On points in the unit ball, with one point replaced, `t` rounds of noisy Lloyd with real Gaussian
noise are `(2t/σ² + t/σ'²)`-zCDP. That holds for all the noisy sums and sizes from any first
partition, and for all the centers from a random one. -/
theorem noisyLloyd_isZCDP {n k d : ℕ} [NeZero k] (t : ℕ) (σ σ' : ℝ≥0) (hσ : σ ≠ 0) (hσ' : σ' ≠ 0) :
    (∀ start : Fin n → Fin k, IsZCDP PrivLearn.Generic.Neighbors
      (Lloyd.transcript (d := d) (σ ^ 2) (σ' ^ 2) start t) (2 * t / σ ^ 2 + t / σ' ^ 2)) ∧
    ∀ (starts : Measure (Fin n → Fin k)) [IsProbabilityMeasure starts],
      IsZCDP PrivLearn.Generic.Neighbors (Lloyd.allCenters (d := d) (σ ^ 2) (σ' ^ 2) starts t)
        (2 * t / σ ^ 2 + t / σ' ^ 2) :=
  ⟨fun start => Lloyd.isZCDP_transcript (pow_ne_zero 2 hσ) (pow_ne_zero 2 hσ') start t,
    fun starts _ => Lloyd.isZCDP_allCenters (pow_ne_zero 2 hσ) (pow_ne_zero 2 hσ') starts t⟩

/-- Noisy Lloyd has neighboring inputs, and on these the sums move by the full bound of 2. -/
theorem noisyLloyd_example : ∃ x y : Fin 1 → Lloyd.Point 1, PrivLearn.Generic.Neighbors x y ∧
    ∑ index, (Lloyd.sums (k := 1) x 0 index - Lloyd.sums y 0 index) ^ 2 = 4 :=
  Lloyd.exists_neighbors

/-! ## What runs

`Proofs/` states privacy for its own discrete distributions. `toPMF P` has the masses of such a
distribution, and `law P` is its measure.
-/

section

open Epsilean.Model (Curator Relation Strategy Federation Coordinator)

variable {D Output : Type} [MeasurableSpace Output] [DiscreteMeasurableSpace Output]

/-- A distribution of `Proofs/`, over `ℝ`, is the same thing as a `PMF`. -/
theorem dist_is_PMF {A : Type} : Function.Bijective (toPMF (A := A)) :=
  toPMF_bijective

/-- `ε`-DP, as `Proofs/` defines it, is the measure-theoretic notion. -/
theorem isPureDP_iff (adj : D → D → Prop) (M : D → Epsilean.Dist ℝ Output) (ε : ℝ) :
    IsPureDP adj (fun x => law (M x)) ε ↔ Epsilean.IsPureDP adj M ε :=
  isPureDP_law_iff

/-- `(ε, δ)`-DP, as `Proofs/` defines it, is the measure-theoretic notion. -/
theorem isApproxDP_iff (adj : D → D → Prop) (M : D → Epsilean.Dist ℝ Output) (ε δ : ℝ)
    (hδ : 0 ≤ δ) : IsApproxDP adj (fun x => law (M x)) ε δ ↔ Epsilean.IsApproxDP adj M ε δ :=
  isApproxDP_law_iff hδ

/-- `ρ`-zCDP, as `Proofs/` defines it, is the measure-theoretic notion. -/
theorem isZCDP_iff (adj : D → D → Prop) (M : D → Epsilean.Dist ℝ Output) (ρ : ℝ) :
    IsZCDP adj (fun x => law (M x)) ρ ↔ Epsilean.IsZCDP adj M ρ :=
  isZCDP_law_iff

/-- Whatever an analyst publishes, after questioning a curator that opened with `ρ`, is
`ρ`-zCDP. -/
theorem curator_isZCDP (relation : Relation) (selectionOnly : Bool) (ρ : ℚ) (hρ : 0 ≤ ρ)
    (analyst : Option ℕ → Strategy ℝ Output) :
    IsZCDP relation.Adj
      (fun data => law (Curator.release ⟨relation, ⟨0, ρ⟩, selectionOnly⟩ analyst data)) ρ :=
  isZCDP_law_iff.2 (core_ofRat ρ ▸ Curator.isZCDP relation selectionOnly analyst hρ)

/-- A curator that opened with a pure `ε` gives `ε`-DP. It also gives `ε²/2`-zCDP, and `ε²/8`-zCDP
if it answers only selections. -/
theorem curator_isPureDP (relation : Relation) (selectionOnly : Bool) (ε : ℚ) (hε : 0 ≤ ε)
    (analyst : Option ℕ → Strategy ℝ Output) :
    let M data := law (Curator.release ⟨relation, ⟨ε, 0⟩, selectionOnly⟩ analyst data)
    IsPureDP relation.Adj M ε ∧ IsZCDP relation.Adj M (ε ^ 2 / if selectionOnly then 8 else 2) :=
  core_ofRat ε ▸ (Curator.pure_guarantees relation selectionOnly analyst hε).imp
    isPureDP_law_iff.2 isZCDP_law_iff.2

/-- The compiled curator protects the records from any client that sends any text. What the client
publishes is `ρ`-zCDP for a budget of `ρ`, `ε`-DP for a budget of `ε`, and `(ε + converted, δ)`-DP
for both together. An encoding may drop a record, unless rows are replaced. -/
theorem leanCurator_private {Record : Type} {d : ℕ} (relation : Relation) (ε ρ : ℚ) (hε : 0 ≤ ε)
    (hρ : 0 ≤ ρ) (selectionOnly : Bool) (coins : PMF ℕ)
    (client : ℕ → String → Epsilean.Run.Client Output) (format : Epsilean.Run.Format)
    (encode : Record → Option (Epsilean.Run.Packed d))
    (kept : relation.neighbors = .replace → relation.unit = .row →
      ∀ record, (encode record).isSome) :
    let adj := Epsilean.Run.RecordsAdj relation
    let M records := processLaw ⟨relation, ⟨ε, ρ⟩, selectionOnly⟩
      (Epsilean.Run.Table.encode format encode records) coins client
    (ε = 0 → IsZCDP adj M ρ) ∧
      (ρ = 0 → IsPureDP adj M ε ∧ IsZCDP adj M (ε ^ 2 / if selectionOnly then 8 else 2)) ∧
      ∀ converted δ order : ℚ, 0 ≤ δ → Epsilean.checkConversion ρ converted δ order = true →
        IsApproxDP adj M (ε + converted) δ :=
  processLaw_private relation hε hρ selectionOnly coins client format encode kept

/-- A server chooses queries and their recipients adaptively, and sees every word that the honest
sites send, masked with uniform pads. If at least as many sites are honest as was assumed, all that
the server sees is `ρ`-zCDP, where `ρ` is the budget of any one honest site. -/
theorem federation_isZCDP (federation : Federation) (pad : Epsilean.Dist ℝ UInt64)
    (uniform : pad.IsUniform) (assumed_pos : 0 < federation.assumed)
    (enough : federation.assumed ≤ federation.honest) (server : Coordinator ℝ UInt64 Output)
    (budgets : ℕ → ℚ) (site : ℕ) (lt : site < federation.honest) (hρ : 0 ≤ budgets site) :
    IsZCDP federation.Adj (fun data => law (federation.run pad server budgets data))
      (budgets site) :=
  isZCDP_law_iff.2 <| core_ofRat (budgets site) ▸
    Federation.run_isZCDP uniform assumed_pos enough server budgets lt hρ

/-- There is a uniform distribution on words of 64 bits, as `federation_isZCDP` assumes. -/
theorem federation_example : ∃ pad : Epsilean.Dist ℝ UInt64, pad.IsUniform :=
  Epsilean.exists_isUniform_uInt64

end

end EpsileanMathlib.Claims

open Lean in
run_cmd
  for name in (← getEnv).constants.foldStage2 (fun names name _ => name :: names) [] do
    for used in ← collectAxioms name do
      unless [``propext, ``Classical.choice, ``Quot.sound].contains used do
        throwError "{name} uses the axiom {used}"
