import Proofs.Lemmas.NetScore
import Proofs.Model.NetCounting

/-!
# The recurrences count the good histograms

## Main results

* `thresholdsCount_eq`: monotone lattice paths in a band give the count for thresholds.
* `pointsCount_eq`: compositions in a box give the count for points.
-/

namespace Epsilean

/-- Every cell of a histogram that starts at `cell` obeys the rule. -/
def obeys (rule : CellRule) (cell : Nat) : List Nat → Bool
  | [] => true
  | here :: rest => rule cell here rest.sum && obeys rule (cell + 1) rest

theorem obeys_iff {rule : CellRule} {cell : Nat} {histogram : List Nat} :
    obeys rule cell histogram ↔ ∀ i < histogram.length,
      rule (cell + i) (histogram.getD i 0) (histogram.drop (i + 1)).sum := by
  induction histogram generalizing cell with
  | nil => simp [obeys]
  | cons here rest ih =>
    simp [obeys, ih, Nat.forall_lt_succ_left, Nat.add_assoc, Nat.add_comm 1]

/-- The recurrence counts exactly the histograms that obey the rule. -/
theorem getD_completions (rule : CellRule) {size total : Nat} (remaining cell : Nat)
    (htotal : total ≤ size) :
    (completions rule size remaining cell).getD total 0
      = (histograms remaining total).countP (obeys rule cell) := by
  induction remaining generalizing cell total with
  | zero =>
    by_cases h : total = 0 <;> simp [completions, histograms, obeys, Nat.lt_succ_of_le htotal, h]
  | succ remaining ih =>
    rw [completions, Array.getD, dif_pos (by simpa using Nat.lt_succ_of_le htotal)]
    simp only [Array.getInternal_eq_getElem, Array.getElem_ofFn, histograms, List.countP_flatMap]
    refine congrArg List.sum (List.map_congr_left fun here _ => ?_)
    have hfirst : (histograms remaining (total - here)).countP (obeys rule cell ∘ (here :: ·))
        = (histograms remaining (total - here)).countP
          fun rest => rule cell here (total - here) && obeys rule (cell + 1) rest :=
      List.countP_congr fun rest hrest => by simp [obeys, (mem_histograms.1 hrest).2]
    rw [Function.comp_apply, List.countP_map, hfirst, ih (cell + 1) (by omega)]
    cases rule cell here (total - here) <;> simp

theorem histogramCount_false (histogram : List Nat) :
    histogramCount (fun _ => false) histogram = 0 := by
  induction histogram <;> simp [histogramCount, *]

theorem histogramCount_threshold (last : Nat) (histogram : List Nat) :
    histogramCount (· ≤ last) histogram + (histogram.drop (last + 1)).sum = histogram.sum := by
  induction histogram generalizing last with
  | nil => rfl
  | cons here rest ih =>
    cases last with
    | zero => simp [histogramCount, histogramCount_false]
    | succ last => simpa [histogramCount, Nat.add_assoc] using ih last

theorem histogramCount_point (point : Nat) (histogram : List Nat) :
    histogramCount (· == point) histogram = histogram.getD point 0 := by
  induction histogram generalizing point with
  | nil => rfl
  | cons here rest ih =>
    cases point with
    | zero => simp [histogramCount, histogramCount_false]
    | succ point => simpa [histogramCount] using ih point

/-- The band recurrence counts the histograms whose threshold score is at most `bound`. -/
theorem thresholdsCount_eq (cells size : Nat) (data : List Nat) (bound : Nat) :
    thresholdsCount cells size data bound = (histograms cells size).countP
      fun candidate => netScore (thresholdQueries cells) data candidate ≤ bound := by
  rw [thresholdsCount, getD_completions _ _ _ (Nat.le_refl _)]
  refine List.countP_congr fun candidate hcandidate => ?_
  obtain ⟨rfl, rfl⟩ := mem_histograms.1 hcandidate
  simp only [obeys_iff, decide_eq_true_eq, netScore_le_iff, thresholdQueries, List.forall_mem_map,
    List.mem_range]
  refine forall_congr' fun cell => forall_congr' fun hcell => ?_
  rw [Nat.sub_eq_of_eq_add (histogramCount_threshold cell candidate).symm]
  simp [hcell]

/-- The box recurrence counts the histograms whose point score is at most `bound`. -/
theorem pointsCount_eq (cells size : Nat) (data : List Nat) (bound : Nat) :
    pointsCount cells size data bound = (histograms cells size).countP
      fun candidate => netScore (pointQueries cells) data candidate ≤ bound := by
  rw [pointsCount, getD_completions _ _ _ (Nat.le_refl _)]
  refine List.countP_congr fun candidate hcandidate => ?_
  obtain ⟨rfl, rfl⟩ := mem_histograms.1 hcandidate
  simp only [obeys_iff, decide_eq_true_eq, netScore_le_iff, pointQueries, List.forall_mem_map,
    List.mem_range, histogramCount_point]
  exact forall_congr' fun cell => forall_congr' fun hcell => by simp [hcell]

end Epsilean
