/-!
# Sets, finite sets and finite types

Small counterparts of Mathlib's `Set`, `Finset`, `Fintype` and `Nat.choose`. A finite set is a list
without repeats. Unlike Mathlib's it remembers an order, which no statement depends on.
-/

namespace Epsilean

variable {α β : Type}

/-- A set, finite or not, given by its membership condition. -/
def Set (α : Type) : Type := α → Prop

instance : Membership α (Set α) := ⟨fun s a => s a⟩

/-- A finite set. -/
structure Finset (α : Type) where
  /-- The members, in some order. -/
  toList : List α
  nodup : toList.Nodup

namespace Finset

instance : Membership α (Finset α) := ⟨fun s a => a ∈ s.toList⟩

/-- The number of members. -/
def card (s : Finset α) : Nat := s.toList.length

/-- A finite set as a set. -/
def toSet (s : Finset α) : Set α := fun a => a ∈ s

/-- The entries of a list form a finite set that is no larger than the list. -/
theorem exists_of_list (l : List α) : ∃ s : Finset α, s.card ≤ l.length ∧ ∀ a, a ∈ s ↔ a ∈ l := by
  induction l with
  | nil => exact ⟨⟨[], .nil⟩, Nat.le_refl _, fun _ => Iff.rfl⟩
  | cons b l ih =>
    obtain ⟨s, hcard, hmem⟩ := ih
    by_cases hb : b ∈ s
    · exact ⟨s, Nat.le_succ_of_le hcard, by grind⟩
    · refine ⟨⟨b :: s.toList, List.nodup_cons.2 ⟨hb, s.nodup⟩⟩, Nat.succ_le_succ hcard, fun a => ?_⟩
      exact List.mem_cons.trans ((or_congr_right (hmem a)).trans List.mem_cons.symm)

end Finset

/-- A type with finitely many elements. -/
class Fintype (α : Type) where
  /-- The set of all elements. -/
  elems : Finset α
  complete : ∀ a, a ∈ elems

/-- The number of elements of a finite type. -/
def Fintype.card (α : Type) [Fintype α] : Nat := (Fintype.elems (α := α)).card

instance (n : Nat) : Fintype (Fin n) :=
  ⟨⟨List.finRange n, List.nodup_finRange n⟩, List.mem_finRange⟩

instance : Fintype Bool := ⟨⟨[false, true], by decide⟩, fun b => show b ∈ [false, true] by simp⟩

/-- The `n`-tuples over a finite type `α` form a set of at most `card α ^ n` members. -/
theorem Fintype.exists_tuples (α : Type) [Fintype α] (n : Nat) :
    ∃ s : Finset (Fin n → α), s.card ≤ Fintype.card α ^ n ∧ ∀ z, z ∈ s := by
  induction n with
  | zero =>
    exact ⟨⟨[Fin.elim0], by simp⟩, Nat.le_refl _,
      fun z => List.mem_singleton.2 (funext fun i => i.elim0)⟩
  | succ n ih =>
    obtain ⟨tails, hcard, htails⟩ := ih
    obtain ⟨s, hs, hmem⟩ := Finset.exists_of_list (α := Fin (n + 1) → α) <|
      tails.toList.flatMap fun tail => elems.toList.map fun head => Fin.cases head tail
    refine ⟨s, Nat.le_trans hs ?_, fun z => (hmem z).2 ?_⟩
    · simp only [List.length_flatMap, List.length_map, List.map_const', List.sum_replicate_nat]
      exact Nat.mul_le_mul_right _ hcard
    · refine List.mem_flatMap.2 ⟨fun i => z i.succ, htails _, ?_⟩
      exact List.mem_map.2 ⟨z 0, complete _, funext (Fin.cases rfl fun _ => rfl)⟩

/-- Among the things with a property, if there are any, one has the least size. -/
theorem exists_minimal (size : α → Nat) {p : α → Prop} {a : α} (ha : p a) :
    ∃ least, p least ∧ ∀ b, p b → size least ≤ size b := by
  induction hsize : size a using Nat.strongRecOn generalizing a with
  | ind k ih =>
    by_cases h : ∃ b, p b ∧ size b < k
    · obtain ⟨b, hb, hlt⟩ := h
      exact ih _ hlt hb rfl
    · exact ⟨a, ha, fun b hb => hsize ▸ Nat.le_of_not_lt fun hlt => h ⟨b, hb, hlt⟩⟩

/-- The binomial coefficient, by Pascal's rule. -/
def binomial : Nat → Nat → Nat
  | _, 0 => 1
  | 0, _ + 1 => 0
  | n + 1, k + 1 => binomial n k + binomial n (k + 1)

theorem binomial_eq_zero_of_lt {n k : Nat} (h : n < k) : binomial n k = 0 := by
  fun_induction binomial n k <;> omega

end Epsilean
