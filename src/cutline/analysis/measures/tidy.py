"""Estimates as tidy columns, one row for each."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, NamedTuple, TypeAlias, TypeVar

from cutline.analysis.measures.estimate import Difference, Estimate
from cutline.types import Label

T = TypeVar("T")
Tidy: TypeAlias = dict[str, list[Label | None]]
"""Columns by name, which `pandas.DataFrame` and `polars.DataFrame` take as they are."""

_KEYS = ("model", "minus", "by", "slice", "class")


class Measured(NamedTuple):
    """Some estimates, and what they are of, as in {"by": "country", "slice": "BR"}."""

    estimates: Mapping[str, Estimate]
    of: Mapping[str, Label] = {}


def within(parts: Iterable[Measured], of: Mapping[str, Label]) -> Iterator[Measured]:
    return (Measured(part.estimates, {**of, **part.of}) for part in parts)


def tidy(parts: Iterable[Measured]) -> Tidy:
    """A column that does not apply to a row holds None there, and an undefined number is NaN."""
    rows = [(part.of, *named) for part in parts for named in part.estimates.items()]
    keys = sorted({key for of, _, _ in rows for key in of}, key=_KEYS.index)
    found = {key: of_one_type([of.get(key) for of, _, _ in rows]) for key in keys}
    found["metric"] = [name for _, name, _ in rows]
    for field in ("value", "low", "high"):
        found[field] = [getattr(estimate, field) for _, _, estimate in rows]
    if any(isinstance(estimate, Difference) for _, _, estimate in rows):
        found["p_value"] = [getattr(estimate, "p_value", None) for _, _, estimate in rows]
    return found


def of_one_type(cells: list[T]) -> list[T]:
    """Polars refuses a column of several types, such as the classes 1 and "other"."""
    if len(kinds := {*map(type, cells)} - {type(None)}) <= 1:
        return cells
    convert: Callable[[Any], Any] = float if kinds == {int, float} else str
    return [cell if cell is None else convert(cell) for cell in cells]
