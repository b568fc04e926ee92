"""Cuts that send some rows to a person."""

import itertools
import json

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, softmax
from scipy.stats import beta

from cutline import Curve, Cut, InputError, Predictions, choose, compare, evaluate
from tests.examples import counts_of, scored_rows

BOTH = ["precision >= 0.9", "recall >= 0.95"]
TRUTH, SCORE = scored_rows(3000, gap=2)
ROWS = Predictions(truth=TRUTH, score=SCORE)

RNG = np.random.default_rng(0)
NAMES = np.array(["ant", "bee", "cat", "dog"])
KIND = RNG.integers(4, size=3000)
LOGITS = RNG.normal(size=(3000, 4)) + 2 * np.eye(4)[KIND]
CHANCES = softmax(LOGITS, axis=1)
RIGHT, TOP = CHANCES.argmax(axis=1) == KIND, CHANCES.max(axis=1)
FORMS = {
    "probabilities": ({"score": CHANCES, "classes": NAMES}, CHANCES),
    "logits": ({"score": LOGITS[:, ::-1], "classes": NAMES[::-1]}, LOGITS[:, ::-1]),
    "top score": ({"predicted": NAMES[CHANCES.argmax(axis=1)], "top_score": TOP}, TOP),
}
CLASSES = Predictions(truth=NAMES[KIND], **FORMS["probabilities"][0])


def test_each_end_of_the_band_is_certified_at_half_the_risk():
    cut = choose(ROWS, require=BOTH, review=True)
    upper, lower = (choose(ROWS, require=each, confidence=0.975).threshold for each in BOTH)
    assert cut.threshold == {"review": lower, "flag": upper}
    assert choose(Curve(truth=TRUTH, score=SCORE), require=BOTH, review=True).rule == cut.rule


def test_the_metrics_are_those_of_the_three_fates():
    cut = choose(ROWS, require=BOTH, review=True)
    flagged, reviewed = cut.apply(SCORE), cut.review(SCORE)
    report = evaluate(ROWS, threshold=cut, metric="npv")
    assert not (flagged & reviewed).any()
    for name, hits in {
        "reviewed": reviewed,
        "precision": TRUTH[flagged],
        "recall": (flagged | reviewed)[TRUTH],
        "specificity": ~flagged[~TRUTH],
        "npv": ~TRUTH[~flagged & ~reviewed],
        "accuracy": (flagged == TRUTH)[~reviewed],
    }.items():
        low = beta.ppf(0.025, hits.sum(), len(hits) - hits.sum() + 1)
        assert (report[name].value, report[name].low) == pytest.approx((hits.mean(), low))
    assert report.counts == counts_of(TRUTH, np.where(reviewed, TRUTH, flagged))
    assert report.to_dict()["review"]["reviewed"]["positive"] == (TRUTH & reviewed).sum()


def test_nothing_is_reviewed_where_one_threshold_will_do():
    easy = ["precision >= 0.7", "recall >= 0.7"]
    cut, plain = choose(ROWS, require=easy, review=True), choose(ROWS, require=easy)
    assert cut.threshold == {"review": plain.threshold, "flag": plain.threshold}
    assert cut["reviewed"].value == 0
    assert not plain.review(SCORE).any()


GOALS = {
    "fewest reviews": ({"require": ["precision >= 0.9", "npv >= 0.95"]}, lambda c, sent: -sent),
    "fewest errors": ({"budget": 12}, lambda c, sent: -c[1] - c[2]),
    "f1": ({"metric": "f1", "budget": 12}, lambda c, sent: 2 * c[0] / (2 * c[0] + c[1] + c[2])),
    "costs": ({"cost_fp": 1, "cost_fn": 4, "budget": 9}, lambda c, sent: -c[1] - 4 * c[2]),
    "recall": ({"require": ["precision >= 0.9"], "budget": 12}, lambda c, sent: c[0]),
    "false alarms": ({"require": ["npv >= 0.95"], "budget": 12}, lambda c, sent: -c[1]),
}


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("goal", GOALS)
def test_the_band_is_the_best_of_all_pairs(goal, seed):
    (truth, score), (options, merit) = scored_rows(70, seed, decimals=1), GOALS[goal]
    weight = np.random.default_rng(seed).uniform(0.5, 1.5, 70) ** (seed % 2)

    def judged(lower, upper):
        flagged, passed = score >= upper, score < lower
        sent = weight[~flagged & ~passed].sum()
        sides = {"precision": (flagged, truth), "npv": (passed, ~truth)}
        for name, _, target in map(str.split, options.get("require", [])):
            chosen, right = sides[name]
            if not chosen.any() or np.average(right[chosen], weights=weight[chosen]) < float(
                target
            ):
                return -np.inf
        after = counts_of(truth, flagged | (truth & ~passed), weight)
        return merit(after, sent) if sent <= options.get("budget", np.inf) else -np.inf

    pairs = itertools.combinations_with_replacement([*np.unique(score), np.inf], 2)
    rows = Predictions(truth=truth, score=score, weight=weight)
    cut = choose(rows, review=True, confidence=None, **options)
    found = judged(*cut.threshold.values()) if cut else -np.inf
    assert found == pytest.approx(max(itertools.starmap(judged, pairs)))


