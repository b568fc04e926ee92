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
_OF_ONE_CLASS = ("recall", "specificity", "fpr")
_AMPLE = 10
"""With so many times the rows that a flawless model needs, a failure is the model's."""


class Pooling:
    """The groups that share the risk are picked by nothing that could bias their own tests."""

    def __init__(self, data: Data, goal: Goal, by: str) -> None:
        sizes = _sizes(data, by)
        self._depth, self._needed = _depth(goal, sizes), 0.0
        # Precision is high by luck in the very groups that have many positives by luck. So unless
        # each requirement is of one class, the groups that share the risk go by their rows alone.
        is_by_class = all(wanted.metric in _OF_ONE_CLASS for wanted in goal.requirements)
        rows = sizes[:2].sum(axis=0)
        at_best = self._depth if is_by_class else _depth(goal, np.array([rows] * 3))
        sharing = np.argsort(-(at_best if goal.requirements else sizes[2]), kind="stable")
        has_both = sizes[:2].min(axis=0) > 0
        if is_by_class or not goal.certifies:
            sharing = sharing[has_both[sharing]]
        sharing = sharing[:MOST_GROUPS]
        if goal.requirements:
            # The more groups share the risk, the more rows each one needs.
            risk = (1 - (goal.confidence or 0.95)) / len(goal.limits)
            needed = np.log(np.arange(2, len(rows) + 2) / risk)
            if goal.certifies:
                sharing = sharing[at_best[sharing] >= needed[: len(sharing)]]
            self._needed = needed[max(len(sharing), 1) - 1]
        may_pass = has_both & (self._depth >= self._needed * goal.certifies)
        self.large_enough = np.sort(sharing[may_pass[sharing]])
        self.is_small = self._depth < _AMPLE * self._needed
        """Such a group is pooled too, if it cannot be certified."""
        may_pool = len(self.large_enough) < len(rows) or self.is_small.any()
        self.looks = len(sharing) + int(may_pool)
        """How many tests share the risk."""

    def are_small_together(self, codes: Ints) -> bool:
        return bool(self._depth[codes].sum() < _AMPLE * self._needed)


def _sizes(data: Data, by: str) -> Floats:
    """Each group's effective numbers of positives, of negatives and of rows."""
    groups = data.groups(by)

    def classes(rows: Rows) -> Terms:
        sides = np.array([rows.truth, ~rows.truth, np.ones_like(rows.truth)])
        return Terms(weighted(rows, by, groups), sides)

    return np.nan_to_num(data.sampling.sizes(data.parts.map(classes)))


def _depth(goal: Goal, sizes: Floats) -> Floats:
    """Minus the log of the largest p-value that each group would have if it had no error."""
    positives, negatives, rows = sizes
    found = np.full(len(rows), np.inf)
    for wanted in goal.requirements:
        share, size = lookup(wanted.metric, "binary", goal.beta).formula, sizes[:2].min(axis=0)
        if isinstance(share, Share):
            hits = (share if wanted.at_least else share.complement).hits
            size = rows if hits.tp + hits.fn else negatives
            size = size if hits.fp + hits.tn else positives
        target = wanted.target if wanted.at_least else 1 - wanted.target
        found = np.minimum(found, -size * np.log(np.clip(target, 1e-9, 1 - 1e-9)))
    return found
