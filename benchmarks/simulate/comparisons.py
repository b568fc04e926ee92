"""How often a comparison cries wolf, and how often the gate catches a real drop."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

import cutline

GAP = 2.0
THRESHOLD = GAP - ndtri(0.85)
"""Where recall is 0.85."""


class Gate(NamedTuple):
    sizes: list[int]
    """The rows in each slice, half of them positive."""
    metric: str = "recall"
    max_drop: float = 0.0
    correlation: float = 0.8
    drop: float = 0.0
    """How far recall really falls, in the first slice."""
    effort: float = 0.5


GATES = {
    "Equal models, no slices": Gate([400]),
    "Equal models, 12 slices of 200 positives": Gate([400] * 12),
    "Equal models, 300 slices of 1 to 30 positives": Gate([*range(2, 62)] * 5, correlation=0),
    "The same, on precision": Gate([*range(2, 62)] * 5, "precision", correlation=0),
    "The same, on F1": Gate([*range(2, 62)] * 5, "f1", correlation=0),
    "The same, on ROC AUC": Gate([*range(2, 62)] * 5, "roc_auc", correlation=0),
    "The same, on average precision": Gate([*range(2, 62)] * 5, "average_precision", correlation=0),
    "Equal models, 10,000 slices of 10 positives": Gate([20] * 10_000, correlation=0, effort=0.05),
    "Recall down 15 points in one of 12 slices of 200 positives": Gate(
        [400] * 12, max_drop=0.02, drop=0.15
    ),
    "The same, with less alike models (correlation 0.5)": Gate(
        [400] * 12, max_drop=0.02, correlation=0.5, drop=0.15
    ),
}


def two_models(truth, correlation, rng, shift=0.0, **declared):
    first, other = rng.normal(size=(2, len(truth)))
    second = correlation * first + np.sqrt(1 - correlation**2) * other
    return [
        cutline.Predictions(truth=truth, score=noise + truth * (GAP - lower), **declared)
        for noise, lower in ((first, 0), (second, shift))
    ]


def failure_rate(gate, draws, seed=0):
    rng = np.random.default_rng(seed)
    group = np.repeat(np.arange(len(gate.sizes)), gate.sizes)
    truth = np.arange(len(group)) % 2 == 0
    shift = (group == 0) * (ndtri(0.85) - ndtri(0.85 - gate.drop))
    options = {"threshold": THRESHOLD, "metric": gate.metric, "max_drop": gate.max_drop}
    by = group if len(gate.sizes) > 1 else None
    models = (two_models(truth, gate.correlation, rng, shift) for _ in range(draws))
    return np.mean(
        [cutline.compare(*two, by=by, **options).gate.status == "fail" for two in models]
    )


def false_alarms(positives, prevalence, draws, seed=0):
    """For each metric, how often two equally good models differ at p < 0.05."""
    rng, alarms = np.random.default_rng(seed), defaultdict(list)
    truth = np.arange(round(positives / prevalence)) < positives
    for _ in range(draws):
        comparison = cutline.compare(*two_models(truth, 0.5, rng), threshold=THRESHOLD)
        for name, difference in comparison.differences.items():
            alarms[name].append(difference.p_value < 0.05)
    return {name: float(np.mean(found)) for name, found in alarms.items()}
