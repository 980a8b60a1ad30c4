"""Excel workbooks (.xlsx). A formula is read as the value that was saved with it."""

import warnings
import zipfile
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import openpyxl
from openpyxl.cell.read_only import EMPTY_CELL

from epsilean.errors import InputError
from epsilean.tables.columns import Column
from epsilean.tables.entries import FileOptions
from epsilean.tables.header import Header, find_header
from epsilean.tables.limits import MAX_TITLE_ROWS, MAX_WORKBOOK_BYTES
from epsilean.text import fold, printable, quoted, suggestion, trim
from epsilean.vault.reading.source import Block, EmptyRecords, Totals
from epsilean.vault.reading.stored import NAMED_IN_SCHEMA, StoredTable

_SHEET_ROWS = 2**20  # Excel's own limit


class Workbook(StoredTable):
    """The sheet named in the schema, or else the only one that has the wanted columns."""

    has_gaps = True

    def __init__(
        self,
        path: Path,
        wanted: Sequence[str] | None,
        options: FileOptions,
        columns: Sequence[Column],
    ) -> None:
        super().__init__(path, [path], options)
        self._path, self._columns = path, columns
        with self._opened() as book:
            sheets = self._candidates(book, options.sheet)
            if options.names is not None:
                self.header = Header(options.names, NAMED_IN_SCHEMA)
                self._sheet, self._header_rows = sheets[0].title, 0
                others = [sheet.title for sheet in sheets[1:] if _width(sheet)]
            else:
                if wanted is None:  # a guess: the table is on the widest sheet
                    sheets = [max(sheets, key=_width)]
                found = find_header(_first_rows(sheets), wanted, self._where)
                self.header, (self._sheet, self._header_rows) = found
                others = [s.title for s in sheets if s.title != self._sheet and _has(s, wanted)]
        if others and wanted:
            raise InputError(
                f"The sheets {', '.join(map(quoted, [self._sheet, *others]))} of {self._where} "
                "could each hold the rows. Combine them in one, or choose one with "
                f"sheet = {quoted(self._sheet)} under [file] in the schema."
            )

    def _blocks(self, positions: Sequence[int], rows: int, *, gaps: bool) -> Iterator[Block]:
        """Yield the cells at `positions`. A row with no value in any column is a gap."""
        is_settled = self._options.keep_empty is False or (gaps and bool(self._options.rows))
        empties = EmptyRecords(self._where, self._columns, self.header)
        gaps = gaps and self._options.keep_empty is not False
        with self._opened() as book:
            records = self._records(self._values(book, positions), empties, gaps=gaps)
            while block := _take(records, rows):
                yield list(np.array([row or [None] * len(positions) for row in block], object).T)
        # A sheet need not record the empty rows at its end, so they can never be counted.
        if gaps and not is_settled and (empties.at_end or empties.are_declared):
            raise empties.refusal("state the public number of rows there, as rows = 1000")
        if not (gaps or is_settled) and empties.are_common:
            raise empties.refusal("add a column that always has a value")
        self.skipped = 0 if gaps or is_settled else empties.between

    def _records(
        self, rows: Iterator[list[Any]], empties: EmptyRecords, *, gaps: bool
    ) -> Iterator[list[Any]]:
        for row in rows:
            if row:
                yield from [*[[]] * (empties.at_end if gaps else 0), row]
            empties.count(np.array([not row]))

    def _values(self, book: Any, positions: Sequence[int]) -> Iterator[list[Any]]:
        """Yield each row's values, or none for a gap, and look out for unsaved formulas."""
        rows = enumerate(_rows(book[self._sheet], values_only=False))
        totals, filled = Totals(self._where, self._columns), 0
        with closing(self._rows_with_formulas()) as formulas:
            for number, row in islice(rows, self._header_rows, None):
                cells = {at: row[at] if at < len(row) else EMPTY_CELL for at in positions}
                # Such a cell is either only formatted, or a formula that was never computed.
                if doubtful := [at for at in cells if _is_bare(cells[at])]:
                    written = next(again for index, again in formulas if index == number)
                    if unsaved := [row[at].coordinate for at in doubtful if written[at]]:
                        raise InputError(
                            f"{self._where} has formulas with no saved value, such as "
                            f"{unsaved[0]}. Open it in a spreadsheet program, and save it."
                        )
                is_gap = all(cell.value is None for cell in row)
                filled += not is_gap
                totals.see((cell.value for cell in row), filled)
                yield [] if is_gap else [cell.value for cell in cells.values()]
        totals.require_none(filled)

    def _rows_with_formulas(self) -> Generator[tuple[int, Sequence[Any]]]:
        with self._opened(formulas=True) as book:
            yield from enumerate(_rows(book[self._sheet]))

    def _candidates(self, book: Any, name: str | int | None) -> list[Any]:
        sheets = sorted(book.worksheets, key=lambda sheet: sheet.sheet_state != "visible")
        if name is None:
            return sheets
        if isinstance(name, int) and name <= len(sheets):
            return [book.worksheets[name - 1]]
        name = str(name)
        if named := [sheet for sheet in sheets if fold(sheet.title) == fold(name)]:
            return named
        raise InputError(
            f"There is no sheet {quoted(name)} in {self._where}.{suggestion(name, book.sheetnames)}"
            f" Its sheets are {', '.join(map(quoted, book.sheetnames))}."
        )

    @contextmanager
    def _opened(self, *, formulas: bool = False) -> Iterator[Any]:
        try:
            with self._path.open("rb") as file:
                self._require_workbook(zipfile.ZipFile(file))
                with warnings.catch_warnings(action="ignore"):
                    book = openpyxl.load_workbook(file, read_only=True, data_only=not formulas)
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


def _rows(sheet: Any, *, values_only: bool = True) -> Iterator[Sequence[Any]]:
    sheet.reset_dimensions()  # some programs record a wrong size, which would cut rows off
    for number, row in enumerate(sheet.iter_rows(values_only=values_only)):
        if number == _SHEET_ROWS:
            raise ValueError(f"a sheet has more than {_SHEET_ROWS:,} rows")
        yield row


def _first_rows(sheets: Sequence[Any]) -> Iterator[tuple[list[str], tuple[str, int]]]:
    for sheet in sheets:
        for number, row in enumerate(_take(_rows(sheet), MAX_TITLE_ROWS + 1), start=1):
            yield ["" if cell is None else trim(str(cell)) for cell in row], (sheet.title, number)


def _has(sheet: Any, wanted: Sequence[str] | None) -> bool:
    with suppress(InputError):
        return bool(find_header(_first_rows([sheet]), wanted, ""))
    return False


def _is_bare(cell: Any) -> bool:
    """Tell whether a stored cell has no saved value. Empty text counts as a value."""
    return cell is not EMPTY_CELL and cell.value is None and cell.data_type == "n"


def _width(sheet: Any) -> int:
    return max(map(len, _take(_rows(sheet), MAX_TITLE_ROWS + 1)), default=0)


def _take(rows: Iterator[Any], count: int) -> list[Any]:
    # openpyxl warns about some values, such as a date out of range.
    with warnings.catch_warnings(action="ignore"):
        return list(islice(rows, count))
