import base64
import re
import shutil

import pytest
from playwright.sync_api import sync_playwright
from smartcart.catalog import compare
from smartcart.catalog.figures import figures
from smartcart.catalog.report import write_report
from smartcart.data import make_catalog

HOSTILE = {
    "Electronics": "<script>f()</script>",
    "Grocery": r"$5 \bad{ $10",
    "Apparel": "_服\x1b[31m",
}


@pytest.fixture(scope="module")
def comparison():
    table = make_catalog(400).replace(HOSTILE).rename(columns={"price": "price <img src=x> $^$"})
    return compare(table, effort="fast")


@pytest.fixture(scope="module")
def page(tmp_path_factory, comparison):
    path = tmp_path_factory.mktemp("report") / "page.html"
    write_report(comparison, path)
    return path


def test_the_figures_are_available_from_python(comparison):
    assert list(figures(comparison)) == [
        "class_balance",
        "scatter",
        "regions",
        "losses",
        "confusion",
        "calibration",
        "coverage",
    ]


def test_labels_stay_text_in_the_plots(page):
    balance, scatter = (
        base64.b64decode(data).decode()
        for data in re.findall(r'base64,([^"]+)', page.read_text("utf-8"))[:2]
    )
    for drawing in balance, scatter:
        assert r"$5 \bad{ $10" in drawing
        assert r"_服\x1b[31m" in drawing
        assert "&lt;script&gt;" in drawing


@pytest.mark.parametrize("width", [400, 1200])
def test_the_page_in_a_browser(page, comparison, width):
    chromium = shutil.which("chromium") or shutil.which("google-chrome")
    if chromium is None:
        pytest.skip("chromium is not on the PATH")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=chromium, args=["--disable-background-networking"]
        )
        tab, requests = browser.new_page(viewport={"width": width, "height": 800}), []
        tab.on("request", lambda request: requests.append(request.url))
        tab.goto(page.as_uri())
        assert tab.inner_text("h1") == comparison.headline
        assert HOSTILE["Electronics"] in tab.inner_text("body")
        assert tab.locator("script").count() == 0
        assert (
            tab.evaluate("[...document.images].map(image => image.naturalWidth > 0)") == [True] * 7
        )
        assert tab.evaluate("document.documentElement.scrollWidth") <= width
        assert [url for url in requests if not url.startswith("data:")] == [page.as_uri()]
