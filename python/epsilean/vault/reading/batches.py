"""Splits many records at once, each into the cells that `records.split_record` gives it.

Arrow parses the plain records, on which every parser agrees. Only the others are split in Python.
"""

from codecs import BOM_UTF8
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from pyarrow import csv

from epsilean.vault.reading.cells import MISALIGNED
from epsilean.vault.reading.records import BLANKS, is_misaligned, plain_line_pattern, split_record
from epsilean.vault.reading.source import TOTAL_LABEL, Block

Mask = NDArray[np.bool_]
Offsets = NDArray[np.intp]


class Batch:
    """Records of `text`. Number `i` runs from `bounds[i]` to `bounds[i + 1]`.

    Cells are counted only if `is_ragged`, which is set when Arrow meets a row of another width.
    `cells` marks in `misfits` the kept records that are short or misaligned, and in `short` the
    former. `id_at` is the position of the IDs. A record whose ID may have moved is misaligned.
    """

    def __init__(
        self,
        text: bytes,
        bounds: Offsets,
        delimiter: bytes,
        is_ragged: bool = False,
        id_at: int | None = None,
    ) -> None:
        self.is_ragged, self.misfits = is_ragged, np.zeros(len(bounds) - 1, bool)
        self.short, self._id_at = self.misfits.copy(), id_at
        self._text, self._bounds, self._delimiter = text, bounds, delimiter
        buffers = [None, pa.py_buffer(bounds.astype(np.int32)), pa.py_buffer(text)]
        self._records = pa.Array.from_buffers(pa.binary(), len(bounds) - 1, buffers)

    def plainly_quoted(self) -> Mask:
        """Mark the lines whose quotes, if any, wrap whole cells. Arrow mishandles NUL as well."""
        pattern, plain = plain_line_pattern(self._delimiter), np.ones(len(self._records), bool)
        if b"\0" in self._text:
            return _matching(self._records, pattern)
        if b'"' in self._text:
            quotes = self._find(b'"')
            if len(quotes) > len(plain):
                return _matching(self._records, pattern)
            quoted = np.unique(np.searchsorted(self._bounds, quotes, "right") - 1)
            plain[quoted] = _matching(self._records.take(quoted), pattern)
        return plain

    def without_values(self) -> tuple[Mask, Mask]:
        """Mark the records of only blanks and delimiters, and those of only blanks."""
        firsts = np.frombuffer(self._text, np.uint8)[self._bounds[:-1]]
        empty: Mask = (firsts <= ord(" ")) | (firsts == ord(self._delimiter or " "))
        masks = []
        for allowed in (BLANKS + self._delimiter, BLANKS.replace(self._delimiter, b"")):
            if empty.any():
                pattern = f"\\A{_any_of(allowed)}*\\n\\z"
                empty[empty] = _matching(self._records.filter(empty), pattern)
            masks.append(empty.copy())
        return masks[0], masks[1]

    def like_totals(self) -> Offsets:
        """Find the records that start as a row of totals does."""
        before = b' \t"' + self._delimiter
        firsts = np.frombuffer(self._text, np.uint8)[self._bounds[:-1]]
        found = np.flatnonzero(np.isin(firsts, list(before + b"GSTgst"), kind="table"))
        pattern = f"(?i)\\A{_any_of(before)}*{TOTAL_LABEL}(\\n|{_any_of(before)})"
        # Converting between NumPy and Arrow imports pandas, which a clean file should not wait for.
        indices = pa.Array.from_buffers(pa.int64(), len(found), [None, pa.py_buffer(found)])
        matched = pc.match_substring_regex(self._records.take(indices), pattern)
        return found[np.array(pc.indices_nonzero(matched).to_pylist(), np.intp)]

    def cells(self, kept: Mask, plain: Mask, width: int, positions: Sequence[int]) -> Block:
        """Return the cells at `positions` of the kept records. `plain` is `plainly_quoted`."""
        # Arrow needs a delimiter even for one column. A record that holds this one is ragged.
        mark, plain = self._delimiter or b"\x1f", kept & plain
        if self.is_ragged:
            plain &= self._count_outside_quotes(mark, plain) == width - 1
        odd = kept & ~plain
        if not plain.any():
            return self._split(odd, width, positions)
        try:
            columns = self._parse(plain, mark, width, positions)
        except (pa.ArrowInvalid, UnicodeDecodeError):
            assert not self.is_ragged
            self.is_ragged = True
            return self.cells(kept, plain, width, positions)
        if not odd.any():
            return columns
        return _interleave(columns, self._split(odd, width, positions), odd[kept])

    def _find(self, byte: bytes) -> Offsets:
        start, stop = self._bounds[[0, -1]]
        found = np.flatnonzero(np.frombuffer(self._text, np.uint8)[start:stop] == byte[0])
        return found + start if start else found

    def _count_outside_quotes(self, mark: bytes, plain: Mask) -> Offsets:
        """Count the marks of each plainly quoted record, whose quotes come in pairs."""
        marks = self._find(mark)
        counts: Offsets = np.diff(np.searchsorted(marks, self._bounds))
        if b'"' not in self._text:
            return counts
        quotes = self._find(b'"')
        owners = np.searchsorted(self._bounds, quotes, "right") - 1
        before = np.searchsorted(marks, quotes[plain[owners]])
        np.subtract.at(counts, owners[plain[owners]][::2], before[1::2] - before[::2])
        return counts

    def _parse(self, plain: Mask, mark: bytes, width: int, positions: Sequence[int]) -> Block:
        edges = self._bounds[np.flatnonzero(np.diff(plain, prepend=False, append=False))]
        runs = [memoryview(self._text)[a:b] for a, b in edges.reshape(-1, 2).tolist()]
        if bytes(runs[0][:3]) == BOM_UTF8:  # Arrow drops one, but this belongs to a record
            runs.insert(0, memoryview(BOM_UTF8))
        text = b"".join(runs) if runs[1:] else runs[0]
        names, wanted = list(map(str, range(width))), list(map(str, positions))
        table = csv.read_csv(
            pa.BufferReader(text),
            csv.ReadOptions(use_threads=False, block_size=len(text) + 1, column_names=names),
            csv.ParseOptions(delimiter=mark.decode(), ignore_empty_lines=False),
            csv.ConvertOptions(
                column_types=dict.fromkeys(wanted, pa.binary()), include_columns=wanted
            ),
        )
        assert len(table) == plain.sum()
        return [column.chunk(0) for column in table.combine_chunks().columns]

    def _split(self, odd: Mask, width: int, positions: Sequence[int]) -> Block:
        """Split the odd records in Python. The empty cells of a short record are not stored."""
        cells, counts = [b"", MISALIGNED], []
        for record in self._records.filter(odd).to_pylist():
            split = split_record(record, self._delimiter)
            # No extra delimiter moves the first cell, but a line break can put any text there.
            moves_id = (
                bool(self._id_at)
                if len(split) > width
                else len(split) < width and self._id_at is not None
            )
            if moves_id or is_misaligned(split, width):
                split = []
            cells += split[:width]
            counts.append(min(len(split), width))
        stored, sizes = pa.array(cells, pa.binary()), np.array(counts, np.intp)
        self.misfits[odd], self.short[odd] = sizes < width, (sizes > 0) & (sizes < width)
        starts = 2 + sizes.cumsum() - sizes
        beyond, longest = stored.take((sizes == 0).astype(np.intp)), sizes.max()
        return [
            stored.take(np.where(at < sizes, starts + at, sizes == 0)) if at < longest else beyond
            for at in positions
        ]


def _interleave(plain: Block, odd: Block, is_odd: Mask) -> Block:
    """Put the odd rows back in their places: by copying whole runs if they are few."""
    places, pairs = np.flatnonzero(is_odd), zip(plain, odd, strict=True)
    if len(places) > len(is_odd) // 256:
        order = np.argsort(np.argsort(is_odd, stable=True))
        return [pa.concat_arrays(pair).take(order) for pair in pairs]
    runs = list(enumerate(pairwise([0, *(places - np.arange(len(places))), len(is_odd)])))
    return [
        pa.concat_arrays([part for i, (a, b) in runs for part in (usual[a:b], rare[i : i + 1])])
        for usual, rare in pairs
    ]


def _any_of(allowed: bytes) -> str:
    return "[" + "".join(f"\\x{byte:02x}" for byte in allowed) + "]"


def _matching(records: Any, pattern: str) -> Mask:
    return np.array(pc.match_substring_regex(records, pattern), bool)
