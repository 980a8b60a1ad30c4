import Proofs.Algorithms.Net.Definitions
import Proofs.Analysis.Cast

/-!
# The Sauer–Shelah lemma

A class of VC-dimension `d` labels `m` points in at most `∑ i ≤ d, binomial m i` ways, which is a
polynomial in `m`.

## Main results

* `HasVCDimLE.exists_labelings`: the lemma.
* `HasVCDimLE.exists_representatives`: the same bound, as `exp (t m) / t ^ d` for any `0 < t ≤ 1`.

## References

* Sauer, *On the Density of Families of Sets* (1972).
* Shelah, *A Combinatorial Problem; Stability and Order for Models and Theories in Infinitary
  Languages* (1972).
-/

namespace Epsilean

open Classical

variable {R : Type} [RealField R] {X : Type} {C : Set (X → Bool)} {d : Nat}

/-- The VC-dimension of `C` is at most `d`: it shatters no `d + 1` points. -/
def HasVCDimLE (C : Set (X → Bool)) (d : Nat) : Prop :=
  ∀ point : Fin (d + 1) → X, ¬ Shatters C point

/-- How many subsets of `m` things have fewer than `k` members. -/
private def smallSubsets (m k : Nat) : Nat := ∑ i ∈ List.range k, binomial m i

private theorem smallSubsets_zero_succ : ∀ k, smallSubsets 0 (k + 1) = 1
  | 0 => rfl
  | k + 1 => (listSum_range_succ ..).trans (smallSubsets_zero_succ k)

private theorem smallSubsets_succ_succ (m k : Nat) :
    smallSubsets (m + 1) (k + 1) = smallSubsets m (k + 1) + smallSubsets m k := by
  induction k with
  | zero => simp [smallSubsets, binomial]
  | succ k ih =>
    simp only [smallSubsets, listSum_range_succ, binomial] at ih ⊢
    omega

private theorem exists_labelings_of_not_shatters (points : List X) (k : Nat) (C : Set (X → Bool))
    (h : ∀ point : Fin k → X, (∀ i, point i ∈ points) → ¬ Shatters C point) :
    ∃ labelings : List (List Bool), labelings.length ≤ smallSubsets points.length k ∧
      ∀ φ ∈ C, points.map φ ∈ labelings :=
  match points, k with
  | _, 0 => ⟨[], Nat.zero_le _, fun φ mem =>
    absurd (fun _ => ⟨φ, mem, fun i => i.elim0⟩) (h Fin.elim0 fun i => i.elim0)⟩
  | [], k + 1 => ⟨[[]], Nat.le_of_eq (smallSubsets_zero_succ k).symm, by simp⟩
  | x :: rest, k + 1 => by
    -- A labeling of the rest counts twice only if it extends to `x` in both ways.
    let extendsTo (bit : Bool) (labels : List Bool) := ∃ ψ ∈ C, rest.map ψ = labels ∧ ψ x = bit
    obtain ⟨once, few, all⟩ := exists_labelings_of_not_shatters rest (k + 1) C
      fun point mem => h point fun i => .tail _ (mem i)
    obtain ⟨twice, fewer, both⟩ := exists_labelings_of_not_shatters rest k
      (fun φ => ∀ bit, extendsTo bit (rest.map φ)) fun point mem shatters =>
        h (Fin.cases x point) (Fin.cases (.head _) fun i => .tail _ (mem i)) fun label =>
          have ⟨φ, extended, labels⟩ := shatters fun i => label i.succ
          have ⟨ψ, hψ, same, first⟩ := extended (label 0)
          ⟨ψ, hψ, Fin.cases first fun i => (List.map_inj_left.1 same _ (mem i)).trans (labels i)⟩
    refine ⟨once.map (fun labels => decide (extendsTo true labels) :: labels) ++
      twice.map (false :: ·), ?_, fun φ hφ => ?_⟩
    · simp only [List.length_append, List.length_map, List.length_cons, smallSubsets_succ_succ]
      omega
    have own : extendsTo (φ x) (rest.map φ) := ⟨φ, hφ, rfl, rfl⟩
    by_cases first : decide (extendsTo true (rest.map φ)) = φ x
    · exact List.mem_append_left _ (List.mem_map.2 ⟨_, all φ hφ, by rw [first]; rfl⟩)
    · have ⟨no, yes⟩ : φ x = false ∧ extendsTo true (rest.map φ) := by
        cases value : φ x <;> simp_all
      exact List.mem_append_right _ (List.mem_map.2
        ⟨_, both φ (Bool.forall_bool.2 ⟨no ▸ own, yes⟩), by rw [← no]; rfl⟩)

