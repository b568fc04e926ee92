"""CSV and its relatives.

Python's `csv` module defines what a file means: it reads small files, which spares them DuckDB's
start-up, and it words every error. DuckDB reads large files for as long as their rows are
regular, and hands over at the first that is not.
"""

import csv
from collections.abc import Generator, Iterable, Iterator, Sequence
from itertools import islice
from typing import Any, TypeAlias

import numpy as np

from cutline.errors import InputError
from cutline.inputs.labels import Labels
from cutline.sources.files import engine
from cutline.sources.files.cells import count_rows, missing_rows, to_column
from cutline.sources.files.dialect import find_dialect
from cutline.sources.files.marks import find_marks
from cutline.sources.files.quoting import Quoting, likely_quotings, split_rows, standard_lines
from cutline.sources.files.reader import (
    CellError,
    FileBatch,
    FileColumn,
    FileField,
    FilePass,
    Kind,
    PickedRow,
    Reader,
    ReadOptions,
    only,
    refuse_repeated_names,
)
from cutline.sources.files.text import LINE_LIMIT, TextFile
from cutline.sources.files.totals import LAST_ROWS, refuse_totals
from cutline.sources.storage.database import Database, ScanError

_DUCKDB_BUFFER_BYTES = 1 << 23
_PYTHON_BATCH_CELLS = 1 << 17
_NULL = "\\N"
_DUCKDB_QUOTING = {
    Quoting.DOUBLED: f"""quote = '"', escape = '"', nullstr = ['', '{_NULL}']""",
    Quoting.BACKSLASH: """quote = '"', escape = '\\'""",
    # An extra field is let through if it is null, and here it is the sign of a quoted tab.
    Quoting.BARE: f"quote = '', escape = '', nullstr = '{_NULL}'",
}

_Record: TypeAlias = tuple[int, list[str]]
"""A row, after the line that it starts on."""


class _RowError(Exception):
    """A row that is faulty under one quoting, and may be sound under another."""

    def __init__(self, line: int, problem: str) -> None:
        self.line, self.problem = line, problem


