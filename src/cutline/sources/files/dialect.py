"""How a table is laid out, judged from its first rows: its header and, in text, its delimiter."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

from cutline.errors import InputError
from cutline.inputs.arrays import MISSING_TEXT
from cutline.sources.files.quoting import split_rows
from cutline.sources.files.reader import Needed, empty_file, numbered_columns

_DELIMITERS = ",\t;|"
_EXCEL_HINT = re.compile(r'"?sep=(.)"?[,;\s]*', re.IGNORECASE)
_NUMBER = re.compile(r"[-+]?([.,\d]*\d([eE][-+]?\d+)?|inf|nan)", re.IGNORECASE)
_NO_VALUE = MISSING_TEXT | {"\\n"}
_ROWS_TO_WEIGH = 20


class Header(NamedTuple):
    """The likeliest header, with the evidence for it."""

    row: int
    names: list[str]
    groups_held: int
    usual_width: int
    is_written: bool | None = True
    """If not, `row` is data and the columns are numbered. None if that cannot be told."""

    def require_certain(self, where: str) -> None:
        if self.is_written is None:
            raise InputError(
                f"Columns are given by number, but {where} may hold the columns' names: "
                f"{self.names!r}. If it does, use those. If it is a row, put names above it."
            )


class Dialect(NamedTuple):
    delimiter: str
    header: Header
    title_lines: int
    """How many lines come before the header or, if there is none, the first row."""
    share_of_numbers: float


def find_header(rows: Sequence[Sequence[str]], needed: Needed) -> Header | None:
    """The first row with a name of every group, or else the likeliest; None if all are blank."""
    trimmed = {place: [cell.strip() for cell in row] for place, row in enumerate(rows)}
    filled = {place: row for place, row in trimmed.items() if any(row)}
    if not filled:
        return None
    groups = [{name.strip().casefold() for name in group} for group in needed]
    for row in filled.values():
        # NumPy's savetxt starts the header with a comment sign.
        if row[0].startswith("# ") and row[0][2:].casefold() in chain(*groups):
            row[0] = row[0][2:]
    widths = {place: sum(map(bool, row)) for place, row in filled.items()}
    usual_width = Counter(widths.values()).most_common(1)[0][0]

    def groups_held(place: int) -> int:
        names = {cell.casefold() for cell in filled[place]}
        return sum(not group.isdisjoint(names) for group in groups)

    # A row of data may hold any number, so numbers cannot point to the header.
    by_number = bool(groups) and all(name.isdigit() for name in chain(*groups))
    for place in filled if groups and not by_number else ():
        if groups_held(place) == len(groups):
            return Header(place, filled[place], len(groups), usual_width)
    # Titles are narrower than the table, as a header is by R's unnamed column.
    least_width = usual_width - 1 if usual_width > 2 else usual_width
    first, *below = (place for place in filled if widths[place] >= least_width)
    # A row with numbers is data, even if its class is called "target".
    wordy = [place for place in below if not any(map(_NUMBER.fullmatch, filled[place]))]
    body = [filled[place] for place in below]
    is_written = _holds_names(filled[first], body)
    if is_written is False:
        # A row with empty cells is as narrow as a title, but it is data.
        full = (place for place in filled if place < first and len(filled[place]) >= usual_width)
        first = next((at for at in full if _holds_names(filled[at], body) is False), first)
        used = max(at for row in filled.values() for at, cell in enumerate(row, 1) if cell)
        names = numbered_columns(min(used, len(filled[first])))
        return Header(first, names, 0, usual_width, is_written=False)
    if not by_number or any("0" in group for group in groups):
        is_written = True
    best = max([first, *wordy], key=groups_held)
    return Header(best, filled[best], groups_held(best), usual_width, is_written)


def _holds_names(first: list[str], below: list[list[str]]) -> bool | None:
    """Whether a table's first row is names rather than data, or None if it may be either."""
    # pandas names unnamed columns 0, 1, 2, and leaves the index's name empty.
    is_counting = [cell for cell in first if cell] == [*map(str, range(sum(map(bool, first))))]
    texts = set(chain(*below))
    like_pandas = fits_numbers = recurs = stands_out = False
    for place, cell in enumerate(first):
        column = {row[place] for row in below if place < len(row)}
        column = {text for text in column if text.lower() not in _NO_VALUE}
        if cell.lower() in _NO_VALUE:
            like_pandas |= place == 0 and not cell
        elif _NUMBER.fullmatch(cell):
            among_fractions = 10 * sum(map(str.isdigit, column)) < len(column)
            like_pandas |= cell.isdigit() and among_fractions
            fits_numbers |= not (cell.isdigit() and among_fractions)
        elif 2 * sum(1 for text in column if _NUMBER.fullmatch(text)) > len(column):
            return True
        elif cell in texts or first.count(cell) > 1:
            recurs = True
        else:
            stands_out |= 2 * len(column) <= len(below)
    if not is_counting and (fits_numbers or (recurs and not stands_out)):
        return False
    return like_pandas or None


def find_dialect(head: list[str], needed: Needed, name: str) -> Dialect:
    """Take the delimiter that shows the needed columns or, failing that, the likeliest table."""
    hint = _EXCEL_HINT.fullmatch(head[0])
    lines = ["\n", *head[1:]] if hint else head
    text = "".join(lines)
    delimiters = hint[1] if hint else [mark for mark in _DELIMITERS if mark in text] or ","
    dialects = [dialect for mark in delimiters if (dialect := _split_by(mark, lines, needed))]
    if not dialects:
        raise empty_file(name)
    is_found = any(dialect.header.groups_held == len(needed) > 0 for dialect in dialects)
    if not (is_found or hint) and " " in text and (spaced := _split_by(" ", lines, needed)):
        dialects.append(spaced)
    return max(dialects, key=_likelihood)


def _split_by(delimiter: str, lines: list[str], needed: Needed) -> Dialect | None:
    reader = split_rows(lines, delimiter, strict=False)
    rows, lines_before = [], [0]
    for row in reader:
        is_comment = delimiter == " " and row[:1] == ["#"]
        rows.append(row[1:] if is_comment else row)
        lines_before.append(reader.line_num)
    if not (header := find_header(rows, needed)):
        return None
    if delimiter == " " and any(name.count(",") > 1 for name in header.names):
        return None
    body = [[*filter(None, map(str.strip, row))] for row in rows[header.row + 1 :] if any(row)]
    # Spaces also stand between words, which never come out even.
    if delimiter == " " and sum(len(row) != header.usual_width for row in body) > len(body) / 4:
        return None
    cells = list(chain(*body[:_ROWS_TO_WEIGH]))
    share_of_numbers = sum(1 for cell in cells if _NUMBER.fullmatch(cell)) / max(len(cells), 1)
    return Dialect(delimiter, header, lines_before[header.row], share_of_numbers)


def _likelihood(dialect: Dialect) -> tuple[float, ...]:
    # Decimal commas split the rows of a semicolon file too, but not its header, and not cleanly.
    header = dialect.header
    return (
        header.groups_held,
        header.usual_width > 1,
        -header.row,
        dialect.share_of_numbers,
        dialect.delimiter != " ",
        header.usual_width,
    )
