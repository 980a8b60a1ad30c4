import Proofs.Algorithms.Net.Sensitivity

/-!
# Reconstruction from a useful output

Let the input be half of a shattered set `S`. The query that counts membership of any half measures
the distance from that half to the input, so accurate answers give most of the input away.

## Main results

* `countQ_sub_countQ_eq_symmDiff`: Lemma 3.12 of Blum, Ligett and Roth.
* `exists_reconstruction`: their Lemma 3.13.
-/

namespace Epsilean

open Classical

variable {R : Type} [RealField R] {X : Type} {m : Nat} {S T T' : Finset X} {φ : X → Bool}

/-- `T` is a subset of `S` with `m` members. -/
def IsSubsetOfSize (S : Finset X) (m : Nat) (T : Finset X) : Prop := T.card = m ∧ ∀ x ∈ T, x ∈ S

/-- On `S`, the predicate `φ` tests for membership of `T`. -/
def IsIndicatorOn (S T : Finset X) (φ : X → Bool) : Prop := ∀ x ∈ S, (φ x = true ↔ x ∈ T)

/-- The number of things that are in exactly one of two sets. -/
noncomputable def symmDiffCard (T T' : Finset X) : Nat :=
  T.toList.countP (· ∉ T'.toList) + T'.toList.countP (· ∉ T.toList)

private theorem countP_mem_comm (T T' : Finset X) :
    T.toList.countP (· ∈ T'.toList) = T'.toList.countP (· ∈ T.toList) := by
  simp only [List.countP_eq_length_filter]
  exact List.Perm.length_eq <|
    (List.perm_ext_iff_of_nodup (T.nodup.filter _) (T'.nodup.filter _)).2 (by simp [and_comm])

private theorem countQ_self (hm : 0 < m) (hT : IsSubsetOfSize S m T) (hφ : IsIndicatorOn S T φ) :
    countQ φ (.ofList T.toList) = (1 : R) :=
  countQ_of_forall (value := true) (List.ne_nil_of_length_pos (Nat.lt_of_lt_of_eq hm hT.1.symm))
    fun x mem => (hφ x (hT.2 x mem)).2 mem

/-- **Lemma 3.12.** -/
theorem countQ_sub_countQ_eq_symmDiff (hm : 0 < m) (hS : S.card = 2 * m)
    (hT : IsSubsetOfSize S m T) (hT' : IsSubsetOfSize S m T') (hφ : IsIndicatorOn S T φ) :
    countQ φ (.ofList T.toList) - countQ φ (.ofList T'.toList) =
      (symmDiffCard T T' : R) / S.card := by
  have shared : T'.toList.countP φ = T'.toList.countP (· ∈ T.toList) :=
    List.countP_congr fun x mem => (hφ x (hT'.2 x mem)).trans (by rw [decide_eq_true_iff]; rfl)
  have split (U V : Finset X) :
      U.card = U.toList.countP (· ∈ V.toList) + U.toList.countP (· ∉ V.toList) := by
    simpa [Finset.card] using List.length_eq_countP_add_countP (l := U.toList) (· ∈ V.toList)
  have total : symmDiffCard T T' + 2 * T'.toList.countP φ = 2 * m := by
    have := split T T'
    have := split T' T
    have := countP_mem_comm T T'
    have := hT.1
    have := hT'.1
    unfold symmDiffCard
    omega
  have cast := congrArg (Nat.cast (R := R)) total
  rw [countQ_self hm hT hφ, countQ, Multiset.countP_ofList, Multiset.card_ofList,
    show T'.toList.length = m from hT'.1, hS]
  simp only [natCast_add, natCast_mul] at cast ⊢
  arith [cast, ne_of_gt (natCast_pos (R := R) hm)]

/-- **Lemma 3.13.** The attack returns the half of `S` whose own query the output answers highest.
It knows nothing of the mechanism. -/
theorem exists_reconstruction {C : Set (X → Bool)} (hm : 0 < m) (hS : S.card = 2 * m)
    (shattered : ∀ T, IsSubsetOfSize S m T → ∃ φ ∈ C, IsIndicatorOn S T φ) :
    ∃ guess : Database X → Finset X, (∀ D, IsSubsetOfSize S m (guess D)) ∧
      ∀ (α δ : R) (M : (Fin m → X) → Measure R (Database X)), IsUseful (countingClass C) α δ M →
        ∀ T z, IsSubsetOfSize S m T → inputDB z = .ofList T.toList →
          ofReal (1 - δ) ≤ (M z).of fun D => symmDiffCard (guess D) T ≤ 2 * S.card * α := by
  let fits (pair : Finset X × (X → Bool)) :=
    IsSubsetOfSize S m pair.1 ∧ pair.2 ∈ C ∧ IsIndicatorOn S pair.1 pair.2
  have first : IsSubsetOfSize S m ⟨S.toList.take m, S.nodup.sublist (List.take_sublist ..)⟩ :=
    ⟨List.length_take_of_le (show m ≤ S.card by omega), fun _ => List.mem_of_mem_take⟩
  obtain ⟨test, htest⟩ := shattered _ first
  obtain ⟨best, hbest⟩ := axiomOfChoice fun D : Database X =>
    exists_minimal (fun pair => D.val.card - D.val.countP pair.2) (p := fits) (a := (_, test))
      ⟨first, htest⟩
  refine ⟨fun D => (best D).1, fun D => (hbest D).1.1, fun α δ M useful T z hT lists => ?_⟩
  suffices recovers : ∀ D : Database X,
      (∀ Q ∈ (countingClass C : Set (Multiset X → R)), |Q D.val - Q (inputDB z)| ≤ α) →
        symmDiffCard (best D).1 T ≤ 2 * S.card * α from
    le_trans (useful z) <| tsum_le_tsum fun D => by
      split
      next close => exact le_of_eq (if_pos (recovers D close)).symm
      next => exact ENNReal.zero_le
  intro D close
  obtain ⟨φ, mem, hφ⟩ := shattered T hT
  obtain ⟨⟨hguess, hmem, indicates⟩, least⟩ := hbest D
  have highest : (countQ φ D.val : R) ≤ countQ (best D).2 D.val := by
    refine div_le_div_of_nonneg_right (natCast_le.2 ?_) (natCast_nonneg _)
    obtain ⟨l, hl⟩ := D.val.exists_ofList
    have fewest := least (T, φ) ⟨hT, mem, hφ⟩
    have := l.countP_le_length (p := φ)
    simp only [← hl, Multiset.card_ofList, Multiset.countP_ofList] at fewest ⊢
    omega
  rw [lists, forall_mem_countingClass] at close
  have distance : (symmDiffCard (best D).1 T : R) / S.card ≤ 2 * α := by
    rw [← countQ_sub_countQ_eq_symmDiff hm hS hguess hT indicates, countQ_self hm hguess indicates]
    arith [highest, abs_le.1 (close φ mem), abs_le.1 (close _ hmem), countQ_self (R := R) hm hT hφ]
  arith [(div_le_iff (natCast_pos (by omega))).1 distance]

/-- The hypotheses of both lemmas hold together: all predicates shatter `2 * m` points, some input
lists a half of them, and publishing the input is perfectly useful. -/
theorem exists_shattered_isUseful (hm : 0 < m) :
    ∃ (C : Set (Nat → Bool)) (S T : Finset Nat) (z : Fin m → Nat)
      (M : (Fin m → Nat) → Measure R (Database Nat)),
      S.card = 2 * m ∧ (∀ T, IsSubsetOfSize S m T → ∃ φ ∈ C, IsIndicatorOn S T φ) ∧
        IsSubsetOfSize S m T ∧ inputDB z = .ofList T.toList ∧ IsUseful (countingClass C) 0 0 M := by
  refine ⟨fun _ => True, ⟨.range (2 * m), List.nodup_range⟩, ⟨.range m, List.nodup_range⟩, Fin.val,
    fun z => (Dist.pure ⟨inputDB z, by rwa [card_inputDB]⟩).toMeasure, List.length_range,
    fun T _ => ⟨fun x => x ∈ T, trivial, fun _ _ => decide_eq_true_iff⟩,
    ⟨List.length_range, fun x mem => List.mem_range.2 (by have := List.mem_range.1 mem; omega)⟩,
    congrArg Multiset.ofList (List.ext_getElem (by simp) (by simp)), fun z => ?_⟩
  rw [Dist.toMeasure_of, Dist.prob_pure, if_pos fun _ _ => abs_le.2 (by arith)]
  exact ofReal_le_ofReal (by arith)

end Epsilean
