"""Finds a schema's columns among the names in a header."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

from epsilean.errors import InputError
from epsilean.tables.limits import MAX_FILE_COLUMNS, MAX_TITLE_CELLS
from epsilean.tables.numerals import is_numeral
from epsilean.tables.writing import defuse
from epsilean.text import fold, quoted, suggestion, trim

Place = TypeVar("Place")


def _as_written(name: str) -> str:
    return defuse(trim(name))


def _loosely(name: str) -> str:
    return fold(name.replace("_", " ").replace("-", " "))


# A name is looked for under each spelling in turn, so `x` and `X` can be different columns.
_SPELLINGS: tuple[Callable[[str], str], ...] = (trim, _as_written, fold, _loosely)


class Header:
    """The names of a table's columns. `where` says whose they are, for messages."""

    def __init__(self, names: Iterable[str], where: str) -> None:
        self.names = tuple(names)
        self.where = where
        if len(self.names) > MAX_FILE_COLUMNS:
            raise InputError(
                f"There are {len(self.names):,} columns in {where}, and the limit is "
                f"{MAX_FILE_COLUMNS:,}. Save a copy with only the columns that you need."
            )
        self._indexes: dict[object, dict[str, list[int]]] = {}

    def matches(self, name: str) -> list[int]:
        """Return the positions of the columns that `name` could mean."""
        for spell in _SPELLINGS if name else ():
            if spell not in self._indexes:  # most names match as they are
                self._indexes[spell] = defaultdict(list)
                for position, own in enumerate(self.names):
                    self._indexes[spell][spell(own)].append(position)
            if (spelled := spell(name)) and spelled in self._indexes[spell]:
                return self._indexes[spell][spelled]
        return []

    def locate(self, wanted: Sequence[str]) -> list[int]:
        """Return the position of each wanted column, or refuse if one is absent or ambiguous."""
        if absent := [name for name in wanted if not self.matches(name)]:
            raise InputError(self.explain(absent, wanted))
        names_at: dict[int, str] = {}
        for name in wanted:
            position, *others = self.matches(name)
            if others:
                raise InputError(
                    f"Columns {position + 1} and {others[0] + 1} of {self.where} are both named "
                    f"{quoted(name)}. Rename one."
                )
            if position in names_at:
                raise InputError(
                    f"{quoted(names_at[position])} and {quoted(name)} mean the same column of "
                    f"{self.where}. Remove one."
                )
            names_at[position] = name
        return list(names_at)

    def explain(self, absent: list[str], wanted: Sequence[str]) -> str:
        taken = {position for name in wanted for position in self.matches(name)}
        spare = [name for position, name in enumerate(self.names) if position not in taken]
        message = f"There is no column {quoted(absent[0])} in {self.where}."
        if not taken and any(map(is_numeral, self.names)):
            return f"{message} Its first row has numbers, so it may be someone's, and is not shown."
        message += suggestion(absent[0], spare) or f" Its columns are {_some(self.names)}."
        return message + (f" Also absent: {_some(absent[1:])}." if absent[1:] else "")


def _some(names: Sequence[str], limit: int = 12) -> str:
    listed = ", ".join(quoted(name, 40) for name in names[:limit]) or "none"
    return listed + (f" and {len(names) - limit:,} more" if len(names) > limit else "")


def find_header(
    rows: Iterable[tuple[list[str], Place]], wanted: Sequence[str] | None, where: str
) -> tuple[Header, Place]:
    """Take the first row that names every wanted column. Nothing after it is looked at.

    With `wanted=None`, guess from the widths of the rows below. That suits a draft that a person
    will check, but never a release.
    """
    if wanted is None:
        return _guess_header(rows, where)
    best, most, passed = None, -1, 0
    for names, place in rows:
        if passed > MAX_TITLE_CELLS:
            break
        if not any(map(trim, names)):
            continue
        passed += sum(map(bool, names))
        header = Header(names, where)
        found = sum(bool(header.matches(name)) for name in wanted)
        if found == len(wanted):
            return header, place
        if found > most:
            best, most = header, found
    if best is None:
        raise _no_header(where)
    absent = [name for name in wanted if not best.matches(name)]
    advice = (
        "" if most else " If it has no header, list names = [...] in the schema's [file] table."
    )
    raise InputError(best.explain(absent, wanted) + advice)


def _guess_header(rows: Iterable[tuple[list[str], Place]], where: str) -> tuple[Header, Place]:
    """Pass over titles: rows half as wide as is usual, or narrow and set off by a blank row."""
    listed = list(rows)
    widths = [sum(bool(trim(name)) for name in names) for names, _ in listed]
    filled = sorted(filter(None, widths))
    usual = filled[len(filled) * 3 // 4] if filled else 0
    for (names, place), width, below in zip(listed, widths, [*widths[1:], 0], strict=False):
        set_off = not below and any(map(trim, names[:1])) and width < usual
        if 2 * width > usual and not set_off:
            return Header(names, where), place
    raise _no_header(where)


def _no_header(where: str) -> InputError:
    return InputError(f"There is no header in {where}. Its first row must name the columns.")
