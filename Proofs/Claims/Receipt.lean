import Proofs.Model.ReceiptSound

namespace Epsilean.Claims

section

open Model

/-! ## Receipts

The checker is in `Proofs/Model/Receipt.lean`. `receipt.curator` opens with the receipt's budget,
`receipt.total`: its `ε` if it states `δ = 0`, and otherwise its `ρ`.
-/

/-- If the checker accepts a receipt, every analyst confined to its budget has the stated `ρ` and
`(ε, δ)`. Each entry records a real query, which that curator answers, and whose noise makes it as
private as the entry's cost. The costs and `unspent` add up to the budget. -/
theorem receipt_sound {R : Type} [RealField R] (receipt : Receipt)
    (accepted : receipt.check = true) :
    let adj := receipt.relation.Adj
    (∀ (Output : Type) (analyst : Option Nat → Strategy R Output),
      IsZCDP adj (receipt.curator.release analyst) (ofRat receipt.rho) ∧
        ∀ ε δ, receipt.epsilonDelta = some (ε, δ) →
          IsApproxDP adj (receipt.curator.release analyst) (ofRat ε) (ofRat δ)) ∧
    (∀ entry ∈ receipt.entries, (∃ query, entry.Records receipt.relation query) ∧
      ∀ query, entry.Records receipt.relation query → (receipt.curator.price query).isSome ∧
        if receipt.pureEpsilon.isSome then IsPureDP (R := R) adj query.answer (ofRat entry.cost)
        else IsZCDP (R := R) adj query.answer (ofRat entry.cost)) ∧
    (receipt.entries.map (·.cost)).sum + receipt.unspent = receipt.total ∧
      0 ≤ receipt.unspent ∧ receipt.isPrivate = true :=
  Receipt.sound accepted

end

end Epsilean.Claims
