"""How large a weakness a search that found nothing could have missed."""

from typing import NamedTuple

import numpy as np

from cutline.analysis.scanning.search import Search
from cutline.analysis.scanning.trials import Fault, Trials
from cutline.analysis.scanning.units import z_if_spoiled
from cutline.summaries.parts import Parts
from cutline.uncertainty.distributions import normal_above
from cutline.uncertainty.excess import weigh

SLICE_SHARE, _POWER = 0.1, 0.8
_SPOILED = np.geomspace(1e-5, 1, 400)
"""The shares of a slice's right answers that are tried as errors."""


class Reach(NamedTuple):
    """Rates of errors or, with two models, of the errors that the candidate adds."""

    usual: float
    detectable: float
    """In a slice with `SLICE_SHARE` of the rows, four times in five. NaN if none would be."""


def reach_of(search: Search, trials: Parts[Trials], fault: Fault, risk: float) -> Reach:
    """For the slices that have the least of the risk and, with units, are made of whole units."""
    totals = search.totals(trials) * fault.counted
    weight = float(totals[0].sum())
    if not weight:
        return Reach(np.nan, np.nan)
    # An even kind is one that the last model gets right, and the next is the same kind wrong.
    moved = SLICE_SHARE * (totals[:, ::2, None] * [-1, 1]).reshape(totals.shape)
    whole, change = (weigh(fault.summands, x).sum(axis=-1, keepdims=True) for x in (totals, moved))
    z = search.z(SLICE_SHARE * whole + _SPOILED * change, whole + _SPOILED * change).min(axis=0)
    level = risk * fault.share * search.catalogue.share(search.catalogue.pairs).min()
    if search.sampling.has_units:
        z = np.minimum(z, z_if_spoiled(trials, fault, SLICE_SHARE, _SPOILED, search.sampling))
    enough = _SPOILED[z >= normal_above(level) + normal_above(1 - _POWER)].tolist()
    usual = float(totals[0] @ fault.loss) / weight
    right = float(totals[0, ::2].sum()) / weight
    return Reach(usual, usual + right * enough[0] if enough else np.nan)
