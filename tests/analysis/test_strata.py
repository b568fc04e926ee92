"""Stratified samples, against the survey sampler's textbook formulas."""

import numpy as np
import pytest
from sklearn import metrics

from cutline import InputError, Predictions, choose, compare, evaluate

SIZES = np.array([90_000, 8_000, 1_200, 800])
DRAWN = np.array([300, 200, 200, 200])
STRATUM = np.repeat(np.arange(4), DRAWN)
WEIGHT = (SIZES / DRAWN)[STRATUM]
DESIGN = {"stratum": STRATUM, "stratum_rows": SIZES[STRATUM]}
_RNG = np.random.default_rng(3)
SCORE = (STRATUM + _RNG.random(len(STRATUM))) / 4
TRUTH = _RNG.random(len(STRATUM)) < np.array([0.02, 0.1, 0.55, 0.95])[STRATUM]
OTHER = (SCORE + _RNG.normal(0, 0.1, len(SCORE))).clip(0, 1)
ROWS = Predictions(truth=TRUTH, score=SCORE, **DESIGN)
WEIGHTED = Predictions(truth=TRUTH, score=SCORE, weight=WEIGHT)


def textbook_error(influence):
    """Cochran's, with the variance between strata that a population of this size has."""
    within = [influence[h == STRATUM].var(ddof=1) for h in range(4)] @ (SIZES**2 / DRAWN)
    return np.sqrt(within + [influence[h == STRATUM].mean() ** 2 for h in range(4)] @ SIZES)


def influence_on(metric):
    """By nudging each row's weight."""
    nudged = (metric(WEIGHT + 1e-4 * row) for row in np.eye(len(WEIGHT)))
    return (np.fromiter(nudged, float) - metric(WEIGHT)) / 1e-4


def f1(score, rows=True):
    hits, marks = (TRUTH & (score >= 0.5)) * rows, (TRUTH * 1 + (score >= 0.5)) * rows
    return lambda weight: 2 * (weight @ hits) / (weight @ marks)


def auc(score):
    above = np.sign(score[TRUTH, None] - score[~TRUTH]) / 2 + 0.5
    return lambda w: w[TRUTH] @ above @ w[~TRUTH] / w[TRUTH].sum() / w[~TRUTH].sum()


def brier(score):
    return lambda weight: np.average((score - TRUTH) ** 2, weights=weight)


def test_values_are_the_populations():
    report = evaluate(ROWS)
    assert sum(report.counts) == pytest.approx(SIZES.sum())
    expected = metrics.average_precision_score(TRUTH, SCORE, sample_weight=WEIGHT)
    assert report["average_precision"].value == pytest.approx(expected)
    assert "900 labelled rows in 4 strata stand for 100,000" in " ".join(report.document().notes)


@pytest.mark.parametrize(("name", "metric"), [("f1", f1), ("roc_auc", auc), ("brier", brier)])
def test_errors_are_the_textbooks(name, metric):
    own, other = influence_on(metric(SCORE)), influence_on(metric(OTHER))
    found = evaluate(ROWS, metric=name)[name]
    assert found.standard_error == pytest.approx(textbook_error(own), rel=0.04)
    both = compare(
        ROWS, Predictions(truth=TRUTH, score=OTHER, **DESIGN), threshold=0.5, metric=name
    )
    unseen = (name == "roc_auc") * WEIGHT.max() / (WEIGHT @ TRUTH) / 6**0.5
    expected = np.hypot(textbook_error(other - own), unseen)
    assert both[name].standard_error == pytest.approx(expected, rel=0.1 if unseen else 0.04)


def test_a_slice_is_a_domain_that_cuts_across_the_strata():
    odd = np.arange(len(TRUTH)) % 2 == 1
    found = evaluate(ROWS, by={"odd": odd}).slices["odd"]["True"]["f1"]
    expected = textbook_error(influence_on(f1(SCORE, odd)))
    assert found.standard_error == pytest.approx(expected, rel=0.04)


def test_every_family_is_narrower_than_with_weights_alone():
    names = ["precision", "f1", "roc_auc", "average_precision", "brier", "miscalibration"]
    names += ["roc_auc@fpr=0.2", "precision@recall=0.3", "accuracy"]
    ours, theirs = (evaluate(rows, metric=names) for rows in (ROWS, WEIGHTED))
    for name in names:
        assert ours[name].value == pytest.approx(theirs[name].value)
        gain = 0.97 if name in ("precision", "f1") else 1
        assert (
            ours[name].high - ours[name].low <= gain * (theirs[name].high - theirs[name].low) + 1e-9
        )


def test_many_classes_use_the_strata_too():
    truth = np.where(TRUTH, 2, STRATUM % 2)
    score = np.array([1 - SCORE, np.full(len(SCORE), 0.6), SCORE]).T
    ours = evaluate(Predictions(truth=truth, score=score, **DESIGN))
    theirs = evaluate(Predictions(truth=truth, score=score, weight=WEIGHT))
    for name in ("accuracy", "macro_roc_auc", "micro_roc_auc"):
        assert ours[name].value == pytest.approx(theirs[name].value)
        assert ours[name].standard_error < theirs[name].standard_error, name


