"""The two ways to a synthetic table: what each counts, promises beforehand, and then runs."""

from collections.abc import Callable
from dataclasses import dataclass, field
from fractions import Fraction
from math import inf

import numpy as np

from epsilean.algorithms.synthesis import marginals
from epsilean.algorithms.synthesis.net import error_bound, net_mechanism
from epsilean.core.accounting import round_up
from epsilean.core.arrays import IntArray
from epsilean.core.gate import Gate
from epsilean.core.guarantee import Guarantee
from epsilean.core.queries import Gaussian, selection_query
from epsilean.core.statistics import MarginalCounts, NetScore
from epsilean.errors import InputError
from epsilean.synthesis import limits, sizing
from epsilean.synthesis.workload import Workload
from epsilean.text import quoted


@dataclass(frozen=True)
class NoisyMarginals:
    """What was measured. Each count is within `error_bar` of the truth, 19 times in 20."""

    statistic: MarginalCounts
    measured: marginals.Measurement
    error_bar: int


@dataclass(frozen=True)
class Outcome:
    histogram: IntArray
    noisy: NoisyMarginals | None = None


@dataclass(frozen=True)
class Forecast:
    """A run that is ready to start. Everything here follows from public values."""

    run: Callable[[Gate, np.random.Generator], Outcome]
    parameters: dict[str, object]
    notes: list[str]
    warnings: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Request:
    """The public choices of a synthesis. `rows` is the size asked for, if any."""

    workload: Workload
    guarantee: Guarantee
    rows: int | None
    max_rows: int


class NetMethod:
    """One exact draw of the Net mechanism."""

    def __init__(self, request: Request) -> None:
        self._request = request
        sizing.require_feasible(request.workload, request.rows)
        shape = request.workload.schema.shape
        self.statistic = MarginalCounts(shape, (tuple(range(len(shape))),))

    def forecast(self, public_size: int | None) -> Forecast:
        if public_size is None:
            raise ValueError("The Net mechanism needs a public number of rows.")
        request, workload = self._request, self._request.workload
        budget, relation = request.guarantee.budget, request.guarantee.relation
        shape = workload.schema.shape
        # The selection's ε does not depend on its score.
        epsilon = selection_query(NetScore(shape, "points", 1), budget, relation).epsilon
        size = sizing.choose_size(workload, request.rows, public_size, epsilon, request.max_rows)
        score = NetScore(shape, workload.countable or workload.matrix(), size)
        bound = error_bound(score, public_size, epsilon)
        shown = float(round_up(Fraction(bound), 3)) if bound < 1 else inf

        notes = [
            f"The net: {sizing.describe_net(workload.cells, size)} tables of {size:,} rows over "
            f"{workload.cells:,} cells, scored on {workload.describe_queries()}."
        ]
        if request.rows is None and size < public_size:
            notes.append(f"The data has {public_size:,} rows, but the limits allow only {size:,}.")
        warnings = [
            f"No query mentions {quoted(workload.schema.names[column])}, so its values are random."
            for column in workload.unused_columns()
        ]
        if shown < 1:
            notes.append(
                f"Proved error bound: with 95% confidence, no query's share of the rows is off by "
                f"more than {shown:g}."
            )
        else:
            warnings.append(
                "The proved error bound is 1 or more, so it says nothing, and the table may be "
                "mere noise. Use more data, a larger budget, fewer cells or --method marginals."
            )
        return Forecast(
            lambda gate, _: Outcome(net_mechanism(gate, score)),
            {"error_bound": min(shown, 1.0)},
            notes,
            warnings,
        )


class MarginalsMethod:
    """Noisy marginals, and a table fitted to them."""

    def __init__(self, request: Request) -> None:
        self._request = request
        self.statistic = _marginals_to_measure(request.workload)

    def forecast(self, public_size: int | None) -> Forecast:
        request, statistic = self._request, self.statistic
        guarantee = request.guarantee
        query = marginals.marginals_query(statistic, guarantee.budget, guarantee.relation)
        (n_counts,) = statistic.shape
        each = marginals.error_bar(query)
        every = marginals.error_bar(query, Fraction(1, 20 * n_counts))
        gaussian = isinstance(query.noise, Gaussian)
        notes = [
            f"To measure: {n_counts:,} counts in {statistic.bound:,} "
            f"marginal{'s' * (statistic.bound > 1)}, "
            f"with {'Gaussian' if gaussian else 'Laplace'} noise.",
            "Proved error bars: with 95% confidence, a noisy count is off by less than "
            f"{each:,}, and all of them by less than {every:,}.",
        ]
        warnings = []
        if public_size is None:
            # A warning would depend on the number of rows, which is private here.
            notes.append(f"A count that is not well over {each:,} may be mere noise.")
        elif each >= public_size:
            warnings.append(
                "The error bars are as large as the data, so the table may be mere noise. "
                "Use more data, a larger budget or fewer marginals."
            )

        def run(gate: Gate, generator: np.random.Generator) -> Outcome:
            measured = marginals.measure(gate, statistic)
            size = request.rows or min(round(measured.n_rows), request.max_rows)
            histogram = marginals.synthesize_histogram(statistic, measured, size, generator)
            return Outcome(histogram, NoisyMarginals(statistic, measured, each))

        return Forecast(run, {"error_bar": each}, notes, warnings)


def _marginals_to_measure(workload: Workload) -> MarginalCounts:
    """Cover every query and every column. A marginal that lies within another is left out."""
    wanted = [*workload.column_sets(), *((column,) for column in workload.unused_columns())]
    if len(wanted) > limits.MAX_MARGINALS:
        raise InputError(
            f"The queries need {len(wanted):,} marginals, and the limit is "
            f"{limits.MAX_MARGINALS:,}. Use fewer combinations of columns."
        )
    sets = [set(columns) for columns in wanted]
    largest = [columns for columns in sets if not any(columns < other for other in sets)]
    statistic = MarginalCounts(workload.schema.shape, tuple(tuple(sorted(c)) for c in largest))
    if statistic.shape[0] > limits.MAX_NOISY_COUNTS:
        raise InputError(
            f"The marginals have {statistic.shape[0]:,} counts, and the limit is "
            f"{limits.MAX_NOISY_COUNTS:,}. Use marginals of fewer columns, or fewer bins."
        )
    return statistic
