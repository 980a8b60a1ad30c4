import Proofs.Probability.Dist

/-!
# Distributions that are close up to `(ε, δ)`

## Main results

* `Dist.IsClose.bind`: the parameters add when a second draw depends on the first.
* `Dist.IsClose.exists_pure`: moving mass `δ` makes two close distributions close with `δ = 0`.

## References

* Dwork, Rothblum and Vadhan, *Boosting and Differential Privacy* (2010).
-/

namespace Epsilean.Dist

open Classical

variable {R : Type} [RealField R] {A B : Type} {P Q : Dist R A} {S : A → Prop} {ε ε' δ δ' : R}

/-- No event is likelier under `P` than `exp ε` times its chance under `Q`, plus `δ`. -/
def IsClose (ε δ : R) (P Q : Dist R A) : Prop := ∀ S, P.prob S ≤ exp ε * Q.prob S + δ

/-! ## Probabilities -/

theorem prob_split (P : Dist R A) (S T : A → Prop) :
    P.prob S = P.prob (fun a => S a ∧ T a) + P.prob fun a => S a ∧ ¬ T a := by
  refine prob_eq_of_ofReal (by positivity) ?_
  rw [ofReal_add (by positivity) (by positivity)]
  simp only [ofReal_prob, ← tsum_add]
  exact tsum_congr fun a => by by_cases hS : S a <;> by_cases hT : T a <;> simp [hS, hT]

/-- An inequality between the masses of an event's points holds for the event. -/
theorem mul_prob_le {c d : R} (hc : 0 ≤ c) (hd : 0 ≤ d)
    (h : ∀ a, S a → c * P.mass a ≤ d * Q.mass a) : c * P.prob S ≤ d * Q.prob S := by
  rw [← ofReal_le_ofReal_iff (by positivity), ofReal_mul hc (by positivity),
    ofReal_mul hd (by positivity), ofReal_prob, ofReal_prob, mul_tsum, mul_tsum]
  refine tsum_le_tsum fun a => ?_
  split
  next happens =>
    rw [← ofReal_mul hc (by positivity), ← ofReal_mul hd (by positivity)]
    exact ofReal_le_ofReal (h a happens)
  next => simp

theorem prob_bind_ite (P : Dist R A) (test : A → Prop) [DecidablePred test] (yes no : Dist R B)
    (S : B → Prop) :
    (P.bind fun a => if test a then yes else no).prob S =
      P.prob test * yes.prob S + P.prob (¬ test ·) * no.prob S := by
  refine prob_eq_of_ofReal (by positivity) ?_
  rw [ofReal_add (by positivity) (by positivity), ofReal_mul (by positivity) (by positivity),
    ofReal_mul (by positivity) (by positivity), ofReal_prob_bind, P.ofReal_prob, P.ofReal_prob,
    tsum_mul, tsum_mul, ← tsum_add]
  exact tsum_congr fun a => by by_cases h : test a <;> simp [h]

