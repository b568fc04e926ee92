"""The result of `evaluate`."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from types import ModuleType
from typing import Any, Literal, NamedTuple

import numpy as np

from cutline.analysis.results.base import Context, Result, threshold_for_json
from cutline.analysis.results.estimate import Estimate, defined, to_dicts
from cutline.errors import InputError
from cutline.formulas.counts import Counts, ratio
from cutline.summaries.confusion import MAX_DENSE_CLASSES
from cutline.summaries.outline import Outline
from cutline.types import Array, Label
from cutline.uncertainty.paired import Status

Rule = Literal["given", "default", "best_f1", "labels", "top_score"]

MAX_JSON_MATRIX = 1000
"""With more classes than this, JSON lists the occupied cells instead of a matrix."""


class Check(NamedTuple):
    """A requirement, held against a one-sided confidence bound."""

    requirement: str
    value: float
    bound: float
    status: Status
    binding: bool
    """Whether it has to be shown. What a cut was certified for only has to escape refutation."""

    def to_dict(self) -> dict[str, Any]:
        return self._asdict() | {"value": defined(self.value), "bound": defined(self.bound)}


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Report(Result):
    """How good a classifier is. `report["f1"]` is an `Estimate`."""

    context: Context
    rows: int
    total_weight: float
    """What the rows stand for: the same as `rows` without weights or sampling."""
    threshold: Any
    """A number, one for each label in a multilabel task, or None where labels were used."""
    threshold_rule: Rule
    metrics: Mapping[str, Estimate]
    counts: Counts | None = None
    """`tp`, `fp`, `fn` and `tn`, in a binary task."""
    classes: Mapping[Label, Mapping[str, Estimate]] = field(default_factory=dict)
    """With many classes or labels, the metrics of each that is ever true or predicted."""
    support: Mapping[Label, float] = field(default_factory=dict)
    confusions: Mapping[tuple[Label, Label], float] = field(default_factory=dict)
    """With many classes, the count of each (true, predicted) pair that occurs."""
    slices: Mapping[str, Mapping[str, "Report"]] = field(default_factory=dict)
    checks: tuple[Check, ...] = ()
    outlines: Mapping[Label, Outline] = field(default_factory=dict)

    def __iter__(self) -> Iterator[str]:
        return iter(self.metrics)

    def __getitem__(self, metric: str) -> Estimate:
        if metric not in self.metrics:
            raise KeyError(f"No metric {metric!r}. This report has: {', '.join(self.metrics)}.")
        return self.metrics[metric]

    @property
    def positive(self) -> Label | None:
        return None if self.counts is None else self.context.layout.classes[1]

    @property
    def labels(self) -> tuple[Label, ...]:
        """The classes in the order of `matrix`: in a binary task, negative and then positive."""
        return tuple(self.classes) if self.counts is None else self.context.layout.classes

    @property
    def matrix(self) -> Array:
        """`matrix[i, j]` rows are truly `labels[i]` and predicted `labels[j]`."""
        if self.counts is not None:
            tp, fp, fn, tn = self.counts
            return np.array([[tn, fp], [fn, tp]])
        if not self.confusions or len(self.classes) > MAX_DENSE_CLASSES:
            raise InputError("This report has no single matrix. Use classes, or confusions.")
        position = {label: index for index, label in enumerate(self.classes)}
        matrix = np.zeros((len(position),) * 2, type(self.total_weight))
        for (true, predicted), count in self.confusions.items():
            matrix[position[true], position[predicted]] = count
        return matrix

    @property
    def prevalence(self) -> float:
        """The share of positives, in a binary task."""
        return (
            float(ratio(self.counts.tp + self.counts.fn, sum(self.counts)))
            if self.counts
            else np.nan
        )

    @property
    def majority(self) -> tuple[Label, float]:
        """The commonest class, and the accuracy of always answering it."""
        support = self.support
        if self.counts is not None:
            tp, fp, fn, tn = self.counts
            support = dict(zip(self.labels, (fp + tn, tp + fn), strict=True))
        label = max(support, key=support.__getitem__)
        return label, float(ratio(support[label], self.total_weight))

    @property
    def passed(self) -> bool:
        """Whether the bounds clear every requirement, and refute nothing that a cut certified."""
        return all(c.status == "pass" if c.binding else c.status != "fail" for c in self.checks)

    @property
    def notes(self) -> list[str]:
        notes: list[str] = self._view().notes(self)
        return notes

    def to_dict(self) -> dict[str, Any]:
        layout = self.context.layout
        found = self._measured() | {
            "task": layout.task,
            "threshold_rule": self.threshold_rule,
            "confidence": self.context.settings.confidence,
            "dropped": layout.dropped,
            "slices": {
                column: {name: report._measured() for name, report in slices.items()}
                for column, slices in self.slices.items()
            },
            "notes": self.notes,
        }
        if layout.task != "multilabel":
            label, accuracy = self.majority
            found["majority"] = {"label": label, "accuracy": defined(accuracy)}
        if self.checks:
            found |= {
                "requirements": [check.to_dict() for check in self.checks],
                "passed": self.passed,
            }
        return found

    def _measured(self) -> dict[str, Any]:
        """The part of `to_dict` that each slice has too."""
        found = {"rows": self.rows, "threshold": threshold_for_json(self.threshold)}
        if self.counts is not None:
            found["positive"], found["prevalence"] = self.positive, defined(self.prevalence)
            return found | {"counts": self.counts._asdict(), "metrics": to_dicts(self.metrics)}
        found |= {
            "labels": list(self.labels),
            "metrics": to_dicts(self.metrics),
            "classes": {str(label): to_dicts(each) for label, each in self.classes.items()},
            "support": {str(label): count for label, count in self.support.items()},
        }
        if len(self.classes) > MAX_JSON_MATRIX and self.confusions:
            cells = [[*pair, count] for pair, count in self.confusions.items()]
            return found | {"matrix": None, "confusions": cells}
        return found | {"matrix": self.matrix.tolist()} if self.confusions else found

    def _view(self) -> ModuleType:
        from cutline.analysis.views import report

        return report
