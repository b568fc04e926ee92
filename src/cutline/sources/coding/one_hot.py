"""Telling a one-hot truth, which is one class a row, from a multilabel one."""

from functools import partial

import numpy as np

from cutline.errors import InputError, option
from cutline.inputs.labels import Labels
from cutline.sources.batch import TRUTH, Batch, Field, length
from cutline.sources.coding.census import Census
from cutline.sources.planning.plan import Plan
from cutline.sources.storage.store import Store
from cutline.summaries.parts import Parts

_ROUNDING = 0.02
_KEPT = (
    "Every row has exactly one label, but the scores do not add up to 1, so each label is judged "
    "on its own. For one class a row, use multilabel=False (--no-multilabel)."
)
_CONVERTED = "The truth is read as one-hot, unless you pass multilabel=True (--multilabel)."


def one_hot_as_labels(batches: Parts[Batch], census: Census, store: Store) -> Parts[Batch]:
    """The batches with such columns as labels. The census and its plan are put right to match."""
    plan, truth = census.plan, census.plan.spec(TRUTH)
    if truth.form != "indicators" or truth.multilabel or not census.rows:
        return batches
    marked = [field for field in plan.copies if plan.spec(field).form == "indicators"]
    if not all(batches.map(partial(_are_one_hot, marked))):
        return batches
    scored = [field for field in plan.copies if field.role == "score"]
    has_classes = any(plan.spec(field).form == "labels" for field in plan.copies)
    if truth.multilabel is None and plan.positive is None and not has_classes:
        if not scored:
            return batches
        ends = np.array([census.ranges[field] for field in scored])
        if ends.min() < 0 or ends.max() > 1 + _ROUNDING:
            raise InputError(
                f"Every row of {truth.title} has exactly one label, so it may be one-hot, with "
                f"logits for a softmax. If a row could have several, use {option('multilabel')}.",
                multilabel=False,
            )
        if not all(batches.map(partial(_add_up_to_one, scored))):
            census.plan = plan._replace(notes=(_KEPT,))
            return batches
    specs = {
        plan.copies[field][0]: plan.spec(field)._replace(form="labels", column_classes=None)
        for field in marked
    }
    census.plan = plan._replace(
        specs=plan.specs | specs,
        classes=plan.classes or (truth.column_classes if truth.is_numbered else None),
        notes=(_CONVERTED,),
    )
    converted = batches.map(partial(_as_labels, marked, plan, census.plan))
    batches, recount = store.keep(converted, Census(census.plan))
    census.labels = recount.labels
    return batches


def _are_one_hot(fields: list[Field], batch: Batch) -> bool:
    marks = (np.asarray(batch[field]) for field in fields if length(batch))
    return all((each.sum(axis=0) == 1).all() and each.min() >= 0 for each in marks)


def _add_up_to_one(fields: list[Field], batch: Batch) -> bool:
    totals = (np.asarray(batch[field], np.float64).sum(axis=0) for field in fields if length(batch))
    # A row that a judged model left unanswered is all zeros.
    return all(((np.abs(each - 1) <= _ROUNDING) | (each == 0)).all() for each in totals)


def _as_labels(fields: list[Field], old: Plan, new: Plan, batch: Batch) -> tuple[Batch, Census]:
    batch, census = Batch(batch), Census(new)
    for field in fields if length(batch) else ():
        classes = [*(old.spec(field).column_classes or ())]
        batch[field] = Labels(np.asarray(batch[field]).argmax(axis=0), classes)
    census.count(batch)
    return batch, census
