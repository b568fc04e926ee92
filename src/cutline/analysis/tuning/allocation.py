"""Picking one threshold in each group, so that together they do best within a shared budget.

Each group's thresholds have a convex hull of gain against rows flagged. Taking the sides of all the
hulls by falling slope traces the best that the groups can do together.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from cutline.kernels.ordering import block_starts
from cutline.summaries.search import as_good_as_best
from cutline.summaries.stops import upper_hull
from cutline.types import Floats, Ints

Merit = Callable[[Floats, Floats], Floats]
"""Of all that is flagged and all that is gained. It must rise with the gain."""

_COMBINATIONS = 500_000


class Menu(NamedTuple):
    """Thresholds by rising group, and then by how much they flag."""

    group: Ints
    flagged: Floats
    gain: Floats

    def best(self, merit: Merit, most: float, *, low: bool, thorough: bool) -> Ints | None:
        """One for each group, or None if even the first ones flag more than `most`.

        Of equals, it takes those that flag more if `low`.
        """
        group, flagged, gain = self
        hull = upper_hull(flagged, gain, group)
        first = hull[block_starts(group[hull])]
        side = np.flatnonzero(group[hull[1:]] == group[hull[:-1]])
        across, up = np.diff(flagged[hull])[side], np.diff(gain[hull])[side]
        order = np.argsort(-up / across, kind="stable")
        spent = np.append(flagged[first].sum(), across[order]).cumsum()
        gained = np.append(gain[first].sum(), up[order]).cumsum()
        if not (fits := int(spent.searchsorted(most, side="right"))):
            return None

        def after(sides: int) -> Ints:
            chosen, ends = first.copy(), hull[side[order[:sides]] + 1]
            np.maximum.at(chosen, group[ends], ends)
            return chosen

        found = [after(_pick(merit(spent[:fits], gained[:fits]), low))]
        if fits < len(spent) and (slope := (up / across)[order[fits - 1]]) > 0:
            last, spare = after(fits - 1), most - spent[fits - 1]
            found.append(self._one_moved(last, merit, spare))
            reach = slope * spare * (1 + 1e-9) - (gain[found[-1]] - gain[last]).sum()
            found += [self._many_moved(last, merit, spare, slope, reach)] if thorough else []
        return found[_pick(merit(flagged[found].sum(axis=1), gain[found].sum(axis=1)), low)]

    def _one_moved(self, chosen: Ints, merit: Merit, spare: float) -> Ints:
        """With what is left of the budget spent on the one group that makes the most of it."""
        more, better = (each - each[chosen][self.group] for each in self[1:])
        moves = np.flatnonzero((more >= 0) & (more <= spare))
        totals = self.flagged[chosen].sum() + more[moves], self.gain[chosen].sum() + better[moves]
        moved, best = chosen.copy(), moves[_pick(merit(*totals), low=False)]
        moved[self.group[best]] = best
        return moved

    def _many_moved(
        self, chosen: Ints, merit: Merit, spare: float, slope: float, reach: float
    ) -> Ints:
        """The knapsack, over the moves that lose least against the slope where the budget ran out.

        Moves that together lose more than `reach` cannot beat what is already found.
        """
        more, better = (each - each[chosen][self.group] for each in self[1:])
        width = math.isqrt(_COMBINATIONS // len(chosen))

        def promising(flagged: Floats, gain: Floats) -> Ints:
            order = np.flatnonzero((loss := slope * flagged - gain) <= max(reach, 0))
            order = order[np.lexsort((-gain[order], flagged[order]))]
            order = order[block_starts(np.maximum.accumulate(gain[order]))]
            return order[np.argsort(loss[order], kind="stable")[:width]]

        spent, gained, steps = np.zeros(1), np.zeros(1), []
        for own in np.split(np.arange(len(more)), block_starts(self.group)[1:]):
            moves = own[promising(more[own], better[own])]
            spent, gained = np.add.outer(spent, more[moves]), np.add.outer(gained, better[moves])
            kept = promising(spent.ravel(), gained.ravel())
            spent, gained = spent.ravel()[kept], gained.ravel()[kept]
            steps.append((kept // len(moves), moves[kept % len(moves)]))
        if not len(fits := np.flatnonzero(spent <= spare)):
            return chosen
        totals = self.flagged[chosen].sum() + spent[fits], self.gain[chosen].sum() + gained[fits]
        state, moved = fits[_pick(merit(*totals), low=False)], []
        for before, move in reversed(steps):
            moved.append(move[state])
            state = before[state]
        return np.array(moved[::-1])


def _pick(values: Floats, low: bool) -> int:
    return int(np.flatnonzero(as_good_as_best(np.fmax(values, -np.inf)))[-1 if low else 0])
