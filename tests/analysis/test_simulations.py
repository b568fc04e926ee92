"""A quick, seeded part of `python -m benchmarks.simulate`.

With so few draws, each bar is the promised rate less about two standard errors.
"""

import pytest

from benchmarks.simulate import (
    comparisons,
    curves,
    decisions,
    guarantees,
    intervals,
    operating,
    probabilities,
    samples,
)


@pytest.mark.parametrize(
    ("name", "least"),
    [
        ("10 positives, AUC 0.9, 0.5% positive", 0.85),
        ("30 positives, AUC 0.999, balanced", 0.9),
        ("100 positives, 5 distinct scores", 0.9),
        ("300 positives, 1:20 negatives kept", 0.9),
        ("30 positives, weights", 0.9),
        ("30 positive units", 0.9),
        ("150 classes of 10 rows", 0.85),
        ("150 long-tailed classes, 200 rows", 0.9),
        ("1,000 labels in score strata, 1% positive", 0.9),
        ("30 positives, tuned threshold", 0.92),
    ],
)
def test_intervals_cover(name, least):
    assert min(intervals.coverage(intervals.SCENARIOS[name], draws=200).values()) >= least


def test_the_auc_interval_is_not_needlessly_wide():
    assert 1 <= intervals.width_against_delong(0.98, 0.05, draws=3) <= 1.15


@pytest.mark.parametrize(
    "name", ["AUC 0.98, 100 positives, balanced", "1:20 negatives kept", "Weights", "Units"]
)
def test_certified_thresholds_hold_where_plain_ones_do_not(name):
    found = guarantees.outcomes(guarantees.SCENARIOS[name], draws=120)
    assert found["certified"].missed <= 0.08 < 0.3 < found["empirical"].missed
    assert found["certified"].recall > 0.6


def test_cross_fitting_takes_the_flattery_out():
    tuned, cross_fitted = guarantees.optimism(30, draws=150)
    assert abs(cross_fitted) < 0.025 < tuned


def test_the_gate_spares_equal_models_and_catches_a_real_drop():
    equal = comparisons.GATES["Equal models, 300 slices of 1 to 30 positives"]
    worse = comparisons.GATES["Recall down 15 points in one of 12 slices of 200 positives"]
    assert comparisons.failure_rate(equal, draws=40) <= 0.05
    assert comparisons.failure_rate(worse, draws=40) >= 0.8


@pytest.mark.parametrize("name", [x for x in probabilities.SETTINGS if "sharp" in x or "1:20" in x])
def test_intervals_on_probabilities_cover(name):
    found = probabilities.outcome(probabilities.SETTINGS[name], draws=100)
    assert min(found.coverage.values()) >= 0.92
    assert max(*found.false_alarms.values(), found.called_off) <= 0.09


def test_a_certificate_holds_where_labels_were_sampled_by_score():
    found = guarantees.outcomes(guarantees.SCENARIOS["10,000 labels in score strata"], draws=100)
    assert found["certified"].missed <= 0.09 < 0.3 < found["empirical"].missed


def test_the_further_rows_that_a_refusal_asks_for_usually_certify():
    named, certified = guarantees.more_rows(guarantees.SHORTFALLS["AUC 0.9, 30 positives"], 60)
    assert (named, certified) >= (1, 0.72)


def test_classes_with_scores_are_covered():
    found = intervals.coverage(intervals.SCENARIOS["3 classes, the rarest with 10 rows"], draws=60)
    assert min(found.values()) >= 0.85


def test_operating_points_are_covered_across_ties():
    found = operating.measured(operating.SETTINGS["10 distinct scores"], draws=60).values()
    assert all(covered >= 0.85 and alarms <= 0.12 for covered, _, alarms in found)


@pytest.mark.parametrize("name", [x for x in decisions.GROUPS if x == "`per`, 4 groups"])
def test_thresholds_for_each_group_hold_all_at_once(name):
    outcomes = decisions.group_outcomes(decisions.GROUPS[name], draws=60)
    assert sum(missed for _, missed, _ in outcomes) <= 6
    assert not any(refused for refused, _, _ in outcomes)


@pytest.mark.parametrize("name", [x for x in decisions.REVIEWS if x.endswith(", 2,000 rows")])
def test_a_review_keeps_its_promises_without_reviewing_far_too_much(name):
    setting = decisions.REVIEWS[name]
    _, missed, reviewed = decisions.review_outcomes(setting, draws=100).mean(axis=0)
    assert missed <= 0.09
    assert setting.least() < reviewed < 1.5 * setting.least()


def test_a_sample_saves_labels_and_is_covered():
    pool = samples.Pool(samples.SETTINGS["Normal scores, AUC 0.98"])
    saved = samples.savings(pool, draws=300)
    assert saved["precision"] >= 25
    assert saved["f1"] >= 7
    assert min(samples.intervals(pool, draws=40)[0].values()) >= 0.85


@pytest.mark.parametrize(
    "name", ["The same, 10,000 positives", "Noise against one constant score, 600 positives"]
)
def test_equal_models_have_no_leading_curve(name):
    assert curves.leaders(curves.SETTINGS[name], 60) <= 0.1
