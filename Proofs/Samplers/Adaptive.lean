import Proofs.Samplers.NetPrograms
import Proofs.Samplers.Weights

/-!
# Rejection that learns from what it rejects

Suppose that every round, given that it keeps its draw, has the law `P`. Then so has the loop,
however the rejected draws change the later rounds, as long as the chance of keeping a draw stays
away from zero (`hasLaw_adaptiveRejection`).
-/

namespace Epsilean.Sampler

variable {R : Type} [RealField R] {A σ : Type} {P : Dist R A}

theorem prob_map_prodMk (a b : A) (coin : Sampler Bool) (kept : Bool) [Decidable (a = b)] :
    prob R (Prod.mk a <$> coin) (b, kept) = if a = b then prob R coin kept else 0 := by
  classical
  rw [prob_map_single kept (by simp +contextual)]
  simp

theorem prob_offer (proposal : Sampler A) (accept : A → Sampler Bool) (a : A) :
    prob R (offer proposal accept) (a, true) = prob R proposal a * prob R (accept a) true := by
  classical
  rw [offer, prob_bind_single a fun b ne => by rw [prob_map_prodMk, if_neg ne, mul_zero],
    prob_map_prodMk, if_pos rfl]

theorem Finishes.offer {proposal : Sampler A} {accept : A → Sampler Bool} (h : Finishes R proposal)
    (decides : ∀ a, Finishes R (accept a)) : Finishes R (offer proposal accept) :=
  h.bind fun a _ => (decides a).map _

/-- A sampler has no mass to spare, so lower bounds that add up to one are exact. -/
theorem hasLaw_of_le_prob {p : Sampler A} (le : ∀ a, P.mass a ≤ prob R p a) : HasLaw p P := by
  refine hasLaw_of_prob fun a => ?_
  have spare (b) : 0 ≤ prob R p b - P.mass b := by arith [le b]
  have parts (b) : mass R p b = ofReal (P.mass b) + ofReal (prob R p b - P.mass b) := by
    rw [mass_eq_ofReal, ← ofReal_add (P.mass_nonneg b) (spare b)]; congr 1; arith
  have total := tsum_mass_le_one (R := R) p
  rw [tsum_congr parts, tsum_add, P.tsum_mass] at total
  have one := le_trans (ENNReal.add_le_add (le_refl _)
    (le_tsum (fun b => ofReal (prob R p b - P.mass b)) a)) total
  rw [← ofReal_one, ← ofReal_add zero_le_one (spare a), ofReal_le_ofReal_iff zero_le_one] at one
  arith [one, le a]

/-- A round that keeps its draw with probability `c` rejects it with probability `1 - c`. -/
theorem tsum_rejected {round : Sampler (A × Bool)} {c : R} (finishes : Finishes R round)
    (nonneg : 0 ≤ c) (law : ∀ a, prob R round (a, true) = c * P.mass a) :
    c ≤ 1 ∧ ∑' a, ofReal (prob R round (a, false)) = ofReal (1 - c) := by
  rw [Finishes, tsum_prod] at finishes
  simp only [tsum_bool, tsum_add, law, ofReal_mul nonneg (P.mass_nonneg _), ← mul_tsum,
    P.tsum_mass, mul_one] at finishes
  obtain ⟨lost, hlost, eq⟩ := (ENNReal.eq_top_or_ofReal _).resolve_left
    (ENNReal.ne_top_of_le_one (finishes ▸ ENNReal.le_add_right))
  rw [eq, ← ofReal_add hlost nonneg, ← ofReal_one,
    ofReal_inj (add_nonneg hlost nonneg) zero_le_one] at finishes
  exact ⟨by arith [finishes, hlost], eq.trans (congrArg ofReal (by arith [finishes]))⟩

variable {round : σ → Sampler (A × Bool)} {learn : A → σ → σ}

