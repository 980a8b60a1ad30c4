import Proofs.Algorithms.Net.Approximation
import Proofs.Algorithms.Net.SauerShelah
import Proofs.Algorithms.Net.Utility

/-!
# Nets for a class of finite VC-dimension

To match a database to within `α`, first match it to within `α / 2`, by induction. On the few
records of that match the class has few distinct queries, by Sauer–Shelah, so Lemma 3.7 shrinks it
once more. The induction ends where `α` is so small that the database itself is small enough.

## Main results

* `HasVCDimLE.exists_small_database`: Lemma 3.8 of Blum, Ligett and Roth, with the constant 24.
* `HasVCDimLE.exists_isMinNet`: their Theorem 3.9.
* `HasVCDimLE.netMech_isUseful`: their Theorem 3.10, with the constant 768.
-/

namespace Epsilean

variable {R : Type} [RealField R] {X : Type} {C : Set (X → Bool)} {d n : Nat} {α ε δ : R}

private theorem half_le_log_two : (1 / 2 : R) ≤ log 2 :=
  (le_log_iff_exp_le (by arith)).2 <|
    le_trans (exp_le_exp.2 (by arith)) (exp_one_sub_inv_le (show (0 : R) < 2 by arith))

private theorem log_two_le (hα : 0 < α) (half : α ≤ 1 / 2) : log 2 ≤ log (1 / α) :=
  log_le_log (by arith) ((le_div_iff hα).2 (by arith [half]))

private theorem log_two_le_mul (hd : 1 ≤ d) (hα : 0 < α) (half : α ≤ 1 / 2) :
    log 2 ≤ d * log (1 / α) := by
  have low := log_two_le hα half
  arith [low, mul_le_mul_of_nonneg_right ((natCast_le (R := R)).2 hd)
    (show 0 ≤ log (1 / α) by arith [low, half_le_log_two (R := R)])]

private theorem sq_le_quarter (hα : 0 < α) (half : α ≤ 1 / 2) : α ^ 2 ≤ 1 / 4 := by
  arith [pow_le_pow_left (le_of_lt hα) half 2]

/-- Halving `α` multiplies the size by at most 8. -/
private theorem size_of_half_le (hα : 0 < α) (half : α ≤ 1 / 2) {size : R}
    (h : size * (α / 2) ^ 2 ≤ 24 * d * log (1 / (α / 2))) :
    size * α ^ 2 ≤ 192 * d * log (1 / α) := by
  rw [show 1 / (α / 2) = 2 * (1 / α) by arith [ne_of_gt hα],
    log_mul (by arith) (div_pos zero_lt_one hα)] at h
  arith [h, mul_le_mul_of_nonneg_left (log_two_le hα half) (natCast_nonneg d)]

/-- The size `24 d log (1 / α) / α²`, rounded down. -/
private theorem exists_size (hd : 1 ≤ d) (hα : 0 < α) (half : α ≤ 1 / 2) :
    ∃ size : Nat, 0 < size ∧ size * α ^ 2 ≤ 24 * d * log (1 / α) ∧
      24 * d * log (1 / α) ≤ (size + 1) * α ^ 2 := by
  have square := pow_pos hα 2
  obtain ⟨k, low, high⟩ := exists_floor (24 * d * log (1 / α) / α ^ 2)
  have large : 1 ≤ 24 * d * log (1 / α) / α ^ 2 := (le_div_iff square).2 <| by
    arith [log_two_le_mul hd hα half, half_le_log_two (R := R), sq_le_quarter hα half]
  have pos : ¬ k ≤ 0 := fun h => by arith [(intCast_le (R := R)).2 h, high, large]
  obtain ⟨size, rfl⟩ := Int.eq_ofNat_of_zero_le (a := k) (by omega)
  rw [intCast_natCast] at low high
  exact ⟨size, by omega, (le_div_iff square).1 low, le_of_lt ((div_lt_iff square).1 high)⟩

namespace HasVCDimLE

