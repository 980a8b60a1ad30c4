import Proofs.Analysis.Cast
import Proofs.Samplers.Law

/-!
# Reasoning about samplers up to a constant

`Follows p weight` says that `p` finishes, and returns `a` with probability proportional to
`weight a`. Rejection multiplies weights (`Follows.rejection`), so no proof has to compute a
normalizing constant. `Flips coin x` says that `coin` is true with probability `x`, else false.
-/

namespace Epsilean.Sampler

variable {R : Type} [RealField R] {α β σ : Type} {p : Sampler α} {next : α → Sampler β}

/-! ## Masses as real numbers -/

variable (R) in
/-- The probability that `p` returns `a`, as a real number. -/
@[irreducible] noncomputable def prob (p : Sampler α) (a : α) : R := (mass R p a).toReal

theorem mass_le_one (p : Sampler α) (a : α) : mass R p a ≤ 1 :=
  le_trans (le_tsum _ a) (tsum_mass_le_one p)

theorem mass_eq_ofReal (p : Sampler α) (a : α) : mass R p a = ofReal (prob R p a) := by
  rw [prob, ofReal_toReal (ENNReal.ne_top_of_le_one (mass_le_one p a))]

theorem prob_nonneg (p : Sampler α) (a : α) : 0 ≤ prob R p a := by
  rw [prob]; exact toReal_nonneg _

theorem prob_le_one (p : Sampler α) (a : α) : prob R p a ≤ 1 := by
  rw [← ofReal_le_ofReal_iff zero_le_one, ← mass_eq_ofReal, ofReal_one]
  exact mass_le_one p a

theorem prob_eq_of_mass {a : α} {x : R} (h : mass R p a = ofReal x) (nonneg : 0 ≤ x) :
    prob R p a = x := by
  rw [prob, h, toReal_ofReal nonneg]

theorem hasLaw_of_prob {P : Dist R α} (h : ∀ a, prob R p a = P.mass a) : HasLaw p P :=
  fun a => by rw [mass_eq_ofReal, h]

theorem prob_pure (a b : α) [Decidable (a = b)] : prob R (pure a) b = if a = b then 1 else 0 := by
  refine prob_eq_of_mass ?_ (by split <;> arith)
  by_cases h : a = b <;> simp [mass_pure, h]

theorem prob_byte (b : Byte) : prob R byte b = 1 / 256 := prob_eq_of_mass (mass_byte b) (by arith)

theorem ofReal_prob_bind (p : Sampler α) (next : α → Sampler β) (b : β) :
    ofReal (prob R (p >>= next) b) = ∑' a, ofReal (prob R p a * prob R (next a) b) := by
  simp only [ofReal_mul (prob_nonneg _ _) (prob_nonneg _ _), ← mass_eq_ofReal, mass_bind]

/-- Only finitely many first results lead to `b`. -/
theorem prob_bind_list {b : β} (l : List α) (nodup : l.Nodup)
    (others : ∀ a, a ∉ l → prob R p a * prob R (next a) b = 0) :
    prob R (p >>= next) b = ∑ a ∈ l, prob R p a * prob R (next a) b := by
  have nonneg (a) (_ : a ∈ l) : 0 ≤ prob R p a * prob R (next a) b :=
    mul_nonneg (prob_nonneg _ _) (prob_nonneg _ _)
  rw [← ofReal_inj (prob_nonneg _ _) (listSum_nonneg nonneg), ofReal_prob_bind,
    ofReal_listSum nonneg]
  exact tsum_eq_listSum nodup fun a h => by by_contra out; simp [others a out] at h

/-- Only one first result leads to `b`. -/
theorem prob_bind_single {b : β} (a : α)
    (others : ∀ a', a' ≠ a → prob R p a' * prob R (next a') b = 0) :
    prob R (p >>= next) b = prob R p a * prob R (next a) b := by
  simpa using prob_bind_list [a] (by simp) (by simpa using others)

theorem prob_map_list [DecidableEq β] {f : α → β} {b : β} (l : List α) (nodup : l.Nodup)
    (others : ∀ a, a ∉ l → f a = b → prob R p a = 0) :
    prob R (f <$> p) b = ∑ a ∈ l, if f a = b then prob R p a else 0 := by
  rw [map_eq_pure_bind, prob_bind_list l nodup fun a out => by
    by_cases h : f a = b <;> simp [prob_pure, h, others a out]]
  exact listSum_congr fun a _ => by by_cases h : f a = b <;> simp [prob_pure, h]

