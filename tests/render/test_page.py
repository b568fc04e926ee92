import re
from dataclasses import replace

import numpy as np
import pytest

from cutline.render import charts
from cutline.render.document import Document, Matrix, More, Table
from cutline.render.page import to_fragment, to_page
from cutline.render.text import printable
from tests.render.samples import (
    DOCUMENT,
    HOSTILE,
    document_of,
    hostile_charts,
    make_matrix,
    make_slider,
    make_sweep,
    sweep_charts,
)

SWEEP = make_sweep(rows=4000)
SLIDER = make_slider(SWEEP, stride=10, positive="spam", negative="ham")


@pytest.fixture(scope="module")
def html():
    return to_page(DOCUMENT, sweep_charts(SWEEP), [SLIDER])


def assert_shows(page, slider, stop, number=0):
    readout, threshold = page.locator(".readout").nth(number), str(slider.thresholds[stop])
    tp, fp, fn, tn = (f"{cell[stop]:,}" for cell in slider.counts)
    assert readout.locator(".matrix tbody td").all_inner_texts() == [tn, fp, fn, tp]
    rows = readout.locator("table:not(.matrix) tbody tr").all_inner_texts()
    assert rows == [f"{x}\t{y[stop]}\t{z[stop]}" for x, (y, z) in slider.metrics.items()]
    assert readout.locator("code").inner_text().endswith(f" --threshold {threshold}")
    assert page.locator(".slider strong").nth(number).inner_text() == threshold


def ring_centres(page):
    boxes = [ring.bounding_box() for ring in page.locator(".marker circle").all()]
    top = page.locator(".charts").bounding_box()["y"]
    return [(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2 - top) for box in boxes]


def test_the_page_is_small_and_always_the_same(html):
    assert len(html.encode()) < 500_000
    assert html == to_page(DOCUMENT, sweep_charts(SWEEP), [SLIDER])


def test_ids_are_unique_and_every_reference_is_to_one(html):
    ids = re.findall(r' id="([^"]+)"', html)
    assert len(ids) == len(set(ids))
    assert set(re.findall(r'(?:url\(|href=")#([\w-]+)', html)) <= set(ids)


def test_a_slider_replaces_the_matrix_chart():
    matrix = [make_matrix(["ham", "spam"])]
    assert "<svg" in to_page(DOCUMENT, matrix)
    assert "<svg" not in to_page(DOCUMENT, matrix, [SLIDER])


def test_the_fragment_is_escaped_and_styles_only_itself():
    fragment = to_fragment(document_of("<b>\x1b"))
    assert fragment.count(r"&lt;b&gt;\x1b") == 11
    assert all(rule.startswith(".cutline") for rule in re.findall(r"^.*\{", fragment, re.MULTILINE))


def test_it_reads_without_a_script(open_page, html):
    page = open_page(html, java_script_enabled=False)
    assert page.locator("h1").inner_text() == DOCUMENT.headline
    assert_shows(page, SLIDER, SLIDER.start)


def test_the_keyboard_moves_the_slider(open_page, html):
    page = open_page(html)
    start = SLIDER.start
    for key, index in [("ArrowRight", start - 1), ("Home", -1), ("End", 0), ("ArrowLeft", 1)]:
        page.get_by_role("slider", name="Threshold").press(key)
        assert_shows(page, SLIDER, index)
    page.get_by_role("button", name="Reset").click()
    assert_shows(page, SLIDER, start)


def test_the_mouse_moves_the_slider_and_every_ring(open_page, html):
    page = open_page(html)
    before, slider = ring_centres(page), page.get_by_role("slider")
    slider.drag_to(slider, target_position={"x": 150, "y": 16})
    index = -1 - int(slider.input_value())
    assert SLIDER.thresholds[index] < SLIDER.thresholds[SLIDER.start]
    assert_shows(page, SLIDER, index)
    assert len(before) == 6
    assert all(old != new for old, new in zip(before, ring_centres(page), strict=True))


def test_a_ring_lands_where_matplotlib_draws_that_threshold(open_page):
    # Started elsewhere, so that it is the script that brings the ring to the cut's dot.
    slider = replace(SLIDER, start=SLIDER.start + 3)
    page = open_page(to_page(DOCUMENT, [charts.PrecisionRecallChart([SWEEP])], [slider]))
    for _ in range(3):
        page.get_by_role("slider").press("ArrowRight")
    dot = page.locator('use[style*="fill: var(--ink); stroke: var(--paper)"]').first
    place = re.findall(r"[\d.]+", page.locator(".marker").get_attribute("transform"))
    expected = [float(dot.get_attribute(axis)) for axis in "xy"]
    assert list(map(float, place)) == pytest.approx(expected, abs=0.1)


def test_an_undefined_value_has_no_ring(open_page):
    tp, fp = (np.append(0, cell[1:]) for cell in SLIDER.counts[:2])
    slider = replace(SLIDER, counts=SLIDER.counts._replace(tp=tp, fp=fp))
    page = open_page(to_page(DOCUMENT, [charts.PrecisionRecallChart([SWEEP])], [slider]))
    assert page.locator(".marker circle").is_visible()
    page.get_by_role("slider").press("End")
    assert page.locator(".marker circle").is_hidden()


