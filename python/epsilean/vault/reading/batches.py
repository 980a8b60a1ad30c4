"""Splits many records at once, each into the cells that `records.split_record` gives it.

Arrow parses the plain records, on which every parser agrees. Only the others are split in Python.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from pyarrow import csv

from epsilean.vault.reading.cells import MISALIGNED
from epsilean.vault.reading.records import BLANKS, is_misaligned, plain_line_pattern, split_record
from epsilean.vault.reading.source import Block

Mask = NDArray[np.bool_]
Offsets = NDArray[np.intp]


class Batch:
    """Records of `text`. Number `i` runs from `bounds[i]` to `bounds[i + 1]`."""

    def __init__(self, text: bytes, bounds: Offsets, delimiter: bytes) -> None:
        self._text, self._bounds, self._delimiter = text, bounds, delimiter
        buffers = [None, pa.py_buffer(bounds.astype(np.int32)), pa.py_buffer(text)]
        self._records = pa.Array.from_buffers(pa.binary(), len(bounds) - 1, buffers)

    def plainly_quoted(self) -> Mask:
        """Mark the lines whose quotes, if any, wrap whole cells. Arrow mishandles NUL as well."""
        if b'"' not in self._text and b"\0" not in self._text:
            return np.ones(len(self._records), bool)
        return _matching(self._records, plain_line_pattern(self._delimiter))

    def blank(self) -> Mask:
        """Mark the records that hold nothing, not even a delimiter."""
        blanks = BLANKS.replace(self._delimiter, b"")
        firsts = np.frombuffer(self._text, np.uint8)[self._bounds[:-1]]
        blank: Mask = np.isin(firsts, list(blanks + b"\n"))
        if blank.any():
            blank[blank] = _matching(self._records.filter(blank), f"\\A[{blanks.decode()}]*\\n\\z")
        return blank

    def cells(self, kept: Mask, plain: Mask, width: int, positions: Sequence[int]) -> Block:
        """Return the cells at `positions` of the kept records. `plain` is `plainly_quoted`."""
        # Arrow needs a delimiter even for one column. A record that holds this one is not plain.
        mark = self._delimiter or b"\x1f"
        plain = kept & plain & (self._count_outside_quotes(mark) == width - 1)
        odd = kept & ~plain
        if not plain.any():
            return self._split(odd, width, positions)
        columns = self._parse(plain, mark, width, positions)
        if not odd.any():
            return columns
        order = np.where(plain, plain.cumsum(), plain.sum() + odd.cumsum())[kept] - 1
        parts = zip(columns, self._split(odd, width, positions), strict=True)
        return [pa.concat_arrays(part).take(order) for part in parts]

    def _count_outside_quotes(self, mark: bytes) -> Offsets:
        """Count the marks of each record. Only a plainly quoted record's count is right."""
        start, stop = self._bounds[[0, -1]]
        text, bounds = np.frombuffer(self._text, np.uint8)[start:stop], self._bounds - start
        marks = text == mark[0]
        if self._text.find(b'"', start, stop) >= 0:
            quotes = text == ord('"')
            # Closing each record's open quote at its end keeps it from affecting the next.
            quotes[bounds[1:] - 1] = np.logical_xor.reduceat(quotes, bounds[:-1])
            marks &= ~np.logical_xor.accumulate(quotes)
        return np.diff(np.searchsorted(np.flatnonzero(marks), bounds))

    def _parse(self, plain: Mask, mark: bytes, width: int, positions: Sequence[int]) -> Block:
        edges = self._bounds[np.flatnonzero(np.diff(plain, prepend=False, append=False))]
        whole = memoryview(self._text)
        # Behind a first line, no record can lose its first bytes as a byte-order mark.
        text = b"".join([b"-\n", *(whole[a:b] for a, b in edges.reshape(-1, 2).tolist())])
        names, wanted = list(map(str, range(width))), list(map(str, positions))
        table = csv.read_csv(
            pa.BufferReader(text),
            csv.ReadOptions(
                use_threads=False, block_size=len(text) + 1, skip_rows=1, column_names=names
            ),
            csv.ParseOptions(delimiter=mark.decode(), ignore_empty_lines=False),
            csv.ConvertOptions(
                column_types=dict.fromkeys(wanted, pa.binary()), include_columns=wanted
            ),
        )
        assert len(table) == plain.sum()
        return [column.chunk(0) for column in table.combine_chunks().columns]

    def _split(self, odd: Mask, width: int, positions: Sequence[int]) -> Block:
        """A short record's other cells are empty. They are never stored, as they may be many."""
        cells, counts = [b"", MISALIGNED], []
        for record in self._records.filter(odd).to_pylist():
            split = split_record(record, self._delimiter)
            split = [] if is_misaligned(split, width) else split[:width]
            cells += split
            counts.append(len(split))
        stored, sizes = pa.array(cells, pa.binary()), np.array(counts, np.intp)
        starts = 2 + sizes.cumsum() - sizes
        return [stored.take(np.where(at < sizes, starts + at, sizes == 0)) for at in positions]


def _matching(records: Any, pattern: str) -> Mask:
    return np.array(pc.match_substring_regex(records, pattern), bool)
