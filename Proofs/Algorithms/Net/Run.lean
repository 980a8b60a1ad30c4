import Proofs.Algorithms.Net.Sensitivity
import Proofs.Mechanisms.Exponential

/-!
# The Net mechanism, as it runs

Nobody can compute a minimum net or the exact sensitivity. `netRun` takes any public nonempty net
and a bound `Δ` on the sensitivity. `netHistogram` is the case that the Python code samples: every
histogram of one size, the integer score, and `Δ = 1 / n`.

## Main results

* `toMeasure_netRun`: `netRun` is the source's mechanism at `ε * netSens / Δ`.
* `map_netHistogram`: `netHistogram` is `netRun`.
* `netHistogram_eq_netMech`: it is the source's mechanism on that net, at exactly `ε`.
-/

namespace Epsilean

variable {R : Type} [RealField R] {X : Type} {n cells size : Nat}

/-- The Net mechanism over any nonempty `N`, calibrated to a sensitivity of `Δ`. -/
noncomputable def netRun (QC : Set (Multiset X → R)) (ε Δ : R) (N : Finset (Database X))
    (nonempty : N.toList ≠ []) : (Fin n → X) → Dist R (Database X) :=
  exponentialMechanism N.toList nonempty (ε / (2 * Δ)) fun z D => -netQuality QC z D

/-- Picks among all the histograms of `size` records, with weight `exp (-ε * score / (2 * size))`.
The input lists the cell of each row. -/
noncomputable def netHistogram (queries : List CellQuery) (hcells : 0 < cells) (size : Nat)
    (ε : R) : List Nat → Dist R (List Nat) :=
  exponentialMechanism (histograms cells size) (histograms_ne_nil hcells size) (ε / (2 * size))
    fun data candidate => (netScore queries data candidate : R)

/-- Queries on cells, as a class of predicates on the universe `Fin cells`. -/
def cellClass (cells : Nat) (queries : List CellQuery) : Set (Fin cells → Bool) :=
  fun φ => ∃ query ∈ queries, (query ·.val) = φ

/-! ## From `netRun` to the source's mechanism -/

section

variable {QC : Set (Multiset X → R)} {ε Δ : R} {N : Finset (Database X)}

theorem netMech_eq_toMeasure (nonempty : N.toList ≠ []) (z : Fin n → X) :
    netMech QC ε N z = (netRun QC ε (netSens n QC N) N nonempty z).toMeasure := by
  have exponent (D) : ε * netQuality QC z D / (2 * scoreSens N (netQuality (n := n) QC))
      = -(ε / (2 * netSens n QC N) * -netQuality QC z D) := by
    simp only [netSens, div_eq_mul_inv]
    generalize (2 * scoreSens N (netQuality (n := n) QC))⁻¹ = inverse
    arith
  refine congrArg Measure.mk (funext fun D => ?_)
  simp only [exponent, netRun]
  split
  next mem => rw [mass_exponentialMechanism_of_nodup N.nodup z mem]
  next absent => rw [mass_exponentialMechanism_of_not_mem z absent, ofReal_zero]

/-- Calibrating to `Δ` in place of the exact sensitivity only rescales `ε`. -/
theorem toMeasure_netRun (nonempty : N.toList ≠ []) (hsens : 0 < netSens n QC N) (hΔ : 0 < Δ)
    (z : Fin n → X) :
    (netRun QC ε Δ N nonempty z).toMeasure = netMech QC (ε * netSens n QC N / Δ) N z := by
  have rate : ε * netSens n QC N / Δ / (2 * netSens n QC N) = ε / (2 * Δ) := by
    arith [ne_of_gt hsens, ne_of_gt hΔ]
  rw [netMech_eq_toMeasure nonempty, netRun, netRun, rate]

theorem netRun_eq_netMech (nonempty : N.toList ≠ []) (hε : 0 < ε) (hsens : 0 < netSens n QC N)
    (hΔ : netSens n QC N ≤ Δ) :
    0 < ε * netSens n QC N / Δ ∧ ε * netSens n QC N / Δ ≤ ε ∧ ∀ z : Fin n → X,
      (netRun QC ε Δ N nonempty z).toMeasure = netMech QC (ε * netSens n QC N / Δ) N z :=
  have positive := lt_of_lt_of_le hsens hΔ
  ⟨by positivity, (div_le_iff positive).2 (mul_le_mul_of_nonneg_left hΔ (le_of_lt hε)),
    toMeasure_netRun nonempty hsens positive⟩

