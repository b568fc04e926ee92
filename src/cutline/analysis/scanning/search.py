"""Testing every condition and every pair of them, and keeping the few that stand on their own."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple, TypeAlias

import numpy as np

from cutline.analysis.scanning.conditions import Conditions
from cutline.analysis.scanning.trials import Fault, Trials, faults_of
from cutline.analysis.scanning.units import z_by_units
from cutline.kernels.blocks import blocks
from cutline.kernels.counting import count_cells, sum_into
from cutline.summaries.parts import Parts
from cutline.types import Array, Bools, Floats, Ints
from cutline.uncertainty.distributions import special
from cutline.uncertainty.excess import excess_z, weigh
from cutline.uncertainty.sampling import Sampling

MOST_SPOTS = 5
MOST_SLICES_OF_A_PAIR = 20_000
_SHARE_OF_SINGLES = 0.05
_SLICES_AT_ONCE = 1 << 16
_MOST_BY_UNITS, _BY_UNITS_AT_ONCE = 128, 4
_LEAD = np.dtype([("fault", "i1"), ("first", "i4"), ("second", "i4"), ("z", "f8"), ("gap", "f4")])
"""A slice that stands out. Its conditions are numbered through all the columns. `z` is that of the
weakest test that it must pass, and `gap` that of its rows against the rest."""
Pick: TypeAlias = tuple[tuple[int, int], ...]
"""One or two columns, each with the number of one of its conditions."""


class Spot(NamedTuple):
    label: int | None
    terms: Pick
    p_value: float


class Search:
    """A column alone is paired with the last column, which has one condition that always holds."""

    def __init__(
        self, columns: Sequence[Conditions], classes: int, models: int, sampling: Sampling
    ) -> None:
        self.members = [*(column.members for column in columns), np.ones((1, 1), np.bool)]
        self.kinds, self.models, self.sampling = classes << models, models, sampling
        self.sizes = np.array([len(each) for each in self.members])
        self._starts, self._alone = self.sizes.cumsum() - self.sizes, len(columns)
        self._column_of = np.arange(len(self.sizes)).repeat(self.sizes)
        pairs = np.transpose(np.triu_indices(len(self.sizes), 1))
        self.pairs = pairs[self.sizes[pairs].prod(axis=1) <= MOST_SLICES_OF_A_PAIR]
        self.too_wide, self.slices = (
            len(pairs) - len(self.pairs),
            int(self.sizes[self.pairs].prod(axis=1).sum()),
        )

    def share(self, pairs: Ints) -> Floats:
        """A slice's share of the risk, by its columns. Those with many values get no more."""
        count = len(self.pairs) - self._alone
        singles = _SHARE_OF_SINGLES if count else 1.0
        each = np.where(
            pairs[:, 1] == self._alone, singles / self._alone, (1 - singles) / max(count, 1)
        )
        return np.asarray(each / self.sizes[pairs].prod(axis=1))

    def totals(self, trials: Parts[Trials]) -> Floats:
        return trials.map(partial(Trials.totals, kinds=self.kinds)).total()

    def spots(self, trials: Parts[Trials], risk: float) -> list[Spot]:
        """After each, only those slices stay that still stand out without its rows."""
        found: dict[Pick, Spot] = {}
        pairs, known = self.pairs, None
        while True:
            totals = self.totals(trials)
            faults = faults_of(totals[0], self.models)
            leads = np.concatenate([*self._leads(trials, pairs, faults, totals, risk)])
            if known is not None:
                leads = _among(leads, known)
            known = leads
            if self.sampling.has_units:
                leads = self._by_units(trials, leads, faults, risk)
            if not len(leads):
                break
            best = leads[[self._ranked(leads)[0]]]
            fault, terms = faults[best["fault"][0]], self._terms(best[0])
            spot = Spot(fault.label, terms, float(self._p_values(best, faults)[0]))
            # A slice that comes up again for another class is one spot, of several classes.
            found[terms] = found[terms]._replace(label=None) if terms in found else spot
            if len(found) == MOST_SPOTS:
                break
            explained = partial(_without, fault.counted, self._tests(best[0]))
            trials, pairs = trials.map(explained).persist(), np.unique(self._pairs(known), axis=0)
        return sorted(found.values(), key=lambda spot: spot.p_value)

    def _leads(
        self, trials: Parts[Trials], pairs: Ints, faults: list[Fault], totals: Floats, risk: float
    ) -> Iterator[Array]:
        summands = np.array([fault.summands for fault in faults])
        whole = weigh(summands, totals).sum(axis=-1, keepdims=True)
        levels = [members.shape[1] for members in self.members]
        for column, others in self._batches(pairs, len(faults)):
            tables = trials.map(partial(_tables, summands, levels, column, others)).total()
            own = self.members[column] * 1.0 @ tables
            each = np.split(own, np.cumsum([levels[other] for other in others[:-1]]), axis=-1)
            sums = [table @ self.members[x].T for x, table in zip(others, each, strict=True)]
            inside = np.concatenate(sums, axis=-1).reshape(*whole.shape[:-1], -1)
            z = self.z(np.moveaxis(inside, 0, 2), np.moveaxis(whole, 0, 2))
            fault, at = np.nonzero(z.all(axis=0))
            seconds = np.flatnonzero(np.isin(self._column_of, others))
            leads = np.empty(len(at), _LEAD)
            leads["fault"], leads["gap"] = fault, z[0, fault, at]
            leads["z"] = z[:, fault, at].min(axis=0)
            leads["first"] = self._starts[column] + at // len(seconds)
            leads["second"] = seconds[at % len(seconds)]
            yield leads[self._p_values(leads, faults) <= risk]

    def z(self, inside: Floats, whole: Floats) -> Floats:
        """One for each test: a candidate must lose more than elsewhere, and must lose at all."""
        each = (
            excess_z(inside[at], whole[at], even=self.sampling.even, against_rest=not at)
            for at in range(self.models)
        )
        return np.array([*each])

    def _batches(self, pairs: Ints, faults: int) -> Iterator[tuple[int, list[int]]]:
        for column in np.unique(pairs[:, 0]).tolist():
            others = pairs[pairs[:, 0] == column, 1]
            widest = self.sizes[column] * self.sizes[others].max() * faults
            for block in blocks(len(others), _SLICES_AT_ONCE // widest + 1):
                yield column, others[block].tolist()

    def _by_units(
        self, trials: Parts[Trials], leads: Array, faults: list[Fault], risk: float
    ) -> Array:
        """The first few leads that hold with units too. Each pair's strongest is tried first."""
        leads = leads[self._ranked(leads)]
        pair = self._pairs(leads) @ [len(self.sizes), 1]
        order = pair.argsort(kind="stable")
        place = np.arange(len(pair)) - pair[order].searchsorted(pair[order])
        leads = leads[np.sort(order[np.lexsort((order, place))][:_MOST_BY_UNITS])]
        for some in (leads[block] for block in blocks(len(leads), _BY_UNITS_AT_ONCE)):
            slices = [(faults[lead["fault"]], partial(holds, self._tests(lead))) for lead in some]
            some["z"] = np.minimum(some["z"], z_by_units(trials, slices, self.sampling))
            if (passes := self._p_values(some, faults) <= risk).any():
                return np.asarray(some[passes])
        return leads[:0]

    def _ranked(self, leads: Array) -> Ints:
        """A second column has a price, as there are more ways for a pair to lead by luck."""
        ways = np.where(
            self._column_of[leads["second"]] == self._alone, self.sizes.sum(), self.slices
        )
        # To name the class says more, so that wins a near tie.
        merit = leads["gap"] ** 2 - 2 * np.log(ways) + (leads["fault"] > 0)
        # Of slices with the same rows the first is taken, which is the narrowest.
        return np.asarray((-merit).argsort(kind="stable"))

    def _p_values(self, leads: Array, faults: list[Fault]) -> Floats:
        """Allowing for all the slices that were tested (weighted Bonferroni)."""
        share = np.array([fault.share for fault in faults])[leads["fault"]]
        return np.asarray(special().ndtr(-leads["z"]) / (share * self.share(self._pairs(leads))))

    def _pairs(self, leads: Array) -> Ints:
        return np.column_stack([self._column_of[leads[x]] for x in ("first", "second")])

    def _terms(self, lead: np.void) -> Pick:
        each = ((int(self._column_of[lead[x]]), int(lead[x])) for x in ("first", "second"))
        return tuple((x, number - int(self._starts[x])) for x, number in each if x != self._alone)

    def _tests(self, lead: np.void) -> list[tuple[int, Bools]]:
        return [(column, self.members[column][at]) for column, at in self._terms(lead)]


def holds(tests: Sequence[tuple[int, Bools]], trials: Trials) -> Bools:
    """The rows that have, in each of the columns, one of the values that are marked."""
    return np.asarray(np.all([marked.take(trials.codes[x]) for x, marked in tests], axis=0))


def _without(counted: Bools, tests: Sequence[tuple[int, Bools]], trials: Trials) -> Trials:
    return trials.without(holds(tests, trials) & counted.take(trials.kind))


def _among(leads: Array, known: Array) -> Array:
    """Those that are known already, each with the weaker of its two showings."""
    keys = [(x["first"].astype(int) << 32 | x["second"]) << 5 | x["fault"] for x in (leads, known)]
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
