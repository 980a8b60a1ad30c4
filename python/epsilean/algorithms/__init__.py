"""Analysts: ordinary floating-point code that sees only the curator's noisy answers."""
