"""How often cuts by group, for each group and with review miss, and what they cost."""

import warnings
from functools import partial
from importlib.util import find_spec
from typing import NamedTuple

import numpy as np

import cutline
from benchmarks.simulate.populations import REAL_SCORES, present, real, sample

BOTH = ("precision >= 0.9", "recall >= 0.95")
_MAPIE_METHODS = ("bonferroni_holm", "fixed_sequence")


def _misses(require, true):
    return any(
        true[name] < float(target) if relation == ">=" else true[name] > float(target)
        for name, relation, target in map(str.split, require)
    )


def _percentages(outcomes):
    return [f"{mean:.1%}" for mean in np.mean(outcomes, axis=0)]


class Groups(NamedTuple):
    populations: list
    rows: int
    option: str
    require: tuple[str, ...] = ()
    design: str = "plain"
    budget: float | None = None
    effort: float = 1.0

    @property
    def shares(self):
        """The second group is half as large as the first, the third a third, and so on."""
        sizes = 1 / np.arange(1, len(self.populations) + 1)
        return sizes / sizes.sum()

    def draw(self, rng):
        parts = []
        for number, rows in enumerate(rng.multinomial(self.rows, self.shares)):
            own = self.populations[number]
            truth, quantiles, declared = sample(own, rows * own.prevalence, rng, self.design)
            declared |= {x: declared[x] + number * self.rows for x in {"unit"} & {*declared}}
            columns = {"truth": truth, "score": own.scores(truth, quantiles)}
            parts.append(columns | declared | {"group": np.full(len(truth), number)})
        whole = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
        return whole.pop("group"), cutline.Predictions(**whole)

    def judged(self, cut):
        """Whether it was refused, whether any promise is missed, and its recall and specificity."""
        if not cut:
            return True, False, 0.0
        pool = cut.to_dict().get("pool", {"groups": []}) if self.option == "per" else {"groups": []}
        cells = []
        for number, (own, share) in enumerate(zip(self.populations, self.shares, strict=True)):
            true = own.at(cut.threshold[str(number)] if self.option == "per" else cut.threshold)
            cells.append(share * np.array([true["recall"], true["fpr"], 1, 1]))
            cells[-1] *= [own.prevalence, 1 - own.prevalence] * 2
        cells, is_pooled = (
            np.array(cells),
            np.isin(np.arange(len(cells)).astype(str), pool["groups"]),
        )
        promised = [
            *cells[~is_pooled],
            *[cells[is_pooled].sum(axis=0)] * pool.get("covered", False),
        ]
        whole = _metrics(*cells.sum(axis=0))
        missed = any(_misses(self.require, _metrics(*each)) for each in promised)
        kept = "specificity" if cut.goal.objective == "fewest_false_alarms" else "recall"
        return False, missed or whole["flagged"] > (self.budget or 1), whole[kept]


def _metrics(tp, fp, positives, negatives):
    return {
        "precision": tp / max(tp + fp, 1e-300),
        "recall": tp / positives,
        "fpr": fp / negatives,
        "specificity": 1 - fp / negatives,
        "flagged": (tp + fp) / (positives + negatives),
    }


def _census(count, models=("boosted", "linear")):
    """Groups that differ in their model and in their share of positives."""
    rates = np.resize([0.24, 0.15, 0.35], count)
    found = [
        real(f"census_{x}", rate) for x, rate in zip(np.resize(models, count), rates, strict=True)
    ]
    return None if found[0] is None else found


