"""Timestamps as the time on the clock in their own zone, to the second."""

import re
from collections.abc import Sequence
from datetime import datetime, tzinfo

import numpy as np

from cutline.inputs.arrays import library_of, type_name
from cutline.types import Array, ArrayLike

_SECONDS = np.dtype("M8[s]")
_ISO = re.compile(
    r"^(?:(\d{4}-\d\d-\d\d(?:[ T]\d\d:\d\d(?::\d\d)?)?)"
    r"(?:(?<=:\d\d)(?:[.,]\d+)? ?(?:Z|UTC|[+-]\d\d(?::?\d\d){0,2})?)?)?$",
    re.MULTILINE | re.ASCII,
)
YEAR_LAST = re.compile(r"\d\d?[/.-]\d\d?[/.-](\d{4}|\d\d)\b(?!\.)")
AMBIGUOUS = "the day and the month could be in either order"
WRITE_ISO = "Write times as 2024-03-31 or 2024-03-31 14:30:00, with or without an offset."


def parsed_times(texts: Sequence[str]) -> Array | None:
    """ISO 8601 text, with NaT where it is empty, or None if any text is something else."""
    lines = "\n".join(texts).replace("/", "-")
    if _ISO.match(lines) and len(local := _ISO.findall(lines)) == len(texts) > lines.count("\n"):
        try:
            return np.array(local, _SECONDS)
        except ValueError:  # Such as the 30th of February.
            pass
    return None


def typed_times(cells: ArrayLike) -> Array | None:
    """A column of one of the libraries' own date types, or None if it is anything else."""
    if not type_name(cells).startswith(("date", "timestamp")):
        return None
    if not isinstance(cells, np.ndarray):
        import narwhals

        if library_of(cells) == "pyarrow" and not hasattr(cells, "chunks"):
            import pyarrow

            cells = pyarrow.chunked_array([cells])
        series = narwhals.from_native(cells, series_only=True, pass_through=True)
        if not isinstance(series, narwhals.Series):
            return None
        has_zone = getattr(series.dtype, "time_zone", None)
        cells = (series.dt.replace_time_zone(None) if has_zone else series).to_numpy()
    return (
        cells.astype(_SECONDS, copy=False) if cells.dtype.kind == "M" and cells.ndim == 1 else None
    )


def in_zone(instants: Array, zone: tzinfo) -> Array:
    """What the zone's clocks showed at those times in UTC."""
    # Clocks change on a quarter of an hour, so each needs one look-up.
    quarters, places = np.unique(instants.astype("M8[15m]"), return_inverse=True)
    seconds = np.where(np.isnat(quarters), 0, quarters.astype(_SECONDS).view(np.int64))
    offsets = [datetime.fromtimestamp(each, zone).utcoffset() for each in seconds.tolist()]
    return np.asarray(instants.astype(_SECONDS) + np.array(offsets, "m8[s]")[places])
