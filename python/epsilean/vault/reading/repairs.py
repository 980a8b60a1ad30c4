"""An account of what had to be repaired. It is exact, so it is for the data holder's eyes only."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from epsilean.errors import InputError
from epsilean.tables.columns import Column, NumericColumn
from epsilean.tables.dates import day_of
from epsilean.text import quoted, suggestion
from epsilean.vault.reading.cells import Status

HEAVY_SHARE = 0.05


@dataclass
class ColumnRepairs:
    """The cells of one column that were not read as they stood, with the first of each kind."""

    column: Column
    clamped: int = 0
    defaulted: int = 0  # declared missing, and clustered as a fill that the schema did not choose
    failures: Counter[Status] = field(default_factory=Counter)
    examples: dict[Status, tuple[int, str]] = field(default_factory=dict)

    def explain_default(self) -> str:
        """Say what stood in for the missing cells, and how to choose it."""
        column = self.column
        if isinstance(column, NumericColumn):
            return (
                f"missing, and counted as the midpoint, {column.display(column.fill_value)}. "
                "Give the column a fill in the schema."
            )
        return (
            f"missing, and counted as the first category, {quoted(column.values[0])}. Give the "
            f"column a fill in the schema, or move {quoted(column.missing[0])} to its values."
        )

    def explain(self, status: Status) -> str:
        """Give the cause of one kind of failure, and its remedy."""
        row, value = self.examples[status]
        example = f"{quoted(value, 40)} in data row {row:,}"
        if status == Status.EMPTY:
            return 'empty. To keep such rows, add missing = [""] to the column in the schema.'
        if status == Status.MISALIGNED:
            return (
                f"in rows whose cells do not match the columns, such as data row {row:,}. "
                "Put quotes around a value that holds the delimiter."
            )
        if status == Status.AMBIGUOUS:
            return (
                f"ambiguous, such as {example}, where the mark could start decimals or thousands. "
                'Set decimal = "." or decimal = "," in the schema\'s [file] table.'
            )
        if self.column.type == "date" and day_of(value) is None:
            return (
                f"not dates that can be read, such as {example}. Save dates with the year first, "
                "like 2021-01-31, or add the text to missing."
            )
        if isinstance(self.column, NumericColumn):
            return (
                f"not numeric, such as {example}. If that means a missing value, "
                f"add missing = [{quoted(value, 40)}] to the column in the schema."
            )
        hint = suggestion(value, self.column.values)
        return f"not among its values, such as {example}.{hint} Add it to values or to missing."


@dataclass
class Repairs:
    """Counts from one pass over a table. Not private: never put them in a release."""

    columns: list[ColumnRepairs]
    rows: int = 0
    dropped: int = 0
    filled: int = 0
    blank: int = 0  # those of the dropped or filled rows that are empty in every column used
    notes: list[str] = field(default_factory=list)  # doubts about a file; always to be shown

    @property
    def kept(self) -> int:
        """The number of rows that a release uses."""
        return self.rows - self.dropped

    @property
    def changed(self) -> int:
        """The most rows that any one kind of repair touched."""
        cells = (found.clamped + found.defaulted for found in self.columns)
        return max(self.dropped + self.filled, *cells)

    @property
    def heavy(self) -> bool:
        """Whether enough was lost, changed or in doubt to distort a release."""
        in_doubt = any(found.failures[Status.AMBIGUOUS] for found in self.columns)
        return in_doubt or self.changed > HEAVY_SHARE * self.rows

    def messages(self) -> list[str]:
        """Describe the repairs, one to a line, in text that is safe to print. Empty if none."""
        lines = []
        for count, outcome in ((self.dropped, "dropped"), (self.filled, "filled in")):
            if count:
                blank = f" Of those, {self.blank:,} had no value at all." if self.blank else ""
                lines.append(
                    f"Rows {outcome}: {count:,} of {self.rows:,} ({count / self.rows:.1%}).{blank}"
                )
        for found in self.columns:
            column = found.column
            for status, count in sorted(found.failures.items()):
                # A misaligned row is so in every column, and is reported for the first.
                if status != Status.MISALIGNED or found is self.columns[0]:
                    lines.append(f"{_cells(column, count)} {found.explain(status)}")
            if found.defaulted:
                lines.append(f"{_cells(column, found.defaulted)} {found.explain_default()}")
            if found.clamped and isinstance(column, NumericColumn):
                lines.append(
                    f"{_cells(column, found.clamped)} outside {column.display(column.low)} to "
                    f"{column.display(column.high)}, and moved to the nearer bound."
                )
        return lines

    def require_readable_columns(self) -> None:
        """Refuse a table that has a column in which nothing can be read."""
        if 0 < self.blank == self.rows:
            raise InputError(
                f"Nothing in column {quoted(self.columns[0].column.name)} can be read, because "
                "all its cells are empty. Leave it out, or check that this is the right file."
            )
        for found in self.columns:
            if 0 < found.failures.total() == self.rows - self.blank:
                [(status, _)] = found.failures.most_common(1)
                raise InputError(
                    f"Nothing in column {quoted(found.column.name)} can be read. "
                    f"Its cells are {found.explain(status)}"
                )


def merge_repairs(parts: Sequence[Repairs]) -> Repairs:
    """Add up the repairs of a table's consecutive parts, of which there is at least one."""
    whole = Repairs([ColumnRepairs(found.column) for found in parts[0].columns])
    for part in parts:
        for total, found in zip(whole.columns, part.columns, strict=True):
            total.clamped += found.clamped
            total.defaulted += found.defaulted
            total.failures += found.failures
            for status, (row, value) in found.examples.items():
                total.examples.setdefault(status, (whole.rows + row, value))
        whole.rows += part.rows
        whole.dropped += part.dropped
        whole.filled += part.filled
        whole.blank += part.blank
        whole.notes += [note for note in part.notes if note not in whole.notes]
    return whole


def _cells(column: Column, count: int) -> str:
    return f"Column {quoted(column.name)}: {count:,} {'cell is' if count == 1 else 'cells are'}"
