"""The rows of one call, and what is worked out from them, each thing once."""

import math
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property, partial
from typing import Any, NamedTuple, TypeVar

import numpy as np

from cutline.analysis.rows.stratum_ranges import hidden_in_gaps
from cutline.analysis.rows.weighing import (
    heaviest_row,
    sampling_of,
    weighted,
)
from cutline.analysis.rules.rule import Decision
from cutline.kernels.blocks import blocks
from cutline.kernels.coding import code_type
from cutline.kernels.threads import in_threads
from cutline.sources.rows import Layout, LookUp, Output, Rows
from cutline.summaries.crosstab import Crosstab
from cutline.summaries.outline import Outline, outline
from cutline.summaries.parts import Columns, InMemory, Parts
from cutline.summaries.ranking import Ranking
from cutline.summaries.tally import Tally
from cutline.types import Array, Bools, Floats, Ints
from cutline.uncertainty.influence import WeightedRows
from cutline.uncertainty.placed_rows import PlacedRows
from cutline.uncertainty.row_areas import CurvePlan, RankedRows, RowAreas
from cutline.uncertainty.sampling import Sampling
from cutline.uncertainty.sorted_rows import SortedRows
from cutline.uncertainty.unit_sums import unit_key

T = TypeVar("T")

_ROWS_FOR_THREADS, _FEW_CELLS = 20_000, 50_000
_SMALL_PART, _FEWEST_ROWS = 1 << 16, 1 << 10
"""The scores in one, and its rows however many classes they have."""


class Answers(NamedTuple):
    """Rows or cells, with each one's truth and its answer under each decision."""

    rows: WeightedRows
    truth: Array
    answers: Sequence[Array]

    def right(self, decision: int = 0) -> Bools:
        """In a multilabel task, right on every label."""
        return np.asarray(np.atleast_2d(self.truth == self.answers[decision]).all(axis=0))


