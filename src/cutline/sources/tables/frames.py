"""Data frames, mappings of names to columns, and loose arrays. Any of them may be Dask's."""

import copy
from collections.abc import Iterator, Mapping, Sequence, Sized
from contextlib import suppress
from functools import partial
from itertools import chain
from typing import Any, Self

from cutline.errors import InputError
from cutline.inputs.arrays import is_dask, is_frame, library_of
from cutline.inputs.checks import check_indexes, check_lengths
from cutline.inputs.lists import first_lists
from cutline.sources.batch import Batch, length
from cutline.sources.flattening import read_batch
from cutline.sources.storage.store import Store
from cutline.sources.tables.base import InputTable, Picked
from cutline.summaries.parts import InMemory, Parts
from cutline.types import ArrayLike


class FrameTable(InputTable):
    def __init__(self, source: Any, owner: int = 0) -> None:
        if getattr(getattr(source, "dtype", None), "names", None):
            source = {name: source[name] for name in source.dtype.names}
        elif isinstance(source, list) and source and all(isinstance(x, dict) for x in source):
            keys = dict.fromkeys(chain.from_iterable(source))
            source = {key: [row.get(key) for row in source] for key in keys}
        name, names, self.is_dask = "the data frame", source, is_dask(source)
        if source is None:
            name, names = "", ()
        elif isinstance(source, Mapping):
            self.rows = next((len(c) for c in source.values() if isinstance(c, Sized)), 0)
        elif self.is_dask and is_frame(source):
            name, names = "the Dask DataFrame", source.columns
        else:
            source = _eager(source)
            names, self.rows = source.columns, len(source)
        self.names = {str(name): name for name in names}
        """Each column's name as the source has it, which need not be text."""
        self._source, self._cells, self._checked = source, dict[str, ArrayLike](), Batch()
        self._pieces: Parts[list[ArrayLike]] = InMemory([])
        """The first selected column and those that are `shown`, whole or by partition."""
        super().__init__(name, list(self.names), owner)

    def attach(self, cells: ArrayLike, title: str) -> str:
        key = f"\0{id(cells)}"
        self._cells[key] = cells
        self.is_dask |= is_dask(cells)
        return key

    def cells(self, key: str) -> ArrayLike:
        if key not in self._cells:
            source, name = self._source, self.names[key]
            is_wrapped = not (isinstance(source, Mapping) or is_dask(source))
            self._cells[key] = source.get_column(name).to_native() if is_wrapped else source[name]
            self.is_dask |= is_dask(self._cells[key])
        return self._cells[key]

    def first_lists(self, key: str, *, in_text: bool = False) -> list[Any] | None:
        return first_lists(self.cells(key), in_text=in_text)

    def check(self) -> Batch:
        """The selected columns. Each is checked once, however many jobs read it."""
        if not self.specs.keys() <= self._checked.keys():
            self._checked = read_batch(self.specs, self.raw(), checked=self._checked)
            if not length(self._checked):
                raise self.no_rows()
        return self._checked

    def owned_by(self, owner: int) -> Self:
        """A copy for one job, which may ask more of it."""
        table = copy.copy(self)
        table.owner, table._cells = owner, dict(self._cells)
        table.specs = {key._replace(owner=owner): spec for key, spec in self.specs.items()}
        table._checked = Batch({key._replace(owner=owner): c for key, c in self._checked.items()})
        return table

    def batches(self, store: Store) -> Parts[Batch]:
        keys = [key for spec in self.specs.values() for key in spec.keys]
        picked = [keys[0], *self.shown.values()]
        if not self.is_dask:
            self._pieces = InMemory([[*map(self.cells, picked)]])
            return store.hold(self.check())
        from cutline.sources.tables.partitions import checked_partitions, partitions

        frame, keys = (
            self._source if is_dask(self._source) else None,
            [*dict.fromkeys(keys + picked)],
        )
        pieces = partitions({key: self.cells(key) for key in keys}, frame, self.names, store)
        # Computed a second time, a shuffled frame could have its rows in another order.
        pieces = pieces.persist() if self.shown else pieces
        self._pieces = pieces.map(lambda columns: [columns[keys.index(key)] for key in picked])
        return checked_partitions(pieces, self.specs, keys)

    def sizes(self, store: Store) -> list[int]:
        titles = [next(iter(self.specs.values())).title, *(f"show[{x!r}]" for x in self.shown)]
        self._sizes = self._pieces.map(partial(_size, titles)).collect()
        return self._sizes

    def pick(self, rows: Mapping[int, Sequence[int]]) -> Iterator[Picked]:
        each = [rows.get(piece, ()) for piece in range(len(self._sizes))]
        found = self._pieces.map(_cells_at, each).collect()
        return ((None, None, cells) for piece in found for cells in piece)


def _size(titles: Sequence[str], columns: Sequence[ArrayLike]) -> int:
    named = dict(zip(titles, columns, strict=True))
    if loose := [title for title, column in named.items() if not isinstance(column, Sized)]:
        raise InputError(f"{loose[0]} is not a column. Pass one value per row.")
    sizes = [x.shape[0] if hasattr(x, "shape") else len(x) for x in columns]  # Sparse has no len.
    check_lengths(dict(zip(titles, map(range, sizes), strict=True)))
    check_indexes(named)
    return int(sizes[0])


def _cells_at(columns: Sequence[ArrayLike], rows: Sequence[int]) -> list[list[object]]:
    by_position = [each.iloc if hasattr(each, "iloc") else each for each in columns[1:]]
    return [[column[row] for column in by_position] for row in rows]


def _eager(frame: object) -> Any:
    import narwhals

    batches = frame if isinstance(frame, list) and frame else [frame]
    if all(library_of(each) == "pyarrow" and hasattr(each, "schema") for each in batches):
        import pyarrow

        with suppress(ValueError):
            frame = pyarrow.concat_tables(map(pyarrow.table, batches))
    try:
        wrapped = narwhals.from_native(frame)  # type: ignore[call-overload]
    except narwhals.exceptions.DuplicateError:
        raise InputError("The data frame repeats a column name. Rename or drop one.") from None
    except TypeError:
        raise InputError(
            f"Expected a data frame or a path, not a {type(frame).__name__}. "
            "Pass arrays by name, as in Predictions(truth=y, score=s)."
        ) from None
    return wrapped.collect() if isinstance(wrapped, narwhals.LazyFrame) else wrapped