_RECALL, _PRECISION = ("recall >= 0.9",), ("precision >= 0.8",)
_SAME_MODEL, _FOUR, _THIRTY = _census(4, ["boosted"]), _census(4), _census(30)
_TIED = _FOUR and [
    real("census_boosted", rate, tied=True).coarse(40) for rate in (0.24, 0.15, 0.35)
]
GROUPS = present(
    {
        "`by`, 4 groups": Groups(_FOUR, 6000, "by", _RECALL),
        "`by`, 4 groups, one harder": Groups(
            _census(4, ["boosted", "boosted", "boosted", "linear"]), 6000, "by", _RECALL
        ),
        "`by`, 4 groups, one model": Groups(_SAME_MODEL, 6000, "by", _PRECISION),
        "`by`, 4 groups, weights": Groups(_FOUR, 6000, "by", _RECALL, "weights"),
        "`per`, 4 groups": Groups(_FOUR, 6000, "per", _RECALL),
        "`per`, 4 groups, one model": Groups(_SAME_MODEL, 6000, "per", _PRECISION),
        "`per`, 30 groups, most pooled": Groups(_THIRTY, 6000, "per", _RECALL, effort=0.6),
        "`per`, 30 groups, many failing": Groups(_THIRTY, 10_000, "per", _PRECISION, effort=0.5),
        "`per`, 4 groups, heavy rows harder": Groups(
            _FOUR, 12_000, "per", ("recall >= 0.6",), "hard weights", effort=0.6
        ),
        "`per`, 4 groups, units": Groups(_FOUR, 2000, "per", _RECALL, "units", effort=0.6),
        "`per`, 4 groups, a budget": Groups(_FOUR, 3000, "per", budget=0.1, effort=0.5),
        "`per`, 30 groups, a budget": Groups(_THIRTY, 3000, "per", budget=0.1, effort=0.2),
        "`per`, 3 groups, 40 distinct scores, a budget": Groups(
            _TIED, 3000, "per", budget=0.1, effort=0.5
        ),
        "`per`, 4 groups, customers, a budget": Groups(
            _FOUR, 1500, "per", (), "customers", 0.3, effort=0.3
        ),
    }
)
GROUPS_HEADER = ["Promise", "Setting", "Draws", "Refused", "Any missed", "Kept"]


def group_outcomes(setting, draws, seed=0):
    rng, found = np.random.default_rng(seed), []
    for _ in range(draws):
        groups, rows = setting.draw(rng)
        options = {setting.option: groups, "budget": setting.budget}
        found.append(setting.judged(cutline.choose(rows, require=setting.require, **options)))
    return found


def groups_row(name, draws):
    setting = GROUPS[name]
    draws = round(draws * setting.effort / 2)
    promise = ", ".join(setting.require) or f"flagged <= {setting.budget}"
    shown = _percentages(group_outcomes(setting, draws))
    return [promise, name, f"{draws:,}", *shown]


class Band(NamedTuple):
    population: object
    rows: int
    require: tuple[str, ...] = BOTH
    design: str = "plain"
    budget: float | None = None
    model: str = ""
    """Whose probabilities MAPIE is given, if it is run."""

    def draw(self, rng):
        own = self.population
        truth, quantiles, declared = sample(own, self.rows * own.prevalence, rng, self.design)
        return cutline.Predictions(truth=truth, score=own.scores(truth, quantiles), **declared)

    def choose(self, rows):
        cut = cutline.choose(rows, require=self.require, budget=self.budget, review=True)
        return cut and (cut.threshold["review"], cut.threshold["flag"])

    def judged(self, band):
        lower, upper = (self.population.at(end) for end in band)
        true = upper | {name: lower[name] for name in ("recall", "npv")}
        reviewed = lower["flagged"] - upper["flagged"]
        return _misses(self.require, true) or reviewed > (self.budget or 1), reviewed

    def least(self):
        positives, negatives = self.population.positives, self.population.negatives
        tp, fp = positives[::-1].cumsum(), negatives[::-1].cumsum()
        fn, tn = tp[-1] - tp, fp[-1] - fp
        true = {"precision": tp / (tp + fp), "recall": tp / tp[-1], "specificity": tn / fp[-1]}
        true["npv"] = tn / np.maximum(tn + fn, 1e-300)
        upper, lower = (true[x] >= float(y) for x, _, y in map(str.split, self.require))
        return max((tp + fp)[lower].min() - (tp + fp)[upper].max(), 0)

    def mapie(self, rows, method):
        """One controller for each end, at half the risk, which beats one on a grid of pairs."""
        from mapie.risk_control import BinaryClassificationController

        with np.load(REAL_SCORES) as data:
            chances = np.unique(data[self.model]).astype(float)
        ends = []
        for name, _, target in map(str.split, self.require):
            controller = BinaryClassificationController(
                lambda p: np.column_stack([1 - p, p]),
                name,
                float(target),
                0.975,
                fwer_method=method,
            )
            found = controller.calibrate(chances[rows.score.astype(int)], rows.truth.astype(int))
            if not len(valid := found.valid_predict_params):
                return None
            ends.append(chances.searchsorted(valid.min() if name == "precision" else valid.max()))
        return min(ends), ends[0]


