"""Drawing rows to label, beside a stratified draw in other tools: `python -m benchmarks.sampling`.

The peers take equal numbers from 16 quantiles. cutline also places the strata and forecasts widths.
"""

import numpy as np
import pandas as pd
import polars as pl
from sklearn.model_selection import train_test_split

from benchmarks.harness import duration, machine, print_table, race, speedup
from benchmarks.library import MILLION, scored
from cutline import sample

STRATA, LABELS = 16, 1008


def contest(rows):
    score = scored(rows)[1]
    threshold = float(np.quantile(score, 0.99))

    def by_pandas():
        column = pd.Series(score)
        strata = pd.qcut(column, STRATA, labels=False)
        return column.groupby(strata).sample(LABELS // STRATA, random_state=0).index

    def by_polars():
        frame = pl.DataFrame({"score": score}).with_row_index()
        strata = frame.group_by(pl.col("score").bin_quantiles(STRATA, labels=False))
        return strata.agg(pl.col("index").sample(LABELS // STRATA, seed=0))["index"].explode()

    def by_scikit_learn():
        strata = np.quantile(score, np.arange(1, STRATA) / STRATA).searchsorted(score)
        return train_test_split(np.arange(rows), train_size=LABELS, stratify=strata)[0]

    jobs = {
        "cutline": lambda: sample(score=score, size=LABELS, threshold=threshold).index,
        "pandas": by_pandas,
        "Polars": by_polars,
    }
    timings = race(jobs | ({"scikit-learn": by_scikit_learn} if rows <= MILLION else {}), budget=2)
    assert all(len(set(each.value)) == LABELS for each in timings.values())
    ours = timings.pop("cutline").seconds
    peer = min(timings, key=lambda name: timings[name].seconds)
    theirs = timings[peer].seconds
    return [f"{rows:,}", duration(ours), f"{peer}, {duration(theirs)}", speedup(theirs / ours, 2)]


if __name__ == "__main__":
    print(machine(["numpy", "pandas", "polars", "scikit-learn"]), end="\n\n")
    header = ["Rows", "`sample`", "Fastest peer", "Faster by"]
    print_table(header, map(contest, [MILLION, 10 * MILLION]))
