"""How often a scan reports a slice in noise, and how often it finds a planted one.

Unless a setting says otherwise: 5,000 rows, half of them positive, ten columns of five values, and
10% errors.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from benchmarks.simulate.populations import REAL_SCORES
from cutline import Predictions, compare, evaluate


class Setting(NamedTuple):
    rows: int = 5000
    columns: int = 10
    values: int | None = 5
    """None for continuous numbers."""
    classes: tuple[float, ...] = (0.5, 0.5)
    errors: tuple[float, ...] = (0.1, 0.1)
    """By class."""
    shifting: bool = False
    """Whether the mix of classes goes by the first two columns."""
    sizes: Callable | None = None
    """Draws the rows in each unit. Half of the columns then describe the unit."""
    spread: float = 0.3
    """The correlation of errors within a unit."""
    design: str = ""
    scores: str = ""
    """A real model's, with the columns dealt out at random."""
    churn: float | None = None
    """For a comparison: the share of rows whose errors the candidate draws afresh."""
    worse: float = 1.0
    """How many times as often it errs on those."""
    planted: float = 0.0
    """The error rate where the first two columns are 0."""
    tenth: bool = False
    """Whether that is a tenth of the rows, in place of 4%."""


def fives(rng, rows):
    return np.full(rows, 5)


def heavy_tailed(rng, rows):
    return np.minimum(rng.pareto(1.0, rows) + 1, 500).astype(int)


def large(rng, rows):
    return np.full(rows, 100)


RARE = {"classes": (0.98, 0.02), "errors": (0.005, 0.3)}
SHIFTING = {"classes": (0.8, 0.2), "errors": (0.03, 0.4), "shifting": True}
MANY = {"classes": (0.1,) * 10, "errors": tuple(np.linspace(0.02, 0.4, 10)), "shifting": True}
NOISE = {
    "Plain rows": Setting(),
    "300 rows": Setting(300),
    "One column": Setting(columns=1),
    "Continuous columns": Setting(values=None, columns=5),
    "2% positives, 0.5% false alarms": Setting(**RARE),
    "Half of the answers wrong, columns of two values": Setting(values=2, errors=(0.5, 0.5)),
    "Prevalence from 1% to 85% by slice": Setting(**SHIFTING),
    "Ten classes whose mix differs by slice": Setting(**MANY),
    "Fifty classes whose mix differs by slice": Setting(
        classes=(0.02,) * 50, errors=tuple(np.linspace(0.02, 0.6, 50)), shifting=True
    ),
    "Census scores": Setting(scores="census_boosted"),
    "Lognormal weights, σ 1.5": Setting(design="lognormal"),
    "Weights by a column, up to 81 to 1": Setting(design="by column"),
    "Right answers sampled at 1 in 20": Setting(50_000, design="by outcome"),
    "Negatives sampled at 1 in 20, prevalence by slice": Setting(
        20_000, **SHIFTING, design="by class"
    ),
    "Units of 5 rows": Setting(sizes=fives),
    "Units of 1 to 500 rows": Setting(sizes=heavy_tailed),
    "50 units of 100 rows": Setting(sizes=large),
    "Units all right or all wrong, columns of two values": Setting(
        values=2, sizes=fives, spread=0.99
    ),
    "Units of 1 to 500 rows, weights, prevalence by slice": Setting(
        **SHIFTING, sizes=heavy_tailed, design="lognormal"
    ),
    "`compare`: equal models": Setting(churn=0.5),
    "`compare`: a candidate worse everywhere": Setting(churn=0.5, worse=2),
    "`compare`: equal models, lognormal weights": Setting(churn=0.5, design="lognormal"),
    "`compare`: equal models, units of 1 to 500 rows": Setting(churn=0.5, sizes=heavy_tailed),
}
PLANTED = {
    "20% errors in one pair of values": Setting(planted=0.2),
    "25% errors": Setting(planted=0.25),
    "30% errors": Setting(planted=0.3),
    "40% errors, ten classes": Setting(**MANY | {"shifting": False}, planted=0.4),
    "50% errors, lognormal weights": Setting(planted=0.5, design="lognormal"),
    "30% errors, units of 5 rows": Setting(planted=0.3, sizes=fives),
    "`compare`: 30% errors for the candidate": Setting(planted=0.3, churn=0.5),
}
REACHES = [
    "Plain rows",
    "Lognormal weights, σ 1.5",
    "Units of 5 rows",
    "Units of 1 to 500 rows",
    "50 units of 100 rows",
    "`compare`: equal models",
]


