import Proofs.Run.Correct.Corridor
import Proofs.Run.Walk
import Proofs.Samplers.Listing

/-!
# The walk gives the model's scores, and the listing has the mechanism's law

## Main results

* `Walk.toList_scores`: a walk yields a slice of the list of all the scores.
* `Listing.hasLaw_draw`: the draw is `selectByListing` on the ranks, and so has its law.
-/

namespace Epsilean.Run

open Sampler

namespace Walk

variable (walk : Walk)

/-- Put the records of a histogram in the cells from `cell` on. -/
def addAll (offered : Array Nat) (cell : Nat) : List Nat → Array Nat
  | [] => offered
  | records :: rest => addAll (walk.add offered cell records) (cell + 1) rest

/-- The score of each way to put `size` more records in the `remaining` cells from `cell` on. -/
def allScores (remaining size cell : Nat) (offered : Array Nat) : List Nat :=
  (histograms remaining size).map fun histogram =>
    walk.score (walk.addAll offered cell histogram) walk.targets.size 0

theorem add_zero (offered : Array Nat) (cell : Nat) : walk.add offered cell 0 = offered :=
  Array.ext (by simp [add]) (by simp [add])

theorem add_succ (offered : Array Nat) (cell records : Nat) :
    walk.add offered cell (records + 1) = walk.add (walk.add offered cell 1) cell records :=
  Array.ext (by simp [add]) (by simp [add]; grind)

theorem allScores_zero (remaining cell : Nat) (offered : Array Nat) :
    walk.allScores remaining 0 cell offered = [walk.score offered walk.targets.size 0] := by
  induction remaining generalizing cell with
  | zero => rfl
  | succ remaining ih =>
    simpa [allScores, histograms, addAll, add_zero, Function.comp_def] using ih (cell + 1)

/-- Pascal's rule: a cell gets no more records, or one more and then any number. -/
theorem allScores_succ (remaining size cell : Nat) (offered : Array Nat) :
    walk.allScores (remaining + 1) (size + 1) cell offered =
      walk.allScores remaining (size + 1) (cell + 1) offered ++
        walk.allScores (remaining + 1) size cell (walk.add offered cell 1) := by
  rw [allScores, histograms, List.range_succ_eq_map]
  simp [allScores, histograms, List.map_flatMap, List.flatMap_map, Function.comp_def, addAll,
    add_zero, ← add_succ]

theorem allScores_one (size cell : Nat) (offered : Array Nat) :
    walk.allScores 1 size cell offered =
      [walk.score (walk.add offered cell size) walk.targets.size 0] := by
  induction size generalizing offered with
  | zero => rw [allScores_zero, add_zero]
  | succ size ih => rw [allScores_succ, ih, ← add_succ]; rfl

theorem toList_append (limit remaining size cell : Nat) (offered : Array Nat) (skip : Nat)
    (scores : Array Nat) :
    (walk.append limit remaining size cell offered skip scores).toList = scores.toList ++
      ((walk.allScores remaining size cell offered).drop skip).take (limit - scores.size) := by
  have one (x skip : Nat) (scores : Array Nat) (room : ¬ limit ≤ scores.size) :
      (if skip = 0 then scores.push x else scores).toList =
        scores.toList ++ ([x].drop skip).take (limit - scores.size) := by
    cases skip <;>
      simp [List.take_of_length_le (l := [x]) (i := limit - scores.size) (by simp; omega)]
  induction steps : remaining + size using Nat.strongRecOn
    generalizing remaining size cell offered skip scores with
  | ind n ih =>
    unfold append
    by_cases full : limit ≤ scores.size
    · simp [full, Nat.sub_eq_zero_of_le full]
    simp only [if_neg full]
    split
    · rw [allScores_zero, one _ _ _ full]
    · simp [allScores, histograms]
    · rw [allScores_one, one _ _ _ full]
    next remaining size =>
      have length : netSize (remaining + 1) (size + 1) =
          (walk.allScores (remaining + 1) (size + 1) (cell + 1) offered).length := by
        rw [netSize_eq, allScores, List.length_map]
      have early := ih _ (by omega) (remaining + 1) (size + 1) (cell + 1) offered skip scores rfl
      rw [ih (remaining + 2 + size) (by omega) _ _ _ _ _ _ rfl,
        allScores_succ _ (remaining + 1) size, List.drop_append, List.take_append, length,
        ← List.append_assoc]
      generalize walk.allScores (remaining + 1) (size + 1) (cell + 1) offered = before at *
      have rest : skip - (if skip = 0 then 0 else before.length) = skip - before.length := by grind
      rw [rest]
      by_cases passes : skip ≠ 0 ∧ (if skip = 0 then 0 else before.length) ≤ skip
      · rw [if_pos passes, List.drop_of_length_le (l := before) (by grind)]
        simp
      · have sizes := congrArg List.length early
        simp only [Array.length_toList, List.length_append, List.length_take] at sizes
        rw [if_neg passes, early, sizes]
        congr 2
        omega

