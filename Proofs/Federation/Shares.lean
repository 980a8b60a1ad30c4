import Proofs.Federation.Definition
import Proofs.Probability.Tail
import Proofs.Sensitivity.Declared

/-!
# Gaussian noise, in shares

A sum of discrete Gaussians is not a discrete Gaussian, but its law is never needed. Let `h` or more
sites each add noise to `h` times their part of a statistic. The total has the same law as if `h` of
them had each added noise to the whole statistic, and that is `h` Gaussian mechanisms, added up.

## Main results

* `sharedGaussian_isZCDP`: shares of variance `h σ²` cost `Δ² / 2σ²`, for every `σ`.
* `sharedGaussian_tail`: the total has the error bar of one Gaussian, of the summed variance.
-/

namespace Epsilean

open Model

variable {R : Type} [RealField R] {Data A B C : Type} {α sigmaSq : R} {d : Nat}

theorem Dist.each_congr {K L : A → Dist R B} :
    ∀ {l : List A}, (∀ a ∈ l, K a = L a) → Dist.each K l = Dist.each L l
  | [], _ => rfl
  | a :: rest, h => by
    rw [each, each, h a (by simp), each_congr fun b mem => h b (by simp [mem])]

/-- `Dist.each` only draws lists of the right length. -/
theorem Dist.each_bind_congr (K : A → Dist R B) (l : List A) {F G : List B → Dist R C}
    (h : ∀ drawn, drawn.length = l.length → F drawn = G drawn) :
    (Dist.each K l).bind F = (Dist.each K l).bind G := by
  induction l generalizing F G with
  | nil => simpa [each] using h [] rfl
  | cons a rest ih =>
    simp only [each, bind_bind, bind_map]
    exact congrArg _ (funext fun b => ih fun drawn length => h _ (by simp [length]))

/-! ## Vectors -/

theorem tabulate_congr {f g : Nat → Int} (h : ∀ i < d, f i = g i) : tabulate d f = tabulate d g :=
  List.map_congr_left fun i mem => h i (List.mem_range.1 mem)

theorem entry_addVectors {u v : List Int} {i : Nat} (lt : i < d) :
    entry (addVectors d u v) i = entry u i + entry v i := entry_tabulate lt

theorem entry_scaleVector {v : List Int} {h i : Nat} (lt : i < d) :
    entry (scaleVector d h v) i = h * entry v i := entry_tabulate lt

theorem total_scaleVector (h : Nat) (vectors : List (List Int)) :
    total d (vectors.map (scaleVector d h)) = scaleVector d h (total d vectors) :=
  tabulate_congr fun i lt => by
    rw [entry_total lt]
    induction vectors with
    | nil => simp
    | cons v rest ih =>
      simp only [List.map_cons, List.sum_cons, ih, entry_scaleVector lt, Int.mul_add]

/-! ## The law of the total -/

/-- Noise does not depend on the vector to which it is added. -/
theorem addNoise_eq_map (noise : Dist R Int) {v : List Int} (length : v.length = d) :
    addNoise noise v = (addNoise noise (List.replicate d 0)).map (addVectors d v) := by
  subst length
  induction v with
  | nil => simp [addNoise, addVectors, tabulate]
  | cons a v ih =>
    have cons (b : Int) (z : List Int) :
        addVectors (v.length + 1) (a :: v) (b :: z) = (a + b) :: addVectors v.length v z := by
      simp [addVectors, tabulate, List.range_succ_eq_map, entry, Function.comp_def]
    simp only [addNoise, List.length_cons, List.replicate_succ, Dist.bind_map, Dist.map_bind,
      Dist.map_map, cons, Int.zero_add]
    rw [ih]
    simp only [Dist.map_map]

/-- A total of noisy vectors depends only on how many there are, and on their exact total. -/
theorem total_each_addNoise (noise : Dist R Int) (vectors : List (List Int))
    (lengths : ∀ v ∈ vectors, v.length = d) :
    (Dist.each (addNoise noise) vectors).map (total d)
      = (noiseSum noise d vectors.length).map (addVectors d (total d vectors)) := by
  have cons (v : List Int) (rest : List (List Int)) :
      total d (v :: rest) = addVectors d v (total d rest) :=
    tabulate_congr fun i lt => by simp [entry_total lt]
  induction vectors with
  | nil =>
    simp only [Dist.each, noiseSum, List.length_nil, Dist.map_pure]
    exact congrArg _ (tabulate_congr fun i lt => by simp [entry_total lt])
  | cons v rest ih =>
    simp only [Dist.each, noiseSum, List.length_cons, Dist.map_bind, Dist.map_map, cons,
      addNoise_eq_map noise (lengths v (by simp)), Dist.bind_map]
    refine congrArg _ (funext fun z => ?_)
    rw [← Dist.map_map (total d) (addVectors d _), ih fun v mem => lengths v (by simp [mem]),
      Dist.map_map]
    refine congrArg (Dist.map · _) (funext fun s => tabulate_congr fun i lt => ?_)
    simp only [entry_addVectors lt]
    omega

