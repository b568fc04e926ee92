"""Inputs on which libraries have been known to go wrong, and where we differ on purpose."""

import math

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from scipy import sparse

from cutline import metrics as m


def lists(arrays):
    return [array.tolist() for array in arrays]


@pytest.mark.parametrize("truth", [[1, 1, 0, 0, 1], [1, 0, 0, 1, 1]])
def test_row_order_within_a_tie_does_not_matter(truth):
    assert m.average_precision_score(truth, [0.8, 0.4, 0.4, 0.4, 0.1]) == pytest.approx(0.7)


def test_average_precision_is_step_wise():
    assert m.average_precision_score([0, 0, 1, 0, 0, 0, 0, 0], [0.3] * 8) == 0.125


def test_counts_outgrow_float32_scores():
    sizes = [1, 2**24 + 1]
    truth, score = np.repeat(np.int8([1, 0]), sizes), np.repeat(np.float32([0.75, 0.25]), sizes)
    assert m.confusion_matrix_at_thresholds(truth, score)[1].tolist() == [0, 16777217]


def test_counts_outgrow_float16_scores():
    sizes = [30, 10000, 10, 60000]
    truth = np.repeat([1, 0, 1, 0], sizes)
    score = np.repeat(np.float16([0.75, 0.75, 0.25, 0.25]), sizes)
    assert m.roc_auc_score(truth, score) == pytest.approx(0.8035714285714286)
    expected = 0.75 * 30 / 10030 + 0.25 * 40 / 70040
    assert m.average_precision_score(truth, score) == pytest.approx(expected)


def test_mcc_does_not_overflow():
    sizes = [70000, 10000, 10000, 70000]
    truth, predicted = np.repeat([1, 1, 0, 0], sizes), np.repeat([1, 0, 1, 0], sizes)
    assert m.matthews_corrcoef(truth, predicted) == pytest.approx(0.75)


def test_a_row_of_no_weight_leaves_no_threshold():
    curve = m.precision_recall_curve([0, 1, 0, 1], [0.9, 0.7, 0.5, 0.2], sample_weight=[0, 2, 1, 1])
    assert lists(curve) == [[0.75, 2 / 3, 1, 1], [1, 2 / 3, 2 / 3, 0], [0.2, 0.5, 0.7]]


def test_a_nan_score_is_refused():
    with pytest.raises(ValueError, match="NaN or infinite at row 1"):
        m.roc_auc_score([1, 0, 1, 0], [0.6, np.nan, 0.3, 0.1])


def test_auc_of_one_class_is_nan():
    with pytest.warns(m.UndefinedMetricWarning):
        assert math.isnan(m.roc_auc_score([1, 1, 1], [0.2, 0.5, 0.9]))


def test_a_positive_label_that_sorts_first():
    truth, score = ["fraud", "ok", "fraud", "ok"], [0.9, 0.6, 0.4, 0.1]
    assert m.average_precision_score(truth, score, pos_label="fraud") == pytest.approx(5 / 6)


def test_f1_is_defined_when_precision_and_recall_are_zero():
    assert m.f1_score([1, 1, 0, 0, 0], [0, 0, 1, 0, 0], zero_division=1.0) == 0


def test_nullable_dtypes():
    truth = pd.Series([1, 0, 1, 1, 0], dtype="Int64")
    predicted = pd.Series([True, True, False, True, False], dtype="boolean")
    assert m.confusion_matrix(truth, predicted).tolist() == [[1, 1], [1, 2]]


def test_integers_in_an_object_column():
    truth = pd.Series([1, 0, 1, 1, 0], dtype=object)
    assert m.confusion_matrix(truth, [1, 1, 0, 1, 0]).tolist() == [[1, 1], [1, 2]]


def test_a_missing_text_label_is_named():
    with pytest.raises(ValueError, match="y_true has a missing value at row 1"):
        m.confusion_matrix(pd.Series(["a", None, "b"], dtype=object), ["a", "b", "b"])


def test_text_against_numbers_is_refused():
    with pytest.raises(ValueError, match="text never equals a number"):
        m.accuracy_score(["1", "0", "1"], [1, 0, 1])


