import Proofs.Analysis.Hoeffding
import Proofs.Probability.Dist

/-!
# Hoeffding's lemma

A random variable confined to an interval is sub-Gaussian. By convexity its moment generating
function is at most that of a coin with the same mean, which `hoeffding_two_point` bounds.
-/

namespace Epsilean.Dist

variable {R : Type} [RealField R] {A : Type} {P : Dist R A} {X : A → R}

theorem expect_congr {f g : A → ENNReal R} (h : ∀ a, P.mass a ≠ 0 → f a = g a) :
    P.expect f = P.expect g :=
  le_antisymm (expect_mono fun a pos => le_of_eq (h a pos))
    (expect_mono fun a pos => le_of_eq (h a pos).symm)

/-- A variable in `[0, 1]` has a mean `p` in `[0, 1]`, and its complement has mean `1 - p`. -/
theorem exists_mean (range : ∀ a, P.mass a ≠ 0 → 0 ≤ X a ∧ X a ≤ 1) :
    ∃ p, 0 ≤ p ∧ p ≤ 1 ∧ P.expect (fun a => ofReal (X a)) = ofReal p ∧
      P.expect (fun a => ofReal (1 - X a)) = ofReal (1 - p) := by
  have total : P.expect (fun a => ofReal (X a)) + P.expect (fun a => ofReal (1 - X a)) =
      ofReal 1 := by
    rw [← expect_add, ← expect_const P (ofReal 1)]
    refine expect_congr fun a pos => ?_
    rw [← ofReal_add (range a pos).1 (by arith [range a pos])]
    congr 1
    arith
  obtain infinite | ⟨p, hp, mean⟩ := ENNReal.eq_top_or_ofReal (P.expect fun a => ofReal (X a))
  · exact absurd infinite (ENNReal.ne_top_of_le_ofReal (total ▸ ENNReal.le_add_right))
  obtain infinite | ⟨q, hq, rest⟩ := ENNReal.eq_top_or_ofReal (P.expect fun a => ofReal (1 - X a))
  · exact absurd infinite (ENNReal.ne_top_of_le_ofReal (total ▸ ENNReal.le_add_left))
  rw [mean, rest, ← ofReal_add hp hq, ofReal_inj (add_nonneg hp hq) zero_le_one] at total
  exact ⟨p, hp, by arith [total, hq], mean, rest.trans (congrArg ofReal (by arith [total]))⟩

/-- **Hoeffding's lemma** for a variable in `[0, 1]` with mean `p`. -/
theorem hoeffding (range : ∀ a, P.mass a ≠ 0 → 0 ≤ X a ∧ X a ≤ 1) {p : R} (hp : 0 ≤ p)
    (mean : P.expect (fun a => ofReal (X a)) = ofReal p) (t : R) :
    P.expect (fun a => eexp (t * (X a - p))) ≤ eexp (t ^ 2 / 8) := by
  obtain ⟨p', h₀, h₁, mean', rest⟩ := exists_mean range
  obtain rfl : p = p' := (ofReal_inj hp h₀).1 (mean.symm.trans mean')
  have mix {x : R} (low : 0 ≤ x) (high : x ≤ 1) (u v : R) :
      ofReal (x * exp u + (1 - x) * exp v) = eexp u * ofReal x + eexp v * ofReal (1 - x) := by
    have other : 0 ≤ 1 - x := by arith [high]
    rw [ofReal_add (by positivity) (by positivity), mul_comm x, mul_comm (1 - x),
      ofReal_mul (exp_nonneg u) low, ofReal_mul (exp_nonneg v) other, eexp, eexp]
  calc P.expect fun a => eexp (t * (X a - p))
    _ ≤ P.expect fun a =>
          eexp (t * (1 - p)) * ofReal (X a) + eexp (-(t * p)) * ofReal (1 - X a) := by
      refine expect_mono fun a pos => ?_
      have ⟨low, high⟩ := range a pos
      rw [← mix low high]
      exact ofReal_le_ofReal (le_trans (exp_le_exp.2 (by arith)) (exp_convex low high _ _))
    _ = ofReal (p * exp (t * (1 - p)) + (1 - p) * exp (-(t * p))) := by
      rw [expect_add, ← mul_expect, ← mul_expect, mean, rest, mix h₀ h₁]
    _ ≤ eexp (t ^ 2 / 8) := ofReal_le_ofReal (hoeffding_two_point h₀ h₁ t)

/-- Hoeffding's lemma for any interval: the variable is sub-Gaussian around some `center`. -/
theorem exists_subGaussian {low width : R}
    (range : ∀ a, P.mass a ≠ 0 → low ≤ X a ∧ X a ≤ low + width) :
    ∃ center, ∀ t, P.expect (fun a => eexp (t * X a)) ≤
      eexp (t * center + t ^ 2 * (width ^ 2 / 8)) := by
  have scaled (a : A) : ∃ y, P.mass a ≠ 0 → (0 ≤ y ∧ y ≤ 1) ∧ X a = low + width * y := by
    by_cases pos : 0 < width
    · refine ⟨(X a - low) / width, fun ne => ⟨?_, by arith [ne_of_gt pos]⟩⟩
      rw [le_div_iff pos, div_le_iff pos]
      arith [range a ne]
    · exact ⟨0, fun ne => by arith [range a ne, pos]⟩
  obtain ⟨Y, hY⟩ := Classical.axiomOfChoice scaled
  have unit (a : A) (pos : P.mass a ≠ 0) := (hY a pos).1
  obtain ⟨p, hp, -, mean, -⟩ := exists_mean unit
  refine ⟨low + width * p, fun t => ?_⟩
  calc P.expect fun a => eexp (t * X a)
    _ = eexp (t * (low + width * p)) * P.expect fun a => eexp (t * width * (Y a - p)) := by
      rw [mul_expect]
      refine expect_congr fun a pos => ?_
      rw [← eexp_add, (hY a pos).2]
      congr 1
      arith
    _ ≤ eexp (t * (low + width * p)) * eexp ((t * width) ^ 2 / 8) :=
      ENNReal.mul_le_mul_left _ (hoeffding unit hp mean _)
    _ = eexp (t * (low + width * p) + t ^ 2 * (width ^ 2 / 8)) := by
      rw [← eexp_add]
      congr 1
      arith

end Epsilean.Dist
