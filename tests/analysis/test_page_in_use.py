"""Results as pages, used as their readers would use them."""

from pathlib import Path

import numpy as np
import pytest

from cutline import Predictions, choose, compare, evaluate
from cutline.render.rewriting import for_any_reader
from cutline.summaries.outline import outline
from cutline.summaries.ranking import Ranking
from cutline.summaries.tally import Tally
from tests.examples import counts_of, scored_rows

TRUTH, SCORE = scored_rows(300)
ROWS = Predictions(truth=TRUTH, score=SCORE)


def go_to(page, kind, typed):
    """The threshold that the page then shows."""
    box = page.locator(f"[data-seek={kind}]")
    box.fill(str(typed))
    box.press("Enter")
    return float(page.locator(".slider strong").inner_text())


def shown_counts(page):
    cells = page.locator(".readout .matrix tbody td").all_inner_texts()
    tn, fp, fn, tp = (int(cell.replace(",", "")) for cell in cells)
    return tp, fp, fn, tn


def text_of(page):
    return page.locator("main").inner_text()


def best_at(truth, score, target, weight=1):
    """The lowest score with that precision, and the highest with that recall."""
    order = np.argsort(-score)
    tp, flagged = (np.cumsum((side * weight)[order]) for side in (truth, np.ones(len(truth))))
    precise, found = tp / flagged >= target - 1e-12, tp / tp[-1] >= target - 1e-12
    return score[order][precise][-1], score[order][found][0]


def test_the_slider_shows_what_the_library_computes(open_page):
    truth, score = scored_rows(20_000)
    rows = Predictions(truth=truth, score=score)
    page, seen = open_page(evaluate(rows, threshold=0.75).to_html()), []
    for key in ("Shift", "ArrowRight", "PageDown", "Home", "End"):
        page.get_by_role("slider").press(key)
        seen.append(float(page.locator(".slider strong").inner_text()))
        report = evaluate(rows, threshold=seen[-1])
        assert shown_counts(page) == report.counts
        f1 = page.locator(".readout tr", has_text="F1").inner_text().split()
        numbers = [float(word) for word in f1[1:] if word != "to"]
        assert numbers == pytest.approx(
            [report["f1"], report["f1"].low, report["f1"].high], abs=5e-4
        )
    assert seen[0] == 0.75
    assert len(set(seen)) == 5


@pytest.mark.parametrize("cost_fn", [5, np.linspace(1, 9, 300)])
def test_the_slider_shows_the_total_cost(open_page, cost_fn):
    page = open_page(choose(ROWS, cost_fp=2, cost_fn=cost_fn).to_html())
    assert page.locator("figure").first.locator(".marker circle").is_visible()
    flagged = go_to(page, "threshold", 1.5) <= SCORE
    cost = np.where(TRUTH, cost_fn * ~flagged, 2 * flagged).sum()
    shown = page.locator(".readout tr", has_text="Total cost").locator("td").first.inner_text()
    assert float(shown.replace(",", "")) == pytest.approx(cost, rel=1e-3)


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_a_typed_threshold_flags_what_it_would_in_the_library(open_page, dtype):
    score = SCORE.round(1).astype(dtype)
    page = open_page(evaluate(Predictions(truth=TRUTH, score=score), threshold=1).to_html())
    assert "skips" not in text_of(page)
    for typed in (0.7, "0,9", 0.71, -0.3, -99, 99):
        threshold = go_to(page, "threshold", typed)
        assert threshold == float(str(typed).replace(",", "."))
        assert shown_counts(page) == counts_of(TRUTH, score >= threshold)
    for kind, typed, remark in (
        ("threshold", "high", "Type a number"),
        ("recall", 90, "Type a target"),
    ):
        assert go_to(page, kind, typed) > SCORE.max()
        assert remark in text_of(page)


