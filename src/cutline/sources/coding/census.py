"""What must be known of all the rows before any can be coded. Censuses add up."""

from collections.abc import Collection
from copy import copy
from itertools import chain, compress
from typing import Any, Self, TypeAlias

import numpy as np

from cutline.errors import InputError
from cutline.inputs.arrays import alike
from cutline.inputs.checks import MAX_SLICES, Locate, check_slice_count
from cutline.inputs.classes import check_class_count
from cutline.inputs.labels import Labels
from cutline.inputs.slice_values import continuous
from cutline.sources.batch import (
    COUNT,
    FREE_TEXT,
    OUTPUT_ROLES,
    SLICING_ROLES,
    TRUTH,
    UNIT,
    WEIGHT,
    Batch,
    Field,
    length,
    take,
)
from cutline.sources.planning.plan import Plan
from cutline.types import Array, Floats, Label

Totals: TypeAlias = dict[Any, Any]


class Mismatch(Exception):
    """Rows that do not pair up. It is reported once all such rows are counted."""

    def __init__(self, problem: str, count: int, example: str | int, remedy: str) -> None:
        """The `example` is some ids, or the position of a row."""
        self.problem, self.count, self.example, self.remedy = problem, count, example, remedy

    def error(self, locate: Locate) -> InputError:
        where = locate(self.example) if isinstance(self.example, int) else self.example
        return InputError(f"{self.problem}: {self.count:,} in all, such as {where}. {self.remedy}")


