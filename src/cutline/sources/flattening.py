"""Rows that hold many items, such as tokens or pixels, as a row for each item."""

import numpy as np

from cutline.errors import InputError
from cutline.inputs import checks
from cutline.inputs.arrays import as_array
from cutline.inputs.labels import Labels
from cutline.inputs.lists import as_items, check_item_counts
from cutline.inputs.values import as_text
from cutline.sources.batch import ORIGIN, Batch, length, take
from cutline.sources.forms import RawBatch, Specs, check_order, checked_batch
from cutline.types import ArrayLike, Ints


def read_batch(
    specs: Specs,
    raw: RawBatch,
    locate: checks.Locate = checks.by_position,
    first_row: int = 0,
    checked: Batch | None = None,
) -> Batch:
    """As `checked_batch`, flattened if the specs say so. A row's number is its items' unit."""
    if not (of_items := {key: spec for key, spec in specs.items() if spec.flatten and spec.shapes}):
        return checked_batch(specs, raw, locate, checked)
    check_order(specs, raw)
    counts, items = {}, {field: list[ArrayLike]() for field in of_items}
    for field, spec in of_items.items():
        if field.role == "truth":
            _refuse_one_hot(raw[field][0], spec.title)
        for number, column in enumerate(raw[field]):
            title = spec.title + f" (column {number + 1})" * bool(number)
            counts[title], flat = as_items(column, title, spec.class_axis, locate)
            items[field].append(flat)
        of_items[field] = spec._replace(shapes=() if spec.class_axis is None else ((1,),))
    of_rows = {key: spec for key, spec in specs.items() if key not in of_items and spec.keys}
    rows = checked_batch(of_rows, {field: raw[field] for field in of_rows}, locate)
    checks.check_lengths(counts | {spec.title: range(length(rows)) for spec in of_rows.values()})
    check_item_counts(counts, locate)

    sizes = next(iter(counts.values()))
    row_of = np.arange(len(sizes), dtype=np.int32).repeat(sizes)
    batch = take(rows, row_of)
    batch |= checked_batch(of_items, items, checks.among(locate, row_of))
    for field, spec in specs.items():
        if field == ORIGIN:
            batch[field] = np.array([row_of + np.int64(first_row), _places(sizes)])
        elif not spec.keys:
            batch[field] = Labels(row_of, [*range(first_row, first_row + len(sizes))])
        elif spec.form == "ids":
            batch[field] = as_text(np.asarray(batch[field])) + " item " + as_text(_places(sizes))
    return batch


def _places(sizes: Ints) -> Ints:
    """Each item's, in its row."""
    return np.asarray(np.arange(sizes.sum()) - (sizes.cumsum() - sizes).repeat(sizes))


def _refuse_one_hot(truth: ArrayLike, title: str) -> None:
    """Flattened, each item would count once for every class."""
    for axis in (1, -1) if getattr(truth, "ndim", 1) > 2 else ():
        marks = as_array(truth)
        is_binary = marks.shape[axis] > 1 and marks.dtype.kind in "biuf" and marks.any()
        if is_binary and (marks.sum(axis) == 1).all() and (marks.max(axis) == 1).all():
            raise InputError(f"{title} is one-hot. Give each item's class: truth.argmax({axis}).")
