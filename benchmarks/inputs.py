"""`evaluate` and `choose` by the order and type of their input: `python -m benchmarks.inputs`."""

import numpy as np
import pandas as pd
from sklearn import metrics

from benchmarks.generated import MILLION, scored
from benchmarks.harness import duration, machine, print_table, race, speedup
from cutline import Predictions, choose, evaluate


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


if __name__ == "__main__":
    print(machine(["numpy", "scikit-learn"]), end="\n\n")
    peers = "x `average_precision_score`", "x `precision_recall_curve`"
    print_table(["1M rows", "`evaluate`", peers[0], "`choose`", peers[1]], shapes())
