"""Splits delimited text into records and cells, without decoding it.

Line endings have already become `\\n`. A quote is special only at the start of a cell.
"""

import re
from functools import cache


class UnclosedQuote(Exception):
    """A quoted cell runs past the end of the text, or ends in the middle of a later line's cell."""

    def __init__(self, *, at_end: bool) -> None:
        super().__init__()
        self.at_end = at_end


@cache
def _cell_pattern(delimiter: bytes) -> re.Pattern[bytes]:
    rest = b"[^\n" + re.escape(delimiter) + b"]*+"
    return re.compile(b' *+"((?:[^"]++|"")*+)("?)(' + rest + b")|(" + rest + b")")


def split_record(text: bytes, start: int, delimiter: bytes) -> tuple[list[bytes], int]:
    """Return the cells of the record at `start`, and where the next one starts.

    The text ends in a line break. With an empty delimiter, each record is a single cell.
    """
    end = text.index(b"\n", start)
    line = text[start:end]
    if b'"' not in line:
        return line.split(delimiter) if delimiter else [line], end + 1
    cells, pattern = [], _cell_pattern(delimiter)
    while True:
        match = pattern.match(text, start)
        assert match is not None
        inside, closing, after, bare = match.groups()
        if bare is not None:
            cells.append(bare)
        elif not closing or (b"\n" in inside and after.strip()):
            raise UnclosedQuote(at_end=not closing)
        else:
            cells.append(inside.replace(b'""', b'"') + after)
        start = match.end() + 1
        if text[start - 1] == ord("\n"):
            return cells, start


def simple_lines_pattern(delimiter: bytes) -> str:
    """Match lines whose quotes, if any, wrap whole cells: every CSV parser agrees on those."""
    mark = f"\\x{delimiter[0]:02x}"
    cell = f'(?:[^"\\n{mark}]*|"(?:[^"\\n]|"")*")'
    return f"\\A(?:{cell}[\\n{mark}])*\\z"
