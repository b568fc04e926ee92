"""What all tables share: finding a column by name, and being asked for some."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeAlias

from cutline.errors import InputError, option
from cutline.inputs.checks import Locate
from cutline.inputs.classes import listed
from cutline.sources.batch import Batch, ColumnSpec, Field
from cutline.sources.storage.store import Store
from cutline.summaries.parts import Parts
from cutline.types import ArrayLike

Picked: TypeAlias = tuple[str | None, int | None, Sequence[object]]
"""A row's file and line, if it has them, and its cells in the `shown` columns."""

_MOST_LISTED = 40


class ColumnNames:
    """A table's columns. Loose arrays have none, and no `name`."""

    def __init__(self, name: str, columns: Sequence[str]) -> None:
        self.name, self.columns = name, columns

    def find(self, name: object) -> str | None:
        """The column of that name, or else the only one that differs from it in letter case."""
        if (name := str(name)) in self.columns:
            return name
        alike = self.fitting([name])
        return alike[0] if len(alike) == 1 else None

    def fitting(self, names: Collection[str]) -> list[str]:
        folded = {name.casefold() for name in names}
        return [column for column in self.columns if column.casefold() in folded]

    def require(self, name: object, role: str) -> str:
        if (column := self.find(name)) is not None:
            return column
        if not self.name:
            raise InputError(
                f"{role}={name!r} names a column, but there is no data frame or file to find it "
                "in. Pass one as the first argument of Predictions, or pass the values themselves."
            )
        raise self.no_column([name], role)

    def no_column(self, names: Sequence[object], role: str) -> InputError:
        problem = f"There is no column {' or '.join(map(repr, names))} in {self.name}."
        return self.ask(problem, f"Name one with {option(role)}.")

    def ask(self, question: str, remedy: str, **retry: object) -> InputError:
        columns = listed(self.columns, _MOST_LISTED)
        return InputError(f"{question} The columns are {columns}. {remedy}".strip(), **retry)


class InputTable(ColumnNames, ABC):
    """Some rows, and in `specs` all that one job wants of them."""

    rows: int | None = None
    """How many there are, if that is known without reading them."""
    paths: Sequence[Path] = ()
    folder_columns: Collection[str] = ()
    """Those that are not stored, but read off a folder's name."""
    is_files = is_dask = has_sheets = False
    locate: Locate | None = None
    """Where a person finds a row, if not by its position."""
    shown: Mapping[str, str] = {}
    """The keys of the columns that `pick` gives, by name. It must be set before any is read."""

    def __init__(self, name: str, columns: Sequence[str], owner: int) -> None:
        super().__init__(name, columns)
        self.owner = owner
        self.specs: dict[Field, ColumnSpec] = {}

    def select(self, field: Field, spec: ColumnSpec) -> None:
        """Ask for a column, unless another model shares it and has asked already."""
        if not any(key.shared == field.shared and self.specs[key] == spec for key in self.specs):
            self.specs[field] = spec

    def raw(self) -> dict[Field, list[ArrayLike]]:
        return {field: list(map(self.cells, spec.keys)) for field, spec in self.specs.items()}

    def has_text_labels(self) -> bool:
        """Whether some of the selected labels have no type of their own."""
        return False

    def no_rows(self) -> InputError:
        where = self.name or "the arrays"
        return InputError(f"There are no rows in {where}. At least one is needed.")

    @abstractmethod
    def attach(self, cells: ArrayLike, title: str) -> str:
        """Take an array-like that was given beside the table as a column, and return its key."""

    @abstractmethod
    def cells(self, key: str) -> ArrayLike:
        """A column as an array-like, or None if it has yet to be read."""

    @abstractmethod
    def first_lists(self, key: str, *, in_text: bool = False) -> list[Any] | None:
        """What `lists.first_lists` finds in the column."""

    @abstractmethod
    def batches(self, store: Store) -> Parts[Batch]:
        """The selected columns, checked, in the order of the rows."""

    @abstractmethod
    def sizes(self, store: Store) -> list[int]:
        """Once it is read, how many rows each of its pieces has: its files, or its partitions."""

    @abstractmethod
    def pick(self, rows: Mapping[int, Sequence[int]]) -> Iterable[Picked]:
        """Then some rows of some pieces, all in rising order."""
