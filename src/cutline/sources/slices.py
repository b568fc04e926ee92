"""Which of a column's values are one slice, and what the slices are called."""

import re
from collections.abc import Iterable
from typing import NamedTuple

_MISSING = "(missing)"
_ZERO_DECIMALS = re.compile(r"(-?[0-9]+)\.0+")


class Slices(NamedTuple):
    names: list[str]
    code_of: dict[str, int]
    """The slice of each value."""


def find_slices(values: Iterable[str]) -> Slices:
    """1 and 1.0 are one slice. 007 and 7 are two, as are 3.1 and 3.10."""
    names: list[str] = []
    code_of: dict[str, int] = {}
    code_of_key: dict[str, int] = {}
    for value in sorted(values, key=_natural_order):
        whole = "." in value and _ZERO_DECIMALS.fullmatch(value)
        code_of[value] = code_of_key.setdefault(whole[1] if whole else value, len(names))
        if code_of[value] == len(names):
            names.append(value)
    missing = _MISSING
    while missing in code_of:
        missing = f"({missing})"
    return Slices([name or missing for name in names], code_of)


def _natural_order(value: str) -> tuple[int, float, str]:
    """Numbers by size, then other text, then the missing value."""
    if value.removeprefix("-").replace(".", "", 1).isdecimal():
        return 0, float(value), value
    return 1 if value else 2, 0, value
