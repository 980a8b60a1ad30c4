import Proofs.Algorithms.Net.Rounding
import Proofs.Lemmas.NetCounting
import Proofs.Run.Correct.Arrays
import Proofs.Run.Corridor

/-!
# A corridor counts and finds the histograms of low score

## Main results

* `Corridor.count_eq`, `Corridor.member_eq`: for the histograms that obey the corridor's rule.
* `Corridor.obeys_thresholds`, `Corridor.obeys_points`: those have a score of at most the bound.
* `Corridor.count_eq_recurrence`: so the counts are `thresholdsCount` and `pointsCount`.
* `netSize_eq`: the size of the whole net.
-/

namespace Epsilean.Run

variable {cells size : Nat}

theorem Running.below_of (span : Span) (f : Nat → Nat) (x : Nat) :
    (Running.of span f).below x = sumBelow (fun i => if span.contains i then f i else 0) x := by
  have sums (n : Nat) : n.fold (init := #[0]) (fun i _ sums =>
      sums.push (sums.getD i 0 + f (span.low + i))) =
        build (n + 1) fun i => sumBelow (fun j => f (span.low + j)) i := by
    induction n with
    | zero => exact Array.toList_inj.1 (by simp)
    | succ n ih =>
      rw [Nat.fold_succ, ih]
      conv => rhs; rw [build_eq, Array.range_succ, Array.map_append]
      simp [build_eq, sumBelow_succ]
  have entry : (Running.of span f).below x =
      sumBelow (fun j => f (span.low + j)) (min (x - span.low) (span.high - span.low)) := by
    simp only [Running.of, Running.below, sums]
    simp [build_eq, Nat.lt_succ_of_le (Nat.min_le_right ..)]
  rw [entry]
  clear entry
  induction x with
  | zero => simp
  | succ x ih =>
    rw [sumBelow_succ, ← ih]
    by_cases inside : span.low ≤ x ∧ x < span.high
    · rw [show min (x + 1 - span.low) (span.high - span.low) = x - span.low + 1 by omega,
        Nat.min_eq_left (by omega), sumBelow_succ]
      simp [Span.contains, inside]
    · rw [if_neg (by simpa [Span.contains] using inside), Nat.add_zero]
      congr 1
      omega

theorem Running.below_of_le (f : Nat → Nat) {x : Nat} (le : x ≤ cells) :
    (Running.of ⟨0, cells⟩ f).below x = sumBelow f x := by
  rw [below_of]
  exact sumBelow_congr (by grind [Span.contains])

/-- A layer's difference of two running sums is the recurrence's inner sum. -/
theorem Layer.ways_of (here later : Span) (f : Nat → Nat) (total : Nat) :
    Layer.ways ⟨here, .of later f⟩ total = sumBelow (n := total + 1) fun rest =>
      if here.contains (total - rest) && later.contains rest then f rest else 0 := by
  let g i := if later.contains i then f i else 0
  have between (a b n : Nat) : sumBelow (fun i => if a ≤ i ∧ i < b then g i else 0) n =
      sumBelow g (min b n) - sumBelow g (min a n) := by
    induction n with
    | zero => simp
    | succ n ih =>
      have := @sumBelow_mono g
      have step (c : Nat) : sumBelow g (min c (n + 1)) =
          sumBelow g (min c n) + if n < c then g n else 0 := by
        split
        · rw [Nat.min_eq_right ‹_›, Nat.min_eq_right (by omega), sumBelow_succ]
        · rw [Nat.min_eq_left (by omega), Nat.min_eq_left (by omega), Nat.add_zero]
      have up := @this (min a n) (min b n)
      have down := @this (min b n) (min a n)
      rw [sumBelow_succ, ih, step, step]
      split <;> split <;> split <;> omega
  have window := between (total + 1 - here.high) (total + 1 - here.low) (total + 1)
  rw [Nat.min_eq_left (Nat.sub_le ..), Nat.min_eq_left (Nat.sub_le ..)] at window
  simp only [ways, Running.below_of]
  exact window.symm.trans (sumBelow_congr (by grind [Span.contains]))

