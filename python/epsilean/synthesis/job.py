"""A synthetic table's release, as both `synthesize` and `epsilean synth` make it."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from epsilean import vault
from epsilean.algorithms.persons.tables import AsRows
from epsilean.core.accounting import Number
from epsilean.core.gate import Gate
from epsilean.core.guarantee import Guarantee
from epsilean.core.ledger import Ledger
from epsilean.core.queries import Relation
from epsilean.errors import InputError
from epsilean.links import implements
from epsilean.release.columns import choose_columns
from epsilean.release.frames import library_of
from epsilean.release.job import Forecast, read_count, run_job, terms_among
from epsilean.synthesis.adaptive import AdaptiveMethod
from epsilean.synthesis.limits import MAX_OUTPUT_BYTES, MAX_OUTPUT_ROWS
from epsilean.synthesis.measurements import basis_of
from epsilean.synthesis.methods import MarginalsMethod, NetMethod, Request, Synthesis
from epsilean.synthesis.result import TABLE_NAME, SyntheticRelease
from epsilean.synthesis.table import longest_line
from epsilean.synthesis.workload import Queries, read_workload
from epsilean.tables.schema import Schema
from epsilean.text import quoted

SchemaSource = str | os.PathLike[str] | Mapping[str, Any] | Schema

_METHODS: dict[str, type[AdaptiveMethod | MarginalsMethod | NetMethod]] = {
    "adaptive": AdaptiveMethod,
    "marginals": MarginalsMethod,
    "net": NetMethod,
}


class SynthesisJob:
    """The public choices of a synthesis. `library` names the kind of frame to give back."""

    def __init__(
        self,
        *,
        schema: SchemaSource,
        columns: Sequence[str] | None,
        queries: Queries | None,
        method: str | None,
        rows: int | None,
        person: str | None = None,
        library: str = "pyarrow",
    ) -> None:
        self._schema, self._library = choose_columns(schema, columns, person), library
        if method is not None and not (isinstance(method, str) and method in _METHODS):
            raise InputError(
                f'method must be "adaptive", "marginals" or "net", not {quoted(method)}.'
            )
        self._workload = read_workload(queries, self._schema, method)
        max_rows = min(MAX_OUTPUT_ROWS, max(MAX_OUTPUT_BYTES // longest_line(self._schema), 1))
        rows = None if rows is None else read_count(rows, "rows", max_rows)
        request = Request(self._workload, rows, max_rows)
        self.method = method or "adaptive"
        self._method = _METHODS[self.method](request)
        self.noise: vault.Noise = "selection" if self.method == "net" else "either"
        self.layout: vault.Layout = self._method.layout

    def forecast(self, guarantee: Guarantee, public_size: int | None) -> Forecast[Synthesis]:
        if guarantee.relation.unit == "row":
            return self._method.forecast(guarantee, public_size)
        forecast = self._method.forecast(replace(guarantee, relation=Relation()), None)

        def run(gate: Gate, generator: np.random.Generator) -> Synthesis:
            result = forecast.analyst(rows := AsRows(gate), generator)
            return replace(result, parameters=result.parameters | {"clipping": rows.summary()})

        # The notes give error bars, which are known only once the persons have been counted.
        return replace(forecast, analyst=run, notes=[])

    def publish(self, result: Synthesis, plan: vault.Plan) -> SyntheticRelease:
        parameters = {"queries": self._workload.to_json(), "rows": len(result.table)}
        receipt = plan.receipt(
            parameters=parameters | result.parameters,
            schema=self._schema.to_json(),
            files={TABLE_NAME: result.table.to_csv()},
        )
        basis = basis_of(self._workload, result.outcome)
        return SyntheticRelease(result.table, self._library, receipt, basis)


@implements("curator_isZCDP", "curator_isPureDP", "curator_isApproxDP")
def synthesize(
    data: Any,
    *,
    schema: SchemaSource,
    queries: Queries | None = None,
    epsilon: Number | None = None,
    delta: Number | None = None,
    rho: Number | None = None,
    method: str | None = None,
    rows: int | None = None,
    columns: Sequence[str] | None = None,
    neighbors: str | None = None,
    person: str | None = None,
    rows_per_person: int | None = None,
    ledger: Ledger | str | os.PathLike[str] | None = None,
    curator: str = "python",
    title: str | None = None,
    about: str | None = None,
    insecure_seed: int | None = None,
) -> SyntheticRelease:
    """Release a synthetic table that resembles `data`, above all in its answers to `queries`.

    Guarantee: `curator_isZCDP`, `curator_isApproxDP` for (ε, δ), and `curator_isPureDP` for a pure
    ε. `epsilean lean theorems NAME` prints a theorem with its code and its tests.

    Args:
        data: A data frame, an array, a dict of columns or the path of a file.
        schema: The public bounds, categories and rules: a TOML file, or a dict of its shape.
        queries: "marginals:W", "thresholds", "points", or a query file's path or contents.
            Without any, the table keeps all the relations that the budget allows.
        epsilon, delta, rho: The budget. `epsilon` without `delta` is pure DP.
        method: "adaptive", which is the default, "marginals" or "net".
        rows: How many rows to release. The default is about as many as the data has.
        columns: The columns of the schema to use. The default is all of them.
        neighbors: "add-remove" or "replace". The Net mechanism always replaces.
        person: The column of IDs. Each person is then protected with all their rows.
        rows_per_person: Without IDs, your promise that nobody has more rows than this. The budget
            then covers that many. The default is the ledger's, or else 1.
        ledger: A ledger to charge, or its path.
        curator: "python", or "lean" for the proved program itself, which needs Lean installed.
        title, about: The report's title, and the text under it, such as the data's source.
        insecure_seed: Fixes the noise, for tests. The result is not private.

    Raises:
        InputError: Something public is wrong or too large. Nothing was charged.
        BudgetExceeded: The ledger cannot afford the release. Nothing was charged.
    """
    terms = terms_among(locals())
    job = SynthesisJob(
        schema=schema,
        columns=columns,
        queries=queries,
        method=method,
        rows=rows,
        person=terms.id_column,
        library=library_of(data),
    )
    return run_job(job, vault.OneTable(data), terms)
