"""What a threshold flags, and the simplest threshold that flags given rows."""

import math
from fractions import Fraction
from typing import Any

import numpy as np

from cutline.types import Array, Bools


def flags(score: Array, threshold: float) -> Bools:
    """`score >= threshold`, in the scores' own precision, just as NumPy would compare them."""
    with np.errstate(over="ignore"):
        return score >= threshold


def shortest_between(below: Any, lowest: Any) -> float:
    """The shortest decimal that flags the score `lowest` but not the score `below`.

    Both are NumPy scalars, or None for "no such score". The result does so in float64 as well
    as in their own precision. Of equally short decimals it is the nearest to the gap's middle.
    """

    def separates(threshold: float) -> bool:
        def reaches(score: Any) -> set[bool]:
            return {bool(flags(score, threshold)), score.item() >= threshold}

        return (below is None or reaches(below) == {False}) and (
            lowest is None or reaches(lowest) == {True}
        )

    if separates(0.0):
        return 0.0
    ends = [Fraction(end.item()) for end in (below, lowest) if end is not None and np.isfinite(end)]
    if ends:
        middle = sum(ends, Fraction()) / len(ends)
        leading = math.floor(math.log10(max(map(abs, ends)) or 1))
        for exponent in range(leading, leading - 21, -1):
            step = Fraction(10) ** exponent
            near = [(middle // step + offset) * step for offset in (0, 1, -1)]
            for decimal in sorted(near, key=lambda decimal: abs(decimal - middle)):
                if separates(threshold := _as_number(decimal)):
                    return threshold
    return math.inf if lowest is None else lowest.item()


def threshold_text(threshold: float) -> str:
    """A threshold as people would type it, with every digit that it needs."""
    return repr(threshold).removesuffix(".0")


def _as_number(decimal: Fraction) -> float:
    """A float, or an int where integer scores are too large for a float to tell apart."""
    if 2**53 < abs(decimal) < 2**64:
        return int(decimal)
    return float(min(max(decimal, -_LARGEST), _LARGEST))


_LARGEST = Fraction(float(np.finfo(np.float64).max))
