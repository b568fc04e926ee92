"""Predictions that are added up batch by batch give what all their rows give at once."""

import pickle

import numpy as np
import pandas as pd
import pytest

from cutline import InputError, Predictions, compare, evaluate
from tests.sources.test_containers import Tensor

RNG = np.random.default_rng(0)
TRUTH = RNG.integers(5, size=400)
LOGITS = RNG.normal(size=(400, 5)) + 2 * np.eye(5)[TRUTH]
JOBS = {
    "logits": {"truth": TRUTH, "score": LOGITS},
    "lists": {"truth": TRUTH.tolist(), "score": LOGITS.tolist()},
    "labels": {"truth": np.array([*"abcde"])[TRUTH], "predicted": [*"abcde"] * 80},
    "multilabel": {"truth": RNG.random((400, 5)) < 0.4, "score": RNG.random((400, 5))},
    "tags": {"truth": [["a", "b"][: n % 3] for n in TRUTH], "predicted": [["a"]] * 400},
    "every role": {
        "truth": TRUTH > 2,
        "score": LOGITS[:, 4],
        "weight": RNG.random(400),
        "unit": np.arange(400) // 7,
        "id": np.arange(400),
    },
}


def in_batches(roles, size, **options):
    return sum(
        Predictions(**{role: rows[at : at + size] for role, rows in roles.items()}, **options)
        for at in range(0, 400, size)
    )


@pytest.mark.parametrize("size", [1, 5, 399])
@pytest.mark.parametrize("job", JOBS)
def test_batches_equal_the_whole(job, size):
    total, site = pickle.loads(pickle.dumps(in_batches(JOBS[job], size))), np.arange(400) // 150
    whole = Predictions(**JOBS[job])
    assert evaluate(total, by=site).to_dict() == evaluate(whole, by=site).to_dict()


def test_a_sum_can_be_compared_and_added_to_after_it_was_read():
    total = in_batches(JOBS["logits"], 64, classes=np.arange(5))
    assert compare(total, Predictions(**JOBS["logits"]))["accuracy"].value == 0
    assert evaluate(total + total).rows == 800
    np.testing.assert_array_equal(total.score, LOGITS)


def test_batches_may_be_padded_to_different_lengths():
    batches = [
        (TRUTH[:120].reshape(10, 12), LOGITS[:120].reshape(10, 12, 5)),
        (TRUTH[120:].reshape(40, 7), LOGITS[120:].reshape(40, 7, 5)),
    ]
    total = sum(Predictions(truth=t, score=s, flatten=True) for t, s in batches)
    unit = np.r_[np.arange(10).repeat(12), np.arange(10, 50).repeat(7)]
    flat = Predictions(truth=TRUTH, score=LOGITS, unit=unit)
    assert evaluate(total).to_dict()["metrics"] == evaluate(flat).to_dict()["metrics"]


def test_a_loop_may_write_over_its_arrays():
    total, score = 0, np.empty(2)
    for values in ([0.1, 0.9], [0.8, 0.2]):
        score[:] = values
        total += Predictions(truth=[0, 1], score=score)
    assert evaluate(total)["roc_auc"].value == 0.75


@pytest.mark.parametrize(
    ("odd", "message"),
    [
        ({"score": np.array([[0.5, 0.5], [0.5, np.nan]])}, "missing value"),
        ({"score": np.array([np.nan, 1])}, "missing value"),
        ({"score": np.eye(3)}, "lengths differ"),
        ({"score": np.zeros((2, 2, 2))}, "has the shape"),
        ({"truth": np.array([0, 0.5])}, "should hold labels"),
        ({"classes": ["a", "b", "c"]}, "classes names 3"),
        ({"weight": np.array([1, -1])}, "negative"),
    ],
)
def test_a_short_batch_is_checked_at_once(odd, message):
    with pytest.raises(InputError, match=message):
        Predictions(**{"truth": np.arange(2), "score": np.eye(2)} | odd)


def test_a_threshold_is_still_rounded_as_bfloat16_rounds_it():
    batch = Predictions(truth=[0, 1], score=Tensor([0.5, 0.69921875], dtype="bfloat16"))
    assert evaluate(batch + batch, threshold=0.7)["recall"].value == 1


@pytest.mark.parametrize(
    ("other", "message"),
    [
        ({"weight": [1, 2]}, "differ in weight="),
        ({"positive": 0}, "differ in positive="),
        ({"source": pd.DataFrame({"p": [0, 1]}), "score": "p"}, "arrays or tensors"),
        ({"score": {0: [1, 0], 1: [0, 1]}}, "one array"),
        ({"score": np.eye(2, 3)}, "score"),
    ],
)
def test_unlike_batches_are_refused(other, message):
    first = {"truth": [0, 1], "score": np.eye(2)}
    with pytest.raises(InputError, match=message):
        evaluate(Predictions(**first) + Predictions(**first | other))
