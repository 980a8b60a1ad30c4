import Proofs.Algorithms.Net.Run
import Proofs.Analysis.Average

/-!
# Sampling the exponential mechanism by counting

For an integer score `s`, the weight `exp (-rate * s)` is proportional to the sum of
`exp (-rate * t)` over all `t ≥ s`. So one may draw a level `t` with weight
`N t * exp (-rate * t)`, where `N t` counts the candidates of score at most `t`, and then one of
those uniformly. No candidate has to be listed, and no level is cut off.

## Main results

* `exponentialMechanism_mixture`: the two steps have exactly the mechanism's law.
-/

namespace Epsilean

variable {R : Type} [RealField R] {Data A : Type} {rate : R}

/-- The tail of a geometric series. -/
private theorem tsum_exp_from (hrate : 0 < rate) (start : Nat) :
    ∑' t : Nat, ofReal (if start ≤ t then exp (-(rate * t)) else 0)
      = ofReal (exp (-(rate * start)) * (1 / (1 - exp (-rate)))) := by
  have ratio : exp (-rate) < 1 := exp_lt_one (by arith [hrate])
  rw [tsum_reindex (start + ·) (fun _ _ => Nat.add_left_cancel) _ fun t ne =>
      ⟨t - start, by by_cases h : start ≤ t <;> simp_all⟩,
    ofReal_mul (exp_nonneg _) (div_nonneg zero_le_one (by arith [ratio])),
    ← tsum_geometric (exp_nonneg _) ratio, mul_tsum]
  refine tsum_congr fun t => ?_
  rw [if_pos (Nat.le_add_right ..), ← exp_nat_mul, ← ofReal_mul (exp_nonneg _) (exp_nonneg _)]
  exact congrArg ofReal (exp_mul_exp (by arith)).symm

/-- The weights of the levels have a finite sum, so they define a distribution. -/
private theorem exists_levels {candidates : List A} (nonempty : candidates ≠ []) (hrate : 0 < rate)
    (score : A → Nat) :
    ∃ (level : Dist R Nat) (total : R), 0 < total ∧ ∀ t : Nat,
      level.mass t = (candidates.countP (score · ≤ t) : R) * exp (-(rate * t)) / total := by
  have series : 0 < 1 / (1 - exp (-rate)) :=
    div_pos zero_lt_one (by arith [exp_lt_one (x := -rate) (by arith [hrate])])
  have positive : 0 < ∑ a ∈ candidates, exp (-(rate * score a)) * (1 / (1 - exp (-rate))) :=
    listSum_pos (fun _ _ => mul_pos (exp_pos _) series) nonempty
  refine ⟨.normalize (fun t : Nat => (candidates.countP (score · ≤ t) : R) * exp (-(rate * t))) _
    (fun _ => by positivity) positive ?_, _, positive, fun _ => rfl⟩
  rw [ofReal_listSum fun _ _ => le_of_lt (mul_pos (exp_pos _) series)]
  simp only [← tsum_exp_from hrate, listSum_tsum]
  refine tsum_congr fun t => ?_
  rw [← ofReal_listSum fun _ _ => by split <;> positivity, ← listSum_boole, listSum_mul]
  exact congrArg ofReal (listSum_congr fun a _ => by by_cases h : score a ≤ t <;> simp [h])

/-- The uniform distributions on the candidates of score at most `t`. -/
private theorem exists_picks [DecidableEq A] {candidates : List A} (nonempty : candidates ≠ [])
    (nodup : candidates.Nodup) (score : A → Nat) (t : Nat) :
    ∃ pick : Dist R A, 0 < candidates.countP (score · ≤ t) → ∀ a, pick.mass a =
      if a ∈ candidates ∧ score a ≤ t then 1 / (candidates.countP (score · ≤ t) : R) else 0 := by
  by_cases some : 0 < candidates.countP (score · ≤ t)
  · have total : ∑ _ ∈ candidates.filter (score · ≤ t), (1 : R)
        = (candidates.countP (score · ≤ t) : R) := by
      rw [listSum_const, mul_one, List.countP_eq_length_filter]
    refine ⟨.weighted (candidates.filter (score · ≤ t)) (fun _ => 1) (fun _ => zero_le_one)
      (total ▸ natCast_pos some), fun _ a => ?_⟩
    rw [Dist.mass_weighted, total, List.Nodup.count (nodup.filter _)]
    simp only [List.mem_filter, decide_eq_true_eq]
    split <;> arith
  · exact ⟨.pure (candidates.head nonempty), (absurd · some)⟩

