"""Tasks that each read and check some of a table's rows, on a worker."""

import math
import operator
from collections.abc import Mapping, Sequence
from contextlib import closing
from itertools import accumulate, pairwise
from typing import Any

from cutline.errors import InputError
from cutline.inputs.arrays import as_array
from cutline.sources.batches import Batch, Field, concatenate
from cutline.sources.cells import checked_batch
from cutline.sources.cluster.tasks import DaskTask, call, constant
from cutline.sources.plan import Reading
from cutline.sources.predictions import check_order
from cutline.sources.requests import Request
from cutline.sources.scratch import Scratch
from cutline.sources.tables import DaskFrame, is_dask

_TASK_ROWS = 1 << 22
_READER_MEMORY = 256 << 20


def checked_partitions(readings: Sequence[Reading]) -> list[DaskTask]:
    """Tasks that give a batch, or None for no rows. Several tables are paired by position."""
    if not any(reading.from_file for reading in readings):
        return _of_collections(readings)
    if len(readings) > 1:
        raise InputError(
            "On a cluster, the rows of separate files are paired only by id. "
            "Name the column that identifies a row with id= (--id)."
        )
    [reading] = readings
    tasks = []
    for file in reading.table.files:
        shares = file.estimated_rows // _TASK_ROWS + 1 if file.file.splittable else 1
        tasks += [call(_read_file, (at, shares), file, reading.requests) for at in range(shares)]
    return tasks


def _read_file(
    share: tuple[int, int], file: Any, requests: Mapping[Field, Request]
) -> Batch | None:
    with closing(Scratch()) as scratch:
        batches = list(file.batches(requests, _TASK_ROWS, _READER_MEMORY, scratch.folder, share))
    return concatenate(batches) if batches else None


def _of_collections(readings: Sequence[Reading]) -> list[DaskTask]:
    requests = {key: wanted for reading in readings for key, wanted in reading.requests.items()}
    chunks = _row_chunks([column for wanted in requests.values() for column in wanted.columns])
    columns: list[list[DaskTask]] = []
    for reading in readings:
        wanted = [column for request in reading.requests.values() for column in request.columns]
        named = _named_columns(reading.table, [name for name in wanted if isinstance(name, str)])
        columns += [named[c] if isinstance(c, str) else _partitions(c, chunks) for c in wanted]
    if len(set(map(len, columns))) > 1:
        raise _unaligned()
    bare = {
        key: wanted._replace(columns=(None,) * len(wanted.columns))
        for key, wanted in requests.items()
    }
    partitions = enumerate(zip(*columns, strict=True))
    return [call(_check_partition, list(parts), bare, number) for number, parts in partitions]


def _named_columns(table: Any, names: list[str]) -> dict[str, list[DaskTask]]:
    if not isinstance(table, DaskFrame) or not names:
        return {}
    keys = {name: table.keys[name] for name in names}
    # All at once, so that a file behind the frame is parsed once.
    parts = table.frame[list(keys.values())].to_delayed()
    return {
        name: [call(operator.getitem, part, key) for part in parts] for name, key in keys.items()
    }


def _row_chunks(columns: Sequence[Any]) -> tuple[int, ...] | None:
    """The sizes of the partitions, from the first Dask array that knows its own."""
    if not any(is_dask(column) or isinstance(column, str) for column in columns):
        return (len(columns[0]),)
    arrays = [column for column in columns if _knows_chunks(column)]
    return arrays[0].chunks[0] if arrays else None


def _knows_chunks(column: Any) -> bool:
    return is_dask(column) and hasattr(column, "rechunk") and not math.isnan(column.shape[0])


def _partitions(column: Any, chunks: tuple[int, ...] | None) -> list[DaskTask]:
    if is_dask(column) and not hasattr(column, "rechunk"):
        return list(column.to_delayed())
    if is_dask(column) and not _knows_chunks(column):
        return list(column.to_delayed().ravel())
    if chunks is None:
        raise _unaligned()
    if len(column) != sum(chunks):
        raise InputError(
            f"The lengths differ: {sum(chunks):,} and {len(column):,} rows. "
            "Pass one value per row in each."
        )
    if is_dask(column):
        return list(
            column.rechunk({0: chunks} | ({1: -1} if column.ndim > 1 else {})).to_delayed().ravel()
        )
    array = as_array(column)
    return [constant(array[start:stop]) for start, stop in pairwise([0, *accumulate(chunks)])]


def _check_partition(
    columns: list[Any], bare: Mapping[Field, Request], number: int
) -> Batch | None:
    if not any(map(len, columns)):
        return None
    supply = iter(columns)
    requests = {
        key: wanted._replace(columns=tuple(next(supply) for _ in wanted.columns))
        for key, wanted in bare.items()
    }
    try:
        check_order(requests)
        return checked_batch(requests)
    except InputError as error:
        raise InputError(f"In partition {number}: {error}") from None


def _unaligned() -> InputError:
    return InputError(
        "The columns are not split into the same partitions, so their rows cannot be paired. "
        "Put them in one Dask DataFrame, or pass Dask arrays whose chunk sizes are known."
    )
