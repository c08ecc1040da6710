"""The review page in headless Chromium."""

import csv
from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect

from tests.report.conftest import browser  # noqa: F401
from tests.server.conftest import HOSTILE, HOSTILE_NAME, OWN, QUERIES, serving

EXPORT = """Campaign,Ad group,Keyword,Match type
Boats,Sea,sea kayak,Exact
Gear,Bags,waterproof bag,Phrase
"""
OVERFLOW = """[document.documentElement, ...document.querySelectorAll(".frame, .card")]
    .filter(element => element.scrollWidth > element.clientWidth).length"""


@pytest.fixture
def page(browser, agency):  # noqa: F811
    """The test fails on any script error, dialog or request to elsewhere."""
    with serving(agency) as address, browser.new_page(base_url=address) as page:
        faults = []
        page.on("console", lambda one: "status of 4" in one.text or faults.append(one.text))
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
        page.on("request", lambda one: one.url.startswith(address) or faults.append(one.url))
        yield page
    assert faults == []


def csv_file(name, text):
    return {"name": name, "mimeType": "text/csv", "buffer": text.encode()}


def row(page, term):
    return page.locator("#rows tbody tr").filter(has=page.get_by_text(term, exact=True))


def download(page, what):
    with page.expect_download() as waiting:
        page.get_by_role("button", name=f"Download {what}").click()
    with waiting.value.path().open(encoding="utf-8-sig") as file:
        columns = ("Campaign", "Ad Group", "Criterion Type")
        return {one["Keyword"]: tuple(map(one.get, columns)) for one in csv.DictReader(file)}


def verdicts(page, agency):
    expect(page.locator("#rows")).to_have_attribute("aria-busy", "false")
    return {one.term: one.verdict for one in agency.decisions()}


@pytest.mark.parametrize("width", [1280, 360])
def test_from_an_export_to_an_upload(page, agency, width):
    page.set_viewport_size({"width": width, "height": 800})
    page.goto("/")
    page.get_by_label("Advertiser", exact=True).fill("Newco")
    page.set_input_files("[type=file]", [csv_file("a.csv", QUERIES), csv_file("b.csv", EXPORT)])
    expect(page.locator("#reading")).to_contain_text("2 bought", timeout=30_000)
    assert "Newco" not in [one.advertiser for one in agency.advertisers()]
    page.get_by_role("button", name="Load and recompute").click()
    expect(page.locator("h1")).to_have_text("Newco", timeout=45_000)

    place = row(page, "spray deck").locator("[name=place]")
    place.focus()
    place.select_option(label="Bags · Gear")
    row(page, "spray deck").locator("[name=match]").select_option("phrase")
    row(page, "spray deck").get_by_role("button", name="Accept").click()
    row(page, "zorvo oars").get_by_role("button", name="Dismiss").click()
    for term in ("dry bag", "kayak cart"):
        row(page, term).get_by_role("checkbox").check()
    page.locator("#bulk [name=place]").focus()
    page.locator("#bulk [name=place]").select_option(label="Another ad group…")
    page.get_by_label("Campaign").fill("Gear")
    page.get_by_label("Ad group", exact=True).fill("Extras")
    page.get_by_role("button", name="Use it").click()
    expect(row(page, "dry bag")).to_contain_text("Extras")
    page.locator("#bulk").get_by_role("button", name="Accept").click()
    page.get_by_role("link", name="Negatives").click()
    row(page, "jobs").locator("[name=place]").focus()
    row(page, "jobs").locator("[name=place]").select_option(label="Boats")
    row(page, "jobs").get_by_role("button", name="Accept").click()
    page.get_by_role("link", name="Upload 4").click()
    assert download(page, "negatives") == {"jobs": ("Boats", "", "Campaign Negative Phrase")}
    row(page, "kayak cart").locator("[name=match]").select_option("broad")
    assert download(page, "keywords") == {
        "spray deck": ("Gear", "Bags", "Phrase"),
        "dry bag": ("Gear", "Extras", "Exact"),
        "kayak cart": ("Gear", "Extras", "Broad"),
    }
    assert "zorvo oars" not in [item.term for item in agency.recommend("Newco")]

    agency.load_purchases([("Newco", "dry bag")])
    page.get_by_role("link", name="Results").click()
    expect(page.locator("#acceptance")).to_contain_text("75% (3)")
    expect(page.locator("#acceptance")).to_contain_text("25% (1)")


