"""Schemas, and reading and writing tables."""