/-- One step: records that number at most 8 times the size are matched to within `α / 2`. -/
private theorem shrink (h : HasVCDimLE C d) (hd : 1 ≤ d) (hα : 0 < α) (half : α ≤ 1 / 2)
    {size : Nat} (hsize : 0 < size) (enough : 24 * d * log (1 / α) ≤ (size + 1) * α ^ 2)
    {records : List X} (nonempty : records ≠ [])
    (short : records.length * α ^ 2 ≤ 192 * d * log (1 / α)) :
    ∃ sample : List X, sample.length = size ∧
      ∀ φ ∈ C, |countQ φ (.ofList records) - countQ φ (.ofList sample)| ≤ α / 2 := by
  have quarter := sq_le_quarter hα half
  obtain ⟨few, count, all⟩ := h.exists_representatives records (t := α ^ 2 / 2 ^ 7)
    (div_pos (pow_pos hα 2) (by arith)) (by arith [quarter])
  have log_pow (x : R) (pos : 0 < x) (k : Nat) : log (x ^ k) = k * log x := by
    rw [← log_exp (k * log x), exp_nat_mul, exp_log pos]
  have slope : log (α ^ 2 / 2 ^ 7) = -(2 * log (1 / α)) - 7 * log 2 := by
    rw [log_div (pow_pos hα 2) (by arith), log_pow α hα, log_pow 2 (by arith),
      log_div zero_lt_one hα, log_one]
    arith
  have queries : log (2 * few.length : R) ≤ 2 * size * (α / 2) ^ 2 := by
    obtain zero | pos := Nat.eq_zero_or_pos few.length
    · rw [zero, natCast_zero, mul_zero, log, dif_neg (by arith)]
      positivity
    rw [← log_le_iff_le_exp (natCast_pos pos), slope] at count
    rw [log_mul (by arith) (natCast_pos pos)]
    arith [count, short, enough, quarter, log_two_le_mul hd hα half, half_le_log_two (R := R),
      mul_le_mul_of_nonneg_left (log_two_le hα half) (natCast_nonneg d)]
  obtain ⟨sample, length, subset, close⟩ :=
    exists_close_sample nonempty few hsize (by arith [hα]) queries
  refine ⟨sample, length, fun φ hφ => ?_⟩
  obtain ⟨ψ, hψ, same⟩ := all φ hφ
  have agree (l : List X) (sub : ∀ x ∈ l, x ∈ records) :
      (countQ ψ (.ofList l) : R) = countQ φ (.ofList l) := by
    simp only [countQ, Multiset.countP_ofList]
    rw [List.countP_congr fun x mem => by rw [same x (sub x mem)]]
  rw [← agree records fun _ => id, ← agree sample subset]
  exact close ψ hψ

private theorem exists_sample (h : HasVCDimLE C d) (hd : 1 ≤ d) {records : List X}
    (nonempty : records ≠ []) (fuel : Nat) (hα : 0 < α) (half : α ≤ 1 / 2)
    (bound : records.length * α ^ 2 ≤ fuel + 1) {size : Nat} (hsize : 0 < size)
    (enough : 24 * d * log (1 / α) ≤ (size + 1) * α ^ 2) :
    ∃ sample : List X, sample.length = size ∧
      ∀ φ ∈ C, |countQ φ (.ofList records) - countQ φ (.ofList sample)| ≤ α := by
  induction fuel generalizing α size with
  | zero =>
    obtain ⟨sample, length, close⟩ := h.shrink hd hα half hsize enough nonempty
      (by arith [bound, log_two_le_mul hd hα half, half_le_log_two (R := R)])
    exact ⟨sample, length, fun φ hφ => le_trans (close φ hφ) (by arith [hα])⟩
  | succ fuel ih =>
    have ⟨pos, small⟩ : 0 < α / 2 ∧ α / 2 ≤ 1 / 2 := by arith [hα, half]
    obtain ⟨larger, hlarger, below, above⟩ := exists_size hd pos small
    obtain ⟨middle, rfl, first⟩ :=
      ih pos small (by arith [bound, natCast_nonneg (R := R) fuel]) hlarger above
    obtain ⟨sample, length, second⟩ := h.shrink hd hα half hsize enough
      (List.ne_nil_of_length_pos hlarger) (size_of_half_le hα half below)
    exact ⟨sample, length, fun φ hφ => le_trans (abs_sub_le _ (countQ φ (.ofList middle)) _)
      (le_trans (add_le_add (first φ hφ) (second φ hφ)) (by arith))⟩

