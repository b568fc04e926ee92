"""Miscalibration, the default report's remarks on probabilities, and their plots."""

import numpy as np
import pytest
from matplotlib.figure import Figure
from scipy.special import expit, logit, softmax
from scipy.stats import binomtest
from sklearn import metrics
from sklearn.isotonic import IsotonicRegression

from cutline import Curve, InputError, Predictions, choose, compare, evaluate


def calibrated(rows, seed=0):
    rng = np.random.default_rng(seed)
    chance = rng.random(rows)
    return rng.random(rows) < chance, chance


def excess(truth, chance, weight=None):
    """Each row's squared error, less that of scikit-learn's isotonic fit."""
    fitted = IsotonicRegression().fit_transform(chance, truth * 1.0, sample_weight=weight)
    return (chance - truth) ** 2 - (fitted - truth) ** 2


def miscalibration(truth, score, **declared):
    rows = Predictions(truth=truth, score=score, **declared)
    return evaluate(rows, metric="miscalibration")["miscalibration"]


def drawn(result, kind, **options):
    return result.plot(kind, ax=Figure().add_subplot(), **options)


@pytest.mark.parametrize(("rows", "decimals"), [(2, 9), (300, 1), (300, 9), (150_000, 9)])
@pytest.mark.parametrize("weighted", [False, True])
def test_miscalibration_is_what_an_isotonic_fit_saves(rows, decimals, weighted):
    truth, chance = calibrated(rows)
    score = (chance**2).round(decimals)
    weight = np.random.default_rng(1).lognormal(size=rows) if weighted else None
    expected = np.average(excess(truth, score, weight), weights=weight)
    assert miscalibration(truth, score, weight=weight).value == pytest.approx(expected)
    assert miscalibration(truth, score, weight=weight, unit=range(rows)).value == pytest.approx(
        expected
    )
    assert Curve(truth=truth, score=score, weight=weight).miscalibration == pytest.approx(expected)


def test_one_heavy_score_can_pool_a_long_orderly_run():
    score = np.append(np.linspace(0.1, 0.8, 500).repeat(2), 0.9)
    truth = np.append(np.tile([True, False], 500), False)
    weight = np.where(truth, score, 1 - score) * np.where(score == 0.9, 5000, 1)
    expected = np.average(excess(truth, score, weight), weights=weight)
    assert miscalibration(truth, score, weight=weight).value == pytest.approx(expected)


def test_its_standard_errors_are_those_of_the_rows_excesses():
    truth, chance = calibrated(500)
    old, new = (Predictions(truth=truth, score=chance**power) for power in (2, 3))
    found = compare(old, new, metric="miscalibration")
    before, after = excess(truth, chance**2), excess(truth, chance**3)
    errors = [each["miscalibration"].standard_error for each in (found.baseline, found)]
    assert errors == pytest.approx(np.std([before, after - before], axis=1, ddof=1) / np.sqrt(500))


def test_coarser_probabilities_are_not_called_better_calibrated():
    for truth, chance in (calibrated(10_000, seed) for seed in range(5)):
        scores = chance, (np.floor(4 * chance) + 0.5) / 4
        pair = (Predictions(truth=truth, score=score) for score in scores)
        assert compare(*pair, metric="miscalibration")["miscalibration"].p_value > 0.05


def test_logits_are_probabilities():
    truth, chance = calibrated(400)
    found = evaluate(Predictions(truth=truth, score=logit(chance), logits=True))
    assert found["log_loss"].value == pytest.approx(metrics.log_loss(truth, chance))
    expected = excess(truth, chance).mean()
    assert miscalibration(truth, logit(chance), logits=True).value == pytest.approx(expected)


def test_what_chance_gives_is_what_calibrated_models_show():
    truth, chance = calibrated(200)
    redrawn = np.random.default_rng(1).random((300, 200)) < chance
    expected = np.median([excess(each, chance).mean() for each in redrawn])
    report = evaluate(Predictions(truth=truth, score=chance), metric="miscalibration")
    found = report.to_dict()["calibration"]["miscalibration_by_chance"]
    assert found == pytest.approx(expected, rel=0.1)
    assert f"about {found:.3f}" in " ".join(str(report).split())


