"""Decision rules: `python -m benchmarks.decisions [apply choose]`. MAPIE is used if installed."""

import subprocess
import sys
import tempfile
import warnings
from functools import partial
from importlib.util import find_spec
from pathlib import Path

import numpy as np
from scipy.special import expit, softmax

from benchmarks.harness import duration, machine, print_table, race, speedup, verdict
from cutline import Cut, Predictions, choose

BOTH = ["precision >= 0.9", "recall >= 0.95"]
_HEAVY = {"scipy", "pandas", "polars", "duckdb", "matplotlib", "sklearn", "jinja2", "narwhals"}
_CALLS = 200


def two_classes(rows, groups=10):
    rng = np.random.default_rng(0)
    truth = rng.random(rows) < 0.3
    return truth, expit(rng.normal(size=rows) + 2 * truth - 1), rng.integers(groups, size=rows)


def ten_classes(rows):
    rng = np.random.default_rng(0)
    truth = rng.integers(10, size=rows)
    return truth, rng.normal(size=(rows, 10)) + 3 * np.eye(10)[truth]


def cuts():
    """Each kind, with one row's scores and any further arguments."""
    (truth, score, group), (kind, logits) = two_classes(5000), ten_classes(5000)
    rows, chances = Predictions(truth=truth, score=score), softmax(logits, axis=1)
    sure, names = {"require": "accuracy >= 0.95", "review": True}, np.array([*"abcdefghij"])
    yield "One threshold", choose(rows), [0.7], {}
    yield "For each of 10 groups", choose(rows, per=names[group]), [0.7], {"per": ["c"]}
    yield "A review band", choose(rows, require=BOTH, review=True), [0.7], {}
    tags = Predictions(truth=kind[:, None] == np.arange(10), score=chances, multilabel=True)
    yield "For each of 10 labels", choose(tags), chances[:1], {}
    for name, scores in (("probabilities", chances), ("logits", logits)):
        cut = choose(Predictions(truth=kind, score=scores), **sure)
        yield f"Abstention, 10 {name}", cut, scores[:1], {}


def applying():
    def repeatedly(call):
        for _ in range(_CALLS):
            call()

    with tempfile.TemporaryDirectory() as folder:
        for name, cut, scores, more in cuts():
            cut.save(path := Path(folder, "cut.json"))
            loaded = Cut.load(path)
            calls = {"apply": partial(loaded.apply, scores, **more)}
            calls |= {"review": partial(loaded.review, scores)} if cut.goal.review else {}
            timed = race({key: partial(repeatedly, call) for key, call in calls.items()})
            each = [timing.seconds / _CALLS for timing in timed.values()]
            script = (
                f"import sys, cutline; cut = cutline.Cut.load({str(path)!r}); "
                f"cut.apply({np.asarray(scores).tolist()}, **{more}); print(*sys.modules)"
            )
            imported = subprocess.check_output([sys.executable, "-c", script], text=True).split()
            heavy = ", ".join(sorted(_HEAVY.intersection(imported))) or "none"
            yield [name, " and ".join(map(duration, each)), verdict(max(each) < 20e-6), heavy]


def _controlled(truth, score, wanted, confidence):
    from mapie.risk_control import BinaryClassificationController

    name, _, target = wanted.split()
    controller = BinaryClassificationController(
        lambda p: np.column_stack([1 - p, p]), name, float(target), confidence
    )
    return controller.calibrate(score, truth.astype(int))


def _abstaining(truth, chances):
    from mapie.risk_control import BinaryRisk, MultiClassificationLTTController

    accuracy = BinaryRisk(np.equal, lambda _, said: said == said, higher_is_better=True)
    controller = MultiClassificationLTTController(lambda p: p, [accuracy], [0.95], 0.95, accuracy)
    return controller.calibrate(chances, truth)


def choosing(rows=200_000):
    (truth, score, group), (kind, logits) = two_classes(rows), ten_classes(rows)
    chances = softmax(logits, axis=1)

    def ours(**options):
        return lambda: choose(Predictions(truth=truth, score=score), **options)

    def in_each_group():
        return [
            _controlled(truth[group == x], score[group == x], BOTH[1], 0.995) for x in range(10)
        ]

    contests = {
        "`by`, 10 groups": (ours(require=BOTH[1], by=group), in_each_group),
        "`per`, 10 groups": (ours(require=BOTH[1], per=group), in_each_group),
        "`per`, with a shared budget": (ours(budget="5%", per=group), None),
        "A review band": (
            ours(require=BOTH, review=True),
            lambda: [_controlled(truth, score, wanted, 0.975) for wanted in BOTH],
        ),
        "A review budget": (ours(budget="5%", review=True), None),
        "Abstention, 10 classes": (
            lambda: choose(
                Predictions(truth=kind, score=chances), require="accuracy >= 0.95", review=True
            ),
            lambda: _abstaining(kind, chances),
        ),
    }
    for name, (job, peer) in contests.items():
        with warnings.catch_warnings(action="ignore"):
            jobs = {"cutline": job} | ({"MAPIE": peer} if peer and find_spec("mapie") else {})
            us, *them = (timing.seconds for timing in race(jobs, budget=0.5).values())
        against = [duration(them[0]), speedup(them[0] / us, 2)] if them else ["", ""]
        yield [name, duration(us), *against]


TABLES = {
    "apply": (["One row", "`apply` and `review`", "Under 20 µs", "Heavy imports"], applying),
    "choose": (["200,000 rows", "cutline", "MAPIE, on 100 thresholds", "Speed-up"], choosing),
}

if __name__ == "__main__":
    print(machine(["numpy", "scipy", "mapie"]), end="\n\n")
    for table in sys.argv[1:] or TABLES:
        header, rows = TABLES[table]
        print_table(header, rows())
