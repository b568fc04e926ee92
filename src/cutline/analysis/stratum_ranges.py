"""Where the strata lie along the scores, as far as their sampled rows show it."""

from functools import partial

import numpy as np

from cutline.sources.rows import Layout, Rows
from cutline.summaries.parts import Parts
from cutline.summaries.thresholds import flags
from cutline.types import Floats
from cutline.uncertainty.strata import Strata, score_bands

_GAP_SCORES, _GAP_SHARE = 10, 0.06
"""A gap counts if a stretch as long holds so many distinct scores, and such a share of its side."""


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
    sides = parts.map(partial(_sides, model, threshold))
    nearest = sides.map(lambda both: [*map(_nearest, both)])
    (gap, inside), (other_gap, outside) = map(min, zip(*nearest, strict=True))
    found = []
    for side, (own, stratum) in enumerate([(gap, outside), (other_gap, inside)]):
        scores, weights = zip(*sides.map(partial(_beside_gap, side, own)), strict=True)
        near, whole = np.sum(weights, axis=0)
        is_wide = len(np.unique(np.hstack(scores))) >= _GAP_SCORES and near >= _GAP_SHARE * whole
        found += [int(stratum)] if is_wide and max(gap, other_gap) < np.inf else []
    return found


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


def _beside_gap(side: int, gap: float, both: list[Floats]) -> tuple[Floats, list[float]]:
    away, _, weight = both[side]
    near = away < 2 * gap
    return np.unique(away[near])[:_GAP_SCORES], [weight[near].sum(), weight.sum()]