theorem toList_scores (cells size start limit : Nat) :
    (walk.scores cells size start limit).toList =
      ((walk.allScores cells size 0 (walk.targets.map fun _ => 0)).drop start).take limit := by
  simp [scores, toList_append]

variable {queries : List CellQuery} {data : List Nat} {cells size : Nat}

/-- A walk that holds the data's answers to some queries gives the model's scores. -/
theorem allScores_eq
    (targets : walk.targets = (queries.map fun query => size * data.countP query).toArray)
    (steps : walk.steps = build cells fun cell =>
      (queries.map fun query => if query cell then data.length else 0).toArray) :
    walk.allScores cells size 0 (walk.targets.map fun _ => 0) =
      (histograms cells size).map (netScore queries data) := by
  have added (histogram : List Nat) (cell : Nat) (start : CellQuery → Nat)
      (fits : cell + histogram.length ≤ cells) :
      walk.addAll (queries.map start).toArray cell histogram =
        List.toArray (queries.map fun query =>
          start query + data.length * histogramCount (fun i => query (cell + i)) histogram) := by
    induction histogram generalizing cell start with
    | nil => rfl
    | cons records rest ih =>
      have lt : cell < cells := by grind
      have first : walk.add (queries.map start).toArray cell records = List.toArray
          (queries.map fun query =>
            start query + records * if query cell then data.length else 0) :=
        Array.ext (by simp [add]) (by simp +contextual [add, steps, build_eq, lt])
      rw [addAll, first, ih _ _ (by grind)]
      refine congrArg _ (List.map_congr_left fun query _ => ?_)
      simp only [histogramCount, Nat.add_assoc, Nat.add_comm 1, Nat.add_zero]
      grind
  have worst (offered : CellQuery → Nat) (bound n start : Nat) (le : n ≤ queries.length) :
      walk.score (queries.map offered).toArray n start ≤ bound ↔ start ≤ bound ∧
        ∀ query ∈ queries.take n,
          ((size * data.countP query : Nat) - (offered query : Nat) : Int).natAbs ≤ bound := by
    induction n generalizing start with
    | zero => simp [score]
    | succ n ih =>
      have lt : n < queries.length := le
      rw [score, ih _ (by omega), List.take_succ_eq_append_getElem lt, List.forall_mem_append,
        targets]
      simp only [Array.getD_eq_getD_getElem?, List.getElem?_toArray, List.getElem?_map,
        List.getElem?_eq_getElem lt, Option.map_some, Option.getD_some, List.forall_mem_singleton]
      generalize size * data.countP queries[n] = target
      grind
  refine List.map_congr_left fun histogram mem => ?_
  obtain ⟨length, total⟩ := mem_histograms.1 mem
  have same (bound : Nat) : walk.score (walk.addAll (walk.targets.map fun _ => 0) 0 histogram)
      walk.targets.size 0 ≤ bound ↔ netScore queries data histogram ≤ bound := by
    rw [targets, List.map_toArray, List.map_map, added _ _ _ (by omega), worst _ _ _ _ (by simp)]
    simp [netScore_le_iff, scaledError, total]
  exact Nat.le_antisymm ((same _).2 (Nat.le_refl _)) ((same _).1 (Nat.le_refl _))

end Walk

namespace Listing

variable {R : Type} [RealField R] {listing : Listing} {all : List Nat}

