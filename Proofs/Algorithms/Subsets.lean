import Proofs.Model.Adjacency
import Proofs.Privacy.Approximate
import Proofs.Privacy.Parallel

/-!
# Running a mechanism on some of the rows

Neighbors here add or remove one row of a list.

## Main results

* `isPartition_filter`: grouping rows by a key meets the hypothesis of parallel composition.
* `IsApproxDP.poisson`: keeping each row with probability `q` turns `(ε, δ)` into
  `(log (1 + q (exp ε - 1)), q δ)`.

## References

* Li, Qardaji and Su, *On Sampling, Anonymization, and Differential Privacy* (2012).
* Balle, Barthe and Gaboardi, *Privacy Amplification by Subsampling* (2018).
-/

namespace Epsilean

open Model Dist

variable {R : Type} [RealField R] {X A : Type} {q ε δ : R}

theorem isPartition_filter (key : X → Nat) :
    IsPartition Neighbors.addRemove.Differ Neighbors.addRemove.Differ
      fun i (rows : List X) => rows.filter (key · = i) := by
  have inserted {xs ys : List X} : Inserted xs ys → ∃ j,
      Inserted (xs.filter (key · = j)) (ys.filter (key · = j)) ∧
        ∀ i, i ≠ j → xs.filter (key · = i) = ys.filter (key · = i) := by
    rintro ⟨before, a, after, rfl, rfl⟩
    exact ⟨key a, ⟨_, a, _, List.filter_append .., by simp⟩, fun i ne => by simp [ne.symm]⟩
  rintro x y (added | removed)
  · exact (inserted added).imp fun _ h => ⟨.inl h.1, h.2⟩
  · exact (inserted removed).imp fun _ h => ⟨.inr h.1, fun i ne => (h.2 i ne).symm⟩

/-- Keeps each row if its own independent toss of `coin` is true. -/
noncomputable def poissonSample (coin : Dist R Bool) : List X → Dist R (List X)
  | [] => .pure []
  | row :: rest => coin.bind fun keep =>
    (poissonSample coin rest).map fun kept => if keep then row :: kept else kept

/-- With `u` and `v` an event's chances without and with a row, mixing them brings both closer. -/
private theorem mixture_close {u v e : R} (q₀ : 0 ≤ q) (q₁ : q ≤ 1) (he : 1 ≤ e) (hδ : 0 ≤ δ)
    (hu : 0 ≤ u) (up : v ≤ e * u + δ) (down : u ≤ e * v + δ) :
    u ≤ (1 + q * (e - 1)) * (q * v + (1 - q) * u) + q * δ ∧
      q * v + (1 - q) * u ≤ (1 + q * (e - 1)) * u + q * δ := by
  have ⟨rest, excess⟩ : 0 ≤ 1 - q ∧ 0 ≤ e - 1 := by arith [q₁, he]
  refine ⟨le_of_mul_le_mul_left ?_ (show 0 < e by arith [he]),
    by arith [mul_le_mul_of_nonneg_left up q₀]⟩
  arith [mul_le_mul_of_nonneg_left down (show 0 ≤ (1 + q * (e - 1)) * q by positivity),
    show 0 ≤ q * (1 - q) * (e - 1) ^ 2 * u by positivity,
    show 0 ≤ q * (1 - q) * (e - 1) * δ by positivity]

/-- **Amplification by Poisson subsampling.** -/
theorem IsApproxDP.poisson {M : List X → Dist R A} (h : IsApproxDP Neighbors.addRemove.Differ M ε δ)
    (hε : 0 ≤ ε) (coin : Dist R Bool) :
    IsApproxDP Neighbors.addRemove.Differ (fun rows => (poissonSample coin rows).bind M)
      (log (1 + coin.mass true * (exp ε - 1))) (coin.mass true * δ) := by
  let close : Dist R A → Dist R A → Prop :=
    IsClose (log (1 + coin.mass true * (exp ε - 1))) (coin.mass true * δ)
  suffices both : ∀ before a after,
      close ((poissonSample coin (before ++ after)).bind M)
          ((poissonSample coin (before ++ a :: after)).bind M) ∧
        close ((poissonSample coin (before ++ a :: after)).bind M)
          ((poissonSample coin (before ++ after)).bind M) by
    rintro _ _ (⟨before, a, after, rfl, rfl⟩ | ⟨before, a, after, rfl, rfl⟩)
    · exact (both before a after).1
    · exact (both before a after).2
  intro before a after
  induction before generalizing M with
  | nil =>
    let P := poissonSample coin after
    have added (kept : List X) : Inserted kept (a :: kept) := ⟨[], a, kept, rfl, rfl⟩
    have up := IsClose.mix P fun kept => h _ _ (.inr (added kept))
    have down := IsClose.mix P fun kept => h _ _ (.inl (added kept))
    have toss : (poissonSample coin (a :: after)).bind M =
        coin.bind fun keep => if keep = true then P.bind (M <| a :: ·) else P.bind M := by
      simp only [poissonSample, bind_bind, Dist.bind_map]
      exact congrArg _ (funext fun keep => by cases keep <;> rfl)
    have tails : coin.prob (¬ · = true) = 1 - coin.mass true := by
      arith [coin.prob_add_prob_not (· = true), coin.prob_singleton true]
    have gain := mul_nonneg (coin.mass_nonneg true) (show 0 ≤ exp ε - 1 by arith [one_le_exp hε])
    simp only [close, IsClose, List.nil_append, toss, prob_bind_ite, prob_singleton, tails,
      exp_log (show 0 < 1 + coin.mass true * (exp ε - 1) by arith [gain]), ← forall_and]
    exact fun S => mixture_close (coin.mass_nonneg _) (coin.mass_le_one _) (one_le_exp hε) up.nonneg
      (prob_nonneg ..) (up S) (down S)
  | cons row before ih =>
    have shifted {xs ys : List X} : Inserted xs ys → Inserted (row :: xs) (row :: ys) := by
      rintro ⟨front, b, back, rfl, rfl⟩
      exact ⟨row :: front, b, back, rfl, rfl⟩
    have each (keep : Bool) := ih (M := fun kept => M (if keep then row :: kept else kept)) <| by
      cases keep
      · exact h
      · exact fun _ _ near => h _ _ (near.imp shifted shifted)
    simp only [List.cons_append, poissonSample, bind_bind, Dist.bind_map]
    exact ⟨.mix coin fun keep => (each keep).1, .mix coin fun keep => (each keep).2⟩

theorem IsPureDP.poisson {M : List X → Dist R A} (h : IsPureDP Neighbors.addRemove.Differ M ε)
    (hε : 0 ≤ ε) (coin : Dist R Bool) :
    IsPureDP Neighbors.addRemove.Differ (fun rows => (poissonSample coin rows).bind M)
      (log (1 + coin.mass true * (exp ε - 1))) :=
  isApproxDP_zero_iff.1 (mul_zero (coin.mass true) ▸ (isApproxDP_zero_iff.2 h).poisson hε coin)

end Epsilean
