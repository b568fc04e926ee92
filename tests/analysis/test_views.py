"""Every kind of result in every medium."""

import json
import re

import numpy as np
import pytest
from matplotlib.figure import Figure

import cutline
from cutline import InputError, Predictions, choose, compare, evaluate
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


def test_the_page_for_a_million_rows_is_small():
    truth, score = scored_rows(1_000_000)
    assert len(evaluate(Predictions(truth=truth, score=score)).to_html().encode()) < 1_000_000


def test_the_slider_shows_what_the_library_computes(open_page):
    truth, score = scored_rows(20_000)
    rows = Predictions(truth=truth, score=score)
    page = open_page(cutline.evaluate(rows, threshold=0.75).to_html())
    page.locator("input[type=range]").focus()
    seen = []
    for key in ("Shift", "ArrowRight", "PageDown", "Home", "End"):
        page.keyboard.press(key)
        command = page.locator(".readout code").inner_text()
        seen.append(
            float(re.fullmatch(r"cutline\.evaluate\(predictions, threshold=(.+)\)", command)[1])
        )
        report = evaluate(rows, threshold=seen[-1])
        cells = page.locator(".readout .matrix tbody td").all_inner_texts()
        assert cells == [f"{count:,}" for count in report.matrix.ravel()]
        f1 = page.locator(".readout tr", has_text="F1").inner_text().split()
        numbers = [float(word) for word in f1[1:] if word != "to"]
        assert numbers == pytest.approx(
            [report["f1"].value, report["f1"].low, report["f1"].high], abs=5e-4
        )
    assert seen[0] == 0.75
    assert len(set(seen)) == 5
