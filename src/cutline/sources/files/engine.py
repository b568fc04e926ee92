"""Streaming scans by DuckDB."""

import glob
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from cutline.sources.files import arrow
from cutline.sources.files.cells import to_numbers
from cutline.sources.files.reader import CellError, FileBatch, FileColumn, FileField
from cutline.sources.storage.database import Database


class Selection(NamedTuple):
    """SQL expressions, and the function that makes one column of their arrays."""

    expressions: list[str]
    convert: Callable[..., FileColumn]


def select_as_is(expression: str, field: FileField) -> Selection:
    return Selection([expression], partial(arrow.view_to_column, field=field))


def select_number(
    text: str, field: FileField, *, plain: str | None = None, decode: Callable[[str], Any] = str
) -> Selection:
    """Numbers from text. DuckDB parses what is `plain` and leaves the rest to `to_numbers`."""
    number = f"TRY_CAST({plain or text} AS DOUBLE)"

    def convert(parsed: arrow.View, leftover: arrow.View) -> FileColumn:
        numbers = arrow.numbers(parsed)
        if leftover.null_count < len(leftover):
            rows = np.flatnonzero(arrow.present(leftover))
            try:
                numbers[rows] = to_numbers(list(map(decode, arrow.cells(leftover, rows))), field)
            except CellError as error:
                error.row = int(rows[error.row])
                raise
        return numbers

    # DuckDB reads +-2 as -2.
    unparsed = f"CASE WHEN {{0}} IS NULL OR contains({text}, '+-') THEN {text} END"
    return Selection([number, unparsed], convert)


def scan(source: str, selections: Sequence[Selection], database: Database) -> Iterator[FileBatch]:
    """The selections from the SQL `source`, in its order.

    In a selection's later expressions, `{0}` stands for the result of its first.
    """
    import nanoarrow

    expressions = [
        f"{expression.format(f'result{place}_0')} AS result{place}_{part}"
        for place, selection in enumerate(selections)
        for part, expression in enumerate(selection.expressions)
    ]
    with database.connect() as connection:
        query = connection.sql(f"SELECT {', '.join(expressions)} FROM {source}")
        with nanoarrow.c_array_stream(query) as stream:
            for array in filter(len, stream):
                views = iter(array.view().children)
                yield [convert(*(next(views) for _ in parts)) for parts, convert in selections]


def literal(text: str) -> str:
    """Text as SQL. Bound parameters would make DuckDB import pandas."""
    return "'" + text.replace("'", "''") + "'"


def path_literal(path: Path) -> str:
    """A path that DuckDB takes as it is, and not as a pattern or a URL."""
    return literal(glob.escape(str(path.absolute())))


def aliases(count: int) -> str:
    """Name a source's columns c0, c1 and so on, so that users' names stay out of queries."""
    return f"AS file({', '.join(f'c{place}' for place in range(count))})"
