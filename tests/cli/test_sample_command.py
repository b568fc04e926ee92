from pathlib import Path

import pandas as pd
import pytest


def test_from_scores_to_a_comparison_by_the_command_that_it_names(run):
    line = "cutline sample old.csv --score score --score worse --size 300 --threshold 2 -o rows.csv"
    drawn = run(f"{line} --show label")
    assert drawn.status == 0
    assert "the difference in F1 at 2" in drawn.out
    command = drawn.err.partition("then run: ")[2]
    assert "No row has a label yet" in run(command).err

    sheet = pd.read_csv("rows.csv")
    sheet.assign(label=sheet["source_label"]).to_csv("rows.csv", index=False)
    found = run(f"{command} --json").json()["differences"]["f1"]
    whole = run("cutline compare old.csv --score score --score worse --threshold 2 --json").json()
    assert found["low"] < whole["differences"]["f1"]["value"] < found["high"] < 0

    labelled = Path("rows.csv").read_bytes()
    assert run(line).status == 2
    assert Path("rows.csv").read_bytes() == labelled


@pytest.mark.parametrize("output", ["scores.csv", "truth.csv", "rows.parquet", "none/rows.csv"])
def test_an_output_that_could_cost_data_is_refused(run, output):
    before = {path: path.read_bytes() for path in Path().iterdir()}
    assert run(f"cutline sample scores.csv --size 50 -o {output}").status == 2
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_a_sample_drawn_elsewhere(run):
    Path("audit.csv").write_text(
        "label,pred,h,n\n1,1,a,10\n0,1,a,10\n0,0,b,90\n0,0,b,90\n1,0,b,90\n"
    )
    found = run("cutline evaluate audit.csv --stratum h --stratum-rows n --json").json()
    assert found["counts"] == {"tp": 5, "fp": 5, "fn": 30, "tn": 60}
