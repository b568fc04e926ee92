"""Time `cutline.metrics` beside scikit-learn and whichever other peers are installed.

python -m benchmarks.metrics [--sweep] [WORD ...]
"""

import argparse
import logging
import os
import subprocess
import sys
import tempfile
import warnings
from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any

import numpy as np
import sklearn.metrics

import cutline.metrics
from benchmarks import metric_cases, metric_peers
from benchmarks.harness import duration, machine, peak_bytes, print_table, race, speedup
from benchmarks.metric_cases import Case

PACKAGES = ["cutline", "numpy", "scikit-learn", "rapidstats", "polars-ds", "torcheval"]
PACKAGES += ["model-diagnostics", "torch"]
SPEED_COLUMNS = [
    "Work",
    "cutline",
    "scikit-learn",
    "Speed-up",
    "Fastest other peer",
    "Speed-up",
    "Time over the limit",
    "Values agree",
]
MEMORY_COLUMNS = ["Peak memory", "cutline", "scikit-learn", "Share"]


def speed_rows(cases: Iterable[Case]) -> Iterator[list[str]]:
    for case in cases:
        arguments = case.data()
        peers = metric_peers.jobs(case, arguments)
        limit, at_limit = _limit(case, arguments)
        jobs = {**_both_libraries(case, arguments), **peers, limit: at_limit}
        times = race(jobs, budget=0.15)
        ours, theirs = times["cutline"], times["scikit-learn"]
        # Some peers, and scikit-learn itself for float32 scores, compute in single precision.
        differing = [
            name
            for name in ("scikit-learn", *peers)
            if not _agree(ours.value, times[name].value, 1e-4 if name in peers else 1e-6)
        ]
        beside_peer = ["", ""]
        if peers:
            fastest = min(peers, key=lambda name: times[name].seconds)
            seconds = times[fastest].seconds
            beside_peer = [
                f"{fastest} {duration(seconds)}",
                speedup(seconds / ours.seconds),
            ]
        yield [
            case.title,
            duration(ours.seconds),
            duration(theirs.seconds),
            speedup(theirs.seconds / ours.seconds),
            *beside_peer,
            f"{ours.seconds / times[limit].seconds:.1f}x {limit}",
            f"**not {', '.join(differing)}**" if differing else "yes",
        ]


def memory_rows(cases: Iterable[Case]) -> Iterator[list[str]]:
    for case in cases:
        ours, theirs = map(peak_bytes, _both_libraries(case, case.data()).values())
        share = f"{ours / theirs:.2f}"
        yield [case.title, f"{ours / 1e6:,.0f} MB", f"{theirs / 1e6:,.0f} MB", share]


def import_row() -> list[str]:
    def seconds(module: str) -> float:
        program = f"from time import perf_counter as t; s = t(); import {module}; print(t() - s)"
        return float(subprocess.check_output([sys.executable, "-c", program], env=environment))

    # An installed package has its bytecode cached, which a source checkout may not.
    with tempfile.TemporaryDirectory() as cache:
        environment = os.environ | {"PYTHONPYCACHEPREFIX": cache, "PYTHONDONTWRITEBYTECODE": ""}
        runs = [[seconds("cutline.metrics"), seconds("numpy")] for _ in range(9)]
    ours, numpy = np.min(runs, axis=0)
    measured = f"{duration(ours)}, {ours / numpy:.2f}x `import numpy`"
    return ["`import cutline.metrics`", measured]


def many_classes_row() -> list[str]:
    classes = 100_000
    columns = metric_cases.labels(metric_cases.MILLION, classes)
    peak = peak_bytes(partial(cutline.metrics.f1_score, *columns, average="macro"))
    measured = f"{peak / 1e6:,.0f} MB, where a matrix takes {8 * classes**2 / 1e6:,.0f} MB"
    return ["F1, 100,000 classes, peak memory", measured]


def _both_libraries(case: Case, arguments: tuple[Any, ...]) -> dict[str, partial[Any]]:
    jobs = {}
    for name, library in (("cutline", cutline.metrics), ("scikit-learn", sklearn.metrics)):
        options = case.keywords(len(arguments[0]) if case.weighted else 0)
        if case.function == "metric_at_thresholds":
            options["metric_func"] = library.f1_score
        jobs[name] = partial(getattr(library, case.function), *arguments, **options)
    return jobs


def _limit(case: Case, arguments: tuple[Any, ...]) -> tuple[str, Any]:
    """What no method can avoid: a sort of the scores, or else a read of every input byte."""
    arrays = [item.indices if hasattr(item, "indices") else np.asarray(item) for item in arguments]
    if case.function in metric_cases.OF_SCORES:
        return "one sort", partial(np.sort, arrays[1], axis=0)
    if case.weighted:
        arrays.append(metric_cases.weights(len(arrays[0])))
    buffers = [np.frombuffer(array.tobytes(), np.uint8) for array in arrays]
    return "one read", lambda: [buffer.max() for buffer in buffers]


def _agree(ours: Any, theirs: Any, tolerance: float) -> bool:
    if isinstance(ours, tuple):
        return all(_agree(*pair, tolerance) for pair in zip(ours, theirs, strict=True))
    if ours is None:
        return theirs is None
    if isinstance(ours, str):
        return _agree(_numbers(ours), _numbers(theirs), tolerance)
    same_shape = np.shape(ours) == np.shape(theirs)
    return same_shape and np.allclose(ours, np.asarray(theirs), tolerance, 1e-9, equal_nan=True)


def _numbers(report: str) -> list[float]:
    return [float(word) for word in report.split() if word[0].isdigit()]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("words", nargs="*", help="run only the rows whose title has all of these")
    parser.add_argument("--sweep", action="store_true", help="add other sizes and odd shapes")
    options = parser.parse_args()

    def wanted(title: str) -> bool:
        return all(word.lower() in title.lower() for word in options.words)

    warnings.simplefilter("ignore")
    logging.disable(logging.WARNING)
    print(machine(PACKAGES), end="\n\n")
    speed = [*metric_cases.common(), *metric_cases.every_function(metric_cases.MILLION)]
    if options.sweep:
        speed += metric_cases.sweep()
    memory = metric_cases.memory(every_scalar=options.sweep)
    if cases := [case for case in speed if wanted(f"speed {case.title}")]:
        print_table(SPEED_COLUMNS, speed_rows(cases))
    if cases := [case for case in memory if wanted(f"memory {case.title}")]:
        print_table(MEMORY_COLUMNS, memory_rows(cases))
    others = {"import": import_row, "100,000 classes": many_classes_row}
    if rows := [row() for title, row in others.items() if wanted(title)]:
        print_table(["Work", "Measured"], rows)


if __name__ == "__main__":
    main()
