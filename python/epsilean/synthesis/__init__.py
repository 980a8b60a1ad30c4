"""Synthetic tables."""

from epsilean.synthesis.job import synthesize
from epsilean.synthesis.result import SyntheticRelease

__all__ = ["SyntheticRelease", "synthesize"]
