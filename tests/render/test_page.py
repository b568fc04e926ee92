import re
from dataclasses import replace

import pytest

from cutline.render import charts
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


def assert_shows(page, stop, slider=0):
    readout = page.locator(".readout").nth(slider)
    tp, fp, fn, tn = (f"{count:,}" for count in stop.counts)
    assert readout.locator(".matrix tbody td").all_inner_texts() == [tn, fp, fn, tp]
    rows = readout.locator("table:not(.matrix) tbody tr").all_inner_texts()
    assert rows == ["\t".join((title, *texts)) for title, texts in stop.metrics.items()]
    assert readout.locator("code").inner_text().endswith(f" --threshold {stop.text}")
    assert page.locator(".slider strong").nth(slider).inner_text() == stop.text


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
    assert_shows(page, SLIDER.stops[SLIDER.start])


def test_the_keyboard_moves_the_slider(open_page, html):
    page = open_page(html)
    stops, start = SLIDER.stops, SLIDER.start
    for key, index in [("ArrowRight", start - 1), ("Home", -1), ("End", 0), ("ArrowLeft", 1)]:
        page.get_by_role("slider", name="Threshold").press(key)
        assert_shows(page, stops[index])
    page.get_by_role("button", name="Reset").click()
    assert_shows(page, stops[start])


def test_the_mouse_moves_the_slider_and_every_ring(open_page, html):
    page = open_page(html)
    before, slider = ring_centres(page), page.get_by_role("slider")
    slider.drag_to(slider, target_position={"x": 150, "y": 16})
    index = -1 - int(slider.input_value())
    assert SLIDER.stops[index].threshold < SLIDER.stops[SLIDER.start].threshold
    assert_shows(page, SLIDER.stops[index])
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
    nothing = SLIDER.stops[0].counts._replace(tp=0, fp=0)
    stops = [*SLIDER.stops, replace(SLIDER.stops[0], threshold=float("inf"), counts=nothing)]
    chart = charts.PrecisionRecallChart([SWEEP])
    page = open_page(to_page(DOCUMENT, [chart], [replace(SLIDER, stops=stops)]))
    assert page.locator(".marker circle").is_visible()
    page.get_by_role("slider").press("End")
    assert page.locator(".marker circle").is_hidden()


def test_each_model_has_its_own_slider(open_page):
    sweeps = [make_sweep("</script>", separation=1), make_sweep("\x1b[31m<b>")]
    old, new = sliders = [make_slider(sweep) for sweep in sweeps]
    page = open_page(to_page(DOCUMENT, [charts.RocChart(sweeps)], sliders))
    before = ring_centres(page)
    page.get_by_role("slider").nth(1).press("End")
    assert_shows(page, old.stops[old.start], slider=0)
    assert_shows(page, new.stops[0], slider=1)
    assert [a == b for a, b in zip(before, ring_centres(page), strict=True)] == [True, False]


def test_hostile_text_stays_text(open_page):
    text = " ".join(HOSTILE)
    page = open_page(to_page(document_of(text), hostile_charts()))
    assert page.title() == printable(text)
    assert page.locator("main").inner_text().count(printable(text)) == 11
    assert set(map(printable, HOSTILE)) <= set(page.locator("svg text").all_text_contents())
    assert page.locator("script").count() == 0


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
    assert page.locator("input").is_hidden()


def test_on_a_phone_a_long_name_leaves_room_for_the_numbers(open_page):
    page = open_page(to_page(document_of("x" * 70), []), viewport={"width": 375, "height": 700})
    for block in page.locator(".block").all():
        assert block.evaluate("block => block.scrollWidth <= block.clientWidth")


def test_a_command_breaks_only_between_words(open_page):
    slider = replace(SLIDER, command="cutline " + "--threshold " * 20 + "{}")
    code = open_page(to_page(DOCUMENT, [], [slider])).locator("code")
    heights = code.evaluate("code => [...code.children].map(word => word.offsetHeight)")
    assert max(heights) < 25 < code.bounding_box()["height"] / 2
