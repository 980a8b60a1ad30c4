import Proofs.Mechanisms.Net.ErrorBound
import Proofs.Mechanisms.Net.Examples
import Proofs.Mechanisms.Net.LowerBound
import Proofs.Mechanisms.Net.Mixture

namespace Epsilean.Claims

/-! ## The Net mechanism: privacy

The numbered results are those of Blum, Ligett and Roth, arXiv:1109.2229v1. Their definitions are in
`Proofs/Mechanisms/Net/Definitions.lean`, and the forms that run are in `Run.lean` beside it.
-/

/-- Property 3.3. On a minimum `α`-net, with a score of positive sensitivity, the Net mechanism is
`ε`-differentially private, and each of its output laws has total mass one. -/
theorem property_3_3 {R : Type} [RealField R] {X : Type} [Fintype X] {n : Nat}
    (QC : Set (Multiset X → R)) (ε α : R) (N : Finset (Database X)) (_hN : IsMinNet QC α N)
    (hsens : 0 < netSens n QC N) (hε : 0 < ε) :
    IsDP (netMech (n := n) QC ε N) ε ∧
      ∀ z : Fin n → X, IsProbabilityMeasure (netMech QC ε N z) :=
  netMech_isDP hsens hε

/-- The hypotheses of Property 3.3 can be met at every input size, by a net of two databases. -/
theorem property_3_3_nonvacuous {R : Type} [RealField R] {n : Nat} (hn : 1 ≤ n) :
    ∃ (QC : Set (Multiset Bool → R)) (α : R) (N : Finset (Database Bool)),
      IsMinNet QC α N ∧ 0 < netSens n QC N ∧ N.card = 2 :=
  exists_isMinNet_netSens_pos hn

/-- The Net mechanism is `ε`-differentially private over any nonempty public net, when calibrated to
any positive bound `Δ` on the sensitivity of its score. -/
theorem netRun_isPureDP {R : Type} [RealField R] {X : Type} [Fintype X] {n : Nat}
    (QC : Set (Multiset X → R)) (ε Δ : R) (N : Finset (Database X)) (nonempty : N.toList ≠ [])
    (hε : 0 ≤ ε) (hΔ : 0 < Δ) (hsens : netSens n QC N ≤ Δ) :
    IsPureDP DifferInOne (netRun (n := n) QC ε Δ N nonempty) ε :=
  Epsilean.netRun_isPureDP nonempty hε hΔ hsens

/-- Calibrated to a bound `Δ`, it is the mechanism of Property 3.3 at an `ε` that is no larger. -/
theorem netRun_eq_netMech {R : Type} [RealField R] {X : Type} {n : Nat}
    (QC : Set (Multiset X → R)) (ε Δ : R) (N : Finset (Database X)) (nonempty : N.toList ≠ [])
    (hε : 0 < ε) (hsens : 0 < netSens n QC N) (hΔ : netSens n QC N ≤ Δ) :
    0 < ε * netSens n QC N / Δ ∧ ε * netSens n QC N / Δ ≤ ε ∧ ∀ z : Fin n → X,
      (netRun QC ε Δ N nonempty z).toMeasure = netMech QC (ε * netSens n QC N / Δ) N z :=
  Epsilean.netRun_eq_netMech nonempty hε hsens hΔ

