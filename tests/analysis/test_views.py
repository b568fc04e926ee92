"""Every kind of result in every medium."""

import json
import re
import subprocess
import sys

import numpy as np
import pytest
from matplotlib.figure import Figure

from cutline import InputError, Predictions, choose, compare, evaluate
from cutline.render.document import Table
from tests.examples import scored_rows

TRUTH, SCORE = scored_rows(300)
RNG = np.random.default_rng(0)
HOSTILE = ["</script><b>", "$5 to $10_^", "[red]=1+1\x1b[31m", "спам"]
SITE = {"<i>site": RNG.choice(HOSTILE, 300)}
BINARY = Predictions(truth=np.where(TRUTH, *HOSTILE[:2]), score=SCORE, positive=HOSTILE[0])
OTHER = Predictions(truth=BINARY.truth, score=SCORE + RNG.normal(size=300), positive=HOSTILE[0])
CLASSES = Predictions(truth=RNG.choice(HOSTILE, 300), score=RNG.random((300, 4)), classes=HOSTILE)
TAGS = Predictions(truth=RNG.random((300, 4)) < 0.3, score=RNG.random((300, 4)), classes=HOSTILE)

RESULTS = {
    "scores": lambda: evaluate(BINARY, threshold=1, by=SITE, require="recall >= 0.9"),
    "one row": lambda: evaluate(Predictions(truth=[1], score=[np.inf])),
    "labels": lambda: evaluate(Predictions(truth=TRUTH, predicted=SCORE > 9), confidence=None),
    "classes": lambda: evaluate(CLASSES, by=SITE),
    "tags": lambda: evaluate(TAGS),
    "cost": lambda: choose(BINARY, cost_fp=1, cost_fn=RNG.random(300) * 9),
    "refusal": lambda: choose(BINARY, require="recall >= 0.999"),
    "cuts": lambda: choose(TAGS),
    "refused cuts": lambda: choose(TAGS, require="precision >= 0.99"),
    "gate": lambda: compare(BINARY, OTHER, threshold=1, by=SITE, max_drop=0.02),
}


@pytest.mark.parametrize("name", RESULTS)
def test_a_result_shows_in_every_medium(name):
    result = RESULTS[name]()
    text, page = str(result), result.to_html()
    assert max(map(len, text.splitlines())) <= 80
    assert json.loads(result.to_json(), parse_constant=pytest.fail) == result.to_dict()
    for shown in (text, page, result.to_markdown(), result._repr_html_()):
        assert "\x1b" not in shown
    assert not re.search(r"\bnan\b", text)
    assert "<b>" not in page + result._repr_html_()
    ax = Figure().add_subplot()
    assert result.plot(ax=ax) is ax
    assert ax.has_data()


def test_an_unknown_plot_lists_the_known_ones():
    with pytest.raises(InputError, match="pr, thresholds, roc, scores, confusion"):
        evaluate(BINARY).plot("pie")


def test_a_plot_of_probabilities_says_why_scores_have_none():
    with pytest.raises(
        InputError, match=r"needs probabilities, and the scores run from -.*--logits"
    ):
        evaluate(BINARY).plot("calibration")


def test_the_page_for_a_million_rows_is_small():
    truth, score = scored_rows(1_000_000)
    assert len(evaluate(Predictions(truth=truth, score=score)).to_html().encode()) < 1_000_000


def drawn(result, kind):
    return result.plot(kind, ax=Figure().add_subplot())


def legend_of(result, kind):
    return [text.get_text() for text in drawn(result, kind).get_legend().get_texts()]


def test_a_refuted_guarantee_leads_the_headline():
    cut = choose(Predictions(truth=TRUTH, score=SCORE), require="recall >= 0.8")
    document = evaluate(Predictions(truth=TRUTH, score=SCORE - 9), threshold=cut).document()
    assert document.headline.startswith("The cut's promise no longer holds")
    assert document.tone == "bad"


def test_the_verdict_gives_the_change_and_names_the_interval():
    verdict = compare(BINARY, OTHER, threshold=1).verdict
    assert re.search(r"a change of [-+][\d.]+ \(95% interval \S+ to \S+, p [<=] ", verdict)


def test_a_gate_tells_an_undefined_metric_from_too_few_rows():
    by = {"site": np.where(TRUTH | (np.arange(300) % 2 == 0), "mixed", "clean")}
    result = compare(BINARY, BINARY, threshold=[1, 1.001], by=by, metric="recall", max_drop=0.0001)
    headline = result.document().headline
    assert "recall is undefined for site = clean, where no row is positive" in headline
    assert headline.count("clean") == 1


def test_a_failed_gate_stands_out():
    worse = Predictions(truth=BINARY.truth, score=SCORE - 9, positive=HOSTILE[0])
    result = compare(BINARY, worse, threshold=1, by=SITE, metric="recall", max_drop=0.02)
    assert 'class="failing"' in result._repr_html_()
    assert "| **fail** |" in result.to_markdown()
    assert "Fail" in legend_of(result, "slices")


def test_a_gate_leads_with_the_candidate_and_the_slice_that_fail():
    site = np.r_[np.zeros(3000, int), np.arange(177) // 3 + 1]
    broken = {"good": site < 0, "bad": (np.arange(3177) % 3 == 0) & (site > 0)}
    broken["bad"][:400] = True
    models = [
        Predictions(truth=site >= 0, predicted=~wrong, name=f"experiments/fraud/{name}/scores.csv")
        for name, wrong in ({"old": site < 0} | broken).items()
    ]
    document = compare(*models, by={"site": site}, metric="recall", max_drop=0.02).document()
    assert document.headline.startswith("The gate fails: with bad, recall dropped")
    _, overall, slices, *_ = (block for block in document.blocks if isinstance(block, Table))
    assert overall.title == "bad against old"
    assert [row[slices.header.index("Gate")] for row in slices.rows[:2]] == ["fail", "inconclusive"]
    assert (slices.rows[0][0], len(slices.rows) + len(slices.more.rows)) == ("0", 60)


def test_weights_are_named_in_a_budget():
    rows = Predictions(truth=TRUTH, score=SCORE, weight=1 + np.arange(300) % 5)
    assert "at most 50 rows flagged by weight" in choose(rows, budget=50).document().headline


def test_multilabel_cuts_are_marked_and_refusals_name_the_labels():
    assert "At its threshold" in legend_of(RESULTS["cuts"](), "pr")
    refused = RESULTS["refused cuts"]()
    assert "At its threshold" not in legend_of(refused, "pr")
    assert refused.document().headline.startswith("No threshold for the labels ")


def test_a_matrix_that_fits_is_printed_in_natural_order():
    names = [f"c{index}" for index in range(1, 13)]
    report = evaluate(Predictions(truth=[*names, "c2"], predicted=[*names, "c10"]))
    matrix = report.document().blocks[0]
    assert matrix.labels == names
    assert matrix.cells[1][9] == "1"
    assert [tick.get_text() for tick in drawn(report, "confusion").get_yticklabels()] == names
    long = [f"class_{name}" for name in names]
    assert "Confusion matrix" not in str(evaluate(Predictions(truth=long, predicted=long)))


def test_two_long_class_names_stay_level():
    assert drawn(evaluate(BINARY), "confusion").get_xticklabels()[0].get_rotation() == 0


def test_printing_loads_no_library_for_charts_or_pages():
    code = (
        "import sys, cutline; rows = cutline.Predictions(truth=[0, 1], score=[0.1, 0.9]);"
        "print(cutline.choose(rows), cutline.compare(rows, rows), *sys.modules)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"matplotlib", "jinja2"} & set(loaded)