class Data:
    """`by` names a column to slice on; None puts all the rows in one group.

    A function that is mapped over `parts` may run on another machine, so must not hold a `Data`.
    """

    def __init__(
        self,
        layout: Layout,
        parts: Parts[Rows],
        *,
        pooled: bool = False,
        parent: "Data | None" = None,
        excerpts: LookUp | None = None,
    ) -> None:
        """Rows are `pooled` if each stands for several of unknown weights, as in a summary."""
        self.layout, self.parts, self.pooled, self._parent = layout, parts, pooled, parent
        self.excerpts = excerpts
        self.needs_influence = bool(layout.units or layout.strata or len(layout.models) > 1)
        """Whether the areas need each row's influence, and not only the curve."""
        self._found: dict[Hashable, Any] = {}

    def once(self, key: Hashable, work: Callable[[], T]) -> T:
        if key not in self._found:
            self._found[key] = work()
        found: T = self._found[key]
        return found

    def release(self, model: int) -> None:
        """Make room for the next model. This one's rows are sorted again if they are wanted."""
        for by in (None, *self.layout.slices):
            self._found.pop(("sorted", model, by), None)

    @property
    def in_memory(self) -> bool:
        return isinstance(self.parts, InMemory)

    @cached_property
    def small_parts(self) -> Parts[Rows]:
        """The `parts`, for work that takes each row alone."""
        width = 1 if self.layout.task == "binary" else len(self.layout.classes)
        size = max(_SMALL_PART // width, _FEWEST_ROWS)
        return self.parts.finer(lambda rows: [*map(rows.take, blocks(rows.length, size))])

    def each(self, work: Callable[[Any], T], items: Sequence[Any]) -> list[T]:
        """For jobs that each pass over the rows: in threads, where memory is not the limit."""
        is_worth_it = self.in_memory and self.layout.rows >= _ROWS_FOR_THREADS
        return in_threads(work, items) if is_worth_it else [*map(work, items)]

    def groups(self, by: str | None) -> int:
        return 1 if by is None else len(self.layout.slices[by])

    @cached_property
    def sampling(self) -> Sampling:
        if self._parent is not None:
            return self._parent.sampling
        scored = any(model.score_range for model in self.layout.models)
        batches = 1
        if self.layout.task == "binary" and self.needs_influence:
            # A binary row's influence takes far less room than a batch allows for the row.
            batches = math.ceil(len(self._first_rows) / 4)
        elif self.needs_influence or (scored and self.layout.task != "binary"):
            batches = len(self._first_rows)
        return sampling_of(self.layout, self.parts, batches)

    def sampling_at(self, decision: Decision) -> Sampling:
        """With what the strata say of the rows on each side of a binary decision."""
        if (strata := self.sampling.strata) is None or self.layout.task != "binary":
            return self.sampling
        (cells,) = self.answers([decision], None)
        seen = np.zeros((2, len(strata.weights)), np.bool)
        seen[1 - cells.answers[0], cells.rows.stratum] = True
        heaviest = strata.heaviest(seen, decision.model)
        if isinstance(threshold := decision.rule.threshold, int | float) and math.isfinite(
            threshold
        ):
            hidden = hidden_in_gaps(self.parts, decision.model, threshold, strata)
            heaviest = np.maximum(heaviest, hidden)
        return self.sampling._replace(heaviest=(heaviest[0], heaviest[1]))

    def uncentred(self) -> "Data":
        """With variances that add up over separate rows, though those share their strata."""
        if (strata := self.sampling.strata) is None:
            return self
        own = Data(self.layout, self.parts)
        own.sampling = self.sampling._replace(strata=strata._replace(centring=0 * strata.centring))
        return own

    @property
    def heaviest_row(self) -> Callable[[Rows], Floats]:
        return partial(heaviest_row, sampling=self.sampling, pooled=self.pooled)

    def largest(self, values: Callable[[Rows], Array], by: str | None) -> Floats:
        """In each group."""
        groups = self.groups(by)

        def largest(rows: Rows) -> Floats:
            found, each = np.full(groups, -np.inf), values(rows).astype(np.float64)
            np.maximum.at(found, weighted(rows, by, groups).group, each)
            return found

        return np.asarray(np.max(self.parts.map(largest).collect(), axis=0))

    def answers(self, decisions: Sequence[Decision], by: str | None) -> Parts[Answers]:
        key = ("answers", by, *((decision.rule, decision.model) for decision in decisions))
        return self.once(key, lambda: self._answers(decisions, by))

    def ranking(self, model: int = 0, by: str | None = None) -> Ranking:
        """The curve of a binary task."""
        if self.needs_influence:
            return self.sorted_rows(model, by).ranking

        def tally(rows: Rows) -> Tally:
            score, group = rows.score(model), rows.group(by)
            return Tally.of(rows.truth, score, rows.weight, group, rows.count)

        key = ("ranking", model, by)
        return self.once(key, lambda: Ranking.of(self.parts.map(tally), self.groups(by)))

    def outline(self, model: int, threshold: float | None) -> Outline:
        key = ("outline", model, threshold)
        return self.once(key, lambda: outline(self.ranking(model), threshold))

    def row_areas(self, model: int, by: str | None) -> RowAreas:
        key = ("row areas", model, by)
        return self.once(key, lambda: RowAreas.of(self.sorted_rows(model, by).condensed()))

    def sorted_rows(self, model: int, by: str | None) -> SortedRows:
        """Those of a binary task, on its whole curve."""

        def sort() -> SortedRows:
            count = 0 if (keys := self._keys(by)) is None else int(keys.max()) + 1
            plan = CurvePlan(self.sampling, self.groups(by), key_count=count)
            return SortedRows(self._scored(model, by), plan)

        return self.once(("sorted", model, by), sort)

    def class_rows(self, model: int, by: str | None, *, pooled: bool = False) -> RankedRows:
        """For the areas of many classes: a curve for each, unless their scores are `pooled`."""
        classes = 1 if pooled else len(self.layout.classes)
        plan = CurvePlan(self.sampling, self.groups(by), classes, pooled)
        rows = self._scored(model, by)
        return PlacedRows(rows, plan) if self.in_memory else SortedRows(rows, plan).condensed()

    def _scored(self, model: int, by: str | None) -> Parts[Columns]:
        groups, keys = self.groups(by), self._keys(by)
        every = None if self.layout.task == "binary" else slice(0, len(self.layout.classes))

        def columns(rows: Rows, first: int) -> Columns:
            own = rows if every is None else _some_classes(rows, model, every)
            score, group = rows.score(model), rows.group(by)
            if keys is not None:
                key: Ints = keys
            elif rows.unit is None:
                key = _row_numbers(rows, first)
            else:
                key = rows.unit if group is None else unit_key(rows.unit, group, groups)
            found = {"score": score, "truth": own.truth, "key": key, "known": own.known}
            found |= {"weight": rows.weight, "count": rows.count, "group": group}
            found["stratum"] = rows.stratum
            return {name: column for name, column in found.items() if column is not None}

        return self.parts.map(columns, self._first_rows)

    def _keys(self, by: str | None) -> Ints | None:
        return self.once(("keys", by), lambda: self._gapless_keys(by))

    def _gapless_keys(self, by: str | None) -> Ints | None:
        """In memory, all the classes share them. Only the units that a slice has are numbered."""
        if not self.in_memory:
            return None
        (rows,) = self.parts
        if rows.unit is None or by is None:
            return _row_numbers(rows, 0) if rows.unit is None else rows.unit
        keys = unit_key(rows.unit, rows.groups[by], self.groups(by))
        return np.unique(keys, return_inverse=True)[1]

    def labels(self, model: int = 0) -> Iterator["Data"]:
        """Each class or label against the rest, as a binary task with that one model."""
        count = len(self.layout.classes)
        # In two steps, so that rows on disk are not read whole again for every class.
        for block in blocks(count, math.isqrt(count) + 3):
            some = self.parts.map(partial(_some_classes, model=model, block=block))
            some = some.persist() if block.stop - block.start < count else some
            for index, number in enumerate(range(count)[block]):
                yield self._label(model, number, some.map(partial(_one_class, 0, index)))

    def for_each_label(self, work: Callable[["Data"], T], model: int = 0) -> list[T]:
        if not self.in_memory:
            return [*map(work, self.labels(model))]
        return self.each(lambda x: work(self.label(model, x)), range(len(self.layout.classes)))

    def label(self, model: int, number: int) -> "Data":
        """One of the `labels`."""
        return self._label(model, number, self.parts.map(partial(_one_class, model, number)))

    def _label(self, model: int, number: int, parts: Parts[Rows]) -> "Data":
        label, models = self.layout.classes[number], (self.layout.models[model],)
        layout = replace(self.layout, task="binary", classes=(f"not {label}", label), models=models)
        if layout.has_gaps:
            layout = replace(layout, rows=parts.map(Rows.size).total())
        return Data(layout, parts, parent=self)

    @cached_property
    def _first_rows(self) -> list[int]:
        if self._parent is not None:
            return self._parent._first_rows
        lengths = self.parts.map(lambda rows: rows.length).collect()
        return [0, *np.cumsum(lengths[:-1]).tolist()]

    def _answers(self, decisions: Sequence[Decision], by: str | None) -> Parts[Answers]:
        groups, units = self.groups(by), self.layout.units

        def answered(rows: Rows) -> Answers:
            answers = [decision.answers(rows) for decision in decisions]
            return Answers(weighted(rows, by, groups), rows.truth, answers)

        if self.layout.task == "multilabel":
            return self.parts.map(answered)
        strata = self.sampling.strata and len(self.sampling.strata.weights)
        leading = [size for size in (units or strata, by is not None and groups) if size]
        shape = [*leading, *[len(self.layout.answers)] * (1 + len(decisions))]

        def crosstab(rows: Rows) -> Crosstab:
            first = rows.unit if units else rows.stratum
            codes = [each for each in (first, rows.group(by), rows.truth) if each is not None]
            codes += [decision.answers(rows) for decision in decisions]
            return Crosstab.of(codes, shape, rows.weight, rows.count)

        def cells(table: Crosstab) -> Answers:
            truth, *answers = table.index[len(leading) :]
            group = np.zeros_like(truth) if by is None else table.index[len(leading) - 1]
            codes = (table.index[0] if count else None for count in (units, strata))
            rows = WeightedRows(group, groups, table.rows, table.weight, table.squares, *codes)
            return Answers(rows, truth, answers)

        tables, most = self.parts.map(crosstab), min(math.prod(shape), self.layout.rows)
        is_large = units and most > _FEW_CELLS
        buckets = math.ceil(len(self._first_rows) / 2 * most / self.layout.rows) if is_large else 1
        if buckets > 1:
            # There may be a cell for nearly every row, so they stay in parts, of whole units.
            dealt = partial(Crosstab.dealt, buckets=buckets)
            return tables.exchange(dealt, Crosstab.merged).map(cells).persist()
        return InMemory([cells(tables.total())])


def _row_numbers(rows: Rows, first: int) -> Ints:
    end = first + rows.length
    return np.arange(first, end, dtype=np.int32 if end < 1 << 31 else np.int64)


def _some_classes(rows: Rows, model: int, block: slice) -> Rows:
    """As a multilabel task with that one model."""
    score, truth = rows.score(model)[block], rows.truth
    if truth.ndim == 1:
        codes = np.arange(block.start, block.start + len(score), dtype=code_type(block.stop))
    truth = truth[block] if truth.ndim == 2 else truth == codes[:, None]
    known = None if rows.known is None else rows.known[block]
    return replace(rows, truth=truth, outputs=(Output(score),), known=known)


def _one_class(model: int, number: int, rows: Rows) -> Rows:
    some = _some_classes(rows, model, slice(number, number + 1))
    known, output = None if some.known is None else some.known[0], Output(some.score()[0])
    return replace(some, truth=some.truth[0], outputs=(output,), known=known).only_known()
