import Proofs.Privacy.Conversion
import Proofs.Privacy.Sensitivity
import Proofs.Probability.Closeness

/-!
# Working with `(ε, δ)`-DP

## Main results

* `IsApproxDP.postprocess`, `IsApproxDP.bind`, `isApproxDP_adaptiveRounds`: processing an output is
  free, and both parameters add under adaptive composition.
* `IsApproxDP.group`: `k` steps give `(k ε, k exp ((k - 1) ε) δ)`.
* `isApproxDP_adaptiveRounds_advanced`: over `k` rounds, `ε` grows as `√k`.

## References

* Dwork and Roth, *The Algorithmic Foundations of Differential Privacy* (2014), sections 2.3
  and 3.5.
* Dwork, Rothblum and Vadhan, *Boosting and Differential Privacy* (2010). Their term
  `k ε (exp ε - 1)` is `k ε² / 2` here, by way of zCDP.
-/

namespace Epsilean

variable {R : Type} [RealField R] {Data A B : Type} {adj : Data → Data → Prop}
  {M : Data → Dist R A} {ε ε' δ δ' : R}

theorem isApproxDP_zero_iff : IsApproxDP adj M ε 0 ↔ IsPureDP adj M ε := by
  simp only [IsApproxDP, IsPureDP, add_zero]

namespace IsApproxDP

theorem postprocess (h : IsApproxDP adj M ε δ) (K : A → Dist R B) :
    IsApproxDP adj (fun x => (M x).bind K) ε δ :=
  fun x y near => Dist.IsClose.postprocess (h x y near) K

theorem map (h : IsApproxDP adj M ε δ) (k : A → B) : IsApproxDP adj (fun x => (M x).map k) ε δ :=
  h.postprocess _

theorem bind {N : A → Data → Dist R B} (first : IsApproxDP adj M ε δ)
    (second : ∀ a, IsApproxDP adj (N a) ε' δ') :
    IsApproxDP adj (fun x => (M x).bind (N · x)) (ε + ε') (δ + δ') :=
  fun x y near => Dist.IsClose.bind (first x y near) fun a => second a x y near

theorem group (h : IsApproxDP adj M ε δ) (hε : 0 ≤ ε) (hδ : 0 ≤ δ) (k : Nat) :
    IsApproxDP (Within adj k) M (k * ε) (k * exp ((k - 1) * ε) * δ) := by
  intro x z path S
  induction path with
  | refl k x =>
    arith [show 0 ≤ k * exp ((k - 1) * ε) * δ by positivity, mul_le_mul_of_nonneg_right
      (one_le_exp (show 0 ≤ k * ε by positivity)) ((M x).prob_nonneg S)]
  | @step k x y z near _ ih =>
    have further := mul_le_mul_of_nonneg_left ih (exp_nonneg ε)
    have slack := mul_le_mul_of_nonneg_right (one_le_exp (show 0 ≤ k * ε by positivity)) hδ
    rw [natCast_add, natCast_one, ← exp_mul_exp (show ε + k * ε = (k + 1) * ε by arith),
      show ((k : R) + 1 - 1) * ε = k * ε by arith]
    rw [← exp_mul_exp (show ε + (k - 1) * ε = k * ε by arith)] at further slack ⊢
    arith [h x y near S, further, slack]

end IsApproxDP

variable {round : Nat → List A → Data → Dist R A}

theorem isApproxDP_adaptiveRounds {ε δ : Nat → R}
    (h : ∀ i history, IsApproxDP adj (round i history) (ε i) (δ i)) :
    ∀ n, IsApproxDP adj (adaptiveRounds round n) (∑ i ∈ List.range n, ε i) (∑ i ∈ List.range n, δ i)
  | 0 => fun _ _ _ => Dist.IsClose.refl _
  | n + 1 => by
    rw [listSum_range_succ, listSum_range_succ]
    exact (isApproxDP_adaptiveRounds h n).bind fun history => (h n history).map _

/-- **Advanced composition.** Each round is within `δ` of one that is `ε`-DP, and those compose
under zCDP. -/
theorem isApproxDP_adaptiveRounds_advanced (symm : ∀ x y, adj x y → adj y x)
    (h : ∀ i history, IsApproxDP adj (round i history) ε δ) (hε : 0 < ε) {k : Nat} (hk : 0 < k)
    (h₀ : 0 < δ') (h₁ : δ' < 1) :
    IsApproxDP adj (adaptiveRounds round k)
      (k * ε ^ 2 / 2 + 2 * sqrt (k * ε ^ 2 / 2 * log (1 / δ'))) (k * δ + δ') := by
  intro x y near S
  obtain ⟨T, hT⟩ := Classical.axiomOfChoice fun at_ : Nat × List A => Dist.IsClose.exists_pure
    (h at_.1 at_.2 x y near) (h at_.1 at_.2 y x (symm x y near)) (le_of_lt hε)
  -- On `none` the rounds are the pure stand-ins, and on `some data` they are the real ones.
  let hybrid (i : Nat) (history : List A) : Option Data → Dist R A
    | none => T (i, history)
    | some data => round i history data
  have real (data : Data) (n : Nat) :
      adaptiveRounds hybrid n (some data) = adaptiveRounds round n data := by
    induction n <;> simp only [adaptiveRounds, *, hybrid]
  have moved := isApproxDP_adaptiveRounds (adj := fun a b => a = some x ∧ b = none)
    (round := hybrid) (ε := fun _ => 0) (δ := fun _ => δ)
    (fun i history => by rintro _ _ ⟨rfl, rfl⟩; exact (hT (i, history)).1) k _ _ ⟨rfl, rfl⟩ S
  have concentrated := isZCDP_adaptiveRounds (round := hybrid) (cost := fun _ => ε ^ 2 / 2)
    (adj := fun a b => a = none ∧ b = some y ∨ a = some y ∧ b = none)
    (fun i history => IsPureDP.isZCDP (isApproxDP_zero_iff.1 <| by
      rintro _ _ (⟨rfl, rfl⟩ | ⟨rfl, rfl⟩)
      exact (hT (i, history)).2.1
      exact (hT (i, history)).2.2) fun _ _ pair => pair.symm.imp And.symm And.symm) k
  simp only [listSum_const, List.length_range, mul_zero, exp_zero, real] at moved concentrated
  rw [show k * (ε ^ 2 / 2) = k * ε ^ 2 / 2 by arith] at concentrated
  have rounds := natCast_pos (R := R) hk
  have converted := concentrated.isApproxDP (by positivity) h₀ h₁ _ _ (.inl ⟨rfl, rfl⟩) S
  rw [real] at converted
  arith [moved, converted]

end Epsilean
