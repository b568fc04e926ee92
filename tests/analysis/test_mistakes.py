"""The listed mistakes, against a plain sort of all the wrong rows."""

import json
import pickle
from collections import Counter

import numpy as np
import pandas as pd
import polars as pl
import pytest

from cutline import Curve, InputError, Predictions, choose, compare, evaluate

RNG, SIZE = np.random.default_rng(0), 6000
TRUTH, CLASSES = RNG.random(SIZE) < 0.3, RNG.integers(4, size=SIZE)
# Rounded, so that most rows tie.
SCORE, OTHER = ((0.2 * TRUTH + 0.8 * RNG.random(SIZE)).round(2) for _ in range(2))
CHANCES = RNG.dirichlet(np.ones(4), SIZE)
TAGS, TAG_SCORES = RNG.random((SIZE, 3)) < 0.4, RNG.random((SIZE, 3)).round(2)
AMOUNT = RNG.integers(1, 500, SIZE) * 1.0
FRAME = pd.DataFrame({"label": TRUTH * 1, "score": SCORE, "amount": AMOUNT, "other": OTHER})
FRAME["text"] = [f"row {row}" for row in range(SIZE)]
BINARY, RIVAL = Predictions(FRAME), Predictions(FRAME, score="other")
MANY = Predictions(truth=CLASSES, score=CHANCES, classes=range(4))
TAGGED = Predictions(truth=TAGS, score=TAG_SCORES, classes=[*"abc"])
LABELS = Predictions(truth=CLASSES, predicted=CHANCES.argmax(axis=1))


def worst(wrong, size, *severity):
    return sorted(np.flatnonzero(wrong), key=lambda row: [-x[row] for x in severity])[:size]


def rows_of(mistakes, kind=None):
    return [each["row"] for each in mistakes if kind in (None, each["kind"])]


def test_half_are_the_surest_false_positives_and_half_the_surest_false_negatives():
    found = evaluate(BINARY, threshold=0.6, mistakes=200, show="text").mistakes
    assert rows_of(found, "false positive") == worst(~TRUTH & (SCORE >= 0.6), 100, SCORE)
    assert rows_of(found, "false negative") == worst(TRUTH & (SCORE < 0.6), 100, -SCORE)
    gaps = [round(abs(each["truth"] - each["score"]), 9) for each in found]
    assert gaps == sorted(gaps, reverse=True)
    for each in found:
        row, said = each["row"], int(SCORE[each["row"]] >= 0.6)
        own = {"id": None, "truth": 1 - said, "predicted": said, "score": SCORE[row]}
        assert each == {"row": row, "kind": each["kind"], **own, "text": f"row {row}"}


def test_a_scarce_kind_leaves_its_places_to_the_other():
    model = Predictions(truth=[0, 1, 1, 1, 1, 1], score=[3, -4, -9, 1, -5, 7])
    assert rows_of(evaluate(model, threshold=2, mistakes=4).mistakes) == [2, 4, 1, 0]
    assert len(evaluate(model, threshold=2, mistakes=99).mistakes) == 5
    tiny = Predictions(truth=[1, 1, 0], score=[1e-20, 1e-30, 0.1])
    assert rows_of(evaluate(tiny, mistakes=1).mistakes) == [1]


def test_the_costliest_go_by_the_cut_and_the_weights():
    cut = choose(BINARY, cost_fp=200, cost_fn="amount")
    wrong, cost = (cut.threshold <= SCORE) != TRUTH, np.where(TRUTH, AMOUNT, 200)
    found = evaluate(BINARY, threshold=cut, mistakes=SIZE).mistakes
    assert [each["cost"] for each in found] == sorted(cost[wrong], reverse=True)
    assert sum(each["cost"] for each in found) == cut.cost
    weighted = evaluate(Predictions(FRAME, weight="amount"), mistakes=9).mistakes
    assert rows_of(weighted) == worst((SCORE >= 0.5) != TRUTH, 9, AMOUNT, abs(SCORE - 0.5))
    sampled = evaluate(Predictions(FRAME, negatives_kept=0.1), mistakes=9).mistakes
    assert sampled == evaluate(BINARY, mistakes=9).mistakes


def test_many_classes_go_by_the_confidence_in_the_answer():
    said, top = CHANCES.argmax(axis=1), CHANCES.max(axis=1)
    rows = worst(said != CLASSES, 15, top)
    logits = Predictions(truth=CLASSES, score=np.log(CHANCES) + 5, classes=range(4))
    for model in MANY, logits, Predictions(truth=CLASSES, predicted=said, top_score=top):
        table = evaluate(model, mistakes=15).mistakes.table()
        assert (table["row"], table["predicted"]) == (rows, said[rows].tolist())
        assert table["score"] == pytest.approx(top[rows])


def test_with_labels_alone_each_confusion_has_its_turn():
    found = evaluate(LABELS, mistakes=24).mistakes
    assert [*Counter((x["truth"], x["predicted"]) for x in found).values()] == [2] * 12
    assert {each["score"] for each in found} == {None}


def test_many_labels_show_which_are_given_in_place_of_which():
    report, said = evaluate(TAGGED, mistakes=7), TAG_SCORES >= 0.5
    margin = np.where(said != TAGS, abs(TAG_SCORES - 0.5), -1).max(axis=1)
    assert margin[rows_of(report.mistakes)].tolist() == sorted(margin, reverse=True)[:7]
    first = report.mistakes[0]
    assert first["predicted"] == [*np.array([*"abc"])[said[first["row"]]]]
    pairs = (TAGS & ~said).T.astype(int) @ (said & ~TAGS)
    expected = [("abc"[i], "abc"[j], pairs[i, j]) for i, j in np.argwhere(pairs)]
    assert report.mistakes.substitutions == sorted(expected, key=lambda pair: -pair[2])
    assert [*report.to_dict()["substitutions"][0]] == ["missed", "given", "rows"]
    assert "Given instead" in str(report)


