import Proofs.Sensitivity.Rows

/-!
# The sensitivity, for one row, of statistics that need a whole client

A new row moves the exact mean of its cluster by at most the clipping bound. The means are rounded
down, and that can move each of the `d` coordinates one step further, so the bound grows by `√d`.
-/

namespace Epsilean.Model

open RowStatistic LocalStatistic

variable {neighbors : Neighbors} {P : (Nat → Int) → Prop} {rule : Rule}

theorem LocalStatistic.hasTerms (statistic : LocalStatistic)
    (insert : ∀ before row after, ∃ δ, P δ ∧ ∀ i < statistic.size,
      entry (statistic.value (before ++ row :: after)) i
        = entry (statistic.value (before ++ after)) i + δ i) :
    (Statistic.plain (.overClients statistic)).HasTerms neighbors .row P := by
  rintro _ _ ⟨earlier, first, second, later, differ, rfl, rfl⟩
  refine (Gap.of_insert insert differ).congr fun i (lt : i < statistic.size) => ?_
  simp only [Statistic.value, BaseStatistic.value, entry_total_insert _ _ _ _ lt]
  omega

/-! ## Occupied clusters -/

theorem IsTally.mono {n ones : Nat} {f g : Nat → Int} (h : IsTally n ones g)
    (below : ∀ i < n, 0 ≤ f i ∧ f i ≤ g i) : IsTally n ones f where
  binary i lt := by have := And.intro (below i lt) (h.binary i lt); omega
  sum_le := Int.le_trans (sumTo_le_sumTo fun i lt => (below i lt).2) h.sum_le

theorem occupiedClusters_sensitivity (neighbors : Neighbors) (rule : Rule)
    (sound : rule.usesPosition = false) :
    HasL2SensitivitySq (Adjacent neighbors .row)
        (BaseStatistic.overClients (occupiedClusters rule)).value neighbors.terms ∧
      HasL1Sensitivity (Adjacent neighbors .row)
        (BaseStatistic.overClients (occupiedClusters rule)).value neighbors.terms := by
  refine Nat.mul_one neighbors.terms ▸
    ((occupiedClusters rule).hasTerms fun before row after => ?_).of_tally
  refine ⟨fun j => entry ((occupiedClusters rule).value (before ++ row :: after)) j
    - entry ((occupiedClusters rule).value (before ++ after)) j, ?_,
    fun _ _ => by dsimp only; omega⟩
  have counted := isTally_clusterCounts rule row 0
  refine counted.mono fun j (lt : j < rule.clusters) => ?_
  have binary := counted.binary j lt
  simp only [LocalStatistic.value, entry_tabulate lt,
    entry_value_insert (statistic := clusterCounts rule) sound before after row lt]
  omega

/-! ## Local means -/

/-- How far a rounded mean moves when `count` vectors that add up to `sum` are joined by `new`.
Only the coordinates where `mask` is one are in use. -/
theorem inBall_mean_step {n count bound rounding : Nat} {sum new mask : Nat → Int}
    (hsum : InBall n (count * bound) sum) (hnew : InBall n bound new)
    (hmask : InBall n rounding mask) (unused : ∀ i < n, mask i = 1 ∨ sum i = 0 ∧ new i = 0) :
    InBall n (bound + rounding) fun i =>
      (sum i + new i) / (count + 1) - sum i / max 1 (count : Int) := by
  rcases Nat.eq_zero_or_pos count with rfl | pos
  · exact (hnew.enlarge (by omega)).congr fun i lt => by
      simp [(Nat.zero_mul bound ▸ hsum).eq_zero lt]
  -- Clear both denominators. What is left is the exact step, and the two remainders.
  have exact : InBall n (count * (count + 1) * bound) fun i => count * new i - sum i :=
    ((hnew.smul count).sub hsum).enlarge <| by
      have := Nat.mul_le_mul_right (count * bound) pos
      grind
  have remainders : InBall n (count * (count + 1) * rounding) fun i =>
      (count + 1) * (sum i % count) - count * ((sum i + new i) % (count + 1)) := by
    refine (hmask.smul _).mono fun i lt => ?_
    rcases unused i lt with one | ⟨no_sum, no_new⟩
    · have between (x a b : Int) (ha : 0 < a) (hb : 0 < b) :
          0 ≤ a * (x % b) ∧ a * (x % b) ≤ a * b :=
        ⟨Int.mul_nonneg (by omega) (Int.emod_nonneg x (by omega)),
          Int.mul_le_mul_of_nonneg_left (Int.le_of_lt (Int.emod_lt_of_pos x hb)) (by omega)⟩
      have first := between (sum i) (count + 1) count (by omega) (by omega)
      have second := between (sum i + new i) count (count + 1) (by omega) (by omega)
      rw [Int.mul_comm (count + 1) count] at first
      rw [one, Int.mul_one, Int.natCast_mul, Int.natCast_succ]
      omega
    · simp [no_sum, no_new]
  refine .of_smul (c := count * (count + 1)) (Nat.mul_pos pos (by omega)) ?_
  rw [Nat.mul_add _ bound]
  refine (exact.add remainders).congr fun i _ => ?_
  rw [show max 1 (count : Int) = count by omega, Int.emod_def, Int.emod_def, Int.natCast_mul,
    Int.natCast_succ]
  generalize (sum i + new i) / (count + 1) = after, sum i / count = before
  grind

