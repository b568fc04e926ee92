"""The rows to label, and what their labels will give."""

import csv
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from cutline.analysis.design.drawing import Drawn
from cutline.analysis.design.guess import Aim
from cutline.analysis.estimate import defined
from cutline.analysis.results.result import Printable
from cutline.analysis.results.tidy import Tidy
from cutline.analysis.wording import amount, counted, level, percent, table
from cutline.errors import InputError, option
from cutline.formulas.names import lookup
from cutline.render.document import Document
from cutline.render.output import check_output, expanded
from cutline.render.spreadsheet import write_rows
from cutline.sources import labelling
from cutline.sources.rows import Cell
from cutline.summaries.thresholds import flags, threshold_text
from cutline.types import Array, FilePath, Ints


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class LabellingPlan(Printable):
    """What `sample` returns. The rows are in random order, so any first part is a fair sample."""

    source: str
    models: Sequence[str]
    prevalence: float
    """The guess that steered the labels."""
    seed: int
    confidence: float
    widths: dict[str, float]
    """A forecast for each metric's interval or, with two models, for that of its difference."""
    _aim: Aim
    _drawn: Drawn
    _sizes: Ints
    _cells: dict[str, list[Cell]]
    _id: str | None
    _files: Sequence[Path]

    @property
    def index(self) -> Ints:
        """Each row's position in the input, from 0."""
        return self._drawn.position

    @property
    def stratum(self) -> Ints:
        """Each row's stratum, from 1."""
        return self._drawn.stratum

    @property
    def stratum_rows(self) -> Ints:
        """The size of each row's stratum."""
        return self._sizes[self.stratum - 1]

    @property
    def size(self) -> int:
        return len(self.index)

    def table(self) -> Tidy:
        """The rows to label, as columns for `pandas.DataFrame` or `polars.DataFrame`.

        They are `row`, the id and what is shown, each model's score, `stratum` and `stratum_rows`.
        """
        names = ["score"] if len(self.models) == 1 else self.models
        scores = {
            name: each.tolist() for name, each in zip(names, self._drawn.scores, strict=False)
        }
        design = {"stratum": self.stratum.tolist(), "stratum_rows": self.stratum_rows.tolist()}
        own = {"row": self.index.tolist(), **scores, **design}
        return {"row": own["row"], **self._shown(own), **own}

    def save(self, path: FilePath) -> None:
        """Write the labelling file, as CSV. One that holds a label is never replaced."""
        check_labelling_file(path, self._files)
        columns: dict[str, Iterable[object]] = {} if self._id else {"row": self.index.tolist()}
        for name, cells in self._shown([*columns, labelling.LABEL]).items():
            columns[name] = [labelling.kept_as_text(x, is_id=name == self._id) for x in cells]
        columns[labelling.LABEL] = [None] * self.size
        for name, kind, numbers in self._design():
            columns[name] = map(labelling.CELLS[kind].format, *numbers)
        write_rows(path, [*columns], zip(*columns.values(), strict=True))

    def document(self) -> Document:
        aim, rows, strata = self._aim, int(self._sizes.sum()), self._strata()
        titles = {name: lookup(name).title for name in self.widths}
        subject = "the difference in " * (aim.models > 1) + titles[aim.metric.name]
        at = " and ".join(dict.fromkeys(map(threshold_text, aim.thresholds)))
        headline = f"Label {counted(self.size, 'row')} to measure {subject}" + f" at {at}" * bool(
            at
        )
        if math.isnan(width := self.widths[aim.metric.name]):
            headline += ". They may hold too few positives for any interval."
        else:
            headline += f", with an interval up to about {_width_text(width)} wide."
        header = ["Stratum", *(f"{name}, as drawn" for name in self.models)]
        header += ["Rows", "Labels", "Each stands for"]
        cells = (
            [
                str(each["stratum"]),
                *(" to ".join(f"{x:.4g}" for x in ends) for ends in each["scores"].values()),
                *(f"{each[key]:,}" for key in ("rows", "labels")),
                amount(each["rows"] / each["labels"]),
            ]
            for each in strata
        )
        forecast = [[titles[name], _width_text(width)] for name, width in self.widths.items()]
        blocks = [
            table("", ["Metric", f"{level(self.confidence)} interval's width"], forecast, "lr"),
            table("", header, cells, "r" * len(header), asides=1),
        ]
        notes = [
            f"The widths are a forecast, for a fair or good model and about "
            f"{percent(self.prevalence)} positives. If that share is far off, give a guess with "
            f"{option('prevalence')}."
        ]
        if len(self._drawn.scores) > aim.models:
            notes.append("They also take the guide to be at least as good as the model.")
        if self.size == rows:
            notes.append("That is every row.")
        title = ": ".join(filter(None, [self.source, f"{counted(rows, 'unlabelled row')}"]))
        return Document(title, headline, blocks, notes)

    def _tree(self) -> dict[str, Any]:
        for each in (strata := self._strata()):
            each["scores"] = {k: [*map(_finite, ends)] for k, ends in each["scores"].items()}
        return {
            "rows": int(self._sizes.sum()),
            "size": self.size,
            "seed": self.seed,
            "models": [*self.models],
            "thresholds": [*map(_finite, self._aim.thresholds)],
            "metric": self._aim.metric.name,
            "prevalence": self.prevalence,
            "confidence": self.confidence,
            "widths": {name: defined(width) for name, width in self.widths.items()},
            "strata": strata,
            "index": self.index.tolist(),
            "stratum": self.stratum.tolist(),
        }

    def _strata(self) -> list[dict[str, Any]]:
        found = []
        for number, rows in enumerate(self._sizes.tolist(), 1):
            own = self._drawn.take(np.flatnonzero(self.stratum == number))
            ends = ([float(str(x.min())), float(str(x.max()))] for x in own.scores)
            scores = dict(zip(self.models, ends, strict=False))
            found.append({"stratum": number, "rows": rows, "labels": len(own.stratum)})
            found[-1]["scores"] = scores
        return found

    def _shown(self, taken: Iterable[str]) -> dict[str, list[Any]]:
        """Under another name where theirs is one of the plan's own."""
        names = {name.casefold() for name in taken}
        return {
            f"source_{name}" if name.casefold() in names or name[:8] == "cutline_" else name: cells
            for name, cells in self._cells.items()
        }

    def _design(self) -> Iterable[tuple[str, str, Sequence[Iterable[object]]]]:
        """Each column's name, its kind, and the numbers in its cells."""
        stratum, scores, sizes = self.stratum, self._drawn.scores, np.bincount(self.stratum)
        for model, name in enumerate(self.models):
            texts = _exact(scores[model], self._aim.thresholds[model : model + 1])
            yield labelling.SCORE + name, labelling.SCORE, [texts]
        rank = np.lexsort((scores[0], stratum)).argsort() - sizes.cumsum()[stratum - 1] + 1
        for kind, numbers in {
            labelling.STRATUM: (stratum, len(self._sizes)),
            labelling.STRATUM_ROWS: (self.stratum_rows,),
            labelling.RANK: (rank, sizes[stratum]),
            labelling.DRAW: (np.arange(self.size) + 1, self.size),
        }.items():
            yield kind, kind, [np.broadcast_to(each, self.size).tolist() for each in numbers]


