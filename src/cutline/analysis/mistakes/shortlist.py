"""The worst few rows of each batch, which add up to the worst few of all."""

from dataclasses import dataclass

import numpy as np

from cutline.kernels.ordering import taking_turns
from cutline.summaries.parts import Columns, concatenated, taken
from cutline.types import Array, Ints

_SEVERITY = ("stake", "margin", "signed_score")
"""Higher is worse, and each breaks the ties of the one before. Then the earlier row is worse."""


@dataclass(frozen=True)
class Shortlist:
    """Its columns include those of `_SEVERITY`, "position" and "queue". The queues take turns."""

    size: int
    columns: Columns
    """Worst first, with the rows on the last axis."""
    totals: Array
    """How many rows there were to choose from, of each kind."""

    @classmethod
    def of(cls, size: int, columns: Columns, totals: Array) -> "Shortlist":
        columns = taken(columns, _contenders(columns, size))
        order = np.lexsort([columns["position"], *(-columns[key] for key in _SEVERITY[::-1])])
        chosen = order[taking_turns(columns["queue"][order], size)]
        return cls(size, taken(columns, chosen), totals)

    def __add__(self, other: "Shortlist") -> "Shortlist":
        both = concatenated([self.columns, other.columns])
        return self.of(self.size, both, self.totals + other.totals)


def _contenders(columns: Columns, size: int) -> Ints:
    """With one or two queues, selecting each one's worst rows spares sorting all the others."""
    queue = columns["queue"]
    if queue.max(initial=0) > 1:
        return np.arange(len(queue))
    found = []
    for rows in np.flatnonzero(queue == 0), np.flatnonzero(queue == 1):
        tied, room = rows, size
        for key, sign in [*((key, -1) for key in _SEVERITY), ("position", 1)]:
            if len(tied) > room and ((rank := sign * columns[key][tied]) != rank[0]).any():
                last = np.partition(rank, room - 1)[room - 1]
                found.append(tied[rank < last])
                tied, room = tied[rank == last], room - len(found[-1])
        found.append(tied)
    return np.concatenate(found)
