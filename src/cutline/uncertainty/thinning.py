"""Drawing independent, equally weighted rows from rows that have units or weights."""

import zlib

import numpy as np

from cutline.types import Array, Bools, Floats, Ints


def independent_rows(truth: Bools, score: Array, weight: Floats, unit: Ints | None) -> Ints:
    """At most one row from each unit, each row kept with a chance in proportion to its weight.

    This is rejection sampling: the rows kept are independent draws from the population, so a
    guarantee that is exact for plain rows is exact for them. The order of the rows is irrelevant.
    """
    order = np.lexsort((weight, truth, score))
    order = order[weight[order] > 0]
    # Seeded by the rows: one fixed seed would favour the same ranks in every test set.
    unsigned_zeros = score[order] + 0
    random = np.random.default_rng(zlib.crc32(truth[order].tobytes() + unsigned_zeros.tobytes()))
    starts = np.arange(len(order))
    if unit is not None and len(order):
        differs = [
            column[1:] != column[:-1] for column in (truth[order], score[order], weight[order])
        ]
        place = unit_places(unit[order], np.append(0, np.any(differs, axis=0).cumsum()))
        by_unit = np.argsort(place, kind="stable")
        order, starts = order[by_unit], np.flatnonzero(np.diff(place[by_unit], prepend=-1))
    running = np.append(0, weight[order].cumsum())
    totals = np.diff(running[starts], append=running[-1])
    draws = random.random(len(starts)) * totals.max(initial=0)
    kept = draws < totals
    chosen: Ints = running.searchsorted(running[starts[kept]] + draws[kept], side="right") - 1
    return order[chosen]


def unit_places(unit: Ints, kind: Ints) -> Ints:
    """Each row's unit, renumbered by the kinds of row it holds, not by where it first appears."""
    marks = np.random.default_rng(0).integers(1 << 30, size=int(kind.max()) + 1)
    return np.argsort(np.argsort(np.bincount(unit, marks[kind])))[unit]
