"""Checking the arguments that are not data."""

import math
from numbers import Real
from typing import Any, NoReturn

import numpy as np

from cutline.inputs.arrays import as_column
from cutline.inputs.labels import plain_label
from cutline.metrics.alerts import ArgumentError
from cutline.types import Label

AVERAGES = ("micro", "macro", "weighted", "samples", None)


def refuse(name: str, value: object, allowed: str) -> NoReturn:
    raise ArgumentError(f"{name}={value!r} is not allowed. Pass {allowed}.")


def check_choice(name: str, value: object, choices: tuple[str | None, ...]) -> None:
    if not (value is None or isinstance(value, str)) or value not in choices:
        refuse(name, value, f"one of {', '.join(map(repr, choices))}")


def check_flag(name: str, value: object) -> None:
    if not isinstance(value, bool | np.bool):
        refuse(name, value, "True or False")


def is_within(value: Any, low: float, high: float, *, or_nan: bool = False) -> bool:
    """Whether `value` is a real number from `low` to `high`."""
    if not isinstance(value, Real):
        return False
    return low <= float(value) <= high or (or_nan and math.isnan(value))


def checked_pos_label(value: Any) -> Any:
    """`pos_label` as a built-in value."""
    if value is None or type(value) is int:
        return value
    if not isinstance(value, str | Real | np.bool):
        refuse("pos_label", value, "one label: a number, a boolean or text")
    return plain_label(value)


def checked_label_list(labels: Any) -> list[Label]:
    """`labels` as built-in values."""
    if not np.iterable(labels) or isinstance(labels, str):
        refuse("labels", labels, "a list of labels")
    array = as_column(labels, "labels")
    values: list[Label] = array.tolist()
    return values if array.dtype.kind in "biuU" else [plain_label(value) for value in values]
