"""The 20 worst rows of a file, beside pandas and Polars: `python -m benchmarks.mistakes`.

cutline's times include the whole report, and each row's line. The peers only find the rows.
"""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import polars as pl

from benchmarks.generated import MILLION, scored
from benchmarks.harness import duration, machine, print_table, race, speedup
from cutline import Predictions, evaluate


def with_cutline(path):
    return {x["text"] for x in evaluate(Predictions(path), mistakes=20, show="text").mistakes}


def with_pandas(path):
    rows = getattr(pd, f"read_{path.suffix[1:]}")(path)
    alarms, misses = rows[rows.label == 0], rows[rows.label == 1]
    return {*alarms.nlargest(10, "score").text, *misses.nsmallest(10, "score").text}


def with_polars(path):
    rows = getattr(pl, f"read_{path.suffix[1:]}")(path)
    alarms, misses = rows.filter(label=0), rows.filter(label=1)
    return {*alarms.top_k(10, by="score")["text"], *misses.bottom_k(10, by="score")["text"]}


def contest(path):
    jobs = {
        "report": lambda: evaluate(Predictions(path)),
        "cutline": lambda: with_cutline(path),
        "pandas": lambda: with_pandas(path),
        "Polars": lambda: with_polars(path),
    }
    alone, ours, *peers = race(jobs).values()
    assert all(peer.value == ours.value for peer in peers)
    ratios = (speedup(peer.seconds / ours.seconds) for peer in peers)
    return [path.suffix[1:], duration(alone.seconds), duration(ours.seconds), *ratios]


def main():
    truth, score = scored(MILLION)
    words = np.random.default_rng(0).integers(1 << 62, size=(12, MILLION))
    rows = pl.DataFrame({"label": truth.astype(int), "score": score})
    rows = rows.with_columns(text=pl.concat_str(map(pl.Series, words), separator=" "))
    print(machine(["cutline", "pandas", "polars"]), end="\n\n")
    with TemporaryDirectory() as folder:
        rows.write_csv(as_csv := Path(folder, "rows.csv"))
        rows.write_parquet(as_parquet := Path(folder, "rows.parquet"))
        header = ["1M rows", "Report alone", "With mistakes", "Against pandas", "Against Polars"]
        print_table(header, map(contest, [as_csv, as_parquet]))


if __name__ == "__main__":
    main()
