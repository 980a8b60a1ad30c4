"""The one place where randomness enters: a stream of bytes."""

import hashlib
import os
from abc import ABC, abstractmethod
from typing import NoReturn


class ByteSource(ABC):
    """One continuous stream of independent, uniform bytes."""

    private: bool
    """False when the stream can be reproduced, so that its noise protects nobody."""

    @staticmethod
    def system() -> "ByteSource":
        """Return the operating system's generator."""
        return _SystemBytes()

    @staticmethod
    def seeded(seed: int) -> "ByteSource":
        """Return a reproducible stream, for tests and experiments. It is not private."""
        return _SeededBytes(seed)

    @abstractmethod
    def read(self, count: int) -> bytes:
        """Return the next `count` bytes."""

    @abstractmethod
    def unread(self, count: int) -> None:
        """Give back the last `count` bytes, which were fetched ahead and never looked at."""

    def __reduce__(self) -> NoReturn:
        raise TypeError("A source of random bytes cannot be pickled or copied; open a new one.")


class _SystemBytes(ByteSource):
    """Keeps no buffer and no state, so that a fork or a thread has nothing to repeat."""

    private = True

    def read(self, count: int) -> bytes:
        return os.urandom(count)

    def unread(self, count: int) -> None:
        """Forget them: fresh bytes are as good as ones that nobody has looked at."""


class _SeededBytes(ByteSource):
    """SHAKE-128 in counter mode, which gives the same stream on every platform and version."""

    private = False
    _BLOCK_BYTES = 4096

    def __init__(self, seed: int) -> None:
        self._seed = seed
        self._position = 0
        self._cached = (-1, b"")

    def read(self, count: int) -> bytes:
        pieces = []
        while count > 0:
            number, offset = divmod(self._position, self._BLOCK_BYTES)
            piece = self._block(number)[offset : offset + count]
            pieces.append(piece)
            self._position += len(piece)
            count -= len(piece)
        return b"".join(pieces)

    def unread(self, count: int) -> None:
        self._position -= count

    def _block(self, number: int) -> bytes:
        if self._cached[0] != number:
            label = f"{self._seed}:{number}".encode()
            self._cached = (number, hashlib.shake_128(label).digest(self._BLOCK_BYTES))
        return self._cached[1]