/-- Adding, removing or replacing one row moves the integer score of a candidate histogram by at
most the number of records in the candidate. -/
theorem netScore_sensitivity (queries : List CellQuery) (candidate : List Nat)
    (neighbors : Model.Neighbors) (data data' : List Nat) (h : neighbors.Differ data data') :
    ((netScore queries data candidate : Int) - netScore queries data' candidate).natAbs
      ≤ candidate.sum :=
  Epsilean.netScore_sensitivity queries candidate h

/-- Picking among all histograms of `size` records, with weight `exp (-ε * score / (2 * size))`, is
`ε`-differentially private under replace-one and under add/remove. -/
theorem netHistogram_isPureDP {R : Type} [RealField R] (queries : List CellQuery)
    {cells size : Nat} (hcells : 0 < cells) (hsize : 0 < size) (ε : R) (hε : 0 ≤ ε)
    (neighbors : Model.Neighbors) :
    IsPureDP neighbors.Differ (netHistogram queries hcells size ε) ε :=
  Epsilean.netHistogram_isPureDP queries hcells hsize hε neighbors

/-- Unless every query is constant, that integer mechanism gives every set of databases the same
probability as `netMech` does at the same `ε`, over the net of all databases of `size` records. -/
theorem netHistogram_eq_netMech {R : Type} [RealField R] (queries : List CellQuery)
    {cells size n : Nat} (hcells : 0 < cells) (hsize : 0 < size) (hn : 0 < n)
    (informative : ∃ query ∈ queries, ∃ x y : Fin cells, query x = true ∧ query y = false)
    (ε : R) (z : Fin n → Fin cells) (S : Multiset (Fin cells) → Prop) :
    ofReal ((netHistogram queries hcells size ε (inputCells z)).prob (S <| histogramDB cells ·))
      = (netMech (countingClass (cellClass cells queries)) ε (sizeNet cells hsize) z).of
          (S ·.val) :=
  Epsilean.netHistogram_eq_netMech hcells hsize hn informative ε z S

/-! ## The Net mechanism: accuracy -/

/-- Observation 2.4. On `n` records, a counting query has sensitivity at most `1 / n`. -/
theorem observation_2_4 {R : Type} [RealField R] {X : Type} (φ : X → Bool) (n : Nat) (hn : 1 ≤ n) :
    globalSens (fun z : Fin n → X => (countQ φ (inputDB z) : R)) ≤ 1 / n :=
  globalSens_countQ_le φ hn

/-- Property 3.4. For queries of sensitivity at most `Δ`, the Net mechanism on a minimum `α`-net is
`(2α, δ)`-useful once `α ≥ (2Δ / ε) ln (card N / δ)`. -/
theorem property_3_4 {R : Type} [RealField R] {X : Type} [Fintype X] {n : Nat} (hn : 1 ≤ n)
    (QC : Set (Multiset X → R)) (ε α δ Δ : R) (N : Finset (Database X)) (hε : 0 < ε) (hδ : 0 < δ)
    (hδ₁ : δ ≤ 1) (hN : IsMinNet QC α N) (hsens : 0 < netSens n QC N)
    (hΔ : ∀ Q ∈ QC, globalSens (fun z : Fin n → X => Q (inputDB z)) ≤ Δ)
    (bounded : ∀ z : Fin n → X, ∀ D ∈ N,
      BddAbove fun Q : { Q // Q ∈ QC } => |Q.val (inputDB z) - Q.val D.val|)
    (hα : 2 * Δ / ε * log (N.card / δ) ≤ α) : IsUseful QC (2 * α) δ (netMech (n := n) QC ε N) :=
  netMech_isUseful hn hε hδ hδ₁ hN.1 hsens hΔ bounded hα

/-- Corollary 3.5. For counting queries, `α ≥ (2 / (ε n)) ln (card N / δ)` is enough. -/
theorem corollary_3_5 {R : Type} [RealField R] {X : Type} [Fintype X] {n : Nat} (hn : 1 ≤ n)
    (C : Set (X → Bool)) (ε α δ : R) (N : Finset (Database X)) (hε : 0 < ε) (hδ : 0 < δ)
    (hδ₁ : δ ≤ 1) (hN : IsMinNet (countingClass C) α N)
    (hα : 2 / (ε * n) * log (N.card / δ) ≤ α) :
    IsUseful (countingClass C) (2 * α) δ (netMech (n := n) (countingClass C) ε N) :=
  netMech_isUseful_countingClass hn hε hδ hδ₁ hN.1 hα

/-- Lemma 3.7. Every database is matched to within `α`, on all of `C`, by one of exactly
`⌈ln (card C) / α²⌉` records. The source asks for three queries, but two are enough. -/
theorem lemma_3_7 {R : Type} [RealField R] {X : Type} (C : Finset (X → Bool)) (α : R)
    (hC : 2 ≤ C.card) (hα : 0 < α) (D : Database X) :
    ∃ D' : Database X, D'.val.card = natCeil (log (C.card : R) / α ^ 2) ∧
      ∀ φ ∈ C, |countQ φ D.val - countQ φ D'.val| ≤ α :=
  exists_close_database C hC hα D

/-- Theorem 3.6. A minimum `α`-net for `C` exists, and has at most
`card X ^ ⌈ln (card C) / α²⌉` members. -/
theorem theorem_3_6 {R : Type} [RealField R] {X : Type} [Fintype X] (C : Finset (X → Bool)) (α : R)
    (hC : 2 ≤ C.card) (hα : 0 < α) :
    (∃ N, IsMinNet (countingClass C.toSet) α N) ∧ ∀ N, IsMinNet (countingClass C.toSet) α N →
      N.card ≤ Fintype.card X ^ natCeil (log (C.card : R) / α ^ 2) :=
  exists_isMinNet_card_le C hC hα

/-- Theorem 3.11, in its explicit form. If `C` shatters `d ≥ 2n` points, every `ε`-differentially
private mechanism that is `(α, δ)`-useful on `n` records has `(1 - δ)(1 - 2α) ≤ e^ε (δ + 2α)`. -/
theorem theorem_3_11 {R : Type} [RealField R] {X : Type} {n d : Nat} (C : Set (X → Bool))
    (point : Fin d → X) (shatters : Shatters C point) (hn : 1 ≤ n) (hd : 2 * n ≤ d) (ε α δ : R)
    (hα : 0 ≤ α) (hδ : 0 ≤ δ) (hδ₁ : δ ≤ 1) (M : (Fin n → X) → Measure R (Database X))
    (total : ∀ z, IsProbabilityMeasure (M z)) (isDP : IsDP M ε)
    (useful : IsUseful (countingClass C) α δ M) :
    (1 - δ) * (1 - 2 * α) ≤ exp ε * (δ + 2 * α) :=
  useful.lower_bound isDP total shatters hn hd hα hδ hδ₁

/-- The error of the net that runs, on `n` rows. With probability at least `1 - β`, every query is
answered to within `α + (2 / (ε n)) ln (card / β)`. Here `card` counts the histograms of `size`
records, and `α` is any of five bounds on the error of the best one. -/
theorem netRun_error_bound {R : Type} [RealField R] (queries : List CellQuery) {cells size : Nat}
    (hcells : 0 < cells) (hsize : 0 < size) (data : List Nat) (hdata : ∀ cell ∈ data, cell < cells)
    (hn : 0 < data.length) (ε α β : R) (hε : 0 < ε) (hβ : 0 < β)
    (hα : (data.length ∣ size ∧ α = 0) ∨
      (queries = thresholdQueries cells ∧ α = 1 / (2 * size)) ∨
      (queries = pointQueries cells ∧ α = 1 / size) ∨
      α = cells / (2 * size) ∨
      (queries ≠ [] ∧ α = sqrt (log (2 * queries.length : R) / (2 * size)))) :
    1 - β ≤ (netHistogram queries hcells size ε data).prob fun output => ∀ query ∈ queries,
      |(data.countP query : R) / data.length - (histogramCount query output : R) / size|
        ≤ α + 2 / (ε * data.length) * log ((binomial (cells + size - 1) size : R) / β) :=
  netHistogram_error_bound hcells hsize hdata hn hε hβ hα

/-! ## The Net mechanism: sampling by counting -/

/-- Let `N t` count the histograms of score at most `t`. Draw a natural number `t` with weight
`N t * exp (-ε * t / (2 * size))`, and then one of those histograms uniformly. Both distributions
exist, and the result has exactly the Net mechanism's law. -/
theorem net_mixture_identity {R : Type} [RealField R] (queries : List CellQuery) {cells size : Nat}
    (hcells : 0 < cells) (hsize : 0 < size) (ε : R) (hε : 0 < ε) (data : List Nat) :
    let N (t : Nat) := (histograms cells size).countP (netScore queries data · ≤ t)
    ∃ (level : Dist R Nat) (total : R) (pick : Nat → Dist R (List Nat)),
      (∀ t : Nat, level.mass t = (N t : R) * exp (-(ε / (2 * size) * t)) / total) ∧
      (∀ t, 0 < N t → ∀ output, (pick t).mass output =
        if output ∈ histograms cells size ∧ netScore queries data output ≤ t
        then 1 / (N t : R) else 0) ∧
      level.bind pick = netHistogram queries hcells size ε data :=
  netHistogram_mixture queries hcells hsize hε data

/-- For threshold queries, the recurrence over lattice paths in a band computes `N t`. -/
theorem thresholds_count_recurrence (cells size : Nat) (data : List Nat) (t : Nat) :
    thresholdsCount cells size data t
      = (histograms cells size).countP (netScore (thresholdQueries cells) data · ≤ t) :=
  thresholdsCount_eq cells size data t

/-- For point queries, the recurrence over compositions in a box computes `N t`. -/
theorem points_count_recurrence (cells size : Nat) (data : List Nat) (t : Nat) :
    pointsCount cells size data t
      = (histograms cells size).countP (netScore (pointQueries cells) data · ≤ t) :=
  pointsCount_eq cells size data t

end Epsilean.Claims
