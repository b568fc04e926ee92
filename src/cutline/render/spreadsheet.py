"""Tables of numbers as CSV that a program reads back exactly."""

import shutil
from collections.abc import Iterable, Mapping
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from cutline.render.output import atomic
from cutline.types import Array, FilePath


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
