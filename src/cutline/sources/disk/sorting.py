"""Sorting more rows than memory holds, with DuckDB."""

import io
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np

from cutline.errors import InputError
from cutline.kernels.blocks import blocks
from cutline.sources.disk.spool import Spool
from cutline.sources.files import engine
from cutline.sources.workspace import Workspace
from cutline.summaries.parts import Columns
from cutline.types import Array

_RECORD_ROWS = 1 << 17

Types = dict[str, np.dtype[Any]]


def sorted_on_disk(tables: Iterable[Columns], space: Workspace) -> Spool[Columns]:
    """The rows by rising group, then falling score. There must be some."""
    result: Spool[Columns] = Spool(space)
    try:
        unsorted = space.scratch.path()
        types = _write_arrow(tables, unsorted)
        space.progress.show("Sorting")
        for table in _read_sorted(unsorted, types, space):
            for block in blocks(len(table["score"]), space.batch_rows):
                part = {name: column[block] for name, column in table.items()}
                result.append(part, len(part["score"]))
    except OSError as error:
        raise space.disk_error(error.strerror or error) from error
    except engine.ScanError as error:
        raise space.disk_error(str(error).partition("\n")[0]) from error
    unsorted.unlink()
    return result


def _write_arrow(tables: Iterable[Columns], path: Path) -> Types:
    """Write an Arrow stream, which DuckDB can read a record at a time."""
    import nanoarrow
    from nanoarrow.ipc import StreamWriter

    types: Types = {}
    with path.open("wb") as file:
        for table in tables:
            for block in blocks(len(table["score"]), _RECORD_ROWS):
                is_first = not types
                types = types or {name: column.dtype for name, column in table.items()}
                record = _record(
                    [
                        table[name][block].astype(types[name], casting="safe", copy=False)
                        for name in types
                    ]
                )
                # By way of memory, because nanoarrow would hide why a write to the file failed.
                buffer = io.BytesIO()
                writer = StreamWriter.from_writable(buffer)
                writer.write_stream(nanoarrow.c_array_stream(record), write_schema=is_first)
                writer.release()
                file.write(buffer.getbuffer())
    return types


def _record(columns: list[Array]) -> Any:
    import nanoarrow

    arrays = [nanoarrow.c_array(np.ascontiguousarray(_as_integers(column))) for column in columns]
    schema = nanoarrow.struct({f"c{place}": array.schema for place, array in enumerate(arrays)})
    return nanoarrow.c_array_from_buffers(schema, len(columns[0]), [None], children=arrays)


def _read_sorted(path: Path, types: Types, space: Workspace) -> Iterator[Columns]:
    import nanoarrow

    terms = {name: f"c{place}" for place, name in enumerate(types)}
    leading = [terms.pop("group")] if "group" in terms else []
    # The other columns settle ties, so that sums over them come out the same on every run.
    order = ", ".join([*leading, f"{terms.pop('score')} DESC", *terms.values()])
    with (
        nanoarrow.ArrayStream.from_path(path) as unsorted,
        engine.connect(space.engine_memory) as connection,
    ):
        connection.execute(f"SET temp_directory = {engine.literal(str(space.scratch.folder()))}")
        connection.register("unsorted", unsorted.__arrow_c_stream__())
        with _interruptibly(connection, f"FROM unsorted ORDER BY {order}") as stream:
            for record in filter(len, stream):
                buffers = (np.asarray(child.buffer(1)) for child in record.view().children)
                yield {
                    name: _from_integers(integers, dtype)
                    for (name, dtype), integers in zip(types.items(), buffers, strict=True)
                }


def _interruptibly(connection: Any, query: str) -> Any:
    """The query's Arrow stream. Run here, a sort would be deaf to Ctrl-C until it ended."""
    import nanoarrow

    with ThreadPoolExecutor(1) as pool:
        try:
            return pool.submit(nanoarrow.c_array_stream, connection.sql(query)).result()
        except KeyboardInterrupt:
            connection.interrupt()
            raise


def _as_integers(column: Array) -> Array:
    """Integers in the same order. As floats, DuckDB would turn -0.0 into 0.0."""
    if column.dtype.kind in "iu":
        return column
    if column.itemsize > 8:
        raise InputError(
            f"{column.dtype} scores cannot be sorted on disk. Convert them to float64."
        )
    return _mirror_negatives(column.view(f"i{column.itemsize}"))


def _from_integers(integers: Array, dtype: np.dtype[Any]) -> Array:
    return integers if dtype.kind in "iu" else _mirror_negatives(integers).view(dtype)


def _mirror_negatives(bits: Array) -> Array:
    """The bits of negative floats count the wrong way. Flipping them twice restores them."""
    flipped: Array = bits >> (8 * bits.itemsize - 1)
    flipped &= np.iinfo(bits.dtype).max
    flipped ^= bits
    return flipped
