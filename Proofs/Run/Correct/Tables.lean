import Proofs.Run.Correct.Clusters
import Proofs.Run.Tables

/-!
# The kernels for category codes equal the model

`joinTables_marginalTables`, `joinTables_recodedTables` and `zipWith_errorOf`, for any bytes in the
rows, and so also for codes outside the domain.
-/

namespace Epsilean.Run

open Model Packed

variable {A : Type} {d : Nat}

/-- The model's table of one marginal, over items that are each seen as a row. -/
private def table (items : List A) (view : A → Row) (domain marginal : List Nat) : List Int :=
  total (cellCount (marginal.map (domain.getD · 1)))
    (items.map fun item => marginalCell domain (view item) marginal)

private theorem countCells_eq (items : Array A) (view : A → Row) (domain marginal : List Nat) :
    (countCells items.size (domain.getD · 1) (fun c => items.map fun a => (entry (view a) c).toNat)
      marginal).toList.map Int.ofNat = table items.toList view domain marginal := by
  have horner (code : Nat → A → Nat) (size : Nat → Nat) (marginal : List Nat) (start : A → Nat) :
      marginal.foldl (init := items.map start) (fun cells c =>
        cells.mapIdx fun i cell => cell * size c + (items.map (code c)).getD i 0) =
      items.map fun a => start a * cellCount (marginal.map size) +
        cellIndex (marginal.map size) (marginal.map (code · a)) := by
    induction marginal generalizing start with
    | nil => simp [cellCount, cellIndex]
    | cons c rest ih =>
      have first : ((items.map start).mapIdx fun i cell =>
          cell * size c + (items.map (code c)).getD i 0) =
            items.map fun a => start a * size c + code c a :=
        Array.ext (by simp) (by simp +contextual)
      rw [List.foldl_cons, first, ih]
      congr 1
      funext a
      simp only [List.map_cons, cellIndex, cellCount, List.foldr_cons]
      grind
  have counted (items : List A) (cell : A → Nat) {n i : Nat} (lt : i < n) :
      (items.countP (cell · = i) : Int) =
        (items.map fun a => entry (single n (cell a) 1) i).sum := by
    simp only [entry_single lt]
    induction items <;> grind
  simp only [countCells, ← Array.map_const' (xs := items), horner, countBy_eq, toList_build, table,
    total, tabulate, List.map_map]
  refine List.map_congr_left fun i mem => ?_
  simpa [Function.comp_def, marginalCell] using counted items.toList _ (List.mem_range.1 mem)

private theorem map_countTables (items : Array A) (view : A → Row) (domain : List Nat)
    (marginals : List (List Nat)) :
    (countTables items.size domain.toArray (fun c => items.map fun a => (entry (view a) c).toNat)
      marginals).map (·.toList.map Int.ofNat) = marginals.map (table items.toList view domain) := by
  have sizes (c : Nat) : domain.toArray.getD c 1 = domain.getD c 1 := by simp
  simp only [countTables, lookup_build, List.map_map, sizes]
  exact List.map_congr_left fun marginal _ => countCells_eq items view domain marginal

private theorem total_append {m n : Nat} (items : List A) (f g : A → List Int)
    (length : ∀ a, (f a).length = m) :
    total (m + n) (items.map fun a => f a ++ g a) =
      total m (items.map f) ++ total n (items.map g) := by
  simp only [total, tabulate, List.range_add, List.map_append, List.map_map]
  congr 1 <;> refine List.map_congr_left fun i mem => congrArg _ (List.map_congr_left fun a _ => ?_)
    <;> have := length a <;> simp only [Function.comp, entry] <;> grind

private theorem flatten_tables (items : List A) (view : A → Row) (domain : List Nat)
    (marginals : List (List Nat)) :
    (marginals.map (table items view domain)).flatten =
      total (marginals.map fun columns => cellCount (columns.map (domain.getD · 1))).sum
        (items.map fun item => marginals.flatMap (marginalCell domain (view item))) := by
  induction marginals with
  | nil => rfl
  | cons marginal rest ih =>
    simp only [List.flatMap_cons, List.map_cons, List.sum_cons, List.flatten_cons, ih]
    exact (total_append items _ _ fun _ => length_tabulate).symm

theorem joinTables_marginalTables (rows : Array (Packed d)) (domain : List Nat)
    (marginals : List (List Nat)) :
    joinTables (marginalTables rows domain marginals) =
      (RowStatistic.marginalCounts domain marginals).value (rows.toList.map codes) := by
  have tables := map_countTables rows codes domain marginals
  simp only [entry_codes, Int.toNat_natCast] at tables
  rw [value_eq_total (statistic := .marginalCounts domain marginals) fun _ _ => rfl, joinTables,
    List.flatMap_def, marginalTables, tables, flatten_tables, List.map_map]
  rfl

private theorem map_recodedTables (rows : Array (Packed d)) (recodings : List Recoding)
    (marginals : List (List Nat)) :
    (recodedTables rows recodings marginals).map (·.toList.map Int.ofNat) = marginals.map
      (table rows.toList (fun row => recode recodings row.codes) (recodings.map (·.size))) := by
  rw [← map_countTables, recodedTables]
  congr 2
  funext c
  cases found : recodings[c]? <;>
    simp [recode, entry.eq_1 (List.map _ _), found, recodeColumn, Recoding.group, entry_codes]

theorem joinTables_recodedTables (rows : Array (Packed d)) (recodings : List Recoding)
    (marginals : List (List Nat)) :
    joinTables (recodedTables rows recodings marginals) =
      (RowStatistic.recodedCounts recodings marginals).value (rows.toList.map codes) := by
  rw [value_eq_total (statistic := .recodedCounts recodings marginals) fun _ _ => rfl, joinTables,
    List.flatMap_def, map_recodedTables, flatten_tables, List.map_map]
  rfl

theorem zipWith_errorOf (rows : Array (Packed d)) (recodings : List Recoding)
    (candidates : List Candidate) :
    List.zipWith errorOf candidates (recodedTables rows recodings (candidates.map (·.marginal))) =
      candidates.map (·.error recodings (rows.toList.map codes)) := by
  obtain ⟨count, each⟩ : ∃ count, recodedTables rows recodings = List.map count := ⟨_, rfl⟩
  rw [each, List.map_map, List.zipWith_map_right, List.zipWith_self]
  refine List.map_congr_left fun candidate _ => ?_
  have counts := joinTables_recodedTables rows recodings [candidate.marginal]
  have size := congrArg List.length counts
  simp only [each, joinTables, List.map_cons, List.map_nil, List.flatMap_singleton] at counts size
  rw [List.length_map, RowStatistic.value, total, length_tabulate, Array.length_toList] at size
  simp only [errorOf, Candidate.error, ← counts, ← size, natCast_sumBelow, l1Norm, Function.comp]
  congr 2
  exact sumTo_congr fun i lt => by simp [entry, lt]

end Epsilean.Run
