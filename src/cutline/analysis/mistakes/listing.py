"""The listed rows, and how they read."""

import json
from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

from cutline.analysis.measures import wording
from cutline.analysis.measures.tidy import of_one_type
from cutline.analysis.mistakes.severity import BASELINE, Severity
from cutline.analysis.rules.rule import ThresholdValue
from cutline.render.document import Block, Document, Table
from cutline.render.output import check_output
from cutline.render.page import to_fragment
from cutline.render.spreadsheet import write_rows
from cutline.render.text import count_text, number, shorten
from cutline.sources.rows import Cell
from cutline.types import FilePath, Label

Mistake: TypeAlias = dict[str, Cell]

_ALWAYS = ("row", "id", "kind", "truth", "predicted", "score")
_IN_SOME = (f"{BASELINE}predicted", f"{BASELINE}score", "model", "cost", "weight")
KEYS = (*_ALWAYS, *_IN_SOME, "item", "file", "line")
"""All but those of `show`."""

_NUMBERS = ("row", "item", "line", "score", f"{BASELINE}score", "cost", "weight")
_HEADINGS = {key: key.replace("_", " ").capitalize() for key in KEYS} | {
    "row": "Row (from 0)",
    "truth": "Actual",
    f"{BASELINE}predicted": "Baseline",
}
_MOST_PRINTED, _WIDEST_CELL = 50, 300
_TITLES = {
    "false positive": "False positives",
    "false negative": "False negatives",
    "broken": "Broken by {}",
    "fixed": "Fixed by {}",
}


class Substitution(NamedTuple):
    """So many rows, by weight, lack the label `missed` and were wrongly given `given`."""

    missed: Label
    given: Label
    rows: float


class ListedKind(NamedTuple):
    """Those that are listed, of the `total` of one kind."""

    severity: Severity
    kind: str
    total: int
    listed: list[Mistake]


class Mistakes(list[Mistake]):
    """A dictionary for each row, worst first."""

    def __init__(self, mistakes: Sequence[Mistake], kinds: Sequence[ListedKind]) -> None:
        super().__init__(mistakes)
        self._kinds = kinds
        self.substitutions: list[Substitution] | None = None
        """In a report on many labels, those most often given in place of others."""

    def table(self) -> dict[str, list[Cell]]:
        """As columns, for `pandas.DataFrame` or `polars.DataFrame`."""
        return {key: of_one_type([each[key] for each in self]) for key in self._header()}

    def save(self, path: FilePath) -> None:
        """Write them as CSV, atomically. Text that would run as a formula gets a ' in front."""
        check_output(path, "mistakes", self._kinds[0].severity.layout.files)
        rows = ([_flat(cell) for cell in each.values()] for each in self)
        write_rows(path, self._header(), rows)

    def to_dict(self) -> dict[str, list[Mistake]]:
        found = {"mistakes": [dict(each) for each in self]}
        if self.substitutions is not None:
            found["substitutions"] = [each._asdict() for each in self.substitutions]
        return found

    def blocks(self) -> list[Block]:
        found: list[Block] = [_table(each) for each in self._kinds if each.listed]
        if self.substitutions:
            rows = [[str(x.missed), str(x.given), count_text(x.rows)] for x in self.substitutions]
            header, of = ["Missed", "Given instead", "Rows"], (len(rows), "pairs")
            title = "Labels given in place of others"
            found.append(wording.table(title, header, rows, "llr", of=of, which="commonest"))
        compared = self._kinds[0].severity.baseline is not None
        return found or ["No row is broken or fixed." if compared else "No row is wrong."]

    def _repr_html_(self) -> str:
        return to_fragment(Document("", "", self.blocks()))

    def _header(self) -> Sequence[str]:
        return [*self[0]] if self else _ALWAYS


def _table(some: ListedKind) -> Table:
    severity, kind, total, listed = some
    layout, first = severity.layout, listed[0]
    title = _TITLES.get(kind, "Mistakes").format(layout.models[severity.decision.model].name)
    title += f": {len(listed):,} of {total:,}"
    if severity.has_stakes or severity.has_scores:
        worst = "costliest" if "cost" in first else "heaviest" if "weight" in first else ""
        title += f", the {worst or 'most confident'} first"
    keys = _telling_keys(severity, listed)
    rows = ([shorten(_text(severity, x, each[x]), _WIDEST_CELL) for x in keys] for each in listed)
    header = [_HEADINGS.get(key, key) for key in keys]
    align = "".join("r" if key in _NUMBERS else "l" for key in keys)
    of = len(listed), "that are listed"
    return wording.table(title, header, rows, align, of=of, which="first", shown=_MOST_PRINTED)


def _telling_keys(severity: Severity, listed: Sequence[Mistake]) -> list[str]:
    """Those that say something that the title does not."""
    layout, first, is_compared = severity.layout, listed[0], severity.baseline is not None
    keys = ["id"]
    if any(each["id"] is None for each in listed):
        keys = [*["file"] * (len(layout.files) > 1), "line" if "line" in first else "row", "item"]
    if layout.task != "binary" or is_compared:
        keys.append("truth")
    for whose in (BASELINE, "") if is_compared else ("",):
        if layout.task != "binary":
            keys.append(whose + "predicted")
        if any(each[whose + "score"] is not None for each in listed):
            keys.append(whose + "score")
    shown = [key for key in first if key not in KEYS]
    return [key for key in (*keys, "cost", "weight", *shown) if key in first]


def _text(severity: Severity, key: str, cell: Cell) -> str:
    decision = {"score": severity.decision, f"{BASELINE}score": severity.baseline}.get(key)
    if isinstance(cell, float) and decision is not None:
        return _score_text(cell, decision.rule.threshold)
    if isinstance(cell, float) and key in ("cost", "weight"):
        return wording.amount(cell)
    if isinstance(cell, list) and key in KEYS:
        return ", ".join(map(str, cell)) or "(none)"
    return "" if cell is None else str(_flat(cell))


def _score_text(score: float, threshold: ThresholdValue) -> str:
    """Never rounded across the threshold."""
    text = number(score)
    if isinstance(threshold, int | float) and (float(text) >= threshold) != (score >= threshold):
        return repr(score)
    return text


def _flat(cell: Cell) -> Cell:
    return json.dumps(cell, ensure_ascii=False) if isinstance(cell, list | dict) else cell
