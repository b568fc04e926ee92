"""The Python values that a reader finds in a file, as columns of the kind that is wanted."""

import math
import re
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from cutline.inputs.arrays import MISSING_TEXT
from cutline.inputs.labels import Labels, code_objects, relabel
from cutline.inputs.slice_values import MANY, continuous
from cutline.inputs.values import as_ids, tidy
from cutline.sources.files.marks import MAYBE_THOUSANDS, ungroup
from cutline.sources.files.reader import CellError, FileBatch, FileColumn, FileField, Kind
from cutline.types import Array, Bools, Floats, Ints, Label

_WITH_COMMA = re.compile(r"[-+]?\d+,\d+([eE][-+]?\d+)?")
_WHOLE_WITH_COMMA = re.compile(r"[-+]?\d+,0+")


def to_column(cells: Sequence[Any], field: FileField) -> FileColumn:
    """Read text, numbers, booleans, lists or None as the field's kind."""
    if field.kind is Kind.NUMBER:
        return to_numbers(cells, field)
    if field.kind is Kind.LISTS:
        return np.fromiter((None if cell == "" else cell for cell in cells), object, len(cells))
    if field.kind is Kind.ID:
        is_plain = set(map(type, cells)) <= {str, int}
        return as_ids(cells if is_plain else _each(_to_label, cells, field))
    return _to_labels(cells, field)


def to_numbers(cells: Sequence[Any], field: FileField) -> Floats:
    """The float64 nearest to each cell, or NaN where it is missing."""
    if not field.decimal_comma:
        try:
            return np.fromiter(map(float, cells), np.float64, len(cells))
        except (TypeError, ValueError, OverflowError):
            pass
    return np.array(_each(lambda cell: _to_number(cell, field), cells, field))


def _each(convert: Callable[[Any], Any], cells: Sequence[Any], field: FileField) -> list[Any]:
    """Convert every cell. A `ValueError` holds the rest of the sentence about a bad one."""
    converted: list[Any] = []
    try:
        for cell in cells:
            converted.append(convert(cell))
    except ValueError as error:
        raise CellError(field, len(converted), cell, str(error)) from None
    return converted


def _to_number(cell: object, field: FileField) -> float:
    if isinstance(cell, bool):
        return float(cell)
    text = "" if cell is None else ungroup(str(cell).strip(), field)
    if text.lower() in MISSING_TEXT:
        return math.nan
    if ("." if field.decimal_comma else ",") in text and MAYBE_THOUSANDS.fullmatch(text):
        raise ValueError(
            "where the mark may separate thousands or decimals. Save the numbers with one kind "
            "of decimal mark and no thousands separator."
        )
    try:
        return float(text.replace(",", ".").replace("\N{MINUS SIGN}", "-"))
    except ValueError:
        raise ValueError(
            "which is not a plain number. Write it with no words, units or thousands separators, "
            "or remove the row."
        ) from None


def _to_label(cell: object) -> Label | None:
    if isinstance(cell, str):
        return cell.strip() or None
    if isinstance(cell, list | dict):
        raise ValueError("where a single value is needed. Choose another column.")
    if isinstance(cell, float) and math.isnan(cell):
        return None
    return cell if isinstance(cell, int | float | None) else str(cell)


def _to_labels(cells: Sequence[Any], field: FileField) -> FileColumn:
    try:
        codes, distinct = code_objects(cells)
    except TypeError:  # A list or a mapping is among them: this finds it.
        codes, distinct = code_objects(_each(_to_label, cells, field))
    return tidy_labels(codes, distinct, field)


def tidy_labels(codes: Ints, distinct: list[Any], field: FileField) -> FileColumn:
    """Trim the distinct cells, merge those that become equal, and mark the empty as missing."""
    if {*map(type, distinct)} == {int}:
        return relabel(Labels(codes, distinct), distinct)
    if field.kind is Kind.SLICE:
        if field.decimal_comma or field.has_thousands:
            distinct = [cell and _without_marks(cell, field) for cell in distinct]
        if len(distinct) > MANY and (found := continuous(distinct)) is not None:
            return found.take(codes)
    try:
        labels = [*map(tidy, _each(_to_label, distinct, field))]
    except CellError as error:
        error.row = int(np.argmax(codes == error.row))
        raise
    if field.decimal_comma:
        labels = [
            text.replace(",", ".") if text and _WHOLE_WITH_COMMA.fullmatch(text) else text
            for text in labels
        ]
    return relabel(Labels(codes, distinct), labels)


def _without_marks(cell: str, field: FileField) -> str:
    """A number as it would be spelled with a decimal point and no thousands separator."""
    if "," not in cell and "." not in cell:
        return cell
    text = ungroup(cell.strip(), field)
    return text.replace(",", ".") if field.decimal_comma and _WITH_COMMA.fullmatch(text) else text


def _one_per_row(column: FileColumn) -> Array:
    return column.codes if isinstance(column, Labels) else column


def count_rows(batch: FileBatch) -> int:
    return len(_one_per_row(batch[0]))


def repeat_cell(cell: str, field: FileField, rows: int) -> FileColumn:
    column = to_column([cell], field)
    repeated = _one_per_row(column).repeat(rows)
    return Labels(repeated, column.values) if isinstance(column, Labels) else repeated


def missing_rows(column: FileColumn) -> Bools:
    cells = _one_per_row(column)
    missing: Bools
    if isinstance(column, Labels):
        missing = cells < 0
    else:
        missing = ~cells.astype(bool) if cells.dtype == object else cells != cells
    return missing
