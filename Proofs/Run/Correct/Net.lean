import Proofs.Algorithms.Net.Sampling
import Proofs.Run.Correct.Machine
import Proofs.Run.Correct.Sparse
import Proofs.Run.Correct.Walk
import Proofs.Run.Net

/-!
# The draw from the net has the mechanism's law

`hasLaw_drawFromNet`: for every class of queries, any rows and any size.
-/

namespace Epsilean.Run

open Sampler

variable {R : Type} [RealField R] {rate : Rat} {cells size : Nat}

theorem byCounting_eq {corridor : Nat → Corridor} (score : List Nat → Nat) (rows : Nat)
    (exact : ∀ bound, ∀ histogram ∈ histograms cells size,
      obeys (corridor bound).rule 0 histogram ↔ score histogram ≤ bound) :
    ∃ last, byCounting rate cells size rows corridor =
      .once (selectByCounting rate (histograms cells size) score last) := by
  have members (bound : Nat) : (corridor bound).members 0 cells size =
      (histograms cells size).filter (score · ≤ bound) :=
    List.filter_congr fun histogram mem => by simp [← exact bound histogram mem]
  simp only [byCounting, drawBound_eq]
  simp only [Corridor.count_eq, funext (Corridor.member_eq _), members, netSize_eq,
    selectByCounting, pick, List.countP_eq_length_filter]
  exact ⟨_, rfl⟩

/-- Selecting a position by the score of its entry is selecting an entry. -/
theorem map_exponentialMechanism_range {A : Type} [Inhabited A] {l : List A} {score : A → Nat}
    (nonempty : l ≠ [])
    (positions : List.range (l.map score).length ≠ []) (rate : R) :
    (exponentialMechanism _ positions rate (fun (score : Nat → Nat) i => (score i : R))
      ((l.map score).getD · 0)).map (l[·]!) =
      exponentialMechanism l nonempty rate (fun (score : A → Nat) a => (score a : R)) score := by
  classical
  have entries : (List.range (l.map score).length).map (l[·]!) = l := by
    apply List.ext_getElem <;> simp +contextual
  have reindex (f : A → Nat → R) : ∑ i ∈ List.range (l.map score).length,
      f l[i]! ((l.map score).getD i 0) = ∑ a ∈ l, f a (score a) := by
    conv => rhs; rw [← entries, listSum_map]
    exact listSum_congr fun i mem => by simp_all
  refine Dist.ext fun a => ?_
  rw [Dist.mass_map, ← Dist.prob_singleton]
  simp only [exponentialMechanism, Dist.prob_weighted]
  congr 1
  · exact reindex fun b s => if b = a then exp (-(rate * (s : R))) else 0
  · exact reindex fun _ s => exp (-(rate * (s : R)))

theorem hasLaw_byListing {walk : Walk} {score : List Nat → Nat} (hrate : 0 ≤ rate)
    (nonempty : histograms cells size ≠ [])
    (exact : walk.allScores cells size 0 (walk.targets.map fun _ => 0) =
      (histograms cells size).map score) :
    HasLaw (byListing rate cells size walk).sampler
      ((exponentialMechanism (histograms cells size) nonempty (ofRat rate : R)
        (fun (score : List Nat → Nat) a => (score a : R)) score).map (·.map Int.ofNat)) := by
  refine Draws.hasLaw_once ?_
  rw [← map_exponentialMechanism_range nonempty (by simpa)]
  simp only [funext (Corridor.member_eq _), Corridor.members_whole, netSize_eq]
  refine (Listing.hasLaw_draw hrate (fun _ _ => exact ▸ walk.toList_scores ..) _ ?_).map _
  have roundsUp (n length : Nat) (pos : 0 < length) : n ≤ (n + length - 1) / length * length := by
    have := Nat.lt_div_mul_add (a := n + length - 1) pos
    omega
  rw [List.length_map]
  exact roundsUp _ _ (by omega)

theorem hasLaw_drawFromNet (hrate : 0 < rate) (nonempty : histograms cells size ≠ [])
    (workload : Workload) (data : Array Nat) :
    HasLaw (drawFromNet rate cells size workload data).sampler
      ((exponentialMechanism (histograms cells size) nonempty (ofRat rate : R)
        (fun (score : List Nat → Nat) a => (score a : R))
        (netScore (workload.queries cells) data.toList)).map (·.map Int.ofNat)) := by
  have tallied : IsHistogram cells (countBy cells id data) data.toList :=
    fun _ lt => getD_countBy id data lt
  have counting (score : List Nat → Nat) (last : Nat) := Draws.hasLaw_once <|
    hasLaw_selectByCounting (R := R) score last hrate nonempty (nodup_histograms ..)
  cases workload with
  | thresholds =>
    obtain ⟨last, same⟩ := byCounting_eq (rate := rate)
      (corridor := .thresholds cells size data.size (countBy cells id data)) _ data.size
      fun _ _ => Corridor.obeys_thresholds tallied
    simp only [drawFromNet]
    rw [same]
    exact counting _ last
  | points =>
    obtain ⟨last, same⟩ := byCounting_eq (rate := rate)
      (corridor := .points cells size data.size (countBy cells id data)) _ data.size
      fun _ _ => Corridor.obeys_points tallied
    simp only [drawFromNet]
    rw [same]
    exact counting _ last
  | matrix rows =>
    refine hasLaw_byListing (Rat.le_of_lt hrate) nonempty (Walk.allScores_eq _ ?_ rfl)
    refine congrArg List.toArray (List.map_congr_left fun query mem => ?_)
    obtain ⟨row, -, rfl⟩ := List.mem_map.1 mem
    rw [tallied.sumBelow_eq _ (Nat.le_refl _)]
    simp

end Epsilean.Run
