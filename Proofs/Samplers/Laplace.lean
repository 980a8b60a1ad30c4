import Proofs.Probability.Noise
import Proofs.Samplers.Bernoulli
import Proofs.Samplers.Uniform

/-!
# The law of the discrete Laplace sampler

* `hasLaw_discreteLaplace`: the program draws from the distribution of the privacy theorems.
* `HasLaw.addNoise`: so does a vector of draws, of any noise.
-/

namespace Epsilean.Sampler

variable {R : Type} [RealField R] {coin : Sampler Bool} {x : R}

theorem prob_countSuccesses_step (h : Flips coin x) (start n : Nat) :
    prob R (countSuccesses coin start) n =
      x * prob R (countSuccesses coin (start + 1)) n + (1 - x) * if start = n then 1 else 0 := by
  rw [countSuccesses, loop_eq, bind_assoc, h.prob_bind, ← prob_pure]
  rfl

theorem prob_countSuccesses (h : Flips coin x) (lt_one : x < 1) (start more : Nat) :
    prob R (countSuccesses coin start) (start + more) = (1 - x) * x ^ more := by
  induction more generalizing start with
  | zero =>
    have never_less : prob R (countSuccesses coin (start + 1)) start = 0 :=
      eq_zero_of_shrinks (error := fun s => prob R (countSuccesses coin s) start)
        (invariant := (start < ·)) h.nonneg lt_one
        (fun s _ => by rw [abs_of_nonneg (prob_nonneg _ _)]; exact prob_le_one _ _)
        (fun s past => ⟨s + 1, x, by omega, h.nonneg, le_refl _, by
          rw [prob_countSuccesses_step h, if_neg (by omega), mul_zero, add_zero]⟩)
        (Nat.lt_succ_self _)
    rw [prob_countSuccesses_step h]
    simp [never_less, pow_zero]
  | succ more ih =>
    rw [prob_countSuccesses_step h, if_neg (by omega),
      show start + (more + 1) = start + 1 + more by omega, ih, pow_succ]
    arith

theorem follows_countSuccesses (h : Flips coin x) (lt_one : x < 1) :
    Follows (countSuccesses coin 0) fun n => x ^ n := by
  have pos : 0 < 1 - x := by arith [lt_one]
  have law (n) : prob R (countSuccesses coin 0) n = (1 - x) * x ^ n := by
    simpa using prob_countSuccesses h lt_one 0 n
  refine ⟨?_, 1 - x, pos, law⟩
  simp only [Finishes, law, ofReal_mul (le_of_lt pos) (pow_nonneg h.nonneg _), ← mul_tsum,
    tsum_geometric h.nonneg lt_one]
  rw [← ofReal_mul (le_of_lt pos) (by positivity), ← ofReal_one]
  congr 1
  arith [ne_of_gt pos]

