import Proofs.Algorithms.Net.Rounding
import Proofs.Analysis.Multiset
import Proofs.Lemmas.NetCounting

/-!
# Databases, as multisets and as histograms

The paper's databases are nonempty multisets, and the running code's are histograms. This file
defines the first, and shows that the histograms of size `m` are the databases of size `m`.

## Main results

* `mem_sizeNet`: the net built from `histograms` holds exactly the databases of that size.
* `countP_histogramDB`: a query counts the same in a histogram and in its database.
-/

namespace Epsilean

variable {X : Type} {n cells : Nat}

/-- A database: a nonempty multiset of records, of any size. -/
abbrev Database (X : Type) : Type := { records : Multiset X // 0 < records.card }

/-- The multiset of the `n` entries of an input. It is empty when `n = 0`. -/
def inputDB (z : Fin n → X) : Multiset X := .ofList (List.ofFn z)

/-- Two inputs differ in exactly one entry. No input is its own neighbor. -/
def DifferInOne (z z' : Fin n → X) : Prop := ∃ i, z i ≠ z' i ∧ ∀ j, j ≠ i → z j = z' j

theorem DifferInOne.symm {z z' : Fin n → X} : DifferInOne z z' → DifferInOne z' z
  | ⟨i, hne, heq⟩ => ⟨i, hne.symm, fun j hj => (heq j hj).symm⟩

/-- As lists, neighboring inputs are the same but for one replaced entry. -/
theorem DifferInOne.exists_split {z z' : Fin n → X} (h : DifferInOne z z') :
    ∃ before after old new,
      List.ofFn z = before ++ old :: after ∧ List.ofFn z' = before ++ new :: after := by
  obtain ⟨i, -, heq⟩ := h
  have hset (w : Fin n → X) (hw : ∀ j, j ≠ i → z j = w j) :
      List.ofFn w = (List.ofFn z).take i ++ w i :: (List.ofFn z).drop (i + 1) := by
    have : List.ofFn w = (List.ofFn z).set i (w i) := List.ext_getElem (by simp) fun j hj _ => by
      have := hw ⟨j, by simpa using hj⟩
      grind
    rw [this, List.set_eq_take_append_cons_drop, if_pos (by simp)]
  exact ⟨_, _, _, _, hset z fun _ _ => rfl, hset z' heq⟩

@[simp] theorem card_inputDB (z : Fin n → X) : (inputDB z).card = n := List.length_ofFn

theorem Database.exists_ofList (D : Database X) : ∃ l, l ≠ [] ∧ Multiset.ofList l = D.val := by
  obtain ⟨l, hl⟩ := D.val.exists_ofList
  exact ⟨l, List.ne_nil_of_length_pos (Nat.lt_of_lt_of_eq D.property (hl ▸ rfl)), hl⟩

/-- The databases of one size form a finite set, no larger than the set of tuples. -/
theorem exists_databases_of_size (X : Type) [Fintype X] {size : Nat} (hsize : 0 < size) :
    ∃ N : Finset (Database X), N.card ≤ Fintype.card X ^ size ∧
      ∀ D : Database X, D.val.card = size → D ∈ N := by
  obtain ⟨tuples, hcard, htuples⟩ := Fintype.exists_tuples X size
  obtain ⟨N, hN, hmem⟩ := Finset.exists_of_list (α := Database X) <|
    tuples.toList.map fun z => ⟨inputDB z, by simpa⟩
  refine ⟨N, Nat.le_trans hN (by rwa [List.length_map]), fun D hD => (hmem D).2 ?_⟩
  obtain ⟨l, hl⟩ := D.val.exists_ofList
  obtain rfl : l.length = size := by rw [← hD, ← hl]; rfl
  exact List.mem_map.2 ⟨fun i => l[i], htuples _, Subtype.ext (by simpa [inputDB] using hl)⟩

/-! ## Histograms as databases -/

/-- The records of a histogram: each cell, as many times as it is counted. -/
def histogramRecords : (cells : Nat) → List Nat → List (Fin cells)
  | cells + 1, first :: rest => .replicate first 0 ++ (histogramRecords cells rest).map Fin.succ
  | _, _ => []

/-- The database that a histogram stands for. -/
def histogramDB (cells : Nat) (histogram : List Nat) : Multiset (Fin cells) :=
  .ofList (histogramRecords cells histogram)

/-- The cell of each row of an input, as the integer model takes them. -/
def inputCells (z : Fin n → Fin cells) : List Nat := (List.ofFn z).map Fin.val

@[simp] theorem length_inputCells (z : Fin n → Fin cells) : (inputCells z).length = n := by
  simp [inputCells]

theorem countP_inputDB (query : CellQuery) (z : Fin n → Fin cells) :
    (inputDB z).countP (query ·.val) = (inputCells z).countP query :=
  (List.countP_map ..).symm

theorem countP_histogramDB (query : CellQuery) {histogram : List Nat}
    (h : histogram.length = cells) :
    (histogramDB cells histogram).countP (query ·.val) = histogramCount query histogram := by
  subst h
  induction histogram generalizing query with
  | nil => rfl
  | cons first rest ih =>
    simp [histogramDB, histogramRecords, histogramCount, ← ih, List.countP_replicate,
      Function.comp_def]
    rfl

theorem card_histogramDB {histogram : List Nat} {size : Nat}
    (h : histogram ∈ histograms cells size) : (histogramDB cells histogram).card = size := by
  obtain ⟨hlength, rfl⟩ := mem_histograms.1 h
  simpa [histogramDB, histogramCount_true] using countP_histogramDB (fun _ => true) hlength

/-- Different histograms stand for different databases. -/
theorem eq_of_histogramDB_eq {first second : List Nat} (hfirst : first.length = cells)
    (hsecond : second.length = cells) (h : histogramDB cells first = histogramDB cells second) :
    first = second := by
  refine List.ext_getElem (by omega) fun cell hcell hcell' => ?_
  have hcount := countP_histogramDB (· == cell) hfirst
  rw [h, countP_histogramDB (· == cell) hsecond] at hcount
  simpa [histogramCount_point, hcell, hcell'] using hcount.symm

/-- The database of a histogram of positive size. -/
def toDatabase {size : Nat} (hsize : 0 < size) (histogram : List Nat)
    (h : histogram ∈ histograms cells size) : Database (Fin cells) :=
  ⟨histogramDB cells histogram, by rwa [card_histogramDB h]⟩

/-- The net that runs: the databases of all the histograms of one size. -/
def sizeNet (cells : Nat) {size : Nat} (hsize : 0 < size) : Finset (Database (Fin cells)) where
  toList := (histograms cells size).pmap (toDatabase hsize) fun _ h => h
  nodup := (nodup_histograms cells size).pmap _ fun _ hfirst _ hsecond hne h =>
    hne <| eq_of_histogramDB_eq (mem_histograms.1 hfirst).1 (mem_histograms.1 hsecond).1
      (congrArg Subtype.val h)

theorem mem_sizeNet {size : Nat} {hsize : 0 < size} {D : Database (Fin cells)} :
    D ∈ sizeNet cells hsize ↔ D.val.card = size := by
  refine List.mem_pmap.trans ⟨fun ⟨_, h, hD⟩ => hD ▸ card_histogramDB h, fun hD => ?_⟩
  obtain ⟨l, hl⟩ := D.val.exists_ofList
  have hlt : ∀ cell ∈ l.map Fin.val, cell < cells := List.forall_mem_map.2 fun cell _ => cell.isLt
  have hmem : histogramOf cells (l.map Fin.val) ∈ histograms cells size := by
    simpa [← hD, ← hl] using histogramOf_mem hlt
  refine ⟨_, hmem, Subtype.ext (Multiset.ext fun cell => ?_)⟩
  have hpoint : (· == cell) = fun other : Fin cells => other.val == cell.val := by
    funext other
    exact Bool.eq_iff_iff.2 (by simp [Fin.ext_iff])
  rw [hpoint, ← hl, toDatabase, countP_histogramDB (· == cell.val) (mem_histograms.1 hmem).1,
    histogramCount_histogramOf _ hlt, List.countP_map]
  rfl

end Epsilean
