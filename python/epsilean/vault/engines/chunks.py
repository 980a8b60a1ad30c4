"""An engine for rows that arrive in blocks, and may not fit in memory."""

from collections.abc import Iterable, Iterator, Sequence
from tempfile import TemporaryFile, gettempdir
from threading import Lock
from typing import IO

import numpy as np

from epsilean.core.arrays import IntArray
from epsilean.core.statistics import Statistic
from epsilean.errors import InputError
from epsilean.vault.engines.blocks import add_blocks


class ChunkEngine:
    """Takes every block once, and keeps those past `memory_bytes` in a nameless temporary file.

    So a file is parsed only once, and changing it meanwhile cannot change the rows under a release.
    """

    def __init__(self, blocks: Iterable[IntArray], memory_bytes: float = float("inf")) -> None:
        self._spans: list[slice] = []
        self._held: dict[int, IntArray] = {}
        self._stored: dict[int, tuple[int, tuple[int, ...], str]] = {}
        self._file: IO[bytes] | None = None
        self._lock = Lock()
        try:
            for block in filter(len, blocks):
                start = self.size()
                self._spans.append(slice(start, start + len(block)))
                memory_bytes -= block.nbytes
                if memory_bytes >= 0:
                    self._held[start] = block
                else:
                    self._store(start, block)
        except BaseException:
            self.close()
            raise

    def size(self) -> int:
        return int(self._spans[-1].stop) if self._spans else 0

    def totals(self, statistics: Sequence[Statistic]) -> list[IntArray]:
        return add_blocks(statistics, self._spans, self._load)

    def blocks(self) -> Iterator[IntArray]:
        return map(self._load, self._spans)

    def close(self) -> None:
        """Delete the temporary file."""
        if self._file is not None:
            self._file.close()

    def _store(self, start: int, block: IntArray) -> None:
        try:
            self._file = self._file or TemporaryFile(buffering=0)  # noqa: SIM115
            self._stored[start] = (self._file.tell(), block.shape, block.dtype.str)
            unwritten = memoryview(block.tobytes())
            while unwritten:
                unwritten = unwritten[self._file.write(unwritten) :]
        except OSError as error:
            raise InputError(
                f"Cannot keep the rows in a temporary file in {gettempdir()}: {error.strerror}. "
                "Set TMPDIR to a folder with two bytes free for each cell of the table."
            ) from None

    def _load(self, span: slice) -> IntArray:
        if span.start in self._held:
            return self._held[span.start]
        assert self._file is not None
        offset, shape, dtype = self._stored[span.start]
        with self._lock:
            self._file.seek(offset)
            return np.fromfile(self._file, dtype, int(np.prod(shape))).reshape(shape)
