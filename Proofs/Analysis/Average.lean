import Proofs.Analysis.Cast
import Proofs.Analysis.FiniteSum

/-!
# Counting and averaging over a list
-/

namespace Epsilean

variable {R : Type} [RealField R] {A B : Type}

theorem listSum_swap (F : A → B → R) (l : List A) (m : List B) :
    ∑ a ∈ l, ∑ b ∈ m, F a b = ∑ b ∈ m, ∑ a ∈ l, F a b := by
  induction l <;> simp [listSum_add, *]

/-- The sum of a function that takes two values. -/
theorem listSum_ite_const (p : A → Bool) (yes no : R) (l : List A) :
    ∑ a ∈ l, (if p a then yes else no) = l.countP p * yes + (l.length - l.countP p) * no := by
  induction l with
  | nil => rw [listSum_nil, List.countP_nil, List.length_nil]; arith
  | cons a l ih => rw [listSum_cons, ih, List.countP_cons, List.length_cons]; split <;> arith

theorem listSum_boole (p : A → Bool) (l : List A) :
    ∑ a ∈ l, (if p a then 1 else 0) = (l.countP p : R) := by
  simp [listSum_ite_const]

/-- Some term is no larger than the average. -/
theorem exists_le_of_listSum_le {f : A → R} {l : List A} {c : R} (nonempty : l ≠ [])
    (h : listSum f l ≤ l.length * c) : ∃ a ∈ l, f a ≤ c := by
  by_contra none
  have excess : 0 < ∑ a ∈ l, (f a + -c) :=
    listSum_pos (fun a mem => by arith [not_le.1 fun le => none ⟨a, mem, le⟩]) nonempty
  rw [listSum_add, listSum_const] at excess
  arith [h, excess]

end Epsilean
