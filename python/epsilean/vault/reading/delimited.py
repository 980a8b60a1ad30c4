"""CSV and its relatives, plain or compressed. The dialect comes from the header, never the rows."""

import codecs
import io
import lzma
import re
import zlib
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from epsilean.errors import InputError
from epsilean.tables.entries import FileOptions
from epsilean.tables.header import Header, find_header
from epsilean.tables.limits import MAX_RECORD_BYTES, MAX_TITLE_ROWS
from epsilean.text import LEGACY_ENCODING, decode, printable, trim, wide_encoding
from epsilean.vault.reading.cells import MISALIGNED
from epsilean.vault.reading.records import UnclosedQuote, simple_lines_pattern, split_record
from epsilean.vault.reading.source import Block

CHUNK_BYTES = 2**22
_DELIMITERS = (b",", b";", b"\t", b"|")
_BLANK = b" \t\n\x1a"
_BLANK_LINE = re.compile(b"\n[" + _BLANK + b"]*?\n")
_CUT_NUMBER = re.compile(r"\d+[;\t]")


class DelimitedFile:
    """A text file of records. `opener` opens it as bytes, decompressing if need be."""

    def __init__(
        self,
        path: Path,
        opener: Callable[..., Any],
        wanted: Sequence[str] | None,
        options: FileOptions,
    ) -> None:
        self._path, self._opener = path, opener
        self._where = printable(str(path))
        self._encoding = options.encoding or LEGACY_ENCODING
        self._has_header = options.names is None
        declared = (options.delimiter or "").encode()
        if options.names is not None:
            self.header = Header(options.names, "the names in the schema's [file] table")
            usual = b"\t" if ".tsv" in map(str.lower, path.suffixes) else b","
            delimiter, self._header_lines = declared or usual, 0
        else:
            delimiters = (declared, *_DELIMITERS) if declared else _DELIMITERS
            rows = self._possible_headers(delimiters, widest_only=not wanted)
            self.header, (delimiter, self._header_lines) = find_header(rows, wanted, self._where)
        self._width = len(self.header.names)
        # In a file of one column, a comma can only be part of the value.
        self._delimiter = delimiter if self._width > 1 else b""
        self.likely_decimal = "," if self._delimiter == b";" else "."

    def blocks(self, positions: Sequence[int], rows: int, *, gaps: bool) -> Iterator[Block]:
        """Yield the cells at `positions`. Only a file of one column has gaps."""
        for table in self._tables(positions, gaps=gaps and self._width == 1):
            for start in range(0, len(table), rows):
                yield table.slice(start, rows).columns

    def _tables(self, positions: Sequence[int], *, gaps: bool) -> Iterator[Any]:
        line, unfinished, open_gap = self._header_lines + 1, b"", 0
        for chunk in self._chunks(skip=self._header_lines):
            text, unfinished = unfinished + chunk, b""
            table = None if open_gap else self._parse_simple(text, positions)
            if table is None:
                records, unfinished = self._split(text, line)
                kept: list[list[bytes]] = []
                for record in records:
                    if record:
                        kept += [[b""]] * open_gap + [record]
                    open_gap = open_gap + 1 if gaps and not record else 0
                table = self._align(kept, positions)
            yield table
            line += text.count(b"\n") - unfinished.count(b"\n")
            if len(unfinished) > MAX_RECORD_BYTES:
                break
        if unfinished:
            raise self._unclosed_quote(line)

    def _parse_simple(self, text: bytes, positions: Sequence[int]) -> Any:
        """Parse with Arrow, unless its result could differ from that of `_split`."""
        if not self._delimiter:
            if b'"' in text or _BLANK_LINE.search(b"\n" + text):
                return None
            return pa.table({"0": pa.array(text.split(b"\n")[:-1], pa.binary())})
        if text.startswith(codecs.BOM_UTF8):
            return None
        if b'"' in text:
            pattern = simple_lines_pattern(self._delimiter)
            if not pc.match_substring_regex(pa.scalar(text, pa.binary()), pattern).as_py():
                return None
        names = [str(position) for position in range(self._width)]
        wanted = [names[position] for position in positions]
        try:
            return csv.read_csv(
                pa.BufferReader(text),
                csv.ReadOptions(column_names=names, use_threads=False, block_size=len(text) + 1),
                csv.ParseOptions(delimiter=self._delimiter.decode()),
                csv.ConvertOptions(
                    column_types=dict.fromkeys(wanted, pa.binary()), include_columns=wanted
                ),
            )
        except (pa.ArrowInvalid, UnicodeDecodeError):  # a row that is too short or too long
            return None

    def _split(self, text: bytes, line: int) -> tuple[list[list[bytes]], bytes]:
        """Return the whole records, with [] for a blank line, and any unfinished last one."""
        records, start = [], 0
        while start < len(text):
            try:
                cells, end = split_record(text, start, self._delimiter)
            except UnclosedQuote as quote:
                if quote.at_end:
                    break
                raise self._unclosed_quote(line + text.count(b"\n", 0, start)) from None
            # Two stray quotes can pair up, and swallow the rows between them.
            misshapen = len(cells) < self._width or b"".join(cells[self._width :]).strip()
            spans_lines = text.index(b"\n", start) + 1 < end
            if spans_lines and (misshapen or end - start > MAX_RECORD_BYTES + 1):
                raise self._unclosed_quote(line + text.count(b"\n", 0, start))
            blank = len(cells) == 1 and not text[start:end].strip(_BLANK)
            records.append([] if blank else cells)
            start = end
        return records, text[start:]

    def _align(self, records: list[list[bytes]], positions: Sequence[int]) -> Any:
        """Pad short records. A value beyond the last column means that cells have shifted."""
        width = self._width
        for record in records:
            if len(record) < width:
                record += [b""] * (width - len(record))
            elif len(record) > width and b"".join(record[width:]).strip():
                record[:] = [MISALIGNED] * width
        return pa.table(
            {str(at): pa.array([record[at] for record in records], pa.binary()) for at in positions}
        )

    def _possible_headers(
        self, delimiters: Sequence[bytes], *, widest_only: bool
    ) -> Iterator[tuple[list[str], tuple[bytes, int]]]:
        """Yield each of the first lines, split in each way, with the number of its last line."""
        with closing(self._chunks(skip=0, size=2**16)) as chunks:
            text, start = next(chunks, b""), 0
            for line in range(MAX_TITLE_ROWS + 1):
                if start == len(text):
                    text, start = next(chunks, b""), 0
                if not text:
                    return
                splits = [(*self._names(text, start, mark), mark) for mark in delimiters]
                splits.sort(key=lambda split: -_likely_width(split[0]))
                for names, lines, mark in splits[: 1 if widest_only else None]:
                    yield names, (mark, line + lines)
                start = text.index(b"\n", start) + 1

    def _names(self, text: bytes, start: int, delimiter: bytes) -> tuple[list[str], int]:
        try:
            cells, end = split_record(text, start, delimiter)
        except UnclosedQuote:  # harmless in a title
            end = text.index(b"\n", start) + 1
            cells = text[start:end].split(delimiter)
        return [trim(decode(cell, self._encoding)) for cell in cells], text.count(b"\n", start, end)

    def _chunks(self, skip: int, size: int | None = None) -> Generator[bytes]:
        """Yield whole lines after the first `skip`, ending in `\\n`, in an ASCII-based encoding."""
        try:
            with self._opener(self._path, "rb") as file:
                start = file.read(4)
                wide = self._wide_encoding(start)
                file.seek(len(codecs.BOM_UTF8) if start.startswith(codecs.BOM_UTF8) else 0)
                # Latin-1 passes bytes through unchanged, and the wrapper unifies line endings.
                with io.TextIOWrapper(file, wide or "latin-1", errors="replace") as lines:
                    for _ in range(skip):
                        lines.readline(MAX_RECORD_BYTES + 1)
                    line = skip + 1
                    while text := lines.read(size or CHUNK_BYTES):
                        text += lines.readline(MAX_RECORD_BYTES + 1)
                        chunk = text.encode("utf-8" if wide else "latin-1")
                        chunk += b"" if chunk.endswith(b"\n") else b"\n"
                        line = self._require_short_lines(chunk, line)
                        yield chunk
        except (OSError, EOFError, UnicodeError, zlib.error, lzma.LZMAError) as error:
            raise InputError(
                f"Cannot read {self._where}: {printable(str(error))}. "
                "It may be damaged or cut short. Copy or export it again."
            ) from None

    def _wide_encoding(self, start: bytes) -> str | None:
        """Without a header the first bytes are someone's row, so they may not choose it."""
        if self._has_header:
            return wide_encoding(start)
        if codecs.lookup(self._encoding).name.startswith(("utf-16", "utf-32")):
            return self._encoding
        if start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
            raise InputError(
                f"{self._where} has no header, and starts as UTF-16 does. If it is that, add "
                'encoding = "utf-16" under [file] in the schema.'
            )
        return None

    def _require_short_lines(self, chunk: bytes, line: int) -> int:
        """Return the number of the line after the chunk."""
        ends = np.flatnonzero(np.frombuffer(chunk, np.uint8) == ord("\n"))
        too_long = np.diff(ends, prepend=-1) > MAX_RECORD_BYTES + 1
        if too_long.any():
            raise InputError(
                f"Line {line + too_long.argmax():,} of {self._where} is longer than the limit of "
                f"{MAX_RECORD_BYTES >> 20} MiB. Check that it is a table, with a row on each line."
            )
        return line + len(ends)

    def _unclosed_quote(self, line: int) -> InputError:
        return InputError(
            f"Line {line:,} of {self._where} has an unclosed quote, so the rows after it cannot be "
            f"told apart (a record may take {MAX_RECORD_BYTES >> 20} MiB). Close the quote or "
            'remove it. Inside quotes, write a quote as "".'
        )


def _likely_width(names: list[str]) -> int:
    """Count the cells, except those cut from between two decimal commas, as in `1,5;2,5`."""
    return len(names) - sum(bool(_CUT_NUMBER.match(name)) for name in names)
