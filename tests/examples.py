"""Rows that several folders of tests use."""

from pathlib import Path

import numpy as np
import pytest

SHARED = Path(__file__).parents[2] / "shared" / "data"


def reference_file(name):
    """One of other people's files with published values, which are kept outside the project."""
    if not SHARED.is_dir():
        pytest.skip("The reference data is not in ../shared/data.")
    return SHARED / name


def scored_rows(rows=200, seed=0, *, prevalence=0.35, gap=1.5, decimals=None):
    """Boolean truths and signed scores, tied if rounded to `decimals`."""
    rng = np.random.default_rng(seed)
    truth = rng.random(rows) < prevalence
    score = rng.normal(size=rows) + gap * truth
    return truth, score if decimals is None else score.round(decimals)


def counts_of(truth, flagged, weight=1):
    """tp, fp, fn and tn, the slow and obvious way."""
    cells = (truth & flagged, ~truth & flagged, truth & ~flagged, ~truth & ~flagged)
    return tuple((cell * weight).sum() for cell in cells)


def numbers_in(metrics):
    """Every estimate's value, interval and standard error, for comparing whole reports."""
    return np.array([[e.value, e.low, e.high, e.standard_error] for e in metrics.values()])
