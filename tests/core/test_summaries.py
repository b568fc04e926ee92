"""Curve and Confusion: what they hold, and that their parts add up."""

import pickle
from functools import reduce
from operator import add

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn import metrics

import cutline
from cutline import Confusion, Curve, InputError
from cutline.summaries import short_batches
from cutline.summaries.outline import STOPS, outline
from cutline.summaries.parts import InMemory
from cutline.summaries.pile import Pile
from cutline.summaries.ranking import Ranking
from cutline.summaries.tally import Tally
from cutline.summaries.thresholds import shortest_between
from cutline.uncertainty.areas import Areas, variances_of
from cutline.uncertainty.sampling import Sampling
from tests.examples import counts_of, scored_rows

seeded = settings(derandomize=True, deadline=None, max_examples=150)


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("decimals", [None, 1])
def test_a_curve_agrees_with_scikit_learn(decimals, weighted):
    truth, score = scored_rows(decimals=decimals)
    weight = np.random.default_rng(1).random(len(truth)) if weighted else None
    curve, options = Curve(truth=truth, score=score, weight=weight), {"sample_weight": weight}
    assert curve.average_precision == pytest.approx(
        metrics.average_precision_score(truth, score, **options)
    )
    assert curve.roc_auc == pytest.approx(metrics.roc_auc_score(truth, score, **options))
    precision, recall, thresholds = metrics.precision_recall_curve(truth, score, **options)
    table = curve.table()
    np.testing.assert_array_equal(table["threshold"], thresholds[::-1])
    np.testing.assert_allclose(
        [table["precision"], table["recall"]], [precision[-2::-1], recall[-2::-1]]
    )
    assert (table["fn"][-1], table["tn"][-1]) == (0, 0)


@pytest.mark.parametrize("threshold", [-np.inf, -0.3, 0.0, 0.5, 99])
def test_a_curve_at_a_threshold_is_the_confusion_of_its_flags(threshold):
    truth, score = scored_rows(decimals=1)
    at = Curve(truth=truth, score=score).at(threshold)
    assert at == Confusion(truth=truth, predicted=score >= threshold)
    assert at.counts == counts_of(truth, score >= threshold)


@seeded
@given(st.lists(st.lists(st.tuples(st.booleans(), st.integers(-3, 3)), max_size=5), min_size=1))
def test_curves_add_up_whatever_each_batch_saw(batches):
    def curve(rows):
        truth = ["spam" if row[0] else "ham" for row in rows]
        return Curve(truth=truth, score=[row[1] / 2 for row in rows], positive="spam")

    total, whole = sum(map(curve, batches)), curve([row for rows in batches for row in rows])
    assert total == whole
    assert (total.rows, total.positive_rows) == (whole.rows, whole.positive_rows)


@seeded
@given(st.lists(st.lists(st.tuples(*[st.sampled_from("abcde")] * 2), max_size=5), min_size=1))
def test_confusions_add_up_whatever_each_batch_saw(batches):
    rows = [row for batch in batches for row in batch]
    total = sum(Confusion(truth=[t for t, _ in b], predicted=[p for _, p in b]) for b in batches)
    assert total.cells() == {pair: rows.count(pair) for pair in rows}
    assert total.labels == tuple(sorted({label for row in rows for label in row}))
    assert total.matrix.sum() == total.rows == len(rows)


@pytest.mark.parametrize("side", ["left", "right"])
def test_a_pile_keeps_its_order_and_merges_each_row_only_a_few_times(side):
    merged = []

    def merge(parts):
        merged.append(sum(map(len, parts)))
        return np.concatenate(parts)

    rows = np.arange(12_000)
    piles = [Pile([part], len, merge) for part in rows.reshape(-1, 4)]
    if side == "left":
        total = reduce(add, piles)
    else:
        total = reduce(lambda total, pile: pile + total, piles[::-1])
    np.testing.assert_array_equal(total.whole(), rows)
    assert sum(merged) < np.log2(3000) * len(rows)


