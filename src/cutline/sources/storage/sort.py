"""Sorting more rows than memory holds, with DuckDB."""

import io
import os
from collections.abc import Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, TypeAlias

import nanoarrow
import numpy as np
from nanoarrow.ipc import StreamWriter

from cutline.errors import InputError
from cutline.kernels.blocks import blocks
from cutline.kernels.ordering import mirror_negatives
from cutline.sources.files import engine
from cutline.sources.storage.budget import rows_per_table
from cutline.sources.storage.database import Database, ScanError
from cutline.sources.storage.workspace import Workspace
from cutline.summaries.parts import Columns

Types: TypeAlias = Mapping[str, np.dtype[Any]]

_RECORD_ROWS = 1 << 17
_THREAD_BYTES = 125_000_000
"""With less than this for every six columns, a sort can run out of memory."""


def in_order(tables: Iterable[Columns], space: Workspace) -> Iterator[Columns]:
    """The rows, packed, by rising group and then falling score. No table may be empty."""
    with space.writing(ScanError):
        path, names = _write_stream(tables, space)
        terms = {name: f"c{place}" for place, name in enumerate(names)}
        leading = [terms.pop("group")] if "group" in terms else []
        # The other columns settle ties, so that sums over them come out the same on every run.
        order = ", ".join([*leading, f"{terms.pop('score')} DESC", *terms.values()])
        memory = space.database.memory_limit
        threads = memory * 6 // (_THREAD_BYTES * max(len(names), 6))
        space.progress.show("Sorting")
        with (
            nanoarrow.ArrayStream.from_path(path) as source,
            Database(memory).connect() as connection,
        ):
            connection.execute(f"SET temp_directory = {engine.literal(str(space.folder()))}")
            connection.execute(f"SET threads = {min(max(threads, 1), os.cpu_count() or 1)}")
            connection.register("stream", source.__arrow_c_stream__())
            with _interruptibly(connection, f"FROM stream ORDER BY {order}") as result:
                yield from _cut(_tables_in(result, names), rows_per_table(space.limit, len(names)))
        path.unlink()


def types_of(table: Columns) -> Types:
    return {name: column.dtype for name, column in table.items()}


def unpacked(types: Types, table: Columns) -> Columns:
    return {
        name: table[name].astype(dtype, copy=False)
        if dtype.kind in "iu"
        else mirror_negatives(table[name].astype(f"i{dtype.itemsize}", copy=False)).view(dtype)
        for name, dtype in types.items()
    }


def _packed(table: Columns, at_least: Types) -> Columns:
    """The narrowest integers that keep the order and every bit.

    Counts are mostly 0 and 1, so this saves much disk. DuckDB would also lose a float's -0.0.
    """
    result = {}
    for name, column in table.items():
        if column.itemsize > 8:
            raise InputError(f"{column.dtype} cannot be sorted on disk. Convert it to float64.")
        if column.dtype.kind not in "iu":
            column = mirror_negatives(column.view(f"i{column.itemsize}"))
        low, high = int(column.min()), int(column.max())
        narrowest = np.min_scalar_type(high if column.dtype.kind == "u" else min(low, -high - 1))
        dtype = np.promote_types(narrowest, at_least.get(name, narrowest))
        result[name] = np.ascontiguousarray(column, dtype)
    return result


def _cut(tables: Iterable[Columns], rows: int) -> Iterator[Columns]:
    for table in tables:
        for block in blocks(len(table["score"]), rows):
            yield {name: column[block] for name, column in table.items()}


def _write_stream(tables: Iterable[Columns], space: Workspace) -> tuple[Path, list[str]]:
    """One Arrow stream, and its columns' names.

    It is rewritten whenever a column must widen, since DuckDB needs more memory to sort several.
    """
    path = space.path()
    types: Types = {}
    for table in _cut(tables, _RECORD_ROWS):
        record = _packed(table, types)
        before, types = types, {**types, **types_of(record)}
        if before and before != types:
            narrow, path = path, space.path()
            with nanoarrow.c_array_stream(nanoarrow.ArrayStream.from_path(narrow)) as stream:
                for earlier in _tables_in(stream, types):
                    _append(path, earlier, types)
            narrow.unlink()
        _append(path, record, types)
    return path, list(types)


def _append(path: Path, table: Columns, types: Types) -> None:
    arrays = [nanoarrow.c_array(table[name].astype(types[name], copy=False)) for name in types]
    schema = nanoarrow.struct({f"c{place}": array.schema for place, array in enumerate(arrays)})
    record = nanoarrow.c_array_from_buffers(schema, len(table["score"]), [None], children=arrays)
    # By way of memory, because nanoarrow would hide why a write to a file failed.
    buffer = io.BytesIO()
    writer = StreamWriter.from_writable(buffer)
    writer.write_stream(nanoarrow.c_array_stream(record), write_schema=not path.exists())
    writer.release()
    with path.open("ab") as file:
        file.write(buffer.getbuffer())


def _tables_in(stream: Any, names: Iterable[str]) -> Iterator[Columns]:
    for record in filter(len, stream):
        # Copies, so that they outlive the stream's buffers.
        buffers = (np.array(child.buffer(1)) for child in record.view().children)
        yield dict(zip(names, buffers, strict=True))


def _interruptibly(connection: Any, query: str) -> Any:
    """The query's Arrow stream. Run here, a sort would be deaf to Ctrl-C until it ended."""
    with ThreadPoolExecutor(1) as pool:
        try:
            return pool.submit(nanoarrow.c_array_stream, connection.sql(query)).result()
        except KeyboardInterrupt:
            connection.interrupt()
            raise
