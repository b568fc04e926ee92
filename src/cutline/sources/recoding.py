"""From checked batches to `Rows`, under codes that hold for every batch."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from cutline.errors import InputError
from cutline.inputs.labels import Labels
from cutline.sources.batches import TRUTH, UNIT, WEIGHT, Batch, Field
from cutline.sources.plan import Plan
from cutline.sources.rows import Layout, Model, Output, Rows
from cutline.sources.survey import Survey
from cutline.sources.tables import option
from cutline.sources.tasks import Classifying, Coding
from cutline.types import Array, Ints

MISSING_SLICE = "(missing)"


@dataclass(frozen=True)
class Recoder:
    """Turns any batch into `Rows`. It holds no rows, so it is cheap to send to a worker."""

    coding: Coding
    models: int
    score_types: dict[Field, np.dtype[Any]]
    slice_codes: dict[Field, dict[Any, int]]
    negatives_kept: float | None

    def __call__(self, batch: Batch) -> Rows:
        columns: dict[Field, Any] = batch
        truth = self._classes(TRUTH, columns[TRUTH])
        weight = columns.get(WEIGHT)
        if self.negatives_kept not in (None, 1):
            factors = np.array([1 / self.negatives_kept, 1]).take(truth)
            weight = factors if weight is None else factors * weight
        return Rows(
            truth,
            tuple([self._output(number, columns) for number in range(self.models)]),
            weight,
            _dense_codes(columns[UNIT]) if UNIT in columns else None,
            {field.name: columns[field].recode(codes) for field, codes in self.slice_codes.items()},
            {field.name: column for field, column in columns.items() if field.role == "amount"},
        )

    def _output(self, number: int, columns: dict[Field, Any]) -> Output:
        scored, labelled = Field("score", number), Field("predicted", number)
        score, predicted = columns.get(scored), columns.get(labelled)
        if score is not None:
            score = self._by_class(scored, score) if score.ndim == 2 else score
            score = score.astype(self.score_types.get(scored, score.dtype), copy=False)
        return Output(score, None if predicted is None else self._classes(labelled, predicted))

    def _classes(self, field: Field, column: Any) -> Array:
        if not isinstance(column, Labels):
            return self._by_class(field, column)
        code_of = self.coding.code_of
        if self.coding.task == "multiclass":
            return column.recode(code_of)
        if self.coding.task == "multilabel":
            return _tag_matrix(column, code_of, len(self.coding.classes))
        if [code_of.get(value, 0) for value in column.values] == [0, 1]:
            return column.codes.astype(np.int8, copy=False).view(np.bool)
        return column.among(value for value in column.values if code_of.get(value))

    def _by_class(self, field: Field, matrix: Array) -> Array:
        columns = self.coding.columns_of[field]
        return np.ascontiguousarray(matrix[columns[0] if self.coding.task == "binary" else columns])


def settle(plan: Plan, survey: Survey) -> tuple[Layout, Recoder]:
    """Decide what the surveyed rows mean, or refuse them."""
    _check_not_empty(plan, survey)
    requests = plan.requests
    coding = Classifying(
        survey, requests, plan.positive, plan.classes, from_file=plan.from_file
    ).coding()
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
        raise InputError(f"There are no rows in {plan.source or 'the data'}. Pass at least one.")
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


def _of_positives(totals: dict[Any, float], coding: Coding) -> float:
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


def _dense_codes(labels: Labels) -> Ints:
    """Codes in order of first appearance, which is the same whatever the source."""
    first_rows = np.full(len(labels.values), len(labels.codes))
    np.minimum.at(first_rows, labels.codes, np.arange(len(labels.codes)))
    ranks = np.empty(len(first_rows), np.int32)
    ranks[first_rows.argsort()] = np.arange(len(first_rows))
    return ranks.take(labels.codes)


def _tag_matrix(tag_sets: Any, code_of: dict[Any, int], classes: int) -> Array:
    table = np.zeros((classes, len(tag_sets.values)), np.bool)
    for column, tags in enumerate(tag_sets.values):
        table[[code_of[tag] for tag in tags if tag in code_of], column] = True
    matrix: Array = table.take(tag_sets.codes, axis=1)
    return matrix
