import Proofs.Probability.Noise

/-!
# The tails of the discrete Laplace distribution

Each tail is a geometric series, so its probability is known exactly (`discreteLaplace_tail`).
-/

namespace Epsilean

variable {R : Type} [RealField R] {scale : R}

/-- The noise reaches `±t` with probability `2 exp (-t / scale) / (1 + exp (-1 / scale))`. -/
theorem discreteLaplace_tail (pos : 0 < scale) {t : Nat} (ht : 1 ≤ t) :
    (discreteLaplace scale).prob (fun x => t ≤ x.natAbs) =
      2 * exp (-(t : R) / scale) / (1 + exp (-1 / scale)) := by
  have power (n : Nat) : exp (-(n : R) / scale) = exp (-1 / scale) ^ n := by
    rw [← exp_nat_mul]; congr 1; arith
  have low := exp_nonneg (-1 / scale)
  have high : exp (-1 / scale) < 1 := exp_lt_one ((div_lt_iff pos).2 (by arith))
  have first_nonneg : 0 ≤ exp (-1 / scale) ^ t / laplaceTotal scale :=
    div_nonneg (pow_nonneg low t) (le_of_lt (laplaceTotal_pos pos))
  have series_nonneg : 0 ≤ 1 / (1 - exp (-1 / scale)) := div_nonneg zero_le_one (by arith [high])
  have one_side (point : Nat → Int) (magnitude : ∀ n, (point n).natAbs = t + n) :
      ∑' n, ofReal ((discreteLaplace scale).mass (point n)) =
        ofReal (exp (-1 / scale) ^ t / laplaceTotal scale * (1 / (1 - exp (-1 / scale)))) := by
    rw [ofReal_mul first_nonneg series_nonneg, ← tsum_geometric low high, mul_tsum]
    refine tsum_congr fun n => ?_
    rw [mass_discreteLaplace pos, ← natCast_natAbs, magnitude, power, Lean.Grind.Semiring.pow_add,
      ← ofReal_mul first_nonneg (pow_nonneg low n)]
    simp only [div_eq_mul_inv _ (laplaceTotal scale), mul_assoc, mul_comm (laplaceTotal scale)⁻¹]
  let point (side : Bool × Nat) : Int := if side.1 then -(t + side.2 : Int) else t + side.2
  have far (side) : (point side).natAbs = t + side.2 := by grind
  refine Dist.prob_eq_of_ofReal (div_nonneg (by positivity) (by arith [low])) ?_
  rw [Dist.ofReal_prob, tsum_reindex point (by grind) _ fun x counted =>
    ⟨(x < 0, x.natAbs - t), by by_cases h : t ≤ x.natAbs <;> grind⟩]
  simp only [far, Nat.le_add_right, if_true, tsum_prod, tsum_bool]
  rw [one_side _ fun n => far (false, n), one_side _ fun n => far (true, n),
    ← ofReal_add (mul_nonneg first_nonneg series_nonneg) (mul_nonneg first_nonneg series_nonneg),
    power, laplaceTotal]
  generalize exp (-1 / scale) ^ t = first
  generalize exp (-1 / scale) = ratio at low high
  have sum : 1 + ratio ≠ 0 := by arith [low]
  have gap : 1 - ratio ≠ 0 := by arith [high]
  exact congrArg ofReal (by arith [sum, gap])

end Epsilean
