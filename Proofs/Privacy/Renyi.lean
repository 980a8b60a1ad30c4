import Proofs.Privacy.Definitions

/-!
# Rényi moments

Facts about `renyiMoment` for one pair of distributions and one order `α > 1`.

## Main results

* `renyiMoment_bind_le`: moments multiply under adaptive composition. This includes
  post-processing.
* `renyiMoment_le_of_mass_le`, `mass_le_of_renyiMoment_le`: a bound on the ratio of masses is the
  same as a bound on the divergences of all orders.
-/

namespace Epsilean

variable {R : Type} [RealField R] {A B : Type} {α p q : R} {P Q : Dist R A}

/-! ## One term -/

@[simp] theorem renyiTerm_zero_left : renyiTerm α 0 q = 0 := if_pos rfl

@[simp] theorem renyiTerm_exp_zero (u : R) : renyiTerm α (exp u) 0 = .top := by simp [renyiTerm]

@[simp] theorem renyiTerm_exp_exp (u v : R) :
    renyiTerm α (exp u) (exp v) = eexp (α * u + (1 - α) * v) := by
  simp [renyiTerm]

theorem renyiTerm_mul {p' q' : R} (hp : 0 ≤ p) (hq : 0 ≤ q) (hp' : 0 ≤ p') (hq' : 0 ≤ q') :
    renyiTerm α (p * p') (q * q') = renyiTerm α p q * renyiTerm α p' q' := by
  obtain rfl | ⟨u, rfl⟩ := eq_zero_or_exp hp
  · simp
  obtain rfl | ⟨u', rfl⟩ := eq_zero_or_exp hp'
  · simp
  obtain rfl | ⟨v, rfl⟩ := eq_zero_or_exp hq <;> obtain rfl | ⟨v', rfl⟩ := eq_zero_or_exp hq' <;>
    simp [← exp_add, ← eexp_add, ENNReal.mul_top, ENNReal.top_mul]
  congr 1
  arith

/-- Young's inequality: `renyiTerm` lies above its tangent plane along the ray `p = exp w * q`. -/
theorem renyiTerm_tangent (hα : 1 < α) (hp : 0 ≤ p) (hq : 0 ≤ q) (w : R) :
    ofReal (α * exp ((α - 1) * w)) * ofReal p ≤
      renyiTerm α p q + ofReal ((α - 1) * exp (α * w)) * ofReal q := by
  obtain rfl | ⟨u, rfl⟩ := eq_zero_or_exp hp
  · simp
  obtain rfl | ⟨v, rfl⟩ := eq_zero_or_exp hq
  · simp
  have order : 0 ≤ α := by arith [hα]
  have excess : 0 ≤ α - 1 := by arith [hα]
  rw [renyiTerm_exp_exp, eexp, ← ofReal_mul (by positivity) hp, ← ofReal_mul (by positivity) hq,
    ← ofReal_add (by positivity) (by positivity)]
  apply ofReal_le_ofReal
  simp only [mul_assoc, ← exp_add]
  have tangent := exp_tangent ((α - 1) * w + u)
  arith [tangent (α * u + (1 - α) * v), mul_le_mul_of_nonneg_left (tangent (α * w + v)) excess]