private theorem entry_clusterCounts {j : Nat} (row : Row) (lt : j < rule.clusters) :
    entry ((clusterCounts rule).contribution row 0) j
      = if rule.assign row 0 = some j then 1 else 0 := by
  simp only [contribution]
  cases rule.assign row 0 <;> simp [entry_single lt, eq_comm]

private theorem entry_clusterSums_eq_zero {clipping : Clipping} {row : Row} {i : Nat}
    (lt : i < rule.clusters * clipping.width)
    (elsewhere : rule.assign row 0 ≠ some (i / clipping.width)) :
    entry ((clusterSums rule clipping).contribution row 0) i = 0 := by
  simp only [contribution]
  cases assigned : rule.assign row 0 <;> grind [entry_singleRow, entry_nil]

/-- The sum of one cluster has norm at most its count times the bound. -/
private theorem inBall_clusterSum (sound : rule.usesPosition = false) (clipping : Clipping)
    (j : Nat) (rows : List Row) :
    InBall (rule.clusters * clipping.width)
      (rows.countP (rule.assign · 0 = some j) * clipping.bound) fun i =>
        if i / clipping.width = j then entry ((clusterSums rule clipping).value rows) i else 0 := by
  induction rows with
  | nil =>
    exact inBall_zero.congr fun i lt => by
      simp [RowStatistic.value, RowStatistic.size, entry_total lt]
  | cons row rows ih =>
    have step {i : Nat} := entry_value_insert (i := i) (statistic := clusterSums rule clipping)
      sound [] rows row
    simp only [List.nil_append, RowStatistic.size] at step
    by_cases assigned : rule.assign row 0 = some j
    · rw [List.countP_cons_of_pos (by simpa), Nat.succ_mul]
      refine (ih.add (inBall_clusterSums rule clipping row 0)).mono fun i lt => ?_
      grind
    · rw [List.countP_cons_of_neg (by simpa)]
      refine ih.congr fun i lt => ?_
      grind [entry_clusterSums_eq_zero]

theorem entry_value_clusterCounts (sound : rule.usesPosition = false) (rows : List Row) {j : Nat}
    (lt : j < rule.clusters) :
    entry ((clusterCounts rule).value rows) j = rows.countP (rule.assign · 0 = some j) := by
  rw [value_eq_total (statistic := clusterCounts rule) sound, RowStatistic.size, entry_total lt]
  induction rows <;> grind [entry_clusterCounts]

theorem localMeans_sensitivity (neighbors : Neighbors) (rule : Rule) (clipping : Clipping)
    (sound : rule.usesPosition = false) :
    HasL2SensitivitySq (Adjacent neighbors .row)
      (BaseStatistic.overClients (localMeans rule clipping)).value
      ((neighbors.terms * (clipping.bound + ceilSqrt clipping.width)) ^ 2) := by
  refine ((localMeans rule clipping).hasTerms fun before row after => ?_).of_ball
  let sums := entry ((clusterSums rule clipping).value (before ++ after))
  let new := entry ((clusterSums rule clipping).contribution row 0)
  let count (j : Nat) := (before ++ after).countP (rule.assign · 0 = some j)
  let step (i : Nat) : Int :=
    if rule.assign row 0 = some (i / clipping.width) then
      (sums i + new i) / (count (i / clipping.width) + 1)
        - sums i / max 1 (count (i / clipping.width) : Int)
    else 0
  refine ⟨step, ?_, fun i (lt : i < rule.clusters * clipping.width) => ?_⟩
  · cases assigned : rule.assign row 0 with
    | none => exact inBall_zero.congr fun i _ => by simp [step, assigned]
    | some j =>
      have ones : InBall clipping.width (ceilSqrt clipping.width) fun _ => 1 := by
        simpa [InBall, sqNorm, sumTo_const] using le_sq_ceilSqrt clipping.width
      have outside (i : Nat) (lt : i < rule.clusters * clipping.width)
          (other : i / clipping.width ≠ j) : new i = 0 :=
        entry_clusterSums_eq_zero lt (by simp [assigned, other.symm])
      refine (inBall_mean_step (new := new) (inBall_clusterSum sound clipping j (before ++ after))
        (inBall_clusterSums rule clipping row 0) (ones.row rule.clusters j) fun i lt => ?_).congr
        fun i lt => ?_
      · by_cases inside : i / clipping.width = j <;> simp [inside, outside i lt]
      · by_cases inside : i / clipping.width = j
        · simp only [step, assigned, inside, if_true, sums, count]
        · simp [step, assigned, inside, Ne.symm inside, outside i lt]
  · have cluster : i / clipping.width < rule.clusters :=
      Nat.div_lt_of_lt_mul (Nat.mul_comm .. ▸ lt)
    simp only [LocalStatistic.value, entry_tabulate lt, step, sums, new, count,
      entry_value_insert (statistic := clusterSums rule clipping) sound before after row lt,
      entry_value_insert (statistic := clusterCounts rule) sound before after row cluster,
      entry_value_clusterCounts sound (before ++ after) cluster, entry_clusterCounts row cluster]
    split
    · rw [Int.max_eq_right (by omega)]; omega
    · simp only [entry_clusterSums_eq_zero lt ‹_›, Int.add_zero]

end Epsilean.Model
