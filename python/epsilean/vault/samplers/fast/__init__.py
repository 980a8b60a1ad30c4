"""Accelerators. Each is tested to draw what the plain sampler draws from the same bytes."""
