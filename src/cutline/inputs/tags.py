"""Rows that each hold any number of labels."""

from typing import NamedTuple

from cutline.inputs.labels import Labels
from cutline.types import Ints


class Tags(NamedTuple):
    """Row `i` has the labels from `offsets[i]` up to `offsets[i + 1]`. `offsets[0]` is 0."""

    offsets: Ints
    labels: Labels
