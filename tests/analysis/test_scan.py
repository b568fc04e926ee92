"""Finding weak spots: few, real, in plain words, and measured as scikit-learn would."""

import json
import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.metrics import accuracy_score, recall_score

from benchmarks.simulate import scans
from cutline import Curve, InputError, Predictions, choose, compare, evaluate
from cutline.uncertainty.excess import excess_z, summands

ROWS = 6000
BR_WEB = {"country": "BR", "channel": "web"}


@pytest.fixture
def rows():
    rng = np.random.default_rng(0)
    return pd.DataFrame(
        {
            "truth": rng.random(ROWS) < 0.4,
            "country": rng.choice(["BR", "DE", "FR", "US"], ROWS),
            "channel": rng.choice(["web", "app", "shop"], ROWS),
            "age": rng.permutation(ROWS) % 50 + 20,
            "amount": rng.lognormal(size=ROWS),
        }
    )


def erring(rows, chance, seed=1):
    """With scores that are on the wrong side of 0.5 with that chance."""
    rng = np.random.default_rng(seed)
    flagged = rows["truth"] ^ (rng.random(len(rows)) < chance)
    return rows.assign(score=(flagged + rng.random(len(rows))) / 2)


def br_web(rows):
    return (rows["country"] == "BR") & (rows["channel"] == "web")


def missing_in_br_web(rows):
    return erring(rows, np.where(br_web(rows) & rows["truth"], 0.45, 0.1))


def scan(rows, scan=True, **declared):
    return evaluate(Predictions(rows, **declared), scan=scan)


def places(result):
    return [spot.where for spot in result.weak_spots]


@pytest.mark.parametrize(
    ("wrong", "size", "all_wrong", "all_rows"),
    [
        (40, 200, 520, 5000),
        (4, 4, 500, 5000),
        (8, 20, 1000, 100_000),
        (20, 2500, 20, 5000),
        (500, 4500, 520, 5000),
        (30, 30, 2500, 5000),
    ],
)
def test_plain_rows_get_fishers_mid_p(wrong, size, all_wrong, all_rows):
    loss = np.array([0.0, 1.0])
    each = summands(loss - all_wrong / all_rows, loss)
    inside, whole = each @ [[size - wrong], [wrong]], each @ [[all_rows - all_wrong], [all_wrong]]
    exact = stats.hypergeom(all_rows, all_wrong, size)
    expected = stats.norm.isf(exact.sf(wrong) + exact.pmf(wrong) / 2)
    assert excess_z(inside, whole, even=True) == pytest.approx([expected], abs=0.06)


@pytest.mark.parametrize("weighted", [False, True])
def test_a_pair_is_named_and_measured(rows, weighted):
    rows = missing_in_br_web(rows).assign(w=1 + weighted * (np.arange(ROWS) % 3))
    [spot] = scan(rows, weight="w").weak_spots
    inside, rest = (
        recall_score(x["truth"], x["score"] >= 0.5, sample_weight=x["w"])
        for x in (rows[br_web(rows)], rows[~br_web(rows)])
    )
    assert (spot.where, spot.rows, spot.metric) == (BR_WEB, br_web(rows).sum(), "recall")
    assert (spot.estimate, spot.rest) == pytest.approx((inside, rest))
    assert spot.estimate.low < inside < spot.estimate.high < spot.rest.low
    assert str(spot) == (
        f"misses {1 - inside:.1%} of positives where country = BR and channel = web, "
        f"against {1 - rest:.1%} elsewhere"
    )


def test_the_p_value_allows_for_every_slice(rows):
    rows = erring(rows, np.where(rows["country"] == "BR", 0.16, 0.1))
    [spot] = scan(rows, "country").weak_spots
    table = pd.crosstab(rows["country"] == "BR", (rows["score"] >= 0.5) != rows["truth"])
    alone = stats.fisher_exact(table, alternative="greater").pvalue
    assert 3 * alone < spot.p_value < 7 * alone


def test_separate_weaknesses_are_each_reported_once(rows):
    old_negatives = (rows["age"] >= 55) & ~rows["truth"]
    chance = np.select([old_negatives, rows["country"] == "DE"], [0.5, 0.25], 0.05)
    first, second = scan(erring(rows, chance)).weak_spots
    assert (first.where, first.metric) == ({"age": {"from": 55, "under": None}}, "fpr")
    assert "of negatives where age >= 55, against" in str(first)
    assert (second.where, second.metric) == ({"country": "DE"}, "accuracy")


