"""Stored pickles of synthetic releases name this module."""

from epsilean.algorithms.synthesis.marginals import Measurement

__all__ = ["Measurement"]
