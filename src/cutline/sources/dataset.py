"""Opening one or more models' predictions as checked, paired and coded rows."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace
from typing import Any

from cutline.errors import InputError
from cutline.inputs.checks import check_lengths
from cutline.sources.batches import Batch, concatenate, length
from cutline.sources.cells import checked_batch
from cutline.sources.pairing import paired, reconciled
from cutline.sources.plan import Reading, make_plan
from cutline.sources.predictions import Predictions, check_order
from cutline.sources.recoding import settle
from cutline.sources.rows import Dataset
from cutline.sources.scratch import Scratch
from cutline.sources.survey import Survey
from cutline.summaries.parts import InMemory
from cutline.types import Label


@contextmanager
def open_dataset(
    models: Sequence[Predictions],
    *,
    by: Any = None,
    amounts: Mapping[str, Any] | None = None,
    positive: Label | None = None,
    memory_limit: int | str | None = None,
    needs_memory: str | None = None,
    progress: bool = False,
    scheduler: str | None = None,
) -> Iterator[Dataset]:
    with closing(Scratch()) as scratch:
        plan = make_plan(models, by, amounts, positive, scratch.folder)
        if len(plan.readings) > 1 and all(reading.id is None for reading in plan.readings):
            check_order({f: w for r in plan.readings for f, w in r.requests.items()})
        batches = [_read(reading, scratch) for reading in plan.readings]
        names = {
            f.owner: plan.names[f.owner] if f.owner < len(models) else r.table.name
            for r in plan.readings
            for f in r.requests
        }
        batch = (
            batches[0]
            if len(batches) == 1
            else paired(batches, [names[r.owner] for r in plan.readings])
        )
        rows = length(batch)
        batch = reconciled(
            batch, {f: w for r in plan.readings for f, w in r.requests.items()}, names
        )
        survey = Survey.of(batch, rows - length(batch))
        survey.check_limits(plan.requests)
        layout, recode = settle(plan, survey)
        whole = recode(batch)
        if whole.unit is not None:
            layout = replace(layout, units=int(whole.unit.max()) + 1)
        yield Dataset(layout, InMemory([whole]), whole)


def _read(reading: Reading, scratch: Scratch) -> Batch:
    if reading.from_file:
        files = reading.table.files  # type: ignore[attr-defined]
        batches = [
            b for f in files for b in f.batches(reading.requests, 1 << 20, 1 << 30, scratch.folder)
        ]
        if not batches:
            raise InputError(f"There are no rows in {reading.table.name}. Pass at least one.")
        return concatenate(batches)
    rest = {f: wanted for f, wanted in reading.requests.items() if f not in reading.checked}
    if not rest:
        return reading.checked
    check_order(reading.requests)
    more = checked_batch(rest)
    if reading.checked:
        titles = [next(iter(requests.values())).title for requests in (reading.requests, rest)]
        check_lengths(
            dict(zip(titles, (range(length(reading.checked)), range(length(more))), strict=True))
        )
    return reading.checked | more
