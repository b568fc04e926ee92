"""Two models on the same rows, and the gate."""

import numpy as np
import pytest

from cutline import Curve, InputError, Predictions, compare, evaluate
from tests.examples import numbers_in, scored_rows

TRUTH, OLD = scored_rows(600, decimals=1)
NEW = (OLD + np.random.default_rng(1).normal(size=600) * 0.3 + TRUTH).round(1)
WEIGHT = np.random.default_rng(2).integers(0, 4, 600) * 1.0


def models(*scores, rows=slice(None), **declared):
    own = {name: column[rows] for name, column in declared.items()}
    return [Predictions(truth=TRUTH[rows], score=score[rows], **own) for score in scores]


@pytest.mark.parametrize("declared", [{}, {"weight": WEIGHT}, {"unit": np.arange(600) // 3}])
def test_differences_are_candidate_less_baseline(declared):
    old, new = models(OLD, NEW, **declared)
    comparison = compare(old, new, threshold=[0.7, 1.2])
    before, after = evaluate(old, threshold=0.7), evaluate(new, threshold=1.2)
    for name, found in comparison.differences.items():
        assert (found.baseline, found.candidate) == pytest.approx(
            (before[name].value, after[name].value)
        )
        assert found.value == pytest.approx(found.candidate - found.baseline)
        assert (found.p_value < 0.05) == (found.low > 0 or found.high < 0)
    was, now = (OLD >= 0.7) == TRUTH, (NEW >= 1.2) == TRUTH
    assert (comparison.fixed, comparison.broken) == ((now & ~was).sum(), (was & ~now).sum())
    assert comparison.verdict.startswith("candidate is better than baseline")


def test_paired_errors_match_their_textbook_forms():
    comparison = compare(*models(OLD, NEW), threshold=0.7)
    changes = (NEW >= 0.7)[TRUTH] * 1.0 - (OLD >= 0.7)[TRUTH]
    assert comparison["recall"].standard_error == pytest.approx(
        changes.std(ddof=1) / np.sqrt(len(changes))
    )

    wins = [(np.sign(s[TRUTH][:, None] - s[~TRUTH]) + 1) / 2 for s in (OLD, NEW)]
    placements = [(wins[1] - wins[0]).mean(axis=axis) for axis in (0, 1)]
    delong = sum(each.var(ddof=1) / len(each) for each in placements)
    assert comparison["roc_auc"].standard_error ** 2 == pytest.approx(delong)


@pytest.mark.parametrize("declared", [{}, {"weight": WEIGHT}, {"unit": np.arange(600) // 9}])
def test_each_slice_is_the_comparison_on_its_rows(declared):
    third = np.arange(600) % 3
    comparison = compare(*models(OLD, NEW, **declared), threshold=0.7, by={"third": third})
    for name, part in comparison.slices["third"].items():
        alone = compare(*models(OLD, NEW, rows=third == int(name), **declared), threshold=0.7)
        np.testing.assert_allclose(
            numbers_in(part.differences), numbers_in(alone.differences), 1e-6
        )


def test_a_model_cannot_be_told_from_itself():
    comparison = compare(*models(OLD, OLD))
    assert comparison.verdict.startswith("Can't tell from these rows")
    assert all(
        d.p_value == 1 and d.low < d.value == 0 < d.high for d in comparison.differences.values()
    )
    assert comparison.curves == (None, ())


def test_curves_lie_outside_or_cross():
    assert compare(*models(OLD, OLD + TRUTH)).curves == ("candidate", ())
    columns = [1, 1, 1, 1, 0, 0, 0, 0], [9, 8, 2, 1, 6, 5, 4, 3], [8, 7, 6, 5, 9, 3, 2, 1]
    for times, expected in ((1, (None, ())), (200, ("baseline", (0.5,)))):
        truth, *scores = np.tile(columns, times)
        assert compare(*(Predictions(truth=truth, score=x) for x in scores)).curves == expected


def test_more_candidates_are_adjusted_for_their_number():
    noisy = OLD + np.random.default_rng(3).normal(size=600) * 0.5
    alone, among = compare(*models(OLD, noisy)), compare(*models(OLD, noisy, NEW))
    first = among[among.candidates[0].name]["roc_auc"]
    assert first.p_value == pytest.approx(min(2 * alone["roc_auc"].p_value, 1))
    assert first.low < alone["roc_auc"].low
    assert len(among.to_dict()["candidates"]) == 2


def gate(broken, sizes, **options):
    """All rows are positive and found, but the candidate misses `broken` in the first slice."""
    group = np.repeat(list(sizes), list(sizes.values()))
    truth = np.ones(len(group), int)
    said = (truth, np.arange(len(group)) >= broken)
    rows = (Predictions(truth=truth, predicted=labels) for labels in said)
    return compare(*rows, by={"site": group}, **{"metric": "recall", "max_drop": 0.02} | options)


def test_the_gate_fails_passes_or_names_the_slices_too_small_to_tell():
    assert gate(0, {"a": 500, "b": 500}).gate.status == "pass"
    assert gate(40, {"a": 200, "b": 5000}).gate.failed == (("site", "a"),)
    unsure = gate(3, {"tiny": 3, "b": 5000})
    assert (unsure.gate.status, unsure.gate.undecided) == ("inconclusive", (("site", "tiny"),))
    assert "site = tiny" in " ".join(str(unsure).split())
    assert gate(0, {"tiny": 20, "b": 5000}).gate.status == "inconclusive"


def test_the_gate_knows_that_a_false_positive_rate_should_not_rise():
    def status(*thresholds):
        return compare(
            *models(OLD, OLD), threshold=thresholds, metric="fpr", max_drop=0.02
        ).gate.status

    assert (status(1, 0), status(0, 1)) == ("fail", "pass")


@pytest.mark.parametrize(
    ("arguments", "options", "message"),
    [
        (models(OLD), {}, "two or more"),
        ([Curve(truth=TRUTH, score=OLD)] * 2, {}, "pairs their rows"),
        (models(OLD, NEW), {"threshold": [1, 2, 3]}, "3 thresholds for 2 models"),
        (models(OLD, NEW), {"max_drop": 2}, "Give a share"),
        (models(OLD, NEW), {"metric": "macro_f1"}, "no metric"),
    ],
)
def test_bad_comparisons(arguments, options, message):
    with pytest.raises(InputError, match=message):
        compare(*arguments, **options)


def test_a_single_unit_can_show_nothing():
    site = np.arange(600) // 50
    comparison = compare(*models(NEW, OLD, unit=site), by={"site": site}, max_drop=0.02)
    for part in comparison.slices["site"].values():
        assert (part.status, part.differences["roc_auc"].p_value) == ("inconclusive", 1)


def test_a_threshold_tuned_on_the_test_rows_decides_no_contest():
    margins, probabilities = models(OLD, 1 / (1 + np.exp(-OLD)))
    assert compare(margins, probabilities)["average_precision"].value == pytest.approx(0)
    assert compare(margins, probabilities)["f1"].value == 0
    with pytest.raises(InputError, match="would flatter"):
        compare(*models(OLD, NEW), metric="recall", max_drop=0.02)


def test_predicted_labels_are_judged_even_beside_good_scores():
    old, new = (Predictions(truth=TRUTH, score=OLD, predicted=cut <= OLD) for cut in (0.7, 3))
    assert compare(old, new, max_drop=0.02).gate.status == "fail"


@pytest.mark.parametrize("metric", ["precision", "mcc"])
def test_a_candidate_that_flags_nothing_fails_the_gate(metric):
    comparison = compare(*models(OLD, 0 * OLD), threshold=0.7, metric=metric, max_drop=0.02)
    assert comparison.gate.status == "fail"
    assert str(comparison).count("The gate fails") == 1


def test_never_answering_a_hard_class_wins_nothing():
    truth = np.arange(600) % 3
    tries = np.where(np.arange(600) % 4 == 0, 2, truth)
    gives_up = np.where(truth == 2, 0, truth)
    rows = (Predictions(truth=truth, predicted=said) for said in (tries, gives_up))
    comparison = compare(*rows, metric="macro_precision", max_drop=0.02)
    assert comparison["macro_precision"].candidate == pytest.approx((0.5 + 1 + 0) / 3)
    assert comparison.gate.status == "fail"


@pytest.mark.parametrize("seed", range(8))
def test_models_that_tie_are_ranked_in_the_order_given(seed):
    rng = np.random.default_rng(seed)
    truth, weight = rng.random(400) < 0.3, rng.lognormal(size=400)
    perfect = (
        Predictions(truth=truth, score=truth + rng.random(400) / 2, weight=weight, name=x)
        for x in "abc"
    )
    assert [each.name for each in compare(*perfect).ranking] == ["a", "b", "c"]
