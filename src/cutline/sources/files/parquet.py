"""Parquet."""

import json
from base64 import b64decode
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import UTC, datetime, timedelta, tzinfo
from decimal import Decimal
from functools import partial
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

from cutline.errors import InputError
from cutline.inputs.labels import plain_label
from cutline.inputs.slice_values import are_many
from cutline.inputs.times import in_zone
from cutline.sources.files import arrow, engine
from cutline.sources.files.cells import to_column
from cutline.sources.files.paths import display_name
from cutline.sources.files.reader import (
    FileBatch,
    FileColumn,
    FileField,
    FilePass,
    Kind,
    PickedRow,
    Reader,
    ReadOptions,
    refuse_repeated_names,
    refuse_shape,
)
from cutline.sources.storage.database import Database, ScanError

_INTEGERS = {
    sign + size for sign in ("", "U") for size in ("TINYINT", "SMALLINT", "INTEGER", "BIGINT")
}
_NUMPY_TYPES = {"BOOLEAN", "FLOAT", "DOUBLE", *_INTEGERS}
_ZONED = ("TIMESTAMP WITH TIME ZONE", "TIMESTAMPTZ_NS")
_EPOCH = datetime.fromtimestamp(0, UTC)


class Parquet(Reader):
    splittable = is_typed = True

    def __init__(self, path: Path, options: ReadOptions) -> None:
        self.path, file = path, engine.path_literal(path)
        with _explained(path), options.database.connect() as connection:
            self.types = [str(type_) for type_ in connection.sql(f"FROM {_source(path)}").types]
            schema = connection.execute(
                f"SELECT name, num_children, type_length FROM parquet_schema({file})"
            ).fetchall()
            self.header = _top_level_names(schema)
            self.halves = {name for name, _, size in schema if str(size) == "2"}
            """The float16 columns, which DuckDB widens."""
            [(self.estimated_rows,)] = connection.execute(
                f"SELECT num_rows FROM parquet_file_metadata({file})"
            ).fetchall()
        refuse_repeated_names(self.header, display_name(path))
        pairs = zip(self.header, self.types, strict=True)
        self.list_columns = {name for name, type_ in pairs if _is_nested(type_)}

    def read(self, request: FilePass) -> Iterator[FileBatch]:
        source = f"{_source(self.path)} {engine.aliases(len(self.header))}"
        if (rows := request.rows) is not None:
            source += f" WHERE file_row_number >= {rows.start} AND file_row_number < {rows.stop}"
        selections = [self._select(field, request.database) for field in request.fields]
        with _explained(self.path):
            yield from engine.scan(source, selections, request.database)

    def pick(self, rows: Sequence[int], request: FilePass, total: int) -> Iterable[PickedRow]:
        if not request.fields:
            return [(row + 1, ()) for row in rows]
        source = f"{_source(self.path)} {engine.aliases(len(self.header))}"
        source += (
            f" WHERE file_row_number IN ({', '.join(map(str, rows))}) ORDER BY file_row_number"
        )
        selections = [self._select_verbatim(field, request.database) for field in request.fields]
        with _explained(self.path):
            batches = engine.scan(source, selections, request.database)
            found = [cells for batch in batches for cells in zip(*batch, strict=True)]
        return [(row + 1, cells) for row, cells in zip(rows, found, strict=False)]

    def _select_verbatim(self, field: FileField, database: Database) -> engine.Selection:
        column, type_ = f"c{field.place}", self.types[field.place]
        if type_ in _ZONED:
            return self._select(field, database)
        # By way of its text, a float32 is the decimal that it prints as.
        column += "::VARCHAR::DOUBLE" * (type_ == "FLOAT") + "::VARCHAR" * type_.startswith(
            "DECIMAL"
        )
        return _select_each(
            f"to_json({column})::VARCHAR", json.loads, field._replace(kind=Kind.LISTS)
        )

    def _select(self, field: FileField, database: Database) -> engine.Selection:
        column, type_ = f"c{field.place}", self.types[field.place]
        if _is_nested(type_) != (field.kind is Kind.LISTS):
            refuse_shape(field, display_name(self.path), f"the type {type_!r}")
        if type_.startswith(("STRUCT", "MAP")):
            return _select_each(f"to_json({column})::VARCHAR", json.loads, field)
        if field.kind is Kind.LISTS:
            item = item if (item := type_.partition("[")[0]) in _NUMPY_TYPES else "VARCHAR"
            return engine.select_as_is(f"{column}::{item}{'[]' * type_.count('[')}", field)
        if type_ in _ZONED and field.kind is not Kind.NUMBER:
            zone = _time_zone(self.path, field.place, database)
            each = _select_each(
                f"epoch_us({column}::TIMESTAMPTZ)", partial(_local_time, zone), field
            )
            return (
                each._replace(convert=partial(_times, zone, each))
                if field.kind is Kind.SLICE
                else each
            )
        if type_.startswith("DECIMAL") and field.kind is not Kind.NUMBER:
            return _select_each(f"{column}::VARCHAR", lambda t: plain_label(Decimal(t)), field)
        if (
            type_ == "FLOAT"
            and field.name in self.halves
            and field.kind in (Kind.NUMBER, Kind.SLICE)
        ):
            return engine.Selection([column], lambda view: arrow.numbers(view).astype("f2"))
        if type_ in _NUMPY_TYPES:
            return engine.select_as_is(column, field)
        # Decimals go by way of text too, which gives the nearest float64.
        select = engine.select_number if field.kind is Kind.NUMBER else engine.select_as_is
        return select(f"{column}::VARCHAR", field)


