"""Labels as integer codes."""

from typing import NamedTuple

from cutline.types import Ints, Label


class Labels(NamedTuple):
    """Row `i` has the label `values[codes[i]]`, or is missing where its code is -1.

    `values` are distinct and in no set order, and some may have no row.
    """

    codes: Ints
    values: list[Label]
