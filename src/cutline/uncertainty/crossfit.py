"""What a tuned threshold will score on new rows: choose on nine folds, count on the tenth."""

from collections.abc import Sequence

import numpy as np

from cutline.formulas.counts import Counts, ratio
from cutline.kernels.counting import count_table
from cutline.summaries.search import ROUNDING, Objective, Region, as_good_as_best
from cutline.summaries.tally import Tally
from cutline.types import Array, Bools, Floats, Ints
from cutline.uncertainty.thinning import unit_places

FOLDS = 10
_MOST_REPEATS = 10
_REPEAT_UP_TO = 2000
"""A short curve is split again and again, up to this many scores in all, to steady the result."""


def folds_of_rows(tally: Tally) -> Floats:
    """Deal a tally's rows out at random: shape (class, repeat, fold, score)."""
    repeats = int(np.clip(_REPEAT_UP_TO // len(tally.score), 1, _MOST_REPEATS))
    weight = np.array(tally.amounts[:2], np.float64)
    rows = np.rint(np.nan_to_num(ratio(weight**2, np.array(tally.squares)))).astype(np.int64)
    everyone = np.repeat(rows[:, None], repeats, axis=1)
    dealt = np.random.default_rng(0).multinomial(everyone, [1 / FOLDS] * FOLDS)
    folds: Floats = dealt.swapaxes(2, 3) * (weight / np.maximum(rows, 1))[:, None, None]
    return folds


def folds_of_units(
    stops: Array, truth: Bools, score: Array, weight: Floats | None, unit: Ints
) -> Floats:
    """As `folds_of_rows`, with each unit whole in one fold and each row at the stop it reaches."""
    stop = np.minimum(len(stops) - stops[::-1].searchsorted(score, side="right"), len(stops) - 1)
    place = unit_places(unit, 2 * stop + truth)
    fold = (np.random.default_rng(0).permutation(int(place.max()) + 1) % FOLDS)[place]
    return count_table([~truth, fold, stop], (2, FOLDS, len(stops)), weight)[:, None] * 1.0


def held_out_counts(
    folds: Floats, stops: Array, objective: Objective, regions: Sequence[Region]
) -> Counts:
    """The counts over all folds, each flagged at the threshold that the other nine chose."""
    # Position 0 flags nothing, and position i flags down to stop i - 1.
    held = np.concatenate([np.zeros((*folds.shape[:-1], 1)), folds.cumsum(axis=-1)], axis=-1)
    train = held.sum(axis=2, keepdims=True) - held
    values = np.fmax(objective(Counts.from_running(*train)), -np.inf)
    for region in regions:
        values[..., ~np.append(region.at_top, region.holds(stops))] = -np.inf
    first = as_good_as_best(values).argmax(axis=-1, keepdims=True)

    # Held-out scores may fall in the gap below the best one. A real threshold sits mid-gap.
    flagged = train.sum(axis=0)
    in_gap = np.isclose(flagged, np.take_along_axis(flagged, first, -1), rtol=ROUNDING, atol=0)
    chosen = first + (in_gap.sum(axis=-1, keepdims=True) - np.arange(FOLDS)[:, None] % 2) // 2
    chosen = np.minimum(chosen, len(stops))
    tp, fp = np.take_along_axis(held, chosen[None], -1).sum(axis=(2, 3)).mean(axis=1)
    positives, negatives = held[..., -1].sum(axis=2).mean(axis=1)
    return Counts(tp, fp, max(positives - tp, 0), max(negatives - fp, 0))
