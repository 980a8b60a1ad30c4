import Proofs.Run.Correct.Arrays
import Proofs.Run.Sparse

/-!
# Skipping the empty spans changes nothing

`drawBound_eq`: on every string of bytes, `drawBound` does what `Envelope.draw` does.
-/

namespace Epsilean.Run

open Sampler

variable {count : Nat} {support : List Nat} {weight : Nat → Nat}

/-- `support` has, in order, every position below `count` whose weight is not zero. -/
def Covers (count : Nat) (support : List Nat) (weight : Nat → Nat) : Prop :=
  support.filter (weight · ≠ 0) = (List.range count).filter (weight · ≠ 0)

theorem Covers.mono {smaller : Nat → Nat} (covers : Covers count support weight)
    (within : ∀ i, smaller i ≠ 0 → weight i ≠ 0) : Covers count support smaller := by
  have refilter (l : List Nat) :
      l.filter (smaller · ≠ 0) = (l.filter (weight · ≠ 0)).filter (smaller · ≠ 0) := by
    rw [List.filter_filter]
    exact List.filter_congr fun i _ => by grind
  rw [Covers, refilter, covers, ← refilter]

theorem Covers.sum_eq (covers : Covers count support weight) :
    (support.map weight).sum = ((List.range count).map weight).sum := by
  have skip (l : List Nat) : (l.map weight).sum = ((l.filter (weight · ≠ 0)).map weight).sum := by
    induction l <;> grind
  rw [skip, covers, ← skip]

