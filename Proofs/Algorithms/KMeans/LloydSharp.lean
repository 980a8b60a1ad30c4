import Proofs.Algorithms.KMeans.Lloyd

/-!
# A sharper bound for the centers of noisy Lloyd

The bound `2t/σ² + t/σ'²` adds two worst cases that cannot occur together. Take the counts and the
sums of one partition. If the replaced row stays in its cluster, the counts do not move, and the
pair costs `2/σ²`. If it changes cluster, the sums move in two orthogonal directions, and the pair
costs `1/σ² + 1/σ'²`. The last counts never reach the centers. So when `σ' ≥ σ`, the centers are
`2t/σ²`-zCDP (`Lloyd.centers_isZCDP_sharp`).
-/

namespace Epsilean.Model

open RowStatistic

/-! ## One partition -/

private theorem l2DistSq_replace (statistic : RowStatistic) (before after : List Row) (a b : Row) :
    l2DistSq (statistic.value (before ++ a :: after)) (statistic.value (before ++ b :: after))
      = sqNorm statistic.size fun i => entry (statistic.contribution a before.length) i
          - entry (statistic.contribution b before.length) i :=
  (sum_zipWith _ length_tabulate length_tabulate).trans <|
    sqNorm_congr fun _ => statistic.entry_value_replace before after a b

/-- A replaced row leaves the counts alone, or else moves the sums by at most `√2 C`. -/
theorem counts_fixed_or_sums_close (centers : List Row) (clipping : Clipping) {x y : Dataset}
    (adj : Adjacent .replace .row x y) :
    let moved (statistic : RowStatistic) :=
      l2DistSq (statistic.value x.flatten) (statistic.value y.flatten)
    moved (clusterCounts (.nearest centers)) ≤ 0 ∨
      moved (clusterSums (.nearest centers) clipping) ≤ 2 * (clipping.bound : Int) ^ 2 := by
  obtain ⟨before, a, b, after, -, first, second⟩ := adj.flatten
  simp only [first, second, l2DistSq_replace]
  by_cases stays : argmin (distances centers a) = argmin (distances centers b)
  · exact .inl (by simp [contribution, Rule.assign, stays])
  have small (row : Row) : sqNorm (clusterSums (.nearest centers) clipping).size _ ≤ _ :=
    inBall_clusterSums (.nearest centers) clipping row before.length
  refine .inr ?_
  rw [sqNorm_sub, sumTo_congr (g := fun _ => 0), sumTo_const]
  · have norms := Int.add_le_add (small a) (small b)
    omega
  · intro i lt
    simp only [contribution, Rule.assign, Option.elim, entry_singleRow lt]
    split <;> simp_all

namespace Lloyd

variable {R : Type} [RealField R] {lloyd : Lloyd R} {x y : Dataset} {α : R}

/-- The noisy counts and the noisy sums of one partition together cost `2/σ²`. -/
theorem exists_partition_costs (valid : lloyd.IsValid) (wider : lloyd.sumsNoise ≤ lloyd.countsNoise)
    (centers : List Row) (adj : Adjacent .replace .row x y) :
    ∃ countsCost sumsCost, countsCost + sumsCost ≤ 2 / lloyd.sumsNoise ∧
      IsZCDP (fun a b => a = x ∧ b = y) (lloyd.noisyCounts (.nearest centers)) countsCost ∧
      IsZCDP (fun a b => a = x ∧ b = y) (lloyd.noisySums (.nearest centers)) sumsCost := by
  have bound_pos : (0 : R) < lloyd.clipping.bound := natCast_pos valid.bound_pos
  have sums_pos := valid.sumsNoise_pos
  have counts_pos := valid.countsNoise_pos
  have onPair {M : Dataset → Dist R (List Int)} {ρ : R} (h : IsZCDP (Adjacent .replace .row) M ρ) :
      IsZCDP (fun a b => a = x ∧ b = y) M ρ := fun _ _ ⟨hx, hy⟩ => hx ▸ hy ▸ h x y adj
  have sensitivity {statistic : RowStatistic} {boundSq : Int}
      (h : l2DistSq (statistic.value x.flatten) (statistic.value y.flatten) ≤ boundSq) :
      HasL2SensitivitySq (fun a b => a = x ∧ b = y) (statistic.value ·.flatten) boundSq := by
    rintro _ _ ⟨rfl, rfl⟩
    exact ⟨length_tabulate.trans length_tabulate.symm, h⟩
  obtain fixed | close := counts_fixed_or_sums_close centers lloyd.clipping adj
  · refine ⟨_, _, ?_, gaussianMechanism_isZCDP counts_pos (sensitivity fixed),
      onPair (noisySums_isZCDP valid nofun)⟩
    rw [Neighbors.terms, intCast_zero]
    exact le_of_eq (by arith [sums_pos, counts_pos])
  · refine ⟨1 / lloyd.sumsNoise, 1 / lloyd.sumsNoise, by arith,
      (onPair (noisyCounts_isZCDP valid centers)).mono ?_,
      (gaussianMechanism_isZCDP (by positivity) (sensitivity close)).mono ?_⟩
    · rw [Neighbors.terms]
      exact (div_le_div_iff (by positivity) sums_pos).2 (by arith [wider])
    · simp only [intCast_pow, intCast_mul, intCast_natCast]
      exact (div_le_div_iff (by positivity) sums_pos).2 (by arith)

