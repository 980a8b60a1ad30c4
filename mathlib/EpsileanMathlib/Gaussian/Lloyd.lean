import EpsileanMathlib.Gaussian.Mechanism
import EpsileanMathlib.Net.Definitions
import EpsileanMathlib.Privacy.Composition

/-!
# Noisy Lloyd, with real noise

This is the algorithm as its derivation states it: `n` points in the unit ball, `k` clusters, and
neighbors that replace one point. It starts from a partition that does not depend on the points, and
from that partition's exact sizes. Each round then

1. adds Gaussian noise of variance `σ²` to the sum of each cluster;
2. divides that sum by the cluster's last size, or by 1 if that is larger, to get its center;
3. assigns each point to its nearest center;
4. adds Gaussian noise of variance `σ'²` to the size of each new cluster.

A replaced point may change two clusters' sums, which the derivation overlooks. Its bound still
holds.
-/

open MeasureTheory ProbabilityTheory PrivLearn.Generic
open scoped NNReal

namespace EpsileanMathlib.Lloyd

noncomputable section

variable {n k d : ℕ}

/-- A point of `ℝᵈ` whose Euclidean norm is at most 1. -/
abbrev Point (d : ℕ) := { p : Fin d → ℝ // ∑ c, p c ^ 2 ≤ 1 }

/-- One vector of `ℝᵈ` for each of `k` clusters: their sums, or their centers. -/
abbrev Vectors (k d : ℕ) := Fin k × Fin d → ℝ

/-- What one round draws: the noisy sums, and then the noisy sizes. -/
abbrev Round (k d : ℕ) := Vectors k d × (Fin k → ℝ)

/-- The sum of the points in each cluster. -/
def sums (x : Fin n → Point d) (cluster : Fin n → Fin k) : Vectors k d :=
  fun (j, c) => ∑ i, if cluster i = j then (x i).val c else 0

/-- The number of points in each cluster. -/
def sizes (cluster : Fin n → Fin k) (j : Fin k) : ℝ := ∑ i, if cluster i = j then 1 else 0

/-- Each cluster's sum, divided by `max 1 size`. -/
def centers (sum : Vectors k d) (size : Fin k → ℝ) : Vectors k d :=
  fun index => sum index / max 1 (size index.1)

/-- No center is closer to `p`, in the Euclidean distance, than center `j`. -/
def IsNearest (center : Vectors k d) (p : Point d) (j : Fin k) : Prop :=
  ∀ j', ∑ c, (p.val c - center (j, c)) ^ 2 ≤ ∑ c, (p.val c - center (j', c)) ^ 2

/-- The sizes that the next round divides by: the last noisy ones, or at first the exact ones. -/
def lastSizes (start : Fin n → Fin k) : {l : ℕ} → (Fin l → Round k d) → Fin k → ℝ
  | 0, _ => sizes start
  | l + 1, history => (history (Fin.last l)).2

/-- The centers of round `l`, computed from what the rounds drew. -/
def centersAt (start : Fin n → Fin k) {t : ℕ} (history : Fin t → Round k d) (l : Fin t) :
    Vectors k d :=
  centers (history l).1 (lastSizes start fun i : Fin l => history (i.castLE l.2.le))

variable [NeZero k]

open Classical in
/-- The first of the centers that are nearest to `p`. -/
def nearest (center : Vectors k d) (p : Point d) : Fin k :=
  (Finset.univ.filter (IsNearest center p)).min' <|
    (Finite.exists_min fun j => ∑ c, (p.val c - center (j, c)) ^ 2).imp fun _ least =>
      Finset.mem_filter.2 ⟨Finset.mem_univ _, least⟩

/-- The clusters that the next round adds up: those of the last centers, or at first `start`. -/
def lastClusters (start : Fin n → Fin k) (x : Fin n → Point d) :
    {l : ℕ} → (Fin l → Round k d) → Fin n → Fin k
  | 0, _ => start
  | l + 1, history => fun i => nearest (centersAt start history (Fin.last l)) (x i)

/-! ## Every step is measurable -/

