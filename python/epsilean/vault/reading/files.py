"""Tells what kind of file a path holds, by its first bytes and not by its name."""

import bz2
import gzip
import lzma
import re
import stat
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from epsilean.errors import InputError
from epsilean.tables.columns import Column
from epsilean.tables.entries import FileOptions
from epsilean.text import cannot_open, printable
from epsilean.vault.reading.delimited import DelimitedFile
from epsilean.vault.reading.parquet import ParquetFiles
from epsilean.vault.reading.stored import StoredTable
from epsilean.vault.reading.streams import open_streams

_DECOMPRESSORS: dict[bytes, Callable[..., Any]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh[1-9](1AY&SY|\x17rE8P)": partial(open_streams, bz2.BZ2Decompressor),
    b"\xfd7zXZ": partial(open_streams, lzma.LZMADecompressor),
}
_UNSUPPORTED = {
    b"\xd0\xcf\x11\xe0": "an old or password-protected Excel file",
    b"\x28\xb5\x2f\xfd": "compressed with zstd",
    b"%PDF-": "a PDF",
    b"SQLite format": "an SQLite database",
    b"\x93NUMPY": "a NumPy file",
    b"ARROW1": "an Arrow file",
    b"$FL2": "an SPSS file",
    b"<stata_dta>": "a Stata file",
}
_JSON = re.compile(rb'\s*(\{\s*["}]|\[\s*[\[{"])')


def open_file(
    path: Path, wanted: Sequence[str] | None, options: FileOptions, columns: Sequence[Column] = ()
) -> StoredTable:
    """Open a file, or a folder of Parquet files, and find its header as `find_header` does."""
    try:
        mode = path.stat().st_mode
        start = b""
        if stat.S_ISREG(mode):
            with path.open("rb") as file:
                start = file.read(4096)
    except (OSError, ValueError) as error:
        raise cannot_open(path, "data file", error) from None

    if stat.S_ISDIR(mode) or start.startswith(b"PAR1\x15"):
        return ParquetFiles(path, wanted or (), options)
    if not stat.S_ISREG(mode):
        raise InputError(
            f"{printable(str(path))} is a pipe or a device, but the data is read more than once. "
            "Save it to a file."
        )
    if start.startswith(b"PK\x03\x04"):
        from epsilean.vault.reading.workbook import Workbook  # openpyxl is slow to import

        return Workbook(path, wanted, options, columns)
    if options.names is None:  # without a header, the first bytes are someone's row
        _refuse_other_formats(start, printable(str(path)))
    openers = (opener for magic, opener in _DECOMPRESSORS.items() if re.match(magic, start))
    return DelimitedFile(path, next(openers, open), wanted, options, columns)


def _refuse_other_formats(start: bytes, where: str) -> None:
    remedy = "Save it as CSV, Parquet or plain .xlsx."
    for signature, kind in _UNSUPPORTED.items():
        if start.startswith(signature):
            raise InputError(f"{where} is {kind}. {remedy}")
    # Without its zero bytes and its byte-order mark, UTF-16 is matched too.
    if _JSON.match(start.replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe")):
        raise InputError(
            f"{where} is JSON, not a table. {remedy} If it is a data dictionary, give the data "
            f"too: epsilean schema DATA --dictionary {where}"
        )
