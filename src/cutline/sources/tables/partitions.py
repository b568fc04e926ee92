"""The columns of Dask collections, lined up partition by partition and checked on the workers."""

import math
from collections.abc import Hashable, Mapping
from functools import partial
from itertools import accumulate, pairwise
from operator import itemgetter

from cutline.errors import InputError
from cutline.inputs.arrays import as_array, is_dask
from cutline.sources.batch import PIECE_BITS, Batch
from cutline.sources.flattening import read_batch
from cutline.sources.forms import Specs
from cutline.sources.storage.cluster import DaskTask, OnCluster, call, constant
from cutline.sources.storage.store import Store
from cutline.types import ArrayLike

_UNALIGNED = (
    "The columns are not split into the same partitions, so their rows cannot be paired. "
    "Put them in one Dask DataFrame, or pass Dask arrays whose chunk sizes are known."
)


def partitions(
    columns: Mapping[str, ArrayLike],
    frame: ArrayLike | None,
    names: Mapping[str, Hashable],
    store: Store,
) -> OnCluster[list[ArrayLike]]:
    """`frame` is the Dask DataFrame, if there is one, whose columns have those `names`."""
    chunks = next((column.chunks[0] for column in columns.values() if _knows_chunks(column)), None)
    named = {key: names[key] for key in columns if frame is not None and key in names}
    # Dask merges small partitions, and differently for columns that need different inputs.
    for merging in (True, False):
        # All at once, so that a file behind the frame is parsed once.
        parts = frame[[*named.values()]].to_delayed(merging) if frame is not None and named else []
        tasks = [
            [call(itemgetter(named[key]), part) for part in parts]
            if key in named
            else _partitions(column, chunks, merging)
            for key, column in columns.items()
        ]
        if len(set(map(len, tasks))) == 1:
            break
    else:
        raise InputError(_UNALIGNED)
    lined_up = [call(lambda *own: [*own], *part) for part in zip(*tasks, strict=True)]
    return OnCluster(lined_up, store.space.limit)


def checked_partitions(
    pieces: OnCluster[list[ArrayLike]], specs: Specs, keys: list[str]
) -> OnCluster[Batch]:
    return pieces.map(partial(_checked, specs, keys), range(len(pieces.tasks)))


def _knows_chunks(column: ArrayLike) -> bool:
    return is_dask(column) and hasattr(column, "rechunk") and not math.isnan(column.shape[0])


def _partitions(column: ArrayLike, chunks: tuple[int, ...] | None, merging: bool) -> list[DaskTask]:
    """Cut into `chunks`, the sizes that the first Dask array knows of, where that is possible."""
    if is_dask(column) and not _knows_chunks(column):
        parts = column.to_delayed(merging)
        return list(parts if isinstance(parts, list) else parts.ravel())
    if chunks is None:
        raise InputError(_UNALIGNED)
    if len(column) != sum(chunks):
        raise InputError(
            f"The lengths differ: {sum(chunks):,} and {len(column):,} rows. "
            "Pass one value per row in each."
        )
    if is_dask(column):
        return list(column.rechunk((chunks, *column.shape[1:])).to_delayed().ravel())
    array = as_array(column)
    return [constant(array[start:stop]) for start, stop in pairwise([0, *accumulate(chunks)])]


def _checked(specs: Specs, keys: list[str], columns: list[ArrayLike], number: int) -> Batch:
    cells = dict(zip(keys, columns, strict=True))
    raw = {field: [cells[key] for key in spec.keys] for field, spec in specs.items()}
    try:
        first_row = number << PIECE_BITS
        return read_batch(specs, raw, first_row=first_row) if any(map(len, columns)) else Batch()
    except InputError as error:
        raise error.reworded(f"In partition {number}:") from None
