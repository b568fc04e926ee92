import re
import subprocess
import sys

import pytest

from cutline.render.document import Document, Table
from cutline.render.terminal import to_text
from cutline.render.text import cell_width, count_text, printable, shorten
from tests.render.samples import DOCUMENT, HOSTILE, document_of


def table_lines(*args, width=80, **options):
    return to_text(Document("", "", [Table("", *args, **options)]), width=width).splitlines()


def test_layout():
    assert to_text(DOCUMENT).splitlines() == [
        "preds.csv: 450 rows, 10.0% positive",
        "",
        "At threshold 0, precision is 0.947 and recall is 0.800.",
        "",
        "Confusion matrix",
        "          Predicted",
        "  Actual  ham  spam",
        "  ham     403     2",
        "  spam      9    36",
        "",
        "Metrics",
        "  Metric     Value  95% interval    Meaning",
        "  Precision  0.947  0.823 to 0.994  flagged rows that are positive",
        "  Recall     0.800  0.654 to 0.904  positives that are flagged",
        "  Exact intervals",
        "",
        "Always answering ham would be right 90.0% of the time.",
        "",
        "Note: There are few positives.",
    ]


def test_notes_can_be_left_out():
    assert "Note" not in to_text(DOCUMENT, notes=False)


def test_colour_adds_only_escape_codes():
    coloured = to_text(DOCUMENT, color=True)
    assert "\x1b[1;32mAt threshold" in coloured
    assert re.sub(r"\x1b\[[\d;]*m", "", coloured) == to_text(DOCUMENT)


@pytest.mark.parametrize("width", [30, 45, 60])
def test_a_narrow_terminal_loses_asides_and_no_number(width):
    text = to_text(DOCUMENT, width=width)
    assert all(len(line) <= width and line == line.rstrip() for line in text.splitlines())
    assert "Meaning" not in text
    assert "0.947" in text
    assert "0.823 to 0.994" in text


def test_a_long_title_wraps_before_the_asides_go():
    rows = [["Recall at a specificity of 0.995", "0.390", "positives that are flagged"]]
    table = Table("", ["Metric", "Value", ""], rows, "lrl", asides=1)
    assert to_text(Document("", "", [table]), width=56).splitlines()[1:] == [
        "  Recall at a          0.390  positives that are flagged",
        "  specificity of",
        "  0.995",
    ]


def test_columns_that_do_not_fit_go_on_under_the_same_names():
    lines = table_lines(["Class", "a", "b"], [["cat", "1" * 10, "2" * 10]], "lrr", width=20)
    assert [line.split() for line in lines] == [
        ["Class", "a"],
        ["cat", "1" * 10],
        [],
        ["Class", "b"],
        ["cat", "2" * 10],
    ]


def test_a_long_name_wraps_in_its_column():
    lines = table_lines(["Slice", "Rows"], [["x" * 100, "1,000"]], "lr")
    assert max(map(len, lines)) == 80
    assert "".join(lines).count("x") == 100


def test_wide_characters_align_and_wrap():
    lines = table_lines(["Slice", "Rows"], [[name, "1"] for name in HOSTILE], "lr")
    assert len(set(map(cell_width, lines))) == 1
    assert to_text(Document("", "中" * 50, [])).splitlines() == ["中" * 40, "中" * 10]


@pytest.mark.parametrize("text", HOSTILE)
def test_hostile_text_stays_text(text):
    shown = to_text(document_of(text))
    assert "\x1b" not in shown
    assert shown.count(printable(text)) == 11


def test_printable_spells_out_only_what_would_act():
    assert printable("a\x1b[2J\r\n\x9b\u202e\udcff") == r"a\x1b[2J\r\n\x9b\u202e\udcff"
    assert printable("C:\\data 中文\u3000é 👩\u200d🔬") == "C:\\data 中文\u3000é 👩\u200d🔬"


def test_shorten_keeps_both_ends():
    assert shorten("models/run_0001/a.csv", 12) == "models…a.csv"
    assert cell_width(shorten("中" * 30, 12)) <= 12


def test_count_text():
    assert list(map(count_text, [0, 36, 1234567, 2.5, 0.004])) == [
        "0",
        "36",
        "1,234,567",
        "2.5",
        "0.004",
    ]


def test_importing_the_renderers_loads_nothing_heavy():
    code = (
        "import sys; from cutline.render import markdown, page, plots, spreadsheet, terminal;"
        "assert not {'duckdb', 'jinja2', 'matplotlib', 'rich'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
