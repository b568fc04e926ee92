"""Sharing work between threads, where no caller is already keeping the cores busy."""

import os
import sys
import threading
from collections.abc import Callable, Sequence
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

WORTH_A_THREAD = 1 << 18
"""The fewest values whose sorting repays starting a thread."""

_MOST_THREADS = 4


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
