"""What the lists in a column are, from its first cells: tags, a value for each class, or items."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from cutline.errors import InputError, option
from cutline.inputs.arrays import as_array, is_missing
from cutline.inputs.labels import in_order, plain_label
from cutline.sources.batch import OUTPUT_ROLES, ColumnSpec
from cutline.sources.tables.base import InputTable


def with_lists(spec: ColumnSpec, role: str, table: InputTable) -> ColumnSpec:
    """Lists in one column are tags, unless they are scores or a 0 or 1 for every label."""
    is_split = spec.form == "labels" and spec.tag_separator is not None
    lists = table.first_lists(spec.keys[0], in_text=is_split or role == "score")
    if not lists:
        return spec._replace(form="tags") if is_split or (lists == [] and role != "score") else spec
    shape, *others = set(map(_shape, lists))
    is_ragged = others and not isinstance(lists[0], Mapping)
    if len(shape) > 1 or (is_ragged and role == "score"):
        raise InputError(
            f"A row of {spec.title} has the shape {shape}, so it holds items such as tokens or "
            "pixels. If each row is a whole batch, join the batches.",
            flatten=True,
        )
    if role != "score":
        marks = (0, 1, *(spec.ignore or ()))
        cells = (cell for row in lists for cell in row)
        is_flags = not others and shape[0] > bool(spec.multilabel)
        if not (is_flags and all(is_missing(cell) or cell in marks for cell in cells)):
            return spec._replace(form="tags")
        given = table.cells(spec.keys[0])
        if spec.multilabel is None and isinstance(given, list) and hasattr(given[0], "detach"):
            raise InputError(
                f"{spec.title} is a list of tensors of 0 and 1. If each is a batch, join them. If "
                f"each is one row's labels, stack them or say so with {option('multilabel')}."
            )
    spec = spec._replace(shapes=(shape,))
    if isinstance(lists[0], Mapping):
        classes = in_order({plain_label(label) for row in lists for label in row})
        return spec._replace(column_classes=tuple(classes))
    if shape == (1,):
        return spec
    return _by_class(spec if role == "score" else spec._replace(form="indicators"), shape[0])


def with_items(spec: ColumnSpec, role: str, table: InputTable) -> ColumnSpec:
    """With `flatten`. A weight or a slice may be a whole row's, but a truth or an output is not."""
    shapes = tuple(map(_shape, table.first_lists(spec.keys[0], in_text=True) or ()))
    return spec._replace(shapes=shapes or ((),) * (role in ("truth", *OUTPUT_ROLES)))


def with_class_axis(spec: ColumnSpec, truth: ColumnSpec) -> ColumnSpec:
    """The spec of flattened scores, now that the shape of the truth is known."""
    if spec.column_classes or (axis := _class_axis(spec.shapes, truth.shapes)) is None:
        return spec
    return _by_class(spec._replace(class_axis=axis), max(spec.shapes, key=len)[axis])


def as_one_matrix(value: Any) -> Any:
    """scikit-learn's `predict_proba` for many labels lists an (absent, present) matrix for each."""
    if not (isinstance(value, list) and value and all(getattr(x, "ndim", 0) == 2 for x in value)):
        return value
    if len({each.shape for each in value}) > 1 or value[0].shape[1] != 2:
        raise InputError(
            "A list of matrices must have one for each label, all with two columns. If they are "
            f"batches, join them. For tokens or pixels, use {option('flatten')}."
        )
    return np.column_stack([as_array(each)[:, 1] for each in value])


def _class_axis(scores: Sequence[tuple[int, ...]], truths: Sequence[tuple[int, ...]]) -> int | None:
    """The axis that runs over the classes, if any, from the shapes of the first rows."""

    def fits(part: slice) -> bool:
        pairs = zip((shape[part] for shape in scores), truths, strict=False)
        return all(
            [n for n in a if n != 1] == [n for n in b if n != 1] for a, b in pairs if 0 not in b
        )

    if fits(np.s_[:]) or max(map(len, scores)) < 2:
        return None
    is_first, is_last = fits(np.s_[1:]), fits(np.s_[:-1])
    if is_first and is_last:
        raise InputError(
            f"A row of the scores has the shape {scores[0]}, so its first or its last axis could "
            "be the classes. Give each class's scores, as in score={CLASS: scores[..., 0], ...}."
        )
    has_more_axes = max(map(len, scores)) > max(map(len, truths))
    return 0 if is_first else -1 if is_last or has_more_axes else None


def _by_class(spec: ColumnSpec, width: int) -> ColumnSpec:
    if spec.classes is not None and len(spec.classes) != width:
        raise InputError(
            f"{spec.title} has {width:,} columns but classes names {len(spec.classes):,}. "
            "Pass one row per case and one column per class."
        )
    return spec._replace(
        column_classes=spec.classes or (*range(width),), is_numbered=not spec.classes
    )


def _shape(cell: Any) -> tuple[int, ...]:
    return (len(cell),) if isinstance(cell, Mapping) else as_array(cell).shape
