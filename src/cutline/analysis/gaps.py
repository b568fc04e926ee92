"""How far each slice is from the rest of the rows, and which slices are surely worse."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple, Self

import numpy as np

from cutline.analysis.estimate import Estimate, defined
from cutline.analysis.families.binary_counts import BinaryCounts
from cutline.analysis.job import Job
from cutline.analysis.rests import REST, RestCells, rests
from cutline.formulas.counts import ratio
from cutline.formulas.registry import Metric
from cutline.summaries.parts import InMemory
from cutline.types import Bools, Floats, Ints
from cutline.uncertainty.estimates import Estimates
from cutline.uncertainty.influence import Terms, finite_or_zero


class Gap(Estimate):
    """A slice's value less that of all the other rows, in the metric that ranks the slices."""

    metric: str
    rest: float
    surely_worse: bool
    """Whether that holds up, allowing for every slice that was looked at."""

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
        own = [job.narrowed(metric, data) for job in jobs]
        slices = np.array([_measured(own, by, tail) for tail in tails]).swapaxes(0, 1)
        others, covariance = np.full(slices.shape, np.nan), np.zeros(data.groups(by))
        is_measured, order = np.zeros(len(covariance), bool), by_best_case(slices[:, 0], metric)
        decisions = [job.decision for job in jobs]
        for rest in rests(data, decisions, by, metric, order, by_rows="reviewed" in options.named):
            groups, fitted = rest.left_out, [job.narrowed(metric, rest) for job in jobs]
            is_measured[groups] = True
            with np.errstate(invalid="ignore", divide="ignore"):
                found = np.array([_measured(fitted, REST, tail) for tail in tails])
            others[..., groups] = found.swapaxes(0, 1)[..., : len(groups)]
            if (
                data.sampling.has_units
                and metric.family == "counts"
                and isinstance(rest, RestCells)
            ):
                covariance[groups] = _covariance(own, by, fitted, rest)
        gaps = np.array(_difference(Estimates(*slices), Estimates(*others), covariance))
        worse = gaps[2, 1] < 0 if metric.higher_is_better else gaps[1, 1] > 0
        order = order[by_best_case(gaps[:, 0, order], metric)]
        order = order[np.argsort(~worse[order], kind="stable")]
        return cls(name, Estimates(*gaps[:, 0]), others[0, 0], worse, is_measured, order)

    def at(self, group: int) -> Gap:
        value, low, high, error = (each.item(group) for each in self.estimates)
        reason = "the metric is undefined in the slice or in the rest" * math.isnan(value)
        reason = reason if self.is_measured[group] else "there are too many slices to refit for all"
        gap = Gap(value, low, high, error, reason)
        gap.metric, gap.rest = self.metric, self.rest.item(group)
        gap.surely_worse = self.surely_worse.item(group)
        return gap


def _measured(jobs: Sequence[Job], by: str, tail: float | None) -> Estimates:
    *baseline, job = jobs
    [family] = job.families(by).values()
    if tail is None:
        return Estimates.bare(family.values[0])
    if not baseline:
        return family.estimates(tail)[0]
    [paired] = job.against(baseline[0], by).values()
    return paired.estimates(tail)


def _difference(one: Estimates, other: Estimates, covariance: Floats) -> Estimates:
    """Zou and Donner's interval: each limit is as far off as the two limits that lead to it."""
    errors = one.standard_error, other.standard_error
    correlation = finite_or_zero(ratio(covariance, errors[0] * errors[1])).clip(-1, 1)

    def together(a: Floats, b: Floats) -> Floats:
        with np.errstate(invalid="ignore"):
            return np.asarray(np.sqrt(np.maximum(a * a + b * b - 2 * correlation * a * b, 0)))

    value = one.value - other.value
    down = together(one.value - one.low, other.high - other.value)
    up = together(one.high - one.value, other.value - other.low)
    return Estimates(value, value - down, value + up, together(*errors))


def _covariance(own: Sequence[Job], by: str, fitted: Sequence[Job], rest: RestCells) -> Floats:
    """A unit that has rows both in a slice and outside it moves the two values at once."""
    [cells] = rest.answers([job.decision for job in own], REST)

    def influence(jobs: Sequence[Job], key: str, groups: Ints | slice) -> Floats:
        each = []
        for decision, job in enumerate(jobs):
            family = job.family("counts", key)
            assert isinstance(family, BinaryCounts)
            each.append(family.influence_of(cells, decision, groups)[0])
        return np.asarray(each[-1] - sum(each[:-1]))

    inside = influence(own, by, rest.left_out) * rest.own
    outside = influence(fitted, REST, slice(None)) * cells.rows.weight
    # Polarisation: a covariance is a quarter of the difference of two variances.
    ones = replace(cells.rows, weight=np.ones(len(inside)))
    terms = Terms(ones, np.array([inside + outside, inside - outside]))
    more, less = rest.sampling.variances(InMemory([terms]))
    return np.asarray((more - less) / 4)


def by_best_case(estimates: Floats, metric: Metric) -> Ints:
    """Without limits the value counts, and those with neither go last."""
    value, low, high, _ = estimates
    best, value = (high, value) if metric.higher_is_better else (-low, -value)
    if np.isnan(best).all():
        best = value
    # Rounded, so that the order of a sum does not decide between equals.
    return np.asarray(np.lexsort((value.round(10), best.round(10))))
