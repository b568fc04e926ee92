"""Settling, from all the rows, what the slices of each column are."""

import math
import re
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np

from cutline.errors import InputError
from cutline.inputs.arrays import widened
from cutline.inputs.checks import check_slice_count
from cutline.inputs.slice_values import MANY, are_whole, as_measures, continuous, measures
from cutline.inputs.times import AMBIGUOUS, WRITE_ISO, YEAR_LAST
from cutline.kernels.coding import factorize
from cutline.sources.batch import COUNT, FREE_TEXT, SLICING_ROLES, Batch, Field, length
from cutline.sources.coding.census import Census
from cutline.sources.coding.spellings import notes_on_lookalikes
from cutline.sources.slicings import (
    PERIODS,
    Bins,
    EachValue,
    Periods,
    Scale,
    Slicing,
    combined,
    hours_of,
    period_starts,
)
from cutline.summaries.parts import InMemory, Parts
from cutline.summaries.quantiles import SortedColumn, quantile_bins
from cutline.types import Array

_FEW = 20
"""Up to this many numbers or times are a slice each."""
_BINS, _MOST_PERIODS = {"auto": 10, "scan": 10}, {"auto": 60, "scan": 12}
_MEASURE = re.compile(r"-?(0|[1-9]\d*)(\.\d+)?|\d{4}-\d\d-\d\d([ T][\d:.+Z-]+)?")
_LIKE_IDS = "looks like ids or free text"