/-- One size serves every database. -/
theorem exists_close_database (h : HasVCDimLE C d) (hd : 1 ≤ d) (hα : 0 < α) (half : α ≤ 1 / 2) :
    ∃ size : Nat, 0 < size ∧ size ≤ 24 * d * log (1 / α) / α ^ 2 ∧ ∀ D : Database X,
      ∃ D' : Database X, D'.val.card = size ∧ ∀ φ ∈ C, |countQ φ D.val - countQ φ D'.val| ≤ α := by
  obtain ⟨size, hsize, below, above⟩ := exists_size hd hα half
  refine ⟨size, hsize, (le_div_iff (pow_pos hα 2)).2 below, fun D => ?_⟩
  obtain ⟨records, nonempty, hD⟩ := D.exists_ofList
  obtain ⟨fuel, bound⟩ := exists_nat_gt (records.length * α ^ 2)
  obtain ⟨sample, length, close⟩ :=
    h.exists_sample hd nonempty fuel hα half (by arith [bound]) hsize above
  exact ⟨⟨.ofList sample, Nat.lt_of_lt_of_eq hsize length.symm⟩, length, hD ▸ close⟩

/-- **Lemma 3.8.** -/
theorem exists_small_database (h : HasVCDimLE C d) (hd : 1 ≤ d) (hα : 0 < α) (half : α ≤ 1 / 2)
    (D : Database X) :
    ∃ D' : Database X, D'.val.card ≤ 24 * d * log (1 / α) / α ^ 2 ∧
      ∀ φ ∈ C, |countQ φ D.val - countQ φ D'.val| ≤ α :=
  have ⟨_, _, small, matched⟩ := h.exists_close_database hd hα half
  have ⟨D', length, close⟩ := matched D
  ⟨D', length ▸ small, close⟩

/-- **Theorem 3.9.** All the databases of the size in Lemma 3.8 form a net. -/
theorem exists_isMinNet [Fintype X] (h : HasVCDimLE C d) (hd : 1 ≤ d) (hα : 0 < α)
    (half : α ≤ 1 / 2) :
    (∃ N, IsMinNet (countingClass C) α N) ∧ ∃ size : Nat, size ≤ 24 * d * log (1 / α) / α ^ 2 ∧
      ∀ N, IsMinNet (countingClass C) α N → N.card ≤ Fintype.card X ^ size := by
  obtain ⟨size, hsize, small, matched⟩ := h.exists_close_database hd hα half
  obtain ⟨all, few, complete⟩ := exists_databases_of_size X hsize
  have isNet : IsNet (countingClass C) α all := fun D =>
    have ⟨D', length, close⟩ := matched D
    ⟨D', complete D' length, forall_mem_countingClass.2 close⟩
  exact ⟨exists_minimal Finset.card isNet, size, small,
    fun N minimal => Nat.le_trans (minimal.2 all isNet) few⟩

