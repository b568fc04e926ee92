"""Every metric of one model, for all the groups of one slicing, read one group at a time."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeVar

import numpy as np

from cutline.analysis.measures.estimate import Estimate, estimate_dict
from cutline.analysis.measures.options import Options
from cutline.analysis.rules.rule import Decision
from cutline.formulas.counts import Counts, ratio
from cutline.formulas.names import lookup
from cutline.formulas.registry import Metric
from cutline.sources.rows import Layout
from cutline.types import Array, Ints, Label
from cutline.uncertainty.estimates import Estimates

T = TypeVar("T")


@dataclass(frozen=True, eq=False)
class Scorecard:
    """It holds no rows, so it outlives the call that made it, and can be pickled."""

    layout: Layout
    options: Options
    decision: Decision
    by: str | None
    row_counts: Ints
    """All the rows in each group, and the positive ones."""
    weights: Array
    tables: Array | None
    """In a binary task: shape (4, groups)."""
    estimates: dict[str, Estimates]
    group: int = 0

    @property
    def name(self) -> str:
        return self.layout.models[self.decision.model].name

    @property
    def rows(self) -> int:
        return self.layout.rows if self.by is None else int(self.row_counts[0, self.group])

    @property
    def positive_rows(self) -> int:
        return int(self.row_counts[1, self.group])

    @property
    def total_weight(self) -> float:
        weight: float = self.weights.item(self.group)
        return weight

    @property
    def counts(self) -> Counts | None:
        return None if self.tables is None else Counts(*self.tables[:, self.group].tolist())

    @property
    def positive(self) -> Label | None:
        return None if self.tables is None else self.layout.classes[1]

    @property
    def prevalence(self) -> float:
        counts = self.counts
        return np.nan if counts is None else float(ratio(counts.tp + counts.fn, sum(counts)))

    @property
    def main_metric(self) -> Metric:
        return self.metric(self.options.main_metric(self.layout.task))

    @cached_property
    def metrics(self) -> dict[str, Estimate]:
        return self.read(self.estimates, self.group, self.layout.task)

    def metric(self, name: str) -> Metric:
        return lookup(name, self.layout.task, self.options.beta)

    def metric_dicts(self) -> dict[str, dict[str, Any]]:
        return _read(self.estimates, self.group, self.layout.task, estimate_dict)

    @staticmethod
    def read(estimates: dict[str, Estimates], index: int, task: str) -> dict[str, Estimate]:
        return _read(estimates, index, task, Estimate)


def _read(
    estimates: dict[str, Estimates], at: int, task: str, make: Callable[..., T]
) -> dict[str, T]:
    found = {}
    for name, (values, lows, highs, errors) in estimates.items():
        value = values.item(at)
        reason = "" if value == value else lookup(name, task).undefined_when
        found[name] = make(value, lows.item(at), highs.item(at), errors.item(at), reason)
    return found
