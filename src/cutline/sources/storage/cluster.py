"""Batches that stay on the workers of a Dask cluster, which schedules, moves and retries."""

from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import chain, pairwise
from operator import itemgetter
from random import Random
from typing import Any, TypeAlias, TypeVar, cast
from uuid import uuid4

from cutline.errors import InputError, option
from cutline.sources.batch import Batch, concatenate, cut
from cutline.sources.storage.budget import rows_per_table
from cutline.sources.storage.store import Read, Store, Total
from cutline.sources.storage.workspace import Workspace
from cutline.summaries.parts import Columns, InMemory, Parts, in_score_order

try:
    import dask.bag
except ModuleNotFoundError as error:
    raise InputError(
        "A cluster needs Dask. In a clone of cutline: pip install '.[dask]'."
    ) from error

T = TypeVar("T")
U = TypeVar("U")
V = TypeVar("V")

DaskTask: TypeAlias = Any
"""A `dask.delayed` value."""
_Rank: TypeAlias = tuple[int, float, int, int]
"""A row's group, negated score, table and place in it. No two are equal, even in a tie."""

_dask: Any = dask  # Its functions have no annotations.
_FAN_IN = 8
_SAMPLES_PER_PART = 64
_BATCHES_PER_SHARE = 4
_READER_MEMORY = 450_000_000


class OnCluster(Parts[T]):
    """Only what is iterated over, collected or totalled comes to the client."""

    def __init__(self, tasks: Sequence[DaskTask], limit: int) -> None:
        self.tasks, self._limit = tasks, limit

    def __iter__(self) -> Iterator[T]:
        return (task.compute() for task in self.tasks)

    def map(self, function: Callable[..., U], *each: Sequence[Any]) -> "OnCluster[U]":
        # As a task of its own, a function that holds much data is sent to each worker once.
        sent = constant(function)
        calls = zip(self.tasks, *each, strict=True)
        tasks = [call(partial(_apply, rest), sent, task) for task, *rest in calls]
        return OnCluster(tasks, self._limit)

    def chain(self, others: Sequence[Parts[T]]) -> "OnCluster[T]":
        every = cast("list[OnCluster[T]]", [self, *others])
        return OnCluster([task for parts in every for task in parts.tasks], self._limit)

    def exchange(
        self, split: Callable[[T], Mapping[int, U]], combine: Callable[[list[U]], V]
    ) -> "OnCluster[V]":
        if not self.tasks:
            return OnCluster([], self._limit)
        bag = _dask.bag.from_delayed(self.map(split).map(_keyed, range(len(self.tasks))).tasks)
        groups = bag.groupby(itemgetter(0), shuffle="tasks").to_delayed()
        return OnCluster(groups, self._limit).map(partial(_combined, combine)).flattened()

    def flattened(self: "OnCluster[dict[Any, U]]") -> "OnCluster[U]":
        """A part for each value of each part, by rising key. No two parts may share a key."""
        held = self.persist()
        keys: list[list[Any]] = held.map(sorted).collect()
        homes = {key: task for task, own in zip(held.tasks, keys, strict=True) for key in own}
        values = [call(itemgetter(key), homes[key]) for key in sorted(homes)]
        return OnCluster[U](values, self._limit).persist()

    def persist(self) -> "OnCluster[T]":
        return OnCluster(_dask.persist(*self.tasks), self._limit)

    def collect(self) -> list[T]:
        return list(_dask.compute(*self.tasks))

    def total(self) -> T:
        tasks = list(self.tasks)
        while len(tasks) > 1:
            tasks = [call(_sum, *tasks[at : at + _FAN_IN]) for at in range(0, len(tasks), _FAN_IN)]
        return cast("T", tasks[0].compute())

    def ordered(self: "OnCluster[Columns]") -> "OnCluster[Columns]":
        """A sample sort: a few rows tell where to cut, and Dask brings each range together."""
        numbers = range(len(self.tasks))
        tables = self.map(lambda table: in_score_order([table])).persist()
        samples = tables.map(partial(_sample, self._limit), numbers).collect()
        bounds = sorted(chain.from_iterable(samples))[_SAMPLES_PER_PART::_SAMPLES_PER_PART]
        return tables.map(partial(_cut, bounds), numbers).exchange(dict, in_score_order)


