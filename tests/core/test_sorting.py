"""Each way of sorting keys against NumPy's own."""

import numpy as np
import pytest

from cutline.kernels import sorting, threads
from cutline.kernels.ordering import rising

KEYS = {
    "any": lambda rng, size, kind: rng.integers(0, np.iinfo(kind).max, size, kind, endpoint=True),
    "close": lambda rng, size, kind: (
        rng.integers(0, 5000, size, kind) + (np.iinfo(kind).max - 5000)
    ),
    "tied": lambda rng, size, kind: rng.integers(0, 2, size, kind),
    "skewed": lambda rng, size, kind: (rng.random(size) ** 8 * 2.0**31).astype(kind),
    "falling": lambda rng, size, kind: np.arange(size, 0, -1, dtype=kind),
    "outliers": lambda rng, size, kind: (
        rng.integers(0, 10**5, size, kind) << (rng.random(size) < 0.02).astype(kind) * 14
    ),
}


@pytest.mark.parametrize("shape", KEYS)
@pytest.mark.parametrize("kind", [np.uint32, np.uint64])
@pytest.mark.parametrize("size", [0, 8192, 20_001, 300_007])
def test_dealing(shape, kind, size, monkeypatch):
    monkeypatch.setattr(sorting, "_dealing_is_quicker", lambda: True)
    keys = KEYS[shape](np.random.default_rng(size), size, kind)
    np.testing.assert_array_equal(sorting.sorted_keys(keys.copy()), np.sort(keys), strict=True)


@pytest.mark.parametrize("length", [2, 63, 65, 127, 128, 129, 130, 191, 255, 257, 1000])
def test_runs_that_share_a_digit_are_sorted_wherever_they_lie(length):
    rng = np.random.default_rng(length)
    keys = rng.permutation(np.arange(300, dtype=np.uint64).repeat(length)) << 40
    keys |= rng.integers(1 << 20, size=len(keys), dtype=np.uint64)
    np.testing.assert_array_equal(sorting._by_digit(keys), np.sort(keys))


def test_floats_rise():
    ends = [-np.inf, np.inf, 0.0, -0.0, 5e-324, -5e-324]
    values = np.append(ends, np.random.default_rng(0).standard_cauchy(20_000))
    np.testing.assert_array_equal(rising(values), np.sort(values))


@pytest.mark.parametrize("count", [1, 2, 4])
@pytest.mark.parametrize("dealing", [False, True])
def test_sorting_in_threads(count, dealing, monkeypatch):
    monkeypatch.setattr(sorting, "_dealing_is_quicker", lambda: dealing)
    for module in (sorting, threads):
        monkeypatch.setattr(module, "thread_count", lambda: count)
    keys = KEYS["any"](np.random.default_rng(0), 5 * threads.WORTH_A_THREAD, np.uint64)
    np.testing.assert_array_equal(sorting.sorted_keys(keys.copy()), np.sort(keys))
