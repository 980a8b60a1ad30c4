import Proofs.Model.NetScore

/-!
# Lemmas on the Net mechanism's score

## Main results

* `mem_histograms`, `nodup_histograms`: `histograms cells m` lists each histogram of size `m` once.
* `netScore_replace`, `netScore_insert`: one row moves the score by at most `m`.
-/

namespace Epsilean

/-! ## Histograms -/

theorem histogramCount_le_sum (query : CellQuery) (histogram : List Nat) :
    histogramCount query histogram ≤ histogram.sum := by
  induction histogram generalizing query with
  | nil => exact Nat.le_refl _
  | cons first rest ih =>
    have := ih fun i => query (i + 1)
    simp only [histogramCount, List.sum_cons]
    split <;> omega

/-- `histograms` misses nothing, and lists nothing else. -/
theorem mem_histograms {cells size : Nat} {histogram : List Nat} :
    histogram ∈ histograms cells size ↔ histogram.length = cells ∧ histogram.sum = size := by
  induction cells generalizing size histogram with
  | zero => cases histogram <;> grind [histograms]
  | succ cells ih =>
    simp only [histograms, List.mem_flatMap, List.mem_range, List.mem_map, ih]
    constructor
    · rintro ⟨first, _, rest, _, rfl⟩
      grind
    · cases histogram with
      | nil => simp
      | cons first rest => exact fun _ => ⟨first, by grind, rest, by grind, rfl⟩

/-- `histograms` lists nothing twice. -/
theorem nodup_histograms (cells size : Nat) : (histograms cells size).Nodup := by
  induction cells generalizing size with
  | zero => unfold histograms; split <;> simp
  | succ cells ih =>
    refine List.pairwise_flatMap.2 ⟨fun first _ => ?_, List.nodup_range.imp ?_⟩
    · exact List.pairwise_map.2 ((ih _).imp fun hne h => hne (List.cons.inj h).2)
    · grind

theorem histograms_ne_nil {cells : Nat} (hcells : 0 < cells) (size : Nat) :
    histograms cells size ≠ [] :=
  List.ne_nil_of_mem (a := size :: List.replicate (cells - 1) 0) <|
    mem_histograms.2 ⟨by grind, by simp⟩

/-! ## The score -/

variable {queries : List CellQuery} {data data' candidate : List Nat}

theorem netScore_le_iff {bound : Nat} :
    netScore queries data candidate ≤ bound ↔ ∀ query ∈ queries,
      scaledError data.length candidate.sum (data.countP query) (histogramCount query candidate)
        ≤ bound := by
  induction queries with
  | nil => simp [netScore]
  | cons query queries ih => rw [List.forall_mem_cons, ← ih]; exact Nat.max_le

theorem le_netScore {query : CellQuery} (h : query ∈ queries) :
    scaledError data.length candidate.sum (data.countP query) (histogramCount query candidate)
      ≤ netScore queries data candidate :=
  netScore_le_iff.1 (Nat.le_refl _) query h

/-- The order of the rows does not matter. -/
theorem netScore_perm (h : data.Perm data') :
    netScore queries data candidate = netScore queries data' candidate := by
  simp only [netScore, h.length_eq, h.countP_eq]

/-- The score moves by no more than the error of each query does. -/
private theorem netScore_le_add {shift : Nat}
    (h : ∀ query, ∀ offered ≤ candidate.sum,
      scaledError data.length candidate.sum (data.countP query) offered
        ≤ scaledError data'.length candidate.sum (data'.countP query) offered + shift) :
    netScore queries data candidate ≤ netScore queries data' candidate + shift :=
  netScore_le_iff.2 fun query hquery =>
    Nat.le_trans (h query _ (histogramCount_le_sum ..))
      (Nat.add_le_add_right (le_netScore hquery) _)

/-- Replacing one row raises the score by at most the size of the candidate. -/
theorem netScore_replace (queries : List CellQuery) (before after candidate : List Nat)
    (old new : Nat) :
    netScore queries (before ++ new :: after) candidate
      ≤ netScore queries (before ++ old :: after) candidate + candidate.sum := by
  rw [netScore_perm List.perm_middle, netScore_perm (List.perm_middle (a := old))]
  refine netScore_le_add fun query offered _ => ?_
  simp only [scaledError, List.length_cons, List.countP_cons, Nat.mul_add]
  split <;> split <;> omega

/-- Adding or removing one row moves the score by at most the size of the candidate, although the
number of rows, which the score uses, changes too. -/
theorem netScore_insert (queries : List CellQuery) (before after candidate : List Nat) (row : Nat) :
    netScore queries (before ++ row :: after) candidate
        ≤ netScore queries (before ++ after) candidate + candidate.sum ∧
      netScore queries (before ++ after) candidate
        ≤ netScore queries (before ++ row :: after) candidate + candidate.sum := by
  rw [netScore_perm List.perm_middle]
  constructor <;>
  · refine netScore_le_add fun query offered _ => ?_
    simp only [scaledError, List.length_cons, List.countP_cons, Nat.mul_add, Nat.add_mul]
    split <;> omega

end Epsilean
