import Proofs.Algorithms.Net.Privacy

/-!
# Property 3.3 says something

Its hypotheses can be met, by a net with more than one member, and each of its two conclusions can
fail for some other mechanism.
-/

namespace Epsilean

variable {R : Type} [RealField R] {X : Type} {n : Nat}

/-- For the fraction of `true` records, the databases with answers `1` and `1 / 3` form a minimum
`1 / 3`-net, on which the score has positive sensitivity. -/
theorem exists_isMinNet_netSens_pos (hn : 1 ≤ n) :
    ∃ (QC : Set (Multiset Bool → R)) (α : R) (N : Finset (Database Bool)),
      IsMinNet QC α N ∧ 0 < netSens n QC N ∧ N.card = 2 := by
  let C : Set (Bool → Bool) := fun φ => φ = id
  let ones : Database Bool := ⟨.ofList [true], by decide⟩
  let third : Database Bool := ⟨.ofList [true, false, false], by decide⟩
  let zeros : Database Bool := ⟨.ofList [false], by decide⟩
  have hones : countQ id ones.val = (1 : R) := show ((1 : Nat) : R) / (1 : Nat) = 1 by arith
  have hthird : countQ id third.val = (1 / 3 : R) := show ((1 : Nat) : R) / (3 : Nat) = _ by arith
  have hzeros : countQ id zeros.val = (0 : R) := show ((0 : Nat) : R) / (1 : Nat) = 0 by arith
  have distinct : ones ≠ third := fun h => absurd (congrArg (·.val.card) h) (by decide)
  refine ⟨countingClass C, 1 / 3, ⟨[ones, third], by simpa⟩,
    ⟨fun D => ?_, fun N isNet => ?_⟩, ?_, rfl⟩
  · simp only [forall_mem_countingClass]
    by_cases high : (2 / 3 : R) ≤ countQ id D.val
    · refine ⟨ones, List.mem_cons_self, fun φ (hφ : φ = id) => abs_le.2 ?_⟩
      rw [hφ, hones]
      arith [high, countQ_le_one (R := R) id D.val]
    · refine ⟨third, .tail _ List.mem_cons_self, fun φ (hφ : φ = id) => abs_le.2 ?_⟩
      rw [hφ, hthird]
      arith [high, countQ_nonneg (R := R) id D.val]
  · -- No one database is within a third of both `0` and `1`.
    obtain ⟨high, (hhigh : high ∈ N.toList), nearOne⟩ := isNet ones
    obtain ⟨low, (hlow : low ∈ N.toList), nearZero⟩ := isNet zeros
    have ne : high ≠ low := by
      rintro rfl
      arith [abs_le.1 (nearOne _ ⟨id, rfl, rfl⟩), abs_le.1 (nearZero _ ⟨id, rfl, rfl⟩),
        hones, hzeros]
    show 2 ≤ N.toList.length
    match N.toList, hhigh, hlow with
    | [_], hhigh, hlow => simp_all
    | _ :: _ :: _, _, _ => simp
  · exact lt_of_lt_of_le (div_pos zero_lt_one (natCast_pos hn)) <|
      le_netSens_countingClass (φ := id) (x := true) (y := false) (D := ones) (size := 1) hn rfl rfl
        rfl List.mem_cons_self rfl

/-- Publishing the input is not private, at any `ε`. -/
theorem not_isDP_pure (ε : R) : ¬ IsDP (fun z : Fin 1 → Bool => (Dist.pure z).toMeasure) ε := by
  rw [isDP_toMeasure_iff]
  intro isPrivate
  have h := isPrivate (fun _ => true) (fun _ => false) ⟨0, by decide, by omega⟩ (· 0 = true)
  simp only [Dist.prob_pure, if_true, Bool.false_eq_true, if_false, mul_zero] at h
  exact not_le.2 zero_lt_one h

/-- On the empty net the mechanism is the zero measure, so the second conjunct of Property 3.3 does
not hold by its type. -/
theorem not_isProbabilityMeasure_netMech_empty (QC : Set (Multiset X → R)) (ε : R) (z : Fin n → X) :
    ¬ IsProbabilityMeasure (netMech QC ε ⟨[], .nil⟩ z) := by
  have absent (D : Database X) : ¬ D ∈ (⟨[], .nil⟩ : Finset (Database X)) := List.not_mem_nil
  simp only [IsProbabilityMeasure, Measure.of, netMech, expMech, absent, if_true, if_false,
    tsum_zero]
  rw [← ofReal_zero, ← ofReal_one, ofReal_inj (le_refl _) zero_le_one]
  exact (ne_of_gt zero_lt_one).symm

end Epsilean
