"""Testing a few slices again, with units in place of rows."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import TypeAlias

import numpy as np

from cutline.analysis.scanning.trials import Fault, Trials
from cutline.kernels.blocks import blocks
from cutline.summaries.parts import Parts
from cutline.types import Bools, Floats
from cutline.uncertainty.distributions import special
from cutline.uncertainty.influence import Terms, UnitSums
from cutline.uncertainty.margins import Margins
from cutline.uncertainty.sampling import Sampling, totals

Suspects: TypeAlias = Sequence[tuple[Fault, Callable[[Trials], Bools]]]

_AT_ONCE = 4


def z_by_units(trials: Parts[Trials], slices: Suspects, sampling: Sampling) -> Floats:
    """Whether the units' excesses are above 0 on average, by the test of `margins`."""
    p_values = []
    for some in (slices[block] for block in blocks(len(slices), _AT_ONCE)):
        inside, whole = totals(trials.map(partial(_weights, some))).reshape(-1, 2).T
        # A candidate's plain loss is held against 0, and not against the other rows.
        shares = (inside / whole)[:, None] * [1, 0][: len(some[0][0].residuals)]
        parts = sampling.by_unit(trials.map(partial(_excesses, some, shares))).parts
        found = np.array(parts.map(_margins).collect())
        margins, unseen = Margins(*found[:, :4].sum(axis=0)), found[:, 4].max(axis=0)
        p_values += [*margins.p_values(unseen).reshape(shares.shape).max(axis=1)]
    return np.asarray(-special().ndtri(p_values))


def _weights(slices: Suspects, trials: Trials) -> Terms:
    each = ((fault.counted.take(trials.kind), holds(trials)) for fault, holds in slices)
    return Terms(trials.rows, np.array([x for one, inside in each for x in (one & inside, one)]))


def _excesses(slices: Suspects, shares: Floats, trials: Trials) -> Terms:
    def quantities() -> Iterator[Floats]:
        for (fault, holds), own in zip(slices, shares, strict=True):
            inside = holds(trials)
            for by_kind, share in zip(fault.residuals * fault.counted, own, strict=True):
                residual = by_kind.take(trials.kind)
                yield residual * (inside - share)
                # What an unseen unit could take away: by being all right in the slice, or by
                # being like one that was seen, but outside it or with the models exchanged.
                yield by_kind.take(trials.kind & ~1) * inside * (share - 1)
                yield residual * (share or inside)

    return Terms(trials.rows, np.array([*quantities()]))


def _margins(part: UnitSums) -> Floats:
    excess, all_right, outside = (part.sums[at::3] for at in range(3))
    margins = Margins.of_units(excess, 0 * excess, 0)
    unseen = np.max([margins.loss, all_right, outside], axis=(0, 2), initial=0)
    return np.array([*np.sum(margins, axis=2), unseen])
