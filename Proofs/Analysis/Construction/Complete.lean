import Proofs.Analysis.Construction.OrderedField

/-!
# The real numbers are complete

The rationals are dense. So a bounded set has rational upper bounds that are within `1 / (n + 1)` of
the least, and these form a Cauchy sequence (`Real.exists_lub`).
-/

namespace Epsilean.Construction

theorem exists_nat_gt_rat (q : Rat) : ∃ n : Nat, q < n :=
  ⟨(q.floor + 1).toNat, Std.lt_of_lt_of_le q.lt_floor_add_one <| by
    rw [← Rat.intCast_natCast, Rat.intCast_le_intCast]
    omega⟩

/-- `1 / (n + 1)`, a positive sequence that tends to zero. -/
private def tolerance (n : Nat) : Rat := 1 / ((n : Rat) + 1)

private theorem tolerance_pos (n : Nat) : 0 < tolerance n :=
  (Rat.lt_div_iff (by arith [Rat.natCast_nonneg (a := n)])).2 (by arith)

private theorem eventually_tolerance_lt {ε : Rat} (hε : 0 < ε) :
    Eventually fun n => tolerance n < ε := by
  obtain ⟨start, large⟩ := exists_nat_gt_rat (1 / ε)
  refine ⟨start, fun n late => (Rat.div_lt_iff (by arith [Rat.natCast_nonneg (a := n)])).2 ?_⟩
  have scaled := Rat.mul_le_mul_of_nonneg_right (Rat.natCast_le_natCast.2 late) (Rat.le_of_lt hε)
  arith [(Rat.div_lt_iff hε).1 large, scaled, hε]

/-- Walking down from `high` in steps of `ε`, a property that fails below `low` must stop. -/
private theorem exists_last_step {p : Rat → Prop} {low high ε : Rat} (hε : 0 < ε) (start : p high)
    (above : ∀ q, p q → low < q) : ∃ q, p q ∧ ¬ p (q - ε) := by
  by_contra never
  have walk (n : Nat) : p (high - n * ε) := by
    induction n with
    | zero => rwa [show high - (0 : Nat) * ε = high by arith]
    | succ n ih =>
      rw [show high - (n + 1 : Nat) * ε = high - n * ε - ε by arith]
      exact Classical.byContradiction fun stops => never ⟨_, ih, stops⟩
  obtain ⟨n, large⟩ := exists_nat_gt_rat ((high - low) / ε)
  arith [above _ (walk n), (Rat.div_lt_iff hε).1 large]

namespace Real

theorem mk_lt_mk {a b : Cauchy} :
    mk a < mk b ↔ ∃ δ, 0 < δ ∧ Eventually fun n => δ ≤ b.term n + -a.term n :=
  Iff.rfl

theorem const_lt_const {p q : Rat} : const p < const q ↔ p < q :=
  (isPositive_const (q := q + -p)).trans (by arith)

theorem exists_rat_between {x y : Real} : x < y → ∃ q, x < const q ∧ const q < y := by
  induction x with | mk a =>
  induction y with | mk b =>
  simp only [const, mk_lt_mk, Cauchy.const]
  rintro ⟨δ, hδ, gap⟩
  have quarter : 0 < δ / 4 := by arith [hδ]
  obtain ⟨q, near⟩ := a.settles _ quarter
  exact ⟨q + δ / 2, ⟨_, quarter, near.mono (by arith)⟩, _, quarter, (gap.and near).mono (by arith)⟩

theorem exists_nat_gt (x : Real) : ∃ n : Nat, x < const n :=
  have ⟨q, above, _⟩ := exists_rat_between (show x < x + 1 by arith)
  have ⟨n, large⟩ := exists_nat_gt_rat q
  ⟨n, Std.lt_trans above (const_lt_const.2 large)⟩

theorem exists_lub (S : Real → Prop) (nonempty : ∃ x, S x) (bounded : ∃ b, ∀ x, S x → x ≤ b) :
    ∃ s, (∀ x, S x → x ≤ s) ∧ ∀ b, (∀ x, S x → x ≤ b) → s ≤ b := by
  let IsUpper (q : Rat) : Prop := ∀ x, S x → x ≤ const q
  have separated {p q : Rat} (hp : ¬ IsUpper p) (hq : IsUpper q) : p < q :=
    Rat.not_le.1 fun le => hp fun x mem =>
      Std.le_trans (hq x mem) fun less => Rat.not_lt.2 le (const_lt_const.1 less)
  have nearly_least (n : Nat) : ∃ q, IsUpper q ∧ ¬ IsUpper (q - tolerance n) := by
    obtain ⟨x, mem⟩ := nonempty
    obtain ⟨b, upper⟩ := bounded
    obtain ⟨low, -, below⟩ := exists_rat_between (show x - 1 < x by arith)
    obtain ⟨high, above⟩ := exists_nat_gt b
    exact exists_last_step (low := low) (high := high) (tolerance_pos n)
      (fun y mem => Std.le_trans (upper y mem) (lt_asymm above))
      (fun _ => separated fun h => h x mem below)
  obtain ⟨f, spec⟩ := Classical.axiomOfChoice nearly_least
  refine ⟨mk ⟨f, fun ε hε => ?settles⟩, fun x mem exceeds => ?upper, fun b upper less => ?least⟩
  case settles =>
    obtain ⟨m, hm⟩ := (eventually_tolerance_lt hε).witness
    refine ⟨f m, (eventually_tolerance_lt hε).mono fun n hn => ?_⟩
    arith [hm, hn, separated (spec m).2 (spec n).1, separated (spec n).2 (spec m).1]
  case upper =>
    obtain ⟨q, above, below⟩ := exists_rat_between exceeds
    obtain ⟨δ, hδ, gap⟩ := mk_lt_mk.1 above
    obtain ⟨n, (gap : δ ≤ q + -f n)⟩ := gap.witness
    arith [hδ, gap, separated (p := q) (fun h => h x mem below) (spec n).1]
  case least =>
    obtain ⟨q, above, below⟩ := exists_rat_between less
    obtain ⟨δ, hδ, gap⟩ := mk_lt_mk.1 below
    obtain ⟨n, (gap : δ ≤ f n + -q), small⟩ := (gap.and (eventually_tolerance_lt hδ)).witness
    have q_upper : IsUpper q := fun x mem => Std.le_trans (upper x mem) (lt_asymm above)
    arith [gap, small, separated (spec n).2 q_upper]

end Real

end Epsilean.Construction
