"""Opens a text file as lines. Only its header says how they end, and how they are encoded."""

import codecs
import lzma
import re
import zlib
from collections.abc import Callable, Generator, Iterator
from contextlib import closing
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from epsilean.errors import InputError
from epsilean.tables.entries import FileOptions
from epsilean.tables.limits import MAX_HEAD_BYTES, MAX_RECORD_BYTES
from epsilean.text import LEGACY_ENCODING, printable, wide_encoding

_SWAP_ENDINGS = bytes.maketrans(b"\r\n", b"\n\r")
_RETURN_INSIDE = re.compile(rb"[^\r]\r++[^\r]")


class TextFile:
    """Bytes in an encoding that extends ASCII. `opener` decompresses them, if need be."""

    def __init__(self, path: Path, opener: Callable[..., Any], options: FileOptions) -> None:
        self._path, self._opener = path, opener
        self._has_header = options.names is None
        self.encoding = options.encoding or LEGACY_ENCODING
        self.where = printable(str(path))

    def head(self) -> bytes:
        """Return the first whole lines, with each byte in its place, and any ending as LF."""
        with closing(self._pieces(MAX_HEAD_BYTES)) as pieces:
            head = next(pieces, b"")
            ended = len(head) < MAX_HEAD_BYTES and not next(pieces, b"")
        # An archive's first bytes would pass for a column's name, and hold the data's exact size.
        if re.match(rb"[^\0\r\n]*+\0", head):
            raise InputError(
                f"{self.where} is not a table in plain text. If it is an archive, unpack it. "
                "Otherwise save it as CSV in UTF-8, as Parquet or as .xlsx."
            )
        if b"\r" in head:
            head = head.replace(b"\r\r\n", b"  \n").replace(b"\r\n", b" \n").replace(b"\r", b"\n")
        if ended:
            return head + b"\n"
        if b"\n" not in head:
            raise self.too_long(1)
        return head[: head.rindex(b"\n") + 1]

    def chunks(self, start: int, size: int) -> Iterator[bytes]:
        """Yield the lines after a header that ends at `start` in `head`, each ending in LF.

        If the header ends in a lone CR, so does each line. Otherwise LF or CRLF ends one. A line
        over the limit may be cut short.
        """
        with closing(self._pieces(max(size, MAX_HEAD_BYTES))) as pieces:
            first = next(pieces, b"")
            ending = first[max(start - 2, 0) : start]
            rest, single = b"", True
            for piece in chain([first[start:]], pieces):
                for at in range(0, len(piece), size):
                    text = piece[at : at + size]
                    text = text.translate(_SWAP_ENDINGS) if ending.endswith(b"\r") else text
                    if cut := text.rfind(b"\n") + 1:
                        yield _without_returns(rest + memoryview(text)[:cut])
                        rest, single = b"", False
                    rest += text[cut:]
                    if len(rest) > MAX_RECORD_BYTES + 1:
                        self._require_one_ending(rest)
                        yield _without_returns(rest + b" \n")
        # A CRLF could be a header's CR and a row's LF, and no header settles nothing.
        if single or ending in (b"\r\n", b""):
            self._require_one_ending(rest)
        if rest:
            yield _without_returns(rest + b"\n")

    def too_long(self, line: int) -> InputError:
        return InputError(
            f"Line {line:,} of {self.where} is longer than the limit of "
            f"{MAX_RECORD_BYTES >> 20} MiB. Check that it is a table, with a row on each line."
        )

    def _require_one_ending(self, unended: bytes) -> None:
        if _RETURN_INSIDE.search(unended):
            cause = "than its header has" if self._has_header else "than LF, and it has no header"
            raise InputError(
                f"The rows of {self.where} seem to have another line ending {cause}. "
                "Save it with LF or CRLF at the end of every line, the last included."
            )

    def _pieces(self, size: int) -> Generator[bytes]:
        try:
            with self._opener(self._path, "rb") as file:
                start = file.read(size)
                later = iter(partial(file.read, size), b"")
                pieces: Iterator[bytes] = chain([start.removeprefix(codecs.BOM_UTF8)], later)
                if wide := self._wide_encoding(start):
                    pieces = map(str.encode, codecs.iterdecode(pieces, wide, "replace"))
                yield from pieces
        except (OSError, EOFError, UnicodeError, zlib.error, lzma.LZMAError) as error:
            raise InputError(
                f"Cannot read {self.where}: {printable(str(error))}. "
                "It may be damaged or cut short. Copy or export it again."
            ) from None

    def _wide_encoding(self, start: bytes) -> str | None:
        """Without a header the first bytes are someone's row, so they may not choose it."""
        if self._has_header:
            return wide_encoding(start)
        if codecs.lookup(self.encoding).name.startswith(("utf-16", "utf-32")):
            return self.encoding
        if start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
            raise InputError(
                f"{self.where} has no header, and starts as UTF-16 does. If it is that, add "
                'encoding = "utf-16" under [file] in the schema.'
            )
        return None


def _without_returns(lines: bytes) -> bytes:
    """Drop a CR that precedes an LF. Any other belongs to its cell, where it reads as a space."""
    if b"\r" not in lines:
        return lines
    text = np.frombuffer(lines, np.uint8).copy()
    returns = np.flatnonzero(text == ord("\r"))
    text[returns[text[returns + 1] != ord("\n")]] = ord(" ")
    return text.tobytes().replace(b"\r", b"")