class Delimited(Reader):
    def __init__(self, file: TextFile, options: ReadOptions) -> None:
        head = file.head()
        self.file, self.dialect = file, find_dialect(head, options.needed, file.name)
        delimiter, header, title_lines, _ = self.dialect
        self.header, where = header.names, f"line {title_lines + 1} of {file.name}"
        header.require_certain(where)
        refuse_repeated_names(self.header, where)
        self.estimated_rows = max(0, file.estimate_lines(head) - title_lines - 1)

        text = "".join(head)
        self.quotings = likely_quotings("".join(head[title_lines:]), delimiter)
        if '"' in text:
            self.quotings.sort(key=lambda quoting: -self._try(text, quoting)[0])
        sound_lines, rows = self._try(text, self.quotings[0])
        self.marks = find_marks(rows, len(self.header), delimiter)
        first_cells = zip(self.header, rows[0] if rows else (), strict=False)
        self.list_columns = {name for name, cell in first_cells if cell.lstrip().startswith("[")}
        self.is_line_a_row = sound_lines == len(head) and not any("\n" in "".join(r) for r in rows)

    def _try(self, head: str, quoting: Quoting) -> tuple[int, list[list[str]]]:
        """How many lines of the head come before a fault, and their rows."""
        rows: list[list[str]] = []
        try:
            rows.extend(row for _, row in self._split([head], quoting))
        except _RowError as error:
            return error.line - 1, rows
        return head.count("\n") + (not head.endswith("\n")), rows

    def locate(self, row: int) -> str:
        line, _ = next(islice(self._records(), row, None))
        return f"line {line}"

    def pick(self, rows: Sequence[int], request: FilePass, total: int) -> Iterator[PickedRow]:
        # Where each line is a row, only the wanted ones need splitting.
        above = self.dialect.title_lines + bool(self.dialect.header.is_written)
        lines, count = self.file.lines_at([*range(above), *(above + row for row in rows)])
        records: Iterable[_Record] = only(rows, self._records())
        if count == above + total:
            alone = zip(rows, self._records(blocks=lines), strict=False)
            records = ((above + row + 1, cells) for row, (_, cells) in alone)
        for line, cells in records:
            own = (cells[field.place] for field in request.fields)
            yield line, [None if cell in ("", _NULL) else cell for cell in own]

    def read(self, request: FilePass) -> Iterator[FileBatch]:
        fields = [field._replace(**self.marks[field.place]._asdict()) for field in request.fields]
        rows_done: int | None = 0
        # DuckDB's threads can lose their place among quoted line breaks, and with
        # `parallel = false` it drops everything after an unclosed quote without a word.
        if self.file.is_small() or request.is_wide or not self.is_line_a_row:
            self._refuse_totals(self.file)
        else:
            with self.file.as_plain(request.scratch, self.dialect.title_lines) as plain:
                self.file.refuse_zero_bytes()
                self._refuse_totals(plain)
                rows_done = yield from self._read_with_duckdb(plain, fields, request.database)
        if rows_done is not None:
            yield from self._read_with_python(fields, rows_done, request.width)

    def _refuse_totals(self, file: TextFile) -> None:
        lines = [line for line in file.tail().splitlines() if any(map(str.isalnum, line))]
        delimiter, lines = self.dialect.delimiter, lines[-LAST_ROWS:]
        last_rows = [next(split_rows([line], delimiter, strict=False)) for line in lines]
        rows = ((f"line {line}", row) for line, row in self._records(check_width=False))
        refuse_totals(last_rows, rows, self.file.name)

    def _read_with_duckdb(
        self, plain: TextFile, fields: list[FileField], database: Database
    ) -> Generator[FileBatch, None, int | None]:
        """Return None at the end of the file, or how many rows came before an irregular batch."""
        columns = ", ".join(f"c{place}: 'VARCHAR'" for place in range(len(self.header)))
        quoting = self.quotings[0]
        source = f"""read_csv(
            {engine.path_literal(plain.path)}, columns = {{{columns}}},
            header = {self.dialect.header.is_written},
            delim = {engine.literal(self.dialect.delimiter)}, {_DUCKDB_QUOTING[quoting]},
            auto_detect = false, strict_mode = true, hive_partitioning = false,
            compression = 'none', buffer_size = {_DUCKDB_BUFFER_BYTES})"""
        selections = [_select(field, quoting) for field in fields]
        rows_done = 0
        try:
            for batch in engine.scan(source, selections, database):
                if _is_irregular(batch):
                    return rows_done
                yield batch
                rows_done += count_rows(batch)
        except (ScanError, CellError) as error:
            # A thread started inside a quoted cell, so the rows already given may be wrong.
            if rows_done and "parallel csv reader" in str(error).lower():
                raise InputError(
                    f"Line breaks inside quoted cells hide where the rows of {self.file.name} "
                    "start. Leave out that column, or save the file as Parquet."
                ) from error
            return rows_done
        return None

    def _read_with_python(
        self, fields: list[FileField], rows_done: int, width: int
    ) -> Iterator[FileBatch]:
        places = [field.place for field in fields]
        records = islice(self._records(), rows_done, None)
        cells = (row[place] for _, row in records for place in places)
        step = len(fields)
        while flat := list(islice(cells, (_PYTHON_BATCH_CELLS // width + 1) * step)):
            if _NULL in flat:
                flat = ["" if cell == _NULL else cell for cell in flat]
            yield [to_column(flat[start::step], field) for start, field in enumerate(fields)]

    def _records(
        self, *, check_width: bool = True, blocks: Sequence[str] = ()
    ) -> Iterator[_Record]:
        """Each row that is not blank. At a fault, a quoting that agrees so far takes over."""
        errors = []
        done, last_line = 0, 0
        for quoting in self.quotings:
            records = self._split(blocks or self.file.blocks(), quoting, check_width=check_width)
            try:
                if done and next(islice(records, done - 1, None), [0])[0] != last_line:
                    continue
                for record in records:
                    yield record
                    done, last_line = done + 1, record[0]
                return
            except _RowError as error:
                errors.append(error)
        furthest = max(errors, key=lambda error: error.line)
        raise InputError(f"Line {furthest.line} of {self.file.name} has {furthest.problem}")

    def _split(
        self, blocks: Iterable[str], quoting: Quoting, *, check_width: bool = True
    ) -> Iterator[_Record]:
        delimiter, header, skipped, _ = self.dialect
        lines = islice(standard_lines(blocks, delimiter, quoting), skipped, None)
        reader = split_rows(lines, delimiter, strict=True)
        width = len(self.header)
        line = skipped + 1
        try:
            if header.is_written:
                next(reader)
            line = skipped + reader.line_num + 1
            for row in reader:
                if row and (row[0].strip() or "".join(row).strip()):
                    if len(row) != width and check_width:
                        self._check_width(row, line, quoting)
                    yield line, row
                line = skipped + reader.line_num + 1
        except csv.Error:
            raise _RowError(
                line,
                f"an unclosed quote: none ends the cell within {LINE_LIMIT:,} characters. Close "
                "it, and double any quote inside the cell. If the file is cut off, export it "
                "again.",
            ) from None

    def _check_width(self, row: list[str], line: int, quoting: Quoting) -> None:
        """Let a row differ from the header only by empty fields at the end of either."""
        width = len(self.header)
        may_hide_a_tab = quoting is Quoting.BARE and any(cell.startswith('"') for cell in row)
        if any(self.header[len(row) :]):
            remedy = "The line is cut off or is not a row. Complete it or delete it."
        elif "".join(row[width:]).strip() or (may_hide_a_tab and len(row) > width):
            remedy = (
                f"Remove the extra field, put quotes around a cell that holds "
                f"{self.dialect.delimiter!r}, or name every column in the header."
            )
        else:
            return
        model = "header" if self.dialect.header.is_written else "first row"
        fields = f"{len(row)} field{'s' * (len(row) > 1)}"
        raise _RowError(line, f"{fields} where the {model} has {width}. {remedy}")


def _select(field: FileField, quoting: Quoting) -> engine.Selection:
    text = f"c{field.place}"
    if quoting is Quoting.BACKSLASH:  # DuckDB allows no escape character in `nullstr`.
        text = f"nullif({text}, '{_NULL}')"
    if field.kind is not Kind.NUMBER:
        return engine.select_as_is(text, field)
    with_point = f"CASE WHEN NOT contains({text}, '.') THEN replace({text}, ',', '.') END"
    plain = with_point if field.decimal_comma else text
    return engine.select_number(text, field, plain=plain)


def _is_irregular(batch: FileBatch) -> bool:
    """Whether a row may be blank, or DuckDB kept the quotes of a cell with spaces before it."""
    blank = missing_rows(batch[0])
    for column in batch[1:]:
        if blank.any():
            blank &= missing_rows(column)
    return bool(blank.any()) or any(map(_has_quoted_text, batch))


def _has_quoted_text(column: FileColumn) -> bool:
    if isinstance(column, np.ndarray) and column.dtype != object:
        return False
    texts: Any = column.values if isinstance(column, Labels) else column
    # One search, since a column of ids has a text for every row.
    return '\0"' in "\0".join(["", *filter(None, texts)])