KINDS = np.arange(60) % 3
SHARES = softmax(np.random.default_rng(0).normal(size=(60, 3)), axis=1)


@pytest.mark.parametrize(
    ("truth", "score", "expected"),
    [
        (KINDS > 0, SHARES[:, 0], True),
        (KINDS > 0, SHARES[:, 0] * 9, False),
        (KINDS > 0, SHARES[:, 0].round(), False),
        (KINDS > 0, np.append([0, 1], SHARES[2:, 0]), True),
        (KINDS, SHARES.round(2), True),
        (KINDS, np.log(SHARES), True),
        (KINDS, SHARES / 2, False),
        (KINDS, np.sqrt(SHARES), False),
        (KINDS, np.eye(3)[SHARES.argmax(axis=1)], False),
        (SHARES > 0.3, SHARES, False),
    ],
)
def test_a_report_judges_only_what_could_be_probabilities(truth, score, expected):
    classes = range(3) if score.ndim > 1 else None
    report = evaluate(Predictions(truth=truth, score=score, classes=classes))
    assert ("brier" in report.metrics, "log_loss" in report.metrics) == (expected, expected)
    assert ("calibration" in report.to_dict()) == expected


def test_an_unanswered_row_is_sure_of_one_wrong_class():
    score = np.where(np.arange(60)[:, None] == 0, np.nan, SHARES)
    rows = Predictions(truth=KINDS, score=score, classes=range(3), drop_missing=True)
    expected = metrics.brier_score_loss(KINDS, np.vstack([[0, 1, 0], SHARES[1:]]))
    assert evaluate(rows, require="accuracy >= 0.1")["brier"].value == pytest.approx(expected)


@pytest.mark.parametrize("order", [1, -1])
def test_a_comparison_has_what_both_models_have(order):
    pair = [Predictions(truth=KINDS, score=x, classes=range(3)) for x in (SHARES, SHARES**2)]
    found = compare(*pair[::order], metric="top_2_accuracy", by={"half": np.arange(60) < 30})
    assert "brier" not in found.differences
    expected = metrics.top_k_accuracy_score(KINDS, SHARES, k=2)
    assert (found["top_2_accuracy"].baseline, found["top_2_accuracy"].value) == (expected, 0)
    assert len(drawn(found, "calibration").collections) == 1


def test_probabilities_that_are_plainly_off_draw_a_remark():
    rng = np.random.default_rng(0)
    truth = np.arange(5000) < 50
    score = expit(rng.normal(size=5000) + 2 * truth - 0.9)
    (note,) = evaluate(Predictions(truth=truth, score=score)).notes
    assert f"they average {score.mean():.3f}, but 1.0% of the rows are positive" in note
    truth, chance = calibrated(2000)
    (note,) = evaluate(Predictions(truth=truth, score=expit(8 * logit(chance)))).notes
    assert "plainly off: over one range" in note


@pytest.mark.parametrize("rows", [8, 100])
def test_calibrated_ones_seldom_do(rows):
    models = (calibrated(rows, seed) for seed in range(100))
    reports = (evaluate(Predictions(truth=truth, score=chance)) for truth, chance in models)
    assert sum("plainly off" in str(report.notes) for report in reports) <= 5


def test_down_sampling_names_the_prevalence():
    truth, chance = calibrated(3000)
    notes = " ".join(evaluate(Predictions(truth=truth, score=chance, prevalence=0.02)).notes)
    assert f"prevalence of 2.0%, not the {truth.mean():.1%} of these rows" in notes
    assert "plainly off" in notes


