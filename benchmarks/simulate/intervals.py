"""How often intervals hold the true value."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

import cutline
from benchmarks.simulate.populations import Classes, Population, binormal, draw


class Binary(NamedTuple):
    population: Population
    positives: int
    design: str = "plain"
    confidence: float = 0.95
    effort: float = 1.0
    """The share of the usual number of draws."""

    def reports(self, draws, rng):
        threshold = self.population.best_threshold()
        truths = self.population.at(threshold) | self.population.areas()
        for _ in range(draws):
            rows = draw(self.population, self.positives, rng, self.design)
            yield cutline.evaluate(rows, threshold=threshold, confidence=self.confidence), truths


class Many(NamedTuple):
    classes: Classes
    rows: int
    scores: bool = False
    effort: float = 1.0

    def reports(self, draws, rng):
        truths = self.classes.values()
        for _ in range(draws):
            yield cutline.evaluate(self.classes.draw(self.rows, rng, scores=self.scores)), truths


def even(count, gap):
    return Classes(np.full(count, 1 / count), gap)


SCENARIOS = {
    "10 positives, AUC 0.75, balanced": Binary(binormal(0.75, 0.5), 10),
    "10 positives, AUC 0.9, 0.5% positive": Binary(binormal(0.9, 0.005), 10),
    "10 positives, AUC 0.98, 5% positive": Binary(binormal(0.98, 0.05), 10),
    "30 positives, AUC 0.75, 0.5% positive": Binary(binormal(0.75, 0.005), 30),
    "30 positives, AUC 0.9, 5% positive": Binary(binormal(0.9, 0.05), 30),
    "30 positives, AUC 0.999, balanced": Binary(binormal(0.999, 0.5), 30),
    "100 positives, AUC 0.999, 5% positive": Binary(binormal(0.999, 0.05), 100),
    "100 positives, 5 distinct scores": Binary(binormal(0.9, 0.1, cells=5), 100),
    "100 positives, noisy top scores": Binary(binormal(0.95, 0.1, noisy_top=0.01), 100),
    "1,000 positives, AUC 0.9, balanced": Binary(binormal(0.9, 0.5), 1000),
    "A million rows, 1% positive": Binary(binormal(0.9, 0.01), 10_000, effort=0.25),
    "30 positives, 1:20 negatives kept": Binary(binormal(0.9, 0.005), 30, "negatives_kept"),
    "300 positives, 1:20 negatives kept": Binary(binormal(0.98, 0.005), 300, "negatives_kept"),
    "100 positives, prevalence declared": Binary(binormal(0.95, 0.005), 100, "prevalence"),
    "30 positives, weights": Binary(binormal(0.9, 0.2), 30, "weights"),
    "300 positives, weights": Binary(binormal(0.9, 0.2), 300, "weights"),
    "30 positive units": Binary(binormal(0.9, 0.2), 30, "units"),
    "300 positive units": Binary(binormal(0.9, 0.2), 300, "units"),
    "100 positives, level 0.9": Binary(binormal(0.9, 0.1), 100, confidence=0.9),
    "100 positives, level 0.99": Binary(binormal(0.9, 0.1), 100, confidence=0.99),
    "3 classes, the rarest with 10 rows": Many(Classes(np.array([0.8, 0.18, 0.02]), 2), 500, True),
    "3 classes, the rarest with 30 rows, near-perfect": Many(
        Classes(np.array([0.8, 0.18, 0.02]), 3.5), 1500, True, 0.5
    ),
    "10 classes of 30 rows": Many(even(10, 2), 300, True, 0.5),
    "50 classes of 30 rows": Many(even(50, 2.5), 1500, True, 0.25),
    "150 classes of 10 rows": Many(even(150, 3), 1500),
    "150 classes of 30 rows": Many(even(150, 3), 4500, effort=0.5),
}


def coverage(scenario, draws, seed=0):
    """For each metric, the share of draws whose interval holds the truth, where it is defined."""
    covered = defaultdict(list)
    for report, truths in scenario.reports(draws, np.random.default_rng(seed)):
        for name, estimate in report.metrics.items():
            if name in truths and not estimate.reason:
                covered[name].append(estimate.low - 1e-9 <= truths[name] <= estimate.high + 1e-9)
    return {name: float(np.mean(hits)) for name, hits in covered.items()}


def width_against_delong(auc, prevalence, draws):
    """The mean width of the AUC interval at 3,000 positives, as a multiple of DeLong's."""
    reports = Binary(binormal(auc, prevalence), 3000).reports(draws, np.random.default_rng(0))
    found = [report["roc_auc"] for report, _ in reports]
    return np.mean([(e.high - e.low) / (2 * ndtri(0.975) * e.standard_error) for e in found])
