"""`verify`: a receipt is read, restated in Lean, and checked by the kernel."""
