"""Every metric of one model with its interval, for all the groups of one slicing at once."""

from typing import NamedTuple

import numpy as np

from cutline.analysis.measures import Counted, Settings
from cutline.analysis.study import Decision, Study, score_of
from cutline.formulas.registry import AREAS
from cutline.summaries.crosstab import Crosstab
from cutline.types import Array, Bools, Ints
from cutline.uncertainty.areas import area_estimates
from cutline.uncertainty.estimates import Estimates
from cutline.uncertainty.row_areas import class_areas, row_influence


class ClassCard(NamedTuple):
    """Each class in each group where it occurs, sorted by group."""

    group: Ints
    label: Ints
    support: Array
    metrics: dict[str, Estimates]
    confusions: Crosstab | None
    """By group, true class and predicted class. None in a multilabel task."""


class Scorecard(NamedTuple):
    rows: Ints
    weight: Array
    metrics: dict[str, Estimates]
    counts: Array | None = None
    """In a binary task: shape (4, groups)."""
    classes: ClassCard | None = None


def scorecard(study: Study, decision: Decision, settings: Settings, by: str | None) -> Scorecard:
    layout, tail = study.layout, settings.tail
    entries, truth, (answers,) = study.answered([decision], by)
    count_metrics = settings.count_metrics(layout)
    counted = Counted.of(layout, count_metrics, entries, truth, answers)
    metrics = {name: fit.estimates(tail) for name, fit in counted.fits.items()}
    sizes = entries.total(entries.rows), entries.total(entries.weight)
    scored = layout.models[decision.model].score_range is not None

    if (marks := counted.marks) is None:
        if scored:
            metrics |= _binary_areas(study, decision.model, by, tail)
        return Scorecard(*sizes, metrics, counts=counted.outcomes.counts)

    by_class = {metric.name: marks.by_class.fit(metric).estimates(tail) for metric in count_metrics}
    if scored:
        scores = score_of(study.rows(), decision.model)
        each, averages = class_areas(study.row_entries(by), class_truths(study), scores, tail)
        metrics |= {name: fit.estimates(tail) for name, fit in averages.items()}
        for name in AREAS:
            stacked = np.array([estimates[name] for estimates in each])
            by_class[name] = Estimates(*stacked[marks.slot_label, :, marks.slot_group].T)
    confusions = None
    if layout.task == "multiclass":
        shape = (entries.groups, len(layout.classes), len(layout.classes))
        cells = (entries.group, truth, answers), entries.rows, entries.weight, entries.squares
        confusions = Crosstab.merged([Crosstab(shape, *cells)])
    tp, _, fn, _ = marks.by_class.counts
    card = ClassCard(marks.slot_group, marks.slot_label, tp + fn, by_class, confusions)
    return Scorecard(*sizes, metrics, classes=card)


def class_truths(study: Study) -> Bools:
    """Which rows have each class: shape (classes, rows)."""
    truth = study.rows().truth
    return truth if truth.ndim == 2 else truth == np.arange(len(study.layout.classes))[:, None]


def _binary_areas(
    study: Study, model: int, by: str | None, tail: float | None
) -> dict[str, Estimates]:
    if study.layout.units is None or tail is None:
        return area_estimates(study.ranking(model, by), tail)
    entries, rows = study.row_entries(by), study.rows()
    areas, influence = row_influence(entries, rows.truth, score_of(rows, model))
    return areas.estimates(np.array([*map(entries.variance, influence)]), tail)