def test_a_large_page_is_exact_at_round_targets_and_says_where_it_is_not(open_page):
    truth, score = scored_rows(200_000)
    page = open_page(evaluate(Predictions(truth=truth, score=score), threshold=1).to_html())
    assert "the slider skips some" in text_of(page)
    for kind, lowest in zip(("precision", "recall"), best_at(truth, score, 0.9), strict=True):
        threshold = go_to(page, kind, "90%")
        assert shown_counts(page) == counts_of(truth, score >= lowest)
        assert np.array_equal(score >= threshold, score >= lowest)
        assert "of those that this page holds" not in text_of(page)
    page.get_by_role("slider").press("ArrowRight")
    assert "Recall\t0.89" in page.locator(".readout").inner_text()
    go_to(page, "precision", 0.905)
    assert "of those that this page holds" in text_of(page)
    assert go_to(page, "threshold", 0.37) == 0.37
    nearest = go_to(page, "threshold", 1.23456)
    assert "does not hold 1.23456" in text_of(page)
    assert nearest == pytest.approx(1.23456, abs=0.01)
    assert shown_counts(page) == counts_of(truth, score >= nearest)


@pytest.mark.parametrize("seed", range(4))
def test_an_outline_has_every_round_target(seed):
    truth, score = scored_rows(100_000, seed)
    weight = np.random.default_rng(seed).random(len(truth)) if seed % 2 else None
    kept = outline(Ranking.of(Tally.of(truth, score, weight))).tally.score
    for target in (0.5, 0.57, 0.8, 0.9, 0.95):
        assert np.isin(best_at(truth, score, target, 1 if weight is None else weight), kept).all()


def test_beside_labels_the_slider_opens_at_their_matrix_or_says_otherwise(open_page):
    page = open_page(evaluate(Predictions(truth=TRUTH, score=SCORE, predicted=SCORE > 2)).to_html())
    assert shown_counts(page) == counts_of(TRUTH, SCORE > 2)
    assert "gives the same matrix" in text_of(page)
    other = evaluate(Predictions(truth=TRUTH, score=SCORE, predicted=TRUTH)).to_html()
    assert "No stop of the slider gives their matrix" in other


def test_charts_that_do_not_follow_the_slider_name_their_thresholds(open_page):
    models = [Predictions(truth=TRUTH, score=SCORE, name=name) for name in ("old", "new")]
    result = compare(*models, threshold=[1, 1.5], by={"site": np.arange(300) % 3})
    page = open_page(result.to_html(), viewport={"width": 360, "height": 700})
    assert page.locator(".still h2").inner_text() == "Charts with old at 1, new at 1.5"
    assert [page.locator(f".{x} figure").count() for x in ("explorer", "still")] == [2, 2]
    assert page.locator(".explorer figure:has(.marker)").count() == 2
    assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_the_slider_disowns_a_rule_that_is_not_one_threshold():
    band = choose(ROWS, require=["precision >= 0.9", "recall >= 0.9"], review=True, confidence=None)
    for result in band, evaluate(ROWS, threshold=band):
        assert "which the slider cannot show" in result.to_html(kinds="pr")


def test_a_phone_shows_the_answer_and_its_cautions_first_and_every_column(open_page):
    by = {"country": np.arange(300) % 12}
    report = evaluate(Predictions(truth=TRUTH, score=-SCORE), threshold=-1, by=by)
    page = open_page(report.to_html(kinds="slices"), viewport={"width": 360, "height": 640})
    assert page.locator(".note", has_text="worse than chance").bounding_box()["y"] < 400
    hidden = "blocks => blocks.map(block => block.scrollWidth - block.clientWidth)"
    assert not any(page.locator(".block").evaluate_all(hidden))


def test_a_page_has_no_folder_of_its_author_and_no_python(tmp_path):
    files = [tmp_path / run / "scores.csv" for run in ("old", "new")]
    for file in files:
        file.parent.mkdir()
        np.savetxt(file, np.c_[TRUTH, SCORE], "%g", ",", header="truth,score", comments="")
    result = compare(*map(Predictions, files), threshold=1)
    page = result.to_html(command=f"cutline evaluate {files[0]} --threshold {{}}")
    assert "id= (--id)" in str(result).replace("\n      ", " ")
    assert f"<span>{Path('old', 'scores.csv')}</span>" in page
    assert not any(text in page for text in (tmp_path.name, "id= ", "cutline.evaluate"))


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("/home/ann/parts: 9 rows", "parts: 9 rows"),
        ("'/home/ann/parts/*.csv'", "'*.csv'"),
        ("page = /home/index", "page = /home/index"),
        ("backup/home/ann/parts", "backup/home/ann/parts"),
    ],
)
def test_only_the_way_to_the_inputs_is_hidden(text, shown):
    assert for_any_reader([Path(f"/home/ann/parts/{n}.csv") for n in (1, 2)])(text) == shown
