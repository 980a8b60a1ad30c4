import Proofs.Algorithms.Net.Sensitivity
import Proofs.Analysis.Average

/-!
# No private mechanism is useful on too few rows

Pair up `2 * n` shattered points, and let `n` secret bits choose one point from each pair. A useful
output reveals most of the bits. A private one cannot, on average over the secrets, because flipping
one bit gives a neighboring input.

## Main results

* `IsUseful.lower_bound`: Theorem 3.11 of Blum, Ligett and Roth, in its explicit form.
-/

namespace Epsilean

open Classical

variable {R : Type} [RealField R] {X A I : Type} {n : Nat}

/-- If at least `c` of some events happen whenever `good` does, their probabilities add up to at
least `c` times that of `good`. -/
private theorem mul_prob_le_listSum (P : Dist R A) {good : A → Prop} {l : List I}
    {S : I → A → Prop} [∀ i a, Decidable (S i a)] {c : R} (hc : 0 ≤ c)
    (h : ∀ a, good a → c ≤ (l.countP (S · a) : R)) :
    c * P.prob good ≤ ∑ i ∈ l, P.prob (S i) := by
  rw [← ofReal_le_ofReal_iff (listSum_nonneg fun _ _ => P.prob_nonneg _),
    ofReal_mul hc (P.prob_nonneg _), ofReal_listSum fun _ _ => P.prob_nonneg _]
  simp only [Dist.ofReal_prob_eq_expect, Dist.mul_expect]
  simp only [Dist.expect, listSum_tsum, ← mul_listSum]
  refine tsum_le_tsum fun a => ENNReal.mul_le_mul_left _ ?_
  split
  next hgood =>
    rw [mul_one]
    refine le_trans (ofReal_le_ofReal (h a hgood)) (le_of_eq ?_)
    rw [← listSum_boole, ofReal_listSum fun _ _ => by split <;> arith]
    exact listSum_congr fun i _ => by by_cases hS : S i a <;> simp [hS]
  next => simp

/-- Flip one bit of a secret. -/
private def flipBit (i : Fin n) (secret : Fin n → Bool) : Fin n → Bool :=
  fun j => if j = i then !secret j else secret j

private theorem flipBit_flipBit (i : Fin n) (secret : Fin n → Bool) :
    flipBit i (flipBit i secret) = secret :=
  funext fun j => by by_cases h : j = i <;> simp [flipBit, h]

private theorem listSum_flipBit {secrets : Finset (Fin n → Bool)} (complete : ∀ s, s ∈ secrets)
    (i : Fin n) (f : (Fin n → Bool) → R) :
    ∑ s ∈ secrets.toList, f (flipBit i s) = ∑ s ∈ secrets.toList, f s := by
  have nodup : (secrets.toList.map (flipBit i)).Nodup :=
    List.pairwise_map.2 <| secrets.nodup.imp fun ne h =>
      ne (by simpa only [flipBit_flipBit] using congrArg (flipBit i) h)
  rw [← listSum_map]
  exact listSum_perm <| (List.perm_ext_iff_of_nodup nodup secrets.nodup).2 fun s =>
    iff_of_true (List.mem_map.2 ⟨_, complete _, flipBit_flipBit i s⟩) (complete s)

