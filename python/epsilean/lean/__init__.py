"""The Lean toolchain, the theorem index and receipt certificates."""
