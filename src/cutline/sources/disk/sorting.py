"""Sorting more rows than memory holds, with DuckDB."""

import io
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import nanoarrow
import numpy as np
from nanoarrow.ipc import StreamWriter

from cutline.kernels.blocks import blocks
from cutline.sources.disk.packing import Types, packed, types_of
from cutline.sources.disk.spool import Spool
from cutline.sources.files import engine
from cutline.sources.workspace import Workspace
from cutline.summaries.parts import Columns

_RECORD_ROWS = 1 << 17


def sorted_on_disk(tables: Iterable[Columns], space: Workspace) -> Spool[Columns]:
    """The rows, packed, by rising group and then falling score. No table may be empty."""
    result: Spool[Columns] = Spool(space)
    try:
        paths, names = _write_streams(tables, space)
        space.progress.show("Sorting")
        for table in _read_sorted(paths, names, space):
            for part in _cut(table, space.batch_rows):
                result.append(part, len(part["score"]))
    except OSError as error:
        raise space.disk_error(error.strerror or error) from error
    except engine.ScanError as error:
        raise space.disk_error(str(error).partition("\n")[0]) from error
    for path in paths:
        path.unlink()
    return result


def _cut(table: Columns, rows: int) -> Iterator[Columns]:
    for block in blocks(len(table["score"]), rows):
        yield {name: column[block] for name, column in table.items()}


def _write_streams(tables: Iterable[Columns], space: Workspace) -> tuple[list[Path], list[str]]:
    """Arrow streams and their columns' names. A new one starts whenever a column must widen."""
    paths: list[Path] = []
    types: Types = {}
    for table in tables:
        for part in _cut(table, _RECORD_ROWS):
            record = packed(part, types)
            if starts_stream := types_of(record) != types:
                types = {**types, **types_of(record)}
                paths.append(space.scratch.path())
            with paths[-1].open("ab") as file:
                file.write(_serialized([record[name] for name in types], with_schema=starts_stream))
    return paths, list(types)


def _serialized(columns: list[Any], *, with_schema: bool) -> memoryview:
    arrays = list(map(nanoarrow.c_array, columns))
    schema = nanoarrow.struct({f"c{place}": array.schema for place, array in enumerate(arrays)})
    record = nanoarrow.c_array_from_buffers(schema, len(columns[0]), [None], children=arrays)
    # By way of memory, because nanoarrow would hide why a write to a file failed.
    buffer = io.BytesIO()
    writer = StreamWriter.from_writable(buffer)
    writer.write_stream(nanoarrow.c_array_stream(record), write_schema=with_schema)
    writer.release()
    return buffer.getbuffer()


def _read_sorted(paths: list[Path], names: list[str], space: Workspace) -> Iterator[Columns]:
    terms = {name: f"c{place}" for place, name in enumerate(names)}
    leading = [terms.pop("group")] if "group" in terms else []
    # The other columns settle ties, so that sums over them come out the same on every run.
    order = ", ".join([*leading, f"{terms.pop('score')} DESC", *terms.values()])
    streams = " UNION ALL ".join(f"FROM stream{number}" for number in range(len(paths)))
    with ExitStack() as stack:
        sources = [stack.enter_context(nanoarrow.ArrayStream.from_path(path)) for path in paths]
        connection = stack.enter_context(engine.connect(space.engine_memory))
        connection.execute(f"SET temp_directory = {engine.literal(str(space.scratch.folder()))}")
        for number, source in enumerate(sources):
            connection.register(f"stream{number}", source.__arrow_c_stream__())
        result = stack.enter_context(
            _interruptibly(connection, f"FROM ({streams}) ORDER BY {order}")
        )
        for record in filter(len, result):
            # Copies, so that they outlive DuckDB's buffers.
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
