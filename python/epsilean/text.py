"""Text that people typed or saved: decoding it, comparing it and showing it safely."""

import codecs
import difflib
import os
import re
import secrets
import tomllib
import unicodedata
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from epsilean.errors import InputError

LEGACY_ENCODING = "cp1252"
MAX_TEXT_BYTES = 64 * 2**20  # of a schema, a query file, a receipt or a config

# UTF-32 comes first, because its little-endian mark begins with that of UTF-16.
_WIDE_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
_MAX_NORMALIZED = 1000
_INVISIBLE = dict.fromkeys(map(ord, "\ufeff\u200b\u200e\u200f\u2060\x1a"))
_PLAIN_PUNCTUATION = str.maketrans("“”„‘’–—−\xa0", '"""\'\'--- ')
_FULL_WIDTH = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)}
_PLAIN_LETTERS = _PLAIN_PUNCTUATION | _FULL_WIDTH
_CODE_FENCE = re.compile(r"^```\w* *$", re.MULTILINE)


def wide_encoding(start: bytes) -> str | None:
    """Recognize UTF-16 or UTF-32 by a byte-order mark, or by the file's first character."""
    for mark, encoding in _WIDE_MARKS.items():
        if start.startswith(mark):
            return encoding
    if len(start) >= 2 and (start[0] == 0) != (start[1] == 0):
        return "utf-16-be" if start[0] == 0 else "utf-16-le"
    return None


def decode(raw: bytes, fallback: str = LEGACY_ENCODING) -> str:
    """Decode as UTF-8 if that is possible, and otherwise as `fallback`. Never fails."""
    try:
        return raw.decode()
    except UnicodeDecodeError:
        return raw.decode(fallback, errors="replace")


def trim(text: str) -> str:
    """Remove what cannot be seen: spaces at either end, and zero-width marks."""
    return text.strip() if text.isascii() and "\x1a" not in text else _visible(text)


def _visible(text: str) -> str:
    text = text.translate(_INVISIBLE).strip()
    # Normalizing takes quadratic time in a run of accents.
    return unicodedata.normalize("NFC", text) if len(text) <= _MAX_NORMALIZED else text


def fold(text: str) -> str:
    """Reduce text to a form that ignores case, width, spacing and typographic punctuation."""
    text = trim(text)
    return " ".join((text if text.isascii() else text.translate(_PLAIN_LETTERS)).casefold().split())


def printable(text: str) -> str:
    """Spell out control characters, so that text cannot move the cursor or reorder a line."""
    return "".join(
        letter if letter.isprintable() else letter.encode("unicode_escape").decode()
        for letter in text
    )


def quoted(value: object, limit: int = 80) -> str:
    """Quote a user's value for a message: printable, and shortened if it is long."""
    try:
        text = str(value)
    except (ValueError, RecursionError):  # an enormous integer, or endless nesting
        text = "…"
    return f'"{printable(text if len(text) <= limit else text[:limit] + "…")}"'


def suggestion(word: str, known: Iterable[str]) -> str:
    """Return ` Did you mean "…"?` if one of `known` is close to `word`, and otherwise nothing."""
    by_folded = {fold(name[:200]): name for name in known}
    close = difflib.get_close_matches(fold(word[:200]), by_folded, n=1)
    return f" Did you mean {quoted(by_folded[close[0]])}?" if close else ""


def cannot_open(path: Path, what: str, error: Exception) -> InputError:
    """Explain why a file did not open, suggesting a neighbor if its name is misspelled."""
    shown = f"{what} {printable(str(path))}"
    if not isinstance(error, FileNotFoundError):
        return InputError(f"Cannot read the {shown}: {getattr(error, 'strerror', None) or error}.")
    try:
        neighbors = [entry.name for entry in path.parent.iterdir()]
    except OSError:
        neighbors = []
    hint = suggestion(path.name, neighbors) or " Check the path."
    return InputError(f"The {shown} does not exist.{hint}")


@contextmanager
def staged(path: Path) -> Iterator[Path]:
    """Yield a name beside `path`, and move that file into place if the block succeeds.

    So the file is whole or absent. A link that has its name is replaced, and never followed.
    """
    partial = path.with_name(f".epsilean-{secrets.token_hex(8)}.partial")
    try:
        yield partial
        partial.replace(path)
    finally:
        with suppress(OSError):
            partial.unlink()


def read_text(path: str | os.PathLike[str], what: str = "file") -> str:
    """Read a small text file saved as UTF-8, UTF-16 or Windows-1252, with any line endings."""
    path = Path(path)
    try:
        with path.open("rb") as file:
            raw = file.read(MAX_TEXT_BYTES + 1)
    except (OSError, ValueError) as error:
        raise cannot_open(path, what, error) from None
    shown = f"The {what} {printable(str(path))}"
    if len(raw) > MAX_TEXT_BYTES:
        raise InputError(
            f"{shown} is larger than the limit of {MAX_TEXT_BYTES >> 20} MiB. Is it the right file?"
        )
    wide = wide_encoding(raw)
    text = raw.decode(wide, "replace") if wide else decode(raw.removeprefix(codecs.BOM_UTF8))
    if "\0" in text or text.startswith("{\\rtf"):
        raise InputError(f"{shown} is not plain text. Save it as plain text, in UTF-8.")
    text = text.lstrip("\ufeff").removesuffix("\x1a").replace("\r\n", "\n").replace("\r", "\n")
    # An example that was copied from a Markdown page may bring its fence along.
    return _CODE_FENCE.sub("", text) if text.lstrip().startswith("```") else text


def read_toml(path: str | os.PathLike[str], what: str = "file") -> dict[str, Any]:
    """Read a TOML file, forgiving the quotes and spaces that word processors substitute."""
    text = read_text(path, what)
    try:
        try:
            return tomllib.loads(text)
        except tomllib.TOMLDecodeError:
            return tomllib.loads(text.translate(_PLAIN_PUNCTUATION))
    except (ValueError, RecursionError) as error:
        raise InputError(
            f"The {what} {printable(str(path))} is not valid TOML: {printable(str(error))}."
            + _toml_hint(text, str(error))
        ) from None


def _toml_hint(text: str, error: str) -> str:
    place = re.search(r"\(at line (\d+), column \d+\)$", error)
    if place is None:
        return " Check that every quote and bracket is closed."
    line = text.split("\n")[int(place[1]) - 1].strip()
    if "overwrite" in error or "twice" in error or "Duplicate" in error:
        remedy = "Give each name once."
    elif re.search(r"=\s*-?\d+[, ]\d", line):
        remedy = "Write numbers with a decimal point and no thousands separator, like 1234.5."
    elif re.search(r"=\s*(True|False|TRUE|FALSE)\b", line):
        remedy = "Write true and false in lower case."
    else:
        remedy = "Write name = value, with text, and any name that has a space, in double quotes."
    return f" The line reads {quoted(line)}. {remedy}"
