"""Columns that only repeat the truth, a model's output or its errors, and so always look weak.

Every sign of one has the same form: within each group of rows, no two values share a score. With
outcomes as the groups, the column follows from a row's outcome and score, as its loss does. With
the answers as the values, the column gives the answer away, as the action that was taken does.
"""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial

import numpy as np

from cutline.analysis.rows.data import Data
from cutline.analysis.rows.weighing import weighted
from cutline.analysis.rules.rule import Decision
from cutline.analysis.scanning.outcomes import outcome_of
from cutline.sources.rows import Rows
from cutline.sources.slicings import Bins, Scale
from cutline.summaries.parts import Columns, concatenated
from cutline.types import Array

_GLANCE = 500
_FEWEST_ROWS, _ROWS_PER_RANGE = 30, 4
"""With fewer, the values may keep apart by luck."""


def leaks_among(
    scales: Mapping[str, Scale], data: Data, decisions: Sequence[Decision]
) -> list[str]:
    def signs(names: Sequence[str], most_rows: int | None) -> Iterator[tuple[str, Columns]]:
        suspects = {name: scales[name] for name in names}
        parts = data.parts.map(partial(_signs, suspects, decisions, most_rows)).collect()
        for name, *own in zip(names, *parts, strict=True):
            for sign in zip(*own, strict=True):
                yield name, _ranges(**concatenated(sign))

    # A glance at a few rows clears nearly every column.
    suspects = [*{name: None for name, ranges in signs([*scales], _GLANCE) if _are_apart(ranges)}]
    every_row = signs(suspects, None) if suspects else ()
    return [name for name, ranges in every_row if _are_apart(ranges) and _are_enough(ranges)]


def _signs(
    scales: Mapping[str, Scale], decisions: Sequence[Decision], most_rows: int | None, rows: Rows
) -> list[list[Columns]]:
    """For each column, the ranges of each sign."""
    if most_rows:
        rows = rows.take(slice(None, None, len(rows.truth) // most_rows + 1))
    count, found = weighted(rows, None, 1).rows, []
    outcome, zeros = outcome_of(rows, decisions), np.zeros(len(rows.truth), np.int8)
    answers = [decision.answers(rows) for decision in decisions]
    scores = [score for decision in decisions for score in _scores(rows, decision.model)]
    for name, scale in scales.items():
        code = rows.scanned[name]
        signs = [(outcome, code, score) for score in scores]
        if rows.truth.dtype != bool:
            # With many classes, an outcome does not say which wrong answer was given.
            signs += [(said, code, zeros) for said in answers]
        known: Array | slice = slice(None)
        if isinstance(scale, Bins):
            # A copy of a score may have gaps, and the threshold may fall within a bin.
            known = code < scale.in_order
            signs += [(zeros, said, code) for said in answers]
        else:
            signs += [(code, said, zeros) for said in answers]
        each = ((group[known], value[known], score[known]) for group, value, score in signs)
        found.append([_ranges(group, value, x, x, count[known]) for group, value, x in each])
    return found


def _scores(rows: Rows, model: int) -> list[Array]:
    """What a column could be worked out from. Of many classes: the top score, and the truth's."""
    score = rows.outputs[model].score
    if score is None:
        return [np.zeros(len(rows.truth))]
    if score.ndim == 1:
        return [score]
    return [score.max(axis=0), score[rows.truth, np.arange(len(rows.truth))]]


def _ranges(group: Array, value: Array, low: Array, high: Array, rows: Array) -> Columns:
    """The lowest and the highest score of each value in each group."""
    cells, cell = np.unique(group.astype(np.int64) << 32 | value, return_inverse=True)
    lows, highs = np.full(len(cells), np.inf), np.full(len(cells), -np.inf)
    np.minimum.at(lows, cell, low.astype(float))
    np.maximum.at(highs, cell, high.astype(float))
    keys = {"group": cells >> 32, "value": cells & 0xFFFFFFFF}
    return keys | {"low": lows, "high": highs, "rows": np.bincount(cell, rows)}


def _are_apart(ranges: Columns) -> bool:
    """Rounding may make them touch."""
    order = np.lexsort([ranges[key] for key in ("high", "low", "group")])
    group, low, high = (ranges[key][order] for key in ("group", "low", "high"))
    follows = (high[:-1] <= low[1:]) & (low[:-1] < low[1:]) & (high[:-1] < high[1:])
    return bool((follows | (group[:-1] != group[1:])).all())


def _are_enough(ranges: Columns) -> bool:
    """A lone value, such as the answer of a model that flags nothing, is always apart."""
    needed = max(_FEWEST_ROWS, _ROWS_PER_RANGE * len(ranges["rows"]))
    return bool(ranges["rows"].sum() >= needed and np.ptp(ranges["value"]))
