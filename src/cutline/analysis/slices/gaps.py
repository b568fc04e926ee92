"""How far each slice is from the rest of the rows, and which slices are surely worse."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple, Self, cast

import numpy as np

from cutline.analysis.families.binary_counts import BinaryCounts
from cutline.analysis.families.family import Family
from cutline.analysis.measures.estimate import Estimate, defined
from cutline.analysis.measures.job import Job
from cutline.analysis.rows.data import Answers, Data
from cutline.analysis.rows.subsets import sliced
from cutline.formulas.counts import ratio
from cutline.formulas.registry import Metric
from cutline.kernels.counting import sum_into
from cutline.kernels.ordering import block_starts
from cutline.types import Bools, Floats, Ints
from cutline.uncertainty.estimates import Estimates
from cutline.uncertainty.influence import finite_or_zero

_REST = "\0rest"
_MOST_SCORES, _FEWEST_SCORES = 6_000_000, 20_000
"""How many all the new fits of one slicing may come to, and how many each counts for at least."""
_FITS = 10
"""How many are made whatever they cost, except for a change, which has its own interval."""


class Gap(Estimate):
    """A slice's value less that of all the other rows, in the metric that ranks the slices."""

    metric: str
    rest: float
    surely_worse: bool
    """Whether that holds up, allowing for every slice that was looked at."""

    def named(self) -> dict[str, Estimate]:
        """As a tidy table lists it."""
        return {f"{self.metric}_gap": self}

    def to_dict(self) -> dict[str, Any]:
        own = {"metric": self.metric, "rest": defined(self.rest), "surely_worse": self.surely_worse}
        return Estimate.to_dict(self) | own


class Gaps(NamedTuple):
    """The fields of a `Gap`, as arrays over the groups."""

    metric: str
    estimates: Estimates
    rest: Floats
    surely_worse: Bools
    is_measured: Bools
    worst_first: Ints
    """By the best that each could be, so that a small slice does not lead by bad luck."""

    @classmethod
    def of(cls, jobs: Sequence[Job], by: str) -> Self:
        """Of one model's metric or, given a baseline and a candidate, of the change in it."""
        data, options = jobs[0].data.uncentred(), jobs[0].options
        name = options.main_metric(data.layout.task)
        metric = jobs[0].fitted_as(name)
        tails: list[float | None] = [None, None]
        if options.risk is not None:
            looks = sum(map(len, data.layout.slices.values())) * max(len(data.layout.models) - 1, 1)
            tails = [options.risk / 2, options.risk / 2 / looks]
        # A table is quicker to fit again than all its other metrics' intervals are to work out.
        if data is not jobs[0].data or (metric.family == "counts" and not data.sampling.has_units):
            jobs = [job.narrowed(metric, data) for job in jobs]
        subject = _Subject(jobs, metric, tails)
        slices = subject.measured(by)
        order, correlation = by_best_case(slices[:, 0], metric), subject.correlation(by)
        others, is_measured = subject.rests(by, slices, correlation, order)
        gaps = np.array(_difference(Estimates(*slices), Estimates(*others), correlation))
        worse = gaps[2, 1] < 0 if metric.higher_is_better else gaps[1, 1] > 0
        order = order[by_best_case(gaps[:, 0, order], metric)]
        order = order[np.argsort(~worse[order], kind="stable")]
        return cls(name, Estimates(*gaps[:, 0]), others[0, 0], worse, is_measured, order)

    def at(self, group: int) -> Gap:
        value, low, high, error = (each.item(group) for each in self.estimates)
        reason = "the metric is undefined in the slice or in the rest" * math.isnan(value)
        reason = (
            reason if self.is_measured[group] else "there are too many slices for all to have one"
        )
        gap = Gap(value, low, high, error, reason)
        gap.metric, gap.rest = self.metric, self.rest.item(group)
        gap.surely_worse = self.surely_worse.item(group)
        return gap


