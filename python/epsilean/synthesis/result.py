"""A finished synthetic release. It holds nothing but what may be published."""

from collections.abc import Callable
from functools import cache, cached_property
from typing import Any

from epsilean.core.receipt import Receipt
from epsilean.release.report.markup import REPORT_NAME
from epsilean.release.saving import Release
from epsilean.synthesis.measurements import measurements_of
from epsilean.synthesis.methods import Outcome
from epsilean.synthesis.report.counts import MEASUREMENTS_NAME, measurements_csv
from epsilean.synthesis.report.page import table_page
from epsilean.synthesis.report.profile import Profile
from epsilean.synthesis.rows import SyntheticTable
from epsilean.synthesis.workload import Workload

TABLE_NAME = "synthetic.csv"
PLOT_NAME = "marginals.png"


class SyntheticRelease(Release):
    """What `synthesize` returns: a `table`, its `receipt`, and a way to `save` both."""

    def __init__(
        self,
        rows: SyntheticTable,
        library: str,
        receipt: Receipt,
        workload: Workload,
        outcome: Outcome,
    ) -> None:
        self.receipt = receipt
        self._rows = rows
        self._library = library
        self._workload = workload
        self._outcome = outcome

    @cached_property
    def table(self) -> Any:
        """The rows, as a pandas or polars frame if the data was one, else as a pyarrow table."""
        return self._rows.to_frame(self._library)

    def tables(self) -> dict[str, bytes]:
        return {TABLE_NAME: self._rows.to_csv()}

    def pictures(self) -> dict[str, Callable[[], bytes]]:

        schema, profile = self._rows.schema, Profile(self._rows)
        measured = cache(lambda: measurements_of(schema, self._outcome))

        def plot() -> bytes:
            from epsilean.synthesis.plot import plot_marginals

            return plot_marginals(profile, private=self.receipt["private"])

        pictures = {
            PLOT_NAME: plot,
            REPORT_NAME: lambda: table_page(profile, self._workload, measured(), self.receipt),
        }
        if self._outcome.noisy or self._outcome.chosen:
            pictures[MEASUREMENTS_NAME] = lambda: measurements_csv(schema, measured())
        return pictures

    def __repr__(self) -> str:
        seeded = "" if self.receipt["private"] else ", seeded and NOT private"
        names = list(self._rows.schema.names)
        return f"<SyntheticRelease: {len(self._rows):,} rows of {names}{seeded}>"
