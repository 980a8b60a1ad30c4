"""The methods that hold a whole contingency table: what each counts, promises and then runs."""

from dataclasses import dataclass
from fractions import Fraction
from math import inf, prod

import numpy as np

from epsilean import vault
from epsilean.algorithms.asking import noisy_query
from epsilean.algorithms.synthesis import marginals
from epsilean.algorithms.synthesis.adaptive.meter import NoisyTable
from epsilean.algorithms.synthesis.net import error_bound, net_mechanism
from epsilean.core.accounting import round_up
from epsilean.core.arrays import IntArray
from epsilean.core.gate import Gate
from epsilean.core.guarantee import Guarantee
from epsilean.core.queries import Gaussian, selection_query
from epsilean.core.statistics import MarginalCounts, NetScore
from epsilean.errors import InputError
from epsilean.release.job import Forecast
from epsilean.release.report.markup import counted
from epsilean.synthesis import limits, sizing
from epsilean.synthesis.table import SyntheticTable, longest_line
from epsilean.synthesis.workload import Workload
from epsilean.tables.schema import NumericColumn, Schema
from epsilean.text import quoted

# Amounts such as incomes crowd at one end of a bin whose ends differ twofold, and by over this.
_WIDE_BIN = 50


@dataclass(frozen=True)
class NoisyMarginals:
    """What was measured. Each count is within `error_bar` of the truth, 19 times in 20."""

    statistic: MarginalCounts
    measured: marginals.Measurement
    error_bar: int


@dataclass(frozen=True)
class Outcome:
    """The adaptive method has no `histogram`, and its noisy counts are the `chosen` tables."""

    histogram: IntArray
    noisy: NoisyMarginals | None = None
    chosen: tuple[NoisyTable, ...] = ()


@dataclass(frozen=True)
class Synthesis:
    """What a method's analyst returns. `parameters` go into the receipt."""

    table: SyntheticTable
    outcome: Outcome
    parameters: dict[str, object]


@dataclass(frozen=True)
class Request:
    """The public choices of a synthesis. `rows` is the size asked for, if any."""

    workload: Workload
    rows: int | None
    max_rows: int

    def table_bytes(self, rows: int | None) -> tuple[int, int]:
        """Bound a table of this many rows or, given None, of about as many as the data has."""
        line = longest_line(self.workload.schema)
        return (0, line) if rows is None else (rows * line, 0)


class NetMethod:
    """One exact draw of the Net mechanism."""

    def __init__(self, request: Request) -> None:
        self._request = request
        _require_servable(request.workload, "net")
        if unused := request.workload.unused_columns():
            raise InputError(
                f"No query mentions {quoted(request.workload.schema.names[unused[0]])}, so the Net "
                "mechanism would make its values up. Add a query, leave the column out with "
                "--columns, or drop --method."
            )
        sizing.require_feasible(request.workload, request.rows)
        shape = request.workload.schema.shape
        whole = MarginalCounts(shape, (tuple(range(len(shape))),))
        self.layout = vault.CodeLayout(request.workload.schema, whole)

    def forecast(self, guarantee: Guarantee, public_size: int | None) -> Forecast[Synthesis]:
        if public_size is None:
            raise ValueError("The Net mechanism needs a public number of rows.")
        request, workload = self._request, self._request.workload
        budget, relation = guarantee.budget, guarantee.relation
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
        warnings = _midpoint_warnings(workload.schema)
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

        def run(gate: Gate, generator: np.random.Generator) -> Synthesis:
            histogram = net_mechanism(gate, score)
            table = SyntheticTable.shuffled(workload.schema, histogram, generator)
            return Synthesis(table, Outcome(histogram), {"error_bound": min(shown, 1.0)})

        needs = vault.Needs(listed_net=not workload.countable)
        return Forecast(run, needs, notes, warnings, table_bytes=request.table_bytes(size))


