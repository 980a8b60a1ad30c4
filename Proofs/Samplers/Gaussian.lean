import Proofs.Samplers.Laplace

/-!
# The law of the discrete Gaussian sampler

Completing the square shows that Laplace proposals of any scale give the Gaussian
(`hasLaw_discreteGaussianWith`). The choice of scale in `discreteGaussian` is only for speed.
-/

namespace Epsilean.Sampler

variable {R : Type} [RealField R] {variance peak : Rat}

theorem follows_discreteGaussianWith (hvariance : 0 < variance) (hpeak : 0 < peak) :
    Follows (discreteGaussianWith variance peak)
      fun x => exp (-(x : R) ^ 2 / (2 * ofRat variance)) := by
  have variance_pos := (ofRat_pos (R := R)).2 hvariance
  have peak_pos := (ofRat_pos (R := R)).2 hpeak
  have scale_pos : 0 < variance / peak := by
    rw [← ofRat_pos (R := R), ofRat_div]; positivity
  have exponent_nonneg (x : Int) : 0 ≤ ((x.natAbs : Rat) - peak) ^ 2 / (2 * variance) := by
    rw [← ofRat_nonneg (R := R)]; push_ofRat; positivity
  refine ((follows_discreteLaplace (R := R) scale_pos).rejection
    (fun x => flips_bernoulliExpRat (exponent_nonneg x)) 0
    (mul_pos (exp_pos _) (exp_pos _))).rescale
    (exp_pos (-(ofRat peak : R) ^ 2 / (2 * ofRat variance))) fun x => ?_
  have square : (x : R) ^ 2 = (x.natAbs : R) ^ 2 := by
    rw [natCast_natAbs, abs]; split <;> arith
  rw [← exp_add, ← exp_add, square]
  congr 1
  push_ofRat
  simp only [div_eq_mul_inv, Lean.Grind.Field.inv_mul, Lean.Grind.Field.inv_inv]
  arith

theorem hasLaw_discreteGaussianWith (hvariance : 0 < variance) (hpeak : 0 < peak) :
    HasLaw (discreteGaussianWith variance peak)
      (Epsilean.discreteGaussian (ofRat variance : R)) := by
  have pos := (ofRat_pos (R := R)).2 hvariance
  refine Follows.hasLaw <|
    (follows_discreteGaussianWith hvariance hpeak).rescale (gaussianTotal_pos pos) fun x => ?_
  rw [mass_discreteGaussian pos]
  arith [ne_of_gt (gaussianTotal_pos pos)]

theorem gaussianPeak_pos (R : Type) [RealField R] (h : 0 < variance) :
    0 < gaussianPeak variance := by
  simp only [gaussianPeak]
  split
  case isTrue square =>
    refine Rat.lt_of_le_of_ne ?_ fun zero => by
      rw [← zero, Rat.pow_succ, Rat.mul_zero] at square
      exact Rat.ne_of_lt h square
    rw [← ofRat_nonneg (R := R)]; push_ofRat; positivity
  case isFalse =>
    rw [← ofRat_pos (R := R)]
    push_ofRat
    exact div_pos (natCast_pos (by omega)) (natCast_pos (by omega))

theorem hasLaw_discreteGaussian (h : 0 < variance) :
    HasLaw (discreteGaussian variance) (Epsilean.discreteGaussian (ofRat variance : R)) :=
  hasLaw_discreteGaussianWith h (gaussianPeak_pos R h)

end Epsilean.Sampler
