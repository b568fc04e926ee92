"""Finding the header among title rows, and checking it."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from cutline.errors import InputError
from cutline.sources.files.reader import Needed

_NUMBER = re.compile(r"[-+.,\deE]*\d")


class Header(NamedTuple):
    """The likeliest header, with the evidence for it."""

    row: int
    names: list[str]
    groups_held: int
    usual_width: int


def find_header(rows: Sequence[Sequence[str]], needed: Needed) -> Header | None:
    """The first row with a name of every group, or else the likeliest; None if all are blank."""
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

    best = next((place for place in filled if groups_held(place) == len(groups) > 0), None)
    if best is None:
        # Titles are narrower than the table, as a header is by R's unnamed column. A row with
        # numbers is data, even if its class is called "target".
        least_width = usual_width - 1 if usual_width > 2 else usual_width
        wide = [place for place in filled if widths[place] >= least_width]
        wordy = [place for place in wide if not any(map(_NUMBER.fullmatch, filled[place]))]
        best = max([wide[0], *wordy], key=groups_held)
    return Header(best, filled[best], groups_held(best), usual_width)


def refuse_repeated_names(names: Sequence[str], where: str) -> None:
    for name, count in Counter(filter(None, names)).items():
        if count > 1:
            raise InputError(
                f"The column name {name!r} is repeated in {where}. Give each column its own name."
            )


def empty_file(name: str) -> InputError:
    return InputError(f"There is nothing in {name}: it is empty. Check the step that wrote it.")
