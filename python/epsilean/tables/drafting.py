"""Drafts a schema from the names of the columns. Bounds taken from the rows would leak them."""

import re
from collections import Counter
from collections.abc import Sequence

from epsilean.tables.numerals import is_numeral

_INSTRUCTIONS = """\
# Fill in each column that you want to use, and delete the others. Take bounds and categories
# from public knowledge, such as a codebook, and never from the data: the receipt publishes them.
#
#   age = { min = 0, max = 120, integer = true }
#   income = { min = 0, max = 200000, bins = 20, missing = ["N"], fill = 0 }
#   sex = { values = ["Female", "Male"] }
#
# For a synthetic table, a numeric column needs integer = true, bins = 20 or edges = [0, 18, 65].
"""
_NO_HEADER = """\
#
# WARNING: some of these names are numbers. If the file has no header, they are someone's data.
# In that case replace them, and list every column's name under [file], as names = ["a", "b"].
"""


def draft_schema(names: Sequence[str]) -> str:
    """Return TOML with an empty entry for each column, which is refused until it is filled in."""
    numeric = any(map(is_numeral, names))
    lines = [_INSTRUCTIONS + _NO_HEADER * numeric, "[columns]"]
    for name, count in Counter(filter(None, names)).items():
        note = f"  # {count} columns have this name; to use one, rename it" if count > 1 else ""
        lines.append(f"{_key(name)} = {{ }}{note}")
    return "\n".join(lines) + "\n"


def _key(name: str) -> str:
    if re.fullmatch(r"[A-Za-z0-9_-]+", name):
        return name
    escaped = name.replace("\\", "\\\\").replace('"', '\\"')
    letters = (letter if letter.isprintable() else f"\\U{ord(letter):08X}" for letter in escaped)
    return f'"{"".join(letters)}"'
