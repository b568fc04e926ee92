"""JSON Lines: one object to a line."""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from typing import Any

from cutline.errors import InputError
from cutline.sources.files import arrow, engine
from cutline.sources.files.cells import count_rows, tidy_labels, to_column
from cutline.sources.files.reader import (
    FileBatch,
    FileColumn,
    FileField,
    FilePass,
    Kind,
    PickedRow,
    Reader,
    ReadOptions,
    only,
    refuse_repeated_names,
)
from cutline.sources.files.text import TextFile
from cutline.sources.storage.database import ScanError

WRITE_RECORDS = (
    "Write one object for each row, in a list or one to a line, as pandas does with "
    "to_json(orient='records')."
)
_PYTHON_BATCH_CELLS = 1 << 17
_MOST_DIGITS = 300


class JsonLines(Reader):
    """As with CSV, Python reads small files and takes over where DuckDB gives up."""

    layout = "newline_delimited"

    def __init__(self, file: TextFile, options: ReadOptions) -> None:
        self.file = file
        rows, self.estimated_rows = self._head()
        self.keys = list(dict.fromkeys(key for row in rows for key in row))
        self.header = [key.strip() for key in self.keys]
        refuse_repeated_names(self.header, file.name)
        self.list_columns = {
            k.strip() for row in rows for k in row if isinstance(row[k], list | dict)
        }

    def _head(self) -> tuple[list[dict[str, Any]], int]:
        """The first objects, and roughly how many there are in all."""
        head = self.file.head()
        rows = list(_objects(head, self.file.name))
        cells = rows[0].values() if len(rows) == 1 and self.file.path.suffix != ".jsonl" else ()
        if cells and all(isinstance(cell, list | dict) and len(cell) > 1 for cell in cells):
            raise InputError(f"{self.file.name} holds one JSON object, not rows. {WRITE_RECORDS}")
        return rows, self.file.estimate_lines(head)

    def _objects(self) -> Iterator[dict[str, Any]]:
        return _objects(self.file.lines(), self.file.name)

    def _check_end(self, plain: TextFile) -> None:
        """Raise `ScanError` for a faulty end that DuckDB would let through."""

    def locate(self, row: int) -> str:
        line, _ = next(only([row], self._filled_lines()))
        return f"line {line}"

    def _filled_lines(self) -> Iterator[tuple[int, str]]:
        return (each for each in enumerate(self.file.lines(), 1) if each[1].strip())

    def _numbered(self, rows: Sequence[int]) -> Iterator[tuple[int, dict[str, Any]]]:
        for line, text in only(rows, self._filled_lines()):
            yield line, next(_objects([text], self.file.name))

    def pick(self, rows: Sequence[int], request: FilePass, total: int) -> Iterator[PickedRow]:
        for number, row in self._numbered(rows):
            yield number, [row.get(self.keys[field.place]) for field in request.fields]

    def read(self, request: FilePass) -> Iterator[FileBatch]:
        rows_done = 0
        if not (self.file.is_small() or request.is_wide):
            try:
                for batch in self._read_with_duckdb(request):
                    yield batch
                    rows_done += count_rows(batch)
                return
            except ScanError:
                pass
        keys = [self.keys[field.place] for field in request.fields]
        objects = islice(self._objects(), rows_done, None)
        rows = ([row.get(key) for key in keys] for row in objects)
        while some := list(islice(rows, _PYTHON_BATCH_CELLS // request.width + 1)):
            yield list(map(to_column, zip(*some, strict=True), request.fields))

    def _read_with_duckdb(self, request: FilePass) -> Iterator[FileBatch]:
        places = sorted({field.place for field in request.fields})
        # Cells stay JSON text: a type guessed from the first rows would round the later ones.
        columns = ", ".join(f"{engine.literal(self.keys[place])}: 'JSON'" for place in places)
        selections = [_select(f"c{places.index(field.place)}", field) for field in request.fields]
        with self.file.as_plain(request.scratch) as plain:
            self._check_end(plain)
            source = f"""read_json(
                {engine.path_literal(plain.path)}, columns = {{{columns}}},
                format = '{self.layout}', records = true, hive_partitioning = false,
                compression = 'uncompressed') {engine.aliases(len(places))}"""
            yield from engine.scan(source, selections, request.database)


def _select(cell: str, field: FileField) -> engine.Selection:
    text = f"{cell}::VARCHAR"
    if field.kind is Kind.NUMBER:
        return engine.select_number(text, field, decode=lambda cell: _decode_all([cell])[0])

    def convert(view: arrow.View) -> FileColumn:
        if field.kind in (Kind.LABEL, Kind.SLICE):
            codes, texts = arrow.distinct_cells(view)
            return tidy_labels(codes, _decode_all(texts), field)
        return to_column(_decode_all(arrow.cells(view)), field)

    return engine.Selection([text], convert)


def _decode_all(texts: Iterable[str | None]) -> list[Any]:
    try:
        return list(json.loads(f"[{','.join(text or 'null' for text in texts)}]"))
    except (ValueError, RecursionError) as error:  # DuckDB lets through more than JSON.
        raise ScanError(str(error)) from error


def _integer(digits: str) -> int | str:
    """Python refuses to convert thousands of digits, so they stay text."""
    return int(digits) if len(digits) < _MOST_DIGITS else digits


def json_decoder(where: Callable[[], str]) -> json.JSONDecoder:
    """A decoder that refuses a repeated key, in the place that `where` gives."""

    def to_dict(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        row = dict(pairs)
        if len(row) < len(pairs):
            refuse_repeated_names([key for key, _ in pairs], where())
        return row

    return json.JSONDecoder(object_pairs_hook=to_dict, parse_int=_integer)


def _objects(lines: Iterable[str], name: str) -> Iterator[dict[str, Any]]:
    decode = json_decoder(lambda: f"line {line} of {name}").decode
    for line, text in enumerate(lines, 1):
        if not text.strip():
            continue
        try:
            row = decode(text)
        except json.JSONDecodeError:
            row = None
        except RecursionError:
            raise InputError(
                f"Line {line} of {name} is nested too deeply to read. Leave out the nested value."
            ) from None
        if not isinstance(row, dict):
            raise InputError(
                f"Line {line} of {name} is not one whole JSON object. {WRITE_RECORDS} If the file "
                "is cut off, export it again."
            )
        yield row
