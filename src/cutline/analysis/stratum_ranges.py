"""Where the strata lie along the scores, as far as their sampled rows show it."""

from functools import partial

import numpy as np

from cutline.sources.rows import Layout, Rows
from cutline.summaries.parts import Parts
from cutline.summaries.thresholds import flags
from cutline.types import Floats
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


def hidden_in_gaps(parts: Parts[Rows], model: int, threshold: float, strata: Strata) -> Floats:
    """The flagged weight that may lie unseen next to the threshold, and the unflagged.

    Where one side's rows stop short of it, a stratum of the other side may reach into the gap. That
    holds about as much as the next stretch of that length, or else a row would have been drawn.
    """
    sides, hidden = parts.map(partial(_sides, model, threshold)), np.zeros(2)
    nearest = [*map(min, zip(*sides.map(lambda both: [*map(_nearest, both)]), strict=True))]
    bands = strata.bands[model]
    for side, ((gap, _), (_, beyond)) in enumerate([nearest, nearest[::-1]]):
        scores, weights = zip(*sides.map(partial(_beside_gap, side, gap)), strict=True)
        if len(np.unique(np.hstack(scores))) >= _FEWEST_SCORES:
            hidden[side] = min(sum(weights), strata.weights[bands == bands[int(beyond)]].max())
    return hidden


def _ends(model: int, strata: int, rows: Rows) -> Floats:
    """Each stratum's lowest score, negated, and its highest."""
    found, score = np.full((2, strata), -np.inf), np.asarray(rows.outputs[model].score, float)
    for end, values in zip(found, (-score, score), strict=True):
        np.maximum.at(end, np.asarray(rows.stratum), values)
    return found


def _sides(model: int, threshold: float, rows: Rows) -> list[Floats]:
    """The distances from the threshold, strata and weights of the flagged rows, and the others."""
    score = np.asarray(rows.outputs[model].score)
    columns = np.array([np.abs(score.astype(float) - threshold), rows.stratum, rows.weight])
    return [columns[:, flagged := flags(score, threshold)], columns[:, ~flagged]]


def _nearest(side: Floats) -> tuple[float, float]:
    """The least distance, and the stratum that has it."""
    return (*side[:2, side[0].argmin()],) if side.size else (np.inf, 0)


def _beside_gap(side: int, gap: float, both: list[Floats]) -> tuple[Floats, float]:
    away, _, weight = both[side]
    near = away < 2 * gap
    return np.unique(away[near])[:_FEWEST_SCORES], weight[near].sum()