class Answers(NamedTuple):
    """A real model's scores for many classes, as the population."""

    scores: np.ndarray
    truth: np.ndarray
    rows: int
    require: tuple[str, ...]
    design: str = "plain"
    budget: float | None = None
    model: str = ""

    def draw(self, rng):
        drawn, declared = rng.integers(len(self.truth), size=self.rows), {}
        if self.design == "hard weights":
            # Wrong answers are sampled a third as often.
            rate = np.where(self.scores.argmax(axis=1) == self.truth, 3.0, 1.0)
            drawn = rng.choice(len(rate), self.rows, p=rate / rate.sum())
            declared = {"weight": rng.lognormal(0, 0.5, self.rows) / rate[drawn]}
        elif self.design == "units":
            # A unit is one row, up to nine times over.
            unit = np.arange(self.rows).repeat(rng.integers(1, 10, self.rows))
            drawn, declared = drawn[unit], {"unit": unit}
        roles = {"truth": self.truth[drawn], "score": self.scores[drawn]}
        return cutline.Predictions(**roles, classes=range(self.scores.shape[1]), **declared)

    def choose(self, rows):
        cut = cutline.choose(rows, require=self.require, budget=self.budget, review=True)
        return cut and (cut.threshold,)

    def judged(self, rule):
        answered = self.scores.max(axis=1) >= rule[0]
        right = (self.scores.argmax(axis=1) == self.truth)[answered]
        missed = _misses(self.require, {"accuracy": right.mean()})
        return missed or 1 - answered.mean() > (self.budget or 1), 1 - answered.mean()

    def least(self):
        each = (self.judged([threshold]) for threshold in np.unique(self.scores.max(axis=1)))
        return min(reviewed for missed, reviewed in each if not missed)

    def mapie(self, rows, method):
        from mapie.risk_control import BinaryRisk, MultiClassificationLTTController

        accuracy = BinaryRisk(np.equal, lambda _, said: said == said, higher_is_better=True)
        target, classes = float(self.require[0].split()[-1]), np.arange(self.scores.shape[1])
        controller = MultiClassificationLTTController(
            lambda scores: scores,
            [accuracy],
            [target],
            0.95,
            accuracy,
            classes=classes,
            fwer_method=method,
        )
        valid = controller.calibrate(rows.score, rows.truth).valid_predict_params
        return (valid.min(),) if len(valid) else None


def _digits():
    if not REAL_SCORES.exists():
        return None, None
    with np.load(REAL_SCORES) as data:
        return data["digits_forest"], data["digits_truth"]


def _jobs():
    """The run times of computing jobs in four classes, from tidymodels' hpc_cv."""
    if not (path := REAL_SCORES.with_name("hpc_cv.csv")).exists():
        return None, None
    cells = np.char.strip(np.loadtxt(path, str, delimiter=","), '"')
    return cells[1:, 3:7].astype(float), (cells[1:, 1:2] == cells[0, 3:7]).argmax(axis=1)


