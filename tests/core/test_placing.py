"""Scores placed among the positives, against sorting them."""

import numpy as np
import pytest

from cutline import InputError, Predictions, compare, evaluate
from cutline.kernels.ordering import top_of
from cutline.kernels.placing import Stops
from cutline.uncertainty import placed_rows, slots
from tests.examples import numbers_in

ODD = [-np.inf, -1e300, -3e38, -1.0, -0.0, 0.0, 5e-324, 1e-45, 1.0, 3e38, 1e300, np.inf]
SCORES = {
    "probabilities": lambda rng, size: np.float32(rng.beta(0.1, 0.3, size)),
    "logits": lambda rng, size: rng.normal(size=size) * 10,
    "ties": lambda rng, size: rng.random(size).round(1),
    "one value": lambda rng, size: np.full(size, 0.5),
    "crowded": lambda rng, size: 1e9 + rng.random(size) / 1e3,
    "odd": lambda rng, size: rng.choice(ODD, size),
    "odd float32": lambda rng, size: np.float32(
        rng.choice([x for x in ODD if abs(x) != 1e300], size)
    ),
}


@pytest.mark.parametrize("kind", SCORES)
@pytest.mark.parametrize("groups", [1, 7])
@pytest.mark.parametrize("count", [0, 1, 2, 5, 300])
def test_each_score_is_placed_as_by_counting(kind, groups, count):
    rng = np.random.default_rng(count)
    score, group = SCORES[kind](rng, 2000), rng.integers(groups, size=2000)
    stops = Stops(score[:count], group[:count].astype(np.int8), groups, len(score))
    expected, tied, before = np.empty(len(score), int), np.empty(len(score), bool), 0
    for own in (group == each for each in range(groups)):
        distinct, mine = np.unique(score[:count][own[:count]]), score[own]
        expected[own], tied[own] = (
            before + (distinct > mine[:, None]).sum(1),
            np.isin(mine, distinct),
        )
        before += len(distinct) + 1
    stop, level = stops.place(score, group, np.zeros(len(score), bool))
    assert (stop.tolist(), level.tolist()) == (expected.tolist(), tied.tolist())
    assert stops.own.tolist() == expected[:count].tolist()
    assert stops.group[expected].tolist() == group.tolist()


@pytest.mark.parametrize("multilabel", [False, True])
@pytest.mark.parametrize("design", [(), ("weight", "count"), ("unit", "count"), ("unit", "weight")])
def test_small_blocks_in_memory_agree_with_a_sort_on_disk(multilabel, design, monkeypatch):
    monkeypatch.setattr(placed_rows, "_BLOCK_OF_SCORES", 500)
    monkeypatch.setattr(slots, "_TILE", 128)
    monkeypatch.setattr(slots, "_NARROWEST", 40)
    rng, rows = np.random.default_rng(0), 300
    given = {"weight": rng.integers(3, size=rows) / 2, "count": rng.integers(1, 4, rows)}
    given["unit"] = rng.integers(60, size=rows)
    given = {name: given[name] for name in design} | {"truth": rng.integers(4, size=rows)}
    if multilabel:
        given |= {"truth": rng.choice([0, 0, 1, -1], (rows, 5)), "ignore": -1}
    old, new = (
        Predictions(score=rng.random((rows, 5)).round(2), classes=range(5), **given) for _ in "ab"
    )
    by = rng.integers(3, size=rows)

    def numbers(**running):
        report, comparison = evaluate(old, by=by, **running), compare(old, new, **running)
        reports = [report, *(x for column in report.slices.values() for x in column.values())]
        found = [x for each in reports for x in (each.metrics, *each.classes.values())]
        return np.vstack([*map(numbers_in, [*found, comparison.differences])])

    np.testing.assert_allclose(numbers(), numbers(memory_limit="100KB"), atol=1e-12)


@pytest.mark.parametrize("classes", [1, 3, 255, 256, 700])
def test_the_top_class_is_the_first_of_the_highest(classes):
    shares = [0.6, 0.39, 0.005, 0.005]
    score = np.random.default_rng(0).choice([-np.inf, 0, 1, np.inf], (classes, 900), p=shares)
    for laid_out in (score, np.asfortranarray(score)):
        np.testing.assert_array_equal(top_of(laid_out), [score.argmax(axis=0), score.max(axis=0)])


def test_a_slice_of_labels_with_gaps_has_the_intervals_of_its_rows_alone():
    rng = np.random.default_rng(0)
    truth, score = rng.choice([0, 0, 0, 1, -1], (200, 3)), rng.random((200, 3))
    own = rng.random(200) < 0.5
    whole = evaluate(Predictions(truth=truth, score=score, ignore=-1), by={"own": own * 1})
    alone = evaluate(Predictions(truth=truth[own], score=score[own], ignore=-1))
    sliced = whole.slices["own"]["1"]
    np.testing.assert_allclose(numbers_in(sliced.metrics), numbers_in(alone.metrics))


def test_a_label_that_only_weightless_rows_give_is_refused():
    truth, score = [[1, -1], [0, -1], [1, 1]], [[0.9, 0.2], [0.1, 0.3], [0.8, 0.7]]
    with pytest.raises(InputError, match="Only rows that weigh 0 give 1"):
        evaluate(Predictions(truth=truth, score=score, ignore=-1, weight=[1, 1, 0]))