theorem prob_map_single [DecidableEq β] {f : α → β} {b : β} (a : α)
    (others : ∀ a', a' ≠ a → f a' = b → prob R p a' = 0) :
    prob R (f <$> p) b = if f a = b then prob R p a else 0 := by
  simpa using prob_map_list [a] (by simp) (by simpa using others)

/-! ## Finishing with probability one -/

variable (R) in
/-- `p` finishes with probability one. -/
def Finishes (p : Sampler α) : Prop := ∑' a, ofReal (prob R p a) = 1

theorem HasLaw.finishes {P : Dist R α} (h : HasLaw p P) : Finishes R p := by
  simpa only [Finishes, mass_eq_ofReal] using h.tsum_mass

theorem Finishes.pure (a : α) : Finishes R (pure a) := (HasLaw.pure a).finishes

theorem Finishes.bind (hp : Finishes R p) (hnext : ∀ a, prob R p a ≠ 0 → Finishes R (next a)) :
    Finishes R (p >>= next) := by
  simp only [Finishes, ofReal_prob_bind, ofReal_mul (prob_nonneg _ _) (prob_nonneg _ _)]
  rw [tsum_comm, ← hp]
  refine tsum_congr fun a => ?_
  by_cases never : prob R p a = 0
  · simp [never]
  · rw [← mul_tsum, hnext a never, mul_one]

theorem Finishes.map (hp : Finishes R p) (f : α → β) : Finishes R (f <$> p) :=
  hp.bind fun a _ => .pure (f a)

/-- A bounded error that each round of a loop shrinks by a fixed factor is zero. This is how the
equation of a loop determines its law. -/
theorem eq_zero_of_shrinks {error : σ → R} {invariant : σ → Prop} {factor : R}
    (nonneg : 0 ≤ factor) (lt_one : factor < 1) (bounded : ∀ s, invariant s → |error s| ≤ 1)
    (shrinks : ∀ s, invariant s →
      ∃ s' c, invariant s' ∧ 0 ≤ c ∧ c ≤ factor ∧ error s = c * error s')
    {s : σ} (hs : invariant s) : error s = 0 := by
  have small (n : Nat) : |error s| ≤ factor ^ n := by
    induction n generalizing s with
    | zero => rw [pow_zero]; exact bounded s hs
    | succ n ih =>
      obtain ⟨s', c, hs', hc, hc', step⟩ := shrinks s hs
      rw [step, abs_mul, abs_of_nonneg hc, pow_succ, mul_comm _ factor]
      exact mul_le_mul hc' (ih hs') (abs_nonneg _) nonneg
  have zero : |error s| ≤ 0 := le_of_forall_pos_le_add fun ε pos => by
    obtain ⟨n, hn⟩ := exists_pow_le nonneg lt_one pos
    rw [zero_add]
    exact le_trans (small n) hn
  arith [abs_le.1 zero]

/-! ## Coins -/

/-- `coin` is true with probability `x`, and false otherwise. -/
structure Flips (coin : Sampler Bool) (x : R) : Prop where
  prob_true : prob R coin true = x
  prob_false : prob R coin false = 1 - x

namespace Flips

variable {coin other : Sampler Bool} {x y z : R}

theorem nonneg (h : Flips coin x) : 0 ≤ x := h.prob_true ▸ prob_nonneg _ _

theorem le_one (h : Flips coin x) : x ≤ 1 := h.prob_true ▸ prob_le_one _ _

theorem congr (h : Flips coin x) (eq : x = y) : Flips coin y := eq ▸ h

theorem mass_eq (h : Flips coin x) (b : Bool) :
    mass R coin b = ofReal (if b then x else 1 - x) := by
  cases b <;> simp [mass_eq_ofReal, h.prob_true, h.prob_false]

theorem finishes (h : Flips coin x) : Finishes R coin :=
  HasLaw.finishes (P := .bernoulli x h.nonneg h.le_one) h.mass_eq

theorem pure (b : Bool) : Flips (pure b) (if b then 1 else 0 : R) := by
  cases b <;> constructor <;> simp [prob_pure] <;> arith

theorem prob_bind (h : Flips coin x) (next : Bool → Sampler β) (b : β) :
    prob R (coin >>= next) b = x * prob R (next true) b + (1 - x) * prob R (next false) b := by
  rw [prob_bind_list [true, false] (by simp) (by simp)]
  simp [h.prob_true, h.prob_false]

theorem ite {onTrue onFalse : Sampler Bool} (h : Flips coin x) (hTrue : Flips onTrue y)
    (hFalse : Flips onFalse z) :
    Flips (do if ← coin then onTrue else onFalse) (x * y + (1 - x) * z) where
  prob_true := by simp [h.prob_bind, hTrue.prob_true, hFalse.prob_true]
  prob_false := by simp [h.prob_bind, hTrue.prob_false, hFalse.prob_false]; arith

