"""Opening one or more models' predictions as checked, paired and coded rows."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial

from cutline.inputs.arrays import is_dask
from cutline.inputs.checks import by_position
from cutline.sources.batch import concatenate
from cutline.sources.coding.census import Census
from cutline.sources.coding.codebook import Codebook
from cutline.sources.coding.doubts import doubts
from cutline.sources.coding.one_hot import one_hot_as_labels
from cutline.sources.excerpts import Excerpts
from cutline.sources.joining.join import joined
from cutline.sources.planning.plan import Plan, make_plan
from cutline.sources.predictions import Predictions
from cutline.sources.request import Request
from cutline.sources.rows import Dataset, Rows
from cutline.sources.samples.fair_labels import fairness_notes
from cutline.sources.samples.labelling import is_labelling
from cutline.sources.storage.budget import bytes_for_task, bytes_per_row
from cutline.sources.storage.store import Store
from cutline.sources.storage.workspace import Workspace
from cutline.sources.tables.base import InputTable
from cutline.summaries.parts import InMemory, Parts


@contextmanager
def open_dataset(models: Sequence[Predictions], request: Request) -> Iterator[Dataset]:
    """Read the models' rows once, into memory, onto disk or across a cluster.

    The dataset can be used until the block ends, when every temporary file is removed.
    """
    with request.workspace(has_dask=any(is_dask(model.source) for model in models)) as space:
        plan, tables = make_plan(models, request, space)
        space.source = plan.source or space.source
        excerpts = Excerpts(tables, request.show) if request.identify else None
        store = store_for(tables, len(models), space, request.scheduler)
        layout, parts, _ = dataset = _read(tables, plan, store, request.identify)
        notes: list[str] = []
        if any(map(is_labelling, tables)):
            notes += fairness_notes(dataset)
            if not any(model.drop_missing for model in models):
                layout = replace(layout, dropped=0)  # They only lack a label yet.
        if notes := [*notes, *doubts(models, tables, dataset, request.known_truth)]:
            layout = replace(layout, notes=(*layout.notes, *notes))
        yield Dataset(layout, parts, None if excerpts is None else partial(excerpts.at, store))


def store_for(
    tables: Sequence[InputTable], models: int, space: Workspace, scheduler: str | None
) -> Store:
    row_bytes = bytes_per_row((spec for table in tables for spec in table.specs.values()), models)
    if not (space.remote or any(table.is_dask for table in tables)):
        return Store(space, row_bytes)
    from cutline.sources.storage.cluster import ClusterStore

    return ClusterStore(space, row_bytes, scheduler)


def _read(tables: Sequence[InputTable], plan: Plan, store: Store, identify: bool) -> Dataset:
    batches, census = store.keep(joined(tables, plan, store, identify), Census(plan))
    if census.mismatch:
        locators = (table.locate for table in tables if table.locate)
        raise census.mismatch.error(next(locators, by_position))
    if not (census.rows or census.dropped or census.ignored):
        raise tables[0].no_rows()
    batches = one_hot_as_labels(batches, census, store)
    if census.lines <= store.capacity:
        batches = InMemory([concatenate(batches)])
    book = Codebook(census, batches)
    layout = book.layout
    store.row_bytes += bytes_for_task(layout)
    if census.lines <= store.capacity:
        parts: Parts[Rows] = InMemory([book.encode(concatenate(batches))])
    else:
        parts = store.resized(batches).map(book.encode)
        # Looking up the code of every unit, or a softmax, is too slow to repeat on each pass.
        parts = parts.persist() if layout.units or book.derived else parts
    return Dataset(book.with_ranges(parts), parts)
