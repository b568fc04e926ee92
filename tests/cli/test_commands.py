"""The command line, from typed words to output and exit status."""

import csv
import json
import re
import subprocess
import sys
from functools import partial
from pathlib import Path

import pandas as pd
import pytest

import cutline


def test_evaluate_prints_what_the_library_returns(run):
    report = cutline.evaluate(cutline.Predictions("old.csv"), threshold=1.0, by="country", beta=2.0)
    line = "cutline evaluate old.csv --threshold 1 --by country --beta 2"
    assert run(line) == (0, f"{report}\n", "")
    assert run(f"{line} --json").json() == report.to_dict()
    assert run(f"{line} --markdown").out == f"{report.to_markdown()}\n"
    assert set(report.slices["country"]) == {"NA", "SE"}


def test_a_cut_goes_from_choose_through_a_file_to_evaluate(run):
    cut = run("cutline choose old.csv --require 'precision>=0.9' -o cut.json --json").json()
    for given in ("--cut cut.json", f"--threshold {cut['threshold']}"):
        assert run(f"cutline evaluate old.csv {given} --json").json()["counts"] == cut["counts"]


def test_an_uncertifiable_goal_exits_1_and_keeps_the_old_cut(run):
    Path("cut.json").write_text("precious")
    refused = run("cutline choose old.csv --require 'recall>=0.999' -o cut.json")
    assert (refused.status, Path("cut.json").read_text()) == (1, "precious")
    assert "Uncertified best guess" in refused.out
    assert run("cutline choose old.csv --require 'recall>=0.999' --no-guarantee").status == 0


@pytest.mark.parametrize(("target", "status"), [(0.8, 0), (0.99, 1)])
def test_a_requirement_sets_the_exit_status(run, target, status):
    assert (
        run(f"cutline evaluate old.csv --threshold 1 --require recall>={target}").status == status
    )


def test_the_threshold_table(run):
    assert run("cutline choose old.csv --table table.csv").status == 0
    rows = list(csv.DictReader(Path("table.csv").read_text().splitlines()))
    assert len(rows) == 1000
    at = run(f"cutline evaluate old.csv --threshold {rows[400]['threshold']} --json").json()
    assert at["counts"] == {cell: int(rows[400][cell]) for cell in ("tp", "fp", "fn", "tn")}


def test_compare_takes_two_files_or_two_columns(run):
    files = run("cutline compare old.csv new.csv --id id --threshold 1 --json").json()
    columns = run("cutline compare old.csv --score score --score worse --threshold 1 --json").json()
    assert files["differences"]["recall"] == pytest.approx(columns["differences"]["recall"])
    assert files["differences"]["recall"]["high"] < 0


@pytest.mark.parametrize(
    ("models", "options", "verdict", "status"),
    [
        ("old.csv new.csv", "--max-drop 0.02", "fail", 1),
        ("new.csv old.csv", "--max-drop 0.05", "pass", 0),
        ("new.csv old.csv", "--max-drop 0.001", "inconclusive", 0),
        ("new.csv old.csv", "--max-drop 0.001 --strict", "inconclusive", 1),
    ],
)
def test_the_gate(run, models, options, verdict, status):
    found = run(
        f"cutline compare {models} --id id --threshold 1 --by country --metric recall "
        f"{options} --json"
    )
    assert (found.json()["gate"]["status"], found.status) == (verdict, status)


def test_the_truth_may_be_in_its_own_file(run):
    joined = run("cutline evaluate scores.csv --truth-file truth.csv --id id --json").json()
    assert joined["counts"] == run("cutline evaluate old.csv --json").json()["counts"]


def test_scores_for_each_class_are_matched_by_name(run):
    Path("pets.csv").write_text("label,dog,p_cat,bird\ncat,0,1,0\ndog,1,0,0\nbird,1,0,0.5\n")
    found = run(
        "cutline evaluate pets.csv --score cat=p_cat --score bird --score dog --json"
    ).json()
    assert (found["labels"], found["matrix"]) == (
        ["bird", "cat", "dog"],
        [[0, 0, 1], [0, 1, 0], [0, 0, 1]],
    )


def test_dropped_rows_are_reported_on_standard_error(run):
    Path("gaps.csv").write_text("label,score\n1,0.9\n0,NA\n?,0.2\n0,0.1\n")
    found = run("cutline evaluate gaps.csv --drop-missing --json")
    assert (found.json()["rows"], found.json()["dropped"]) == (2, 2)
    assert "Dropped 2 rows" in found.err
    assert "line 4" in run("cutline evaluate gaps.csv").err


