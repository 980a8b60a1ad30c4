import Mathlib
import Proofs

/-!
# epsilean over Mathlib's `ℝ`

**This file has never been built.** Mathlib was out of reach where it was written, so it may need
repair. No claim and no test depends on it. `make mathlib` builds it.

`Epsilean` is not opened here. It has its own `Set`, `Finset`, `|a|`, `∑` and `positivity`, which
would be ambiguous beside Mathlib's.
-/

namespace EpsileanMathlib

open Epsilean (IsDP IsMinNet IsZCDP adaptiveRounds listSum netMech netSens)

/-- Mathlib's reals are a `RealField`. Its field and order are Mathlib's own instances. -/
noncomputable instance : Epsilean.RealField ℝ where
  exists_lub S nonempty bounded :=
    have ⟨s, upper, least⟩ := Real.exists_isLUB (s := setOf S) nonempty
      (bounded.imp fun _ above x mem => above x mem)
    ⟨s, fun _ mem => upper mem, fun _ above => least fun x mem => above x mem⟩
  exp := Real.exp
  exp_add := Real.exp_add
  add_one_le_exp x := (add_comm 1 x).trans_le (Real.add_one_le_exp x)

/-- The `exp` in our definitions is Mathlib's. -/
theorem exp_eq (x : ℝ) : Epsilean.RealField.exp x = Real.exp x := rfl

/-- Property 3.3 over `ℝ`: the Net mechanism is `ε`-DP, and its laws have total mass one. -/
theorem property_3_3 {X : Type} [Epsilean.Fintype X] {n : ℕ}
    (QC : Epsilean.Set (Epsilean.Multiset X → ℝ)) (ε α : ℝ)
    (N : Epsilean.Finset (Epsilean.Database X)) (hN : IsMinNet QC α N)
    (hsens : 0 < netSens n QC N) (hε : 0 < ε) :
    IsDP (netMech (n := n) QC ε N) ε ∧
      ∀ z : Fin n → X, Epsilean.IsProbabilityMeasure (netMech QC ε N z) :=
  Epsilean.Claims.property_3_3 QC ε α N hN hsens hε

/-- zCDP composition over `ℝ`: the costs of `n` adaptive rounds add. -/
theorem isZCDP_compose {Data A : Type} (adj : Data → Data → Prop)
    (step : ℕ → List A → Data → Epsilean.Dist ℝ A) (ρ : ℕ → ℝ) (n : ℕ)
    (h : ∀ i history, IsZCDP adj (step i history) (ρ i)) :
    IsZCDP adj (adaptiveRounds step n) (listSum ρ (List.range n)) :=
  Epsilean.Claims.isZCDP_compose adj step ρ n h

end EpsileanMathlib
