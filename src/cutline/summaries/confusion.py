"""The summary of rows with predicted labels."""

import dataclasses
from collections.abc import Sequence
from functools import cached_property, partial
from typing import Any, NamedTuple, Self

import numpy as np

from cutline.errors import InputError
from cutline.formulas.counts import Counts
from cutline.inputs.arrays import as_array, is_frame
from cutline.inputs.checks import by_position, checked_counts
from cutline.inputs.classes import (
    Sides,
    agreed_positive,
    binary_sides,
    check_class_count,
    check_comparable,
    find_label,
    listed,
    spelling,
    two_classes,
    unknown_positive,
)
from cutline.inputs.labels import Labels, encode, in_order, plain_label
from cutline.inputs.summarised import summarised, trimmed_labels
from cutline.summaries.crosstab import Crosstab
from cutline.summaries.pile import Pile
from cutline.summaries.short_batches import Unreduced, class_numbers, merged
from cutline.types import Array, Floats, Label

MAX_DENSE_CLASSES = 20_000


class _Labelled(NamedTuple):
    labels: tuple[Label, ...]
    table: Crosstab


class Confusion:
    """How many rows have each pair of true and predicted labels.

    `a + b` and `sum(parts)` give the confusion of all the rows, whichever classes each part saw.
    Only occupied cells are stored, so many classes cost little. `ignore` and `flatten` are as in
    `Curve`.
    """

    def __init__(
        self,
        *,
        truth: Any,
        predicted: Any,
        positive: Label | None = None,
        weight: Any = None,
        ignore: Any = None,
        flatten: bool = False,
    ) -> None:
        if (
            weight is ignore is None
            and not flatten
            and (truths := class_numbers(truth)) is not None
            and (answers := class_numbers(predicted)) is not None
            and len(truths) == len(answers)
        ):
            self._hold(Unreduced(truths, answers), plain_label(positive), len(truths))
        else:
            given = {"truth": truth, "predicted": predicted, "weight": weight}
            true, said, weights = summarised(given, trimmed_labels, ignore, flatten)
            self._hold(_counted(true, said, weights), plain_label(positive), len(true.codes))

    @classmethod
    def from_matrix(cls, matrix: Any, labels: Any = None, *, positive: Label | None = None) -> Self:
        """From counts: `matrix[i][j]` rows are truly `labels[i]` and predicted `labels[j]`.

        The labels are by default 0, 1, 2 and so on, or the names of a data frame's columns.
        """
        if labels is None and is_frame(matrix):
            labels = list(getattr(matrix, "column_names", matrix.columns))
        if (
            is_frame(matrix)
            and hasattr(matrix, "iloc")
            and list(matrix.index)
            not in (
                list(matrix.columns),
                list(range(len(matrix))),
            )
        ):
            raise InputError("The matrix's rows and columns name different classes. Reindex both.")
        counts = as_array(matrix)
        size = len(counts) if counts.ndim else 0
        names = trimmed_labels(np.arange(size) if labels is None else labels, "labels", by_position)
        if counts.shape != (size, size) or not size == len(names.codes) == len(names.present()):
            raise InputError(
                f"The matrix has the shape {counts.shape} and {len(names.present())} different "
                "labels. Give it a row, a column and a label for each class."
            )
        rows = checked_counts(counts.ravel(), "A count", lambda at: f"matrix{[*divmod(at, size)]}")
        table = Crosstab.of([*np.indices(counts.shape).reshape(2, -1)], counts.shape, None, rows)
        in_turn = tuple(names.values[code] for code in names.codes)
        return cls.from_table(in_turn, table, plain_label(positive), int(rows.sum()))

    @classmethod
    def from_table(
        cls, labels: tuple[Label, ...], table: Crosstab, positive: Label | None, rows: int
    ) -> Self:
        confusion = cls.__new__(cls)
        # Merging puts the labels in order, as those of every confusion are.
        confusion._hold(_merge([_Labelled(labels, table)]), positive, rows)
        return confusion

    def _hold(self, part: _Labelled | Unreduced, positive: Label | None, rows: int) -> None:
        self._pile = Pile([part], _size, _merge_parts)
        self.positive, self.rows = positive, rows

    @cached_property
    def _whole(self) -> _Labelled:
        return _reduced(self._pile.whole())

    def __add__(self, other: Self) -> Self:
        if not isinstance(other, Confusion):
            return NotImplemented
        total = object.__new__(type(self))
        total.positive = agreed_positive([self.positive, other.positive], "parts")
        total.rows, total._pile = self.rows + other.rows, self._pile + other._pile
        return total

    def __radd__(self, other: int) -> Self:
        return self if other == 0 else NotImplemented

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Confusion):
            return NotImplemented
        named = {spelling(part.positive) for part in (self, other) if part.positive is not None}
        return len(named) <= 1 and self.cells() == other.cells()

    def __repr__(self) -> str:
        return f"<Confusion of {self.rows:,} rows, labels {listed(self.labels)}>"

    @property
    def labels(self) -> tuple[Label, ...]:
        """The classes, in the order of the matrix."""
        return self._whole.labels

    @property
    def table(self) -> Crosstab:
        return self._whole.table

    @property
    def matrix(self) -> Array:
        """`matrix[i, j]` rows are truly `labels[i]` and predicted `labels[j]`."""
        if (size := len(self.labels)) > MAX_DENSE_CLASSES:
            raise InputError(f"A full matrix of {size:,} classes is too large. Use cells().")
        return self.table.dense(self.table.weight)[:size, :size]

    def cells(self) -> dict[tuple[Label, Label], float]:
        """The count of each (true, predicted) pair that occurs."""
        labels, table = self._whole
        found = zip(*(axis.tolist() for axis in (*table.index, table.weight)), strict=True)
        return {(labels[true], labels[said]): count for true, said, count in found if count}

    @property
    def counts(self) -> Counts:
        """`tp`, `fp`, `fn` and `tn` for the positive class, against the rest if there are many."""
        table = self.binary()[1]
        (tn, fp), (fn, tp) = table.dense(table.weight).tolist()
        return Counts(tp, fp, fn, tn)

    def binary(self, positive: Label | None = None) -> tuple[Sides, Crosstab]:
        """The two sides, and the 2 x 2 table. `positive` is for where none was named."""
        labels, table = self._whole
        positive = positive if self.positive is None else self.positive
        if positive is None or two_classes(labels) is not None:
            sides = binary_sides(labels, positive, "The confusion matrix")
        elif (found := find_label(positive, labels)) is not None:
            sides = Sides((), (found,), found)
        else:
            raise unknown_positive(positive, labels, "the confusion matrix")
        side_of = np.array([label in sides.positives for label in labels], np.int8)
        return sides, Crosstab.merged([_recoded(table, side_of, 2)])