def test_a_small_budget_is_spent_in_full_on_a_long_curve():
    truth, score = scored_rows(60_000)
    amount = np.random.default_rng(0).lognormal(size=60_000)
    rows = Predictions(truth=truth, score=score)
    cut = choose(rows, review=True, budget=7, cost_fp=1, cost_fn=amount)
    wrong = (cut.apply(score) != truth) & ~cut.review(score)
    assert cut.review(score).sum() == 7
    assert cut.cost == pytest.approx(np.where(truth, amount, 1)[wrong].sum())
    assert cut.cost <= choose(rows, cost_fp=1, cost_fn=amount).cost


@pytest.mark.parametrize("rows", [ROWS, CLASSES], ids=["two", "many"])
def test_a_share_as_budget_is_certified(rows):
    cut = choose(rows, review=True, budget="10%")
    sent = round(cut["reviewed"].value * 3000)
    assert 0.097 < beta.ppf(0.95, sent + 1, 3000 - sent) <= 0.1
    assert evaluate(rows, threshold=cut, strict=True)


def test_a_budget_that_is_too_small_says_what_is_needed():
    cut = choose(ROWS, require=BOTH, review=True, budget=10)
    needed = choose(ROWS, require=BOTH, review=True)["reviewed"].value
    assert not cut
    assert f"{needed:.1%}" in cut.shortfall.obstacle


@pytest.mark.parametrize("dtype", ["f4", "f8"])
@pytest.mark.parametrize("logits", [False, True])
def test_two_classes_are_reviewed_for_accuracy_on_both_sides(dtype, logits):
    middle = 0 if logits else 0.5
    score = (SCORE - 1 if logits else expit(SCORE - 1)).round(2).astype(dtype)
    rows = Predictions(truth=TRUTH, score=score, logits=logits or None)
    cut = choose(rows, require="accuracy >= 0.95", review=True)
    sure = np.abs(score - middle).round(4)
    twin = choose(Predictions(truth=(score >= middle) == TRUTH, score=sure), require="ppv >= 0.95")
    assert (cut.review(score) == ~twin.apply(sure)).all()
    assert sum(cut.threshold.values()) == pytest.approx(2 * middle)


@pytest.mark.parametrize("form", FORMS)
def test_abstention_is_precision_of_the_top_answer(tmp_path, form):
    roles, scores = FORMS[form]
    rows = Predictions(truth=NAMES[KIND], **roles)
    cut = choose(rows, require="accuracy >= 0.95", review=True)
    cut.save(tmp_path / "cut.json")
    loaded = Cut.load(tmp_path / "cut.json")
    answered = choose(Predictions(truth=RIGHT, score={True: TOP}), require="ppv >= 0.95").apply(TOP)
    assert loaded == cut
    assert (loaded.review(scores) == ~answered).all()
    assert [loaded.review(scores[row : row + 1].tolist())[0] for row in range(99)] == [
        *~answered[:99]
    ]
    report = evaluate(rows, threshold=loaded, strict=True)
    for found in (cut, report):
        assert found["accuracy"].value == pytest.approx(RIGHT[answered].mean())
        assert found["reviewed"].value == pytest.approx(1 - answered.mean())
    assert report.passed
    if form == "top score":
        with pytest.raises(InputError, match="own labels"):
            loaded.apply(scores)
    else:
        named = pd.DataFrame(scores, columns=loaded.classes)
        assert (loaded.apply(scores) == NAMES[CHANCES.argmax(axis=1)]).all()
        assert (loaded.apply(named) == loaded.apply(scores)).all()


