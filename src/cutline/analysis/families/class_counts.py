"""Count metrics pooled over many classes or labels."""

from dataclasses import replace
from functools import cached_property
from typing import Self, cast

import numpy as np

from cutline.analysis.families.family import Family
from cutline.analysis.rows.data import Answers
from cutline.formulas.classes import Average, Micro, Pooled
from cutline.formulas.counts import Counts, ratio
from cutline.formulas.names import base_name, lookup
from cutline.kernels.counting import sum_into
from cutline.summaries.parts import Parts
from cutline.types import Array, Floats, Ints, Values
from cutline.uncertainty.class_tables import ClassTables, Marks
from cutline.uncertainty.estimates import (
    Estimates,
    score_interval,
    size_of_mean,
    small_sample_factor,
    unseen_classes,
)
from cutline.uncertainty.influence import Terms, finite_or_zero
from cutline.uncertainty.rests import Rests
from cutline.uncertainty.sampling import totals


class ClassCounts(Family):
    def fit(self) -> None:
        classes = len(self.data.layout.classes)
        answers = self.data.answers([self.decision], self.by)
        self._marks = answers.map(lambda part: _marks(part, 0, classes))
        self._formulas = [cast(Pooled, metric.formula) for metric in self.metrics]
        each = {
            formula.share: lookup(base_name(metric.name), "binary")
            for metric, formula in zip(self.metrics, self._formulas, strict=True)
            if isinstance(formula, Average)
        }
        self._shares = [*each]
        bases = [replace(metric, formula=share) for share, metric in each.items()]
        self.slots = ClassTables(self._marks, classes, bases, self.data.sampling)
        self._jackknife = self.slots.jackknife(self._formulas)
        self.values = self._jackknife.values

    @cached_property
    def sizes(self) -> Floats:
        slots, found = self.slots, []
        for formula, terms in zip(self._formulas, self._jackknife.terms, strict=True):
            if isinstance(formula, Average):
                own = slots.tables.sizes[self._shares.index(formula.share)]
                found.append(size_of_mean(terms[1], own, slots.group, len(slots.weights)))
            elif isinstance(formula, Micro):
                found.append(self._size_of_marks(np.add(formula.share.hits, formula.share.misses)))
            else:
                found.append(self._size_without_largest_class())
        return np.array(found)

    def estimates(self, tail: float) -> list[Estimates]:
        found = []
        columns = self.metrics, self._formulas, self.values, *self._spread, self.sizes
        for metric, formula, value, bias, variance, size in zip(*columns, strict=True):
            plain = score_interval(value, variance, size, tail, metric.range, bias)
            wider = plain.stretched(*self._unknown(formula, value), metric.range)
            found.append(self.allowing_for_tuning(metric, wider, self.decision.held_out))
        return found

    def paired_variances(self, baseline: Self) -> Floats:
        old, new, classes = baseline._jackknife, self._jackknife, len(self.data.layout.classes)

        def change(part: Answers) -> Terms:
            before, after = (_marks(part, decision, classes) for decision in (0, 1))
            return Terms(part.rows, new.effects(after) - old.effects(before))

        both = self.data.answers([baseline.decision, self.decision], self.by)
        return self._bias_and_variance(both.map(change))[1]

    def rests(self, index: int, order: Ints) -> Rests | None:
        return self.slots.rests(self._formulas[index])

    def by_class(self, group: Ints, label: Ints, tail: float | None) -> dict[str, Estimates]:
        tables, held_out = self.slots.tables, self.decision.held_out
        held_out = held_out and Counts(*np.array(held_out)[:, label])
        found = map(Estimates.bare, tables.values) if tail is None else tables.estimates(tail)
        return {
            metric.name: self.allowing_for_tuning(metric, each, held_out)
            for metric, each in zip(tables.metrics, found, strict=True)
        }

    @cached_property
    def _spread(self) -> tuple[Floats, Floats]:
        jackknife = self._jackknife
        effects = self._marks.map(lambda marks: Terms(marks.rows, jackknife.effects(marks)))
        return self._bias_and_variance(effects)

    def _bias_and_variance(self, effects: Parts[Terms]) -> tuple[Floats, Floats]:
        sampling, total = self.data.sampling, totals(effects)
        mean = finite_or_zero(ratio(total, self.slots.weights))
        centred = effects.map(lambda part: Terms(part.rows, part.values - part.rows.spread(mean)))
        variance = sampling.variances(centred)
        if sampling.has_units:
            # A jackknife variance is large enough already, unless it is summed over few units.
            everyone = effects.map(lambda part: Terms(part.rows, np.ones_like(part.values[:1])))
            variance *= small_sample_factor(sampling.sizes(everyone)) ** 2
        return -total, variance

    def _unknown(self, formula: Pooled, value: Floats) -> tuple[Values, Values]:
        """How far down and up the classes never seen, or never answered, could take it."""
        if not isinstance(formula, Average):
            return 0, 0
        slots, counts = self.slots, Counts(*self.slots.tables.counts)
        weights, groups = formula.terms(counts)[1], len(slots.weights)
        silent = weights * np.isnan(formula.share(counts))
        unanswered = ratio(*sum_into(slots.group, np.array([silent, weights]), groups))
        positives = slots.tables.positives
        unseen = unseen_classes(positives, slots.group, groups, by_support=formula.by_support)
        return unseen * value, unseen * (1 - value) + unanswered

    def _size_of_marks(self, factors: Array) -> Floats:
        def counted(marks: Marks) -> Terms:
            each = sum_into(marks.row, factors[marks.outcome], len(marks.rows.weight))
            return Terms(marks.rows, each[None])

        return np.asarray(self.data.sampling.sizes(self._marks.map(counted))[0])

    def _size_without_largest_class(self) -> Floats:
        """It is to many classes what the smaller class is to two."""
        slots, counts = self.slots, Counts(*self.slots.tables.counts)
        order = np.lexsort((counts.tp + counts.fn, slots.group))
        largest = np.zeros(len(slots.weights), np.intp)
        largest[slots.group[order]] = slots.label[order]
        others = self.data.answers([self.decision], self.by).map(
            lambda part: Terms(part.rows, (part.truth != largest[part.rows.group])[None])
        )
        return np.asarray(self.data.sampling.sizes(others)[0])


def _marks(part: Answers, decision: int, classes: int) -> Marks:
    return Marks.of(part.rows, part.truth, part.answers[decision], classes)
