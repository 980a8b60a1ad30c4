import Proofs.Probability.Dist

/-!
# Distributions given by weights

`Dist.weighted` picks an entry of a list with probability proportional to its weight.
`Dist.ext_of_proportional` says that weights determine a distribution, so that a normalizing
constant need never be computed.
-/

namespace Epsilean.Dist

open Classical

variable {R : Type} [RealField R] {A : Type} {l : List A} {weight : A → R}

theorem ext_of_proportional {P Q : Dist R A} {c : R} (hc : 0 ≤ c)
    (h : ∀ a, P.mass a = c * Q.mass a) : P = Q := by
  have total := P.tsum_mass
  simp only [h, ofReal_mul hc (Q.mass_nonneg _), ← mul_tsum, Q.tsum_mass, mul_one] at total
  rw [← ofReal_one, ofReal_inj hc zero_le_one] at total
  exact ext fun a => by rw [h, total, one_mul]

private theorem part_nonneg (nonneg : ∀ a, 0 ≤ weight a) (S : A → Prop) :
    ∀ a ∈ l, 0 ≤ if S a then weight a else 0 :=
  fun a _ => by split <;> simp [nonneg a]

private theorem tsum_part (nonneg : ∀ a, 0 ≤ weight a) (f : A → ENNReal R) :
    ∑' a, ofReal (∑ b ∈ l, if b = a then weight b else 0) * f a =
      ∑ b ∈ l, ofReal (weight b) * f b := by
  simp only [fun a => ofReal_listSum (part_nonneg (l := l) nonneg (· = a)), listSum_mul,
    ← listSum_tsum]
  exact listSum_congr fun b _ => by rw [tsum_eq_single b fun a ne => by simp [ne.symm], if_pos rfl]

/-- Picks an entry of `l` with probability proportional to its weight. A value that is listed
several times is that many times as likely. -/
noncomputable def weighted (l : List A) (weight : A → R) (nonneg : ∀ a, 0 ≤ weight a)
    (pos : 0 < listSum weight l) : Dist R A :=
  normalize (fun a => ∑ b ∈ l, if b = a then weight b else 0) (listSum weight l)
    (fun a => listSum_nonneg (part_nonneg nonneg (· = a))) pos
    (by simpa [ofReal_listSum fun a _ => nonneg a] using tsum_part (l := l) nonneg fun _ => 1)

variable {nonneg : ∀ a, 0 ≤ weight a} {pos : 0 < listSum weight l}

theorem mass_weighted [DecidableEq A] (a : A) :
    (weighted l weight nonneg pos).mass a = (l.count a : R) * weight a / listSum weight l := by
  refine congrArg (· / listSum weight l) ?_
  generalize l = entries
  induction entries with
  | nil => simp [Lean.Grind.Semiring.natCast_zero]
  | cons b l ih =>
    by_cases same : b = a <;>
      simp_all [Lean.Grind.Semiring.natCast_succ, add_mul, add_comm (weight a)]

theorem expect_weighted (f : A → ENNReal R) :
    (weighted l weight nonneg pos).expect f =
      ∑ a ∈ l, ofReal (weight a / listSum weight l) * f a := by
  have inverse := inv_nonneg (le_of_lt pos)
  simp only [expect, weighted, normalize, div_eq_mul_inv, mul_assoc, ofReal_mul (nonneg _) inverse,
    fun a => ofReal_mul (listSum_nonneg (part_nonneg (l := l) nonneg (· = a))) inverse]
  exact tsum_part nonneg _

theorem prob_weighted (S : A → Prop) :
    (weighted l weight nonneg pos).prob S =
      (∑ a ∈ l, if S a then weight a else 0) / listSum weight l := by
  have inverse := inv_nonneg (le_of_lt pos)
  have part := part_nonneg (l := l) nonneg S
  refine prob_eq_of_ofReal (div_nonneg (listSum_nonneg part) (le_of_lt pos)) ?_
  rw [ofReal_prob_eq_expect, expect_weighted, div_eq_mul_inv, listSum_mul,
    ofReal_listSum fun a mem => mul_nonneg (part a mem) inverse]
  exact listSum_congr fun a _ => by split <;> simp [div_eq_mul_inv]

end Epsilean.Dist
