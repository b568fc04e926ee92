"""Whatever a verb is given, as `Data`: predictions, or a summary that stands in for its rows."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TypeAlias

import numpy as np

from cutline.analysis.rows.data import Data
from cutline.errors import InputError
from cutline.inputs.classes import agreed_positive, listed, spelled_two_ways, two_classes
from cutline.sources.dataset import open_dataset
from cutline.sources.predictions import Predictions
from cutline.sources.request import Request
from cutline.sources.rows import Layout, Model, Output, Rows
from cutline.summaries.confusion import Confusion
from cutline.summaries.curve import Curve
from cutline.summaries.parts import InMemory
from cutline.summaries.ranking import Ranking
from cutline.types import Array, Label

Subject: TypeAlias = Predictions | Curve | Confusion


@contextmanager
def open_data(subjects: Sequence[Subject], request: Request) -> Iterator[Data]:
    """Several subjects must be `Predictions`."""
    subject, positive = subjects[0], request.positive
    if models := [each for each in subjects if isinstance(each, Predictions)]:
        with open_dataset(models, request) as dataset:
            yield Data(dataset.layout, dataset.parts, excerpts=dataset.excerpts)
        return
    if not isinstance(subject, Curve | Confusion):
        raise InputError(
            f"Expected Predictions, a Curve or a Confusion, but got a {type(subject).__name__}. "
            "Wrap a file or a data frame as Predictions(source, truth=..., score=...)."
        )
    if request.identify:
        raise InputError("A list of mistakes needs the rows. Pass Predictions, not a summary.")
    if request.by is not None or request.scan is not None or request.of_cuts or request.amounts:
        raise InputError("Slices and per-row costs need the rows. Pass Predictions, not a summary.")
    if not (subject.tally.score.size if isinstance(subject, Curve) else subject.table.weight.any()):
        raise InputError("There are no rows, or none with a weight above 0. Add at least one.")
    agreed_positive([subject.positive, positive], "summary and the cut")
    yield _of_curve(subject) if isinstance(subject, Curve) else _of_confusion(subject, positive)


def _of_curve(curve: Curve) -> Data:
    tally, sides = curve.tally, curve.checked_sides()
    model = Model(
        "model",
        (tally.score[-1].item(), tally.score[0].item()),
        has_labels=False,
        is_bfloat16=curve.is_bfloat16,
    )
    layout = Layout("binary", (sides.negative, sides.positive), (model,), curve.rows)
    if tally.positive_squares is None and len(tally.score) == curve.rows:
        data = Data(layout, InMemory([Rows(tally.positives > 0, (Output(tally.score),))]))
    else:
        weight, squares = np.concatenate(tally.amounts[:2]), np.concatenate(tally.squares)
        at = np.flatnonzero(weight)
        output = Output(tally.score.take(at, mode="wrap"))
        data = _pooled(layout, at < len(tally.score), output, weight[at], squares[at])
    data.once(("ranking", 0, None), lambda: Ranking.of(tally))
    return data


def _of_confusion(confusion: Confusion, positive: Label | None) -> Data:
    table, model = confusion.table, (Model("model", None, has_labels=True),)
    truths, answers = ([confusion.labels[i] for i in np.unique(axis)] for axis in table.index)
    if spelled_two_ways(truths, answers):
        raise InputError(
            f"The truth holds {listed(truths)} but the predictions hold {listed(answers)}. "
            "Spell the two classes one way in both."
        )
    layout, kind = Layout("multiclass", confusion.labels, model, confusion.rows), "i8"
    if confusion.positive is not None or two_classes(confusion.labels) is not None:
        sides, table = confusion.binary(positive)
        layout, kind = Layout("binary", (sides.negative, sides.positive), model, layout.rows), "?"
    weighs = table.weight > 0
    truth, said = (axis[weighs].astype(kind) for axis in table.index)
    return _pooled(layout, truth, Output(None, said), table.weight[weighs], table.squares[weighs])


def _pooled(layout: Layout, truth: Array, output: Output, weight: Array, squares: Array) -> Data:
    """Each cell as that many equal rows which have its sums of weights and of their squares."""
    one_row = squares / weight if weight.dtype.kind == "f" else None
    rows = Rows(truth, (output,), one_row, count=weight if one_row is None else weight / one_row)
    return Data(layout, InMemory([rows]), pooled=True)
