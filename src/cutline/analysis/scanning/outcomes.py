"""The rows as a scan sees them, and the ways in which a slice of them can be weak."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple, Self, TypeAlias

import numpy as np

from cutline.analysis.rows.weighing import weighted
from cutline.analysis.rules.rule import Decision
from cutline.formulas.counts import ratio
from cutline.kernels.counting import count_table, sum_into
from cutline.sources.rows import Rows
from cutline.types import Array, Bools, Floats, Ints
from cutline.uncertainty.excess import summands
from cutline.uncertainty.influence import WeightedRows, finite_or_zero

_MOST_CLASSES = 20
"""With more, no class is tested on its own."""
_RISK_FOR_ALL_CLASSES, _RISK_FOR_SINGLE_CLASSES = 0.85, 0.1
"""Shares of the risk. The rest is kept back, because the p-values are approximate."""
_LOSS = {1: [0.0, 1.0], 2: [0.0, 1.0, -1.0, 0.0]}
"""By the outcome's last bits: an error or, with two models, the candidate's less the baseline's."""

Members: TypeAlias = Mapping[int, Bools]
"""A slice: for each of its columns, the codes that it takes."""


class ScannedRows(NamedTuple):
    outcome: Ints
    codes: list[Ints]
    """For each column."""
    rows: WeightedRows
    amounts: tuple[Array | None, ...]
    """The weights and, if they differ, their squares. None stands for ones."""

    @classmethod
    def of(cls, rows: Rows, decisions: Sequence[Decision], columns: Sequence[str]) -> Self:
        each, codes = weighted(rows, None, 1), [rows.scanned[column] for column in columns]
        amounts = (rows.count,) if rows.weight is None else (each.weight, each.squares)
        return cls(outcome_of(rows, decisions), codes, each, amounts)

    def inside(self, members: Members) -> Bools:
        return np.asarray(np.all([own.take(self.codes[x]) for x, own in members.items()], axis=0))

    def without(self, members: Members, outcomes: Bools) -> "ScannedRows":
        kept = np.flatnonzero(~(self.inside(members) & outcomes.take(self.outcome)))
        rows = self.rows.regrouped(kept, np.broadcast_to(0, len(kept)), 1)
        amounts = tuple(None if each is None else each[kept] for each in self.amounts)
        return ScannedRows(self.outcome[kept], [codes[kept] for codes in self.codes], rows, amounts)

    def totals(self, outcomes: int) -> Floats:
        """Each outcome's weight and squared weight."""
        found = [count_table([self.outcome], [outcomes], each) for each in self.amounts]
        return np.array([found[0], found[-1]], np.float64)


def outcome_of(rows: Rows, decisions: Sequence[Decision]) -> Ints:
    """The row's class, then a bit for each model that says whether it is wrong."""
    outcome = rows.truth.astype(np.int32)
    for decision in decisions:
        outcome = 2 * outcome + (decision.answers(rows) != rows.truth)
    return outcome


class Weakness(NamedTuple):
    """Too many errors in one class, or in all of them together given the slice's mix of classes."""

    label: int | None
    share_of_risk: float
    outcomes: Bools
    """Those that it concerns."""
    loss: Floats
    """Of each outcome."""
    residuals: Floats
    """For each test: the loss less its class's mean and, with two models, the loss as it is."""

    @property
    def summands(self) -> Floats:
        """Shape (tests, summands, outcomes)."""
        return np.array([summands(each, self.loss) for each in self.residuals]) * self.outcomes


def weaknesses_of(weight: Floats, models: int) -> list[Weakness]:
    """Given each outcome's weight. The first is that of all the classes."""
    classes, label_of = len(weight) >> models, np.arange(len(weight)) >> models
    loss = np.tile(_LOSS[models], classes)
    mean = finite_or_zero(ratio(*sum_into(label_of, np.array([weight * loss, weight]), classes)))
    residuals = np.array([loss - mean[label_of], loss][:models])
    share = _RISK_FOR_SINGLE_CLASSES / classes
    labels = range(classes if classes <= _MOST_CLASSES else 0)
    singles = [Weakness(label, share, label_of == label, loss, residuals) for label in labels]
    share = _RISK_FOR_ALL_CLASSES + (0 if singles else _RISK_FOR_SINGLE_CLASSES)
    return [Weakness(None, share, label_of >= 0, loss, residuals), *singles]
