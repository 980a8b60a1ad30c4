import Proofs.Model.Vector

/-!
# Lemmas on integer vectors

Entries, finite sums, norms and balls. `InBall.add` is the triangle inequality.
-/

namespace Epsilean.Model

variable {n k d i j a b : Nat} {f g : Nat → Int}

/-! ## Entries -/

@[simp] theorem entry_nil : entry [] i = 0 := rfl

@[simp] theorem length_tabulate : (tabulate n f).length = n := by simp [tabulate]

theorem entry_tabulate (h : i < n) : entry (tabulate n f) i = f i := by simp [entry, tabulate, h]

theorem entry_total {vectors : List (List Int)} (h : i < n) :
    entry (total n vectors) i = (vectors.map (entry · i)).sum := entry_tabulate h

theorem entry_single {value : Int} (h : i < n) :
    entry (single n j value) i = if i = j then value else 0 := entry_tabulate h

theorem entry_singleRow {v : List Int} (h : i < k * d) :
    entry (singleRow k d j v) i = if i / d = j then entry v (i % d) else 0 := entry_tabulate h

/-! ## Sums -/

theorem sumTo_le_sumTo (h : ∀ i < n, f i ≤ g i) : sumTo n f ≤ sumTo n g := by
  induction n with
  | zero => exact Int.le_refl _
  | succ n ih => exact Int.add_le_add (ih fun i lt => h i (by omega)) (h n (by omega))

theorem sumTo_congr (h : ∀ i < n, f i = g i) : sumTo n f = sumTo n g :=
  Int.le_antisymm (sumTo_le_sumTo fun i lt => Int.le_of_eq (h i lt))
    (sumTo_le_sumTo fun i lt => Int.le_of_eq (h i lt).symm)

theorem sumTo_const (n : Nat) (c : Int) : sumTo n (fun _ => c) = n * c := by
  induction n <;> grind [sumTo]

theorem sumTo_nonneg (h : ∀ i < n, 0 ≤ f i) : 0 ≤ sumTo n f := by
  simpa [sumTo_const] using sumTo_le_sumTo h

theorem sumTo_add : sumTo n (fun i => f i + g i) = sumTo n f + sumTo n g := by
  induction n <;> grind [sumTo]

theorem sumTo_mul_left (c : Int) : sumTo n (fun i => c * f i) = c * sumTo n f := by
  induction n <;> grind [sumTo]

theorem sumTo_ite (n j : Nat) (c : Int) :
    sumTo n (fun i => if i = j then c else 0) = if j < n then c else 0 := by
  induction n <;> grind [sumTo]

theorem single_le_sumTo (nonneg : ∀ i < n, 0 ≤ f i) (h : j < n) : f j ≤ sumTo n f := by
  have := sumTo_le_sumTo (n := n) (f := fun i => if i = j then f j else 0) (g := f) (by grind)
  rwa [sumTo_ite, if_pos h] at this

theorem sumTo_append (a b : Nat) (f : Nat → Int) :
    sumTo (a + b) f = sumTo a f + sumTo b fun i => f (a + i) := by
  induction b with
  | zero => simp [sumTo]
  | succ b ih => rw [← Nat.add_assoc, sumTo, ih, sumTo, Int.add_assoc]

/-- A sum over the entries of a matrix, taken row by row. -/
theorem sumTo_matrix (k d : Nat) (F : Nat → Nat → Int) :
    sumTo (k * d) (fun i => F (i / d) (i % d)) = sumTo k fun j => sumTo d (F j) := by
  induction k with
  | zero => simp [sumTo]
  | succ k ih =>
    rw [Nat.succ_mul, sumTo_append, ih, sumTo]
    refine congrArg _ (sumTo_congr fun c lt => ?_)
    rw [Nat.mul_comm, Nat.mul_add_div (by omega), Nat.mul_add_mod, Nat.div_eq_of_lt lt,
      Nat.mod_eq_of_lt lt, Nat.add_zero]

/-- A sum over a matrix that is zero outside row `j`. -/
theorem sumTo_row (k d j : Nat) (f : Nat → Int) :
    sumTo (k * d) (fun i => if i / d = j then f (i % d) else 0)
      = if j < k then sumTo d f else 0 := by
  rw [sumTo_matrix k d fun row c => if row = j then f c else 0, ← sumTo_ite]
  exact sumTo_congr fun row _ => by by_cases h : row = j <;> simp [h, sumTo_const]

