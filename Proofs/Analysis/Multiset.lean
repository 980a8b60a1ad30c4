/-!
# Multisets

As in Mathlib, a multiset is a list up to the order of its entries.
-/

namespace Epsilean

/-- Lists, where two are the same if one is a permutation of the other. -/
def Multiset (α : Type) : Type := Quotient (List.isSetoid α)

namespace Multiset

variable {α : Type}

/-- Forget the order of a list. -/
def ofList (l : List α) : Multiset α := Quotient.mk _ l

/-- The number of entries, with repeats. -/
def card : Multiset α → Nat := Quotient.lift List.length fun _ _ h => List.Perm.length_eq h

/-- The number of entries that satisfy a predicate, with repeats. -/
def countP (p : α → Bool) : Multiset α → Nat :=
  Quotient.lift (List.countP p) fun _ _ h => List.Perm.countP_eq p h

@[simp] theorem card_ofList (l : List α) : (ofList l).card = l.length := rfl

@[simp] theorem countP_ofList (p : α → Bool) (l : List α) : (ofList l).countP p = l.countP p := rfl

theorem exists_ofList (s : Multiset α) : ∃ l, ofList l = s := Quotient.exists_rep s

theorem ofList_eq_ofList {l l' : List α} : ofList l = ofList l' ↔ l.Perm l' :=
  ⟨Quotient.exact, fun h => Quotient.sound h⟩

/-- A multiset is determined by its counts. -/
theorem ext [DecidableEq α] {s t : Multiset α}
    (h : ∀ a, s.countP (· == a) = t.countP (· == a)) : s = t := by
  obtain ⟨l, rfl⟩ := s.exists_ofList
  obtain ⟨l', rfl⟩ := t.exists_ofList
  exact ofList_eq_ofList.2 (List.perm_iff_count.2 h)

end Multiset

end Epsilean
