"""Populations whose true metrics are known, and ways to draw test sets from them.

Nothing here uses cutline's formulas, so the true values are an independent answer.
"""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy.special import ndtr, ndtri

from cutline import Predictions

CELLS = 20_000
REAL_SCORES = Path(__file__).parents[3] / "shared/data/real_scores.npz"


@dataclass(frozen=True)
class Population:
    """The share of rows of each class in each cell of the score range.

    A row in cell i scores i if scores are tied, and otherwise anything from i up to i + 1.
    """

    positives: np.ndarray
    negatives: np.ndarray
    tied: bool = False

    @property
    def prevalence(self):
        return self.positives.sum()

    def coarse(self, count):
        """With only that many distinct scores."""
        starts = np.arange(count) * len(self.positives) // count
        sides = (np.add.reduceat(side, starts) for side in (self.positives, self.negatives))
        return Population(*sides, tied=True)

    def scores(self, truth, quantiles):
        scores = np.empty(len(truth))
        for rows, mass in ((truth, self.positives), (~truth, self.negatives)):
            below = np.append(0, mass.cumsum()) / mass.sum()
            scores[rows] = np.interp(quantiles[rows], below, np.arange(len(below)))
        return np.floor(scores) if self.tied else scores

    def at(self, threshold):
        cells = np.arange(len(self.positives))
        flagged = cells >= threshold if self.tied else np.clip(cells + 1 - threshold, 0, 1)
        tp, fp = (self.positives * flagged).sum(), (self.negatives * flagged).sum()
        fn, tn = self.positives.sum() - tp, self.negatives.sum() - fp
        spread = np.sqrt(max((tp + fp) * (tp + fn) * (tn + fp) * (tn + fn), 1e-300))
        return {
            "precision": tp / max(tp + fp, 1e-300),
            "recall": tp / (tp + fn),
            "f1": 2 * tp / (2 * tp + fp + fn),
            "specificity": tn / (tn + fp),
            "fpr": fp / (tn + fp),
            "accuracy": tp + tn,
            "flagged": tp + fp,
            "npv": tn / max(tn + fn, 1e-300),
            "lift": tp / max((tp + fp) * (tp + fn), 1e-300),
            "kappa": 1 - (fp + fn) / ((tp + fp) * (fp + tn) + (tp + fn) * (fn + tn)),
            "positive_likelihood_ratio": tp / (tp + fn) / max(fp / (fp + tn), 1e-300),
            "negative_likelihood_ratio": fn / (tp + fn) / max(tn / (fp + tn), 1e-300),
            "balanced_accuracy": (tp / (tp + fn) + tn / (tn + fp)) / 2,
            "mcc": (tp * tn - fp * fn) / spread,
        }

    def areas(self):
        positives, negatives = self.positives[::-1], self.negatives[::-1]
        own = 0 if self.tied else 0.5
        tp, fp = positives.cumsum() - own * positives, negatives.cumsum() - own * negatives
        outranked = negatives.cumsum() - negatives / 2
        return {
            "average_precision": (positives * tp / (tp + fp + 1e-300)).sum() / positives.sum(),
            "roc_auc": 1 - (positives * outranked).sum() / positives.sum() / negatives.sum(),
        }

    def threshold_for(self, recall):
        return float(self.scores(np.array([True]), np.array([1 - recall]))[0])

    def best_threshold(self):
        tp, fp = self.positives[::-1].cumsum(), self.negatives[::-1].cumsum()
        return float(len(tp) - 1 - (tp / (tp + fp + tp[-1])).argmax())


def binormal(auc, prevalence, *, cells=CELLS, noisy_top=0.0):
    """Normal scores for each class. A share `noisy_top` of negatives outscore most positives."""
    gap = np.sqrt(2) * ndtri(auc)
    reach = 6 if cells == CELLS else 1
    edges = np.r_[-np.inf, np.linspace(-reach, gap + reach, cells - 1), np.inf]
    negatives = (1 - noisy_top) * ndtr(edges) + noisy_top * ndtr(edges - gap - 2)
    masses = prevalence * np.diff(ndtr(edges - gap)), (1 - prevalence) * np.diff(negatives)
    return Population(*masses, tied=cells < CELLS)


