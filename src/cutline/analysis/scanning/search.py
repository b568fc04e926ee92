"""Testing every condition and every pair of them, and keeping the few that stand on their own."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from cutline.analysis.scanning.catalogue import Catalogue, Pick
from cutline.analysis.scanning.trials import Fault, Trials, faults_of
from cutline.analysis.scanning.units import z_by_units
from cutline.kernels.blocks import blocks
from cutline.kernels.counting import count_cells, sum_into
from cutline.summaries.parts import Parts
from cutline.types import Array, Floats, Ints
from cutline.uncertainty.distributions import special
from cutline.uncertainty.excess import excess_z, weigh
from cutline.uncertainty.sampling import Sampling

MOST_SPOTS = 5
_SLICES_AT_ONCE = 1 << 16
_MOST_BY_UNITS, _BY_UNITS_AT_ONCE = 128, 4
_LEAD = np.dtype([("fault", "i1"), ("slice", "i4", 2), ("z", "f8"), ("gap", "f4")])
"""A slice that stands out: `z` in the weakest test that it must pass, `gap` against the rest."""


class Spot(NamedTuple):
    label: int | None
    terms: Pick
    p_value: float


class Search:
    def __init__(self, catalogue: Catalogue, classes: int, models: int, sampling: Sampling) -> None:
        self.catalogue, self.sampling = catalogue, sampling
        self._kinds, self._models = classes << models, models

    def totals(self, trials: Parts[Trials]) -> Floats:
        return trials.map(partial(Trials.totals, kinds=self._kinds)).total()

    def spots(self, trials: Parts[Trials], risk: float) -> list[Spot]:
        """After each, only those slices stay that still stand out without its rows."""
        found: dict[Pick, Spot] = {}
        pairs, known = self.catalogue.pairs, None
        while True:
            totals = self.totals(trials)
            faults = faults_of(totals[0], self._models)
            leads = np.concatenate([*self._leads(trials, pairs, faults, totals, risk)])
            if known is not None:
                leads = _among(leads, known)
            known = leads
            if self.sampling.has_units:
                leads = self._by_units(trials, leads, faults, risk)
            if not len(leads):
                break
            best = leads[[self._ranked(leads)[0]]]
            fault, terms = faults[best["fault"][0]], self.catalogue.pick(best["slice"][0])
            spot = Spot(fault.label, terms, float(self._p_values(best, faults)[0]))
            # A slice that comes up again for another class is one spot, of several classes.
            found[terms] = found[terms]._replace(label=None) if terms in found else spot
            if len(found) == MOST_SPOTS:
                break
            marked = self.catalogue.marked(best["slice"][0])
            trials = trials.map(
                partial(Trials.without, marked=marked, kinds=fault.counted)
            ).persist()
            pairs = np.unique(self._pairs(known), axis=0)
        return sorted(found.values(), key=lambda spot: spot.p_value)

    def _leads(
        self, trials: Parts[Trials], pairs: Ints, faults: list[Fault], totals: Floats, risk: float
    ) -> Iterator[Array]:
        summands = np.array([fault.summands for fault in faults])
        whole = weigh(summands, totals).sum(axis=-1, keepdims=True)
        members = self.catalogue.members
        levels = [each.shape[1] for each in members]
        for column, others in self.catalogue.batches(pairs, _SLICES_AT_ONCE // len(faults)):
            tables = trials.map(partial(_tables, summands, levels, column, others)).total()
            own = members[column] * 1.0 @ tables
            each = np.split(own, np.cumsum([levels[other] for other in others[:-1]]), axis=-1)
            sums = [table @ members[x].T for x, table in zip(others, each, strict=True)]
            inside = np.concatenate(sums, axis=-1).reshape(*whole.shape[:-1], -1)
            z = self.z(np.moveaxis(inside, 0, 2), np.moveaxis(whole, 0, 2))
            fault, at = np.nonzero(z.all(axis=0))
            leads = np.empty(len(at), _LEAD)
            leads["fault"], leads["gap"] = fault, z[0, fault, at]
            leads["z"] = z[:, fault, at].min(axis=0)
            leads["slice"] = self.catalogue.slices_of(column, others)[at]
            yield leads[self._p_values(leads, faults) <= risk]

    def z(self, inside: Floats, whole: Floats) -> Floats:
        """One for each test: a candidate must lose more than elsewhere, and must lose at all."""
        each = (
            excess_z(inside[at], whole[at], even=self.sampling.even, against_rest=not at)
            for at in range(self._models)
        )
        return np.array([*each])

    def _by_units(
        self, trials: Parts[Trials], leads: Array, faults: list[Fault], risk: float
    ) -> Array:
        """The first few leads that hold with units too. Each pair's strongest is tried first."""
        leads = leads[self._ranked(leads)]
        pair = self._pairs(leads) @ [len(self.catalogue.members), 1]
        order = pair.argsort(kind="stable")
        place = np.arange(len(pair)) - pair[order].searchsorted(pair[order])
        leads = leads[np.sort(order[np.lexsort((order, place))][:_MOST_BY_UNITS])]
        for some in (leads[block] for block in blocks(len(leads), _BY_UNITS_AT_ONCE)):
            slices = [(faults[x["fault"]], self.catalogue.marked(x["slice"])) for x in some]
            some["z"] = np.minimum(some["z"], z_by_units(trials, slices, self.sampling))
            if (passes := self._p_values(some, faults) <= risk).any():
                return np.asarray(some[passes])
        return leads[:0]

    def _ranked(self, leads: Array) -> Ints:
        """A second column has a price, as there are more ways for a pair to lead by luck."""
        price = 2 * np.log(self.catalogue.rivals(self._pairs(leads)))
        # To name the class says more, so that wins a near tie.
        merit = leads["gap"] ** 2 - price + (leads["fault"] > 0)
        # Of slices with the same rows the first is taken, which is the narrowest.
        return np.asarray((-merit).argsort(kind="stable"))

    def _p_values(self, leads: Array, faults: list[Fault]) -> Floats:
        """Allowing for all the slices that were tested (weighted Bonferroni)."""
        share = np.array([fault.share for fault in faults])[leads["fault"]]
        share *= self.catalogue.share(self._pairs(leads))
        return np.asarray(special().ndtr(-leads["z"]) / share)

    def _pairs(self, leads: Array) -> Ints:
        return self.catalogue.pairs_of(leads["slice"])


def _among(leads: Array, known: Array) -> Array:
    """Those that are known already, each with the weaker of its two showings."""
    keys = [x["slice"] @ [1 << 35, 1 << 5] + x["fault"] for x in (leads, known)]
    _, new, old = np.intersect1d(keys[0], keys[1], assume_unique=True, return_indices=True)
    leads["z"][new] = np.minimum(leads["z"][new], known["z"][old])
    return np.asarray(leads[new])


def _tables(
    summands: Floats, levels: Sequence[int], column: int, others: Sequence[int], trials: Trials
) -> Floats:
    """The sums at each value of one column and of each of the others, side by side."""
    *shape, kinds = summands.shape
    codes, height, found = [*trials.codes, np.zeros(len(trials.kind), np.int8)], levels[column], []
    own = trials.kind * height + codes[column]
    for other in others:
        width = levels[other]
        (row, level), totals = count_cells(
            [own, codes[other]], [kinds * height, width], trials.amounts
        )
        values = weigh(summands[..., row // height], np.array(totals))
        sums = sum_into(row % height * width + level, values, height * width)
        found.append(sums.reshape(*shape, height, width))
    return np.concatenate(found, axis=-1, dtype=np.float64)