def check_labelling_file(path: FilePath, inputs: Iterable[FilePath]) -> None:
    """Only one that is still as `save` wrote it may be replaced."""
    check_output(path, "labelling", inputs)
    if not (target := expanded(path)).is_file() or not target.stat().st_size:
        return
    with target.open(encoding="utf-8-sig", errors="replace", newline="") as file:
        try:
            header, *rows = csv.reader(file, strict=True)
            label = header.index(labelling.LABEL)
            is_blank = (
                header[label + 1].startswith(labelling.SCORE) and header[-1] == labelling.DRAW
            )
            is_blank = is_blank and all(len(row) == len(header) and not row[label] for row in rows)
        except (csv.Error, ValueError, IndexError):
            is_blank = False
    if not is_blank:
        raise InputError(
            f"{str(path)!r} holds labels, or has been edited, and is never replaced. "
            "Write to another file."
        )


def _exact(score: Array, thresholds: Sequence[float]) -> list[str]:
    """A float32 in its own shortest form, unless that would take a row across the threshold."""
    short = np.array([float(str(each)) for each in score])
    is_alike = all((flags(short, at) == flags(score, at)).all() for at in thresholds)
    return [*map(repr, (short if is_alike else score.astype(float)).tolist())]


def _width_text(width: float) -> str:
    return "unknown" if math.isnan(width) else f"{width:.2g}"


def _finite(value: float) -> float | None:
    return value if math.isfinite(value) else None
