"""Exact samplers: integer arithmetic on a stream of random bytes.

Each one follows the Lean program of the same name in `Proofs/Samplers/` step by step, and gives
the same output on the same bytes.
"""

from epsilean.vault.samplers.arrays import discrete_gaussian, discrete_laplace, prepare
from epsilean.vault.samplers.elementary import uniform
from epsilean.vault.samplers.selection import select, select_one

__all__ = ["discrete_gaussian", "discrete_laplace", "prepare", "select", "select_one", "uniform"]
