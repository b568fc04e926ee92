"""Columns whose cells hold several values: tags, a score for each class, tokens or pixels."""

import ast
import json
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from cutline.errors import InputError
from cutline.inputs.arrays import alike, as_array, is_dask, is_missing, type_name
from cutline.inputs.checks import Locate, by_position, reject
from cutline.inputs.labels import Labels, plain_label
from cutline.types import Array, ArrayLike, Ints, Label

HEAD_ROWS = 100
"""How many rows are looked at to tell what a column's lists are."""

_LIST_TYPES = ("list", "large_list", "fixed_size_list", "array", "struct")
_ITEM = r"""(?:"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|-?\d+)"""
# Commas are required: Python would read NumPy's ['a' 'b'] as the one tag "ab".
_TEXTS = re.compile(rf"\[\s*(?:{_ITEM}\s*(?:,\s*|(?=\])))*\]")
_NUMBERS = re.compile(r"\[(?!.*\.\.)[-+.,\de\s\[\]]*\]", re.DOTALL)
_BLANKS = re.compile(r"(?<=[.\d\]])\s+(?=[-\d\[])")


def as_list(cell: Any) -> Any:
    """The cell's values as a list, an array or {class: score}; None if it is a single value."""
    if isinstance(cell, str):
        return _parsed(cell.strip())
    if isinstance(cell, Mapping):
        with suppress(LookupError, TypeError, ValueError):
            return _of_record(cell)
        return cell
    if isinstance(cell, list | tuple | set | frozenset):
        cell = list(cell)
    elif hasattr(cell, "toArray"):
        cell = cell.toArray()
    elif getattr(cell, "shape", ()):
        if (cell := as_array(cell)).dtype == object:  # As Arrow gives lists within lists.
            cell = [as_list(x) if getattr(x, "shape", ()) else x for x in cell]
    else:
        return None
    # Hugging Face and BigQuery list a record of a label and its score for each class.
    if len(cell) and isinstance(cell[0], Mapping):
        with suppress(KeyError, TypeError, ValueError):
            return {r["label"]: score for r in cell for [score] in [_unlabelled(r)]}
    return cell


def labels_and_top_scores(output: Any) -> tuple[list[Any], list[Any]] | None:
    """From a list with one {"label", "score"} a row, as a Hugging Face pipeline gives."""
    if not (isinstance(output, list) and output and all(map(is_top_answer, output))):
        return None
    return [row["label"] for row in output], [row["score"] for row in output]


def is_top_answer(cell: Any) -> bool:
    return isinstance(cell, dict) and cell.keys() == {"label", "score"}


def first_lists(column: ArrayLike, *, in_text: bool = False) -> list[Any] | None:
    """The lists in the first rows, or None if a row has one value. Only `in_text` is "[1]" one."""
    if len(shape := getattr(column, "shape", ())) > 1:
        return None if shape[1:] == (1,) else [np.broadcast_to(0, shape[1:])]
    if isinstance(dtype := getattr(column, "dtype", None), np.dtype) and dtype.kind in "biuf":
        return None
    kind = "object" if isinstance(column, list | tuple) else type_name(column)
    if not kind.startswith(("object", *_LIST_TYPES, *("str", "large_str") * in_text)):
        return None
    if is_dask(column):
        head = (
            column.to_delayed()[0].head(HEAD_ROWS)
            if hasattr(column, "head")
            else column[:HEAD_ROWS]
        )
        column = head.compute()
    lists: list[Any] = []
    rows: Any = getattr(column, "iloc", column)
    for cell in as_cells(rows[:HEAD_ROWS]):
        if not is_missing(cell):
            if (isinstance(cell, str) and not in_text) or (found := as_list(cell)) is None:
                return None
            lists.append(found)
    return lists if lists or kind.startswith(_LIST_TYPES) else None


