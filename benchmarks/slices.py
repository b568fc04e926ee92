"""Bins, periods and crossings beside pandas and scikit-learn: `python -m benchmarks.slices`.

The peer gives five values for each slice. A report has 11 metrics and a gap, with intervals.
"""

import numpy as np
import pandas as pd
from sklearn import metrics

from benchmarks.harness import duration, machine, print_table, race, speedup
from benchmarks.library import MILLION, scored
from cutline import Predictions, evaluate

GROUPINGS = {
    "amount:10": lambda rows: pd.qcut(rows.amount, 10),
    "time:week": lambda rows: rows.time.dt.to_period("W"),
    "country+amount:4": lambda rows: [rows.country, pd.qcut(rows.amount, 4)],
}


def by_hand(rows, by):
    def measured(own):
        said = own.score >= 0.5
        shares = metrics.precision_recall_fscore_support(own.y_true, said, average="binary")
        areas = metrics.roc_auc_score, metrics.average_precision_score
        return *shares[:3], *(area(own.y_true, own.score) for area in areas)

    return [measured(own) for _, own in rows.groupby(GROUPINGS[by](rows), observed=True)]


def contest(rows, by):
    jobs = {
        "cutline": lambda: evaluate(Predictions(rows), threshold=0.5, by=by),
        "peer": lambda: by_hand(rows, by),
    }
    ours, theirs = race(jobs, budget=2).values()
    found = [own["f1"].value for own in ours.value.slices[by].values()]
    np.testing.assert_allclose(found, [each[2] for each in theirs.value], atol=1e-3)
    ratio = speedup(theirs.seconds / ours.seconds, 2)
    return [f"`{by}`", duration(ours.seconds), duration(theirs.seconds), ratio]


if __name__ == "__main__":
    rng, (truth, score) = np.random.default_rng(0), scored(MILLION)
    rows = pd.DataFrame({"y_true": truth, "score": score, "amount": rng.lognormal(size=MILLION)})
    rows["country"] = rng.choice(["BR", "DE", "SE", "US"], MILLION)
    rows["time"] = np.datetime64("2024-01-01T00:00:00") + rng.integers(365 * 86_400, size=MILLION)
    print(machine(["numpy", "pandas", "scikit-learn"]), end="\n\n")
    header = ["1M rows, by", "cutline", "pandas and scikit-learn", "Faster by"]
    print_table(header, (contest(rows, by) for by in GROUPINGS))
