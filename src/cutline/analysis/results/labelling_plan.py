"""The rows to label, and what their labels will give."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from cutline.analysis.design.drawing import Drawn
from cutline.analysis.design.pilot import Aim
from cutline.analysis.measures.estimate import defined
from cutline.analysis.measures.tidy import Tidy
from cutline.analysis.measures.wording import amount, counted, level, percent, table
from cutline.analysis.results.labelling_file import check_labelling_file, design_columns
from cutline.analysis.results.result import Printable
from cutline.errors import option
from cutline.formulas.names import lookup
from cutline.render.document import Document, Table
from cutline.render.spreadsheet import write_rows
from cutline.sources.rows import Cell
from cutline.sources.samples.labelling import CELLS, CHECK, LABEL, checksum, kept_as_text
from cutline.summaries.thresholds import flags, threshold_text
from cutline.types import Array, FilePath, Ints


class _Stratum(NamedTuple):
    number: int
    rows: int
    labels: int
    score_ends: dict[str, list[float]]
    """Each model's lowest and highest among the rows that were drawn."""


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
    _population: Ints
    """The rows of each stratum."""
    _cells: dict[str, list[Cell]]
    _has_ids: bool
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
        return self._population[self.stratum - 1]

    @property
    def size(self) -> int:
        return len(self.index)

    def table(self) -> Tidy:
        """The rows to label, as columns for `pandas.DataFrame` or `polars.DataFrame`.

        They are `row`, the id and what is shown, each model's score, `stratum` and `stratum_rows`.
        """
        names = ["score"] if len(self.models) == 1 else self.models
        own = dict(zip(names, self._scores.values(), strict=True))
        own |= {"stratum": self.stratum, "stratum_rows": self.stratum_rows}
        shown = {"row": self.index.tolist(), **self._shown(["row", *own])}
        return shown | {name: column.tolist() for name, column in own.items()}

    def save(self, path: FilePath) -> None:
        """Write the labelling file, as CSV. One that holds a label is never replaced."""
        shown = {} if self._has_ids else {"row": self.index.tolist()}
        shown |= self._shown([*shown, LABEL])
        id_name, ids = next(iter(shown.items()))
        columns: dict[str, Iterable[object]] = {
            name: [kept_as_text(cell, is_id=name == id_name) for cell in cells]
            for name, cells in shown.items()
        }
        columns[LABEL] = [None] * self.size
        columns[CHECK + id_name] = map(CELLS[CHECK].format, map(checksum, ids))
        columns.update(
            design_columns(self._scores, self._aim.thresholds, self.stratum, self.stratum_rows)
        )
        check_labelling_file(path, self._files, columns)
        write_rows(path, [*columns], zip(*columns.values(), strict=True))

    def document(self) -> Document:
        rows = counted(int(self._population.sum()), "unlabelled row")
        header = ["Metric", f"{level(self.confidence)} interval's width"]
        widths = [[lookup(name).title, _width_text(width)] for name, width in self.widths.items()]
        blocks = [table("", header, widths, "lr"), self._strata_table()]
        title = f"{self.source}: {rows}" if self.source else rows
        return Document(title, self._headline(), blocks, [*self._notes()])

    def _headline(self) -> str:
        aim = self._aim
        subject = f"the difference in {aim.metric.title}" if aim.models > 1 else aim.metric.title
        if aim.thresholds:
            subject += f" at {' and '.join(dict.fromkeys(map(threshold_text, aim.thresholds)))}"
        task = f"Label {counted(self.size, 'row')} to measure {subject}."
        if math.isnan(width := self.widths[aim.metric.name]):
            return f"{task} They may hold too few positives for any interval."
        return (
            f"{task} If about {percent(self.prevalence)} of all rows are positive, expect an "
            f"interval up to about {_width_text(width)} wide."
        )

    def _notes(self) -> Iterator[str]:
        for (name, score), at in zip(self._scores.items(), self._aim.thresholds, strict=False):
            if (flagged := flags(score, at)).all() or not flagged.any():
                yield (
                    f"At {threshold_text(at)}, {name!r} flags {'every' if flagged[0] else 'no'} "
                    "row. Check that the threshold is on the scale of the scores."
                )
        yield (
            "The widths are a forecast for a fair or good model. With fewer positives, those of "
            "recall and the areas can be several times as large. Give a better guess with "
            f"{option('prevalence')}."
        )
        if len(self._drawn.scores) > self._aim.models:
            yield "They also take the guide to be at least as good as the model."
        if self.size == self._population.sum():
            yield "That is every row."

    def _strata_table(self) -> Table:
        ranges = [f"{name}, as drawn" for name in self.models]
        header = ["Stratum", *ranges, "Rows", "Labels", "Each stands for"]
        cells = (
            [
                str(each.number),
                *(f"{low:.4g} to {high:.4g}" for low, high in each.score_ends.values()),
                f"{each.rows:,}",
                f"{each.labels:,}",
                amount(each.rows / each.labels),
            ]
            for each in self._strata()
        )
        return table("", header, cells, "r" * len(header), asides=1)

    def _tree(self) -> dict[str, Any]:
        return {
            "rows": int(self._population.sum()),
            "size": self.size,
            "seed": self.seed,
            "models": [*self.models],
            "thresholds": [*map(defined, self._aim.thresholds)],
            "metric": self._aim.metric.name,
            "prevalence": self.prevalence,
            "confidence": self.confidence,
            "widths": {name: defined(width) for name, width in self.widths.items()},
            "strata": [
                {
                    "stratum": each.number,
                    "rows": each.rows,
                    "labels": each.labels,
                    "scores": {k: [*map(defined, ends)] for k, ends in each.score_ends.items()},
                }
                for each in self._strata()
            ],
            "index": self.index.tolist(),
            "stratum": self.stratum.tolist(),
        }

    @property
    def _scores(self) -> dict[str, Array]:
        """The models', without the guide's."""
        return dict(zip(self.models, self._drawn.scores, strict=False))

    def _strata(self) -> Iterator[_Stratum]:
        for number, rows in enumerate(self._population.tolist(), 1):
            own = self.stratum == number
            # By way of text, which keeps a float32 short.
            ends = {
                name: [float(str(end)) for end in (score[own].min(), score[own].max())]
                for name, score in self._scores.items()
            }
            yield _Stratum(number, rows, int(own.sum()), ends)

    def _shown(self, taken: Iterable[str]) -> dict[str, list[Any]]:
        """Under another name where theirs is one of the plan's own."""
        names = {name.casefold() for name in taken}
        return {
            f"source_{name}" if name.casefold() in names or name[:8] == "cutline_" else name: cells
            for name, cells in self._cells.items()
        }


def _width_text(width: float) -> str:
    return "unknown" if math.isnan(width) else f"{width:.2g}"
