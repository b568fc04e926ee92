"""Settling what the rows mean, once all of them have been surveyed."""

import math

from cutline.errors import InputError
from cutline.sources.batches import TRUTH, WEIGHT, Field, no_rows
from cutline.sources.plan import Plan
from cutline.sources.recoding import Recoder
from cutline.sources.rows import Layout, Model
from cutline.sources.survey import Survey, Totals
from cutline.sources.tables import option
from cutline.sources.tasks import Coding, TaskFinder

MISSING_SLICE = "(missing)"


def settle(plan: Plan, survey: Survey) -> tuple[Layout, Recoder]:
    """Decide what the surveyed rows mean, or refuse them."""
    if survey.mismatch is not None:
        raise survey.mismatch
    _check_not_empty(plan, survey)
    from_file = any(reading.from_file for reading in plan.readings)
    requests = plan.requests
    coding = TaskFinder(survey, requests, plan.positive, plan.classes, from_file=from_file).coding()
    kept = _negatives_kept(plan, survey, coding)
    slice_codes = {
        field: {value: code for code, value in enumerate(sorted(totals, key=_natural_order))}
        for field, totals in survey.labels.items()
        if field.role == "by"
    }
    models = []
    for number, name in enumerate(plan.names):
        ends = survey.ranges.get(Field("score", number))
        score_range = None if ends is None else (float(ends[0]), float(ends[1]))
        models.append(Model(name, score_range, Field("predicted", number) in requests))
    layout = Layout(
        coding.task,
        coding.classes,
        tuple(models),
        survey.rows,
        int(_of_positives(survey.labels[TRUTH], coding)) if coding.task == "binary" else 0,
        survey.dropped,
        {field.name: _slice_names(codes) for field, codes in slice_codes.items()},
        weighted=WEIGHT in requests,
        negatives_kept=kept,
        source=plan.source,
        notes=coding.notes,
    )
    score_types = {field: ends.dtype for field, ends in survey.ranges.items()}
    return layout, Recoder(coding, len(models), score_types, slice_codes, kept)


def _check_not_empty(plan: Plan, survey: Survey) -> None:
    if survey.dropped and not survey.rows:
        raise InputError(
            f"No rows are left: all {survey.dropped:,} have a missing value. "
            "Check that the right columns are named."
        )
    if not survey.rows:
        raise no_rows(plan.source or "the data")
    if not any(survey.truth_weights.values()):
        raise InputError(
            f"{plan.requests[WEIGHT].title} is 0 in every row. Give some rows a weight above 0."
        )


def _negatives_kept(plan: Plan, survey: Survey, coding: Coding) -> float | None:
    if plan.prevalence is None and plan.negatives_kept is None:
        return None
    if coding.task != "binary":
        raise InputError(
            f"{option('negatives_kept')} and {option('prevalence')} need two classes. "
            f"With more, say how the rows were sampled with {option('weight')}."
        )
    if plan.prevalence is None:
        return plan.negatives_kept
    weights = survey.truth_weights
    positives = _of_positives(weights, coding)
    negatives = math.fsum(weights[label] for label in weights if not coding.code_of[label])
    if not positives or not negatives:
        raise InputError(
            f"{option('prevalence')} needs rows of both classes, but there are no "
            f"{'negatives' if positives else 'positives'}. Add some, or leave it out."
        )
    return negatives / positives * plan.prevalence / (1 - plan.prevalence)


def _of_positives(totals: Totals, coding: Coding) -> float:
    return math.fsum([total for label, total in totals.items() if coding.code_of[label]])


def _natural_order(value: str) -> tuple[int, float, str]:
    """Numbers by size, then other text, then the missing value."""
    if value.removeprefix("-").replace(".", "", 1).isdecimal():
        return 0, float(value), value
    return 1 if value else 2, 0, value


def _slice_names(values: dict[str, int]) -> list[str]:
    missing = MISSING_SLICE
    while missing in values:
        missing = f"({missing})"
    return [value or missing for value in values]