end

/-! ## From `netHistogram` to `netRun` -/

theorem abs_div_sub_div_eq_scaledError (hn : 0 < n) (hsize : 0 < size) (actual offered : Nat) :
    |(actual : R) / n - (offered : R) / size|
      = (scaledError n size actual offered : R) / (n * size) := by
  have rows := natCast_pos (R := R) hn
  have records := natCast_pos (R := R) hsize
  rw [scaledError, natCast_natAbs, div_eq_mul_inv (abs _),
    ← abs_of_nonneg (a := ((n : R) * size)⁻¹) (by positivity), ← abs_mul,
    Lean.Grind.Ring.intCast_sub, Lean.Grind.Ring.intCast_natCast, Lean.Grind.Ring.intCast_natCast,
    Lean.Grind.Semiring.natCast_mul, Lean.Grind.Semiring.natCast_mul]
  exact congrArg abs (by arith [ne_of_gt rows, ne_of_gt records])

/-- The score, divided by `n * size`, is the least bound on the errors of all the queries. -/
theorem netScore_div_le_iff {queries : List CellQuery} {data candidate : List Nat} {α : R}
    (hn : 0 < data.length) (hsize : 0 < size) (mem : candidate ∈ histograms cells size)
    (hα : 0 ≤ α) :
    (netScore queries data candidate : R) / (data.length * size) ≤ α ↔ ∀ query ∈ queries,
      |(data.countP query : R) / data.length - (histogramCount query candidate : R) / size|
        ≤ α := by
  obtain ⟨-, rfl⟩ := mem_histograms.1 mem
  have scale := mul_pos (natCast_pos (R := R) hn) (natCast_pos hsize)
  simp only [abs_div_sub_div_eq_scaledError hn hsize, div_le_iff scale]
  induction queries with
  | nil =>
    exact iff_of_true (by rw [netScore, List.foldr_nil]; arith [mul_nonneg hα (le_of_lt scale)])
      (by simp)
  | cons query queries ih =>
    have max_le (a b : Nat) (c : R) : ((max a b : Nat) : R) ≤ c ↔ (a : R) ≤ c ∧ (b : R) ≤ c := by
      obtain h | h := Nat.le_total a b
      · rw [Nat.max_eq_right h]; arith [(natCast_le (R := R)).2 h]
      · rw [Nat.max_eq_left h]; arith [(natCast_le (R := R)).2 h]
    rw [List.forall_mem_cons]
    exact (max_le ..).trans (and_congr_right fun _ => ih)

/-- The integer score is `n * size` times the source's largest error. -/
theorem neg_netQuality_toDatabase (queries : List CellQuery) (hn : 0 < n) (hsize : 0 < size)
    (z : Fin n → Fin cells) {candidate : List Nat} (mem : candidate ∈ histograms cells size) :
    -netQuality (countingClass (cellClass cells queries)) z (toDatabase hsize candidate mem)
      = (netScore queries (inputCells z) candidate : R) / (n * size) := by
  have errors {α : R} (hα : 0 ≤ α) :
      (netScore queries (inputCells z) candidate : R) / (n * size) ≤ α ↔ ∀ query ∈ queries,
        |countQ (query ·.val) (inputDB z) - countQ (query ·.val) (histogramDB cells candidate)|
          ≤ α := by
    simpa only [countQ, length_inputCells, card_inputDB, card_histogramDB mem, countP_inputDB,
      countP_histogramDB _ (mem_histograms.1 mem).1]
      using netScore_div_le_iff (data := inputCells z) (queries := queries) (by simpa) hsize mem hα
  have nonneg : (0 : R) ≤ (netScore queries (inputCells z) candidate : R) / (n * size) := by
    positivity
  refine le_antisymm (neg_netQuality_le ?_ nonneg) ((errors ?_).2 fun query hquery => ?_)
  · exact forall_mem_countingClass.2 fun _ ⟨query, hquery, hφ⟩ =>
      hφ ▸ (errors nonneg).1 (le_refl _) query hquery
  · arith [netQuality_nonpos (R := R) (countingClass (cellClass cells queries)) z
      (toDatabase hsize candidate mem)]
  · exact abs_sub_le_neg_netQuality (D := toDatabase hsize candidate mem)
      (hasBoundedError_countingClass ..) ⟨_, ⟨query, hquery, rfl⟩, rfl⟩

