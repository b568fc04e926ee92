"""What 1,000 labels from `sample` give, on a million real scores of which 1% are positive.

Each setting has one pool of rows and the strata that `sample` makes of it. The pool's own values
are the truth, and come from scikit-learn.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import ndtr
from sklearn import metrics

from benchmarks.simulate.populations import Population, binormal, present, real
from cutline import Predictions, choose, compare, evaluate
from cutline.analysis.design.pilot import Aim, Pilot
from cutline.analysis.design.stratification import Stratification
from cutline.formulas.names import lookup
from cutline.summaries.parts import InMemory

ROWS, LABELS, PREVALENCE = 1_000_000, 1000, 0.01
SHARES = {"precision": (1, 1, 0), "recall": (1, 0, 1), "f1": (2, 1, 1)}
"""What a true positive, a false positive and a false negative count for."""


class Setting(NamedTuple):
    population: Population | None
    guide: str | None = None
    aimed: bool = True
    """Whether `sample` is told the threshold."""
    moved: float = 1.0
    """How many times as many rows are flagged when the labels are evaluated."""
    labelled: int = LABELS


class Pool:
    def __init__(self, setting, rival=None):
        population, rng = setting.population, np.random.default_rng(0)
        self.truth = rng.random(ROWS) < PREVALENCE
        noise = rng.normal(size=(3, ROWS))
        self.scores = [population.scores(self.truth, ndtr(noise[0]))]
        if rival is not None:
            # It shares most of the errors, and ranks the positives lower by so many deviates.
            self.scores += [
                population.scores(
                    self.truth, ndtr(0.9 * noise[0] + 0.19**0.5 * noise[1] - rival * self.truth)
                )
            ]
        aimed_at = population.best_threshold()
        flagged = (self.scores[0] >= aimed_at).mean() * setting.moved
        self.threshold = (
            aimed_at if setting.moved == 1 else np.quantile(self.scores[0], 1 - flagged)
        )
        columns = self.scores + ([self._guide(setting.guide, noise[2])] if setting.guide else [])
        thresholds = [aimed_at] * len(self.scores) * setting.aimed
        aim = Aim(lookup("f1" if thresholds else "average_precision"), len(self.scores), thresholds)
        pilot = Pilot.of(InMemory([columns]), aim, None)
        design = Stratification.of(pilot, aim, LABELS)
        stratum = design.stratum_of(columns)
        self.members = [np.flatnonzero(stratum == code) for code in np.unique(stratum)]
        labels = design.allocation(
            pilot, sizes := np.bincount(stratum, None, design.strata), LABELS
        )
        self.labels = np.ceil(labels[sizes > 0] * setting.labelled / LABELS).astype(int)
        self.stratum = np.arange(len(self.labels)).repeat(self.labels)
        self.stratum_rows = sizes[sizes > 0][self.stratum]
        self.weight = self.stratum_rows / self.labels[self.stratum]

    def _guide(self, kind, noise):
        if kind == "verdict":  # Says yes to 90% of the positives, and to 2% of the rest.
            return 1.0 * (ndtr(noise) < np.where(self.truth, 0.9, 0.02))
        if kind == "blind":  # Strong, but sure that a tenth of the positives are negative.
            return noise + 3.5 * self.truth * np.where(np.arange(ROWS) % 10, 1, -1)
        return noise + {"strong": 3.5, "useless": 0, "reversed": -3.5}[kind] * self.truth

    def draws(self, count):
        rng = np.random.default_rng(1)
        for _ in range(count):
            each = zip(self.members, self.labels, strict=True)
            yield np.concatenate([rng.choice(own, n, replace=False) for own, n in each])

    def predictions(self, rows, model=0, *, strata=True):
        design = {"stratum": self.stratum, "stratum_rows": self.stratum_rows}
        design = design if strata else {"weight": self.weight}
        return Predictions(truth=self.truth[rows], score=self.scores[model][rows], **design)

    def values(self, model=0):
        score, counts = self.scores[model], self.cells(slice(None), model).sum(axis=1)
        found = {name: share(name, counts) for name in SHARES}
        return found | {
            "average_precision": metrics.average_precision_score(self.truth, score),
            "roc_auc": metrics.roc_auc_score(self.truth, score),
        }

    def cells(self, rows, model=0):
        truth, flagged = self.truth[rows], self.scores[model][rows] >= self.threshold
        return np.array([truth & flagged, ~truth & flagged, truth & ~flagged])


def share(name, counts):
    with np.errstate(invalid="ignore"):
        return SHARES[name][0] * counts[0] / (np.array(SHARES[name]) @ counts)


def savings(pool, draws):
    """How many times as many uniform labels give the same mean squared error."""
    cells, rng = pool.cells(slice(None)).mean(axis=1), np.random.default_rng(2)
    counts = 0
    for rows, labels in zip(pool.members, pool.labels, strict=True):
        own = pool.cells(rows).sum(axis=1)
        drawn = rng.multivariate_hypergeometric([*own, len(rows) - own.sum()], labels, draws)
        counts += drawn.T[:3] * len(rows) / labels
    found = {}
    for name in SHARES:
        value, needed = share(name, cells), 50_000
        for _ in range(3):
            uniform = rng.multinomial(needed, [*cells, 1 - cells.sum()], 50_000).T[:3]
            errors = [np.nanmean((share(name, each) - value) ** 2) for each in (uniform, counts)]
            needed = round(needed * errors[0] / errors[1])
        found[name] = needed / pool.labels.sum()
    return found


def intervals(pool, draws, *, strata=True):
    """Each metric's coverage and mean width."""
    true = pool.values()
    reports = (
        evaluate(pool.predictions(rows, strata=strata), threshold=pool.threshold)
        for rows in pool.draws(draws)
    )
    ends = np.array([[(each[name].low, each[name].high) for name in true] for each in reports])
    (low, high), values = ends.transpose(2, 0, 1), np.array([*true.values()])
    covered, widths = ((low <= values) & (values <= high)).mean(axis=0), (high - low).mean(axis=0)
    return dict(zip(true, covered, strict=True)), dict(zip(true, widths, strict=True))


