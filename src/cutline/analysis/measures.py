"""Which metrics a task reports, and each one's fit to a model's answers."""

from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Self

import numpy as np

from cutline.errors import InputError
from cutline.formulas import classes as pooled
from cutline.formulas.counts import Counts, Share
from cutline.formulas.registry import AREAS, METRICS, REPORTED, Metric, count_metric
from cutline.sources.rows import Layout
from cutline.types import Array
from cutline.uncertainty.classes import Marks, mean_of
from cutline.uncertainty.entries import Entries
from cutline.uncertainty.estimates import Fit
from cutline.uncertainty.outcomes import FN, TP, Outcomes, outcome_of

_PER_CLASS = ("precision", "recall", "f1")


@dataclass(frozen=True)
class Settings:
    """What the user asked to have measured, and how surely."""

    confidence: float | None
    beta: float | None = None
    extra: tuple[str, ...] = ()
    """Metrics that were named, and so are reported even if they usually are not."""
    one_sided: bool = False

    def __post_init__(self) -> None:
        level = self.confidence
        if level is not None and not (isinstance(level, Real) and 0.5 < level < 1):
            raise InputError(
                f"confidence (--confidence) is {self.confidence!r}. "
                "Give a share between 0.5 and 1, such as 0.95."
            )
        if self.beta is not None or "fbeta" in self.extra:
            count_metric("fbeta", self.beta)
        for name in ("confidence", "beta"):
            if (number := getattr(self, name)) is not None:
                object.__setattr__(self, name, float(number))

    @property
    def tail(self) -> float | None:
        """The risk on each side of an interval."""
        return None if self.confidence is None else (1 - self.confidence) / (2 - self.one_sided)

    def count_metrics(self, layout: Layout) -> list[Metric]:
        names = [*(REPORTED if layout.task == "binary" else _PER_CLASS)]
        if self.beta is not None:
            names.insert(names.index("f1") + 1, "fbeta")
        if layout.task == "binary":
            names += [name for name in self.extra if name in METRICS]
        return [count_metric(name, self.beta) for name in dict.fromkeys(names)]


@dataclass(frozen=True)
class Counted:
    """The count metrics of one model's answers."""

    fits: dict[str, Fit]
    outcomes: Outcomes
    """One table per group in a binary task, and otherwise one per class in each group."""
    marks: Marks | None = None

    @classmethod
    def of(
        cls,
        layout: Layout,
        metrics: Sequence[Metric],
        entries: Entries,
        truth: Array,
        answers: Array,
    ) -> Self:
        if layout.task == "binary":
            outcomes = Outcomes.of(entries, outcome_of(truth, answers))
            return cls({metric.name: outcomes.fit(metric) for metric in metrics}, outcomes)

        right = right_answers(truth, answers)
        accuracy = Outcomes.of(entries, np.where(right, TP, FN)).fit(METRICS["accuracy"])
        if layout.task == "multiclass":
            marks = Marks.of_labels(entries, truth, answers, len(layout.classes))
        else:
            marks = Marks.of_tags(entries, truth, answers)
        averages = {
            f"{kind}_{metric.name}": marks.average(metric, by_support=kind == "weighted")
            for kind in ("macro", "weighted")
            for metric in metrics
        }
        if layout.task == "multiclass":
            # With one answer a row, every micro average is the accuracy, and so is weighted recall.
            same = ["weighted_recall", *(f"micro_{metric.name}" for metric in metrics)]
            whole = {"balanced_accuracy": averages["macro_recall"], "mcc": _mcc(marks, truth)}
            averages = whole | averages | dict.fromkeys(same, accuracy)
        else:
            rows = marks.by_entry()
            averages |= {f"micro_{metric.name}": _micro(marks, metric, rows) for metric in metrics}
            averages |= {f"samples_{m.name}": mean_of(entries, m.formula(rows)) for m in metrics}
        return cls({"accuracy": accuracy} | averages, marks.by_class, marks)


def right_answers(truth: Array, answers: Array) -> Array:
    """Which entries are right: in a multilabel task, right on every label."""
    return np.asarray(np.atleast_2d(truth == answers).all(axis=0))


def metric_name(typed: object) -> str | None:
    return None if typed is None else str(typed).lower().replace("-", "_")


def is_area(name: str) -> bool:
    return name.endswith(tuple(AREAS))


def main_metric(layout: Layout) -> str:
    return "f1" if layout.task == "binary" else "macro_f1"


def higher_is_better(name: str) -> bool:
    return name not in METRICS or METRICS[name].higher_is_better


def check_metric(name: str, available: Sequence[str], layout: Layout) -> None:
    if name not in available:
        also = METRICS if layout.task == "binary" else ()
        raise InputError(
            f"These predictions have no metric {name!r}. "
            f"Use one of: {', '.join(dict.fromkeys([*available, *also]))}."
        )


def _mcc(marks: Marks, truth: Array) -> Fit:
    """Its size is that of all but the largest class, as the smaller class is for two."""
    entries, classes = marks.entries, Counts(*marks.by_class.counts)
    order = np.lexsort((classes.tp + classes.fn, marks.slot_group))
    largest = np.zeros(entries.groups, np.intp)
    largest[marks.slot_group[order]] = marks.slot_label[order]
    return marks.pooled(pooled.mcc, entries.size(truth != largest[entries.group]), lowest=-1)


def _micro(marks: Marks, metric: Metric, rows: Counts) -> Fit:
    share = metric.formula
    assert isinstance(share, Share)
    size = marks.entries.size(rows.dot(share.hits) + rows.dot(share.misses))
    return marks.pooled(pooled.micro(share), size)
