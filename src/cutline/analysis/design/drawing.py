"""Drawing rows at random within strata, the same ones however the rows are split into parts."""

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import NamedTuple, TypeAlias

import numpy as np

from cutline.summaries.parts import Parts
from cutline.types import Array, Bools, Ints

Scores: TypeAlias = Sequence[Array]
"""Each model's, and then the guide's if there is one."""

_WORD = 64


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
        counts = self._parts.map(
            lambda part: [np.count_nonzero(part[1] == x) for x in range(strata)]
        ).collect()
        self._before = np.cumsum([np.zeros(strata, np.int64), *counts], axis=0)
        """For each part and after the last, each stratum's rows in the parts before it."""
        self.rows: Ints = self._before[-1]

    def draw(self, sizes: Ints, rng: np.random.Generator) -> Drawn:
        """So many from each stratum, without replacement, in the order of the input."""
        places = [
            np.sort(rng.choice(rows, size, replace=False, shuffle=False))
            for rows, size in zip(self.rows, sizes, strict=True)
        ]
        wanted = [[*map(_between, places, *ends)] for ends in pairwise(self._before)]
        firsts = self._before.sum(axis=1)[:-1].tolist()
        position, stratum, scores = zip(*self._parts.map(_picked, wanted, firsts), strict=True)
        columns = [np.concatenate(column) for column in zip(*scores, strict=True)]
        return Drawn(np.concatenate(position), np.concatenate(stratum), columns)


def _between(places: Ints, start: int, end: int) -> Ints:
    """Those of a stratum's places that fall in one part, counted from its start."""
    return places[places.searchsorted(start) : places.searchsorted(end)] - start


def _picked(part: tuple[Scores, Ints], places: Sequence[Ints], first: int) -> Drawn:
    scores, stratum = part
    each = (_nth(stratum == code, own) for code, own in enumerate(places) if len(own))
    # A stable sort only merges the runs that are in order already.
    rows = np.sort(np.concatenate([np.zeros(0, np.intp), *each]), stable=True)
    return Drawn(rows + first, stratum[rows], [column[rows] for column in scores])


def _nth(marked: Bools, places: Ints) -> Ints:
    """`flatnonzero(marked)[places]`, without listing the many rows that are not wanted."""
    if len(places) * _WORD > len(marked):
        return np.flatnonzero(marked)[places]
    packed = np.packbits(marked)
    words = np.pad(packed, (0, -len(packed) % 8)).view(np.uint64)
    ends = np.bitwise_count(words).cumsum(dtype=np.int64)
    word = ends.searchsorted(places, "right")
    # Only the words that hold a wanted row are unpacked.
    bits = np.flatnonzero(np.unpackbits(words[word].view(np.uint8)).view(np.bool))
    listed = np.bitwise_count(words[word]).cumsum(dtype=np.int64)
    return np.asarray(word * _WORD + bits[listed - (ends[word] - places)] % _WORD)