/-- Draw a level `t` with weight `N t * exp (-rate * t)`, then uniformly one of the `N t` candidates
of score at most `t`. Both distributions exist, and together they are the exponential mechanism. -/
theorem exponentialMechanism_mixture [DecidableEq A] {candidates : List A}
    (nonempty : candidates ≠ []) (nodup : candidates.Nodup) (hrate : 0 < rate)
    (score : Data → A → Nat) (x : Data) :
    let N (t : Nat) := candidates.countP (score x · ≤ t)
    ∃ (level : Dist R Nat) (total : R) (pick : Nat → Dist R A),
      (∀ t : Nat, level.mass t = (N t : R) * exp (-(rate * t)) / total) ∧
      (∀ t, 0 < N t → ∀ a,
        (pick t).mass a = if a ∈ candidates ∧ score x a ≤ t then 1 / (N t : R) else 0) ∧
      level.bind pick
        = exponentialMechanism candidates nonempty rate (fun x a => (score x a : R)) x := by
  intro N
  obtain ⟨level, total, htotal, hlevel⟩ := exists_levels nonempty hrate (score x)
  obtain ⟨pick, hpick⟩ := Classical.axiomOfChoice (exists_picks (R := R) nonempty nodup (score x))
  refine ⟨level, total, pick, hlevel, hpick, ?_⟩
  -- The count cancels between the two steps.
  have joint (t : Nat) (a) : level.mass t * (pick t).mass a
      = total⁻¹ * if a ∈ candidates ∧ score x a ≤ t then exp (-(rate * t)) else 0 := by
    rw [hlevel]
    obtain none | some := Nat.eq_zero_or_pos (candidates.countP (score x · ≤ t))
    · rw [none, if_neg fun h => List.countP_eq_zero.1 none a h.1 (decide_eq_true h.2)]
      arith
    · rw [hpick t some]
      split <;> arith [ne_of_gt (natCast_pos (R := R) some)]
  have series : 0 < 1 / (1 - exp (-rate)) :=
    div_pos zero_lt_one (by arith [exp_lt_one (x := -rate) (by arith [hrate])])
  have weights : 0 < ∑ b ∈ candidates, exp (-(rate * score x b)) :=
    listSum_pos (fun _ _ => exp_pos _) nonempty
  refine Dist.ext_of_proportional
    (c := total⁻¹ * (1 / (1 - exp (-rate))) * ∑ b ∈ candidates, exp (-(rate * score x b)))
    (by positivity) fun a => (ofReal_inj (by positivity) (by positivity)).1 ?_
  simp only [Dist.ofReal_mass_bind, Dist.expect,
    ← ofReal_mul (Dist.mass_nonneg ..) (Dist.mass_nonneg ..), joint]
  by_cases mem : a ∈ candidates
  · have inverse := inv_nonneg (le_of_lt htotal)
    simp only [mem, true_and]
    rw [tsum_congr fun t => ofReal_mul inverse (by split <;> positivity), ← mul_tsum,
      tsum_exp_from hrate, ← ofReal_mul inverse (by positivity),
      mass_exponentialMechanism_of_nodup nodup x mem]
    exact congrArg ofReal (by arith [ne_of_gt weights])
  · simp [mem, mass_exponentialMechanism_of_not_mem x mem]

/-- The mixture identity for the net that runs. -/
theorem netHistogram_mixture (queries : List CellQuery) {cells size : Nat} {ε : R}
    (hcells : 0 < cells) (hsize : 0 < size) (hε : 0 < ε) (data : List Nat) :
    let N (t : Nat) := (histograms cells size).countP (netScore queries data · ≤ t)
    ∃ (level : Dist R Nat) (total : R) (pick : Nat → Dist R (List Nat)),
      (∀ t : Nat, level.mass t = (N t : R) * exp (-(ε / (2 * size) * t)) / total) ∧
      (∀ t, 0 < N t → ∀ output, (pick t).mass output =
        if output ∈ histograms cells size ∧ netScore queries data output ≤ t
        then 1 / (N t : R) else 0) ∧
      level.bind pick = netHistogram queries hcells size ε data :=
  have ⟨level, total, pick, levels, picks, law⟩ :=
    exponentialMechanism_mixture (histograms_ne_nil hcells size) (nodup_histograms cells size)
      (rate := ε / (2 * size)) (div_pos hε (mul_pos (by arith) (natCast_pos hsize)))
      (netScore queries) data
  ⟨level, total, pick, levels, fun t some output => by rw [picks t some]; congr, law⟩

end Epsilean