namespace Corridor

variable (corridor : Corridor)

/-- The ways to put `total` records in the `remaining` cells from `cell` on, in order. -/
def members (cell remaining total : Nat) : List (List Nat) :=
  (histograms remaining total).filter (obeys corridor.rule cell)

/-- Those that put `here` records in `cell` or more, and so `later` records after it or fewer. -/
def membersFrom (cell remaining here later : Nat) : List (List Nat) :=
  (if corridor.rule cell here later then
    (corridor.members (cell + 1) remaining later).map (here :: ·) else []) ++
  match later with
  | 0 => []
  | later + 1 => membersFrom cell remaining (here + 1) later

theorem members_succ (cell remaining total : Nat) :
    corridor.members cell (remaining + 1) total = corridor.membersFrom cell remaining 0 total := by
  have block (here later : Nat) :
      ((histograms remaining later).map (here :: ·)).filter (obeys corridor.rule cell) =
        if corridor.rule cell here later then
          (corridor.members (cell + 1) remaining later).map (here :: ·) else [] := by
    rw [List.filter_map, List.filter_congr
      (q := fun rest => corridor.rule cell here later && obeys corridor.rule (cell + 1) rest)
      fun rest mem => by simp [obeys, (mem_histograms.1 mem).2]]
    cases corridor.rule cell here later <;> simp [members]
  have general (later here : Nat) (sum : here + later = total) :
      ((List.range' here (later + 1)).flatMap fun first =>
        (histograms remaining (total - first)).map (first :: ·)).filter (obeys corridor.rule cell)
        = corridor.membersFrom cell remaining here later := by
    induction later generalizing here with
    | zero => simp [membersFrom, ← sum, block]
    | succ later ih =>
      rw [List.range'_succ, List.flatMap_cons, List.filter_append, ih _ (by omega), block,
        show total - here = later + 1 by omega, membersFrom]
  rw [members, histograms, List.range_eq_range', general total 0 (Nat.zero_add _)]

/-- `layer` counts the ways to fill the `remaining` cells from `cell` on. -/
def Counts (layer : Layer) (cell remaining : Nat) : Prop :=
  ∀ total, layer.ways total = (corridor.members cell remaining total).length

theorem counts_empty (cell : Nat) : corridor.Counts .empty cell 0 := fun total => by
  simp only [Layer.empty, Layer.ways, Running.below, Running.of, members, histograms]
  cases total <;> simp [List.filter, obeys]

variable {corridor}

theorem Counts.extend {layer : Layer} {cell n remaining : Nat}
    (counts : corridor.Counts layer (cell + n) remaining) :
    corridor.Counts (corridor.extend cell n layer) cell (remaining + n) := by
  induction n generalizing layer remaining with
  | zero => exact counts
  | succ n ih =>
    rw [Corridor.extend, Nat.add_comm n, ← Nat.add_assoc]
    refine ih fun total => ?_
    have general (later here : Nat) (sum : here + later = total) :
        (corridor.membersFrom (cell + n) remaining here later).length =
          sumBelow (n := later + 1) fun rest =>
            if corridor.rule (cell + n) (total - rest) rest then layer.ways rest else 0 := by
      induction later generalizing here with
      | zero =>
        rw [membersFrom, sumBelow_succ, counts 0]
        grind [sumBelow_zero]
      | succ later ih =>
        rw [membersFrom, sumBelow_succ, List.length_append, ih _ (by omega), counts (later + 1),
          show total - (later + 1) = here by omega]
        grind
    rw [Layer.ways_of, members_succ, general total 0 (Nat.zero_add _)]
    rfl

theorem count_eq (corridor : Corridor) :
    corridor.count cells size = (corridor.members 0 cells size).length := by
  simpa [count] using Counts.extend (cell := 0) (n := cells) (corridor.counts_empty _) size

variable (corridor) in
/-- The histogram to which a search leads, with `remaining` cells to fill from `cell` on. -/
def target (cell remaining : Nat) (search : Search) : Option (List Nat) :=
  (corridor.members cell remaining search.total)[search.number]?.map (search.chosen.reverse ++ ·)

theorem Counts.target_fill {next : Layer} {cell remaining : Nat}
    (counts : corridor.Counts next (cell + 1) remaining) (chosen : List Nat)
    {here later number : Nat} {found : List Nat}
    (exists_member : (corridor.membersFrom cell remaining here later)[number]? = some found) :
    corridor.target (cell + 1) remaining (corridor.fill cell next chosen here later number) =
      some (chosen.reverse ++ found) := by
  induction later generalizing here number with
  | zero =>
    rw [membersFrom] at exists_member
    split at exists_member <;> simp at exists_member
    obtain ⟨rest, at_number, rfl⟩ := exists_member
    simp [fill, target, at_number]
  | succ later ih =>
    rw [membersFrom, List.getElem?_append] at exists_member
    rw [fill, counts]
    by_cases allowed : corridor.rule cell here (later + 1)
    case neg => simpa [allowed] using ih (by simpa [allowed] using exists_member)
    simp only [allowed, if_true, List.length_map] at exists_member ⊢
    split at exists_member
    next inside =>
      obtain ⟨rest, at_number, rfl⟩ := Option.map_eq_some_iff.1 (List.getElem?_map ▸ exists_member)
      rw [if_pos inside]
      simp [target, at_number]
    next beyond => rw [if_neg beyond]; exact ih exists_member

theorem Counts.target_fillAll {after : Layer} {cell n remaining : Nat} {search : Search}
    {found : List Nat} (counts : corridor.Counts after (cell + n) remaining)
    (leads : corridor.target cell (remaining + n) search = some found) :
    corridor.target (cell + n) remaining (corridor.fillAll cell n after search) = some found := by
  fun_induction fillAll corridor cell n after search generalizing remaining with
  | case1 => exact leads
  | case2 cell after search =>
    rw [target, members_succ] at leads
    obtain ⟨rest, at_number, rfl⟩ := Option.map_eq_some_iff.1 leads
    exact counts.target_fill _ at_number
  | case3 cell n after search _ _ half first _ =>
    rename_i second
    have split : cell + half + (n - half) = cell + n := by omega
    rw [← split] at counts ⊢
    exact second counts <| first counts.extend <| by
      rwa [show remaining + (n - half) + half = remaining + n by omega]

theorem member_eq (corridor : Corridor) (number : Nat) :
    corridor.member cells size number = (corridor.members 0 cells size)[number]! := by
  rw [member, count_eq]
  split
  next lt =>
    have ends := Counts.target_fillAll (cell := 0) (n := cells) (search := ⟨[], size, number⟩)
      (found := (corridor.members 0 cells size)[number]!) (corridor.counts_empty _)
      (by simp [target, lt])
    obtain ⟨rest, at_number, whole⟩ := Option.map_eq_some_iff.1 ends
    have none := (mem_histograms.1 (List.mem_filter.1 (List.mem_of_getElem? at_number)).1).1
    rw [← whole, List.length_eq_zero_iff.1 none, List.append_nil]
  next ge => rw [getElem!_neg (corridor.members 0 cells size) number ge]; rfl

end Corridor

/-! ## The corridors of a score -/

theorem contains_within {rows actual bound offered : Nat} (le : offered ≤ size) :
    (within rows size actual bound).contains offered ↔
      scaledError rows size actual offered ≤ bound := by
  unfold within scaledError Span.contains
  split
  next empty => subst empty; grind
  next pos =>
    have low := Nat.div_le_iff_le_mul_add_pred (a := size * actual - bound + (rows - 1))
      (c := offered) (Nat.pos_of_ne_zero pos)
    have high := Nat.le_div_iff_mul_le (x := offered) (y := size * actual + bound)
      (Nat.pos_of_ne_zero pos)
    rw [Nat.mul_comm offered] at high
    simp only [Bool.and_eq_true, decide_eq_true_eq]
    omega

private theorem sum_drop (histogram : List Nat) (n : Nat) :
    sumBelow (histogram.getD · 0) n + (histogram.drop n).sum = histogram.sum := by
  induction n generalizing histogram with
  | zero => simp
  | succ n ih =>
    rw [sumBelow_succ']
    cases histogram with
    | nil => simpa using ih []
    | cons first rest => simpa [Nat.add_assoc] using ih rest

private theorem getD_le_sum (histogram : List Nat) (cell : Nat) :
    histogram.getD cell 0 ≤ histogram.sum :=
  histogramCount_point cell histogram ▸ histogramCount_le_sum ..

/-- `counts` is the histogram of `data` over the first `cells` cells. -/
def IsHistogram (cells : Nat) (counts : Array Nat) (data : List Nat) : Prop :=
  ∀ cell < cells, counts.getD cell 0 = data.countP (· = cell)

variable {counts : Array Nat} {data histogram : List Nat} {bound : Nat}

/-- A query on the first `n` cells can be answered from the histogram. -/
theorem IsHistogram.sumBelow_eq (tallied : IsHistogram cells counts data) (query : CellQuery)
    {n : Nat} (le : n ≤ cells) :
    sumBelow (fun cell => if query cell then counts.getD cell 0 else 0) n =
      data.countP fun cell => cell < n && query cell := by
  induction n with
  | zero => simp
  | succ n ih =>
    rw [sumBelow_succ, ih (by omega), tallied n le]
    clear ih tallied
    induction data <;> grind

namespace Corridor

theorem members_whole : (whole size).members 0 cells size = histograms cells size := by
  refine List.filter_eq_self.2 fun histogram mem => obeys_iff.2 fun cell _ => ?_
  have total := (mem_histograms.1 mem).2
  have here := getD_le_sum histogram cell
  have later := sum_drop histogram (cell + 1)
  grind [rule, whole, Span.contains]

theorem obeys_thresholds (tallied : IsHistogram cells counts data)
    (mem : histogram ∈ histograms cells size) :
    obeys (thresholds cells size data.length counts bound).rule 0 histogram ↔
      netScore (thresholdQueries cells) data histogram ≤ bound := by
  obtain ⟨rfl, rfl⟩ := mem_histograms.1 mem
  simp only [obeys_iff, netScore_le_iff, thresholdQueries, List.forall_mem_map, List.mem_range]
  refine forall_congr' fun cell => forall_congr' fun lt => ?_
  have actual := tallied.sumBelow_eq (fun _ => true) (n := cell + 1) lt
  have here := getD_le_sum histogram cell
  have parts := histogramCount_threshold cell histogram
  simp only [if_true, Bool.and_true, Nat.lt_succ_iff] at actual
  rw [← contains_within (histogramCount_le_sum ..)]
  simp only [rule, thresholds, Nat.zero_add, Running.below_of_le _ (Nat.succ_le_of_lt lt), actual,
    Span.contains, Bool.and_eq_true, decide_eq_true_eq]
  omega

theorem obeys_box {here : Nat → Span} (mem : histogram ∈ histograms cells size) :
    obeys (box cells size here).rule 0 histogram ↔
      ∀ cell < cells, (here cell).contains (histogram.getD cell 0) := by
  obtain ⟨rfl, rfl⟩ := mem_histograms.1 mem
  simp only [obeys_iff, rule, box, Nat.zero_add, Bool.and_eq_true]
  refine ⟨fun all cell lt => (all cell lt).1, fun inside cell lt => ⟨inside cell lt, ?_⟩⟩
  simp only [Span.contains, Bool.and_eq_true, decide_eq_true_eq] at inside ⊢
  have least {a b : Nat} (le : a ≤ b) (short : b ≤ histogram.length) :=
    sumBelow_le le fun i lt => (inside i (by omega)).1
  have most {a b : Nat} (le : a ≤ b) (short : b ≤ histogram.length) :=
    sumBelow_le le fun i lt => Nat.le_sub_one_of_lt (inside i (by omega)).2
  have leastBefore := least (Nat.zero_le (cell + 1)) lt
  have mostBefore := most (Nat.zero_le (cell + 1)) lt
  have leastAfter := least (a := cell + 1) lt (Nat.le_refl _)
  have mostAfter := most (a := cell + 1) lt (Nat.le_refl _)
  have parts := sum_drop histogram (cell + 1)
  have whole := sum_drop histogram histogram.length
  simp only [sumBelow_zero, List.drop_length, List.sum_nil] at leastBefore mostBefore whole
  simp only [Running.below_of_le _ (show cell + 1 ≤ _ from lt),
    Running.below_of_le _ (Nat.le_refl _)]
  omega

theorem obeys_points (tallied : IsHistogram cells counts data)
    (mem : histogram ∈ histograms cells size) :
    obeys (points cells size data.length counts bound).rule 0 histogram ↔
      netScore (pointQueries cells) data histogram ≤ bound := by
  rw [points, obeys_box mem]
  obtain ⟨-, rfl⟩ := mem_histograms.1 mem
  simp only [netScore_le_iff, pointQueries, List.forall_mem_map, List.mem_range,
    histogramCount_point, contains_within (getD_le_sum ..)]
  exact forall_congr' fun cell => forall_congr' fun lt => by rw [tallied cell lt]; rfl

/-- The corridors give the values of the recurrences of `Model/NetCounting.lean`. -/
theorem count_eq_recurrence (tallied : IsHistogram cells counts data) :
    (thresholds cells size data.length counts bound).count cells size =
        thresholdsCount cells size data bound ∧
      (points cells size data.length counts bound).count cells size =
        pointsCount cells size data bound := by
  simp only [count_eq, members, ← List.countP_eq_length_filter, thresholdsCount_eq, pointsCount_eq]
  exact ⟨List.countP_congr fun _ mem => by rw [obeys_thresholds tallied mem, decide_eq_true_eq],
    List.countP_congr fun _ mem => by rw [obeys_points tallied mem, decide_eq_true_eq]⟩

end Corridor

/-! ## The size of the net -/

private theorem succ_mul_binomial (n k : Nat) :
    binomial n k * (n + 1) = binomial (n + 1) (k + 1) * (k + 1) := by
  induction n generalizing k with
  | zero => cases k <;> simp [binomial]
  | succ n ih =>
    cases k with
    | zero => have := ih 0; simp_all [binomial]; omega
    | succ k =>
      have first := ih k
      have second := ih (k + 1)
      simp only [binomial] at first second ⊢
      grind

private theorem binomial_comm (a b : Nat) : binomial (a + b) a = binomial (a + b) b := by
  have diagonal (n : Nat) : binomial n n = 1 := by
    induction n <;> simp [binomial, binomial_eq_zero_of_lt, *]
  induction a generalizing b with
  | zero => simp [binomial, diagonal]
  | succ a ihA =>
    induction b with
    | zero => rw [Nat.add_zero, diagonal, binomial]
    | succ b ihB =>
      have left := ihA (b + 1)
      rw [show a + (b + 1) = a + 1 + b by omega] at left
      rw [← Nat.add_assoc, binomial, binomial, left, ihB, Nat.add_comm]

theorem netSize_eq (cells size : Nat) : netSize cells size = (histograms cells size).length := by
  cases cells with
  | zero => cases size <;> rfl
  | succ walls =>
    have product (m k : Nat) :
        k.fold (init := 1) (fun i _ ways => ways * (m + i + 1) / (i + 1)) = binomial (m + k) k := by
      induction k with
      | zero => simp [binomial]
      | succ k ih => rw [Nat.fold_succ, ih, succ_mul_binomial, Nat.mul_div_cancel _ k.succ_pos]; rfl
    rw [netSize, product, length_histograms, show walls + 1 + size - 1 = walls + size by omega]
    rcases Nat.le_total walls size with le | le
    · rw [Nat.min_eq_left le, Nat.max_eq_right le, Nat.add_comm, binomial_comm]
    · rw [Nat.min_eq_right le, Nat.max_eq_left le]

end Epsilean.Run
