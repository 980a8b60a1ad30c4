import Proofs.Analysis.Cast
import Proofs.Analysis.InfiniteSum

/-!
# Gaussian sums over the integers

`theta s μ` adds `exp (-(x - μ)² / 2s)` over the integers `x`.

## Main results

* `theta_ne_top`: the sum is finite.
* `theta_le_theta_zero`: it is largest when centered on an integer. This is Lemma 6 of Canonne,
  Kamath and Steinke, *The Discrete Gaussian for Differential Privacy* (2020). They use Poisson
  summation. Here it is enough to multiply two sums, and substitute `x + y` and `x - y`.
-/

namespace Epsilean

noncomputable section

variable {R : Type} [RealField R] {s : R}

/-- The sum over the integers of a Gaussian with variance `s` and center `μ`. -/
def theta (s μ : R) : ENNReal R := ∑' x : Int, eexp (-((x : R) - μ) ^ 2 / (2 * s))

theorem theta_add_intCast (s μ : R) (k : Int) : theta s (μ + k) = theta s μ := by
  rw [theta, ← tsum_add_right _ k]
  exact tsum_congr fun x => by congr 1; arith

/-! ## Finiteness -/

/-- Half of a Gaussian sum lies below a geometric series, wherever it is centered. -/
private theorem exists_half_le (hs : 0 < s) :
    ∃ bound : R, 0 ≤ bound ∧ ∀ distance : Nat → R, (∀ n : Nat, (n : R) - 1 ≤ distance n) →
      ∑' n, eexp (-distance n ^ 2 / (2 * s)) ≤ ofReal bound := by
  have hc : 0 < (2 * s)⁻¹ := by positivity
  simp only [div_eq_mul_inv]
  generalize (2 * s)⁻¹ = c at hc
  have ratio : exp (-c) < 1 := exp_lt_one (by arith [hc])
  have series : 0 ≤ 1 / (1 - exp (-c)) := div_nonneg zero_le_one (by arith [ratio])
  refine ⟨exp (2 * c) * (1 / (1 - exp (-c))), by positivity, fun distance far => ?_⟩
  rw [ofReal_mul (exp_nonneg _) series, ← tsum_geometric (exp_nonneg _) ratio, mul_tsum]
  refine tsum_le_tsum fun n => ?_
  rw [← exp_nat_mul, ofReal_exp, ofReal_exp, ← eexp_add, eexp_le_eexp]
  have : (n : R) - 2 ≤ distance n ^ 2 := by arith [far n, sq_nonneg (2 * distance n - 1)]
  arith [mul_le_mul_of_nonneg_left this (le_of_lt hc)]

theorem exists_theta_le (hs : 0 < s) : ∃ bound : R, 0 ≤ bound ∧ ∀ μ, theta s μ ≤ ofReal bound := by
  obtain ⟨half, nonneg, half_le⟩ := exists_half_le hs
  refine ⟨half + half, by positivity, fun μ => ?_⟩
  obtain ⟨k, low, high⟩ := exists_floor μ
  rw [show μ = μ - k + k by arith, theta_add_intCast, theta, tsum_int, ofReal_add nonneg nonneg]
  refine ENNReal.add_le_add (half_le _ fun n => ?_) ?_
  · rw [intCast_natCast]
    arith [high]
  · refine le_trans (le_of_eq (tsum_congr fun n => ?_))
      (half_le (fun n => n + 1 + (μ - k)) fun n => by arith [low])
    rw [intCast_sub, intCast_neg, intCast_natCast, intCast_one]
    congr 3
    arith

theorem theta_ne_top (hs : 0 < s) (μ : R) : theta s μ ≠ .top :=
  have ⟨_, _, bound⟩ := exists_theta_le hs
  ENNReal.ne_top_of_le_ofReal (bound μ)

