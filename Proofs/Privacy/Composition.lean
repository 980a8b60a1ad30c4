import Proofs.Privacy.BoundedRange

/-!
# Post-processing and composition

Under pure DP and under zCDP alike, processing an output further costs nothing (`postprocess`), and
the costs of adaptively chosen mechanisms add: for two (`bind`), and for any number of rounds
(`isZCDP_adaptiveRounds`, `isPureDP_adaptiveRounds`). When the costs too are chosen adaptively, see
`Proofs/Privacy/Filter.lean`.
-/

namespace Epsilean

variable {R : Type} [RealField R] {Data A B : Type} {adj : Data → Data → Prop}
  {M : Data → Dist R A} {N : A → Data → Dist R B} {ε ε' ρ ρ' δ δ' : R}

namespace IsZCDP

theorem mono (h : IsZCDP adj M ρ) (le : ρ ≤ ρ') : IsZCDP adj M ρ' :=
  (h.hasRenyiBound.mono (le_refl _) le).isZCDP

theorem const (adj : Data → Data → Prop) (P : Dist R A) : IsZCDP adj (fun _ => P) 0 :=
  (HasRenyiBound.const adj P).isZCDP

theorem postprocess (h : IsZCDP adj M ρ) (K : A → Dist R B) :
    IsZCDP adj (fun x => (M x).bind K) ρ :=
  (h.hasRenyiBound.postprocess K).isZCDP

theorem map (h : IsZCDP adj M ρ) (k : A → B) : IsZCDP adj (fun x => (M x).map k) ρ :=
  h.postprocess _

theorem bind (first : IsZCDP adj M ρ) (second : ∀ a, IsZCDP adj (N a) ρ') :
    IsZCDP adj (fun x => (M x).bind (N · x)) (ρ + ρ') :=
  (add_zero (0 : R) ▸ first.hasRenyiBound.bind fun a => (second a).hasRenyiBound).isZCDP

end IsZCDP

namespace IsPureDP

theorem mono (h : IsPureDP adj M ε) (le : ε ≤ ε') : IsPureDP adj M ε' :=
  (h.hasRenyiBound.mono le (le_refl _)).isPureDP

theorem const (adj : Data → Data → Prop) (P : Dist R A) : IsPureDP adj (fun _ => P) 0 :=
  (HasRenyiBound.const adj P).isPureDP

theorem postprocess (h : IsPureDP adj M ε) (K : A → Dist R B) :
    IsPureDP adj (fun x => (M x).bind K) ε :=
  (h.hasRenyiBound.postprocess K).isPureDP

theorem map (h : IsPureDP adj M ε) (k : A → B) : IsPureDP adj (fun x => (M x).map k) ε :=
  h.postprocess _

theorem bind (first : IsPureDP adj M ε) (second : ∀ a, IsPureDP adj (N a) ε') :
    IsPureDP adj (fun x => (M x).bind (N · x)) (ε + ε') :=
  (add_zero (0 : R) ▸ first.hasRenyiBound.bind fun a => (second a).hasRenyiBound).isPureDP

theorem isApproxDP (h : IsPureDP adj M ε) (hδ : 0 ≤ δ) : IsApproxDP adj M ε δ :=
  fun x y near S => by arith [h x y near S, hδ]

end IsPureDP

theorem IsApproxDP.mono (h : IsApproxDP adj M ε δ) (hε : ε ≤ ε') (hδ : δ ≤ δ') :
    IsApproxDP adj M ε' δ' := fun x y near S =>
  le_trans (h x y near S)
    (add_le_add (mul_le_mul_of_nonneg_right (exp_le_exp.2 hε) (Dist.prob_nonneg ..)) hδ)

/-! ## Any number of rounds -/

/-- Runs `n` rounds and publishes every output. Round `i` sees the outputs before it. -/
noncomputable def adaptiveRounds (round : Nat → List A → Data → Dist R A) :
    Nat → Data → Dist R (List A)
  | 0, _ => .pure []
  | n + 1, x =>
    (adaptiveRounds round n x).bind fun history => (round n history x).map (history ++ [·])

variable {round : Nat → List A → Data → Dist R A} {cost : Nat → R}

theorem isZCDP_adaptiveRounds (h : ∀ i history, IsZCDP adj (round i history) (cost i)) :
    ∀ n, IsZCDP adj (adaptiveRounds round n) (∑ i ∈ List.range n, cost i)
  | 0 => .const adj _
  | n + 1 => by
    rw [listSum_range_succ]
    exact (isZCDP_adaptiveRounds h n).bind fun history => (h n history).map _

theorem isPureDP_adaptiveRounds (h : ∀ i history, IsPureDP adj (round i history) (cost i)) :
    ∀ n, IsPureDP adj (adaptiveRounds round n) (∑ i ∈ List.range n, cost i)
  | 0 => .const adj _
  | n + 1 => by
    rw [listSum_range_succ]
    exact (isPureDP_adaptiveRounds h n).bind fun history => (h n history).map _

end Epsilean
