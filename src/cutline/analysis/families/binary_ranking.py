"""The areas under one binary curve. They do not depend on the decision."""

from functools import cached_property
from typing import Self

import numpy as np

from cutline.analysis.families.family import Family
from cutline.types import Floats
from cutline.uncertainty.areas import AREAS, Areas, variances_of
from cutline.uncertainty.estimates import Estimates
from cutline.uncertainty.influence import Influence


class BinaryRanking(Family):
    def fit(self) -> None:
        data, model = self.data, self.decision.model
        if data.needs_influence:
            self._areas = data.row_areas(model, self.by).areas
        else:
            self._ranking = data.ranking(model, self.by).condensed()
            self._areas, self._below = Areas.of(self._ranking, data.sampling)
        self._own = [AREAS.index(metric.name) for metric in self.metrics]
        self.values = self._areas.values[self._own]

    @property
    def sizes(self) -> Floats:
        return self._areas.sizes[self._own]

    @property
    def in_pairs(self) -> tuple[Floats, Floats]:
        """A heavy positive that both rank low only dilutes a change in average precision."""
        if self.data.sampling.strata is None:
            return super().in_pairs
        return np.array([self._areas.rows.min(axis=0), self._areas.sizes[1]])[self._own], self.steps

    def estimates(self, tail: float) -> list[Estimates]:
        found = self._areas.estimates(self._variances, tail)
        return [found[metric.name] for metric in self.metrics]

    def paired_variances(self, baseline: Self) -> Floats:
        variances = (self._influence - baseline._influence).variances()
        if self.data.sampling.strata is not None:
            # ROC AUC's hangs on where each puts an unseen positive: two uniform ranks at worst.
            variances[1] += 1 / 6 / np.maximum(self._areas.sizes[1], 1) ** 2
        return variances[self._own]

    @property
    def _influence(self) -> Influence:
        return self.data.row_areas(self.decision.model, self.by).influence

    @cached_property
    def _variances(self) -> Floats:
        if self.data.needs_influence:
            return self._influence.variances()
        return variances_of(self._ranking, self._areas.influence, self._below)
