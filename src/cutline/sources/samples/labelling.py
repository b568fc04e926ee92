"""The labelling file, version 1: its columns, and its cells as they are written and read.

Each number of the design is written in words, as in "score 0.7996". A spreadsheet would round a
bare number, or take its point for a thousands separator, and it leaves text alone.
"""

import re
import zlib
from dataclasses import dataclass
from typing import Any

import numpy as np

from cutline.errors import InputError, option
from cutline.inputs.classes import listed, spelling
from cutline.inputs.labels import Labels, encode, relabel
from cutline.inputs.values import tidied
from cutline.sources.batch import ColumnSpec, Field, Form
from cutline.sources.samples.strata import NEEDED_FOR_WEIGHTS
from cutline.sources.tables.base import ColumnNames, InputTable
from cutline.types import Array, ArrayLike, Label

VERSION = 1
LABEL = "label"
SCORE, CHECK = "cutline_score_", "cutline_check_"
"""How a column's name starts. A model's name follows, or that of the column with the ids."""
DRAW = f"cutline_sample_v{VERSION}"
STRATUM, STRATUM_ROWS, RANK = "cutline_stratum", "cutline_stratum_rows", "cutline_rank"
CELLS = {
    SCORE: "score {}",
    CHECK: "check {}",
    STRATUM: "stratum {} of {}",
    STRATUM_ROWS: "{} rows",
    RANK: "rank {} of {}",
    DRAW: "draw {} of {}",
}
AMOUNTS = {
    "cutline_draw": (DRAW, 0),
    "cutline_draws": (DRAW, 1),
    "cutline_rank": (RANK, 0),
    "cutline_ranks": (RANK, 1),
    "cutline_strata": (STRATUM, 1),
}
"""What `Rows.amounts` holds for the checks of how it was labelled: a column, and which number."""

CHECKSUMS = ("cutline_checksum_written", "cutline_checksum_found")
"""It holds these too, of each row's id, if the file has that and its check."""

_ANY_VERSION = re.compile(r"cutline_sample_v(\d+)", re.IGNORECASE)
NO_AND_YES: list[tuple[Label, Label]] = [(0, 1), ("no", "yes"), ("n", "y")]
_LOSES_DIGITS = re.compile(r"0\d+|-?\d{12,}|\d+e\d+", re.IGNORECASE)
_NUMBER_OR_DATE = re.compile(r"(?!-?[1-9]\d{0,10}$|0$)[-+.\d][-+.,/:\de ]*|'.*", re.IGNORECASE)


def kept_as_text(cell: object, *, is_id: bool) -> object:
    """After a ', if a spreadsheet would change it. A shown date or decimal may as well be one."""
    pattern = _NUMBER_OR_DATE if is_id else _LOSES_DIGITS
    return f"'{cell}" if cell is not None and pattern.fullmatch(str(cell)) else cell


def checksum(item: object) -> int:
    """Ties a row's design to its id, so that a sort of only some columns shows."""
    return zlib.crc32(str(item).encode(errors="replace"))


def is_labelling(table: ColumnNames) -> bool:
    """One that has only a part of the design is refused, or the design would be forgotten."""
    own = [name.lower() for name in table.columns if name[:7].lower() == "cutline"]
    versions = [int(found[1]) for found in map(_ANY_VERSION.fullmatch, own) if found]
    if not versions and not any(re.sub(r"\W", "_", name).startswith(tuple(CELLS)) for name in own):
        return False
    if versions and versions[0] != VERSION:
        raise InputError(
            f"{table.name} is a labelling file of version {versions[0]}, and this cutline reads "
            f"version {VERSION}. Upgrade cutline."
        )
    if lost := [name for name in CELLS if name not in (SCORE, CHECK, *own)]:
        raise InputError(
            f"{table.name} is a labelling file that has lost {listed(lost)}. Put back every "
            "cutline_ column under its name: they say how its rows were drawn."
        )
    return True


def unnamed_columns(roles: list[str], table: ColumnNames) -> dict[str, str]:
    """Its own label and score, whatever the columns that it shows are called."""
    found = {"truth": LABEL} if "truth" in roles else {}
    if "score" in roles:
        if len(models := _named_after(SCORE, table)) != 1:
            raise InputError(
                f"{table.name} holds the scores of {listed(models) or 'no model'}. "
                f"Name a column with {option('score')}."
            )
        found["score"] = models[0]
    return found


