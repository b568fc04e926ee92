"""Reading every table of a plan in this process, in batches that are ready to be paired."""

from collections.abc import Iterator, Sequence

from cutline.sources.batches import Batch, concatenate, evenly, length, no_rows
from cutline.sources.cells import check_same_length, checked_batch
from cutline.sources.disk import joining
from cutline.sources.disk.spool import Spool
from cutline.sources.plan import Plan, Reading
from cutline.sources.predictions import check_order
from cutline.sources.workspace import Workspace


def matching_batches(plan: Plan, space: Workspace) -> Iterator[Sequence[Batch]]:
    """A batch from each table at a time, such that the batches hold the same cases."""
    if len(plan.readings) == 1:
        return ([batch] for batch in _batches(plan.readings[0], space))
    if not plan.by_id:
        check_order({key: r.requests[key] for r in plan.readings for key in r.requests})
    tables: list[Spool[Batch]] = [Spool(space, space.capacity) for _ in plan.readings]
    for table, reading in zip(tables, plan.readings, strict=True):
        for batch in _batches(reading, space):
            table.append(batch, length(batch))
    if not any(table.spilled for table in tables):
        return iter([[concatenate(list(table.drain())) for table in tables]])
    join = joining.by_id if plan.by_id else joining.join_by_position
    return join(tables, plan.pairing.tables, space)


def _batches(reading: Reading, space: Workspace) -> Iterator[Batch]:
    if reading.from_file:
        return evenly(_from_files(reading, space), space.batch_rows)
    batch = _from_memory(reading)
    return iter([batch]) if length(batch) <= space.capacity else evenly([batch], space.batch_rows)


def _from_files(reading: Reading, space: Workspace) -> Iterator[Batch]:
    table = reading.table
    batches = (
        batch
        for file in table.files
        for batch in file.batches(
            reading.requests, space.batch_rows, space.engine_memory, space.scratch.folder
        )
    )
    batch = None
    for batch in space.progress.track(
        batches, f"Reading {table.name}", table.estimated_rows, length
    ):
        yield batch
    if batch is None:
        raise no_rows(table.name)


def _from_memory(reading: Reading) -> Batch:
    """Check what `Predictions` could not, such as the slices, and add it to what it did."""
    rest = {key: wanted for key, wanted in reading.requests.items() if key not in reading.checked}
    if not rest:
        return reading.checked
    check_order(reading.requests)
    batch = reading.checked | checked_batch(rest)
    check_same_length(batch, reading.requests)
    return batch
