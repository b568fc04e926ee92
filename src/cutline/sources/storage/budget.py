"""How much memory there is, and how many rows fit in it."""

import functools
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from numbers import Real
from pathlib import Path

from cutline.errors import InputError, option
from cutline.sources.batch import ColumnSpec
from cutline.sources.rows import Layout

PROCESS_BYTES = 250_000_000
"""What Python and the libraries may take, on top of the limit."""

_BATCHES_IN_LIMIT = 8
_SMALLEST_BATCH_BYTES = 500_000
_MOST_BATCH_ROWS = 1 << 20

# What an analysis takes at its peak, for each row.
_MODEL_BYTES, _COLUMN_BYTES = 120, 16
_FORM_BYTES = {"amounts": 16, "slices": 16, "units": 150, "ids": 150, "optional_ids": 150}
_CLASS_BYTES = {"scores": 40, "indicators": 2}
_CLASSES_BYTES = 60
_SLICING_BYTES = {(True, False): 20, (True, True): 160, (False, False): 80, (False, True): 350}
"""For each model, by whether the task is binary and whether it has units."""
_LABEL_BYTES, _SCORED_LABEL_BYTES, _TAG_BYTES, _USUAL_TAGS = 4, 60, 140, 10

_SIZE = re.compile(r"(\d+\.?\d*|\.\d+)\s*(?:([kmgt])(i?))?b?", re.IGNORECASE)
_CGROUPS = Path("/sys/fs/cgroup")


def limit_in_bytes(limit: int | str | None) -> int:
    if limit is None:
        return default_limit()
    size = 0.0
    if isinstance(limit, Real):
        size = float(limit)
    elif match := _SIZE.fullmatch(str(limit).strip()):
        number, prefix, binary = match.groups("")
        power = "kmgt".index(prefix.lower()) + 1 if prefix else 0
        size = float(number) * (1024 if binary else 1000) ** power
    if not 1 <= size < float("inf"):
        raise InputError(
            f"{option('memory_limit')} is {limit!r}. Give a size, such as '500MB' or '2GiB'."
        )
    return int(size)


@functools.cache
def default_limit() -> int:
    """Half of what the machine has, or its container if that has less."""
    total = min([_physical_memory(), *_container_limits()])
    return max(total - PROCESS_BYTES, total // 4) // 2


def bytes_for_task(layout: Layout) -> int:
    """What a row takes beyond its columns, which is known only once they have all been read."""
    models, is_binary = len(layout.models), layout.task == "binary"
    slicing = _SLICING_BYTES[is_binary, bool(layout.units)]
    size = models * (len(layout.slicings) * slicing + (0 if is_binary else _CLASSES_BYTES))
    if layout.task == "multilabel":
        # A little a label, and more a tag that it has.
        labels = len(layout.classes)
        size += models * (labels * _LABEL_BYTES + min(labels, _USUAL_TAGS) * _TAG_BYTES)
        size += labels * sum(_SCORED_LABEL_BYTES for x in layout.models if x.score_range)
    return size


def bytes_per_row(specs: Iterable[ColumnSpec], models: int) -> int:
    size = models * _MODEL_BYTES
    for spec in specs:
        size += _FORM_BYTES.get(spec.form, 0)
        size += _CLASS_BYTES.get(spec.form, 0) * len(spec.column_classes or ())
    return size


def rows_per_batch(limit: int, row_bytes: int) -> int:
    batch_bytes = max(limit // _BATCHES_IN_LIMIT, _SMALLEST_BATCH_BYTES)
    return min(max(batch_bytes // row_bytes, 1), _MOST_BATCH_ROWS)


def rows_per_table(limit: int, columns: int) -> int:
    """The size of a part of a score-ordered table."""
    return rows_per_batch(limit, _MODEL_BYTES + max(columns - 3, 0) * _COLUMN_BYTES)


def _physical_memory() -> int:
    # Importing psutil takes longer than a small job, so it is left for Windows.
    with suppress(AttributeError, ValueError, OSError):
        return os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
    import psutil

    return int(psutil.virtual_memory().total)


def _container_limits(membership: Path = Path("/proc/self/cgroup")) -> Iterator[int]:
    """The limits on this process's control groups, of either version, and on their parents."""
    groups = {Path()}
    with suppress(OSError):
        for line in membership.read_text().splitlines():
            group = Path(line.split(":", 2)[-1].lstrip("/"))
            groups.update([group, *group.parents])
    for group in groups:
        for file in (group / "memory.max", "memory" / group / "memory.limit_in_bytes"):
            with suppress(OSError, ValueError):
                yield int((_CGROUPS / file).read_text())
