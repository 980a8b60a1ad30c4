import Proofs.Probability.Weighted

/-!
# The exponential mechanism

The mechanism picks one of a public list of candidates, and prefers those of low score. Its privacy
is in `ExponentialPrivacy.lean`, and its accuracy in `ExponentialUtility.lean`.

## References

* McSherry and Talwar, *Mechanism Design via Differential Privacy* (2007).
-/

namespace Epsilean

variable {R : Type} [RealField R] {Data A : Type}

/-- Picks a candidate with probability proportional to `exp (-rate * score)`. A candidate that is
listed several times is that many times as likely. -/
noncomputable def exponentialMechanism (candidates : List A) (nonempty : candidates ≠ [])
    (rate : R) (score : Data → A → R) (x : Data) : Dist R A :=
  .weighted candidates (fun a => exp (-(rate * score x a))) (fun _ => exp_nonneg _)
    (listSum_pos (fun _ _ => exp_pos _) nonempty)

variable {candidates : List A} {nonempty : candidates ≠ []} {rate : R} {score : Data → A → R}

theorem mass_exponentialMechanism [DecidableEq A] (x : Data) (a : A) :
    (exponentialMechanism candidates nonempty rate score x).mass a =
      (candidates.count a : R) * exp (-(rate * score x a)) /
        ∑ b ∈ candidates, exp (-(rate * score x b)) :=
  Dist.mass_weighted a

theorem mass_exponentialMechanism_of_not_mem (x : Data) {a : A} (absent : a ∉ candidates) :
    (exponentialMechanism candidates nonempty rate score x).mass a = 0 := by
  classical
  rw [mass_exponentialMechanism, List.count_eq_zero_of_not_mem absent,
    Lean.Grind.Semiring.natCast_zero, zero_mul, div_eq_mul_inv, zero_mul]

theorem mass_exponentialMechanism_of_nodup (nodup : candidates.Nodup) (x : Data) {a : A}
    (mem : a ∈ candidates) :
    (exponentialMechanism candidates nonempty rate score x).mass a =
      exp (-(rate * score x a)) / ∑ b ∈ candidates, exp (-(rate * score x b)) := by
  classical
  rw [mass_exponentialMechanism, nodup.count, if_pos mem, Lean.Grind.Semiring.natCast_one, one_mul]

end Epsilean
