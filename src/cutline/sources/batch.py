"""Checked columns on their way from a table to `Rows`."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np

from cutline.inputs.arrays import alike
from cutline.inputs.labels import Labels, joined_labels
from cutline.inputs.slice_values import in_one_form
from cutline.inputs.values import comparable
from cutline.kernels.blocks import blocks
from cutline.types import Array, Label

OUTPUT_ROLES = ("score", "predicted", "top_score")
"""Each model has its own. All other roles describe the row, so the models share them."""

SLICING_ROLES = ("by", "scan")
FREE_TEXT = "\0"
"""Stands for all the values of a scanned column that has too many to keep."""

Form = Literal[
    "labels",
    "tags",
    "indicators",
    "scores",
    "chances",
    "amounts",
    "counts",
    "slices",
    "measures",
    "units",
    "ids",
    "optional_ids",
]
"""What a column's cells must be. `forms.py` has a check of each name."""


class Field(NamedTuple):
    """What a column is for, and who gave it."""

    role: str
    owner: int = 0
    """The model's number. Truth files are numbered after the models."""
    name: str = ""
    """Tells apart the columns that have one role, such as "by"."""

    @property
    def shared(self) -> "Field":
        """What it is called once the models are paired."""
        return self if not self.owner or self.role in OUTPUT_ROLES else self._replace(owner=0)

    @property
    def gaps(self) -> "Field":
        """Marks the rows that lack it. They stay until the models are paired, so all lose them."""
        return Field("gaps", self.owner, self.name or self.role)


TRUTH, WEIGHT, COUNT, UNIT = map(Field, ("truth", "weight", "count", "unit"))
ID, POSITION = Field("id"), Field("position")
ORIGIN = Field("origin")
"""With `flatten`, and on request: each item's row, and its place in that."""
PIECE_BITS = 40
"""Until the rows are counted, their numbers hold that of their file or partition above this bit."""


class ColumnSpec(NamedTuple):
    """How to read the column, or the column of each class, that fills a role. It holds no data."""

    form: Form = "labels"
    title: str = ""
    """What messages call it."""
    keys: tuple[str, ...] = ()
    """What its table calls the columns. A single one may be a matrix."""
    column_classes: tuple[Label, ...] | None = None
    """Whose the columns are, if there is one for each class."""
    name: str | None = None
    """The column's own name, if it is a single one and has a name."""
    is_numbered: bool = False
    """Whether nobody named the classes, so that the columns stand for 0, 1, 2 and so on."""
    shapes: tuple[tuple[int, ...], ...] = ()
    """Those of its first cells, where each holds a value for every class or every item."""
    class_axis: int | None = None
    """With `flatten`, the axis of a cell that runs over the classes."""
    from_text: bool = False
    """Whether it has no types of its own, so that NA is a missing value and 1 is a number."""
    drop_missing: bool = False
    if_missing: str = ""
    """The remedy for a missing value, where its row cannot be dropped."""
    classes: tuple[Label, ...] | None = None
    names_numbers: bool = False
    """Whether a label that is a number stands for the one of `classes` in that place."""
    positive: Label | None = None
    tag_separator: str | None = None
    flatten: bool = False
    ignore: tuple[Label, ...] | None = None
    multilabel: bool | None = None
    binning: int | str = "each"
    """To slice by: a number of bins, a period, "each" value, or as suits it: "auto" or "scan"."""
    decode: Callable[[Any], Any] | None = None
    """Turns the cells, which a file then gives as labels, into those that are checked."""

    @property
    def width(self) -> int:
        """About how many values it has in a row."""
        return len(self.keys) * max(map(math.prod, self.shapes), default=1)


Column: TypeAlias = Array | Labels
"""An array has its rows on the last axis. Labels have codes of their own in each batch."""


class Batch(dict[Field, Column]):
    """One with no rows need not have columns. Dask would make tuples of a plain dict's keys."""


def length(batch: Batch) -> int:
    return next(map(column_length, batch.values()), 0)


def column_length(column: Column) -> int:
    return len(column.codes) if isinstance(column, Labels) else int(column.shape[-1])


def take(batch: Mapping[Field, Column], rows: Array | slice) -> Batch:
    return Batch({field: rows_of(column, rows) for field, column in batch.items()})


def cut(batch: Batch, rows: int) -> list[Batch]:
    """In pieces of at most that many rows, of which none is empty."""
    size = length(batch)
    return [batch] if 0 < size <= rows else [take(batch, block) for block in blocks(size, rows)]


def concatenate(batches: Iterable[Batch]) -> Batch:
    first, *others = [batch for batch in batches if length(batch)] or [Batch()]
    if not others:
        return first
    return Batch({key: _joined(key, [one[key] for one in (first, *others)]) for key in first})


def gathered(batches: Iterable[Batch], rows: int) -> Iterator[Batch]:
    """With neighbours joined, as long as they stay within that many rows."""
    held: list[Batch] = []
    size = 0
    for batch in batches:
        if held and size + length(batch) > rows:
            yield concatenate(held)
            held, size = [], 0
        held.append(batch)
        size += length(batch)
    yield concatenate(held)


def rows_of(column: Column, rows: Array | slice) -> Column:
    if not isinstance(column, Labels):
        # `take` is several times faster, but would first copy a transposed matrix.
        is_plain = column.ndim == 1 and isinstance(rows, np.ndarray) and rows.dtype != bool
        return column.take(rows) if is_plain else column[..., rows]  # type: ignore[arg-type]
    labels = Labels(column.codes[rows], column.values)
    # A few rows have no use for a long list of values.
    return labels if len(labels.values) <= len(labels.codes) else labels.without_absent()


def _joined(field: Field, columns: Sequence[Any]) -> Column:
    if field.role == "id":
        return np.concatenate(comparable(columns))
    columns = in_one_form(columns)
    if not isinstance(columns[0], Labels):
        return np.concatenate(alike(columns), axis=-1)
    return joined_labels(columns)