def test_a_census_is_like_plain_rows():
    whole = evaluate(
        Predictions(truth=TRUTH, score=SCORE, stratum=STRATUM, stratum_rows=DRAWN[STRATUM])
    )
    plain = evaluate(Predictions(truth=TRUTH, score=SCORE))
    for name in ("precision", "recall", "mcc", "roc_auc"):
        assert (whole[name].low, whole[name].high) == pytest.approx(
            (plain[name].low, plain[name].high)
        )


def test_a_heavy_stratum_that_overlaps_the_threshold_may_hide_flagged_rows():
    def width(stratum):
        design = {"stratum": stratum, "stratum_rows": SIZES[stratum]}
        found = evaluate(Predictions(truth=TRUTH, score=SCORE, **design), threshold=0.6)[
            "precision"
        ]
        return found.high - found.low

    overlapping = STRATUM.copy()
    overlapping[[1, 300]] = 1, 0
    overlapping[[301, 500]] = 2, 1
    assert width(overlapping) > 2 * width(STRATUM)


def test_a_gap_above_the_threshold_may_hide_flagged_rows():
    def width(lift):
        rows = Predictions(truth=TRUTH, score=SCORE + lift * (STRATUM > 1), **DESIGN)
        found = evaluate(rows, threshold=0.5)["precision"]
        return found.high - found.low

    assert width(0.05) > 1.2 * width(0)


def test_unseen_positives_shrink_a_difference_but_do_not_turn_it_round():
    worse = Predictions(truth=TRUTH, score=np.where(STRATUM == 3, SCORE - 0.4, SCORE), **DESIGN)
    found = compare(ROWS, worse, threshold=0.5)["recall"]
    assert found.value - found.low < found.high - found.value < -found.value


def test_a_slices_gap_takes_no_gain_from_strata_that_it_shares_with_the_rest():
    odd = np.arange(len(TRUTH)) % 2 == 1
    gap = evaluate(ROWS, by={"odd": odd}).slices["odd"]["True"].gap
    true = textbook_error(influence_on(f1(SCORE, odd)) - influence_on(f1(SCORE, ~odd)))
    assert gap.standard_error == pytest.approx(true, rel=0.04)


def test_groups_reviews_scans_and_pages_take_strata():
    odd, wanted = {"odd": np.arange(len(TRUTH)) % 2}, "precision >= 0.7"
    assert choose(ROWS, require=wanted, per=odd).certified
    assert choose(ROWS, require=[wanted, "recall >= 0.3"], review=True).certified
    frame = {"truth": TRUTH, "score": SCORE} | DESIGN | odd
    rows = Predictions(frame, stratum="stratum", stratum_rows="stratum_rows")
    report = evaluate(rows, scan=True, mistakes=3)
    assert not report.weak_spots
    assert "4 strata" in report.to_html(bands=True)


def test_a_guarantee_uses_the_strata_and_passes_its_own_check():
    cut, by_weight = (choose(rows, require="precision >= 0.7") for rows in (ROWS, WEIGHTED))
    assert cut.threshold < by_weight.threshold
    assert evaluate(ROWS, threshold=cut.threshold, require="precision >= 0.7")


def test_the_same_on_disk():
    jobs = (
        lambda **limit: evaluate(ROWS, by={"odd": STRATUM % 2}, **limit)["roc_auc"].low,
        lambda **limit: choose(ROWS, require="precision >= 0.75", **limit).threshold,
    )
    for job in jobs:
        assert job(memory_limit=20_000) == pytest.approx(job())


def test_the_labelled_rows_stand_for_the_dropped_but_not_for_the_ignored():
    rows = {"score": [0.9, 0.1, 0.8, 0.2, 0.7, 0.3], "stratum": [*"aaaabb"]}
    rows["stratum_rows"] = [40] * 4 + [10] * 2
    dropped = Predictions(truth=[1, 0, None, None, 1, 0], drop_missing=True, **rows)
    ignored = Predictions(truth=[1, 0, -1, -1, 1, 0], ignore=-1, **rows)
    assert evaluate(dropped).counts == (25, 0, 0, 25)
    assert evaluate(ignored).counts == (15, 0, 0, 15)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"stratum_rows": None}, "together"),
        ({"stratum_rows": [9, 8, 9, 9]}, "'a' has several sizes: 8, 9"),
        ({"stratum_rows": [9, 9, 1, 1]}, "'b' has 2 rows here, but only 1"),
        ({"stratum_rows": [9, 9, 4.5, 4.5]}, "whole numbers"),
        (
            {"truth": [1, 0, None, None], "drop_missing": True},
            "No row has a label in the stratum 'b'",
        ),
        ({"stratum": ["a", "a", "b", None], "drop_missing": True}, "stratum"),
        ({"weight": [1, 1, 2, 2]}, "Leave out weight="),
        ({"count": [1, 1, 2, 2]}, "Leave out count="),
        ({"prevalence": 0.1}, "Leave out prevalence="),
    ],
)
def test_refusals(changes, message):
    rows = {"truth": [1, 0, 1, 0], "score": [0.9, 0.1, 0.4, 0.6], "stratum": [*"aabb"]}
    with pytest.raises(InputError, match=message):
        evaluate(Predictions(**rows | {"stratum_rows": [9] * 4} | changes))
