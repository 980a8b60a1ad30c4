import Proofs.Analysis.Theta
import Proofs.Probability.Dist

/-!
# Integer noise

The discrete Gaussian and the discrete Laplace distribution, and the addition of independent noise
to each entry of a vector. Both distributions need a positive parameter, which every theorem about
them assumes. For any other parameter they are the constant `0`.

## References

* Canonne, Kamath and Steinke, *The Discrete Gaussian for Differential Privacy* (2020).
-/

namespace Epsilean

open Classical

noncomputable section

variable {R : Type} [RealField R] {sigmaSq scale : R}

/-- Adds an independent draw from `noise` to each entry of a vector. -/
def addNoise (noise : Dist R Int) : List Int → Dist R (List Int)
  | [] => .pure []
  | v :: rest => (noise.map (v + ·)).bind fun noisy => (addNoise noise rest).map (noisy :: ·)

theorem Dist.mass_map_add (noise : Dist R Int) (v x : Int) :
    (noise.map (v + ·)).mass x = noise.mass (x - v) := by
  rw [← Dist.mass_map_of_injective (k := (v + ·)) (by omega) noise (x - v)]
  congr 1
  omega

/-! ## The discrete Gaussian -/

/-- The sum of `exp (-x² / 2σ²)` over the integers. -/
def gaussianTotal (sigmaSq : R) : R := (theta sigmaSq 0).toReal

theorem gaussianTotal_pos (h : 0 < sigmaSq) : 0 < gaussianTotal sigmaSq := toReal_theta_pos h 0

theorem ofReal_gaussianTotal (h : 0 < sigmaSq) : ofReal (gaussianTotal sigmaSq) = theta sigmaSq 0 :=
  ofReal_toReal (theta_ne_top h 0)

theorem tsum_gaussianWeight (h : 0 < sigmaSq) :
    ∑' x : Int, ofReal (exp (-(x : R) ^ 2 / (2 * sigmaSq))) = ofReal (gaussianTotal sigmaSq) := by
  rw [ofReal_gaussianTotal h]
  exact tsum_congr fun x => by rw [show (x : R) - 0 = x by arith, eexp]

/-- The distribution on the integers with mass proportional to `exp (-x² / 2σ²)`. -/
def discreteGaussian (sigmaSq : R) : Dist R Int :=
  if h : 0 < sigmaSq then
    .normalize (fun x => exp (-(x : R) ^ 2 / (2 * sigmaSq))) (gaussianTotal sigmaSq)
      (fun _ => exp_nonneg _) (gaussianTotal_pos h) (tsum_gaussianWeight h)
  else .pure 0

theorem mass_discreteGaussian (h : 0 < sigmaSq) (x : Int) :
    (discreteGaussian sigmaSq).mass x =
      exp (-(x : R) ^ 2 / (2 * sigmaSq)) / gaussianTotal sigmaSq := by
  rw [discreteGaussian, dif_pos h]
  rfl

/-! ## The discrete Laplace distribution -/

/-- The sum of `exp (-|x| / scale)` over the integers, in closed form. -/
def laplaceTotal (scale : R) : R := (1 + exp (-1 / scale)) / (1 - exp (-1 / scale))

private theorem laplaceRatio_lt_one (h : 0 < scale) : exp (-1 / scale) < 1 :=
  exp_lt_one ((div_lt_iff h).2 (by arith))

theorem laplaceTotal_pos (h : 0 < scale) : 0 < laplaceTotal scale :=
  div_pos (by arith [exp_pos (-1 / scale)]) (by arith [laplaceRatio_lt_one h])

theorem tsum_laplaceWeight (h : 0 < scale) :
    ∑' x : Int, ofReal (exp (-|(x : R)| / scale)) = ofReal (laplaceTotal scale) := by
  have power (x : Int) : exp (-|(x : R)| / scale) = exp (-1 / scale) ^ x.natAbs := by
    rw [← exp_nat_mul, natCast_natAbs]
    congr 1
    arith
  have negative (n : Nat) : (-(n : Int) - 1).natAbs = n + 1 := by omega
  have low := exp_nonneg (-1 / scale)
  have high := laplaceRatio_lt_one h
  simp only [laplaceTotal, power]
  generalize exp (-1 / scale) = r at low high
  have series : 0 ≤ 1 / (1 - r) := div_nonneg zero_le_one (by arith [high])
  simp only [tsum_int, negative, Int.natAbs_natCast, pow_succ, ofReal_mul (pow_nonneg low _) low,
    ← tsum_mul, tsum_geometric low high]
  rw [← ofReal_mul series low, ← ofReal_add series (by positivity)]
  congr 1
  arith

/-- The distribution on the integers with mass proportional to `exp (-|x| / scale)`. -/
def discreteLaplace (scale : R) : Dist R Int :=
  if h : 0 < scale then
    .normalize (fun x => exp (-|(x : R)| / scale)) (laplaceTotal scale)
      (fun _ => exp_nonneg _) (laplaceTotal_pos h) (tsum_laplaceWeight h)
  else .pure 0

theorem mass_discreteLaplace (h : 0 < scale) (x : Int) :
    (discreteLaplace scale).mass x = exp (-|(x : R)| / scale) / laplaceTotal scale := by
  rw [discreteLaplace, dif_pos h]
  rfl

end

end Epsilean
