"""Opening one or more models' predictions as checked, paired and coded rows."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import Any

from cutline.inputs.checks import by_position
from cutline.sources.batch import concatenate
from cutline.sources.census import Census
from cutline.sources.codebook import Codebook
from cutline.sources.doubts import doubts
from cutline.sources.excerpts import Excerpts
from cutline.sources.join import joined
from cutline.sources.labelled import on_labelling
from cutline.sources.labelling import is_labelling
from cutline.sources.one_hot import one_hot_as_labels
from cutline.sources.plan import Plan, make_plan
from cutline.sources.predictions import Predictions
from cutline.sources.rows import Dataset, Rows
from cutline.sources.storage.budget import bytes_for_labels, bytes_per_row, limit_in_bytes
from cutline.sources.storage.store import Store
from cutline.sources.storage.workspace import Workspace
from cutline.sources.tables.base import InputTable
from cutline.summaries.parts import InMemory, Parts
from cutline.types import Label


@contextmanager
def open_dataset(
    models: Sequence[Predictions],
    *,
    by: Any = None,
    of_cuts: Sequence[str] = (),
    scan: Any = None,
    amounts: Mapping[str, Any] | None = None,
    positive: Label | None = None,
    known_truth: object = None,
    judged: Collection[int] = (),
    identify: bool = False,
    show: Any = None,
    memory_limit: int | str | None = None,
    progress: bool = False,
    scheduler: str | None = None,
) -> Iterator[Dataset]:
    """Read the models' rows once, into memory, onto disk or across a cluster.

    The dataset can be used until the block ends, when every temporary file is removed.

    Args:
        models: They must describe the same rows.
        by: What to slice by: a column's name, several names, an array, or a mapping of them.
        of_cuts: The slicings that saved cuts go by. Any that `by` lacks go to `Layout.of_cuts`.
        scan: Columns to open for a search of slices, or True for all that fill no role.
        amounts: Further numbers for each row, such as costs: column names or arrays.
        positive: The positive class of a saved cut. The models may not name another.
        known_truth: The column that was the truth when that cut was chosen, so is not in doubt.
        judged: The numbers of the models that a verdict is passed on. With `drop_missing`, a row
            that lacks only such a model's output is kept, and counts against that model.
        identify: Fill `Rows.position`, and `Rows.id` if the models name an id.
        show: With `identify`, the columns whose cells `Dataset.excerpts` gives.
        memory_limit: Bytes, or text such as "500MB". By default, half of what there is.
        progress: Show a bar during long runs, if standard error is a terminal.
        scheduler: The address of a Dask scheduler whose workers can read the files.
    """
    limit = limit_in_bytes(memory_limit)
    with Workspace(limit, progress=progress, remote=scheduler is not None) as space:
        plan, tables = make_plan(
            models, (by, of_cuts), scan, amounts or {}, positive, judged, space
        )
        space.source = plan.source or space.source
        excerpts = Excerpts(tables, show) if identify else None
        store = store_for(tables, len(models), space, scheduler)
        layout, parts, _ = dataset = _read(tables, plan, store, identify)
        notes = [*on_labelling(dataset)] if any(map(is_labelling, tables)) else []
        if notes := [*notes, *doubts(models, tables, dataset, known_truth)]:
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
    if layout.task == "multilabel":
        scored = sum(model.score_range is not None for model in layout.models)
        store.row_bytes += bytes_for_labels(len(layout.classes), len(layout.models), scored)
    if census.lines <= store.capacity:
        parts: Parts[Rows] = InMemory([book.encode(concatenate(batches))])
    else:
        parts = store.resized(batches).map(book.encode)
        # Looking up the code of every unit, or a softmax, is too slow to repeat on each pass.
        parts = parts.persist() if layout.units or book.derived else parts
    return Dataset(book.with_ranges(parts), parts)