theorem measurable_nearest (p : Point d) :
    Measurable fun center : Vectors k d => nearest center p := by
  have isNearest (j) : Measurable fun center : Vectors k d => IsNearest center p j :=
    .forall fun _ => Measurable.le' (by fun_prop) (by fun_prop)
  refine measurable_to_countable' fun j => ?_
  have first (center : Vectors k d) :
      nearest center p = j ↔ IsNearest center p j ∧ ∀ j', IsNearest center p j' → j ≤ j' :=
    (Finset.min'_eq_iff ..).trans (by simp)
  simp only [Set.preimage, Set.mem_singleton_iff, first]
  exact ((isNearest j).and (.forall fun j' => (isNearest j').imp measurable_const)).setOf

omit [NeZero k] in
@[fun_prop] theorem measurable_lastSizes (start : Fin n → Fin k) (l : ℕ) :
    Measurable fun history : Fin l → Round k d => lastSizes start history := by
  cases l <;> simp only [lastSizes] <;> fun_prop

omit [NeZero k] in
theorem measurable_centers : Measurable fun drawn : Round k d => centers drawn.1 drawn.2 := by
  unfold centers
  fun_prop

omit [NeZero k] in
theorem measurable_centersAt (start : Fin n → Fin k) {t : ℕ} (l : Fin t) :
    Measurable fun history : Fin t → Round k d => centersAt start history l :=
  measurable_centers.comp <| .prodMk (by fun_prop) <|
    (measurable_lastSizes start l).comp (by fun_prop)

theorem measurable_lastClusters (start : Fin n → Fin k) (x : Fin n → Point d) : ∀ l,
    Measurable fun history : Fin l → Round k d => lastClusters start x history
  | 0 => measurable_const
  | _ + 1 => measurable_pi_lambda _ fun _ =>
    (measurable_nearest _).comp (measurable_centersAt start _)

/-! ## The algorithm -/

/-- Step 1 of a round, given the rounds before it. -/
def noisySums (v : ℝ≥0) (start : Fin n → Fin k) (l : ℕ) (x : Fin n → Point d) :
    Kernel (Fin l → Round k d) (Vectors k d) where
  toFun history := gaussianVector (sums x (lastClusters start x history)) v
  measurable' := (measurable_of_finite fun cluster => gaussianVector (sums x cluster) v).comp
    (measurable_lastClusters start x l)

/-- Steps 2 to 4 of a round, given the rounds before it and its noisy sums. -/
def noisySizes (v' : ℝ≥0) (start : Fin n → Fin k) (l : ℕ) (x : Fin n → Point d) :
    Kernel ((Fin l → Round k d) × Vectors k d) (Fin k → ℝ) where
  toFun := fun (history, sum) =>
    gaussianVector (sizes fun i => nearest (centers sum (lastSizes start history)) (x i)) v'
  measurable' := (measurable_of_finite fun cluster => gaussianVector (sizes cluster) v').comp <|
    measurable_pi_lambda _ fun i => (measurable_nearest (x i)).comp <|
      measurable_centers.comp <|
        measurable_snd.prodMk ((measurable_lastSizes start l).comp measurable_fst)

