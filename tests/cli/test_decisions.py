"""Choosing by group and with review, and using the saved cuts, from the command line."""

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
