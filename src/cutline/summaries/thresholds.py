"""What a threshold flags, and the simplest threshold that flags given rows."""

import math
import operator
from collections.abc import Sequence
from contextlib import suppress
from fractions import Fraction
from numbers import Integral, Real
from typing import Any

import numpy as np

from cutline.errors import InputError
from cutline.types import Array, Bools, Floats

_LARGEST = Fraction(float(np.finfo(np.float64).max))
_FITS_ANY_FLOAT = 60_000
"""No overflow need be silenced below this, which would take longer than comparing one row."""


def flags(score: Array, threshold: float) -> Bools:
    """`score >= threshold`, in the scores' own precision, just as NumPy would compare them."""
    if abs(threshold) < _FITS_ANY_FLOAT:
        return score >= threshold
    with np.errstate(over="ignore"):
        return score >= threshold


def flags_each(score: Array, thresholds: Sequence[float], place: Array | None = None) -> Bools:
    """As `flags`, with the threshold at each score's `place`, by default along the last axis."""
    with np.errstate(over="ignore"):
        is_huge = score.dtype.kind != "f" and max(map(abs, thresholds)) > 2**53
        each = np.array(thresholds, object if is_huge else np.result_type(score, 1.0))
    return np.asarray(score >= (each if place is None else each.take(place)))


def checked_threshold(threshold: object) -> float:
    """A plain Python number, which NumPy compares in the scores' precision."""
    if isinstance(threshold, Integral) and abs(whole := operator.index(threshold)) < 2**64:
        return whole
    with suppress(OverflowError):
        if isinstance(threshold, Real) and not math.isnan(threshold):
            return float(threshold)
    raise InputError(f"The threshold is {threshold!r}. Give a number.")


def shortest_between(below: Any, lowest: Any) -> float:
    """The shortest decimal that flags the score `lowest` but not the score `below`.

    Both are NumPy scalars, or None for "no such score". The result does so in float64 as well
    as in their own precision. Of equally short decimals it is the nearest to the gap's middle.
    """

    # bfloat16 tensors arrive as float32, and the threshold must work back in the tensor too.
    given = [end for end in (below, lowest) if end is not None]
    narrow = all(end.dtype == np.float32 and to_bfloat16(end.item()) == end for end in given)

    def separates(threshold: float) -> bool:
        def reaches(score: Any) -> set[bool]:
            forms = [threshold, to_bfloat16(threshold)] if narrow else [threshold]
            return {bool(flags(score, threshold)), *(score.item() >= form for form in forms)}

        return (below is None or reaches(below) == {False}) and (
            lowest is None or reaches(lowest) == {True}
        )

    if separates(0.0):
        return 0.0
    ends = [Fraction(end.item()) for end in given if np.isfinite(end)]
    if ends:
        middle = sum(ends, Fraction()) / len(ends)
        leading = math.floor(math.log10(max(map(abs, ends)) or 1))
        # The gap holds at most one multiple of a wider step, so the first such step finds it.
        gap = float(min(max(ends) - min(ends), _LARGEST))
        widest = min(leading, math.floor(math.log10(gap)) + 1) if gap else leading
        for exponent in range(widest, leading - 21, -1):
            step = Fraction(10) ** exponent
            steps, over = divmod(middle, step)
            for offset in (0, 1, -1) if 2 * over <= step else (1, 0, -1):
                if separates(threshold := _as_number((steps + offset) * step)):
                    return threshold
    return math.inf if lowest is None else lowest.item()


def highest_flagging(score: Array, is_bfloat16: bool = False) -> Floats:
    """The highest threshold that flags each score, once it is rounded to the scores' precision."""
    wide = score.astype(np.float64)
    if score.dtype.kind != "f" or score.dtype.itemsize >= wide.dtype.itemsize:
        return wide
    with np.errstate(over="ignore", invalid="ignore"):
        step = np.nan_to_num(np.nextafter(score, np.inf) - wide, posinf=0)
    return np.where(np.isfinite(wide), wide + step * (1 << 15 if is_bfloat16 else 0.5), wide)


def threshold_text(threshold: float) -> str:
    """A threshold as people would type it, with every digit that it needs."""
    return repr(threshold).removesuffix(".0")


def to_bfloat16(number: float) -> float:
    fraction, exponent = math.frexp(number)
    return math.ldexp(round(fraction * 256), exponent - 8) if abs(number) < 1e39 else number


def _as_number(decimal: Fraction) -> float:
    """A float, or an int where integer scores are too large for a float to tell apart."""
    if 2**53 < abs(decimal) < 2**64:
        return int(decimal)
    return float(min(max(decimal, -_LARGEST), _LARGEST))
