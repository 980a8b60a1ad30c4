"""A finished synthetic release. It holds nothing but what may be published."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

from epsilean.core.receipt import Receipt
from epsilean.release.report.markup import REPORT_NAME
from epsilean.release.saving import Release
from epsilean.synthesis import stored
from epsilean.synthesis.measurements import Basis, basis_of, measurements_csv
from epsilean.synthesis.report.page import table_page
from epsilean.synthesis.report.profile import Profile
from epsilean.synthesis.table import SyntheticTable

TABLE_NAME = "synthetic.csv"


class SyntheticRelease(Release):
    """What `synthesize` returns: a `table`, its `receipt`, and a way to `save` both."""

    # Pickles name the class by its public name.
    __module__ = "epsilean"

    def __init__(self, rows: SyntheticTable, library: str, receipt: Receipt, basis: Basis) -> None:
        self.receipt = receipt
        self._rows = rows
        self._library = library
        self._basis = basis
        self._keeps_codes = False

    @cached_property
    def table(self) -> Any:
        """The rows, as a pandas or polars frame if the data was one, else as a pyarrow table."""
        rows = stored.with_codes(self._rows) if self._keeps_codes else self._rows
        return rows.to_frame(self._library)

    def tables(self) -> dict[str, bytes]:
        return {TABLE_NAME: self._rows.to_csv()}

    def pictures(self) -> dict[str, Callable[[], bytes]]:
        profile = Profile(self._rows)

        def plot() -> bytes:
            from epsilean.synthesis.plot import plot_marginals

            return plot_marginals(profile, private=self.receipt["private"])

        pictures = {
            "marginals.png": plot,
            REPORT_NAME: lambda: table_page(profile, self._basis, self.receipt),
        }
        if measured := self._basis.measured:
            pictures["measurements.csv"] = lambda: measurements_csv(measured)
        return pictures

    def __getstate__(self) -> dict[str, Any]:
        own = {"receipt": self.receipt, "library": self._library, "keeps_codes": self._keeps_codes}
        return own | stored.to_plain(self._rows, self._basis)

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.receipt = state["receipt"]
        if "_rows" in state:  # stored before pickles held plain values
            self._rows, self._library, self._keeps_codes = state["_rows"], state["_library"], True
            self._basis = basis_of(state["_workload"], state["_outcome"])
        else:
            self._library, self._keeps_codes = state["library"], state["keeps_codes"]
            self._rows, self._basis = stored.from_plain(state)

    def __repr__(self) -> str:
        seeded = "" if self.receipt["private"] else ", seeded and NOT private"
        names = list(self._rows.schema.names)
        return f"<SyntheticRelease: {len(self._rows):,} rows of {names}{seeded}>"
