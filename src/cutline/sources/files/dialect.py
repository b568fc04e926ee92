"""How a delimited file is laid out, judged from its first lines."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

from cutline.sources.files.cells import MAYBE_THOUSANDS
from cutline.sources.files.header import Header, empty_file, find_header
from cutline.sources.files.reader import Needed
from cutline.sources.files.text import LINE_LIMIT

if TYPE_CHECKING:
    from _csv import Reader

_DELIMITERS = ",\t;|"
_EXCEL_HINT = re.compile(r'"?sep=(.)"?[,;\s]*', re.IGNORECASE)
_DECIMAL = re.compile(r"[-+]?\d*([.,])\d+([eE][-+]?\d+)?")


@dataclass(frozen=True)
class Dialect:
    delimiter: str
    header: list[str]
    title_lines: int
    """How many lines come before the header."""
    decimal_commas: list[bool]
    """For each column, whether 1,234 is less than 2."""
    has_multiline_rows: bool


class _Reading(NamedTuple):
    """The head, as one delimiter splits it."""

    delimiter: str
    rows: list[list[str]]
    lines_before: list[int]
    header: Header


def find_dialect(head: list[str], needed: Needed, name: str) -> Dialect:
    """Take the delimiter that shows the needed columns or, failing that, the most columns."""
    hint = _EXCEL_HINT.fullmatch(head[0])
    lines = ["\n", *head[1:]] if hint else head
    text = "".join(lines)
    delimiters = hint[1] if hint else [mark for mark in _DELIMITERS if mark in text] or ","
    readings = [reading for mark in delimiters if (reading := _read(lines, mark, needed))]
    if not readings:
        raise empty_file(name)
    delimiter, rows, lines_before, header = max(readings, key=_likelihood)
    first_row = header.row + 1
    return Dialect(
        delimiter=delimiter,
        header=header.names,
        title_lines=lines_before[header.row],
        decimal_commas=_decimal_commas(rows[first_row:], len(header.names), delimiter),
        has_multiline_rows=len(rows) - first_row < len(lines) - lines_before[first_row],
    )


def split_rows(lines: Iterable[str], delimiter: str, *, strict: bool) -> "Reader":
    # The limit belongs to the whole process, so it is only ever raised.
    csv.field_size_limit(max(csv.field_size_limit(), LINE_LIMIT))
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict)


def _read(lines: list[str], delimiter: str, needed: Needed) -> _Reading | None:
    reader = split_rows(lines, delimiter, strict=False)
    rows, lines_before = [], [0]
    for row in reader:
        rows.append(row)
        lines_before.append(reader.line_num)
    header = find_header(rows, needed)
    return _Reading(delimiter, rows, lines_before, header) if header else None


def _likelihood(reading: _Reading) -> tuple[int, bool, int, int]:
    # Decimal commas split the rows of a semicolon file too, but not its header.
    header = reading.header
    return header.groups_held, header.usual_width > 1, -header.row, header.usual_width


def _decimal_commas(rows: list[list[str]], width: int, delimiter: str) -> list[bool]:
    """A column's own numbers decide; if they cannot, the file's; if those cannot, the delimiter."""
    leads: Counter[int] = Counter()
    for column, mark in _decimal_marks(rows):
        leads[column] += 1 if mark == "," else -1
    file_lead = leads.total() or int(delimiter == ";")
    return [(leads[column] or file_lead) > 0 for column in range(width)]


def _decimal_marks(rows: list[list[str]]) -> Iterator[tuple[int, str]]:
    for row in rows:
        for column, cell in enumerate(map(str.strip, row)):
            if (number := _DECIMAL.fullmatch(cell)) and not MAYBE_THOUSANDS.fullmatch(cell):
                yield column, number[1]
