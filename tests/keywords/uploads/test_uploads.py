"""Uploads that each platform accepts, and that load back as they were written."""

import csv
import zipfile
from pathlib import Path

import pytest
from python_calamine import CalamineWorkbook

from recommender import Client
from recommender.errors import NotFoundError, OutputError
from recommender.keywords.uploads.limits import refusal
from recommender.records.accounts import UploadRow
from tests.keywords.accounts import AMAZON, CASES, EDITOR, EXPORTS, MICROSOFT, keywords, load, offer

FILES = {
    "google": EDITOR + "Manual,Presses,garlic press,Exact,,,\nOld,Presses,press,Exact,Paused,,\n",
    "microsoft": MICROSOFT
    + "Campaign,Active,1,,Manual,,,,\nAd Group,Active,11,1,,Presses,,,\n"
    + "Keyword,Active,3,11,,,garlic press,Exact,\n",
    "amazon": AMAZON,
}


@pytest.fixture
def local():
    """What is written does not depend on the database."""
    with Client() as client:
        yield client


def name_for(platform):
    return "up.xlsx" if platform == "amazon" else "up.csv"


def table(path):
    if path.endswith(".xlsx"):
        sheet = CalamineWorkbook.from_path(path).get_sheet_by_index(0, load_merged_cells=False)
        header, *lines = sheet.to_python()
    else:
        header, *lines = csv.reader(Path(path).read_text("utf-8-sig").splitlines())
    return [{name: cell for name, cell in zip(header, line, strict=True) if cell} for line in lines]


def test_a_keyword_goes_to_the_closest_live_group_that_does_not_block_it(client, cli):
    client.load_purchases(CASES / "scoped_negatives.csv", advertiser="me")
    load(client, MICROSOFT + "Keyword,Active,,,Bing,Socks,boots socks,Exact,\n")
    offer(
        client,
        "running shoes",
        ["winter boots", "boots socks liner", "cheap boots", "marathon", "=1+1"],
    )
    said = cli("export", "up.csv", "me", "--match-type", "phrase").err
    assert {row["Keyword"]: (row["Campaign"], row["Ad Group"]) for row in table("up.csv")} == {
        "winter boots": ("Live", "Boots"),
        "boots socks liner": ("Live", "Running"),
        "marathon": ("Live", "Running"),
    }
    assert {(row["Criterion Type"], row["Status"]) for row in table("up.csv")} == {
        ("Phrase", "Paused")
    }
    assert "Left out 1, such as 'cheap boots': a negative" in said
    assert "Left out 1, such as '=1+1': a spreadsheet" in said
    cli("export", "up.csv", "me", "--platform", "microsoft", "--enabled")
    assert {(row["Campaign"], row["Status"]) for row in table("up.csv")[1:]} == {("Bing", "Active")}

    assert client.export("all.xlsx", n=None, exclude="boots") == 2
    assert {row["term"] for row in table("all.xlsx")} == {"=1+1", "marathon"}
    assert b"<f>" not in zipfile.ZipFile("all.xlsx").read("xl/worksheets/sheet1.xml")


@pytest.mark.parametrize(
    ("platform", "is_known"),
    [*((name, True) for name in FILES), ("google", False), ("microsoft", False)],
)
def test_an_upload_loads_back(local, platform, is_known):
    load(local, FILES[platform] if is_known else "Keyword\ngarlic press\n")
    path, chosen = name_for(platform), None if is_known else platform
    rows = ["steel press", UploadRow("crème & co", "phrase")]
    written = local.export(path, "me", rows=rows, platform=chosen)
    assert (written, written.platform, bool(written.notes)) == (2, platform, not is_known)
    local.load_purchases(path, advertiser="copy")
    place = "Manual/Presses" if is_known else "Recommended keywords/Recommended keywords"
    assert keywords(local, "copy") == [f"{place}/crème & co:phrase!", f"{place}/steel press:exact!"]

    rows = [UploadRow("jobs", "phrase"), UploadRow("free press", "exact", "Manual", "Presses")]
    local.export(path, "me", rows=rows, platform=chosen, negatives=True)
    local.load_purchases(path, advertiser="copy")
    everywhere = ["Auto", "Manual"] if platform == "amazon" else ["Manual"]
    if not is_known:
        everywhere = [None]
    assert [(n.term, n.match_type, n.campaign, n.ad_group) for n in local.negatives("copy")] == [
        ("free press", "exact", "Manual", "Presses"),
        *(("jobs", "phrase", campaign, None) for campaign in everywhere),
    ]
    assert local.platforms("copy") == [platform]