/-- Between two functions, whose sums lie on either side of 1, there is a distribution. -/
theorem exists_between {low high : A → R} (nonneg : ∀ a, 0 ≤ low a) (le : ∀ a, low a ≤ high a)
    (below : ∑' a, ofReal (low a) ≤ 1) (above : 1 ≤ ∑' a, ofReal (high a))
    (finite : ∑' a, ofReal (high a) ≠ .top) :
    ∃ T : Dist R A, ∀ a, low a ≤ T.mass a ∧ T.mass a ≤ high a := by
  obtain ⟨l, l₀, hl⟩ := (ENNReal.eq_top_or_ofReal _).resolve_left (ENNReal.ne_top_of_le_one below)
  obtain ⟨h, h₀, hh⟩ := (ENNReal.eq_top_or_ofReal _).resolve_left finite
  rw [hl, ← ofReal_one, ofReal_le_ofReal_iff zero_le_one] at below
  rw [hh, ← ofReal_one, ofReal_le_ofReal_iff h₀] at above
  obtain ⟨s, t, s₀, t₀, weights, total⟩ : ∃ s t, 0 ≤ s ∧ 0 ≤ t ∧ s + t = 1 ∧ s * l + t * h = 1 := by
    by_cases gap : 0 < h - l
    · exact ⟨(h - 1) / (h - l), (1 - l) / (h - l), div_nonneg (by arith [above]) (le_of_lt gap),
        div_nonneg (by arith [below]) (le_of_lt gap), by arith [ne_of_gt gap],
        by arith [ne_of_gt gap]⟩
    · exact ⟨1, 0, by arith [gap, below, above]⟩
  have first (a) := mul_nonneg s₀ (nonneg a)
  have second (a) := mul_nonneg t₀ (le_trans (nonneg a) (le a))
  refine ⟨⟨fun a => s * low a + t * high a, fun a => add_nonneg (first a) (second a), ?_⟩,
    fun a => ?_⟩
  · simp only [ofReal_add (first _) (second _), ofReal_mul s₀ (nonneg _),
      ofReal_mul t₀ (le_trans (nonneg _) (le _)), tsum_add, ← mul_tsum, hl, hh]
    rw [← ofReal_mul s₀ l₀, ← ofReal_mul t₀ h₀, ← ofReal_add (by positivity) (by positivity), total,
      ofReal_one]
  · obtain rfl : s = 1 - t := by arith [weights]
    dsimp only
    arith [mul_le_mul_of_nonneg_left (le a) s₀, mul_le_mul_of_nonneg_left (le a) t₀]

namespace IsClose

theorem refl (P : Dist R A) : IsClose 0 0 P P := fun _ => by simp

theorem nonneg (h : IsClose ε δ P Q) : 0 ≤ δ := by simpa using h fun _ => False

theorem of_mass_le (h : ∀ a, P.mass a ≤ exp ε * Q.mass a) : IsClose ε 0 P Q := fun S => by
  simpa using mul_prob_le (P := P) (S := S) zero_le_one (exp_nonneg ε)
    (by simpa using fun a _ => h a)

/-! ## Composition -/

/-- The mass of `P` in excess of `exp ε * Q` adds up to at most `δ`. -/
theorem tsum_excess_le (h : IsClose ε δ P Q) :
    ∑' a, ofReal (P.mass a - exp ε * Q.mass a) ≤ ofReal δ := by
  let over (a : A) := 0 ≤ P.mass a - exp ε * Q.mass a
  have split : (∑' a, ofReal (P.mass a - exp ε * Q.mass a)) + ofReal (exp ε * Q.prob over) =
      ofReal (P.prob over) := by
    rw [ofReal_mul (exp_nonneg ε) (by positivity), ofReal_prob, ofReal_prob, mul_tsum, ← tsum_add]
    refine tsum_congr fun a => ?_
    split
    next excess =>
      rw [← ofReal_mul (exp_nonneg ε) (by positivity), ← ofReal_add excess (by positivity)]
      exact congrArg ofReal (by arith)
    next none => rw [mul_zero, add_zero, ENNReal.ofReal, dif_neg none]
  obtain ⟨e, e₀, he⟩ := (ENNReal.eq_top_or_ofReal _).resolve_left
    (ENNReal.ne_top_of_le_ofReal (split ▸ ENNReal.le_add_right))
  rw [he, ← ofReal_add e₀ (by positivity), ofReal_inj (by positivity) (by positivity)] at split
  exact he ▸ ofReal_le_ofReal (by arith [split, h over])

/-- The inequality between events holds for any test with values in `[0, 1]`. -/
theorem expect_le (h : IsClose ε δ P Q) {f : A → ENNReal R} (le_one : ∀ a, f a ≤ 1) :
    P.expect f ≤ eexp ε * Q.expect f + ofReal δ := by
  refine le_trans ?_ (ENNReal.add_le_add (le_refl _) h.tsum_excess_le)
  rw [expect, expect, mul_tsum, ← tsum_add]
  refine tsum_le_tsum fun a => ?_
  rw [← mul_assoc, eexp, ← ofReal_mul (exp_nonneg ε) (by positivity)]
  by_cases over : 0 ≤ P.mass a - exp ε * Q.mass a
  · refine le_trans (le_of_eq ?_) (ENNReal.add_le_add (le_refl _)
      (mul_one (ofReal (P.mass a - exp ε * Q.mass a)) ▸ ENNReal.mul_le_mul_left _ (le_one a)))
    rw [← add_mul, ← ofReal_add (by positivity) over]
    exact congrArg (ofReal · * f a) (by arith)
  · exact le_trans (ENNReal.mul_le_mul_right _ (ofReal_le_ofReal (by arith [over])))
      ENNReal.le_add_right

theorem bind {K L : A → Dist R B} (first : IsClose ε δ P Q)
    (second : ∀ a, IsClose ε' δ' (K a) (L a)) :
    IsClose (ε + ε') (δ + δ') (P.bind K) (Q.bind L) := by
  intro S
  have hδ := first.nonneg
  have hδ' : 0 ≤ δ' := by
    by_contra negative
    have empty := P.prob_mono (S := fun _ => True) (T := fun _ => False)
      fun a _ _ => negative (second a).nonneg
    exact not_le.2 zero_lt_one (by simpa using empty)
  -- Capping the second bound at 1 keeps `δ'` from being multiplied by `exp ε`.
  let capped (a : A) : R := if exp ε' * (L a).prob S ≤ 1 then exp ε' * (L a).prob S else 1
  have bounds (a) : 0 ≤ capped a ∧ capped a ≤ 1 ∧ capped a ≤ exp ε' * (L a).prob S ∧
      (K a).prob S ≤ capped a + δ' := by
    have nonneg : 0 ≤ exp ε' * (L a).prob S := by positivity
    unfold capped
    split <;> rename_i side <;> arith [side, nonneg, hδ', second a S, (K a).prob_le_one S]
  rw [← ofReal_le_ofReal_iff (by positivity), ofReal_add (by positivity) (by positivity),
    ofReal_add hδ hδ', ofReal_mul (exp_nonneg _) (by positivity), ofReal_exp, eexp_add,
    ofReal_prob_bind, ofReal_prob_bind, mul_assoc, mul_expect, ← add_assoc]
  calc P.expect fun a => ofReal ((K a).prob S)
    _ ≤ P.expect fun a => ofReal (capped a) + ofReal δ' :=
      expect_mono fun a _ => ofReal_add (bounds a).1 hδ' ▸ ofReal_le_ofReal (bounds a).2.2.2
    _ ≤ eexp ε * Q.expect (fun a => ofReal (capped a)) + ofReal δ + ofReal δ' := by
      rw [expect_add, expect_const]
      exact ENNReal.add_le_add
        (first.expect_le fun a => ofReal_one (R := R) ▸ ofReal_le_ofReal (bounds a).2.1) (le_refl _)
    _ ≤ _ := by
      refine ENNReal.add_le_add (ENNReal.add_le_add (ENNReal.mul_le_mul_left _
        (expect_mono fun a _ => ?_)) (le_refl _)) (le_refl _)
      rw [eexp, ← ofReal_mul (exp_nonneg _) (by positivity)]
      exact ofReal_le_ofReal (bounds a).2.2.1

/-- A mixture of close pairs is close. -/
theorem mix (P : Dist R A) {K L : A → Dist R B} (h : ∀ a, IsClose ε δ (K a) (L a)) :
    IsClose ε δ (P.bind K) (P.bind L) := by
  simpa only [zero_add] using (refl P).bind h

theorem postprocess (h : IsClose ε δ P Q) (K : A → Dist R B) :
    IsClose ε δ (P.bind K) (Q.bind K) := by
  simpa only [add_zero] using h.bind fun a => refl (K a)

/-! ## Removing `δ` -/

private theorem prob_le_add {T : Dist R A}
    (h : ∀ S : A → Prop, (∀ a, S a → ¬ P.mass a ≤ T.mass a) → P.prob S ≤ T.prob S + δ)
    (S : A → Prop) : P.prob S ≤ T.prob S + δ := by
  let under (a : A) := P.mass a ≤ T.mass a
  arith [P.prob_split S under, T.prob_split S under,
    h (fun a => S a ∧ ¬ under a) fun _ => And.right,
    mul_prob_le (P := P) (Q := T) (S := fun a => S a ∧ under a) zero_le_one zero_le_one
      fun a mem => by simpa using mem.2]

/-- If `P` and `Q` are close in both directions, then some `T` within total variation `δ` of `P` is
close to `Q` in both directions with no `δ`. It is `P` clamped to that band, and then rebalanced. -/
theorem exists_pure (forward : IsClose ε δ P Q) (backward : IsClose ε δ Q P) (hε : 0 ≤ ε) :
    ∃ T, IsClose 0 δ P T ∧ IsClose ε 0 T Q ∧ IsClose ε 0 Q T := by
  have shrink : exp (-ε) ≤ 1 := exp_le_one (by arith [hε])
  have floor (a) : 0 ≤ exp (-ε) * Q.mass a := by positivity
  obtain ⟨clamp, hclamp⟩ := axiomOfChoice (r := fun a c =>
      exp (-ε) * Q.mass a ≤ c ∧ c ≤ exp ε * Q.mass a ∧
        (P.mass a ≤ c ∨ exp ε * Q.mass a ≤ c) ∧ (c ≤ P.mass a ∨ c ≤ exp (-ε) * Q.mass a))
      fun a => by
    have band := mul_le_mul_of_nonneg_right (le_trans shrink (one_le_exp hε)) (Q.mass_nonneg a)
    generalize exp (-ε) * Q.mass a = low, exp ε * Q.mass a = high at band
    exact ⟨if P.mass a ≤ low then low else if high ≤ P.mass a then high else P.mass a,
      by arith [band]⟩
  have scaled (t : R) : ∑' a, ofReal (exp t * Q.mass a) = ofReal (exp t) := by
    simp only [ofReal_mul (exp_nonneg t) (Q.mass_nonneg _), ← mul_tsum, tsum_mass, mul_one]
  suffices found : ∃ T : Dist R A, (∀ S, P.prob S ≤ T.prob S + δ) ∧
      ∀ a, exp (-ε) * Q.mass a ≤ T.mass a ∧ T.mass a ≤ exp ε * Q.mass a by
    obtain ⟨T, near, band⟩ := found
    refine ⟨T, by simpa [IsClose] using near, of_mass_le fun a => (band a).2,
      of_mass_le fun a => ?_⟩
    simpa only [← mul_assoc, exp_mul_exp_neg, one_mul] using
      mul_le_mul_of_nonneg_left (band a).1 (exp_nonneg ε)
  obtain light | heavy := Std.le_total (a := ∑' a, ofReal (clamp a)) (b := 1)
  · obtain ⟨T, hT⟩ := exists_between (fun a => le_trans (floor a) (hclamp a).1)
      (fun a => (hclamp a).2.1) light
      (by rw [scaled, ← ofReal_one]; exact ofReal_le_ofReal (one_le_exp hε)) (by simp [scaled])
    refine ⟨T, prob_le_add fun S over => ?_, fun a => ⟨le_trans (hclamp a).1 (hT a).1, (hT a).2⟩⟩
    arith [forward S, mul_prob_le (P := Q) (Q := T) (S := S) (exp_nonneg ε) zero_le_one
      fun a mem => by arith [over a mem, hT a, hclamp a]]
  · obtain ⟨T, hT⟩ := exists_between floor (fun a => (hclamp a).1)
      (by rw [scaled, ← ofReal_one]; exact ofReal_le_ofReal shrink) heavy
      (ENNReal.ne_top_of_le_ofReal
        (scaled ε ▸ tsum_le_tsum fun a => ofReal_le_ofReal (hclamp a).2.1))
    have reverse := prob_le_add (P := T) (T := P) (δ := δ) fun S over => by
      have scaledBack := mul_le_mul_of_nonneg_left (backward S) (exp_nonneg (-ε))
      rw [mul_add, ← mul_assoc, mul_comm _ (exp ε), exp_mul_exp_neg] at scaledBack
      arith [scaledBack, mul_le_mul_of_nonneg_right shrink backward.nonneg,
        mul_prob_le (P := T) (Q := Q) (S := S) zero_le_one (exp_nonneg (-ε))
          fun a mem => by arith [over a mem, hT a, hclamp a]]
    exact ⟨T, fun S => by arith [reverse (¬ S ·), P.prob_add_prob_not S, T.prob_add_prob_not S],
      fun a => ⟨(hT a).1, le_trans (hT a).2 (hclamp a).2.1⟩⟩

end IsClose

end Epsilean.Dist
