import Proofs.Federation.Shares

/-!
# Pairwise masks

Each pair of sites shares a uniform pad for each entry, which one adds and the other subtracts.

## Main results

* `maskedVectors_eq_of_total`: the masked vectors reveal no more than their total.
* `maskedVectors_eq_of_absent`: if one site sends nothing, the others reveal nothing at all.
* `sum_maskedEntry`: the masks cancel.
-/

namespace Epsilean

open Model Lean.Grind

variable {R : Type} [RealField R] {A W : Type} {n d : Nat}

theorem exists_isUniform_fin (pos : 0 < n) : ∃ P : Dist R (Fin n), P.IsUniform := by
  refine ⟨.normalize (fun _ => 1) n (fun _ => zero_le_one) (natCast_pos pos) ?_, fun _ _ => rfl⟩
  rw [tsum_eq_listSum (List.nodup_finRange n) fun a _ => List.mem_finRange a,
    ← ofReal_listSum fun _ _ => zero_le_one, listSum_const, List.length_finRange, mul_one]

/-- There are uniform words of 64 bits. -/
theorem exists_isUniform_uInt64 : ∃ P : Dist R UInt64, P.IsUniform := by
  obtain ⟨P, uniform⟩ := exists_isUniform_fin (R := R) (n := UInt64.size) (by decide)
  have mass (a : UInt64) : (P.map UInt64.ofFin).mass a = P.mass a.toFin :=
    Dist.mass_map_of_injective (k := UInt64.ofFin) (fun _ _ h => congrArg UInt64.toFin h) P a.toFin
  exact ⟨P.map UInt64.ofFin, fun a b => by rw [mass, mass, uniform]⟩

variable [CommRing W] {pad : Dist R W} {senders : List Nat}

/-- A uniform word stays uniform when a constant is added to it. -/
theorem Dist.IsUniform.map_add (uniform : pad.IsUniform) (t : W) : pad.map (· + t) = pad :=
  Dist.ext fun a => by
    have mass := Dist.mass_map_of_injective (k := (· + t)) (fun x y h => by arith [h]) pad (a - t)
    rw [show a - t + t = a by arith] at mass
    rw [mass, uniform]

/-! ## One entry -/

theorem mem_sitePairs {a b : Nat} : (a, b) ∈ sitePairs n ↔ a < b ∧ b < n := by
  simp only [sitePairs, List.mem_flatMap, List.mem_range, List.mem_map, Prod.mk.injEq]
  grind

/-- A pair's pad absorbs any transfer between the two. -/
theorem masks_map_applyPad (uniform : pad.IsUniform) {pair : Nat × Nat} (t : W)
    {all : List (Nat × Nat)} (mem : pair ∈ all) :
    (masks pad all).map (applyPad pair t) = masks pad all := by
  induction all with
  | nil => cases mem
  | cons first rest ih =>
    simp only [masks, Dist.map_bind, Dist.map_map]
    obtain rfl | mem := List.mem_cons.1 mem
    · refine Eq.trans ?_ (congrArg (Dist.bind · _) (uniform.map_add t))
      rw [Dist.bind_map]
      refine congrArg _ (funext fun r => congrArg (Dist.map · _) ?_)
      funext words site
      simp only [applyPad]
      arith
    · refine congrArg _ (funext fun r => ?_)
      conv => rhs; rw [← ih mem, Dist.map_map]
      refine congrArg (Dist.map · _) ?_
      funext words site
      simp only [applyPad]
      arith

private theorem maskedEntry_applyPad (uniform : pad.IsUniform) {k : Nat} (lt : k + 1 < n) (t : Int)
    (v : Nat → Int) :
    maskedEntry pad n senders (applyPad (k, k + 1) t v) = maskedEntry pad n senders v := by
  unfold maskedEntry
  conv => rhs; rw [← masks_map_applyPad uniform (t : W) (mem_sitePairs.2 ⟨k.lt_succ_self, lt⟩)]
  rw [Dist.map_map]
  refine congrArg (Dist.map · _) (funext fun mask => List.map_congr_left fun s _ => ?_)
  simp only [applyPad]
  split <;> split <;> simp only [Ring.intCast_sub, Ring.intCast_add, Ring.intCast_zero] <;> arith

private theorem maskedEntry_eq_of_prefix (uniform : pad.IsUniform) {k : Nat} (lt : k < n)
    {v w : Nat → Int} (sums : sumTo (k + 1) v = sumTo (k + 1) w) (later : ∀ s, k < s → v s = w s) :
    maskedEntry pad n senders v = maskedEntry pad n senders w := by
  induction k generalizing v with
  | zero => exact congrArg _ (funext fun s => by cases s <;> simp_all [sumTo])
  | succ k ih =>
    -- Site `k` takes over all that site `k + 1` has in excess.
    rw [← maskedEntry_applyPad uniform lt (v (k + 1) - w (k + 1))]
    refine ih (by omega) ?_ fun s after => by have := later s; clear ih; grind [applyPad]
    have earlier : sumTo k (applyPad (k, k + 1) (v (k + 1) - w (k + 1)) v) = sumTo k v :=
      sumTo_congr fun s before => by clear ih; grind [applyPad]
    simp only [sumTo, earlier] at sums ⊢
    clear ih earlier
    grind [applyPad]

