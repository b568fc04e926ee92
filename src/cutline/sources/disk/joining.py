"""Cutting tables that are too large to pair into matching pieces that are not."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from cutline.errors import InputError
from cutline.sources.batches import Batch, concatenate, evenly, length
from cutline.sources.disk.spool import Spool
from cutline.sources.ids import ids_of, split_by_id
from cutline.sources.pairing import check_equal_lengths
from cutline.sources.workspace import Workspace

_BATCHES_PER_BUCKET = 2


def join_by_position(
    tables: Sequence[Spool[Batch]], names: Sequence[str], space: Workspace
) -> Iterator[Sequence[Batch]]:
    check_equal_lengths([table.rows for table in tables], names)
    return zip(*(evenly(table.drain(), space.batch_rows) for table in tables), strict=True)


def by_id(
    tables: Sequence[Spool[Batch]], names: Sequence[str], space: Workspace
) -> Iterator[Sequence[Batch]]:
    """Deal each table's rows into buckets by their ids, so that equal ids meet."""
    bucket_rows = _BATCHES_PER_BUCKET * space.batch_rows
    count = max(table.rows for table in tables) // bucket_rows + 1
    dealt = [_dealt(table, name, count, space) for table, name in zip(tables, names, strict=True)]
    for buckets in space.progress.track(zip(*dealt, strict=True), "Joining", count, lambda _: 1):
        for bucket, name in zip(buckets, names, strict=True):
            if bucket.rows > 2 * bucket_rows:
                _check_not_one_id(bucket, name)
        yield [concatenate(list(bucket.drain())) for bucket in buckets]


def _dealt(table: Spool[Batch], name: str, count: int, space: Workspace) -> list[Spool[Batch]]:
    buckets: list[Spool[Batch]] = [Spool(space) for _ in range(count)]
    batches = evenly(table.drain(), space.batch_rows)
    for batch in space.progress.track(batches, f"Indexing {name}", table.rows, length):
        for bucket, piece in zip(buckets, split_by_id(batch, count), strict=True):
            bucket.append(piece, length(piece))
    return buckets


def _check_not_one_id(bucket: Spool[Batch], name: str) -> None:
    """A bucket overflows when an id is repeated very often. Say so before memory runs out."""
    for batch in bucket:
        ids = sorted(ids_of(batch).tolist())
        if repeated := [first for first, second in pairwise(ids) if first == second]:
            raise InputError(
                f"There are very many repeated ids in {name}, such as {str(repeated[0])!r}. "
                "Name a column that differs in every row with id= (--id)."
            )