theorem toReal_theta_pos (hs : 0 < s) (μ : R) : 0 < (theta s μ).toReal := by
  have : eexp _ ≤ theta s μ := le_tsum (fun x : Int => eexp (-((x : R) - μ) ^ 2 / (2 * s))) 0
  rw [← ofReal_toReal (theta_ne_top hs μ), eexp, ofReal_le_ofReal_iff (toReal_nonneg _)] at this
  exact lt_of_lt_of_le (exp_pos _) this

/-! ## The maximum -/

/-- A Gaussian sum of twice the variance, over the odd or the even integers. -/
private def thetaParity (s : R) (odd : Bool) (μ : R) : ENNReal R :=
  ∑' k : Int, eexp (-(((2 * k + odd.toInt : Int) : R) - μ) ^ 2 / (4 * s))

/-- `x + y` and `x - y` range independently over the integers of equal parity. -/
private theorem theta_mul_theta (s a b : R) :
    theta s a * theta s b = ∑' odd, thetaParity s odd (a + b) * thetaParity s odd (a - b) := by
  simp only [theta, thetaParity, tsum_mul_tsum]
  rw [tsum_reindex (fun t : Bool × Int × Int => (t.2.1 + t.2.2 + t.1.toInt, t.2.1 - t.2.2)),
    tsum_prod]
  · refine tsum_congr fun odd => tsum_congr fun ⟨k, l⟩ => ?_
    simp only [← eexp_add]
    congr 1
    generalize odd.toInt = parity
    arith
  · rintro ⟨_ | _, k, l⟩ ⟨_ | _, k', l'⟩ <;> simp <;> omega
  · rintro ⟨x, y⟩ -
    by_cases even : (x + y) % 2 = 0
    · exact ⟨(false, (x + y) / 2, (x - y) / 2), by simp; omega⟩
    · exact ⟨(true, (x + y) / 2, (x - y) / 2), by simp; omega⟩

private theorem two_mul_theta_sq_le (s μ : R) :
    theta s μ * theta s μ + theta s μ * theta s μ ≤
      theta s (μ + μ) * theta s 0 + theta s 0 * theta s 0 := by
  have sub_self (x : R) : x - x = 0 := by arith
  have sub_zero (x : R) : x - 0 = x := by arith
  simp only [theta_mul_theta, ← tsum_add, sub_self, sub_zero, add_zero]
  exact tsum_le_tsum fun _ => ENNReal.two_mul_le_add_sq _ _

/-- A Gaussian sum over the integers is largest when it is centered on zero. -/
theorem theta_le_theta_zero (hs : 0 < s) (μ : R) : theta s μ ≤ theta s 0 := by
  obtain ⟨t, pos, value⟩ : ∃ t : R → R, (∀ μ, 0 < t μ) ∧ ∀ μ, theta s μ = ofReal (t μ) :=
    ⟨_, toReal_theta_pos hs, fun μ => (ofReal_toReal (theta_ne_top hs μ)).symm⟩
  obtain ⟨bound, nonneg, bounded⟩ := exists_theta_le hs
  obtain ⟨peak, upper, least⟩ := exists_lub (fun y => ∃ μ, y = t μ) ⟨_, 0, rfl⟩
    ⟨bound, by rintro _ ⟨μ, rfl⟩; exact (ofReal_le_ofReal_iff nonneg).1 (value μ ▸ bounded μ)⟩
  have contraction : peak ≤ (peak + 3 * t 0) / 4 := least _ <| by
    rintro _ ⟨μ, rfl⟩
    have square := two_mul_theta_sq_le s μ
    simp only [value, ENNReal.ofReal_eq_finite (le_of_lt (pos _)), ENNReal.finite_mul,
      ENNReal.finite_add, ENNReal.finite_le_finite] at square
    refine le_of_mul_le_mul_right ?_ (pos 0)
    arith [square, sq_nonneg (t μ - t 0),
      mul_le_mul_of_nonneg_right (upper _ ⟨μ + μ, rfl⟩) (le_of_lt (pos 0))]
  rw [value, value]
  exact ofReal_le_ofReal (by arith [contraction, upper _ ⟨μ, rfl⟩])

end

end Epsilean
