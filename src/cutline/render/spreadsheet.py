"""Tables as CSV that a program reads back exactly, and in which a spreadsheet runs nothing."""

import csv
import io
import re
import shutil
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from cutline.render.output import atomic
from cutline.types import Array, FilePath

_FORMULA = re.compile(r"\s*[-+=@\uff0d\uff0b\uff1d\uff20]|[\t\r]")
_NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|\.\d+)(e[-+]?\d+)?", re.IGNORECASE | re.ASCII)


def write_rows(path: FilePath, header: Sequence[str], rows: Iterable[Iterable[object]]) -> None:
    """Write users' own cells. All text is in quotes, after a ' if it would start a formula."""
    text = io.StringIO()
    writer = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n")
    writer.writerows(map(_inert, row) for row in (header, *rows))
    # Without a byte-order mark, Excel takes UTF-8 for the machine's own encoding.
    encoding = "ascii" if text.getvalue().isascii() else "utf-8-sig"
    with atomic(path) as file:
        file.write(text.getvalue().encode(encoding, "backslashreplace"))


def _inert(cell: object) -> object:
    is_formula = isinstance(cell, str) and _FORMULA.match(cell) and not _NUMBER.fullmatch(cell)
    return f"'{cell}" if is_formula else cell


def write_csv(path: FilePath, tables: Iterable[Mapping[str, Array]]) -> None:
    """Write successive chunks of one table, with NaN as an empty cell.

    The cells are numbers and the names are cutline's own, so a spreadsheet finds nothing to run.
    """
    import duckdb

    quiet = {"temp_directory": "", "autoinstall_known_extensions": "false"}
    with (
        atomic(path) as file,
        TemporaryDirectory() as folder,
        duckdb.connect(config={**quiet}) as database,
    ):
        database.execute("SET enable_progress_bar = false")
        # DuckDB formats floats many times faster than Python, but can only write whole files.
        scratch = Path(folder, "chunk.csv")
        for number, table in enumerate(tables):
            database.register("chunk", {name: _cells(column) for name, column in table.items()})
            try:
                database.table("chunk").write_csv(str(scratch), header=number == 0)
            except duckdb.IOException as error:
                raise OSError(str(error)) from error
            with scratch.open("rb") as rows:
                shutil.copyfileobj(rows, file)


def _cells(column: Array) -> Array:
    # Widened, because the float32 nearest 0.1 is not the 0.1 that most programs would read.
    return np.ascontiguousarray(column, np.float64 if column.dtype.kind == "f" else None)
