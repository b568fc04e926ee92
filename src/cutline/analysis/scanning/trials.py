"""The rows as a scan sees them, and the ways in which a slice of them can be weak."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple, Self

import numpy as np

from cutline.analysis.rules.rule import Decision
from cutline.analysis.weighing import weighted
from cutline.formulas.counts import ratio
from cutline.kernels.counting import count_table, sum_into
from cutline.sources.rows import Rows
from cutline.types import Array, Bools, Floats, Ints
from cutline.uncertainty.excess import summands
from cutline.uncertainty.influence import WeightedRows, finite_or_zero

MOST_CLASSES = 20
"""With more, no class is tested on its own."""
_SHARE_OF_ALL_CLASSES, _SHARE_OF_EACH = 0.85, 0.1
"""Of the risk. The rest is kept back, because the p-values are approximate."""
_LOSS = {1: [0.0, 1.0], 2: [0.0, 1.0, -1.0, 0.0]}
"""By outcome: an error or, with two models, the candidate's error less the baseline's."""


class Trials(NamedTuple):
    kind: Ints
    """The row's class, then a bit for each model that says whether it is wrong."""
    codes: list[Ints]
    """For each column."""
    rows: WeightedRows
    amounts: tuple[Array | None, ...]
    """The weights and, if they differ, their squares. None stands for ones."""

    @classmethod
    def of(cls, rows: Rows, decisions: Sequence[Decision], columns: Sequence[str]) -> Self:
        each, codes = weighted(rows, None, 1), [rows.scanned[column] for column in columns]
        amounts = (rows.count,) if rows.weight is None else (each.weight, each.squares)
        return cls(kind_of(rows, decisions), codes, each, amounts)

    def inside(self, marked: Mapping[int, Bools]) -> Bools:
        """The rows that have, in each of those columns, one of the codes that are marked."""
        return np.asarray(np.all([own.take(self.codes[x]) for x, own in marked.items()], axis=0))

    def without(self, marked: Mapping[int, Bools], kinds: Bools) -> "Trials":
        kept = np.flatnonzero(~(self.inside(marked) & kinds.take(self.kind)))
        rows = self.rows.regrouped(kept, np.broadcast_to(0, len(kept)), 1)
        amounts = tuple(None if each is None else each[kept] for each in self.amounts)
        return Trials(self.kind[kept], [codes[kept] for codes in self.codes], rows, amounts)

    def totals(self, kinds: int) -> Floats:
        """Each kind's weight and squared weight."""
        found = [count_table([self.kind], [kinds], each) for each in self.amounts]
        return np.array([found[0], found[-1]], np.float64)


def kind_of(rows: Rows, decisions: Sequence[Decision]) -> Ints:
    kind = rows.truth.astype(np.int32)
    for decision in decisions:
        kind = 2 * kind + (decision.answers(rows) != rows.truth)
    return kind


class Fault(NamedTuple):
    """Too many errors in one class, or in all of them together given the slice's mix of classes."""

    label: int | None
    share: float
    """Of the risk."""
    counted: Bools
    """Which kinds of row it concerns."""
    loss: Floats
    """Of each kind."""
    residuals: Floats
    """The loss less its class's mean and, with two models, the loss as it is."""

    @property
    def summands(self) -> Floats:
        """Shape (residuals, summands, kinds)."""
        return np.array([summands(each, self.loss) for each in self.residuals]) * self.counted


def faults_of(weight: Floats, models: int) -> list[Fault]:
    """Given each kind's weight. The first is that of all the classes."""
    classes, label_of = len(weight) >> models, np.arange(len(weight)) >> models
    loss = np.tile(_LOSS[models], classes)
    mean = finite_or_zero(ratio(*sum_into(label_of, np.array([weight * loss, weight]), classes)))
    residuals = np.array([loss - mean[label_of], loss][:models])
    every = Fault(None, _SHARE_OF_ALL_CLASSES + _SHARE_OF_EACH, label_of >= 0, loss, residuals)
    if classes > MOST_CLASSES:
        return [every]
    share = _SHARE_OF_EACH / classes
    each = (Fault(label, share, label_of == label, loss, residuals) for label in range(classes))
    return [every._replace(share=_SHARE_OF_ALL_CLASSES), *each]
