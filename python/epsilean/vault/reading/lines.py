"""Opens a text file as lines. The header and the schema alone decide the ending and encoding."""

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
from numpy.typing import NDArray

from epsilean.errors import InputError
from epsilean.tables.entries import FileOptions
from epsilean.tables.limits import MAX_HEAD_BYTES, MAX_RECORD_BYTES
from epsilean.text import LEGACY_ENCODING, printable, wide_encoding

_SWAP_ENDINGS = bytes.maketrans(b"\r\n", b"\n\r")


class TextFile:
    """Bytes in an encoding that extends ASCII. `opener` decompresses them, if need be."""

    def __init__(self, path: Path, opener: Callable[..., Any], options: FileOptions) -> None:
        self._path, self._opener = path, opener
        self._has_header, self._declared = options.names is None, options.ending
        self.encoding = options.encoding or LEGACY_ENCODING
        self.where = printable(str(path))
        self.header_ends_in_crlf = False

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

        If lines end in a lone CR, then CR and LF trade places. A line over the limit may be cut.
        """
        with closing(self._pieces(max(size, MAX_HEAD_BYTES))) as pieces:
            first, rest = next(pieces, b""), b""
            ending = self._ending(first[:start])
            for piece in chain([first[start:]], pieces):
                for at in range(0, len(piece), size):
                    text = piece[at : at + size]
                    if ending == "cr":
                        text = text.translate(_SWAP_ENDINGS)
                    elif ending == "crlf":
                        text = re.sub(rb"(?<!\r)\n", b" ", rest[-1:] + text)[len(rest[-1:]) :]
                    if cut := text.rfind(b"\n") + 1:
                        yield rest + memoryview(text)[:cut]
                        rest = b""
                    rest += text[cut:]
                    if len(rest) > MAX_RECORD_BYTES + 1:
                        yield rest + b" \n"
        if rest:
            yield rest + b"\n"

    def too_long(self, line: int) -> InputError:
        return InputError(
            f"Line {line:,} of {self.where} is longer than the limit of {MAX_RECORD_BYTES >> 20} "
            "MiB. Check that it is a table, and that no rows have another line ending."
        )

    def mixed_endings(self, place: str) -> InputError:
        return InputError(
            f"{self.where} has another line ending at {place}, so its rows cannot be told apart. "
            "Save it with the same ending on every line, or say which one ends a row under [file] "
            'in the schema: ending = "crlf", ending = "lf" or ending = "cr".'
        )

    def _ending(self, header: bytes) -> str:
        self.header_ends_in_crlf = header.endswith(b"\r\n")
        if self._declared is None:
            return "cr" if header.endswith(b"\r") else "lf"
        if header and not header.endswith(
            {"lf": b"\n", "crlf": b"\r\n", "cr": b"\r"}[self._declared]
        ):
            raise self.mixed_endings("its header")
        return self._declared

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
        """Return UTF-16, UTF-32 or None. Without a header, only the schema may decide."""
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


class Endings:
    """Finds the first bare LF that could be part of a cell: one beside a record that misfits."""

    def __init__(self) -> None:
        self.has_crlf, self.first_doubt = False, 0
        self._records, self._last_is_bare, self._last_misfits = 0, False, False

    def count(self, crlf: NDArray[np.bool_], misfits: NDArray[np.bool_]) -> None:
        bare, misfits = np.append(self._last_is_bare, ~crlf), np.append(self._last_misfits, misfits)
        if not self.first_doubt and (cuts := bare[:-1] & (misfits[:-1] | misfits[1:])).any():
            self.first_doubt = self._records + int(cuts.argmax())
        self.has_crlf |= bool(crlf.any())
        self._records += len(crlf)
        self._last_is_bare, self._last_misfits = bare[-1], misfits[-1]


def cut_lines(raw: bytes) -> tuple[bytes, NDArray[np.intp], NDArray[np.bool_]]:
    """Return the text with LF for each CRLF, the bounds of its lines, and which ended in CRLF."""
    codes = np.frombuffer(raw, np.uint8)
    bounds = np.append(0, np.flatnonzero(codes == ord("\n")) + 1)
    if b"\r" not in raw:
        return raw, bounds, np.zeros(len(bounds) - 1, bool)
    crlf = codes[bounds[1:] - 2] == ord("\r")
    bounds[1:] -= crlf.cumsum()
    text = raw.replace(b"\r", b"")  # much the faster, and right unless a CR stands alone
    return text if len(text) == bounds[-1] else raw.replace(b"\r\n", b"\n"), bounds, crlf
