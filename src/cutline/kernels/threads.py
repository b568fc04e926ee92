"""Sharing work between threads, where no caller is already keeping the cores busy."""

import os
import sys
import threading
from collections.abc import Callable, Sequence
from typing import TypeVar

from cutline.types import Array

Item = TypeVar("Item")
Result = TypeVar("Result")

WORTH_A_THREAD = 1 << 18
"""The fewest values whose sorting repays starting a thread."""

_MOST_THREADS = 4
_SAMPLE = 101


def thread_count() -> int:
    """The threads this call may use: one inside a pool's worker, unless the pool allots more."""
    if threading.current_thread() is not threading.main_thread():
        return 1
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    # joblib and Dask tell each worker process its share of the cores through this variable.
    allotted = os.environ.get("OMP_NUM_THREADS", "")
    if allotted.isdecimal():
        return max(1, min(int(allotted), cores, _MOST_THREADS))
    processes = sys.modules.get("multiprocessing")
    return 1 if processes and processes.parent_process() else min(cores, _MOST_THREADS)


def in_threads(work: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    """`work` on each item, in order. The threads end with the call, so forking stays safe."""
    threads = min(thread_count(), len(items))
    if threads < 2:
        return [work(item) for item in items]
    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor(threads) as pool:
        return list(pool.map(work, items))


def sort_each(pieces: list[Array]) -> None:
    """Sort arrays in place, first splitting long ones at their median while threads are idle."""
    if sum(map(len, pieces)) < 2 * WORTH_A_THREAD:
        for piece in pieces:
            piece.sort()
        return
    share = max(1.25 * sum(map(len, pieces)) / thread_count(), 2 * WORTH_A_THREAD)
    pieces = [part for piece in pieces for part in _split(piece, share)]
    in_threads(lambda piece: piece.sort(), pieces)


def _split(values: Array, share: float) -> list[Array]:
    """Views of at most `share` values, each of which sorts wholly before the next."""
    if len(values) <= share:
        return [values]
    # Many ties make sorting fast and partitioning slow.
    sample = values[:: len(values) // _SAMPLE].tolist()
    if len(set(sample)) < 0.9 * len(sample):
        return [values]
    middle = len(values) // 2
    values.partition(middle)
    return _split(values[:middle], share) + _split(values[middle:], share)