/-- A private guess at `n` secret bits: if on every secret it expects to get a fraction `p` of them
right, then the odds `p / (1 - p)` are at most `exp ε`. -/
private theorem odds_le_of_private_guess (hn : 1 ≤ n) {ε p : R}
    (guess : (Fin n → Bool) → Dist R (Fin n → Bool))
    (isPrivate : ∀ s i S, (guess s).prob S ≤ exp ε * (guess (flipBit i s)).prob S)
    (accurate : ∀ s, p * n ≤ ∑ i ∈ List.finRange n, (guess s).prob fun g => g i = s i) :
    p ≤ exp ε * (1 - p) := by
  obtain ⟨secrets, -, complete⟩ := Fintype.exists_tuples Bool n
  let right (i : Fin n) (s : Fin n → Bool) : R := (guess s).prob fun g => g i = s i
  have pair (i s) : right i s + exp ε * right i (flipBit i s) ≤ exp ε := by
    have total := (guess (flipBit i s)).prob_add_prob_not fun g => g i = s i
    have opposite : right i (flipBit i s) = (guess (flipBit i s)).prob fun g => ¬ g i = s i :=
      congrArg (Dist.prob _) (funext fun g => by cases hs : s i <;> simp [flipBit, hs])
    rw [opposite]
    exact le_trans (add_le_add (isPrivate s i _) (le_refl _))
      (le_of_eq (by rw [← mul_add, total, mul_one]))
  have eachBit (i) :
      (1 + exp ε) * ∑ s ∈ secrets.toList, right i s ≤ secrets.toList.length * exp ε := by
    have summed := listSum_le_listSum (l := secrets.toList) fun s _ => pair i s
    rwa [listSum_add, ← mul_listSum, listSum_flipBit complete i (right i), listSum_const,
      ← one_mul (listSum (right i) _), ← mul_assoc, mul_one, ← add_mul] at summed
  have size : (0 : R) < secrets.toList.length * n :=
    mul_pos (natCast_pos (List.length_pos_of_mem (complete fun _ => true))) (natCast_pos hn)
  have averaged : secrets.toList.length * n * ((1 + exp ε) * p)
      ≤ secrets.toList.length * n * exp ε :=
    calc secrets.toList.length * n * ((1 + exp ε) * p)
      _ = (1 + exp ε) * ∑ _ ∈ secrets.toList, p * n := by rw [listSum_const]; arith
      _ ≤ (1 + exp ε) * ∑ s ∈ secrets.toList, ∑ i ∈ List.finRange n, right i s :=
        mul_le_mul_of_nonneg_left (listSum_le_listSum fun s _ => accurate s) (by positivity)
      _ = ∑ i ∈ List.finRange n, (1 + exp ε) * ∑ s ∈ secrets.toList, right i s := by
        rw [listSum_swap, mul_listSum]
      _ ≤ ∑ _ ∈ List.finRange n, secrets.toList.length * exp ε :=
        listSum_le_listSum fun i _ => eachBit i
      _ = secrets.toList.length * n * exp ε := by rw [listSum_const, List.length_finRange]; arith
  arith [le_of_mul_le_mul_left averaged size]