def test_a_score_equal_to_the_threshold_is_flagged():
    found = m.confusion_matrix_at_thresholds([1, 1, 0, 0, 1], [0.75, 0.5, 0.5, 0.25, 0.25])
    assert lists(found) == [[2, 1, 0], [0, 1, 2], [2, 1, 0], [1, 2, 3], [0.75, 0.5, 0.25]]


def test_no_threshold_cuts_inside_a_tie():
    curve = m.precision_recall_curve([1, 1, 0, 0, 0], [0.75, 0.5, 0.5, 0.5, 0.5])
    best = max((2 * p * r / (p + r), t) for p, r, t in zip(*curve, strict=False))
    assert best == pytest.approx((2 / 3, 0.75))


def test_signed_zeros_tie():
    truth, score = [1, 0, 1, 0], [0.0, -0.0, 1.0, -1.0]
    assert m.roc_auc_score(truth, score) == 0.875
    assert m.average_precision_score(truth, score) == pytest.approx(5 / 6)


def test_a_stored_zero_in_a_sparse_matrix_is_no_label():
    truth = sparse.csr_array(([1, 0, 1], [0, 1, 1], [0, 2, 3]))
    assert m.recall_score(truth, np.eye(2), average="micro") == 1
    assert truth.nnz == 3


@pytest.mark.parametrize(("absent", "present"), [(-1, 1), (0, 255)])
def test_other_spellings_of_an_indicator(absent, present):
    truth, predicted = np.where([[[1, 0], [1, 1]], [[1, 1], [0, 1]]], present, absent)
    assert m.f1_score(truth, predicted, average="micro") == pytest.approx(2 / 3)


def test_a_matrix_of_two_marks_is_refused():
    with pytest.raises(ValueError, match="not a matrix of 0 and 1"):
        m.f1_score([[1, 2], [2, 1]], [[1, 1], [2, 1]], average="micro")


def test_auc_of_falling_unsigned_x():
    assert m.auc(np.uint8([2, 1, 0]), [1, 1, 1]) == 2


def test_likelihood_ratios_do_not_overflow():
    weight = np.array([3, 1, 1, 3]) * 10**10
    ratios = m.class_likelihood_ratios([1, 1, 0, 0], [1, 0, 1, 0], sample_weight=weight)
    assert ratios == pytest.approx((3, 1 / 3))


def test_categories_that_no_row_has_are_no_classes():
    truth = pd.Series(pd.Categorical(["b", "a"], categories=["z", "b", "a"]))
    assert m.confusion_matrix(truth, pa.array(["b", "b"])).tolist() == [[0, 1], [0, 1]]


def test_labels_of_the_wrong_kind_are_refused():
    with pytest.raises(ValueError, match="text never equals a number"):
        m.f1_score([0, 1], [0, 1], labels=["0", "1"], average="macro")


def test_scores_in_place_of_labels_are_refused():
    with pytest.raises(ValueError, match="y_pred holds continuous values"):
        m.f1_score(np.zeros(5000, int), pd.Series(np.linspace(0, 1, 5000)))


def test_ids_in_place_of_labels_build_no_matrix():
    with pytest.raises(ValueError, match="for 500,000 classes"):
        m.average_precision_score(np.arange(500_000), np.zeros(500_000))


@pytest.mark.parametrize(
    "empty", [[], np.array([], int), np.empty((0, 3)), pd.Series([], dtype=str)]
)
@pytest.mark.parametrize("metric", [m.accuracy_score, m.f1_score, m.roc_auc_score, m.roc_curve])
def test_no_rows(metric, empty):
    with pytest.raises(ValueError, match="y_true"):
        metric(empty, empty)


def test_partial_auc_where_the_negatives_weigh_nothing():
    with pytest.warns(m.UndefinedMetricWarning):
        assert math.isnan(m.roc_auc_score([0, 1], [0, 1], sample_weight=[0, 1], max_fpr=0.5))


def test_weights_that_cancel_give_nan():
    assert math.isnan(m.accuracy_score([0, 1], [0, 1], sample_weight=[1, -1]))