/-- `renyiTerm` is the least function that lies above all those planes. -/
theorem renyiTerm_le_of_tangent (hα : 1 < α) (hp : 0 ≤ p) (hq : 0 ≤ q) {c : ENNReal R}
    (above : ∀ w, ofReal (α * exp ((α - 1) * w)) * ofReal p ≤
      c + ofReal ((α - 1) * exp (α * w)) * ofReal q) :
    renyiTerm α p q ≤ c := by
  obtain rfl | ⟨c, hc, rfl⟩ := ENNReal.eq_top_or_ofReal c
  · exact ENNReal.le_top
  have order : 0 ≤ α := by arith [hα]
  have excess : 0 ≤ α - 1 := by arith [hα]
  have plane (w : R) : α * (exp ((α - 1) * w) * p) ≤ c + (α - 1) * (exp (α * w) * q) := by
    have := above w
    rwa [← ofReal_mul (by positivity) hp, ← ofReal_mul (by positivity) hq,
      ← ofReal_add hc (by positivity), ofReal_le_ofReal_iff (by positivity), mul_assoc,
      mul_assoc] at this
  obtain rfl | ⟨u, rfl⟩ := eq_zero_or_exp hp
  · simp
  obtain rfl | ⟨v, rfl⟩ := eq_zero_or_exp hq
  · have steep := plane ((c - u) / (α - 1))
    rw [exp_mul_exp (z := c) (by arith [hα])] at steep
    exact absurd steep (by arith [add_one_le_exp c, mul_nonneg excess (exp_nonneg c)])
  have touching := plane (u - v)
  rw [exp_mul_exp (z := α * u + (1 - α) * v) (by arith),
    exp_mul_exp (z := α * u + (1 - α) * v) (by arith)] at touching
  rw [renyiTerm_exp_exp]
  exact ofReal_le_ofReal (by arith [touching])

