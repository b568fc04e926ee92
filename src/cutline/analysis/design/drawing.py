"""Drawing rows at random within strata, the same ones however the rows are split into parts."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeAlias

import numpy as np

from cutline.kernels.counting import count_table
from cutline.summaries.parts import Parts
from cutline.types import Array, Ints

Scores: TypeAlias = Sequence[Array]
"""Each model's, and then the guide's if there is one."""


class Drawn(NamedTuple):
    position: Ints
    stratum: Ints
    scores: Scores

    def take(self, rows: Ints) -> "Drawn":
        return Drawn(self.position[rows], self.stratum[rows], [x[rows] for x in self.scores])


class Urns:
    """All the rows, sorted into strata by a function of their scores."""

    def __init__(self, parts: Parts[Scores], stratum_of: Callable[[Scores], Ints], strata: int):
        self._parts = parts.map(lambda scores: (scores, stratum_of(scores)))
        counts = self._parts.map(lambda part: count_table([part[1]], [strata])).collect()
        self._before = np.cumsum([np.zeros(strata, np.int64), *counts], axis=0)
        self.rows: Ints = self._before[-1]

    def draw(self, sizes: Ints, rng: np.random.Generator) -> Drawn:
        """So many from each stratum, without replacement, in the order of the input."""
        places = [
            np.sort(rng.choice(rows, size, replace=False, shuffle=False))
            for rows, size in zip(self.rows, sizes, strict=True)
        ]
        wanted = [
            [
                own[slice(*own.searchsorted([start, end]))] - start
                for own, start, end in zip(places, starts, ends, strict=True)
            ]
            for starts, ends in zip(self._before, self._before[1:], strict=False)
        ]
        firsts = self._before.sum(axis=1)[:-1].tolist()
        position, stratum, scores = zip(*self._parts.map(_picked, wanted, firsts), strict=True)
        columns = [np.concatenate(column) for column in zip(*scores, strict=True)]
        return Drawn(np.concatenate(position), np.concatenate(stratum), columns)


def _picked(part: tuple[Scores, Ints], places: Sequence[Ints], first: int) -> Drawn:
    scores, stratum = part
    each = (np.flatnonzero(stratum == code)[own] for code, own in enumerate(places) if len(own))
    rows = np.sort(np.concatenate([np.zeros(0, np.intp), *each]))
    return Drawn(rows + first, stratum[rows], [column[rows] for column in scores])