@pytest.mark.parametrize("most_rows", [50, 10_000])
@pytest.mark.parametrize("dtype", ["?", "i1", "u8", "f4"])
def test_short_arrays_add_up_as_lists_do(dtype, most_rows, monkeypatch):
    monkeypatch.setattr(short_batches, "_MOST_ROWS", most_rows)
    truth, score = scored_rows(600, decimals=1)
    curve = confusion = 0
    marks, scores = np.empty((3, 1), dtype), np.empty(3)
    for at, batch in enumerate(zip(truth.reshape(-1, 3, 1), score.reshape(-1, 3), strict=True)):
        marks[:], scores[:] = batch  # The next batch writes over this one.
        weight = np.ones(3) if at == 150 else None
        curve += Curve(truth=marks, score=scores, weight=weight)
        confusion += Confusion(truth=marks, predicted=(scores > 0).astype(dtype), weight=weight)
    truth = truth.astype(dtype).tolist()
    whole = Curve(truth=truth, score=score.tolist())
    assert curve == whole
    assert repr((curve.sides, curve.positive_rows)) == repr((whole.sides, whole.positive_rows))
    assert confusion == Confusion(truth=truth, predicted=(score > 0).tolist())


@pytest.mark.parametrize(("values", "is_reduced"), [(1 << 60, False), (100_000, True), (2, True)])
def test_many_rows_are_reduced_only_if_their_scores_repeat(values, is_reduced):
    score = np.random.default_rng(0).integers(values, size=1_200_000)
    curve = sum(Curve(truth=batch % 2, score=batch) for batch in score.reshape(-1, 10_000))
    assert isinstance(curve._pile.whole(), short_batches.Unreduced) != is_reduced
    np.testing.assert_array_equal(curve.thresholds[::-1], np.unique(score))


@pytest.mark.parametrize("again", [np.tile, np.repeat])
def test_scores_that_repeat_at_even_steps_are_reduced_too(again):
    score = again(np.random.default_rng(0).random(200_003), 6)[:1_200_000]
    curve = sum(Curve(truth=batch > 0.5, score=batch) for batch in score.reshape(-1, 10_000))
    assert not isinstance(curve._pile.whole(), short_batches.Unreduced)


@pytest.mark.parametrize(
    ("truth", "output", "message"),
    [
        ([0, 1], [0, np.nan], "missing value.* row 1"),
        ([0, 0.5], [0, 1], "should hold labels"),
        ([0, -100], [0, 1], "padding"),
        ([0, 1, 2, 255], [0, 1, 1, 1], "padding"),
        ([0, 1], [0, 1, 1], "lengths differ"),
        ([0, 1], [[0, 1], [1, 0]], "has the shape"),
    ],
)
def test_a_short_array_is_checked_at_once(truth, output, message):
    for summary, role in ((Curve, "score"), (Confusion, "predicted")):
        with pytest.raises(InputError, match=message):
            summary(truth=np.array(truth), **{role: np.array(output)})


def test_sums_leave_their_parts_alone_and_survive_pickling():
    first, second = (Curve(truth=[0, 1], score=[n, n + 1]) for n in (0, 5))
    total = pickle.loads(pickle.dumps(first + second))
    assert (first.rows, total.rows, total.roc_auc) == (2, 4, 0.75)
    confusion = Confusion(truth=["a"], predicted=["b"]) + Confusion(
        truth=["c"], predicted=["c"], weight=[2]
    )
    assert pickle.loads(pickle.dumps(confusion)).cells() == {("a", "b"): 1, ("c", "c"): 2}


@pytest.mark.parametrize(
    ("other", "message"),
    [
        ({"truth": ["a", "b"], "positive": "b"}, "different positive classes"),
        ({"truth": ["a", "c"], "positive": "a"}, "3 classes"),
    ],
)
def test_curves_about_different_things_do_not_add(other, message):
    with pytest.raises(InputError, match=message):
        Curve(truth=["a", "b"], score=[1, 2], positive="a") + Curve(score=[1, 2], **other)


def test_a_positive_class_that_no_batch_had_is_caught_at_the_end():
    curve = Curve(truth=["ham"], score=[0.1], positive="spma")
    with pytest.raises(InputError, match="matches no label"):
        cutline.evaluate(curve)


