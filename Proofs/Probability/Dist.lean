import Proofs.Analysis.InfiniteSum

/-!
# Discrete probability distributions

A `Dist R A` gives each value of `A` a mass, and the masses add up to one. This file defines
`Dist.prob`, the monad (`Dist.pure`, `Dist.bind`, `Dist.map`) and `Dist.normalize`. Most facts
about them are instances of facts about the expectation, `Dist.expect`.
-/

namespace Epsilean

open Classical

/-- A discrete probability distribution on `A`. -/
structure Dist (R : Type) [RealField R] (A : Type) where
  /-- The probability of one value. -/
  mass : A → R
  mass_nonneg : ∀ a, 0 ≤ mass a
  tsum_mass : ∑' a, ofReal (mass a) = 1

macro_rules | `(tactic| positivity_atom) => `(tactic| with_reducible exact Dist.mass_nonneg _ _)

noncomputable section

namespace Dist

variable {R : Type} [RealField R] {A B C : Type} {P Q : Dist R A} {S T : A → Prop}

/-- The probability of the event `S`. -/
def prob (P : Dist R A) (S : A → Prop) : R :=
  (∑' a, if S a then ofReal (P.mass a) else 0).toReal

/-- The expected value of `f`. -/
def expect (P : Dist R A) (f : A → ENNReal R) : ENNReal R := ∑' a, ofReal (P.mass a) * f a

/-- The distribution with masses `f`, given in `[0, ∞]`. -/
def ofENNReal (f : A → ENNReal R) (total : tsum f = 1) : Dist R A where
  mass a := (f a).toReal
  mass_nonneg _ := toReal_nonneg _
  tsum_mass :=
    total ▸ tsum_congr fun a => ofReal_toReal (ENNReal.ne_top_of_le_one (total ▸ le_tsum f a))

/-- Always `a`. -/
protected def pure (a : A) : Dist R A where
  mass b := if b = a then 1 else 0
  mass_nonneg _ := by split <;> arith
  tsum_mass := by rw [tsum_eq_single a fun b ne => by simp [ne]]; simp

/-- Draw `a` from `P`, then draw the result from `K a`. -/
protected def bind (P : Dist R A) (K : A → Dist R B) : Dist R B :=
  ofENNReal (fun b => ∑' a, ofReal (P.mass a) * ofReal ((K a).mass b)) <| by
    rw [tsum_comm]
    simp only [← mul_tsum, tsum_mass, mul_one]

/-- Draw from `P`, and apply `k`. -/
protected def map (k : A → B) (P : Dist R A) : Dist R B := P.bind fun a => .pure (k a)

/-- The distribution proportional to `weight`, whose sum is `total`. -/
def normalize (weight : A → R) (total : R) (nonneg : ∀ a, 0 ≤ weight a) (pos : 0 < total)
    (sum : ∑' a, ofReal (weight a) = ofReal total) : Dist R A where
  mass a := weight a / total
  mass_nonneg a := div_nonneg (nonneg a) (le_of_lt pos)
  tsum_mass := by
    have inverse := le_of_lt (inv_pos pos)
    simp only [div_eq_mul_inv, ofReal_mul (nonneg _) inverse, ← tsum_mul, sum]
    rw [← ofReal_mul (le_of_lt pos) inverse, Lean.Grind.Field.mul_inv_cancel (ne_of_gt pos),
      ofReal_one]

/-- `true` with probability `p`. -/
def bernoulli (p : R) (nonneg : 0 ≤ p) (le_one : p ≤ 1) : Dist R Bool where
  mass b := if b then p else 1 - p
  mass_nonneg _ := by split <;> arith [nonneg, le_one]
  tsum_mass := by
    rw [tsum_bool, if_neg Bool.false_ne_true, if_pos rfl, ← ofReal_add (by arith [le_one]) nonneg,
      show 1 - p + p = 1 by arith, ofReal_one]

/-! ## Masses -/

@[ext] theorem ext (h : ∀ a, P.mass a = Q.mass a) : P = Q := by
  cases P; cases Q
  exact (mk.injEq ..).mpr (funext h)

theorem ext_ofReal (h : ∀ a, ofReal (P.mass a) = ofReal (Q.mass a)) : P = Q :=
  ext fun a => (ofReal_inj (P.mass_nonneg a) (Q.mass_nonneg a)).1 (h a)

theorem mass_le_one (P : Dist R A) (a : A) : P.mass a ≤ 1 := by
  rw [← ofReal_le_ofReal_iff zero_le_one, ofReal_one, ← P.tsum_mass]
  exact le_tsum (fun a => ofReal (P.mass a)) a

theorem ofReal_mass_ofENNReal (f : A → ENNReal R) (total : tsum f = 1) (a : A) :
    ofReal ((ofENNReal f total).mass a) = f a :=
  ofReal_toReal (ENNReal.ne_top_of_le_one (total ▸ le_tsum f a))

theorem mass_pure (a b : A) : (Dist.pure a : Dist R A).mass b = if b = a then 1 else 0 := rfl

theorem ofReal_mass_bind (P : Dist R A) (K : A → Dist R B) (b : B) :
    ofReal ((P.bind K).mass b) = P.expect fun a => ofReal ((K a).mass b) :=
  ofReal_mass_ofENNReal ..

/-! ## Expectations -/

@[simp] theorem expect_const (P : Dist R A) (c : ENNReal R) : P.expect (fun _ => c) = c := by
  rw [expect, ← tsum_mul, tsum_mass, one_mul]

@[simp] theorem expect_pure (a : A) (f : A → ENNReal R) : (Dist.pure a).expect f = f a := by
  rw [expect, tsum_eq_single a fun b ne => by simp [mass_pure, ne]]
  simp [mass_pure]

theorem expect_bind (P : Dist R A) (K : A → Dist R B) (f : B → ENNReal R) :
    (P.bind K).expect f = P.expect fun a => (K a).expect f := by
  simp only [expect, ofReal_mass_bind, tsum_mul, mul_tsum, mul_assoc]
  exact tsum_comm _

theorem expect_map (k : A → B) (P : Dist R A) (f : B → ENNReal R) :
    (P.map k).expect f = P.expect fun a => f (k a) := by
  simp only [Dist.map, expect_bind, expect_pure]

theorem expect_add (P : Dist R A) (f g : A → ENNReal R) :
    P.expect (fun a => f a + g a) = P.expect f + P.expect g := by
  simp only [expect, mul_add, tsum_add]

theorem mul_expect (c : ENNReal R) (P : Dist R A) (f : A → ENNReal R) :
    c * P.expect f = P.expect fun a => c * f a := by
  simp only [expect, mul_tsum, mul_left_comm c]

theorem expect_mono {f g : A → ENNReal R} (h : ∀ a, P.mass a ≠ 0 → f a ≤ g a) :
    P.expect f ≤ P.expect g :=
  tsum_le_tsum fun a =>
    if zero : P.mass a = 0 then by simp [zero] else ENNReal.mul_le_mul_left _ (h a zero)

/-! ## The monad laws -/

@[simp] theorem pure_bind (a : A) (K : A → Dist R B) : (Dist.pure a).bind K = K a :=
  ext_ofReal fun b => by rw [ofReal_mass_bind, expect_pure]

@[simp] theorem bind_pure (P : Dist R A) : P.bind Dist.pure = P :=
  ext_ofReal fun b => by
    rw [ofReal_mass_bind, expect, tsum_eq_single b fun a ne => by simp [mass_pure, ne.symm]]
    simp [mass_pure]

theorem bind_bind (P : Dist R A) (K : A → Dist R B) (L : B → Dist R C) :
    (P.bind K).bind L = P.bind fun a => (K a).bind L :=
  ext_ofReal fun c => by simp only [ofReal_mass_bind, expect_bind]

@[simp] theorem bind_const (P : Dist R A) (Q : Dist R B) : (P.bind fun _ => Q) = Q :=
  ext_ofReal fun b => by rw [ofReal_mass_bind, expect_const]

@[simp] theorem map_pure (k : A → B) (a : A) : (Dist.pure a : Dist R A).map k = .pure (k a) :=
  pure_bind ..

@[simp] theorem map_id (P : Dist R A) : P.map (fun a => a) = P := bind_pure P

theorem bind_map (k : A → B) (P : Dist R A) (K : B → Dist R C) :
    (P.map k).bind K = P.bind fun a => K (k a) := by
  simp only [Dist.map, bind_bind, pure_bind]

theorem map_bind (k : B → C) (P : Dist R A) (K : A → Dist R B) :
    (P.bind K).map k = P.bind fun a => (K a).map k :=
  bind_bind ..

theorem map_map (k : A → B) (l : B → C) (P : Dist R A) :
    (P.map k).map l = P.map fun a => l (k a) :=
  bind_map ..

/-! ## Probabilities -/

theorem ofReal_prob (P : Dist R A) (S : A → Prop) :
    ofReal (P.prob S) = ∑' a, if S a then ofReal (P.mass a) else 0 :=
  ofReal_toReal <| ENNReal.ne_top_of_le_one <|
    P.tsum_mass ▸ tsum_le_tsum fun a => by split <;> simp

theorem ofReal_prob_eq_expect (P : Dist R A) (S : A → Prop) :
    ofReal (P.prob S) = P.expect fun a => if S a then 1 else 0 :=
  (ofReal_prob P S).trans (tsum_congr fun a => by by_cases h : S a <;> simp [h])

theorem prob_nonneg (P : Dist R A) (S : A → Prop) : 0 ≤ P.prob S := toReal_nonneg _

macro_rules | `(tactic| positivity_atom) => `(tactic| with_reducible exact Dist.prob_nonneg _ _)

theorem prob_eq_of_ofReal {p : R} (hp : 0 ≤ p) (h : ofReal (P.prob S) = ofReal p) : P.prob S = p :=
  (ofReal_inj (prob_nonneg P S) hp).1 h

@[simp] theorem prob_true (P : Dist R A) : P.prob (fun _ => True) = 1 :=
  prob_eq_of_ofReal zero_le_one (by simp [ofReal_prob_eq_expect])

@[simp] theorem prob_false (P : Dist R A) : P.prob (fun _ => False) = 0 :=
  prob_eq_of_ofReal (le_refl _) (by simp [ofReal_prob_eq_expect])

theorem prob_singleton (P : Dist R A) (a : A) : P.prob (· = a) = P.mass a :=
  prob_eq_of_ofReal (P.mass_nonneg a) <| by
    rw [ofReal_prob, tsum_eq_single a fun _ ne => if_neg ne, if_pos rfl]

/-- Only values of positive mass matter when comparing events. -/
theorem prob_mono (h : ∀ a, P.mass a ≠ 0 → S a → T a) : P.prob S ≤ P.prob T := by
  rw [← ofReal_le_ofReal_iff (prob_nonneg P T), ofReal_prob_eq_expect, ofReal_prob_eq_expect]
  exact expect_mono fun a pos => by by_cases hS : S a <;> simp [hS, h a pos]

theorem prob_le_one (P : Dist R A) (S : A → Prop) : P.prob S ≤ 1 :=
  prob_true P ▸ prob_mono fun _ _ _ => trivial

theorem prob_add_prob_not (P : Dist R A) (S : A → Prop) : P.prob S + P.prob (¬ S ·) = 1 := by
  rw [← ofReal_inj (by positivity) zero_le_one, ofReal_add (by positivity) (by positivity),
    ofReal_prob, ofReal_prob, ← tsum_add, ofReal_one, ← P.tsum_mass]
  exact tsum_congr fun a => by by_cases h : S a <;> simp [h]

/-- The union bound. -/
theorem prob_or_le (P : Dist R A) (S T : A → Prop) :
    P.prob (fun a => S a ∨ T a) ≤ P.prob S + P.prob T := by
  rw [← ofReal_le_ofReal_iff (by positivity), ofReal_add (by positivity) (by positivity)]
  simp only [ofReal_prob, ← tsum_add]
  exact tsum_le_tsum fun a => by by_cases h : S a <;> simp [h, ENNReal.le_add_right]

theorem prob_pure (a : A) (S : A → Prop) :
    (Dist.pure a : Dist R A).prob S = if S a then 1 else 0 := by
  split <;> exact prob_eq_of_ofReal (by arith) (by simp [ofReal_prob_eq_expect, *])

theorem ofReal_prob_bind (P : Dist R A) (K : A → Dist R B) (S : B → Prop) :
    ofReal ((P.bind K).prob S) = P.expect fun a => ofReal ((K a).prob S) := by
  simp only [ofReal_prob_eq_expect, expect_bind]

theorem prob_map (k : A → B) (P : Dist R A) (S : B → Prop) :
    (P.map k).prob S = P.prob fun a => S (k a) :=
  prob_eq_of_ofReal (prob_nonneg ..) (by simp only [ofReal_prob_eq_expect, expect_map])

theorem mass_map (k : A → B) (P : Dist R A) (b : B) : (P.map k).mass b = P.prob (k · = b) := by
  rw [← prob_singleton, prob_map]

theorem mass_map_of_injective {k : A → B} (injective : ∀ x y, k x = k y → x = y) (P : Dist R A)
    (a : A) : (P.map k).mass (k a) = P.mass a := by
  rw [mass_map, ← prob_singleton]
  exact congrArg P.prob (funext fun x => propext ⟨injective x a, congrArg k⟩)

/-- The probability of an event under a distribution supported on the list `l`. -/
theorem prob_eq_listSum {l : List A} (nodup : l.Nodup) (support : ∀ a, P.mass a ≠ 0 → a ∈ l)
    (S : A → Prop) : P.prob S = ∑ a ∈ l, if S a then P.mass a else 0 := by
  have nonneg : ∀ a ∈ l, 0 ≤ if S a then P.mass a else 0 := fun a _ => by split <;> positivity
  refine prob_eq_of_ofReal (listSum_nonneg nonneg) ?_
  rw [ofReal_prob, ofReal_listSum nonneg,
    tsum_eq_listSum nodup fun a ne => support a fun zero => by simp [zero] at ne]
  exact listSum_congr fun a _ => by split <;> simp

end Dist

end

end Epsilean