def flat_precision(precision):
    """The same precision all through the top half of the scores, and few positives below."""
    chance = np.where(np.arange(CELLS) >= CELLS // 2, precision, 0.1)
    return Population(chance / CELLS, (1 - chance) / CELLS)


def real(name, prevalence=None, *, tied=False):
    """A real model's held-out scores as the population, or None where the file is absent."""
    if not REAL_SCORES.exists():
        return None
    with np.load(REAL_SCORES) as data:
        truth, score = data[name.split("_")[0] + "_truth"].astype(bool), data[name]
    distinct, cell = np.unique(score, return_inverse=True)
    share = prevalence or truth.mean()
    positives, negatives = (
        np.bincount(cell, side, len(distinct)) / side.sum() for side in (truth, ~truth)
    )
    return Population(share * positives, (1 - share) * negatives, tied)


def sample(population, positives, rng, design="plain"):
    """Truths, each score's quantile within its class, and what declares the design.

    There are about that many independent positives or, in "strata", that many rows.
    """
    rows = round(positives / population.prevalence)
    truth = rng.random(rows) < population.prevalence
    quantiles, declared = rng.random(rows), {}
    if design == "units":
        # One to nine rows a unit, which share their class and most of their score.
        unit = np.repeat(np.arange(rows), rng.integers(1, 10, rows))
        noise = 0.8 * rng.normal(size=rows)[unit] + 0.6 * rng.normal(size=len(unit))
        truth, quantiles, declared = truth[unit], ndtr(noise), {"unit": unit}
    elif design == "customers":
        # Mostly a few rows a unit but up to 500, of both classes, which share half their score.
        unit = np.repeat(np.arange(rows), np.minimum(rng.zipf(1.8, rows), 500))
        leaning, own = 0.7 * rng.normal(size=(2, rows))[:, unit], rng.normal(size=(2, len(unit)))
        chance, quantiles = ndtr(leaning + np.sqrt(0.51) * own)
        truth, declared = chance < population.prevalence, {"unit": unit}
    elif design == "hard units":
        # Up to 30 rows a unit, and the larger the unit, the more its scores mislead.
        size = rng.integers(1, 31, rows)
        unit = np.repeat(np.arange(rows), size)
        hardness = ndtri(size * (size - 1 + 2 * quantiles) / (30 * 31))
        noise = 0.8 * hardness[unit] + 0.6 * rng.normal(size=len(unit))
        truth, declared = truth[unit], {"unit": unit}
        quantiles = ndtr(np.where(truth, -noise, noise))
    elif design == "weights":
        # High scores are sampled up to four times as often, and the weights are noisy besides.
        quantiles = (np.sqrt(1 + 15 * quantiles) - 1) / 3
        declared = {"weight": rng.lognormal(0, 0.5, rows) / (1 + 3 * quantiles)}
    elif design == "heavy weights":
        declared = {"weight": rng.lognormal(0, 1.5, rows)}
    elif design == "hard weights":
        # As heavy, and the rows whose scores mislead are the ones sampled least.
        hardness = rng.normal(size=rows) - 0.75
        quantiles = ndtr(np.where(truth, -hardness, hardness))
        declared = {"weight": np.exp(0.75 * hardness + 1.3 * rng.normal(size=rows))}
    elif design == "strata":
        truth, quantiles, declared = _by_stratum(population, positives, rng)
    elif design in ("negatives_kept", "prevalence"):
        kept = truth | (rng.random(rows) < 0.05)
        truth, quantiles = truth[kept], quantiles[kept]
        declared = {design: 0.05 if design == "negatives_kept" else population.prevalence}
    if truth.all() or not truth.any():
        return sample(population, positives, rng, design)
    return truth, quantiles, declared


def draw(population, positives, rng, design="plain"):
    truth, quantiles, declared = sample(population, positives, rng, design)
    return Predictions(truth=truth, score=population.scores(truth, quantiles), **declared)


def _by_stratum(population, rows, rng):
    """Half the labels go to the top 2% of the scores, each weighted by its stratum's size."""
    masses = np.array([population.negatives, population.positives])
    below = masses[:, masses.sum(axis=0).cumsum() <= 0.98].sum(axis=1)
    by_class = np.array([below, masses.sum(axis=1) - below])
    top = np.arange(rows) % 2
    truth = rng.random(rows) < (by_class[:, 1] / by_class.sum(axis=1))[top]
    edge, within = (below / masses.sum(axis=1))[truth * 1], rng.random(rows)
    quantiles = np.where(top, edge + (1 - edge) * within, edge * within)
    return truth, quantiles, {"weight": by_class.sum(axis=1)[top]}


def present(scenarios):
    """Those that do not need a file which is absent."""
    return {name: each for name, each in scenarios.items() if each[0] is not None}


@dataclass(frozen=True)
class Classes:
    """Each class has a standard normal score, which is higher by `gap` for the true class."""

    shares: np.ndarray
    gap: float

    def draw(self, rows, rng, *, scores):
        count = len(self.shares)
        truth = rng.choice(count, rows, p=self.shares)
        score = rng.normal(size=(rows, count))
        score[np.arange(rows), truth] += self.gap
        if scores:
            return Predictions(truth=truth, score=score, classes=range(count), logits=False)
        return Predictions(truth=truth, predicted=score.argmax(axis=1))

    def values(self):
        count, x = len(self.shares), np.linspace(-9, 9 + self.gap, 20_001)
        accuracy = np.diff(ndtr(x - self.gap)) @ ndtr((x[1:] + x[:-1]) / 2) ** (count - 1)
        right = self.shares * accuracy
        said = right + (1 - self.shares) * (1 - accuracy) / (count - 1)
        spread = np.sqrt((1 - said @ said) * (1 - self.shares @ self.shares))
        auc = ndtr(self.gap / np.sqrt(2))
        distinct, which = np.unique([*self.shares, 1 / count], return_inverse=True)
        *areas, pooled = np.array(
            [binormal(auc, p).areas()["average_precision"] for p in distinct]
        )[which]
        by_class = {
            "precision": right / said,
            "recall": np.full(count, accuracy),
            "f1": 2 * right / (said + self.shares),
            "average_precision": np.array(areas),
            "roc_auc": np.full(count, auc),
        }
        values = {"accuracy": accuracy, "mcc": (accuracy - said @ self.shares) / spread}
        values |= {"micro_average_precision": pooled, "micro_roc_auc": auc}
        for name, each in by_class.items():
            values |= {f"macro_{name}": each.mean(), f"weighted_{name}": each @ self.shares}
        return values


@dataclass(frozen=True)
class Digits:
    """A real forest's held-out answers on ten classes, as the population."""

    truth: np.ndarray
    score: np.ndarray

    @classmethod
    def load(cls):
        if not REAL_SCORES.exists():
            return None
        with np.load(REAL_SCORES) as data:
            return cls(data["digits_truth"], data["digits_forest"])

    def draw(self, rows, rng, *, scores):
        drawn = rng.integers(len(self.truth), size=rows)
        return Predictions(truth=self.truth[drawn], score=self.score[drawn], classes=range(10))

    def values(self):
        from sklearn import metrics

        pair, one_hot = (self.truth, self.score.argmax(axis=1)), np.eye(10)[self.truth]
        values = {
            "accuracy": metrics.accuracy_score(*pair),
            "mcc": metrics.matthews_corrcoef(*pair),
        }
        for kind in ("macro", "weighted", "micro"):
            for name in ("precision", "recall", "f1", "average_precision", "roc_auc"):
                given = pair if name in ("precision", "recall", "f1") else (one_hot, self.score)
                values[f"{kind}_{name}"] = getattr(metrics, f"{name}_score")(*given, average=kind)
        return values
