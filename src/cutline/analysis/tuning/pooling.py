"""Which groups are too small for a threshold of their own."""

import numpy as np

from cutline.analysis.data import Data
from cutline.analysis.tuning.goal import Goal
from cutline.analysis.weighing import weighted
from cutline.formulas.counts import Share
from cutline.formulas.names import lookup
from cutline.sources.rows import Rows
from cutline.types import Floats, Ints
from cutline.uncertainty.influence import Terms

MOST_GROUPS = 1000
_AMPLE = 10
"""With so many times the rows that a flawless model needs, a failure is the model's."""


class Pooling:
    """It goes by the number of rows of each class alone, and so takes nothing from the risk."""

    def __init__(self, data: Data, goal: Goal, by: str) -> None:
        groups = data.groups(by)

        def classes(rows: Rows) -> Terms:
            sides = np.array([rows.truth, ~rows.truth, np.ones_like(rows.truth)])
            return Terms(weighted(rows, by, groups), sides)

        sizes = np.nan_to_num(data.sampling.sizes(data.parts.map(classes)))
        order = np.argsort(-sizes[2], kind="stable")
        order = order[sizes[:2, order].all(axis=0)]
        self._depth, self._needed = np.full(groups, np.inf), 0.0
        if goal.requirements:
            self._depth = _depth(goal, sizes)
            order = np.argsort(-self._depth, kind="stable")
            risk = (1 - (goal.confidence or 0.95)) / len(goal.limits)
            # The more groups share the risk, the more rows each one needs.
            needed = np.log(np.arange(2, groups + 2) / risk)
            is_enough = self._depth[order] >= needed if goal.certifies else self._depth[order] > 0
            order = order[: np.count_nonzero(is_enough)]
            self._needed = needed[max(len(order), 1) - 1]
        self.large_enough = np.sort(order[:MOST_GROUPS])
        self.is_small = self._depth < _AMPLE * self._needed
        """Such a group is pooled too, if it cannot be certified."""
        may_pool = len(self.large_enough) < groups or self.is_small.any()
        self.looks = len(self.large_enough) + int(may_pool)

    def are_small_together(self, codes: Ints) -> bool:
        return bool(self._depth[codes].sum() < _AMPLE * self._needed)


def _depth(goal: Goal, sizes: Floats) -> Floats:
    """Minus the log of the largest p-value that each group would have if it had no error."""
    found = []
    for wanted in goal.requirements:
        share, size = lookup(wanted.metric, "binary", goal.beta).formula, sizes[:2].min(axis=0)
        if isinstance(share, Share):
            hits = (share if wanted.at_least else share.complement).hits
            size = sizes[0 if not any(hits[1::2]) else 1 if not any(hits[::2]) else 2]
        target = wanted.target if wanted.at_least else 1 - wanted.target
        found.append(-size * np.log(np.clip(target, 1e-9, 1 - 1e-9)))
    return np.asarray(np.min(found, axis=0))