def test_a_comparison_lists_what_was_broken_and_fixed():
    third = Predictions(FRAME, name="same")
    result = compare(BINARY, RIVAL, third, threshold=0.5, mistakes=10, show="text")
    was, now = ((score >= 0.5) == TRUTH for score in (SCORE, OTHER))
    broken = worst(was & ~now, 5, abs(OTHER - 0.5))
    assert rows_of(result.mistakes) == broken + worst(now & ~was, 5, abs(SCORE - 0.5))
    first = result.to_dict()["mistakes"][0]
    assert (first["score"], first["baseline_score"]) == (OTHER[broken[0]], SCORE[broken[0]])
    assert f"Broken by other: 5 of {result.broken:,}" in str(result)
    assert "No row is broken or fixed" in str(compare(BINARY, third, mistakes=3))


@pytest.mark.parametrize("model", [BINARY, MANY, TAGGED, LABELS, Predictions(FRAME, id="text")])
def test_batches_make_no_difference(model):
    whole = evaluate(model, mistakes=45)
    batched = evaluate(model, mistakes=45, memory_limit="100kB")
    assert batched.mistakes == whole.mistakes
    assert batched.mistakes.substitutions == whole.mistakes.substitutions
    assert str(pickle.loads(pickle.dumps(whole))) == str(whole)
    assert pl.DataFrame(whole.mistakes.table()).shape == pd.DataFrame(whole.mistakes).shape


def test_dask_makes_no_difference():
    frame = pytest.importorskip("dask.dataframe").from_pandas(FRAME, npartitions=4)
    found = (evaluate(Predictions(x), mistakes=45, show="text").mistakes for x in (frame, FRAME))
    assert next(found) == next(found)


def test_an_answer_that_was_never_given_is_not_made_up():
    model = Predictions(truth=[*"abcab"], predicted=["a", None, "a", "a", "b"], drop_missing=True)
    found = evaluate(model, require="accuracy >= 0.1", mistakes=5).mistakes
    assert [(each["row"], each["predicted"]) for each in found] == [(2, "a"), (1, None)]


def test_a_row_that_goes_to_a_person_is_no_mistake():
    cut = choose(BINARY, require=["precision >= 0.9", "recall >= 0.9"], review=True)
    found = evaluate(BINARY, threshold=cut, mistakes=SIZE).mistakes
    wrong = (cut.apply(SCORE) != TRUTH) & ~cut.review(SCORE)
    assert sorted(rows_of(found)) == np.flatnonzero(wrong).tolist() != []


def test_no_row_is_shown_unasked_and_hostile_text_stays_text():
    hostile = "<script>alert(1)</script> | \x1b[2J [a](http://x) @bob\n# secret"
    frame = FRAME[:50].assign(id=[f"<i>{row}" for row in range(50)], text=hostile, truth="=1")
    model = Predictions(frame, truth="label", id="id")
    assert evaluate(model).mistakes is None
    unasked = evaluate(model, mistakes=4)
    assert "secret" not in unasked.to_json() + unasked._repr_html_()
    report = evaluate(model, mistakes=4, show=["text", "truth"])
    first = json.loads("".join(report.json_pieces()))["mistakes"][0]
    assert (first["text"], first["truth (shown)"], first["id"][:3]) == (hostile, "=1", "<i>")
    for page in report.to_html(), report.mistakes._repr_html_():
        assert "&lt;script&gt;alert" in page
        assert "<script>alert" not in page
        assert "<i>" + str(first["row"]) not in page
    assert "\x1b" not in str(report) + report.to_markdown()
    assert "\n# secret" not in report.to_markdown()
    assert r"`<script>alert(1)</script> \| \x1b[2J" in report.to_markdown()


def test_a_score_is_not_rounded_across_the_threshold():
    report = evaluate(Predictions(truth=[1, 0], score=[0.49996, 0.1]), mistakes=1)
    assert "0.49996" in str(report)


def test_they_are_saved_as_csv_but_never_over_data(tmp_path):
    FRAME.assign(text="=1+1").to_csv(source := tmp_path / "a.csv", index=False)
    found = evaluate(Predictions(source), mistakes=4, show="text").mistakes
    for _ in range(2):
        found.save(tmp_path / "b.csv")
    saved = pd.read_csv(tmp_path / "b.csv")
    assert (saved.line - 2).tolist() == saved.row.tolist() == rows_of(found)
    assert (saved.score.tolist(), {*saved.text}) == ([x["score"] for x in found], {"'=1+1"})
    FRAME.to_csv(tmp_path / "c.csv")
    for name, message in ("a.csv", "already an input"), ("c.csv", "may be your data"):
        with pytest.raises(InputError, match=message):
            found.save(tmp_path / name)
    perfect = evaluate(Predictions(truth=[0, 1], score=[0, 1]), mistakes=3)
    perfect.mistakes.save(tmp_path / "b.csv")
    assert pd.read_csv(tmp_path / "b.csv").empty
    assert "No row is wrong" in str(perfect)


@pytest.mark.parametrize(
    ("subject", "options", "message"),
    [
        (BINARY, {"show": "text"}, "Say how many"),
        *((BINARY, {"mistakes": x}, "such as 20") for x in (0, -1, 2.5, True, "5", 10**9)),
        (Curve(truth=TRUTH, score=SCORE), {"mistakes": 5}, "needs the rows"),
        (MANY, {"mistakes": 5, "show": "text"}, "columns of a data frame or a file"),
    ],
)
def test_what_cannot_be_listed_is_refused(subject, options, message):
    with pytest.raises(InputError, match=message):
        evaluate(subject, **options)