class MarginalsMethod:
    """Noisy marginals, and a table fitted to them."""

    def __init__(self, request: Request) -> None:
        self._request = request
        _require_servable(request.workload, "marginals")
        self.statistic = _marginals_to_measure(request.workload)
        self.layout = vault.CodeLayout(request.workload.schema, self.statistic)

    def forecast(self, guarantee: Guarantee, public_size: int | None) -> Forecast[Synthesis]:
        request, statistic = self._request, self.statistic
        query = noisy_query(statistic, guarantee.budget, guarantee.relation)
        (n_counts,) = statistic.shape
        each = marginals.error_bar(query)
        every = marginals.error_bar(query, Fraction(1, 20 * n_counts))
        gaussian = isinstance(query.noise, Gaussian)
        notes = [
            f"To measure: {n_counts:,} counts in {counted(statistic.bound, 'marginal')}, "
            f"with {'Gaussian' if gaussian else 'Laplace'} noise.",
            "Proved error bars: with 95% confidence, a noisy count is off by less than "
            f"{each:,}, and all of them by less than {every:,}.",
        ]
        warnings = _midpoint_warnings(request.workload.schema)
        if public_size is None:
            # A warning would depend on the number of rows, which is private here.
            notes.append(f"A count that is not well over {each:,} may be mere noise.")
        elif each >= public_size:
            warnings.append(
                "The error bars are as large as the data, so the table may be mere noise. "
                "Use more data, a larger budget or fewer marginals."
            )

        def run(gate: Gate, generator: np.random.Generator) -> Synthesis:
            asked = noisy_query(statistic, gate.remaining, gate.relation)
            measured, bar = marginals.measure(gate, statistic), marginals.error_bar(asked)
            size = request.rows or min(round(measured.n_rows), request.max_rows)
            histogram = marginals.synthesize_histogram(statistic, measured, size, generator)
            table = SyntheticTable.shuffled(request.workload.schema, histogram, generator)
            outcome = Outcome(histogram, NoisyMarginals(statistic, measured, bar))
            return Synthesis(table, outcome, {"error_bar": bar})

        room = request.table_bytes(request.rows or public_size)
        return Forecast(run, vault.Needs(most_draws=n_counts), notes, warnings, table_bytes=room)


def _require_servable(workload: Workload, method: str) -> None:
    schema = workload.schema
    if workload.name == "none":
        raise InputError(
            f"The {method} method needs --queries, such as marginals:2. For a whole table, drop "
            "--method."
        )
    if schema.rules:
        raise InputError(
            f"The {method} method cannot keep the schema's [[impossible]] and [[ordered]] rules. "
            "Drop --method, or use a schema without them."
        )
    if len(schema.columns) > limits.MAX_COLUMNS:
        raise InputError(
            f"The {method} method takes at most {limits.MAX_COLUMNS} columns, not "
            f"{len(schema.columns)}. Choose some with --columns, or drop --method."
        )
    if (cells := prod(schema.shape)) > limits.MAX_TABLE_CELLS:
        raise InputError(
            f"These columns have {cells:,} combinations of values "
            f"({' x '.join(map(str, schema.shape))}), and the limit is {limits.MAX_TABLE_CELLS:,}. "
            "Choose fewer columns with --columns, give them fewer bins in the schema, or drop "
            "--method."
        )


def _midpoint_warnings(schema: Schema) -> list[str]:
    """Judge by the bins alone, so that a warning says nothing of the rows."""
    warnings = []
    for column in schema.columns:
        if not isinstance(column, NumericColumn) or column.is_date:
            continue
        edges = np.r_[column.low, column.cut_points, column.high]
        widths, nearest = np.diff(edges), np.minimum(np.abs(edges[:-1]), np.abs(edges[1:]))
        if (wide := (widths > _WIDE_BIN) & (widths >= nearest)).any():
            cell = int((widths * wide).argmax())
            warnings.append(
                f"Every value of {quoted(column.name)} from {column.display(edges[cell])} to "
                f"{column.display(edges[cell + 1])} will be written as that bin's midpoint, "
                f"{column.display(column.cell_values[cell])}, which can bias its mean badly. "
                "Drop --method, or use narrower bins."
            )
    return warnings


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
