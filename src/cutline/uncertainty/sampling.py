"""What follows from how the rows were sampled: which are independent, and what went unseen."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from cutline.formulas.counts import Share, ratio
from cutline.kernels.counting import sum_of_products
from cutline.summaries.parts import InMemory, Parts
from cutline.types import Array, Floats
from cutline.uncertainty.influence import Influence, Terms
from cutline.uncertainty.strata import Strata
from cutline.uncertainty.unit_sums import UnitSums, unit_key


class Sampling(NamedTuple):
    units: int = 0
    even: bool = True
    """Whether the rows of each true class all weigh the same."""
    negatives_kept: float = 1.0
    """What a positive weighs as a share of what a negative does, for its class alone."""
    batches: int = 1
    """How many parts it takes to hold something for every row."""
    strata: Strata | None = None
    """None with units, since those are then what is independent."""
    heaviest: tuple[float, float] = (np.inf, np.inf)
    """The most that the strata let a flagged row weigh, and an unflagged one."""

    @property
    def has_units(self) -> bool:
        return self.units > 0

    @property
    def needs_rows(self) -> bool:
        """Whether a variance takes more than sums of squared weights."""
        return self.has_units or self.strata is not None

    @property
    def class_weights(self) -> Floats:
        """For tp, fp, fn and tn: shape (4, 1)."""
        return np.array([[1], [1 / self.negatives_kept]] * 2)

    def error_weight(self, share: Share) -> float:
        """What the worst kind of error counts for, per unit of weight without class weights."""
        return float((self.class_weights[:, 0] * share.misses).max())

    def unseen(self, counts: Array, squares: Array) -> Floats:
        """What one more row in each cell would weigh, for tables of the shape (4, groups).

        With even weights it is like the others of its class. Otherwise it may be like any on its
        side of the threshold, since a thinly sampled stratum can hide positives though it shows
        none. And it may be twice as heavy as its own kind, as a sample seldom holds the heaviest.
        """
        scale = self.class_weights
        weight = (counts / scale).reshape(2, 2, -1)
        square = (squares / scale**2).reshape(2, 2, -1)
        of_class, of_side, of_all = (
            ratio(square.sum(axis, keepdims=True), weight.sum(axis, keepdims=True))
            for axis in (0, 1, (0, 1))
        )
        typical = np.where(np.isnan(of_class), of_all, of_class)
        if not self.even:
            alike = np.fmax(np.fmin(typical, of_side), ratio(square, weight))
            typical = np.fmax(np.fmax(typical, of_side), 2 * alike)
            typical = np.minimum(typical, np.reshape(self.heaviest, (2, 1, 1)))
        unseen: Floats = np.broadcast_to(typical, weight.shape).reshape(4, -1) * scale
        return unseen

    def by_unit(self, terms: Parts[Terms]) -> Influence:
        """The terms times their rows' weights, summed within each declared unit."""

        def scattered(part: Terms) -> UnitSums:
            rows = part.rows
            assert rows.unit is not None
            key = unit_key(rows.unit, rows.group, rows.groups)
            keys = self.units if rows.groups == 1 else 0
            return UnitSums(key, rows.group, _weighted(part), rows.groups, key_count=keys)

        return self.gathered(terms.finer(Terms.in_blocks).map(scattered))

    def gathered(self, parts: Parts[UnitSums]) -> Influence:
        buckets = 1 if isinstance(parts, InMemory) else self.batches
        return Influence.gathered(parts, buckets, self.strata)

    def variances(self, influence: Parts[Terms]) -> Floats:
        """Sums of squares over the independent rows or units: shape (quantities, groups)."""
        if self.has_units:
            return self.by_unit(influence).variances()
        if (strata := self.strata) is None:
            return influence.map(_squared).total()

        def by_stratum(part: Terms) -> Floats:
            rows = part.rows
            assert rows.stratum is not None
            cells, count = strata.cells(rows.group, rows.stratum, rows.groups)
            part = part._replace(rows=replace(rows, group=cells, groups=count))
            return np.array([_total(part), _squared(part)])

        return strata.variances(*influence.map(by_stratum).total())

    def sizes(self, shares: Parts[Terms]) -> Floats:
        """Kish's effective number of independent rows or units, counting a share of each row."""
        sizes: Floats = ratio(totals(shares) ** 2, self._replace(strata=None).variances(shares))
        return sizes


def totals(terms: Parts[Terms]) -> Floats:
    """The terms times their rows' weights, summed in each group."""
    return terms.map(_total).total()


def _total(part: Terms) -> Floats:
    return part.rows.total(_weighted(part))


def _squared(part: Terms) -> Floats:
    rows, values = part.rows, part.values.astype(np.float64, copy=False)
    weighed = values if rows.weigh_one_each else rows.squares * values
    return sum_of_products(rows.group, weighed, values, rows.groups)


def _weighted(part: Terms) -> Floats:
    if part.rows.weigh_one_each:
        return part.values.astype(np.float64, copy=False)
    weighted: Floats = np.multiply(part.rows.weight, part.values, dtype=np.float64)
    return weighted