def as_matrix(column: ArrayLike, classes: Sequence[Label], name: str, locate: Locate) -> Array:
    """A row for each row and a column for each class. A missing row is all NaN."""
    rows = as_array(as_cells(column))
    if rows.ndim == 1 or rows.dtype == object:
        gap = np.full(len(classes), np.nan, np.float16)  # So narrow that it widens no other row.
        lists = [gap if is_missing(cell) else as_list(cell) for cell in rows]
        if (odd := np.array([row is None or len(row) != len(classes) for row in lists])).any():
            remedy = "Give it one for each class. For tokens or pixels, use flatten= (--flatten)."
            reject(odd, f"{name} does not have {len(classes):,} values", remedy, locate)
        rows = as_array([_in_order(row, classes) for row in lists])
    if rows.shape[1:] != (len(classes),):
        raise InputError(f"{name} has the shape {rows.shape}, but {len(classes):,} classes.")
    return np.asarray(rows)


def as_items(
    column: ArrayLike, name: str, class_axis: int | None = None, locate: Locate = by_position
) -> tuple[Ints, Array]:
    """How many items each row has, and all the items. A row's `class_axis` becomes the last."""

    def flat(array: Array, leading: int = 0) -> Array:
        if class_axis is None:
            return array.ravel()
        array = np.moveaxis(array, leading, -1) if class_axis == 0 else array
        return array.reshape(-1, array.shape[-1])

    rows = as_cells(column)
    if isinstance(rows, np.ndarray) and rows.ndim > 1:
        items = flat(rows, 1)
        return np.full(len(rows), len(items) // max(len(rows), 1)), items
    lists = list(map(as_list, rows))
    if (single := np.array([not isinstance(row, list | np.ndarray) for row in lists])).any():
        remedy = "With flatten= (--flatten), every row is a list of items."
        reject(single, f"{name} has no list", remedy, locate)
    parts = [flat(as_array(row)) if len(row) else np.empty(0) for row in lists]
    filled = [part for part in parts if len(part)] or [np.empty(0)]
    if len({part.shape[1:] for part in filled}) > 1:
        raise InputError(f"The items of {name} differ in their number of classes.")
    return np.array(list(map(len, parts)), np.intp), np.concatenate(alike(filled))


def check_item_counts(counts: Mapping[str, Ints], locate: Locate = by_position) -> None:
    (first, expected), *others = counts.items()
    for name, found in others:
        if len(found) == len(expected) and (found != expected).any():
            remedy = "Give each item a value, and mark padding with ignore= (--ignore)."
            reject(found != expected, f"{first} and {name} differ in length", remedy, locate)


def as_cells(column: ArrayLike) -> Any:
    """A list or an array, with an entry for each row."""
    if isinstance(column, Labels):
        return np.array([*column.values, None], object)[column.codes]
    return column if isinstance(column, list | tuple) else np.atleast_1d(as_array(column))


def _parsed(text: str) -> list[Any] | None:
    if _NUMBERS.fullmatch(text):
        text = _BLANKS.sub(",", text)
    elif not _TEXTS.fullmatch(text):
        return None
    for parse in (json.loads, ast.literal_eval):
        with suppress(ValueError, SyntaxError, TypeError, RecursionError):
            return list(parse(text))
    return None


def _of_record(cell: Mapping[str, Any]) -> Any:
    """Vertex AI's or a zero-shot pipeline's classes and scores, or Spark's vector."""
    for classes in cell.keys() & {"classes", "labels"}:
        return dict(zip(cell[classes], cell["scores"], strict=True))
    if cell["type"]:
        return cell["values"]
    dense = np.zeros(int(cell["size"]))
    dense[np.asarray(cell["indices"], int)] = cell["values"]
    return dense


def _unlabelled(record: Mapping[str, Any]) -> list[Any]:
    return [value for key, value in record.items() if key != "label"]


def _in_order(row: Any, classes: Sequence[Label]) -> Any:
    if not isinstance(row, Mapping):
        return row
    score_of = {plain_label(label): score for label, score in row.items()}
    return [score_of.get(label) for label in classes]
