import Proofs.Privacy.ConversionCheck

/-!
# Examples and counterexamples

A definition of privacy that everything meets, or that nothing meets, would make every theorem about
it empty. Here the data set is one secret bit, any two are neighbors, and each definition is met by
one mechanism and failed by another. The conversion check is likewise shown to accept and to refuse.
-/

namespace Epsilean

noncomputable section

variable {R : Type} [RealField R]

/-- Tells the truth three times in four. -/
def randomizedResponse (secret : Bool) : Dist R Bool :=
  .bernoulli (if secret then 3 / 4 else 1 / 4) (by split <;> arith) (by split <;> arith)

/-- Publishes the secret one time in ten, and otherwise nothing. -/
def occasionalLeak (secret : Bool) : Dist R (Option Bool) :=
  (Dist.bernoulli (1 / 10) (by arith) (by arith)).map fun leak => if leak then some secret else none

theorem mass_randomizedResponse (secret reply : Bool) :
    (randomizedResponse secret : Dist R Bool).mass reply =
      if reply = secret then 3 / 4 else 1 / 4 := by
  cases secret <;> cases reply <;> simp [randomizedResponse, Dist.bernoulli] <;> arith

open Classical in
theorem prob_occasionalLeak (secret : Bool) (S : Option Bool → Prop) :
    (occasionalLeak secret : Dist R _).prob S =
      (if S (some secret) then 1 / 10 else 0) + (if S none then 1 - 1 / 10 else 0) := by
  rw [occasionalLeak, Dist.prob_map, Dist.prob_eq_listSum (l := [true, false]) (by simp) (by simp)]
  simp [Dist.bernoulli]

/-! ## Pure DP -/

theorem isPureDP_randomizedResponse_iff {ε : R} :
    IsPureDP (· ≠ ·) randomizedResponse ε ↔ log 3 ≤ ε := by
  simp only [isPureDP_iff_mass_le, mass_randomizedResponse,
    log_le_iff_le_exp (show (0 : R) < 3 by arith)]
  constructor
  · intro h
    have truthful : 3 / 4 ≤ exp ε * (1 / 4) := h true false (by decide) true
    arith [truthful]
  · intro h x y _ reply
    split <;> split <;> arith [h]

/-! ## Approximate DP -/

theorem isApproxDP_occasionalLeak : IsApproxDP (· ≠ ·) occasionalLeak (0 : R) (1 / 10) := by
  intro x y _ S
  rw [exp_zero, prob_occasionalLeak, prob_occasionalLeak]
  arith

theorem not_isApproxDP_occasionalLeak (ε : R) {δ : R} (hδ : δ < 1 / 10) :
    ¬ IsApproxDP (· ≠ ·) occasionalLeak ε δ := by
  intro h
  have leak : 1 / 10 ≤ δ := by
    simpa [prob_occasionalLeak] using h true false (by decide) (· = some true)
  arith [leak, hδ]

theorem not_isPureDP_occasionalLeak (ε : R) : ¬ IsPureDP (· ≠ ·) occasionalLeak ε :=
  fun h => not_isApproxDP_occasionalLeak ε (by arith) (h.isApproxDP (le_refl 0))

/-! ## zCDP -/

theorem isZCDP_randomizedResponse : IsZCDP (· ≠ ·) randomizedResponse (log (3 : R) ^ 2 / 2) :=
  (isPureDP_randomizedResponse_iff.2 (le_refl _)).isZCDP fun _ _ => Ne.symm

theorem not_isZCDP_occasionalLeak (ρ : R) : ¬ IsZCDP (· ≠ ·) occasionalLeak ρ := by
  intro h
  have impossible := mass_eq_zero_of_renyiMoment_le (h true false (by decide) 2 (by arith))
    (a := some true) (by simp [← Dist.prob_singleton, prob_occasionalLeak])
  have : (1 / 10 : R) = 0 := by simpa [← Dist.prob_singleton, prob_occasionalLeak] using impossible
  arith [this]

/-! ## The conversion check

At `δ = 10⁻⁶`, OpenDP 0.16 converts `ρ` = 0.001, 0.1 and 1 to `ε` = 0.18290, 2.14194 and 7.76622.
The check accepts each, and refuses one unit less in the last place.
-/

example : checkConversion 0.001 0.18290 1e-6 97.1226 = true := by decide +kernel
example : checkConversion 0.001 0.18289 1e-6 97.1226 = false := by decide +kernel
example : checkConversion 0.1 2.14194 1e-6 11.6581 = true := by decide +kernel
example : checkConversion 0.1 2.14193 1e-6 11.6581 = false := by decide +kernel
example : checkConversion 1 7.76622 1e-6 4.5085 = true := by decide +kernel
example : checkConversion 1 7.76621 1e-6 4.5085 = false := by decide +kernel

end

end Epsilean
