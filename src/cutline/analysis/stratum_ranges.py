"""Where the strata lie along the scores, as far as their sampled rows show it."""

from functools import partial

import numpy as np

from cutline.sources.rows import Layout, Rows
from cutline.summaries.parts import Parts
from cutline.summaries.thresholds import flags
from cutline.types import Floats
from cutline.uncertainty.strata import Strata, score_bands

_NEAREST = 8
"""Where strata part at the threshold, under 1% of samples leave a gap as wide as so many rows."""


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


def unseen_across(parts: Parts[Rows], model: int, threshold: float) -> list[int]:
    """The strata that probably reach across the threshold, though none of their rows here does.

    If the rows on one side stop well short of it, the gap belongs to the stratum on the other side.
    """
    sides = [
        np.hstack(x) for x in zip(*parts.map(partial(_nearest, model, threshold)), strict=True)
    ]
    found = []
    for own, other in (sides, sides[::-1]):
        away = np.unique(own[0])[:_NEAREST]
        if other.size and len(away) == _NEAREST and 2 * away[0] > away[-1]:
            found.append(int(other[1, other[0].argmin()]))
    return found


def _ends(model: int, strata: int, rows: Rows) -> Floats:
    """Each stratum's lowest score, negated, and its highest."""
    found, score = np.full((2, strata), -np.inf), np.asarray(rows.outputs[model].score, float)
    for end, values in zip(found, (-score, score), strict=True):
        np.maximum.at(end, np.asarray(rows.stratum), values)
    return found


def _nearest(model: int, threshold: float, rows: Rows) -> list[Floats]:
    """On each side, the distances of the nearest distinct scores, and their strata."""
    score, found = np.asarray(rows.outputs[model].score), []
    for side in (flagged := flags(score, threshold), ~flagged):
        away, first = np.unique(np.abs(score[side].astype(float) - threshold), return_index=True)
        found.append(np.array([away, np.asarray(rows.stratum)[side][first]])[:, :_NEAREST])
    return found
