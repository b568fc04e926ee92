"""What every benchmark shares: side-by-side timing, peak memory and a Markdown table."""

import gc
import os
import platform
import time
import tracemalloc
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from importlib import metadata
from pathlib import Path
from typing import Any, NamedTuple

Job = Callable[[], Any]

BESIDE = ["Work", "cutline", "Peer", "Its time", "Speed-up"]
_ROUNDS, _LONG = 3, 15.0


class Timing(NamedTuple):
    seconds: float
    value: Any
    """What the job returned, so that the contestants' answers can be compared."""


def race(jobs: Mapping[str, Job], budget: float = 0.3) -> dict[str, Timing]:
    """Each job's fastest run, after about `budget` seconds of runs.

    The jobs take turns, so a spell of noise from the machine falls on all of them. Each runs at
    least twice, unless it is so long that warming up makes no difference.
    """
    best, values, spent = {}, {}, {}
    for name, job in jobs.items():
        best[name], values[name] = _run(job)
        spent[name] = best[name] if best[name] > _LONG else 0.0
    for turn in range(1, _ROUNDS + 1):
        for name, job in jobs.items():
            while spent[name] < budget * turn / _ROUNDS:
                seconds = _run(job).seconds
                spent[name] += seconds
                best[name] = min(best[name], seconds)
    return {name: Timing(best[name], values[name]) for name in jobs}


def peak_bytes(job: Job) -> int:
    """The most memory that Python and NumPy held at once for the job, its inputs apart."""
    gc.collect()
    tracemalloc.start()
    try:
        job()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def duration(seconds: float) -> str:
    """Three significant figures in a fitting unit."""
    for unit, size in (("µs", 1e-6), ("ms", 1e-3)):
        if seconds < 999.5 * size:
            return f"{seconds / size:.3g} {unit}"
    return f"{seconds:.3g} s"


def speedup(ratio: float) -> str:
    return f"{ratio:,.0f}x" if ratio >= 100 else f"{ratio:.1f}x"


def beside(work: str, ours: Timing, peer: str, theirs: Timing) -> list[str]:
    """A row under `BESIDE`."""
    times = duration(ours.seconds), peer, duration(theirs.seconds)
    return [work, *times, speedup(theirs.seconds / ours.seconds)]


def print_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """Print a Markdown table, each row as soon as it is ready."""
    print(f"| {' | '.join(header)} |\n|{'---|' * len(header)}")
    for row in rows:
        print(f"| {' | '.join(row)} |", flush=True)
    print()


def machine(packages: Iterable[str]) -> str:
    """One line naming the hardware, Python, and those of `packages` that are installed."""
    versions = [f"Python {platform.python_version()}"]
    for package in packages:
        with suppress(metadata.PackageNotFoundError):
            versions.append(f"{package} {metadata.version(package)}")
    return f"{_processor()}, {os.cpu_count()} cores, {platform.system()}; {', '.join(versions)}."


def _run(job: Job) -> Timing:
    start = time.perf_counter()
    value = job()
    return Timing(time.perf_counter() - start, value)


def _processor() -> str:
    with suppress(OSError):
        for line in Path("/proc/cpuinfo").read_text().splitlines():
            if line.startswith("model name"):
                return line.partition(":")[2].strip()
    return platform.processor() or platform.machine()