theorem sumTo_mul_sumTo (k d : Nat) (f g : Nat → Int) :
    sumTo (k * d) (fun i => f (i / d) * g (i % d)) = sumTo k f * sumTo d g := by
  rw [sumTo_matrix k d fun row c => f row * g c]
  simp only [sumTo_mul_left]
  simp only [Int.mul_comm _ (sumTo d g), sumTo_mul_left]

/-! ## Norms -/

theorem sq_nonneg (x : Int) : 0 ≤ x ^ 2 := Lean.Grind.OrderedRing.sq_nonneg

theorem sq_le_sq {x y : Int} (h : x.natAbs ≤ y.natAbs) : x ^ 2 ≤ y ^ 2 := by
  have := Int.ofNat_le.2 (Nat.mul_le_mul h h)
  rw [Int.natAbs_mul_self, Int.natAbs_mul_self] at this
  grind

theorem sqNorm_nonneg (n : Nat) (f : Nat → Int) : 0 ≤ sqNorm n f :=
  sumTo_nonneg fun _ _ => sq_nonneg _

theorem l1Norm_nonneg (n : Nat) (f : Nat → Int) : 0 ≤ l1Norm n f :=
  sumTo_nonneg fun _ _ => Int.natCast_nonneg _

theorem sqNorm_congr (h : ∀ i < n, f i = g i) : sqNorm n f = sqNorm n g :=
  sumTo_congr fun i lt => by rw [h i lt]

theorem l1Norm_congr (h : ∀ i < n, f i = g i) : l1Norm n f = l1Norm n g :=
  sumTo_congr fun i lt => by rw [h i lt]

theorem sqNorm_mono (h : ∀ i < n, (f i).natAbs ≤ (g i).natAbs) : sqNorm n f ≤ sqNorm n g :=
  sumTo_le_sumTo fun i lt => sq_le_sq (h i lt)

theorem l1Norm_mono (h : ∀ i < n, (f i).natAbs ≤ (g i).natAbs) : l1Norm n f ≤ l1Norm n g :=
  sumTo_le_sumTo fun i lt => Int.ofNat_le.2 (h i lt)

@[simp] theorem sqNorm_zero : sqNorm n (fun _ => 0) = 0 := by simp [sqNorm, sumTo_const]

@[simp] theorem l1Norm_zero : l1Norm n (fun _ => 0) = 0 := by simp [l1Norm, sumTo_const]

theorem sqNorm_smul (c : Int) : sqNorm n (fun i => c * f i) = c ^ 2 * sqNorm n f := by
  simp only [sqNorm, Int.mul_pow, sumTo_mul_left]

theorem l1Norm_smul (c : Nat) : l1Norm n (fun i => c * f i) = c * l1Norm n f := by
  simp only [l1Norm, Int.natAbs_mul, Int.natAbs_natCast, Int.natCast_mul, sumTo_mul_left]

/-- The squared norm of a linear combination. -/
theorem sqNorm_combination (x y : Int) :
    sqNorm n (fun i => x * f i + y * g i)
      = x ^ 2 * sqNorm n f + 2 * x * y * sumTo n (fun i => f i * g i) + y ^ 2 * sqNorm n g := by
  simp only [sqNorm, ← sumTo_mul_left, ← sumTo_add]
  exact sumTo_congr fun i _ => by grind

theorem sqNorm_sub :
    sqNorm n (fun i => f i - g i) = sqNorm n f - 2 * sumTo n (fun i => f i * g i) + sqNorm n g := by
  rw [sqNorm_congr (g := fun i => 1 * f i + -1 * g i) (by omega), sqNorm_combination]
  omega

theorem l1Norm_sub_le : l1Norm n (fun i => f i - g i) ≤ l1Norm n f + l1Norm n g := by
  simp only [l1Norm, ← sumTo_add]
  exact sumTo_le_sumTo fun i _ => by omega

theorem sqNorm_le_sq_l1Norm (n : Nat) (f : Nat → Int) : sqNorm n f ≤ l1Norm n f ^ 2 := by
  induction n with
  | zero => exact Int.le_refl _
  | succ n ih =>
    have cross := Int.mul_nonneg (l1Norm_nonneg n f) (Int.natCast_nonneg (f n).natAbs)
    have last := sq_le_sq (x := f n) (y := (f n).natAbs) (by omega)
    show sqNorm n f + f n ^ 2 ≤ (l1Norm n f + (f n).natAbs) ^ 2
    generalize ((f n).natAbs : Int) = size at *
    grind

/-! ## Balls -/

theorem le_sq_ceilSqrt (n : Nat) : (n : Int) ≤ (ceilSqrt n : Int) ^ 2 := by
  cases n with
  | zero => decide
  | succ n =>
    have : n + 1 ≤ ceilSqrt (n + 1) ^ 2 := Nat.pow_two _ ▸ Nat.lt_succ_sqrt n
    exact_mod_cast this