class ClusterStore(Store):
    """The scheduler at an address, or else the current client."""

    capacity = 0

    def __init__(self, space: Workspace, row_bytes: int, scheduler: str | None) -> None:
        super().__init__(space, row_bytes)
        if scheduler is not None:
            try:
                from distributed import Client

                space.enter_context(Client(scheduler))  # type: ignore[no-untyped-call]
            except (ImportError, OSError, ValueError) as error:
                raise InputError(
                    f"Cannot use the Dask scheduler at {scheduler!r}: {error}. Check that the dask "
                    f"extra is installed, and the address in {option('scheduler')}, as in "
                    "tcp://HOST:8786."
                ) from error
        space.progress.show("Working on the cluster", at_once=True)

    def shares(self, rows: int) -> int:
        return rows // (_BATCHES_PER_SHARE * self.batch_rows) + 1

    def hold(self, batch: Batch) -> Parts[Batch]:
        return OnCluster(list(map(constant, cut(batch, self.batch_rows))), self.space.limit)

    def read(self, reads: Sequence[Read], step: str, rows: int) -> Parts[Batch]:
        return OnCluster([call(partial(_read, read)) for read in reads], self.space.limit)

    def keep(self, parts: Parts[tuple[Batch, Total]], total: Total) -> tuple[Parts[Batch], Total]:
        held = parts.persist()
        return held.map(itemgetter(0)), total + held.map(itemgetter(1)).total()

    def enlarged(self, batches: Parts[Batch], rows: int) -> Parts[Batch]:
        return batches

    def resized(self, batches: Parts[Batch]) -> Parts[Batch]:
        assert isinstance(batches, OnCluster)
        numbers = range(len(batches.tasks))
        return batches.map(partial(_numbered_pieces, self.batch_rows), numbers).flattened()


def call(function: Callable[..., object], *inputs: DaskTask) -> DaskTask:
    # Dask does not search a closure for tasks, nor rebuild what it holds.
    task = _dask.delayed(lambda *given: function(*given))
    return task(*inputs, dask_key_name=f"cutline-{uuid4().hex}")


def constant(value: object) -> DaskTask:
    return call(lambda: value)


def _apply(arguments: Sequence[object], function: Callable[..., U], part: object) -> U:
    return function(part, *arguments)


def _read(read: Read) -> Batch:
    with Workspace(_READER_MEMORY) as space:
        return concatenate(read(space))


def _numbered_pieces(rows: int, batch: Batch, number: int) -> dict[tuple[int, int], Batch]:
    return {(number, at): piece for at, piece in enumerate(cut(batch, rows))}


def _sum(*parts: T) -> T:
    return InMemory(parts).total()


def _keyed(pieces: Mapping[int, U], origin: int) -> list[tuple[int, int, U]]:
    return [(key, origin, piece) for key, piece in pieces.items()]


def _combined(
    combine: Callable[[list[U]], V], groups: Iterable[tuple[int, list[tuple[int, int, U]]]]
) -> dict[int, V]:
    return {
        key: combine([piece for _, _, piece in sorted(group, key=itemgetter(1))])
        for key, group in groups
    }


def _rank(table: Columns, number: int, row: int) -> _Rank:
    group = table["group"].item(row) if "group" in table else 0
    return group, -table["score"].item(row), number, row


def _sample(limit: int, table: Columns, number: int) -> list[_Rank]:
    step = max(rows_per_table(limit, len(table)) // _SAMPLES_PER_PART, 1)
    # Each table starts somewhere else, or all of them would offer the same few quantiles.
    rows = range(Random(number).randrange(step), len(table["score"]), step)
    return [_rank(table, number, row) for row in rows]


def _cut(bounds: list[_Rank], table: Columns, number: int) -> dict[int, Columns]:
    rows, rank = range(len(table["score"])), partial(_rank, table, number)
    cuts = [0, *(bisect_left(rows, bound, key=rank) for bound in bounds), len(rows)]
    return {
        piece: {name: column[start:stop] for name, column in table.items()}
        for piece, (start, stop) in enumerate(pairwise(cuts))
        if start < stop
    }
