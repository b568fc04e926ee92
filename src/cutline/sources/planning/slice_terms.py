"""What `by` and `scan` ask for: which columns, cut how, and which of them crossed."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from math import comb
from typing import Any, NamedTuple

from cutline.errors import InputError, option
from cutline.inputs.classes import listed
from cutline.sources.batch import ColumnSpec, Field
from cutline.sources.planning.roles import (
    column_key,
    column_spec,
    is_name,
    is_table,
    several_columns,
)
from cutline.sources.slicings import PERIODS
from cutline.sources.tables.base import InputTable

MOST_BINS, MOST_SCANNED = 1000, 100


class Term(NamedTuple):
    """One column of a slicing."""

    column: Any
    """A name or an array."""
    binning: int | str
    """As in `ColumnSpec`."""


def select_slicings(
    by: Any, tables: Sequence[InputTable], options: ColumnSpec
) -> dict[str, tuple[Field, ...]]:
    """Ask for each slicing's columns, from every table that has them."""
    found = {}
    for key, value in _by_name(by, tables[0]).items():
        terms = _terms(value, tables, "auto", "by")
        # A column may serve several slicings, each cut in its own way.
        names = [f"{x.column} (part {at}) of {key}" for at, x in enumerate(terms, 1)]
        fields = tuple(Field("by", 0, name) for name in (names if terms[1:] else [str(key)]))
        for field, term in zip(fields, terms, strict=True):
            for table in tables_with(term.column, tables):
                _select(table, field, term, options)
        found[str(key)] = fields
    return found


def select_for_cuts(
    keys: Sequence[str], tables: Sequence[InputTable], options: ColumnSpec
) -> dict[str, tuple[Field, ...]]:
    try:
        if keys and not tables[0].name:
            raise InputError("these rows have no named columns.")
        return select_slicings({key: key for key in keys}, tables, options)
    except InputError as error:
        raise InputError(
            f"The cut goes by {listed(keys)}, but: {error} If it has another name or is an array, "
            f"give by={{{keys[0]!r}: ...}}."
        ) from None


def select_scanned(scan: Any, tables: Sequence[InputTable], options: ColumnSpec) -> list[str]:
    """Ask for each column once, from the first table that has it. Returns those that hold lists."""
    columns = {} if scan is None else _to_scan(scan, tables)
    if len(columns) > MOST_SCANNED:
        raise InputError(
            f"{option('scan')} has {len(columns):,} columns to search, and takes at most "
            f"{MOST_SCANNED}, which make {comb(MOST_SCANNED, 2):,} pairs. Name those that matter."
        )
    holds_lists: dict[str, bool] = {}
    for key, value in columns.items():
        term, *others = _terms(value, tables, "scan", "scan")
        name = str(term.column if key is value else key)
        if others or name in holds_lists:
            raise InputError(
                f"{option('scan')} takes single columns, once each, and pairs them itself."
            )
        table = tables_with(term.column, tables)[0]
        holds_lists[name] = bool(table.first_lists(column_key(term.column, table, "scan")))
        if not holds_lists[name]:
            _select(table, Field("scan", 0, name), term, options)
    return [name for name, lists in holds_lists.items() if lists]


def _to_scan(scan: Any, tables: Sequence[InputTable]) -> Mapping[Any, Any]:
    if scan is True:
        specs = [(field, spec) for table in tables for field, spec in table.specs.items()]
        used = {key for field, spec in specs if field.role != "by" for key in spec.keys}
        return {name: name for table in tables for name in table.columns if name not in used}
    if is_table(scan):
        return several_columns(scan, tables[0]) or {}
    names = list(scan) if isinstance(scan, Iterable) and not is_name(scan) else [scan]
    if not names or not all(map(is_name, names)):
        raise InputError(
            "scan= is True, the names of one or more columns, or a data frame or mapping of them."
        )
    return {name: name for name in names}


def tables_with(column: object, tables: Sequence[InputTable]) -> Sequence[InputTable]:
    """An array goes with the first model's rows."""
    return [table for table in tables if is_name(column) and table.find(column)] or tables[:1]


def _select(table: InputTable, field: Field, term: Term, options: ColumnSpec) -> None:
    spec = column_spec("by", term.column, table, options._replace(binning=term.binning), field.role)
    form = "measures" if isinstance(term.binning, int) else spec.form
    table.select(field._replace(owner=table.owner), spec._replace(form=form))


def _by_name(by: Any, table: InputTable) -> Mapping[Any, Any]:
    if by is None or (isinstance(by, list | tuple) and not by):
        return {}
    if (columns := {by: by} if is_name(by) else several_columns(by, table)) is not None:
        return columns
    return {column_spec("by", by, table, ColumnSpec()).name or "slice": by}


def _terms(value: Any, tables: Sequence[InputTable], usual: str, role: str) -> list[Term]:
    """A column that really has the name comes before any other reading of it."""

    def is_column(name: str) -> bool:
        return any(table.find(name) for table in tables)

    def readings(pieces: list[str]) -> Iterator[list[Term]]:
        for end in range(len(pieces), 0, -1):
            text = "+".join(pieces[:end]).strip()
            column, _, suffix = map(str.strip, text.rpartition(":"))
            if is_column(text) or is_column(column):
                for rest in readings(pieces[end:]) if pieces[end:] else [[]]:
                    if is_column(text):
                        yield [Term(text, usual), *rest]
                    elif "+" not in suffix:
                        yield [Term(column, _binning(text, suffix, role)), *rest]

    if not isinstance(value, str) or is_column(value) or not tables[0].name:
        return [Term(value, usual)]
    if terms := next(readings(pieces := value.split("+")), None):
        return terms
    lacking = (piece.strip() for piece in pieces if not any(readings([piece])))
    raise tables[0].no_column([*dict.fromkeys([value, next(lacking).partition(":")[0]])], role)


def _binning(text: str, suffix: str, role: str) -> int | str:
    if suffix.lower() in (*PERIODS, "each"):
        return suffix.lower()
    if suffix.isdecimal() and len(suffix) < 9 and 2 <= int(suffix) <= MOST_BINS:
        return int(suffix)
    raise InputError(
        f"{option(role)} is {text!r}. After the colon, give a number of bins from 2 to "
        f"{MOST_BINS:,}, one of {', '.join(PERIODS)}, or each for a slice for each value."
    )