theorem inBall_ceilNorm (n : Nat) (f : Nat → Int) : InBall n (ceilNorm n f) f :=
  Int.le_trans (Int.self_le_toNat _) (le_sq_ceilSqrt _)

theorem inBall_zero : InBall n a fun _ => 0 := by simp [InBall, sq_nonneg]

theorem inBall_of_l1Norm_le (h : l1Norm n f ≤ a) : InBall n a f :=
  Int.le_trans (sqNorm_le_sq_l1Norm n f) (sq_le_sq (by have := l1Norm_nonneg n f; omega))

namespace InBall

theorem enlarge (h : InBall n a f) (le : a ≤ b) : InBall n b f := Int.le_trans h (sq_le_sq le)

theorem mono (h : InBall n a g) (le : ∀ i < n, (f i).natAbs ≤ (g i).natAbs) : InBall n a f :=
  Int.le_trans (sqNorm_mono le) h

theorem congr (h : InBall n a g) (eq : ∀ i < n, f i = g i) : InBall n a f :=
  h.mono fun i lt => Nat.le_of_eq (congrArg _ (eq i lt))

theorem smul (h : InBall n a f) (c : Nat) : InBall n (c * a) fun i => c * f i := by
  rw [InBall, sqNorm_smul, Int.natCast_mul, Int.mul_pow]
  exact Int.mul_le_mul_of_nonneg_left h (sq_nonneg _)

theorem of_smul {c : Nat} (pos : 0 < c) (h : InBall n (c * a) fun i => c * f i) : InBall n a f := by
  rw [InBall, sqNorm_smul, Int.natCast_mul, Int.mul_pow] at h
  exact Int.le_of_mul_le_mul_left h (Int.pow_pos (by omega))

theorem eq_zero (h : InBall n 0 f) (lt : i < n) : f i = 0 := by
  have small : f i ^ 2 ≤ 0 :=
    Int.le_trans (single_le_sumTo (f := fun i => f i ^ 2) (fun _ _ => sq_nonneg _) lt) h
  have := sq_le_sq (x := 1) (y := f i)
  omega

/-- The triangle inequality. -/
theorem add (hf : InBall n a f) (hg : InBall n b g) : InBall n (a + b) fun i => f i + g i := by
  rcases Nat.eq_zero_or_pos a with rfl | a_pos
  · exact (hg.enlarge (by omega)).congr fun i lt => by rw [hf.eq_zero lt, Int.zero_add]
  rcases Nat.eq_zero_or_pos b with rfl | b_pos
  · exact hf.congr fun i lt => by rw [hg.eq_zero lt, Int.add_zero]
  -- Cauchy and Schwarz, from `0 ≤ ‖b f - a g‖²`.
  have inner : sumTo n (fun i => f i * g i) ≤ a * b := by
    have square := sqNorm_nonneg n fun i => b * f i + -a * g i
    rw [sqNorm_combination] at square
    have first := Int.mul_le_mul_of_nonneg_left hf (sq_nonneg b)
    have second := Int.mul_le_mul_of_nonneg_left hg (sq_nonneg a)
    exact Int.le_of_mul_le_mul_left (a := a * b) (by grind) (Int.mul_pos (by omega) (by omega))
  rw [InBall, sqNorm_congr (g := fun i => 1 * f i + 1 * g i) (by omega), sqNorm_combination]
  grind [InBall]

theorem sub (hf : InBall n a f) (hg : InBall n b g) : InBall n (a + b) fun i => f i - g i :=
  hf.add (g := fun i => -g i) (hg.mono fun _ _ => by omega)

/-- A vector keeps its norm as one row of a matrix that is otherwise zero. -/
theorem row (h : InBall d a f) (k j : Nat) :
    InBall (k * d) a fun i => if i / d = j then f (i % d) else 0 := by
  rw [InBall, sqNorm, sumTo_congr (g := fun i => if i / d = j then f (i % d) ^ 2 else 0) (by grind),
    sumTo_row k d j (f · ^ 2)]
  split
  · exact h
  · exact sq_nonneg _

end InBall

theorem sqNorm_single_le (n j : Nat) (x : Int) : sqNorm n (entry (single n j x)) ≤ x ^ 2 := by
  rw [sqNorm, sumTo_congr (g := fun i => if i = j then x ^ 2 else 0) (by grind [entry_single]),
    sumTo_ite]
  have := sq_nonneg x
  omega

end Epsilean.Model
