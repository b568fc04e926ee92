"""The options that say what the columns mean, and the command that an error offers."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

RANDOM = np.random.default_rng(0)
TRUTH = RANDOM.integers(0, 2, 100)
MARGIN = 2 * TRUTH - 1 + RANDOM.normal(size=100)
SAID, TOP = (MARGIN >= 0) * 1, 1 / (1 + np.exp(-abs(MARGIN)))
ACCURACY = pytest.approx((SAID == TRUTH).mean())


def in_tens(items):
    return items.reshape(10, 10).tolist()


@pytest.mark.parametrize(
    ("columns", "options"),
    [
        ({"true_label": TRUTH, "label": SAID, "score": TOP}, ""),
        ({"target": TRUTH, "prediction_label": SAID, "p": TOP}, "--score=p"),
        ({"label": TRUTH, "p0": 0 * MARGIN, "p1": MARGIN}, "--score p0 --score p1"),
        ({"label": [*TRUTH, -100], "pred": [*SAID, 0]}, "--drop-missing"),
        (
            {"label": in_tens(TRUTH + 2), "pred": in_tens(SAID + 2)},
            "--tag-separator , --positive 3",
        ),
        (
            {
                "label": np.eye(2, dtype=int)[TRUTH].tolist(),
                "score": np.c_[0 * MARGIN, MARGIN].tolist(),
            },
            "--tag-separator ,",
        ),
    ],
)
def test_the_command_that_an_error_offers_gives_the_right_answer(run, columns, options):
    pd.DataFrame(columns).to_csv("rows.csv", index=False)
    refused = run(f"cutline evaluate rows.csv {options} --json")
    assert refused.status == 2
    assert run(refused.err.partition("Try: ")[2]).json()["metrics"]["accuracy"]["value"] == ACCURACY


def test_switches_have_three_states(run):
    pd.DataFrame({"label": TRUTH, "a": 0 * MARGIN, "b": MARGIN}).to_csv("rows.csv")
    both = "cutline evaluate rows.csv --json --score 0=a --score 1=b"
    assert (run(both).json()["threshold"], run(f"{both} --no-logits").json()["task"]) == (
        0,
        "multiclass",
    )
    assert run("cutline evaluate rows.csv --json --score b --logits").json()["threshold"] == 0


def test_a_top_score_for_each_model(run):
    pd.DataFrame({"label": TRUTH, "a": SAID, "b": 1 - SAID, "p": TOP, "q": TOP}).to_csv("rows.csv")
    found = run(
        "cutline compare rows.csv --predicted a --predicted b --top-score p --top-score q --json"
    ).json()
    assert found["candidate"]["columns"] == {"truth": "label", "predicted": "b", "top_score": "q"}


@pytest.mark.parametrize(
    "text",
    ["true,yes,no\nno,50,900\nyes,120,30\n", ",0,1\n0,900,50\n1,30,120\n", "900 50\n30 120\n"],
)
def test_a_matrix(run, text):
    Path("matrix.csv").write_text(text)
    found = run("cutline evaluate matrix.csv --matrix --json").json()
    assert (found["rows"], found["counts"]) == (1100, {"tp": 120, "fp": 50, "fn": 30, "tn": 900})


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("x,a,b,All\na,1,2,3\nb,3,4,7\nAll,4,6,10\n", "", "holds totals"),
        ("x,a,b\na,0.9,0.1\nb,0.2,0.8\n", "", "whole numbers"),
        ("x,p_a,p_b\na,1,2\nb,3,4\n", "", "alike in the header"),
        ("Test,a,b\na,44,20\nb,6,180\n", "", "may be the predictions"),
        ("x,a,b\n", "", "alike in the header"),
        ("x,a,b\na,1,2\nb,3,4\n", "--truth x", "Leave out --truth x"),
        ("x,a,b\na,1,2\nb,3,4\n", "--table matrix.csv", "matrix.csv"),
    ],
)
def test_what_is_not_a_matrix_of_counts(run, text, options, message):
    Path("matrix.csv").write_text(text)
    refused = run(f"cutline evaluate matrix.csv --matrix {options}")
    assert (refused.status, message in refused.err) == (2, True)