def test_microsoft_files_create_the_places_that_do_not_exist(local):
    load(local, FILES["microsoft"])
    rows = [UploadRow("a", "exact", "Manual", "New"), UploadRow("b", "exact", "Other", "G"), "c"]
    assert local.export("up.csv", "me", rows=rows) == 3
    assert [(r["Type"], r["Status"], r.get("Id"), r["Parent Id"]) for r in table("up.csv")[1:]] == [
        ("Ad Group", "Paused", "-1", "1"),
        ("Campaign", "Paused", "-2", "0"),
        ("Ad Group", "Paused", "-3", "-2"),
        *(("Keyword", "Paused", None, parent) for parent in ("-1", "-3", "11")),
    ]
    assert {"Budget", "Budget Type", "Language"} <= set(table("up.csv")[2])
    written = local.export("up.csv", "me", rows=["jobs"], negatives=True, campaign="Other")
    assert written.causes == {"its campaign or ad group does not exist yet": 1}


@pytest.mark.parametrize("negatives", [False, True])
def test_amazon_rows_without_ids_are_left_out(local, negatives):
    local.load_search_terms(EXPORTS / "amazon_search_terms.xlsx", advertiser="me")
    written = local.export("up.xlsx", "me", rows=["peeler"], negatives=negatives, platform="amazon")
    assert (written, table("up.xlsx")) == (0, [])
    assert ["bulk sheet" in cause for cause in written.causes] == [True]


def test_rows_carry_the_ids_that_the_platform_needs(local):
    load(local, FILES["microsoft"])
    load(local, AMAZON)
    local.export("up.csv", "me", rows=["peeler"])
    version, row = table("up.csv")
    assert version == {"Type": "Format Version", "Name": "6.0"}
    assert (row["Type"], row["Status"], row["Parent Id"]) == ("Keyword", "Paused", "11")
    local.export("up.xlsx", "me", rows=["peeler"], platform="amazon")
    (row,) = table("up.xlsx")
    assert (row["Operation"], row["Campaign ID"], row["Ad Group ID"]) == (
        "Create",
        "100000000000001",
        "11",
    )


@pytest.mark.parametrize(
    ("term", "refused_by"),
    [
        ("x" * 80, ""),
        ("x" * 81, "google amazon"),
        ("c++ course", "amazon"),
        *((term, "") for term in ("men's 1/2 t-shirt", "無料 ゲーム", "हिन्दी", "a " * 9 + "b")),
        *(
            (term, "google microsoft amazon")
            for term in (
                "x" * 101,
                "a " * 10 + "b",
                "a!",
                "a@b",
                "50% off",
                "-5 c",
                "a, b",
                "a 🙂",
                ".",
            )
        ),
    ],
)
def test_each_platform_has_its_limits(term, refused_by):
    causes = {name: refusal(UploadRow(term), name, is_negative=False) for name in FILES}
    assert [name for name, cause in causes.items() if cause] == refused_by.split()


def test_negatives_that_would_fail_or_do_harm_are_left_out(local):
    load(local, AMAZON)
    group = ("Manual", "Presses")
    rows = [
        UploadRow("presses", "phrase"),
        UploadRow("battery", "phrase", *group),
        UploadRow("a b c d e", "phrase", *group),
        UploadRow("a b", "broad", *group),
    ]
    written = local.export("up.xlsx", "me", rows=rows, negatives=True)
    assert [row["Campaign ID"] for row in table("up.xlsx")] == ["2"]
    assert list(written.causes) == [
        "it would block a live keyword",
        "it is already a negative there",
        "it has over 4 words",
        "the platform has no broad negatives",
    ]


def test_a_chosen_place_is_kept_and_checked(local):
    local.load_purchases(CASES / "scoped_negatives.csv", advertiser="me")
    (note,) = local.export("up.csv", "me", rows=["kayak", "red boots"]).notes
    assert note.startswith("Check the ad group of 1, such as 'kayak'")
    load(local, EDITOR + "+Modified,G,tent,Exact,,,\n")
    rows = [
        UploadRow("boots", "exact", "Live", "Running"),
        UploadRow("socks", "exact", "Live", "Boots"),
        UploadRow("cheap", "exact", "Live", "New"),
        UploadRow("hiking boots"),
        "tents",
    ]
    assert [(row.ad_group, (row.cause or "")[:13]) for row in local.place("me", rows)] == [
        ("Running", ""),
        ("Boots", "a negative ke"),
        ("New", "a negative ke"),
        ("Boots", "its ad group "),
        ("G", "a spreadsheet"),
    ]
    local.export("up.csv", "me", rows=["kayak", "red boots"], campaign="New", ad_group="Ideas")
    assert [row["Ad Group"] for row in table("up.csv")] == ["Ideas", "Boots"]


