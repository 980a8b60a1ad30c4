import Proofs.Curator.ReceiptRepeats

/-! Certificates of version 1 receipts import this module, so it forwards to their checker. -/
