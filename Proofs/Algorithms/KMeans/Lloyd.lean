import Proofs.Mechanisms.Gaussian
import Proofs.Privacy.Composition
import Proofs.Sensitivity.Rows

/-!
# Noisy Lloyd

Each round of Lloyd's algorithm needs the sum and the count of every cluster, and here both get
discrete Gaussian noise. The noise on sums is measured in units of the clipping bound, as if rows
lay in the unit ball. The centers are computed from noisy answers alone, by any function at all.
That covers floating-point arithmetic, and whatever is done to keep a center in range.

The sensitivities hold for every rule, and so for every history: once the earlier answers are fixed,
no other row changes its cluster.

## Main results

* `Lloyd.fromPartition_isZCDP`: under replace-one, `t` rounds cost `2t/σ² + t/σ'²`.
* `Lloyd.fromPartition_calibrated`: so `σ² = σ'² = 3t/ρ` gives `ρ`-zCDP.
* `Lloyd.centers_isZCDP`: the centers are post-processing.
* `Lloyd.fromCenters_isZCDP`: from public centers, with every count noised, under either relation.
-/

namespace Epsilean.Model

open RowStatistic

/-- The public parameters of noisy Lloyd. -/
structure Lloyd (R : Type) where
  /-- How rows are clipped. -/
  clipping : Clipping
  /-- `σ²`: the noise on the sums, in units of the clipping bound. -/
  sumsNoise : R
  /-- `σ'²`: the noise on the counts. -/
  countsNoise : R
  /-- The next centers, given the sum and the count of each cluster. -/
  update : (sums counts : List Int) → List Row

/-- The usual update: each center is `sum / max 1 count`, rounded down to the lattice. -/
def divideByCounts (width : Nat) (sums counts : List Int) : List Row :=
  counts.mapIdx fun j count => tabulate width fun c => entry sums (j * width + c) / max 1 count

/-- What is learned about one partition of the rows. -/
structure Round where
  /-- The sum of each cluster. -/
  sums : List Int
  /-- The count of each cluster. -/
  counts : List Int

namespace Lloyd

variable {R : Type} [RealField R] (lloyd : Lloyd R)

noncomputable section

/-- The noisy sum of each cluster. -/
def noisySums (rule : Rule) : Dataset → Dist R (List Int) :=
  gaussianMechanism (fun data => (clusterSums rule lloyd.clipping).value data.flatten)
    (lloyd.sumsNoise * (lloyd.clipping.bound : R) ^ 2)

/-- The noisy count of each cluster. -/
def noisyCounts (rule : Rule) : Dataset → Dist R (List Int) :=
  gaussianMechanism (fun data => (clusterCounts rule).value data.flatten) lloyd.countsNoise

/-- `t` rounds from the clusters of `rule`, whose `counts` are known. A round takes noisy sums,
moves the centers, and takes noisy counts of the new clusters. The result has each round's sums with
the counts that divided them, and then the last counts. -/
def rounds : (t : Nat) → Rule → (counts : List Int) → Dataset → Dist R (List Round × List Int)
  | 0, _, counts, _ => .pure ([], counts)
  | t + 1, rule, counts, data =>
    (lloyd.noisySums rule data).bind fun sums =>
      let nearest := Rule.nearest (lloyd.update sums counts)
      (lloyd.noisyCounts nearest data).bind fun next =>
        (rounds t nearest next data).map fun (later, last) => (⟨sums, counts⟩ :: later, last)

/-- Noisy Lloyd from a random partition into `k` clusters, whose counts are exact. -/
def fromPartition (k t : Nat) (keys : Dist R Nat) (data : Dataset) :
    Dist R (List Round × List Int) :=
  keys.bind fun key =>
    let partition := Rule.byPosition k key
    lloyd.rounds t partition ((clusterCounts partition).value data.flatten) data

/-- The centers after each round of `fromPartition`. -/
def centers (k t : Nat) (keys : Dist R Nat) (data : Dataset) : Dist R (List (List Row)) :=
  (lloyd.fromPartition k t keys data).map fun (rounds, _) =>
    rounds.map fun round => lloyd.update round.sums round.counts

/-- Noisy Lloyd from public centers. Every count has noise. -/
def fromCenters : (t : Nat) → (start : List Row) → Dataset → Dist R (List Round)
  | 0, _, _ => .pure []
  | t + 1, start, data =>
    (lloyd.noisyCounts (.nearest start) data).bind fun counts =>
      (lloyd.noisySums (.nearest start) data).bind fun sums =>
        (fromCenters t (lloyd.update sums counts) data).map (⟨sums, counts⟩ :: ·)

end