/-! ## All the rounds -/

/-- The noisy counts of the clusters around `centers`, then `t` rounds, less their last counts. -/
private noncomputable def resumed (lloyd : Lloyd R) (t : Nat) (centers : List Row)
    (data : Dataset) : Dist R (List Round) :=
  (lloyd.noisyCounts (.nearest centers) data).bind fun counts =>
    (lloyd.rounds t (.nearest centers) counts data).map (·.1)

private theorem rounds_succ (t : Nat) (rule : Rule) (counts : List Int) (data : Dataset) :
    (lloyd.rounds (t + 1) rule counts data).map (·.1)
      = (lloyd.noisySums rule data).bind fun sums =>
        (resumed lloyd t (lloyd.update sums counts) data).map (⟨sums, counts⟩ :: ·) := by
  simp only [rounds, resumed, Dist.map_bind, Dist.map_map]

private theorem resumed_isZCDP (valid : lloyd.IsValid) (wider : lloyd.sumsNoise ≤ lloyd.countsNoise)
    (adj : Adjacent .replace .row x y) (t : Nat) (centers : List Row) :
    IsZCDP (fun a b => a = x ∧ b = y) (resumed lloyd t centers) (2 * t / lloyd.sumsNoise) := by
  induction t generalizing centers with
  | zero =>
    unfold resumed
    simp only [rounds, Dist.map_pure, Dist.bind_const]
    exact (IsZCDP.const _ _).mono (by rw [natCast_zero]; arith)
  | succ t ih =>
    obtain ⟨_, _, together, noisyCounts, noisySums⟩ :=
      exists_partition_costs valid wider centers adj
    unfold resumed
    simp only [rounds_succ]
    refine (noisyCounts.bind fun counts => noisySums.bind fun sums =>
      (ih (lloyd.update sums counts)).map _).mono ?_
    rw [natCast_add, natCast_one]
    arith [together]

/-- Without the last counts, `t` rounds cost `2t/σ²`. -/
theorem rounds_isZCDP_sharp (valid : lloyd.IsValid) (wider : lloyd.sumsNoise ≤ lloyd.countsNoise)
    (t : Nat) (rule : Rule) (counts : List Int) :
    IsZCDP (Adjacent .replace .row) (fun data => (lloyd.rounds t rule counts data).map (·.1))
      (2 * t / lloyd.sumsNoise) := by
  cases t with
  | zero =>
    simp only [rounds]
    exact (IsZCDP.const _ _).mono (by rw [natCast_zero]; arith)
  | succ t =>
    have later (centers : List Row) : IsZCDP (Adjacent .replace .row) (resumed lloyd t centers)
        (2 * t / lloyd.sumsNoise) := fun x y adj =>
      resumed_isZCDP valid wider adj t centers x y ⟨rfl, rfl⟩
    simp only [rounds_succ]
    refine ((noisySums_isZCDP valid fun _ => rfl).bind fun sums =>
      (later (lloyd.update sums counts)).map _).mono (le_of_eq ?_)
    rw [Neighbors.terms]
    arith [valid.sumsNoise_pos]

theorem centers_isZCDP_sharp (valid : lloyd.IsValid) (wider : lloyd.sumsNoise ≤ lloyd.countsNoise)
    (k t : Nat) (keys : Dist R Nat) :
    IsZCDP (Adjacent .replace .row) (lloyd.centers k t keys) (2 * t / lloyd.sumsNoise) := by
  unfold centers fromPartition
  simp only [Dist.map_bind]
  rw [← zero_add (_ / _)]
  refine (IsZCDP.const _ keys).bind fun key x y adj => ?_
  simpa only [clusterCounts_byPosition_eq k key adj, Dist.map_map] using
    (rounds_isZCDP_sharp valid wider t (.byPosition k key) _).map
      (·.map fun round => lloyd.update round.sums round.counts) x y adj

end Lloyd

end Epsilean.Model