def test_keys_undo_and_a_refused_decision(page, agency):
    first, second, third, *_ = (item.term for item in agency.recommend(OWN))
    page.goto(f"/review?{urlencode({'advertiser': OWN})}")
    page.keyboard.type("madd")
    assert verdicts(page, agency) == {first: "accepted", second: "dismissed", third: "dismissed"}
    assert [one.match_type for one in agency.accepted(OWN)] == ["phrase"]
    page.keyboard.type("uu")
    assert verdicts(page, agency) == {first: "accepted"}
    page.keyboard.type("xjxa")
    assert verdicts(page, agency) == dict.fromkeys((first, second, third), "accepted")

    agency.remove_advertiser(OWN)
    page.keyboard.type("ja")
    expect(page.locator("#toast")).to_contain_text("Not saved. There is no advertiser")
    expect(page.locator("[data-count=upload]")).to_have_text("3")


def test_the_next_page_skips_nothing_after_decisions(page, agency):
    agency.decide(OWN, [f"term {number:02}" for number in range(60)], "accepted")
    page.goto(f"/review?{urlencode({'advertiser': OWN, 'tab': 'upload'})}")
    page.keyboard.type("ddd")
    page.get_by_role("link", name="Next").click()
    expect(page.locator(".what strong")).to_have_text([f"term {n}" for n in range(50, 60)])


def test_hostile_text_stays_text_and_fits_on_every_page(page, agency):
    agency.decide(HOSTILE_NAME, HOSTILE[:2] + HOSTILE[4:], "accepted")
    agency.decide(HOSTILE_NAME, HOSTILE[:2], "accepted", kind="negative")
    agency.dismiss(HOSTILE_NAME, HOSTILE[2])
    tabs = {"keywords": HOSTILE[3], "upload": HOSTILE[1], "dismissed": HOSTILE[2]}
    pages = {f"/?{urlencode({'q': HOSTILE_NAME})}": HOSTILE_NAME} | {
        f"/review?{urlencode({'advertiser': HOSTILE_NAME, 'tab': tab})}": tabs.get(
            tab, HOSTILE_NAME
        )
        for tab in (*tabs, "negatives", "results", "load")
    }
    for address, text in {
        f"/review?{urlencode({'advertiser': HOSTILE[0]})}": HOSTILE[0],
        **pages,
    }.items():
        page.goto(address)
        for width in (1280, 360):
            page.set_viewport_size({"width": width, "height": 800})
            assert page.evaluate(OVERFLOW) == 0, (address, width)
        assert text in page.inner_text("body") and page.locator("img, svg").count() == 0
    name = "<img src=x onerror=alert(5)>.csv"
    page.set_input_files("[type=file]", csv_file(name, EXPORT))
    expect(page.locator("#reading h3")).to_have_text(name, timeout=30_000)


def test_a_client_signs_in_to_its_own_list(page, agency):
    token = agency.create_token(OWN)
    page.goto("/")
    page.get_by_label("Token").fill(token)
    page.keyboard.press("Enter")
    expect(row(page, "spray deck")).to_be_visible()
    assert page.get_by_role("button").all_text_contents() == ["Sign out"]
    assert page.evaluate("document.cookie") == ""


def test_a_place_that_is_focused_before_the_script_arrives_offers_its_choices(page):
    held = []
    page.route("**/review.js", lambda route: held.append(route))
    with page.expect_request("**/review.js"):
        page.goto(f"/review?{urlencode({'advertiser': OWN})}", wait_until="commit")
    place = page.locator("#rows [name=place]").first
    place.focus()
    held[0].continue_()
    expect(place).to_contain_text("Another ad group")
