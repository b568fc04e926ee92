"""What holds for every metric in the registry, in every task that has it."""

import numpy as np
import pytest
from scipy.special import expit, softmax
from sklearn import metrics

from cutline import Counts, InputError, Predictions, compare, evaluate
from cutline.formulas.names import lookup, names
from cutline.formulas.registry import METRICS

ROWS, CLASSES = 240, 7
RNG = np.random.default_rng(0)
WEIGHT, NOISE = RNG.lognormal(size=ROWS), RNG.normal(size=(2, ROWS, CLASSES))
TRUTHS = {
    "binary": RNG.random(ROWS) < 0.4,
    "multiclass": RNG.permutation(ROWS) % CLASSES,
    "multilabel": RNG.random((ROWS, CLASSES)) < 0.3,
}
EVERY_METRIC = [(task, name) for task in TRUTHS for name in names(task) if name != "reviewed"]
"""Nothing is reviewed without a cut that says so: see test_review.py."""


def scores(task, skill=1.5, model=0):
    truth, noise = TRUTHS[task], NOISE[model]
    if task == "multiclass":
        return softmax(noise + skill * np.eye(CLASSES)[truth], axis=1)
    return expit((noise[:, 0] if task == "binary" else noise) + skill * (truth - 0.5))


def predictions(task, rows=slice(None), skill=1.5, model=0, **declared):
    classes = None if task == "binary" else range(CLASSES)
    score = scores(task, skill, model)[rows]
    return Predictions(truth=TRUTHS[task][rows], score=score, classes=classes, **declared)


def numbers_of(found):
    return found.value, found.low, found.high, found.standard_error


def measured(task, name, *rows, **declared):
    found = evaluate(predictions(task, *rows, **declared), metric=name, beta=2)[name]
    return numbers_of(found)


@pytest.mark.parametrize(("task", "name"), EVERY_METRIC)
class TestEveryMetric:
    def test_its_interval_holds_its_value_within_its_range(self, task, name):
        (lowest, highest), (value, low, high, error) = (
            lookup(name, task).range,
            measured(task, name),
        )
        assert lowest <= low < value < high <= highest
        assert error > 0

    def test_row_order_is_irrelevant(self, task, name):
        assert measured(task, name, slice(None, None, -1)) == pytest.approx(measured(task, name))

    def test_whole_weights_repeat_rows(self, task, name):
        times = np.arange(ROWS) % 3
        repeated = measured(task, name, np.arange(ROWS).repeat(times))
        assert measured(task, name, weight=times)[0] == pytest.approx(repeated[0])

    def test_the_scale_of_weights_changes_nothing(self, task, name):
        usual = measured(task, name, weight=WEIGHT)
        for scale in (1e-90, 1e75):
            assert measured(task, name, weight=WEIGHT * scale) == pytest.approx(usual, rel=1e-5)
        even = measured(task, name, weight=np.full(ROWS, 0.01))
        assert even == pytest.approx(measured(task, name), rel=1e-5)

    def test_a_perfect_model_scores_best_and_keeps_a_width(self, task, name):
        value, low, high, _ = measured(task, name, skill=40)
        if name != "flagged" and (best := lookup(name, task).best) < np.inf:
            assert value == pytest.approx(best, abs=1e-6)
            assert high - low > 0.001

    def test_a_slice_is_the_report_on_its_rows(self, task, name):
        odd, unit = np.arange(ROWS) % 2 == 1, np.arange(ROWS) // 5
        rows = predictions(task, weight=WEIGHT * np.where(odd, 1, 1e15), unit=unit)
        found = evaluate(rows, by={"odd": odd}, metric=name, beta=2).slices["odd"][True][name]
        alone = measured(task, name, odd, weight=WEIGHT[odd], unit=unit[odd])
        assert numbers_of(found) == pytest.approx(alone, rel=1e-5)

    def test_a_gate_and_a_requirement_point_the_right_way(self, task, name):
        good, poor = (predictions(task, skill=skill, model=int(skill < 0)) for skill in (3, -3))
        if name == "flagged":
            good, poor = (predictions(task, skill=skill) for skill in (9, -9))
        options, metric = {"metric": name, "beta": 2}, lookup(name, task)
        assert compare(poor, good, max_drop=0.01, **options)
        assert compare(good, poor, max_drop=0.01, **options).gate.status == "fail"
        middle = np.mean([evaluate(each, **options)[name].value for each in (good, poor)])
        require = f"{name} {'>=' if metric.higher_is_better else '<='} {middle:.6f}"
        assert evaluate(good, require=require, beta=2)
        assert evaluate(poor, require=require, beta=2).checks[0].status == "fail"


@pytest.mark.parametrize(
    "metric", [x for x in METRICS if x.family == "counts"], ids=lambda x: x.name
)
def test_arrays_of_counts_give_what_numbers_do(metric):
    tables = np.random.default_rng(0).integers(0, 3, (4, 50))
    each = [metric.formula(Counts(*table.tolist())) for table in tables.T]
    np.testing.assert_allclose(metric.formula(Counts(*tables)), each)


@pytest.mark.parametrize("weight", [None, WEIGHT])
@pytest.mark.parametrize(
    ("task", "name", "function"),
    [
        ("binary", "brier", metrics.brier_score_loss),
        ("multiclass", "brier", metrics.brier_score_loss),
        ("binary", "log_loss", metrics.log_loss),
        ("multiclass", "log_loss", metrics.log_loss),
        ("multiclass", "top_2_accuracy", metrics.top_k_accuracy_score),
    ],
)
def test_row_means_match_scikit_learn(task, name, function, weight):
    expected = function(TRUTHS[task], scores(task), sample_weight=weight)
    assert measured(task, name, weight=weight)[0] == pytest.approx(expected)


def test_a_paired_mean_has_the_standard_error_of_its_differences():
    old, new = ((scores("binary", model=model) - TRUTHS["binary"]) ** 2 for model in (0, 1))
    found = compare(predictions("binary"), predictions("binary", model=1), metric="brier")["brier"]
    assert found.standard_error == pytest.approx(np.std(new - old, ddof=1) / np.sqrt(ROWS))


def test_other_names_find_the_same_metric():
    report = evaluate(predictions("binary"), metric=["AUC", "iou"], require="sensitivity >= 0.5")
    assert (report["auc"], report["tpr"]) == (report["roc_auc"], report["recall"])
    assert "jaccard" in report.metrics
    assert report.checks[0].requirement == "recall >= 0.5"


@pytest.mark.parametrize(
    ("rows", "name", "message"),
    [
        (predictions("binary"), "macro_f1", "A binary task has no metric"),
        (predictions("multiclass"), "f1", "Use one of: accuracy"),
        (predictions("multiclass"), "samples_f1", "no metric"),
        (Predictions(truth=[0, 1], predicted=[0, 1]), "roc_auc", "needs scores"),
        (Predictions(truth=[0, 1], score=[-1, 2]), "brier", "needs probabilities"),
        (
            Predictions(truth=[0, 1, 2], score=np.ones((3, 3)), classes=range(3)),
            "log_loss",
            "add up",
        ),
    ],
)
def test_a_metric_that_cannot_be_had_is_refused(rows, name, message):
    with pytest.raises(InputError, match=message):
        evaluate(rows, metric=name)
