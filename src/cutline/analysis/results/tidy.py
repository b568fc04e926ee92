"""Estimates as tidy columns, one row for each, and slices as a table in a notebook."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import islice
from typing import Any, NamedTuple, TypeAlias, TypeVar

from cutline.analysis.estimate import Difference, Estimate
from cutline.analysis.slice_map import SliceMap
from cutline.inputs.classes import listed
from cutline.render.document import Document, Table
from cutline.render.page import to_fragment
from cutline.types import Label

T = TypeVar("T")
Tidy: TypeAlias = dict[str, list[Label | None]]
"""Columns by name, which `pandas.DataFrame` and `polars.DataFrame` take as they are."""

_KEYS = ("model", "minus", "by", "slice", "class")
_SHOWN_IN_A_NOTEBOOK = 60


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


class Slices(SliceMap[T]):
    """The slices of one column. `measure` gives a slice's rows and estimates, overall first."""

    def __init__(
        self,
        by: str,
        groups: Mapping[str, int],
        build: Callable[[int], T],
        measure: Callable[[T], tuple[int, Iterable[Measured]]],
    ) -> None:
        super().__init__(groups, build)
        self._by, self._measure = by, measure

    def table(self) -> Tidy:
        """Every estimate of every slice, as tidy columns."""
        return tidy(self.measured())

    def measured(self) -> Iterator[Measured]:
        for name, result in self.items():
            yield from within(self._measure(result)[1], {"by": self._by, "slice": name})

    def _repr_html_(self) -> str:
        header, rows = [self._by, "rows"], []
        for name, result in islice(self.items(), _SHOWN_IN_A_NOTEBOOK):
            size, (overall, *_) = self._measure(result)
            header[2:] = overall.estimates
            rows.append([name, f"{size:,}", *map(str, overall.estimates.values())])
        more = f"The first {len(rows)} of {len(self):,} slices. table() has all of them."
        table = Table("", header, rows, "l".ljust(len(header), "r"), more * (len(rows) < len(self)))
        return to_fragment(Document(f"By {self._by}", "", [table]))


class Slicings(dict[str, Slices[T]]):
    """The slices of each `by` column."""

    def __missing__(self, by: str) -> Slices[T]:
        has = f" This one has {listed(self)}." if self else ""
        raise KeyError(f"For slices of {by!r}, make the result with by={by!r}.{has}")

    def table(self) -> Tidy:
        """Every estimate of every slice, as tidy columns."""
        return tidy(self.measured())

    def measured(self) -> Iterator[Measured]:
        return (part for slices in self.values() for part in slices.measured())

    def _repr_html_(self) -> str | None:
        return "".join(slices._repr_html_() for slices in self.values()) or None
