"""Measure each column, then again and again the tables that the model gets most wrong.

The loop of selecting, measuring and fitting is MWEM's (Hardt, Ligett and McSherry, 2012). The noise
penalty and the split of the budget follow AIM (McKenna, Mullins, Sheldon and Miklau, 2022).
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import sqrt

import numpy as np
from threadpoolctl import threadpool_limits

from epsilean.algorithms.asking import noisy_query
from epsilean.algorithms.synthesis.adaptive.binning import Binning, merge_cells
from epsilean.algorithms.synthesis.adaptive.candidates import Candidates, Columns
from epsilean.algorithms.synthesis.adaptive.domain import Domain
from epsilean.algorithms.synthesis.adaptive.drawing import Model, draw_rows, forbidden_cells
from epsilean.algorithms.synthesis.adaptive.histograms import Histogram, measure_columns
from epsilean.algorithms.synthesis.adaptive.meter import Meter, NoisyTable, runs
from epsilean.algorithms.synthesis.adaptive.mixture import Mixture, View
from epsilean.algorithms.synthesis.adaptive.relations import pair_shares
from epsilean.algorithms.synthesis.marginals import error_bar
from epsilean.core.accounting import Budget
from epsilean.core.arrays import IntArray
from epsilean.core.gate import Gate
from epsilean.core.queries import Relation
from epsilean.core.statistics import MarginalScore, RecodedCounts

# The columns alone take this share of the budget, or more if they are few, and so have few pairs.
# Queries about single columns alone give them the most.
_COLUMNS_SHARE, _MAX_COLUMNS_SHARE = 0.15, 0.25
# Choosing a table takes this share of its budget. A choice is cheap in ρ, which is ε²/8.
_SELECTION_SHARE, _PURE_SELECTION_SHARE = 0.08, 0.25
# A round has a table for every 3 columns. Its tables share no column, so that twins such as a code
# and its name are not paid for twice. So 20 rounds measure each column about 14 times.
_COLUMNS_PER_TABLE, _ROUNDS, _MIN_ROUNDS, _MAX_ROUNDS = 3, 20, 6, 40
# The signal is n√ρ over this, so 1 for 32,000 rows at ε = 1, δ = 1e-6.
_UNIT_SIGNAL = 5000
# A bin with fewer rows than this many deviations would be lost in the noise of any pair.
_RARE = 2
# The rounding holds matrices of all bins by all bins, so the columns share about this many.
_ALL_BINS, _MIN_BINS, _MAX_BINS = 2400, 12, 256
# An ordered column has at most this many bins, or up to twice as many at a strong signal.
_ORDERED_BINS = 36
# The fits differ where the counts leave the model open, so their pool is better than any one.
# More rounds each move the model less and leave less open, so they get fewer steps and fits.
_ROUND_STEPS, _FINAL_STEPS, _FITS = 20, 70, 7
# A rare trait's relations are small in rows, so they never seem the most wrong. Every column is
# owed this many pairs. Their errors differ little, so choosing one costs this many usual choices.
_OWED_PAIRS, _CAREFUL_CHOICE = 2, 4


@dataclass(frozen=True, eq=False)
class Task:
    """What to synthesize. `witness` is a row that obeys the rules, and `wanted` are favoured."""

    domain: Domain
    witness: IntArray
    wanted: Sequence[Columns]
    rows: int | None
    max_rows: int


def usual_error_bar(width: int, budget: Budget, relation: Relation) -> int:
    """Return the error bar of a count in a run of the usual length."""
    tables = _batch(width) * _ROUNDS if width > 1 else 1
    share = Budget(budget.epsilon / tables, budget.rho / tables)
    return error_bar(noisy_query(RecodedCounts((runs(0, np.arange(1)),), ((0,),)), share, relation))


def synthesize_codes(
    gate: Gate, task: Task, generator: np.random.Generator
) -> tuple[IntArray, list[NoisyTable]]:
    """Spend the whole budget. Return the rows' codes, a line for each column, and the counts."""
    meter, width = Meter(gate), len(task.domain.variables)
    only_columns = task.wanted and all(len(marginal) == 1 for marginal in task.wanted)
    share = min(max(_COLUMNS_SHARE, 1 if only_columns else 1 / width), _MAX_COLUMNS_SHARE)
    is_one_list = width == 1 and task.domain.variables[0].is_listed
    histograms = measure_columns(meter, task.domain, meter.left if is_one_list else share)
    # The matrices are too small to gain from threads.
    with threadpool_limits(1, "blas"):
        if width > 1:
            model, binnings = _learn(meter, task, histograms, generator)
        else:
            # Here a bin only limits how far a value may move to be on a step.
            model, least = None, meter.n_rows() / _ORDERED_BINS
            binnings = [merge_cells(task.domain, 0, histograms[0], least, _MAX_BINS)]
        size = task.rows or min(round(meter.n_rows()), task.max_rows)
        codes = draw_rows(model, binnings, task.domain, task.witness, size, generator)
    return codes, meter.tables


