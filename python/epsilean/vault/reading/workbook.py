"""Excel workbooks (.xlsx). A formula is read as the value that was saved with it."""

import warnings
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import openpyxl

from epsilean.errors import InputError
from epsilean.tables.entries import FileOptions
from epsilean.tables.header import Header, find_header
from epsilean.tables.limits import MAX_TITLE_ROWS, MAX_WORKBOOK_BYTES
from epsilean.text import fold, printable, quoted, suggestion, trim
from epsilean.vault.reading.source import Block

_SHEET_ROWS = 2**20  # Excel's own limit


class Workbook:
    """The sheet named in the schema, or else the first that has the wanted columns."""

    likely_decimal = "."

    def __init__(self, path: Path, wanted: Sequence[str] | None, options: FileOptions) -> None:
        self._path, self._where = path, printable(str(path))
        with self._opened() as book:
            sheets = self._candidates(book, options.sheet)
            if options.names is not None:
                self.header = Header(options.names, "the names in the schema's [file] table")
                self._sheet, self._header_rows = sheets[0].title, 0
                return
            if wanted is None:  # a guess: the table is on the widest sheet, and notes on the others
                sheets = [max(sheets, key=_width)]
            rows = (
                (["" if cell is None else trim(str(cell)) for cell in row], (sheet.title, number))
                for sheet in sheets
                for number, row in enumerate(_take(_rows(sheet), MAX_TITLE_ROWS + 1), start=1)
            )
            self.header, (self._sheet, self._header_rows) = find_header(rows, wanted, self._where)

    def blocks(self, positions: Sequence[int], rows: int, *, gaps: bool) -> Iterator[Block]:
        """Yield the cells at `positions`. A row with no value in any column is a gap."""
        with self._opened() as book:
            records = self._records(book[self._sheet], positions, gaps=gaps)
            while block := _take(records, rows):
                yield list(np.array(block, dtype=object).T)

    def _records(self, sheet: Any, positions: Sequence[int], *, gaps: bool) -> Iterator[list[Any]]:
        open_gap = 0
        for row in islice(_rows(sheet), self._header_rows, None):
            if all(cell is None for cell in row):
                open_gap += gaps
                continue
            yield from [[None] * len(positions)] * open_gap
            yield [row[position] if position < len(row) else None for position in positions]
            open_gap = 0

    def _candidates(self, book: Any, name: str | None) -> list[Any]:
        sheets = sorted(book.worksheets, key=lambda sheet: sheet.sheet_state != "visible")
        if name is None:
            return sheets
        if named := [sheet for sheet in sheets if fold(sheet.title) == fold(name)]:
            return named
        raise InputError(
            f"There is no sheet {quoted(name)} in {self._where}.{suggestion(name, book.sheetnames)}"
            f" Its sheets are {', '.join(map(quoted, book.sheetnames))}."
        )

    @contextmanager
    def _opened(self) -> Iterator[Any]:
        try:
            with self._path.open("rb") as file:
                self._require_workbook(zipfile.ZipFile(file))
                with warnings.catch_warnings(action="ignore"):
                    book = openpyxl.load_workbook(file, read_only=True, data_only=True)
                with closing(book):
                    yield book
        except InputError:
            raise
        except Exception as error:  # openpyxl passes on whatever its parsers raise
            raise InputError(
                f"Cannot read {self._where} as a workbook: {printable(str(error))}. "
                "Save it again, as .xlsx or CSV."
            ) from None

    def _require_workbook(self, archive: zipfile.ZipFile) -> None:
        if "[Content_Types].xml" not in archive.namelist():
            raise InputError(
                f"{self._where} is a zip archive, but not an .xlsx workbook. "
                "Unpack it, or save the table as .xlsx or CSV."
            )
        if sum(member.file_size for member in archive.infolist()) > MAX_WORKBOOK_BYTES:
            raise InputError(
                f"{self._where} unpacks to more than the limit of {MAX_WORKBOOK_BYTES >> 30} GiB. "
                "Save it as CSV."
            )


def _rows(sheet: Any) -> Iterator[Sequence[Any]]:
    sheet.reset_dimensions()  # some programs record a wrong size, which would cut rows off
    for number, row in enumerate(sheet.iter_rows(values_only=True)):
        if number == _SHEET_ROWS:
            raise ValueError(f"a sheet has more than {_SHEET_ROWS:,} rows")
        yield row


def _width(sheet: Any) -> int:
    return max(map(len, _take(_rows(sheet), MAX_TITLE_ROWS + 1)), default=0)


def _take(rows: Iterator[Any], count: int) -> list[Any]:
    # openpyxl warns about some values, such as a date out of range.
    with warnings.catch_warnings(action="ignore"):
        return list(islice(rows, count))