def test_a_model_that_is_never_wrong_answers_everything():
    rows = Predictions(truth=CHANCES.argmax(axis=1), score=CHANCES)
    assert choose(rows, require="accuracy >= 0.99", review=True)["reviewed"].value == 0


def test_a_refusal_speaks_of_accuracy():
    cut = choose(CLASSES, require="accuracy >= 0.9999", review=True)
    assert not cut
    assert choose(CLASSES, require=cut.shortfall.certifiable, review=True)
    assert cut.plot().get_ylabel() == "Accuracy where answered"


@pytest.mark.parametrize(("rows", "require"), [(ROWS, BOTH), (CLASSES, "accuracy >= 0.9")])
def test_a_review_can_hold_in_every_group(rows, require):
    groups = {"half": np.arange(3000) % 2}
    cut = choose(rows, require=require, review=True, by=groups)
    assert cut["reviewed"].value >= choose(rows, require=require, review=True)["reviewed"].value
    report = evaluate(rows, threshold=cut, by=groups, strict=True)
    assert report.passed
    assert len(report.checks) == 2 * len(cut.goal.require)


def test_a_recheck_fails_on_each_kind_of_promise():
    def failed(rows, cut):
        return [x.requirement for x in evaluate(rows, threshold=cut).checks if not x.passed]

    cut = choose(ROWS, require=BOTH, review=True)
    assert failed(Predictions(truth=TRUTH, score=SCORE - 0.7), cut) == BOTH[1:]
    assert failed(Predictions(truth=TRUTH, score=SCORE + 0.7), cut) == BOTH[:1]
    unsure = Predictions(truth=NAMES[KIND], score=softmax(LOGITS / 2, axis=1), classes=NAMES)
    assert failed(unsure, choose(CLASSES, review=True, budget="10%")) == ["reviewed <= 0.1"]
    assert "300 reviewed" in failed(unsure, choose(CLASSES, review=True, budget=300))[0]
    shuffled = Predictions(truth=NAMES[KIND[::-1]], score=CHANCES, classes=NAMES)
    assert failed(shuffled, choose(CLASSES, review=True, require="accuracy >= 0.9"))


def test_compare_pairs_the_metrics_of_the_rows_that_each_model_decides():
    other = SCORE + np.random.default_rng(1).normal(size=3000) / 2
    worse = Predictions(truth=TRUTH, score=other)
    cuts = [choose(rows, require=BOTH, review=True) for rows in (ROWS, worse)]
    found = compare(ROWS, worse, threshold=cuts, max_drop=0.02)
    moves = []
    for cut, score in zip(cuts, (SCORE, other), strict=True):
        flagged = cut.apply(score)
        moves.append(flagged * (TRUTH - TRUTH[flagged].mean()) / flagged.sum())
    change = found["precision"]
    assert change.value == pytest.approx(cuts[1]["precision"].value - cuts[0]["precision"].value)
    assert change.standard_error == pytest.approx(np.linalg.norm(moves[1] - moves[0]), rel=0.02)
    assert found.gate.failed
    assert found.verdict.startswith("candidate is worse than baseline: reviewed")


def test_reviewing_more_cannot_pass_a_gate_on_another_metric():
    cuts = [choose(ROWS), choose(ROWS, require=BOTH, review=True)]
    found = compare(ROWS, ROWS, threshold=cuts, metric="f1", max_drop=0.02)
    assert found["f1"].value > 0 == found["reviewed"].baseline
    assert found.gate.failed


def test_a_model_that_reviews_less_by_erring_more_is_not_just_called_better():
    cut = choose(ROWS, require=BOTH, review=True)
    rash = Predictions(truth=TRUTH, score=np.resize([SCORE.min(), SCORE.max()], len(SCORE)))
    said = " ".join(str(compare(ROWS, rash, threshold=cut)).split())
    assert "But candidate is worse on precision and recall." in said


def test_the_plots_mark_the_rule():
    cut = choose(ROWS, require=BOTH, review=True)
    assert {*cut.threshold.values()} <= {line.get_xdata()[0] for line in cut.plot().lines}
    curve, mark = (cut := choose(CLASSES, review=True, budget=300)).plot().lines
    assert mark.get_xdata()[0] == pytest.approx(0.9)
    assert np.interp(0.9, *curve.get_data()) == pytest.approx(cut["accuracy"].value)