def row(name, draws):
    pool = Pool(SETTINGS[name])
    (covered, widths), saved = intervals(pool, draws // 4), savings(pool, 20 * draws)
    by_weights = intervals(pool, draws // 100, strata=False)[1]
    return [
        name,
        " / ".join(f"{covered[metric]:.1%}" for metric in SHARES),
        f"{min(covered['average_precision'], covered['roc_auc']):.1%}",
        " / ".join(f"{saved[metric]:.{saved[metric] < 20:d}f}" for metric in SHARES),
        *(" / ".join(f"{each[metric]:.2f}" for metric in SHARES) for each in (widths, by_weights)),
    ]


def guarantee(pool, metric, target, draws):
    """How often a certified threshold misses, how often there is one, and the recall it keeps."""
    order = pool.scores[0].argsort()
    ranked, hits = pool.scores[0][order], pool.truth[order][::-1].cumsum()[::-1]
    found = []
    for rows in pool.draws(draws):
        cut = choose(pool.predictions(rows), require=f"{metric} >= {target}")
        first = ranked.searchsorted(cut.threshold) if cut else 0
        true = {"precision": hits[first] / (ROWS - first), "recall": hits[first] / hits[0]}
        found.append([true[metric] < target, True, true["recall"]] if cut else [0, 0, 0])
    return np.mean(found, axis=0)


def guarantee_row(case, draws):
    name, metric, target = case
    pool = Pool(SETTINGS[name])
    missed, certified, recall = guarantee(pool, metric, target, draws // 5)
    shares = f"{missed:.1%}", f"{certified:.0%}", f"{recall:.2f}"
    return [f"{metric} >= {target}", name, *shares]


def differences(pool, draws):
    """Each difference's coverage and mean width."""
    old, new = pool.values(0), pool.values(1)
    true = np.array([new[name] - old[name] for name in old])
    found = []
    for rows in pool.draws(draws):
        both = (pool.predictions(rows, model) for model in (0, 1))
        result = compare(*both, threshold=pool.threshold)
        found.append([(result[name].low, result[name].high) for name in old])
    low, high = np.transpose(found, (2, 0, 1))
    covered, widths = ((low <= true) & (true <= high)).mean(axis=0), (high - low).mean(axis=0)
    return dict(zip(old, covered, strict=True)), dict(zip(old, widths, strict=True))


def pair_row(case, draws):
    name, worse_by = case
    pool = Pool(SETTINGS[name], worse_by)
    covered, widths = differences(pool, draws // 8)
    areas = min(covered.pop("average_precision"), covered.pop("roc_auc"))
    shares = (f"{each:.1%}" for each in (min(covered.values()), areas))
    drop = pool.values(1)["f1"] - pool.values(0)["f1"]
    spans = (f"{widths[metric]:.3f}" for metric in ("f1", "average_precision"))
    return [name, f"{drop:+.3f}", *shares, *spans]


CENSUS, SPAM = (real(name, PREVALENCE) for name in ("census_boosted", "spam_boosted"))
SETTINGS = present(
    {
        "Census, boosted trees": Setting(CENSUS),
        "Census, linear": Setting(real("census_linear", PREVALENCE)),
        "Census, naive Bayes": Setting(real("census_bayes", PREVALENCE, tied=True)),
        "Spam, boosted trees": Setting(SPAM),
        "Normal scores, AUC 0.98": Setting(binormal(0.98, PREVALENCE)),
        "Census, strong guide": Setting(CENSUS, "strong"),
        "Census, yes-or-no guide": Setting(CENSUS, "verdict"),
        "Census, useless guide": Setting(CENSUS, "useless"),
        "Census, reversed guide": Setting(CENSUS, "reversed"),
        "Spam, guide with a blind spot": Setting(SPAM, "blind"),
        "Census, stopped at 300 labels": Setting(CENSUS, labelled=300),
        "Census, no threshold given": Setting(CENSUS, aimed=False),
        "Census, strong guide, 30% more flagged": Setting(CENSUS, "strong", moved=1.3),
        "Census, strong guide, 8% more flagged": Setting(CENSUS, "strong", moved=1.08),
        "Spam, 10% more flagged": Setting(SPAM, moved=1.1),
    }
)
GUARANTEES = [
    case
    for case in [
        ("Census, boosted trees", "precision", 0.7),
        ("Census, boosted trees", "precision", 0.5),
        ("Census, boosted trees", "recall", 0.4),
        ("Census, strong guide", "precision", 0.7),
        ("Census, useless guide", "precision", 0.6),
        ("Census, no threshold given", "precision", 0.5),
        ("Normal scores, AUC 0.98", "precision", 0.8),
        ("Spam, guide with a blind spot", "recall", 0.5),
    ]
    if case[0] in SETTINGS
]
PAIRS = [
    (name, worse_by)
    for name in SETTINGS
    if name.endswith(("trees", "blind spot", "given"))
    for worse_by in (0, 0.4)
]
GUARANTEE_HEADER = ["Requirement", "Setting", "Misses", "Certified", "Recall kept"]
PAIR_HEADER = [
    "Setting",
    "Change in F1",
    "Worst count metric",
    "Worst area",
    "Width, F1",
    "Width, AP",
]
HEADER = ["Setting", "Coverage", "Of the areas", "Saving", "Width", "Width by weights alone"]