class _Subject(NamedTuple):
    """One model's metric or the change in it. Estimates have the shape (4, tails, groups)."""

    jobs: Sequence[Job]
    metric: Metric
    tails: Sequence[float | None]

    def measured(self, by: str | None) -> Floats:
        (*baseline, job), (family, index) = self.jobs, self._families(by)[-1]
        if baseline:
            paired = job.against(baseline[0], by, self.metric.family)[self.metric.name]
        found = [
            Estimates.bare(family.values[index])
            if tail is None
            else (paired.estimates(tail) if baseline else family.estimates(tail)[index])
            for tail in self.tails
        ]
        return np.array(found).swapaxes(0, 1)

    def rests(
        self, by: str, slices: Floats, correlation: Floats, order: Ints
    ) -> tuple[Floats, Bools]:
        """The estimates on all the rows outside each slice, and which of them were worked out."""
        if len(order) == 2:
            return slices[..., ::-1], np.ones(2, bool)
        data = self.jobs[0].data
        known = [x for family, at in self._families(by) if (x := family.rests(at, order))]
        if known:
            shares = np.vstack([each.shares for each in known])
            least, most = np.fmin.reduce(shares), np.fmax.reduce(shares)
            value = known[-1].values - sum(each.values for each in known[:-1])
            found = self._like_the_whole(value, slices[3] * least, most, correlation)
            # The whole says little of a rest that is the smaller part of it.
            is_measured, refitted = ~np.isnan(most), order[most[order].round(10) > 0.5][:_FITS]
        else:
            found, is_measured = np.full(slices.shape, np.nan), np.zeros(len(order), bool)
            width = 1 if data.layout.task == "binary" else len(data.layout.classes)
            cost = max(data.layout.rows * width * len(self.jobs) ** 2, _FEWEST_SCORES)
            refitted = order[: max(_MOST_SCORES // cost, _FITS * (len(self.jobs) == 1))]
        for group in refitted.tolist():
            rest = _without(data, by, group)
            fitted = self._replace(jobs=[job.narrowed(self.metric, rest) for job in self.jobs])
            found[..., group], is_measured[group] = fitted.measured(_REST)[..., 0], True
        return found, is_measured

    def correlation(self, by: str) -> Floats:
        """A unit that has rows both in a slice and outside it moves the two values at once."""
        data, groups = self.jobs[0].data, self.jobs[0].data.groups(by)
        is_table = type(self._families(by)[0][0]) is BinaryCounts
        if not (data.sampling.has_units and is_table and data.layout.task != "multilabel"):
            return np.zeros(groups)
        parts = data.answers([job.decision for job in self.jobs], by)
        shared, own, rest = np.sum([self._comovement(by, cells) for cells in parts], axis=0)
        spread = np.sqrt(own * np.maximum(rest, 0))
        return finite_or_zero(ratio(shared, spread)).clip(-1, 1)

    def _comovement(self, by: str, cells: Answers) -> Floats:
        """Over some whole units: each slice's covariance with its rest, and the two variances."""
        rows = cells.rows
        assert rows.unit is not None
        starts = block_starts(rows.unit, rows.group)
        unit, group = rows.unit[starts], rows.group[starts]

        def moved(key: str | None, codes: Ints, count: int) -> Floats:
            own = cells._replace(rows=replace(rows, group=codes, groups=count))
            *old, new = (
                cast(BinaryCounts, family).influence_of(own, decision, index)
                for decision, (family, index) in enumerate(self._families(key))
            )
            return np.add.reduceat((new - sum(old)) * rows.weight, starts)

        # A row moves a rest in about the way that it moves the whole.
        inside, on_whole = moved(by, rows.group, rows.groups), moved(None, 0 * rows.group, 1)
        by_unit = np.bincount(unit, on_whole)
        outside = (everywhere := by_unit[unit]) - on_whole
        terms = np.array([inside * outside, inside**2, outside**2 - everywhere**2])
        shared, own, lost = sum_into(group, terms, rows.groups)
        return np.array([shared, own, np.square(by_unit).sum() + lost])

    def _families(self, by: str | None) -> list[tuple[Family, int]]:
        each = (job.family(self.metric.family, by) for job in self.jobs)
        return [(x, [own.name for own in x.metrics].index(self.metric.name)) for x in each]

    def _like_the_whole(
        self, value: Floats, explained: Floats, share: Floats, correlation: Floats
    ) -> Floats:
        """The whole's interval around each value, stretched as far as the rest is less certain.

        The whole is `share` of the slice and the remainder of the rest, and `explained` is the
        standard error that it has from the slice.
        """
        whole, low, high, error = self.measured(None)
        part = finite_or_zero(ratio(explained, error))
        left = np.sqrt(np.maximum(1 - part**2 * (1 - correlation**2), 0)) - correlation * part
        stretch = np.maximum(finite_or_zero(ratio(left, 1 - share)), 1)
        lowest, highest = self.metric.range
        span = (lowest - highest, highest - lowest) if self.jobs[1:] else (lowest, highest)
        ends = (np.clip(value + (end - whole) * stretch, *span) for end in (low, high))
        return np.array(np.broadcast_arrays(value, *ends, error * stretch))


def _without(data: Data, by: str, group: int) -> Data:
    """The rows outside a slice are its first group, by `_REST`."""
    return sliced(data, _REST, ["rest", "slice"], lambda x: (x.groups[by] == group).view(np.int8))


def _difference(one: Estimates, other: Estimates, correlation: Floats) -> Estimates:
    """Zou and Donner's interval: each limit is as far off as the two limits that lead to it."""

    def together(a: Floats, b: Floats) -> Floats:
        with np.errstate(invalid="ignore"):
            return np.asarray(np.sqrt(np.maximum(a * a + b * b - 2 * correlation * a * b, 0)))

    value = one.value - other.value
    down = together(one.value - one.low, other.high - other.value)
    up = together(one.high - one.value, other.value - other.low)
    error = together(one.standard_error, other.standard_error)
    return Estimates(value, value - down, value + up, error)


def by_best_case(estimates: Floats, metric: Metric) -> Ints:
    """Without limits the value counts, and those with neither go last."""
    value, low, high, _ = estimates
    best, value = (high, value) if metric.higher_is_better else (-low, -value)
    if np.isnan(best).all():
        best = value
    # Rounded, so that the order of a sum does not decide between equals.
    return np.asarray(np.lexsort((value.round(10), best.round(10))))
