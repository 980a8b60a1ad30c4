import Proofs.Analysis.Tactics

/-!
# Cauchy sequences of rationals

The first step in building a `RealField`: Cauchy sequences, their arithmetic, and when two of them
name the same real number. Nothing outside `Proofs/Analysis/Construction/` depends on how this is
done.
-/

namespace Epsilean.Construction

/-! ## Properties that hold from some index on -/

/-- `p n` holds for all large enough `n`. -/
def Eventually (p : Nat → Prop) : Prop := ∃ start, ∀ n, start ≤ n → p n

namespace Eventually

variable {p q : Nat → Prop}

theorem of_forall (h : ∀ n, p n) : Eventually p := ⟨0, fun n _ => h n⟩

theorem and : Eventually p → Eventually q → Eventually fun n => p n ∧ q n
  | ⟨i, hp⟩, ⟨j, hq⟩ => ⟨i + j, fun n _ => ⟨hp n (by omega), hq n (by omega)⟩⟩

theorem mono : Eventually p → (∀ n, p n → q n) → Eventually q
  | ⟨start, hp⟩, h => ⟨start, fun n late => h n (hp n late)⟩

theorem witness : Eventually p → ∃ n, p n
  | ⟨start, hp⟩ => ⟨start, hp start (Nat.le_refl _)⟩

end Eventually

/-! ## Bounds on rationals -/

/-- `|a| ≤ bound`. -/
@[scoped grind] def AbsLE (a bound : Rat) : Prop := -bound ≤ a ∧ a ≤ bound

theorem AbsLE.mul {a b A B : Rat} (ha : AbsLE a A) (hb : AbsLE b B) : AbsLE (a * b) (A * B) := by
  have corner (x y : Rat) (hx : x = A - a ∨ x = A + a) (hy : y = B - b ∨ y = B + b) : 0 ≤ x * y :=
    Rat.mul_nonneg (by arith [ha, hx]) (by arith [hb, hy])
  unfold AbsLE
  arith [corner _ _ (.inl rfl) (.inl rfl), corner _ _ (.inl rfl) (.inr rfl),
    corner _ _ (.inr rfl) (.inl rfl), corner _ _ (.inr rfl) (.inr rfl)]

/-- A product changes little when each factor changes little, relative to the size of the other. -/
theorem AbsLE.mul_sub_mul {a b c d δ η B C ε : Rat} (hδ : δ * B = ε / 2) (hη : η * C = ε / 2)
    (first : AbsLE (a - c) δ ∧ AbsLE b B) (second : AbsLE (b - d) η ∧ AbsLE c C) :
    AbsLE (a * b - c * d) ε := by
  have left := hδ ▸ first.1.mul first.2
  have right := hη ▸ second.1.mul second.2
  unfold AbsLE at left right ⊢
  arith [left, right]

theorem exists_pos_mul_eq {ε B : Rat} (hε : 0 < ε) (hB : 0 < B) : ∃ δ, 0 < δ ∧ δ * B = ε :=
  ⟨ε * B⁻¹, Rat.mul_pos hε (Rat.inv_pos.2 hB), by arith [hB]⟩

theorem half_pos {ε : Rat} (h : 0 < ε) : 0 < ε / 2 := by grind

/-! ## Cauchy sequences -/

/-- A sequence of rationals that, for each `ε`, ends up within `ε` of some rational. -/
structure Cauchy where
  /-- The terms of the sequence. -/
  term : Nat → Rat
  settles : ∀ ε, 0 < ε → ∃ q, Eventually fun n => AbsLE (term n - q) ε

namespace Cauchy

theorem bounded (a : Cauchy) : ∃ B, 0 < B ∧ Eventually fun n => AbsLE (a.term n) B := by
  obtain ⟨q, near⟩ := a.settles 1 (by decide)
  by_cases sign : 0 ≤ q
  · exact ⟨q + 1, by arith [sign], near.mono (by arith [sign])⟩
  · exact ⟨1 - q, by arith [sign], near.mono (by arith [sign])⟩

/-- A constant sequence. -/
@[scoped grind] def const (q : Rat) : Cauchy where
  term _ := q
  settles _ _ := ⟨q, .of_forall (by grind)⟩

/-- The negation of each term. -/
@[scoped grind] def neg (a : Cauchy) : Cauchy where
  term n := -a.term n
  settles ε hε :=
    have ⟨q, near⟩ := a.settles ε hε
    ⟨-q, near.mono (by arith)⟩

/-- The sum, term by term. -/
@[scoped grind] def add (a b : Cauchy) : Cauchy where
  term n := a.term n + b.term n
  settles _ hε :=
    have ⟨q, near_q⟩ := a.settles _ (half_pos hε)
    have ⟨r, near_r⟩ := b.settles _ (half_pos hε)
    ⟨q + r, (near_q.and near_r).mono (by arith)⟩

/-- The product, term by term. -/
def mul (a b : Cauchy) : Cauchy where
  term n := a.term n * b.term n
  settles ε hε := by
    obtain ⟨B, B_pos, b_le⟩ := b.bounded
    obtain ⟨δ, δ_pos, hδ⟩ := exists_pos_mul_eq (half_pos hε) B_pos
    obtain ⟨q, near_q⟩ := a.settles δ δ_pos
    obtain ⟨C, C_pos, q_le⟩ := (const q).bounded
    obtain ⟨η, η_pos, hη⟩ := exists_pos_mul_eq (half_pos hε) C_pos
    obtain ⟨r, near_r⟩ := b.settles η η_pos
    exact ⟨q * r, ((near_q.and b_le).and (near_r.and q_le)).mono fun _ h =>
      .mul_sub_mul hδ hη h.1 h.2⟩

