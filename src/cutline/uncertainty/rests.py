"""A metric on all the rows but each slice's: the whole's sums less the slice's, with no new fit."""

from functools import partial
from typing import Any, NamedTuple

import numpy as np

from cutline.formulas import areas
from cutline.formulas.counts import ratio
from cutline.kernels.blocks import blocks
from cutline.kernels.counting import count_table, sum_into
from cutline.kernels.ordering import block_starts
from cutline.summaries.parts import Columns, Parts
from cutline.summaries.ranking import Piece
from cutline.summaries.tally import BySide
from cutline.types import Array, Floats
from cutline.uncertainty.areas import ScoreInfluence
from cutline.uncertainty.influence import finite_or_zero
from cutline.uncertainty.row_areas import RankedRows

_CELLS = 1 << 16


class Rests(NamedTuple):
    values: Floats
    shares: Floats
    """A slice's share of each total that the metric leans on: shape (totals, slices).

    They are NaN for a slice that was passed over.
    """


def others(sums: Array) -> Array:
    """What all the other slices add up to, along the last axis."""
    return np.asarray(sums.sum(axis=-1, keepdims=True) - sums)


def shares_of(sums: Array) -> Floats:
    return np.atleast_2d(ratio(sums, sums.sum(axis=-1, keepdims=True)))


def roc_auc_of_rests(whole: RankedRows, own: Floats, totals: Floats) -> Floats:
    """From rows whose "key" is their slice, and each slice's own area and two classes' totals."""
    slices = len(own)
    pairs = whole.scattered(_misordered).map(lambda x: sum_into(x.key, x.sums[0], slices)).total()
    # Each pair was counted at both of its rows, so those within a slice come off twice.
    left = pairs.sum() / 2 - pairs + finite_or_zero(1 - own) * totals[0] * totals[1]
    return np.asarray(np.clip(areas.roc_auc(left, *others(totals)), 0, 1))


def average_precision_of_rests(rows: Parts[Columns], slices: int) -> Floats:
    """From rows whose "key" is their slice. It takes a step for each positive in each slice."""
    ordered, above = rows.ordered(), [np.zeros((2, slices), np.int64)]
    through, lasts = {}, []
    for first, tied, last, table in ordered.map(partial(_ends, slices)):
        # A run of ties may go on into later parts, which then have the last word on it.
        through[first] = above[-1] + tied
        above.append(above[-1] + table)
        through[last] = above[-1]
        lasts.append(last)
    sums = ordered.map(_precisions, above[:-1], [through[last] for last in lasts]).total()
    return np.asarray(np.minimum(areas.average_precision(sums, others(above[-1][1])), 1))


def _misordered(piece: Piece) -> ScoreInfluence:
    steps = piece.steps()
    tied = piece.totals[0] - areas.positives_above(steps)
    return [BySide(areas.negatives_above(steps), tied + steps.positives / 2, tied)]


def _table(part: Columns, rows: slice, slices: int, *stop: Any) -> Array:
    """Of negatives and positives by slice and then, given its codes and their number, by stop."""
    codes, weight = [part["truth"][rows], part["key"][rows], *stop[:1]], part.get("weight")
    return count_table(codes, [2, slices, *stop[1:]], None if weight is None else weight[rows])


def _ends(slices: int, part: Columns) -> tuple[Any, Array, Any, Array]:
    score = part["score"]
    tied, every = slice(np.count_nonzero(score == score[0])), slice(None)
    return score[0], _table(part, tied, slices), score[-1], _table(part, every, slices)


def _precisions(part: Columns, above: Floats, through: Floats) -> Floats:
    """For each slice, the other rows' precision summed over their positives in this part."""
    score, slices = part["score"], above.shape[1]
    starts = block_starts(score)
    ends = np.append(starts[1:], len(score))[np.logical_or.reduceat(part["truth"], starts)]
    sums, start = np.zeros(slices), 0
    for block in blocks(len(ends), _CELLS // slices + 1):
        lengths = np.diff(ends[block], prepend=start)
        rows, stop = slice(start, start := ends[block][-1]), np.arange(len(lengths)).repeat(lengths)
        table = _table(part, rows, slices, stop, len(lengths))
        hits = (table[1].sum(axis=0) - table[1]).astype(np.float64, copy=False)
        table[..., 0] += above
        above = table.cumsum(axis=-1, out=table)[..., -1].copy()
        if start == len(score):
            table[..., -1] = through
        # Counts stay integers until here, since those add up several times faster.
        table = np.subtract(table.sum(axis=1, keepdims=True), table, out=table)
        fp, tp = table.astype(np.float64, copy=False)
        fp += tp
        tp /= np.maximum(fp, np.finfo(float).tiny, out=fp)
        sums += np.einsum("ij,ij->i", hits, tp)
    return sums
