"""Finds the Parquet files of a folder, so that each row is read once."""

import json
import os
import re
from collections.abc import Iterator
from pathlib import Path

from epsilean.errors import InputError
from epsilean.text import cannot_open, printable

# Tables that agree over so many rows, each unlike the one before, do not agree by chance.
VARIED_ROWS = 32

# A file with such a name is a part even if it is damaged, so that it is refused and not skipped.
_NAMED_AS_PART = re.compile(
    r".*\.(parquet|parq|pq)(\.(?!crc$)\w+)?|part[-.]\d[\w-]*", re.IGNORECASE
)
# What editors, downloads and careful people leave beside a part holds the same people again.
_NAMED_AS_COPY = re.compile(
    r".*(~|\.part|(\.|parquet[_-])(bak|backup|old|orig|prev|copy|te?mp|partial|crdownload)\d*)",
    re.IGNORECASE,
)
_NAMED_AS_TABLE = re.compile(
    r".*\.(csv|tsv|xlsx?|orc|avro|feather|arrow|jsonl)(\.\w+)?", re.IGNORECASE
)
# Beside these, a folder also holds files whose rows were deleted, rewritten or never committed.
_LOGS = {
    "_delta_log": "Delta Lake",
    ".hoodie*": "Hudi",
    "metadata/*.metadata.json*": "Iceberg",
    "snapshot/snapshot-*": "Paimon",
    "_spark_metadata": "Spark streaming",
    "base_0000[0-9][0-9][0-9]*": "transactional Hive",
    "ducklake-*.parquet": "DuckLake",
}


def find_parts(folder: Path) -> list[Path]:
    """Return the parts in order of name. Refuse a folder whose other files may hold more rows.

    As in `pyarrow.dataset`, a name that starts with `_` or `.` is hidden, and links are followed.
    """
    inner = folder.resolve()
    while ("=" in inner.name or inner.name == "data") and inner != inner.parent:
        inner = inner.parent
        _refuse_log(inner)
    try:
        files = sorted(_visible_files(folder, {}), key=_natural_order)
        parts = list(filter(_is_part, files))
    except OSError as error:
        raise cannot_open(Path(error.filename or folder), "data file", error) from None
    where = printable(str(folder))
    if not parts:
        raise InputError(f"{where} is a folder with no .parquet files. Give the path of a file.")
    for other in sorted(set(files) - set(parts)):
        is_unfinished = other.suffix in (".part", ".partial", ".crdownload")
        if _NAMED_AS_TABLE.fullmatch(other.name) or (
            is_unfinished and other.with_suffix("") not in parts
        ):
            raise InputError(
                f"{printable(str(other))} is not a whole Parquet file, so its rows would be lost. "
                "Save it as .parquet, or move it, or start its name with _ to leave it out."
            )
    return parts


def identity(path: Path) -> object:
    """Tell a file by its inode, so that no link to it and no spelling of its name differs."""
    try:
        found = path.stat()
    except (OSError, ValueError):
        return path  # reading it will say what is wrong
    return (found.st_dev, found.st_ino) if found.st_ino else os.path.realpath(path)


def _visible_files(folder: Path, seen: dict[object, Path]) -> Iterator[Path]:
    _refuse_log(folder)
    for path in sorted(folder.iterdir()):
        if path.name.startswith(("_", ".")):
            continue
        if (first := seen.setdefault(identity(path), path)) != path:
            raise InputError(
                f"{printable(str(path))} and {printable(str(first))} are the same, so their rows "
                "would count twice. Remove the link."
            )
        yield from _visible_files(path, seen) if path.is_dir() else [path]


def _refuse_log(folder: Path) -> None:
    kinds = [kind for pattern, kind in _LOGS.items() if any(folder.glob(pattern))]
    if kinds := kinds or ["Databricks"] * _has_dead_commits(folder):
        raise InputError(
            f"{printable(str(folder))} is a {kinds[0]} table. Only its log knows which files are "
            "current, and the others would bring back deleted people or count some twice. "
            "Export the table to a new Parquet file, or load it and pass the data frame."
        )


def _has_dead_commits(folder: Path) -> bool:
    """Tell whether Databricks' commit files list a part as removed, or as never committed."""
    try:
        commits = [json.loads(file.read_bytes()) for file in folder.glob("_committed_[0-9]*")]
        added, removed = ({n for c in commits for n in c[key]} for key in ("added", "removed"))
    except (OSError, ValueError, LookupError, TypeError):
        return True
    started = [f"-tid-{file.name.rpartition('_')[2]}-" for file in folder.glob("_started_*")]
    return any(
        file.name in removed or (file.name not in added and any(t in file.name for t in started))
        for file in folder.glob("part-*")
    )


def _is_part(path: Path) -> bool:
    if _NAMED_AS_COPY.fullmatch(path.name):
        return False
    if _NAMED_AS_PART.fullmatch(path.name):
        return True
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(4) == b"PAR1"


def _natural_order(path: Path) -> str:
    return re.sub(r"\d+", lambda number: number[0].zfill(20), path.as_posix())