/-- **Theorem 3.10.** It is Corollary 3.5 at `α / 2`, with the net's size from Theorem 3.9. -/
theorem netMech_isUseful [Fintype X] (h : HasVCDimLE C d) (hd : 1 ≤ d) (hn : 1 ≤ n) (hε : 0 < ε)
    (hα : 0 < α) (half : α ≤ 1 / 2) (hδ : 0 < δ) (hδ₁ : δ ≤ 1)
    (enough : 768 / (ε * α ^ 2 * n) *
      (d * log (Fintype.card X : R) * log (1 / α) + log (1 / δ)) ≤ α) :
    (∃ N, IsMinNet (countingClass C) (α / 2) N) ∧ ∀ N, IsMinNet (countingClass C) (α / 2) N →
      IsUseful (countingClass C) α δ (netMech (n := n) (countingClass C) ε N) := by
  obtain ⟨found, size, small, few⟩ :=
    h.exists_isMinNet (α := α / 2) hd (by arith [hα]) (by arith [hα, half])
  refine ⟨found, fun N minimal z => ?_⟩
  obtain ⟨_, mem, -⟩ := minimal.1.exists_close hn z
  have members : (0 : R) < N.card := natCast_pos (List.length_pos_of_mem mem)
  have cells : 1 ≤ Fintype.card X := List.length_pos_of_mem (Fintype.complete (z ⟨0, hn⟩))
  have rows := natCast_pos (R := R) hn
  have entropy : log (N.card : R) ≤ size * log (Fintype.card X : R) := by
    rw [log_le_iff_le_exp members, exp_nat_mul, exp_log (natCast_pos cells), ← natCast_pow]
    exact natCast_le.2 (few N minimal)
  have confidence : 0 ≤ log (1 / δ) := log_nonneg ((le_div_iff hδ).2 (by arith [hδ₁]))
  have total : log (N.card / δ) * α ^ 2 ≤
      192 * (d * log (Fintype.card X : R) * log (1 / α) + log (1 / δ)) := by
    have records := mul_le_mul_of_nonneg_right
      (size_of_half_le hα half ((le_div_iff (pow_pos (by arith [hα]) 2)).1 small))
      (log_nonneg (natCast_one (α := R) ▸ natCast_le.2 cells))
    rw [show N.card / δ = N.card * (1 / δ) by arith, log_mul members (div_pos zero_lt_one hδ)]
    arith [records, confidence, mul_le_mul_of_nonneg_right entropy (sq_nonneg α),
      mul_le_mul_of_nonneg_left (sq_le_quarter hα half) confidence]
  have useful := netMech_isUseful_countingClass hn hε hδ hδ₁ minimal.1 <|
    calc 2 / (ε * n) * log (N.card / δ)
      _ = 2 / (ε * α ^ 2 * n) * (log (N.card / δ) * α ^ 2) := by
        arith [ne_of_gt hε, ne_of_gt hα, ne_of_gt rows]
      _ ≤ α / 2 := le_trans (mul_le_mul_of_nonneg_left total (by positivity)) <| by
        rw [div_eq_mul_inv] at enough ⊢
        generalize (ε * α ^ 2 * n)⁻¹ = scale at enough
        arith [enough]
  rw [show 2 * (α / 2) = α by arith] at useful
  exact useful z

end HasVCDimLE

/-- The thresholds `x < t` on at least one cell have VC-dimension exactly 1. For every `ε`, `α` and
`δ`, enough rows meet the bound of Theorem 3.10. -/
theorem thresholds_meet_dimension_bound (cells : Nat) (hε : 0 < ε) (hα : 0 < α) (δ : R) :
    let C : Set (Fin (cells + 1) → Bool) := fun φ => ∃ t : Nat, φ = fun x => decide (x.val < t)
    HasVCDimLE C 1 ∧ ¬ HasVCDimLE C 0 ∧ ∃ n : Nat, 1 ≤ n ∧ 768 / (ε * α ^ 2 * n) *
      ((1 : Nat) * log (Fintype.card (Fin (cells + 1)) : R) * log (1 / α) + log (1 / δ)) ≤ α := by
  refine ⟨fun point shatters => ?_, fun h => h (fun _ => 0) fun label => ?_, ?_⟩
  · obtain ⟨_, ⟨s, rfl⟩, first⟩ := shatters (· = 0)
    obtain ⟨_, ⟨t, rfl⟩, second⟩ := shatters (· = 1)
    simp [Fin.forall_fin_two] at first second
    omega
  · exact ⟨_, ⟨(label 0).toNat, rfl⟩, Fin.cases (by cases label 0 <;> rfl) fun i => i.elim0⟩
  · generalize (1 : Nat) * log (Fintype.card (Fin (cells + 1)) : R) * log (1 / α) + log (1 / δ) = c
    obtain ⟨n, large⟩ := exists_nat_gt (768 * c / (ε * α ^ 2 * α))
    have rows := natCast_pos (R := R) n.succ_pos
    have scale : 0 < ε * α ^ 2 * α := by positivity
    refine ⟨n + 1, n.succ_pos, ?_⟩
    rw [div_eq_mul_inv, mul_assoc, mul_comm _ c, ← mul_assoc, ← div_eq_mul_inv,
      div_le_iff (by positivity)]
    arith [(div_lt_iff scale).1 large, scale]

end Epsilean
