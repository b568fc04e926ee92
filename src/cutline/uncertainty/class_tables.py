"""Count metrics of many classes or many labels, with the jackknife's influences.

Both come down to marks: a row is a true positive, a false positive or a false negative for a class.
A right prediction makes one mark, a wrong one two, and a multilabel row any number.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from typing import NamedTuple, Self

import numpy as np

from cutline.formulas.classes import Pooled
from cutline.formulas.counts import Counts, ratio
from cutline.formulas.registry import Metric
from cutline.kernels.counting import count_cells, sum_into
from cutline.summaries.parts import Parts
from cutline.summaries.search import ROUNDING
from cutline.types import Array, Bools, Floats, Ints
from cutline.uncertainty.binary_tables import FN, FP, TN, TP, BinaryTables, Outcomes, outcome_of
from cutline.uncertainty.influence import WeightedRows, finite_or_zero
from cutline.uncertainty.rests import Rests, shares_of
from cutline.uncertainty.sampling import Sampling


class Marks(NamedTuple):
    rows: WeightedRows
    row: Ints
    place: Ints
    """The row's group times the number of classes, plus the class."""
    outcome: Ints

    @classmethod
    def of(cls, rows: WeightedRows, truth: Array, answers: Array, classes: int) -> Self:
        if truth.ndim == 2:
            cell = np.flatnonzero(truth | answers)
            label = cell // truth.shape[1]
            row = cell - label * truth.shape[1]
            outcome = outcome_of(truth.take(cell), answers.take(cell))
        else:
            wrong = np.flatnonzero(truth != answers)
            wrong = wrong[answers[wrong] < classes]  # An answer off the list is no class's.
            row, label = np.append(np.arange(len(truth)), wrong), np.append(truth, answers[wrong])
            outcome = np.append(np.where(truth == answers, TP, FN), np.full(len(wrong), FP))
        return cls(rows, row, rows.group[row].astype(np.intp) * classes + label, outcome)


class ClassTables:
    """Every class against the rest, in every group where it occurs: a "slot"."""

    def __init__(
        self, marks: Parts[Marks], classes: int, metrics: Sequence[Metric], sampling: Sampling
    ) -> None:
        def occupied(part: Marks) -> Ints:
            return count_cells([part.place], [part.rows.groups * classes], [None]).index[0]

        def by_slot(part: Marks) -> Outcomes:
            slot = _slots(places, part.place)
            return Outcomes(part.rows.regrouped(part.row, slot, len(places)), part.outcome)

        self._places = places = reduce(np.union1d, marks.map(occupied))
        self.group, self.label = np.divmod(places, classes)
        totals = marks.map(lambda part: part.rows.amounts()).total()
        self.weights = totals[0]
        self.tables = BinaryTables(marks.map(by_slot), metrics, sampling, totals[:, self.group])

    def rests(self, formula: Pooled) -> Rests:
        """Leaving out a group changes the terms of only the classes that occur in it."""
        label, counts, groups = self.label, self.tables.counts.astype(np.float64), len(self.weights)
        whole = sum_into(label, counts, label.max(initial=0) + 1)
        one_row = ratio(self.tables.squares[:TN].sum(), counts[:TN].sum())

        def terms(table: Floats, seen: Bools) -> Floats:
            # An average's variance goes as the sum of 1 / rows, so one emptied class can decide it.
            noise = seen / np.maximum(table[TP] + table[FN], one_row)
            return np.array([noise, *formula.terms(Counts(*table))])

        before = terms(whole, seen := whole[TP] + whole[FN] > 0)
        changes = terms(whole[:, label] - counts, seen[label]) - before[:, label]
        noise, *sums = before.sum(axis=1, keepdims=True) + sum_into(self.group, changes, groups)
        shares = np.vstack([shares_of(self.weights), 1 - ratio(before[0].sum(), noise)])
        return Rests(formula.combine(*sums), shares)

    def jackknife(self, formulas: Sequence[Pooled]) -> "Jackknife":
        counts = self.tables.counts.astype(np.float64)
        terms = [np.array(formula.terms(Counts(*counts))) for formula in formulas]
        sums = [sum_into(self.group, each, len(self.weights)) for each in terms]
        values = [formula.combine(*each) for formula, each in zip(formulas, sums, strict=True)]
        return Jackknife(formulas, self._places, counts, terms, sums, np.array(values))


@dataclass(frozen=True)
class Jackknife:
    formulas: Sequence[Pooled]
    places: Ints
    counts: Floats
    terms: Sequence[Floats]
    """For each formula, its terms in each slot."""
    sums: Sequence[Floats]
    """Their sums in each group."""
    values: Floats

    def effects(self, marks: Marks) -> Floats:
        """How much of each value is lost by leaving out one row, per unit of its weight."""
        rows, slot, outcome = marks.rows, _slots(self.places, marks.place), marks.outcome
        one_row = finite_or_zero(ratio(rows.squares, rows.weight))
        kind: Ints | None = None
        if len(slot) > 3 * len(self.places) and one_row.min() == one_row.max():
            # Rows that weigh the same make only three kinds of mark in a slot.
            kind, less = 3 * slot + outcome, one_row[:1]
            slot, outcome = np.divmod(np.arange(3 * len(self.places)), 3)
        else:
            less = one_row[marks.row]
        without, own = self.counts.take(slot, axis=1), (outcome, np.arange(len(slot)))
        left = without[own] - less
        without[own] = np.where(left > ROUNDING * without[own], left, 0)

        by_row: dict[bytes, Floats] = {}

        def summed(change: Floats) -> Floats:
            if kind is None:
                return sum_into(marks.row, change, len(one_row))
            # Many formulas have a term in common.
            if (key := change.tobytes()) not in by_row:
                by_row[key] = sum_into(marks.row, change.take(kind), len(one_row))
            return by_row[key]

        effects = []
        for formula, terms, sums in zip(self.formulas, self.terms, self.sums, strict=True):
            changes = np.array(formula.terms(Counts(*without))) - terms.take(slot, axis=1)
            remaining = rows.spread(sums) + np.array([*map(summed, changes)])
            effects.append(formula.combine(*remaining))
        return finite_or_zero(ratio(rows.spread(self.values) - np.array(effects), one_row))


def _slots(places: Ints, place: Ints) -> Ints:
    return place if places[-1:].tolist() == [len(places) - 1] else places.searchsorted(place)
