"""How often a gap's interval holds the truth, and how often a sound slice is called worse."""

from typing import NamedTuple

import numpy as np
from scipy.special import ndtr, ndtri

import cutline
from benchmarks.simulate.populations import Digits, Population, binormal, present, real, sample

HEADER = ["Setting", "Draws", "Recall", "F1", "Average precision", "ROC AUC", "False alarms"]
METRICS = ("recall", "f1", "average_precision", "roc_auc")
SHARES = np.array([50, 25, 12, 6, 4, 3]) / 100


class Alike(NamedTuple):
    """Six slices of one population, so that every true gap is 0."""

    population: Population
    positives: int
    design: str = "plain"
    by_unit: bool = False
    """Whether all of a unit's rows are in one slice."""
    compared: bool = False

    def draw(self, rng):
        truth, quantiles, declared = sample(self.population, self.positives, rng, self.design)
        site = rng.choice(len(SHARES), len(truth), p=SHARES)
        site = site[declared["unit"]] if self.by_unit else site
        each = [quantiles]
        if self.compared:
            each.append(ndtr(0.8 * ndtri(quantiles) + 0.6 * rng.normal(size=len(truth))))
        scores = (self.population.scores(truth, own) for own in each)
        return [cutline.Predictions(truth=truth, score=x, **declared) for x in scores], site

    def gaps(self, draws, rng):
        threshold = self.population.best_threshold()
        verb = cutline.compare if self.compared else cutline.evaluate
        for _ in range(draws):
            models, site = self.draw(rng)
            for metric in METRICS:
                yield metric, 0, verb(*models, threshold=threshold, by=site, metric=metric)


class Seesaw(Alike):
    """Each unit has a row in both of two slices, and the higher one scores, the lower the other."""

    def draw(self, rng):
        truth, quantiles, _ = sample(self.population, self.positives, rng)
        other = ndtr(-0.8 * ndtri(quantiles) + 0.6 * rng.normal(size=len(truth)))
        truth, (site, unit) = np.tile(truth, 2), np.indices((2, len(truth))).reshape(2, -1)
        score = self.population.scores(truth, np.r_[quantiles, other])
        return [cutline.Predictions(truth=truth, score=score, unit=unit)], site


class Unlike(NamedTuple):
    """A slice from one population, and two with some `times` its positives from another."""

    population: Population
    rest: Population
    positives: int
    design: str = "plain"
    times: int = 10

    def gaps(self, draws, rng):
        threshold, both = self.rest.best_threshold(), (self.population, self.rest)
        own, rest = (each.at(threshold) | each.areas() for each in both)
        for _ in range(draws):
            sizes = self.positives, self.times * self.positives
            drawn = [sample(x, n, rng, self.design) for x, n in zip(both, sizes, strict=True)]
            truths, _, declared = zip(*drawn, strict=True)
            site = np.arange(2).repeat([len(truth) for truth in truths])
            score = np.concatenate([x.scores(*y[:2]) for x, y in zip(both, drawn, strict=True)])
            roles = {key: np.concatenate([each[key] for each in declared]) for key in declared[0]}
            if "unit" in roles:
                roles["unit"] = 2 * roles["unit"] + site
            site *= rng.integers(1, 3, len(site))
            model = cutline.Predictions(truth=np.concatenate(truths), score=score, **roles)
            for metric in METRICS:
                report = cutline.evaluate(model, threshold=threshold, by=site, metric=metric)
                yield metric, own[metric] - rest[metric], report


class ManyClasses(NamedTuple):
    digits: Digits
    rows: int

    def gaps(self, draws, rng):
        for _ in range(draws):
            drawn = rng.integers(len(self.digits.truth), size=self.rows)
            said = self.digits.score[drawn].argmax(axis=1)
            model = cutline.Predictions(truth=self.digits.truth[drawn], predicted=said)
            site = rng.choice(len(SHARES), self.rows, p=SHARES)
            for metric in METRICS[:2]:
                yield metric, 0, cutline.evaluate(model, by=site, metric=f"macro_{metric}")


CENSUS, SPAM = real("census_boosted"), real("spam_boosted")
SETTINGS = present(
    {
        "Census, 300 positives": Alike(CENSUS, 300),
        "Spam, 1,000 positives": Alike(SPAM, 1000),
        "5 distinct scores, 300 positives": Alike(binormal(0.9, 0.1, cells=5), 300),
        "Census, heavy weights": Alike(CENSUS, 1000, "heavy weights"),
        "Census, the heavy rows harder": Alike(CENSUS, 1000, "hard weights"),
        "Census, customers across slices": Alike(CENSUS, 120, "customers"),
        "Census, customers within slices": Alike(CENSUS, 120, "customers", by_unit=True),
        "Spam, units across slices, the large ones harder": Alike(SPAM, 100, "hard units"),
        "Census, units that do well in one slice do badly in the other": Seesaw(CENSUS, 300),
        "AUC 0.75 with 30 positives, against 0.95": Unlike(
            binormal(0.75, 0.2), binormal(0.95, 0.2), 30
        ),
        "AUC 0.99 with 50 positives, against 0.75 with 100": Unlike(
            binormal(0.99, 0.2), binormal(0.75, 0.2), 50, times=2
        ),
        "Census at 5% positive with 50 positives, against 24%": Unlike(
            real("census_boosted", 0.05), CENSUS, 50
        ),
        "The same, with weights": Unlike(real("census_boosted", 0.05), CENSUS, 50, "weights"),
        "The same, with units": Unlike(real("census_boosted", 0.05), CENSUS, 50, "units"),
        "Digits, 3,000 rows, macro averages": ManyClasses(Digits.load(), 3000),
        "Two equal models, census, 600 positives": Alike(CENSUS, 600, compared=True),
        "The same, with units across slices": Alike(CENSUS, 200, "units", compared=True),
    }
)


def outcomes(setting, draws, seed=0):
    """For each metric: the coverage of all the gaps, and how often any is wrongly surely worse."""
    covered, alarms = {}, {}
    for metric, truth, result in setting.gaps(draws, np.random.default_rng(seed)):
        slices = result.slices["slice"]
        gaps = [slices[0].gap] if truth else [each.gap for each in slices.values()]
        holds = [x.low - 1e-9 <= truth <= x.high + 1e-9 for x in gaps if not np.isnan(x.low)]
        covered.setdefault(metric, []).extend(holds)
        if not truth:
            alarms.setdefault(metric, []).append(any(gap.surely_worse for gap in gaps))
    return [
        {metric: np.mean(each) for metric, each in found.items()} for found in (covered, alarms)
    ]


def row(name, draws):
    covered, alarms = outcomes(SETTINGS[name], draws // 4)
    shares = [*(covered.get(metric) for metric in METRICS), max(alarms.values(), default=None)]
    return [name, f"{draws // 4:,}", *("" if x is None else f"{x:.1%}" for x in shares)]
