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
from epsilean.vault.reading.source import Block, accepts_empty

_SHEET_ROWS = 2**20  # Excel's own limit


class Workbook:
    """The sheet named in the schema, or else the first that has the wanted columns."""

    likely_decimal = "."
    has_gaps = True

    def __init__(
        self,
        path: Path,
        wanted: Sequence[str] | None,
        options: FileOptions,
        columns: Sequence[Column],
    ) -> None:
        self._path, self._where, self._sized = path, printable(str(path)), bool(options.rows)
        self._choice: list[str] = []
        with self._opened() as book:
            sheets = self._candidates(book, options.sheet)
            if options.names is not None:
                self.header = Header(options.names, "the names in the schema's [file] table")
                self._sheet, self._header_rows = sheets[0].title, 0
                others = [sheet.title for sheet in sheets[1:]]
            else:
                if wanted is None:  # a guess: the table is on the widest sheet
                    sheets = [max(sheets, key=_width)]
                found = find_header(_first_rows(sheets), wanted, self._where)
                self.header, (self._sheet, self._header_rows) = found
                others = [s.title for s in sheets if s.title != self._sheet and _has(s, wanted)]
        if others:
            self._choice.append(
                f"Only the sheet {quoted(self._sheet)} of {self._where} was read, though "
                f"{', '.join(map(quoted, others))} could hold the same columns. "
                "To choose, set sheet under [file] in the schema."
            )
        self.notes = self._choice
        self._nulls_are_rows = sum(map(accepts_empty, columns)) == len(self.header.names)

    def blocks(self, positions: Sequence[int], rows: int, *, gaps: bool) -> Iterator[Block]:
        """Yield the cells at `positions`. A row with no value in any column is a gap."""
        self.notes = list(self._choice)
        if gaps and not self._sized:
            doubt = (
                f"A sheet does not record empty rows at its end, so {self._where} cannot tell its "
                "number of rows, which is public under replace-one. State it in the schema, as "
                "[file] rows"
            )
            if self._nulls_are_rows:
                raise InputError(f"{doubt}: the schema allows a row to be empty.")
            self.notes.append(f"{doubt}, unless every person's row has a value in some column.")
        with self._opened() as book:
            records = self._records(self._values(book, positions), len(positions), gaps=gaps)
            while block := _take(records, rows):
                yield list(np.array(block, dtype=object).T)

    def _records(
        self, rows: Iterator[list[Any] | None], width: int, *, gaps: bool
    ) -> Iterator[list[Any]]:
        open_gap = skipped = 0
        for row in rows:
            if row is None:
                open_gap, skipped = open_gap + gaps, skipped + (not gaps)
                continue
            yield from [[None] * width] * open_gap
            yield row
            open_gap = 0
        if skipped and self._nulls_are_rows:
            self.notes.append(
                f"Empty rows of {self._where} were skipped: {skipped:,}. To count them as missing, "
                "add a column that always has a value, or save the sheet as CSV."
            )

    def _values(self, book: Any, positions: Sequence[int]) -> Iterator[list[Any] | None]:
        """Yield each row's values, or None for a gap, and look out for unsaved formulas."""
        unsaved: dict[int, str] = {}
        filled: set[int] = set()
        rows = enumerate(_rows(book[self._sheet], values_only=False))
        with closing(self._rows_with_formulas()) as formulas:
            for number, row in islice(rows, self._header_rows, None):
                cells = {at: row[at] if at < len(row) else EMPTY_CELL for at in positions}
                filled.update(at for at, cell in cells.items() if cell.value is not None)
                # Such a cell is either only formatted, or a formula that was never computed.
                if doubtful := [at for at in cells if at not in unsaved and _is_bare(cells[at])]:
                    written = next(again for index, again in formulas if index == number)
                    unsaved |= {at: row[at].coordinate for at in doubtful if written[at]}
                is_gap = all(cell.value is None for cell in row)
                yield None if is_gap else [cell.value for cell in cells.values()]
        for at, place in unsaved.items():
            problem = (
                f"Column {quoted(self.header.names[at])} of {self._where} has formulas with no "
                f"saved value, such as {place}, which read as empty. Open the workbook in a "
                "spreadsheet program, and save it."
            )
            if at not in filled:
                raise InputError(problem)
            self.notes.append(problem)

    def _rows_with_formulas(self) -> Generator[tuple[int, Sequence[Any]]]:
        with self._opened(formulas=True) as book:
            yield from enumerate(_rows(book[self._sheet]))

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
    """A formula whose saved value is empty text has the type of text."""
    return cell is not EMPTY_CELL and cell.value is None and cell.data_type == "n"


def _width(sheet: Any) -> int:
    return max(map(len, _take(_rows(sheet), MAX_TITLE_ROWS + 1)), default=0)


def _take(rows: Iterator[Any], count: int) -> list[Any]:
    # openpyxl warns about some values, such as a date out of range.
    with warnings.catch_warnings(action="ignore"):
        return list(islice(rows, count))