def test_an_upload_is_for_one_account(local, tmp_path):
    local.load_purchases(CASES / "shop_first.csv", CASES / "shop_second.csv", advertiser="me")
    load(local, AMAZON, advertiser="seller")
    assert "--account" in local.export("up.csv", "me", rows=["red wine"]).notes[0]
    assert local.export("up.csv", "me", rows=["red wine"], account="444-555-6666") == 0
    before = set(tmp_path.iterdir())
    with pytest.raises(NotFoundError, match="1112223333"):
        local.export("a.csv", "me", rows=["a"], account="7")
    for path, name in (
        ("a.csv", None),
        ("a.pdf", "me"),
        ("absent/a.csv", "me"),
        ("a.csv", "seller"),
        ("account.csv", "me"),
    ):
        with pytest.raises(OutputError):
            local.export(path, name, rows=["a"])
    assert set(tmp_path.iterdir()) == before


def test_search_terms_alone_give_the_places_of_both_uploads(client, cli):
    client.load_search_terms(EXPORTS / "google_search_terms.csv", advertiser="queries")
    client.load_purchases([("me", "sea kayak")])
    client.merge("queries", "me")
    client.recompute(settings={"meaning.model": "none"})
    (row,) = client.place("me", ["touring kayak for tall people"])
    assert (row.campaign, row.ad_group) == ("Boats", "Sea")
    cli("export", "up.csv", "me", "--negatives")
    assert ["Boats", "jobs", "Campaign Negative Phrase"] in [[*r.values()] for r in table("up.csv")]
    written = client.export("up.csv", "me", negatives=True, platform="microsoft")
    assert written.causes == {"its campaign is not live in this account": 1}
    load(client, MICROSOFT + "Keyword,Active,,,Bing,G,kayak,Exact,\n")
    rows = [UploadRow("jobs", "phrase", "Boats")]
    written = client.export("up.csv", "me", rows=rows, negatives=True, platform="microsoft")
    assert written.causes == {"its campaign is not live in this account": 1}


def test_each_sample_of_search_terms_gives_its_harvest_in_a_live_place(local):
    samples = {
        "google_search_terms.csv": ("touring kayak for tall people", "Boats", "Sea"),
        "google_search_terms_de.csv": ("gartentür nach maß", "Garten", "Türen"),
        "google_search_terms_pt.csv": ("aula de violão para adultos", "Aulas", "Violão"),
        "amazon_search_terms.xlsx": ("garlic press stainless", "Manual", "Presses"),
    }
    for name in samples:
        local.load_search_terms(EXPORTS / name, advertiser=name)
    local.load_purchases(EXPORTS / "google_keywords_pt.csv", advertiser=list(samples)[2])
    load(local, AMAZON, advertiser="amazon_search_terms.xlsx")
    local.recompute(settings={"meaning.model": "none"})
    for name, (term, campaign, ad_group) in samples.items():
        path = name_for(name.partition("_")[0])
        assert local.export(path, name, 1) == 1
        local.load_purchases(path, advertiser=f"copy of {name}")
        assert keywords(local, f"copy of {name}") == [f"{campaign}/{ad_group}/{term}:exact!"]
    assert [one.term for name in samples for one in local.waste(name)] == ["jobs"]


def test_a_report_supplies_the_campaign_that_a_table_of_keywords_lacks(local):
    load(local, "Ad group,Keyword\nSea,sea kayak\nTouring,touring kayak\n")
    local.load_search_terms(EXPORTS / "google_search_terms.csv", advertiser="me")
    rows = local.place("me", ["touring kayak for tall people", "touring boat"])
    assert [(row.campaign, row.ad_group) for row in rows] == [
        ("Boats", "Sea"),
        ("Boats", "Touring"),
    ]


def test_a_report_of_negatives_leaves_every_known_ad_group_usable(local):
    load(local, "Campaign,Ad group,Keyword\nBeans,House,arabica\nMugs,Red,red mug\n")
    local.load_purchases(EXPORTS / "google_negatives.csv", advertiser="me")
    assert [row.campaign for row in local.place("me", ["free arabica", "blue mug"])] == ["Mugs"] * 2
