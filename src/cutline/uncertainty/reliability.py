"""How far probabilities lie from their isotonic fit, and how far chance alone would put them."""

from functools import cached_property

import numpy as np

from cutline.formulas.means import miscalibration
from cutline.kernels.ordering import block_starts
from cutline.summaries.isotonic import fitted_along, pool_violators
from cutline.summaries.tally import Tally
from cutline.types import Floats

_BINS, _DRAWS = 400, 200


class Reliability:
    """Narrow bins of probability, each of which stands for a whole number of independent trials."""

    def __init__(self, tally: Tally, negatives_kept: float, design_effect: float) -> None:
        """The tally's scores are probabilities, and each of its entries weighs something."""
        kept = self._kept = negatives_kept
        # On this scale a share has the same variance everywhere.
        angle = np.arcsin(np.sqrt(tally.score))
        bins = ((angle[0] - angle) * _BINS / max(angle[0] - angle[-1], 1e-12)).astype(np.intp)
        starts, sampled = block_starts(bins), tally.positives + kept * tally.negatives
        squares = tally.squares[0] + kept**2 * tally.squares[1]
        trials = np.add.reduceat(sampled, starts) ** 2 / np.add.reduceat(squares, starts)
        passed = np.rint(np.append(0, trials.cumsum()) / min(design_effect, trials.sum()))
        whole = block_starts(passed)[:-1]
        starts, self._trials = starts[whole], np.diff(passed[whole], append=passed[-1])
        self._one_trial = np.add.reduceat(sampled, starts) / self._trials

        # By the weight that each row has on average, or its own outcome would move its bin.
        expected = sampled / (tally.score + kept * (1 - tally.score))
        chance = np.add.reduceat(expected * tally.score, starts) / np.add.reduceat(expected, starts)
        self.bins = tally.pooled(starts, starts)._replace(score=chance.clip(0, 1))
        self._in_sample = self.bins.score / (self.bins.score + kept * (1 - self.bins.score))
        (self.fitted,), (self.miscalibration,) = self._judged(*np.array(self.bins[1:3])[:, None])

    @cached_property
    def by_chance(self) -> tuple[Floats, Floats]:
        """The fit and the miscalibration in seeded draws where every probability is right."""
        kept, trials = self._kept, self._trials.astype(np.int64)
        hits = np.random.default_rng(0).binomial(trials, self._in_sample, (_DRAWS, len(trials)))
        return self._judged(hits * self._one_trial, (trials - hits) * self._one_trial / kept)

    def is_beyond_chance(self, quantile: float) -> bool:
        """Whether the miscalibration is above that quantile of `by_chance`."""
        found = self.miscalibration - 1e-12
        if not 0 < found <= self._ceiling():
            return bool(found > 0)
        return bool(found > self.quantile_by_chance(quantile))

    def quantile_by_chance(self, share: float) -> float:
        """That of the miscalibration. `np.quantile` would first import `numpy.ma`."""
        return float(np.interp(share, np.linspace(0, 1, _DRAWS), np.sort(self.by_chance[1])))

    def _ceiling(self) -> float:
        """What chance passes less than once in a thousand, by Cantelli's inequality.

        No isotonic fit gains more than each bin's own share would, and that gain has known moments.
        """
        chance, kept, trials = self.bins.score, self._kept, self._trials
        spread = self._in_sample * (1 - self._in_sample)
        least = self._one_trial * trials * min(1, 1 / kept)
        scale = (self._one_trial * (1 - chance + chance / kept)) ** 2 / least / least.sum()
        mean = scale * trials * spread
        variance = 2 * mean**2 + scale * mean * (1 - 6 * spread)
        return float(mean.sum() + 32 * np.sqrt(max(variance.sum(), 0)))

    def _judged(self, positives: Floats, negatives: Floats) -> tuple[Floats, Floats]:
        """For outcomes of the shape (draws, bins)."""
        draw, place = np.indices(positives.shape).reshape(2, -1)
        tally = Tally(-place, positives.ravel(), negatives.ravel(), group=draw)
        fitted = fitted_along(pool_violators(tally), tally).reshape(positives.shape)
        weight = positives + negatives
        excess = weight * miscalibration(positives / weight, self.bins.score, fitted)
        return fitted, excess.sum(axis=1) / weight.sum(axis=1)