/-- The law of the words depends on the values only through their sum. -/
theorem maskedEntry_eq_of_sum (uniform : pad.IsUniform) (roster : ∀ s ∈ senders, s < n)
    {v w : Nat → Int} (sums : sumTo n v = sumTo n w) :
    maskedEntry pad n senders v = maskedEntry pad n senders w := by
  have cut (v : Nat → Int) :
      maskedEntry pad n senders v = maskedEntry pad n senders fun s => if s < n then v s else 0 :=
    congrArg (Dist.map · _) (funext fun _ => List.map_congr_left fun s mem => by
      simp only [if_pos (roster s mem)])
  rw [cut v, cut w]
  cases n with
  | zero => rfl
  | succ k =>
    refine maskedEntry_eq_of_prefix uniform k.lt_succ_self ?_ fun s _ => by
      rw [if_neg (by omega), if_neg (by omega)]
    rw [sumTo_congr fun _ lt => if_pos lt, sums, sumTo_congr fun _ lt => if_pos lt]

/-- If site `k` sends nothing, the law of the other words does not depend on the values. -/
theorem maskedEntry_eq_of_absent (uniform : pad.IsUniform) (roster : ∀ s ∈ senders, s < n) {k : Nat}
    (lt : k < n) (absent : k ∉ senders) (v w : Nat → Int) :
    maskedEntry pad n senders v = maskedEntry pad n senders w := by
  -- The absent site may as well hold whatever makes the sums equal.
  rw [maskedEntry_eq_of_sum uniform roster
    (w := fun s => w s + if s = k then sumTo n v - sumTo n w else 0)
    (by rw [sumTo_add, sumTo_ite, if_pos lt]; omega)]
  refine congrArg (Dist.map · _) (funext fun _ => List.map_congr_left fun s mem => ?_)
  simp only [if_neg fun same : s = k => absent (same ▸ mem), Int.add_zero]

/-! ## The masks cancel -/

private theorem listSum_applyPad {pair : Nat × Nat} (r : W) (words : Nat → W) (n : Nat) :
    ∑ s ∈ List.range n, applyPad pair r words s = listSum words (List.range n)
      + (if pair.1 < n then r else 0) - (if pair.2 < n then r else 0) := by
  induction n with
  | zero => simp; arith
  | succ n ih =>
    rw [listSum_range_succ, listSum_range_succ, ih, applyPad]
    arith

/-- The words of all the sites add up to the sum of their values, as a word. -/
theorem sum_maskedEntry (pad : Dist R W) (n : Nat) (values : Nat → Int) :
    (maskedEntry pad n (List.range n) values).map (listSum id)
      = .pure ((sumTo n values : Int) : W) := by
  have cancel (all : List (Nat × Nat)) (inside : ∀ pair ∈ all, pair.1 < n ∧ pair.2 < n) :
      (masks pad all).map (listSum · (List.range n)) = .pure 0 := by
    induction all with
    | nil => simp [masks]
    | cons pair rest ih =>
      have ⟨first, second⟩ := inside pair (by simp)
      have undo (a r : W) : a + r - r = a := by arith
      simp only [masks, Dist.map_bind, Dist.map_map, listSum_applyPad, if_pos first, if_pos second,
        undo, ih fun pair mem => inside pair (by simp [mem]), Dist.bind_const]
  have cast : ∑ s ∈ List.range n, (values s : W) = ((sumTo n values : Int) : W) := by
    clear cancel
    induction n with
    | zero => exact Ring.intCast_zero.symm
    | succ n ih => rw [listSum_range_succ, ih, sumTo, Ring.intCast_add]
  simp only [maskedEntry, Dist.map_map, listSum_map, id, listSum_add, cast]
  rw [← Dist.map_map (listSum · (List.range n)) (_ + ·),
    cancel _ fun (a, b) mem => by have := mem_sitePairs.1 mem; omega, Dist.map_pure, add_zero]

/-! ## Vectors -/

private theorem sumTo_column (i : Nat) (vectors : List (List Int)) (room : vectors.length ≤ n) :
    sumTo n (fun s => entry (vectors.getD s []) i) = (vectors.map (entry · i)).sum := by
  induction vectors generalizing n with
  | nil => simp [sumTo_const]
  | cons v rest ih =>
    obtain ⟨n, rfl⟩ : ∃ m, n = 1 + m := ⟨n - 1, by simp at room; omega⟩
    rw [sumTo_append, List.map_cons, List.sum_cons, ← ih (n := n) (by simp at room; omega)]
    simp [sumTo, Nat.add_comm 1]

/-- The messages are distributed as if the first site held the total, and the others zero. -/
theorem maskedVectors_eq_of_total (uniform : pad.IsUniform) (roster : ∀ s ∈ senders, s < n)
    (pos : 0 < n) {vectors : List (List Int)} (length : vectors.length = n) :
    maskedVectors pad n d senders vectors = maskedVectors pad n d senders [total d vectors] :=
  Dist.each_congr fun i mem => maskedEntry_eq_of_sum uniform roster <| by
    rw [sumTo_column i _ (Nat.le_of_eq length), sumTo_column i [_] pos]
    simp [entry_total (List.mem_range.1 mem)]

/-- Without one site's message, the others are distributed as if every site held zero. -/
theorem maskedVectors_eq_of_absent (uniform : pad.IsUniform) (roster : ∀ s ∈ senders, s < n)
    {k : Nat} (lt : k < n) (absent : k ∉ senders) (vectors : List (List Int)) :
    maskedVectors pad n d senders vectors = maskedVectors pad n d senders [] :=
  Dist.each_congr fun _ _ => maskedEntry_eq_of_absent uniform roster lt absent _ _

end Epsilean
