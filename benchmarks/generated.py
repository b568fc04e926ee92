"""Seeded rows for the benchmarks, in any size and in several shapes."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from cutline import Predictions

MILLION = 1_000_000
SHAPES = {
    "plain": {},
    "ties": {"decimals": 2},
    "rare": {"prevalence": 0.005},
    "common": {"prevalence": 0.95},
    "groups": {"groups": 300},
    "weights": {"roles": ("weight",)},
    "units": {"roles": ("unit",)},
}


def scored(rows, prevalence=0.3):
    rng = np.random.default_rng(rows)
    truth = (rng.random(rows) < prevalence).astype(np.int64)
    return truth, 1 / (1 + np.exp(1 - 2 * truth - rng.normal(size=rows)))


def class_scores(rows, classes):
    """Softmax outputs in float32, right on about three rows in four."""
    rng = np.random.default_rng(classes)
    truth, logits = rng.integers(0, classes, rows), rng.standard_normal((rows, classes), np.float32)
    logits[np.arange(rows), truth] += 0.9 + np.sqrt(1.5 * np.log(classes))
    score = np.exp(2 * logits)
    return truth, score / score.sum(axis=1, keepdims=True)


@dataclass
class Generated:
    rows: int
    prevalence: float = 0.3
    decimals: int = 17
    groups: int = 10
    roles: tuple[str, ...] = ()
    """Which of "weight" and "unit" every model declares."""

    def __post_init__(self):
        rng, rows = np.random.default_rng(1), self.rows
        self.truth, score = scored(rows, self.prevalence)
        self.truth[:4] = 0, 0, 1, 1
        rival = score / (score + (1 - score) * np.exp(rng.normal(size=rows) / 2))
        self.score, self.rival = score.round(self.decimals), rival.round(self.decimals)
        self.weight, self.unit = rng.lognormal(size=rows), rng.integers(rows // 5, size=rows)
        self.group = rng.integers(min(self.groups, rows // 50), size=rows)
        self.many = rng.integers(min(10_000, rows // 20), size=rows)

    def model(self, source=None, *, every=1, **roles):
        """Of `score` by default. With several scores to a row, `every` is their number."""
        if not roles.keys() & {"score", "predicted"}:
            roles["score"] = self.score
        declared = {role: getattr(self, role)[::every] for role in self.roles}
        return Predictions(source, **{"truth": self.truth} | declared | roles)

    @cached_property
    def frame(self):
        rng = np.random.default_rng(2)
        seconds = rng.integers(365 * 86_400, size=self.rows)
        columns = {"country": self.group, "amount": rng.lognormal(size=self.rows)}
        columns["time"] = np.datetime64("2024-01-01T00:00:00") + seconds
        columns |= {f"c{at}": rng.integers(5, size=self.rows, dtype=np.int8) for at in range(7)}
        return pd.DataFrame(columns)

    @cached_property
    def classes(self):
        """The truth and ten scores, for a tenth of the rows."""
        truth, score = class_scores(self.rows // 10, 10)
        return truth, score.round(2) if self.decimals == 2 else score

    def of_classes(self, scale=np.asarray):
        truth, score = self.classes
        return self.model(truth=truth, score=scale(score), classes=range(10), every=10)
