"""Time `cutline.evaluate` on more rows than its memory limit holds, and on a Dask cluster.

python -m benchmarks.scale [limit] [growth] [cluster] [--rows N ...]

The data is generated in a temporary folder (set TMPDIR to move it) and removed afterwards.
The default sizes need about 12 GB of disk. Peak memory is read from the operating system, so
this runs on Linux and macOS.
"""

import argparse
import multiprocessing
import resource
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

import cutline
from benchmarks.harness import duration, machine, print_table, speedup

PACKAGES = ["cutline", "numpy", "duckdb", "dask", "pandas", "scikit-learn"]
FILE_ROWS = 5_000_000
ALL_THE_MEMORY = "1TB"
TEN_BILLION = 10**10

Areas = tuple[float, float]


class Run(NamedTuple):
    seconds: float
    peak: int
    value: Any

    def cells(self) -> list[str]:
        return [duration(self.seconds), readable_size(self.peak)]


def readable_size(size: float) -> str:
    for unit, scale in (("GB", 1e9), ("MB", 1e6), ("kB", 1e3)):
        if size >= scale:
            return f"{size / scale:,.1f}".removesuffix(".0") + unit
    return f"{size:.0f} bytes"


def isolated(job: Callable[..., Any], *arguments: Any) -> Run:
    """Run the job in a new process, so that the peak memory is the job's own."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(_measured, job, *arguments).result()


def _measured(job: Callable[..., Any], *arguments: Any) -> Run:
    start = time.perf_counter()
    value = job(*arguments)
    seconds = time.perf_counter() - start
    unit = 1 if sys.platform == "darwin" else 1024
    return Run(seconds, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit, value)


@contextmanager
def generated(rows: int) -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="cutline-benchmark-") as folder:
        isolated(write_predictions, Path(folder), rows)
        yield Path(folder)


def write_predictions(folder: Path, rows: int) -> None:
    """Parquet files of distinct float64 scores, with one positive in ten."""
    import pyarrow
    import pyarrow.parquet

    random = np.random.default_rng(0)
    for start in range(0, rows, FILE_ROWS):
        truth = random.random(min(FILE_ROWS, rows - start)) < 0.1
        score = 1 / (1 + np.exp(2 - 2 * truth - random.normal(size=len(truth))))
        table = pyarrow.table({"label": truth.astype(np.int8), "score": score})
        pyarrow.parquet.write_table(table, folder / f"{start:012}.parquet")


def with_cutline(folder: Path, limit: str | None, scheduler: str | None = None) -> Areas:
    report = cutline.evaluate(cutline.Predictions(folder), memory_limit=limit, scheduler=scheduler)
    return report["average_precision"].value, report["roc_auc"].value


def with_scikit_learn(folder: Path) -> Areas:
    import pandas
    from sklearn.metrics import average_precision_score, roc_auc_score

    frame = pandas.read_parquet(folder)
    truth, score = frame["label"], frame["score"]
    return average_precision_score(truth, score), roc_auc_score(truth, score)


def on_cluster(folder: Path, workers: int) -> tuple[float, int]:
    """The seconds that the job took, and the bytes that the workers sent out."""
    from distributed import Client, LocalCluster

    cluster = LocalCluster(
        n_workers=workers,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        # Even with no dashboard, the scheduler serves HTTP, on a fixed port unless told otherwise.
        scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
    )
    with cluster, Client(cluster) as client:
        start = time.perf_counter()
        with_cutline(folder, None, cluster.scheduler_address)
        seconds = time.perf_counter() - start
        sent = client.run(lambda dask_worker: dask_worker.transfer_outgoing_bytes_total)
    return seconds, sum(sent.values())


def within_a_limit(rows: int, limit: str) -> None:
    with generated(rows) as folder:
        limited = isolated(with_cutline, folder, limit)
        whole = isolated(with_cutline, folder, ALL_THE_MEMORY)
        peer = isolated(with_scikit_learn, folder)
    print_table(
        [f"{rows:,} rows", "Time", "Peak memory"],
        [
            [f"cutline, limited to {limit}", *limited.cells()],
            ["cutline, in memory", *whole.cells()],
            ["pandas and scikit-learn", *peer.cells()],
        ],
    )
    gap = np.abs(np.subtract(limited.value, whole.value)).max()
    print(
        f"Within the limit it is {speedup(peer.seconds / limited.seconds)} as fast as pandas and "
        f"scikit-learn, and its areas are within {gap:.1e} of those in memory.\n"
    )


def growth(rows: int, limit: str) -> None:
    runs = {}
    for size in (rows // 10, rows):
        with generated(size) as folder:
            runs[size] = isolated(with_cutline, folder, limit)
    print_table(
        [f"Rows, limited to {limit}", "Time", "Peak memory"],
        [[f"{size:,}", *run.cells()] for size, run in runs.items()],
    )
    small, large = runs.values()
    print(f"Ten times the rows take {large.seconds / small.seconds:.1f} times as long.\n")


def cluster(rows: int) -> None:
    with generated(rows) as folder:
        runs = {workers: isolated(on_cluster, folder, workers) for workers in (1, 2)}
    print_table(
        [f"Workers, {rows:,} rows", "Time", "Client's peak memory", "Bytes moved per row"],
        [
            [str(workers), duration(seconds), readable_size(peak), f"{moved / rows:.1f}"]
            for workers, (_, peak, (seconds, moved)) in runs.items()
        ],
    )
    seconds, moved = runs[2].value
    print(
        f"At the rates of two workers, {TEN_BILLION:,} rows would take "
        f"{2 * seconds / rows * TEN_BILLION / 3600:.1f} worker-hours and move "
        f"{readable_size(moved / rows * TEN_BILLION)}. Two workers keep half of the rows where "
        "they are, so many would move twice that in each stage of Dask's shuffle.\n"
    )


def main() -> None:
    def count(text: str) -> int:
        return int(float(text))

    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("names", nargs="*", help="any of limit, growth and cluster; all by default")
    parser.add_argument("--rows", type=count, default=60_000_000)
    parser.add_argument("--limit", default="500MB")
    parser.add_argument("--growth-rows", type=count, default=200_000_000)
    parser.add_argument("--growth-limit", default="500MB")
    parser.add_argument("--cluster-rows", type=count, default=20_000_000)
    options = parser.parse_args()
    benchmarks = {
        "limit": lambda: within_a_limit(options.rows, options.limit),
        "growth": lambda: growth(options.growth_rows, options.growth_limit),
        "cluster": lambda: cluster(options.cluster_rows),
    }
    if unknown := set(options.names) - set(benchmarks):
        parser.error(f"no benchmark is named {', '.join(sorted(unknown))}")
    print(machine(PACKAGES), end="\n\n")
    for name in options.names or benchmarks:
        benchmarks[name]()


if __name__ == "__main__":
    main()