def select_design(table: InputTable, owner: int, stratum: object) -> None:
    """Ask for a labelling file's design, or for columns called stratum and stratum_rows.

    `stratum` is the option as given.
    """

    def select(field: Field, name: str, decode: Any = None) -> None:
        form: Form = "units" if field.role == "stratum" else "counts"
        column = table.require(name, field.role)
        spec = ColumnSpec(form, f"column {column!r}", (column,), name=column, decode=decode)
        table.select(field, spec._replace(if_missing=NEEDED_FOR_WEIGHTS))

    design = {Field("stratum", owner): STRATUM, Field("stratum_rows", owner): STRATUM_ROWS}
    if not is_labelling(table):
        if stratum is None and all(table.find(field.role) for field in design):
            for field in design:
                select(field, field.role)
        return
    if stratum is not None:
        raise InputError(f"{table.name} says how it was drawn. Leave out {option('stratum')}.")
    for field, column in design.items():
        select(field, column, _WordedNumber(column, column))
    for name, (column, place) in AMOUNTS.items():
        select(Field("amount", owner, name), column, _WordedNumber(column, column, place))
    if ids := next(filter(table.find, _named_after(CHECK, table)), None):
        written, found = (Field("amount", owner, name) for name in CHECKSUMS)
        select(written, CHECK + ids, _WordedNumber(CHECK + ids, CHECK))
        select(found, ids, _checksums)


def score_spec(name: object, table: ColumnNames, options: ColumnSpec) -> ColumnSpec | None:
    """A model's exact scores, which come before any copy that a spreadsheet may have rounded."""
    model = str(name).removeprefix(SCORE)
    if (column := table.find(SCORE + model)) is None:
        return None
    found = options._replace(form="scores", title=f"score column {column!r}", keys=(column,))
    return found._replace(name=model, decode=_WordedNumber(column, SCORE))


def as_filled_in(role: str, options: ColumnSpec) -> ColumnSpec:
    """An empty label is a row that nobody has come to."""
    if role in ("truth", "predicted"):
        options = options._replace(decode=_YesOrNo(options.positive))
    elif role == "id":
        options = options._replace(decode=_ids)
    return options._replace(drop_missing=True) if role == "truth" else options


@dataclass(frozen=True)
class _WordedNumber:
    """Reads one of the numbers in each cell of a column of the design."""

    column: str
    kind: str
    place: int = 0

    def __call__(self, cells: ArrayLike) -> Array:
        number = r"(-?inf|-?\d+(?:\.\d+)?(?:e[-+]\d+)?)" if self.kind == SCORE else r"(\d+)"
        pattern = re.compile(CELLS[self.kind].replace("{}", number), re.IGNORECASE)
        codes, texts = tidied(encode(cells, self.column))
        found = (pattern.fullmatch(str(text)) for text in texts)
        # An empty cell's code is -1, which takes the last.
        numbers = np.array([*(float(x[self.place + 1]) if x else np.nan for x in found), np.nan])
        if (odd := np.isnan(numbers[codes])).any():
            cell = [*map(repr, texts), "an empty cell"][codes[odd.argmax()]]
            raise InputError(
                f"The column {self.column!r} holds {cell}, which cutline sample did not write. "
                "Put the cell back, or delete the row if it was not drawn."
            )
        return np.asarray(numbers[codes])


@dataclass(frozen=True)
class _YesOrNo:
    """Reads yes, Y, TRUE and 1 as one class, under the name that the positive class was given."""

    positive: Label | None

    def __call__(self, cells: ArrayLike) -> Labels:
        labels = tidied(encode(cells, LABEL))
        positive = 1 if self.positive is None else spelling(self.positive)
        pair = next((each for each in NO_AND_YES if positive in each), NO_AND_YES[0])
        same = {word: pair[side] for each in NO_AND_YES for side, word in enumerate(each)}
        return relabel(labels, [same.get(spelling(label), label) for label in labels.values])


def _named_after(start: str, table: ColumnNames) -> list[str]:
    return [name[len(start) :] for name in table.columns if name.lower().startswith(start)]


def _checksums(cells: ArrayLike) -> Array:
    # As text, since a data frame's may be dates, which are no labels.
    texts = cells if isinstance(cells, Labels) else np.asarray(cells).astype(str)
    return np.array([*map(checksum, _ids(texts))], float)


def _ids(cells: ArrayLike) -> Array:
    codes, ids = tidied(encode(cells, "id"))
    return np.array([*(str(each).removeprefix("'") for each in ids), None], object)[codes]
