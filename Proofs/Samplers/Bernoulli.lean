import Proofs.Analysis.Taylor
import Proofs.Samplers.Programs
import Proofs.Samplers.Weights

/-!
# The laws of the coins

* `flips_bernoulli`: a rational bias.
* `flips_bernoulliExp`: the bias `exp (-γ)`, from its alternating series.
* `flips_correctDecay`: the bias that corrects the proposals of selection.
-/

namespace Epsilean.Sampler

variable {R : Type} [RealField R] {num den : Nat}

/-! ## A rational bias -/

theorem bernoulli_of_decided (h : ¬ (0 < num ∧ num < den)) :
    bernoulli num den = pure (decide (0 < num)) := by
  rw [bernoulli, loop_eq, if_neg h]; rfl

theorem bernoulli_of_undecided (h : 0 < num ∧ num < den) :
    bernoulli num den = byte >>= fun b => bernoulli (256 * num - b.val * den) den := by
  rw [bernoulli, loop_eq, if_pos h, bind_assoc]; rfl

private theorem listSum_range_around {f : Nat → R} {below above : R} {q : Nat}
    (hbelow : ∀ i, i < q → f i = below) (habove : ∀ i, q < i → f i = above) {n : Nat} (h : q < n) :
    listSum f (List.range n) = q * below + f q + ((n : R) - q - 1) * above := by
  induction h with
  | refl =>
    rw [listSum_range_succ, listSum_congr fun i mem => hbelow i (List.mem_range.1 mem),
      listSum_const, List.length_range]
    arith
  | step le ih => rw [listSum_range_succ, ih, habove _ le]; arith

/-- Bytes below the fraction's first digit say true, those above say false, and one goes on. -/
theorem prob_bernoulli_step (h : 0 < num ∧ num < den) (b : Bool) :
    256 * prob R (bernoulli num den) b =
      (256 * num / den : Nat) * prob R (pure true) b + prob R (bernoulli (256 * num % den) den) b +
        (255 - (256 * num / den : Nat)) * prob R (pure false) b := by
  have division := Nat.div_add_mod' (256 * num) den
  have remainder := Nat.mod_lt (256 * num) (show 0 < den by omega)
  have digit : 256 * num / den < 256 := Nat.div_lt_of_lt_mul (by omega)
  have bytes : (List.finRange 256).map Fin.val = List.range 256 := by
    apply List.ext_getElem <;> simp
  rw [bernoulli_of_undecided h,
    prob_bind_list _ (List.nodup_finRange 256) fun b out => absurd (List.mem_finRange b) out]
  simp only [prob_byte, ← mul_listSum]
  rw [← listSum_map (f := fun i => prob R (bernoulli (256 * num - i * den) den) b) Fin.val, bytes,
    listSum_range_around (below := prob R (pure true) b) (above := prob R (pure false) b) _ _ digit,
    show 256 * num - 256 * num / den * den = 256 * num % den by omega]
  · arith
  · intro i less
    have gap := Nat.succ_mul i den ▸ Nat.mul_le_mul_right den less
    rw [bernoulli_of_decided (by omega), decide_eq_true (by omega)]
  · intro i more
    have gap := Nat.succ_mul _ den ▸ Nat.mul_le_mul_right den more
    rw [bernoulli_of_decided (by omega), decide_eq_false (by omega)]

theorem ratio_le_one (pos : 0 < den) (le : num ≤ den) : (num : R) / den ≤ 1 := by
  rw [div_le_iff (natCast_pos pos), one_mul]; exact natCast_le.2 le

