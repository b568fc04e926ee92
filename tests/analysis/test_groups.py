"""Cuts chosen `by` and `per` a column."""

import itertools
import pickle

import numpy as np
import pandas as pd
import pytest

from cutline import Curve, Cut, InputError, Predictions, choose, compare, evaluate
from tests.examples import counts_of

SHIFTS = {"DE": 0.0, "FR": -1.0, "US": 0.5, "MT": 0.0, "LU": 0.3}
RECALL = "recall >= 0.9"


def frame(sizes, seed=0, gap=2.0, decimals=6):
    rng = np.random.default_rng(seed)
    country = np.repeat(list(SHIFTS)[: len(sizes)], sizes)
    truth = rng.random(len(country)) < 0.3
    score = rng.normal(size=len(truth)) + gap * truth + np.vectorize(SHIFTS.get)(country)
    columns = {"truth": truth, "score": score.round(decimals), "country": country}
    return pd.DataFrame(columns | {"amount": rng.integers(1, 9, len(truth))})


ROWS = frame([1500, 1000, 1000, 100, 100])
LARGE = ROWS[ROWS.country.isin(["DE", "FR", "US"])]


def alone(rows, **goal):
    return {name: choose(Predictions(own), **goal) for name, own in rows.groupby("country")}


def test_by_takes_the_hardest_groups_threshold():
    cut, own = (
        choose(Predictions(LARGE), require=RECALL, by="country"),
        alone(LARGE, require=RECALL),
    )
    french = LARGE.score[LARGE.country == "FR"]
    assert min(own, key=lambda name: own[name].threshold) == "FR"
    assert cut.apply(french).tolist() == own["FR"].apply(french).tolist()
    assert cut.certified
    assert evaluate(Predictions(LARGE), threshold=cut, strict=True)


def test_by_without_a_guarantee_is_the_best_of_all_thresholds():
    rows, wanted = frame([60, 50, 40], decimals=1), "precision >= 0.7"
    cut = choose(Predictions(rows), require=wanted, by="country", confidence=None)
    found = [
        (rows.truth & (rows.score >= threshold)).sum()
        for threshold in rows.score.unique()
        if all(
            own.truth[own.score >= threshold].mean() >= 0.7 for _, own in rows.groupby("country")
        )
    ]
    assert cut.counts.tp == max(found)


def test_a_cut_per_group_applies_to_many_blocks_of_rows():
    cut, rows = choose(Predictions(LARGE), per="country"), frame([60_000, 50_000, 40_000], seed=1)
    expected = rows.score >= rows.country.map(cut.threshold)
    np.testing.assert_array_equal(cut.apply(rows.score, per=rows.country), expected)


def test_by_names_the_groups_that_fall_short():
    cut = choose(Predictions(ROWS), require="recall >= 0.95", by="country")
    assert not cut
    assert cut.shortfall.groups == (("country", "LU"), ("country", "MT"))
    assert "for country = LU and for country = MT" in " ".join(str(cut).split())
    assert choose(Predictions(ROWS), require=cut.shortfall.certifiable, by="country").shortfall != (
        cut.shortfall
    )


def test_by_points_to_per_where_only_that_can_serve():
    goal = {"require": ["recall >= 0.7", "fpr <= 0.2"]}
    assert "per=" in choose(Predictions(LARGE), by="country", **goal).shortfall.obstacle
    cut = choose(Predictions(LARGE), per="country", **goal)
    assert cut.single is None
    assert "No single threshold" in " ".join(str(cut).split())


def test_per_shares_the_risk_among_the_groups():
    cut = choose(Predictions(LARGE), require=RECALL, per="country")
    looks = 3 + (LARGE.groupby("country").truth.sum().min() * -np.log(0.9) < 10 * np.log(80))
    own = alone(LARGE, require=RECALL, confidence=1 - 0.05 / looks)
    assert cut.threshold == {name: each.threshold for name, each in own.items()}