/-- The law of all the noisy sums and sizes of `t` rounds, with variances `v` and `v'`. -/
def transcript (v v' : ℝ≥0) (start : Fin n → Fin k) (t : ℕ) :
    (Fin n → Point d) → Measure (Fin t → Round k d) :=
  adaptiveRounds (fun l x => noisySums v start l x ⊗ₖ noisySizes v' start l x) t

/-- The law of the centers of all `t` rounds, when the first partition is drawn from `starts`. -/
def allCenters (v v' : ℝ≥0) (starts : Measure (Fin n → Fin k)) (t : ℕ) (x : Fin n → Point d) :
    Measure (Fin t → Vectors k d) :=
  starts.bind fun start => (transcript v v' start t x).map (centersAt start)

/-! ## Privacy -/

omit [NeZero k] in
/-- Whatever clusters the replaced point leaves and joins, the sums move by at most 2. -/
theorem sums_sensitivity {x y : Fin n → Point d} (near : Neighbors x y) {a b : Fin n → Fin k}
    (rule : ∀ i, x i = y i → a i = b i) : ∑ index, (sums x a index - sums y b index) ^ 2 ≤ 4 := by
  obtain ⟨i, -, same⟩ := near
  have bound (j c) : (sums x a (j, c) - sums y b (j, c)) ^ 2 ≤
      2 * (if a i = j then (x i).val c ^ 2 else 0) + 2 * if b i = j then (y i).val c ^ 2 else 0 := by
    simp only [sums]
    rw [← Finset.sum_sub_distrib, Fintype.sum_eq_single i fun i' other => by
      rw [rule i' (same i' other), same i' other, sub_self]]
    split_ifs <;> nlinarith [sq_nonneg ((x i).val c + (y i).val c), sq_nonneg ((x i).val c),
      sq_nonneg ((y i).val c)]
  rw [Fintype.sum_prod_type_right]
  refine (Finset.sum_le_sum fun c _ => Finset.sum_le_sum fun j _ => bound j c).trans ?_
  simp only [Finset.sum_add_distrib, ← Finset.mul_sum, Finset.sum_ite_eq, Finset.mem_univ, if_true]
  linarith [(x i).2, (y i).2]

omit [NeZero k] in
/-- The sizes move by at most `√2`. -/
theorem sizes_sensitivity {x y : Fin n → Point d} (near : Neighbors x y)
    (assign : Point d → Fin k) :
    ∑ j, (sizes (fun i => assign (x i)) j - sizes (fun i => assign (y i)) j) ^ 2 ≤ 2 := by
  obtain ⟨i, -, same⟩ := near
  have bound (j) : (sizes (fun i => assign (x i)) j - sizes (fun i => assign (y i)) j) ^ 2 ≤
      (if assign (x i) = j then 1 else 0) + if assign (y i) = j then 1 else 0 := by
    rw [sizes, sizes, ← Finset.sum_sub_distrib, Fintype.sum_eq_single i fun i' other => by
      rw [same i' other, sub_self]]
    split_ifs <;> norm_num
  refine (Finset.sum_le_sum fun j _ => bound j).trans ?_
  norm_num [Finset.sum_add_distrib]

theorem exists_neighbors : ∃ x y : Fin 1 → Point 1, Neighbors x y ∧
    ∑ index, (sums (k := 1) x 0 index - sums y 0 index) ^ 2 = 4 := by
  refine ⟨fun _ => ⟨1, by simp⟩, fun _ => ⟨-1, by simp⟩, ⟨0, ?_, by omega⟩, ?_⟩
  · norm_num [funext_iff]
  · norm_num [sums, Fintype.sum_prod_type]

variable {v v' : ℝ≥0}

theorem isZCDP_transcript (hv : v ≠ 0) (hv' : v' ≠ 0) (start : Fin n → Fin k) (t : ℕ) :
    IsZCDP Neighbors (transcript (d := d) v v' start t) (2 * t / v + t / v') := by
  refine (isZCDP_adaptiveRounds (cost := fun _ => 4 / (2 * v) + 2 / (2 * v')) t
    fun l _ history => ?_).mono (le_of_eq ?_)
  swap
  · rw [Finset.sum_const, Finset.card_range, nsmul_eq_mul]
    ring
  have markov (x : Fin n → Point d) : IsMarkovKernel (noisySums v start l x) :=
    ⟨fun _ => inferInstanceAs (IsProbabilityMeasure (gaussianVector _ _))⟩
  have markov' (x : Fin n → Point d) : IsMarkovKernel (noisySizes v' start l x) :=
    ⟨fun _ => inferInstanceAs (IsProbabilityMeasure (gaussianVector _ _))⟩
  have first : IsZCDP Neighbors (noisySums v start l · history) (4 / (2 * v)) :=
    isZCDP_gaussianVector hv fun x y near => sums_sensitivity near fun i same => by
      cases l <;> simp only [lastClusters, same]
  have both := first.compProd (K := fun x => (noisySizes v' start l x).sectR history) fun sum =>
    isZCDP_gaussianVector hv' fun x y near =>
      sizes_sensitivity near (nearest (centers sum (lastSizes start history)))
  simpa only [Kernel.compProd_apply_eq_compProd_sectR, add_zero] using both

theorem isZCDP_allCenters (hv : v ≠ 0) (hv' : v' ≠ 0) (starts : Measure (Fin n → Fin k))
    [IsProbabilityMeasure starts] (t : ℕ) :
    IsZCDP Neighbors (allCenters (d := d) v v' starts t) (2 * t / v + t / v') := by
  have mixed := (IsConcentratedDP.const Neighbors starts).comp
    (K := fun x : Fin n → Point d =>
      .ofFunOfCountable fun start => (transcript v v' start t x).map (centersAt start))
    fun start => (isZCDP_transcript hv hv' start t).map
      (measurable_pi_lambda _ (measurable_centersAt start))
  rwa [zero_add, zero_add] at mixed

end

end EpsileanMathlib.Lloyd
