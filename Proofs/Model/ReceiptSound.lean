import Proofs.Curator.ReceiptSound

/-! Certificates of version 1 receipts import this module, so it forwards to their checker. -/