/-- Two sequences are equivalent when their difference tends to zero. -/
instance setoid : Setoid Cauchy where
  r a b := ∀ ε, 0 < ε → Eventually fun n => AbsLE (a.term n - b.term n) ε
  iseqv.refl _ _ _ := .of_forall (by grind)
  iseqv.symm h ε hε := (h ε hε).mono (by arith)
  iseqv.trans first second _ hε :=
    ((first _ (half_pos hε)).and (second _ (half_pos hε))).mono (by arith)

variable {a b c d : Cauchy}

theorem neg_congr (h : a ≈ b) : a.neg ≈ b.neg := fun ε hε => (h ε hε).mono (by arith)

theorem add_congr (hac : a ≈ c) (hbd : b ≈ d) : a.add b ≈ c.add d := fun _ hε =>
  ((hac _ (half_pos hε)).and (hbd _ (half_pos hε))).mono (by arith)

theorem mul_congr (hac : a ≈ c) (hbd : b ≈ d) : a.mul b ≈ c.mul d := by
  intro ε hε
  obtain ⟨B, B_pos, b_le⟩ := b.bounded
  obtain ⟨C, C_pos, c_le⟩ := c.bounded
  obtain ⟨δ, δ_pos, hδ⟩ := exists_pos_mul_eq (half_pos hε) B_pos
  obtain ⟨η, η_pos, hη⟩ := exists_pos_mul_eq (half_pos hε) C_pos
  exact (((hac δ δ_pos).and b_le).and ((hbd η η_pos).and c_le)).mono fun _ h =>
    .mul_sub_mul hδ hη h.1 h.2

/-- The sequence ends up above some positive rational. -/
def IsPositive (a : Cauchy) : Prop := ∃ δ, 0 < δ ∧ Eventually fun n => δ ≤ a.term n

theorem IsPositive.congr (h : a ≈ b) : a.IsPositive → b.IsPositive
  | ⟨δ, hδ, above⟩ => ⟨δ / 2, half_pos hδ, (above.and (h _ (half_pos hδ))).mono (by arith)⟩

private theorem absLE_inv {δ t : Rat} (hδ : 0 < δ) (h : δ ≤ t) : AbsLE t⁻¹ δ⁻¹ := by
  have ht : 0 < t := by arith [hδ, h]
  have scaled := Rat.mul_le_mul_of_nonneg_left h
    (Rat.le_of_lt (Rat.mul_pos (Rat.inv_pos.2 hδ) (Rat.inv_pos.2 ht)))
  rw [show δ⁻¹ * t⁻¹ * δ = t⁻¹ by arith [hδ], show δ⁻¹ * t⁻¹ * t = δ⁻¹ by arith [ht]] at scaled
  exact ⟨by arith [Rat.inv_pos.2 hδ, Rat.inv_pos.2 ht], scaled⟩

/-- The inverses of a positive sequence form a Cauchy sequence. -/
theorem IsPositive.exists_inv (h : a.IsPositive) : ∃ b, a.mul b ≈ const 1 := by
  obtain ⟨δ, hδ, above⟩ := h
  refine ⟨⟨fun n => (a.term n)⁻¹, fun ε hε => ?_⟩, fun ε hε => above.mono fun n hn => ?_⟩
  · obtain ⟨η, η_pos, hη⟩ :=
      exists_pos_mul_eq hε (Rat.mul_pos (Rat.inv_pos.2 hδ) (Rat.inv_pos.2 hδ))
    obtain ⟨q, near⟩ := a.settles _ (half_pos η_pos)
    obtain ⟨m, hm, near_m⟩ := (above.and near).witness
    refine ⟨(a.term m)⁻¹, (above.and near).mono fun n ⟨hn, near_n⟩ => ?_⟩
    have close : AbsLE (a.term m - a.term n) η := by arith [near_m, near_n]
    rw [← hη, show (a.term n)⁻¹ - (a.term m)⁻¹ =
      (a.term m - a.term n) * ((a.term m)⁻¹ * (a.term n)⁻¹) by arith [hδ, hm, hn]]
    exact close.mul ((absLE_inv hδ hm).mul (absLE_inv hδ hn))
  · show AbsLE (a.term n * (a.term n)⁻¹ - 1) ε
    rw [Rat.mul_inv_cancel _ (by arith [hδ, hn])]
    arith [hε]

theorem trichotomy (a : Cauchy) : a.IsPositive ∨ a.neg.IsPositive ∨ a ≈ const 0 := by
  refine Classical.or_iff_not_imp_left.2 fun not_pos =>
    Classical.or_iff_not_imp_left.2 fun not_neg ε hε => ?_
  have third : 0 < ε / 3 := by arith [hε]
  obtain ⟨q, near⟩ := a.settles _ third
  have not_high : ¬ 2 * ε / 3 ≤ q := fun high => not_pos ⟨_, third, near.mono (by arith [high])⟩
  have not_low : ¬ 2 * ε / 3 ≤ -q := fun low => not_neg ⟨_, third, near.mono (by arith [low])⟩
  exact near.mono (by arith [not_high, not_low])

end Cauchy

end Epsilean.Construction
