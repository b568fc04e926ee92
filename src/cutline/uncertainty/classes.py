"""Count metrics of many classes or many labels, with jackknife uncertainty.

Both come down to marks: an entry is a true positive, a false positive or a false negative for a
class. A right prediction makes one mark, a wrong one two, and a multilabel row any number.
"""

import dataclasses
from typing import Self

import numpy as np

from cutline.formulas.classes import Pooled, averaged, mean_terms
from cutline.formulas.counts import Counts, ratio
from cutline.formulas.registry import Metric
from cutline.summaries.search import ROUNDING
from cutline.types import Array, Bools, Floats, Ints
from cutline.uncertainty.entries import Entries, finite_or_zero, sum_into
from cutline.uncertainty.estimates import Fit, small_sample_factor
from cutline.uncertainty.outcomes import FN, FP, TN, TP, Outcomes, outcome_of


class Marks:
    """Every class against the rest, in every group where it occurs: a "slot"."""

    def __init__(self, entries: Entries, entry: Ints, label: Ints, outcome: Ints, classes: int):
        self.entries, self._entry = entries, entry
        slots, slot = _distinct(entries.group[entry] * classes + label, entries.groups * classes)
        self.slot_group, self.slot_label = np.divmod(slots, classes)
        marked = Outcomes.of(entries.regrouped(entry, slot, len(slots)), outcome)
        for table, amounts in ((marked.counts, entries.weight), (marked.squares, entries.squares)):
            total = entries.total(amounts)[self.slot_group]
            rest = total - table.sum(axis=0)
            table[TN] = np.where(rest > ROUNDING * total, rest, 0)
        self.by_class = marked

        self._one_row = entries.weight / entries.rows
        without = marked.counts.astype(np.float64).take(slot, axis=1)
        without[outcome, np.arange(len(slot))] -= self._one_row[entry]
        self._without = Counts(*without)
        """For each mark, its slot's counts less one row of its entry."""

    @classmethod
    def of_labels(cls, entries: Entries, truth: Ints, predicted: Ints, classes: int) -> Self:
        wrong = np.flatnonzero(truth != predicted)
        outcome = np.concatenate([np.where(truth == predicted, TP, FN), np.full(len(wrong), FP)])
        entry = np.concatenate([np.arange(len(truth)), wrong])
        return cls(entries, entry, np.concatenate([truth, predicted[wrong]]), outcome, classes)

    @classmethod
    def of_tags(cls, entries: Entries, truth: Bools, predicted: Bools) -> Self:
        label, entry = np.nonzero(truth | predicted)
        outcome = outcome_of(truth[label, entry], predicted[label, entry])
        return cls(entries, entry, label, outcome, len(truth))

    def average(self, metric: Metric, *, by_support: bool) -> Fit:
        """The macro average or, `by_support`, the weighted one."""
        counts = Counts(*self.by_class.counts)
        _, weights = mean_terms(metric.formula(counts), counts.tp + counts.fn if by_support else 1)
        size = size_of_mean(
            weights, self.by_class.size(metric), self.slot_group, self.entries.groups
        )
        return self.pooled(averaged(metric.formula, by_support=by_support), size)

    def pooled(self, metric: Pooled, size: Floats, lowest: float = 0.0) -> Fit:
        """The metric, with the effect of leaving one row of each entry out as its influence."""
        entries, marks = self.entries, self.by_class
        terms = metric.terms(Counts(*marks.counts.astype(np.float64)))
        sums = [sum_into(self.slot_group, term, entries.groups) for term in terms]
        value = metric.combine(*sums)

        slot, one_row = marks.entries.group, self._one_row
        remaining = [
            entries.spread(total) + sum_into(self._entry, after - term[slot], len(one_row))
            for total, term, after in zip(sums, terms, metric.terms(self._without), strict=True)
        ]
        effect = finite_or_zero(entries.spread(value) - metric.combine(*remaining))
        bias = -entries.total(entries.rows * effect)

        def influence() -> Floats:
            mean = ratio(-bias, entries.total(entries.weight))
            return finite_or_zero(ratio(effect, one_row) - entries.spread(mean))

        # A jackknife variance is large enough already, unless it is summed over few units.
        fit = Fit(value, entries, influence, size, lowest, bias)
        return fit if entries.clusters is None else _with_small_sample_factor(fit, entries.size())

    def by_entry(self) -> Counts:
        """Each entry's own counts across the classes."""
        count = len(self.entries.rows)
        cells = np.bincount(self.by_class.outcome * count + self._entry, minlength=4 * count)
        return Counts(*cells.reshape(4, count))


def mean_of(entries: Entries, values: Floats) -> Fit:
    """The weighted mean of one value per entry, over the entries where it is defined."""
    values, counted = mean_terms(values, 1.0)
    weight = entries.total(entries.weight * counted)
    mean = ratio(entries.total(entries.weight * values), weight)

    def influence() -> Floats:
        return finite_or_zero(
            counted * ratio(values - entries.spread(mean), entries.spread(weight))
        )

    size = entries.size(counted)
    return _with_small_sample_factor(Fit(mean, entries, influence, size), size)


def size_of_mean(weights: Array, sizes: Floats, group: Ints, groups: int) -> Floats:
    """The effective size of a mean over classes, set by the class whose one row moves it most."""
    sway = np.zeros(groups)
    np.maximum.at(sway, group, finite_or_zero(ratio(weights, sizes)))
    size: Floats = ratio(sum_into(group, weights, groups), sway)
    return size


def _with_small_sample_factor(fit: Fit, size: Floats) -> Fit:
    factor = small_sample_factor(size)
    return dataclasses.replace(fit, influence=lambda: fit.influence() * fit.entries.spread(factor))


def _distinct(codes: Ints, length: int) -> tuple[Ints, Ints]:
    """The codes that occur, and each one's position among them."""
    if length > 8 * len(codes):
        return np.unique(codes, return_inverse=True)
    occurs = np.bincount(codes, minlength=length) > 0
    return np.flatnonzero(occurs), (occurs.cumsum() - 1)[codes]
