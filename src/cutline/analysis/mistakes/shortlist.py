"""The worst few rows of each batch, which add up to the worst few of all."""

from dataclasses import dataclass

import numpy as np

from cutline.summaries.parts import Columns
from cutline.types import Array, Ints

_SEVERITY = ("stake", "margin", "score_for")
"""Higher is worse, and each breaks the ties of the one before. Then the earlier row is worse."""


@dataclass(frozen=True)
class Shortlist:
    """Its columns include those of `_SEVERITY`, "position" and "lane". The lanes take turns."""

    size: int
    columns: Columns
    """Worst first, with the rows on the last axis."""
    totals: Array
    """How many rows there were to choose from, of each kind."""

    @classmethod
    def of(cls, size: int, columns: Columns, totals: Array) -> "Shortlist":
        columns = _taken(columns, _contenders(columns, size))
        order = np.lexsort([columns["position"], *(-columns[key] for key in _SEVERITY[::-1])])
        chosen = np.argsort(_turns(columns["lane"][order]), kind="stable")[:size]
        return cls(size, _taken(columns, order[np.sort(chosen)]), totals)

    def __add__(self, other: "Shortlist") -> "Shortlist":
        ours, theirs = self.columns, other.columns
        both = {name: np.concatenate([ours[name], theirs[name]], axis=-1) for name in ours}
        return self.of(self.size, both, self.totals + other.totals)


def _contenders(columns: Columns, size: int) -> Ints:
    """With one or two lanes, selecting each one's worst rows spares sorting all the others."""
    lane = columns["lane"]
    if lane.max(initial=0) > 1:
        return np.arange(len(lane))
    found = []
    for rows in np.flatnonzero(lane == 0), np.flatnonzero(lane == 1):
        tied, room = rows, size
        for key, sign in [*((key, -1) for key in _SEVERITY), ("position", 1)]:
            if len(tied) > room:
                rank = sign * columns[key][tied]
                last = np.partition(rank, room - 1)[room - 1]
                found.append(tied[rank < last])
                tied, room = tied[rank == last], room - len(found[-1])
        found.append(tied)
    return np.concatenate(found)


def _turns(lanes: Ints) -> Ints:
    """How many of its own lane come before each."""
    order = np.argsort(lanes, kind="stable")
    turns = np.empty_like(order)
    turns[order] = np.arange(len(order)) - lanes[order].searchsorted(lanes[order])
    return turns


def _taken(columns: Columns, rows: Ints) -> Columns:
    return {name: column[..., rows] for name, column in columns.items()}
