import Proofs.Algorithms.Net.Mixture
import Proofs.Samplers.Envelope
import Proofs.Samplers.Listing

/-!
# The two samplers have the Net mechanism's law

* `hasLaw_netListing`: by listing, for any grouping of the net.
* `hasLaw_netCounting`: by counting, for any last knot. This joins the law of the envelope to the
  mixture identity.
-/

namespace Epsilean.Sampler

variable {R : Type} [RealField R]

private theorem total_pos {P : Dist R Nat} {weight : Nat → R} {total : R}
    (nonneg : ∀ t, 0 ≤ weight t) (law : ∀ t, P.mass t = weight t / total) : 0 < total := by
  by_contra wrong
  have none (t) : P.mass t = 0 := by
    have sign := mul_nonneg (nonneg t) (inv_nonneg (a := -total) (by arith [wrong]))
    rw [Lean.Grind.Field.inv_neg] at sign
    arith [sign, div_eq_mul_inv (weight t) total ▸ law t, P.mass_nonneg t]
  have sum := P.tsum_mass
  simp only [none, ofReal_zero, tsum_zero] at sum
  rw [← ofReal_one, eq_comm, ofReal_eq_zero zero_le_one] at sum
  arith [sum]

theorem hasLaw_selectByCounting {A : Type} [Inhabited A] {rate : Rat} {candidates : List A}
    (score : A → Nat) (last : Nat) (hrate : 0 < rate) (nonempty : candidates ≠ [])
    (nodup : candidates.Nodup) :
    HasLaw (selectByCounting rate candidates score last)
      (exponentialMechanism candidates nonempty (ofRat rate : R)
        (fun (score : A → Nat) a => (score a : R)) score) := by
  classical
  obtain ⟨level, total, uniformly, levels, picks, mixture⟩ := exponentialMechanism_mixture nonempty
    nodup ((ofRat_pos (R := R)).2 hrate) (fun score : A → Nat => score) score
  have bound := Envelope.hasLaw_draw
    (e := ⟨rate, fun t => candidates.countP (score · ≤ t), candidates.length, last⟩)
    { rate_pos := hrate
      members_pos := List.length_pos_iff.2 nonempty
      count_mono := fun le => List.countP_mono_left fun _ _ => by simp; omega
      count_le := fun _ => List.countP_le_length }
    (total_pos (fun _ => by positivity) levels) levels
  intro a
  rw [← mixture, selectByCounting, mass_bind, Dist.ofReal_mass_bind]
  refine tsum_congr fun t => ?_
  simp only [bound t]
  obtain none | some := Nat.eq_zero_or_pos (candidates.countP (score · ≤ t))
  · simp [levels, none, natCast_zero, div_eq_mul_inv]
  · rw [mass_eq_ofReal, prob_pick (List.countP_eq_length_filter ▸ some), picks t some,
      List.Nodup.count (nodup.filter _), ← List.countP_eq_length_filter]
    simp only [List.mem_filter, decide_eq_true_eq]
    congr 2
    split <;> arith

variable {queries : List CellQuery} {cells size : Nat} {ε : Rat} {data : List Nat}

private theorem rate_pos (hsize : 0 < size) (hε : 0 < ε) : 0 < ε / (2 * size) :=
  Rat.mul_pos hε (Rat.inv_pos.2 (Rat.mul_pos (by decide) (Rat.natCast_pos.2 hsize)))

private theorem netHistogram_ofRat (hcells : 0 < cells) :
    netHistogram queries hcells size (ofRat ε : R) data =
      exponentialMechanism (histograms cells size) (histograms_ne_nil hcells size)
        (ofRat (ε / (2 * size))) (fun (score : List Nat → Nat) a => (score a : R))
        (netScore queries data) := by
  rw [ofRat_div, ofRat_mul, ofRat_natCast, ofRat_ofNat]
  rfl

theorem hasLaw_netListing (hcells : 0 < cells) (hsize : 0 < size) (hε : 0 < ε) {count : Nat}
    {group : List Nat → Nat} {floor : Nat → Nat}
    (grouped : ∀ candidate ∈ histograms cells size,
      group candidate < count ∧ floor (group candidate) ≤ netScore queries data candidate) :
    HasLaw
      (selectByListing (ε / (2 * size)) (histograms cells size) (netScore queries data) count group
        floor)
      (netHistogram queries hcells size (ofRat ε : R) data) := by
  rw [netHistogram_ofRat]
  exact hasLaw_selectByListing (Rat.le_of_lt (rate_pos hsize hε)) _ grouped

theorem hasLaw_netCounting (hcells : 0 < cells) (hsize : 0 < size) (hε : 0 < ε) (last : Nat) :
    HasLaw (selectByCounting (ε / (2 * size)) (histograms cells size) (netScore queries data) last)
      (netHistogram queries hcells size (ofRat ε : R) data) := by
  rw [netHistogram_ofRat]
  exact hasLaw_selectByCounting _ last (rate_pos hsize hε) _ (nodup_histograms cells size)

end Epsilean.Sampler
