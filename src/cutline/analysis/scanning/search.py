"""Testing every condition and every pair of them, and keeping the few that stand on their own."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from cutline.analysis.scanning.catalogue import Catalogue, Where
from cutline.analysis.scanning.outcomes import ScannedRows, Weakness, weaknesses_of
from cutline.analysis.scanning.units import z_by_units
from cutline.kernels.blocks import blocks
from cutline.kernels.counting import count_cells, sum_into
from cutline.kernels.ordering import taking_turns
from cutline.summaries.parts import Parts
from cutline.types import Array, Floats, Ints
from cutline.uncertainty.distributions import special
from cutline.uncertainty.excess import excess_z, weigh
from cutline.uncertainty.sampling import Sampling

MOST_SPOTS = 5
_SLICES_AT_ONCE = 1 << 16
_MOST_BY_UNITS, _BY_UNITS_AT_ONCE = 128, 4
_SUSPECT = np.dtype([("weakness", "i1"), ("slice", "i4", 2), ("z", "f8"), ("z_against_rest", "f4")])
"""A slice that stands out. `z` is that of the weakest test that it must pass."""


class Hit(NamedTuple):
    label: int | None
    where: Where
    p_value: float


@dataclass(frozen=True)
class Search:
    rows: Parts[ScannedRows]
    catalogue: Catalogue
    classes: int
    models: int
    sampling: Sampling
    risk: float

    @cached_property
    def totals(self) -> Floats:
        outcomes = self.classes << self.models
        return self.rows.map(partial(ScannedRows.totals, outcomes=outcomes)).total()

    @cached_property
    def weaknesses(self) -> list[Weakness]:
        return weaknesses_of(self.totals[0], self.models)

    def hits(self) -> list[Hit]:
        """After each, only those slices stay that still stand out without its rows."""
        found: dict[Where, Hit] = {}
        search, suspects = self, self._suspects(self.catalogue.pairs)
        while len(best := search._best(suspects)):
            [slice_], weakness = best["slice"], self.weaknesses[best["weakness"][0]]
            where = self.catalogue.where(slice_)
            hit = Hit(weakness.label, where, float(self._p_values(best)[0]))
            # A slice that comes up again for another class is one spot, of several classes.
            found[where] = found[where]._replace(label=None) if where in found else hit
            if len(found) == MOST_SPOTS:
                break
            members = self.catalogue.members_of(slice_)
            without = partial(ScannedRows.without, members=members, outcomes=weakness.outcomes)
            search = replace(self, rows=search.rows.map(without).persist())
            pairs = np.unique(self._pairs(suspects), axis=0)
            suspects = _in_both(search._suspects(pairs), suspects)
        return sorted(found.values(), key=lambda hit: hit.p_value)

    def z(self, inside: Floats, whole: Floats) -> Floats:
        """One for each test: a candidate must lose more than elsewhere, and must lose at all."""
        each = (
            excess_z(inside[at], whole[at], even=self.sampling.even, against_rest=not at)
            for at in range(self.models)
        )
        return np.array([*each])

    def _suspects(self, pairs: Ints) -> Array:
        batches = self.catalogue.batches(pairs, _SLICES_AT_ONCE // len(self.weaknesses))
        return np.concatenate([self._tested(column, others) for column, others in batches])

    def _tested(self, column: int, others: list[int]) -> Array:
        """The suspects among the slices that one column makes with each of the others."""
        summands = np.array([weakness.summands for weakness in self.weaknesses])
        whole = weigh(summands, self.totals).sum(axis=-1, keepdims=True)
        members = self.catalogue.members
        levels = [each.shape[1] for each in members]
        tables = self.rows.map(partial(_tables, summands, levels, column, others)).total()
        # From the sums at each pair of values to those in each pair of conditions.
        own = members[column] * 1.0 @ tables
        each = np.split(own, np.cumsum([levels[other] for other in others[:-1]]), axis=-1)
        sums = [table @ members[x].T for x, table in zip(others, each, strict=True)]
        inside = np.concatenate(sums, axis=-1).reshape(*whole.shape[:-1], -1)
        z = self.z(np.moveaxis(inside, 0, 2), np.moveaxis(whole, 0, 2))
        weakness, at = np.nonzero(z.all(axis=0))
        found = np.empty(len(at), _SUSPECT)
        found["weakness"], found["slice"] = weakness, self.catalogue.slices_of(column, others)[at]
        found["z"], found["z_against_rest"] = z[:, weakness, at].min(axis=0), z[0, weakness, at]
        return found[self._p_values(found) <= self.risk]

    def _best(self, suspects: Array) -> Array:
        """At most one. With units, the first that holds with them too."""
        suspects = suspects[self._ranked(suspects)]
        if not self.sampling.has_units:
            return np.asarray(suspects[:1])
        # Each pair of columns gets its turn, since the slices of one tend to fail alike.
        first, second = self._pairs(suspects).T
        pair = first * len(self.catalogue.members) + second
        suspects = suspects[taking_turns(pair, _MOST_BY_UNITS)]
        for some in (suspects[block] for block in blocks(len(suspects), _BY_UNITS_AT_ONCE)):
            weaknesses = [self.weaknesses[at] for at in some["weakness"]]
            slices = [*zip(weaknesses, map(self.catalogue.members_of, some["slice"]), strict=True)]
            some["z"] = np.minimum(some["z"], z_by_units(self.rows, slices, self.sampling))
            if (passes := self._p_values(some) <= self.risk).any():
                return np.asarray(some[passes][:1])
        return suspects[:0]

    def _ranked(self, suspects: Array) -> Ints:
        """A second column has a price, as there are more ways for a pair to lead by luck."""
        price = 2 * np.log(self.catalogue.slices_like(self._pairs(suspects)))
        # To name the class says more, so that wins a near tie.
        merit = suspects["z_against_rest"] ** 2 - price + (suspects["weakness"] > 0)
        # Of slices with the same rows the first is taken, which is the narrowest.
        return np.asarray((-merit).argsort(kind="stable"))

    def _p_values(self, suspects: Array) -> Floats:
        """Allowing for all the slices that were tested (weighted Bonferroni)."""
        share = np.array([each.share_of_risk for each in self.weaknesses])[suspects["weakness"]]
        share *= self.catalogue.share_of_risk(self._pairs(suspects))
        return np.asarray(special().ndtr(-suspects["z"]) / share)

    def _pairs(self, suspects: Array) -> Ints:
        return self.catalogue.pairs_of(suspects["slice"])


def _in_both(later: Array, earlier: Array) -> Array:
    """Each with the weaker of its two showings."""
    keys = [x["slice"] @ [1 << 35, 1 << 5] + x["weakness"] for x in (later, earlier)]
    _, new, old = np.intersect1d(keys[0], keys[1], assume_unique=True, return_indices=True)
    later["z"][new] = np.minimum(later["z"][new], earlier["z"][old])
    return np.asarray(later[new])


def _tables(
    summands: Floats, levels: Sequence[int], column: int, others: Sequence[int], part: ScannedRows
) -> Floats:
    """The sums at each value of one column and of each of the others, side by side."""
    *shape, outcomes = summands.shape
    codes, height, found = [*part.codes, np.zeros(len(part.outcome), np.int8)], levels[column], []
    own = part.outcome * height + codes[column]
    for other in others:
        width = levels[other]
        (row, level), totals = count_cells(
            [own, codes[other]], [outcomes * height, width], part.amounts
        )
        values = weigh(summands[..., row // height], np.array(totals))
        sums = sum_into(row % height * width + level, values, height * width)
        found.append(sums.reshape(*shape, height, width))
    return np.concatenate(found, axis=-1, dtype=np.float64)
