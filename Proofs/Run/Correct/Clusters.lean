import Proofs.Run.Clusters
import Proofs.Run.Correct.Arrays
import Proofs.Run.Correct.Packed

/-!
# The kernels for points equal the model

`toList_sumOverGroups`: for every statistic, any clients and any bytes in their rows.
-/

namespace Epsilean.Run

open Model Packed

variable {d : Nat}

/-- Rows with the clusters that the model gives them. -/
def labelled (rule : Rule) (rows : List (Packed d)) : Group d :=
  rows.mapIdx fun position row => (row, rule.assign row.point position)

theorem label_eq (rule : Rule) (groups : List (List (Packed d))) :
    label rule groups = groups.map (labelled rule) := by
  have each {assign : Packed d → Nat → Option Nat}
      (same : ∀ row position, assign row position = rule.assign row.point position) :
      (groups.map fun rows => rows.mapIdx fun position row => (row, assign row position)) =
        groups.map (labelled rule) := by
    simp only [same]; rfl
  cases rule <;> simp only [label]
  case nearest centers =>
    split
    next packs =>
      exact each fun row _ => by rw [nearest_eq, map_point_of_ofPoints? packs]; rfl
    next => rfl
  case byPosition => rfl
  case withinMargin projection centers margin =>
    split
    case h_2 => rfl
    next zero axes packed hzero haxes hcenters =>
    refine each fun row position => ?_
    split
    case h_2 => rfl
    next projected packs =>
    have projects : project projection row.point = projected.point := by
      rw [point_of_ofPoint? packs, ← map_point_of_ofPoints? haxes]
      simp [project, dot_eq (point_of_ofPoint? hzero)]
    simp only [Rule.assign, projects, ← map_point_of_ofPoints? hcenters, distances_eq, clearWinner]

@[simp] theorem map_fst_labelled (rule : Rule) (rows : List (Packed d)) :
    (labelled rule rows).map (·.1) = rows :=
  List.ext_getElem (by simp [labelled]) (by simp [labelled])

namespace Clipper

variable {clipping : Clipping} {j : Nat} {origin : Packed d}

@[simp] theorem model_of : (of d clipping).model = clipping := rfl

theorem getD_radii : (of d clipping).radii.getD j 0 = clipping.radii.getD j 0 := by simp [of]

private theorem residual_eq (found : (of d clipping).origins[j]? = some origin) (row : Packed d) :
    clipping.width = d ∧
      (∀ c < d,
        entry (clipping.residual j row.point) c = entry row.point c - entry origin.point c) ∧
      ceilNorm d (entry (clipping.residual j row.point)) = ceilRoot (distance row origin) := by
  obtain ⟨width, packed⟩ : clipping.width = d ∧ clipping.origins.getD j [] = origin.point := by
    simp only [of, List.getElem?_toArray] at found
    split at found
    case isFalse => cases found
    cases packs : ofPoints? d clipping.origins <;> rw [packs] at found
    · cases found
    · simp_all [← map_point_of_ofPoints? packs]
  have each (c) (lt : c < d) :
      entry (clipping.residual j row.point) c = entry row.point c - entry origin.point c := by
    rw [Clipping.residual, width, entry_tabulate lt, packed]
  refine ⟨width, each, ?_⟩
  rw [ceilRoot_eq, ceilNorm, sqNorm_congr each, ← toNat_distance, Int.toNat_natCast]

theorem adds_add {k : Nat} {sums : Array Int} (size : sums.size = k * clipping.width)
    (row : Packed d) (j : Nat) : Adds sums ((of d clipping).add sums row j)
      (entry (singleRow k clipping.width j (clipping.clip j row.point))) := by
  have model := adds_addAt_row (j := j) (v := clipping.clip j row.point) size fun _ _ => rfl
  simp only [add, model_of, getD_radii]
  split
  case h_2 => exact model
  next origin found =>
  split
  case isFalse => exact model
  next fits =>
  obtain ⟨width, each, norm⟩ := residual_eq found row
  rw [width] at size ⊢
  refine adds_addAt_row size fun c lt => ?_
  rw [scaledGap_eq _ _ fits lt]
  simp [Clipping.clip, rescale, width, entry_tabulate lt, each c lt, norm]

theorem spread_eq (row : Packed d) (j : Nat) :
    (of d clipping).spread row j = clipping.spread j row.point := by
  simp only [spread, model_of, getD_radii]
  split
  next origin found =>
    obtain ⟨width, -, norm⟩ := residual_eq found row
    simp only [Clipping.spread, width, norm]
  next => rfl

end Clipper

namespace Group

variable (rule : Rule) (clipping : Clipping) (rows : List (Packed d))

