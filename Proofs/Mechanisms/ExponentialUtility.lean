import Proofs.Analysis.Cast
import Proofs.Mechanisms.Exponential

/-!
# Accuracy of the exponential mechanism

Except with probability `β`, the chosen score is within `log (n / β) / rate` of the best of the `n`
candidates (`exponentialMechanism_utility`).

## References

* Dwork and Roth, *The Algorithmic Foundations of Differential Privacy* (2014), Theorem 3.11.
-/

namespace Epsilean

variable {R : Type} [RealField R] {Data A : Type} {candidates : List A}
  {nonempty : candidates ≠ []} {rate : R} {score : Data → A → R} {best : A}

/-- The chance of missing the best score by `t` or more falls exponentially in `t`. -/
theorem exponentialMechanism_tail (hrate : 0 ≤ rate) (mem : best ∈ candidates) (x : Data) (t : R) :
    (exponentialMechanism candidates nonempty rate score x).prob
        (fun a => score x best + t ≤ score x a) ≤ candidates.length * exp (-(rate * t)) := by
  have best_le : exp (-(rate * score x best)) ≤ ∑ a ∈ candidates, exp (-(rate * score x a)) :=
    single_le_listSum (f := fun a => exp (-(rate * score x a))) (fun _ _ => exp_nonneg _) mem
  rw [exponentialMechanism, Dist.prob_weighted, div_le_iff (lt_of_lt_of_le (exp_pos _) best_le)]
  refine le_trans ?_ (mul_le_mul_of_nonneg_left best_le (by positivity))
  rw [mul_assoc, ← listSum_const, ← exp_add]
  refine listSum_le_listSum fun a _ => ?_
  split
  next worse => exact exp_le_exp.2 (by arith [mul_le_mul_of_nonneg_left worse hrate])
  next => exact exp_nonneg _

/-- The same bound, solved for the failure probability `β`. -/
theorem exponentialMechanism_utility (hrate : 0 < rate) (mem : best ∈ candidates) (x : Data) {β : R}
    (hβ : 0 < β) :
    (exponentialMechanism candidates nonempty rate score x).prob
        (fun a => score x best + log (candidates.length / β) / rate ≤ score x a) ≤ β := by
  have count : (0 : R) < candidates.length := natCast_pos (List.length_pos_of_mem mem)
  refine le_trans (exponentialMechanism_tail (le_of_lt hrate) mem x _) (le_of_eq ?_)
  rw [mul_comm rate, Lean.Grind.Field.div_mul_cancel (ne_of_gt hrate), exp_neg,
    exp_log (div_pos count hβ)]
  arith [ne_of_gt count, ne_of_gt hβ]

end Epsilean
