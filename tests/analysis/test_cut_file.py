"""A cut as a file."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from cutline import Curve, Cut, InputError, Predictions, choose, compare, evaluate
from tests.examples import scored_rows

VERSION_1 = Path(__file__).with_name("fixtures") / "cut-v1.json"


@pytest.mark.parametrize("dtype", ["f2", "f4", "f8"])
@pytest.mark.parametrize("goal", [{}, {"require": "recall >= 0.8"}, {"cost_fp": 1, "cost_fn": 3}])
def test_a_loaded_cut_is_the_saved_one(tmp_path, dtype, goal):
    truth, score = scored_rows()
    score = score.astype(dtype)
    cut = choose(
        Predictions(truth=np.where(truth, "spam", "ham"), score=score, positive="spam"), **goal
    )
    cut.save(tmp_path / "cut.json")
    loaded = Cut.load(tmp_path / "cut.json")
    assert (loaded, loaded.metrics, loaded.expected) == (cut, cut.metrics, cut.expected)
    assert loaded.apply(score).sum() == cut.counts.tp + cut.counts.fp
    assert "'spam'" in str(loaded)


def test_an_infinite_threshold_is_strict_json(tmp_path):
    choose(Predictions(truth=[1, 0, 1], score=[-np.inf, 0, 1]), "recall").save(
        tmp_path / "cut.json"
    )
    assert json.loads((tmp_path / "cut.json").read_text(), parse_constant=pytest.fail)
    assert Cut.load(tmp_path / "cut.json").threshold == -np.inf


def test_a_version_1_file_still_opens_whole():
    cut, stored = Cut.load(VERSION_1), json.loads(VERSION_1.read_text())
    assert (cut.threshold, cut.positive, cut.certified) == (0.5, "spam", True)
    assert cut.apply([0.49, 0.5]).tolist() == [False, True]
    assert {"format": "cutline.cut", "version": 1} | cut.to_dict() == stored


def test_a_version_1_file_can_be_saved_again_and_checks_no_scale(tmp_path):
    Cut.load(VERSION_1).save(tmp_path / "cut.json")
    stored = json.loads((tmp_path / "cut.json").read_text())
    assert stored == json.loads(VERSION_1.read_text()) | {"version": 2}
    assert Cut.load(tmp_path / "cut.json").apply([-3, 70]).tolist() == [False, True]


@pytest.mark.parametrize(
    "path", sorted(VERSION_1.parent.glob("cut-v2*.json")), ids=lambda p: p.name
)
def test_a_version_2_file_opens_whole(path):
    stored = json.loads(path.read_text())
    assert {"format": "cutline.cut", "version": 2} | Cut.load(path).to_dict() == stored


TRUTH, LOGIT = scored_rows()
CHANCE = 1 / (1 + np.exp(-LOGIT))
SCALES = {"chance": CHANCE, "percent": 100 * CHANCE, "logit": LOGIT}


@pytest.mark.parametrize(
    ("chosen_on", "given", "message"),
    [
        ("chance", "percent", "as percentages would"),
        ("chance", "logit", "as logits would"),
        ("percent", "chance", "as probabilities do"),
        ("logit", "chance", "as probabilities do"),
    ],
)
def test_scores_on_another_scale_are_refused(tmp_path, chosen_on, given, message):
    own, other = (Predictions(truth=TRUTH, score=SCALES[name]) for name in (chosen_on, given))
    choose(own).save(tmp_path / "cut.json")
    cut = Cut.load(tmp_path / "cut.json")
    assert cut.apply(SCALES[chosen_on]).sum() == cut.counts.tp + cut.counts.fp
    with pytest.raises(InputError, match=message):
        cut.apply(SCALES[given])
    with pytest.raises(InputError, match=message):
        evaluate(other, threshold=cut)
    with pytest.raises(InputError, match=message):
        compare(own, other, threshold=cut)


def test_a_batch_that_could_be_on_the_cuts_scale_is_not_refused():
    cut = choose(Predictions(truth=TRUTH, score=CHANCE))
    assert cut.apply([1.0000001, -1e-9]).tolist() == [True, False]
    assert cut.apply([]).tolist() == []
    with pytest.raises(InputError, match="reach 85"):
        cut.apply(85)
    # Percentages of a rare class are mostly below 1.
    rare = np.where(np.quantile(CHANCE, 0.97) < CHANCE, 100, 1) * CHANCE
    assert not choose(Predictions(truth=rare > 1, score=rare)).apply(rare[rare < 1][:200]).any()


def test_a_cut_on_softmax_logits_refuses_their_probabilities():
    logits = np.column_stack([np.zeros(len(TRUTH)), SCALES["logit"]])
    cut = choose(Predictions(truth=TRUTH.astype(int), score=logits))
    assert cut.apply(logits).sum() == cut.counts.tp + cut.counts.fp
    with pytest.raises(InputError, match="add up to 1"):
        cut.apply([[0.3, 0.7]])


def test_loading_and_applying_imports_only_numpy():
    code = (
        f"import cutline, sys; cutline.Cut.load({str(VERSION_1)!r}).apply(0.3); "
        "print(*{name.partition('.')[0] for name in sys.modules})"
    )
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    heavy = {"duckdb", "jinja2", "matplotlib", "narwhals", "pandas", "rich", "scipy", "sklearn"}
    assert "numpy" in loaded
    assert not heavy.intersection(loaded)


def test_rechecking_takes_the_positive_class_and_the_promise_from_the_cut():
    new = Predictions(truth=["spam", "ham"] * 30, score=[0.9, 0.6] * 30)
    report = evaluate(new, threshold=Cut.load(VERSION_1))
    assert (report.positive, report["precision"].value, report.passed) == ("spam", 0.5, False)
    assert [(check.requirement, check.status) for check in report.checks] == [
        ("precision >= 0.9", "fail")
    ]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda text: text[:100], "damaged"),
        (lambda text: "", "damaged"),
        (lambda text: "[]", "not a cut file"),
        (lambda text: text.replace('"threshold": 0.5', '"threshold": "high"'), "damaged"),
        (lambda text: text.replace('"threshold": 0.5', '"threshold": null'), "damaged"),
        (lambda text: text.replace('"positive"', '"positif"'), "lacks 'positive'"),
        (lambda text: text.replace('"version": 1', '"version": 3'), "Upgrade cutline"),
    ],
)
def test_a_damaged_or_newer_file_is_refused(tmp_path, change, message):
    (tmp_path / "cut.json").write_text(change(VERSION_1.read_text()))
    with pytest.raises(InputError, match=message):
        Cut.load(tmp_path / "cut.json")


def test_a_missing_score_is_never_quietly_left_unflagged():
    with pytest.raises(InputError, match="row 1"):
        Cut.load(VERSION_1).apply([0.9, np.nan])


def test_a_cut_remembers_how_its_rows_were_sampled(tmp_path):
    truth, score = scored_rows()
    sampled = Predictions(truth=truth, score=score, negatives_kept=0.05)
    choose(sampled, beta=np.int64(2), confidence=np.float32(0.9)).save(tmp_path / "cut.json")
    report = evaluate(
        Predictions(truth=truth, score=score), threshold=Cut.load(tmp_path / "cut.json")
    )
    assert any("kept 0.05 of the negatives" in note for note in report.notes)


def test_a_cut_for_another_class_is_refused():
    with pytest.raises(InputError, match="different positive classes: 'ham', 'spam'"):
        evaluate(
            Curve(truth=["spam", "ham"], score=[1, 0], positive="ham"),
            threshold=Cut.load(VERSION_1),
        )
