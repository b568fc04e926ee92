import itertools
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import matplotlib
import numpy as np
import pytest
from matplotlib.figure import Figure
from sklearn.metrics import average_precision_score, roc_auc_score

from cutline.errors import InputError
from cutline.formulas.counts import Counts
from cutline.render import charts
from cutline.render.document import Document
from cutline.render.page import to_page
from cutline.render.plots import draw, save_figure
from cutline.render.plots.figure import compose
from cutline.render.plots.lettering import drawable, name_texts
from cutline.render.plots.style import house_style
from tests.render.samples import HOSTILE, hostile_charts, make_matrix, make_sweep, sweep_charts

pytestmark = pytest.mark.filterwarnings("error::UserWarning", "ignore:No installed font")

TRUTH, SCORES = [1, 0, 1, 1, 0, 0], [0.9, 0.9, 0.6, 0.4, 0.4, 0.1]
CUT = charts.Point(0.5, Counts(tp=2, fp=1, fn=1, tn=2), "0.50", (0.1, 0.9), (0.2, 0.8))
TIED = charts.Sweep(*map(np.array, ([0.9, 0.6, 0.4, 0.1], [1, 2, 3, 3], [1, 1, 2, 3])), cut=CUT)


def drawn(chart):
    return draw(chart, Figure().add_subplot())


