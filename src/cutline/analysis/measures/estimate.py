"""A number, and how far to trust it."""

import math
from collections.abc import Collection, Mapping
from math import isfinite
from typing import Any, Self, TypeVar

from cutline.formulas.names import ELSEWHERE, base_name, find, plain_name
from cutline.render.text import number


def defined(value: float) -> float | None:
    """Strict JSON has no NaN and no infinity."""
    return value if isfinite(value) else None


class Estimate(float):
    """A metric's value, with its confidence interval and its standard error.

    It is a float: it compares, rounds and formats as its value, and arithmetic gives plain floats.
    An undefined value is NaN, which passes no comparison but `!=`, and `reason` says why.
    """

    # Not a dataclass, which Polars and experiment trackers would take for a record.
    low: float
    high: float
    standard_error: float
    reason: str

    def __new__(
        cls,
        value: float,
        low: float = math.nan,
        high: float = math.nan,
        standard_error: float = math.nan,
        reason: str = "",
    ) -> Self:
        self = super().__new__(cls, value)
        self.low, self.high, self.standard_error, self.reason = low, high, standard_error, reason
        return self

    @property
    def value(self) -> float:
        return float(self)

    def __repr__(self) -> str:
        fields = {"value": self.value} | vars(self)
        return f"{type(self).__name__}({', '.join(f'{x}={y!r}' for x, y in fields.items())})"

    def __str__(self) -> str:
        if self.reason:
            return f"undefined ({self.reason})"
        interval = "" if math.isnan(self.low) else f" ({number(self.low)} to {number(self.high)})"
        return f"{number(self.value)}{interval}"

    def to_dict(self) -> dict[str, Any]:
        return estimate_dict(self.value, self.low, self.high, self.standard_error, self.reason)


def estimate_dict(
    value: float, low: float, high: float, error: float, reason: str
) -> dict[str, Any]:
    # `defined` is written out, since this runs for every metric of every slice.
    found: dict[str, Any] = {
        "value": value if isfinite(value) else None,
        "low": low if isfinite(low) else None,
        "high": high if isfinite(high) else None,
        "standard_error": error if isfinite(error) else None,
    }
    if reason:
        found["reason"] = reason
    return found


class Difference(Estimate):
    """A candidate's value less the baseline's, on the same rows, with a two-sided p-value."""

    p_value: float
    baseline: float
    candidate: float

    @classmethod
    def of(cls, value: float, low: float, high: float, error: float, *paired: float) -> Self:
        reason = "it is undefined for one of the models" if math.isnan(value) else ""
        self = cls(value, low, high, error, reason)
        self.p_value, self.baseline, self.candidate = paired
        return self

    def to_dict(self) -> dict[str, Any]:
        return Estimate.to_dict(self) | {
            "p_value": defined(self.p_value),
            "baseline": defined(self.baseline),
            "candidate": defined(self.candidate),
        }


E = TypeVar("E", bound=Estimate)


def named_in(estimates: Mapping[str, E], name: str, call: str = "evaluate(..., {})") -> E:
    """By a metric's name or any of its aliases. `call` is how to ask for one more."""
    key = name if name in estimates or not (metric := find(plain_name(name))) else metric.name
    if key not in estimates:
        has = f"This result has: {', '.join(estimates)}." if estimates else "This result has none."
        raise KeyError(f"No metric {name!r}. {_how_to_get(str(key), estimates, call)}{has}")
    return estimates[key]


def _how_to_get(name: str, present: Collection[str], call: str) -> str:
    task = "multiclass" if "macro_f1" in present else "binary"
    task = "multilabel" if "samples_f1" in present else task
    if (metric := find(name, task)) is None:
        if find(f"macro_{name}", task):
            return f"It comes as 'macro_{name}', and for each class in a report's `classes`. "
        return f"A {task} task does not have it. " if find(name) else ELSEWHERE.get(name, "")
    options = f"metric={name!r}" + (", beta=2" if base_name(name) == "fbeta" else "")
    needs = "" if metric.needs == "answers" else f" It needs {metric.needs}, in score=."
    return f"It was not computed: ask for it with {call.format(options)}.{needs} "


def to_dicts(estimates: Mapping[str, Estimate]) -> dict[str, Any]:
    return {name: estimate.to_dict() for name, estimate in estimates.items()}
