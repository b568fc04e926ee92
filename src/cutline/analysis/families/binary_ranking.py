"""The areas under one binary curve. They do not depend on the decision."""

from functools import cached_property, partial
from typing import Self

import numpy as np

from cutline.analysis.families.family import Family
from cutline.analysis.rows.weighing import weighted
from cutline.kernels.coding import code_type
from cutline.sources.rows import Rows
from cutline.summaries.parts import Columns
from cutline.types import Floats, Ints
from cutline.uncertainty.areas import AREAS, Areas, variances_of
from cutline.uncertainty.estimates import Estimates
from cutline.uncertainty.influence import Influence
from cutline.uncertainty.placed_rows import PlacedRows
from cutline.uncertainty.rests import Rests, average_precision_of_rests, roc_auc_of_rests, shares_of
from cutline.uncertainty.row_areas import CurvePlan
from cutline.uncertainty.sampling import Sampling
from cutline.uncertainty.sorted_rows import SortedRows

_STEPS_PER_ROW, _FEWEST_ROWS = 20, 500_000
"""What the rests' average precision may cost, at one step for each positive in each slice."""


class BinaryRanking(Family):
    def fit(self) -> None:
        data, model = self.data, self.decision.model
        if data.needs_influence:
            self._areas = data.row_areas(model, self.by).areas
        else:
            self._ranking = data.ranking(model, self.by).condensed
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

    def rests(self, index: int, order: Ints) -> Rests | None:
        data, totals, groups = self.data, self._areas.totals, len(order)
        keyed, shares = partial(_keyed, self.decision.model, self.by), shares_of(totals)
        if self.metrics[index].name == "roc_auc":
            rows = data.parts.map(partial(keyed, np.arange(groups, dtype=code_type(groups))))
            whole = (PlacedRows if data.in_memory else SortedRows)(rows, CurvePlan(Sampling(), 1))
            return Rests(roc_auc_of_rests(whole, self.values[index], totals), shares)
        positives = data.parts.map(lambda rows: int(rows.truth.sum())).total()
        count = min(_STEPS_PER_ROW * max(data.layout.rows, _FEWEST_ROWS) // (positives + 1), groups)
        # The slices that are passed over share the last key.
        key = np.minimum(order.argsort(), count).astype(code_type(count + 1))
        values = average_precision_of_rests(data.parts.map(partial(keyed, key)), count + 1)
        return Rests(*(np.where(key < count, each, np.nan) for each in (values[key], shares)))

    @property
    def _influence(self) -> Influence:
        return self.data.row_areas(self.decision.model, self.by).influence

    @cached_property
    def _variances(self) -> Floats:
        if self.data.needs_influence:
            return self._influence.variances()
        return variances_of(self._ranking, self._areas.influence, self._below)


def _keyed(model: int, by: str | None, keys: Ints, rows: Rows) -> Columns:
    found = {"score": rows.score(model), "truth": rows.truth, "key": keys[rows.group(by)]}
    plain = rows.weight is None and rows.count is None
    return found if plain else found | {"weight": weighted(rows, None, 1).weight}
