"""Which groups are too small for a threshold of their own."""

import numpy as np

from cutline.analysis.measures.goal import Goal
from cutline.analysis.rows.data import Data
from cutline.analysis.rows.weighing import weighted
from cutline.formulas.counts import Share
from cutline.formulas.names import lookup
from cutline.sources.rows import Rows
from cutline.types import Floats, Ints, Values
from cutline.uncertainty.influence import Terms

MOST_GROUPS = 1000
_OF_ONE_CLASS = {"recall", "specificity", "fpr"}
_AMPLE = 10
"""With so many times the rows that a flawless model needs, a failure is the model's."""


class Pooling:
    """The groups that share the risk are picked by nothing that could bias their own tests."""

    def __init__(self, data: Data, goal: Goal, by: str) -> None:
        sizes = _sizes(data, by)
        rows, has_both = sizes[:2].sum(axis=0), sizes[:2].min(axis=0) > 0
        mixed = {wanted.metric for wanted in goal.requirements} - _OF_ONE_CLASS
        self._depth = _depth(goal, sizes)
        if not goal.certifies or not goal.requirements:
            sharing = _largest(np.where(has_both, sizes[2], 0))
        elif not mixed:
            sharing = _sharing_the_risk(goal, np.where(has_both, self._depth, 0))
        elif len(mixed) == 1:
            # Precision is high by luck in the very groups that have many positives by luck. So
            # the groups that share the risk go by their rows alone.
            sharing = _sharing_the_risk(goal, _depth(goal, np.array([rows] * 3)))
        else:
            # So does the pool: groups that lack negatives for NPV would flatter its precision.
            self._depth, has_both = _depth(goal, np.array([rows] * 3)), rows > 0
            sharing = _sharing_the_risk(goal, self._depth / _AMPLE)
        self._needed = _needed(goal, max(len(sharing), 1))
        may_pass = has_both & (self._depth >= self._needed) if goal.certifies else has_both
        self.large_enough = np.sort(sharing[may_pass[sharing]])
        self.is_small = self._depth < _AMPLE * self._needed
        """Such a group is pooled too, if it cannot be certified."""
        may_pool = len(self.large_enough) < len(rows) or self.is_small.any()
        self.looks = len(sharing) + int(may_pool)
        """How many tests share the risk."""

    def are_small_together(self, codes: Ints) -> bool:
        return bool(self._depth[codes].sum() < _AMPLE * self._needed)


def _sharing_the_risk(goal: Goal, depth: Floats) -> Ints:
    """As many groups as are deep enough. The more share the risk, the more rows each one needs."""
    order = _largest(depth)
    needed = _needed(goal, np.arange(1, len(order) + 1))
    return order[: np.count_nonzero(depth[order] >= needed)]


def _largest(sizes: Floats) -> Ints:
    return np.argsort(-sizes, kind="stable")[: min(np.count_nonzero(sizes), MOST_GROUPS)]


def _needed(goal: Goal, groups: Values) -> Values:
    """The depth that passes, where so many groups and a pool share the risk."""
    risk = (1 - (goal.confidence or 0.95)) / max(len(goal.limits), 1)
    return np.log((groups + 1) / risk)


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