theorem categoricalAmong_eq (covers : Covers count support weight) :
    categoricalAmong count support weight = categorical count weight := by
  have skip (l : List Nat) (ticket : Nat) : locateAmong count weight l ticket =
      locateAmong count weight (l.filter (weight · ≠ 0)) ticket := by
    induction l generalizing ticket <;> grind [locateAmong]
  have dense (first n ticket : Nat) : locateAmong (first + n) weight (List.range' first n) ticket =
      first + locate ((List.range' first n).map weight) ticket := by
    induction n generalizing first ticket with
    | zero => rfl
    | succ n ih =>
      have later := ih (first + 1) (ticket - weight first)
      simp only [List.range'_succ, List.map_cons, locateAmong, locate]
      grind
  rw [categoricalAmong, categorical, covers.sum_eq]
  congr 1
  funext ticket
  rw [skip, covers, ← skip]
  simpa [List.range_eq_range'] using dense 0 count ticket

theorem selectAmong_eq (covers : Covers count support weight) (rate : Rat) (score : Nat → Int) :
    selectAmong rate count support score weight = select rate count score weight := by
  have onLevel (level : Nat → Nat) (k : Nat) :
      Covers count support fun i => if level i = k then weight i else 0 :=
    covers.mono (by grind)
  have ofLevels (level factor : Nat → Nat) (n : Nat) :
      Covers n ((List.range n).filter (· ∈ support.map level))
        fun k => (support.map fun i => if level i = k then weight i else 0).sum * factor k := by
    have occupied (k : Nat) (l : List Nat) (empty : k ∉ l.map level) :
        (l.map fun i => if level i = k then weight i else 0).sum = 0 := by
      induction l <;> grind
    rw [Covers, List.filter_filter]
    refine List.filter_congr fun k _ => ?_
    by_cases mem : k ∈ support.map level
    · simp only [mem, decide_true, Bool.and_true]
    · simp [occupied k support mem]
  simp only [selectAmong, select, selectByGap, categoricalAmong_eq (ofLevels _ _ _)]
  simp only [categoricalAmong_eq (onLevel _ _), (onLevel _ _).sum_eq, covers.sum_eq,
    show support.filter _ = _ from covers]

theorem mem_insertInOrder {x y : Nat} {l : List Nat} : y ∈ insertInOrder x l ↔ y = x ∨ y ∈ l := by
  fun_induction insertInOrder x l <;> grind

theorem pairwise_insertInOrder {x : Nat} {l : List Nat} (increasing : l.Pairwise (· < ·)) :
    (insertInOrder x l).Pairwise (· < ·) := by
  fun_induction insertInOrder x l <;> grind [mem_insertInOrder, List.pairwise_cons]

theorem covers_spanStarts (e : Envelope) (knots : List Nat) :
    Covers (e.last + 2) (spanStarts e.last knots) (e.area knots) := by
  have sorted (l : List Nat) : (l.foldr insertInOrder []).Pairwise (· < ·) ∧
      ∀ x, x ∈ l.foldr insertInOrder [] ↔ x ∈ l := by
    induction l with
    | nil => simp
    | cons x l ih => exact ⟨pairwise_insertInOrder ih.1, by simp [mem_insertInOrder, ih.2]⟩
  have sparse := (sorted (0 :: ((e.last :: knots).filter (· ≤ e.last)).map (· + 1))).1.filter
    (e.area knots · ≠ 0)
  have dense := (List.pairwise_lt_range (n := e.last + 2)).filter (e.area knots · ≠ 0)
  refine eq_of_increasing sparse dense fun x => ?_
  rw [List.mem_filter, spanStarts, (sorted _).2, List.mem_filter]
  refine and_congr_left fun nonzero => ?_
  have begins : x = 0 ∨ x - 1 ∈ e.last :: knots := by grind [Envelope.area]
  cases x <;> grind

@[simp] theorem Known.get_eq {f : Nat → Nat} (known : Known f) : known.get = f := by
  funext t
  unfold get
  split
  next entry found => rw [entry.2, show entry.1.1 = t by simpa using List.find?_some found]
  next => rfl

theorem offerBound_eq (e : Envelope) (knots : List Nat) (known : Known e.count) :
    offerBound e knots known = (fun draw => (draw, known.add draw.1)) <$> e.round knots := by
  simp only [offerBound, Known.get_eq, selectAmong_eq (covers_spanStarts e knots), Envelope.round,
    Envelope.inSpan, map_bind, Functor.map_map]

/-- Two loops are the same program if their rounds are, between states that are `related`. -/
private theorem runLoop_of_related {σ τ A : Type} {first : σ → Sampler (Step σ A)}
    {second : τ → Sampler (Step τ A)} (related : σ → τ → Prop)
    (stops : ∀ s t bytes a rest, related s t → (first s).run bytes = some (.done a, rest) →
      (second t).run bytes = some (.done a, rest))
    (continues : ∀ s t bytes s' rest, related s t → (first s).run bytes = some (.again s', rest) →
      ∃ t', related s' t' ∧ (second t).run bytes = some (.again t', rest))
    (s : σ) (bytes : List Byte) (result : A × List Byte) :
    runLoop first s bytes = some result →
      ∀ t, related s t → runLoop second t bytes = some result := by
  refine runLoop.partial_correctness first
    (fun s bytes result => ∀ t, related s t → runLoop second t bytes = some result)
    ?_ s bytes result
  intro recurse ih s bytes result runs t close
  split at runs
  next => contradiction
  next round => rw [runLoop, stops _ _ _ _ _ close round]; exact runs
  next round =>
    obtain ⟨t', close', round'⟩ := continues _ _ _ _ _ close round
    rw [runLoop, round']
    exact ih _ _ _ runs t' close'

private theorem run_map {A B : Type} (f : A → B) (p : Sampler A) (bytes : List Byte) :
    (f <$> p).run bytes = (p.run bytes).map fun result => (f result.1, result.2) := by
  rw [← bind_pure_comp, run_bind]
  cases p.run bytes <;> rfl

theorem drawBound_eq (e : Envelope) (known : Known e.count) : drawBound e known = e.draw := by
  refine Sampler.ext fun bytes => Option.ext fun result => ⟨fun runs => ?_, fun runs => ?_⟩
  · refine runLoop_of_related (fun s t => s.1 = t) ?_ ?_ _ _ _ runs _ rfl
    all_goals
      rintro ⟨knots, known⟩ _ bytes _ rest rfl
      simp only [offerBound_eq, bind_pure_comp, run_map]
      rcases (e.round knots).run bytes with _ | ⟨⟨bound, _ | _⟩, _⟩ <;> grind
  · refine runLoop_of_related (fun s t => s = t.1) ?_ ?_ _ _ _ runs _ rfl
    all_goals
      rintro _ ⟨knots, known⟩ bytes _ rest same
      simp only [same, offerBound_eq, bind_pure_comp, run_map]
      rcases (e.round knots).run bytes with _ | ⟨⟨bound, _ | _⟩, _⟩ <;> simp +contextual

end Epsilean.Run
