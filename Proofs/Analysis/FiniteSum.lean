import Proofs.Analysis.ENNReal

/-!
# Finite sums

`∑ a ∈ l, f a` adds `f` over a list, in any semiring.
-/

namespace Epsilean

open Lean.Grind (Semiring)

variable {A B : Type}

/-- The sum of `f` over a list, counting repeats. -/
def listSum {K : Type} [Semiring K] (f : A → K) : List A → K
  | [] => 0
  | a :: l => f a + listSum f l

@[inherit_doc listSum]
scoped notation "∑ " a:max " ∈ " l ", " body:67 => listSum (fun a => body) l

section Semiring

variable {K : Type} [Semiring K] {f g : A → K} {l m : List A}

@[simp] theorem listSum_nil : listSum f [] = 0 := rfl
@[simp] theorem listSum_cons (a : A) : listSum f (a :: l) = f a + listSum f l := rfl
@[simp] theorem listSum_zero : ∑ _ ∈ l, (0 : K) = 0 := by induction l <;> simp [*]

@[simp] theorem listSum_append : listSum f (l ++ m) = listSum f l + listSum f m := by
  induction l <;> simp [*, add_assoc]

theorem listSum_map (k : B → A) (l : List B) : listSum f (l.map k) = ∑ b ∈ l, f (k b) := by
  induction l <;> simp [*]

theorem listSum_range_succ (f : Nat → K) (n : Nat) :
    listSum f (List.range (n + 1)) = listSum f (List.range n) + f n := by
  simp [List.range_succ]

theorem listSum_congr (h : ∀ a ∈ l, f a = g a) : listSum f l = listSum g l := by
  induction l <;> simp_all

theorem listSum_perm (h : l.Perm m) : listSum f l = listSum f m := by
  induction h with
  | nil => rfl
  | cons _ _ ih => simp [ih]
  | swap => exact add_left_comm ..
  | trans _ _ first second => exact first.trans second

theorem listSum_add (f g : A → K) (l : List A) :
    ∑ a ∈ l, (f a + g a) = listSum f l + listSum g l := by
  induction l <;> simp [*, add_assoc, add_left_comm]

theorem mul_listSum (c : K) (f : A → K) (l : List A) : c * listSum f l = ∑ a ∈ l, c * f a := by
  induction l <;> simp [*, mul_add]

theorem listSum_mul (c : K) (f : A → K) (l : List A) : listSum f l * c = ∑ a ∈ l, f a * c := by
  induction l <;> simp [*, add_mul]

theorem listSum_const (c : K) (l : List A) : ∑ _ ∈ l, c = (l.length : K) * c := by
  induction l <;>
    simp [*, Semiring.natCast_zero, Semiring.natCast_succ, add_mul, add_comm c]

end Semiring

section Real

variable {R : Type} [RealField R] {f g : A → R} {l : List A}

theorem listSum_le_listSum (h : ∀ a ∈ l, f a ≤ g a) : listSum f l ≤ listSum g l := by
  induction l <;> simp_all [add_le_add]

theorem listSum_nonneg (h : ∀ a ∈ l, 0 ≤ f a) : 0 ≤ listSum f l := by
  simpa using listSum_le_listSum h

theorem single_le_listSum (h : ∀ a ∈ l, 0 ≤ f a) {a : A} (mem : a ∈ l) : f a ≤ listSum f l := by
  obtain ⟨before, after, rfl⟩ := List.append_of_mem mem
  rw [listSum_append, listSum_cons]
  arith [listSum_nonneg (l := before) fun b hb => h b (by simp [hb]),
    listSum_nonneg (l := after) fun b hb => h b (by simp [hb])]

theorem listSum_pos (h : ∀ a ∈ l, 0 < f a) (nonempty : l ≠ []) : 0 < listSum f l :=
  have ⟨a, mem⟩ := List.exists_mem_of_ne_nil l nonempty
  lt_of_lt_of_le (h a mem) (single_le_listSum (fun b hb => le_of_lt (h b hb)) mem)

theorem ofReal_listSum (h : ∀ a ∈ l, 0 ≤ f a) : ofReal (listSum f l) = ∑ a ∈ l, ofReal (f a) := by
  induction l with
  | nil => exact ofReal_zero
  | cons a l ih =>
    have ⟨head, tail⟩ := List.forall_mem_cons.1 h
    rw [listSum_cons, ofReal_add head (listSum_nonneg tail), ih tail, listSum_cons]

theorem ENNReal.listSum_le_listSum {f g : A → ENNReal R} (h : ∀ a ∈ l, f a ≤ g a) :
    listSum f l ≤ listSum g l := by
  induction l <;> simp_all [ENNReal.add_le_add]

end Real

end Epsilean
