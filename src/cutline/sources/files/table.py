"""One file of any format, as named columns."""

import reprlib
from collections.abc import Callable, Iterator, Sequence
from itertools import chain
from pathlib import Path

import numpy as np

from cutline.errors import InputError, option
from cutline.inputs.labels import Labels
from cutline.kernels.blocks import blocks
from cutline.sources.batch import rows_of
from cutline.sources.files.cells import count_rows, repeat_cell
from cutline.sources.files.formats import open_reader
from cutline.sources.files.paths import display_name, folder_columns, os_errors
from cutline.sources.files.reader import (
    CellError,
    FileBatch,
    FileField,
    FilePass,
    Kind,
    Needed,
    PickedRow,
    Reader,
    ReadOptions,
)
from cutline.sources.files.text import TextFile
from cutline.sources.storage.database import Database

_IN_FOLDER_NAME = -1
_DUCKDB_BATCH_ROWS = 1 << 17
_LEAST_MEMORY = 100_000_000
_BYTES_PER_CELL = 24


class DataFile:
    """A file whose head has been read. It holds no open handle, so it can be pickled."""

    def __init__(self, path: Path, reader: Reader) -> None:
        self.name, self.reader = display_name(path), reader
        self.list_columns, self.rows = set(reader.list_columns), reader.estimated_rows
        self.exact_rows = self.rows if reader.splittable else None
        """None until it has been read to its end, unless its head tells."""
        stored = list(filter(None, reader.header))
        taken = {column.casefold() for column in stored}
        self.folder_columns = {
            name: text
            for name, text in folder_columns(path).items()
            if name.casefold() not in taken
        }
        self.columns = [*stored, *self.folder_columns]

    def is_text(self, column: str) -> bool:
        """Whether the column has no type of its own."""
        return not self.reader.is_typed or column in self.folder_columns

    def batches(
        self,
        wanted: Sequence[tuple[str, Kind]],
        *,
        batch_rows: int,
        database: Database,
        scratch: Callable[[], Path],
        share: tuple[int, int] = (0, 1),
        width: int = 0,
    ) -> Iterator[FileBatch]:
        """The wanted columns in file order, at most `batch_rows` rows at a time.

        `scratch()` gives a temporary folder, which the caller removes. `share=(i, n)` reads only
        the i-th of n parts of a table that is `splittable`. `width` is about how many values a row
        has, if lists make that more than the columns.
        """
        fields = [FileField(name, self._place(name), kind) for name, kind in wanted]
        # Some stored column must be read, if only to count the rows.
        first = self.columns[0]
        kind = Kind.LISTS if first in self.list_columns else Kind.LABEL
        stored = [field for field in fields if field.place != _IN_FOLDER_NAME]
        stored = stored or [FileField(first, self._place(first), kind)]
        rows = range(self.rows * share[0] // share[1], self.rows * (share[0] + 1) // share[1])
        spans: list[range | None] = [rows if share[1] > 1 else None]
        # DuckDB's batches are equally long however wide they are, so only a span shortens them.
        width = max(width, len(stored))
        most = max(database.memory_limit, _LEAST_MEMORY) // (_BYTES_PER_CELL * width) + 1
        is_wide = most < min(_DUCKDB_BATCH_ROWS, self.rows)
        if self.reader.splittable and is_wide:
            spans = [rows[block] for block in blocks(len(rows), most)]
        scans = (
            self.reader.read(FilePass(stored, database, scratch, span, width, is_wide))
            for span in spans
        )
        rows_done = rows.start
        try:
            with os_errors(self.name):
                for batch in chain.from_iterable(scans):
                    _refuse_second_header(batch, stored)
                    size = count_rows(batch)
                    batch = self._with_folder_columns(batch, fields)
                    for block in blocks(size, batch_rows):
                        yield [rows_of(column, block) for column in batch]
                    rows_done += size
            self.exact_rows = self.exact_rows or rows_done
        except CellError as error:
            raise InputError(
                f"Column {error.field.name!r} has {reprlib.repr(error.value)} in "
                f"{self.locate(rows_done + error.row)}, {error.problem}"
            ) from None

    def pick(
        self,
        rows: Sequence[int],
        names: Sequence[str],
        database: Database,
        scratch: Callable[[], Path],
    ) -> list[PickedRow]:
        """Once it has been read, some of its rows in rising order, with those columns' cells."""
        assert self.exact_rows is not None
        stored = [name for name in names if name not in self.folder_columns]
        kinds = (Kind.LISTS if name in self.list_columns else Kind.ID for name in stored)
        fields = [*map(FileField, stored, map(self._place, stored), kinds)]
        with os_errors(self.name):
            found = [*self.reader.pick(rows, FilePass(fields, database, scratch), self.exact_rows)]
        if len(found) < len(rows):
            raise InputError(f"{self.name} changed while it was being read. Run this again.")
        named = (self.folder_columns | dict(zip(stored, cells, strict=True)) for _, cells in found)
        return [
            (x[0], [cells[name] for name in names]) for x, cells in zip(found, named, strict=True)
        ]

    def locate(self, row: int) -> str:
        """Where the table's 0-based row is, as in "line 12 of preds.csv". May read the file."""
        return f"{self.reader.locate(row)} of {self.name}"

    def _place(self, name: str) -> int:
        return _IN_FOLDER_NAME if name in self.folder_columns else self.reader.header.index(name)

    def _with_folder_columns(self, batch: FileBatch, fields: list[FileField]) -> FileBatch:
        stored = iter(batch)
        return [
            repeat_cell(self.folder_columns[field.name], field, count_rows(batch))
            if field.place == _IN_FOLDER_NAME
            else next(stored)
            for field in fields
        ]


def open_table(
    path: Path,
    *,
    needed: Needed,
    sheet: str | None = None,
    encoding: str | None = None,
    database: Database | None = None,
) -> DataFile:
    """Read the head of a file, whose content, not its extension, tells its format.

    The header is the first row that holds one name of every group in `needed`, or else the
    likeliest row, so that the caller can list the columns and ask.
    """
    with os_errors(display_name(path)):
        if encoding is not None and path.is_file():
            _refuse_utf8(path, encoding)
        options = ReadOptions(needed, sheet, encoding, database or Database())
        return DataFile(path, open_reader(path, options))


def _refuse_utf8(path: Path, encoding: str) -> None:
    """One encoding goes to every file, and a one-byte encoding garbles UTF-8 without an error."""
    try:
        as_utf8, as_named = (TextFile(path, name).head() for name in ("utf-8", encoding))
    except InputError:
        return
    if as_utf8 != as_named and not "".join(as_utf8).isascii():
        raise InputError(
            f"{display_name(path)} is UTF-8 text, but {option('encoding')} is {encoding!r}. "
            "Leave it out, and save any file that needs it as UTF-8."
        )


def _refuse_second_header(batch: FileBatch, fields: list[FileField]) -> None:
    """Joined files repeat their header. Among labels alone it would pass for a class."""
    if len({field.place for field in fields}) < 2:
        return
    matches = []
    for column, field in zip(batch, fields, strict=True):
        if not isinstance(column, Labels) or field.name not in column.values:
            return
        matches.append(column.codes == column.values.index(field.name))
    if (rows := np.flatnonzero(np.all(matches, axis=0))).size:
        problem = "which repeats the header. Delete that row, or give the files separately."
        raise CellError(fields[0], int(rows[0]), fields[0].name, problem)
