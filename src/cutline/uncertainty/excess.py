"""Whether a slice has more errors than its rows should, for thousands of slices at once.

A row's residual is its loss less the mean loss of its class. A slice with the share `f` of the
weight has the excess `(1 - f) * its residuals - f * the others'`, which is 0 on average if it is
like the rest. The test is the empirical likelihood ratio for that, with each sort of residual on
either side taken as so many equal rows. For plain rows of one class it is close to the G-test.
"""

import numpy as np

from cutline.formulas.counts import ratio
from cutline.summaries.search import ROUNDING
from cutline.types import Floats
from cutline.uncertainty.distributions import largest_share
from cutline.uncertainty.influence import finite_or_zero

_HALVINGS = 20
_WORTH_TESTING = 1.7
"""In observed standard errors. Three errors where none was expected are just beyond it."""


def summands(residual: Floats, loss: Floats) -> Floats:
    """What `excess_z` needs summed: 1, each sort of residual, and the square of each.

    The sorts are those above 0, those below, and any of rows whose very loss is below 0.
    """
    sorts = [residual > 0, (residual < 0) & (loss >= 0), *[loss < 0] * bool(loss.min() < 0)]
    each = residual * np.array(sorts)
    return np.array([np.ones_like(residual), *each, *each**2])


def weigh(summands: Floats, amounts: Floats) -> Floats:
    """Summands, with the rows on the last axis, times the weights or their squares."""
    sorts = summands.shape[-2] // 2
    return summands * amounts[[0] * (1 + sorts) + [-1] * sorts]


def excess_z(inside: Floats, whole: Floats, *, even: bool, against_rest: bool = True) -> Floats:
    """From the sums in each slice and in all the rows. It is 0 where it is plainly small.

    Without `against_rest` the residuals are held against 0, as in McNemar's test.
    """
    share = finite_or_zero(ratio(inside[0], whole[0])) * against_rest
    inside, whole = (sums[1:].reshape(2, -1, *sums.shape[1:]) for sums in (inside, whole))
    (net, squares), (all_net, all_squares) = inside.sum(axis=1), whole.sum(axis=1)
    excess, variance = net - share * all_net, (1 - 2 * share) * squares + share**2 * all_squares
    is_large = (excess > 0) & (excess**2 > _WORTH_TESTING**2 * variance) & (share < 1 - ROUNDING)
    z = np.zeros(share.shape)
    if not is_large.any():
        return z
    share = share[is_large]
    inside, whole = (sums[..., is_large] for sums in np.broadcast_arrays(inside, whole))
    rest = np.where(whole[1] - inside[1] > ROUNDING * whole[1], whole - inside, 0)
    own, others, usual = (finite_or_zero(ratio(x[1], x[0])) for x in (inside, rest, whole))
    rows = finite_or_zero(ratio([*inside[0], *rest[0]], [*own, *others]))
    # Either side gains a row that speaks against the excess. Where weights are even, half will do.
    lowest = np.min([*own, *usual, *[-own[0]] * (not against_rest)], axis=0)
    values = [*own * (1 - share), *others * -share]
    values += [lowest * (1 - share), np.maximum(others[0], usual[0]) * -share]
    unseen = np.full((2, len(share)), 0.5 if even else 1.0)
    z[is_large] = _root_of_ratio(np.concatenate([rows, unseen]), np.array(values))
    return z


def _root_of_ratio(rows: Floats, value: Floats) -> Floats:
    """For a mean of 0, given so many rows of each value. Any tilt but the best understates it."""
    value = finite_or_zero(ratio(value, -value.min(axis=0)))
    pull, count = rows * value, rows.shape[1]
    tilt = largest_share(lambda at: (pull / (1 + at * value)).sum(axis=0) > 0, count, _HALVINGS)
    return np.asarray((2 * rows * np.log1p(tilt * value)).sum(axis=0).clip(0) ** 0.5)
