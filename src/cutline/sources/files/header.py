"""Finding the header among title rows, and checking it."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from cutline.errors import InputError
from cutline.sources.files.reader import Needed


class Header(NamedTuple):
    """The likeliest header, with the evidence for it."""

    row: int
    names: list[str]
    groups_held: int
    usual_width: int


def find_header(rows: Sequence[Sequence[str]], needed: Needed) -> Header | None:
    """The first row that holds most of the needed names; None if all the rows are blank."""
    trimmed = {place: [cell.strip() for cell in row] for place, row in enumerate(rows)}
    filled = {place: row for place, row in trimmed.items() if any(row)}
    if not filled:
        return None
    groups = [{name.strip().casefold() for name in group} for group in needed]
    widths = {place: sum(map(bool, row)) for place, row in filled.items()}
    usual_width = Counter(widths.values()).most_common(1)[0][0]

    def groups_held(place: int) -> int:
        names = {cell.casefold() for cell in filled[place]}
        return sum(not group.isdisjoint(names) for group in groups)

    # Titles are narrower than the table. A header may be too, by R's unnamed column.
    first_wide = next(place for place in filled if widths[place] >= min(usual_width, 2))
    best = first_wide
    for place in filled:
        held = groups_held(place)
        if held == len(groups) > 0:
            best = place
            break
        if held > groups_held(best):
            best = place
    return Header(best, filled[best], groups_held(best), usual_width)


def refuse_repeated_names(names: Sequence[str], where: str) -> None:
    for name, count in Counter(filter(None, names)).items():
        if count > 1:
            raise InputError(
                f"The column name {name!r} is repeated in {where}. Give each column its own name."
            )


def empty_file(name: str) -> InputError:
    return InputError(f"There is nothing in {name}: it is empty. Check the step that wrote it.")
