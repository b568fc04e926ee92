"""One model, decided one way: its metrics, each fitted once by its family."""

from collections.abc import Mapping, Sequence
from copy import copy
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from cutline.analysis.families import FAMILIES
from cutline.analysis.families.binary_counts import BinaryCounts
from cutline.analysis.families.family import Family
from cutline.analysis.families.reviews import CountsAfterReview
from cutline.analysis.measures.estimate import Estimate
from cutline.analysis.measures.goal import Goal
from cutline.analysis.measures.options import Options
from cutline.analysis.measures.scorecard import Scorecard
from cutline.analysis.rows.data import Answers, Data
from cutline.analysis.rules.rule import Decision
from cutline.formulas.counts import Counts
from cutline.formulas.names import lookup
from cutline.formulas.registry import FamilyName, Metric
from cutline.types import Array, Floats, Label
from cutline.uncertainty.estimates import Estimates
from cutline.uncertainty.paired import Paired


class Promise(NamedTuple):
    """What a saved cut was chosen for, and what it did on the rows that it was chosen on."""

    label: Label | None
    goal: Goal
    rows: int
    counts: Counts
    cost: float | None
    metrics: Mapping[str, Estimate]
    groups: Mapping[str, Sequence[str]]


class Job:
    def __init__(
        self, data: Data, decision: Decision, options: Options, promises: Sequence[Promise] = ()
    ) -> None:
        if decision.rule.has_review and "reviewed" not in options.named:
            options = options._replace(named=(*options.named, "reviewed"))
        self._kinds = FAMILIES | (
            {"counts": CountsAfterReview} if "reviewed" in options.named else {}
        )
        self.data, self.decision, self.options, self.promises = data, decision, options, promises
        self.metrics = options.metrics(data, decision.model)
        self._families: dict[tuple[FamilyName, str | None], Family] = {}

    def family(self, name: FamilyName, by: str | None) -> Family:
        if (name, by) not in self._families:
            own = [each for each in self.metrics if each.family == name and not each.same_as]
            self._families[name, by] = self._kinds[name](self.data, self.decision, by, own)
        return self._families[name, by]

    def families(self, by: str | None) -> dict[FamilyName, Family]:
        return {metric.family: self.family(metric.family, by) for metric in self.metrics}

    def estimates(self, by: str | None) -> dict[str, Estimates]:
        tail = self.options.tail
        found: dict[str, Estimates] = {}
        for family in self.families(by).values():
            each = map(Estimates.bare, family.values) if tail is None else family.estimates(tail)
            found |= {metric.name: one for metric, one in zip(family.metrics, each, strict=True)}
        return {metric.name: found[metric.same_as or metric.name] for metric in self.metrics}

    def scorecard(self, by: str | None) -> Scorecard:
        layout, estimates = self.data.layout, self.estimates(by)
        binary, counts = layout.task == "binary", self.family("counts", by)
        assert isinstance(counts, BinaryCounts)
        rows = self.data.answers([self.decision], by).map(_row_counts).total()
        tables = counts.tables.counts
        sizes = rows, tables.sum(axis=0), tables if binary else None
        return Scorecard(layout, self.options, self.decision, by, *sizes, estimates)

    def bounds(
        self, name: str, by: str | None, risk: float | None
    ) -> tuple[Floats, Floats, Floats]:
        """A metric's value, and the bounds below and above it that each hold with that risk."""
        metric = self.fitted_as(name)
        if metric.name in (each.name for each in self.metrics):
            family = self.family(metric.family, by)
        else:
            family = self._kinds[metric.family](self.data, self.decision, by, [metric])
        index = [each.name for each in family.metrics].index(metric.name)
        value = family.values[index]
        return value, *((value, value) if risk is None else family.bounds(index, risk))

    def against(
        self, baseline: "Job", by: str | None, only: FamilyName | None = None
    ) -> dict[str, Paired]:
        """Every metric that both models have, or those of one family."""
        olds = baseline.families(by)
        found: dict[str, Paired] = {}
        for name, new in self.families(by).items():
            old = olds.get(name)
            if old is None or only not in (None, name) or not (shared := new.shared(old))[0]:
                continue
            variances = self.data.once(("paired", old, new), partial(new.paired_variances, old))
            each_sizes, steps = zip(old.in_pairs, new.in_pairs, strict=True)
            has_units = self.data.sampling.has_units
            for before, at, variance in zip(*shared, variances, strict=True):
                metric, step = new.metrics[at], np.maximum(steps[0][before], steps[1][at])
                values = old.values[before], new.values[at]
                sizes = each_sizes[0][before], each_sizes[1][at]
                paired = Paired(metric, *values, variance, sizes, step, has_units)
                if self.data.sampling.strata is not None:
                    few = np.fmin(old.sizes[before], new.sizes[at])
                    paired = replace(paired, undiluted=few / (few + 2))
                found[metric.name] = paired
        sources = {metric.name: metric.same_as or metric.name for metric in self.metrics}
        return {name: found[source] for name, source in sources.items() if source in found}

    def fitted_as(self, name: str) -> Metric:
        """The metric of that name, or the one that it always equals."""
        return self._metric(self._metric(name).same_as or name)

    def narrowed(self, metric: Metric, data: Data) -> "Job":
        """With that one metric, on those rows."""
        job = copy(self)
        job.data, job.metrics, job._families = data, [metric], {}
        return job

    def _metric(self, name: str) -> Metric:
        return lookup(name, self.data.layout.task, self.options.beta)


def _row_counts(part: Answers) -> Array:
    rows = part.rows.rows
    return part.rows.total(np.array([rows, rows * (np.atleast_2d(part.truth)[0] == 1)]))
