"""The test of a slice with units in place of rows: is their mean excess above 0?"""

from collections.abc import Iterator, Mapping, Sequence
from typing import TypeAlias

import numpy as np

from cutline.analysis.scanning.trials import Fault, Trials
from cutline.summaries.parts import Parts
from cutline.types import Bools, Floats, Ints
from cutline.uncertainty.distributions import special
from cutline.uncertainty.influence import Terms, UnitSums
from cutline.uncertainty.margins import Margins
from cutline.uncertainty.sampling import Sampling, totals

Suspects: TypeAlias = Sequence[tuple[Fault, Mapping[int, Bools]]]
"""Each slice's fault, and the codes that it takes in its columns."""


def z_by_units(trials: Parts[Trials], slices: Suspects, sampling: Sampling) -> Floats:
    def weights(part: Trials) -> Terms:
        each = ((fault.counted.take(part.kind), part.inside(x)) for fault, x in slices)
        return Terms(part.rows, np.array([x for one, inside in each for x in (one & inside, one)]))

    def terms(part: Trials) -> Terms:
        each = zip(slices, inside / whole, strict=True)
        found = (_excesses(fault, share, part.kind, part.inside(x)) for (fault, x), share in each)
        return Terms(part.rows, np.array([x for one in found for x in one]))

    inside, whole = totals(trials.map(weights)).reshape(-1, 2).T
    parts = sampling.by_unit(trials.map(terms)).parts
    return _z(parts.map(lambda part: _margins(part.sums)).collect(), len(slices))


def z_if_spoiled(
    trials: Parts[Trials], fault: Fault, share: float, spoiled: Floats, sampling: Sampling
) -> Floats:
    """What to expect of a slice with that share of the units, if some of them were all wrong."""

    def terms(part: Trials) -> Terms:
        cases = (part.kind, False), (part.kind, True), (part.kind | 1, True)
        return Terms(part.rows, np.array([x for y in cases for x in _excesses(fault, share, *y)]))

    def expected(part: UnitSums) -> Floats:
        cases = np.array([_margins(sums) for sums in np.split(part.sums, 3)])
        chances = [np.full_like(spoiled, 1 - share), share * (1 - spoiled), share * spoiled]
        found = np.einsum("cs,cft->fst", chances, cases)
        found[4] = cases[:, 4].max(axis=0)
        return np.asarray(found.reshape(len(found), -1))

    return _z(sampling.by_unit(trials.map(terms)).parts.map(expected).collect(), len(spoiled))


def _excesses(fault: Fault, share: float, kind: Ints, inside: Bools | bool) -> Iterator[Floats]:
    """For each test: the rows' excess, and two things that an unseen unit could take away."""
    # A candidate's plain loss is held against 0, and not against the other rows.
    for by_kind, own in zip(fault.residuals * fault.counted, (share, 0), strict=False):
        residual = by_kind.take(kind)
        yield residual * (inside - own)
        yield by_kind.take(kind & ~1) * inside * (own - 1)  # By being all right in the slice.
        yield residual * (own or inside)  # By lying outside it, or with the models exchanged.


def _margins(sums: Floats) -> Floats:
    """For each test: the fields of `Margins`, and the loss of an unseen unit."""
    excess, *unseen = (sums[at::3] for at in range(3))
    margins = Margins.of_units(excess, 0 * excess, 0)
    largest = np.max([margins.loss, *unseen], axis=(0, 2), initial=0)
    return np.array([*np.sum(margins, axis=2), largest])


def _z(parts: Sequence[Floats], slices: int) -> Floats:
    """That of each slice's weakest test."""
    p_values = Margins(*np.sum(parts, axis=0)[:4]).p_values(np.max(parts, axis=0)[4])
    return np.asarray(-special().ndtri(p_values.reshape(slices, -1).max(axis=1)))
