"""Loads and compiles what a release will run, on made-up rows, so that any failure is uncharged."""

from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from epsilean.core.statistics import (
    Clipping,
    ClusterCounts,
    ClusterSums,
    Curve,
    GroupTotals,
    MarginalCounts,
    Nearest,
    NetScore,
    PerClient,
    RecodedCounts,
    Recoding,
    SecondMoment,
    Term,
)
from epsilean.vault import samplers
from epsilean.vault.randomness import ByteSource
from epsilean.vault.totals.rows import block_totals


@dataclass(frozen=True)
class Needs:
    """What an analyst will ask of the curator, as far as that decides which code runs."""

    clusters: bool = False
    most_draws: int = 0  # of noise, for one query
    listed_net: bool = False
    recoded: bool = False
    grouped: bool = False
    clipped: bool = False  # for each client or person


def rehearse(needs: Needs) -> None:
    if needs.clusters:
        centers = np.eye(2, dtype=np.int64)
        rule, clipping = Nearest(centers), Clipping(centers, np.ones(2, np.int64))
        block_totals([ClusterSums(rule, clipping), ClusterCounts(rule)], centers)
        block_totals([SecondMoment(Clipping(centers[:1], clipping.radii[:1], 1))], centers)
        block_totals([ClusterSums(rule, Clipping(0 * centers, clipping.radii, 1))], centers)
    if needs.recoded:
        codes = np.zeros((1, 1), np.int64)
        block_totals([RecodedCounts((Recoding(0, codes[0]),), ((0,),))], codes)
    if needs.grouped:
        codes = np.zeros((1, 1), np.int32)
        line = Curve(0, codes[0], codes[0])
        block_totals([GroupTotals((), line, (Term(line, 1, codes[0], codes[0] + 1),), 1)], codes)
    if needs.clipped:
        from epsilean.vault.totals.clients import client_total

        codes = np.zeros((2, 1), np.int32)
        client_total(PerClient(MarginalCounts((1,), ((0,),)), 1), codes, np.ones(2, np.int64))
    samplers.prepare(needs.most_draws, with_kernels=needs.clusters or needs.recoded)
    if needs.listed_net:
        from epsilean.vault.samplers.net import sample_net

        score = NetScore((2,), np.eye(2, dtype=np.int64), 1)
        sample_net(ByteSource.system(), score, np.ones(2, np.int64), Fraction(1))
