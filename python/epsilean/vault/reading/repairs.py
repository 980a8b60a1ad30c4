"""An account of what had to be repaired. It is exact, so it is for the data holder's eyes only."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from epsilean.errors import InputError
from epsilean.tables.advice import explain_unreadable
from epsilean.tables.columns import Column, NumericColumn
from epsilean.tables.rules import Rule
from epsilean.text import printable, quoted
from epsilean.vault.reading.cells import Status

# Past this share of the rows, a repair shows in a release. Up to `FEW` rows are lost in the noise.
HEAVY_SHARE = 0.05
FEW = 10
# A broken rule changes values that were read, and may change all of one small group's.
_BROKEN_SHARE = 0.02


def are_many(count: int, rows: int, share: float = HEAVY_SHARE) -> bool:
    """Tell whether so many faults are a pattern, and not slips."""
    return count > max(FEW, share * rows)


@dataclass
class ColumnRepairs:
    """The cells of one column that were not read as they stood, with the first of each kind."""

    column: Column
    clamped: int = 0
    failures: Counter[Status] = field(default_factory=Counter)
    examples: dict[Status, tuple[int, str]] = field(default_factory=dict)

    def explain(self, status: Status) -> str:
        """Give the cause of one kind of failure, and its remedy."""
        row, value = self.examples[status]
        if status == Status.EMPTY:
            return "empty."
        if status == Status.MISALIGNED:
            return (
                f"in rows whose cells do not match the columns, such as data row {row:,}. "
                "Put quotes around a value that holds the delimiter or a line break, and give the "
                "header and each row the same number of delimiters."
            )
        if status == Status.AMBIGUOUS:
            return (
                f"ambiguous, such as {quoted(value, 40)}, where the mark could start decimals or "
                'thousands. Set decimal = "." or decimal = "," under [file] in the schema, or add '
                'thousands = "," or thousands = "." to the column.'
            )
        return explain_unreadable(self.column, value, row)


@dataclass
class Repairs:
    """Counts from one pass over a table. Not private: never put them in a release."""

    columns: list[ColumnRepairs]
    rows: int = 0
    broken: Counter[Rule] = field(default_factory=Counter)
    skipped: int = 0

    @property
    def heavy(self) -> bool:
        """Whether enough was clamped to distort a release."""
        return any(are_many(found.clamped, self.rows) for found in self.columns)

    def messages(self) -> list[str]:
        """Describe the repairs, one to a line, in text that is safe to print. Empty if none."""
        lines = [f"Empty rows, skipped as no one's: {self.skipped:,}."] if self.skipped else []
        for found in self.columns:
            column = found.column
            for status, count in sorted(found.failures.items()):
                # A misaligned row is so in every column, and is reported for the first.
                if status != Status.MISALIGNED or found is self.columns[0]:
                    lines.append(f"{_cells(column, count)} missing: {found.explain(status)}")
            if found.clamped and isinstance(column, NumericColumn):
                lines.append(
                    f"{_cells(column, found.clamped)} outside {column.display(column.low)} to "
                    f"{column.display(column.high)}, and moved to the nearer bound."
                )
        return lines + [
            f"Rows that break a rule, and will be made to obey it: {count:,}. "
            + printable(rule.describe())
            for rule, count in self.broken.items()
        ]

    def require_readable_columns(self, *, allow_empty: bool = False) -> None:
        """Refuse rows that are at odds with the schema.

        `allow_empty` is for one client or one batch, which may well have no value in a column.
        """
        for found in (found for found in self.columns if found.failures):
            name, empty = quoted(found.column.name), found.failures[Status.EMPTY]
            if not allow_empty and FEW < empty == self.rows:
                raise InputError(
                    f"Nothing in column {name} can be read, because all its cells are empty. Leave "
                    'it out, or check that this is the right data, or add missing = [""] to it.'
                )
            if found.failures[Status.AMBIGUOUS]:
                raise InputError(f"Numbers in column {name} are {found.explain(Status.AMBIGUOUS)}")
            failures = found.failures - Counter({Status.EMPTY: empty})
            is_all = 0 < failures.total() == self.rows - empty
            if are_many(failures.total(), self.rows - empty) or (is_all and not allow_empty):
                [(status, _)] = failures.most_common(1)
                start = "Nothing in column {} can" if is_all else "Much of column {} cannot"
                raise InputError(f"{start.format(name)} be read. Cells are {found.explain(status)}")
        for rule, count in self.broken.items():
            if are_many(count, self.rows, _BROKEN_SHARE):
                raise InputError(
                    "Many rows break a rule, so obeying it would change the table: "
                    f"{printable(rule.describe())} Correct that [[{type(rule).__name__.lower()}]] "
                    "rule in the schema, or remove it."
                )


def merge_repairs(parts: Sequence[Repairs]) -> Repairs:
    """Add up the repairs of a table's consecutive parts, of which there is at least one."""
    if len(parts) == 1:
        return parts[0]
    whole = Repairs([ColumnRepairs(found.column) for found in parts[0].columns])
    for part in parts:
        for total, found in zip(whole.columns, part.columns, strict=True):
            total.clamped += found.clamped
            total.failures += found.failures
            for status, (row, value) in found.examples.items():
                total.examples.setdefault(status, (whole.rows + row, value))
        whole.rows += part.rows
        whole.broken += part.broken
        whole.skipped += part.skipped
    return whole


def _cells(column: Column, count: int) -> str:
    return f"Column {quoted(column.name)}: {count:,} {'cell is' if count == 1 else 'cells are'}"