def test_small_groups_are_pooled_and_the_pool_serves_strangers():
    cut = choose(Predictions(ROWS), require=RECALL, per="country")
    assert cut.to_dict()["pool"] == {
        "groups": ["LU", "MT"],
        "threshold": cut.threshold["MT"],
        "covered": True,
    }
    assert "LU and MT" in str(cut)
    scores = np.linspace(-3, 3, 200)
    assert (cut.apply(scores, per="JP") == (scores >= cut.threshold["LU"])).all()


def test_a_pool_that_is_too_small_is_promised_nothing():
    rows = frame([1500, 1000, 1000, 5])
    cut = choose(Predictions(rows), require=RECALL, per="country")
    assert cut.threshold["MT"] == choose(Predictions(rows), require=RECALL).threshold
    assert "Nothing is promised for MT" in str(cut)
    assert evaluate(Predictions(rows), threshold=cut)
    assert not evaluate(Predictions(rows), threshold=cut, strict=True)


def test_a_large_group_that_fails_is_not_hidden_in_the_pool():
    rows = frame([3000, 3000, 3000], gap=3)
    rows.loc[rows.country == "FR", "score"] *= -1
    cut = choose(Predictions(rows), require="precision >= 0.8", per="country")
    assert (bool(cut), cut.shortfall.groups) == (False, (("country", "FR"),))


GOALS = {
    "recall": ({}, lambda tp, fp, fn, tn, lost: tp),
    "f1": ({"metric": "f1"}, lambda tp, fp, fn, tn, lost: 2 * tp / (2 * tp + fp + fn)),
    "mcc": (
        {"metric": "mcc"},
        lambda tp, fp, fn, tn, lost: (
            (tp * tn - fp * fn) / np.sqrt((tp + fp) * (tp + fn) * (tn + fp) * (tn + fn) + 1e-99)
        ),
    ),
    "costs": ({"cost_fp": 2, "cost_fn": "amount"}, lambda tp, fp, fn, tn, lost: -2 * fp - lost),
}


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize(
    ("goal", "budget"), [*itertools.product(GOALS, [9, 23]), ("f1", None), ("costs", None)]
)
def test_per_is_the_best_of_all_combinations(goal, budget, seed):
    rows, (options, merit) = frame([30, 25, 25], seed, gap=1, decimals=1), GOALS[goal]
    weight = pd.Series(np.random.default_rng(seed).uniform(0.5, 1.5, 80) ** (seed % 2))

    def cells(own, flagged):
        lost = (own.amount * weight[own.index])[own.truth & ~flagged].sum()
        return np.array([*counts_of(own.truth, flagged, weight[own.index]), lost])

    totals = np.zeros((1, 5))
    for _, own in rows.groupby("country"):
        each = [cells(own, own.score >= x) for x in [np.inf, *own.score.unique()]]
        totals = (totals[:, None] + each).reshape(-1, 5)
    best = merit(*totals[totals[:, :2].sum(axis=1) <= (budget or np.inf)].T).max()
    cut = choose(Predictions(rows, weight=weight), per="country", budget=budget, **options)
    found = cells(rows, cut.apply(rows.score, per=rows.country))
    assert found[:2].sum() <= (budget or np.inf)
    assert merit(*found) == pytest.approx(best)
    assert cut.cost is None or cut.cost == pytest.approx(-best)


def test_long_curves_lose_nothing_without_a_budget():
    rows, costs = frame([20_000, 9000], decimals=9), {"cost_fp": 3, "cost_fn": "amount"}
    cut = choose(Predictions(rows), per="country", **costs)
    assert cut.threshold == {name: each.threshold for name, each in alone(rows, **costs).items()}


def test_cross_fitting_sees_a_real_gain_and_not_a_false_one():
    assert "expects a gain over" in str(choose(Predictions(LARGE), per="country"))
    noise = np.random.default_rng(0).integers(40, size=len(LARGE))
    cut = choose(Predictions(LARGE), per=noise)
    assert cut["f1"].value > choose(Predictions(LARGE))["f1"].value
    assert "expects no gain" in str(cut)


