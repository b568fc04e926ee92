"""The matrix, each class's metrics and their averages, with many classes or many labels."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, Self

import numpy as np

from cutline.analysis.families.class_counts import ClassCounts
from cutline.analysis.families.class_ranking import ClassRanking
from cutline.analysis.measures import wording
from cutline.analysis.measures.estimate import Estimate, to_dicts
from cutline.analysis.measures.job import Job
from cutline.analysis.measures.scorecard import Scorecard
from cutline.analysis.measures.wording import SHOWN, joined, nouns_of, percent
from cutline.analysis.rows.data import Answers
from cutline.analysis.sections.section import Section
from cutline.analysis.sections.sweep import overlaid, sweep_of
from cutline.errors import InputError
from cutline.formulas.counts import ratio
from cutline.formulas.names import lookup
from cutline.render.charts import Chart, DotChart, Guide, MatrixChart
from cutline.render.document import Block, Table
from cutline.render.terminal import fits
from cutline.render.text import count_text, number
from cutline.summaries.confusion import MAX_DENSE_CLASSES
from cutline.summaries.crosstab import Crosstab
from cutline.summaries.outline import Outline
from cutline.types import Array, Ints, Label
from cutline.uncertainty.estimates import Estimates

_FEW_CLASSES = 8  # Their matrix is worth showing even in several panels.
_TOO_MANY_CLASSES = 25  # Even single digits would not fit.
_MOST_DRAWN_CLASSES = 500
_MOST_IN_JSON_MATRIX = 1000
_SHORT_TITLES = {"average_precision": "AP", "roc_auc": "AUC"}


@dataclass(frozen=True, eq=False)
class ClassesSection(Section):
    """Its arrays run over each class in each group where it occurs, by group."""

    groups: Ints
    codes: Ints
    positives: Array
    estimates: dict[str, Estimates]
    cells: Crosstab | None
    """By group, true class and predicted class. None in a multilabel task."""
    outlines: dict[int, Outline]

    @classmethod
    def of(cls, job: Job, card: Scorecard) -> Self | None:
        layout, by, cells = card.layout, card.by, None
        estimates: dict[str, Estimates] = {}
        if layout.task == "binary":
            return None
        counts = job.family("class counts", by)
        assert isinstance(counts, ClassCounts)
        slots, families = counts.slots, job.families(by)
        for family in families.values():
            estimates |= family.by_class(slots.group, slots.label, job.options.tail)
        if layout.task == "multiclass":
            confusions = partial(_confusions, classes=len(layout.answers))
            cells = job.data.answers([job.decision], by).map(confusions).total()
        ranked = families.get("class ranking")
        worst = ranked.worst_curves() if by is None and isinstance(ranked, ClassRanking) else {}
        tp, _, fn, _ = slots.tables.counts
        return cls(card, slots.group, slots.label, tp + fn, estimates, cells, worst)

    @cached_property
    def labels(self) -> tuple[Label, ...]:
        """Those of the matrix: the classes, and last any column for the other answers."""
        layout = self.card.layout
        return (*self._names, *layout.answers[len(layout.classes) :])

    @cached_property
    def _names(self) -> list[Label]:
        return [self.card.layout.classes[code] for code in self.codes[self._own(self.groups)]]

    @cached_property
    def classes(self) -> dict[Label, dict[str, Estimate]]:
        slots = enumerate(self._names, self._own(self.groups).start)
        return {label: Scorecard.read(self.estimates, slot, "binary") for slot, label in slots}

    @cached_property
    def support(self) -> dict[Label, float]:
        return dict(zip(self._names, self.positives[self._own(self.groups)].tolist(), strict=True))

    @cached_property
    def confusions(self) -> dict[tuple[Label, Label], float]:
        if (cells := self.cells) is None:
            return {}
        own, names = self._own(cells.index[0]), self.card.layout.answers
        columns = (column[own].tolist() for column in (*cells.index[1:], cells.weight))
        return {(names[i], names[j]): count for i, j, count in zip(*columns, strict=True)}

    @property
    def matrix(self) -> Array:
        if (cells := self.cells) is None or len(self.labels) > MAX_DENSE_CLASSES:
            raise InputError("This report has no single matrix. Use classes, or confusions.")
        own, codes = self._own(cells.index[0]), self.codes[self._own(self.groups)]
        matrix = np.zeros((len(self.labels),) * 2, cells.weight.dtype)
        matrix[tuple(codes.searchsorted(axis[own]) for axis in cells.index[1:])] = cells.weight[own]
        return matrix

    @property
    def majority(self) -> tuple[Label, float]:
        label = max(self.support, key=self.support.__getitem__)
        return label, float(ratio(self.support[label], self.card.total_weight))

    def to_dict(self) -> dict[str, Any]:
        found = {
            "labels": list(self.labels),
            "classes": {str(label): to_dicts(each) for label, each in self.classes.items()},
            "support": {str(label): count for label, count in self.support.items()},
        }
        if self.cells is None:
            return found
        if len(self.labels) > _MOST_IN_JSON_MATRIX:
            cells = [[*pair, count] for pair, count in self.confusions.items()]
            return found | {"matrix": None, "confusions": cells}
        return found | {"matrix": self.matrix.tolist()}

    def headline(self) -> str:
        right, metrics = "on every label of" if self.cells is None else "on", self.card.metrics
        if self.card.decision.rule.has_review:
            return f"The model is right on {percent(metrics['accuracy'].value)} of the rest."
        return (
            f"The model is right {right} {percent(metrics['accuracy'].value)} of the rows, and its "
            f"macro F1 is {number(metrics['macro_f1'].value)}."
        )

    def blocks(self) -> list[Block]:
        found: list[Block] = [self._by_class()] if self._names else []
        found += [wording.metric_table(self.card), " ".join(self._coverage())]
        if self.cells is None:
            return found
        return [self._matrix_or_confusions(), *found, wording.for_scale(*self.majority)]

    def charts(self) -> dict[str, Chart]:
        found: dict[str, Chart] = {}
        if self.cells is not None and len(self.labels) <= _MOST_DRAWN_CLASSES:
            found["confusion"] = MatrixChart(*self._in_natural_order())
        layout, average = self.card.layout, self.card.metrics["macro_f1"].value
        dots = wording.dots((label, self.classes[label]["f1"]) for label in self._worst_first())
        title = wording.dots_title(f"By {nouns_of(layout)[0]}", len(self._names))
        found["classes"] = DotChart(dots, "F1", title, Guide(average, "Macro average"))
        drawn = ((layout.classes[code], outline) for code, outline in self.outlines.items())
        sweeps = [sweep_of(each, str(x), self.classes[x]) for x, each in drawn if x in self.classes]
        return found | overlaid(sweeps, of=len(self._names))

    def _own(self, groups: Ints) -> slice:
        return slice(*groups.searchsorted([self.card.group, self.card.group + 1]))

    def _worst_first(self) -> list[Label]:
        return sorted(self.classes, key=lambda label: self.classes[label]["f1"].value)

    def _in_natural_order(self) -> tuple[list[str], Array]:
        order = [*_natural_order(self._names), *range(len(self._names), len(self.labels))]
        return [str(self.labels[index]) for index in order], self.matrix[order][:, order]

    def _matrix_or_confusions(self) -> Block:
        if len(self._names) < _TOO_MANY_CLASSES:
            matrix = wording.matrix_block(self.card, *self._in_natural_order())
            if len(self._names) <= _FEW_CLASSES or fits(matrix):
                return matrix
        wrong = [(pair, n) for pair, n in self.confusions.items() if n and pair[0] != pair[1]]
        if not wrong:
            return "No class is confused."
        rows = (
            [str(true), str(said), count_text(count), percent(count / self.support[true])]
            for (true, said), count in sorted(wrong, key=lambda cell: -cell[1])
        )
        title, header = "Commonest confusions", ["Actual", "Predicted", "Rows", "Share of actual"]
        return wording.table(title, header, rows, "llrr", of=(len(wrong), "pairs"), which="first")

    def _by_class(self) -> Table:
        noun, nouns = nouns_of(self.card.layout)
        if len(self._names) > SHOWN:
            labels = self._worst_first()
        else:
            labels = [self._names[index] for index in _natural_order(self._names)]
        others = [name for name in self.estimates if name != "f1"]

        def row(label: Label) -> list[str]:
            found = self.classes[label]
            values = (number(found[name].value).replace("undefined", "-") for name in others)
            f1 = [number(found["f1"].value), wording.interval(found["f1"])]
            return [str(label), count_text(self.support[label]), *f1, *values]

        header = [noun.capitalize(), "Rows", "F1", wording.interval_heading(self.card)]
        header += [_SHORT_TITLES.get(name) or self._title(name) for name in others]
        align = "l" + "r" * len(header)
        return wording.table(f"By {noun}", header, map(row, labels), align, of=(len(labels), nouns))

    def _coverage(self) -> Iterator[str]:
        """Which classes each average covers."""
        covered = wording.counted(len(self._names), *nouns_of(self.card.layout))
        yield f"Averages cover the {covered} ever true or predicted."
        for name in self.estimates:
            undefined = [label for label, found in self.classes.items() if found[name].reason]
            if undefined:
                which, reason = joined(map(repr, undefined)), lookup(name).undefined_when
                does = "counts as 0 for" if name == "precision" else "leaves out"
                yield f"{self._title(name)} {does} {which}, where {reason}."
        if self.cells is not None:
            yield "Micro precision, recall and F1 equal the accuracy."
        else:
            yield "A per-row average leaves out a row with no true label where it is undefined."

    def _title(self, name: str) -> str:
        return lookup(name, "binary", self.card.options.beta).title


def _confusions(answers: Answers, classes: int) -> Crosstab:
    rows = answers.rows
    index, shape = (rows.group, answers.truth, *answers.answers), (rows.groups, classes, classes)
    return Crosstab.merged([Crosstab(shape, index, rows.rows, rows.weight, rows.squares)])


def _natural_order(labels: Sequence[Label]) -> list[int]:
    """Positions that put class_2 before class_10. An order that the user chose is kept."""
    names = [label for label in labels if isinstance(label, str)]
    if len(names) < len(labels) or names != sorted(names):
        return list(range(len(labels)))
    # The digits of a fraction are left alone, or 0.5 would come before 0.25.
    padded = [re.sub(r"(?<![.\d])\d+", lambda run: run[0].zfill(20), name) for name in names]
    return sorted(range(len(names)), key=padded.__getitem__)
