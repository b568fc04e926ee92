"""Whether a saved cut still does, on new rows, all that it promised."""

import math
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from cutline.analysis.job import Job, Promise
from cutline.analysis.options import Options
from cutline.analysis.rules.rule import Decision
from cutline.analysis.rules.threshold import Threshold
from cutline.analysis.tuning.goal import PER_ROW
from cutline.analysis.verdicts import Check, checked
from cutline.analysis.weighing import weighted
from cutline.analysis.wording import amount
from cutline.formulas.counts import flagged
from cutline.inputs.classes import find_label
from cutline.sources.rows import Rows
from cutline.types import Array, Status
from cutline.uncertainty.estimates import score_interval
from cutline.uncertainty.influence import Terms
from cutline.uncertainty.row_means import RowMeans


class Recheck(NamedTuple):
    checks: list[Check]
    flagged_then: float
    """The share of the rows that the cut flagged when it was chosen; with many labels, the mean."""
    flagged_now: float


def recheck(job: Job) -> Recheck:
    goal = job.promises[0].goal
    kinds = len(goal.limits) + isinstance(goal.budget, int) + (goal.objective == "cost")
    looks, checks, shares = max(kinds, 1) * len(job.promises), [], []
    for own, promise in _by_label(job):
        now = float(own.bounds("flagged", None, None)[0][0])
        whose = "" if own is job else f" for {promise.label!r}"
        found = _checks(own, promise, now, looks)
        checks += [check._replace(requirement=check.requirement + whose) for check in found]
        shares.append((flagged(promise.counts), now))
    return Recheck(checks, *np.mean(shares, axis=0).tolist())


def _by_label(job: Job) -> Iterator[tuple[Job, Promise]]:
    thresholds, promises = job.decision.rule.threshold, {each.label: each for each in job.promises}
    if not isinstance(thresholds, dict):
        yield job, job.promises[0]
        return
    options = Options(job.options.confidence, job.options.beta, strict=job.options.strict)
    for data, (label, threshold) in zip(job.data.labels(), thresholds.items(), strict=True):
        key = find_label(label, promises)
        assert key is not None
        yield Job(data, Decision(Threshold(threshold)), options), promises[key]


def _checks(job: Job, promise: Promise, flagged_now: float, looks: int) -> Iterator[Check]:
    goal, decision, total = promise.goal, job.decision, sum(promise.counts)
    for limit in goal.limits:
        if limit not in job.options.required:
            yield checked(job, limit, None, looks, binding=job.options.strict).at(0)
    if isinstance(goal.budget, int):
        text = f"at most {goal.budget:,} flagged in {amount(total)} rows"
        yield _no_higher(job, text, decision.answers, min(goal.budget / total, 1), promise, looks)
    if PER_ROW in (goal.cost_fp, goal.cost_fn):
        yield Check(
            "its cost, since only costs in a column can be rechecked",
            math.nan,
            math.nan,
            "inconclusive",
            True,
        )
    elif promise.cost is not None:

        def costs(rows: Rows) -> Array:
            return np.asarray(goal.stakes(rows) * (decision.answers(rows) != rows.truth))

        then = promise.cost / total
        yield _no_higher(job, f"cost per row <= {amount(then)}", costs, then, promise, looks)
    yield from _still_flags(job, promise, flagged_now, looks)


def _still_flags(job: Job, promise: Promise, flagged_now: float, looks: int) -> Iterator[Check]:
    """A cut that now finds nothing is refuted where its old intervals leave no room for that."""
    if not promise.counts.tp or (flagged_now and job.bounds("recall", None, None)[0] != 0):
        return
    risk = job.options.risk and job.options.risk / looks
    most = job.bounds("recall", None, risk)[2]
    old_recall, old_specificity = (promise.metrics[x] for x in ("recall", "specificity"))
    refuted = most < np.fmin(old_recall.low, old_recall.value)
    if not flagged_now:
        least = job.bounds("specificity", None, risk)[1]
        refuted |= least > np.fmax(old_specificity.high, old_specificity.value)
    status: Status = "fail" if refuted else "inconclusive"
    yield Check("that it finds some positives", 0.0, math.nan, status, job.options.strict)


def _no_higher(
    job: Job, text: str, by_row: Callable[[Rows], Array], then: float, promise: Promise, looks: int
) -> Check:
    """Whether a mean over the rows has risen. Its old value came from a sample too."""
    terms = job.data.parts.map(
        lambda rows: Terms(weighted(rows, None, 1), by_row(rows)[None] * 1.0)
    )
    means, risk = RowMeans.of(terms, job.data.sampling), job.options.risk
    (value,), (variance,), (size,) = means.values, means.variances, means.sizes
    low, high, most = value, value, np.array([then])
    if risk is not None:
        span = 0, max(then, *terms.map(lambda part: part.values.max()).collect()) or 1
        more = promise.rows / job.data.layout.rows
        _, low, high, _ = score_interval(value, variance, size, risk / looks, span)
        most = score_interval(most, variance / more, size * more, risk / looks, span).high
    status: Status = "fail" if low > most else "pass" if high <= then else "inconclusive"
    return Check(text, value.item(), high.item(), status, binding=False)
