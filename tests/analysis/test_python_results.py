"""Estimates are numbers, and results are tables."""

import copy
import json
import math
import numbers
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.metrics import f1_score, recall_score

from cutline import Cut, Predictions, choose, compare, evaluate

RNG = np.random.default_rng(0)
TRUTH, CLASSES, TAGS = RNG.random(400) < 0.4, RNG.integers(3, size=400), RNG.random((400, 3)) < 0.4
COUNTRY = RNG.choice(["BR", "<b>DE</b>", "US"], 400)
SCORE, OTHER = (0.3 * TRUTH + 0.7 * RNG.random(400) for _ in range(2))
SAID = np.where(RNG.random(400) < 0.7, CLASSES, 0)
BINARY, RIVAL = (Predictions(truth=TRUTH, score=score) for score in (SCORE, OTHER))
MANY = Predictions(truth=CLASSES, predicted=SAID)
TAGGED = Predictions(truth=TAGS, score=0.3 * TAGS + 0.7 * RNG.random((400, 3)), classes=[*"abc"])


def test_an_estimate_is_its_value_wherever_a_number_goes():
    found, plain = evaluate(BINARY)["recall"], recall_score(TRUTH, SCORE >= 0.5)
    assert isinstance(found, numbers.Real)
    assert found.low < found == plain < found.high
    assert found == pytest.approx(plain) == pytest.approx(found)
    worked = [found.value, round(found, 2), found - 0.5, 1 - found, -found, found * 2, found**2]
    assert worked == [plain, round(plain, 2), plain - 0.5, 1 - plain, -plain, plain * 2, plain**2]
    assert {*map(type, worked)} == {float}
    assert (f"{found:.1%}", json.dumps(found)) == (f"{plain:.1%}", json.dumps(plain))
    assert f"{found}" == str(found) == f"{plain:.3f} ({found.low:.3f} to {found.high:.3f})"
    assert repr(found).startswith(f"Estimate(value={found.value}, low={found.low}, ")
    assert np.array([found]).dtype == pd.Series([found]).dtype == np.float64
    assert pl.DataFrame([{"recall": found}]).dtypes == [pl.Series([found]).dtype] == [pl.Float64]


def test_an_undefined_estimate_meets_no_bar():
    found = evaluate(BINARY, threshold=2)["precision"]
    assert (found >= 0, found <= 1, found.reason) == (False, False, "no row is flagged")


@pytest.mark.parametrize("again", [copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))])
def test_a_copy_keeps_the_interval(again):
    for found in evaluate(BINARY)["f1"], compare(BINARY, RIVAL)["f1"]:
        assert (type(again(found)), again(found).to_dict()) == (type(found), found.to_dict())


@pytest.mark.parametrize(
    ("job", "keys"),
    [
        (lambda: evaluate(BINARY, threshold=2, confidence=None), []),
        (lambda: evaluate(BINARY, by={"country": COUNTRY}), ["by", "slice"]),
        (lambda: evaluate(BINARY, by={"country": COUNTRY}).slices["country"], ["by", "slice"]),
        (lambda: evaluate(MANY, by=COUNTRY), ["by", "slice", "class"]),
        (lambda: evaluate(Predictions(truth=[1, "a", 2], predicted=[1, "a", 1])), ["class"]),
        (lambda: choose(BINARY), []),
        (lambda: choose(BINARY, require="precision >= 0.999, recall >= 0.999"), []),
        (lambda: choose(TAGGED), ["class"]),
        (lambda: compare(BINARY, RIVAL, by=COUNTRY), ["model", "minus", "by", "slice"]),
    ],
)
def test_pandas_and_polars_take_a_table_as_it_is(job, keys):
    table = job().table()
    columns = [*keys, "metric", "value", "low", "high", *(["p_value"] if "minus" in keys else [])]
    frame, polars = pd.DataFrame(table), pl.DataFrame(table)
    assert [*frame.columns] == polars.columns == columns
    assert not frame.duplicated([*keys, "metric"]).any()
    assert pl.Object not in polars.dtypes
    assert frame.empty or polars.select("value", "low", "high").dtypes == [pl.Float64] * 3


def test_each_row_of_a_table_is_the_estimate_that_it_names(tmp_path):
    table = pl.DataFrame(evaluate(MANY, by={"country": COUNTRY}).table())
    own = table.filter(pl.col("class") == 2, slice="BR", metric="f1")["value"].item()
    assert own == pytest.approx(f1_score(*(x[COUNTRY == "BR"] == 2 for x in (CLASSES, SAID))))
    table = pd.DataFrame(compare(BINARY, RIVAL).table()).query("metric == 'f1'")
    old, new = (f1_score(TRUTH, score >= 0.5) for score in (SCORE, OTHER))
    assert table["value"].tolist() == pytest.approx([old, new, new - old])
    assert [*map(math.isnan, table["p_value"])] == [True, True, False]
    (cut := choose(TAGGED)).save(tmp_path / "cut.json")
    assert pd.DataFrame(Cut.load(tmp_path / "cut.json").table()).equals(pd.DataFrame(cut.table()))