private theorem toList_sum {statistic : RowStatistic} {add : Array Int → Packed d → Nat → Array Int}
    (term : Row → Nat → List Int)
    (defined : ∀ row i, statistic.contribution row i = (rule.assign row i).elim [] (term row))
    (adds : ∀ sums row j, sums.size = statistic.size →
      Adds sums (add sums row j) (entry (term row.point j))) :
    ((labelled rule rows).sum statistic.size add).toList = statistic.value (rows.map point) := by
  rw [sum, toList_accumulate fun item => item.2.elim [] (term item.1.point)]
  · simp [RowStatistic.value, labelled, List.mapIdx_eq_zipIdx_map, List.zipIdx_map, defined,
      Function.comp_def]
  · rintro sums ⟨row, _ | j⟩ size
    · simp [Adds]
    · exact adds sums row j size

theorem toList_counts : ((labelled rule rows).counts rule.clusters).toList =
    (RowStatistic.clusterCounts rule).value (rows.map point) :=
  toList_sum rule rows (statistic := .clusterCounts rule) _ (fun _ _ => rfl)
    fun sums _ j size => (show sums.size = rule.clusters from size) ▸ adds_modify sums j 1

theorem toList_sums : ((labelled rule rows).sums rule.clusters (.of d clipping)).toList =
    (RowStatistic.clusterSums rule clipping).value (rows.map point) :=
  toList_sum rule rows (statistic := .clusterSums rule clipping) _ (fun _ _ => rfl)
    fun _ row j size => Clipper.adds_add size row j

theorem toList_spreads : ((labelled rule rows).spreads rule.clusters (.of d clipping)).toList =
    (RowStatistic.clusterSpreads rule clipping).value (rows.map point) :=
  toList_sum rule rows (statistic := .clusterSpreads rule clipping) _ (fun _ _ => rfl)
    fun sums row j size => by
      rw [Clipper.spread_eq, ← show sums.size = rule.clusters from size]
      exact adds_modify ..

end Group

/-- A statistic that does not look at positions is a plain sum over the rows. -/
theorem value_eq_total {statistic : RowStatistic} {term : Row → List Int}
    (defined : ∀ row position, statistic.contribution row position = term row) (rows : List Row) :
    statistic.value rows = total statistic.size (rows.map term) := by
  conv => rhs; rw [← List.zipIdx_map_fst 0 rows, List.map_map]
  simp [RowStatistic.value, defined, Function.comp_def]

private theorem sumTo_entry_mul {A : Type} (items : List A) (f g : A → Int) :
    sumTo items.length (fun i => entry (items.map f) i * entry (items.map g) i) =
      (items.map fun a => f a * g a).sum := by
  induction items with
  | nil => rfl
  | cons a items ih =>
    rw [List.length_cons, Nat.add_comm, sumTo_append]
    simp [sumTo, entry, Nat.add_comm 1, ← ih]

theorem columnProduct_eq (vectors : Array (Array Int)) (a b : Nat) :
    columnProduct vectors (packColumn vectors (ofArray? _ (.replicate vectors.size 0))) a b =
      (vectors.toList.map fun v => v.getD a 0 * v.getD b 0).sum := by
  unfold columnProduct packColumn
  cases origin : ofArray? vectors.size (.replicate vectors.size 0) with
  | none => rfl
  | some zero =>
    cases first : ofArray? vectors.size (vectors.map (·.getD a 0)) with
    | none => rfl
    | some x =>
      cases second : ofArray? vectors.size (vectors.map (·.getD b 0)) with
      | none => rfl
      | some y =>
        refine (dot_eq ((point_of_ofArray? origin).trans Array.toList_replicate) x y).trans ?_
        rw [point_of_ofArray? first, point_of_ofArray? second, Array.toList_map, Array.toList_map]
        exact sumTo_entry_mul vectors.toList _ _

theorem toList_secondMoment (clipping : Clipping) (rows : List (Packed d)) :
    (secondMoment (.of d clipping) rows).toList =
      (RowStatistic.secondMoment clipping).value (rows.map point) := by
  rw [value_eq_total (statistic := .secondMoment clipping) fun _ _ => rfl]
  simp only [secondMoment, lookup_build, toList_build, Clipper.model_of, total, tabulate,
    RowStatistic.size, columnProduct_eq]
  refine List.map_congr_left fun i mem => ?_
  have lt := List.mem_range.1 mem
  have pos : 0 < clipping.width := Nat.pos_of_lt_mul_left lt
  have clipped (row : Packed d) {c : Nat} (lt : c < clipping.width) :
      ((Clipper.of d clipping).add (.replicate clipping.width 0) row 0).getD c 0 =
        entry (clipping.clip 0 row.point) c := by
    have added := (Clipper.adds_add (clipping := clipping) (k := 1)
      (sums := .replicate clipping.width 0) (by simp) row 0).2 c (by simpa)
    rw [entry_singleRow (by omega)] at added
    simpa [lt, Nat.div_eq_of_lt lt, Nat.mod_eq_of_lt lt] using added
  have column := Nat.mod_lt i pos
  have row := Nat.div_lt_of_lt_mul lt
  simp only [Array.toList_map, List.map_map, Function.comp_def,
    clipped _ (Nat.max_lt.2 ⟨row, column⟩), clipped _ (Nat.lt_of_le_of_lt (Nat.min_le_left ..) row)]
  refine congrArg _ (List.map_congr_left fun _ _ => Eq.trans ?_ (entry_tabulate lt).symm)
  rcases Nat.le_total (i / clipping.width) (i % clipping.width) with le | le
  · rw [Nat.max_eq_right le, Nat.min_eq_left le, Int.mul_comm]
  · rw [Nat.max_eq_left le, Nat.min_eq_right le]

