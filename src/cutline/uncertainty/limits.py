"""Intervals for any function of a 2 x 2 table, from its sums of weights and squared weights.

Each cell is treated as a gamma variable with those two moments. A limit allows for one more row
than was seen, which is what makes Clopper and Pearson's interval exact.
"""

from collections.abc import Callable

import numpy as np

from cutline.formulas.counts import Counts, Share, ratio
from cutline.formulas.registry import Metric
from cutline.types import Array, Floats, Values
from cutline.uncertainty.distributions import beta_quantile, gamma_quantile, rough_beta_quantile
from cutline.uncertainty.estimates import Estimates
from cutline.uncertainty.influence import finite_or_zero

Formula = Callable[[Counts], Values]

_STEP = 1e-5
_OWN_CELL = np.eye(4, dtype=np.bool)[:, None, :, None]


def cell_estimates(
    metric: Metric, counts: Array, squares: Array, one_row: Floats, tail: float
) -> Estimates:
    """The metric for tables of the shape (4, groups). `tail` is the risk on each side."""
    value = metric.formula(Counts(*counts))
    low, high = cell_limits(metric, counts, squares, one_row, tail)
    error = np.sqrt((gradient(metric.formula, counts * 1.0, one_row) ** 2 * squares).sum(axis=0))
    return Estimates(value, low, high, np.where(np.isnan(value), np.nan, error))


def cell_limits(
    metric: Metric, counts: Array, squares: Array, one_row: Floats, tail: float, rough: bool = False
) -> tuple[Floats, Floats]:
    """Those of a share may be `rough`, for when there are thousands and none is shown."""
    value = metric.formula(Counts(*counts))
    counts, squares = counts.astype(np.float64), squares.astype(np.float64)
    with np.errstate(divide="ignore", invalid="ignore"):
        if isinstance(metric.formula, Share):
            low, high = _share_limits(metric.formula, counts, squares, one_row, tail, rough)
        else:
            low, high = _combined_limits(metric.formula, value, counts, squares, one_row, tail)
    return np.clip(low, metric.range[0], value), np.clip(high, value, metric.range[1])


def gradient(formula: Formula, counts: Array, one_row: Floats) -> Floats:
    """The formula's slope along each cell. Taken numerically, so a new metric needs no calculus."""
    step = _STEP * np.maximum(counts, one_row)
    with np.errstate(invalid="ignore"):
        more, less = _varied(formula, counts, counts + step, counts - step)
        return finite_or_zero(ratio(more - less, 2 * step))


def _varied(formula: Formula, counts: Array, *changes: Array) -> Values:
    """For each of the changes, the formula four times over, each time with one cell changed."""
    cells = np.where(_OWN_CELL, np.array(changes).swapaxes(0, 1)[:, :, None], counts[:, None, None])
    return formula(Counts(*cells))


def _share_limits(
    share: Share, counts: Array, squares: Array, one_row: Floats, tail: float, rough: bool
) -> tuple[Floats, Floats]:
    """Clopper-Pearson, which these reduce to when all weights are equal."""
    factors = np.array([share.hits, share.misses], np.float64)
    total, square = factors @ counts, factors**2 @ squares
    extra = (factors[..., None] * one_row).max(axis=1)
    # Both limits at once: the lowest share of hits, and the lowest share of misses.
    other, other_square = (total + extra)[::-1], (square + extra**2)[::-1]
    scale, other_scale = square / total, other_square / other
    quantile = rough_beta_quantile if rough else beta_quantile
    x = quantile(total / scale, other / other_scale, tail)
    least = np.where(total > 0, scale * x / (scale * x + other_scale * (1 - x)), 0.0)
    return least[0], 1 - least[1]


def _combined_limits(
    formula: Formula, value: Floats, counts: Array, squares: Array, one_row: Floats, tail: float
) -> tuple[Floats, Floats]:
    """Move each cell to its own limits, and add the effects in squares (Zou and Donner's MOVER)."""
    fewest = np.where(counts > 0, _gamma_limit(counts, squares, tail), 0.0)
    most = _gamma_limit(counts + one_row, squares + one_row**2, 1 - tail)
    moves = _varied(formula, counts, fewest, most) - value
    down, up = np.fmin(np.fmin(*moves), 0), np.fmax(np.fmax(*moves), 0)
    return value - np.sqrt((down**2).sum(axis=0)), value + np.sqrt((up**2).sum(axis=0))


def _gamma_limit(total: Array, square: Array, probability: float) -> Values:
    scale = square / total
    return scale * gamma_quantile(total / scale, probability)
