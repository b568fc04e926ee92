"""How large a weakness a search that found nothing could have missed."""

from typing import NamedTuple

import numpy as np

from cutline.analysis.scanning.outcomes import Weakness
from cutline.analysis.scanning.search import Search
from cutline.analysis.scanning.units import z_if_spoiled
from cutline.uncertainty.distributions import normal_above
from cutline.uncertainty.excess import weigh

SLICE_SHARE, _POWER = 0.1, 0.8
_SPOILED = np.geomspace(1e-5, 1, 400)
"""The shares of a slice's right answers that are tried as errors."""


class DetectionLimit(NamedTuple):
    """Rates of errors or, with two models, of the errors that the candidate adds."""

    usual: float
    detectable: float
    """In a slice with `SLICE_SHARE` of the rows, four times in five. NaN if none would be."""


def detection_limit(search: Search, weakness: Weakness) -> DetectionLimit:
    """For the slices that have the least of the risk and, with units, are made of whole units."""
    totals, catalogue = search.totals * weakness.outcomes, search.catalogue
    weight = float(totals[0].sum())
    if not weight:
        return DetectionLimit(np.nan, np.nan)
    # The last model is right in each even outcome, and wrong in the next.
    moved = SLICE_SHARE * (totals[:, ::2, None] * [-1, 1]).reshape(totals.shape)
    whole, change = (weigh(weakness.summands, x).sum(-1, keepdims=True) for x in (totals, moved))
    z = search.z(SLICE_SHARE * whole + _SPOILED * change, whole + _SPOILED * change).min(axis=0)
    if search.sampling.has_units:
        by_units = z_if_spoiled(search.rows, weakness, SLICE_SHARE, _SPOILED, search.sampling)
        z = np.minimum(z, by_units)
    level = search.risk * weakness.share_of_risk * catalogue.share_of_risk(catalogue.pairs).min()
    enough = _SPOILED[z >= normal_above(level) + normal_above(1 - _POWER)].tolist()
    usual = float(totals[0] @ weakness.loss) / weight
    right = float(totals[0, ::2].sum()) / weight
    return DetectionLimit(usual, usual + right * enough[0] if enough else np.nan)