theorem follows_geometric {scale : Nat} (pos : 0 < scale) :
    Follows (geometric scale) fun n => exp (-((n : R) / scale)) := by
  have remainder : Follows (rejection (uniform scale) (bernoulliExp · scale))
      fun r => if r < scale then exp (-((r : R) / scale)) else 0 :=
    ((follows_uniform pos).rejection (fun r => flips_bernoulliExp r pos) 0
      (by simpa [pos] using exp_pos _)).congr fun r => by split <;> simp
  have quotient := follows_countSuccesses (flips_bernoulliExp (R := R) 1 Nat.one_pos)
    (exp_lt_one (by arith))
  refine (Follows.add_mul pos remainder quotient).congr fun n => ?_
  have division := congrArg (Nat.cast : Nat → R) (Nat.div_add_mod' n scale)
  generalize n / scale = whole, n % scale = rest at division
  rw [← exp_nat_mul]
  exact exp_mul_exp (by arith [division, ne_of_gt (natCast_pos (R := R) pos)])

/-- Dividing a geometric draw by the denominator of a fraction gives that fraction as its scale. -/
theorem follows_magnitude {scale : Rat} (pos : 0 < scale) :
    Follows ((· / scale.den) <$> geometric scale.num.toNat)
      fun n => exp (-(n : R) / ofRat scale) := by
  have num_pos : 0 < scale.num.toNat := by
    have nonneg := Rat.num_nonneg.2 (Rat.le_of_lt pos)
    have nonzero : scale.num ≠ 0 := mt Rat.num_eq_zero.1 (Rat.ne_of_gt pos)
    omega
  refine ((follows_geometric num_pos).div scale.den_pos).rescale
    (k := listSum (fun r : Nat => exp (-((r : R) / scale.num.toNat))) (List.range scale.den))
    (listSum_pos (fun _ _ => exp_pos _) (by simp [scale.den_nz])) fun n => ?_
  rw [listSum_mul, ofRat_eq_of_nonneg (Rat.le_of_lt pos)]
  refine listSum_congr fun r _ => (exp_mul_exp ?_).symm
  simp only [natCast_add, natCast_mul, div_eq_mul_inv, Lean.Grind.Field.inv_mul,
    Lean.Grind.Field.inv_inv]
  arith

/-- A fair sign leaves the weights of the magnitudes as they are. -/
theorem Follows.withSign {p : Sampler Nat} {weight : Nat → R} (h : Follows p weight) :
    Follows (do let negative ← bernoulli 1 2; return (negative, ← p))
      fun draw => weight draw.2 := by
  obtain ⟨c, hc, law⟩ := h.proportional
  have sign : Flips (bernoulli 1 2) (1 / 2 : R) :=
    (flips_bernoulli (by decide) (by decide)).congr (by arith)
  simp only [bind_pure_comp]
  refine ⟨sign.finishes.bind fun _ _ => h.finishes.map _, c / 2, by arith [hc], fun (b, n) => ?_⟩
  have paired (b' : Bool) :
      prob R (Prod.mk b' <$> p) (b, n) = if b' = b then c * weight n else 0 := by
    rw [prob_map_single n (by simp +contextual), law]
    simp
  rw [sign.prob_bind, paired, paired]
  cases b <;> simp <;> arith

theorem follows_discreteLaplace {scale : Rat} (pos : 0 < scale) :
    Follows (discreteLaplace scale) fun x => exp (-(x.natAbs : R) / ofRat scale) := by
  have kept := (follows_magnitude (R := R) pos).withSign.rejection
    (fun draw => .pure (draw ≠ (true, 0))) (false, 0) (by simpa using exp_pos _)
  obtain ⟨c, hc, law⟩ := kept.proportional
  refine ⟨kept.finishes.map _, c, hc, fun x => ?_⟩
  rw [discreteLaplace, prob_map_single (decide (x < 0), x.natAbs), if_pos (by grind), law,
    if_pos (by grind), mul_one]
  intro (negative, n) different same
  rw [law, if_neg (by cases negative <;> grind), mul_zero, mul_zero]

theorem hasLaw_discreteLaplace {scale : Rat} (pos : 0 < scale) :
    HasLaw (discreteLaplace scale) (Epsilean.discreteLaplace (ofRat scale : R)) := by
  have real_pos := (ofRat_pos (R := R)).2 pos
  refine Follows.hasLaw <|
    (follows_discreteLaplace pos).rescale (laplaceTotal_pos real_pos) fun x => ?_
  rw [mass_discreteLaplace real_pos, natCast_natAbs]
  arith [ne_of_gt (laplaceTotal_pos real_pos)]

/-- Successive draws from one stream of bytes are independent. -/
theorem HasLaw.addNoise {p : Sampler Int} {noise : Dist R Int} (h : HasLaw p noise)
    (values : List Int) :
    HasLaw (List.zipWith (· + ·) values <$> draws p values.length) (addNoise noise values) := by
  induction values with
  | nil => exact .pure []
  | cons v values ih =>
    have joined := (h.map (v + ·)).bind fun noisy => ih.map (noisy :: ·)
    simpa [draws, Epsilean.addNoise] using joined

end Epsilean.Sampler
