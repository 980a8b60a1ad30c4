"""CSV and its relatives. The dialect comes from the header and the schema, never from the rows."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from epsilean.errors import InputError
from epsilean.links import implements
from epsilean.tables.columns import Column
from epsilean.tables.entries import FileOptions
from epsilean.tables.header import Header, find_header
from epsilean.tables.limits import MAX_RECORD_BYTES, MAX_TITLE_ROWS
from epsilean.text import decode, trim
from epsilean.vault.reading.batches import Batch, Mask, Offsets
from epsilean.vault.reading.cells import CellReader, Status
from epsilean.vault.reading.lines import TextFile
from epsilean.vault.reading.records import is_misaligned, record_end, split_record
from epsilean.vault.reading.source import Block, accepts_empty, notation_of

CHUNK_BYTES = 2**21
_DELIMITERS = (b",", b";", b"\t", b"|")
_ROWS_RUN_TOGETHER = 10
_CUT_NUMBER = re.compile(r"\d+[;\t]")
_LINE_BY_LINE = "If each line is one row, set multiline = false under [file] in the schema."


@implements("records_one_line_one_row", "records_keep_size")
class DelimitedFile:
    """A text file of records, of which the schema uses `columns`."""

    def __init__(
        self,
        path: Path,
        opener: Callable[..., Any],
        wanted: Sequence[str] | None,
        options: FileOptions,
        columns: Sequence[Column],
    ) -> None:
        self._file, self._options = TextFile(path, opener, options), options
        self.notes: list[str] = []
        if options.names is not None:
            self.header = Header(options.names, "the names in the schema's [file] table")
            usual = "\t" if ".tsv" in map(str.lower, path.suffixes) else ","
            head, delimiter, start, end = b"", (options.delimiter or usual).encode(), 0, 0
        else:
            head = self._file.head()
            rows = self._possible_headers(head, widest_only=not wanted)
            self.header, (delimiter, start, end) = find_header(rows, wanted, self._file.where)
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
        self._nulls_are_rows = all(map(accepts_empty, columns))
        if self._hides_records(head[start:end], is_header=True):
            raise self._ambiguous(head.count(b"\n", 0, start) + 1, head[start:end])

    def blocks(self, positions: Sequence[int], rows: int, *, gaps: bool) -> Iterator[Block]:
        """Yield the cells at `positions`. Blank lines are skipped, unless they can be nulls."""
        blanks_are_rows = self.has_gaps and (gaps or self._nulls_are_rows)
        ends_blank = is_ragged = False
        self.notes, most_cells = [], 0
        # Each block costs some time for each column, so a wide table takes longer chunks.
        for text, bounds, plain in self._records(CHUNK_BYTES * min(1 + len(positions) // 32, 16)):
            for start in range(0, len(plain), rows):
                batch = Batch(text, bounds[start : start + rows + 1], self._delimiter, is_ragged)
                blank = batch.blank()
                kept, ends_blank = ~blank | blanks_are_rows, blank[-1]
                if kept.any():
                    yield batch.cells(kept, plain[start : start + rows], self._width, positions)
                is_ragged, most_cells = batch.is_ragged, max(most_cells, batch.most_cells)
        if most_cells > _ROWS_RUN_TOGETHER * self._width:
            self.notes.append(
                f"A line of {self._file.where} has {most_cells:,} cells for {self._width:,} "
                "columns, and was read as one damaged row. If it holds many rows, they are lost: "
                "save the file with the header's line ending on every line."
            )
        if ends_blank and blanks_are_rows and not (self._nulls_are_rows or self._options.rows):
            self.notes.append(
                f"{self._file.where} has one column and ends in empty lines, so its number of rows "
                "cannot be told. Each was counted as a row. If they are not rows, delete them, or "
                "give the public number in the schema: [file] rows."
            )

    def _records(self, size: int) -> Iterator[tuple[bytes, Offsets, Mask]]:
        """Yield text, the bounds of its whole records, and which of those are plainly quoted."""
        line, unfinished = self._first_line, b""
        for chunk in self._file.chunks(self._start, size):
            text = unfinished + chunk
            bounds = np.append(0, np.flatnonzero(np.frombuffer(text, np.uint8) == ord("\n")) + 1)
            if (too_long := np.diff(bounds) > MAX_RECORD_BYTES + 1).any():
                raise self._file.too_long(line + int(too_long.argmax()))
            plain = Batch(text, bounds, self._delimiter).plainly_quoted()
            if self._options.multiline is not False:
                begins = self._join_lines(text, bounds, plain, line)
                line += int(np.flatnonzero(begins)[-1])
                bounds, plain = bounds[begins], plain[begins[:-1]][: begins.sum() - 1]
            else:
                line += len(plain)
            unfinished = text[bounds[-1] :]
            yield text, bounds, plain
            if len(unfinished) > MAX_RECORD_BYTES:
                break
        if unfinished:
            raise self._unclosed_quote(line)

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
        return begins

    def _hides_records(self, record: bytes, *, is_header: bool = False) -> bool:
        """Tell whether two stray quotes may have joined these lines, unless the schema says."""
        if self._options.multiline is not None or record.count(b"\n") < 2:
            return False
        first, *inner, last = (
            split_record(line + b"\n", self._delimiter) for line in record[:-1].split(b"\n")
        )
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
        for at, reader in self._readers.items():
            cell = cells[at].strip(b' "') if at < len(cells) else b""
            yield reader.read(cell)[1] < Status.EMPTY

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
            f"Line {line:,} of {self._file.where} has an unclosed quote, so the rows after it "
            f"cannot be told apart (a record may take {MAX_RECORD_BYTES >> 20} MiB). Close the "
            f'quote or remove it. Inside quotes, write a quote as "". {_LINE_BY_LINE}'
        )

    def _ambiguous(self, line: int, record: bytes) -> InputError:
        last = line + record.count(b"\n") - 1
        return InputError(
            f"Lines {line:,} to {last:,} of {self._file.where} could be one row with a quoted "
            f"line break, or several rows with stray quotes. {_LINE_BY_LINE} If quoted cells span "
            "lines, set [file] multiline = true."
        )


def _likely_width(names: list[str]) -> int:
    """Count the cells, except those cut from between two decimal commas, as in `1,5;2,5`."""
    return len(names) - sum(bool(_CUT_NUMBER.match(name)) for name in names)
