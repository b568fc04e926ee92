"""The metrics of scores against scikit-learn's, over random inputs and options."""

import numpy as np
import pytest

from cutline.kernels.blocks import BLOCK
from cutline.kernels.threads import WORTH_A_THREAD
from tests.metrics.differential import (
    LABEL_SETS,
    SCORES,
    assert_alike,
    contained,
    contained_matrix,
    draw_labels,
    draw_weights,
    pick,
)

CURVES = ["det_curve", "precision_recall_curve", "roc_curve"]
AREAS = ["average_precision_score", "roc_auc_score"]
AVERAGES = ["micro", "macro", "weighted", "samples", None]


def draw_max_fpr(rng, weight):
    # Where the negatives weigh nothing, scikit-learn's partial AUC fails and ours is NaN.
    return pick(rng, [None, None, 1, 0.5, 0.03]) if weight is None or weight.all() else None


@pytest.mark.parametrize("name", [*CURVES, *AREAS, "confusion_matrix_at_thresholds"])
def test_one_score_per_row(name, seeds):
    for rng in seeds(200):
        values, rows = pick(rng, LABEL_SETS), pick(rng, [1, 2, 5, 30, 999, 1000])
        options = {"sample_weight": draw_weights(rng, rows)}
        if name in CURVES:
            options["drop_intermediate"] = pick(rng, [True, False])
        if name == "roc_auc_score":
            options["max_fpr"] = draw_max_fpr(rng, options["sample_weight"])
        elif rng.random() < 0.6:
            options["pos_label"] = pick(rng, values)
        columns = draw_labels(rng, values, rows), pick(rng, SCORES.values())(rng, rows)
        assert_alike(name, *(contained(rng, column) for column in columns), **options)


@pytest.mark.parametrize("shape", SCORES)
@pytest.mark.parametrize("rows", [BLOCK, BLOCK + 1, 2 * BLOCK + 9])
def test_across_blocks(rows, shape):
    rng = np.random.default_rng([rows, len(shape)])
    truth, score = rng.random(rows) < pick(rng, [0.0002, 0.4, 0.99]), SCORES[shape](rng, rows)
    for weight in (None, rng.integers(0, 9, rows) / 8):
        for name in (*AREAS, pick(rng, CURVES)):
            assert_alike(name, truth, score, sample_weight=weight)


@pytest.mark.parametrize("shape", ["uniform", "float32"])
def test_sorting_in_threads(shape):
    rng = np.random.default_rng(0)
    rows = 2 * WORTH_A_THREAD + 1
    truth, score = rng.random(rows) < 0.3, SCORES[shape](rng, rows)
    assert_alike("roc_curve", truth, score)
    assert_alike("average_precision_score", truth, score, sample_weight=rng.random(rows))


@pytest.mark.parametrize("name", AREAS)
def test_multilabel(name, seeds):
    for rng in seeds(60):
        shape = pick(rng, [2, 12]), pick(rng, [2, 5])
        truth = contained_matrix(rng, rng.random(shape) < pick(rng, [0, 0.4, 0.6]), dense=True)
        options = {"average": pick(rng, AVERAGES), "sample_weight": draw_weights(rng, shape[0])}
        if name == "roc_auc_score":
            options["max_fpr"] = draw_max_fpr(rng, options["sample_weight"])
        assert_alike(name, truth, pick(rng, SCORES.values())(rng, shape), **options)


@pytest.mark.parametrize("name", AREAS)
def test_multiclass(name, seeds):
    for rng in seeds(80):
        values = sorted(pick(rng, [values for values in LABEL_SETS if len(values) > 2]))
        rows = pick(rng, [4, 20])
        score = rng.integers(1, pick(rng, [4, 1000]), (rows, len(values)))
        options = {"average": pick(rng, AVERAGES), "sample_weight": draw_weights(rng, rows)}
        if name == "roc_auc_score":
            options["multi_class"] = pick(rng, ["ovr", "ovo"])
            options["labels"] = pick(rng, [None, values])
        truth = draw_labels(rng, values, rows)
        assert_alike(name, truth, score / score.sum(axis=1, keepdims=True), **options)


@pytest.mark.parametrize("name", AREAS)
def test_long_columns(name):
    rng = np.random.default_rng(0)
    truth, score = rng.random((1 << 14, 17)) < 0.2, rng.random((1 << 14, 17))
    assert_alike(name, truth, score, average=None)


@pytest.mark.parametrize("name", [*AREAS, "precision_recall_curve", "roc_curve"])
def test_negative_weights(name, seeds):
    for rng in seeds(10):
        truth = np.arange(40) % 2
        weight = rng.integers(1, 5, 40)
        weight[rng.integers(40)] = -1
        assert_alike(name, truth, rng.integers(pick(rng, [3, 99]), size=40), sample_weight=weight)


@pytest.mark.parametrize("rows", [1, 2, 50, BLOCK // 2 + 1, BLOCK // 2 + 2])
def test_auc(rows):
    x, y = np.random.default_rng(0).random((2, rows))
    for along in (x, np.sort(x), np.sort(x)[::-1], np.arange(rows)):
        assert_alike("auc", along, y)
