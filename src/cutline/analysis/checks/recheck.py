"""Whether a saved cut still does, on new rows, all that it promised."""

import math
from collections.abc import Callable, Iterator
from itertools import chain, product
from typing import NamedTuple

import numpy as np

from cutline.analysis.checks.verdicts import Check, checked
from cutline.analysis.families.reviews import sent_to_review
from cutline.analysis.measures.goal import PER_ROW, Goal
from cutline.analysis.measures.job import Job, Promise
from cutline.analysis.measures.options import Options
from cutline.analysis.measures.wording import amount, place_text, quoted
from cutline.analysis.rows.subsets import MERGED, regrouped
from cutline.analysis.rows.weighing import weighted
from cutline.analysis.rules.rule import Decision
from cutline.analysis.rules.threshold import Threshold
from cutline.formulas.counts import flagged
from cutline.inputs.classes import find_label
from cutline.sources.rows import Rows
from cutline.types import Array, Status
from cutline.uncertainty.estimates import score_interval
from cutline.uncertainty.influence import Terms
from cutline.uncertainty.row_means import RowMeans


class Recheck(NamedTuple):
    checks: list[Check]
    spent_on: str
    """ "flagged" or "reviewed"."""
    then: float
    """That share of the rows when the cut was chosen; with many labels, the mean."""
    now: float
    in_groups: bool


def recheck(job: Job) -> Recheck:
    goal = job.promises[0].goal
    grouped = [*_grouped(job, goal)]
    places = sum(len(names) for _, names in grouped) or 1
    kinds = len(goal.limits) + len(goal.require) * (places - 1)
    kinds += isinstance(goal.budget, int) + (goal.objective == "cost")
    looks, checks, shares = max(kinds, 1) * len(job.promises), [], []
    for own, promise in _by_label(job):
        now = float(own.bounds(goal.spent_on, None, None)[0][0])
        whose = "" if own is job else f" for {promise.label!r}"
        found = chain(
            _in_groups(grouped, goal, looks), _absent(own, promise), _checks(own, promise, looks)
        )
        checks += [check._replace(requirement=check.requirement + whose) for check in found]
        then = promise.metrics["reviewed"].value if goal.review else flagged(promise.counts)
        shares.append((then, now))
    then, now = np.mean(shares, axis=0).tolist()
    return Recheck(checks, goal.spent_on, then, now, bool(goal.grouped_by))


def _grouped(job: Job, goal: Goal) -> Iterator[tuple[Job, list[str]]]:
    """For each column, a job on the groups that were promised something, and where those are."""
    rule, options = job.decision.rule, job.options._replace(required=(), judges_probabilities=False)
    for by in goal.grouped_by if goal.require else ():
        names, codes, covers_pool = rule.promised_groups(job.data.layout.grouping(by).names)
        places = [place_text(by, name) for name in names]
        if covers_pool or (job.options.strict and len(names) in codes):
            places.append(f"for the pooled and new groups of {quoted(by)}")
        data = regrouped(job.data, by, codes, [*map(str, range(len(places) + 1))])
        yield Job(data, job.decision, options), places


def _in_groups(grouped: list[tuple[Job, list[str]]], goal: Goal, looks: int) -> Iterator[Check]:
    for (job, places), wanted in product(grouped, goal.requirements):
        found = checked(job, wanted, MERGED, looks, binding=job.options.strict)
        for group, place in enumerate(places):
            yield found.at(group)._replace(requirement=f"{wanted} {place}")


def _absent(job: Job, promise: Promise) -> Iterator[Check]:
    """Nothing shows a promise to a group that these rows lack."""
    for by, names in promise.groups.items():
        present = set(job.data.layout.grouping(by).names)
        for name, wanted in product(names, promise.goal.requirements):
            if name not in present:
                text = f"{wanted} {place_text(by, name)}"
                yield Check(text, math.nan, math.nan, "inconclusive", job.options.strict)


def _by_label(job: Job) -> Iterator[tuple[Job, Promise]]:
    thresholds = job.decision.rule.threshold
    if job.data.layout.task != "multilabel" or not isinstance(thresholds, dict):
        yield job, job.promises[0]
        return
    promises = {x.label: x for x in job.promises if x.label is not None}
    options = Options(job.options.confidence, job.options.beta, strict=job.options.strict)
    for data, (label, threshold) in zip(job.data.labels(), thresholds.items(), strict=True):
        key = find_label(label, promises)
        assert key is not None
        yield Job(data, Decision(Threshold(threshold)), options), promises[key]


def _checks(job: Job, promise: Promise, looks: int) -> Iterator[Check]:
    goal, decision, total = promise.goal, job.decision, sum(promise.counts)
    for limit in goal.limits[len(goal.require) if goal.grouped_by else 0 :]:
        if limit not in job.options.required:
            yield checked(job, limit, None, looks, binding=job.options.strict).at(0)
    if isinstance(goal.budget, int):
        text = f"at most {goal.budget:,} {goal.spent_on} in {amount(total)} rows"
        spent = (sent_to_review(decision) if goal.review else decision).answers
        yield _no_higher(job, text, spent, min(goal.budget / total, 1), promise, looks)
    if PER_ROW in (goal.cost_fp, goal.cost_fn):
        text = "its cost, since only costs in a column can be rechecked"
        yield Check(text, math.nan, math.nan, "inconclusive", binding=True)
    elif promise.cost is not None:

        def costs(rows: Rows) -> Array:
            return np.asarray(goal.stakes(rows) * (decision.answers(rows) != rows.truth))

        then = promise.cost / total
        yield _no_higher(job, f"cost per row <= {amount(then)}", costs, then, promise, looks)
    if promise.label is not None:
        yield from _still_flags(job, promise, looks)


def _still_flags(job: Job, promise: Promise, looks: int) -> Iterator[Check]:
    """A cut that now finds nothing is refuted where its old intervals leave no room for that."""
    flagged_now = job.bounds("flagged", None, None)[0].item()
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