def drawn(setting, rng, rates=None):
    """The models' predictions. `rates` has each class's error rate in the planted rows."""
    rows, unit = setting.rows, np.arange(setting.rows)
    if setting.sizes:
        unit = unit.repeat(setting.sizes(rng, rows))[:rows]
    cells = rng.random((setting.columns, rows))
    cells[:5] = cells[:5, unit]
    if setting.tenth:
        cells[1] = np.interp(cells[1], [0, 0.5, 1], [0, 0.2, 1])
    planted = (cells[:2] < 0.2).all(axis=0) & bool(setting.planted or setting.tenth)
    cells = (cells * setting.values).astype(int) if setting.values else cells

    slope = np.linspace(-1, 1, len(setting.classes))
    tilt = 0.4 * (cells[0] + cells[1] - 4) if setting.shifting else np.zeros(rows)
    odds = (np.exp(tilt[:, None] * slope) * setting.classes).cumsum(axis=1)
    truth = (odds < rng.random((rows, 1)) * odds[:, -1:]).sum(axis=1)

    def errs(rate):
        if setting.sizes:
            own = np.where(rng.random(rows) < setting.spread**0.5, unit, rows + np.arange(rows))
            return rng.random(2 * rows)[own] < rate
        return rng.random(rows) < rate

    usual = np.take(setting.errors, truth)
    rate = np.where(planted, setting.planted if rates is None else rates[truth], usual)
    if setting.churn is None:
        wrongs = [errs(rate)]
    else:
        old = errs(usual)
        new = np.where(rng.random(rows) < setting.churn, errs(usual * setting.worse), old)
        wrongs = [old, new | (rng.random(rows) < (rate - usual) / (1 - usual))]
    table = {f"c{at}": column for at, column in enumerate(cells)}
    declared = {"truth": truth} | ({"unit": unit} if setting.sizes else {})
    outputs = [{"predicted": (truth + wrong) % len(setting.classes)} for wrong in wrongs]
    if setting.scores:
        picked = rng.integers(len(REAL[setting.scores]), size=rows)
        declared["truth"], outputs = (
            REAL["census_truth"][picked],
            [{"score": REAL[setting.scores][picked]}],
        )
    kept = np.ones(rows, bool)
    if setting.design == "lognormal":
        declared["weight"] = rng.lognormal(0, 1.5, rows)
    elif setting.design == "by column":
        declared["weight"] = 3.0 ** cells[0]
    elif setting.design:
        declared["weight"] = np.where(wrongs[0] if setting.design == "by outcome" else truth, 1, 20)
        kept = rng.random(rows) < 1 / declared["weight"]
    table, declared, *outputs = (
        {name: column[kept] for name, column in each.items()}
        for each in (table, declared, *outputs)
    )
    return [Predictions(table, **declared, **output) for output in outputs]


REAL = dict(np.load(REAL_SCORES)) if REAL_SCORES.exists() else {}


def scanned(setting, rng, rates=None):
    models = drawn(setting, rng, rates)
    return (evaluate if len(models) == 1 else compare)(*models, scan=True)


def alarm_rate(setting, draws, seed=0):
    rng = np.random.default_rng(seed)
    return np.mean([bool(scanned(setting, rng).weak_spots) for _ in range(draws)])


def finding_rates(setting, draws, seed=0):
    """How often the planted pair comes first, and how often any other slice is reported."""
    rng, pair = np.random.default_rng(seed), {"c0": "0", "c1": "0"}
    found = [[spot.where for spot in scanned(setting, rng).weak_spots] for _ in range(draws)]
    return np.mean([(each[:1] == [pair], each not in ([], [pair])) for each in found], axis=0)


def power_at_reach(setting, draws, seed=0):
    """The miss rate that an empty scan says it would find, and how often it then does."""
    rng = np.random.default_rng(seed)
    said = (scanned(setting, rng).to_dict()["scan"]["could_miss"] for _ in range(20))
    rate = np.median([each[0]["detectable_error_rate"] or np.inf for each in said if each])
    if rate == np.inf:
        return None
    rates = np.array([setting.errors[0], rate + setting.errors[1] * bool(setting.churn)])
    weak = setting._replace(tenth=True)
    return rate, np.mean([bool(scanned(weak, rng, rates).weak_spots) for _ in range(draws)])


def noise_row(name, draws):
    setting = NOISE[name]
    if setting.scores and not REAL:
        return [name, "", "no data"]
    # Only plain rows come close to the limit.
    draws //= 5 if setting.design or setting.sizes or setting.churn else 2
    return [name, f"{draws:,}", f"{alarm_rate(setting, draws):.1%}"]


def planted_row(name, draws):
    # The mildest is found about half of the time, and it takes many draws to tell on which side.
    draws = draws * 4 if PLANTED[name].planted == 0.2 else draws // 10
    return [name, f"{draws:,}", *(f"{x:.1%}" for x in finding_rates(PLANTED[name], draws))]


def reach_row(name, draws):
    if (found := power_at_reach(NOISE[name], draws // 10)) is None:
        return [name, "", "says the rows are too few", ""]
    return [name, f"{draws // 10:,}", *(f"{share:.0%}" for share in found)]