def test_periods_and_missing_values_are_slices(rows):
    rows["when"] = pd.Timestamp("2025-01-01") + pd.to_timedelta(np.arange(ROWS) % 360, "D")
    rows.loc[::7, "amount"] = np.nan
    summer = rows["when"].dt.month.between(6, 8)
    report = scan(erring(rows, np.where(summer | rows["amount"].isna(), 0.4, 0.05)))
    assert places(report) == [
        {"when": {"from": "2025-06", "to": "2025-08"}},
        {"amount": "(missing)"},
    ]
    assert report.weak_spots[0].place == "when is from 2025-06 to 2025-08"


def test_a_slice_is_not_blamed_for_its_prevalence(rows):
    rows["truth"] |= br_web(rows)
    rows = erring(rows, np.where(rows["truth"], 0.4, 0.02))
    assert evaluate(Predictions(rows[br_web(rows)]))["accuracy"] < 0.65
    assert not scan(rows).weak_spots


def test_one_bad_unit_is_not_a_weak_slice(rows):
    rows["user"] = np.where(br_web(rows), -1, np.arange(ROWS) // 3)
    rows = missing_in_br_web(rows)
    assert not scan(rows, unit="user").weak_spots
    assert places(scan(rows.assign(user=np.arange(ROWS) // 3), unit="user")) == [BR_WEB]


def test_counts_are_rows_and_weights_are_not(rows):
    rows = missing_in_br_web(rows).drop(columns=["age", "amount"])
    rows["predicted"] = rows.pop("score") >= 0.5
    cells = rows.value_counts().reset_index(name="n")
    [plain], [counted] = scan(rows).weak_spots, scan(cells, count="n").weak_spots
    assert (counted.text, counted.rows) == (plain.text, plain.rows)
    assert counted.p_value == pytest.approx(plain.p_value, rel=1e-6, abs=0)
    assert not scan(cells, weight="n").weak_spots


@pytest.mark.parametrize(("classes", "only"), [(4, None), (4, 2), (30, None)])
def test_many_classes(rows, classes, only):
    rng = np.random.default_rng(2)
    rows["truth"] = truth = rng.integers(classes, size=ROWS)
    counted = np.full(ROWS, True) if only is None else truth == only
    wrong = rng.random(ROWS) < np.where(br_web(rows) & counted, 0.6, 0.1)
    rows["predicted"] = (truth + wrong) % classes
    [spot] = scan(rows.assign(answer=rows["predicted"] + 100)).weak_spots
    inside, rest = rows[br_web(rows) & counted], rows[~br_web(rows) & counted]
    expected = [accuracy_score(x["truth"], x["predicted"]) for x in (inside, rest)]
    assert (spot.where, spot.label, spot.rows) == (BR_WEB, only, br_web(rows).sum())
    assert spot.metric == ("accuracy" if only is None else "recall")
    assert [spot.estimate, spot.rest] == pytest.approx(expected)


def test_ids_text_and_leaks_are_skipped_and_named(rows):
    rows = missing_in_br_web(rows)
    score, truth = rows["score"], rows["truth"]
    unfit = {
        "row": np.arange(ROWS),
        "user_id": np.arange(ROWS) % 700,
        "text": [f"note {n}" for n in range(ROWS)],
        "constant": "a",
        "kind": truth.map({True: "spam", False: "ham"}),
        "correct": (score >= 0.5) == truth,
        "other_class": (1 - score).mask(np.arange(ROWS) % 9 == 0),
        "loss": -np.log(score.where(truth, 1 - score)),
        "action": np.where(score >= 0.5, np.where(rows["age"] % 2, "block", "hold"), "allow"),
        "bucket": pd.cut(score, [0, 0.3, 0.7, 1]).astype(str),
    }
    report = scan(rows.assign(**unfit))
    said = report.to_dict()["scan"]
    assert places(report) == [BR_WEB]
    assert (said["columns"], {*said["skipped"]}) == (
        ["country", "channel", "age", "amount"],
        {*unfit},
    )
    assert all(repr(name) in " ".join(report.notes) for name in unfit)
    assert "bucket" in scan(rows.assign(**unfit), ["bucket", "country"]).weak_spots[0].where


def test_a_score_that_was_not_given_as_one_is_a_leak(rows):
    rows = missing_in_br_web(rows).rename(columns={"score": "risk"})
    report = scan(rows.assign(predicted=rows["risk"] >= 0.5))
    assert (places(report), [*report.to_dict()["scan"]["skipped"]]) == ([BR_WEB], ["risk"])


def test_no_column_gives_away_an_answer_that_is_always_the_same(rows):
    assert scan(rows.assign(predicted=False)).to_dict()["scan"]["skipped"] == {}


def test_features_may_be_given_beside_arrays(rows):
    rows = missing_in_br_web(rows).assign(text=[f"note {n}" for n in range(ROWS)])
    features, arrays = rows.drop(columns=["truth", "score"]), {**rows[["truth", "score"]]}
    assert scan(None, features, **arrays).weak_spots == scan(rows).weak_spots
    swapped = {"country": rows["channel"], "channel": "country"}
    assert places(scan(rows, swapped)) == [{"country": "web", "channel": "BR"}]


@pytest.mark.parametrize(
    ("step", "first", "last"),
    [("3h", "2025-01-13", "2025-01-26"), ("1min", "2025-01-06 02:00", "2025-01-06 02:59")],
)
def test_a_run_of_periods_ends_where_its_rows_do(rows, step, first, last):
    times = pd.date_range("2025-01-06", periods=400, freq=step)
    rows["when"] = when = times[np.arange(ROWS) % 400]
    inside = when.isin(times.to_series()[first:last])
    [spot] = scan(erring(rows, np.where(inside, 0.4, 0.05))).weak_spots
    assert (spot.where, spot.rows) == ({"when": {"from": first, "to": last}}, inside.sum())


def test_a_row_or_two_of_each_class_makes_no_column_a_leak(rows):
    wrong = np.random.default_rng(4).random(ROWS) < np.where(br_web(rows), 0.5, 0.1)
    report = scan(rows.assign(truth=np.arange(ROWS), predicted=np.arange(ROWS) + wrong))
    assert report.to_dict()["scan"]["skipped"] == {}


def test_an_empty_scan_says_what_it_could_have_missed(rows):
    rows = erring(rows, 0.1)
    many, few = (scan(x).to_dict() for x in (rows, rows[:1000]))
    rates = [x["scan"]["could_miss"][0]["detectable_error_rate"] for x in (many, few)]
    assert many["weak_spots"] == []
    assert 0.15 < rates[0] < 0.3 < rates[1]
    assert f"misses {rates[0]:.1%} of positives" in scan(rows).to_markdown()
    assert "too few to show even" in scan(rows[:40]).to_markdown()


@pytest.mark.parametrize("chance", [0, 1])
def test_a_model_that_is_always_right_or_always_wrong_has_no_weak_spot(rows, chance):
    assert json.loads(scan(erring(rows, chance)).to_json())["weak_spots"] == []


def test_a_comparison_finds_where_the_candidate_got_worse(rows):
    # Both are weak in DE, and the candidate only fails to improve in FR.
    old = erring(rows, np.where(rows["country"] == "DE", 0.4, 0.2))
    chance = np.select(
        [br_web(rows), rows["country"] == "DE", rows["country"] == "FR"], [0.5, 0.3, 0.2], 0.05
    )
    new = erring(rows, chance, seed=2)
    comparison = compare(Predictions(old), Predictions(new), scan=True)
    [spot] = comparison.weak_spots
    before, after = (
        accuracy_score(x["truth"], x["score"] >= 0.5)
        for x in (old[br_web(rows)], new[br_web(rows)])
    )
    assert (spot.where, spot.estimate) == (BR_WEB, pytest.approx(after - before))
    assert spot.rest > 0
    assert comparison.to_dict()["weak_spots"][0]["estimate"]["baseline"] == pytest.approx(before)
    assert f"channel = web, up from {1 - before:.1%}" in comparison.to_markdown()


def test_each_candidate_has_its_own_spots(rows):
    old = erring(rows, 0.1)
    broken = old.assign(
        score=old["score"].where(~br_web(rows) | (rows["age"] % 4 > 0), 1.0 - rows["truth"])
    )
    comparison = compare(*map(Predictions, (old, old.copy(), broken)), scan=["country", "channel"])
    assert [places(each) for each in comparison.candidates] == [[], [BR_WEB]]


def test_every_output_has_the_spots_and_text_stays_text(rows):
    report = scan(missing_in_br_web(rows).replace("web", "<b>web</b>"))
    [stored] = json.loads(report.to_json())["weak_spots"]
    assert {"where", "rows", "metric", "estimate", "rest", "p_value"} <= {*stored}
    assert "A scan found 1 weak spot, where " in " ".join(
        repr(pickle.loads(pickle.dumps(report))).split()
    )
    assert "channel = &lt;b&gt;web" in (page := report.to_html(kinds="weak_spots"))
    assert "<b>web" not in page + report.to_markdown()
    assert "weak_spots" not in evaluate(Predictions(erring(rows, 0.1))).to_dict()


def test_a_threshold_for_each_group_and_strata(rows):
    rows = missing_in_br_web(rows)
    cut = choose(Predictions(rows), per="channel")
    assert places(evaluate(Predictions(rows), threshold=cut, scan=True)) == [BR_WEB]
    rows = rows.assign(stratum=rows["score"] >= 0.5, size=np.where(rows["score"] >= 0.5, 6e3, 1e4))
    assert places(scan(rows, stratum="stratum", stratum_rows="size")) == [BR_WEB]


def test_tokens_are_scanned_by_their_rows_columns(rows):
    rows, rng = rows[:1500], np.random.default_rng(3)
    truth = rng.integers(3, size=(1500, 8))
    wrong = rng.random(truth.shape) < np.where(br_web(rows), 0.3, 0.1)[:, None]
    rows = rows.assign(truth=truth.tolist(), predicted=((truth + wrong) % 3).tolist())
    assert places(scan(rows, flatten=True)) == [BR_WEB]


def test_the_order_of_the_rows_does_not_matter(rows):
    rows = erring(rows, np.where(rows["amount"] > 2, 0.3, 0.1))
    [one], [other] = scan(rows).weak_spots, scan(rows[::-1]).weak_spots
    assert one == other


def test_a_spot_may_take_whole_batches_on_disk(rows):
    rows = erring(rows, np.where(rows["country"] == "BR", 0.3, 0.1)).assign(
        user=np.arange(ROWS) // 2
    )
    rows = Predictions(rows.sort_values("country"), unit="user")
    [spot] = evaluate(rows, scan=["country", "channel"], memory_limit="100kB").weak_spots
    assert spot.where == {"country": "BR"}


def test_wide_pairs_are_left_out_and_said_to_be(rows):
    rows = rows.assign(shop=[f"s{n % 400}" for n in range(ROWS)])
    report = scan(erring(rows, np.where(rows["shop"] == "s7", 0.9, 0.1)))
    assert places(report) == [{"shop": "s7"}]
    assert "left out 2 pairs of columns" in " ".join(report.notes)


def test_what_cannot_be_scanned_is_refused(rows):
    rows = erring(rows, 0.1).assign(text=[f"note {n}" for n in range(ROWS)])
    tags = np.eye(3, dtype=bool)[np.arange(ROWS) % 3] | (np.arange(ROWS) % 5 == 0)[:, None]
    wide = {f"c{n}": rows["age"] for n in range(101)}
    for job, message in [
        (lambda: scan(rows[["truth", "score"]]), "no column to search"),
        (lambda: scan(None, truth=rows["truth"], score=rows["score"]), "no column to search"),
        (lambda: scan(rows, ["country", "text"]), "cannot search 'text'"),
        (lambda: scan(rows, ["county"]), "no column 'county'"),
        (lambda: scan(rows, ["age:4", "age:8"]), "once each"),
        (lambda: scan(rows, []), "names of one or more columns"),
        (lambda: scan(wide, truth=rows["truth"], score=rows["score"]), "at most 100"),
        (lambda: scan(rows, truth=tags, predicted=tags), "one label at a time"),
        (lambda: evaluate(Predictions(rows), scan=True, confidence=None), "confidence level"),
        (lambda: evaluate(Curve(truth=[0, 1], score=[0, 1]), scan=True), "need the rows"),
    ]:
        with pytest.raises(InputError, match=message):
            job()


@pytest.mark.parametrize(
    "name", ["Units of 1 to 500 rows, weights, prevalence by slice", "Units of 5 rows"]
)
def test_noise_is_seldom_reported(name):
    assert scans.alarm_rate(scans.NOISE[name]._replace(columns=4), draws=50) <= 0.1


def test_a_rare_class_that_alone_suffers_is_named():
    rng = np.random.default_rng(0)
    rows = pd.DataFrame({"site": rng.integers(20, size=60_000)})
    rows["truth"] = rng.random(60_000) < np.where(rows["site"] == 3, 0.02, 0.01)
    chance = np.where(rows["truth"], np.where(rows["site"] == 3, 0.95, 0.3), 0.001)
    [spot] = scan(erring(rows, chance)).weak_spots
    assert (spot.where, spot.metric, spot.label) == ({"site": "3"}, "recall", True)


def test_another_model_s_score_is_skipped_by_its_name(rows):
    noise = np.random.default_rng(2).normal(0, 0.05, ROWS)
    rows = missing_in_br_web(rows).assign(credit_score=noise)
    rows = rows.assign(new_score=rows["score"] + noise, Prob_B=rows["score"] - noise)
    report = scan(rows, score="score")
    assert places(report) == [BR_WEB]
    assert [*report.to_dict()["scan"]["skipped"]] == ["new_score", "Prob_B"]
