"""Many classes and many labels."""

import numpy as np
import pytest
from sklearn import metrics

from benchmarks.generated import class_scores
from benchmarks.harness import peak_bytes
from cutline import Confusion, Cut, InputError, Predictions, choose, compare, evaluate
from tests.examples import numbers_in

RNG = np.random.default_rng(0)
TRUTH = RNG.choice(4, 150, p=[0.4, 0.3, 0.2, 0.1])
ONE_HOT = TRUTH[:, None] == np.arange(4)
SCORE = RNG.normal(size=(150, 4)) + 1.5 * ONE_HOT
TAGS = RNG.random((150, 4)) < 0.3
TAG_SCORE = 1 / (1 + np.exp(1 - 2 * TAGS - RNG.normal(size=(150, 4))))
WEIGHT = RNG.lognormal(size=150)

COUNTS = {
    "precision": metrics.precision_score,
    "recall": metrics.recall_score,
    "f1": metrics.f1_score,
}
AREAS = {"average_precision": metrics.average_precision_score, "roc_auc": metrics.roc_auc_score}


def many_classes(rows=slice(None), **declared):
    return Predictions(truth=TRUTH[rows], score=SCORE[rows], logits=False, **declared)


def many_labels(rows=slice(None), **declared):
    return Predictions(truth=TAGS[rows], score=TAG_SCORE[rows], classes=list("abcd"), **declared)


@pytest.mark.parametrize("weight", [None, WEIGHT])
@pytest.mark.parametrize(
    ("rows", "labels", "scores"),
    [
        (many_classes, (TRUTH, SCORE.argmax(axis=1)), (ONE_HOT, SCORE)),
        (many_labels, (TAGS, TAG_SCORE >= 0.5), (TAGS, TAG_SCORE)),
    ],
)
def test_values_match_scikit_learn(rows, labels, scores, weight):
    report = evaluate(rows(weight=weight))
    assert report["accuracy"].value == pytest.approx(
        metrics.accuracy_score(*labels, sample_weight=weight)
    )
    for name, function in (COUNTS | AREAS).items():
        pair = labels if name in COUNTS else scores
        each = [found[name].value for found in report.classes.values()]
        assert each == pytest.approx(function(*pair, average=None, sample_weight=weight))
        for kind in ("macro", "micro", "weighted"):
            found = report[f"{kind}_{name}"]
            assert found.value == pytest.approx(function(*pair, average=kind, sample_weight=weight))
            assert found.low < found.value < found.high


def test_the_matrix_and_the_metrics_of_the_whole_matrix():
    predicted = SCORE.argmax(axis=1)
    report = evaluate(Confusion(truth=TRUTH, predicted=predicted))
    np.testing.assert_array_equal(report.matrix, metrics.confusion_matrix(TRUTH, predicted))
    assert report["mcc"].value == pytest.approx(metrics.matthews_corrcoef(TRUTH, predicted))
    assert report["balanced_accuracy"].value == pytest.approx(
        metrics.balanced_accuracy_score(TRUTH, predicted)
    )


def test_per_row_averages_count_an_unanswered_row_as_0_and_skip_an_empty_one():
    report, said = evaluate(many_labels()), TAG_SCORE >= 0.5
    for name, function in COUNTS.items():
        kept = (TAGS if name == "recall" else TAGS | said).any(axis=1)
        expected = function(TAGS[kept], said[kept], average="samples", zero_division=0)
        assert report[f"samples_{name}"].value == pytest.approx(expected)


@pytest.mark.parametrize("rows", [many_classes, many_labels])
def test_standard_errors_are_those_of_leaving_each_row_out(rows):
    report = evaluate(rows())
    others = [evaluate(rows(np.arange(150) != row), confidence=None) for row in range(150)]
    for name, found in report.metrics.items():
        jackknife = np.std([other[name].value for other in others]) * np.sqrt(150)
        close = 1e-6 if name in ("macro_f1", "weighted_precision", "mcc") else 0.12
        assert found.standard_error == pytest.approx(jackknife, rel=close), name


