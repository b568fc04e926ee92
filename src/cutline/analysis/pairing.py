"""Two models' metrics on the same entries, for all the groups of one slicing at once."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from cutline.analysis.measures import Counted, Settings, right_answers
from cutline.analysis.results.comparison import Curves
from cutline.analysis.scorecard import class_truths
from cutline.analysis.study import Decision, RowStudy, group_of, score_of
from cutline.sources.rows import Rows
from cutline.summaries.parts import Columns
from cutline.summaries.search import ROUNDING, precision_envelope
from cutline.types import Bools, Ints
from cutline.uncertainty.classes import Marks
from cutline.uncertainty.paired import Paired, paired_areas
from cutline.uncertainty.row_areas import class_areas

_RECALLS = np.arange(1, 1001) / 1000


class PairCard(NamedTuple):
    sizes: tuple[Ints, Ints, Ints]
    """The rows, those that the candidate fixed, and those that it broke."""
    paired: dict[str, Paired]


def pair_card(
    study: RowStudy, baseline: Decision, candidate: Decision, settings: Settings, by: str | None
) -> PairCard:
    layout = study.layout
    entries, truth, answers = study.answered([baseline, candidate], by)
    metrics = settings.count_metrics(layout)
    old, new = (Counted.of(layout, metrics, entries, truth, said) for said in answers)
    paired = {
        name: Paired.of(fit, new.fits[name], from_counts=True) for name, fit in old.fits.items()
    }
    if old.marks and new.marks:
        # Otherwise a model could raise its average by never answering a hard class.
        unlike = _answer_unlike_classes(old.marks, new.marks, len(layout.classes))
        for name in ("macro_precision", "weighted_precision"):
            paired[name] = replace(paired[name], comparable=~unlike)
    if _both_scored(study, baseline.model, candidate.model):
        paired |= _areas(study, baseline.model, candidate.model, by)

    was, now = (right_answers(truth, said) for said in answers)
    rows, fixed, broken = (
        entries.total(entries.rows * which) for which in (1, now & ~was, was & ~now)
    )
    return PairCard((rows, fixed, broken), paired)


def curve_relation(study: RowStudy, baseline: int, candidate: int) -> Curves | None:
    """Which PR curve is the higher, by the best precision at each thousandth of recall."""
    if study.layout.task != "binary" or not _both_scored(study, baseline, candidate):
        return None
    old, new = (
        precision_envelope(study.ranking(model), _RECALLS) for model in (baseline, candidate)
    )
    differs = np.flatnonzero(np.abs(new - old) > ROUNDING)
    ahead = (new > old)[differs]
    crossings = _RECALLS[differs[1:][ahead[1:] != ahead[:-1]] - 1]
    if not len(differs):
        return Curves(None, ())
    return Curves("candidate" if ahead[0] else "baseline", tuple(crossings.tolist()))


def _answer_unlike_classes(old: Marks, new: Marks, classes: int) -> Bools:
    """For each group, whether a class that is there is answered by only one of the models."""

    def unanswered(marks: Marks) -> Ints:
        tp, fp, _, _ = marks.by_class.counts
        return np.compress(tp + fp == 0, marks.slot_group * classes + marks.slot_label)

    groups = np.setxor1d(unanswered(old), unanswered(new)) // classes
    return np.bincount(groups, minlength=old.entries.groups) > 0


def _both_scored(study: RowStudy, *models: int) -> bool:
    return all(study.layout.models[model].score_range is not None for model in models)


def _areas(study: RowStudy, baseline: int, candidate: int, by: str | None) -> dict[str, Paired]:
    if study.layout.task != "binary":
        entries, truths = study.row_entries(by), class_truths(study)
        old, new = (
            class_areas(entries, truths, score_of(study.rows(), model), None)[1]
            for model in (baseline, candidate)
        )
        return {name: Paired.of(old[name], new[name], from_counts=False) for name in old}

    def columns(rows: Rows) -> Columns:
        found = {
            "truth": rows.truth,
            "score": score_of(rows, baseline),
            "other": score_of(rows, candidate),
            "weight": rows.weight,
            "unit": rows.unit,
            "group": group_of(rows, by),
        }
        return {name: column for name, column in found.items() if column is not None}

    return paired_areas(
        study.parts.map(columns), study.groups(by), units=study.layout.units is not None
    )
