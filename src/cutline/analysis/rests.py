"""All the rows but those of one slice, as `Data` that any family of metrics can be fitted to."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from cutline.analysis.data import Answers, Data
from cutline.analysis.rules.rule import Decision
from cutline.formulas.registry import Metric
from cutline.kernels.blocks import blocks
from cutline.kernels.counting import sum_into
from cutline.sources.rows import Rows
from cutline.sources.slicings import Slicing, Values
from cutline.summaries.parts import InMemory, Parts
from cutline.types import Array, Ints

REST = "\0rest"
"""What to slice a `Rest` by."""

_BUDGET, _LEAST_SLICES = 6_000_000, 10
"""How many cells or rows all the rests of one slicing may come to, unless they are that few."""
_COMPARED_BUDGET = 2_000_000
"""A change has an interval of its own to be judged by, so its gap is worth less time."""
_LEAST_ROWS, _BLOCK_CELLS = 20_000, 1 << 18


class Rest(Data):
    """Group `i` is everything outside the slice `left_out[i]`. Any later group is to be ignored."""

    def __init__(self, whole: Data, parts: Parts[Rows], left_out: Ints, groups: int) -> None:
        slicing = Slicing((Values(REST, [REST] * groups),))
        super().__init__(
            replace(whole.layout, slicings=whole.layout.slicings | {REST: slicing}), parts
        )
        self.sampling, self.left_out = whole.sampling, left_out


class RestCells(Rest):
    """Counts add up, so the rests of many slices are found together, without the rows."""

    def __init__(
        self, whole: Data, decisions: Sequence[Decision], cells: Answers, left_out: Ints, own: Array
    ) -> None:
        """Every group has every cell. `own` is the weight that its slice has in each."""
        super().__init__(whole, whole.parts, left_out, len(left_out))
        self._decisions, self._cells, self.own = decisions, cells, own

    def answers(self, decisions: Sequence[Decision], by: str | None) -> Parts[Answers]:
        models = [each.model for each in self._decisions]
        said = [self._cells.answers[models.index(each.model)] for each in decisions]
        return InMemory([self._cells._replace(answers=said)])


def rests(
    data: Data,
    decisions: Sequence[Decision],
    by: str,
    metric: Metric,
    order: Ints,
    *,
    by_rows: bool,
) -> Iterator[Rest]:
    """Those of the first slices in `order`: as many as the budget allows.

    They are needed `by_rows` where a metric rests on more than each row's truth and answer.
    """
    layout = data.layout
    budget, least = (_COMPARED_BUDGET, 0) if decisions[1:] else (_BUDGET, _LEAST_SLICES)
    if by_rows or layout.task == "multilabel" or metric.family not in ("counts", "class counts"):
        width = len(decisions) * (1 if layout.task == "binary" else len(layout.classes))
        for group in order[: max(budget // max(layout.rows * width, _LEAST_ROWS), least), None]:
            yield Rest(data, data.parts.map(partial(_apart, by, int(group[0]))), group, 2)
        return
    [(rows, truth, answers)] = data.answers(decisions, by)
    codes = [each for each in (rows.unit, rows.stratum, truth, *answers) if each is not None]
    keys = np.ravel_multi_index(codes, [int(each.max()) + 1 for each in codes])
    _, examples, cell = np.unique(keys, return_index=True, return_inverse=True)
    order, size = order[: max(budget // len(examples), least)], len(examples)
    amounts = np.array([rows.rows, rows.weight, rows.squares])
    for block in blocks(len(order), _BLOCK_CELLS // size + 1):
        count = len(left_out := order[block])
        place = np.full(rows.groups, count + 1)
        place[left_out] = np.arange(1, count + 1)
        table = sum_into(place[rows.group] * size + cell, amounts, (count + 2) * size)
        table = table.reshape(3, -1, size)
        # Added up from both sides, since subtracting a heavy slice would leave only rounding.
        rest = table.cumsum(axis=1)[:, :-2] + table[:, ::-1].cumsum(axis=1)[:, -3::-1]
        chosen, group = np.tile(examples, count), np.arange(count).repeat(size)
        counted, weight, squares = rest.reshape(3, -1)
        cells = rows.regrouped(chosen, group, count)
        cells = replace(cells, rows=counted, weight=weight, squares=squares)
        found = Answers(cells, truth[chosen], [each[chosen] for each in answers])
        yield RestCells(data, decisions, found, left_out, table[1, 1:-1].ravel())


def _apart(by: str, group: int, rows: Rows) -> Rows:
    return replace(rows, groups=rows.groups | {REST: (rows.groups[by] == group).view(np.int8)})
