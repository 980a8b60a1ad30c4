import Proofs.Analysis.FiniteSum

/-!
# Infinite sums

`∑' a, f a` is the supremum of the finite partial sums of `f : A → [0, ∞]`, for any type `A`.

## Main results

* `tsum_comm`: sums can be exchanged (Tonelli).
* `tsum_reindex`, `tsum_fiber`, `tsum_prod`: changes of variable.
* `tsum_eq_of_telescope`, `tsum_geometric`: the value of a series.
-/

namespace Epsilean

open Classical

variable {R : Type} [RealField R] {A B : Type} {f g : A → ENNReal R} {c : ENNReal R}

/-- The sum of `f` over a whole type: the supremum of its sums over finite sets. -/
noncomputable def tsum (f : A → ENNReal R) : ENNReal R :=
  ENNReal.iSup fun l : {l : List A // l.Nodup} => listSum f l.val

@[inherit_doc tsum]
scoped macro "∑' " binders:Lean.explicitBinders ", " body:term:67 : term =>
  return ⟨← Lean.expandExplicitBinders ``tsum binders body⟩

/-! ## Comparison with finite sums -/

theorem tsum_le (h : ∀ l : List A, l.Nodup → listSum f l ≤ c) : tsum f ≤ c :=
  ENNReal.iSup_le_iff.2 fun l => h l.val l.property

theorem listSum_le_tsum (f : A → ENNReal R) {l : List A} (h : l.Nodup) : listSum f l ≤ tsum f :=
  ENNReal.le_iSup (fun l : {l : List A // l.Nodup} => listSum f l.val) ⟨l, h⟩

theorem le_tsum (f : A → ENNReal R) (a : A) : f a ≤ tsum f := by
  simpa using listSum_le_tsum f (l := [a]) (by simp)

theorem tsum_congr (h : ∀ a, f a = g a) : tsum f = tsum g := congrArg tsum (funext h)

theorem tsum_le_tsum (h : ∀ a, f a ≤ g a) : tsum f ≤ tsum g :=
  tsum_le fun _ nodup =>
    le_trans (ENNReal.listSum_le_listSum fun a _ => h a) (listSum_le_tsum g nodup)

theorem listSum_le_of_support {l m : List A} (nodup : l.Nodup)
    (support : ∀ a ∈ l, f a ≠ 0 → a ∈ m) : listSum f l ≤ listSum f m := by
  induction l generalizing m with
  | nil => simp
  | cons a l ih =>
    have ⟨fresh, nodup⟩ := List.nodup_cons.1 nodup
    have ⟨head, tail⟩ := List.forall_mem_cons.1 support
    by_cases zero : f a = 0
    · simpa [zero] using ih nodup tail
    rw [listSum_perm (List.perm_cons_erase (head zero))]
    refine ENNReal.add_le_add (le_refl _) (ih nodup fun b mem ne_zero => ?_)
    exact (List.mem_erase_of_ne fun same : b = a => fresh (same ▸ mem)).2 (tail b mem ne_zero)

theorem tsum_eq_listSum {l : List A} (nodup : l.Nodup) (support : ∀ a, f a ≠ 0 → a ∈ l) :
    tsum f = listSum f l :=
  le_antisymm (tsum_le fun _ h => listSum_le_of_support h fun a _ => support a)
    (listSum_le_tsum f nodup)

theorem tsum_eq_single (a : A) (h : ∀ b, b ≠ a → f b = 0) : tsum f = f a := by
  rw [tsum_eq_listSum (l := [a]) (by simp) (by grind)]
  simp

@[simp] theorem tsum_zero : ∑' _ : A, (0 : ENNReal R) = 0 :=
  tsum_eq_listSum (l := []) (by simp) (by simp)

theorem tsum_eq_zero : tsum f = 0 ↔ ∀ a, f a = 0 :=
  ⟨fun h a => ENNReal.le_zero.1 (h ▸ le_tsum f a), fun h => (tsum_congr h).trans tsum_zero⟩

theorem tsum_bool (f : Bool → ENNReal R) : tsum f = f false + f true := by
  rw [tsum_eq_listSum (l := [false, true]) (by simp) (by simp)]
  simp

/-! ## Linearity -/

theorem tsum_add (f g : A → ENNReal R) : ∑' a, (f a + g a) = tsum f + tsum g := by
  refine le_antisymm (tsum_le fun l nodup => ?_) ?_
  · rw [listSum_add]
    exact ENNReal.add_le_add (listSum_le_tsum f nodup) (listSum_le_tsum g nodup)
  have : Nonempty {l : List A // l.Nodup} := ⟨[], List.nodup_nil⟩
  refine ENNReal.add_iSup_le fun ⟨l, hl⟩ => ?_
  rw [add_comm]
  refine ENNReal.add_iSup_le fun ⟨m, hm⟩ => ?_
  have union : (l ++ m.filter (· ∉ l)).Nodup :=
    List.nodup_append.2 ⟨hl, hm.sublist List.filter_sublist, by grind⟩
  refine le_trans ?_ (listSum_le_tsum _ union)
  rw [listSum_add, add_comm]
  exact ENNReal.add_le_add (listSum_le_of_support hm (by grind))
    (listSum_le_of_support hl (by grind))

theorem mul_tsum (c : ENNReal R) (f : A → ENNReal R) : c * tsum f = ∑' a, c * f a :=
  le_antisymm (ENNReal.mul_iSup_le fun l => mul_listSum c f l.val ▸ listSum_le_tsum _ l.property)
    (tsum_le fun l nodup => mul_listSum c f l ▸ ENNReal.mul_le_mul_left c (listSum_le_tsum f nodup))

theorem tsum_mul (c : ENNReal R) (f : A → ENNReal R) : tsum f * c = ∑' a, f a * c := by
  simp only [mul_comm _ c, mul_tsum]

theorem listSum_tsum (F : A → B → ENNReal R) (l : List A) :
    ∑ a ∈ l, ∑' b, F a b = ∑' b, ∑ a ∈ l, F a b := by
  induction l <;> simp [tsum_add, *]

/-! ## Changes of variable -/

/-- Tonelli's theorem. -/
theorem tsum_comm (F : A → B → ENNReal R) : ∑' a, ∑' b, F a b = ∑' b, ∑' a, F a b :=
  have le {A B : Type} (F : A → B → ENNReal R) : ∑' a, ∑' b, F a b ≤ ∑' b, ∑' a, F a b :=
    tsum_le fun l nodup => listSum_tsum F l ▸ tsum_le_tsum fun _ => listSum_le_tsum _ nodup
  le_antisymm (le F) (le _)

/-- A sum may be grouped by the value of `k`. -/
theorem tsum_fiber (k : A → B) (f : A → ENNReal R) :
    ∑' b, ∑' a, (if k a = b then f a else 0) = tsum f := by
  rw [tsum_comm]
  exact tsum_congr fun a => (tsum_eq_single (k a) fun _ ne => if_neg ne.symm).trans (if_pos rfl)

/-- A sum may be reindexed along an injection that covers its support. -/
theorem tsum_reindex (k : B → A) (injective : ∀ x y, k x = k y → x = y) (f : A → ENNReal R)
    (covers : ∀ a, f a ≠ 0 → ∃ b, k b = a) : tsum f = ∑' b, f (k b) := by
  rw [← tsum_fiber k fun b => f (k b)]
  refine tsum_congr fun a => Eq.symm ?_
  by_cases hit : ∃ b, k b = a
  · obtain ⟨b, rfl⟩ := hit
    exact (tsum_eq_single b fun _ ne => if_neg (mt (injective _ _) ne)).trans (if_pos rfl)
  · rw [not_not.1 (mt (covers a) hit)]
    exact tsum_eq_zero.2 fun b => if_neg fun h => hit ⟨b, h⟩

theorem tsum_prod (f : A × B → ENNReal R) : tsum f = ∑' a, ∑' b, f (a, b) := by
  rw [← tsum_fiber Prod.fst f]
  refine tsum_congr fun a => ?_
  rw [tsum_reindex (fun b => (a, b)) (by simp) _ fun p _ => ⟨p.2, by grind⟩]
  simp

theorem tsum_mul_tsum (f : A → ENNReal R) (g : B → ENNReal R) :
    tsum f * tsum g = ∑' p : A × B, f p.1 * g p.2 := by
  rw [tsum_prod, tsum_mul]
  simp only [mul_tsum]

theorem tsum_int (f : Int → ENNReal R) : tsum f = (∑' n : Nat, f n) + ∑' n : Nat, f (-n - 1) := by
  let signed (p : Bool × Nat) : Int := if p.1 then -(p.2 : Int) - 1 else p.2
  have onto (a : Int) : ∃ p, signed p = a :=
    if _ : 0 ≤ a then ⟨(false, a.toNat), by grind⟩ else ⟨(true, (-a - 1).toNat), by grind⟩
  rw [tsum_reindex signed (by grind) f fun a _ => onto a, tsum_prod, tsum_bool]
  rfl

theorem tsum_add_right (f : Int → ENNReal R) (k : Int) : ∑' x, f (x + k) = tsum f :=
  (tsum_reindex (· + k) (by omega) f fun a _ => ⟨a - k, by omega⟩).symm

/-! ## Series -/

theorem tsum_le_of_range {f : Nat → ENNReal R} (h : ∀ n, listSum f (List.range n) ≤ c) :
    tsum f ≤ c :=
  tsum_le fun l nodup =>
    have bounded : ∀ a ∈ l, a < l.sum + 1 := by clear nodup; induction l <;> grind
    le_trans (listSum_le_of_support nodup fun a mem _ => List.mem_range.2 (bounded a mem)) (h _)

/-- If each term fits between successive values of `tail`, the series is at most `tail 0`. -/
theorem tsum_le_of_telescope {f tail : Nat → ENNReal R} (step : ∀ n, f n + tail (n + 1) ≤ tail n) :
    tsum f ≤ tail 0 := by
  have partial_sum (n : Nat) : listSum f (List.range n) + tail n ≤ tail 0 := by
    induction n with
    | zero => simp
    | succ n ih =>
      rw [listSum_range_succ, add_assoc]
      exact le_trans (ENNReal.add_le_add (le_refl _) (step n)) ih
  exact tsum_le_of_range fun n => le_trans ENNReal.le_add_right (partial_sum n)

/-- A series whose terms are the decrements of a vanishing `tail` adds up to `tail 0`. -/
theorem tsum_eq_of_telescope {f tail : Nat → R} (hf : ∀ n, 0 ≤ f n) (htail : ∀ n, 0 ≤ tail n)
    (step : ∀ n, f n + tail (n + 1) = tail n) (vanishes : ∀ ε, 0 < ε → ∃ n, tail n ≤ ε) :
    ∑' n, ofReal (f n) = ofReal (tail 0) := by
  have upper : ∑' n, ofReal (f n) ≤ ofReal (tail 0) :=
    tsum_le_of_telescope (tail := fun n => ofReal (tail n)) fun n =>
      le_of_eq (by rw [← ofReal_add (hf _) (htail _), step])
  have partial_sum (n : Nat) : listSum f (List.range n) + tail n = tail 0 := by
    induction n with
    | zero => simp
    | succ n ih => rw [listSum_range_succ, add_assoc, step, ih]
  obtain infinite | ⟨s, hs, sum⟩ := ENNReal.eq_top_or_ofReal (∑' n, ofReal (f n))
  · exact absurd infinite (ENNReal.ne_top_of_le_ofReal upper)
  refine le_antisymm upper (sum ▸ ofReal_le_ofReal (le_of_forall_pos_le_add fun ε hε => ?_))
  obtain ⟨n, small⟩ := vanishes ε hε
  have below : listSum f (List.range n) ≤ s := by
    rw [← ofReal_le_ofReal_iff hs, ← sum, ofReal_listSum fun a _ => hf a]
    exact listSum_le_tsum _ List.nodup_range
  arith [below, small, partial_sum n]

theorem exists_pow_le {r ε : R} (h₀ : 0 ≤ r) (h₁ : r < 1) (hε : 0 < ε) : ∃ n : Nat, r ^ n ≤ ε := by
  obtain rfl | ⟨u, rfl⟩ := eq_zero_or_exp h₀
  · exact ⟨1, by arith [hε]⟩
  have decay : 0 < -u := by arith [exp_lt_exp.1 ((exp_zero (R := R)).symm ▸ h₁)]
  obtain ⟨n, large⟩ := exists_nat_gt (-log ε / -u)
  refine ⟨n, ?_⟩
  rw [← exp_nat_mul, ← le_log_iff_exp_le hε]
  arith [(div_lt_iff decay).1 large]

theorem tsum_geometric {r : R} (h₀ : 0 ≤ r) (h₁ : r < 1) :
    ∑' n : Nat, ofReal (r ^ n) = ofReal (1 / (1 - r)) := by
  have gap : 0 < 1 - r := by arith [h₁]
  rw [tsum_eq_of_telescope (tail := fun n => r ^ n / (1 - r)) (pow_nonneg h₀), pow_zero]
  · exact fun n => by positivity
  · intro n
    rw [pow_succ]
    arith [ne_of_gt gap]
  · intro ε hε
    simpa only [div_le_iff gap] using exists_pow_le h₀ h₁ (mul_pos hε gap)

end Epsilean
