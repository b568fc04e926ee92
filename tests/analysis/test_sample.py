"""Drawing the rows to label."""

import json

import numpy as np
import pandas as pd
import polars as pl
import pytest

from cutline import InputError, Predictions, choose, compare, evaluate, sample

ROWS = 100_000
_RNG = np.random.default_rng(0)
TRUTH = _RNG.random(ROWS) < 0.02
SCORE = _RNG.normal(size=ROWS) + 3 * TRUTH
RIVAL = SCORE + 0.4 * _RNG.normal(size=ROWS)
CUT = 2.3


def labelled(plan, score=SCORE):
    design = {"stratum": plan.stratum, "stratum_rows": plan.stratum_rows}
    return Predictions(truth=TRUTH[plan.index], score=score[plan.index], **design)


def width(estimate):
    return estimate.high - estimate.low


@pytest.fixture(scope="module")
def plan():
    return sample(score=SCORE, size=600, threshold=CUT)


def test_the_strata_are_ranges_of_the_score_with_their_true_sizes(plan):
    assert len({*plan.index}) == plan.size == 600
    drawn = pd.DataFrame(plan.table()).groupby("stratum")
    lowest, highest = drawn["score"].min().to_numpy(), drawn["score"].max().to_numpy()
    below = np.append(0, drawn["stratum_rows"].first().cumsum())
    ranked = np.sort(SCORE)
    assert below[-1] == ROWS
    assert (SCORE < CUT).sum() in below
    assert (ranked[below[:-1]] <= lowest).all()
    assert (highest <= ranked[below[1:] - 1]).all()


def test_every_row_of_a_stratum_is_as_likely_and_so_is_any_first_part():
    score, truth = SCORE[:2000], TRUTH[:2000]
    found = []
    for seed in range(40):
        plan = sample(score=score, size=200, threshold=CUT, guide=-score, seed=seed)
        for count in (200, 60):
            stratum, rows = plan.stratum[:count], plan.index[:count]
            weight = plan.stratum_rows[:count] / np.bincount(stratum)[stratum]
            found.append([weight.sum(), weight @ truth[rows], weight @ rows])
    found, true = np.array(found), [2000, truth.sum(), np.arange(2000).sum()]
    for own in (found[::2], found[1::2]):
        assert (np.abs(own.mean(axis=0) - true) <= 3 * own.std(axis=0) / 40**0.5 + 1e-6).all()


def test_the_forecast_is_near_the_widths_that_come(plan):
    report = evaluate(labelled(plan), threshold=CUT)
    for name, forecast in plan.widths.items():
        assert 0.6 < width(report[name]) / forecast < 1.4
    flagged = SCORE >= CUT
    assert report["precision"].low < TRUTH[flagged].mean() < report["precision"].high
    assert report["recall"].low < flagged[TRUTH].mean() < report["recall"].high


def test_what_the_forecast_rests_on_is_said(plan):
    assert f"If about {plan.prevalence:.1%} of all rows are positive" in plan.document().headline
    assert "flags" not in " ".join(plan.document().notes)
    assert "'model' flags no row" in sample(score=SCORE, size=50, threshold=80).document().notes[0]


def test_a_size_for_a_width():
    options = {"score": SCORE, "threshold": CUT, "metric": "precision"}
    plan = sample(width=0.1, **options)
    assert 0.09 < plan.widths["precision"] <= 0.101
    assert width(evaluate(labelled(plan), threshold=CUT)["precision"]) == pytest.approx(
        0.1, rel=0.2
    )
    with pytest.raises(InputError, match="Even 300 labels"):
        sample(score=SCORE[:300], threshold=1, width=0.01)


def test_the_metric_steers_the_labels():
    flagged = {
        name: (SCORE[sample(score=SCORE, size=300, threshold=CUT, metric=name).index] >= CUT).mean()
        for name in ("precision", "f1", "recall")
    }
    assert flagged["precision"] > 0.85 > flagged["f1"] > flagged["recall"]


def test_only_the_order_of_the_scores_matters(plan):
    same = sample(score=np.exp(SCORE), size=600, threshold=np.exp(CUT))
    assert (same.index == plan.index).all()
    assert {*sample(score=SCORE, size=600, threshold=CUT, seed=1).index} != {*plan.index}