def _counted(true: Labels, said: Labels, weights: Floats | None = None) -> _Labelled:
    truths, predictions = true.present(), said.present()
    check_comparable(truths, predictions, "predicted")
    labels = tuple(in_order({*truths, *predictions}))
    check_class_count(len(labels), "truth or predicted")
    code_of = {label: code for code, label in enumerate(labels)}
    codes = [true.recode(code_of), said.recode(code_of)]
    return _Labelled(labels, Crosstab.of(codes, [max(len(labels), 1)] * 2, weights))


def _size(part: _Labelled | Unreduced) -> int:
    return len(part.truth if isinstance(part, Unreduced) else part.table.rows)


def _reduced(part: _Labelled | Unreduced) -> _Labelled:
    if isinstance(part, Unreduced):
        return _counted(encode(part.truth, "truth"), encode(part.output, "predicted"))
    return part


def _merge(parts: Sequence[_Labelled]) -> _Labelled:
    labels = tuple(in_order({label for part in parts for label in part.labels}))
    if len({isinstance(label, str) for label in labels}) > 1:
        texts = {spelling(label) for label in labels if isinstance(label, str)}
        if twice := texts.intersection(label for label in labels if not isinstance(label, str)):
            raise InputError(
                f"Some parts have {listed(twice)} as text and others as numbers. Use one form."
            )
    code_of = {label: code for code, label in enumerate(labels)}
    tables = [
        part.table
        if part.labels == labels
        else _recoded(part.table, np.array([code_of[x] for x in part.labels], int), len(labels))
        for part in parts
    ]
    return _Labelled(labels, Crosstab.merged(tables))


_merge_parts = partial(merged, _reduced, _merge)


def _recoded(table: Crosstab, new_codes: Array, classes: int) -> Crosstab:
    index = tuple(new_codes[axis] for axis in table.index)
    return dataclasses.replace(table, shape=(classes, classes), index=index)
