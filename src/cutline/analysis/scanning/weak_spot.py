"""A slice that a scan found, measured on all the rows and put into words."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from cutline.analysis.measures.estimate import Difference, Estimate
from cutline.analysis.measures.job import Job
from cutline.analysis.measures.scorecard import Scorecard
from cutline.analysis.measures.tidy import Measured
from cutline.analysis.measures.wording import percent
from cutline.analysis.rows.data import Answers
from cutline.analysis.rows.subsets import sliced
from cutline.analysis.scanning.conditions import Conditions
from cutline.analysis.scanning.search import Hit
from cutline.formulas.counts import ratio
from cutline.kernels.counting import sum_into
from cutline.sources.rows import Layout, Rows
from cutline.sources.slicings import Span
from cutline.types import Bools, Floats, Ints, Label

_BY = "weak spot"
_GROUPS = ["inside", "outside", "other classes inside", "other classes outside"]
_MOSTLY = 0.85
"""The share of a slice's excess errors from which one class is named."""
_WORTH_SAYING = 0.1
"""How far the mix of classes must move the rate elsewhere, as a share of it."""


@dataclass(frozen=True)
class WeakSpot:
    """A slice where a model does worse than elsewhere. `str` gives it in words."""

    where: Mapping[str, str | Span]
    """For each column a value, {"from", "under"} for numbers, or {"from", "to"} for periods."""
    rows: int
    metric: str
    """The "recall" of the class `label`, the "fpr", or "accuracy" where several classes suffer."""
    label: Label | None
    estimate: Estimate
    """In a comparison, this and `rest` are each a `Difference`."""
    rest: Estimate
    """On all the other rows."""
    p_value: float
    """It allows for every slice that was searched. The intervals do not."""
    place: str
    """`where` in words."""
    text: str

    def __str__(self) -> str:
        return self.text

    def as_measured(self, layout: Layout) -> Measured:
        own = {} if self.label is None or layout.task == "binary" else {"class": self.label}
        return Measured({self.metric: self.estimate}, {"by": "(scan)", "slice": self.place, **own})

    def to_dict(self) -> dict[str, Any]:
        return vars(self) | {"estimate": self.estimate.to_dict(), "rest": self.rest.to_dict()}


def weak_spot_of(hit: Hit, columns: Sequence[Conditions], jobs: Sequence[Job]) -> WeakSpot:
    """With two `jobs`, the first is the baseline."""
    whole, terms = jobs[0].data, [(columns[column], number) for column, number in hit.where]
    layout, label, tail = whole.layout, hit.label, jobs[0].options.tail
    assert tail is not None
    metric, is_binary = metric_of(layout, label), layout.task == "binary"
    members = {own.name: own.members[number] for own, number in terms}
    data = sliced(whole, _BY, _GROUPS, partial(_groups, members, None if is_binary else label))
    # With many classes, recall is the accuracy on the rows of one.
    counted = jobs[0].fitted_as(metric if is_binary else "accuracy")
    *baseline, job = (each.narrowed(counted, data) for each in jobs)
    by_class = partial(_by_class, len(layout.classes))
    *before, sums = (data.answers([x.decision], _BY).map(by_class).total() for x in jobs)
    if label is None:
        excess = (_excess_errors(sums) - sum(map(_excess_errors, before))).clip(0)
        # As "errs on 1.6% of rows", a rare class that is nearly always missed would go unseen.
        if excess.max() > _MOSTLY * excess.sum():
            return weak_spot_of(hit._replace(label=int(excess.argmax())), columns, jobs)

    def rate(value: float) -> str:
        return percent(value if metric == "fpr" else 1 - value)

    inside: Estimate
    rest: Estimate
    if baseline:
        paired = job.against(baseline[0], _BY)[counted.name]
        fields = *paired.estimates(tail), paired.p_value(), paired.baseline, paired.candidate
        inside, rest = (Difference.of(*[x.item(group) for x in fields]) for group in (0, 1))
        old, (now, new) = paired.baseline, paired.candidate[:2]
        beside = (
            f"up from {rate(old[0])}, while elsewhere that goes from {rate(old[1])} to {rate(new)}"
        )
    else:
        estimates = {counted.name: job.family("counts", _BY).estimates(tail)[0]}
        inside, rest = (Scorecard.read(estimates, x, layout.task)[counted.name] for x in (0, 1))
        now, beside, alike = inside, f"against {rate(rest)} elsewhere", _for_the_same_mix(sums)
        if label is None and abs(alike - (1 - rest)) > _WORTH_SAYING * (1 - rest):
            beside += f", or {percent(alike)} for the same mix of classes"
    place = " and ".join(own.text(number) for own, number in terms)
    return WeakSpot(
        where={own.name: own.value(number) for own, number in terms},
        rows=int(sums[0, ::2].sum()),
        metric=metric,
        label=None if label is None else layout.classes[label],
        estimate=inside,
        rest=rest,
        p_value=hit.p_value,
        place=place,
        text=f"{error_phrase(layout, label, rate(now))} where {place}, {beside}",
    )


def metric_of(layout: Layout, label: int | None) -> str:
    if label is None:
        return "accuracy"
    return "fpr" if layout.task == "binary" and label == 0 else "recall"


def error_phrase(layout: Layout, label: int | None, rate: str) -> str:
    """As in "misses 41% of positives"."""
    if label is None:
        return f"errs on {rate} of rows"
    if layout.task != "binary":
        return f"misses {rate} of the class {layout.classes[label]!r}"
    return f"misses {rate} of positives" if label else f"flags {rate} of negatives"


def _groups(members: Mapping[str, Bools], label: int | None, rows: Rows) -> Ints:
    inside = np.all([own.take(rows.scanned[x]) for x, own in members.items()], axis=0)
    group = (~inside).astype(np.int8)
    return np.asarray(group if label is None else group + 2 * (rows.truth != label))


def _by_class(classes: int, part: Answers) -> Floats:
    """The rows, their weight, and that of the errors: shape (3, groups, classes)."""
    rows, cell = part.rows, part.rows.group * classes + part.truth
    amounts = np.array([rows.rows, rows.weight, rows.weight * ~part.right()], np.float64)
    return sum_into(cell, amounts, rows.groups * classes).reshape(3, rows.groups, classes)


def _excess_errors(sums: Floats) -> Floats:
    """Each class's errors in the slice, beyond those that its rate elsewhere would give."""
    _, (inside, outside, *_), (errors, others, *_) = sums
    return np.asarray(np.nan_to_num(errors - inside * ratio(others, outside)))


def _for_the_same_mix(sums: Floats) -> float:
    """The error rate outside, had it the slice's shares of the classes that both have."""
    _, (inside, outside, *_), (_, errors, *_) = sums
    both = outside > 0
    return float(ratio(inside[both] @ (errors[both] / outside[both]), inside[both].sum()))
