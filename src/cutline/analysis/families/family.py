"""What a family gives. Slices, requirements, paired tests and the gate all follow from it."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Self

import numpy as np

from cutline.analysis.rows.data import Data
from cutline.analysis.rules.rule import Decision
from cutline.formulas.counts import Counts, ratio
from cutline.formulas.registry import Metric
from cutline.types import Floats, Ints
from cutline.uncertainty.estimates import Estimates, score_interval
from cutline.uncertainty.rests import Rests


class Family(ABC):
    """Some metrics of one model, in every group. Arrays have the shape (metrics, groups)."""

    values: Floats

    def __init__(
        self, data: Data, decision: Decision, by: str | None, metrics: Sequence[Metric]
    ) -> None:
        self.data, self.decision, self.by, self.metrics = data, decision, by, metrics
        self._by_risk: dict[float, list[Estimates]] = {}
        self.fit()

    @abstractmethod
    def fit(self) -> None:
        """Set `values`."""

    @property
    @abstractmethod
    def sizes(self) -> Floats:
        """The effective number of independent rows or units."""

    @property
    def steps(self) -> Floats:
        """How far one row could move each value."""
        largest = np.array([[metric.largest_step] for metric in self.metrics])
        return np.asarray(largest / np.maximum(self.sizes, 1))

    @property
    def in_pairs(self) -> tuple[Floats, Floats]:
        """The `sizes` and `steps` that count where two models are held against each other."""
        return self.sizes, self.steps

    @abstractmethod
    def estimates(self, tail: float) -> list[Estimates]:
        """With the risk `tail` on each side."""

    @abstractmethod
    def paired_variances(self, baseline: Self) -> Floats:
        """Those of the differences from another model on the same rows, in the `shared` metrics."""

    def shared(self, baseline: Self) -> tuple[list[int], list[int]]:
        """The places of the metrics that both models have: in the baseline, and here."""
        theirs = {metric.name: at for at, metric in enumerate(baseline.metrics)}
        own = [at for at, metric in enumerate(self.metrics) if metric.name in theirs]
        return [theirs[self.metrics[at].name] for at in own], own

    def bounds(self, index: int, risk: float) -> tuple[Floats, Floats]:
        """What a requirement on one of the metrics is held against."""
        if risk not in self._by_risk:
            self._by_risk[risk] = self.estimates(risk)
        data, found = self.data, self._by_risk[risk][index]
        if data.sampling.even:
            return found.limits
        # A pass must hold even if a row as heavy as the heaviest went unseen.
        weight, squares = (
            data.answers([self.decision], self.by).map(lambda part: part.rows.amounts()).total()
        )
        lighter = ratio(squares, weight * data.largest(data.heaviest_row, self.by))
        size, span = self.sizes[index] * np.minimum(2 * lighter, 1), self.metrics[index].range
        wary = score_interval(found.value, np.nan_to_num(found.standard_error**2), size, risk, span)
        return found.widened_to(wary).limits

    def rests(self, index: int, order: Ints) -> Rests | None:
        """A metric without each group, if that needs no new fit: at least the first in `order`."""
        return None

    def by_class(self, group: Ints, label: Ints, tail: float | None) -> dict[str, Estimates]:
        """The metrics that are averaged here, for each class in each group where it occurs."""
        return {}

    def allowing_for_tuning(
        self, metric: Metric, found: Estimates, held_out: Counts | None
    ) -> Estimates:
        """A threshold tuned on these rows flatters them by about what cross-fitting shows."""
        if held_out is None or self.by is not None:
            return found
        flattery = found.value - metric.formula(held_out)
        return found.stretched(flattery, -flattery, metric.range)
