"""A Parquet file, or a folder of them."""

import copy
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import pyarrow as pa
from pyarrow import parquet

from epsilean.errors import InputError
from epsilean.tables.header import Header
from epsilean.tables.limits import MAX_ROWS
from epsilean.text import printable
from epsilean.vault.reading.source import Block

_SUFFIXES = (".parquet", ".parq", ".pq")
_NULL_PARTITION = "__HIVE_DEFAULT_PARTITION__"


class ParquetFiles:
    """Files in order of name. Folders named `key=value` supply a column, as in Spark's output."""

    likely_decimal = "."

    def __init__(self, path: Path, wanted: Sequence[str]) -> None:
        self._root, self._wanted = path, wanted
        self._paths = _parts(path) if path.is_dir() else [path]
        self._row_groups: list[int] | None = None
        self.size = 0
        for part in reversed(self._paths):
            with _opened(part) as file:
                self.header = self._header(part, file)
                self.size += file.metadata.num_rows
            self.header.locate(wanted)
        if self.size > MAX_ROWS:
            raise InputError(
                f"There are more than the limit of {MAX_ROWS:,} rows in {printable(str(path))}."
            )

    def blocks(self, positions: Sequence[int], rows: int, *, gaps: bool) -> Iterator[Block]:
        """Yield the wanted columns, which each file may hold in an order of its own."""
        for part in self._paths:
            with _opened(part) as file:
                header, constants = self._header(part, file), self._partition(part)
                names = [header.names[position] for position in header.locate(self._wanted)]
                stored = [name for name in names if name in file.schema_arrow.names]
                for batch in file.iter_batches(rows, self._row_groups, stored, use_threads=False):
                    yield [
                        batch[name] if name in stored else pa.repeat(constants[name], len(batch))
                        for name in names
                    ]

    def pieces(self) -> Iterator["ParquetFiles"]:
        """Yield a source for each row group, in order, which another process can read."""
        for part in self._paths:
            with _opened(part) as file:
                groups = range(file.num_row_groups)
                sizes = [file.metadata.row_group(group).num_rows for group in groups]
            for group, size in enumerate(sizes):
                piece = copy.copy(self)
                piece._root, piece._paths = self._root.absolute(), [part.absolute()]
                piece._row_groups, piece.size = [group], size
                yield piece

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


def _parts(folder: Path) -> list[Path]:
    def natural_order(path: Path) -> list[str]:
        return [piece.zfill(20) for piece in re.split(r"(\d+)", path.as_posix())]

    parts = [
        path
        for path in folder.rglob("*")
        if path.suffix.lower() in _SUFFIXES
        and path.is_file()
        and not any(name.startswith(("_", ".")) for name in path.relative_to(folder).parts)
    ]
    if not parts:
        raise InputError(
            f"{printable(str(folder))} is a folder with no .parquet files. Give the path of a file."
        )
    return sorted(parts, key=natural_order)


@contextmanager
def _opened(path: Path) -> Iterator[Any]:
    try:
        # Without a buffer size, Arrow would load each row group whole.
        with parquet.ParquetFile(path, buffer_size=2**18, pre_buffer=False) as file:
            yield file
    except (pa.ArrowException, OSError, UnicodeError) as error:
        raise InputError(
            f"Cannot read {printable(str(path))} as Parquet: {printable(str(error).strip('. '))}. "
            "Copy or export it again."
        ) from None
