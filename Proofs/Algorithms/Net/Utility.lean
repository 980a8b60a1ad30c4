import Proofs.Algorithms.Net.Run
import Proofs.Mechanisms.ExponentialUtility

/-!
# The Net mechanism is useful

The net holds a database within `α` of the input, and the exponential mechanism is unlikely to do
much worse than its best candidate.

## Main results

* `netMech_isUseful`: Property 3.4 of Blum, Ligett and Roth.
* `netMech_isUseful_countingClass`: their Corollary 3.5.
-/

namespace Epsilean

variable {R : Type} [RealField R] {X Data A : Type} {n : Nat} {ε α δ Δ : R}
  {QC : Set (Multiset X → R)} {N : Finset (Database X)}

/-- The exponential mechanism's utility, as a lower bound on the probability of an event that every
good enough candidate belongs to. -/
theorem exponentialMechanism_likely {candidates : List A} {nonempty : candidates ≠ []} {rate : R}
    {score : Data → A → R} {x : Data} {best : A} {good : A → Prop} (mem : best ∈ candidates)
    (hrate : 0 < rate) (hδ : 0 < δ)
    (h : ∀ a ∈ candidates, score x a ≤ score x best + log (candidates.length / δ) / rate → good a) :
    1 - δ ≤ (exponentialMechanism candidates nonempty rate score x).prob good := by
  let P := exponentialMechanism candidates nonempty rate score x
  have unlikely : P.prob (¬ good ·) ≤ δ := by
    refine le_trans (Dist.prob_mono fun a possible bad => ?_)
      (exponentialMechanism_utility (nonempty := nonempty) (score := score) hrate mem x hδ)
    have listed := Classical.byContradiction (mt (mass_exponentialMechanism_of_not_mem x) possible)
    exact le_of_lt (not_le.1 fun close => bad (h a listed close))
  arith [unlikely, P.prob_add_prob_not good]

theorem log_div_nonneg {l : List A} (nonempty : l ≠ []) (hδ : 0 < δ) (hδ₁ : δ ≤ 1) :
    0 ≤ log (l.length / δ) :=
  log_nonneg <| (le_div_iff hδ).2 <| by
    arith [hδ₁, (natCast_le (R := R) (a := 1)).2 (List.length_pos_iff.2 nonempty)]

/-- A net holds a database close to any nonempty input. -/
theorem IsNet.exists_close (isNet : IsNet QC α N) (hn : 1 ≤ n) (z : Fin n → X) :
    ∃ D ∈ N, ∀ Q ∈ QC, |Q (inputDB z) - Q D.val| ≤ α :=
  isNet ⟨inputDB z, by rwa [card_inputDB]⟩

/-- **Property 3.4**, for any `α`-net, minimum or not. -/
theorem netMech_isUseful [Fintype X] (hn : 1 ≤ n) (hε : 0 < ε) (hδ : 0 < δ) (hδ₁ : δ ≤ 1)
    (isNet : IsNet QC α N) (hsens : 0 < netSens n QC N)
    (hΔ : ∀ Q ∈ QC, globalSens (fun z : Fin n → X => Q (inputDB z)) ≤ Δ)
    (bounded : ∀ z : Fin n → X, ∀ D ∈ N, HasBoundedError QC z D)
    (hα : 2 * Δ / ε * log (N.card / δ) ≤ α) : IsUseful QC (2 * α) δ (netMech (n := n) QC ε N) := by
  intro z
  have nonempty := ne_nil_of_netSens_pos hsens
  -- Positive sensitivity means that there is a query, so the bounds on it are nonnegative.
  obtain ⟨query, hquery⟩ : ∃ Q, Q ∈ QC := Classical.byContradiction fun none =>
    not_le.2 hsens (netSens_le (le_refl _) (fun Q mem => absurd ⟨Q, mem⟩ none) bounded)
  have sensitivity := netSens_le (le_trans (globalSens_nonneg _) (hΔ query hquery)) hΔ bounded
  obtain ⟨best, mem, close⟩ := isNet.exists_close hn z
  have approximation := neg_netQuality_le close (le_trans (abs_nonneg _) (close query hquery))
  have slack : log (N.toList.length / δ) / (ε / (2 * netSens n QC N)) ≤ α :=
    calc log (N.toList.length / δ) / (ε / (2 * netSens n QC N))
      _ = 2 / ε * log (N.toList.length / δ) * netSens n QC N := by
        arith [ne_of_gt hε, ne_of_gt hsens]
      _ ≤ 2 / ε * log (N.toList.length / δ) * Δ := mul_le_mul_of_nonneg_left sensitivity
        (mul_nonneg (by positivity) (log_div_nonneg nonempty hδ hδ₁))
      _ ≤ α := le_trans (le_of_eq (by rw [Finset.card]; arith)) hα
  rw [netMech_eq_toMeasure nonempty, Dist.toMeasure_of]
  refine ofReal_le_ofReal <|
    exponentialMechanism_likely mem (by positivity) hδ fun D hD good Q hQ => ?_
  rw [abs_sub_comm]
  exact le_trans (abs_sub_le_neg_netQuality (bounded z D hD) hQ) <|
    le_trans good (le_trans (add_le_add approximation slack) (by arith))