def legend_of(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


def area_under(line):
    x, y = line.get_path().vertices.T
    return np.trapezoid(y, x)


def laid_out(chart):
    with house_style():
        figure = compose([chart])
        figure.draw_without_rendering()
    return figure.axes[0]


def test_the_curves_enclose_their_areas():
    pr, roc = drawn(charts.PrecisionRecallChart([TIED])), drawn(charts.RocChart([TIED]))
    assert area_under(pr.lines[0]) == pytest.approx(average_precision_score(TRUTH, SCORES))
    assert area_under(roc.lines[0]) == pytest.approx(roc_auc_score(TRUTH, SCORES))


def test_the_pr_curve_marks_the_cut_its_intervals_and_chance():
    ax = drawn(charts.PrecisionRecallChart([TIED]))
    lines = [line.get_xydata().tolist() for line in ax.lines]
    assert [[2 / 3, 2 / 3]] in lines
    assert [[0.2, 2 / 3], [0.8, 2 / 3]] in lines
    assert [[2 / 3, 0.1], [2 / 3, 0.9]] in lines
    assert legend_of(ax) == ["AP undefined", "Threshold 0.50", "Chance 0.5"]


@pytest.mark.parametrize(("threshold", "cost"), [(0.91, 15), (0.7, 11), (0.5, 6), (0.09, 3)])
def test_between_scores_the_line_shows_what_that_threshold_flags(threshold, cost):
    ax = drawn(charts.CostChart(TIED, lambda counts: counts.fp + 5 * counts.fn))
    x, y = ax.lines[0].get_path().vertices[::-1].T
    assert np.interp(threshold, x, y) == cost


def test_each_class_of_scores_sums_to_one():
    bars = drawn(charts.ScoreChart(make_sweep())).patches
    assert [bar.get_data().values.sum() for bar in bars] == pytest.approx([1, 1])


@pytest.mark.parametrize(
    ("thresholds", "tp", "fp"),
    [
        pytest.param([0.5], [3], [7], id="one score"),
        pytest.param([np.inf, 1, -np.inf], [1, 2, 2], [0, 1, 4], id="some infinite"),
        pytest.param([np.inf, -np.inf], [1, 2], [0, 4], id="all infinite"),
        pytest.param([1.7e308, -1.7e308], [0.5, 2.5], [0.0, 0.1], id="huge and weighted"),
        pytest.param([5e-324, 0], [0, 0], [1, 2], id="tiny with no positive"),
        pytest.param(np.float32([3e38, -3e38]), [1, 2], [0, 0], id="float32 with no negative"),
    ],
)
def test_odd_sweeps_draw_without_a_warning(thresholds, tp, fp):
    sweep = charts.Sweep(*map(np.array, (thresholds, tp, fp)))
    figure = Figure()
    for ax, chart in zip(figure.subplots(5), sweep_charts(sweep), strict=True):
        low, high = draw(chart, ax).get_xlim()
        assert -np.inf < low < high < np.inf
    figure.draw_without_rendering()


def test_many_curves_name_only_the_first_few():
    sweeps = [make_sweep(f"c{i}", rows=200 + i) for i in range(50)]
    legend = legend_of(drawn(charts.PrecisionRecallChart(sweeps)))
    assert legend[0] == "c0 (AP 0.812)"
    assert legend[7:] == ["At its threshold", "43 more", "Knee"]


def test_the_matrix_shows_counts_and_shares_of_each_row():
    ax = laid_out(charts.MatrixChart(["a", "b"], np.array([[9999, 1], [0, 0]])))
    assert [text.get_text() for text in ax.texts][:5] == ["9,999", ">99.9%", "1", "<0.1%", "0"]


@pytest.mark.parametrize("classes", [2, 12, 26, 150])
def test_every_class_is_named_and_no_names_collide(classes):
    ax = laid_out(make_matrix([f"class {i}" for i in range(classes)]))
    for labels in (ax.get_xticklabels(), ax.get_yticklabels()):
        boxes = [label.get_window_extent() for label in labels]
        assert len(boxes) == classes
        assert not any(a.overlaps(b) for a, b in itertools.pairwise(boxes))


def test_dots_show_undefined_values_and_guides():
    dots = [charts.Dot("empty", np.nan), *(charts.Dot(str(i), 0.5) for i in range(39))]
    guides = charts.Guide(0), charts.Guide(-0.02, "Allowed drop")
    ax = laid_out(charts.DotChart(dots, "Change", "Recall", *guides))
    assert [text.get_text() for text in ax.texts] == ["undefined"]
    assert ax.get_xlim()[0] < -0.02
    assert legend_of(ax) == ["Allowed drop"]
    assert ax.get_title("left") == "Recall"


@pytest.mark.parametrize("chart", hostile_charts(), ids=lambda chart: type(chart).__name__)
def test_hostile_text_is_not_math_and_stays_on_the_figure(chart):
    ax = laid_out(chart)  # As math, "$5 to $10_^" would not even parse.
    box = ax.get_tightbbox()
    assert all(ax.figure.figure.bbox.contains(*corner) for corner in (box.min, box.max))
    if ax.get_legend():
        assert ax.get_legend().get_window_extent().y1 < ax.xaxis.label.get_window_extent().y0
    else:
        assert [label.get_text() for label in ax.get_yticklabels()] == list(map(drawable, HOSTILE))


@pytest.mark.parametrize(
    ("name", "start"), [("a.PNG", b"\x89PNG"), ("a.svg", b"<?xml"), ("a.pdf", b"%PDF")]
)
def test_saving_neither_reads_nor_changes_the_users_settings(tmp_path, name, start):
    path, chart = tmp_path / name, hostile_charts()[1]
    save_figure([chart], path)
    first = path.read_bytes()
    with matplotlib.rc_context({"font.size": 30, "text.usetex": True}):
        before = matplotlib.rcParams.copy()
        save_figure([chart], path)
        assert matplotlib.rcParams.copy() == before
    assert first.startswith(start)
    assert path.read_bytes() == first


def test_long_names_that_differ_in_the_middle_stay_apart():
    names = [f"experiments/fraud_model/{run}/eval/predictions.csv" for run in ("wide", "deep")]
    first, second = legend_of(drawn(charts.RocChart([*map(make_sweep, names)])))[:2]
    assert ("wide" in first, "deep" in second) == (True, True)
    tangled = [f"{'x' * 40}{a}{'y' * 40}{b}{'z' * 40}" for a in "01" for b in "01"]
    assert len(set(name_texts(tangled))) == 4


def test_long_titles_and_labels_are_not_clipped():
    text = "Recall at a precision of 0.9 by CUSTOMER_SEGMENT_AND_REGION, the worst 40 of 1,000"
    dots = [charts.Dot(f"{n} {text}", 0.5, 0.4, 0.6) for n in range(3)]
    line = charts.Line(text, np.arange(2), np.arange(2))
    for chart in (
        charts.DotChart(dots, text, text, charts.Guide(0.5, "All rows")),
        charts.LineChart([line], [], text, text, text),
        charts.RocChart([replace(make_sweep(text), roc_auc_interval=(0.9, 0.95))] * 3, text),
    ):
        ax = laid_out(chart)
        for box in (ax.get_tightbbox(), ax.xaxis.label.get_window_extent()):
            assert all(ax.figure.figure.bbox.contains(*corner) for corner in (box.min, box.max))


def test_a_character_in_no_font_is_spelled_out_except_in_svg(tmp_path):
    chart = make_matrix(["\U0003134a", "b"])  # A Chinese character too new for fonts.
    with pytest.warns(UserWarning, match="No installed font"):
        assert drawn(chart).get_yticklabels()[0].get_text().replace("\n", "") == r"\U0003134a"
    save_figure([chart], tmp_path / "a.svg")
    assert "\U0003134a</text>" in (tmp_path / "a.svg").read_text(encoding="utf-8")


def test_only_drawing_without_axes_needs_pyplot(tmp_path):
    code = """
import sys
from cutline.render.plots import draw, save_figure
from tests.render.samples import make_matrix
save_figure([make_matrix("ab")] * 4 + [make_matrix("abcdefghijkl")], sys.argv[1])
assert "matplotlib.pyplot" not in sys.modules
import matplotlib
matplotlib.use("agg")
assert draw(make_matrix("ab")).figure is matplotlib.pyplot.gcf()
"""
    root = Path(__file__).parents[2]
    subprocess.run([sys.executable, "-c", code, tmp_path / "a.svg"], check=True, cwd=root)


def test_an_unknown_ending_is_refused():
    with pytest.raises(InputError, match=r"'a\.jpg'.*\.png or \.svg or \.pdf"):
        save_figure([], "a.jpg")


def test_threads_draw_the_same_bytes_and_leave_the_settings_alone(tmp_path):
    def drawn(number):
        charts, path = [make_matrix("abc")], tmp_path / f"{number}.svg"
        save_figure(charts, path)
        return path.read_bytes(), to_page(Document("Title", "Headline", []), charts)

    alone, settings = drawn(0), dict(dict.items(matplotlib.rcParams))
    with ThreadPoolExecutor(3) as pool:
        assert set(pool.map(drawn, range(6))) == {alone}
    assert dict(dict.items(matplotlib.rcParams)) == settings