/-- Shattered points, in `n` pairs, with a predicate for each way of choosing one from each pair. -/
private theorem Shatters.exists_pairs {C : Set (X → Bool)} {d : Nat} {point : Fin d → X}
    (shatters : Shatters C point) (hd : 2 * n ≤ d) :
    ∃ (pair : Fin n → Bool → X) (test : (Fin n → Bool) → X → Bool),
      ∀ s, test s ∈ C ∧ ∀ i bit, test s (pair i bit) = decide (s i = bit) := by
  let index (i : Fin n) (bit : Bool) : Fin d := ⟨2 * i + bit.toNat, by grind [Bool.toNat_le]⟩
  have injective {i j bit bit'} : index i bit = index j bit' ↔ i = j ∧ bit = bit' := by
    cases bit <;> cases bit' <;> simp [index, Fin.ext_iff] <;> omega
  obtain ⟨test, htest⟩ := axiomOfChoice fun s : Fin n → Bool =>
    shatters fun j => ∃ i, index i (s i) = j
  refine ⟨fun i bit => point (index i bit), test, fun s => ⟨(htest s).1, fun i bit => ?_⟩⟩
  simp [(htest s).2, injective]

/-- **Theorem 3.11.** On `n` rows, for a class that shatters `2 * n` points, privacy and usefulness
limit each other. -/
theorem IsUseful.lower_bound {C : Set (X → Bool)} {d : Nat} {point : Fin d → X} {ε α δ : R}
    {M : (Fin n → X) → Measure R (Database X)} (useful : IsUseful (countingClass C) α δ M)
    (isDP : IsDP M ε) (total : ∀ z, IsProbabilityMeasure (M z)) (shatters : Shatters C point)
    (hn : 1 ≤ n) (hd : 2 * n ≤ d) (hα : 0 ≤ α) (hδ : 0 ≤ δ) (hδ₁ : δ ≤ 1) :
    (1 - δ) * (1 - 2 * α) ≤ exp ε * (δ + 2 * α) := by
  by_cases small : 1 - 2 * α ≤ 0
  · exact le_trans (mul_le_mul_of_nonneg_left small (by arith [hδ₁]))
      (by rw [mul_zero]; positivity)
  obtain ⟨pair, test, htest⟩ := shatters.exists_pairs hd
  let input (s : Fin n → Bool) : Fin n → X := fun i => pair i (s i)
  obtain ⟨P, hP⟩ := axiomOfChoice fun s => (total (input s)).exists_dist
  have neighbors (s i) : DifferInOne (input s) (input (flipBit i s)) :=
    ⟨i, fun h => by simpa [input, flipBit, (htest s).2] using congrArg (test s) h,
      fun j hj => by simp [input, flipBit, hj]⟩
  have agreement (g s) : (countQ (test g) (inputDB (input s)) : R)
      = ((List.finRange n).countP fun i => g i = s i : Nat) / n := by
    rw [countQ, card_inputDB, inputDB, Multiset.countP_ofList,
      show List.ofFn (input s) = (List.finRange n).map (input s) by simp [List.finRange, input,
        Function.comp_def]]
    simp [input, Function.comp_def, (htest g).2]
  -- Guess any secret whose own query the output answers with nearly `1`.
  let decode (D : Database X) := epsilon fun g => (1 - α : R) ≤ countQ (test g) D.val
  have decodes (s) (D : Database X)
      (close : ∀ Q ∈ (countingClass C : Set (Multiset X → R)),
        |Q D.val - Q (inputDB (input s))| ≤ α) :
      (1 - 2 * α) * n ≤ ((List.finRange n).countP fun i => decode D i = s i : Nat) := by
    have within (g) := abs_le.1 (close _ ⟨test g, (htest g).1, rfl⟩)
    have own : (countQ (test s) (inputDB (input s)) : R) = 1 :=
      countQ_of_forall (value := true) (List.ne_nil_of_length_pos (by rwa [List.length_ofFn]))
        (by simp [input, (htest s).2])
    have chosen : (1 - α : R) ≤ countQ (test (decode D)) D.val :=
      epsilon_spec (p := fun g => (1 - α : R) ≤ countQ (test g) D.val) ⟨s, by arith [within s, own]⟩
    rw [← le_div_iff (natCast_pos hn), ← agreement]
    arith [chosen, within (decode D)]
  have odds : (1 - δ) * (1 - 2 * α) ≤ exp ε * (1 - (1 - δ) * (1 - 2 * α)) := by
    refine odds_le_of_private_guess hn (fun s => (P s).map decode) (fun s i S => ?_) fun s => ?_
    · have h := isDP _ _ (neighbors s i) fun D => S (decode D)
      rw [← hP, ← hP, Dist.toMeasure_of, Dist.toMeasure_of,
        ← ofReal_mul (exp_nonneg _) (by positivity), ofReal_le_ofReal_iff (by positivity)] at h
      simpa only [Dist.prob_map] using h
    · have likely := useful (input s)
      rw [← hP, Dist.toMeasure_of, ofReal_le_ofReal_iff (by positivity)] at likely
      have many : 0 ≤ (1 - 2 * α) * n := mul_nonneg (by arith [small]) (natCast_nonneg n)
      simp only [Dist.prob_map]
      exact le_trans (le_trans (le_of_eq (by arith)) (mul_le_mul_of_nonneg_left likely many))
        (mul_prob_le_listSum _ many (decodes s))
  exact le_trans odds (mul_le_mul_of_nonneg_left (by arith [mul_nonneg hδ hα]) (exp_nonneg ε))

end Epsilean