theorem hasLaw_draw {rate : Rat} {stretches : Nat} (hrate : 0 ≤ rate)
    (slices : ∀ start limit, (listing.scores start limit).toList = (all.drop start).take limit)
    (nonempty : List.range all.length ≠ []) (covered : all.length ≤ stretches * listing.length) :
    HasLaw (listing.draw rate (build stretches listing.tally))
      (exponentialMechanism (List.range all.length) nonempty (ofRat rate : R)
        (fun (score : Nat → Nat) rank => (score rank : R)) (all.getD · 0)) := by
  have pos : 0 < listing.length :=
    Nat.pos_of_ne_zero fun zero => nonempty (by simpa [zero] using covered)
  let ranks (stretch : Nat) := List.range' (stretch * listing.length)
    (min listing.length (all.length - stretch * listing.length))
  let group (rank : Nat) := rank / listing.length * levels +
    listing.place (listing.tally (rank / listing.length)).lowest (all.getD rank 0)
  let floor (group : Nat) :=
    ((listing.tally (group / levels)).lowest + group % levels) <<< listing.shift
  have mem_ranks (rank stretch : Nat) :
      rank ∈ ranks stretch ↔ rank < all.length ∧ rank / listing.length = stretch := by
    simp only [ranks, List.mem_range'_1, Nat.div_eq_iff pos]
    omega
  have stretch_eq (stretch : Nat) : listing.scores (stretch * listing.length) listing.length =
      ((ranks stretch).map (all.getD · 0)).toArray :=
    Array.toList_inj.1 <| by
      rw [slices]
      exact List.ext_getElem (by simp [ranks]) (by grind)
  have one (rank : Nat) : (listing.scores rank 1).getD 0 0 = all.getD rank 0 := by
    simp [← Array.getElem?_toList, slices]
  have place_lt (lowest score : Nat) : listing.place lowest score < levels := by
    simp only [place, levels]; omega
  have group_eq (rank : Nat) : group rank / levels = rank / listing.length ∧ group rank % levels =
      listing.place (listing.tally (rank / listing.length)).lowest (all.getD rank 0) := by
    have := place_lt (listing.tally (rank / listing.length)).lowest (all.getD rank 0)
    simp only [group, levels] at this ⊢
    omega
  have members (g : Nat) : (List.range all.length).filter (group · = g) =
      (ranks (g / levels)).filter fun rank =>
        listing.place (listing.tally (g / levels)).lowest (all.getD rank 0) = g % levels := by
    refine eq_of_increasing (List.pairwise_lt_range.filter _) ((List.pairwise_lt_range' 1).filter _)
      fun rank => ?_
    have parts : group rank = g ↔ group rank / levels = g / levels ∧
      group rank % levels = g % levels := by simp only [levels]; omega
    simp only [List.mem_filter, List.mem_range, mem_ranks, decide_eq_true_eq, parts, group_eq]
    grind
  have counted (g : Nat) : (listing.tally (g / levels)).counts.getD (g % levels) 0 =
      ((List.range all.length).filter (group · = g)).length := by
    rw [members, ← List.countP_eq_length_filter]
    refine (getD_countBy _ _ (Nat.mod_lt _ (by decide))).trans ?_
    conv => lhs; arg 2; rw [stretch_eq]
    exact List.countP_map
  have found (g : Nat) :
      (let scores := listing.scores (g / levels * listing.length) listing.length
      (List.range' (g / levels * listing.length) scores.size).filter fun rank =>
        listing.place (listing.tally (g / levels)).lowest
          (scores.getD (rank - g / levels * listing.length) 0) = g % levels) =
      (List.range all.length).filter (group · = g) := by
    rw [members, stretch_eq]
    simp only [List.size_toArray, List.length_map, ranks, List.length_range']
    refine List.filter_congr fun rank mem => ?_
    obtain ⟨i, lt, rfl⟩ := List.mem_range'.1 mem
    simp [lt]
  have same : listing.draw rate (build stretches listing.tally) = selectByListing rate
      (List.range all.length) (all.getD · 0) (stretches * levels) group floor := by
    simp only [draw, lookup_build, one, counted, found, selectByListing, selectMember]
    simp only [build_eq, Array.size_map, Array.size_range, floor, group]
  rw [same]
  refine hasLaw_selectByListing hrate nonempty fun rank mem => ⟨?listed, ?under⟩
  case listed =>
    have early : rank / listing.length < stretches :=
      (Nat.div_lt_iff_lt_mul pos).2 (Nat.lt_of_lt_of_le (List.mem_range.1 mem) covered)
    have := (group_eq rank).1
    simp only [levels] at this ⊢
    omega
  case under =>
    have least (l : List Nat) (start : Nat) : ∀ x ∈ start :: l, l.foldl min start ≤ x := by
      induction l generalizing start with
      | nil => simp
      | cons y l ih =>
        obtain ⟨head, tail⟩ := List.forall_mem_cons.1 (ih (min start y))
        simp only [List.foldl_cons, List.forall_mem_cons]
        exact ⟨by omega, by omega, tail⟩
    have lowest : (listing.tally (rank / listing.length)).lowest ≤
        all.getD rank 0 >>> listing.shift := by
      simp only [tally, stretch_eq, List.foldl_toArray', Nat.shiftRight_eq_div_pow]
      exact Nat.div_le_div_right <| least _ _ _ <| .tail _ <|
        List.mem_map_of_mem (f := (all.getD · 0)) ((mem_ranks ..).2 ⟨List.mem_range.1 mem, rfl⟩)
    simp only [floor, group_eq, place, Nat.shiftLeft_eq]
    exact Nat.mul_le_of_le_div _ _ _ (by rw [← Nat.shiftRight_eq_div_pow]; omega)

end Listing

end Epsilean.Run