class Census:
    def __init__(self, plan: Plan, mismatch: Mismatch | None = None) -> None:
        self.plan, self.mismatch = plan, mismatch
        self.rows = self.dropped = self.ignored = self.lines = 0
        """Rows go by their counts. `lines` is how many of the kept ones are stored."""
        self.unknown: Totals = {}
        """For each label of a multilabel truth that has gaps, how many lines lack it."""
        self.weightless: Totals = {}
        """For each label, how many lines give it but weigh nothing."""
        self.labels: dict[Field, Totals] = {}
        """The rows of each label or slice that occurs. For `WEIGHT`, each truth's weight."""
        self.measured: dict[Field, set[np.dtype[Any]]] = {}
        """The types of the numbers or times to slice by that are too many to keep in `labels`."""
        self.units: Collection[Label] = ()
        """Those that occur. One batch's stay a list, since hashing millions takes a while."""
        self.ranges: dict[Field, Array] = {}
        """The lowest and highest of the weights and of each model's scores, in their own type."""
        self.strata: Totals = {}
        """As `count_strata` gives them."""
        self.gaps: Totals = {}
        """How many of the dropped rows lacked each column."""
        self.unanswered: Totals = {}
        """How many of the kept rows each judged model gave nothing for."""

    def count(self, batch: Batch) -> None:
        """Take the census of one paired batch."""
        self.rows, self.lines = rows_in(batch), length(batch)
        for field, column in batch.items() if self.rows else ():
            gaps = batch.get(Field("unanswered", field.owner))
            if field.role in OUTPUT_ROLES and isinstance(gaps, np.ndarray) and gaps.any():
                self.unanswered[field.owner] = rows_in(batch, gaps)
                column = take({field: column}, ~gaps)[field]
            if isinstance(column, Labels) and field == UNIT:
                self.units = column.without_absent().values
            elif isinstance(column, Labels):
                self.labels[field] = _totals(column, self.plan.spec(field).form == "tags")
            elif field.role in SLICING_ROLES:
                self.measured[field] = {column.dtype}
            elif field.role in ("score", "top_score", "weight") and column.size:
                self.ranges[field] = _ends(column)
        truth, weight = batch.get(TRUTH), batch.get(WEIGHT)
        if isinstance(truth, np.ndarray):
            labels = self.plan.spec(TRUTH).column_classes or ()
            if truth.dtype != bool:
                lacking = zip(labels, (truth < 0).sum(1), strict=True)
                self.unknown = {label: int(lines) for label, lines in lacking if lines}
            if isinstance(weight, np.ndarray):
                given = (truth[:, weight == 0] >= 0).sum(1).tolist()
                self.weightless = dict(zip(labels, given, strict=True))
        if COUNT in batch:
            weight = np.asarray(batch[COUNT]) * np.asarray(1.0 if weight is None else weight)
        if self.plan.prevalence and isinstance(truth, Labels) and isinstance(weight, np.ndarray):
            self.labels[WEIGHT] = _totals(truth, False, weight)

    def __iadd__(self, other: Self) -> Self:
        if (first := self.mismatch) and (second := other.mismatch):
            count = first.count + second.count * (second.problem == first.problem)
            self.mismatch = Mismatch(first.problem, count, first.example, first.remedy)
        self.mismatch = self.mismatch or other.mismatch
        self.rows, self.dropped = self.rows + other.rows, self.dropped + other.dropped
        self.lines, self.ignored = self.lines + other.lines, self.ignored + other.ignored
        self.unknown = _added(self.unknown, other.unknown)
        self.weightless = _added(self.weightless, other.weightless)
        self.gaps, self.strata = _added(self.gaps, other.gaps), _added(self.strata, other.strata)
        self.unanswered = _added(self.unanswered, other.unanswered)
        if self.units and other.units:
            self.units = self.units if isinstance(self.units, dict) else dict.fromkeys(self.units)
            self.units.update(dict.fromkeys(other.units))
        self.units = self.units or copy(other.units)
        for field, ends in other.ranges.items():
            known = self.ranges.get(field)
            self.ranges[field] = (
                ends if known is None else _ends(np.concatenate(alike([known, ends])))
            )
        for field, types in other.measured.items():
            self.measured[field] = self.measured.get(field, set()) | types
        for field, totals in other.labels.items():
            self.labels[field] = _added(self.labels.get(field), totals)
            # At once, since a column of ids named by mistake would fill the memory.
            spec = self.plan.spec(TRUTH if field == WEIGHT else field)
            if spec.form == "slices":
                self._limit_slices(field)
            elif spec.form in ("labels", "tags"):
                check_class_count(len(self.labels[field]), spec.title)
        return self

    def _limit_slices(self, field: Field) -> None:
        names, spec = self.labels[field], self.plan.spec(field)
        if len(names) <= MAX_SLICES:
            return
        wholes = spec.binning == "scan" or field in self.measured
        if spec.binning != "each" and (found := continuous([*names], wholes=wholes)) is not None:
            self.measured[field] = self.measured.get(field, set()) | {found.dtype}
            self.labels[field] = {}
        elif spec.binning == "scan":
            self.labels[field] = {FREE_TEXT: 0}
        else:
            check_slice_count(len(names), spec.title)

    def __add__(self, other: Self) -> Self:
        return type(self)(self.plan).__iadd__(self).__iadd__(other)


def rows_in(batch: Batch, marked: Array | None = None) -> int:
    """How many rows it stands for, or its `marked` lines do."""
    if COUNT in batch:
        return int(np.asarray(batch[COUNT]).sum(where=True if marked is None else marked))
    return length(batch) if marked is None else int(np.count_nonzero(marked))


def _added(totals: Totals | None, more: Totals) -> Totals:
    """In place, since there may be thousands of batches."""
    if not totals:
        return dict(more)
    for key, count in more.items():
        totals[key] = totals.get(key, 0) + count
    return totals


def _ends(numbers: Array) -> Array:
    return np.array([numbers.min(), numbers.max()])


def _totals(labels: Labels, are_tags: bool, weight: Floats | None = None) -> Totals:
    totals = labels.totals(weight)
    present: Any = compress(labels.values, totals)
    if are_tags:
        # Nearly every row may have a set of tags of its own, so the sets are not kept.
        return dict.fromkeys(chain.from_iterable(present), 0)
    return dict(zip(present, filter(None, totals), strict=True))