/-- The clipping bound and both noises are positive. -/
structure IsValid : Prop where
  bound_pos : 0 < lloyd.clipping.bound
  sumsNoise_pos : 0 < lloyd.sumsNoise
  countsNoise_pos : 0 < lloyd.countsNoise

variable {lloyd} {neighbors : Neighbors} {rule : Rule}

/-! ## One answer -/

/-- The sums have sensitivity 1 under add/remove and 2 under replace-one. -/
theorem noisySums_isZCDP (valid : lloyd.IsValid)
    (sound : rule.usesPosition = true → neighbors = .replace) :
    IsZCDP (Adjacent neighbors .row) (lloyd.noisySums rule)
      ((neighbors.terms : R) ^ 2 / (2 * lloyd.sumsNoise)) := by
  have bound_pos : (0 : R) < lloyd.clipping.bound := natCast_pos valid.bound_pos
  have noise_pos := valid.sumsNoise_pos
  refine (gaussianMechanism_isZCDP (by positivity)
    (clusterSums_sensitivity neighbors rule lloyd.clipping sound)).mono ?_
  simp only [intCast_pow, intCast_mul, intCast_natCast]
  exact (div_le_div_iff (by positivity) (by positivity)).2 (by arith)

/-- The counts have sensitivity 1 under add/remove and `√2` under replace-one. -/
theorem noisyCounts_isZCDP (valid : lloyd.IsValid) (centers : List Row) :
    IsZCDP (Adjacent neighbors .row) (lloyd.noisyCounts (.nearest centers))
      ((neighbors.terms : R) / (2 * lloyd.countsNoise)) :=
  intCast_natCast (α := R) neighbors.terms ▸ gaussianMechanism_isZCDP valid.countsNoise_pos
    (clusterCounts_sensitivity neighbors (.nearest centers) nofun).1

/-! ## From a random partition -/

theorem rounds_isZCDP (valid : lloyd.IsValid) (t : Nat) (rule : Rule) (counts : List Int) :
    IsZCDP (Adjacent .replace .row) (lloyd.rounds t rule counts)
      (2 * t / lloyd.sumsNoise + t / lloyd.countsNoise) := by
  induction t generalizing rule counts with
  | zero => exact (IsZCDP.const _ _).mono (by rw [natCast_zero]; arith)
  | succ t ih =>
    refine ((noisySums_isZCDP valid fun _ => rfl).bind fun sums =>
      (noisyCounts_isZCDP valid (lloyd.update sums counts)).bind fun next =>
        (ih _ next).map _).mono ?_
    refine le_of_eq ?_
    rw [Neighbors.terms]
    arith [valid.sumsNoise_pos, valid.countsNoise_pos]

/-- A partition by position does not look at the rows, so replacing one leaves its counts alone. -/
theorem clusterCounts_byPosition_eq (k key : Nat) {x y : Dataset}
    (adj : Adjacent .replace .row x y) :
    (clusterCounts (.byPosition k key)).value x.flatten
      = (clusterCounts (.byPosition k key)).value y.flatten := by
  obtain ⟨before, a, b, after, -, first, second⟩ := adj.flatten
  simp only [first, second, value, List.zipIdx_append, List.zipIdx_cons, List.map_append,
    List.map_cons, contribution, Rule.assign]

theorem fromPartition_isZCDP (valid : lloyd.IsValid) (k t : Nat) (keys : Dist R Nat) :
    IsZCDP (Adjacent .replace .row) (lloyd.fromPartition k t keys)
      (2 * t / lloyd.sumsNoise + t / lloyd.countsNoise) := by
  rw [← zero_add (_ + _)]
  refine (IsZCDP.const _ keys).bind fun key x y adj => ?_
  simp only [clusterCounts_byPosition_eq k key adj]
  exact rounds_isZCDP valid t _ _ x y adj

theorem centers_isZCDP (valid : lloyd.IsValid) (k t : Nat) (keys : Dist R Nat) :
    IsZCDP (Adjacent .replace .row) (lloyd.centers k t keys)
      (2 * t / lloyd.sumsNoise + t / lloyd.countsNoise) :=
  (fromPartition_isZCDP valid k t keys).map _

theorem fromPartition_centers_isZCDP (valid : lloyd.IsValid) (k t : Nat) (keys : Dist R Nat) :
    IsZCDP (Adjacent .replace .row) (lloyd.fromPartition k t keys)
        (2 * t / lloyd.sumsNoise + t / lloyd.countsNoise) ∧
      IsZCDP (Adjacent .replace .row) (lloyd.centers k t keys)
        (2 * t / lloyd.sumsNoise + t / lloyd.countsNoise) :=
  ⟨fromPartition_isZCDP valid k t keys, centers_isZCDP valid k t keys⟩

