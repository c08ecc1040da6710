"""The report in headless Chromium."""

import pytest

from recommender import Client
from recommender.settings import Settings
from tests.product.markets import crowd, rows
from tests.report.pages import cliques, sites

HOSTILE = [
    "<script>alert(1)</script>",
    "</script><img src=x onerror=alert(2)>",
    "<!--<script>",
    "=1+1",
    "$x^$",
    '\'; drop table "x" &amp; {{ 7 * 7 }}',
    "w" * 280,
]
NAME = '"><svg onload=alert(3)></title>'
TEAS = {f"shop{size}": ["tea", *(f"thé {n}" for n in range(size))] for size in range(13)}


@pytest.fixture(scope="module")
def reports(tmp_path_factory):
    folder = tmp_path_factory.mktemp("reports")
    with Client(f"sqlite:///{folder}/test.db", settings=Settings()) as client:
        client.load_purchases(rows(crowd(20, [*HOSTILE, "base"]) | {NAME: ["base", "=1+1"]} | TEAS))
        client.load_ideas([{"term": f"thé {n}", "volume": 3**n, "cpc": 0.5} for n in range(9)])
        client.load_events(cliques(sites("a"), sites("b")))
        client.load_sites(
            [
                {"site": site, "topic": text, "title": text}
                for site, text in zip(sites("a"), HOSTILE, strict=False)
            ]
        )
        client.recompute()
        return client.report(folder / "all.html"), client.report(folder / "one.html", NAME)


def column(page, title, table="recommendations"):
    return page.locator(f'#{table}-table td[data-title="{title}"]').all_text_contents()


def test_search_sorting_and_paging(reports, visit):
    page = visit(reports[0])
    listing = page.locator("#recommendations-table")
    search = listing.get_by_role("searchbox")
    search.fill("SHOP0 the")
    assert column(page, "Keyword") == [f"thé {n}" for n in range(10)]
    listing.get_by_role("button", name="Show more").click()
    assert column(page, "Advertiser") == ["shop0"] * 12
    assert listing.get_by_role("status").text_content() == "12 of 12"

    by_volume = listing.get_by_role("button", name="Volume")
    by_volume.click()
    assert column(page, "Volume") == [f"{3**n:,}" for n in range(8, -1, -1)] + [""]
    by_volume.click()
    assert column(page, "Volume") == [f"{3**n:,}" for n in range(9)] + [""]
    listing.get_by_role("button", name="Keyword").click(click_count=2)
    assert column(page, "Keyword")[:3] == ["thé 11", "thé 10", "thé 9"]

    search.fill("no such (thing")
    assert listing.get_by_role("status").text_content() == "Nothing matches."


def test_choosing_a_sector_shows_its_lattice(reports, visit):
    page = visit(reports[0])
    shown = page.locator(".panels article:visible")
    assert "=1+1" in shown.inner_text()
    page.locator(".matrix button").nth(1).click()
    assert "thé 0" in shown.inner_text() and shown.locator(".lattice g").count() > 2


def test_hostile_text_stays_text(reports, visit):
    page = visit(reports[0])
    assert set(HOSTILE[:-1]) <= set(page.locator("#sector-1 .bars span").all_text_contents())
    page.locator("#sites-table").get_by_role("searchbox").fill("a")
    assert set(HOSTILE) <= set(column(page, "Topic", "sites"))
    assert page.evaluate("[...document.images].map(image => image.naturalWidth > 0)") == [True] * 5

    page = visit(reports[1])
    assert page.title() == page.inner_text("h1") == f"Keywords for {NAME}"
    assert set(column(page, "Keyword")) >= set(HOSTILE) - {"=1+1"}
    assert page.locator("img, [onload]").count() == 0


def test_the_policy_stops_any_other_script(reports, browser):
    page = browser.new_page()
    html = reports[1].read_text("utf-8")
    page.set_content(html.replace("<main>", "<main><script>document.title = 'ran'</script>"))
    assert page.title() != "ran" and column(page, "Keyword")


@pytest.mark.parametrize("width", [1280, 360])
def test_nothing_scrolls_sideways(reports, visit, width):
    overflow = """[document.documentElement, ...document.querySelectorAll(".frame, .card")]
        .filter(element => element.scrollWidth > element.clientWidth)
        .map(element => element.parentElement?.id ?? "page")"""
    for report in reports:
        assert visit(report, width).evaluate(overflow) == []
