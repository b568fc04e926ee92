"""What the slices of a column are: its values, bins of its numbers, or periods of its times."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from decimal import ROUND_FLOOR, Decimal
from functools import cached_property
from itertools import count, pairwise
from typing import Self, TypeAlias

import numpy as np

from cutline.inputs.arrays import widened
from cutline.inputs.labels import Labels
from cutline.inputs.slice_values import as_measures
from cutline.inputs.times import parsed_times
from cutline.kernels.coding import code_type, factorize
from cutline.sources.batch import Column
from cutline.types import Array, Floats, Ints

PERIODS = {"hour": "M8[h]", "day": "M8[D]", "week": "M8[W]", "month": "M8[M]", "year": "M8[Y]"}
_MONDAY_TO_THURSDAY = np.timedelta64(3, "D")
"""NumPy's weeks start on a Thursday, as 1970 did."""
_TO_ITS_END = {"hour": np.timedelta64(59, "m"), "week": np.timedelta64(6, "D")}
"""These are named by their first minute and their first day."""
_FEW_EDGES = 16
_INTERVAL = re.compile(r"[(\[](-?(?:[0-9]+(?:\.[0-9]+)?(?:e[-+][0-9]+)?|inf)), \S+[)\]]")
"""As pandas and Polars name the bins that they cut."""
_PERIOD_NAME = re.compile(r"[12]\d{3}(-\d\d|-?[WQ]\d\d?|-\d\d-\d\d/\d{4}-\d\d-\d\d)")

Span: TypeAlias = dict[str, float | str | None]
"""Some neighbouring slices: {"from", "under"} for numbers, and otherwise {"from", "to"}."""


@dataclass(frozen=True)
class EachValue:
    """A slice for each value."""

    column: str
    values: list[str]
    """The last is empty if some row has none."""
    is_ordered: bool = False
    """Whether they name times or intervals."""

    @classmethod
    def of(cls, column: str, values: Collection[str]) -> Self:
        given = list(filter(None, values))
        are_ranges = any(all(map(each.fullmatch, given)) for each in (_PERIOD_NAME, _INTERVAL))
        is_ordered = bool(given) and (are_ranges or parsed_times(given) is not None)
        return cls(column, sorted(values, key=_natural_order), is_ordered)

    @cached_property
    def names(self) -> list[str]:
        return [value or _name_for_missing(self.values) for value in self.values]

    @property
    def in_order(self) -> int:
        """How many codes are in order. That of a missing value comes after them."""
        return sum(map(bool, self.values)) if self.is_ordered else 0

    def span(self, first: int, last: int) -> Span:
        return {"from": self.names[first], "to": self.names[last]}

    @cached_property
    def _code_of(self) -> dict[str, int]:
        return {value: code for code, value in enumerate(self.values)}

    def codes(self, cells: Column) -> Ints:
        assert isinstance(cells, Labels)
        return cells.recode(self._code_of)  # type: ignore[arg-type]


@dataclass(frozen=True)
class Bins:
    """Bin `i` holds the numbers from `edges[i - 1]` up to, but not including, `edges[i]`."""

    column: str
    names: list[str]
    edges: tuple[float, ...]
    is_ordered = True

    @classmethod
    def of(cls, column: str, lows: Floats, highs: Floats, *, whole: bool, missing: bool) -> Self:
        """From the least and the greatest number in each bin."""
        low, high = lows.tolist(), highs.tolist()
        edges = low[1:] if whole else list(map(_roundest, high, low[1:]))
        names = []
        for first, last, ends in zip(low, high, pairwise([None, *edges, None]), strict=False):
            start, stop = (None if end is None else number_text(end) for end in ends)
            if first == last:
                names.append(number_text(first))
            elif whole or not edges:
                names.append(f"{number_text(first)} to {number_text(last)}")
            elif start and stop:
                names.append(f"{start} to under {stop}")
            else:
                names.append(f"{start} and over" if start else f"under {stop}")
        return cls(column, names + [_name_for_missing(names)] * missing, tuple(edges))

    @property
    def in_order(self) -> int:
        return len(self.edges) + 1

    def span(self, first: int, last: int) -> Span:
        ends = [None, *self.edges, None]
        return {"from": ends[first], "under": ends[last + 1]}

    def codes(self, cells: Column) -> Ints:
        numbers, edges = as_measures(cells, of_times=False), np.array(self.edges)
        assert numbers is not None
        if numbers.dtype.kind == "f" and numbers.itemsize < 8:
            # A narrow float stands for the decimal that it prints as.
            with np.errstate(over="ignore"):
                near = edges.astype(numbers.dtype)
            edges = np.where(widened(near, edges.dtype) < edges, np.nextafter(near, np.inf), near)
        codes = np.zeros(len(numbers), code_type(len(self.names)))
        if len(edges) > _FEW_EDGES:
            codes[:] = edges.searchsorted(numbers, "right")
        else:
            for edge in edges:
                codes += numbers >= edge
        codes[np.isnan(numbers)] = len(self.names) - 1
        return codes


