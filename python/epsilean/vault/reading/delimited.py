"""CSV and its relatives. The dialect comes from the header and the schema, never from the rows."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow.compute as pc

from epsilean.errors import InputError
from epsilean.links import implements
from epsilean.tables.columns import Column, NumericColumn
from epsilean.tables.entries import ANY_ROWS, FileOptions
from epsilean.tables.header import Header, find_header
from epsilean.tables.limits import MAX_RECORD_BYTES, MAX_TITLE_ROWS
from epsilean.text import decode, trim
from epsilean.vault.reading.arrow import read_arrow
from epsilean.vault.reading.batches import Batch, Mask, Offsets
from epsilean.vault.reading.cells import CellReader, Status
from epsilean.vault.reading.lines import Endings, TextFile, cut_lines
from epsilean.vault.reading.records import (
    can_close_quote,
    holds_several_rows,
    is_misaligned,
    record_end,
    split_record,
)
from epsilean.vault.reading.source import Block, EmptyRecords, Totals, notation_of
from epsilean.vault.reading.stored import NAMED_IN_SCHEMA, StoredTable

CHUNK_BYTES = 2**21
_DELIMITERS = (b",", b";", b"\t", b"|")
_RETURN_INSIDE = re.compile(rb"\r[^\r\n]")
_FEET_AND_INCHES = re.compile(rb"""\d ?(?:'|ft) ?[\d.]+ ?\"$""")
# After a comma in free text comes a space, so this is a cell of its own, unless it is the first.
_INCHES = re.compile(rb'(\S.*\D|[^\s\d])?\d{1,3}"')
_CUT_NUMBER = re.compile(r"\d+[;\t]")
_LINE_BY_LINE = "If each line is one row, set multiline = false under [file] in the schema."


@implements(
    "records_one_line_one_row",
    "records_keep_size",
    "records_default_line",
    "records_default_added",
    "records_default_replaced",
)
class DelimitedFile(StoredTable):
    """A text file of records, of which the schema uses `columns`."""

    def __init__(
        self,
        path: Path,
        opener: Callable[..., Any],
        wanted: Sequence[str] | None,
        options: FileOptions,
        columns: Sequence[Column],
    ) -> None:
        super().__init__(path, [path], options)
        self._file, self._columns = TextFile(path, opener, options), columns
        if options.names is not None:
            self.header = Header(options.names, NAMED_IN_SCHEMA)
            usual = "\t" if ".tsv" in map(str.lower, path.suffixes) else ","
            head, delimiter, start, end = b"", (options.delimiter or usual).encode(), 0, 0
        else:
            head = self._file.head()
            rows = self._possible_headers(head, widest_only=not wanted)
            self.header, (delimiter, start, end) = find_header(rows, wanted, self._where)
        self._start, self._first_line = end, head.count(b"\n", 0, end) + 1
        self._width = len(self.header.names)
        # In a file of one column, a comma can only be part of the value, and a null is a gap.
        self._delimiter = delimiter if self._width > 1 else b""
        self.has_gaps = self._width == 1
        self.likely_decimal = "," if self._delimiter == b";" else "."
        notation = notation_of(options, self.likely_decimal)
        positions = self.header.locate([column.name for column in columns])
        self._readers = {
            at: CellReader(column, notation) for at, column in zip(positions, columns, strict=True)
        }
        if self._hides_records(head[start:end], is_header=True):
            raise self._ambiguous(head.count(b"\n", 0, start) + 1, head[start:end])

    def _blocks(self, positions: Sequence[int], rows: int, *, gaps: bool) -> Iterator[Block]:
        """Yield the cells at `positions`. Refuse the file if the number of its rows is in doubt."""
        empties = EmptyRecords(self._where, self._columns, self.header)
        totals = Totals(self._where, self._columns)
        keeps_empty, keeps_blank = self._keeps(empties, gaps=gaps)
        id_at = next((at for at in positions if at not in self._readers), None)
        endings, has_blank, is_ragged, fragment = Endings(), False, False, 0
        # Each block costs some time for each column, so a wide table takes longer chunks.
        size = CHUNK_BYTES * min(1 + len(positions) // 32, 16)
        for text, bounds, plain, crlf, line in self._records(size):
            for start in range(0, len(plain), rows):
                own = bounds[start : start + rows + 1]
                batch = Batch(text, own, self._delimiter, is_ragged, id_at)
                empty, blank = batch.without_values()
                if (kept := ~empty | np.where(blank, keeps_blank, keeps_empty)).any():
                    block = batch.cells(kept, plain[start : start + rows], self._width, positions)
                    short = batch.short & ~empty
                    if not fragment and (lost := self._unread(block, positions, kept, short)).any():
                        fragment = line + text.count(b"\n", 0, own[lost.argmax()])
                    yield block
                found = batch.like_totals()
                for at, row in zip(found, np.cumsum(~empty)[found] + empties.others, strict=True):
                    cells = split_record(text[own[at] : own[at + 1]], self._delimiter)
                    totals.see(map(decode, cells), row)
                empties.count(empty[~blank] if self._delimiter else empty)
                endings.count(crlf[start : start + rows], batch.misfits)
                is_ragged, has_blank = batch.is_ragged, has_blank or bool(blank.any())
        self._require_clear(empties, has_blank, gaps=gaps)
        totals.require_none(empties.others)
        has_crlf = endings.has_crlf or self._file.header_ends_in_crlf
        if has_crlf and endings.first_doubt and self._options.ending is None:
            raise self._file.mixed_endings(f"data row {endings.first_doubt:,}")
        if fragment and self._options.multiline is not False:
            raise InputError(
                f"Line {fragment:,} of {self._where} has too few cells, and none that can be "
                "read, so it could be a footnote or the rest of a cell. Delete it, or put quotes "
                f"around that cell. {_LINE_BY_LINE}"
            )
        is_guess = self._options.keep_empty is None and not keeps_empty
        self.skipped = empties.between + empties.at_end if is_guess else 0

    def _unread(self, block: Block, positions: Sequence[int], kept: Mask, among: Mask) -> Mask:
        """Unmark the records of `among` that have a readable cell. `block` has the kept records."""
        for at, column in zip(positions, block, strict=True):
            if among.any() and at in self._readers:
                cells = column.filter(among[kept])
                is_read = read_arrow(self._readers[at], cells)[1] < Status.EMPTY
                among[among] = ~is_read | (np.array(pc.binary_length(cells)) == 0)
        return among

    def _keeps(self, empties: EmptyRecords, *, gaps: bool) -> tuple[bool, bool]:
        """Tell whether a record of empty cells is a row, and whether a blank line is."""
        keeps = self._options.keep_empty
        if keeps is None:
            keeps = gaps or empties.are_declared
        return keeps, keeps and (self.has_gaps or (gaps and self._options.rows != ANY_ROWS))

    def _require_clear(self, empties: EmptyRecords, has_blank: bool, *, gaps: bool) -> None:
        options, (keeps_empty, keeps_blank) = self._options, self._keeps(empties, gaps=gaps)
        if options.keep_empty is not None or (gaps and options.rows):
            return
        # One empty record is as likely last as anywhere else. A run of them looks like padding.
        padded = empties.at_end > (1 if self._delimiter else 0) and not empties.are_declared
        spaced = has_blank and keeps_blank and bool(self._delimiter)
        if (padded or spaced) if keeps_empty else (empties.are_common or empties.outlast_padding):
            raise empties.refusal()

    def _records(self, size: int) -> Iterator[tuple[bytes, Offsets, Mask, Mask, int]]:
        """Yield text, its records' bounds, which are plain and end in CRLF, and its first line."""
        line, unfinished = self._first_line, b""
        for chunk in self._file.chunks(self._start, size):
            raw = unfinished + chunk
            lines, bounds, crlf = cut_lines(raw)
            if (too_long := np.diff(bounds) > MAX_RECORD_BYTES + 1).any():
                raise self._file.too_long(line + int(too_long.argmax()))
            text = lines.replace(b"\r", b" ")  # a CR that ends no line belongs to its cell
            plain, whole = Batch(text, bounds, self._delimiter).plainly_quoted(), len(crlf)
            unfinished = b""
            if self._options.multiline is not False and not plain.all():
                starts = np.flatnonzero(self._join_lines(text, bounds, plain, line))
                whole = int(starts[-1])
                unfinished = raw[bounds[whole] + crlf[:whole].sum() :]
                bounds, plain, crlf = bounds[starts], plain[starts[:-1]], crlf[starts[1:] - 1]
            if self._options.ending is None and b"\r" in lines:
                self._require_one_row_each(lines, bounds, line)
            yield text, bounds, plain, crlf, line
            line += whole
            if len(unfinished) > MAX_RECORD_BYTES:
                break
        if unfinished:
            raise self._unclosed_quote(line)

    def _require_one_row_each(self, lines: bytes, bounds: Offsets, line: int) -> None:
        returns = [found.start() for found in _RETURN_INSIDE.finditer(lines, 0, bounds[-1])]
        for after in np.unique(np.searchsorted(bounds, returns, "right")):
            start = bounds[after - 1]
            if holds_several_rows(lines[start : bounds[after]], self._delimiter, self._width):
                line += lines.count(b"\n", 0, start)
                raise self._file.mixed_endings(f"line {line:,}")

    def _join_lines(self, text: bytes, bounds: Offsets, plain: Mask, line: int) -> Mask:
        """Mark the bounds at which a record begins. The last marked ends the last whole record."""
        begins = np.ones(len(bounds), bool)
        for first in np.flatnonzero(~plain).tolist():
            if not begins[first]:
                continue
            start = int(bounds[first])
            end = record_end(text, start, start + MAX_RECORD_BYTES + 1, self._delimiter)
            if end is None:
                begins[first + 1 :] = False
                break
            if end > bounds[first + 1]:
                record = text[start:end]
                cells = split_record(record, self._delimiter)
                if len(cells) < self._width or is_misaligned(cells, self._width):
                    raise self._unclosed_quote(line + first)
                if self._hides_records(record):
                    raise self._ambiguous(line + first, record)
                begins[first + 1 : first + record.count(b"\n")] = False
            elif self._options.multiline is None and self._is_hinge(text[start:end]):
                raise self._stray_quote(line + first)
        return begins

    def _is_hinge(self, line: bytes) -> bool:
        """Tell, from a line alone, whether it must begin or end a record of several lines.

        No accepted file has such a line anywhere else. So one person's stray quote finds no partner
        in a file that is accepted without it. `Proofs/Model/Quoting.lean` has the model.
        """
        if line.count(b'"') % 2 == 0:
            return False
        if record_end(line, 0, len(line), self._delimiter) is None:
            return True
        if not can_close_quote(line, self._delimiter):
            return False
        cells = split_record(line, self._delimiter)
        if len(cells) < self._width or is_misaligned(cells, self._width):
            return True
        quoted = next((at for at, cell in enumerate(cells) if b'"' in cell), len(cells))
        return not any(self._is_telling(*pair) for pair in enumerate(cells[: quoted + 1]))

    def _is_telling(self, position: int, cell: bytes) -> bool:
        """Tell whether a cell belongs in its column, which the end of some free text would not."""
        if _FEET_AND_INCHES.search(cell) or (position and _INCHES.fullmatch(cell)):
            return True
        return position in self._readers and bool(cell.strip()) and self._fits(position, cell)

    def _fits(self, position: int, cell: bytes) -> bool:
        column, (value, status) = self._readers[position].column, self._readers[position].read(cell)
        if status == Status.READ and isinstance(column, NumericColumn):
            return column.low <= value <= column.high
        return status < Status.EMPTY

    def _hides_records(self, record: bytes, *, is_header: bool = False) -> bool:
        """Tell whether two stray quotes may have joined these lines, unless the schema says."""
        if self._options.multiline is not None or record.count(b"\n") < 2:
            return False
        lines = [line + b"\n" for line in record[:-1].split(b"\n")]
        if not is_header and not (
            self._is_hinge(lines[0])
            and self._is_hinge(lines[-1])
            and all(line.count(b'"') % 2 == 0 for line in lines[1:-1])
        ):
            return True
        first, *inner, last = (split_record(line, self._delimiter) for line in lines)
        # Free text seldom has a delimiter for each column on five lines running.
        if len(inner) > 2 and all(len(cells) == self._width for cells in (first, *inner, last)):
            return True
        # The first and the last line share the cells of a true record, so either may look whole.
        if min(len(first), len(last)) >= self._width:
            ends = [last] if is_header else [last, first]
            if all(all(self._readable(cells)) for cells in ends):
                return True
        return any(map(self._could_be_record, inner))

    def _could_be_record(self, cells: list[bytes]) -> bool:
        """A line with a cell for each column needs one readable cell. Any other needs all."""
        if len(cells) == self._width:
            return any(self._readable(cells)) or not self._readers
        has_value = any(cells[at].strip() for at in self._readers if at < len(cells))
        return has_value and all(self._readable(cells))

    def _readable(self, cells: list[bytes]) -> Iterator[bool]:
        for at in self._readers:
            yield self._fits(at, cells[at].strip(b' "') if at < len(cells) else b"")

    def _possible_headers(
        self, head: bytes, *, widest_only: bool
    ) -> Iterator[tuple[list[str], tuple[bytes, int, int]]]:
        """Yield each of the first lines, split in each way, with its delimiter and its bounds."""
        declared = [self._options.delimiter.encode()] if self._options.delimiter else []
        # One that spans lines waits for its last line, so that no row can complete a title.
        waiting, start = defaultdict(list), 0
        for number, line in enumerate(head.split(b"\n", MAX_TITLE_ROWS + 1)[:-1], start=1):
            if len(line) > MAX_RECORD_BYTES:
                raise self._file.too_long(number)
            end = start + len(line) + 1
            splits = [self._names(head, start, end, mark) for mark in (*declared, *_DELIMITERS)]
            splits.sort(key=lambda split: -_likely_width(split[0]))
            for names, place in splits[: 1 if widest_only else None]:
                waiting[end if widest_only else place[2]].append((names, place))
            yield from waiting.pop(end, [])
            start = end
        for end in sorted(waiting):
            yield from waiting[end]

    def _names(
        self, head: bytes, start: int, end: int, delimiter: bytes
    ) -> tuple[list[str], tuple[bytes, int, int]]:
        if self._options.multiline is not False:  # an unclosed quote is harmless in a title
            end = record_end(head, start, end + 2**16, delimiter) or end
        cells = split_record(head[start:end].replace(b" \n", b"\n"), delimiter)
        return [trim(decode(cell, self._file.encoding)) for cell in cells], (delimiter, start, end)

    def _unclosed_quote(self, line: int) -> InputError:
        return InputError(
            f"Line {line:,} of {self._where} has an unclosed quote, so the rows after it "
            f"cannot be told apart (a record may take {MAX_RECORD_BYTES >> 20} MiB). Close the "
            f'quote or remove it. Inside quotes, write a quote as "". {_LINE_BY_LINE}'
        )

    def _stray_quote(self, line: int) -> InputError:
        return InputError(
            f"Line {line:,} of {self._where} has a quote that closes no cell, so it could be "
            f"a row or the end of one. Remove the quote, or quote the cell. {_LINE_BY_LINE}"
        )

    def _ambiguous(self, line: int, record: bytes) -> InputError:
        last = line + record.count(b"\n") - 1
        return InputError(
            f"Lines {line:,} to {last:,} of {self._where} could be one row with a quoted "
            f"line break, or several rows with stray quotes. {_LINE_BY_LINE} If quoted cells span "
            "lines, set [file] multiline = true."
        )


def _likely_width(names: list[str]) -> int:
    """Count the cells, except those cut from between two decimal commas, as in `1,5;2,5`."""
    return len(names) - sum(bool(_CUT_NUMBER.match(name)) for name in names)
