"""Making one batch of a batch from each table, once sure that they describe the same cases."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from cutline.errors import InputError, option
from cutline.inputs.arrays import alike
from cutline.inputs.classes import listed, spelling, two_classes, typed_label
from cutline.inputs.labels import Labels
from cutline.inputs.slice_values import in_one_form
from cutline.inputs.values import as_text, comparable
from cutline.sources.batch import (
    COUNT,
    ID,
    OUTPUT_ROLES,
    POSITION,
    TRUTH,
    Batch,
    ColumnSpec,
    Field,
    length,
    take,
)
from cutline.sources.coding.census import Census, Mismatch, rows_in
from cutline.sources.forms import ignored_rows
from cutline.sources.joining.ids import EXAMPLES, ids_of, matching_rows
from cutline.sources.planning.plan import UNDECLARED_ID, Plan
from cutline.sources.samples.strata import STRATUM, count_strata
from cutline.types import Bools, Ints


def pair(sides: Sequence[Batch], first_row: int, plan: Plan) -> tuple[Batch, Census]:
    """With one copy of each shared column, and without the rows that are to be dropped."""
    try:
        return _reconciled(_side_by_side(sides, plan), first_row, plan)
    except Mismatch as mismatch:
        return Batch(), Census(plan, mismatch.with_traceback(None))


def _side_by_side(sides: Sequence[Batch], plan: Plan) -> Batch:
    """In the first one's order. A single table is matched with itself, to find repeated ids."""
    first = joined = sides[0]
    for number in range(1, len(sides)) or [0]:
        side = sides[number]
        if ID in plan.specs:
            rows = matching_rows(ids_of(first), ids_of(side), plan.tables[0], plan.tables[number])
            side = take({field: side[field] for field in side if field not in first}, rows)
        joined = Batch(joined | side)
    return joined


def _reconciled(joined: Batch, first_row: int, plan: Plan) -> tuple[Batch, Census]:
    census = Census(plan)
    if not length(joined):
        return Batch(), census
    gaps = {field: np.asarray(joined[field]) for field in joined if field.role == "gaps"}
    dropping = {field: rows for field, rows in gaps.items() if field not in plan.spared}
    dropped: Any = np.logical_or.reduce(list(dropping.values())) if dropping else False
    batch = Batch()
    for name, (first, *others) in plan.copies.items():
        for other in others:
            differs = _differences(
                joined[first], joined[other], plan.specs[first], plan.specs[other]
            )
            if len(rows := np.flatnonzero(differs > (dropped | gaps.get(other.gaps, False)))):
                raise _disagreement(first, other, joined, rows, first_row, plan)
        if name != UNDECLARED_ID:
            batch[name] = joined[first]
        if name.role in OUTPUT_ROLES and first.gaps in plan.spared and first.gaps in gaps:
            unanswered = Field("unanswered", name.owner)
            batch[unanswered] = gaps[first.gaps] | np.asarray(batch.get(unanswered, False))
    if POSITION in joined:
        batch[POSITION] = joined[POSITION]
        batch |= {ID: as_text(ids_of(joined))} if ID in joined else {}
    left_out = dropped
    if (truth := plan.spec(TRUTH)).ignore or (truth.drop_missing and truth.column_classes):
        ignored = ignored_rows(batch[TRUTH], truth) > gaps.get(plan.copies[TRUTH][0].gaps, False)
        left_out = dropped | ignored
        dropped = dropped > ignored if truth.ignore else left_out
    if STRATUM in batch:
        census.strata = count_strata(batch, dropped)
    if COUNT in batch:
        left_out = left_out | (batch[COUNT] == 0)
    if left_out is not False and left_out.any():
        census.dropped = rows_in(batch, dropped & left_out)
        census.ignored = rows_in(batch, left_out) - census.dropped
        census.gaps = {field: rows_in(batch, rows) for field, rows in dropping.items()}
        batch = take(batch, np.flatnonzero(~left_out))
    census.count(batch)
    return batch, census


def _disagreement(
    first: Field, second: Field, batch: Batch, rows: Ints, first_row: int, plan: Plan
) -> Mismatch:
    what, name = first.name or first.role, plan.specs[first].name
    example: str | int = first_row + int(rows[0])
    remedy = f"If the orders differ, name the column that identifies a row with {option('id')}."
    if ID in batch:
        example = f"ids {listed(as_text(ids_of(batch)[rows[:EXAMPLES]]))}"
        remedy = "Correct them, or give it in one place only."
    elif first.shared == UNDECLARED_ID:
        what = plan.specs[first].title
        remedy = (
            f"Pair the rows by it with id={name!r} (--id {name}). If it does not identify a row, "
            "rename it or name the column that does."
        )
    owners = f"{plan.owners[first.owner]} and {plan.owners[second.owner]}"
    problem = f"There are rows where {owners} disagree on the {what}"
    return Mismatch(problem, len(rows), example, remedy)


def _differences(first: Any, second: Any, spec: ColumnSpec, other: ColumnSpec) -> Bools:
    classes, other_classes = spec.column_classes or (), other.column_classes or ()
    if spec.form != other.form or set(classes) != set(other_classes):
        raise InputError(
            f"The models give the {spec.title} in different forms or for different labels. "
            "Give them the same columns."
        )
    first, second = in_one_form([first, second])
    if isinstance(first, Labels):
        values = [*first.values, *second.values]
        key, codes = _comparison_key(spec, values), dict[object, int]()
        code_of = {value: codes.setdefault(key(value), len(codes)) for value in values}
        first, second = first.recode(code_of), second.recode(code_of)
    elif classes:
        return np.asarray((first != second[list(map(other_classes.index, classes))]).any(axis=0))
    elif spec.form == "optional_ids":
        first, second = comparable([first, second])
    elif spec.form in ("slices", "measures"):
        first, second = alike([first, second])
        return np.asarray((first != second) > (np.isnan(first) & np.isnan(second)))
    return np.asarray(first != second)


def _comparison_key(spec: ColumnSpec, values: list[Any]) -> Callable[[Any], object]:
    """What must be equal, given that one table may hold as text what another holds as numbers."""
    if spec.form == "tags":
        return lambda tags: frozenset(map(str, tags))
    if spec.form == "labels" and two_classes(set(values)) and len(set(map(spelling, values))) > 1:
        return spelling
    return typed_label
