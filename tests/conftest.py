"""Fixtures that more than one folder of tests needs."""

import shutil

import pytest

_BROWSERS = ("chromium", "chromium-browser", "google-chrome", "chrome")
_OFFLINE = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-gpu",
    "--disable-quic",
    "--disable-sync",
    "--no-first-run",
]


@pytest.fixture(scope="module")
def browser():
    """The Chromium on PATH. Per module, as Playwright's event loop would get in Dask's way."""
    executable = next(filter(None, map(shutil.which, _BROWSERS)), None)
    if executable is None:
        pytest.skip("No Chromium on PATH, so the HTML page was not tested in a browser.")
    playwright = pytest.importorskip("playwright.sync_api")
    with playwright.sync_playwright() as driver:
        chromium = driver.chromium.launch(executable_path=executable, args=_OFFLINE)
        yield chromium
        chromium.close()


@pytest.fixture
def open_page(browser, tmp_path):
    """A function from HTML to a Playwright page. Its keywords go to `Browser.new_page`.

    The test fails if a page logs an error or asks for anything but its own file.
    """
    pages, problems = [], []

    def open_html(html, **options):
        path = tmp_path / f"page{len(pages)}.html"
        path.write_text(html, encoding="utf-8")
        page = browser.new_page(offline=True, **options)
        pages.append(page)
        page.on("pageerror", lambda error: problems.append(error))
        page.on("console", lambda line: line.type == "error" and problems.append(line.text))
        page.on("request", lambda sent: sent.url != path.as_uri() and problems.append(sent.url))
        page.goto(path.as_uri())
        return page

    yield open_html
    for page in pages:
        page.close()
    assert not problems