/-- Merging outcomes can only lower the moment. -/
theorem renyiTerm_le_tsum (hα : 1 < α) {f g : A → R} (hf : ∀ a, 0 ≤ f a) (hg : ∀ a, 0 ≤ g a)
    (hp : 0 ≤ p) (hq : 0 ≤ q) (sum_f : ofReal p = ∑' a, ofReal (f a))
    (sum_g : ofReal q = ∑' a, ofReal (g a)) : renyiTerm α p q ≤ ∑' a, renyiTerm α (f a) (g a) :=
  renyiTerm_le_of_tangent hα hp hq fun w => by
    rw [sum_f, sum_g, mul_tsum, mul_tsum, ← tsum_add]
    exact tsum_le_tsum fun a => renyiTerm_tangent hα (hf a) (hg a) w

/-! ## Composition -/

/-- The moment, as an expectation of the privacy loss `log (P / Q)`. -/
theorem renyiMoment_eq_expect {loss : A → R}
    (h : ∀ a, P.mass a ≠ 0 → Q.mass a = exp (-loss a) * P.mass a) :
    renyiMoment α P Q = P.expect fun a => eexp ((α - 1) * loss a) := by
  refine tsum_congr fun a => ?_
  obtain zero | ⟨u, mass⟩ := eq_zero_or_exp (P.mass_nonneg a)
  · simp [zero]
  rw [h a (by simp [mass]), mass, ← exp_add, renyiTerm_exp_exp, ofReal_exp, ← eexp_add]
  congr 1
  arith

@[simp] theorem renyiMoment_self (α : R) (P : Dist R A) : renyiMoment α P P = 1 := by
  rw [renyiMoment_eq_expect (loss := fun _ => 0) fun a _ => by rw [exp_neg, exp_zero]; arith]
  simp

/-- Moments multiply when the second step depends on the result of the first. -/
theorem renyiMoment_bind_le (hα : 1 < α) {K L : A → Dist R B} {c d : R}
    (first : renyiMoment α P Q ≤ eexp c) (second : ∀ a, renyiMoment α (K a) (L a) ≤ eexp d) :
    renyiMoment α (P.bind K) (Q.bind L) ≤ eexp (c + d) := by
  have joint (P : Dist R A) (K : A → Dist R B) (b : B) :
      ofReal ((P.bind K).mass b) = ∑' a, ofReal (P.mass a * (K a).mass b) := by
    simp only [Dist.ofReal_mass_bind, Dist.expect, ofReal_mul, Dist.mass_nonneg]
  calc renyiMoment α (P.bind K) (Q.bind L)
    _ ≤ ∑' b, ∑' a, renyiTerm α (P.mass a * (K a).mass b) (Q.mass a * (L a).mass b) :=
      tsum_le_tsum fun b => renyiTerm_le_tsum hα (fun _ => by positivity) (fun _ => by positivity)
        (by positivity) (by positivity) (joint P K b) (joint Q L b)
    _ = ∑' a, renyiTerm α (P.mass a) (Q.mass a) * renyiMoment α (K a) (L a) := by
      rw [tsum_comm]
      simp only [renyiMoment, mul_tsum, renyiTerm_mul, Dist.mass_nonneg]
    _ ≤ ∑' a, renyiTerm α (P.mass a) (Q.mass a) * eexp d :=
      tsum_le_tsum fun a => ENNReal.mul_le_mul_left _ (second a)
    _ ≤ eexp (c + d) := by
      rw [← tsum_mul, eexp_add]
      exact ENNReal.mul_le_mul_right _ first

theorem renyiMoment_map_le (hα : 1 < α) (k : A → B) {c : R} (h : renyiMoment α P Q ≤ eexp c) :
    renyiMoment α (P.map k) (Q.map k) ≤ eexp c :=
  add_zero c ▸ renyiMoment_bind_le hα h fun _ => by simp

/-! ## Ratios of masses -/

/-- A finite moment leaves no outcome that is possible under `P` and impossible under `Q`. -/
theorem mass_eq_zero_of_renyiMoment_le {c : R} (h : renyiMoment α P Q ≤ eexp c) {a : A}
    (impossible : Q.mass a = 0) : P.mass a = 0 := by
  obtain zero | ⟨u, mass⟩ := eq_zero_or_exp (P.mass_nonneg a)
  · exact zero
  have term := le_trans (le_tsum _ a) h
  simp [mass, impossible, ENNReal.top_le] at term

theorem renyiMoment_le_of_mass_le (hα : 1 < α) {ε : R} (h : ∀ a, P.mass a ≤ exp ε * Q.mass a) :
    renyiMoment α P Q ≤ eexp ((α - 1) * ε) := by
  rw [← P.expect_const (eexp _)]
  refine tsum_le_tsum fun a => ?_
  have ratio := h a
  obtain zero | ⟨u, left⟩ := eq_zero_or_exp (P.mass_nonneg a)
  · simp [zero]
  obtain zero | ⟨v, right⟩ := eq_zero_or_exp (Q.mass_nonneg a)
  · exact absurd ratio (by rw [left, zero, mul_zero, not_le]; exact exp_pos u)
  rw [left, right, ← exp_add, exp_le_exp] at ratio
  rw [left, right, renyiTerm_exp_exp, ofReal_exp, ← eexp_add, eexp_le_eexp]
  arith [mul_le_mul_of_nonneg_left ratio (show 0 ≤ α - 1 by arith [hα])]

theorem mass_le_of_renyiMoment_le {ε : R}
    (h : ∀ α, 1 < α → renyiMoment α P Q ≤ eexp ((α - 1) * ε)) (a : A) :
    P.mass a ≤ exp ε * Q.mass a := by
  obtain zero | ⟨u, left⟩ := eq_zero_or_exp (P.mass_nonneg a)
  · rw [zero]; positivity
  obtain zero | ⟨v, right⟩ := eq_zero_or_exp (Q.mass_nonneg a)
  · rw [mass_eq_zero_of_renyiMoment_le (h 2 (by arith)) zero]; positivity
  rw [left, right, ← exp_add, exp_le_exp]
  -- Otherwise this one term outgrows the bound as the order rises.
  by_contra exceeds
  have gap : 0 < u - v - ε := by arith [exceeds]
  obtain ⟨n, large⟩ := exists_nat_gt (-u / (u - v - ε))
  have term := le_trans (le_tsum _ a) (h (n + 2) (by arith [natCast_nonneg (R := R) n]))
  rw [left, right, renyiTerm_exp_exp, eexp_le_eexp] at term
  arith [term, gap, (div_lt_iff gap).1 large]

end Epsilean
