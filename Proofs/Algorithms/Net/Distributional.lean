import Proofs.Algorithms.Net.Definitions
import Proofs.Privacy.Examples

/-!
# Distributional privacy

In section 7 of Blum, Ligett and Roth a database is a set of `n` records. A mechanism is
distributionally private if two random samples of any one population nearly always give close laws.
A mechanism here takes a multiset, so that it cannot depend on how the set is listed.

## Main results

* `IsDistributionallyPrivate.isSetDP`: Theorem 7.3 at one size `n`.
* `eventually_isSetDP`: Theorem 7.3 as stated, for `β = o(1 / n²)`.
-/

namespace Epsilean

open Classical

variable {R : Type} [RealField R] {X A : Type} {n : Nat} {ε β : R}

/-- Every way to choose `n` entries of a list. -/
def subsetsOfSize : Nat → List X → List (List X)
  | 0, _ => [[]]
  | _ + 1, [] => []
  | n + 1, x :: rest => (subsetsOfSize n rest).map (x :: ·) ++ subsetsOfSize (n + 1) rest

/-- No event is more than `exp ε` times likelier on the records `D` than on the records `D'`. -/
def IsGoodPair (M : Multiset X → Measure R A) (ε : R) (D D' : List X) : Prop :=
  ∀ S : A → Prop, (M (.ofList D)).of S ≤ ofReal (exp ε) * (M (.ofList D')).of S

/-- `ε`-differential privacy on sets of `n` records, where a neighbor replaces one member. -/
def IsSetDP (M : Multiset X → Measure R A) (n : Nat) (ε : R) : Prop :=
  ∀ (old new : X) (shared : List X), (old :: new :: shared).Nodup → shared.length + 1 = n →
    IsGoodPair M ε (old :: shared) (new :: shared)

/-- `(ε, β)`-distributional privacy: of all pairs of `n`-element subsets of any finite population,
at most a fraction `β` are not good. -/
def IsDistributionallyPrivate (M : Multiset X → Measure R A) (n : Nat) (ε β : R) : Prop :=
  ∀ population : Finset X, n ≤ population.card →
    let samples := subsetsOfSize n population.toList
    ∑ D ∈ samples, (samples.countP (¬ IsGoodPair M ε D ·) : R) ≤ β * (samples.length : R) ^ 2

theorem length_subsetsOfSize (n : Nat) (l : List X) :
    (subsetsOfSize n l).length = binomial l.length n := by
  fun_induction subsetsOfSize n l <;> simp [binomial, *]

theorem mem_subsetsOfSize {D l : List X} : D ∈ subsetsOfSize n l ↔ D.Sublist l ∧ D.length = n := by
  fun_induction subsetsOfSize n l generalizing D with
  | case1 => simp +contextual
  | case2 => simp +contextual
  | case3 n x rest with_x without_x =>
    simp only [List.mem_append, List.mem_map, with_x, without_x, List.sublist_cons_iff]
    grind

private theorem binomial_self : ∀ n, binomial n n = 1
  | 0 => rfl
  | n + 1 => by rw [binomial, binomial_self n, binomial_eq_zero_of_lt n.lt_succ_self]

private theorem binomial_succ_self : ∀ n, binomial (n + 1) n = n + 1
  | 0 => rfl
  | n + 1 => by rw [binomial, binomial_succ_self n, binomial_self]

/-- **Theorem 7.3**, at one size. Two neighbors are one of the `(n + 1)²` pairs of samples of their
union, so they cannot be a bad pair. -/
theorem IsDistributionallyPrivate.isSetDP {M : Multiset X → Measure R A}
    (h : IsDistributionallyPrivate M n ε β) (hβ : β < 1 / ((n : R) + 1) ^ 2) : IsSetDP M n ε := by
  intro old new shared nodup size
  by_contra bad
  have few := h ⟨_, nodup⟩ (show n ≤ shared.length + 1 + 1 by omega)
  simp only [length_subsetsOfSize, List.length_cons, size, binomial_succ_self, natCast_add,
    natCast_one] at few
  have first : old :: shared ∈ subsetsOfSize n (old :: new :: shared) :=
    mem_subsetsOfSize.2 ⟨by simp, size⟩
  have second : new :: shared ∈ subsetsOfSize n (old :: new :: shared) :=
    mem_subsetsOfSize.2 ⟨by simp, size⟩
  have one := (natCast_le (R := R) (a := 1)).2 <|
    (List.countP_pos_iff (p := (¬ IsGoodPair M ε (old :: shared) ·))).2 ⟨_, second, by simpa⟩
  generalize subsetsOfSize n (old :: new :: shared) = samples at few first one
  have row := single_le_listSum (f := fun D => (samples.countP (¬ IsGoodPair M ε D ·) : R))
    (fun _ _ => natCast_nonneg _) first
  arith [le_trans one (le_trans row few),
    (lt_div_iff (pow_pos (by arith [natCast_nonneg (R := R) n]) 2)).1 hβ]

/-- **Theorem 7.3.** -/
theorem eventually_isSetDP {M : Nat → Multiset X → Measure R A} {β : Nat → R}
    (h : ∀ n, IsDistributionallyPrivate (M n) n ε (β n))
    (vanishes : ∀ c : R, 0 < c → ∃ n₀ : Nat, ∀ n, n₀ ≤ n → (n : R) ^ 2 * β n ≤ c) :
    ∃ n₀ : Nat, ∀ n, n₀ ≤ n → IsSetDP (M n) n ε := by
  obtain ⟨n₀, small⟩ := vanishes (1 / 5) (by arith)
  refine ⟨n₀ + 1, fun n large => (h n).isSetDP ?_⟩
  have rows := (natCast_le (R := R) (a := 1) (b := n)).2 (by omega)
  have square : 0 < ((n : R) + 1) ^ 2 := pow_pos (by arith [rows]) 2
  by_cases sign : β n ≤ 0
  · exact lt_of_le_of_lt sign (div_pos zero_lt_one square)
  have double := pow_le_pow_left (a := (n : R) + 1) (b := 2 * n) (by arith [rows])
    (by arith [rows]) 2
  rw [lt_div_iff square]
  arith [small n (by omega), mul_le_mul_of_nonneg_left double (show 0 ≤ β n by arith [sign])]

/-- Randomized response to any question about the database is distributionally private. -/
theorem isDistributionallyPrivate_randomizedResponse (question : Multiset X → Bool) (n : Nat) :
    IsDistributionallyPrivate (fun D => (randomizedResponse (question D)).toMeasure) n
      (log (3 : R)) 0 := by
  have close : IsPureDP (fun _ _ => True) randomizedResponse (log (3 : R)) :=
    isPureDP_iff_mass_le.2 fun _ _ _ _ => by
      rw [mass_randomizedResponse, mass_randomizedResponse, exp_log (by arith)]
      split <;> split <;> arith
  have good (D D') :
      IsGoodPair (fun D => (randomizedResponse (question D)).toMeasure) (log (3 : R)) D D' :=
    fun S => by
      rw [Dist.toMeasure_of, Dist.toMeasure_of, ← ofReal_mul (exp_nonneg _) (by positivity)]
      exact ofReal_le_ofReal (close _ _ trivial S)
  exact fun _ _ => by simp [good, natCast_zero]

/-- Publishing a set of one bit is neither differentially nor distributionally private. -/
theorem not_isDistributionallyPrivate_pure (ε : R) (hβ : β < 1 / 4) :
    let M (D : Multiset Bool) : Measure R (Multiset Bool) := (Dist.pure D).toMeasure
    ¬ IsSetDP M 1 ε ∧ ¬ IsDistributionallyPrivate M 1 ε β := by
  intro M
  have leaks : ¬ IsSetDP M 1 ε := fun h => by
    have told := h true false [] (by decide) rfl (·.countP id = 1)
    simp [M, Dist.toMeasure_of, Dist.prob_pure, ENNReal.zero_def, ENNReal.one_def,
      ENNReal.ofReal_eq_finite (exp_nonneg ε)] at told
    exact not_le.2 zero_lt_one told
  exact ⟨leaks, fun h => leaks (h.isSetDP (by rw [natCast_one]; arith [hβ]))⟩

end Epsilean