@dataclass(frozen=True, eq=False)
class Periods:
    """The hours, days, weeks, months or years that have rows, by the clocks of their own zone."""

    column: str
    period: str
    starts: Array
    """The last is NaT if some row has no time."""
    is_ordered = True

    @cached_property
    def names(self) -> list[str]:
        return [_name_for_missing(()) if x == "NaT" else x for x in self._texts(self.starts)]

    @property
    def in_order(self) -> int:
        return int(np.count_nonzero(~np.isnat(self.starts)))

    def span(self, first: int, last: int) -> Span:
        [end] = self._texts(self.starts[[last]] + _TO_ITS_END.get(self.period, 0))
        return {"from": self.names[first], "to": end}

    def _texts(self, times: Array) -> list[str]:
        shown = times.astype("M8[m]") if self.period == "hour" else times
        return [re.sub(r"(?<=\d)T", " ", text) for text in shown.astype(str).tolist()]

    def codes(self, cells: Column) -> Ints:
        codes, hours = hours_of(cells)
        places = self.starts.searchsorted(period_starts(hours, self.period))
        return places.astype(code_type(len(self.starts))).take(codes)


Scale: TypeAlias = EachValue | Bins | Periods


@dataclass(frozen=True, eq=False)
class Slicing:
    """The slices of one column, or those of several crossed."""

    scales: tuple[Scale, ...]
    crossings: Ints | None = None
    """The combinations that have rows, as `combined` numbers them."""

    @property
    def is_plain(self) -> bool:
        return self.crossings is None and isinstance(self.scales[0], EachValue)

    @property
    def is_ordered(self) -> bool:
        """Whether the slices have an order of their own, which is that of their codes."""
        return any(scale.is_ordered for scale in self.scales)

    @cached_property
    def names(self) -> list[str]:
        if self.crossings is None:
            return self.scales[0].names
        parts = list(zip(*self.parts(), strict=True))
        names = list(map(crossed_name, parts))
        is_clear = len(set(names)) == len(names)
        return names if is_clear else [crossed_name(list(map(repr, each))) for each in parts]

    def parts(self) -> list[list[str]]:
        """What each scale calls every slice."""
        pairs = zip(self.scales, self.scale_codes(), strict=True)
        return [[scale.names[code] for code in codes.tolist()] for scale, codes in pairs]

    def scale_codes(self) -> tuple[Ints, ...]:
        """Each scale's code for every slice."""
        shape = [len(scale.names) for scale in self.scales]
        return np.unravel_index(
            np.arange(shape[0]) if self.crossings is None else self.crossings, shape
        )

    def codes(self, columns: Sequence[Column]) -> Ints:
        if self.crossings is None:
            return self.scales[0].codes(columns[0])
        codes, distinct = factorize(combined(self.scales, columns))
        return (
            self.crossings.searchsorted(distinct).astype(code_type(len(self.crossings))).take(codes)
        )


def crossed_name(parts: Sequence[str]) -> str:
    return " + ".join(parts)


def combined(scales: Sequence[Scale], columns: Sequence[Column]) -> Ints:
    """One number for each row's codes, which orders by the first and then by the next."""
    codes = [scale.codes(column) for scale, column in zip(scales, columns, strict=True)]
    return np.asarray(np.ravel_multi_index(codes, [len(scale.names) for scale in scales]))


def hours_of(cells: Column) -> tuple[Ints, Array]:
    """Each row's place among the hours that occur, and those."""
    times = as_measures(cells, of_times=True)
    assert times is not None
    return factorize(times.astype(PERIODS["hour"]))


def period_starts(times: Array, period: str) -> Array:
    if period == "week":
        weeks = (times + _MONDAY_TO_THURSDAY).astype(PERIODS[period])
        return np.asarray(weeks - _MONDAY_TO_THURSDAY)
    return times.astype(PERIODS[period])


def _natural_order(value: str) -> tuple[int, float, str]:
    """Numbers and intervals by size, then other text, then the missing value."""
    if value.removeprefix("-").replace(".", "", 1).isdecimal():
        return 0, float(value), value
    if interval := _INTERVAL.fullmatch(value):
        return 0, float(interval[1]), value
    return 1 if value else 2, 0, value


def _roundest(below: float, first: float) -> float:
    """The number with the fewest digits that is above `below` and at most `first`."""
    if below < 0 <= first or not np.isfinite([below, first]).all():
        return 0.0 if below < 0 <= first else first
    floor = Decimal(repr(below))
    for digit in count(Decimal(repr(max(-below, first))).adjusted(), -1):
        step = Decimal(1).scaleb(digit)
        edge = float(((floor / step).to_integral_value(ROUND_FLOOR) + 1) * step)
        if below < edge <= first:
            return edge
        if step < abs(floor).scaleb(-17):
            break
    return first


def number_text(number: float) -> str:
    return repr(number).removesuffix(".0")


def _name_for_missing(taken: Collection[str], name: str = "(missing)") -> str:
    return _name_for_missing(taken, f"({name})") if name in taken else name
