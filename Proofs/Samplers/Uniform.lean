import Proofs.Samplers.Programs
import Proofs.Samplers.Weights

/-!
# The laws of `uniform` and `categorical`
-/

namespace Epsilean.Sampler

variable {R : Type} [RealField R]

theorem prob_byte_val (x : Nat) : prob R (Fin.val <$> byte) x = if x < 256 then 1 / 256 else 0 := by
  split
  case isTrue small =>
    rw [prob_map_single ⟨x, small⟩ fun _ ne eq => absurd (Fin.ext eq) ne, if_pos rfl, prob_byte]
  case isFalse large => exact prob_map_list [] .nil fun b _ eq => by omega

theorem follows_byte : Follows (Fin.val <$> byte) fun x => (if x < 256 then 1 else 0 : R) := by
  refine ⟨.map ?_ _, 1 / 256, by arith, fun x => by rw [prob_byte_val]; split <;> simp⟩
  simp only [Finishes, prob_byte, tsum_byte]

theorem follows_digits (length : Nat) :
    Follows (digits length) fun x => (if x < 256 ^ length then 1 else 0 : R) := by
  induction length with
  | zero => exact ⟨.pure 0, 1, zero_lt_one, fun x => by simp [digits, prob_pure, eq_comm (b := x)]⟩
  | succ length ih =>
    have joined := Follows.add_mul (by decide) follows_byte ih
    rw [bind_map_left] at joined
    exact joined.congr fun x => by
      simp only [one_mul, Nat.div_lt_iff_lt_mul (by decide : 0 < 256), ← Nat.pow_succ]

theorem lt_two_pow_bitLength (n : Nat) : n < 2 ^ bitLength n := by
  unfold bitLength
  split
  · omega
  · exact Nat.lt_log2_self

/-- Dropping the low bits of a uniform number leaves it uniform. -/
theorem follows_high_bits {length bits : Nat} (h : bits ≤ 8 * length) :
    Follows ((· / 2 ^ (8 * length - bits)) <$> digits length)
      fun x => (if x < 2 ^ bits then 1 else 0 : R) := by
  have size : 256 ^ length = 2 ^ bits * 2 ^ (8 * length - bits) := by
    rw [← Nat.pow_add, Nat.add_sub_cancel' h, Nat.pow_mul]
  have pos := Nat.two_pow_pos (8 * length - bits)
  generalize 2 ^ (8 * length - bits) = base at size pos
  refine ((follows_digits length).div pos).rescale (natCast_pos pos) fun y => ?_
  have same (r) (mem : r ∈ List.range base) : y * base + r < 256 ^ length ↔ y < 2 ^ bits := by
    rw [size, ← Nat.div_lt_iff_lt_mul pos, Nat.add_comm, Nat.add_mul_div_right _ _ pos,
      Nat.div_eq_of_lt (List.mem_range.1 mem), Nat.zero_add]
  rw [listSum_congr (g := fun _ => if y < 2 ^ bits then 1 else 0) fun r mem => by
    simp only [same r mem], listSum_const, List.length_range]

theorem follows_uniform {bound : Nat} (pos : 0 < bound) :
    Follows (uniform bound) fun x => (if x < bound then 1 else 0 : R) := by
  have covers := lt_two_pow_bitLength (bound - 1)
  refine ((follows_high_bits (by omega)).rejection (fun x => .pure (x < bound)) 0 ?_).congr ?_
  · simpa [pos, Nat.two_pow_pos] using zero_lt_one
  · intro x
    by_cases small : x < bound
    · simp [small, show x < 2 ^ bitLength (bound - 1) by omega]
    · simp [small]

theorem prob_uniform {bound : Nat} (pos : 0 < bound) (x : Nat) :
    prob R (uniform bound) x = if x < bound then 1 / (bound : R) else 0 := by
  rw [(follows_uniform pos).prob_eq (List.range bound) List.nodup_range
      fun _ out => if_neg (mt List.mem_range.2 out),
    listSum_congr fun _ mem => if_pos (List.mem_range.1 mem), listSum_const, List.length_range]
  split <;> arith

theorem mass_uniform {bound : Nat} (pos : 0 < bound) (x : Nat) :
    mass R (uniform bound) x = ofReal (if x < bound then 1 / (bound : R) else 0) := by
  rw [mass_eq_ofReal, prob_uniform pos]

/-- Each position holds as many tickets as its weight. -/
theorem listSum_locate (c : R) (weights : List Nat) (i : Nat) :
    ∑ ticket ∈ List.range weights.sum, (if locate weights ticket = i then c else 0) =
      ((weights[i]?.getD 0 : Nat) : R) * c := by
  induction weights generalizing i with
  | nil => simp [natCast_zero]
  | cons weight weights ih =>
    have first : ∑ ticket ∈ List.range weight,
        (if locate (weight :: weights) ticket = i then c else 0) =
        weight * if 0 = i then c else 0 := by
      rw [listSum_congr (g := fun _ => if 0 = i then c else 0) fun ticket mem => by
        simp [locate, List.mem_range.1 mem], listSum_const, List.length_range]
    have later (ticket) :
        locate (weight :: weights) (weight + ticket) = locate weights ticket + 1 := by
      simp [locate]
    rw [List.sum_cons, List.range_add, listSum_append, listSum_map, first]
    cases i <;> simp [later, ih]

variable {count : Nat} {weight : Nat → Nat}

theorem prob_categorical (pos : 0 < ((List.range count).map weight).sum) (i : Nat) :
    prob R (categorical count weight) i =
      (if i < count then (weight i : R) else 0) / (((List.range count).map weight).sum : Nat) := by
  rw [categorical, prob_map_list (List.range ((List.range count).map weight).sum) List.nodup_range
      fun _ out _ => by rw [prob_uniform pos, if_neg (mt List.mem_range.2 out)],
    listSum_congr fun _ mem => by rw [prob_uniform pos, if_pos (List.mem_range.1 mem)],
    listSum_locate]
  by_cases h : i < count <;> simp [h] <;> arith

theorem finishes_categorical (pos : 0 < ((List.range count).map weight).sum) :
    Finishes R (categorical count weight) :=
  (follows_uniform pos).finishes.map _

end Epsilean.Sampler
