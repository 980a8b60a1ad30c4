import Proofs.Mechanisms.Laplace
import Proofs.Privacy.Approximate

/-!
# The sparse vector technique

`aboveThreshold` finds the first of any number of queries to reach a threshold, and pays for one.
On a neighbor, raise the noisy threshold by `Δ`: each "below" is then at least as likely, and the
one "above" needs `2 Δ` more noise. `sparseVector` repeats that on the queries that remain.

## References

* Dwork and Roth, *The Algorithmic Foundations of Differential Privacy* (2014), section 3.6. The
  queries here are integers, and the noise is discrete.
-/

namespace Epsilean

open Dist

variable {R : Type} [RealField R] {Data : Type} {adj : Data → Data → Prop} {ε scale : R} {Δ : Nat}

/-- The position of the first value to reach `threshold`, each with its own noise. If none does, it
is the number of values. -/
noncomputable def firstAbove (noise : Dist R Int) (threshold : Int) : List Int → Dist R Nat
  | [] => .pure 0
  | value :: rest => (noise.map (value + ·)).bind fun noisy =>
    if threshold ≤ noisy then .pure 0 else (firstAbove noise threshold rest).map (· + 1)

/-- Adds noise of scale `2 Δ / ε` to the threshold, once, and of scale `4 Δ / ε` to each answer.
Publishes only the position of the first answer to reach the threshold. -/
noncomputable def aboveThreshold (ε : R) (Δ : Nat) (threshold : Int) (queries : List (Data → Int))
    (x : Data) : Dist R Nat :=
  ((discreteLaplace (2 * Δ / ε)).map (threshold + ·)).bind fun noisy =>
    firstAbove (discreteLaplace (4 * Δ / ε)) noisy (queries.map (· x))

/-- Runs `aboveThreshold` at `ε / hits`, `hits` times, each time from just after the last hit.
Publishes how many queries each run passed over. -/
noncomputable def sparseVector (ε : R) (Δ : Nat) (threshold : Int) (queries : List (Data → Int))
    (hits : Nat) : Data → Dist R (List Nat) :=
  adaptiveRounds (fun i skipped =>
    aboveThreshold (ε / hits) Δ threshold (queries.drop (skipped.sum + i))) hits

private theorem isClose_shift (pos : 0 < scale) {u v : Int} {bound : Nat}
    (near : (u - v).natAbs ≤ bound) :
    IsClose (bound / scale) 0 ((discreteLaplace scale).map (u + ·))
      ((discreteLaplace scale).map (v + ·)) := by
  refine .of_mass_le fun a => le_trans (mass_discreteLaplace_le pos u v a)
    (mul_le_mul_of_nonneg_right (exp_le_exp.2 (div_le_div_of_nonneg_right ?_ (le_of_lt pos)))
      (mass_nonneg ..))
  rw [← intCast_sub, ← natCast_natAbs]
  exact natCast_le.2 near

private theorem isClose_firstAbove (pos : 0 < scale) (t : Int) {x y : Data}
    (queries : List (Data → Int)) (near : ∀ f ∈ queries, (f x - f y).natAbs ≤ Δ) :
    IsClose ((2 * Δ : Nat) / scale) 0
      (firstAbove (discreteLaplace scale) (t - Δ) (queries.map (· x)))
      (firstAbove (discreteLaplace scale) t (queries.map (· y))) := by
  intro S
  induction queries generalizing S with
  | nil =>
    simpa [firstAbove] using mul_le_mul_of_nonneg_right
      (one_le_exp (x := (2 * Δ : Nat) / scale) (by positivity)) (prob_nonneg (.pure 0) S)
  | cons f rest ih =>
    have ⟨head, tail⟩ := List.forall_mem_cons.1 near
    have above := isClose_shift pos (u := f x + Δ) (v := f y) (bound := 2 * Δ) (by omega) (t ≤ ·)
    have below : (discreteLaplace scale).prob (fun noise => ¬ t - Δ ≤ f x + noise) ≤
        (discreteLaplace scale).prob fun noise => ¬ t ≤ f y + noise :=
      prob_mono fun _ _ _ => by omega
    simp only [prob_map, add_zero,
      show ∀ noise, t ≤ f x + Δ + noise ↔ t - Δ ≤ f x + noise by omega] at above
    simp only [List.map_cons, firstAbove, prob_bind_ite, prob_map]
    arith [mul_le_mul_of_nonneg_right above (prob_nonneg (.pure 0) S),
      mul_le_mul below (ih tail fun k => S (k + 1)) (prob_nonneg ..) (prob_nonneg ..)]

theorem aboveThreshold_isPureDP (hε : 0 < ε) (hΔ : 0 < Δ) (threshold : Int)
    {queries : List (Data → Int)}
    (sensitivity : ∀ x y, adj x y → ∀ f ∈ queries, (f x - f y).natAbs ≤ Δ) :
    IsPureDP adj (aboveThreshold ε Δ threshold queries) ε := by
  intro x y near S
  have pos := natCast_pos (R := R) hΔ
  have close := (isClose_shift (scale := 2 * Δ / ε) (by positivity) (u := threshold + Δ)
    (v := threshold) (bound := Δ) (by omega)).bind fun t =>
      isClose_firstAbove (scale := 4 * Δ / ε) (by positivity) t queries (sensitivity x y near)
  rw [natCast_mul, show Δ / (2 * Δ / ε) + (2 : Nat) * Δ / (4 * Δ / ε) = ε by
    arith [ne_of_gt pos, ne_of_gt hε]] at close
  simpa only [aboveThreshold, Dist.bind_map, add_zero,
    show ∀ noise : Int, threshold + Δ + noise - Δ = threshold + noise by omega] using close S

theorem sparseVector_isPureDP (hε : 0 < ε) (hΔ : 0 < Δ) (threshold : Int)
    {queries : List (Data → Int)} {hits : Nat} (hhits : 0 < hits)
    (sensitivity : ∀ x y, adj x y → ∀ f ∈ queries, (f x - f y).natAbs ≤ Δ) :
    IsPureDP adj (sparseVector ε Δ threshold queries hits) ε := by
  have pos := natCast_pos (R := R) hhits
  refine (isPureDP_adaptiveRounds (cost := fun _ => ε / hits) (fun _ _ =>
    aboveThreshold_isPureDP (div_pos hε pos) hΔ threshold fun x y near f mem =>
      sensitivity x y near f (List.mem_of_mem_drop mem)) hits).mono (le_of_eq ?_)
  rw [listSum_const, List.length_range]
  arith [ne_of_gt pos]

end Epsilean
