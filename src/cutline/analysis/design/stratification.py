"""Cutting the scores into strata, and sharing out the labels among them."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from cutline.analysis.design.drawing import Scores
from cutline.analysis.design.pilot import Aim, Pilot, distinct_scores
from cutline.formulas.counts import ratio
from cutline.kernels.blocks import blocks
from cutline.types import Array, Floats, Ints
from cutline.uncertainty.distributions import largest_share

_MOST_STRATA, _USUAL_LABELS = 16, 25
"""About how many strata there are, unless that leaves each with fewer labels than this."""
_FOR_SAFETY = 0.12
"""The share of the labels that takes no account of the guess."""


class _Split(NamedTuple):
    """Cuts each of the strata so far by one column."""

    cuts: Sequence[Array]
    """For each, the lowest value of every piece but its first."""

    @property
    def strata(self) -> int:
        return sum(len(own) + 1 for own in self.cuts)

    def codes(self, stratum: Ints, score: Array) -> Ints:
        codes, first = np.zeros(len(score), np.int8), 0
        for code, cuts in enumerate(self.cuts):
            piece = np.full(len(score), first, np.int8)
            for cut in cuts:
                piece += (score >= cut).view(np.int8)
            codes += piece * (stratum == code)
            first += len(cuts) + 1
        return codes


class Stratification(NamedTuple):
    """By the models' flags, then by each score in turn, and last by the guide."""

    aim: Aim
    splits: Sequence[_Split]
    strata: int
    """Some may have no row."""

    @classmethod
    def of(cls, pilot: Pilot, aim: Aim, size: int) -> Self:
        """Strata that each hold about as much of the labels' worth (Dalenius and Hodges)."""
        # Floored by rank, so that the scores are told apart even where the aim has no use for it.
        floor = pilot.weight * np.sqrt(pilot.chance)
        worth = _hedged(pilot.weight * pilot.worth, floor) * min(size / _USUAL_LABELS, _MOST_STRATA)
        stratum, strata, splits = aim.side_of(pilot.scores), aim.sides, []
        for done, score in enumerate(pilot.scores):
            each = [
                _cuts(score[own], worth[own], len(pilot.scores) - done)
                for own in (stratum == code for code in range(strata))
            ]
            splits.append(split := _Split(each))
            stratum, strata = split.codes(stratum, score), split.strata
        return cls(aim, splits, strata)

    def stratum_of(self, scores: Scores) -> Ints:
        stratum = self.aim.side_of(scores)
        for block in blocks(len(stratum)):
            for split, score in zip(self.splits, scores, strict=True):
                stratum[block] = split.codes(stratum[block], score[block])
        return stratum

    def allocation(self, pilot: Pilot, rows: Array, size: int) -> Ints:
        """Each stratum's labels, by Neyman's rule: at least one, and no more than its rows."""
        stratum = self.stratum_of(pilot.scores)
        sums = (np.bincount(stratum, pilot.weight * x, self.strata) for x in (pilot.worth**2, 1))
        need = rows * np.sqrt(np.nan_to_num(ratio(*sums)))
        # For safety, each side of the threshold gets as much, and so does each stratum of a side.
        side = np.zeros(self.strata, np.intp)
        side[stratum] = self.aim.side_of(pilot.scores)
        share = _hedged(need, (rows > 0) / np.bincount(side, rows > 0).clip(1)[side])

        def shared(level: Floats) -> Floats:
            return np.asarray(np.minimum(np.maximum(share * level / (1 - level), 1), rows))

        exact = shared(largest_share(lambda level: shared(level).sum() <= size, 1, 52))
        labels = exact.astype(np.int64)
        largest_remainders = np.argsort(np.where(labels < rows, labels - exact, 1), kind="stable")
        labels[largest_remainders[: size - labels.sum()]] += 1
        return np.asarray(np.minimum(labels, rows), np.int64)


def _hedged(need: Floats, safe: Array) -> Floats:
    """Shares that mostly follow the guess at the `need`."""
    return np.asarray((1 - _FOR_SAFETY) * need / need.sum() + _FOR_SAFETY * safe / safe.sum())


def _cuts(score: Array, worth: Floats, columns_left: int) -> Array:
    """`worth` adds up to the strata wanted, and the columns that are left share the cutting."""
    if (pieces := round(worth.sum() ** (1 / columns_left))) < 2:
        return np.zeros(0)
    falling, place = distinct_scores(score)
    distinct, own = falling[::-1], np.bincount(place, worth)[::-1]
    piece = ((own.cumsum() - own / 2) / own.sum() * pieces).astype(np.intp).clip(max=pieces - 1)
    return np.asarray(distinct[1:][piece[1:] != piece[:-1]])
