"""A model's output as Hugging Face gives it, from evaluation to service."""

import json

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from cutline import Cut, InputError, Predictions, choose, evaluate
from tests.examples import scored_rows

NAMES = {0: "ham", 1: "spam"}
TRUTH, MARGIN = scored_rows(600, gap=2.5)
CHANCE = (1 / (1 + np.exp(1 - MARGIN))).round(3)
SAID, TOP = np.where(CHANCE > 0.5, "spam", "ham"), np.maximum(CHANCE, 1 - CHANCE).round(3)
OUTPUT = [{"label": str(x), "score": float(p)} for x, p in zip(SAID, TOP, strict=True)]
EVERY = [[{"label": "spam", "score": p}, {"label": "ham", "score": 1 - p}] for p in CHANCE]
ZERO_SHOT = [{"sequence": "", "labels": ["spam", "ham"], "scores": [p, 1 - p]} for p in CHANCE]


def rows(**output):
    return Predictions(truth=TRUTH * 1, classes=NAMES, positive="spam", **output)


@pytest.mark.parametrize(
    "output",
    [
        {"predicted": OUTPUT},
        {"score": OUTPUT},
        {"score": EVERY},
        {"score": ZERO_SHOT},
        {"score": np.column_stack([1 - CHANCE, CHANCE])},
        {"source": OUTPUT, "predicted": "label", "top_score": "score"},
        {"predicted": (CHANCE > 0.5) * 1, "top_score": TOP},
    ],
)
def test_every_form_gives_the_same_area(output):
    report = evaluate(rows(**output))
    assert report.labels == ("ham", "spam")
    assert report["roc_auc"] == pytest.approx(roc_auc_score(TRUTH, CHANCE))


def test_named_numbers_add_up_and_come_from_a_file(tmp_path):
    names = {"2": "c", "0": "a", "1": "b"}
    batch = Predictions(truth=[0, 1, 2], score=np.eye(3)[[0, 1, 1]], classes=names)
    (path := tmp_path / "rows.csv").write_text("label,pred\n" + "0,0\n1,b\n2,1\n" * 2)
    for given in (batch + batch, Predictions(path, classes=names)):
        report = evaluate(given)
        assert report.labels == ("a", "b", "c")
        assert report.matrix.tolist() == [[2, 0, 0], [0, 2, 0], [0, 2, 0]]


@pytest.mark.parametrize("names", [{"a": 0, "b": 1}, {1: "a", 2: "b"}, {0: "1", 1: "2"}])
def test_a_mapping_that_could_mislabel_is_refused(names):
    with pytest.raises(InputError, match="as id2label"):
        Predictions(truth=[0, 1], predicted=[0, 1], classes=names)


@pytest.mark.parametrize("goal", [{}, {"require": "accuracy >= 0.95", "review": True}])
def test_a_cut_on_top_scores_decides_as_one_on_probabilities(goal, tmp_path):
    choose(rows(predicted=OUTPUT), **goal).save(tmp_path / "cut.json")
    cut, plain = Cut.load(tmp_path / "cut.json"), choose(rows(score=CHANCE), **goal)
    for ours, theirs in ((cut.apply, plain.apply), (cut.review, plain.review)):
        expected = theirs(CHANCE).tolist()
        assert ours(OUTPUT).tolist() == ours(TOP, predicted=SAID).tolist() == expected
        assert ours(CHANCE, predicted="spam").tolist() == theirs(EVERY).tolist() == expected
        assert json.dumps([*map(ours, OUTPUT)]) == json.dumps([*map(theirs, CHANCE)])
        assert [*map(ours, OUTPUT)] == expected


def test_a_top_score_is_never_taken_for_the_positive_class_s():
    cut = choose(rows(predicted=OUTPUT))
    with pytest.raises(InputError, match="Give the labels too"):
        cut.apply(TOP)
    with pytest.raises(InputError, match="predicted holds 'LABEL_1'"):
        cut.apply(0.9, predicted="LABEL_1")
    with pytest.raises(InputError, match="top_k=None"):
        choose(rows(score=EVERY)).apply(OUTPUT)