theorem ofReal_prob_adaptiveRejection (s : σ) (b : A) :
    ofReal (prob R (adaptiveRejection round learn s) b) = ofReal (prob R (round s) (b, true)) +
      ∑' a, ofReal (prob R (round s) (a, false)) *
        ofReal (prob R (adaptiveRejection round learn (learn a s)) b) := by
  classical
  conv => lhs; rw [adaptiveRejection, loop_eq, bind_assoc, ofReal_prob_bind, tsum_prod]
  simp only [tsum_bool, tsum_add, pure_bind, Bool.false_eq_true, if_true, if_false, resume,
    ofReal_mul (prob_nonneg _ _) (prob_nonneg _ _)]
  rw [add_comm, tsum_eq_single b fun a ne => by simp [prob_pure, ne], prob_pure, if_pos rfl,
    ofReal_one, mul_one]
  rfl

theorem hasLaw_adaptiveRejection {least : R} (pos : 0 < least)
    (finishes : ∀ s, Finishes R (round s))
    (law : ∀ s, ∃ c, least ≤ c ∧ ∀ a, prob R (round s) (a, true) = c * P.mass a) (s : σ) :
    HasLaw (adaptiveRejection round learn s) P := by
  have ratio_nonneg : 0 ≤ 1 - least := by
    obtain ⟨c, large, kept⟩ := law s
    arith [large, (tsum_rejected (finishes s) (le_trans (le_of_lt pos) large) kept).1]
  -- The first `n` rounds alone supply all but a share `(1 - least) ^ n` of each mass.
  have within (b : A) (n : Nat) (s : σ) :
      (1 - (1 - least) ^ n) * P.mass b ≤ prob R (adaptiveRejection round learn s) b := by
    induction n generalizing s with
    | zero => rw [pow_zero]; arith [prob_nonneg (R := R) (adaptiveRejection round learn s) b]
    | succ n ih =>
      obtain ⟨c, large, kept⟩ := law s
      have c_nonneg := le_trans (le_of_lt pos) large
      obtain ⟨le_one, lost⟩ := tsum_rejected (finishes s) c_nonneg kept
      have lost_nonneg : 0 ≤ 1 - c := by arith [le_one]
      have later_nonneg : 0 ≤ (1 - (1 - least) ^ n) * P.mass b := by
        have small := pow_le_pow_left (b := 1) ratio_nonneg (by arith [pos]) n
        rw [Lean.Grind.Semiring.one_pow] at small
        exact mul_nonneg (by arith [small]) (P.mass_nonneg b)
      have step : c * P.mass b + (1 - c) * ((1 - (1 - least) ^ n) * P.mass b)
          ≤ prob R (adaptiveRejection round learn s) b := by
        rw [← ofReal_le_ofReal_iff (prob_nonneg _ _), ofReal_prob_adaptiveRejection, kept,
          ofReal_add (mul_nonneg c_nonneg (P.mass_nonneg b)) (mul_nonneg lost_nonneg later_nonneg),
          ofReal_mul lost_nonneg later_nonneg, ← lost, tsum_mul]
        exact ENNReal.add_le_add (le_refl _) <|
          tsum_le_tsum fun a => ENNReal.mul_le_mul_left _ (ofReal_le_ofReal (ih _))
      have gain := mul_le_mul_of_nonneg_right large
        (mul_nonneg (pow_nonneg ratio_nonneg n) (P.mass_nonneg b))
      rw [pow_succ]
      generalize (1 - least) ^ n = missed at step gain
      arith [step, gain]
  refine hasLaw_of_le_prob fun b => le_of_forall_pos_le_add fun ε hε => ?_
  obtain ⟨n, small⟩ := exists_pow_le ratio_nonneg (by arith [pos]) hε
  have enough := within b n s
  have missing := mul_le_mul_of_nonneg_left (P.mass_le_one b) (pow_nonneg ratio_nonneg n)
  generalize (1 - least) ^ n = missed at small enough missing
  arith [small, enough, missing]

end Epsilean.Sampler