/-- **The Sauer–Shelah lemma.** The points may repeat. -/
theorem HasVCDimLE.exists_labelings (h : HasVCDimLE C d) (points : List X) :
    ∃ labelings : List (List Bool),
      labelings.length ≤ ∑ i ∈ List.range (d + 1), binomial points.length i ∧
        ∀ φ ∈ C, points.map φ ∈ labelings :=
  exists_labelings_of_not_shatters points (d + 1) C fun point _ => h point

private theorem smallSubsets_mul_pow_le {t : R} (h₀ : 0 ≤ t) (h₁ : t ≤ 1) :
    ∀ m k : Nat, (smallSubsets m k : R) * t ^ k ≤ t * (1 + t) ^ m
  | m, 0 => by
    rw [show smallSubsets m 0 = 0 from rfl, natCast_zero, zero_mul]
    positivity
  | 0, k + 1 => by
    rw [smallSubsets_zero_succ, natCast_one, one_mul, pow_zero, pow_succ, mul_comm t]
    exact mul_le_mul_of_nonneg_right (one_pow (α := R) k ▸ pow_le_pow_left h₀ h₁ k) h₀
  | m + 1, k + 1 => by
    have without := smallSubsets_mul_pow_le h₀ h₁ m (k + 1)
    have within := mul_le_mul_of_nonneg_right (smallSubsets_mul_pow_le h₀ h₁ m k) h₀
    rw [smallSubsets_succ_succ, natCast_add, pow_succ (1 + t)]
    rw [pow_succ] at without ⊢
    generalize t ^ k = a, (1 + t) ^ m = b at *
    arith [without, within]

/-- On `m` points, at most `exp (t m) / t ^ d` predicates stand for the whole class. The choice
`t = d / m` gives the usual `(e m / d) ^ d`. -/
theorem HasVCDimLE.exists_representatives (h : HasVCDimLE C d) (points : List X) {t : R}
    (h₀ : 0 < t) (h₁ : t ≤ 1) :
    ∃ few : List (X → Bool), (few.length : R) ≤ exp (t * points.length - d * log t) ∧
      ∀ φ ∈ C, ∃ ψ ∈ few, ∀ x ∈ points, ψ x = φ x := by
  obtain ⟨labelings, few, all⟩ := h.exists_labelings points
  refine ⟨labelings.map fun labels => epsilon fun ψ => points.map ψ = labels, ?_, fun φ hφ =>
    ⟨_, List.mem_map_of_mem (all φ hφ), List.map_inj_left.1
      (epsilon_spec (p := fun ψ => points.map ψ = points.map φ) ⟨φ, rfl⟩)⟩⟩
  have growth := smallSubsets_mul_pow_le (le_of_lt h₀) h₁ points.length (d + 1)
  rw [pow_succ, ← mul_assoc, mul_comm t] at growth
  rw [List.length_map, exp_sub, mul_comm t, exp_nat_mul, exp_nat_mul, exp_log h₀,
    le_div_iff (pow_pos h₀ d)]
  calc (labelings.length : R) * t ^ d
    _ ≤ smallSubsets points.length (d + 1) * t ^ d :=
      mul_le_mul_of_nonneg_right (natCast_le.2 few) (by positivity)
    _ ≤ (1 + t) ^ points.length := le_of_mul_le_mul_right growth h₀
    _ ≤ exp t ^ points.length := pow_le_pow_left (by arith [h₀]) (add_one_le_exp t) _

end Epsilean
