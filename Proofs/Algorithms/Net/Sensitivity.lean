import Proofs.Algorithms.Net.Definitions
import Proofs.Analysis.Cast

/-!
# The sensitivity of the Net mechanism's score

## Main results

* `abs_sub_le_scoreSens`: over a finite universe, the supremum that defines it is a true bound.
* `globalSens_countQ_le`: Observation 2.4.
* `netSens_le`: the score is no more sensitive than the queries.
* `netSens_countingClass_le`, `le_netSens_countingClass`: for counting queries it is at most
  `1 / n`, and exactly that for any net with a database of one repeated record.
-/

namespace Epsilean

variable {R : Type} [RealField R] {X A : Type} {n : Nat} {z z' : Fin n → X} {α Δ : R}
  {QC : Set (Multiset X → R)} {C : Set (X → Bool)} {N : Finset (Database X)} {D : Database X}

/-! ## Sensitivity -/

theorem globalSens_nonneg (f : (Fin n → X) → R) : 0 ≤ globalSens f :=
  iSup_nonneg fun _ => abs_nonneg _

theorem abs_sub_le_globalSens [Fintype X] (f : (Fin n → X) → R) (h : DifferInOne z z') :
    |f z - f z'| ≤ globalSens f := by
  obtain ⟨inputs, -, complete⟩ := Fintype.exists_tuples X n
  obtain ⟨b, hb⟩ := inputs.exists_abs_le f
  have spread (w w' : Fin n → X) : |f w - f w'| ≤ b + b :=
    abs_le.2 (by arith [abs_le.1 (hb w (complete w)), abs_le.1 (hb w' (complete w'))])
  exact le_ciSup (f := fun pair : { pair : _ × _ // DifferInOne pair.1 pair.2 } =>
    |f pair.val.1 - f pair.val.2|) ⟨_, fun _ => spread _ _⟩ ⟨(z, z'), h⟩

theorem abs_sub_le_scoreSens [Fintype X] {range : Finset A} (quality : (Fin n → X) → A → R) {r : A}
    (hr : r ∈ range) (h : DifferInOne z z') :
    |quality z r - quality z' r| ≤ scoreSens range quality := by
  obtain ⟨b, hb⟩ := range.exists_abs_le fun r => globalSens (quality · r)
  exact le_trans (abs_sub_le_globalSens (quality · r) h) <|
    le_ciSup (f := fun r : { r // r ∈ range } => globalSens (quality · r.val))
      ⟨b, fun r => le_trans (le_abs_self _) (hb _ r.property)⟩ ⟨r, hr⟩

/-- The supremum over an empty net is `0`, so a net of positive sensitivity has a member. -/
theorem ne_nil_of_netSens_pos (h : 0 < netSens n QC N) : N.toList ≠ [] := fun empty =>
  not_le.2 h <| ciSup_le (fun r => absurd empty (List.ne_nil_of_mem r.property)) (le_refl _)

/-! ## The quality score -/

/-- The errors of the output `D` on the input `z` have an upper bound, over all queries. -/
def HasBoundedError (QC : Set (Multiset X → R)) (z : Fin n → X) (D : Database X) : Prop :=
  BddAbove fun Q : { Q // Q ∈ QC } => |Q.val (inputDB z) - Q.val D.val|

theorem netQuality_nonpos (QC : Set (Multiset X → R)) (z : Fin n → X) (D : Database X) :
    netQuality QC z D ≤ 0 := by
  unfold netQuality
  arith [iSup_nonneg fun Q : { Q // Q ∈ QC } => abs_nonneg (Q.val (inputDB z) - Q.val D.val)]

theorem abs_sub_le_neg_netQuality (bounded : HasBoundedError QC z D) {Q : Multiset X → R}
    (hQ : Q ∈ QC) : |Q (inputDB z) - Q D.val| ≤ -netQuality QC z D := by
  rw [netQuality, Lean.Grind.AddCommGroup.neg_neg]
  exact le_ciSup bounded ⟨Q, hQ⟩

theorem neg_netQuality_le (h : ∀ Q ∈ QC, |Q (inputDB z) - Q D.val| ≤ α) (hα : 0 ≤ α) :
    -netQuality QC z D ≤ α := by
  rw [netQuality, Lean.Grind.AddCommGroup.neg_neg]
  exact ciSup_le (fun Q => h _ Q.property) hα

/-- The largest error moves by no more than the answers do. -/
theorem netSens_le [Fintype X] (hΔ : 0 ≤ Δ)
    (hQ : ∀ Q ∈ QC, globalSens (fun z : Fin n → X => Q (inputDB z)) ≤ Δ)
    (bounded : ∀ z : Fin n → X, ∀ D ∈ N, HasBoundedError QC z D) : netSens n QC N ≤ Δ := by
  refine ciSup_le (fun ⟨D, hD⟩ => ciSup_le (fun ⟨(z, z'), h⟩ => ?_) hΔ) hΔ
  have oneWay {z z' : Fin n → X} (h : DifferInOne z z') :
      -netQuality QC z D ≤ Δ + -netQuality QC z' D :=
    neg_netQuality_le (hα := by arith [hΔ, netQuality_nonpos QC z' D]) fun Q mem =>
      le_trans (abs_sub_le _ (Q (inputDB z')) _) <| add_le_add
        (le_trans (abs_sub_le_globalSens (fun z => Q (inputDB z)) h) (hQ Q mem))
        (abs_sub_le_neg_netQuality (bounded z' D hD) mem)
  show |netQuality QC z D - netQuality QC z' D| ≤ Δ
  exact abs_le.2 (by arith [oneWay (z := z) (z' := z') h, oneWay (z := z') (z' := z) h.symm])

/-! ## Counting queries -/

theorem forall_mem_countingClass {p : (Multiset X → R) → Prop} :
    (∀ Q ∈ (countingClass C : Set (Multiset X → R)), p Q) ↔ ∀ φ ∈ C, p (countQ φ) :=
  ⟨fun h φ hφ => h _ ⟨φ, hφ, rfl⟩, fun h _ ⟨φ, hφ, hQ⟩ => hQ ▸ h φ hφ⟩

theorem countQ_nonneg (φ : X → Bool) (D : Multiset X) : (0 : R) ≤ countQ φ D :=
  div_nonneg (natCast_nonneg _) (natCast_nonneg _)

theorem countQ_le_one (φ : X → Bool) (D : Multiset X) : countQ φ D ≤ (1 : R) := by
  obtain ⟨l, rfl⟩ := D.exists_ofList
  cases l with
  | nil => simp [countQ, div_eq_mul_inv, Lean.Grind.Semiring.natCast_zero, zero_le_one]
  | cons x l =>
    rw [countQ, div_le_iff (natCast_pos (by simp)), one_mul]
    exact natCast_le.2 List.countP_le_length

theorem abs_countQ_sub_le_one (φ : X → Bool) (D D' : Multiset X) :
    |countQ φ D - countQ φ D'| ≤ (1 : R) :=
  abs_le.2 <| by
    arith [countQ_nonneg (R := R) φ D, countQ_nonneg (R := R) φ D', countQ_le_one (R := R) φ D,
      countQ_le_one (R := R) φ D']

theorem hasBoundedError_countingClass (C : Set (X → Bool)) (z : Fin n → X) (D : Database X) :
    HasBoundedError (R := R) (countingClass C) z D :=
  ⟨1, fun ⟨_, φ, _, hQ⟩ => by subst hQ; exact abs_countQ_sub_le_one ..⟩

/-- The answer to a query on which all the records agree. -/
theorem countQ_of_forall {φ : X → Bool} {l : List X} {value : Bool} (nonempty : l ≠ [])
    (h : ∀ x ∈ l, φ x = value) : countQ φ (.ofList l) = if value then (1 : R) else 0 := by
  have size := natCast_pos (R := R) (List.length_pos_iff.2 nonempty)
  rw [countQ, Multiset.countP_ofList, Multiset.card_ofList]
  cases value with
  | false => rw [List.countP_eq_zero.2 (by simpa using h)]; arith
  | true => rw [List.countP_eq_length.2 h]; arith [size]

theorem countQ_inputDB_const (φ : X → Bool) (hn : 1 ≤ n) (x : X) :
    countQ φ (inputDB fun _ : Fin n => x) = if φ x then (1 : R) else 0 :=
  countQ_of_forall (List.ne_nil_of_length_pos (by rwa [List.length_ofFn])) (by simp)

/-- **Observation 2.4.** One of `n` records changes a counting query by at most `1 / n`. -/
theorem globalSens_countQ_le (φ : X → Bool) (hn : 1 ≤ n) :
    globalSens (fun z : Fin n → X => (countQ φ (inputDB z) : R)) ≤ 1 / n := by
  have size := natCast_pos (R := R) hn
  have oneWay {z z' : Fin n → X} (h : DifferInOne z z') :
      (countQ φ (inputDB z) : R) ≤ countQ φ (inputDB z') + 1 / n := by
    obtain ⟨before, after, old, new, hz, hz'⟩ := h.exists_split
    have counts : (inputDB z).countP φ ≤ (inputDB z').countP φ + 1 := by
      simp only [inputDB, hz, hz', Multiset.countP_ofList]
      grind
    simp only [countQ, card_inputDB]
    exact le_trans (div_le_div_of_nonneg_right (natCast_le.2 counts) (le_of_lt size))
      (le_of_eq (by arith))
  refine ciSup_le (fun ⟨(z, z'), h⟩ => ?_) (by positivity)
  show |countQ φ (inputDB z) - countQ φ (inputDB z')| ≤ (1 / n : R)
  exact abs_le.2 (by arith [oneWay (z := z) (z' := z') h, oneWay (z := z') (z' := z) h.symm])

theorem netSens_countingClass_le [Fintype X] (hn : 1 ≤ n) (C : Set (X → Bool))
    (N : Finset (Database X)) : netSens n (countingClass C) N ≤ (1 / n : R) :=
  netSens_le (by positivity) (forall_mem_countingClass.2 fun φ _ => globalSens_countQ_le φ hn)
    fun z D _ => hasBoundedError_countingClass C z D

/-- Copies of `x` answer an input of copies of `x` exactly, and are off by `1 / n` once one entry
becomes a `y` that some query tells from `x`. -/
theorem le_netSens_countingClass [Fintype X] (hn : 1 ≤ n) {φ : X → Bool} {x y : X} {size : Nat}
    (hφ : φ ∈ C) (hx : φ x = true) (hy : φ y = false) (hD : D ∈ N)
    (copies : D.val = .ofList (.replicate size x)) :
    (1 / n : R) ≤ netSens n (countingClass C) N := by
  obtain ⟨k, rfl⟩ := Nat.exists_eq_add_of_le' hn
  let same : Fin (k + 1) → X := fun _ => x
  let changed : Fin (k + 1) → X := Fin.cases y fun _ => x
  have neighbors : DifferInOne same changed :=
    ⟨0, fun h : x = y => by simp [← h, hx] at hy, Fin.cases (absurd rfl) fun _ _ => rfl⟩
  have answers (ψ : X → Bool) : countQ ψ D.val = if ψ x then (1 : R) else 0 := by
    have nonempty := D.property
    rw [copies] at nonempty ⊢
    exact countQ_of_forall (List.ne_nil_of_length_pos nonempty) (by simp)
  have exact : -netQuality (countingClass C) same D ≤ (0 : R) :=
    neg_netQuality_le (hα := le_refl _) <| forall_mem_countingClass.2 fun ψ _ => by
      rw [answers, countQ_inputDB_const ψ hn]
      exact abs_le.2 (by arith)
  have off : 1 / (k + 1 : Nat) ≤ -netQuality (R := R) (countingClass C) changed D := by
    refine le_trans ?_
      (abs_sub_le_neg_netQuality (hasBoundedError_countingClass ..) ⟨φ, hφ, rfl⟩)
    have count : (inputDB changed).countP φ = k := by
      simp only [inputDB, changed, Multiset.countP_ofList, List.ofFn_succ, Fin.cases_zero,
        Fin.cases_succ]
      rw [List.countP_cons_of_neg (by simp [hy]), List.countP_eq_length.2 (by simp [hx]),
        List.length_ofFn]
    rw [answers, if_pos hx, countQ, count, card_inputDB]
    exact le_abs.2 (.inr (le_of_eq (by arith [natCast_pos (R := R) hn])))
  refine le_trans (le_abs.2 (.inl ?_)) (abs_sub_le_scoreSens _ hD neighbors)
  arith [exact, off]

end Epsilean