theorem sizeNet_ne_nil (hcells : 0 < cells) (hsize : 0 < size) :
    (sizeNet cells hsize).toList ≠ [] :=
  mt List.pmap_eq_nil_iff.1 (histograms_ne_nil hcells size)

private theorem listSum_pmap {A B : Type} {p : A → Prop} {k : ∀ a, p a → B} {f : B → R} {g : A → R}
    (same : ∀ a h, f (k a h) = g a) (l : List A) (all : ∀ a ∈ l, p a) :
    listSum f (l.pmap k all) = listSum g l := by
  induction l <;> simp [*]

/-- Read as multisets, the outputs of `netHistogram` have the law of `netRun` at `Δ = 1 / n`. -/
theorem map_netHistogram (queries : List CellQuery) (hcells : 0 < cells) (hsize : 0 < size)
    (hn : 0 < n) (ε : R) (z : Fin n → Fin cells) :
    (netHistogram queries hcells size ε (inputCells z)).map (histogramDB cells)
      = (netRun (countingClass (cellClass cells queries)) ε (1 / n) (sizeNet cells hsize)
          (sizeNet_ne_nil hcells hsize) z).map Subtype.val := by
  have exponent (candidate) (mem : candidate ∈ histograms cells size) :
      ε / (2 * (1 / n)) *
          -netQuality (countingClass (cellClass cells queries)) z (toDatabase hsize candidate mem)
        = ε / (2 * size) * (netScore queries (inputCells z) candidate : R) := by
    rw [neg_netQuality_toDatabase queries hn]
    generalize (netScore queries (inputCells z) candidate : R) = score
    arith [ne_of_gt (natCast_pos (R := R) hn), ne_of_gt (natCast_pos (R := R) hsize)]
  refine Dist.ext fun records => Eq.symm ?_
  simp only [Dist.mass_map, netHistogram, netRun, exponentialMechanism, Dist.prob_weighted]
  congr 1 <;> refine listSum_pmap (fun candidate mem => ?_) _ _ <;> rw [exponent]
  rfl

/-- Unless every query is constant, the bound `1 / n` is the exact sensitivity on this net. -/
theorem netSens_sizeNet {queries : List CellQuery} (hsize : 0 < size) (hn : 0 < n)
    (informative : ∃ query ∈ queries, ∃ x y : Fin cells, query x = true ∧ query y = false) :
    netSens n (countingClass (cellClass cells queries)) (sizeNet cells hsize) = (1 / n : R) :=
  have ⟨query, mem, x, _, hx, hy⟩ := informative
  le_antisymm (netSens_countingClass_le hn _ _) <|
    le_netSens_countingClass (φ := (query ·.val)) (D := ⟨.ofList (.replicate size x), by simpa⟩)
      hn ⟨query, mem, rfl⟩ hx hy (mem_sizeNet.2 (by simp)) rfl

/-- The integer mechanism is the source's, over the databases of one size, at the same `ε`. -/
theorem netHistogram_eq_netMech {queries : List CellQuery} (hcells : 0 < cells) (hsize : 0 < size)
    (hn : 0 < n)
    (informative : ∃ query ∈ queries, ∃ x y : Fin cells, query x = true ∧ query y = false)
    (ε : R) (z : Fin n → Fin cells) (S : Multiset (Fin cells) → Prop) :
    ofReal ((netHistogram queries hcells size ε (inputCells z)).prob (S <| histogramDB cells ·))
      = (netMech (countingClass (cellClass cells queries)) ε (sizeNet cells hsize) z).of
          (S ·.val) := by
  rw [netMech_eq_toMeasure (sizeNet_ne_nil hcells hsize), netSens_sizeNet hsize hn informative,
    Dist.toMeasure_of, ← Dist.prob_map, map_netHistogram queries hcells hsize hn, Dist.prob_map]

end Epsilean
