"""The test of a slice with units in place of rows: is their mean excess above 0?"""

from collections.abc import Iterator, Sequence

import numpy as np

from cutline.analysis.scanning.outcomes import Members, ScannedRows, Weakness
from cutline.summaries.parts import Parts
from cutline.types import Bools, Floats, Ints
from cutline.uncertainty.distributions import special
from cutline.uncertainty.influence import Terms
from cutline.uncertainty.margins import Margins
from cutline.uncertainty.sampling import Sampling, totals
from cutline.uncertainty.unit_sums import UnitSums


def z_by_units(
    rows: Parts[ScannedRows], slices: Sequence[tuple[Weakness, Members]], sampling: Sampling
) -> Floats:
    def weights(part: ScannedRows) -> Terms:
        found: list[Bools] = []
        for weakness, members in slices:
            concerned = weakness.outcomes.take(part.outcome)
            found += concerned & part.inside(members), concerned
        return Terms(part.rows, np.array(found))

    def terms(part: ScannedRows) -> Terms:
        found: list[Floats] = []
        for (weakness, members), share in zip(slices, inside / whole, strict=True):
            found += _excesses(weakness, share, part.outcome, part.inside(members))
        return Terms(part.rows, np.array(found))

    inside, whole = totals(rows.map(weights)).reshape(-1, 2).T
    parts = sampling.by_unit(rows.map(terms)).parts
    return _z(parts.map(lambda part: _margins(part.sums)).collect(), len(slices))


def z_if_spoiled(
    rows: Parts[ScannedRows], weakness: Weakness, share: float, spoiled: Floats, sampling: Sampling
) -> Floats:
    """The expected z of a slice with that `share` of the units, `spoiled` of them all wrong."""

    def terms(part: ScannedRows) -> Terms:
        # A unit lies outside the slice, inside it, or inside it with every row wrong.
        cases = (part.outcome, False), (part.outcome, True), (part.outcome | 1, True)
        return Terms(part.rows, np.vstack([[*_excesses(weakness, share, *x)] for x in cases]))

    def expected(part: UnitSums) -> Floats:
        cases = np.array([_margins(sums) for sums in np.split(part.sums, 3)])
        chances = [np.full_like(spoiled, 1 - share), share * (1 - spoiled), share * spoiled]
        found = np.einsum("cs,cft->fst", chances, cases)
        found[4] = cases[:, 4].max(axis=0)
        return np.asarray(found.reshape(len(found), -1))

    return _z(sampling.by_unit(rows.map(terms)).parts.map(expected).collect(), len(spoiled))


def _excesses(
    weakness: Weakness, share: float, outcome: Ints, inside: Bools | bool
) -> Iterator[Floats]:
    """For each test: the rows' excess, and two things that an unseen unit could take away."""
    # A candidate's plain loss is held against 0, and not against the other rows.
    for residuals, own in zip(weakness.residuals * weakness.outcomes, (share, 0), strict=False):
        residual = residuals.take(outcome)
        yield residual * (inside - own)
        yield residuals.take(outcome & ~1) * inside * (own - 1)  # By being all right in the slice.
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
