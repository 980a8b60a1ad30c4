"""What holds for a table in any kind of file: it does not change, and has its declared size."""

import platform
from abc import abstractmethod
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from epsilean.errors import InputError
from epsilean.tables.entries import ANY_ROWS, FileOptions
from epsilean.text import printable
from epsilean.vault.reading.source import Block, RecordSource

NAMED_IN_SCHEMA = "the names in the schema's [file] table"


class StoredTable(RecordSource):
    """A file, or the `parts` of a folder, as they were when it was opened."""

    has_gaps = False
    """Whether a row without values may leave no trace."""

    def __init__(self, path: Path, parts: Sequence[Path], options: FileOptions) -> None:
        self._where, self._options, self._machine = printable(str(path)), options, platform.node()
        self._rows = None if options.rows == ANY_ROWS else options.rows
        self._stamps = {part.absolute(): _stamp(part) for part in parts}

    @abstractmethod
    def _blocks(self, positions: Sequence[int], rows: int, *, gaps: bool) -> Iterator[Block]: ...

    def blocks(self, positions: Sequence[int], rows: int, *, gaps: bool) -> Iterator[Block]:
        blocks = self._blocks(positions, rows, gaps=gaps)
        if self._rows is not None and gaps:
            blocks = self._exactly(self._rows, blocks, len(positions), rows)
        try:
            yield from blocks
        except InputError:
            self.require_unchanged()  # that would be the true cause
            raise
        self.require_unchanged()

    def require_unchanged(self) -> None:
        """Refuse a file that was written, replaced or removed since it was opened."""
        # Another machine may have its own copy, which shares only the size.
        known = None if platform.node() == self._machine else 1
        for path, stamp in self._stamps.items():
            if _stamp(path)[:known] != stamp[:known]:
                raise InputError(
                    f"{printable(str(path))} changed while it was being read, so rows may have "
                    "been lost or counted twice. Wait until it is complete, or use a copy."
                )

    def _exactly(
        self, size: int, blocks: Iterator[Block], width: int, rows: int
    ) -> Iterator[Block]:
        """Drop empty rows past `size`, and restore those that the format may have left out."""
        left = size
        for block in blocks:
            if not all(_is_empty(column[left:]) for column in block):
                raise self._wrong_size("more")
            if left:
                yield [column[:left] for column in block]
            left = max(left - len(block[0]), 0)
        if left and not self.has_gaps:
            raise self._wrong_size(f"{size - left:,}")
        for start in range(0, left, rows):
            yield [np.full(min(rows, left - start), None)] * width

    def _wrong_size(self, found: str) -> InputError:
        return InputError(
            f"The schema has [file] rows = {self._rows}, but {self._where} has {found}. "
            "Correct the number, or check that the file is whole."
        )


def _stamp(path: Path) -> tuple[int, ...]:
    try:
        found = path.stat()
    except (OSError, ValueError):
        return ()
    return found.st_size, found.st_mtime_ns, found.st_ctime_ns, found.st_ino


def _is_empty(cells: Any) -> bool:
    values = cells.tolist() if isinstance(cells, np.ndarray) else cells.unique().to_pylist()
    return all(v is None or (isinstance(v, bytes | str) and not v.strip()) for v in values)