def test_any_container_and_any_memory_draw_the_same_rows(plan, tmp_path):
    frame = pd.DataFrame({"score": SCORE, "id": np.arange(ROWS) * 2})
    frame[:30_000].to_parquet(tmp_path / "a.parquet")
    frame[30_000:].to_parquet(tmp_path / "b.parquet")
    for source, limit in [(pl.from_pandas(frame), None), (frame, "2MB"), (tmp_path, "2MB")]:
        same = sample(source, size=600, threshold=CUT, memory_limit=limit)
        assert same.table()["id"] == (2 * plan.index).tolist()


def test_a_dask_frame(plan):
    dask = pytest.importorskip("dask.dataframe")
    frame = dask.from_pandas(pd.DataFrame({"score": SCORE, "text": np.arange(ROWS)}), npartitions=3)
    assert sample(frame, size=600, threshold=CUT, show="text").table()["text"] == [*plan.index]


def test_a_guide_finds_the_missed_positives_and_may_be_a_verdict(plan, tmp_path):
    says = TRUTH ^ (np.random.default_rng(1).random(ROWS) < 0.01)
    guided = sample(score=SCORE, size=600, threshold=CUT, guide=says)
    missed = [(TRUTH & (SCORE < CUT))[each.index].sum() for each in (plan, guided)]
    assert missed[1] > 1.5 * missed[0]
    frame = pd.DataFrame({"score": SCORE, "judge": np.where(says, "Yes.", "no")})
    frame.to_csv(tmp_path / "rows.csv", index=False)
    for source in (frame, tmp_path / "rows.csv"):
        assert (sample(source, size=600, threshold=CUT, guide="judge").index == guided.index).all()


def test_two_models_are_labelled_where_they_differ(plan):
    both = sample(score={"old": SCORE, "new": RIVAL}, size=600, threshold=CUT)
    assert both.models == ["old", "new"]
    own, other = (
        compare(labelled(x), labelled(x, RIVAL), threshold=CUT)["f1"] for x in (both, plan)
    )
    assert own.high < 0
    assert width(own) < width(other)


def test_the_whole_curve_certifies_a_threshold():
    cut = choose(labelled(sample(score=SCORE, size=1000)), require="precision >= 0.7")
    assert 0.7 < TRUTH[cut.apply(SCORE)].mean() < 0.95
    assert sample(score=SCORE, size=50, threshold=cut).to_dict()["thresholds"] == [cut.threshold]


@pytest.mark.parametrize(
    "options",
    [
        {"score": np.zeros(500), "threshold": 0.5},
        {"score": np.arange(500) % 2, "threshold": 1},
        {"score": np.r_[np.inf, -np.inf, SCORE[:498]], "metric": "roc_auc"},
        {"score": [SCORE[:500], SCORE[:500]], "threshold": -9},
        {"score": SCORE[:500].astype("f4"), "threshold": 0, "metric": "flagged", "prevalence": 0.5},
        {
            "score": [SCORE[:500], RIVAL[:500]],
            "threshold": [1, 2],
            "guide": TRUTH[:500],
            "size": 20,
        },
        {"score": [0.3]},
    ],
)
def test_odd_scores_still_cover_every_row(options):
    plan = sample(**{"size": 100} | options)
    shown = json.loads(plan.to_json())
    assert sum(each["rows"] for each in shown["strata"]) == shown["rows"]
    assert plan.size == min(options.get("size", 100), shown["rows"])
    assert f"Label {plan.size}" in plan.to_markdown()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"size": None}, "either the number of labels"),
        ({"width": 0.1}, "either the number of labels"),
        ({"size": 5}, "from 20 to"),
        ({"size": 0.1}, "whole number"),
        ({"seed": -1}, "seed"),
        ({"prevalence": 5}, "between 0 and 1"),
        ({"metric": "f1"}, "depends on the threshold"),
        ({"metric": "brier"}, "cannot be aimed"),
        ({"threshold": [1, 2]}, "one for each model"),
        ({"score": None}, "needs scores"),
        ({"score": np.ones((50, 2))}, "one score a row"),
        ({"score": [SCORE] * 3}, "two to compare"),
        ({"score": np.r_[SCORE[:50], np.nan]}, "row 50.*Score every row"),
        ({"guide": np.r_[SCORE[1:], np.nan]}, "Fill it in with any guess"),
        ({"guide": SCORE[:10]}, "length|rows"),
        ({"guide": ["maybe"] * ROWS}, "'maybe'"),
        ({"show": {"text": ["a"]}}, "length|rows"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(InputError, match=message):
        sample(**{"score": SCORE, "size": 100} | options)
