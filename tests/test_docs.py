"""Every example in the manual, and in the commands' help, runs."""

import re
import runpy
import shlex
import sys
from importlib.util import find_spec
from pathlib import Path

import matplotlib as mpl
import numpy as np
import pandas as pd
import pytest

from cutline.cli import main
from cutline.cli.commands import app
from cutline.formulas.registry import METRICS
from tests.examples import scored_rows

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Run a command line in a folder with the files that the examples name."""
    monkeypatch.chdir(tmp_path)
    truth, margin = scored_rows(3000, gap=3.5)
    score, rng = 1 / (1 + np.exp(2 - margin)), np.random.default_rng(0)
    rows = pd.DataFrame({"id": range(3000), "label": truth * 1, "score": score, "amount": 40})
    rows = rows.assign(kind=np.where(truth, "spam", "ham"), country=rng.choice(["NA", "SE"], 3000))
    rows = rows.assign(p=score.round(2), old=score.round(1), new=score)
    for name in ("preds.csv", "old.csv", "new.csv"):
        rows.to_csv(name, index=False)
    rows[["id", "score"]].to_csv("scores.csv", index=False)
    rows[["id", "label"]].to_csv("labels.csv", index=False)
    Path("predictions").mkdir()
    rows.to_parquet("predictions/part.parquet")
    Path("pets.csv").write_text("label,cat,dog,p_bird\ncat,.8,.1,.1\ndog,.2,.7,.1\nbird,.1,.1,.8\n")
    Path("tags.csv").write_text("tags,news,sport\nnews|sport,.9,.8\nnews,.7,.1\n,.2,.3\n")

    def run(line):
        monkeypatch.setattr(sys, "argv", shlex.split(line, comments=True))
        capsys.readouterr()
        with pytest.raises(SystemExit) as stop:
            main()
        output = capsys.readouterr()
        assert stop.value.code == 0, (line, output)
        return output.out

    run("cutline choose preds.csv -o cut.json")
    return run


def commands_in(text):
    lines = map(str.strip, text.replace("\\\n", "").splitlines())
    # A scheduler needs a cluster, which tests/sources starts.
    return [line for line in lines if line.startswith("cutline ") and "--scheduler" not in line]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_page_s_examples_and_links(page, run):
    mpl.use("agg")
    text, names = page.read_text(), {}
    if "make_payments.py" in text:
        runpy.run_path(ROOT / "docs/make_payments.py")
    for language, code in re.findall(r"```(\w+)\n(.*?)```", text, re.DOTALL):
        if language == "python" and ("import torch" not in code or find_spec("torch")):
            exec(compile(code, page.name, "exec"), names)
        elif language == "console":
            for session in re.split(r"^\$ ", code, flags=re.MULTILINE)[1:]:
                command, _, shown = session.partition("\n")
                assert shown.rstrip().removesuffix("...") in run(command)
        elif language == "sh":
            for line in commands_in(code):
                run(line)
    for test in [names[name] for name in names if name.startswith("test_")]:
        test()
    for target in re.findall(r"\]\((?!http)([^)#]+)", text):
        assert (page.parent / target).exists()


@pytest.mark.parametrize("command", app.commands)
def test_a_command_s_examples(command, run):
    examples = commands_in(app.commands[command].help)
    assert examples
    for line in examples:
        run(line)


def test_the_reference_lists_every_metric():
    text = (ROOT / "docs/reference.md").read_text()
    for metric in METRICS:
        assert f"| `{metric.name}` | {metric.meaning} | {metric.undefined_when} |" in text
