"""Each slice against the rest of the rows, and the order and charts of slices."""

import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

from cutline import Predictions, compare, evaluate
from cutline.analysis import rests

ROWS = 3000


@pytest.fixture(scope="module")
def frame():
    random = np.random.default_rng(0)
    truth, kind = random.random(ROWS) < 0.3, random.integers(0, 3, ROWS)
    site = random.choice(["a", "b", "weak"], ROWS)
    score = 1 / (1 + np.exp(1 - np.where(site == "weak", 1, 3) * truth - random.normal(size=ROWS)))
    days = random.choice([*range(14), *range(21, 42)], ROWS)
    return pd.DataFrame(
        {
            "y_true": truth,
            "score": score,
            "new": np.clip(score + random.normal(0, 0.1, ROWS), 0.01, 0.99),
            "kind": kind,
            "guess": np.where(random.random(ROWS) < 0.8, kind, random.integers(0, 3, ROWS)),
            "w": random.lognormal(0, 0.5, ROWS),
            "user": random.integers(0, 400, ROWS),
            "site": site,
            "time": pd.Timestamp("2024-01-01") + pd.to_timedelta(days, "D"),
        }
    )


PEERS = {
    "f1": lambda x, s: metrics.f1_score(x.y_true, x[s] >= 0.5, sample_weight=x.w),
    "average_precision": lambda x, s: metrics.average_precision_score(
        x.y_true, x[s], sample_weight=x.w
    ),
    "brier": lambda x, s: metrics.brier_score_loss(x.y_true, x[s], sample_weight=x.w),
}


@pytest.mark.parametrize("unit", [None, "user"])
@pytest.mark.parametrize("metric", PEERS)
def test_gaps_match_scikit_learn(frame, metric, unit):
    old, new = (Predictions(frame, score=x, weight="w", unit=unit) for x in ("score", "new"))
    report, comparison = (
        evaluate(old, by="site", metric=metric),
        compare(old, new, by="site", metric=metric),
    )
    for site, own in report.slices["site"].items():
        sides = frame[frame.site == site], frame[frame.site != site]
        before, after = (np.array([PEERS[metric](x, s) for x in sides]) for s in ("score", "new"))
        assert (own.gap, own.gap.rest) == pytest.approx((before[0] - before[1], before[1]))
        assert own.gap.low < own.gap < own.gap.high
        assert own.gap.surely_worse == (site == "weak")
        change = comparison.slices["site"][site]
        assert change.gap == pytest.approx(-np.diff(after - before).item())
        assert change.positives == sides[0].y_true.sum()


def test_gaps_of_many_classes_and_labels(frame):
    report = evaluate(Predictions(frame, truth="kind", predicted="guess"), by="site")
    truth, said = np.eye(3)[frame.kind], np.eye(3)[frame.guess]
    tagged = evaluate(Predictions(truth=truth, predicted=said, multilabel=True), by=frame.site)
    rest = frame[frame.site != "a"]
    wanted = metrics.f1_score(rest.kind, rest.guess, average="macro")
    assert [x.slices["site"]["a"].gap.rest for x in (report, tagged)] == pytest.approx([wanted] * 2)


@pytest.mark.parametrize("sign", [1, -1])
def test_units_on_both_sides_move_the_two_together(sign):
    random = np.random.default_rng(1)
    first = random.random(2000) < 0.5
    second = np.where(random.random(2000) < 0.9, first, ~first) == (sign > 0)
    model = Predictions(
        truth=np.ones(4000, int), predicted=np.r_[first, second], unit=[*range(2000)] * 2
    )
    gap = evaluate(model, by=np.arange(4000) // 2000, metric="recall").slices["slice"][0].gap
    paired = np.std(first * 1.0 - second, ddof=1) / 2000**0.5
    assert gap.standard_error == pytest.approx(paired, rel=0.01)


def test_a_heavy_slice_leaves_the_rest_exact():
    model = Predictions(truth=[1] * 5, predicted=[1, 0, 1, 1, 0], weight=[1e20, 1e20, 1, 1, 1])
    assert evaluate(model, by=[*"aabbc"], metric="recall").slices["slice"]["a"].gap.rest == 2 / 3


def test_a_surely_worse_slice_comes_before_an_unlucky_small_one():
    site = ["good"] * 1000 + ["weak"] * 1000 + ["tiny"]
    said = np.r_[np.arange(1000) < 900, np.arange(1000) < 700, False]
    report = evaluate(Predictions(truth=[True] * 2001, predicted=said), by=site, metric="recall")
    slices = pickle.loads(pickle.dumps(report)).slices["slice"]
    assert [(x, own.gap.surely_worse) for x, own in slices.items()] == [
        ("weak", True),
        ("tiny", False),
        ("good", False),
    ]
    assert "Surely worse than the rest: weak (" in report.to_markdown()
    assert report.gap is None


def test_gaps_that_need_a_fit_are_limited_and_say_so(frame, monkeypatch):
    monkeypatch.setattr(rests, "_BUDGET", 1)
    report = evaluate(Predictions(frame), by="time:day", metric="roc_auc")
    reasons = [own["gap"].get("reason") for own in report.to_dict()["slices"]["time:day"].values()]
    assert (reasons.count(None), len(reasons)) == (10, 35)
    assert "only the worst 10 have one" in report.to_markdown()


def test_periods_keep_their_order_and_are_drawn_as_a_line(frame):
    old, new = Predictions(frame), Predictions(frame, score="new")
    by, weeks = ["time:week", "site+time:week"], ["01-01", "01-08", "01-22", "01-29", "02-05"]
    for result in evaluate(old, by=by), compare(old, new, by=by, threshold=0.5):
        assert list(result.slices["time:week"]) == [f"2024-{week}" for week in weeks]
        assert result.slices["site+time:week"]["a", "2024-01-08"].rows > 0
        text = result.to_markdown()
        assert sorted(weeks, key=text.index) == weeks
        ax = result.plot("slices:time:week")
        # The week without rows breaks the line.
        assert np.isnan(ax.lines[0].get_ydata()).tolist() == [False] * 2 + [True] + [False] * 3
        assert (len(ax.collections), len(result.plot("slices:site+time:week").collections)) == (
            1,
            3,
        )
