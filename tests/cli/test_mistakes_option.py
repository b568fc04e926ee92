"""--mistakes, --show and --save-mistakes."""

from pathlib import Path

import pandas as pd
import pytest


def test_evaluate_lists_lines_and_saves_them(run):
    line = "cutline evaluate old.csv --threshold 1 --mistakes 6 --show country --show id"
    found = run(f"{line} --save-mistakes worst.csv --json").json()["mistakes"]
    lines = Path("old.csv").read_text().splitlines()
    assert len(found) == 6
    for each in found:
        cells = [each["id"], str(each["truth"]), repr(each["score"]), each["country"]]
        assert lines[each["line"] - 1].split(",")[:4] == cells
    assert pd.read_csv("worst.csv", dtype=str).id.tolist() == [each["id"] for each in found]
    assert "False negatives: 3 of" in run(line).out


def test_compare_lists_the_broken_rows_by_id(run):
    line = "cutline compare scores.csv new.csv --id id --truth-file truth.csv --threshold 1"
    assert run(f"{line} --mistakes 5 --show country --save-mistakes worst.csv").status == 0
    saved = pd.read_csv("worst.csv", keep_default_na=False)
    assert saved[["kind", "country"]].to_numpy().tolist() == [["broken", "NA"]] * 5
    assert (saved.id == 999 - saved.row).all()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--show country", "Say how many to list with --mistakes"),
        ("--save-mistakes a.csv", "Add --mistakes"),
        ("--mistakes 2.5", "not a whole number"),
        ("--mistakes 5 --matrix", "needs the rows"),
        ("--mistakes 5 --show txt", "There is no column 'txt'"),
        ("--mistakes 5 --save-mistakes ./old.csv", "already an input"),
        ("--mistakes 5 --save-mistakes new.csv", "may be your data"),
        ("--mistakes 5 --save-mistakes a.csv --table a.csv", "two outputs"),
    ],
)
def test_what_cannot_be_honoured_is_refused(run, options, message):
    refused = run(f"cutline evaluate old.csv {options}")
    assert (refused.status, message in " ".join(refused.err.split())) == (2, True)
