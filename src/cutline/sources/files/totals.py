"""Refusing the rows of totals that spreadsheets put under a table."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

from cutline.errors import InputError

LAST_ROWS = 5
"""How many rows at the end of a table may be summaries."""

_TOTAL = re.compile(
    r"((grand|sub)[ -]?)?totals?( ?\(.*\))?|sum|summe|gesamt|totale|totaal"
    r"|итого?|всего|合计|总计|合計"
)
_STATISTIC = re.compile(r"average|mean|median|min|max|count|all|overall")


def refuse_totals(
    last_rows: Sequence[Sequence[Any]], rows: Iterable[tuple[str, Sequence[Any]]], name: str
) -> None:
    """Raise if the table ends in a row headed "Total" and no full row above has that heading.

    `rows` pairs each row with its place. It is read only if the end is suspect.
    """
    word = _suspect_heading(last_rows)
    if word is None:
        return
    usual_cells = None
    place, seen_in_full_row = "", False
    for row_place, row in rows:
        cells = _filled(row)
        usual_cells = usual_cells or len(cells)
        if _heading(row) == word:
            if seen_in_full_row:
                return
            place, seen_in_full_row = row_place, len(cells) >= usual_cells
    if place:
        raise InputError(
            f"The table ends in a totals row, headed {word!r}, in {place} of {name}. Delete that "
            "row or, if it is data, move it up among the others."
        )


def _suspect_heading(last_rows: Sequence[Sequence[Any]]) -> str | None:
    for row in reversed(last_rows):
        word = _heading(row)
        if _TOTAL.fullmatch(word):
            return word
        if not _STATISTIC.fullmatch(word):
            break
        # "Average" and the like are ordinary classes too, so they need a gap to give them away.
        if len(_filled(row)) < len(_filled(last_rows[0])):
            return word
    return None


def _heading(row: Sequence[Any]) -> str:
    """The first cell that is filled and is not a row number."""
    words = (cell for cell in _filled(row)[:2] if not cell.isdigit())
    return next(words, "").rstrip(": ").casefold()


def _filled(row: Sequence[Any]) -> list[str]:
    return [text for cell in row if cell is not None and (text := str(cell).strip())]