class Binning:
    """The slicings that `by` asks for, the scales of the scanned columns, and notes on both."""

    def __init__(self, census: Census, batches: Parts[Batch]) -> None:
        self._census, self._batches, plan = census, batches, census.plan
        self._scales: dict[Field, Scale] = {}
        self.notes: list[str] = []
        self.skipped = dict.fromkeys(plan.list_columns, "holds lists")
        fields = [field for field in plan.copies if field.role in SLICING_ROLES]
        numbers, times = {}, []
        for field in fields:
            if (dtype := self._type_to_bin(field)) is None:
                self._find_values(field)
            elif dtype.kind == "M":
                times.append(field)
            else:
                numbers[field] = dtype
        # In memory, a sorted copy of every column at once would double what they take.
        for some in [[x] for x in numbers] if isinstance(batches, InMemory) else [[*numbers]]:
            self._find_bins({field: numbers[field] for field in some})
        for field in times:
            self._find_periods(field)
        self.slicings = {key: self._slicing(key, own) for key, own in plan.slicings.items()}
        self.scanned: dict[str, Scale] = {}
        for field in fields:
            if field.role == "scan" and field.name not in self.skipped:
                if len(self._scales[field].names) > 1:
                    self.scanned[field.name] = self._scales[field]
                else:
                    self.skipped[field.name] = "has a single value"

    def _column(self, field: Field) -> str:
        return self._census.plan.spec(field).name or field.name

    def _type_to_bin(self, field: Field) -> np.dtype[Any] | None:
        """That of its numbers or times, or None if they are few or it holds anything else."""
        census = self._census
        binning, names = census.plan.spec(field).binning, [*census.labels.get(field, ())]
        types = set(census.measured.get(field, ()))
        if not types and (len(names) - ("" in names) <= _FEW or binning == "each"):
            return None
        found = continuous(names, wholes=binning == "scan" or bool(types))
        if found is not None and not np.isnan(found).all():
            types.add(found.dtype)
        if found is not None and len({dtype.kind == "M" for dtype in types}) == 1:
            common = np.result_type(*types)
            return common if common.kind in "fM" else np.dtype(float)
        if binning != "scan":
            self._say_why_unbinned(field, names, is_many=bool(types))
        return None

    def _find_values(self, field: Field) -> None:
        spec, names = self._census.plan.spec(field), [*self._census.labels.get(field, ())]
        is_many = field in self._census.measured or FREE_TEXT in names or len(names) > MANY
        if spec.binning == "scan" and (is_many or len(names) > max(_FEW, self._census.lines * 0.9)):
            self.skipped[field.name] = _LIKE_IDS
            return
        check_slice_count(len(names), spec.title)
        self._scales[field] = scale = EachValue.of(self._column(field), names)
        if field.role == "by":
            self.notes += notes_on_lookalikes(scale.names, f"{scale.column} slices", str.casefold)

    def _say_why_unbinned(self, field: Field, names: list[str], *, is_many: bool) -> None:
        """Where numbers or times would have been binned but for how some are written."""
        title, column = self._census.plan.spec(field).title, self._column(field)
        if names and all(map(YEAR_LAST.match, filter(None, names))) and not is_many:
            self.notes.append(
                f"The dates in {column}, such as {max(names)!r}, are not grouped into periods, "
                f"since {AMBIGUOUS}. {WRITE_ISO}"
            )
        plain = [*filter(_MEASURE.fullmatch, names)] if len(names) > MANY else []
        if is_many or (len(plain) > MANY and continuous(plain) is not None):
            odd = next((x for x in sorted({*names} - {*plain}) if measures([x]) is None), None)
            raise InputError(
                f"{title} has numbers or times to be binned, but also "
                f"{'some of the other kind' if odd is None else repr(odd)}. Correct or empty "
                f"such cells, or ask for a slice for each value with {column + ':each'!r}."
            )

    def _find_bins(self, types: dict[Field, np.dtype[Any]]) -> None:
        if not types:
            return
        asked = [self._census.plan.spec(field).binning for field in types]
        counts = [each if isinstance(each, int) else _BINS[each] for each in asked]
        columns = self._batches.map(partial(_sorted, types)).persist()
        fractions = columns.map(_has_fractions).total()
        found = zip(types, asked, counts, quantile_bins(columns, counts), fractions, strict=True)
        for field, binning, count, (lows, highs, rows), has_fractions in found:
            column, dtype, all_rows = self._column(field), types[field], self._census.rows
            lows, highs = (widened(ends.astype(dtype), np.dtype(float)) for ends in (lows, highs))
            is_whole = not has_fractions and bool((np.abs([lows, highs]) < 2**53).all())
            self._scales[field] = Bins.of(
                column, lows, highs, whole=is_whole, missing=rows < all_rows
            )
            if binning == "scan" and is_whole and _are_row_numbers(lows, highs, self._census.lines):
                self.skipped[field.name] = _LIKE_IDS
            elif binning == "auto":
                self.notes.append(
                    f"The numbers in {column} are cut into {len(lows):,} bins at their quantiles. "
                    f"For another number, or for each value, slice by {column}:5 or {column}:each."
                )
            elif field.role == "by" and 0 < len(lows) < count:
                self.notes.append(
                    f"Rows with the same {column} stay together, which leaves {len(lows):,} of "
                    f"the {count:,} bins."
                )

    def _find_periods(self, field: Field) -> None:
        binning, column = str(self._census.plan.spec(field).binning), self._column(field)
        hours = self._distinct(lambda batch: hours_of(batch[field])[1])
        starts = {period: np.unique(period_starts(hours, period)) for period in PERIODS}
        period = binning
        if binning not in PERIODS:
            sizes = [len(each) for each in starts.values()]
            size = next((size for size in sizes if size <= _MOST_PERIODS[binning]), sizes[-1])
            # Of periods that part the rows alike, the longest has the plainest names.
            period = [period for period in PERIODS if len(starts[period]) == size][-1]
        check_slice_count(len(starts[period]), f"{column}:{period}")
        self._scales[field] = Periods(column, period, starts[period])
        if binning == "auto":
            others = ", ".join(f"{column}:{x}" for x in (*PERIODS, "each") if x != period)
            self.notes.append(
                f"The times in {column} are grouped by {period}. The other ways are {others}."
            )

    def _slicing(self, key: str, fields: Sequence[Field]) -> Slicing:
        scales = tuple(self._scales[field] for field in fields)
        if len(scales) == 1:
            return Slicing(scales)
        if (possible := math.prod(len(scale.names) for scale in scales)) >= 2**63:
            check_slice_count(possible, key)

        def crossings(batch: Batch) -> Array:
            return factorize(combined(scales, [batch[field] for field in fields]))[1]

        check_slice_count(len(found := self._distinct(crossings)), key)
        return Slicing(scales, found)

    def _distinct(self, values: Callable[[Batch], Array]) -> Array:
        found = self._batches.map(lambda batch: _Union([values(batch)] if length(batch) else []))
        return np.unique(found.total()[0])


class _Union(list[Array]):
    """At most one array, of the values that occur."""

    def __add__(self, other: Any) -> "_Union":  # type: ignore[override]
        return _Union([np.union1d(self[0], other[0])]) if self and other else self or other


def _sorted(types: dict[Field, np.dtype[Any]], batch: Batch) -> list[SortedColumn]:
    def numbers() -> Iterator[Array]:
        for field, dtype in types.items():
            found = as_measures(batch[field], of_times=False) if length(batch) else np.empty(0)
            yield widened(np.asarray(found), dtype)

    count = np.asarray(batch[COUNT]) if COUNT in batch else None
    return [SortedColumn.of(each, count) for each in numbers()]


def _has_fractions(columns: list[SortedColumn]) -> Array:
    return np.array([not are_whole(column.values) for column in columns])


def _are_row_numbers(lows: Array, highs: Array, rows: int) -> bool:
    """Whether whole numbers in these bins lie evenly, and one to a row."""
    widths = highs - lows + 1
    return bool(widths.sum() == rows and np.ptp(widths) <= 1)