_CENSUS, _DIGITS, _JOBS = real("census_boosted"), _digits(), _jobs()
_BY_MAPIE = partial(real, tied=True)
_SURE = ("accuracy >= 0.98",)
REVIEWS = present(
    {
        "Census, 2,000 rows": Band(_BY_MAPIE("census_boosted"), 2000, model="census_boosted"),
        "Census, 10,000 rows": Band(_BY_MAPIE("census_boosted"), 10_000, model="census_boosted"),
        "Spam, 1,000 rows": Band(
            _BY_MAPIE("spam_boosted"),
            1000,
            ("precision >= 0.95", "recall >= 0.97"),
            model="spam_boosted",
        ),
        "Census, 3,000 rows": Band(_CENSUS, 3000, ("specificity >= 0.98", "npv >= 0.97")),
        "Census, weights": Band(_CENSUS, 5000, design="weights"),
        "Census, the heavy rows harder": Band(
            _CENSUS, 5000, ("precision >= 0.7", "recall >= 0.8"), "hard weights"
        ),
        "Census, units": Band(_CENSUS, 2000, design="units"),
        "Census, 2,000 rows, a budget": Band(_CENSUS, 2000, (), budget=0.1),
        "Census, 40 distinct scores": Band(_CENSUS and _CENSUS.coarse(40), 2000, (), budget=0.1),
        "Census, customers": Band(_CENSUS, 1000, (), "customers", 0.3),
        "Census, 2,000 rows, both": Band(_CENSUS, 2000, BOTH[:1], budget=0.2),
        "Digits, 500 rows": Answers(*_DIGITS, 500, _SURE, model="digits"),
        "Digits, 2,000 rows": Answers(*_DIGITS, 2000, _SURE, model="digits"),
        "Jobs, 1,000 rows": Answers(*_JOBS, 1000, ("accuracy >= 0.85",), model="jobs"),
        "Digits, errors sampled less": Answers(*_DIGITS, 3000, _SURE, "hard weights"),
        "Digits, units": Answers(*_DIGITS, 1500, _SURE, "units"),
        "Jobs, 1,000 rows, a budget": Answers(*_JOBS, 1000, (), budget=0.2),
    }
)
REVIEWS_HEADER = [
    "Promise",
    "Setting",
    "Draws",
    "Refused",
    "Any missed",
    "Reviewed",
    "Least possible",
]
AGAINST_MAPIE = [name for name, each in REVIEWS.items() if each.model and find_spec("mapie")]
MAPIE_HEADER = ["Promise", "Setting", "Draws", "cutline", "MAPIE", "MAPIE, fixed sequence"]


def review_outcomes(setting, draws, choose=None, seed=0):
    """Whether each draw was refused, whether it missed, and its share reviewed, if refused all."""
    rng = np.random.default_rng(seed)
    rules = ((choose or setting.choose)(setting.draw(rng)) for _ in range(draws))
    return np.array([(False, *setting.judged(x)) if x else (True, False, 1.0) for x in rules])


def reviews_row(name, draws):
    setting, draws = REVIEWS[name], draws // 2
    budget = [f"reviewed <= {setting.budget}"] if setting.budget else []
    found = review_outcomes(setting, draws)
    reviewed = f"{found[found[:, 0] == 0, 2].mean():.1%}"
    shown = [*_percentages(found[:, :2]), reviewed, "" if budget else f"{setting.least():.1%}"]
    return [", ".join([*setting.require, *budget]), name, f"{draws:,}", *shown]


def mapie_row(name, draws):
    setting, draws = REVIEWS[name], draws // 10
    contestants = [setting.choose, *(partial(setting.mapie, method=x) for x in _MAPIE_METHODS)]
    with warnings.catch_warnings(action="ignore"):
        decided = [1 - review_outcomes(setting, draws, each)[:, 2] for each in contestants]
    return [", ".join(setting.require), name, f"{draws:,}", *_percentages(np.transpose(decided))]
