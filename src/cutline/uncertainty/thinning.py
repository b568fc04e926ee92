"""Drawing independent, equally weighted rows from rows that have units or weights."""

import zlib

import numpy as np

from cutline.kernels.ordering import falling_order
from cutline.types import Array, Floats, Ints


def independent_rows(score: Array, weight: Floats, unit: Ints | None) -> Ints:
    """At most one row from each unit, each row kept with a chance in proportion to its weight.

    This is rejection sampling: the rows kept are independent draws from the population, so a
    guarantee that is exact for plain rows is exact for them. The draw follows the scores' order,
    so the order of the rows does not matter.
    """
    order = falling_order(score)
    order = order[weight[order] > 0]
    starts = np.arange(len(order))
    if unit is not None:
        _, first, inverse = np.unique(unit[order], return_index=True, return_inverse=True)
        by_unit = np.argsort(first[inverse], kind="stable")
        order, starts = order[by_unit], np.flatnonzero(np.diff(inverse[by_unit], prepend=-1))
    running = np.append(0, weight[order].cumsum())
    totals = np.diff(running[starts], append=running[-1])
    # Seeded by the scores: one fixed seed would favour the same ranks in every test set.
    random = np.random.default_rng(zlib.crc32(score[order].astype(np.float32).tobytes()))
    draws = random.random(len(starts)) * totals.max(initial=0)
    kept = draws < totals
    chosen: Ints = running.searchsorted(running[starts[kept]] + draws[kept], side="right") - 1
    return order[chosen]
