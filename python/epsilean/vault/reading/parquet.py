"""A Parquet file, or a folder of them."""

import copy
from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from contextlib import contextmanager
from itertools import groupby
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import pyarrow as pa
from pyarrow import parquet

from epsilean.errors import InputError
from epsilean.tables.entries import FileOptions
from epsilean.tables.header import Header
from epsilean.tables.limits import MAX_INPUT_ROWS, MAX_RECORD_BYTES
from epsilean.text import printable, quoted
from epsilean.vault.reading.arrow import with_stored_type
from epsilean.vault.reading.folders import VARIED_ROWS, find_parts
from epsilean.vault.reading.source import Block
from epsilean.vault.reading.stored import StoredTable

_BATCH_BYTES, _HEAD_ROWS = 2**26, 256
_NULL_PARTITION = "__HIVE_DEFAULT_PARTITION__"


class ParquetFiles(StoredTable):
    """Files in order of name. Folders named `key=value` supply a column, as in Spark's output."""

    def __init__(self, path: Path, wanted: Sequence[str], options: FileOptions) -> None:
        self._root, self._wanted = path, wanted
        self._parts = find_parts(path) if path.is_dir() else [path]
        super().__init__(path, self._parts, options)
        self._row_groups: list[int] | None = None
        sizes = {}
        for part in reversed(self._parts):
            with _opened(part) as file:
                self.header = self._header(part, file)
                sizes[part] = file.metadata.num_rows
            self.header.locate(wanted)
        self.size: int = sum(sizes.values())
        _require_no_copies(
            {part: (sizes[part], str(self._partition(part))) for part in self._parts}
        )
        if (index := path / "_metadata").is_file():
            with _opened(index) as file:
                listed = file.metadata.num_rows
            if listed not in (0, self.size):
                raise InputError(
                    f"{printable(str(index))} lists {listed:,} rows, but the parts beside it hold "
                    f"{self.size:,}. Some may be missing, or left from an earlier write. Write the "
                    "table to a new folder, or delete _metadata if it is out of date."
                )
        if self.size > MAX_INPUT_ROWS:
            raise InputError(f"{self._where} has more than the limit of {MAX_INPUT_ROWS:,} rows.")

    def _blocks(self, positions: Sequence[int], rows: int, *, gaps: bool) -> Iterator[Block]:
        """Yield the wanted columns, which each file may hold in an order of its own."""
        for part in self._parts:
            with _opened(part) as file:
                header, constants = self._header(part, file), self._partition(part)
                names = [header.names[position] for position in header.locate(self._wanted)]
                stored = set(names) & set(file.schema_arrow.names)
                for group in self._row_groups or range(file.num_row_groups):
                    for batch in _batches(part, file, group, stored, rows):
                        yield [
                            with_stored_type(batch[name], batch.schema.field(name))
                            if name in stored
                            else pa.repeat(constants[name], len(batch))
                            for name in names
                        ]

    def pieces(self) -> list["ParquetFiles"]:
        """Return a source for each row group."""
        if self._rows not in (None, self.size):
            return []  # only a pass over the whole can hold the table to that size
        pieces = []
        for part in map(Path.absolute, self._parts):
            with _opened(part) as file:
                for group in range(file.num_row_groups):
                    piece = copy.copy(self)
                    piece._root, piece._parts = self._root.absolute(), [part]
                    piece._stamps, piece._row_groups = {part: self._stamps[part]}, [group]
                    piece.size = file.metadata.row_group(group).num_rows
                    piece._rows = None if self._rows is None else piece.size
                    pieces.append(piece)
        self.require_unchanged()
        return pieces

    def _header(self, part: Path, file: Any) -> Header:
        names = file.schema_arrow.names
        names += [key for key in self._partition(part) if key not in names]
        return Header(names, printable(str(part)))

    def _partition(self, part: Path) -> dict[str, str]:
        pairs = (folder.partition("=") for folder in part.relative_to(self._root).parts[:-1])
        return {
            unquote(key): "" if value == _NULL_PARTITION else unquote(value)
            for key, equals, value in pairs
            if equals
        }


