"""One synthesis, in the order that keeps a budget safe: check, read, and only then charge."""

import os
import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import Any

from epsilean.core.accounting import Number
from epsilean.core.ledger import Ledger
from epsilean.errors import InputError
from epsilean.synthesis.limits import MAX_OUTPUT_BYTES, MAX_OUTPUT_ROWS
from epsilean.synthesis.methods import Forecast, MarginalsMethod, NetMethod, Request
from epsilean.synthesis.result import TABLE_NAME, SyntheticRelease
from epsilean.synthesis.rows import SyntheticTable, library_of, longest_line
from epsilean.synthesis.workload import Queries, read_workload
from epsilean.tables.schema import Schema, load_schema
from epsilean.text import quoted
from epsilean.vault.engines.tally import Tally
from epsilean.vault.plan import Terms, plan_release
from epsilean.vault.reading.repairs import Repairs
from epsilean.vault.reading.table import open_table

SchemaSource = str | os.PathLike[str] | Mapping[str, Any] | Schema

HEAVY_REPAIRS = "Much of the data was repaired, which will distort the table. Check the schema."


@dataclass(frozen=True)
class Reading:
    """The data, counted. Only the forecast is public."""

    tally: Tally
    repairs: Repairs
    library: str
    forecast: Forecast


class Job:
    """Making one refuses what it can without the data, and `read` refuses the rest."""

    def __init__(
        self,
        terms: Terms,
        *,
        schema: SchemaSource,
        columns: Sequence[str] | None,
        queries: Queries,
        method: str | None,
        rows: int | None,
    ) -> None:
        self._schema = _choose_columns(load_schema(schema), columns)
        self._workload = read_workload(queries, self._schema)
        method = self._workload.usual_method if method is None else method
        if not isinstance(method, str) or method not in ("net", "marginals"):
            raise InputError(f'method must be "net" or "marginals", not {quoted(method)}.')
        is_net = method == "net"
        self.plan = plan_release(terms, method=method, noise="selection" if is_net else "either")
        max_rows = min(MAX_OUTPUT_ROWS, max(MAX_OUTPUT_BYTES // longest_line(self._schema), 1))
        request = Request(self._workload, self.plan.guarantee, _read_rows(rows, max_rows), max_rows)
        self._method = NetMethod(request) if is_net else MarginalsMethod(request)

    def read(
        self, data: Any, *, strict: bool = False, progress: Callable[[int], object] | None = None
    ) -> Reading:
        """Count the rows in one pass. With `strict`, refuse a column that cannot be read at all."""
        neighbors = self.plan.guarantee.relation.neighbors
        table = open_table(data, self._schema, neighbors, progress)
        tally = Tally(self._method.statistic, table.codes(strict=strict))
        assert table.repairs is not None
        forecast = self._method.forecast(tally.size() if neighbors == "replace" else None)
        return Reading(tally, table.repairs, library_of(data), forecast)

    def release(self, reading: Reading) -> SyntheticRelease:
        """Charge the budget and make the table."""
        generator = self.plan.analyst_generator()
        outcome = reading.forecast.run(self.plan.open(reading.tally), generator)
        rows = SyntheticTable.shuffled(self._schema, outcome.histogram, generator)
        parameters = {"queries": self._workload.to_json(), "rows": len(rows.cells)}
        receipt = self.plan.receipt(
            parameters=parameters | reading.forecast.parameters,
            schema=self._schema.to_json(),
            files={TABLE_NAME: rows.to_csv()},
        )
        return SyntheticRelease(rows, reading.library, receipt, self._workload, outcome)


def _choose_columns(schema: Schema, columns: object) -> Schema:
    if columns is None:
        return schema
    if not isinstance(columns, list | tuple) or not all(isinstance(c, str) for c in columns):
        raise InputError(f'columns must be a list of names like ["age"], not {quoted(columns)}.')
    return schema.select(columns)


def _read_rows(rows: object, max_rows: int) -> int | None:
    if rows is None:
        return None
    if isinstance(rows, bool) or not isinstance(rows, Integral) or not 1 <= int(rows) <= max_rows:
        raise InputError(f"rows must be a whole number from 1 to {max_rows:,}, not {quoted(rows)}.")
    return int(rows)


def synthesize(
    data: Any,
    *,
    schema: SchemaSource,
    queries: Queries,
    epsilon: Number | None = None,
    delta: Number | None = None,
    rho: Number | None = None,
    method: str | None = None,
    rows: int | None = None,
    columns: Sequence[str] | None = None,
    neighbors: str | None = None,
    rows_per_person: int = 1,
    ledger: Ledger | str | os.PathLike[str] | None = None,
    insecure_seed: int | None = None,
) -> SyntheticRelease:
    """Release a synthetic table that answers `queries` about as `data` does.

    Args:
        data: A data frame, an array, a dict of columns or the path of a file.
        schema: The public categories and bins: a TOML file, or a dict shaped like `[columns]`.
        queries: "marginals:W", "thresholds", "points", or a query file's path or contents.
        epsilon, delta, rho: The budget. `epsilon` without `delta` is pure DP.
        method: "net" or "marginals". The default is "marginals" for marginal queries.
        rows: How many rows to release. The default is about as many as the data has.
        columns: The columns of the schema to use. The default is all of them.
        neighbors: "add-remove" or "replace". The Net mechanism always replaces.
        rows_per_person: A public bound on one person's rows, all of which the budget then covers.
        ledger: A ledger to charge, or its path.
        insecure_seed: Fixes the noise, for tests. The result is not private.

    Raises:
        InputError: Something public is wrong or too large. Nothing was charged.
        BudgetExceeded: The ledger cannot afford the release. Nothing was charged.
    """
    terms = Terms(
        epsilon=epsilon,
        delta=delta,
        rho=rho,
        neighbors=neighbors,
        rows_per_person=rows_per_person,
        ledger=ledger,
        insecure_seed=insecure_seed,
    )
    job = Job(terms, schema=schema, columns=columns, queries=queries, method=method, rows=rows)
    reading = job.read(data)
    if reading.repairs.heavy:
        details = "\n".join(reading.repairs.messages())
        warnings.warn(f"{HEAVY_REPAIRS} Not for publishing:\n{details}", stacklevel=2)
    for message in reading.forecast.warnings:
        warnings.warn(message, stacklevel=2)
    return job.release(reading)