theorem flips_bernoulli (pos : 0 < den) (le : num ≤ den) :
    Flips (bernoulli num den) ((num : R) / den) := by
  have nonzero := ne_of_gt (natCast_pos (R := R) pos)
  have law (b : Bool) : prob R (bernoulli num den) b -
      (if b then (num : R) / den else 1 - (num : R) / den) = 0 := by
    refine eq_zero_of_shrinks (invariant := (· ≤ den)) (factor := 1 / 256)
      (error := fun n =>
        prob R (bernoulli n den) b - if b then (n : R) / den else 1 - (n : R) / den)
      (by arith) (by arith) (fun n le => ?_) (fun n le => ?_) le
    · rw [abs_le]
      split <;> arith [prob_nonneg (R := R) (bernoulli n den) b,
        prob_le_one (R := R) (bernoulli n den) b, ratio_le_one (R := R) pos le,
        div_nonneg (natCast_nonneg (R := R) n) (natCast_nonneg den)]
    by_cases undecided : 0 < n ∧ n < den
    · refine ⟨256 * n % den, 1 / 256, Nat.le_of_lt (Nat.mod_lt _ pos), by arith, le_refl _, ?_⟩
      have step := prob_bernoulli_step (R := R) undecided b
      have division := congrArg (Nat.cast : Nat → R) (Nat.div_add_mod' (256 * n) den)
      generalize 256 * n / den = digit, 256 * n % den = rest at step division
      cases b <;> simp [prob_pure] at step ⊢ <;> arith [step, division, nonzero]
    · refine ⟨n, 0, le, le_refl _, by arith, ?_⟩
      obtain rfl | rfl : n = 0 ∨ n = den := by omega
      all_goals
        cases b <;> simp [bernoulli_of_decided undecided, prob_pure, pos] <;> arith [nonzero]
  have onTrue := law true
  have onFalse := law false
  constructor <;> arith [onTrue, onFalse]

/-! ## The alternating series -/

theorem firstFailureIsOdd_eq (num den k : Nat) : firstFailureIsOdd num den k = (do
    if ← bernoulli num (den * k) then firstFailureIsOdd num den (k + 1)
    else pure (decide (k % 2 = 1))) := by
  rw [firstFailureIsOdd, loop_eq, bind_assoc]
  exact bind_congr fun success => by cases success <;> rfl

theorem prob_firstFailureIsOdd_step (pos : 0 < den) (le : num ≤ den) {k : Nat} (hk : 0 < k)
    (b : Bool) :
    prob R (firstFailureIsOdd num den k) b =
      (num : R) / den / k * prob R (firstFailureIsOdd num den (k + 1)) b +
        (1 - (num : R) / den / k) * if decide (k % 2 = 1) = b then 1 else 0 := by
  have coin : Flips (bernoulli num (den * k)) ((num : R) / den / k) :=
    (flips_bernoulli (Nat.mul_pos pos hk) (Nat.le_trans le (Nat.le_mul_of_pos_right _ hk))).congr
      (by rw [natCast_mul]; arith)
  rw [firstFailureIsOdd_eq num den k, coin.prob_bind, if_pos rfl, if_neg Bool.false_ne_true,
    prob_pure]

/-- Some coin does fail. -/
theorem flips_firstFailureIsOdd_prob (pos : 0 < den) (le : num ≤ den) {k : Nat} (hk : 0 < k) :
    Flips (firstFailureIsOdd num den k) (prob R (firstFailureIsOdd num den k) true) := by
  let lost (k : Nat) : R :=
    1 - prob R (firstFailureIsOdd num den k) true - prob R (firstFailureIsOdd num den k) false
  have step (k) (hk : 0 < k) : lost k = (num : R) / den / k * lost (k + 1) := by
    simp only [lost, prob_firstFailureIsOdd_step pos le hk]
    cases decide (k % 2 = 1) <;> simp <;> arith
  have later : lost (k + 1) = 0 := by
    refine eq_zero_of_shrinks (invariant := (2 ≤ ·)) (factor := 1 / 2) (by arith) (by arith)
      (fun j _ => ?_) (fun j hj => ⟨j + 1, _, by omega, by positivity, ?_, step j (by omega)⟩)
      (by omega)
    · have bounds (b) := And.intro (prob_nonneg (R := R) (firstFailureIsOdd num den j) b)
        (prob_le_one (R := R) (firstFailureIsOdd num den j) b)
      simp only [abs_le, lost]
      arith [bounds true, bounds false]
    · rw [div_le_iff (natCast_pos (by omega))]
      arith [ratio_le_one (R := R) pos le, (natCast_le (R := R)).2 hj]
  have none_lost : lost k = 0 := by rw [step k hk, later, mul_zero]
  exact ⟨rfl, by simp only [lost] at none_lost; arith [none_lost]⟩

/-- The first `2 * j` coins give as many terms of the series of `exp (-γ)`. -/
theorem prob_firstFailureIsOdd_series (pos : 0 < den) (le : num ≤ den) (j : Nat) :
    prob R (firstFailureIsOdd num den 1) true = taylorSum (-((num : R) / den)) (2 * j) +
      taylorTerm (-((num : R) / den)) (2 * j) *
        prob R (firstFailureIsOdd num den (2 * j + 1)) true := by
  induction j with
  | zero => simp [taylorSum, taylorTerm]
  | succ j ih =>
    rw [ih, prob_firstFailureIsOdd_step pos le (k := 2 * j + 1) (by omega),
      prob_firstFailureIsOdd_step pos le (k := 2 * j + 1 + 1) (by omega),
      if_neg (by simp; omega), if_pos (by simp), show 2 * (j + 1) = 2 * j + 1 + 1 from rfl]
    simp only [taylorSum, taylorTerm, natCast_add, natCast_one, div_eq_mul_inv]
    arith

private theorem mul_taylorTerm_le_one {γ : R} (nonneg : 0 ≤ γ) (le : γ ≤ 1) (n : Nat) :
    taylorTerm γ n ≤ 1 ∧ n * taylorTerm γ n ≤ 1 := by
  induction n with
  | zero => rw [taylorTerm]; arith
  | succ n ih =>
    arith [ih.1, succ_mul_taylorTerm γ n, mul_le_mul_of_nonneg_left le (taylorTerm_nonneg nonneg n),
      mul_nonneg (natCast_nonneg (R := R) n) (taylorTerm_nonneg nonneg (n + 1))]

theorem flips_firstFailureIsOdd (pos : 0 < den) (le : num ≤ den) :
    Flips (firstFailureIsOdd num den 1) (exp (-((num : R) / den))) := by
  refine (flips_firstFailureIsOdd_prob pos le Nat.one_pos).congr ?_
  have series := prob_firstFailureIsOdd_series (R := R) pos le
  have le_one := ratio_le_one (R := R) pos le
  have nonneg : 0 ≤ (num : R) / den := by positivity
  generalize (num : R) / den = γ at series le_one nonneg
  -- Both numbers lie between two consecutive partial sums, which are as close as we like.
  have close (ε : R) (hε : 0 < ε) :
      prob R (firstFailureIsOdd num den 1) true ≤ exp (-γ) + ε ∧
        exp (-γ) ≤ prob R (firstFailureIsOdd num den 1) true + ε := by
    obtain ⟨j, large⟩ := exists_nat_gt (1 / ε)
    have even : taylorTerm (-γ) (2 * j) = taylorTerm γ (2 * j) := by
      rw [show -γ = -1 * γ by arith, taylorTerm_mul, neg_one_pow_even, one_mul]
    have term_nonneg := taylorTerm_nonneg nonneg (2 * j)
    have small : taylorTerm γ (2 * j) ≤ ε := by
      refine le_of_mul_le_mul_left (c := (j : R)) ?_ (lt_trans (by positivity) large)
      arith [(mul_taylorTerm_le_one nonneg le_one (2 * j)).2, (div_lt_iff hε).1 large,
        mul_nonneg (natCast_nonneg j) term_nonneg]
    have upper := exp_neg_le_taylorSum_odd nonneg j
    rw [taylorSum, even] at upper
    rw [series j, even]
    arith [taylorSum_even_le_exp_neg nonneg j, upper, small,
      mul_nonneg term_nonneg (prob_nonneg (firstFailureIsOdd num den (2 * j + 1)) true),
      mul_le_mul_of_nonneg_left (prob_le_one (firstFailureIsOdd num den (2 * j + 1)) true)
        term_nonneg]
  exact le_antisymm (le_of_forall_pos_le_add fun ε hε => (close ε hε).1)
    (le_of_forall_pos_le_add fun ε hε => (close ε hε).2)

/-! ## The bias `exp (-γ)` -/

theorem Flips.allOf {coin : Sampler Bool} {x : R} (h : Flips coin x) (count : Nat) :
    Flips (allOf coin count) (x ^ count) := by
  induction count with
  | zero => exact (Flips.pure true).congr (pow_zero x).symm
  | succ count ih => exact (h.and ih).congr (by rw [pow_succ, mul_comm])

theorem flips_exp_neg_one : Flips (firstFailureIsOdd 1 1 1) (exp (-1 : R)) :=
  (flips_firstFailureIsOdd Nat.one_pos (Nat.le_refl 1)).congr (by congr 1; arith)

theorem flips_bernoulliExp (num : Nat) (pos : 0 < den) :
    Flips (bernoulliExp num den) (exp (-((num : R) / den))) := by
  refine ((flips_exp_neg_one.allOf (num / den)).and
    (flips_firstFailureIsOdd pos (Nat.le_of_lt (Nat.mod_lt num pos)))).congr ?_
  have division := congrArg (Nat.cast : Nat → R) (Nat.div_add_mod' num den)
  generalize num / den = whole, num % den = rest at division
  rw [← exp_nat_mul]
  exact exp_mul_exp (by arith [division, ne_of_gt (natCast_pos (R := R) pos)])

theorem ofRat_eq_of_nonneg {q : Rat} (h : 0 ≤ q) : (ofRat q : R) = (q.num.toNat : R) / q.den := by
  rw [ofRat, ← intCast_natCast q.num.toNat, Int.toNat_of_nonneg (Rat.num_nonneg.2 h)]

theorem flips_bernoulliExpRat {γ : Rat} (h : 0 ≤ γ) :
    Flips (bernoulliExpRat γ) (exp (-ofRat γ : R)) :=
  ofRat_eq_of_nonneg (R := R) h ▸ flips_bernoulliExp _ γ.den_pos

theorem flips_correctDecay : Flips correctDecay (exp (-1 : R) * (5760 / 2119)) := by
  have one := Nat.le_refl 1
  refine ((flips_bernoulli (by decide) (by decide)).ite
    (flips_firstFailureIsOdd_prob one one (by decide)) (.pure true)).congr ?_
  have series := prob_firstFailureIsOdd_series (R := R) one one 4
  rw [flips_exp_neg_one.prob_true, prob_firstFailureIsOdd_step one one (by decide)] at series
  simp [taylorSum, taylorTerm] at series
  arith [series]

end Epsilean.Sampler
