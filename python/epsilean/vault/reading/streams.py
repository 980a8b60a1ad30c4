"""Reads bzip2 and xz. Python's own readers stop silently at a later stream that is damaged."""

import io
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

_READ_BYTES = 2**16


def open_streams(decompressor: Callable[[], Any], path: Path, mode: str) -> io.BufferedReader:
    """Open a file of compressed streams, end to end, as parallel compressors write them."""
    return io.BufferedReader(_Streams(decompressor, path.open(mode, buffering=0)))


class _Streams(io.RawIOBase):
    def __init__(self, decompressor: Callable[[], Any], file: Any) -> None:
        self._decompressor, self._stream, self._file = decompressor, decompressor(), file

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        text = b""
        while not text:
            packed = b""
            if self._stream.eof:
                # Zero bytes may pad a stream. Anything else must begin another.
                if not (packed := next(filter(None, self._after_stream()), b"")):
                    return 0
                self._stream = self._decompressor()
            elif self._stream.needs_input and not (packed := self._file.read(_READ_BYTES)):
                raise EOFError("it ends in the middle of a compressed stream")
            text = self._stream.decompress(packed, len(buffer))
        buffer[: len(text)] = text
        return len(text)

    def close(self) -> None:
        self._file.close()
        super().close()

    def _after_stream(self) -> Iterator[bytes]:
        yield self._stream.unused_data.lstrip(b"\0")
        while packed := self._file.read(_READ_BYTES):
            yield packed.lstrip(b"\0")
