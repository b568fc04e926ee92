"""What the reader of each format is asked for, and what it gives."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from itertools import islice, pairwise
from pathlib import Path
from typing import NamedTuple, NoReturn, TypeAlias, TypeVar

from cutline.errors import InputError
from cutline.inputs.labels import Labels
from cutline.sources.storage.database import Database
from cutline.types import Array

T = TypeVar("T")

FileColumn: TypeAlias = Array | Labels
FileBatch: TypeAlias = list[FileColumn]
PickedRow: TypeAlias = tuple[int, Sequence[object]]
"""The number by which a person finds a row, and some of its cells."""
Needed: TypeAlias = Sequence[Sequence[str]]
"""Groups of acceptable column names. A header holds one name of each group."""


class Kind(Enum):
    """How to read a column."""

    NUMBER = auto()
    """An array of numbers, with NaN where one is missing."""
    LABEL = auto()
    """`Labels`: trimmed text as it is spelled, or a typed format's own values."""
    SLICE = auto()
    """As LABEL, but an array if a batch has many numbers or times, as `slice_values` has it."""
    LISTS = auto()
    """An array whose rows are the cells: lists, arrays, mappings, their text, or None."""
    ID = auto()
    """Integers, plain text as bytes, or else objects: trimmed text, or None where it is empty."""


class FileField(NamedTuple):
    """A wanted column, with its place in the file's header."""

    name: str
    place: int
    kind: Kind
    decimal_comma: bool = False
    has_thousands: bool = False
    """Whether the mark that is not the decimal one is known to separate thousands."""


@dataclass(frozen=True)
class FilePass:
    """One pass over a file. Only a splittable reader is asked for some of its `rows`."""

    fields: list[FileField]
    database: Database
    scratch: Callable[[], Path]
    rows: range | None = None
    width: int = 1
    """About how many values the fields have in a row."""
    is_wide: bool = False
    """Whether one of DuckDB's batches would take too much memory."""


class ReadOptions(NamedTuple):
    """How to read the file's head. Each format takes what applies to it."""

    needed: Needed
    sheet: str | None
    encoding: str | None
    database: Database


class Reader(ABC):
    """A file whose head has been read. It holds no open handle, so it can be pickled."""

    header: list[str]
    """The trimmed name of every column, empty where it has none."""
    estimated_rows: int
    list_columns: Collection[str] = ()
    splittable = False
    """Whether `estimated_rows` is exact and a scan can ask for some of the rows."""
    has_sheets = False
    is_typed = False
    """Whether text is only ever text, as in a data frame, and never NA or a number."""

    @abstractmethod
    def read(self, request: FilePass) -> Iterator[FileBatch]:
        """The fields, in file order, in batches that are never empty."""

    def locate(self, row: int) -> str:
        """Where a person finds that row: "line 12" or "row 12"."""
        return f"row {row + 1}"

    @abstractmethod
    def pick(self, rows: Sequence[int], request: FilePass, total: int) -> Iterable[PickedRow]:
        """Some of the `total` rows, in rising order, with their cells as they are stored."""


def only(places: Sequence[int], items: Iterable[T]) -> Iterator[T]:
    """The items at some rising places. Those after the last are never asked for."""
    rest = iter(items)
    for before, place in pairwise([-1, *places]):
        yield from islice(rest, place - before - 1, place - before)


class CellError(Exception):
    """A cell cannot be read. `row` counts from its batch's start, so the table words the error."""

    def __init__(self, field: FileField, row: int, value: object, problem: str) -> None:
        self.field, self.row, self.value, self.problem = field, row, value, problem


def numbered_columns(count: int) -> list[str]:
    """The names of columns that have none."""
    return [str(number) for number in range(1, count + 1)]


def refuse_repeated_names(names: Sequence[str], where: str) -> None:
    for name, count in Counter(filter(None, names)).items():
        if count > 1:
            raise InputError(
                f"The column name {name!r} is repeated in {where}. Give each column its own name."
            )


def refuse_shape(field: FileField, file: str, found: str) -> NoReturn:
    wanted = "a list" if field.kind is Kind.LISTS else "a single value"
    raise InputError(
        f"Column {field.name!r} of {file} has {found}, where {wanted} is needed in each row. "
        "Choose another column."
    )


def empty_file(name: str) -> InputError:
    return InputError(f"There is nothing in {name}: it is empty. Check the step that wrote it.")
