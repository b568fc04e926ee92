"""How large a weakness a search that found nothing could have missed."""

from functools import partial
from typing import NamedTuple

import numpy as np

from cutline.analysis.scanning.search import Search
from cutline.analysis.scanning.trials import Fault, Trials
from cutline.formulas.counts import ratio
from cutline.summaries.parts import Parts
from cutline.uncertainty.distributions import normal_above
from cutline.uncertainty.excess import weigh
from cutline.uncertainty.influence import Terms

SLICE_SHARE, POWER = 0.1, 0.8
_SPOILED = np.geomspace(1e-5, 1, 400)
"""The shares of a slice's right answers that are tried as errors."""


class Reach(NamedTuple):
    """Rates of errors or, with two models, of the errors that the candidate adds."""

    usual: float
    detectable: float
    """In a slice with `SLICE_SHARE` of the rows, with the chance `POWER`. NaN if none would be."""


def reach_of(search: Search, trials: Parts[Trials], fault: Fault, risk: float) -> Reach:
    """For the slices that have the least of the risk and, with units, are made of whole units."""
    totals = search.totals(trials) * fault.counted
    weight = float(totals[0].sum())
    if not weight:
        return Reach(np.nan, np.nan)
    if search.sampling.has_units:
        [[by_units]] = search.sampling.variances(trials.map(partial(_residuals, fault)))
        totals[1] *= np.fmax(ratio(by_units, totals[1] @ fault.residuals[0] ** 2), 1)
    # An even kind is one that the last model gets right, and the next is the same kind wrong.
    moved = SLICE_SHARE * (totals[:, ::2, None] * [-1, 1]).reshape(totals.shape)
    whole, change = (weigh(fault.summands, x).sum(axis=-1, keepdims=True) for x in (totals, moved))
    z = search.z(SLICE_SHARE * whole + _SPOILED * change, whole + _SPOILED * change).min(axis=0)
    level = risk * fault.share * search.share(search.pairs).min()
    enough = _SPOILED[z >= normal_above(level) + normal_above(1 - POWER)]
    usual = float(totals[0] @ fault.loss) / weight
    right = float(totals[0, ::2].sum()) / weight
    return Reach(usual, usual + right * float(enough[0]) if len(enough) else np.nan)


def _residuals(fault: Fault, trials: Trials) -> Terms:
    return Terms(trials.rows, (fault.residuals[:1] * fault.counted).take(trials.kind, axis=1))