/-- The statistic of one client, or of the rows pooled. -/
def valueOfGroup : BaseStatistic → List Row → List Int
  | .overRows statistic | .overClients statistic => statistic.value

theorem Group.toList_value (base : BaseStatistic) (rows : List (Packed d)) :
    ((labelled (ruleOf base) rows).value (ruleOf base).clusters (.of d (clippingOf base))
      base).toList = valueOfGroup base (rows.map point) := by
  have points (rule : Rule) : (labelled rule rows).map (·.1.point) = rows.map point := by
    conv => rhs; rw [← map_fst_labelled rule rows, List.map_map]
    rfl
  have length (rule : Rule) : (labelled rule rows).length = rows.length := List.length_mapIdx
  rcases base with statistic | statistic <;> cases statistic <;>
    simp only [value, ruleOf, clippingOf, valueOfGroup, LocalStatistic.value, toList_build,
      getD_eq_entry, toList_counts, toList_sums, toList_spreads, toList_secondMoment, points,
      map_fst_labelled, tabulate, Clipper.model_of, length, List.length_replicate, List.length_map,
      Array.toList_flatMap, Array.toList_range, Array.toList_push, List.append_assoc,
      List.singleton_append]

theorem toList_clipClient (clipping : ClientClipping) (n : Nat) (v : Array Int) :
    (clipClient clipping n v).toList = clipping.clip n v.toList := by
  have l1 : sumBelow (fun i => (entry v.toList i).natAbs) n =
      (l1Norm n (entry v.toList)).toNat := by
    rw [l1Norm, ← natCast_sumBelow, Int.toNat_natCast]
  have l2 : sumBelow (fun i => (entry v.toList i).natAbs * (entry v.toList i).natAbs) n =
      (sqNorm n (entry v.toList)).toNat := by
    rw [← Int.toNat_natCast (sumBelow _ n), natCast_sumBelow]
    exact congrArg _ (sumTo_congr fun i _ => by rw [Int.natAbs_mul_self]; grind)
  have signed (x : Int) (m q : Nat) : (if x < 0 then -((x.natAbs * m / q : Nat) : Int)
      else (x.natAbs * m / q : Nat)) = (x * m).tdiv q := by
    rw [Int.ofNat_tdiv, Int.natCast_mul]
    split
    · rw [← Int.neg_tdiv, ← Int.neg_mul]; congr 2; omega
    · congr 2; omega
  simp only [clipClient, getD_eq_entry, l1, l2, toList_build, signed]
  rfl

theorem toList_sumOverGroups (statistic : Statistic) (clients : List (List (Packed d))) :
    (sumOverGroups statistic (label (ruleOf (baseOf statistic))
      (if isPooled statistic then [clients.flatten] else clients))).toList =
      statistic.value (clients.map (·.map point)) := by
  have vectors {A : Type} (n : Nat) (items : List A) (value : A → Array Int) :
      (accumulate n items fun sums item => addAt 0 ((value item).getD · 0) n sums).toList =
        total n (items.map fun item => (value item).toList) :=
    toList_accumulate _ fun sums item size => (adds_addAt ..).congr fun i lt => by
      rw [if_pos (by omega), getD_eq_entry]; rfl
  have alone (base : BaseStatistic) (rows : List Row) {i : Nat} (lt : i < base.size) :
      entry (base.value [rows]) i = entry (valueOfGroup base rows) i := by
    cases base with
    | overRows => simp [BaseStatistic.value, valueOfGroup]
    | overClients statistic =>
      simp [BaseStatistic.value, valueOfGroup, entry_total (show i < statistic.size from lt)]
  simp only [sumOverGroups, vectors, label_eq, List.map_map, Function.comp_def]
  rcases statistic with (statistic | statistic) | ⟨base, clipping⟩ <;>
    simp only [baseOf, isPooled, toList_clipClient, Group.toList_value, Statistic.value]
  · simp only [BaseStatistic.value, BaseStatistic.size, valueOfGroup, RowStatistic.value, total]
    refine List.map_congr_left fun i mem => ?_
    simp [entry_tabulate (List.mem_range.1 mem), Function.comp_def]
  · simp [BaseStatistic.value, BaseStatistic.size, valueOfGroup, Function.comp_def]
  · simp only [Bool.false_eq_true, if_false, List.map_map]
    refine congrArg _ (List.map_congr_left fun rows _ => ?_)
    have same := @alone base (rows.map point)
    simp only [Function.comp, ClientClipping.clip, ceilNorm, sqNorm_congr @same, l1Norm_congr @same]
    exact List.map_congr_left fun i mem => by rw [same (List.mem_range.1 mem)]

end Epsilean.Run
