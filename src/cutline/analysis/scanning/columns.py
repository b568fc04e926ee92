"""Which columns are worth a search. Ids are not, nor those that only repeat what is judged."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import partial

import numpy as np

from cutline.analysis.data import Data
from cutline.analysis.rules.rule import Decision
from cutline.analysis.scanning.conditions import Conditions
from cutline.analysis.scanning.trials import kind_of
from cutline.analysis.weighing import weighted
from cutline.analysis.wording import joined
from cutline.errors import InputError, option
from cutline.sources.rows import Rows
from cutline.sources.slicings import Bins, Scale
from cutline.summaries.parts import Columns, concatenated
from cutline.types import Array, Ints

_ID = re.compile(r"(^|[ _.-])(?i:id|uuid|key)$|[a-z]I[dD]$")
_MOST_VALUES, _MOST_NAMED_BY_ID = 1000, 50
_GLANCE = 500
_ROWS_PER_RANGE = 4
"""With fewer, a column's values may keep apart by luck."""


def columns_to_search(
    data: Data, decisions: Sequence[Decision], *, named: bool
) -> tuple[list[Conditions], dict[str, str]]:
    """And the others, each with the reason. Those that were `named` are searched or refused."""
    layout = data.layout
    if layout.task == "multilabel":
        raise InputError(
            f"{option('scan')} needs one label a row: where there are several, a slice that only "
            "has more of them would look weak. Scan one label at a time, with its own columns as "
            f"{option('truth')} and {option('score')}."
        )
    skipped = {**layout.skipped, **({} if named else _unfit(data, decisions))}
    skipped |= {
        name: f"more than {_MOST_VALUES:,} values"
        for name, scale in layout.scanned.items()
        if len(scale.names) > _MOST_VALUES
    }
    columns = [Conditions.of(*each) for each in layout.scanned.items() if each[0] not in skipped]
    if not columns or (named and skipped):
        reasons = joined(f"{name!r} ({reason})" for name, reason in skipped.items())
        problem = f"cannot search {reasons}" if skipped else "has no column to search"
        raise InputError(
            f"{option('scan')} {problem}. It needs columns of categories, numbers or times, beside "
            "the truth and the model's output."
        )
    return columns, skipped


def _unfit(data: Data, decisions: Sequence[Decision]) -> dict[str, str]:
    scales = data.layout.scanned
    ids = [name for name, scale in scales.items() if _is_id(name, scale)]
    leaks = {name: _given(scale) for name, scale in scales.items() if name not in ids}
    # A glance at a few rows clears nearly every column.
    for most, enough in ((_GLANCE, 0), (None, _ROWS_PER_RANGE)):
        if not leaks:
            break
        parts = data.parts.map(partial(_score_ranges, decisions, leaks, most)).collect()
        leaks = {
            name: leaks[name]
            for name, *own in zip(leaks, *parts, strict=True)
            if any(_are_apart(witness, enough) for witness in zip(*own, strict=True))
        }
    reason = "a copy of the truth, the model's output or its errors"
    return dict.fromkeys(ids, "an id") | dict.fromkeys(leaks, reason)


def _given(scale: Scale) -> int:
    """How many codes must follow the score. A copy of it may have gaps."""
    return len(scale.edges) + 1 if isinstance(scale, Bins) else len(scale.names)


def _is_id(name: str, scale: Scale) -> bool:
    return bool(_ID.search(name)) and (scale.is_ordered or len(scale.names) > _MOST_NAMED_BY_ID)


def _score_ranges(
    decisions: Sequence[Decision], columns: Mapping[str, int], most: int | None, rows: Rows
) -> list[list[Columns]]:
    """For each column and witness, the lowest and highest score of each outcome and value."""
    some = np.arange(0, len(rows.truth), len(rows.truth) // most + 1 if most else 1)
    witnesses, count, found = [*_witnesses(rows, decisions)], weighted(rows, None, 1).rows, []
    for name, given in columns.items():
        at = some[rows.scanned[name][some] < given]
        code = rows.scanned[name][at]
        found.append([_ranges(x[at], code, y[at], y[at], count[at]) for x, y in witnesses])
    return found


def _witnesses(rows: Rows, decisions: Sequence[Decision]) -> Iterator[tuple[Ints, Array]]:
    """Outcomes, and scores that order the rows of each. A leak follows from one such pair."""
    kind, none = kind_of(rows, decisions), np.broadcast_to(0.0, len(rows.truth))
    for decision in decisions:
        score = rows.outputs[decision.model].score
        if score is None or score.ndim == 1:
            yield kind, none if score is None else score
        else:
            yield kind, score.max(axis=0)
            yield kind, score[rows.truth, np.arange(len(kind))]
        if rows.truth.dtype != bool:
            yield decision.answers(rows), none


def _ranges(outcome: Array, code: Array, low: Array, high: Array, rows: Array) -> Columns:
    cells, cell = np.unique(outcome.astype(np.int64) << 32 | code, return_inverse=True)
    lows, highs = np.full(len(cells), np.inf), np.full(len(cells), -np.inf)
    np.minimum.at(lows, cell, low.astype(float))
    np.maximum.at(highs, cell, high.astype(float))
    keys = {"outcome": cells >> 32, "code": cells & 0xFFFFFFFF}
    return keys | {"low": lows, "high": highs, "rows": np.bincount(cell, rows)}


def _are_apart(parts: Sequence[Columns], rows_per_range: int) -> bool:
    """Whether, within each outcome, no two values share scores. Rounding may make them touch."""
    ranges = _ranges(**concatenated(parts))
    order = np.lexsort([ranges[key] for key in ("high", "low", "outcome")])
    outcome, low, high = (ranges[key][order] for key in ("outcome", "low", "high"))
    follows = (high[:-1] <= low[1:]) & (low[:-1] < low[1:]) & (high[:-1] < high[1:])
    are_enough = ranges["rows"].sum() >= rows_per_range * len(outcome)
    return bool(are_enough and (follows | (outcome[:-1] != outcome[1:])).all())