def _is_nested(type_: str) -> bool:
    return type_.endswith("]") or type_.startswith(("STRUCT", "MAP"))


def _select_each(cell: str, convert: Callable[[Any], Any], field: FileField) -> engine.Selection:
    """For the types that a data frame would hold as Python's objects."""

    def to_objects(view: arrow.View) -> FileColumn:
        cells = arrow.cells(view)
        converted = {cell: convert(cell) for cell in set(cells) if cell is not None}
        return to_column(list(map(converted.get, cells)), field)

    return engine.Selection([cell], to_objects)


def _time_zone(path: Path, place: int, database: Database) -> tzinfo:
    """Parquet has only UTC, which DuckDB shows in the machine's zone. Arrow notes the column's."""
    import nanoarrow

    with database.connect() as connection:
        notes = dict(
            connection.execute(
                f"SELECT key, value FROM parquet_kv_metadata({engine.path_literal(path)})"
            ).fetchall()
        )
    with suppress(KeyError, IndexError, ValueError, RuntimeError):
        stream = nanoarrow.ArrayStream.from_readable(b64decode(notes[b"ARROW:schema"]))
        name = stream.schema.field(place).timezone or "UTC"
        return datetime.strptime(name, "%z").tzinfo or UTC if name[0] in "+-" else ZoneInfo(name)
    return UTC


def _times(zone: tzinfo, as_names: engine.Selection, view: arrow.View) -> FileColumn:
    instants = arrow.numbers(view).astype("M8[us]")
    return in_zone(instants, zone) if are_many(instants) else as_names.convert(view)


def _local_time(zone: tzinfo, microseconds: int) -> str:
    return str((_EPOCH + timedelta(microseconds=microseconds)).astimezone(zone))


def _source(path: Path) -> str:
    return f"read_parquet({engine.path_literal(path)}, hive_partitioning = false)"


def _top_level_names(schema: list[tuple[Any, ...]]) -> list[str]:
    """The names as written, before DuckDB renames repeats. The schema is a tree in pre-order."""
    names, nested = [], 0
    for name, children, _ in schema[1:]:
        if nested:
            nested -= 1
        else:
            names.append(name.strip())
        nested += children or 0
    return names


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except ScanError as error:
        cause = str(error).partition("\n")[0]
        if "out of memory" in cause.lower():
            problem = "needs more memory. Raise --memory-limit, or write smaller row groups"
        else:
            problem = f"is cut off or damaged ({cause!r}). Copy or export it again"
        raise InputError(f"The Parquet file {display_name(path)} {problem}.") from error
