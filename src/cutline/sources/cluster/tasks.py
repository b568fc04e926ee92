"""The little that is asked of Dask, which does all scheduling, moving and retrying."""

import operator
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any, TypeAlias
from uuid import uuid4

import dask
import dask.bag

DaskTask: TypeAlias = Any
"""A `dask.delayed` value."""

_dask: Any = dask  # Its functions have no annotations.


def call(function: Callable[..., Any], inputs: Any, *constants: Any) -> DaskTask:
    """`function(inputs, *constants)`, where `inputs` is a task or nested lists of tasks."""
    # Inside a partial, Dask does not search the constants for tasks, nor rebuild them.
    name = getattr(function, "__name__", type(function).__name__)
    return _dask.delayed(partial(_apply, function, constants))(
        inputs, dask_key_name=f"{name.strip('_<>')}-{uuid4().hex}"
    )


def constant(value: Any) -> DaskTask:
    return _dask.delayed(value, traverse=False)


def compute(tasks: Sequence[DaskTask]) -> list[Any]:
    return list(_dask.compute(*tasks))


def persist(tasks: Sequence[DaskTask]) -> list[DaskTask]:
    """Keep the results on the workers, which compute any that are lost again."""
    return list(_dask.persist(*tasks))


def exchange(pieces: Sequence[DaskTask], combine: Callable[[list[Any]], Any]) -> list[DaskTask]:
    """Shuffle. Each task gives a dict of pieces, and those with one key are combined, in order.

    There is a result for each key that occurs, by rising key.
    """
    bag = _dask.bag.from_delayed([call(_keyed, task, at) for at, task in enumerate(pieces)])
    groups = bag.groupby(operator.itemgetter(0), shuffle="tasks").to_delayed()
    results = persist([call(_combined, group, combine) for group in groups])
    keys = compute([call(list, result) for result in results])
    homes = {key: result for result, held in zip(results, keys, strict=True) for key in held}
    return persist([call(operator.getitem, homes[key], key) for key in sorted(homes)])


def _apply(function: Callable[..., Any], constants: tuple[Any, ...], inputs: Any) -> Any:
    return function(inputs, *constants)


def _keyed(pieces: dict[int, Any], origin: int) -> list[tuple[int, int, Any]]:
    return [(key, origin, piece) for key, piece in pieces.items()]


def _combined(
    groups: Iterable[tuple[int, list[tuple[int, int, Any]]]], combine: Callable[[list[Any]], Any]
) -> dict[int, Any]:
    by_origin = operator.itemgetter(1)
    return {
        key: combine([piece for *_, piece in sorted(group, key=by_origin)]) for key, group in groups
    }