theorem and (h : Flips coin x) (hother : Flips other y) :
    Flips (do if ← coin then other else Pure.pure false) (x * y) :=
  (h.ite hother (.pure false)).congr (by simp)

end Flips

/-! ## Weights -/

/-- `p` finishes, and returns `a` with probability proportional to `weight a`. -/
structure Follows (p : Sampler α) (weight : α → R) : Prop where
  finishes : Finishes R p
  proportional : ∃ c, 0 < c ∧ ∀ a, prob R p a = c * weight a

namespace Follows

variable {weight weight' : α → R}

theorem rescale (h : Follows p weight) {k : R} (pos : 0 < k) (eq : ∀ a, weight a = k * weight' a) :
    Follows p weight' := by
  obtain ⟨c, hc, law⟩ := h.proportional
  exact ⟨h.finishes, c * k, mul_pos hc pos, fun a => by rw [law, eq, mul_assoc]⟩

theorem congr (h : Follows p weight) (eq : ∀ a, weight a = weight' a) : Follows p weight' :=
  funext eq ▸ h

theorem hasLaw {P : Dist R α} (h : Follows p P.mass) : HasLaw p P := by
  obtain ⟨c, hc, law⟩ := h.proportional
  have total := h.finishes
  simp only [Finishes, law, ofReal_mul (le_of_lt hc) (P.mass_nonneg _), ← mul_tsum, P.tsum_mass,
    mul_one] at total
  exact fun a => by
    rw [mass_eq_ofReal, law, ofReal_mul (le_of_lt hc) (P.mass_nonneg _), total, one_mul]

/-- Finitely many weights are normalized by their sum. -/
theorem prob_eq (h : Follows p weight) (l : List α) (nodup : l.Nodup)
    (others : ∀ a, a ∉ l → weight a = 0) (a : α) : prob R p a = weight a / listSum weight l := by
  obtain ⟨c, hc, law⟩ := h.proportional
  have total := h.finishes
  rw [Finishes, tsum_eq_listSum nodup fun a h => by by_contra out; simp [law, others a out] at h,
    ← ofReal_listSum fun _ _ => prob_nonneg _ _, ← ofReal_one,
    ofReal_inj (listSum_nonneg fun _ _ => prob_nonneg _ _) zero_le_one] at total
  simp only [law, ← mul_listSum] at total ⊢
  arith [total]

/-- Rejection multiplies each weight by its chance of being kept. -/
theorem rejection {accept : α → Sampler Bool} {keep : α → R} (h : Follows p weight)
    (flips : ∀ a, Flips (accept a) (keep a)) (witness : α)
    (possible : 0 < weight witness * keep witness) :
    Follows (rejection p accept) fun a => weight a * keep a := by
  classical
  obtain ⟨c, hc, law⟩ := h.proportional
  have kept_nonneg (a) : 0 ≤ prob R p a * keep a := mul_nonneg (prob_nonneg _ _) (flips a).nonneg
  have lost_nonneg (a) : 0 ≤ prob R p a * (1 - keep a) :=
    mul_nonneg (prob_nonneg _ _) (by arith [(flips a).le_one])
  have round : (∑' a, ofReal (prob R p a * keep a)) + ∑' a, ofReal (prob R p a * (1 - keep a))
      = 1 := by
    rw [← tsum_add, ← h.finishes]
    exact tsum_congr fun a => by
      rw [← ofReal_add (kept_nonneg a) (lost_nonneg a)]; congr 1; arith
  -- One round keeps its draw with probability `kept`, and starts again with probability `lost`.
  obtain ⟨kept, hkept, kept_eq⟩ := (ENNReal.eq_top_or_ofReal _).resolve_left
    (ENNReal.ne_top_of_le_one (round ▸ ENNReal.le_add_right))
  obtain ⟨lost, hlost, lost_eq⟩ := (ENNReal.eq_top_or_ofReal _).resolve_left
    (ENNReal.ne_top_of_le_one (round ▸ ENNReal.le_add_left))
  rw [kept_eq, lost_eq, ← ofReal_add hkept hlost, ← ofReal_one,
    ofReal_inj (add_nonneg hkept hlost) zero_le_one] at round
  have kept_pos : 0 < kept := by
    refine lt_of_lt_of_le (mul_pos hc possible) ((ofReal_le_ofReal_iff hkept).1 ?_)
    rw [← kept_eq, ← mul_assoc, ← law]
    exact le_tsum (fun a => ofReal (prob R p a * keep a)) witness
  have solved (b) : prob R (Sampler.rejection p accept) b = kept⁻¹ * (prob R p b * keep b) := by
    have nonneg := prob_nonneg (R := R) (Sampler.rejection p accept) b
    have equation := congrArg (fun q => ofReal (prob R q b)) (rejection_eq p accept)
    have summand (a) : ofReal (prob R p a * prob R
          (do if ← accept a then Pure.pure a else Sampler.rejection p accept) b) =
        (if a = b then ofReal (prob R p a * keep a) else 0) +
          ofReal (prob R p a * (1 - keep a)) * ofReal (prob R (Sampler.rejection p accept) b) := by
      rw [(flips a).prob_bind, ← ofReal_mul (lost_nonneg a) nonneg, if_pos rfl,
        if_neg Bool.false_ne_true, prob_pure]
      split
      · rw [← ofReal_add (kept_nonneg a) (mul_nonneg (lost_nonneg a) nonneg)]
        simp [mul_add, mul_assoc]
      · simp [mul_assoc]
    rw [ofReal_prob_bind, tsum_congr summand, tsum_add, ← tsum_mul, lost_eq,
      tsum_eq_single b fun _ ne => if_neg ne, if_pos rfl, ← ofReal_mul hlost nonneg,
      ← ofReal_add (kept_nonneg b) (mul_nonneg hlost nonneg),
      ofReal_inj nonneg (add_nonneg (kept_nonneg b) (mul_nonneg hlost nonneg))] at equation
    arith [equation, round, ne_of_gt kept_pos]
  refine ⟨?_, kept⁻¹ * c, by positivity, fun a => by rw [solved, law]; arith⟩
  simp only [Finishes, solved, ofReal_mul (inv_nonneg hkept) (kept_nonneg _), ← mul_tsum, kept_eq]
  rw [← ofReal_mul (inv_nonneg hkept) hkept, ← ofReal_one]
  congr 1
  arith [ne_of_gt kept_pos]

/-- An independent remainder and quotient, put together. -/
theorem add_mul {low high : Sampler Nat} {u v : Nat → R} {base : Nat} (pos : 0 < base)
    (hlow : Follows low fun r => if r < base then u r else 0) (hhigh : Follows high v) :
    Follows (do let r ← low; return r + base * (← high)) fun x => u (x % base) * v (x / base) := by
  obtain ⟨c, hc, lowLaw⟩ := hlow.proportional
  obtain ⟨d, hd, highLaw⟩ := hhigh.proportional
  simp only [bind_pure_comp]
  refine ⟨hlow.finishes.bind fun r _ => hhigh.finishes.map _, c * d, mul_pos hc hd, fun x => ?_⟩
  have second (r : Nat) (small : r < base) : prob R ((r + base * ·) <$> high) x =
      if r = x % base then prob R high (x / base) else 0 := by
    have unique (q : Nat) : r + base * q = x ↔ x / base = q ∧ x % base = r := by
      simp [Nat.div_mod_unique pos, small]
    rw [prob_map_single (x / base) fun q ne eq => absurd ((unique q).1 eq).1.symm ne]
    simp only [unique, true_and, eq_comm (a := r)]
  rw [prob_bind_single (x % base) fun r ne => by
    by_cases small : r < base
    · simp [second r small, ne]
    · simp [lowLaw, small]]
  rw [second _ (Nat.mod_lt x pos), lowLaw, highLaw, if_pos rfl, if_pos (Nat.mod_lt x pos)]
  arith

/-- A quotient collects the weights of its dividends. -/
theorem div {p : Sampler Nat} {weight : Nat → R} (h : Follows p weight) {base : Nat}
    (pos : 0 < base) :
    Follows ((· / base) <$> p) fun y => ∑ r ∈ List.range base, weight (y * base + r) := by
  obtain ⟨c, hc, law⟩ := h.proportional
  refine ⟨h.finishes.map _, c, hc, fun y => ?_⟩
  have dividends (x) : x / base = y ↔ x ∈ List.range' (y * base) base := by
    rw [Nat.div_eq_iff pos, List.mem_range'_1]; omega
  rw [prob_map_list _ (List.nodup_range' ..) fun x out eq => absurd ((dividends x).1 eq) out,
    listSum_congr fun x mem => if_pos ((dividends x).2 mem), List.range'_eq_map_range, listSum_map,
    mul_listSum]
  simp only [law]

end Follows

end Epsilean.Sampler
