"""The one place where randomness enters: a stream of bytes."""

import hashlib
import os
from abc import ABC, abstractmethod
from functools import lru_cache
from typing import NoReturn

_BLOCK_BYTES = 4096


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

    def __init__(self, seed: int) -> None:
        self._seed = seed
        self._position = 0

    def read(self, count: int) -> bytes:
        first, offset = divmod(self._position, _BLOCK_BYTES)
        self._position += count
        numbers = range(first, (self._position - 1) // _BLOCK_BYTES + 1)
        return b"".join([_block(self._seed, n) for n in numbers])[offset : offset + count]

    def unread(self, count: int) -> None:
        self._position -= count


@lru_cache(maxsize=8)
def _block(seed: int, number: int) -> bytes:
    return hashlib.shake_128(f"{seed}:{number}".encode()).digest(_BLOCK_BYTES)