/-! ## Privacy -/

/-- A shift of `h` times a vector is `h` shifts, one for each share. Spare shares cost nothing. -/
theorem renyiMoment_noiseSum_le (pos : 0 < sigmaSq) (hα : 1 < α) {u v : List Int}
    (hu : u.length = d) (hv : v.length = d) (spare h : Nat) :
    renyiMoment α
        ((noiseSum (discreteGaussian sigmaSq) d (spare + h)).map (addVectors d (scaleVector d h u)))
        ((noiseSum (discreteGaussian sigmaSq) d (spare + h)).map (addVectors d (scaleVector d h v)))
      ≤ eexp ((h : R) * ((α - 1) * α * ((l2DistSq u v : R) / (2 * sigmaSq)))) := by
  induction h with
  | zero => simp [scaleVector, natCast_zero]
  | succ h ih =>
    have peel {w : List Int} (length : w.length = d) :
        (noiseSum (discreteGaussian sigmaSq) d (spare + (h + 1))).map
            (addVectors d (scaleVector d (h + 1) w))
          = (addNoise (discreteGaussian sigmaSq) w).bind fun first =>
            ((noiseSum (discreteGaussian sigmaSq) d (spare + h)).map
              (addVectors d (scaleVector d h w))).map (addVectors d first) := by
      simp only [noiseSum, addNoise_eq_map _ length, Dist.map_bind, Dist.bind_map,
        Dist.map_map]
      refine congrArg _ (funext fun z => congrArg (Dist.map · _) (funext fun s => ?_))
      refine tabulate_congr fun i lt => ?_
      simp only [entry_addVectors lt, entry_scaleVector lt, Int.natCast_succ, Int.add_mul]
      omega
    rw [peel hu, peel hv, natCast_add, natCast_one]
    exact le_trans (renyiMoment_bind_le hα
      (renyiMoment_addNoise_discreteGaussian_le pos hα u v (hu.trans hv.symm))
      fun _ => renyiMoment_map_le hα _ ih) (le_of_eq (congrArg eexp (by arith)))

/-- With `h` shares or more, the price is that of `gaussianMechanism f sigmaSq`. -/
theorem sharedGaussian_isZCDP {adj : Data → Data → Prop} {f : Data → List Int} {boundSq : Int}
    {h n : Nat} (pos : 0 < sigmaSq) (h_pos : 0 < h) (enough : h ≤ n)
    (length : ∀ x, (f x).length = d) (sensitivity : HasL2SensitivitySq adj f boundSq) :
    IsZCDP adj (sharedGaussian f d h n sigmaSq) ((boundSq : R) / (2 * sigmaSq)) := by
  intro x y near α hα
  obtain ⟨spare, rfl⟩ : ∃ spare, n = spare + h := ⟨n - h, by omega⟩
  have real : (0 : R) < h := natCast_pos h_pos
  refine le_trans (renyiMoment_noiseSum_le (mul_pos real pos) hα (length x) (length y) spare h)
    (eexp_le_eexp.2 ?_)
  calc (h : R) * ((α - 1) * α * ((l2DistSq (f x) (f y) : R) / (2 * (h * sigmaSq))))
    _ = (α - 1) * α * ((l2DistSq (f x) (f y) : R) / (2 * sigmaSq)) := by
      arith [ne_of_gt real, ne_of_gt pos]
    _ ≤ _ := mul_le_mul_of_nonneg_left
      (div_le_div_of_nonneg_right (intCast_le.2 (sensitivity x y near).2) (by positivity))
      (mul_nonneg (by arith [hα]) (by arith [hα]))

/-! ## Accuracy -/

/-- One entry of a vector of noise has the law of the noise. -/
theorem map_entry_addNoise (noise : Dist R Int) {i : Nat} (lt : i < d) :
    (addNoise noise (List.replicate d 0)).map (entry · i) = noise := by
  induction d generalizing i with
  | zero => cases lt
  | succ d ih =>
    simp only [List.replicate_succ, addNoise, Int.zero_add, Dist.map_id, Dist.map_bind,
      Dist.map_map]
    cases i with
    | zero => simp [entry, Dist.map]
    | succ i => exact (congrArg _ (funext fun _ => ih (by omega))).trans (Dist.bind_const ..)

