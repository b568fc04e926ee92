"""Rows that come in pieces: `python -m benchmarks.pieces [loops files joins] [--rows N]`.

The training loops are skipped where torcheval is not installed.
"""

import argparse
import tempfile
from contextlib import chdir
from functools import partial
from importlib.util import find_spec
from pathlib import Path

import duckdb
import numpy as np
import polars as pl

import cutline
from benchmarks.generated import scored
from benchmarks.harness import BESIDE, beside, machine, print_table, race
from cutline.sources.dataset import open_dataset
from cutline.sources.request import Request

BATCHES, BATCH_ROWS, FILES, FILE_ROWS = 1000, 256, 300, 1000
LIMIT_PER_ROW = 25


def contest(work, ours, peer, theirs, budget=1.0):
    us, them = race({"cutline": ours, "peer": theirs}, budget).values()
    np.testing.assert_allclose(us.value, them.value, rtol=1e-4)
    return beside(work, us, peer, them)


def loops(_):
    if not find_spec("torcheval"):
        return
    import torch
    from torcheval import metrics

    def in_batches(*columns):
        return list(zip(*(torch.from_numpy(x).split(BATCH_ROWS) for x in columns), strict=True))

    def added(kind, role, read, batches):
        return read(sum(kind(truth=truth, **{role: output}) for truth, output in batches))

    def updated(kind, sizes, batches):
        metric = kind(**sizes)
        for truth, output in batches:
            metric.update(output, truth)
        return metric.compute().numpy()

    def of_classes(count):
        truth = rng.integers(count, size=rows)
        logits = rng.standard_normal((rows, count), np.float32)
        logits[np.arange(rows), truth] += 2
        return truth, torch.softmax(torch.from_numpy(logits), 1).numpy()

    rng, rows = np.random.default_rng(0), BATCHES * BATCH_ROWS
    truth, score = scored(rows)
    curve = partial(added, cutline.Curve, "score", lambda total: total.average_precision)
    confusion = partial(added, cutline.Confusion, "predicted", lambda total: total.matrix)
    class_scores = partial(
        added,
        cutline.Predictions,
        "score",
        lambda total: cutline.evaluate(total)["macro_average_precision"].value,
    )
    contests = [
        ("`Curve`", curve, metrics.BinaryAUPRC, {}, truth, np.float32(score)),
        ("`Confusion`", confusion, metrics.BinaryConfusionMatrix, {}, truth, 1 * (score >= 0.5)),
    ]
    for count in (10, 100):
        truth, score = of_classes(count)
        sizes, peer = {"num_classes": count}, metrics.MulticlassConfusionMatrix
        name = f"`Confusion`, {count} classes"
        contests.append((name, confusion, peer, sizes, truth, score.argmax(1)))
        name, peer = f"`Predictions`, {count} class scores", metrics.MulticlassAUPRC
        contests.append((name, class_scores, peer, sizes, truth, score))
    for work, ours, peer, sizes, *columns in contests:
        batches = in_batches(*columns)
        yield contest(
            f"{BATCHES:,} tensor batches of {BATCH_ROWS}, {work}",
            partial(ours, batches),
            f"torcheval `{peer.__name__}`",
            partial(updated, peer, sizes, batches),
        )


def average_precision(source):
    return cutline.evaluate(cutline.Predictions(source))["average_precision"].value


def files(_):
    truth, score = scored(FILES * FILE_ROWS)
    for folder in ("csv", "parquet"):
        Path(folder).mkdir()
    for at, rows in enumerate(
        pl.DataFrame({"label": truth, "score": score}).iter_slices(FILE_ROWS)
    ):
        rows.write_csv(f"csv/{at}.csv")
        rows.write_parquet(f"parquet/{at}.parquet")
    ours, theirs = (partial(average_precision, folder) for folder in ("parquet", "csv"))
    work = f"{FILES} Parquet files of {FILE_ROWS:,} rows"
    yield contest(work, ours, "the same as CSV files", theirs)


def joins(rows):
    """Each reads both files, pairs the rows, stores them and reads them back once."""

    def with_cutline():
        model = cutline.Predictions("scores.parquet", truth_file="truth.parquet", id="id")
        with open_dataset([model], Request(memory_limit=limit)) as dataset:
            return dataset.parts.map(lambda rows: rows.outputs[0].score[rows.truth].sum()).total()

    def with_duckdb():
        config = {"memory_limit": f"{limit}B", "temp_directory": "spilled"}
        with duckdb.connect(config=config) as connection:
            return connection.execute("""
                SET enable_progress_bar = false;
                SET preserve_insertion_order = false;
                CREATE TABLE joined AS
                    SELECT label, score FROM 'scores.parquet' JOIN 'truth.parquet' USING (id);
                SELECT sum(label * score) FROM joined
            """).fetchall()[0][0]

    limit, (truth, score) = LIMIT_PER_ROW * rows, scored(rows)
    table = pl.DataFrame({"label": truth, "score": score}).with_row_index("id")
    shuffled = table.sample(fraction=1, shuffle=True, seed=0)
    for kind, ids in (("integer", pl.col("id").cast(int)), ("text", pl.format("row-{}", "id"))):
        table.select("score", id=ids).write_parquet("scores.parquet")
        shuffled.select("label", id=ids).write_parquet("truth.parquet")
        work = f"Joining {rows:,} rows by {kind} id in {limit / 1e6:,.0f} MB"
        yield contest(work, with_cutline, "DuckDB's join", with_duckdb, budget=1e-3)


if __name__ == "__main__":
    tables = {table.__name__: table for table in (loops, files, joins)}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("names", nargs="*", help="all by default")
    parser.add_argument("--rows", type=float, default=2e7, help="how many rows are joined")
    options = parser.parse_args()
    print(machine(["numpy", "duckdb", "torch", "torcheval"]), end="\n\n")
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        found = (row for name in options.names or tables for row in tables[name](int(options.rows)))
        print_table(BESIDE, found)