@pytest.mark.parametrize(
    ("rows", "options", "message"),
    [
        (ROWS, {}, "Reviewing every row"),
        (ROWS, {"metric": "f1", "require": BOTH}, "Reviewing every row"),
        (ROWS, {"require": "flagged <= 0.1"}, "use budget="),
        (ROWS, {"require": "reviewed <= 0.1"}, "budget=0.1"),
        (ROWS, {"require": ["accuracy >= 0.9", "recall >= 0.9"]}, "accuracy alone"),
        (ROWS, {"require": "accuracy >= 0.9"}, "logits=True"),
        (ROWS, {"review": 0.1}, "Give True"),
        (CLASSES, {"require": BOTH}, "only 'accuracy"),
        (CLASSES, {"cost_fp": 1, "cost_fn": 2, "budget": 9}, "only 'accuracy"),
        (CLASSES, {"review": False}, "use review="),
        (Predictions(truth=CHANCES > 0.2, score=CHANCES), {"budget": 9}, "one truth a row"),
    ],
)
def test_what_cannot_be_honoured_is_refused(rows, options, message):
    with pytest.raises(InputError, match=message):
        choose(rows, **{"review": True} | options)


def test_other_scores_than_the_cuts_are_refused():
    cut = choose(CLASSES, review=True, budget=300)
    fewer = Predictions(truth=KIND % 3, score=CHANCES[:, :3])
    for call, message in [
        (lambda: cut.review(100 * CHANCES), "percentages"),
        (lambda: cut.review(CHANCES[:, :3]), "4"),
        (lambda: cut.apply([[0.5, np.nan, 0.2, 0.3]]), "missing"),
        (lambda: evaluate(fewer, threshold=cut), "same classes"),
        (lambda: evaluate(Predictions(truth=TRUTH, score=TOP - 0.2), threshold=cut), "many"),
    ]:
        with pytest.raises(InputError, match=message):
            call()


@pytest.mark.parametrize(
    "change",
    [
        {"threshold": {"review": 2, "flag": 1}},
        {"threshold": 0.5},
        {"rule": "ladder"},
        {"rule": "groups"},
        {"rule": "abstention", "threshold": 0.5, "classes": [0, 1]},
        {"metrics": {}},
        {"cost": 5},
        {"single": []},
        {"logits": []},
    ],
)
def test_a_damaged_file_is_refused(tmp_path, change):
    choose(ROWS, require=BOTH, review=True).save(path := tmp_path / "cut.json")
    path.write_text(json.dumps(json.loads(path.read_text()) | change))
    with pytest.raises(InputError, match="damaged"):
        Cut.load(path)


@pytest.mark.parametrize("metric", ["precision", "reviewed"])
def test_slices_and_their_gaps_keep_the_meaning_of_each_metric(metric):
    cut, odd = choose(ROWS, require=BOTH, review=True), np.arange(3000) % 2 == 1
    found = evaluate(ROWS, threshold=cut, by={"odd": odd}, metric=metric).slices["odd"][True]
    inside, outside = (
        evaluate(Predictions(truth=TRUTH[rows], score=SCORE[rows]), threshold=cut)[metric]
        for rows in (odd, ~odd)
    )
    assert (found[metric], found.gap) == pytest.approx((inside, inside - outside))


def test_top_scores_of_mixed_precision_are_one_column_at_any_size(tmp_path):
    frame = pd.DataFrame({"truth": KIND, "said": CHANCES.argmax(axis=1), "top": TOP.round(2)})
    frame[:1500].astype({"top": "f4"}).to_parquet(tmp_path / "a.parquet")
    frame[1500:].to_parquet(tmp_path / "b.parquet")
    roles, goal = {"predicted": "said", "top_score": "top"}, {"require": "accuracy >= 0.95"}
    whole = choose(Predictions(frame, **roles), review=True, **goal)
    parted = choose(Predictions(tmp_path, **roles), review=True, memory_limit="50kB", **goal)
    assert (parted.threshold, parted.counts) == (whole.threshold, whole.counts)


def test_a_row_with_no_answer_counts_as_a_sure_mistake():
    roles = {"predicted": CHANCES.argmax(axis=1), "top_score": np.where(TOP > 0.99, np.nan, TOP)}
    cut = choose(Predictions(truth=KIND, **roles, drop_missing=True), review=True, budget=300)
    answered = cut.threshold <= TOP
    assert cut.counts.fp == (answered & (~RIGHT | (TOP > 0.99))).sum() > (answered & ~RIGHT).sum()
