"""The command line as whole processes: `python -m benchmarks.commands [startup peers features]`.

The Polars script is skipped where rapidstats is not installed.
"""

import json
import os
import subprocess
import sys
import tempfile
from contextlib import chdir
from functools import partial
from importlib.util import find_spec

import numpy as np
import polars as pl

from benchmarks.harness import duration, machine, print_table, race, speedup
from benchmarks.library import MILLION, scored

PANDAS = """
import sys, pandas
from sklearn import metrics
rows = pandas.read_csv(sys.argv[1])
print(metrics.classification_report(rows.label, rows.score >= 0.5))
print(metrics.average_precision_score(rows.label, rows.score))
print(metrics.roc_auc_score(rows.label, rows.score))
"""

POLARS = """
import sys, polars
from rapidstats import metrics
rows = polars.read_csv(sys.argv[1])
print(metrics.confusion_matrix(rows["label"], rows["score"] >= 0.5))
print(metrics.average_precision(rows["label"], rows["score"]))
print(metrics.roc_auc(rows["label"], rows["score"]))
"""


def python(*words):
    return subprocess.run([sys.executable, *words], capture_output=True, check=True).stdout


def cutline(line):
    return partial(python, "-m", "cutline", *line.split())


def table_of(rows):
    truth, score = scored(rows)
    return pl.DataFrame({"label": truth, "score": score})


def peers(rows, floor_of_pandas, floor_of_polars):
    contests = [("pandas and scikit-learn", PANDAS, floor_of_pandas)]
    if find_spec("rapidstats"):
        contests += [("Polars and rapidstats", POLARS, floor_of_polars)]
    for peer, script, floor in contests:
        table_of(rows).write_csv("rows.csv")
        jobs = {
            "cutline": cutline("evaluate rows.csv"),
            "peer": partial(python, "-c", script, "rows.csv"),
        }
        us, them = race(jobs, budget=4).values()
        auc = json.loads(cutline("evaluate rows.csv --json")())["metrics"]["roc_auc"]["value"]
        np.testing.assert_allclose(auc, float(them.value.split()[-1]))
        yield [
            f"{rows:,}",
            duration(us.seconds),
            peer,
            duration(them.seconds),
            speedup(them.seconds / us.seconds, floor),
        ]


def features():
    rng = np.random.default_rng(0)
    rows = table_of(MILLION).with_columns(
        site=rng.integers(0, 10_000, MILLION), id=pl.format("row-{}", pl.int_range(MILLION))
    )
    rows.write_csv("a.csv")
    rows.write_csv("a.csv.gz", compression="gzip")
    rows.write_csv("semicolons.csv", separator=";", decimal_comma=True)
    rows.write_parquet("a.parquet")
    rows.write_ndjson("a.jsonl")
    rows.reverse().with_columns(score=pl.col("score") + rng.normal(size=MILLION) / 10).write_csv(
        "b.csv"
    )
    rows.head(100_000).to_pandas().to_excel("100k-rows.xlsx", index=False)
    lines = [
        *(
            f"evaluate {name}"
            for name in (
                "a.csv",
                "a.csv.gz",
                "semicolons.csv",
                "a.parquet",
                "a.jsonl",
                "100k-rows.xlsx",
            )
        ),
        "evaluate a.csv --by site",
        "evaluate a.csv --by site --json",
        "evaluate a.csv --unit site",
        "evaluate a.csv --html page.html",
        "choose a.csv --require precision>=0.9",
        "choose a.csv --table table.csv",
        "compare a.csv b.csv --id id",
        "compare a.csv b.csv --id id --by site --threshold 0.5 --max-drop 0.5 --json",
    ]
    found = race({line: cutline(line) for line in lines}, budget=1)
    for line, timing in found.items():
        yield [
            f"`{line}`",
            duration(timing.seconds),
            f"{timing.seconds / found[lines[0]].seconds:.1f}x",
        ]


BESIDE_SCRIPTS = ["CSV rows", "`cutline evaluate`", "Script", "Its time", "Speed-up (floor)"]
TABLES = {
    "startup": (BESIDE_SCRIPTS, partial(peers, 500, 2, 1.5)),
    "peers": (BESIDE_SCRIPTS, partial(peers, 5 * MILLION, 4, 1.2)),
    "features": (["1M rows, 10,000 sites", "Time", "Against the first"], features),
}

if __name__ == "__main__":
    print(
        machine(["numpy", "duckdb", "pandas", "scikit-learn", "polars", "rapidstats"]), end="\n\n"
    )
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        # An installed package has its bytecode cached, which a source checkout may not.
        os.environ |= {"PYTHONPYCACHEPREFIX": folder, "PYTHONDONTWRITEBYTECODE": ""}
        for table in sys.argv[1:] or TABLES:
            header, rows = TABLES[table]
            print_table(header, rows())
