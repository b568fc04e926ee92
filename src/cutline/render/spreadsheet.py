"""Tables as CSV that a program reads back exactly and a spreadsheet opens safely."""

import re
import shutil
from collections.abc import Iterable, Mapping
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from cutline.render.output import FilePath, atomic
from cutline.render.text import printable
from cutline.types import Array

# Text that a spreadsheet would run: it starts like a formula and is not just a signed number.
_FORMULA = re.compile(r"\s*(?![-+]\d*\.?\d+([eE][-+]?\d+)?$)[-+=@＋－＝＠]")


def write_csv(path: FilePath, tables: Iterable[Mapping[str, Array]]) -> None:
    """Write successive chunks of one table, under the column names of the first.

    NaN and None become empty cells. Text such as `=1+1` gets the apostrophe that keeps it text.
    """
    import duckdb

    names: list[str] = []
    with atomic(path) as file, TemporaryDirectory() as folder, duckdb.connect() as database:
        # DuckDB formats floats many times faster than Python, but can only write whole files.
        scratch = Path(folder, "chunk.csv")

        def append(columns: Iterable[Array]) -> None:
            database.register("chunk", {f"c{i}": _cells(c) for i, c in enumerate(columns)})
            try:
                database.table("chunk").write_csv(str(scratch), header=False)
            except duckdb.IOException as error:
                raise OSError(str(error)) from error
            with scratch.open("rb") as rows:
                shutil.copyfileobj(rows, file)

        database.execute("SET enable_progress_bar = false")
        for table in tables:
            if not names:
                names = list(table)
                append(np.array([name], dtype=object) for name in names)
            append(table[name] for name in names)


def _cells(column: Array) -> Array:
    if column.dtype.kind == "f":
        # Widened, because the float32 nearest 0.1 is not the 0.1 that most programs would read.
        return np.ascontiguousarray(column, dtype=np.float64)
    if column.dtype.kind in "biu":
        return np.ascontiguousarray(column, dtype=column.dtype.newbyteorder("="))
    return np.array([_text(value) for value in column.tolist()], dtype=object)


def _text(value: object) -> str | None:
    if value is None or value != value:
        return None
    text = printable(str(value))
    return f"'{text}" if _FORMULA.match(text) else text