/-- The sum of `n` shares is sub-Gaussian, with variance `n σ²`. -/
theorem expect_noiseSum_le (pos : 0 < sigmaSq) {i : Nat} (lt : i < d) (n : Nat) (slope offset : R) :
    (noiseSum (discreteGaussian sigmaSq) d n).expect (fun z => eexp (slope * entry z i + offset))
      ≤ eexp (slope ^ 2 * (n * sigmaSq) / 2 + offset) := by
  induction n generalizing offset with
  | zero =>
    simp only [noiseSum, Dist.expect_pure, entry_nil, intCast_zero, natCast_zero]
    exact eexp_le_eexp.2 (by arith)
  | succ n ih =>
    have first := expect_discreteGaussian_le pos slope (slope ^ 2 * (n * sigmaSq) / 2 + offset)
    rw [← map_entry_addNoise (discreteGaussian sigmaSq) lt, Dist.expect_map] at first
    simp only [noiseSum, Dist.expect_bind, Dist.expect_map, entry_addVectors lt, intCast_add,
      natCast_add, natCast_one]
    refine le_trans (Dist.expect_mono fun z _ => ?_) (le_trans first (eexp_le_eexp.2 (by arith)))
    exact le_trans (Dist.expect_mono fun _ _ => eexp_le_eexp.2 (by arith))
      (le_trans (ih (slope * entry z i + offset)) (eexp_le_eexp.2 (by arith)))

/-- An entry of `n` shares reaches `±t` with probability at most `2 exp (-t² / 2nσ²)`. -/
theorem noiseSum_tail (pos : 0 < sigmaSq) {i n : Nat} (lt : i < d) (n_pos : 0 < n) {t : R}
    (ht : 0 ≤ t) :
    (noiseSum (discreteGaussian sigmaSq) d n).prob (fun z => t ≤ |(entry z i : R)|)
      ≤ 2 * exp (-t ^ 2 / (2 * (n * sigmaSq))) := by
  have moment := expect_noiseSum_le pos lt n
  have wide : 0 < (n : R) * sigmaSq := mul_pos (natCast_pos n_pos) pos
  generalize (n : R) * sigmaSq = s at moment wide ⊢
  generalize noiseSum (discreteGaussian sigmaSq) d n = P at moment ⊢
  have one_side (sign : R) (unit : sign ^ 2 = 1) :
      P.prob (fun z => t ≤ sign * (entry z i : R)) ≤ exp (-t ^ 2 / (2 * s)) := by
    refine le_trans (Dist.prob_le_of_expect_eexp (fun z far => ?_)
      (moment (t / s * sign) (-(t / s * t))))
      (le_of_eq (congrArg exp (by arith [unit, ne_of_gt wide])))
    arith [mul_le_mul_of_nonneg_left far (div_nonneg ht (le_of_lt wide))]
  calc P.prob fun z => t ≤ |(entry z i : R)|
    _ ≤ P.prob fun z => t ≤ 1 * (entry z i : R) ∨ t ≤ -1 * (entry z i : R) :=
      Dist.prob_mono fun z _ far => by arith [le_abs.1 far]
    _ ≤ exp (-t ^ 2 / (2 * s)) + exp (-t ^ 2 / (2 * s)) :=
      le_trans (Dist.prob_or_le ..) (add_le_add (one_side 1 (by arith)) (one_side (-1) (by arith)))
    _ = 2 * exp (-t ^ 2 / (2 * s)) := by arith

/-- Divided by `h`, an entry of the total has the error bar of a Gaussian of variance `σ² n / h`. -/
theorem sharedGaussian_tail (f : Data → List Int) (x : Data) {h n i : Nat} (pos : 0 < sigmaSq)
    (h_pos : 0 < h) (n_pos : 0 < n) (lt : i < d) {t : R} (ht : 0 ≤ t) :
    (sharedGaussian f d h n sigmaSq x).prob
        (fun noisy => h * t ≤ |((entry noisy i - h * entry (f x) i : Int) : R)|)
      ≤ 2 * exp (-t ^ 2 / (2 * (sigmaSq * n / h))) := by
  have real_h : (0 : R) < h := natCast_pos h_pos
  have real_n : (0 : R) < n := natCast_pos n_pos
  have tail := noiseSum_tail (mul_pos real_h pos) lt n_pos (mul_nonneg (le_of_lt real_h) ht)
  have cancel (a z : Int) : a + z - a = z := by omega
  simp only [sharedGaussian, Dist.prob_map, entry_addVectors lt, entry_scaleVector lt, cancel]
  refine le_trans tail (le_of_eq (congrArg (2 * exp ·) ?_))
  arith [ne_of_gt real_h, ne_of_gt real_n, ne_of_gt pos]

end Epsilean
