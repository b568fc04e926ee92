"""Where the strata lie along the scores, as far as their sampled rows show it."""

from functools import partial
from typing import NamedTuple

import numpy as np

from cutline.sources.rows import Layout, Rows
from cutline.summaries.parts import Parts
from cutline.summaries.thresholds import flags
from cutline.types import Floats, Ints
from cutline.uncertainty.strata import Strata, score_bands

_FEWEST_SCORES = 4
"""Fewer distinct ones beside a gap show only that the scores are coarse."""


def strata_of(layout: Layout, parts: Parts[Rows]) -> Strata:
    """Without one score a row, all the strata are in one band."""
    assert layout.strata is not None
    _, population, labelled = layout.strata
    bands = np.zeros((len(layout.models), len(labelled)), np.intp)
    for number, model in enumerate(layout.models):
        if layout.task == "binary" and model.score_range is not None:
            ends = np.max(parts.map(partial(_ends, number, len(labelled))).collect(), axis=0)
            bands[number] = score_bands(-ends[0], ends[1])
    return Strata.of(population, labelled, bands)


class _Side(NamedTuple):
    """The rows on one side of a threshold."""

    distance: Floats
    stratum: Ints
    weight: Floats

    def nearest(self) -> tuple[float, int]:
        """The least distance, and the stratum that has it."""
        if not len(self.distance):
            return np.inf, 0
        return self.distance.min(), self.stratum[self.distance.argmin()]

    def within(self, reach: float) -> tuple[Floats, float]:
        """A few of the distinct distances under that, and the weight of all."""
        near = self.distance < reach
        return np.unique(self.distance[near])[:_FEWEST_SCORES], self.weight[near].sum()


def hidden_in_gaps(parts: Parts[Rows], model: int, threshold: float, strata: Strata) -> Floats:
    """The flagged weight that may lie unseen next to the threshold, and the unflagged.

    Where one side's rows stop short of it, a stratum of the other side may reach into the gap. That
    holds about as much as the next stretch of that length, or else a row would have been drawn.
    """
    sides = [parts.map(partial(_side, model, threshold, flagged)) for flagged in (True, False)]
    gaps, nearest_strata = zip(*(min(side.map(_Side.nearest)) for side in sides), strict=True)
    bands, hidden = strata.bands[model], np.zeros(2)
    for own, side in enumerate(sides):
        distances, weights = zip(*side.map(partial(_Side.within, reach=2 * gaps[own])), strict=True)
        if len(np.unique(np.hstack(distances))) >= _FEWEST_SCORES:
            beyond = bands == bands[nearest_strata[1 - own]]
            hidden[own] = min(sum(weights), strata.weights[beyond].max())
    return hidden


def _side(model: int, threshold: float, flagged: bool, rows: Rows) -> _Side:
    score = rows.score(model)
    own = np.flatnonzero(flags(score, threshold) == flagged)
    distance = np.abs(score[own].astype(float) - threshold)
    return _Side(distance, np.asarray(rows.stratum)[own], np.asarray(rows.weight)[own])


def _ends(model: int, strata: int, rows: Rows) -> Floats:
    """Each stratum's lowest score, negated, and its highest."""
    found, score = np.full((2, strata), -np.inf), rows.score(model).astype(float)
    for end, values in zip(found, (-score, score), strict=True):
        np.maximum.at(end, np.asarray(rows.stratum), values)
    return found
