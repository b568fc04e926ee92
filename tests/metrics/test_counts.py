"""The metrics of labels against scikit-learn's, over random inputs and options."""

import numpy as np
import pytest

from cutline.kernels.blocks import BLOCK
from tests.metrics.differential import (
    LABEL_SETS,
    assert_alike,
    contained,
    contained_matrix,
    draw_labels,
    draw_weights,
    pick,
)

AVERAGED = {
    "average": ["binary", "binary", "micro", "macro", "weighted", "samples", None],
    "zero_division": ["warn", "warn", 0, 1.0, np.nan],
    "labels": None,
    "pos_label": None,
}
BETAS = {"beta": [0, 0.5, 1, 2, np.inf]}
OPTIONS = {
    "accuracy_score": {"normalize": [True, False]},
    "balanced_accuracy_score": {"adjusted": [True, False]},
    "class_likelihood_ratios": {
        "labels": None,
        "replace_undefined_by": [np.nan, 1.0, {"LR+": 9.0, "LR-": 0.5}],
    },
    "classification_report": {
        "labels": None,
        "digits": [2, 4],
        "output_dict": [True, False],
        "zero_division": AVERAGED["zero_division"],
    },
    "cohen_kappa_score": {
        "labels": None,
        "weights": [None, "linear", "quadratic"],
        "replace_undefined_by": [np.nan, 0.0],
    },
    "confusion_matrix": {"labels": None, "normalize": [None, None, "true", "pred", "all"]},
    "f1_score": AVERAGED,
    "fbeta_score": AVERAGED | BETAS,
    "hamming_loss": {},
    "jaccard_score": AVERAGED,
    "matthews_corrcoef": {},
    "multilabel_confusion_matrix": {"labels": None, "samplewise": [False, False, True]},
    "precision_recall_fscore_support": AVERAGED | BETAS,
    "precision_score": AVERAGED,
    "recall_score": AVERAGED,
    "zero_one_loss": {"normalize": [True, False]},
}
every_metric = pytest.mark.parametrize("name", OPTIONS)


def draw_options(rng, name, values, rows):
    absent = "absent" if isinstance(values[0], str) else 5
    some = rng.permutation([*values, absent])[: rng.integers(1, len(values) + 2)].tolist()
    by_data = {"labels": [None, None, some], "pos_label": [1, *values[:2]]}
    options = {key: pick(rng, choices or by_data[key]) for key, choices in OPTIONS[name].items()}
    weight = draw_weights(rng, rows)
    if weight is not None and options.get("output_dict") is False:
        # Weights that sum exactly, since the text shows every digit of a support.
        weight = np.ceil(weight * 8) / 8
    return options | {"sample_weight": weight}


@every_metric
def test_one_label_per_row(name, seeds):
    for rng in seeds(80):
        values, rows = pick(rng, LABEL_SETS), pick(rng, [1, 2, 5, 30, 300])
        columns = [contained(rng, draw_labels(rng, values, rows)) for _ in range(2)]
        assert_alike(name, *columns, **draw_options(rng, name, values, rows))


@every_metric
def test_multilabel(name, seeds):
    for rng in seeds(25):
        rows, width = pick(rng, [1, 4, 60]), pick(rng, [2, 3, 7])
        density = pick(rng, [0, 0.1, 0.5, 0.5, 1])
        matrices = rng.random((2, rows, width)) < density
        options = draw_options(rng, name, list(range(width)), rows)
        if options["sample_weight"] is not None and not matrices.any():
            # scikit-learn's weighted counts are floats, save by accident when all are empty.
            options["sample_weight"] = options["sample_weight"].astype(float)
        assert_alike(name, *(contained_matrix(rng, matrix) for matrix in matrices), **options)


@pytest.mark.parametrize("classes", [2, 3, 4, 11, 12, 22, 23, 128, 129, 256, 257, 700])
@pytest.mark.parametrize("rows", [256, 4096, 4097, BLOCK, BLOCK + 1])
def test_both_sides_of_every_switch(rows, classes):
    rng = np.random.default_rng([rows, classes])
    truth = rng.integers(classes, size=rows)
    predicted = np.where(rng.random(rows) < 0.6, truth, rng.integers(classes, size=rows))
    for name in ("confusion_matrix", pick(rng, OPTIONS), "multilabel_confusion_matrix"):
        assert_alike(name, truth, predicted, **draw_options(rng, name, range(classes), rows))


@pytest.mark.parametrize("shape", [(BLOCK + 1, 2), (3, 255), (3, 256)])
def test_full_matrices_overflow_no_narrow_sum(shape):
    full = np.ones(shape, bool)
    for samplewise in (False, True):
        assert_alike("multilabel_confusion_matrix", full, full, samplewise=samplewise)


@every_metric
def test_negative_weights(name):
    rng = np.random.default_rng(0)
    truth, predicted = rng.integers(2, size=(2, 200))
    options = {"beta": 2} if name == "fbeta_score" else {}
    assert_alike(name, truth, predicted, sample_weight=rng.integers(-1, 5, 200), **options)
