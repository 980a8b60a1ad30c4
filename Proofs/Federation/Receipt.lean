import Proofs.Curator.ReceiptSound
import Proofs.Federation.Privacy

/-!
# The receipt of a federation

`Receipt.soundForSites`: if the checker accepts a receipt that records sites and colluders, the
stated guarantee holds against the server.
-/

namespace Epsilean.Model

/-- What an accepted receipt shows about the sites that it records, when at most `colluders` of them
collude and each of the others opens with the receipt's `ρ`. -/
def Receipt.IsSoundForSites (R : Type) [RealField R] (receipt : Receipt) : Prop :=
  ∀ sharing, receipt.federation = some sharing → 0 < sharing.colluders ∧
    ∀ honest, sharing.sites - sharing.colluders ≤ honest →
    ∀ pad : Dist R UInt64, pad.IsUniform →
      let federation : Federation := ⟨receipt.relation, sharing.honest, honest⟩
      -- All that any server sees has the stated guarantee.
      (∀ (Output : Type) (server : Coordinator R UInt64 Output),
        let view := federation.run pad server fun _ => receipt.rho
        IsZCDP federation.Adj view (ofRat receipt.rho) ∧
          ∀ ε δ, receipt.epsilonDelta = some (ε, δ) →
            IsApproxDP federation.Adj view (ofRat ε) (ofRat δ)) ∧
      -- Every query took the noise that sites can share.
      ∀ entry ∈ receipt.entries, ∃ sigmaSq, entry.noise = .gaussian sigmaSq

namespace Receipt

variable {R : Type} [RealField R] {receipt : Receipt}

private theorem require_nil {condition : Prop} [Decidable condition] {fault : String} :
    require condition fault = [] ↔ condition := by
  simp [require]

private theorem pos_and_converts (accepted : receipt.check = true) :
    0 < receipt.total ∧ receipt.converts = true := by
  simp only [check, faults, List.isEmpty_iff, List.append_eq_nil_iff, require_nil] at accepted
  exact ⟨by simp only [accepted], accepted.2⟩

theorem soundForSites (accepted : receipt.check = true) : receipt.IsSoundForSites R := by
  intro sharing recorded
  have shared := (faultless accepted).2
  simp only [sharingFaults, recorded, Option.elim_some, List.append_eq_nil_iff, require_nil,
    List.all_eq_true] at shared
  obtain ⟨⟨colluders_pos, assumed_pos, roster⟩, inRho, gaussian⟩ := shared
  obtain ⟨rho_pos, converts⟩ := pos_and_converts accepted
  rw [total, inRho, Option.getD_none] at rho_pos
  refine ⟨colluders_pos, fun honest enough pad uniform => ⟨fun _ server => ?_, fun entry mem => ?_⟩⟩
  · have zcdp := Federation.run_isZCDP (federation := ⟨receipt.relation, sharing.honest, honest⟩)
      (site := 0) uniform assumed_pos (show sharing.honest ≤ honest by omega) server
      (fun _ => receipt.rho) (show 0 < honest by omega) (Rat.le_of_lt rho_pos)
    refine ⟨zcdp, fun ε δ stated => ?_⟩
    have approximate : δ ≠ 0 := by simpa [pureEpsilon, stated] using inRho
    simp only [Receipt.converts, stated, Option.all_some, if_neg approximate] at converts
    exact zcdp.isApproxDP_of_check converts
  · have kind := gaussian entry mem
    split at kind
    next sigmaSq noise => exact ⟨sigmaSq, noise⟩
    next => contradiction

end Receipt

end Epsilean.Model
