"""The look-alikes of vendors' exports, against their known answers."""

import csv
from datetime import date

import pytest

from recommender.errors import InputError
from recommender.readers.inputs.ideas import read_ideas
from recommender.readers.inputs.ontologies import read_ontology
from recommender.readers.inputs.purchases import read_purchases
from tests.readers.loads import EXPORTS, LOADS, events, negatives_of

with (EXPORTS / "expected.tsv").open(encoding="utf-8") as file:
    EXPECTED = {row["file"]: row for row in csv.DictReader(file, delimiter="\t")}

# Bought, repeated, negative, removed, total, not a keyword.
COUNTS = {
    "google_report_by_device.csv": (4, 6, 0, 0, 2, 0),
    "google_report_excel.csv": (3, 0, 0, 1, 2, 0),
    "adwords_2016.csv": (2, 0, 0, 0, 2, 0),
    "google_negatives.csv": (0, 0, 3, 0, 0, 0),
    "google_editor_two_accounts.csv": (2, 1, 2, 0, 0, 2),
    "microsoft_report.csv": (2, 1, 0, 1, 0, 1),
    "microsoft_bulk.csv": (1, 0, 2, 1, 0, 2),
    "amazon_bulk.xlsx": (2, 0, 2, 1, 0, 2),
    "semrush_paid_positions.csv": (2, 1, 0, 0, 0, 0),
    "semrush_api.txt": (2, 0, 0, 0, 0, 0),
    "semrush_gap.csv": (3, 0, 0, 0, 0, 0),
    "one_column.csv": (7, 0, 0, 0, 0, 0),
    "spreadsheet_semicolon.csv": (4, 0, 0, 0, 0, 0),
}


def of_kind(kind):
    return [name for name, row in EXPECTED.items() if row["load"] == kind]


def read(name):
    given = EXPECTED[name]["advertiser_from"] == "given"
    return read_purchases([EXPORTS / name], advertiser="acme" if given else None)


@pytest.mark.parametrize("name", of_kind("purchases"))
def test_purchases(name):
    expected, files = EXPECTED[name], read(name)
    prefix = "acme:" * (expected["advertiser_from"] == "given")
    for frame, listed in [(files.purchases, "bought"), (negatives_of(files), "negatives")]:
        found = [f"{advertiser}:{term}" for advertiser, term, *_ in frame.rows()]
        assert found == [prefix + item for item in expected[listed].split("|") if item]
    (summary,) = files.summaries
    assert tuple(summary.counts.values()) == COUNTS[name]
    assert summary.rows == sum(COUNTS[name])


@pytest.mark.parametrize(
    ("name", "match_types"),
    [
        ("google_negatives.csv", ["phrase", "exact", "broad"]),
        ("google_editor_two_accounts.csv", ["broad", "exact"]),
        ("microsoft_bulk.csv", ["phrase", "exact"]),
        ("amazon_bulk.xlsx", ["exact", "phrase"]),
    ],
)
def test_match_types(name, match_types):
    assert negatives_of(read(name))["match_type"].to_list() == match_types


def test_volume_cpc_and_ad_groups_are_kept():
    assert read("semrush_paid_positions.csv").metrics.rows() == [
        ("sailing lessons", 8100, 2.4),
        ("day skipper course", 1900, 3.15),
    ]
    assert read("google_report_by_device.csv").metrics.is_empty()  # A bid is no market price.
    assert read("microsoft_bulk.csv").purchases.rows() == [("acme", "mitre saw", "Tools", "Saws")]
    assert read("amazon_bulk.xlsx").purchases["campaign"].to_list() == ["Press", "Press"]


def test_a_gap_file_says_what_it_cannot_tell():
    assert "paid from organic" in read("semrush_gap.csv").summaries[0].notes[0]


@pytest.mark.parametrize("name", of_kind("ideas"))
def test_ideas(name):
    ideas = read_ideas([EXPORTS / name]).ideas
    assert ideas["term"].to_list() == EXPECTED[name]["ideas"].split("|")
    assert ideas.row(0)[1:] == ((5000, 0.525) if "planner" in name else (4400, 0.6))


def test_taxonomy():
    nodes = read_ontology(EXPORTS / "taxonomy_with_ids.txt").nodes
    assert sorted(nodes.drop("is_keyword").rows()) == [
        ("10", None, "Outdoor"),
        ("11", "10", "Tents, Tarps & Shelters"),
        ("12", "11", "Pop - Up Tents"),
        ("13", "10", "Accessories"),
        ("20", None, "Cycling"),
        ("21", "20", "Accessories"),
    ]


def test_ad_server_log():
    rows = events(EXPORTS / "ad_server_events.csv.gz")
    assert set(rows["site"]) == {"101", "102", "103", "104"}
    assert (rows["impressions"].sum(), rows["clicks"].sum()) == (7, 1)
    assert set(rows["time"].dt.date()) == {date(2026, 3, 1)}
    assert set(rows["visitor"]) == {"u1", "u2", "0"}
    assert set(rows["campaign"]) == {"700"}


@pytest.mark.parametrize("name", EXPECTED)
def test_a_file_of_the_wrong_kind_names_the_right_command(name):
    right = EXPECTED[name]["load"]
    # A competitor's keywords and a bare list are fair ideas too.
    accepted = {right, "ideas"} if name.startswith(("semrush", "one_column")) else {right}
    for kind in LOADS.keys() - accepted:
        with pytest.raises(InputError, match=f"{name}.*`recommender load {right}`"):
            LOADS[kind](EXPORTS / name)
