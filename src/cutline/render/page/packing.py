"""Long columns for the page's scripts, in which most entries repeat the one before."""

from collections.abc import Iterable
from itertools import chain, pairwise

import numpy as np

from cutline.types import Array


def packed(texts: Iterable[str]) -> str:
    """Texts between bars, where a bare bar repeats the last one and a space is an empty text."""
    pairs = pairwise(chain([None], texts))
    return "|".join("" if text == last else text or " " for last, text in pairs)


def packed_numbers(values: Array) -> str:
    """With every digit, and the largest finite numbers in place of infinities."""
    return packed(map(str, np.nan_to_num(values).ravel().tolist()))
