import Proofs.Curator.ReceiptDetails

/-!
# Checking a long receipt quickly

An adaptive release asks hundreds of queries with the same bound and noise. A certificate lists
such a query once, with the number of times, and the kernel checks it once.
`Receipt.check_repeated` shows that the receipt with all the repetitions is then accepted.
-/

namespace Epsilean.Model

variable {A B : Type}

/-- Each element, as many times as the number in the same place says. -/
def repeatEach : List Nat → List A → List A
  | n :: times, a :: rest => .replicate n a ++ repeatEach times rest
  | _, _ => []

/-- The receipt in which each query was asked as often as `times` says. -/
def Receipt.repeated (receipt : Receipt) (times : List Nat) : Receipt :=
  { receipt with
    entries := repeatEach times receipt.entries
    details := receipt.details.map (repeatEach times) }

/-- The sum of the costs, with each entry counted as often as `times` says. -/
def repeatedCost : List Nat → List Entry → Rat
  | n :: times, entry :: rest => n * entry.cost + repeatedCost times rest
  | _, _ => 0

/-- A shortcut for `(receipt.repeated times).check`. -/
def Receipt.checkRepeated (receipt : Receipt) (times : List Nat) : Bool :=
  receipt.isPrivate && 0 < receipt.total && 0 < receipt.relation.group &&
    receipt.askingFaults.isEmpty && receipt.sharingFaults.isEmpty &&
    receipt.entries.all (receipt.entryFaults · |>.isEmpty) && 0 ≤ receipt.unspent &&
    repeatedCost times receipt.entries + receipt.unspent = receipt.total && receipt.converts

private theorem mem_of_mem_repeatEach {times : List Nat} {list : List A} {a : A}
    (h : a ∈ repeatEach times list) : a ∈ list := by
  fun_induction repeatEach times list <;> grind

private theorem zip_repeatEach (times : List Nat) {first : List A} {second : List B}
    (h : second.length = first.length) :
    (repeatEach times second).length = (repeatEach times first).length ∧
      (repeatEach times first).zip (repeatEach times second)
        = repeatEach times (first.zip second) := by
  induction times generalizing first second with
  | nil => simp [repeatEach]
  | cons n times ih =>
    match first, second, h with
    | [], [], _ => simp [repeatEach]
    | _ :: _, _ :: _, h => simp [repeatEach, List.zip_append, ih (Nat.succ.inj h)]

private theorem sum_repeatEach (times : List Nat) (entries : List Entry) :
    ((repeatEach times entries).map (·.cost)).sum = repeatedCost times entries := by
  fun_induction repeatedCost times entries with
  | case1 n times entry rest ih =>
    rw [repeatEach, ← ih]
    induction n <;> grind
  | case2 times entries other => rw [repeatEach.eq_2 _ _ other]; rfl

namespace Receipt

variable {receipt : Receipt} {times : List Nat}

private theorem asking_repeated (h : receipt.askingFaults = []) :
    (receipt.repeated times).askingFaults = [] := by
  obtain ⟨size, rest⟩ := List.append_eq_nil_iff.1 h
  refine List.append_eq_nil_iff.2 ⟨size, ?_⟩
  cases given : receipt.details with
  | none => simp only [repeated, given, Option.map_none, Option.elim_none]
  | some details =>
    simp only [given, repeated, Option.map_some, Option.elim_some, List.append_eq_nil_iff,
      require_eq_nil, numbered_eq_nil] at rest ⊢
    have ⟨length, zipped⟩ := zip_repeatEach times rest.1
    exact ⟨length, fun pair mem => rest.2 pair (mem_of_mem_repeatEach (zipped ▸ mem))⟩

private theorem sharing_repeated (h : receipt.sharingFaults = []) :
    (receipt.repeated times).sharingFaults = [] := by
  cases given : receipt.federation with
  | none => simp only [sharingFaults, repeated, given, Option.elim_none]
  | some sharing =>
    simp only [sharingFaults, repeated, given, Option.elim_some, List.append_eq_nil_iff,
      require_eq_nil, List.all_eq_true] at h ⊢
    exact ⟨h.1, h.2.1, fun entry mem => h.2.2 entry (mem_of_mem_repeatEach mem)⟩

theorem check_repeated (quick : receipt.checkRepeated times = true) :
    (receipt.repeated times).check = true := by
  simp only [checkRepeated, Bool.and_eq_true, decide_eq_true_eq, List.isEmpty_iff,
    List.all_eq_true, and_assoc, ← sum_repeatEach] at quick
  obtain ⟨unseeded, total, group, asking, sharing, each, unspent, balanced, converts⟩ := quick
  simp only [check, faults, List.isEmpty_iff, List.append_eq_nil_iff, require_eq_nil, and_assoc,
    numbered_eq_nil]
  exact ⟨unseeded, total, group, asking_repeated asking, sharing_repeated sharing,
    fun entry mem => each entry (mem_of_mem_repeatEach mem), unspent, balanced, converts⟩

end Receipt

end Epsilean.Model
