"""How often one PR curve is said to lead another."""

from typing import NamedTuple

import numpy as np

import cutline
from benchmarks.simulate.populations import Population, binormal, present, real, sample


class Setting(NamedTuple):
    baseline: Population
    positives: int
    design: str = "plain"
    candidate: Population | None = None
    """By default just as good. The two share none of their noise, which is the hardest case."""


_CENSUS, _NORMAL, _NOISE = real("census_boosted"), binormal(0.9, 0.3), binormal(0.5, 0.3)
HEADER = ["Setting", "Draws", "A leader is named"]
SETTINGS = present(
    {
        "Equal, 300 positives": Setting(_NORMAL, 300),
        "Equal, 50,000 positives": Setting(_NORMAL, 50_000),
        "Equal, 5 distinct scores, 300 positives": Setting(binormal(0.9, 0.3, cells=5), 300),
        "The same, 10,000 positives": Setting(binormal(0.9, 0.3, cells=5), 10_000),
        "Equal, census, 3,000 positives": Setting(_CENSUS, 3000),
        "The same, in 10 distinct scores": Setting(_CENSUS and _CENSUS.coarse(10), 3000),
        "Equal, census, heavy weights": Setting(_CENSUS, 3000, "heavy weights"),
        "Equal, census, 1,000 positive units": Setting(_CENSUS, 1000, "units"),
        "Noise against one constant score, 600 positives": Setting(
            _NOISE.coarse(1), 600, candidate=_NOISE
        ),
        "The same, 30,000 positives": Setting(_NOISE.coarse(1), 30_000, candidate=_NOISE),
        "AUC 0.9 against 0.85, 1,000 positives": Setting(
            _NORMAL, 1000, candidate=binormal(0.85, 0.3)
        ),
        "Census, boosted against linear": Setting(_CENSUS, 3000, candidate=real("census_linear")),
    }
)


def leaders(setting, draws, seed=0):
    rng, named = np.random.default_rng(seed), 0
    populations = setting.baseline, setting.candidate or setting.baseline
    for _ in range(draws):
        truth, first, declared = sample(setting.baseline, setting.positives, rng, setting.design)
        second = rng.random(len(truth))
        models = (
            cutline.Predictions(truth=truth, score=each.scores(truth, quantiles), **declared)
            for each, quantiles in zip(populations, (first, second), strict=True)
        )
        named += cutline.compare(*models, threshold=0).curves.leader is not None
    return named / draws


def row(name, draws):
    return [name, f"{draws // 4:,}", f"{leaders(SETTINGS[name], draws // 4):.1%}"]