@pytest.mark.parametrize("rows_a_part", [1, 7, 64])
def test_a_ranking_is_the_same_wherever_its_ties_are_cut(rows_a_part):
    truth, score = scored_rows(decimals=0)
    group, weight = np.arange(len(truth)) % 3, np.random.default_rng(2).random(len(truth))
    order = np.lexsort((-score, group))
    rows = Tally.by_row(truth[order], score[order], weight[order], group[order])
    parts = [
        rows.take(slice(at, at + rows_a_part)).collapsed() for at in range(0, 200, rows_a_part)
    ]
    found = []
    for ranking in (
        Ranking(InMemory(parts), 3),
        Ranking.of(Tally.of(truth, score, weight, group), 3),
    ):
        areas, below = Areas.of(ranking, Sampling())
        found.append([areas.values, variances_of(ranking, areas.influence, below)])
    np.testing.assert_allclose(*found)


@pytest.mark.parametrize("decimals", [0, 1, None])
@pytest.mark.parametrize("groups", [1, 3])
@pytest.mark.parametrize("weighted", [False, True])
def test_condensing_changes_no_area_and_no_variance(decimals, groups, weighted, monkeypatch):
    monkeypatch.setattr("cutline.summaries.ranking._PIECE", 17)
    truth, score = scored_rows(decimals=decimals)
    group = np.arange(len(truth)) % groups if groups > 1 else None
    weight = np.random.default_rng(2).random(len(truth)) if weighted else None
    whole, found = Ranking.of(Tally.of(truth, score, weight, group), groups), []
    for ranking in (whole, whole.condensed):
        areas, below = Areas.of(ranking, Sampling())
        found.append([areas.values, areas.biases, variances_of(ranking, areas.influence, below)])
    np.testing.assert_allclose(*found)


def test_an_outline_is_short_exact_and_keeps_its_extremes():
    truth, score = scored_rows(100_000)
    table = Curve(truth=truth, score=score).table()
    thin = outline(Ranking.of(Tally.of(truth, score)), threshold=0.5).tally
    kept = np.flatnonzero(np.isin(table["threshold"], thin.score))
    assert len(thin.score) <= STOPS + 5
    np.testing.assert_array_equal(thin.positives.cumsum(), table["tp"][kept])
    np.testing.assert_array_equal(thin.negatives.cumsum(), table["fp"][kept])
    assert {0, len(score) - 1, table["precision"].argmin(), (score >= 0.5).sum() - 1} <= set(kept)


@pytest.mark.parametrize(
    ("below", "lowest", "expected"),
    [
        (0.41, 0.62, 0.5),
        (0.5, 0.52, 0.51),
        (0.29, 0.3, 0.3),
        (-0.2, 0.1, 0),
        (-1.7, -0.6, -1),
        (120.0, 480.0, 300),
        (0.97, None, 1),
        (None, -37.2, -40),
        (3.0, np.inf, 4),
        (None, -np.inf, -np.inf),
    ],
)
def test_the_shortest_threshold(below, lowest, expected):
    ends = (None if end is None else np.float64(end) for end in (below, lowest))
    assert shortest_between(*ends) == expected


@seeded
@given(st.sampled_from([16, 32, 64]), st.booleans(), st.data())
def test_a_printed_threshold_flags_the_same_rows_in_any_precision(width, adjacent, data):
    numbers = st.lists(st.floats(width=width, allow_nan=False), min_size=2, max_size=2, unique=True)
    scores = np.sort(np.array(data.draw(numbers), f"f{width // 8}"))
    with np.errstate(over="ignore"):
        scores[1] = np.nextafter(*scores) if adjacent else scores[1]
        typed = float(repr(shortest_between(*scores)))
        assert (
            (scores >= typed).tolist() == (scores.astype(float) >= typed).tolist() == [False, True]
        )


def test_integer_scores_beyond_float64_stay_apart():
    score = 2**62 + np.arange(4)
    cut = cutline.choose(Curve(truth=[0, 0, 1, 1], score=score))
    assert cut.apply(score).tolist() == [False, False, True, True]


def test_a_curve_s_confusion_has_its_labels_in_order():
    at = Curve(truth=[0, 0, 1], score=[3, 1, 2], positive=0).at(3)
    assert (at.labels, at.matrix.tolist(), at.counts) == ((0, 1), [[1, 1], [0, 1]], (1, 0, 1, 1))
