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

from benchmarks.generated import MILLION, Generated, scored
from benchmarks.harness import BESIDE, beside, duration, machine, print_table, race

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


def peers(rows):
    contests = [("pandas and scikit-learn", PANDAS)]
    if find_spec("rapidstats"):
        contests += [("Polars and rapidstats", POLARS)]
    for peer, script in contests:
        table_of(rows).write_csv("rows.csv")
        jobs = {
            "cutline": cutline("evaluate rows.csv"),
            "peer": partial(python, "-c", script, "rows.csv"),
        }
        us, them = race(jobs, budget=3).values()
        auc = json.loads(cutline("evaluate rows.csv --json")())["metrics"]["roc_auc"]["value"]
        np.testing.assert_allclose(auc, float(them.value.split()[-1]))
        yield beside(f"`cutline evaluate`, {rows:,} CSV rows", us, peer, them)


def features():
    rng = np.random.default_rng(0)
    rows = table_of(MILLION).with_columns(
        site=rng.integers(0, 10_000, MILLION), id=pl.format("row-{}", pl.int_range(MILLION))
    )
    rows.hstack(pl.from_pandas(Generated(MILLION).frame)).write_csv("wide.csv")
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
        "evaluate a.csv --mistakes 20 --show id",
        "evaluate a.csv --metric recall@fpr=0.01 --metric miscalibration",
        "evaluate wide.csv --by country+amount:4 --by time:week",
        "evaluate wide.csv --scan",
        "choose a.csv --require precision>=0.9",
        "choose wide.csv --require recall>=0.9 --per country",
        "choose a.csv --require precision>=0.9 --require recall>=0.95 --review",
        "choose a.csv --table table.csv",
        "compare a.csv b.csv --id id",
        "compare a.csv b.csv --id id --by site --threshold 0.5 --max-drop 0.5 --json",
        "sample a.csv --size 1000 --threshold 0.8 --json",
    ]
    found = race({line: cutline(line) for line in lines}, budget=1)
    for line, timing in found.items():
        yield [
            f"`{line}`",
            duration(timing.seconds),
            f"{timing.seconds / found[lines[0]].seconds:.1f}x",
        ]


TABLES = {
    "startup": (BESIDE, partial(peers, 500)),
    "peers": (BESIDE, partial(peers, 5 * MILLION)),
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
