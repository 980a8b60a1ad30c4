"""When two cells hold the same ID.

Taking two persons for one costs some accuracy, but taking one for two breaks the guarantee. So
every difference that a person or a program makes in writing an ID is ignored.
"""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from contextlib import suppress
from decimal import MAX_EMAX, Context, Decimal
from hashlib import blake2b
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from epsilean.errors import InputError
from epsilean.text import LEGACY_ENCODING, decode, fold

_NO_ID = frozenset(b"na n/a #n/a <na> nan nat null none nil \\n unknown missing - . ?".split())
# Spreadsheets mark a number as text with an apostrophe, or as ="007".
_TEXT_MARKS = re.compile(r"""^=?["']+|["']+$""")
_GROUPED_DIGITS = re.compile(r"(?!\d+\.000$)([1-9]\d{0,2}(?:[,.]\d{3})+)(?:[,.]0{1,2})?", re.ASCII)
# Without a point or a sign, 1e5 is more likely to be hexadecimal than a number.
_NUMBER = re.compile(r"[+-]?\d+(,0{1,2}|\.\d*(e\d\d?)?|(\.\d+)?e\+\d\d?)?", re.ASCII)
# Shorter IDs with hyphens are often two numbers, as in household 12, member 3.
_LEAST_WITH_LAYOUT = 9


def spelling_of(cell: bytes, encoding: str = LEGACY_ENCODING) -> bytes:
    """Return the one spelling of an ID, or b"" for a cell that holds none."""
    if cell.isalnum():  # the usual case, for which the full rules give the same
        spelling = cell.lstrip(b"0") or b"0" if cell.isdigit() else cell.lower()
    else:
        spelling = _by_full_rules(decode(cell, encoding)).encode(errors="replace")
    return b"" if spelling in _NO_ID else spelling


def _by_full_rules(text: str) -> str:
    visible = (c for c in unicodedata.normalize("NFKC", text) if unicodedata.category(c) != "Cf")
    text = _TEXT_MARKS.sub("", "".join(fold("".join(visible)).split()))
    if len(bare := re.sub(r"(?<=\w)-(?=\w)", "", text)) >= _LEAST_WITH_LAYOUT:
        text = bare
    if grouped := _GROUPED_DIGITS.fullmatch(text):
        text = re.sub("[,.]", "", grouped[1])
    if _NUMBER.fullmatch(text):
        return f"{Decimal(text.replace(',', '.')).normalize(Context(len(text), Emax=MAX_EMAX)):zf}"
    return text


def as_text(cells: Any) -> pa.ChunkedArray:
    """Return a block of IDs, of whatever type, as bytes. Each cell is converted on its own."""
    if isinstance(cells, np.ndarray) and cells.dtype.kind not in "iuf":
        cells = pa.array([*map(_written, cells.tolist())], pa.large_binary())
    if not isinstance(cells, pa.ChunkedArray):
        cells = pa.chunked_array([pa.array(cells) if isinstance(cells, np.ndarray) else cells])
    if getattr(cells.type, "extension_name", None) == "arrow.uuid":
        return as_text(np.array(cells.to_pylist(), object))
    if pa.types.is_dictionary(cells.type):
        cells = cells.cast(cells.type.value_type)
    if pa.types.is_floating(cells.type):
        _require_exact(cells.to_numpy())
    with suppress(pa.ArrowNotImplementedError):
        return cells.cast(pa.large_binary())
    with suppress(pa.ArrowNotImplementedError):
        return cells.cast(pa.large_string()).cast(pa.large_binary())
    raise InputError(f"The IDs are of the type {cells.type}. Store them as text or as numbers.")


def _require_exact(floats: NDArray[Any]) -> None:
    """Refuse floats that may be rounded IDs, which would differ from the same IDs as integers."""
    if (np.spacing(np.abs(floats[np.isfinite(floats)])) > 1).any():
        raise InputError(
            "The IDs are floating-point numbers that are too large to keep all their digits. "
            'Load them as text or as integers, such as with dtype="Int64" in pandas.'
        )


def _written(cell: object) -> bytes | None:
    if cell is None or isinstance(cell, bytes):
        return cell
    try:
        return str(cell).encode(errors="replace")
    except Exception:  # a cell can hold any object, and no value may cause a failure
        return None


def number_persons(
    blocks: Sequence[pa.ChunkedArray], key: bytes, encoding: str
) -> tuple[NDArray[np.int32], NDArray[np.uint64]]:
    """Return each row's person, or -1 if it has no ID, and each person's keyed hash.

    Two IDs with one hash would be one person, which is safe, and all but impossible.
    """
    cells = pa.chunked_array([c for block in blocks for c in block.chunks], pa.large_binary())
    encoded = cells.fill_null(b"").combine_chunks().dictionary_encode()
    spellings = (spelling_of(cell, encoding) for cell in _cells_of(encoded.dictionary))
    digests = (blake2b(key + s, digest_size=8).digest() if s else bytes(8) for s in spellings)
    found = np.fromiter(digests, "S8", len(encoded.dictionary)).view(np.uint64)
    # The hash 0 stands for no ID, and sorts first.
    hashes, numbers = np.unique(np.append(found, np.uint64(0)), return_inverse=True)
    return (numbers - 1).astype(np.int32)[encoded.indices.to_numpy()], hashes[1:]


def _cells_of(array: pa.Array) -> Iterator[bytes]:
    step = 1 << 16
    for start in range(0, len(array), step):
        yield from array[start : start + step].to_numpy(zero_copy_only=False)
