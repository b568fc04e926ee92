"""A few chosen rows as a person would look them up: their file, their line and some cells.

The cells are fetched only once the rows are known, so that a column of long texts is never held.
"""

import copy
import math
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from operator import itemgetter
from typing import Any

import numpy as np

from cutline.errors import InputError, option
from cutline.inputs.arrays import is_missing
from cutline.inputs.values import as_text
from cutline.sources.batch import ORIGIN, PIECE_BITS, ColumnSpec, length
from cutline.sources.joining.ids import ids_of
from cutline.sources.planning.roles import column_key, is_name, several_columns
from cutline.sources.planning.slice_terms import tables_with
from cutline.sources.rows import Cell, Excerpt
from cutline.sources.storage.store import Store
from cutline.sources.tables.base import InputTable


class Excerpts:
    """Make it before the tables are read. Each column comes from the first table that has it."""

    def __init__(self, tables: Sequence[InputTable], show: Any) -> None:
        self._tables, self._columns = tables, named_columns(show, tables[0])
        for name, column in self._columns.items():
            table = tables_with(column, tables)[0]
            table.shown = {**table.shown, name: column_key(column, table, "show")}

    def at(
        self, store: Store, positions: Sequence[int], ids: Sequence[str] | None = None
    ) -> list[Excerpt]:
        """Those of the rows that have these `Rows.position` and `Rows.id`."""
        first, *others = self._tables
        found = _excerpts(first, store, positions)
        for table in (each for each in others if each.shown):
            own = positions if ids is None else _positions_of(ids, table, store)
            for excerpt, more in zip(found, _excerpts(table, store, own), strict=True):
                excerpt.cells.update(more.cells)
        return [x._replace(cells={name: x.cells[name] for name in self._columns}) for x in found]


def named_columns(show: Any, table: InputTable) -> Mapping[str, Any]:
    if show is None or is_name(show):
        show = [] if show is None else [show]
    if isinstance(show, list | tuple) and all(map(is_name, show)) and (table.name or not show):
        return {str(name): name for name in show}
    if (columns := several_columns(show, table)) is None:
        raise InputError(
            f"{option('show')} takes the names of columns of a data frame or a file. Give values "
            "of your own under a name, as in show={'text': texts}."
        )
    return {str(name): column for name, column in columns.items()}


def _excerpts(table: InputTable, store: Store, positions: Sequence[int]) -> list[Excerpt]:
    starts = np.cumsum([0, *table.sizes(store)])
    if any(spec.flatten for spec in table.specs.values()):
        places = dict(_items(table, store, positions))
    else:
        pieces = starts.searchsorted(positions, "right") - 1
        each = zip(pieces.tolist(), (positions - starts[pieces]).tolist(), strict=True)
        places = {at: (*place, None) for at, place in zip(positions, each, strict=True)}
    wanted = sorted({place[:2] for place in places.values()})
    by_piece = {piece: [row for _, row in own] for piece, own in groupby(wanted, itemgetter(0))}
    picked = dict(zip(wanted, table.pick(by_piece), strict=True))

    def excerpt(piece: int, row: int, item: int | None) -> Excerpt:
        file, line, cells = picked[piece, row]
        named = dict(zip(table.shown, map(plain_cell, cells), strict=True))
        return Excerpt(int(starts[piece]) + row, item, file, line, named)

    return [excerpt(*places[position]) for position in positions]


def _items(
    table: InputTable, store: Store, positions: Sequence[int]
) -> Iterator[tuple[int, tuple[int, int, int | None]]]:
    """With `flatten` a position is an item's. Each one's file or partition, row and item."""
    table, wanted, start = copy.copy(table), np.unique(positions), 0
    table.specs = table.specs | {ORIGIN: ColumnSpec()}
    for batch in table.batches(store):
        for position in wanted[(start <= wanted) & (wanted < start + length(batch))].tolist():
            row, item = np.asarray(batch[ORIGIN])[:, position - start].tolist()
            yield position, (*divmod(row, 1 << PIECE_BITS), item)
        start += length(batch)


def _positions_of(ids: Sequence[str], table: InputTable, store: Store) -> list[int]:
    wanted, found, start = set(ids), dict[str, int](), 0
    for batch in table.batches(store):
        own = as_text(ids_of(batch))
        found |= {key: at for at, key in enumerate(own, start) if key in wanted}
        start += len(own)
    return [found[key] for key in ids]


def plain_cell(cell: Any) -> Cell:
    """Text as it is, a missing value as None, and dates and the like as their text."""
    if isinstance(cell, np.datetime64 | np.timedelta64):
        return None if np.isnat(cell) else str(cell)
    if isinstance(cell, np.floating):
        cell = float(str(cell))  # The float32 that prints as 0.1 is not shown as 0.10000000149.
    for convert in ("as_py", "tolist", "to_list"):
        cell = getattr(cell, convert)() if hasattr(cell, convert) else cell
    if is_missing(cell):
        return None
    if isinstance(cell, list | tuple):
        return [plain_cell(each) for each in cell]
    if isinstance(cell, Mapping):
        return {str(key): plain_cell(each) for key, each in cell.items()}
    if isinstance(cell, int) or (isinstance(cell, float) and math.isfinite(cell)):
        return cell
    return cell.decode(errors="backslashreplace") if isinstance(cell, bytes) else str(cell)