/-- Any input is reached from any other by changing one entry at a time. -/
private theorem eq_of_eq_on_neighbors {f : (Fin n → X) → A}
    (h : ∀ z z', DifferInOne z z' → f z = f z') (z z' : Fin n → X) : f z = f z' := by
  let hybrid (k : Nat) : Fin n → X := fun i => if i < k then z' i else z i
  have step (k : Nat) : f (hybrid k) = f (hybrid (k + 1)) := by
    by_cases differ : ∃ i, hybrid k i ≠ hybrid (k + 1) i
    · obtain ⟨i, ne⟩ := differ
      exact h _ _ ⟨i, ne, fun j _ => by grind⟩
    · exact congrArg f (funext (by simpa using differ))
  have chain (k : Nat) : f z = f (hybrid k) := by
    induction k with
    | zero => rfl
    | succ k ih => exact ih.trans (step k)
  simpa [hybrid] using chain n

/-- When the score ignores the input, the guarantee is empty: either the queries are constant, or
`α` is at least a half. -/
private theorem close_of_netSens_nonpos [Fintype X] {C : Set (X → Bool)} (hn : 1 ≤ n)
    (isNet : IsNet (countingClass C) α N) (hsens : netSens n (countingClass C) N ≤ (0 : R))
    (hα : 0 ≤ α) (z : Fin n → X) (D : Database X) {φ : X → Bool} (hφ : φ ∈ C) :
    |countQ φ D.val - countQ φ (inputDB z)| ≤ 2 * α := by
  obtain ⟨best, mem, close⟩ := isNet.exists_close hn z
  have constant := eq_of_eq_on_neighbors (f := (netQuality (R := R) (countingClass C) · best))
    fun w w' neighbors => by
      arith [abs_le.1 <| le_trans
        (abs_sub_le_scoreSens (netQuality (countingClass C)) mem neighbors) hsens]
  -- So `best` is close to every input, and in particular to copies of any one record.
  have near (x : X) : |(if φ x then 1 else 0) - countQ φ best.val| ≤ α := by
    rw [← countQ_inputDB_const φ hn]
    refine le_trans (abs_sub_le_neg_netQuality (QC := countingClass C)
      (hasBoundedError_countingClass ..) ⟨φ, hφ, rfl⟩) ?_
    rw [constant _ z]
    exact neg_netQuality_le close hα
  by_cases varies : ∃ x, φ x ≠ φ (z ⟨0, hn⟩)
  · obtain ⟨x, ne⟩ := varies
    refine le_trans (abs_countQ_sub_le_one ..) ?_
    arith [ne, abs_le.1 (near x), abs_le.1 (near (z ⟨0, hn⟩))]
  · have same (x) : φ x = φ (z ⟨0, hn⟩) := Classical.byContradiction fun ne => varies ⟨x, ne⟩
    obtain ⟨records, nonempty, hD⟩ := D.exists_ofList
    rw [← hD, inputDB, countQ_of_forall nonempty fun x _ => same x,
      countQ_of_forall (List.ne_nil_of_length_pos (by rwa [List.length_ofFn])) fun x _ => same x]
    exact abs_le.2 (by arith [hα])

/-- **Corollary 3.5**, for any `α`-net. The sensitivity may be zero. -/
theorem netMech_isUseful_countingClass [Fintype X] {C : Set (X → Bool)} (hn : 1 ≤ n) (hε : 0 < ε)
    (hδ : 0 < δ) (hδ₁ : δ ≤ 1) (isNet : IsNet (countingClass C) α N)
    (hα : 2 / (ε * n) * log (N.card / δ) ≤ α) :
    IsUseful (countingClass C) (2 * α) δ (netMech (n := n) (countingClass C) ε N) := by
  have rows := natCast_pos (R := R) hn
  by_cases hsens : (0 : R) < netSens n (countingClass C) N
  · refine netMech_isUseful hn hε hδ hδ₁ isNet hsens
      (forall_mem_countingClass.2 fun φ _ => globalSens_countQ_le φ hn)
      (fun z D _ => hasBoundedError_countingClass C z D) ?_
    rwa [show 2 * (1 / n) / ε = 2 / (ε * n) by arith [ne_of_gt hε, ne_of_gt rows]]
  intro z
  obtain ⟨_, mem, -⟩ := isNet.exists_close hn z
  have nonempty : N.toList ≠ [] := List.ne_nil_of_mem mem
  have nonneg : 0 ≤ α := le_trans (mul_nonneg (by positivity) (log_div_nonneg nonempty hδ hδ₁)) hα
  rw [netMech_eq_toMeasure nonempty, Dist.toMeasure_of]
  refine ofReal_le_ofReal (le_trans ?_ (Dist.prob_mono (S := fun _ => True) fun D _ _ => ?_))
  · rw [Dist.prob_true]
    arith [hδ]
  · exact forall_mem_countingClass.2 fun φ hφ =>
      close_of_netSens_nonpos hn isNet (not_lt.1 hsens) nonneg z D hφ

end Epsilean