private theorem isValid_of_le {ρ least : R} (bound_pos : 0 < lloyd.clipping.bound) (hρ : 0 < ρ)
    (pos : 0 < least) (sums : least / ρ ≤ lloyd.sumsNoise)
    (counts : least / ρ ≤ lloyd.countsNoise) : lloyd.IsValid :=
  ⟨bound_pos, lt_of_lt_of_le (div_pos pos hρ) sums, lt_of_lt_of_le (div_pos pos hρ) counts⟩

private theorem div_le_of_div_le {ρ least noise : R} (hρ : 0 < ρ) (pos : 0 < noise)
    (h : least / ρ ≤ noise) : least / noise ≤ ρ :=
  (div_le_iff pos).2 (mul_comm noise ρ ▸ (div_le_iff hρ).1 h)

/-- Noise of at least `3t/ρ` on both sums and counts gives `ρ`-zCDP. -/
theorem fromPartition_calibrated {t : Nat} {ρ : R} (bound_pos : 0 < lloyd.clipping.bound)
    (ht : 0 < t) (hρ : 0 < ρ) (sums : 3 * t / ρ ≤ lloyd.sumsNoise)
    (counts : 3 * t / ρ ≤ lloyd.countsNoise) (k : Nat) (keys : Dist R Nat) :
    IsZCDP (Adjacent .replace .row) (lloyd.fromPartition k t keys) ρ := by
  have rounds_pos : (0 : R) < t := natCast_pos ht
  have valid := isValid_of_le bound_pos hρ (by positivity) sums counts
  refine (fromPartition_isZCDP valid k t keys).mono ?_
  arith [div_le_of_div_le hρ valid.sumsNoise_pos sums,
    div_le_of_div_le hρ valid.countsNoise_pos counts]

/-! ## From public centers -/

theorem fromCenters_isZCDP (valid : lloyd.IsValid) (neighbors : Neighbors) (t : Nat)
    (start : List Row) :
    IsZCDP (Adjacent neighbors .row) (lloyd.fromCenters t start)
      (t * ((neighbors.terms : R) ^ 2 / (2 * lloyd.sumsNoise)
        + neighbors.terms / (2 * lloyd.countsNoise))) := by
  induction t generalizing start with
  | zero => exact (IsZCDP.const _ _).mono (by rw [natCast_zero]; arith)
  | succ t ih =>
    exact ((noisyCounts_isZCDP valid start).bind fun counts =>
      (noisySums_isZCDP (rule := .nearest start) valid nofun).bind fun sums =>
        (ih (lloyd.update sums counts)).map _).mono (by rw [natCast_add, natCast_one]; arith)

theorem fromCenters_addRemove_isZCDP (valid : lloyd.IsValid) (t : Nat) (start : List Row) :
    IsZCDP (Adjacent .addRemove .row) (lloyd.fromCenters t start)
      (t / (2 * lloyd.sumsNoise) + t / (2 * lloyd.countsNoise)) :=
  (fromCenters_isZCDP valid .addRemove t start).mono (by rw [Neighbors.terms, natCast_one]; arith)

/-- Under add/remove, noise of at least `t/ρ` on both sums and counts gives `ρ`-zCDP. -/
theorem fromCenters_calibrated {t : Nat} {ρ : R} (bound_pos : 0 < lloyd.clipping.bound)
    (ht : 0 < t) (hρ : 0 < ρ) (sums : t / ρ ≤ lloyd.sumsNoise)
    (counts : t / ρ ≤ lloyd.countsNoise) (start : List Row) :
    IsZCDP (Adjacent .addRemove .row) (lloyd.fromCenters t start) ρ := by
  have valid := isValid_of_le bound_pos hρ (natCast_pos ht) sums counts
  refine (fromCenters_addRemove_isZCDP valid t start).mono ?_
  have halve (noise : R) : t / (2 * noise) = t / noise / 2 := by arith
  rw [halve, halve]
  arith [div_le_of_div_le hρ valid.sumsNoise_pos sums,
    div_le_of_div_le hρ valid.countsNoise_pos counts]

theorem calibrated {t : Nat} {ρ : R} (bound_pos : 0 < lloyd.clipping.bound) (ht : 0 < t)
    (hρ : 0 < ρ) :
    (3 * t / ρ ≤ lloyd.sumsNoise → 3 * t / ρ ≤ lloyd.countsNoise → ∀ k keys,
        IsZCDP (Adjacent .replace .row) (lloyd.fromPartition k t keys) ρ) ∧
      (t / ρ ≤ lloyd.sumsNoise → t / ρ ≤ lloyd.countsNoise → ∀ start,
        IsZCDP (Adjacent .addRemove .row) (lloyd.fromCenters t start) ρ) :=
  ⟨fromPartition_calibrated bound_pos ht hρ, fromCenters_calibrated bound_pos ht hρ⟩

end Lloyd

end Epsilean.Model
