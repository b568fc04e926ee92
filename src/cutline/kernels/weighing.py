"""Summing the weight of the positives and negatives at or above each score."""

from collections.abc import Iterator

import numpy as np

from cutline.kernels.blocks import BLOCK, blocks
from cutline.kernels.ordering import falling_order
from cutline.types import Array, Bools, Floats


def weighed_stretches(truth: Bools, score: Array, weight: Floats) -> Iterator[tuple[Array, ...]]:
    """The distinct scores, falling, with the positive and negative weight at or above each.

    They come one cache-sized stretch at a time. A row that weighs nothing leaves no threshold.
    """
    if not weight.all():
        weighs = weight != 0
        truth, score, weight = (column.compress(weighs) for column in (truth, score, weight))
    # `take` gathers faster than indexing does, but would copy a strided column at every call.
    truth, score, weight = map(np.ascontiguousarray, (truth, score, weight))
    order = falling_order(score)
    above = 0j
    for block in blocks(len(order), BLOCK // 2):
        rows = order[block]
        amounts = weight.take(rows)
        # As the two parts of complex numbers, both running sums take the time of one.
        sums = np.empty(len(rows), np.complex128)
        np.multiply(amounts, truth.take(rows), out=sums.real)
        np.subtract(amounts, sums.real, out=sums.imag)
        sums[0] += above
        above = sums.cumsum(out=sums)[-1]

        # One score more shows whether a tie runs on into the next block.
        scores = score.take(order[block.start : block.stop + 1])
        closes_tie = np.ones(len(rows), np.bool)
        np.not_equal(scores[1:], scores[:-1], out=closes_tie[: len(scores) - 1])
        ends = closes_tie.nonzero()[0]
        if len(ends) < len(rows):
            scores, sums = scores.take(ends), sums.take(ends)
        if len(ends):
            yield scores[: len(ends)], sums.real, sums.imag


def weighed_at_positives(truth: Bools, score: Array, weight: Floats) -> Iterator[tuple[Array, ...]]:
    """What `stretches_at_positives` gives for rows without weights."""
    tp_above = fp_above = 0.0
    for _, tp, fp in weighed_stretches(truth, score, weight):
        tp, fp = np.concatenate([[tp_above], tp]), np.concatenate([[fp_above], fp])
        tp_above, fp_above = tp[-1], fp[-1]
        before = (tp[1:] != tp[:-1]).nonzero()[0]
        tp_at, fp_at = tp[1:].take(before), fp[1:].take(before)
        yield tp_at - tp.take(before), fp_at - fp.take(before), tp_at, fp_at