@pytest.mark.parametrize(
    "command", ["evaluate old.csv", "choose old.csv", "compare old.csv new.csv --id id"]
)
def test_pages_and_plots(run, command):
    assert run(f"cutline {command} --html page.html --plot plot.png").status == 0
    assert Path("plot.png").read_bytes().startswith(b"\x89PNG")
    shown = re.sub(r"</?span[^>]*>", "", Path("page.html").read_text())
    typed = re.search(r"cutline evaluate old\.csv[^\"<]*--threshold [-\d.]+", shown)
    assert run(typed[0]).status == 0


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("evaluate absent.csv", "absent.csv"),
        ("evaluate truth.csv", "'id', 'label'"),
        ("evaluate old.csv --predicted score", "--score"),
        ("evaluate old.csv --positive spam", "matches no label"),
        ("evaluate old.csv --threshold high", "Give a number"),
        ("evaluate old.csv --cut old.csv", "not a cut file"),
        ("evaluate old.csv --table old.csv", "already an input"),
        ("evaluate old.csv --plot plot.gif", ".png"),
        ("evaluate old.csv --bands", "Add --plot"),
        ("evaluate old.csv --plot plot.png --kind calibration", "It has: pr"),
        ("evaluate old.csv --html nowhere/page.html", "no folder"),
        ("evaluate old.csv --frobnicate", "No such option"),
        ("compare old.csv", "only one model"),
        ("compare old.csv new.csv", "--id"),
        ("compare old.csv new.csv --strict", "--max-drop"),
    ],
)
def test_bad_input_exits_2_with_a_message(run, words, message):
    found = run(f"cutline {words}")
    assert (found.status, found.out) == (2, "")
    assert message in found.err


@pytest.mark.parametrize("command", ["evaluate", "choose", "compare", "demo"])
def test_help_has_examples(run, command):
    assert run(f"cutline {command} --help").out.count(f"cutline {command}") >= 3


def test_the_demo_and_standard_input_in_a_real_process():
    def output(*words, **options):
        command = [sys.executable, "-m", "cutline", *words]
        return subprocess.run(command, capture_output=True, check=True, text=True, **options).stdout

    assert ["-1", "402", "3", "8", "37"] in [
        line.split()[:5] for line in output("demo").splitlines()
    ]
    piped = output(
        "evaluate", "-", "--threshold", "0", "--json", input=cutline.demo_file().read_text()
    )
    assert json.loads(piped) == json.loads(output("demo", "--json"))


def test_an_input_inside_a_folder_is_never_overwritten(run):
    Path("runs").mkdir()
    before = Path("old.csv").rename("runs/old.csv").read_text()
    assert run("cutline evaluate runs --table runs/old.csv").status == 2
    assert run("cutline choose 'runs/*.csv' -o runs/old.csv").status == 2
    assert Path("runs/old.csv").read_text() == before


def test_messages_name_options_as_they_are_typed(run):
    Path("words.csv").write_text("label,score\nspam,0.9\nham,0.1\n")
    assert run("cutline evaluate words.csv").err.endswith("with --positive.\n")


def test_a_reader_that_stops_early_changes_no_exit_status():
    command = [sys.executable, "-m", "cutline", "demo"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 0)


@pytest.mark.parametrize("labels", [int, float, bool])
@pytest.mark.parametrize("name", ["a.csv.gz", "a.parquet", "a.jsonl", "a.xlsx"])
def test_every_format_gives_the_clean_file_s_result(run, name, labels):
    rows = pd.read_csv("old.csv", keep_default_na=False).astype({"label": labels}).round(6)
    write = {
        "a.csv.gz": partial(rows.to_csv, sep=";", decimal=","),
        "a.parquet": rows.to_parquet,
        "a.jsonl": partial(rows.to_json, orient="records", lines=True),
        "a.xlsx": partial(rows.to_excel, startrow=2),
    }
    write[name](name, index=False)
    found, clean = (
        run(f"cutline evaluate {file} --by country --json").json() for file in (name, "old.csv")
    )
    assert found == clean


def test_an_accent_is_the_same_however_it_is_stored(run):
    Path("cafe.csv").write_text("label,predicted\ncafe\u0301,caf\xe9\nbar,bar\npub,pub\n", "utf-8")
    assert run("cutline evaluate cafe.csv --json").json()["labels"] == ["bar", "caf\xe9", "pub"]


def test_a_folder_s_name_is_not_taken_for_the_model_s_output(run):
    Path("target=churn/score=0.91").mkdir(parents=True)
    Path("target=churn/score=0.91/a.csv").write_text("y_true,y_pred\n1,1\n0,0\n")
    found = run("cutline evaluate target=churn/score=0.91/a.csv --json").json()
    assert (found["metrics"]["f1"]["value"], "roc_auc" in found["metrics"]) == (1, False)


def test_missing_units_are_not_one_unit(run):
    Path("units.csv").write_text("label,score,who\n1,0.9,a\n0,0.2,NA\n1,0.8,NA\n0,0.1,b\n")
    assert run("cutline evaluate units.csv --unit who --drop-missing --json").json()["dropped"] == 2


def test_charts_are_asked_for_by_kind(run):
    assert (
        run("cutline evaluate old.csv --html page.html --kind gain --kind roc --bands").status == 0
    )
    page = Path("page.html").read_text()
    assert "Share of positives found" in page
    assert "Intervals at each threshold" in page
    assert "Scores by class" not in page


def test_scan_takes_every_column_or_those_that_are_named(run):
    everything = run("cutline evaluate new.csv --threshold 1 --scan --json")
    assert [spot["where"] for spot in everything.json()["weak_spots"]] == [{"country": "NA"}]
    assert everything.json()["scan"]["skipped"].keys() == {"id", "worse"}
    named = run("cutline compare old.csv new.csv --id id --threshold 1 --scan country")
    assert "of positives where country = NA, up from" in " ".join(named.out.split())
    assert run("cutline evaluate new.csv --scan --scan country").status == 2