def test_a_cut_has_a_row_for_each_group_and_for_the_share_reviewed():
    frame = pd.DataFrame({"label": TRUTH, "score": SCORE, "country": COUNTRY})
    cut = choose(Predictions(frame), require="recall >= 0.7", per="country")
    own = pl.DataFrame(cut.table()).filter(slice="BR", metric="recall")["value"].item()
    assert own == recall_score(
        TRUTH[COUNTRY == "BR"], SCORE[COUNTRY == "BR"] >= cut.threshold["BR"]
    )
    assert (
        choose(Predictions(frame), require="recall >= 0.999", by="country").table()["value"] == []
    )
    cut = choose(BINARY, require="precision >= 0.9, recall >= 0.9", review=True)
    assert (
        pl.DataFrame(cut.table()).filter(metric="reviewed")["value"].item()
        == cut.review(SCORE).mean()
    )


def test_weak_spots_are_rows_of_the_table():
    frame = pd.DataFrame({"label": TRUTH, "good": SCORE, "country": COUNTRY})
    frame["weak"] = np.where(COUNTRY == "BR", 0.1, SCORE)
    good, weak = (Predictions(frame, score=name) for name in ("good", "weak"))
    for result in evaluate(weak, scan=["country"]), compare(good, weak, scan=["country"]):
        spot = result.weak_spots[0]
        found = pl.DataFrame(result.table()).filter(by="(scan)").select("slice", "metric", "value")
        assert found.row(0) == ("country = BR", "recall", spot.estimate)


def test_slices_show_as_a_table_in_a_notebook():
    by = {"country": COUNTRY, "row": [f"r{row // 4}" for row in range(400)]}
    for result in evaluate(BINARY, by=by), compare(BINARY, RIVAL, by=by):
        shown = result.slices["country"]._repr_html_()
        assert (shown.count("<tr"), "<b>" in shown, "&lt;b&gt;DE" in shown) == (4, False, True)
        assert shown in result.slices._repr_html_()
        assert "The first 60 of 100 slices" in result.slices["row"]._repr_html_()


@pytest.mark.parametrize(
    ("ask", "advice"),
    [
        (lambda: evaluate(BINARY)["iou"], "evaluate(..., metric='jaccard')"),
        (lambda: evaluate(BINARY)["fbeta"], "metric='fbeta', beta=2"),
        (lambda: evaluate(BINARY)["recall@fpr=0.1"], "metric='recall@fpr=0.1'"),
        (lambda: evaluate(BINARY)["macro_f1"], "A binary task does not have it"),
        (lambda: evaluate(BINARY)["f11"], "No metric 'f11'. This result has: precision, recall"),
        (lambda: evaluate(MANY)["f1"], "It comes as 'macro_f1'"),
        (lambda: evaluate(MANY)["macro_roc_auc"], "It needs scores"),
        (lambda: choose(BINARY)["cost"], "has its `cost`"),
        (lambda: evaluate(BINARY)["net_benefit"], "plot('net_benefit')"),
        (lambda: choose(BINARY)["npv"], "evaluate(..., threshold=cut, metric='npv')"),
        (lambda: compare(BINARY, RIVAL)["npv"], "compare(..., metric='npv')"),
        (lambda: evaluate(BINARY).slices["country"], "by='country'"),
    ],
)
def test_what_was_not_computed_says_how_to_get_it(ask, advice):
    with pytest.raises(KeyError) as caught:
        ask()
    assert advice in caught.value.args[0]


def test_a_metric_that_needs_no_threshold_opens_the_report_that_asks_for_it():
    report = evaluate(BINARY, metric="sensitivity@specificity=0.9")
    answer = f"Recall at specificity 0.9 is {report['recall@specificity=0.9']}. At threshold"
    assert report.document().headline.startswith(answer)


@pytest.mark.parametrize(
    ("typed", "name"),
    [("PPV", "precision"), ("ROC AUC", "roc_auc"), ("TPR @ FPR = 1e-1", "recall@fpr=1e-1")],
)
def test_a_metric_is_found_by_the_name_that_asked_for_it(typed, name):
    report = evaluate(BINARY, metric=typed)
    assert report[typed] is report.metrics[name]