def test_a_share_as_budget_is_certified():
    cut = choose(Predictions(ROWS), per="country", budget="10%")
    assert cut.certified
    assert 0.085 < cut["flagged"].value < 0.1
    assert evaluate(Predictions(ROWS), threshold=cut, strict=True)


@pytest.mark.parametrize("dtype", ["f2", "f4", "f8"])
def test_a_saved_cut_flags_the_same_rows_from_any_container(tmp_path, dtype):
    code = ROWS.country.map({"DE": 1, "FR": 2, "US": None, "MT": 4, "LU": 5})
    rows = ROWS.assign(score=ROWS.score.astype(dtype), country=code)
    cut = choose(Predictions(rows), require=RECALL, per="country")
    cut.save(tmp_path / "cut.json")
    loaded = Cut.load(tmp_path / "cut.json")
    flagged = loaded.apply(rows.score, per=code)
    assert loaded == cut == pickle.loads(pickle.dumps(cut))
    assert counts_of(rows.truth, flagged) == cut.counts
    assert (loaded.apply(rows.score, per=code.astype("Int64").astype("string")) == flagged).all()
    for row in range(0, len(rows), 37):
        score, group = rows.score.to_numpy()[row], code[row]
        assert loaded.apply(score, per=group) == loaded.apply([score], per=[group]) == flagged[row]


@pytest.mark.parametrize("option", ["by", "per"])
def test_a_recheck_finds_the_group_that_broke(option):
    cut = choose(Predictions(LARGE), require=RECALL, **{option: "country"})
    new = frame([3000, 600, 3000], seed=1)
    assert evaluate(Predictions(new), threshold=cut)
    new.loc[new.country == "FR", "score"] -= 0.8
    report = evaluate(Predictions(new), threshold=cut)
    failed = [check.requirement for check in report.checks if not check.passed]
    assert (failed, report.slices) == ([f"{RECALL} for country = FR"], {})


def test_a_recheck_copes_with_groups_that_come_and_go():
    cut = choose(Predictions(LARGE), require=RECALL, per="country")
    new = Predictions(LARGE.replace({"country": {"US": "JP"}}))
    report = evaluate(new, threshold=cut)
    assert [check.status for check in report.checks] == ["pass", "pass", "inconclusive"]
    assert any("never saw 'JP'" in note for note in report.notes)
    assert not evaluate(new, threshold=cut, strict=True)


def test_groups_given_as_an_array_are_given_again_in_by():
    rows = Predictions(truth=LARGE.truth.to_numpy(), score=LARGE.score.to_numpy())
    cut = choose(rows, per=(groups := LARGE.country.to_numpy()))
    assert evaluate(rows, threshold=cut, by=groups).counts == cut.counts
    with pytest.raises(InputError, match="give by="):
        evaluate(rows, threshold=cut)


def test_compare_holds_thresholds_for_each_group_against_one():
    rows = Predictions(LARGE)
    one, each = choose(rows), choose(rows, per="country")
    found = compare(rows, rows, threshold=[one, each])
    assert found["f1"].value == pytest.approx(each["f1"].value - one["f1"].value)
    assert found["f1"].low > 0


def test_the_plots_show_each_group():
    cut = choose(Predictions(ROWS), require=RECALL, per="country")
    assert {label.get_text() for label in cut.plot().get_yticklabels()} == {*SHIFTS}
    assert choose(Predictions(LARGE), require=RECALL, by="country").plot().get_xlabel() == "Recall"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"by": "country"}, "Add one with require="),
        ({"by": "country", "per": "country", "require": RECALL}, "for several"),
        ({"per": "country", "review": True, "budget": 9}, "same for every group"),
        ({"per": "country", "metric": "knee"}, "one curve"),
        ({"per": "amount:4"}, "column of their own"),
        ({"per": "score"}, "column of their own"),
        ({"per": ["country", "amount"]}, "takes one column"),
    ],
)
def test_what_cannot_be_honoured_is_refused(options, message):
    with pytest.raises(InputError, match=message):
        choose(Predictions(ROWS), **options)


