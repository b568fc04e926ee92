"""The result of `choose`: a threshold, with its goal and its evidence."""

import dataclasses
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from types import ModuleType
from typing import Any, NamedTuple, Self

import numpy as np

from cutline.analysis.goal import Goal
from cutline.analysis.results.base import Result, threshold_for_json
from cutline.analysis.results.estimate import Estimate, defined, to_dicts
from cutline.analysis.results.report import Report
from cutline.errors import InputError
from cutline.formulas.counts import Counts
from cutline.inputs.arrays import as_array, as_numbers
from cutline.inputs.checks import reject
from cutline.inputs.classes import find_label, listed
from cutline.summaries.outline import Outline
from cutline.summaries.thresholds import flags
from cutline.types import Bools, FilePath, Label


class Shortfall(NamedTuple):
    """What can be said when no threshold qualifies."""

    certifiable: tuple[str, ...] = ()
    """Weaker requirements that these rows would certify."""
    more_rows: int | None = None
    """Roughly how many more rows like these the guarantee would take."""
    best_guess: "Cut | None" = None
    """The cut that meets the goal on these rows alone. It is not certified."""

    def to_dict(self) -> dict[str, Any]:
        guess = None if self.best_guess is None else self.best_guess.to_dict()
        return {
            "certifiable": list(self.certifiable),
            "more_rows": self.more_rows,
            "best_guess": guess,
        }


@dataclass(frozen=True, repr=False, kw_only=True)
class Cut(Result):
    """Rows with `score >= threshold` are flagged. `cut["recall"]` is an `Estimate`."""

    threshold: Any
    """A number, one for each label in a multilabel task, or None if none qualifies."""
    positive: Label | None
    goal: Goal
    rows: int
    dropped: int = 0
    negatives_kept: float | None = None
    """The sampling that was declared for those rows, which the counts allow for."""
    counts: Counts | None = None
    metrics: Mapping[str, Estimate] = field(default_factory=dict, compare=False)
    cost: float | None = None
    expected: Mapping[str, float] = field(default_factory=dict, compare=False)
    """Cross-fitted values: what the tuned metric or cost should come to on new rows."""
    thinned: bool = False
    """Whether the guarantee rests on a random draw of independent rows."""
    labels: Mapping[Label, "Cut"] = field(default_factory=dict)
    """In a multilabel task, each label's own cut."""
    shortfall: Shortfall | None = None
    report: Report | None = field(default=None, compare=False)
    """What the charts are drawn from. It is not saved."""
    searched: Outline | None = field(default=None, compare=False)
    """The curve that was searched, which per-row costs weigh differently. It is not saved."""

    @classmethod
    def of(cls, report: Report, goal: Goal, cost: float | None = None) -> Self:
        shared = {
            name: getattr(report, name) for name in ("threshold", "positive", "rows", "counts")
        }
        layout = report.context.layout
        shared |= {"dropped": layout.dropped, "negatives_kept": layout.negatives_kept}
        return cls(goal=goal, metrics=report.metrics, cost=cost, report=report, **shared)

    @classmethod
    def none(cls, report: Report, goal: Goal, shortfall: Shortfall) -> Self:
        """No threshold qualifies. `report` is only for the rows' description and their curve."""
        found = cls.of(report, goal)
        return dataclasses.replace(
            found, threshold=None, counts=None, metrics={}, shortfall=shortfall
        )

    @classmethod
    def load(cls, path: FilePath) -> "Cut":
        """Read a file that `save` or `cutline choose -o` wrote."""
        from cutline.analysis.results.cut_file import read_cut

        return read_cut(path)

    def save(self, path: FilePath) -> None:
        """Write the cut as JSON, atomically."""
        from cutline.analysis.results.cut_file import write_cut

        write_cut(self, path)

    def __iter__(self) -> Iterator[str]:
        return iter(self.metrics)

    def __getitem__(self, metric: str) -> Estimate:
        return self.metrics[metric]

    @property
    def certified(self) -> bool:
        return self.threshold is not None and self.goal.certifies

    def usable_threshold(self) -> Any:
        if self.threshold is None:
            raise InputError(
                "This cut has no threshold, since none met its goal. "
                "Print it to see what would work, and choose again."
            )
        return self.threshold

    def apply(self, scores: Any) -> Bools:
        """Which rows are flagged.

        A multilabel cut takes a data frame or mapping with a column named for each label, or a
        matrix in the order of `labels`, and returns a matrix in that order.
        """
        threshold = self.usable_threshold()
        if self.labels:
            columns = zip(self.labels.values(), self._columns(scores), strict=True)
            return np.column_stack([cut.apply(column) for cut, column in columns])
        numbers = as_numbers([scores] if np.isscalar(scores) else scores, "scores")
        if (missing := np.isnan(numbers)).any():
            reject(missing, "scores has a missing value (NaN)", "Fill it in or leave the row out.")
        flagged = flags(numbers, threshold)
        return flagged[0] if np.isscalar(scores) else flagged

    def to_dict(self) -> dict[str, Any]:
        found = {
            "threshold": threshold_for_json(self.threshold),
            "positive": self.positive,
            "goal": dataclasses.asdict(self.goal) | {"require": list(self.goal.require)},
            "certified": self.certified,
            "thinned": self.thinned,
            "rows": self.rows,
            "dropped": self.dropped,
            "negatives_kept": self.negatives_kept,
            "counts": None if self.counts is None else self.counts._asdict(),
            "metrics": to_dicts(self.metrics),
            "cost": self.cost,
            "expected": {name: defined(value) for name, value in self.expected.items()},
        }
        if self.labels:
            found["labels"] = [cut.to_dict() for cut in self.labels.values()]
        if self.shortfall is not None:
            found["shortfall"] = self.shortfall.to_dict()
        return found

    def _columns(self, scores: Any) -> list[Any]:
        names = scores if isinstance(scores, Mapping) else None
        names = getattr(scores, "column_names", getattr(scores, "columns", names))
        if names is None:
            matrix = as_array(scores)
            if matrix.ndim == 2 and matrix.shape[1] == len(self.labels):
                return list(matrix.T)
        elif None not in (keys := [find_label(label, list(names)) for label in self.labels]):
            return [scores[key] for key in keys]
        raise InputError(f"This cut needs a column of scores for each of: {listed(self.labels)}.")

    def _view(self) -> ModuleType:
        from cutline.analysis.views import cut

        return cut
