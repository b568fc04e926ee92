"""What every decision rule can do."""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, Literal, NamedTuple, Self, TypeAlias

import numpy as np

from cutline.errors import InputError
from cutline.formulas.counts import Counts
from cutline.sources.rows import Layout, Rows, Task
from cutline.types import Array, Bools, Ints, Label

ThresholdValue: TypeAlias = float | dict[Label, float] | None
Origin: TypeAlias = Literal["given", "default", "best_f1", "labels", "top_score"]

_INFINITIES = {math.inf: "Infinity", -math.inf: "-Infinity"}
"""Strict JSON has no infinity, so it is written as text which `float` reads back."""


class DecisionRule(ABC):
    """A rule is a frozen dataclass, so that equal rules share their counts."""

    has_review: ClassVar[bool] = False

    @abstractmethod
    def answers(self, rows: Rows, model: int) -> Array:
        """In the same form as `rows.truth`. A row that goes to a person gets its true class."""

    def reviews(self, rows: Rows, model: int) -> Bools:
        """Which rows go to a person."""
        return np.zeros(rows.length, np.bool)

    @property
    def threshold(self) -> ThresholdValue:
        """The rule as a user gives it."""
        return None

    def named_thresholds(self) -> dict[str, float]:
        """Those that the chart of its reviews marks."""
        return {}

    def promised_groups(self, names: Sequence[str]) -> tuple[Sequence[str], Ints, bool]:
        """Of a column's groups, those that a requirement was promised for one by one.

        Also each group's place among them, which is past the end for the others, and whether
        those were promised it together.
        """
        return names, np.arange(len(names)), False

    def describe(self) -> str:
        """What follows "The model is cut", if it is."""
        return ""

    def to_dict(self) -> dict[str, Any]:
        """Its keys in a result's JSON and in a cut file."""
        return {"threshold": None}


class SavedRule(DecisionRule):
    """A rule on scores, which a cut holds."""

    kind: ClassVar[str]
    """Its name in a cut file."""
    task: ClassVar[Task] = "binary"

    @classmethod
    @abstractmethod
    def from_dict(cls, stored: Mapping[str, Any]) -> Self:
        """Damage raises a TypeError or ValueError."""

    @abstractmethod
    def apply(self, columns: Sequence[Array]) -> Array:
        """The answers for new scores: a checked column for each of `classes`, or else one."""

    def apply_per(self, columns: Sequence[Array], groups: Any) -> Bools:
        """The same, for rows in those groups."""
        raise InputError("This cut is the same for every group. Leave out per=.")

    def review(self, columns: Sequence[Array]) -> Bools:
        """Which of them go to a person."""
        return np.zeros(len(columns[0]), np.bool)

    @property
    def classes(self) -> tuple[Label, ...]:
        """Those whose scores it reads, if it reads more than one score a row."""
        return ()

    @property
    def per(self) -> str | None:
        """The column that it reads beside the scores."""
        return None

    def fitted_to(self, layout: Layout) -> Self:
        """The rule for these rows' classes, or an `InputError` if it cannot serve them."""
        if layout.task != "binary":
            raise InputError("This cut is for two classes. Give one truth and one score a row.")
        return self

    def notes(self, layout: Layout) -> list[str]:
        """What to say of rows that it was fitted to."""
        return []


class Decision(NamedTuple):
    """One model's rule, and where that came from."""

    rule: DecisionRule
    model: int = 0
    origin: Origin = "given"
    held_out: Counts | None = None
    """If it was tuned on these rows, the counts that cross-fitting expects, for each label."""
    notes: tuple[str, ...] = ()

    def answers(self, rows: Rows) -> Array:
        answers = self.rule.answers(rows, self.model)
        return answers if rows.known is None or answers.ndim == 1 else answers & rows.known


def as_stored(threshold: float) -> float | str:
    return _INFINITIES.get(threshold, threshold)


def from_stored(stored: Any) -> float:
    value: float = float(stored) if stored in _INFINITIES.values() else stored
    if type(value) not in (int, float) or value != value:
        raise ValueError("it has no threshold")
    return value