@pytest.mark.parametrize("rows", [many_classes, many_labels])
@pytest.mark.parametrize("declared", [{}, {"weight": WEIGHT}, {"unit": np.arange(150) // 4}])
def test_each_slice_is_the_report_on_its_rows(rows, declared):
    half = np.arange(150) % 2
    for name, part in evaluate(rows(**declared), by={"half": half}).slices["half"].items():
        own = half == int(name)
        alone = evaluate(rows(own, **{key: column[own] for key, column in declared.items()}))
        np.testing.assert_allclose(numbers_in(part.metrics), numbers_in(alone.metrics), 1e-6)
        for label, found in part.classes.items():
            np.testing.assert_allclose(numbers_in(found), numbers_in(alone.classes[label]), 1e-6)


def test_an_average_says_which_classes_it_covers():
    report = evaluate(Predictions(truth=list("aabbc"), predicted=list("abbbb")))
    assert report["macro_precision"].value == pytest.approx((1 + 0.5 + 0) / 3)
    assert report.classes["c"]["precision"].reason == "no row is flagged"
    assert "Precision counts as 0 for 'c'" in " ".join(str(report).split())


def test_150_classes_show_the_worst_and_the_commonest_confusions():
    truth = np.arange(3000) % 150
    report = evaluate(Predictions(truth=truth, predicted=np.where(truth == 77, 78, truth)))
    lines = str(report).splitlines()
    assert len(lines) < 60
    assert ["77", "78", "20", "100.0%"] in map(str.split, lines)
    assert len(report.to_dict()["matrix"]) == 150


def test_one_class_against_the_rest():
    found = evaluate(many_classes(positive=2))["roc_auc"]
    assert found == evaluate(many_classes()).classes[2]["roc_auc"]


def test_each_label_gets_its_own_cut_in_one_file(tmp_path):
    cut = choose(many_labels())
    for column, label in enumerate("abcd"):
        alone = choose(Predictions(truth=TAGS[:, column], score=TAG_SCORE[:, column]))
        assert (cut.threshold[label], cut.labels[label].expected) == (
            alone.threshold,
            alone.expected,
        )
    assert cut.expected["macro_f1"] < cut["macro_f1"].value

    cut.save(tmp_path / "cut.json")
    loaded = Cut.load(tmp_path / "cut.json")
    flags = list(cut.threshold.values()) <= TAG_SCORE
    np.testing.assert_array_equal(loaded.apply(TAG_SCORE), flags)
    np.testing.assert_array_equal(
        loaded.apply(dict(zip("dcba", TAG_SCORE.T[::-1], strict=True))), flags
    )
    assert evaluate(many_labels(), threshold=loaded)["macro_f1"].value == cut["macro_f1"].value


def test_many_classes_can_be_compared():
    better = Predictions(truth=TRUTH, score=SCORE + ONE_HOT, classes=range(4))
    comparison = compare(many_classes(), better)
    for name in ("macro_f1", "mcc", "macro_roc_auc"):
        change = evaluate(better)[name].value - evaluate(many_classes())[name].value
        assert comparison[name].value == pytest.approx(change)
        assert comparison[name].low > 0
    assert comparison.broken == 0


def test_a_label_that_no_row_has_is_never_flagged_or_certified():
    rows = Predictions(truth=[[1, 0], [0, 0]], score=[[0.9, 0.1], [0.3, 0.8]], classes=["a", "b"])
    assert choose(rows).threshold == {"a": 0.6, "b": np.inf}
    assert choose(rows, require="recall >= 0.5").threshold is None
    assert evaluate(rows, threshold=[0.6, 0.9])["accuracy"].value == 1


def test_one_of_two_logits_is_not_taken_for_the_score():
    truth = TRUTH % 2
    logits = np.eye(2)[truth] + RNG.normal(scale=9, size=(150, 1))
    assert evaluate(Predictions(truth=truth, score=logits, classes=[0, 1]))["accuracy"].value == 1


@pytest.mark.parametrize("kind", [Predictions, Confusion])
@pytest.mark.parametrize("predicted", [[0, 1, 1], [0, 0, 0]])
def test_two_classes_spelled_two_ways_do_not_pass_for_three(kind, predicted):
    with pytest.raises(InputError, match="one way"):
        evaluate(kind(truth=[-1, 1, 1], predicted=predicted))


@pytest.mark.parametrize(
    "design", [{"unit": [0, 0, 1, 1, 2, 2]}, {"stratum": [0, 1] * 3, "stratum_rows": [9, 30] * 3}]
)
def test_labels_that_no_row_has_or_is_given_are_undefined(design):
    truth, score = np.zeros((6, 3), int), np.full((6, 3), 0.1)
    report = evaluate(Predictions(truth=truth, score=score, **design))
    assert np.isnan(report["samples_f1"].value)
    assert report["accuracy"].value == 1


@pytest.mark.parametrize(("rows", "classes", "most"), [(1_000_000, 10, 3), (20_000, 500, 2)])
def test_class_scores_take_little_more_memory_than_their_own(rows, classes, most, monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    truth, score = class_scores(rows, classes)
    given = Predictions(truth=truth, score=score, classes=range(classes))
    assert peak_bytes(lambda: evaluate(given)) < most * score.nbytes
