"""What the tests of disk and cluster share."""

import numpy as np

from cutline.summaries.parts import in_score_order

SMALL_LIMIT = "100kB"

_random = np.random.default_rng(1)
_ROWS = 20_000
_EXTREMES = [np.inf, -np.inf, -0.0, 0.0, 1e-45, -1e-45]

SCORES = {
    "float64": np.r_[_EXTREMES, _random.normal(size=_ROWS)],
    "float32": np.r_[_EXTREMES, _random.normal(size=_ROWS)].astype(np.float32),
    "float16": _random.normal(size=_ROWS).astype(np.float16),
    "int64": 2**62 + _random.integers(-9999, 9999, _ROWS),
    "uint64": np.uint64(2**63) + _random.integers(0, 9999, _ROWS, np.uint64),
    "widening": 3 * np.arange(_ROWS),
    "zeros first": np.r_[np.zeros(_ROWS // 2), -np.zeros(9), _random.normal(size=_ROWS // 2)],
    "constant": np.full(_ROWS, 0.5),
}


def as_columns(rows):
    """A batch as one flat table."""
    columns = {"truth": rows.truth, **rows.groups, **rows.amounts}
    columns |= {f"score {number}": output.score for number, output in enumerate(rows.outputs)}
    return columns if rows.weight is None else columns | {"weight": rows.weight}


def joined(tables):
    return {name: np.concatenate([table[name] for table in tables]) for name in tables[0]}


def records(tables):
    """The rows as a sorted list, with each number as its bits."""
    columns = joined(tables)
    bits = [columns[name].view(f"u{columns[name].itemsize}").tolist() for name in sorted(columns)]
    return sorted(zip(*bits, strict=True))


def for_ordering(rows):
    score = rows.outputs[0].score
    extra = {"group": rows.groups["slice"]} if rows.groups else {}
    return {"score": score, "truth": rows.truth, "other": -score.astype(float), **extra}


def assert_orders_exactly(parts):
    tables = parts.map(for_ordering)
    given, ordered = tables.collect(), tables.ordered().collect()
    assert len(ordered) > 2
    assert all(0 < len(part["score"]) < _ROWS / 2 for part in ordered)
    found, expected = joined(ordered), in_score_order(given)
    for name in {"score", "group"} & set(expected):
        np.testing.assert_array_equal(found[name], expected[name], strict=True)
    assert records(ordered) == records(given)