def _learn(
    meter: Meter, task: Task, histograms: Sequence[Histogram], generator: np.random.Generator
) -> tuple[Model, list[Binning]]:
    """Spend the rest of the budget. Return the pool of several fits, and the bins."""
    domain, width = task.domain, len(task.domain.variables)
    n_rows, batch = meter.n_rows(), _batch(width)
    # Taken from the noise of a usual run's tables, it allows for a pure ε, neighbours and groups.
    usual = batch * _ROUNDS
    signal = n_rows * sqrt(usual / 2) / meter.deviation(1 / usual) / _UNIT_SIGNAL
    rounds = round(np.clip(_ROUNDS * signal**0.6, _MIN_ROUNDS, _MAX_ROUNDS))
    effort = min(_ROUNDS / rounds, 1)
    each = meter.left / (batch * rounds)
    choosing = each * (_PURE_SELECTION_SHARE if meter.pure else _SELECTION_SHARE)
    deviation = meter.deviation(each - choosing)

    binnings = []
    for column, (variable, histogram) in enumerate(zip(domain.variables, histograms, strict=True)):
        most = round(_ORDERED_BINS * np.clip(sqrt(signal), 1, 2)) if variable.ordered else _MAX_BINS
        most = min(most, max(_ALL_BINS // width, _MIN_BINS))
        binnings.append(merge_cells(domain, column, histogram, _RARE * deviation, most))
    for column, gap in enumerate(domain.gaps, width - len(domain.gaps)):
        # A column that varies less than its gap is better drawn by itself, so the gap gets one bin.
        if binnings[column].span() > binnings[gap.later[0]].span():
            binnings[column] = replace(binnings[column], bins=0 * binnings[column].bins)
    model = _first_model(binnings, n_rows, signal, generator)
    model.forbid(forbidden_cells(domain, binnings))

    paired = np.zeros(width)
    for turn in range(rounds):
        # Groups improve as the model learns, but new ones cost the curator a pass over the rows.
        if turn % (rounds // 3 + 1) == 0:
            candidates = Candidates(model, binnings, task.wanted, n_rows / deviation, generator)
        errors = candidates.errors(model, meter, deviation)
        free = np.ones(len(candidates.tables), np.bool_)
        for place in range(batch):
            allowed, price = free if free.any() else ~free, choosing
            column = generator.choice(np.flatnonzero(paired == paired.min()))
            owed = candidates.uses[column] & candidates.small_pairs
            # From a third of the way, when the model knows the strong relations.
            due = min((_OWED_PAIRS + 1) * turn // rounds, _OWED_PAIRS)
            if place == 0 and paired[column] < due and owed.any():
                allowed, price = owed, min(_CAREFUL_CHOICE * choosing, each / 2)
            number = meter.select(MarginalScore(errors, np.flatnonzero(allowed)), price)
            views = candidates.tables[number]
            paired += candidates.uses[:, number] & (len(views) == 2)
            free &= ~candidates.uses[[view.column for view in views]].any(axis=0)
            recodings = tuple(
                binnings[view.column].recoding(view.groups, exact=True) for view in views
            )
            (noisy,) = meter.measure([recodings], [each - price])
            counts = noisy.counts[tuple(slice(view.size) for view in views)]
            model.observe(views, counts / n_rows, (noisy.deviation / n_rows) ** 2)
        model.fit(round(_ROUND_STEPS * effort))
    fits = [model.fit(_FINAL_STEPS)]
    while len(fits) < _FITS * effort**2:
        model.shake()
        fits.append(model.fit(_FINAL_STEPS))
    pool, ordered = np.hstack(fits), [variable.ordered for variable in domain.variables]
    pairs = pair_shares(pool, model.firsts, ordered, deviation / n_rows)
    return Model(model.firsts, pool, pairs), binnings


def _batch(width: int) -> int:
    return max(1, round(width / _COLUMNS_PER_TABLE))


def _first_model(
    binnings: Sequence[Binning], n_rows: float, signal: float, generator: np.random.Generator
) -> Mixture:
    model = Mixture(binnings, signal, generator)
    for binning in binnings:
        histogram, whole = binning.histogram, View(binning.column, np.arange(binning.size))
        variances = np.maximum(np.bincount(binning.bins, histogram.variances), 0.1)
        counts = np.bincount(binning.bins, histogram.counts)
        model.observe([whole], counts / n_rows, variances / n_rows**2)
    return model