def test_groups_must_fit_the_cut():
    cut = choose(Predictions(ROWS), per="country")
    for call, message in [
        (lambda: cut.apply([0.5]), "with per="),
        (lambda: cut.apply([0.5], per="country"), "the name of the column"),
        (lambda: cut.apply([0.5, 0.6], per=["DE"]), "2 scores"),
        (lambda: choose(Predictions(ROWS)).apply([0.5], per="DE"), "Leave out per="),
        (lambda: evaluate(Curve(truth=[True, False], score=[2, -1]), threshold=cut), "the rows"),
        (lambda: evaluate(Predictions(ROWS[["truth", "score"]]), threshold=cut), "'country'"),
    ]:
        with pytest.raises(InputError, match=message):
            call()


def test_the_tidy_table_has_each_group():
    table = pd.DataFrame(choose(Predictions(ROWS), require=RECALL, per="country").table())
    assert {*table["slice"].dropna()} == {*SHIFTS}


def test_groups_that_could_have_had_enough_positives_share_the_risk_of_precision():
    """If only those that did have enough shared it, luck would pick them and then certify them."""
    few = pd.DataFrame({"truth": np.arange(1200) < 100, "score": -1.0})
    rows = pd.concat([LARGE, few.assign(country=(few.index % 20).astype(str))])
    for require, looks in [("precision >= 0.8", 3 + 20 + 1), (RECALL, 3 + 1)]:
        cut = choose(Predictions(rows), require=require, per="country")
        own = alone(LARGE, require=require, confidence=1 - 0.05 / looks)
        assert {x: cut.threshold[x] for x in own} == {x: own[x].threshold for x in own}


def test_a_pool_is_not_made_of_the_groups_whose_mix_of_classes_flatters_it():
    """Those with too few negatives for NPV would together seem more precise than they are."""
    rng = np.random.default_rng(0)
    truth = rng.random(7000) < 0.38
    rows = Predictions(truth=truth, score=rng.random(7000) + truth)
    cut = choose(rows, require=["precision >= 0.5", "npv >= 0.8"], per=np.arange(7000) // 70)
    false_alarms = 0.62 * (1 - cut.to_dict()["pool"]["threshold"])
    assert 0.5 <= 0.38 / (0.38 + false_alarms) < 0.53


def test_a_recheck_with_units_copes_with_a_group_that_is_gone():
    cut = choose(Predictions(LARGE), require=RECALL, per="country")
    new = LARGE[LARGE.country != "US"]
    report = evaluate(Predictions(new, unit=np.arange(len(new)) // 2), threshold=cut)
    assert report.checks[-1].status == "inconclusive"


def test_one_rows_group_may_be_any_value_that_a_column_holds():
    day = pd.to_datetime(LARGE.country.map({"DE": "2024-01-01", "FR": "2024-01-02"}))
    cut = choose(Predictions(LARGE.assign(day=day)), per="day")
    scores = np.linspace(-3, 3, 200)
    for value, name in [(day[0], "2024-01-01"), (pd.NaT, "(missing)"), (pd.NA, "(missing)")]:
        assert (cut.apply(scores, per=value) == (scores >= cut.threshold[name])).all()


def test_a_strict_recheck_does_not_pass_a_group_that_is_absent(tmp_path):
    choose(Predictions(LARGE), require=RECALL, by="country").save(tmp_path / "cut.json")
    cut, rows = Cut.load(tmp_path / "cut.json"), Predictions(LARGE[LARGE.country != "FR"])
    assert evaluate(rows, threshold=cut)
    report = evaluate(rows, threshold=cut, strict=True)
    assert not report
    [unmet] = [check.requirement for check in report.checks if not check.passed]
    assert "FR" in unmet


@pytest.mark.parametrize("rule", [{"per": "country"}, {"review": True, "budget": 100}])
def test_every_rule_gives_the_cost_of_flagging_nothing(rule):
    cut = choose(Predictions(ROWS), cost_fp=2, cost_fn="amount", **rule)
    assert cut.cost_of_flagging_nothing == ROWS.amount[ROWS.truth].sum()
    assert f"{ROWS.amount[ROWS.truth].sum():,} for flagging" in " ".join(str(cut).split())
