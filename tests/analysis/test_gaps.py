"""Each slice against the rest of the rows, and the order and charts of slices."""

import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

from cutline import Predictions, compare, evaluate
from cutline.analysis.families import binary_ranking
from cutline.analysis.slices import gaps
from cutline.uncertainty import rests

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
    "roc_auc": lambda x, s: metrics.roc_auc_score(x.y_true, x[s], sample_weight=x.w),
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
    for result in report, comparison:
        listed = pd.DataFrame(result.table()).query(f"metric == '{metric}_gap'")
        assert listed.low.tolist() == [own.gap.low for own in result.slices["site"].values()]


def test_gaps_of_many_classes_and_labels(frame):
    report = evaluate(Predictions(frame, truth="kind", predicted="guess"), by="site")
    truth, said = np.eye(3)[frame.kind], np.eye(3)[frame.guess]
    tagged = evaluate(Predictions(truth=truth, predicted=said, multilabel=True), by=frame.site)
    rest = frame[frame.site != "a"]
    wanted = metrics.f1_score(rest.kind, rest.guess, average="macro")
    assert [x.slices["site"]["a"].gap.rest for x in (report, tagged)] == pytest.approx([wanted] * 2)


@pytest.mark.parametrize(("sign", "slices"), [(1, 2), (-1, 2), (1, 3), (-1, 3)])
def test_units_on_both_sides_move_the_two_together(sign, slices):
    random = np.random.default_rng(1)
    first = random.random(2000) < 0.5
    others = np.where(random.random((slices - 1, 2000)) < 0.9, first, ~first) == (sign > 0)
    site, unit = np.indices((slices, 2000)).reshape(2, -1)
    model = Predictions(truth=unit >= 0, predicted=np.append(first, others), unit=unit)
    gap = evaluate(model, by=site, metric="recall").slices["slice"][0].gap
    paired = np.std(first - others.mean(axis=0), ddof=1) / 2000**0.5
    assert gap.standard_error == pytest.approx(paired, rel=0.01)


@pytest.mark.filterwarnings("error")
def test_a_lone_slice_has_no_rest():
    model = Predictions(truth=[0, 0, 0], predicted=[0, 1, 0])
    assert "undefined" in evaluate(model, by=[*"aaa"]).slices["slice"]["a"].gap.reason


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


@pytest.mark.parametrize(
    ("metric", "which", "count"), [("recall@fpr=0.1", gaps, 10), ("ap", binary_ranking, 20)]
)
def test_costly_gaps_are_limited_and_say_so(frame, monkeypatch, metric, which, count):
    limits = {gaps: {"_MOST_SCORES": 1}, binary_ranking: {"_STEPS_PER_ROW": 6, "_FEWEST_ROWS": 0}}
    for name, value in limits[which].items():
        monkeypatch.setattr(which, name, value)
    report = evaluate(Predictions(frame), by="time:day", metric=metric)
    reasons = [own["gap"].get("reason") for own in report.to_dict()["slices"]["time:day"].values()]
    assert (reasons.count(None), len(reasons)) == (count, 35)
    assert f"only the worst {count} have one" in report.to_markdown()


@pytest.mark.parametrize("metric", ["average_precision", "roc_auc"])
@pytest.mark.parametrize("limit", [None, "8MB"])
@pytest.mark.parametrize("decimals", [0, 1, 9])
def test_the_rests_areas_are_exact_with_ties_across_parts(tmp_path, metric, limit, decimals):
    random, rows = np.random.default_rng(2), 3 * rests._CELLS
    truth, site = random.random(rows) < 0.2, random.integers(3, size=rows)
    score = (0.3 * truth * site + random.random(rows) / 2).round(decimals)
    frame = pd.DataFrame({"y_true": truth, "score": score, "site": site})
    frame["w"] = random.integers(3, size=rows) if decimals else 1
    frame.to_parquet(path := tmp_path / "rows.parquet")
    model = Predictions(path, weight="w" if decimals else None)
    gap = evaluate(model, by="site", metric=metric, memory_limit=limit).slices["site"][1].gap
    assert gap.rest == pytest.approx(PEERS[metric](frame[site != 1], "score"), rel=1e-10)


@pytest.mark.parametrize("unit", [None, "user"])
@pytest.mark.parametrize("metric", [*PEERS, "macro_f1", "mcc"])
@pytest.mark.parametrize("by", ["site", "lopsided"])
def test_a_gap_hardly_depends_on_how_the_rest_is_sliced(frame, metric, unit, by):
    """With two slices, the rest has a fit of its own."""
    frame = frame.assign(lopsided=np.where(frame.index % 10, "weak", frame.site))
    many = {} if metric in PEERS else {"truth": "kind", "predicted": "guess"}
    model = Predictions(frame.assign(two=frame[by] == "weak"), weight="w", unit=unit, **many)
    slices = evaluate(model, by=[by, "two"], metric=metric).slices
    found, fitted = slices[by]["weak"].gap, slices["two"][True].gap
    assert found == pytest.approx(fitted.value)
    assert found.high - found.low == pytest.approx(fitted.high - fitted.low, rel=0.12)


def test_an_interval_that_leaves_out_0_by_luck_is_explained(frame):
    report = evaluate(Predictions(frame), by="user", metric="accuracy")
    each = [own.gap for own in report.slices["user"].values()]
    assert any(gap.high < 0 and not gap.surely_worse for gap in each)
    assert "may leave out 0 by luck" in report.to_markdown()
    assert "by luck" not in evaluate(Predictions(frame), by="site").to_markdown()


def test_rows_without_a_time_do_not_stretch_the_chart(frame):
    frame = frame.assign(time=frame["time"].mask(frame.index < 8))
    ax = evaluate(Predictions(frame), by="time:week").plot("slices:time:week")
    assert np.ptp(ax.get_ylim()) < 0.3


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
