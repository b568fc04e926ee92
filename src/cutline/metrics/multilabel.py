"""Counting pairs of indicator matrices, dense or sparse."""

import numpy as np

from cutline.errors import InputError
from cutline.formulas.counts import Counts
from cutline.kernels.blocks import blocks
from cutline.kernels.counting import count_table
from cutline.metrics.columns import Indicator, as_floats, is_sparse
from cutline.types import Array, Floats, Label, Values


class Multilabel:
    """Pairs in which a row may have several labels, each label being a column's number."""

    def __init__(self, truth: Indicator, predicted: Indicator, weight: Array | None) -> None:
        if truth.shape != predicted.shape:
            raise InputError(
                f"y_true has {truth.shape[1]:,} columns but y_pred has {predicted.shape[1]:,}. "
                "Pass one column per label in each."
            )
        if is_sparse(truth) != is_sparse(predicted):
            sparse = type(truth if is_sparse(truth) else predicted)
            truth, predicted = sparse(truth), sparse(predicted)
        self.truth, self.predicted, self.weight = truth, predicted, weight
        self.rows, self.width = truth.shape
        self.total = self.rows if weight is None else weight.sum()

    def of_labels(self, wanted: list[Label] | None) -> tuple[list[Label], Counts]:
        """All the labels, and the counts of the `wanted` ones."""
        weight = as_floats(self.weight)
        sums = (column_sums(matrix, weight) for matrix in _with_both(self.truth, self.predicted))
        counts = Counts.from_margins(*sums, total=self.total)
        if wanted is not None:
            columns = self._columns(wanted)
            counts = Counts(*(cell[columns] for cell in counts))
        return list(range(self.width)), counts

    def of_rows(self, wanted: list[Label] | None) -> Counts:
        """Each row's counts over the `wanted` labels, times its weight."""
        truth, predicted = self.truth, self.predicted
        if wanted is not None:
            columns = self._columns(wanted)
            truth, predicted = truth[:, columns], predicted[:, columns]
        counts = Counts.from_margins(
            *map(_row_sums, _with_both(truth, predicted)), total=truth.shape[1]
        )
        return counts if self.weight is None else Counts(*(cell * self.weight for cell in counts))

    def right_and_total(self) -> tuple[Values, Values]:
        """The weight of the rows whose labels are all right, and of all the rows."""
        return self._weighed(_row_sums(self.truth != self.predicted) == 0), self.total

    def wrong_cells(self) -> Values:
        return self._weighed(_row_sums(self.truth != self.predicted))

    def _weighed(self, per_row: Array) -> Values:
        return (per_row if self.weight is None else per_row * self.weight).sum()

    def _columns(self, wanted: list[Label]) -> Array:
        for label in wanted:
            if not isinstance(label, int) or not 0 <= label < self.width:
                raise InputError(
                    f"labels holds {label!r}, but the labels of a multilabel matrix are its "
                    f"column numbers, 0 to {self.width - 1}."
                )
        return np.array(wanted, np.intp)


def column_sums(matrix: Indicator, weight: Floats | None) -> Array:
    """The rows, or their weight, that have each label."""
    if is_sparse(matrix):
        per_cell = None if weight is None else weight.repeat(_row_sums(matrix))
        return count_table([matrix.indices], [matrix.shape[1]], per_cell)
    if weight is not None:
        return np.asarray(np.einsum("i,ij->j", weight, matrix))
    sums = np.zeros(matrix.shape[1], np.int64)
    # Summing in the narrowest type that a block cannot overflow is several times faster.
    for block in blocks(len(matrix), np.iinfo(np.uint16).max):
        sums += np.einsum("ij->j", matrix[block], dtype=np.uint16)
    return sums


def _row_sums(matrix: Indicator) -> Array:
    if is_sparse(matrix):
        return np.asarray(np.diff(matrix.indptr), np.int64)
    narrowest = np.min_scalar_type(matrix.shape[1])
    return np.asarray(np.einsum("ij->i", matrix, dtype=narrowest), np.int64)


def _with_both(truth: Indicator, predicted: Indicator) -> tuple[Indicator, ...]:
    return truth, predicted, truth.multiply(predicted) if is_sparse(truth) else truth & predicted
