"""Bringing the same cases of every table together, by id or else by position."""

from collections.abc import Sequence
from functools import partial
from itertools import accumulate

import numpy as np

from cutline.errors import InputError, option
from cutline.inputs.values import comparable
from cutline.sources.batch import ID, POSITION, Batch, concatenate, length, take
from cutline.sources.coding.census import Census
from cutline.sources.forms import check_order
from cutline.sources.joining.ids import ids_of, split_by_id
from cutline.sources.joining.pairing import pair
from cutline.sources.planning.plan import Plan
from cutline.sources.storage.store import Store
from cutline.sources.tables.base import InputTable
from cutline.summaries.parts import InMemory, Parts
from cutline.types import Array

_BATCHES_PER_BUCKET = 3

_Head = tuple[int, Array]
"""How many rows a batch has, and an empty array in the form of its ids."""


def joined(
    tables: Sequence[InputTable], plan: Plan, store: Store, identify: bool
) -> Parts[tuple[Batch, Census]]:
    """Batches that hold every model's columns, each with its census."""
    by_id, sides = ID in plan.specs, [table.batches(store) for table in tables]
    is_alone = len(tables) == 1 and not by_id
    if is_alone and not identify:
        return sides[0].map(lambda batch: pair([batch], 0, plan))
    if not by_id:
        check_order(plan.specs, {key: raw for table in tables for key, raw in table.raw().items()})
    size = _BATCHES_PER_BUCKET * store.batch_rows
    if by_id:
        # Each batch gives every bucket a piece, and small pieces are slow to store.
        sides = [store.enlarged(side, size) for side in sides]
    starts, rows, no_ids = [], [], list[Array]()
    for number, table in enumerate(tables):
        sides[number], heads = store.keep(sides[number].map(_with_head), list[_Head]())
        sizes = [count for count, _ in heads]
        no_ids += [ids for count, ids in heads if count]
        if not any(sizes):
            raise table.no_rows()
        starts.append([0, *accumulate(sizes[:-1])])
        rows.append(sum(sizes))
    if not by_id and len(set(rows)) > 1:
        found = ", ".join(f"{name} has {n:,}" for name, n in zip(plan.tables, rows, strict=True))
        raise InputError(
            f"The numbers of rows differ: {found}. Give the models the same rows, and name the "
            f"column that identifies a row with {option('id')}."
        )
    if identify:
        sides[0] = sides[0].map(_with_positions, starts[0])
    if is_alone:
        return sides[0].map(lambda batch: pair([batch], 0, plan))
    if max(rows) <= store.capacity:
        return InMemory([pair(list(map(concatenate, sides)), 0, plan)])

    firsts = range(0, max(rows), size)
    deal = partial(_deal, size, len(firsts), plan, comparable(no_ids)[0])
    first, *others = [
        side.map(partial(deal, number), starts[number]) for number, side in enumerate(sides)
    ]
    buckets = first.chain(others).exchange(dict, partial(_by_table, len(tables)))
    return buckets.map(partial(pair, plan=plan), firsts)


def _with_head(batch: Batch) -> tuple[Batch, list[_Head]]:
    return batch, [(length(batch), ids_of(batch)[:0].copy())]


def _with_positions(batch: Batch, start: int) -> Batch:
    return Batch({**batch, POSITION: np.arange(start, start + length(batch))})


def _deal(
    size: int, count: int, plan: Plan, no_ids: Array, table: int, batch: Batch, start: int
) -> dict[int, tuple[int, Batch]]:
    """The batch's rows in `count` buckets of about that `size`."""
    if ID in plan.specs:
        pieces = split_by_id(batch, count, plan.tables[table], no_ids)
    else:
        pieces = {
            bucket: take(batch, slice(max(bucket * size - start, 0), (bucket + 1) * size - start))
            for bucket in range(start // size, (start + length(batch) - 1) // size + 1)
        }
    return {bucket: (table, piece) for bucket, piece in pieces.items()}


def _by_table(tables: int, pieces: list[tuple[int, Batch]]) -> list[Batch]:
    return [concatenate(piece for at, piece in pieces if at == table) for table in range(tables)]