@pytest.mark.parametrize("truth", [[0], [1], [0, 0, 0], [0, 1, 1]])
@pytest.mark.parametrize("score", [0.0, 1e-300, 0.5, 1.0])
def test_the_least_of_inputs_can_be_shown(truth, score):
    rows = Predictions(truth=truth, score=[score] * len(truth), unit=[0] * len(truth))
    report = evaluate(rows, metric="miscalibration")
    assert report["miscalibration"].value == pytest.approx((score - np.mean(truth)) ** 2)
    assert report.to_json()
    assert str(report)
    for kind in ("calibration", "gain", "net_benefit"):
        drawn(report, kind)


def test_the_lines_are_those_of_the_rows():
    truth, chance = calibrated(300)
    report, order = evaluate(Predictions(truth=truth, score=chance)), chance.argsort()[::-1]
    x, y = drawn(report, "calibration").lines[0].get_data()
    assert y == pytest.approx(IsotonicRegression().fit(chance, truth).predict(x))
    x, y = drawn(report, "gain").lines[0].get_data()
    assert x == pytest.approx(np.arange(301) / 300)
    assert y[1:] == pytest.approx(truth[order].cumsum() / truth.sum())
    odds = evaluate(Predictions(truth=truth, score=logit(chance), logits=True))
    risk, benefit = drawn(odds, "net_benefit").lines[0].get_data()
    gains = np.where(truth[:, None], 1, -risk / (1 - risk))
    assert benefit == pytest.approx((gains * (chance[:, None] >= risk)).mean(axis=0))


def test_a_band_holds_the_exact_intervals_at_a_threshold():
    truth, chance = calibrated(300)
    rows, flagged = Predictions(truth=truth, score=chance), chance >= 0.5
    fpr, tpr = (binomtest(flagged[x].sum(), x.sum()).proportion_ci() for x in (~truth, truth))
    assert not drawn(evaluate(rows), "roc").collections
    for result in evaluate(rows), choose(rows):
        ax = drawn(result, "roc", bands=True)
        (band,) = ax.collections[0].get_paths()
        assert band.contains_point((fpr.low + 0.003, tpr.high - 0.003))
        assert not band.contains_point((fpr.low, tpr.high + 0.05))
    auc = evaluate(rows)["roc_auc"]
    assert ax.get_legend().get_texts()[0].get_text().endswith(f"{auc.low:.3f} to {auc.high:.3f}")


def test_bands_that_cannot_be_had_are_refused():
    truth, chance = calibrated(100)
    rows = Predictions(truth=truth, score=chance)
    for confidence, kind in (None, "pr"), (0.95, "gain"):
        with pytest.raises(InputError, match="bands"):
            drawn(evaluate(rows, confidence=confidence), kind, bands=True)


def test_copies_of_a_row_in_its_unit_do_not_narrow_a_band():
    truth, chance = calibrated(100)
    columns = {"truth": truth, "score": chance, "unit": np.arange(100)}
    once, thrice = (
        drawn(evaluate(Predictions({x: np.tile(y, n) for x, y in columns.items()}, unit="unit")),
              "pr", bands=True).collections[-1].get_paths()[0].vertices
        for n in (1, 3)
    )  # fmt: skip
    assert thrice == pytest.approx(once)


def test_a_curve_of_other_scores_has_no_miscalibration():
    assert np.isnan(Curve(truth=[0, 1], score=[-1, 2]).miscalibration)
    assert np.isnan(Curve(truth=[], score=[]).miscalibration)


def test_slices_whose_rows_are_alike_have_a_miscalibration_with_units():
    rng = np.random.default_rng(0)
    group = np.arange(300) // 2
    score, weight = rng.random(150).round(2)[group], rng.lognormal(size=300)
    rows = Predictions(truth=group % 2, score=score, weight=weight, unit=np.arange(300) % 7)
    table = evaluate(rows, by=group, metric="miscalibration").slices["slice"].table()
    lows = [
        x for x, name in zip(table["low"], table["metric"], strict=True) if name == "miscalibration"
    ]
    assert len(lows) == 150
    assert np.isfinite(lows).all()
