"""Excel workbooks. A sheet has at most a million rows, so it is read whole."""

import zipfile
import zlib
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from cutline.errors import InputError
from cutline.inputs.labels import plain_label
from cutline.sources.files.cells import to_column
from cutline.sources.files.dialect import Header, find_header
from cutline.sources.files.formulas import uncomputed_cells, workbook_xml
from cutline.sources.files.paths import display_name
from cutline.sources.files.reader import (
    FileBatch,
    FilePass,
    PickedRow,
    Reader,
    ReadOptions,
    empty_file,
    only,
    refuse_repeated_names,
)
from cutline.sources.files.totals import LAST_ROWS, refuse_totals

if TYPE_CHECKING:
    from python_calamine import CalamineWorkbook

_HEAD_ROWS = 1000
_ODS_MARK = b"opendocument"
"""Near the start of the one kind of workbook whose merged cells calamine cannot list."""


class Workbook(Reader):
    has_sheets = True

    def __init__(self, path: Path, options: ReadOptions) -> None:
        """Unless a sheet is named, take the one sheet that holds the needed columns."""
        name, named = display_name(path), options.sheet
        headers: dict[str, Header] = {}
        heights = {}
        with _opened(path) as book:
            for title in _titles(book.sheet_names, named, name):
                sheet = book.get_sheet_by_name(title, load_merged_cells=False)
                head = sheet.to_python(skip_empty_area=False, nrows=_HEAD_ROWS)
                if header := find_header([list(map(_text, row)) for row in head], options.needed):
                    headers[title], heights[title] = header, sheet.total_height
        if not headers:
            raise empty_file(name if named is None else f"sheet {named!r} of {name}")
        most = max(header.groups_held for header in headers.values())
        title, *others = (title for title in headers if headers[title].groups_held == most)
        if others:
            raise InputError(
                f"Several sheets of {name} could be meant: {[title, *others]!r}. "
                "Choose one with --sheet."
            )
        header = headers[title]
        self.path, self.sheet, self.header = path, title, header.names
        self.first_row = header.row + bool(header.is_written)
        self.estimated_rows = heights[title] + 1 - self.first_row
        header.require_certain(where := f"{self._place(header.row)} of {name}")
        refuse_repeated_names(self.header, where)

    def locate(self, row: int) -> str:
        return self._place(list(self._rows())[row])

    def pick(self, rows: Sequence[int], request: FilePass, total: int) -> Iterator[PickedRow]:
        for number, row in only(rows, self._rows().items()):
            own = (row[field.place] for field in request.fields)
            # A workbook holds every number as a float.
            yield number + 1, [None if cell == "" else plain_label(cell) for cell in own]

    def read(self, request: FilePass) -> Iterator[FileBatch]:
        numbered = self._rows(used={field.place for field in request.fields})
        if rows := list(numbered.values()):
            placed = zip(map(self._place, numbered), rows, strict=True)
            refuse_totals(rows[-LAST_ROWS:], placed, display_name(self.path))
            yield [to_column([row[f.place] for row in rows], f) for f in request.fields]

    def _refuse_uncomputed(self, cells: list[tuple[int, int]]) -> None:
        for row, column in cells:
            if row >= self.first_row:
                raise InputError(
                    f"Column {self.header[column]!r} has a formula that was never computed, in "
                    f"{self._place(row)} of {display_name(self.path)}. Open the workbook in a "
                    "spreadsheet, recalculate and save it, or write values in place of formulas."
                )

    def _place(self, number: int) -> str:
        return f"row {number + 1} of sheet {self.sheet!r}"

    def _rows(self, used: Collection[int] = ()) -> dict[int, list[Any]]:
        """The rows that are not blank, by their number in the sheet, from 0."""
        with _opened(self.path) as book:
            book_xml, xml = workbook_xml(self.path, self.sheet)
            self._refuse_uncomputed(uncomputed_cells(book_xml, xml, used))
            # Listing merged cells takes a second pass.
            merges = b"mergeCell" in xml if xml else _ODS_MARK not in self.path.read_bytes()[:100]
            del xml
            sheet = book.get_sheet_by_name(self.sheet, load_merged_cells=merges)
            cells = sheet.to_python(skip_empty_area=False)
        numbered = enumerate(cells[self.first_row :], self.first_row)
        rows = {number: row for number, row in numbered if any(map(str.strip, map(str, row)))}
        # A merged cell stands for each of its rows. Across columns it is a heading, not values.
        for (top, column), (bottom, _) in sheet.merged_cell_ranges if merges else []:
            for number in range(top + 1, min(bottom + 1, len(cells))):
                if top in rows and number in rows and column < len(rows[top]):
                    rows[number][column] = rows[top][column]
        return rows


def _text(cell: object) -> str:
    return str(cell).removesuffix(".0") if isinstance(cell, float) else str(cell)


def _titles(titles: list[str], sheet: str | None, name: str) -> list[str]:
    if sheet is None:
        return titles
    matches = [title for title in titles if title.strip().casefold() == sheet.strip().casefold()]
    if not matches:
        raise InputError(f"There is no sheet {sheet!r} in {name}. Choose one of {titles!r}.")
    return matches


@contextmanager
def _opened(path: Path) -> Iterator["CalamineWorkbook"]:
    import python_calamine as calamine

    try:
        # A stream, because given a path it trusts the extension, and standard input has none.
        with path.open("rb") as stream:
            yield calamine.CalamineWorkbook.from_filelike(stream)
    except (calamine.CalamineError, zipfile.BadZipFile, zlib.error) as error:
        raise InputError(
            f"Cannot read {display_name(path)} as a workbook: it is damaged, has a password or "
            "is another kind of archive. Save it again as xlsx or CSV, or unpack it."
        ) from error
    except OverflowError as error:
        raise InputError(
            f"A number in {display_name(path)} is formatted as a duration of millions of years. "
            "Format its column as numbers."
        ) from error
