"""The work that `benchmarks.metrics` times."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse, special

import cutline.metrics

MILLION = 1_000_000
FUNCTIONS = [name for name in cutline.metrics.__all__ if name.islower()]
OF_SCORES = [name for name in FUNCTIONS if name.endswith(("curve", "thresholds"))]
OF_SCORES += [AP := "average_precision_score", AUC := "roc_auc_score"]
OF_CHANCES = [LOG_LOSS := "log_loss", BRIER := "brier_score_loss"]
OF_CHANCES += ["d2_brier_score", "d2_log_loss_score", TOP_K := "top_k_accuracy_score"]
F1, PR = "f1_score", "precision_recall_curve"
MACRO = {"average": "macro"}

Columns = tuple[Any, Any]


class Case(NamedTuple):
    function: str
    shape: str
    data: Callable[[], Columns]
    options: dict[str, Any] | None = None
    weighted: bool = False

    @property
    def title(self) -> str:
        return f"`{self.function}`, {self.shape}"

    def keywords(self, rows: int) -> dict[str, Any]:
        return (self.options or {}) | ({"sample_weight": weights(rows)} if self.weighted else {})


def labels(rows: int, classes: int = 2) -> Columns:
    """Truth, and predictions that copy it seven times in ten."""
    rng = np.random.default_rng(0)
    truth, guess = rng.integers(classes, size=(2, rows))
    return truth, np.where(rng.random(rows) < 0.7, truth, guess)


def scores(rows: int | tuple[int, int], positives: float = 0.1) -> Columns:
    """Truth, and distinct probabilities that lean toward it."""
    rng = np.random.default_rng(0)
    truth = (rng.random(rows) < positives).astype(np.int64)
    truth.flat[:2] = 0, 1
    return truth, 1 / (1 + np.exp(1 - truth - rng.normal(size=rows)))


def weights(rows: int) -> np.ndarray:
    return np.random.default_rng(1).uniform(0.5, 2, rows)


def common() -> Iterator[Case]:
    binary, scored = partial(labels, MILLION), partial(scores, MILLION)
    twenty = partial(labels, MILLION, 20)
    logits = _rescored(lambda score: np.log(score / (1 - score)).astype(np.float32), positives=0.5)
    names = np.array([f"class {number}" for number in range(20)])
    yield Case(F1, "binary int64, 1M rows", binary)
    yield Case(F1, "macro, 20 classes, 1M rows", twenty, MACRO)
    yield Case(F1, "weights, 1M rows", binary, weighted=True)
    yield Case(AP, "1M rows", scored)
    yield Case(AUC, "1M rows", scored)
    yield Case(AUC, "balanced, signed float32, 1M rows", logits)
    yield Case(AP, "weights, 1M rows", scored, weighted=True)
    yield Case(PR, "1M rows", scored)
    for kind, text in (("fixed-width", names), ("object", names.astype(object))):
        yield Case(F1, f"{kind} text, 1M rows", _each(text.take, twenty), MACRO)
    yield Case(F1, "multilabel 50,000 x 100", _indicators, MACRO)
    yield Case(AP, "multilabel 50,000 x 100", partial(scores, (50_000, 100)))
    yield Case(F1, "100 rows", partial(labels, 100))
    yield Case(AP, "100 rows", partial(scores, 100))
    yield Case(F1, "lists, 1M rows", _each(np.ndarray.tolist, binary))
    yield Case(AP, "lists, 1M rows", _each(np.ndarray.tolist, scored))
    for name in (LOG_LOSS, BRIER):
        yield Case(name, "probabilities, 1M rows", scored)
    yield Case(TOP_K, "top 5, float32 probabilities, 50,000 x 1,000", _softmax, {"k": 5})


def every_function(rows: int) -> Iterator[Case]:
    options = {"fbeta_score": {"beta": 2}, "precision_recall_fscore_support": {"average": None}}
    options[TOP_K] = {"k": 1}
    for name in FUNCTIONS:
        columns = scores if name in OF_SCORES + OF_CHANCES else labels
        shape, data = f"{rows:,} rows", partial(columns, rows)
        if name == "auc":
            data = partial(lambda rows: (np.linspace(0, 1, rows), weights(rows)), rows)
        if name == "metric_at_thresholds":
            # scikit-learn makes a pass per threshold, so it could never finish on distinct scores.
            shape, data = f"{shape}, 11 thresholds", _rescored(partial(np.round, decimals=1), rows)
        yield Case(name, shape, data, options.get(name))


def sweep() -> Iterator[Case]:
    for rows in (100, 10_000, 10 * MILLION):
        yield from every_function(rows)
    yield from _odd_labels()
    yield from _odd_scores()


def memory(*, every_scalar: bool) -> Iterator[Case]:
    rows = 10 * MILLION
    scalars = [name for name in FUNCTIONS if name.endswith(("score", "loss", "coef", "ratios"))]
    chosen = scalars if every_scalar else ["accuracy_score", F1, AP, AUC]
    yield from (case for case in every_function(rows) if case.function in chosen)
    if every_scalar:
        for name, data in ((F1, labels), (AP, scores), (AUC, scores)):
            yield Case(name, f"weights, {rows:,} rows", partial(data, rows), weighted=True)


_LAYOUTS = {
    "strided": lambda column: np.repeat(column, 2)[::2],
    "big-endian": lambda column: column.astype(column.dtype.newbyteorder(">")),
    "pandas": pd.Series,
}


def _odd_labels() -> Iterator[Case]:
    forms = _LAYOUTS | {
        "booleans": lambda column: column.astype(bool),
        "floats": lambda column: column.astype(float),
        "-1 and 1": lambda column: 2 * column - 1,
        "categoricals": lambda column: pd.Series(column, dtype="category"),
    }
    for shape, form in forms.items():
        yield Case(F1, f"odd: {shape}", _each(form, partial(labels, MILLION)))
    for classes in (1000, 10_000, 100_000):
        yield Case(F1, f"odd: {classes:,} classes", partial(labels, MILLION, classes), MACRO)
    for name in (
        "accuracy_score",
        "classification_report",
        "cohen_kappa_score",
        "confusion_matrix",
    ):
        yield Case(name, "odd: 3,000 classes", partial(labels, MILLION, 3000))
        yield Case(name, "odd: weights", partial(labels, MILLION, 20), {}, weighted=True)
    yield Case("accuracy_score", "odd: lists", _each(np.ndarray.tolist, partial(labels, MILLION)))
    yield Case(F1, "odd: sparse multilabel", _each(sparse.csr_array, _indicators), MACRO)
    yield Case(F1, "odd: multilabel by sample", _indicators, {"average": "samples"})
    yield Case("hamming_loss", "odd: multilabel", _indicators)


def _odd_scores() -> Iterator[Case]:
    shapes = {
        "sorted": _rescored(np.sort),
        "reversed": _rescored(lambda score: np.sort(score)[::-1].copy()),
        "constant": _rescored(np.ones_like),
        "heavily tied": _rescored(partial(np.round, decimals=2)),
        "float32": _rescored(np.float32),
        "0.01% positive": partial(scores, MILLION, 0.0001),
        "99% positive": partial(scores, MILLION, 0.99),
    } | {shape: _each(form, partial(scores, MILLION)) for shape, form in _LAYOUTS.items()}
    for shape, data in shapes.items():
        yield from (Case(name, f"odd: {shape}", data) for name in (AUC, PR))
        yield Case(AP, f"odd: {shape}, weights", data, weighted=True)
    yield Case(AUC, "odd: max_fpr", partial(scores, MILLION), {"max_fpr": 0.1})
    yield Case(AP, "odd: by sample", partial(scores, (2000, 20)), {"average": "samples"})
    for strategy in ("ovr", "ovo"):
        yield Case(AUC, f"odd: 10 classes, {strategy}", _probabilities, {"multi_class": strategy})
    for name in OF_CHANCES:
        yield Case(name, "odd: 10 classes", _probabilities)
        yield Case(name, "odd: float32, weights", _rescored(np.float32), weighted=True)
    yield Case(TOP_K, "odd: no better than chance", partial(_softmax, lead=0), {"k": 5})
    yield Case(
        TOP_K, "odd: heavily tied, weights", partial(_softmax, digits=2), {"k": 5}, weighted=True
    )


def _each(form: Callable[[Any], Any], data: Callable[[], Columns]) -> Callable[[], Columns]:
    return lambda: tuple(map(form, data()))


def _rescored(
    form: Callable[[Any], Any], rows: int = MILLION, positives: float = 0.1
) -> Callable[[], Columns]:
    def data() -> Columns:
        truth, score = scores(rows, positives)
        return truth, form(score)

    return data


def _indicators() -> Columns:
    truth, score = scores((50_000, 100))
    return truth, (score > 0.6).astype(np.int64)


def _probabilities() -> Columns:
    rng = np.random.default_rng(0)
    return rng.integers(10, size=200_000), rng.dirichlet(np.ones(10), 200_000)


def _softmax(lead: float = 3.5, digits: int | None = None) -> Columns:
    """50,000 rows of 1,000 classes. By default, four rows in five have the truth in their top 5."""
    rng = np.random.default_rng(0)
    truth, logits = rng.integers(1000, size=50_000), rng.standard_normal((50_000, 1000), np.float32)
    logits[np.arange(len(truth)), truth] += lead
    chance = special.softmax(logits, axis=1)
    return truth, chance if digits is None else chance.round(digits)
