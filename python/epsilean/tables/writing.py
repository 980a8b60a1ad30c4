"""Writes CSV in which text stays text, even when a spreadsheet opens it."""

import re
from collections.abc import Iterable
from functools import lru_cache
from math import isfinite

_NUMBER = re.compile(r"[+-]?(?:[0-9]++\.?[0-9]*+|\.[0-9]++)(?:[eE][+-]?[0-9]++)?")
_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠].", re.DOTALL)
# Semicolons and tabs too: where they separate cells, what follows one could start a formula.
_NEEDS_QUOTES = re.compile(r'[",;|\t\r\n]')


def defuse(text: str) -> str:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    return f"'{text}" if _FORMULA.match(text) and not _NUMBER.fullmatch(text) else text


def csv_bytes(header: Iterable[object], rows: Iterable[Iterable[object]]) -> bytes:
    """Return a table as UTF-8 CSV, which the readers in this package read back."""
    field = lru_cache(maxsize=2**16)(csv_field)

    def text(cell: object) -> str:
        is_number = type(cell) is int or (isinstance(cell, float) and isfinite(cell))
        return str(cell) if is_number else field(str(cell))

    def line(cells: Iterable[object]) -> str:
        # A lone empty cell is quoted, so that it is not taken for a blank line.
        return (",".join(map(text, cells)) or '""') + "\n"

    return (line(header) + "".join(map(line, rows))).encode(errors="replace")


def csv_field(text: str) -> str:
    """Defuse one cell, and quote it if it needs that."""
    text = defuse(text)
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text
