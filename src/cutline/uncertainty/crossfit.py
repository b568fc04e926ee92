"""What a tuned threshold will score on new rows: choose on nine folds, count on the tenth."""

from collections.abc import Sequence

import numpy as np

from cutline.formulas.counts import Counts, ratio
from cutline.kernels.counting import count_table
from cutline.summaries.parts import Columns, Parts
from cutline.summaries.search import ROUNDING, Objective, Region, as_good_as_best
from cutline.summaries.tally import Tally
from cutline.types import Array, Floats, Ints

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


def folds_of_units(rows: Parts[Columns], stops: Array, units: int) -> Floats:
    """As `folds_of_rows`, with each unit whole in one fold and each row at the stop it reaches.

    The rows have "truth", "score", "unit" and "weight".
    """
    marks = np.random.default_rng(0).integers(1 << 30, size=2 * len(stops))

    def with_stop(part: Columns) -> Columns:
        above = len(stops) - stops[::-1].searchsorted(part["score"], side="right")
        return part | {"stop": np.minimum(above, len(stops) - 1)}

    def contents(part: Columns) -> Array:
        return np.bincount(part["unit"], marks[2 * part["stop"] + part["truth"]], units)

    def counted(part: Columns) -> Floats:
        codes = [~part["truth"], fold[part["unit"]], part["stop"]]
        return count_table(codes, (2, FOLDS, len(stops)), part["weight"])[:, None]

    # Units are dealt by what they hold, so that neither their names nor their order matter.
    rows, fold = rows.map(with_stop), np.empty(units, np.int8)
    fold[rows.map(contents).total().argsort()] = np.random.default_rng(0).permutation(units) % FOLDS
    return rows.map(counted).total()


def held_out_counts(
    folds: Floats, stops: Array, objective: Objective, regions: Sequence[Region]
) -> Counts:
    """The counts over all folds, each flagged at the threshold that the other nine chose."""
    held = running_folds(folds)
    train = held.sum(axis=2, keepdims=True) - held
    # Rounding must not leave a cell below zero.
    values = np.fmax(objective(Counts.from_running(*np.minimum(train, train[..., -1:]))), -np.inf)
    for region in regions:
        values[..., ~np.append(region.at_top, region.holds(stops))] = -np.inf
    return counts_held_out(held, as_good_as_best(values).argmax(axis=-1, keepdims=True))


def running_folds(folds: Floats) -> Floats:
    """Position 0 flags nothing, and position i flags down to stop i - 1."""
    return np.cumulative_sum(folds, axis=-1, include_initial=True)


def counts_held_out(held: Floats, first: Ints) -> Counts:
    """Of running folds, each at its position in `first`, which has the shape (repeat, fold, 1)."""
    # Held-out scores may fall in the gap below the best one. A real threshold sits mid-gap.
    both = held[0] + held[1]
    flagged = both.sum(axis=1, keepdims=True) - both
    in_gap = np.isclose(flagged, np.take_along_axis(flagged, first, -1), rtol=ROUNDING, atol=0)
    chosen = first + (in_gap.sum(axis=-1, keepdims=True) - np.arange(FOLDS)[:, None] % 2) // 2
    chosen = np.minimum(chosen, held.shape[-1] - 1)
    tp, fp = np.take_along_axis(held, chosen[None], -1).sum(axis=(2, 3)).mean(axis=1)
    positives, negatives = held[..., -1].sum(axis=2).mean(axis=1)
    return Counts(tp, fp, max(positives - tp, 0), max(negatives - fp, 0))
