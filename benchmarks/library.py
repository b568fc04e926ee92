"""evaluate, choose and compare from Python: `python -m benchmarks.library [floors sizes shapes]`.

cutline's times include checking the input and every interval. scikit-learn computes no intervals.
"""

import io
import sys

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from sklearn import metrics

from benchmarks.harness import duration, machine, print_table, race, speedup
from cutline import Confusion, Curve, Predictions, choose, compare, evaluate

MILLION = 1_000_000


def scored(rows, prevalence=0.3):
    rng = np.random.default_rng(rows)
    truth = (rng.random(rows) < prevalence).astype(np.int64)
    return truth, 1 / (1 + np.exp(1 - 2 * truth - rng.normal(size=rows)))


def floors():
    truth, score = scored(MILLION)
    flagged = (score >= 0.5).astype(np.int64)

    def best_f1():
        precision, recall, _ = metrics.precision_recall_curve(truth, score)
        return np.max(2 * precision * recall / (precision + recall))

    def counted_f1():
        tp, fp, fn, _ = Confusion(truth=truth, predicted=flagged).counts
        return 2 * tp / (2 * tp + fp + fn)

    contests = [
        ("`Confusion`", counted_f1, "f1_score", lambda: metrics.f1_score(truth, flagged), 60),
        (
            "`evaluate`",
            lambda: evaluate(Predictions(truth=truth, score=score))["average_precision"].value,
            "average_precision_score",
            lambda: metrics.average_precision_score(truth, score),
            3,
        ),
        (
            "`choose`",
            lambda: choose(Predictions(truth=truth, score=score))["f1"].value,
            "precision_recall_curve",
            best_f1,
            2,
        ),
    ]
    for work, ours, peer, theirs, floor in contests:
        us, them = race({"cutline": ours, "peer": theirs}, budget=1).values()
        np.testing.assert_allclose(us.value, them.value)
        times = duration(us.seconds), f"`{peer}`", duration(them.seconds)
        yield [work, *times, speedup(them.seconds / us.seconds, floor)]


def features(rows):
    """Each feature as a job on that many rows."""
    truth, score = scored(rows)
    rng = np.random.default_rng(1)
    other, weight = score + rng.normal(size=rows) / 10, rng.random(rows)
    unit, site = np.arange(rows) // 5, rng.integers(0, min(rows // 20, 10_000), rows)
    many = rng.integers(0, min(rows // 10, 10_000), rows)
    said = np.where(truth, many[::-1], many)
    four, matrix = rng.integers(0, 4, rows // 4), score.reshape(-1, 4)

    def predictions(score=score, **declared):
        return Predictions(truth=truth, score=score, **declared)

    def drawn():
        figure = Figure()
        report.plot(ax=figure.add_subplot())
        figure.savefig(io.BytesIO())

    def batches():
        return sum(
            Curve(truth=t, score=s)
            for t, s in zip(truth.reshape(-1, 100), score.reshape(-1, 100), strict=True)
        ).roc_auc

    report = evaluate(predictions())
    return {
        "evaluate, labels": lambda: evaluate(Predictions(truth=truth, predicted=truth[::-1])),
        "evaluate, scores": lambda: evaluate(predictions()),
        "evaluate, weights": lambda: evaluate(predictions(weight=weight)),
        "evaluate, units of 5 rows": lambda: evaluate(predictions(unit=unit)),
        "evaluate, up to 10,000 slices": lambda: evaluate(predictions(), by=site),
        "evaluate, up to 10,000 classes": lambda: evaluate(Predictions(truth=many, predicted=said)),
        "evaluate, 4 class scores a row": lambda: evaluate(
            Predictions(truth=four, score=matrix, classes=range(4))
        ),
        "evaluate, 4 labels a row": lambda: evaluate(
            Predictions(truth=truth.reshape(-1, 4), score=matrix)
        ),
        "choose, best F1": lambda: choose(predictions()),
        "choose, certified precision": lambda: choose(predictions(), require="precision >= 0.8"),
        "choose, cost for each row": lambda: choose(predictions(), cost_fp=1, cost_fn=weight),
        "compare": lambda: compare(predictions(), predictions(other)),
        "adding up batches of 100 rows": batches,
        "drawing the PR curve": drawn,
    }


def sizes():
    times = {}
    for rows in (100, 10_000, MILLION, 10 * MILLION):
        for name, job in features(rows).items():
            times.setdefault(name, []).append(race({name: job}, budget=0.2)[name].seconds)
    for name, seconds in times.items():
        yield [name, *map(duration, seconds), f"{seconds[-1] / seconds[-2]:.1f}x"]


def shapes():
    truth, score = scored(MILLION)
    order, words = np.argsort(score), np.array(["no", "yes"])[truth]
    inputs = {
        "sorted": (truth[order], score[order]),
        "reversed": (truth[order][::-1].copy(), score[order][::-1].copy()),
        "constant": (truth, np.full(MILLION, 0.5)),
        "100 distinct scores": (truth, score.round(2)),
        "signed float32": (truth, np.float32(score - 0.5)),
        "0.01% positive": scored(MILLION, 0.0001),
        "99% positive": scored(MILLION, 0.99),
        "strided": (truth.repeat(2)[::2], score.repeat(2)[::2]),
        "big-endian": (truth.astype(">i8"), score.astype(">f8")),
        "lists": (truth.tolist(), score.tolist()),
        "text labels": (words, score),
        "categorical labels": (pd.Series(words, dtype="category"), pd.Series(score)),
    }
    for name, (y, s) in inputs.items():
        positive = "yes" if "labels" in name else 1
        found = race(
            {
                "evaluate": lambda y=y, s=s: evaluate(Predictions(truth=y, score=s), threshold=0.5),
                "choose": lambda y=y, s=s: choose(Predictions(truth=y, score=s)),
                "area": lambda y=y, s=s, p=positive: metrics.average_precision_score(
                    y, s, pos_label=p
                ),
                "curve": lambda y=y, s=s, p=positive: metrics.precision_recall_curve(
                    y, s, pos_label=p
                ),
            }
        )
        np.testing.assert_allclose(
            found["evaluate"].value["average_precision"].value, found["area"].value
        )
        cells = [name]
        for ours, theirs in (("evaluate", "area"), ("choose", "curve")):
            cells += [
                duration(found[ours].seconds),
                speedup(found[theirs].seconds / found[ours].seconds),
            ]
        yield cells


TABLES = {
    "floors": (["1M rows", "cutline", "scikit-learn", "Its time", "Speed-up (floor)"], floors),
    "sizes": (["Work", "100", "10,000", "1M", "10M", "10M / 1M"], sizes),
    "shapes": (
        [
            "1M rows",
            "`evaluate`",
            "x `average_precision_score`",
            "`choose`",
            "x `precision_recall_curve`",
        ],
        shapes,
    ),
}

if __name__ == "__main__":
    print(machine(["numpy", "scipy", "scikit-learn"]), end="\n\n")
    for table in sys.argv[1:] or TABLES:
        header, rows = TABLES[table]
        print_table(header, rows())
