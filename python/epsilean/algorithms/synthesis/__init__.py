"""Analysts that make synthetic tables."""