def test_each_model_has_its_own_slider(open_page):
    sweeps = [make_sweep("</script>", separation=1), make_sweep("\x1b[31m<b>")]
    old, new = sliders = [make_slider(sweep) for sweep in sweeps]
    page = open_page(to_page(DOCUMENT, [charts.RocChart(sweeps)], sliders))
    before = ring_centres(page)
    page.get_by_role("slider").nth(1).press("End")
    assert_shows(page, old, old.start, number=0)
    assert_shows(page, new, 0, number=1)
    assert [a == b for a, b in zip(before, ring_centres(page), strict=True)] == [True, False]


def test_hostile_text_stays_text(open_page):
    text = " ".join(HOSTILE)
    page = open_page(to_page(document_of(text), hostile_charts()))
    assert page.title() == printable(text)
    assert page.locator("main").inner_text().count(printable(text)) == 11
    assert set(map(printable, HOSTILE)) <= set(page.locator("svg text").all_text_contents())
    assert page.locator("script").count() == 1
    page.locator("[data-cells]").hover(position={"x": 5, "y": 5})
    assert page.locator(".tip").inner_text().startswith("Actual </script>, predicted </script>")


def test_a_phone_does_not_scroll_sideways(open_page, html):
    wide = to_page(document_of("x" * 200), [make_matrix(list("abcdefghijklmnop"))])
    for source in (html, wide):
        page = open_page(source, viewport={"width": 360, "height": 700})
        assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_charts_follow_dark_mode_but_print_dark_on_white(open_page, html):
    page = open_page(html, color_scheme="dark")
    title = page.locator("svg text", has_text="ROC curve")
    assert title.evaluate("text => getComputedStyle(text).fill") == "rgb(230, 233, 237)"
    page.emulate_media(media="print")
    assert title.evaluate("text => getComputedStyle(text).fill") == "rgb(31, 35, 40)"
    assert page.locator("input:visible").count() == 0


def test_on_a_phone_a_long_name_leaves_room_for_the_numbers(open_page):
    page = open_page(to_page(document_of("x" * 70), []), viewport={"width": 375, "height": 700})
    for block in page.locator(".block").all():
        assert block.evaluate("block => block.scrollWidth <= block.clientWidth")


def test_a_command_breaks_only_between_words(open_page):
    slider = replace(SLIDER, command="cutline " + "--threshold " * 20 + "{}")
    code = open_page(to_page(DOCUMENT, [], [slider])).locator("code")
    heights = code.evaluate("code => [...code.children].map(word => word.offsetHeight)")
    assert max(heights) < 25 < code.bounding_box()["height"] / 2


def long_table(total):
    rows = [
        [f"s{n}", "undefined" if n == 1 else f"{(n * 7 % 12 - 3) * 500:+,}"] for n in range(total)
    ]
    table = Table(
        "", ["Name", "Change"], rows[:3], "lr", more=More(rows[3:], total, "worst", "slices")
    )
    return to_page(Document("", "", [table]), [])


def test_a_table_expands_without_a_script(open_page):
    page = open_page(long_table(12), java_script_enabled=False)
    assert page.locator("tbody tr:visible").count() == 3
    assert "The worst 3 of 12 slices." in page.locator("main").inner_text()
    page.get_by_label("Show all 12").check()
    assert page.locator("tbody tr:visible").count() == 12
    assert "the worst 2,003 of 5,000" in " ".join(long_table(5000).split())


def test_a_table_sorts_all_its_rows_with_undefined_last(open_page):
    page = open_page(long_table(12))

    def sorted_by(heading, column):
        page.get_by_role("button", name=heading).click()
        return page.locator(f"tbody tr:visible td:nth-child({column})").all_inner_texts()

    rising = [f"{n * 500:+,}" for n in range(-3, 9) if n != 4]
    assert sorted_by("Change", 2) == [*rising, "undefined"]
    assert sorted_by("Change", 2) == [*rising[::-1], "undefined"]
    assert sorted_by("Name", 1) == [f"s{n}" for n in range(12)]
    assert sorted_by("Name", 1)[0] == "s11"
    page.get_by_label("Show all 12").uncheck()
    assert page.locator("tbody tr:visible td:first-child").all_inner_texts() == ["s0", "s1", "s2"]


def test_a_large_matrix_shows_the_cell_under_the_pointer(open_page):
    matrix = make_matrix([f"c{n}" for n in range(40)])
    page = open_page(to_page(DOCUMENT, [matrix]))
    box = page.locator("svg image").first.bounding_box()
    for row, column in (0, 0), (39, 39), *np.argwhere(np.triu(matrix.counts, 1))[:2].tolist():
        at = {"x": (column + 0.5) / 40 * box["width"], "y": (row + 0.5) / 40 * box["height"]}
        page.locator("[data-cells]").hover(position=at)
        page.locator("[data-cells]").hover(position=at)  # The first may have scrolled.
        counts = f"{matrix.counts[row, column]} of {matrix.counts[row].sum()}"
        assert page.locator(".tip").inner_text() == f"Actual c{row}, predicted c{column}: {counts}"


def test_a_wide_matrix_prints_whole(open_page):
    labels = [f"customer_support_billing_request_{n}" for n in range(8)]
    document = Document("", "", [Matrix("", labels, [["1,234,567"] * 8] * 8)])
    a4_within_margins = {"width": 680, "height": 1000}
    page = open_page(to_page(document, []), viewport=a4_within_margins)
    page.emulate_media(media="print")
    assert page.evaluate("document.documentElement.scrollWidth") == 680
    overflowing = "cells => cells.filter(cell => cell.scrollWidth > cell.clientWidth).length"
    assert page.locator("td, th").evaluate_all(overflowing) == 0
