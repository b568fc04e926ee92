"""Each class's areas against the rest, and their macro, weighted and micro averages."""

from functools import cached_property, partial
from typing import Self

import numpy as np

from cutline.analysis.families.family import Family
from cutline.analysis.rows.weighing import weighted
from cutline.formulas.classes import mean_terms
from cutline.formulas.counts import ratio
from cutline.sources.rows import Rows
from cutline.summaries.outline import Outline
from cutline.summaries.ranking import Piece
from cutline.summaries.tally import BySide
from cutline.types import Floats, Ints
from cutline.uncertainty.areas import AREAS, Areas, ScoreInfluence, variances_of
from cutline.uncertainty.estimates import (
    Estimates,
    score_interval,
    size_of_mean,
    unseen_classes,
)
from cutline.uncertainty.influence import Influence, Terms, finite_or_zero

_DRAWN = 7
_NAMES = [f"{kind}_{area}" for kind in ("macro", "weighted", "micro") for area in AREAS]


class ClassRanking(Family):
    def fit(self) -> None:
        self._influences: list[Influence] = []
        fits = self._fit_classes, self._fit_micro
        self._variances = np.vstack([self._variances_of(fit()) for fit in fits])
        self._own = [_NAMES.index(metric.name) for metric in self.metrics]
        self.values = np.vstack([self._means, self._micro.values])[self._own]

    @cached_property
    def sizes(self) -> Floats:
        by, groups = self.by, self.data.groups(self.by)

        def positives(rows: Rows) -> Terms:
            truth = rows.truth
            each = truth.sum(axis=0) if truth.ndim == 2 else np.ones(len(truth))
            return Terms(weighted(rows, by, groups), each[None])

        group, own = self._slot_groups, self._each(self._areas.sizes)
        means = [
            size_of_mean(self._weights[:, mean].ravel(), own[:, mean].ravel(), group, groups)
            for mean in range(4)
        ]
        (micro,) = self.data.sampling.sizes(self.data.parts.map(positives))
        return np.array([*means, micro, micro])[self._own]

    def estimates(self, tail: float) -> list[Estimates]:
        weights, groups = self._weights, self.data.groups(self.by)
        biases = finite_or_zero(self._each(self._areas.biases)) * weights
        biases = np.vstack([ratio(biases.sum(axis=0), weights.sum(axis=0)), self._micro.biases])
        positives = self._areas.rows[0]
        found = []
        for own, value, size in zip(self._own, self.values, self.sizes, strict=True):
            plain = score_interval(value, self._variances[own], size, tail, bias=biases[own])
            unseen = unseen_classes(positives, self._slot_groups, groups, by_support=own >= 2)
            room = unseen * (own < 4)
            found.append(plain.stretched(room * value, room * (1 - value), (0, 1)))
        return found

    def paired_variances(self, baseline: Self) -> Floats:
        pairs = zip(self._influences, baseline._influences, strict=True)
        return np.vstack([(new - old).variances() for new, old in pairs])[self._own]

    def by_class(self, group: Ints, label: Ints, tail: float | None) -> dict[str, Estimates]:
        curves = label * self.data.groups(self.by) + group
        areas = Areas(*(field[..., curves] for field in self._areas))
        if tail is None:
            return dict(zip(AREAS, map(Estimates.bare, areas.values), strict=True))
        return areas.estimates(self._class_variances[:, curves], tail)

    def worst_curves(self) -> dict[int, Outline]:
        """Those of the classes with the least average precision, to draw."""
        worst = self._areas.values[0].argsort(stable=True)[:_DRAWN].tolist()
        data, model = self.data, self.decision.model
        outlines = data.each(lambda x: data.label(model, x).outline(0, None), worst)
        return dict(zip(worst, outlines, strict=True))

    def _variances_of(self, influence: Influence) -> Floats:
        """It takes room for every row, so it is kept only for pairing with another model's."""
        if len(self.data.layout.models) > 1:
            self._influences.append(influence)
        return influence.variances()

    @property
    def _slot_groups(self) -> Ints:
        return np.tile(np.arange(self.data.groups(self.by)), len(self._weights))

    def _each(self, field: Floats) -> Floats:
        """A field of the classes' areas, in the shape (classes, 4, groups)."""
        by_class = field.reshape(len(AREAS), len(self.data.layout.classes), -1).swapaxes(0, 1)
        return np.tile(by_class, (1, 2, 1))

    def _fit_classes(self) -> Influence:
        """Each class's areas and their means. It returns the influence on those means."""
        rows = self.data.class_rows(self.decision.model, self.by)
        self._areas, below = rows.areas()
        if self.data.sampling.needs_rows:
            self._class_variances = rows.variances(self._areas.influence, below)
        else:
            self._class_variances = variances_of(rows.ranking, self._areas.influence, below)

        support = rows.ranking.totals[0].reshape(len(self.data.layout.classes), 1, -1)
        values = self._each(self._areas.values)[:, :2]
        both = (mean_terms(values, weights) for weights in (1.0, support * 1.0))
        terms, self._weights = np.concatenate([*both], axis=2)
        """What each class counts for in the macro and weighted areas."""
        self._means = ratio(terms.sum(axis=0), self._weights.sum(axis=0))

        per_weight = finite_or_zero(ratio(1.0, self._weights.sum(axis=0)))
        on_support = finite_or_zero(values - self._means[2:]) * per_weight[2:]
        slopes = np.hstack([self._weights * per_weight, on_support]).swapaxes(0, 1)
        return rows.influence(partial(_on_means, self._areas, slopes.reshape(6, -1)), below)

    def _fit_micro(self) -> Influence:
        rows = self.data.class_rows(self.decision.model, self.by, pooled=True)
        self._micro, below = rows.areas()
        return rows.influence(self._micro.influence, below)


def _on_means(areas: Areas, slopes: Floats, piece: Piece, below: Floats) -> ScoreInfluence:
    """A row moves the means through its class's areas, and a positive through its support too."""
    sides, slope = areas.influence(piece, below), [*map(piece.spread, slopes)]
    columns = zip(sides * 2, slope[:4], [0.0, 0.0, *slope[4:]], strict=True)
    return [
        BySide(x.positive * share + more, x.above * share, x.tied * share)
        for x, share, more in columns
    ]