def _require_no_copies(marks: dict[Path, Hashable]) -> None:
    """Refuse parts with equal marks and the same varied first rows. One column is tried first."""
    for width in (1, None):
        counts = Counter(marks.values())
        heads = {part: _head(part, width) for part, mark in marks.items() if counts[mark] > 1}
        marks = {part: (marks[part], digest) for part, (digest, _) in heads.items()}
    owners: dict[Hashable, Path] = {}
    for part, (_, is_varied) in heads.items():
        if is_varied and (first := owners.setdefault(marks[part], part)) != part:
            raise InputError(
                f"{printable(str(part))} and {printable(str(first))} hold the same rows, so those "
                "people would count twice. Remove the copy."
            )


def _head(part: Path, width: int | None) -> tuple[int, bool]:
    """Hash the first rows of some columns, and tell whether those rows are varied."""
    with _opened(part) as file:
        names = sorted(file.schema_arrow.names)[:width]
        batch = next(file.iter_batches(_HEAD_ROWS, columns=names, use_threads=False), None)
        texts = [column.to_string(window=_HEAD_ROWS) for column in batch.columns] if batch else []
    runs = (sum(1 for _ in groupby(text.splitlines())) for text in texts)
    return hash(tuple(texts)), any(count > VARIED_ROWS for count in runs)


def _batches(part: Path, file: Any, group: int, names: set[str], rows: int) -> Iterator[Any]:
    """Read a row group in batches of bounded size, however well its text was compressed."""
    for field in file.schema_arrow:
        if field.name in names and pa.types.is_nested(field.type):
            raise InputError(
                f"Column {quoted(field.name)} of {printable(str(part))} holds lists or records. "
                "Leave it out, or save one value to a cell."
            )
    # Asked for a column's damaged metadata, Arrow aborts the process. Reading a row raises instead.
    if next(file.iter_batches(1, [group], list(names), use_threads=False), None) is None:
        return
    stored, schema = file.metadata.row_group(group), file.schema
    used = (index for index in range(stored.num_columns) if schema.column(index).path in names)
    columns = {index: stored.column(index) for index in used}
    size = sum(_bytes_per_row(file, column, index) for index, column in columns.items())
    coded = [index for index, column in columns.items() if _is_repeated_text(column)]
    with _opened(part, metadata=file.metadata, read_dictionary=coded) as reader:
        rows = max(1, min(rows, int(_BATCH_BYTES / max(size, 1))))
        yield from reader.iter_batches(rows, [group], list(names), use_threads=False)


def _is_repeated_text(column: Any) -> bool:
    is_delta = any(encoding.startswith("DELTA") for encoding in column.encodings)
    return column.physical_type == "BYTE_ARRAY" and column.has_dictionary_page and not is_delta


def _bytes_per_row(file: Any, column: Any, index: int) -> float:
    """Estimate what a cell takes once it is unpacked. Text in a dictionary stays there."""
    if "DELTA_BYTE_ARRAY" in column.encodings:  # the stored size tells nothing
        return float(MAX_RECORD_BYTES // 4)
    stored: float = column.total_uncompressed_size / max(column.num_values, 1)
    return stored + max(file.schema.column(index).length, 1)


@contextmanager
def _opened(path: Path, **options: Any) -> Iterator[Any]:
    # Spark's timestamps would wrap around in nanoseconds, and make 1816 of the year 9999.
    options["coerce_int96_timestamp_unit"] = "us"
    try:
        # Without a buffer size, Arrow would load each row group whole.
        with parquet.ParquetFile(path, buffer_size=2**18, pre_buffer=False, **options) as file:
            yield file
    except (pa.ArrowException, OSError, UnicodeError) as error:
        raise InputError(
            f"Cannot read {printable(str(path))} as Parquet: {printable(str(error).strip('. '))}. "
            "Copy or export it again."
        ) from None
