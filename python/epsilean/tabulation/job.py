"""The release of figures by group, as both `tabulate` and `epsilean tabulate` make it."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict
from functools import cached_property
from math import ceil, prod
from typing import Any

from epsilean import vault
from epsilean.algorithms.tabulation.analyst import estimate_all, parts_of
from epsilean.algorithms.tabulation.margins import MISS, Figures, reach
from epsilean.algorithms.tabulation.meter import noise_scale
from epsilean.core.accounting import Number
from epsilean.core.gate import Gate
from epsilean.core.guarantee import Guarantee
from epsilean.core.ledger import Ledger
from epsilean.core.receipt import Receipt
from epsilean.errors import InputError
from epsilean.links import implements
from epsilean.release.frames import library_of
from epsilean.release.grids import on_grids
from epsilean.release.job import Forecast, run_job, terms_among
from epsilean.release.report.markup import REPORT_NAME, counted
from epsilean.release.saving import Release
from epsilean.tables.schema import Schema
from epsilean.tabulation.page import TABLE_NAME, figures_page
from epsilean.tabulation.request import Request, read_request
from epsilean.tabulation.table import FigureTable


class TabulatedRelease(Release):
    """What `tabulate` returns: a `table`, its `receipt`, and a way to `save` both."""

    __module__ = "epsilean"  # the name in a pickle

    def __init__(self, figures: FigureTable, library: str, receipt: Receipt) -> None:
        self.receipt, self.figures, self._library = receipt, figures, library

    @cached_property
    def table(self) -> Any:
        """The figures, as a pandas or polars frame if the data was one, else as a pyarrow table."""
        return self.figures.to_frame(self._library)

    def tables(self) -> dict[str, bytes]:
        return {TABLE_NAME: self.figures.to_csv()}

    def pictures(self) -> dict[str, Callable[[], bytes]]:
        return {REPORT_NAME: lambda: figures_page(self.figures, self.receipt)}

    def __getstate__(self) -> dict[str, Any]:
        """Plain values only, so that modules can move. The receipt holds the request."""
        return {
            "receipt": self.receipt,
            "library": self._library,
            "groups": self.figures.groups,
            "figures": [asdict(own) for own in self.figures.figures],
        }

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.receipt, self._library = state["receipt"], state["library"]
        asked, schema = self.receipt["parameters"], self.receipt["schema"]
        request = read_request(schema, asked["by"], asked["estimates"], asked["weight"], None)
        figures = tuple(Figures(**own) for own in state["figures"])
        self.figures = FigureTable(request, state["groups"], figures)

    def __repr__(self) -> str:
        seeded = "" if self.receipt["private"] else ", seeded and NOT private"
        asked = self.receipt["parameters"]
        return f"<TabulatedRelease: {asked['estimates']} by {asked['by']}{seeded}>"


class TabulationJob:
    method = "tabulate"
    noise: vault.Noise = "either"

    def __init__(self, request: Request, library: str = "pyarrow") -> None:
        self._request, self._library = request, library
        self.layout: vault.Layout = vault.CodeLayout(on_grids(request.schema))

    def forecast(self, guarantee: Guarantee, public_size: int | None) -> Forecast[FigureTable]:
        request, relation = self._request, guarantee.relation
        if relation.group > 1 and any(asked.kind == "persons" for asked in request.asked):
            raise InputError("To count persons who have several rows, name their IDs: --person.")
        has_ids = relation.unit != "row"
        estimates = [request.estimate(asked, has_ids=has_ids) for asked in request.asked]
        by, weights = request.recodings, request.numbers(request.weight)

        def analyst(gate: Gate, _: object) -> FigureTable:
            found = estimate_all(gate, by, estimates, weights)
            return FigureTable.of(request, found, has_ids=has_ids)

        groups = prod(len(column.values) + bool(column.missing) for column in request.categories)
        scale = noise_scale(guarantee.budget, relation, 1 / parts_of(estimates))
        margin = ceil(reach(scale, guarantee.is_pure, MISS / 2))
        note = (
            f"{counted(len(request.asked), 'estimate')} for {counted(groups, 'group')}. A group "
            f"needs about {2 * margin:,} {'persons' if has_ids else 'rows'} for a mean or a "
            "quantile, and several times as many for a narrow margin."
        )
        cells = prod(recoding.size for recoding in by)
        names = sum(max(map(len, column.labels)) for column in request.categories)
        line = 4 * (names + max(len(asked.text) for asked in request.asked)) + 80
        return Forecast(
            analyst,
            vault.Needs(grouped=True, recoded=True, most_draws=2 * cells),
            notes=[note],
            table_bytes=(cells * len(request.asked) * line, 0),
            subject="Figures by group",
        )

    def publish(self, result: FigureTable, plan: vault.Plan) -> TabulatedRelease:
        request = self._request
        parameters = {
            "by": [column.name for column in request.by],
            "estimates": [asked.text for asked in request.asked],
            "weight": request.weight and request.weight.name,
            "estimated_margins": result.estimated_margins,
        }
        files = {TABLE_NAME: result.to_csv()}
        receipt = plan.receipt(parameters=parameters, schema=request.schema.to_json(), files=files)
        return TabulatedRelease(result, self._library, receipt)


@implements("curator_isZCDP", "curator_isPureDP", "curator_isApproxDP")
def tabulate(
    data: Any,
    *,
    schema: str | os.PathLike[str] | Mapping[str, Any] | Schema,
    estimates: Sequence[str],
    by: Sequence[str] | None = None,
    weight: str | None = None,
    epsilon: Number | None = None,
    delta: Number | None = None,
    rho: Number | None = None,
    neighbors: str | None = None,
    person: str | None = None,
    rows_per_person: int | None = None,
    ledger: Ledger | str | os.PathLike[str] | None = None,
    curator: str = "python",
    title: str | None = None,
    about: str | None = None,
    insecure_seed: int | None = None,
) -> TabulatedRelease:
    """Release counts, sums, means and quantiles by group, each with a 95% margin of error.

    Guarantee: `curator_isZCDP`, `curator_isApproxDP` for (ε, δ), and `curator_isPureDP` for a pure
    ε. The budget and the arguments after it are as for `synthesize`.

    Args:
        data: A data frame, an array, a dict of columns or the path of a file.
        schema: The public bounds and categories: a TOML file, or a dict of its shape.
        estimates: Any of "count", "persons", "sum:X", "mean:X", "median:X" and "quantile:X:0.9".
        by: The columns whose categories or bins make the groups. By default there is one group.
        weight: The column of a survey's weights.

    Raises:
        InputError: Something public is wrong or too large. Nothing was charged.
        BudgetExceeded: The ledger cannot afford the release. Nothing was charged.
    """
    terms = terms_among(locals())
    request = read_request(schema, by, estimates, weight, terms.id_column)
    return run_job(TabulationJob(request, library_of(data)), vault.OneTable(data), terms)
