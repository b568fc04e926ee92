"""Choosing by group and with review, and using the saved cuts, from the command line."""

import pandas as pd
import pytest


@pytest.mark.parametrize(
    ("options", "keys"),
    [
        ("--require recall>=0.8 --per country", {"NA", "SE"}),
        ("--require precision>=0.95,recall>=0.95 --review", {"review", "flag"}),
        ("--require recall>=0.95,fpr<=0.05 --review --by country", {"review", "flag"}),
    ],
)
def test_a_saved_rule_passes_on_its_own_rows_and_fails_on_worse_ones(run, options, keys):
    chosen = run(f"cutline choose old.csv {options} -o cut.json --json")
    assert (chosen.status, {*chosen.json()["threshold"]}) == (0, keys)
    assert run("cutline evaluate old.csv --cut cut.json --strict --html page.html").status == 0
    assert run("cutline evaluate new.csv --cut cut.json").status == 1
    gate = "cutline compare old.csv new.csv --id id --cut cut.json --metric recall --max-drop 2%"
    assert run(gate).status == 1


def test_by_exits_1_and_names_the_group_that_falls_short(run):
    refused = run("cutline choose new.csv --require precision>=0.8,recall>=0.7 --by country")
    assert refused.status == 1
    assert "country = NA" in " ".join(refused.out.split())


@pytest.mark.parametrize(
    "options",
    [
        "--score worse",
        "--score 0=score --score 1=worse",
        "--predicted said --top-score sure",
    ],
)
def test_a_cut_names_the_columns_that_it_was_chosen_on(run, options):
    rows = pd.read_csv("old.csv")
    rows = rows.assign(fraud=rows["label"], label=1 - rows["label"], said=rows["worse"].gt(1) * 1)
    rows.assign(sure=0.5 + (rows["worse"] - 1).abs() / 20).to_csv("own.csv", index=False)
    chosen = run(f"cutline choose own.csv --truth fraud {options} -o cut.json --json").json()
    rest = "--cut cut.json --json"
    again = run(f"cutline evaluate own.csv {rest}").json()
    assert (again["columns"], again["counts"]) == (chosen["columns"], chosen["counts"])
    rows.assign(sure=0.6, x=0).to_csv("other.csv", index=False)
    assert run(f"cutline compare own.csv other.csv {rest}").json()["columns"] == chosen["columns"]


def test_other_columns_serve_where_a_cut_s_are_absent_or_others_are_named(run):
    run("cutline choose old.csv --score worse -o cut.json")
    for rows in ("scores.csv --truth-file truth.csv --id id", "old.csv --score score"):
        assert (
            run(f"cutline evaluate {rows} --cut cut.json --json").json()["columns"]["score"]
            == "score"
        )
