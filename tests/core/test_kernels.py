"""The kernels against slow, obvious versions of themselves."""

from collections import Counter

import numpy as np
import pytest

from cutline.kernels import coding, threads
from cutline.kernels.blocks import BLOCK, contiguous, dot
from cutline.kernels.counting import count_cells, count_table
from cutline.kernels.ordering import falling_order
from cutline.kernels.sweeping import (
    count_by_score,
    joined,
    stretches_at_positives,
    weighed_at_positives,
    weighed_stretches,
)

SCORES = {
    "uniform": lambda rng, n: rng.random(n),
    "signed": lambda rng, n: rng.normal(size=n),
    "all negative": lambda rng, n: -1 - rng.random(n),
    "signed float32": lambda rng, n: rng.normal(size=n).astype(np.float32),
    "float16": lambda rng, n: rng.normal(size=n).astype(np.float16),
    "tied": lambda rng, n: rng.normal(size=n).round(1),
    "constant": lambda rng, n: np.full(n, 0.3),
    "extremes": lambda rng, n: rng.choice([-np.inf, -2.0, -5e-324, -0.0, 0.0, 5e-324, np.inf], n),
    "colliding keys": lambda rng, n: rng.choice([-9.0, 1.0], n) + rng.integers(0, 50, n) * 2e-15,
    "mirrored keys": lambda rng, n: rng.choice([np.nextafter(2, 0), -2.0], n),
    "int8": lambda rng, n: rng.integers(-128, 128, n).astype(np.int8),
    "int32": lambda rng, n: rng.integers(-5, 5, n).astype(np.int32),
    "beyond float64": lambda rng, n: 2**62 + rng.integers(0, 99, n),
    "strided": lambda rng, n: rng.random(2 * n)[::2],
}


@pytest.fixture(
    params=[(shape, n) for shape in SCORES for n in (1, 2, 40, 5000, 2 * BLOCK + 7)], ids=str
)
def rows(request):
    shape, n = request.param
    rng = np.random.default_rng(n)
    return rng.random(n) < 0.4, SCORES[shape](rng, n)


def count_at_positives(truth, score):
    return joined(list(stretches_at_positives(truth, score)))


def brute_force(truth, score):
    distinct, inverse = np.unique(score, return_inverse=True)
    positives = np.bincount(inverse[truth], minlength=len(distinct))
    return distinct[::-1], positives[::-1], (np.bincount(inverse) - positives)[::-1]


def test_count_by_score(rows):
    found = count_by_score(*rows)
    assert found[0].dtype == rows[1].dtype
    for ours, right in zip(found, brute_force(*rows), strict=True):
        np.testing.assert_array_equal(ours, right)


def test_count_at_positives(rows):
    _, positives, negatives = brute_force(*rows)
    expected = np.array([positives, negatives, positives.cumsum(), negatives.cumsum()])
    np.testing.assert_array_equal(count_at_positives(*rows), expected[:, positives > 0])


def test_whole_weights_count_as_repeated_rows(rows):
    weight = 2 - np.arange(len(rows[0])) % 3
    repeated = [column.repeat(weight) for column in rows]
    distinct, positives, negatives = brute_force(*repeated)
    found = joined(list(weighed_stretches(*rows, weight * 1.0)))
    for ours, right in zip(found, (distinct, positives.cumsum(), negatives.cumsum()), strict=True):
        np.testing.assert_array_equal(ours, right)
    found = joined(list(weighed_at_positives(*rows, weight * 1.0)))
    np.testing.assert_array_equal(found, count_at_positives(*repeated))


def test_the_environment_limits_threads(monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    assert threads.thread_count() == 1


def test_falling_order(rows):
    score = rows[1]
    group = np.arange(len(score)) % 7
    np.testing.assert_array_equal(score[falling_order(score)], np.sort(score)[::-1])
    order = falling_order(score, group)
    assert sorted(order) == list(range(len(score)))
    np.testing.assert_array_equal(score[order], score[np.lexsort((score, -group))[::-1]])


@pytest.mark.parametrize("n", [1, BLOCK - 1, BLOCK + 1, BLOCK + 2])
@pytest.mark.parametrize("shape", [(3,), (2, 2), (7, 3), (4, 300, 300)])
def test_counting(n, shape):
    rng = np.random.default_rng(0)
    codes = [rng.integers(0, size, n).astype(coding.code_type(size)) for size in shape]
    expected = Counter(zip(*(column.tolist() for column in codes), strict=True))
    for weights in ([None], [np.full(n, 1.0), None]):
        cells = count_cells(codes, shape, weights)
        assert dict(zip(zip(*cells.index, strict=True), cells.totals[0], strict=True)) == expected
    np.testing.assert_array_equal(count_table(codes, shape)[cells.index], cells.totals[1])
    weight, weighed = rng.random(2 * n)[::2], np.zeros(shape)
    np.add.at(weighed, tuple(codes), weight)
    np.testing.assert_allclose(count_table(codes, shape, weight), weighed)


@pytest.mark.parametrize("dtype", ["U3", "U8", "S7", "i8", "f4"])
@pytest.mark.parametrize("distinct", [2, 900, 60_000])
def test_factorize_survives_collisions(dtype, distinct):
    values = np.random.default_rng(0).integers(0, distinct, 70_000).astype(dtype)
    codes, found = coding.factorize(values)
    np.testing.assert_array_equal(found[codes], values)
    assert len(found) == len(np.unique(values))


@pytest.mark.parametrize(
    "values",
    [[0, 1], [-1, 1], np.int8([-128, 127] * 200), np.uint64([2**64 - 1, 2**64 - 2]), range(300)],
)
def test_narrow(values):
    codes, span = coding.narrow(np.asarray(values))
    assert [span[code] for code in codes] == list(values)


@pytest.mark.parametrize("shape", [(1, 1), (3, 70_000), (300, 1100)])
def test_a_transposed_matrix_is_made_contiguous(shape):
    matrix = np.arange(shape[0] * shape[1]).reshape(shape[::-1]).T
    assert contiguous(matrix).flags.c_contiguous
    np.testing.assert_array_equal(contiguous(matrix), matrix)


@pytest.mark.parametrize("length", [0, 10_000, 10_001, 30_000, 34_567])
def test_dot(length):
    first, second = np.random.default_rng(0).integers(9, size=(length, 2)).T * 1.0
    assert dot(first, second) == (first * second).sum()
