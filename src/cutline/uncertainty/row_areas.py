"""Each row's influence on the areas: the closer look that units, classes and pairs need."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple, Self

import numpy as np

from cutline.formulas.counts import ratio
from cutline.kernels.coding import code_type
from cutline.kernels.counting import sum_into
from cutline.summaries.parts import Columns, Parts, in_blocks
from cutline.summaries.ranking import Ranking
from cutline.types import Floats
from cutline.uncertainty.areas import Areas, ScoreInfluence
from cutline.uncertainty.influence import Influence
from cutline.uncertainty.sampling import Sampling
from cutline.uncertainty.unit_sums import UnitSums


class CurvePlan(NamedTuple):
    """A curve for each class in each group, class by class."""

    sampling: Sampling
    groups: int
    classes: int = 1
    pooled: bool = False
    """Whether many classes' scores share a curve, so that its rows are not counted by unit."""
    key_count: int = 0
    """As `UnitSums` has it."""

    @property
    def curves(self) -> int:
        return self.classes * self.groups

    @property
    def counts_units(self) -> bool:
        return self.sampling.has_units and not self.pooled

    def numbered(self, rows: Columns) -> Columns:
        """With the number of each score's curve as its "group"."""
        if self.classes == 1:
            return rows
        first = np.arange(0, self.curves, self.groups, dtype=code_type(self.curves))
        return rows | {"group": first[:, None] + rows.get("group", 0)}

    def unit_sums(self, rows: Columns, sums: Floats, *, apart: bool) -> UnitSums:
        """From the influences of rows of weight 1, which are overwritten."""
        if "weight" in rows:
            sums *= rows["weight"]
        if "count" in rows:
            # Copies of a row move together only if they share a unit.
            sums *= rows["count"] if self.sampling.has_units else np.sqrt(rows["count"])
        key, group = rows["key"], rows.get("group", np.broadcast_to(0, sums.shape[1]))
        groups = self.curves if apart else self.groups
        if self.classes > 1:
            label, own = np.divmod(group, np.int64(self.groups))
            key, group = (key * np.int64(self.classes) + label, group) if apart else (key, own)
        if (strata := self.sampling.strata) is not None:
            group, groups = strata.cells(group, rows["stratum"], groups)
        are_rows = not self.sampling.has_units
        return UnitSums(key, group, sums, groups, key_count=self.key_count, are_rows=are_rows)

    def sizes(self, rows: Parts[Columns]) -> Floats:
        """The effective number of units with positives, and with negatives, in each curve."""
        units = self.sampling.gathered(rows.finer(in_blocks).map(partial(_by_class, self)))
        totals = units.parts.map(lambda x: sum_into(x.group, x.sums, x.groups)).total()
        return np.asarray(ratio(totals**2, units.variances()))


class RankedRows(ABC):
    """Rows that know their places in a ranking.

    They have "truth" and "score", perhaps for each class, and the "key" of their unit, which may
    be the row itself. They may have "weight", "count", "stratum" and "group", and "known" beside
    the scores.
    """

    plan: CurvePlan
    ranking: Ranking
    _sizes: Floats | None = None

    @abstractmethod
    def scattered(
        self, of_scores: Callable[..., ScoreInfluence], *each: Sequence[Any]
    ) -> Parts[UnitSums]:
        """Each row's sums, from those of its scores."""

    @abstractmethod
    def variances(self, of_scores: Callable[..., ScoreInfluence], *each: Sequence[Any]) -> Floats:
        """In each curve, for rows in units or strata."""

    def influence(
        self, of_scores: Callable[..., ScoreInfluence], *each: Sequence[Any]
    ) -> Influence:
        """What is `scattered`, gathered by unit."""
        return self.plan.sampling.gathered(self.scattered(of_scores, *each))

    def areas(self) -> tuple[Areas, list[Floats]]:
        """As `Areas.of` gives them, where units make the effective rows fewer."""
        return Areas.of(self.ranking, self.plan.sampling, self._sizes)


class RowAreas(NamedTuple):
    areas: Areas
    influence: Influence

    @classmethod
    def of(cls, rows: RankedRows) -> Self:
        areas, below = rows.areas()
        return cls(areas, rows.influence(areas.influence, below))


def one_score_each(rows: Columns) -> Columns:
    """A row for each known score that weighs something."""
    cells = dict(zip(rows, np.broadcast_arrays(*rows.values()), strict=True))
    kept = cells.pop("known", None)
    if "weight" in rows and not rows["weight"].all():
        kept = cells["weight"] > 0 if kept is None else kept & (cells["weight"] > 0)
    return {name: each.ravel() if kept is None else each[kept] for name, each in cells.items()}


def _by_class(plan: CurvePlan, rows: Columns) -> UnitSums:
    cells = one_score_each(plan.numbered(rows))
    return plan.unit_sums(cells, np.array([cells["truth"], ~cells["truth"]], float), apart=True)
