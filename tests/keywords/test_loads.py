"""Loads and removals are whole, repeatable and confined to what they name."""

import json
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pandas as pd
import polars as pl
import psycopg2
import pytest

from recommender import Client
from recommender.errors import DatabaseError, InputError, NotFoundError
from tests.product.markets import LADDER, publish, rows, terms

EXPORTS = Path(__file__).parents[1] / "readers" / "exports"


@pytest.fixture
def stored(sql):
    def purchases():
        found = sorted(sql("SELECT advertiser, term FROM purchases"))
        counts = sql("SELECT advertiser, term_count FROM advertisers")
        assert all(count == sum(row[0] == name for row in found) for name, count in counts)
        return found

    return purchases


def test_every_kind_of_source_loads_and_reloads_change_nothing(client, stored):
    Path("one.tsv").write_text("advertiser\tterm\nfile\t[Red  Boots]\n")
    sources = [
        "one.tsv",
        [("tuples", "a")],
        [{"advertiser": "dicts", "term": "a"}],
        pl.DataFrame({"advertiser": ["polars"], "term": ["a"]}),
        pd.DataFrame({"advertiser": ["pandas"], "term": ["a"]}),
    ]
    assert client.load_purchases(*sources).changes["purchases added"] == 5
    client.recompute()
    assert not any(client.load_purchases(*sources).changes.values())
    assert client.status().publications[0].stale_since is None
    assert ("file", "red boots") in stored()
    assert len(stored()) == 5


def test_replace_touches_only_the_advertisers_in_the_input(client, stored):
    client.load_purchases(rows({"a": "xy", "b": "xy"}))
    summary = client.load_purchases(rows({"a": "yz"}), replace=True)
    assert (summary.changes["purchases added"], summary.changes["purchases removed"]) == (1, 1)
    assert stored() == rows({"a": "yz", "b": "xy"})


def test_replace_with_nothing_bought_erases_nothing(client, stored):
    client.load_purchases(rows({"a": "xy"}))
    client.load_purchases(EXPORTS / "google_negatives.csv", advertiser="a", replace=True)
    Path("header.csv").write_text("Keyword\n")
    client.load_purchases("header.csv", advertiser="a", replace=True)
    for content in (b"", bytes(range(256))):
        Path("bad.csv").write_bytes(content)
        with pytest.raises(InputError, match=r"bad\.csv"):
            client.load_purchases("bad.csv", advertiser="a", replace=True)
    assert stored() == rows({"a": "xy"})


def test_one_bad_file_among_many_loads_nothing(client, cli, stored):
    client.load_purchases(rows({"a": "x"}))
    Path("good.csv").write_text("advertiser,term\nb,y\n")
    Path("bad.csv").write_text("advertiser,price\nc,3\n")
    (message,) = cli("load", "purchases", "good.csv", "bad.csv", status=1).err.splitlines()
    assert "bad.csv" in message
    assert stored() == [("a", "x")]


@pytest.mark.without_schema
def test_a_dry_run_reports_and_stores_nothing(client, cli, stored):
    Path("new.csv").write_text("advertiser,term\na,y\n")
    assert "Purchases added: 1" in cli("load", "purchases", "new.csv", "--dry-run").out
    with pytest.raises(DatabaseError, match="no recommender data"):
        client.advertisers()
    client.load_purchases(rows({"a": "x"}))
    printed = json.loads(
        cli("load", "purchases", "new.csv", "--replace", "--dry-run", "-f", "json").out
    )
    assert printed["changes"]["purchases removed"] == 1
    assert stored() == [("a", "x")]


def test_lookups_and_failed_loads_create_no_database(cli, tmp_path):
    for command in (["recommend", "a"], ["status"], ["recompute"], ["dismiss", "a", "b"]):
        assert "recommender load purchases" in cli(*command, status=1).err
    assert "absent.csv" in cli("load", "purchases", "absent.csv", status=1).err
    assert not list(tmp_path.iterdir())


def test_a_query_loads_from_this_database_or_another(client, database_url, stored, tmp_path):
    script = "CREATE TABLE bids (who text, word text); INSERT INTO bids VALUES ('a', '50% off');"
    with closing(sqlite3.connect(tmp_path / "test.db")) as connection:
        connection.executescript(script)
    if database_url.startswith("postgresql"):
        with closing(psycopg2.connect(database_url)) as connection, connection:
            connection.cursor().execute(script)
    client.load_purchases(
        query="SELECT who AS advertiser, word AS term FROM bids WHERE word LIKE '%f'"
    )
    other = f"sqlite:///{tmp_path}/test.db"
    client.load_purchases(query="SELECT ':b' AS advertiser, word AS term FROM bids", from_url=other)
    assert stored() == [(":b", "50% off"), ("a", "50% off")]
    for query in (
        "SELECT * FROM absent",
        "DELETE FROM bids RETURNING who AS advertiser, word AS term",
    ):
        with pytest.raises(DatabaseError):
            client.load_purchases(query=query)


def test_negatives_ideas_and_metrics_are_stored(client, sql):
    client.load_purchases(EXPORTS / "google_editor_two_accounts.csv")
    assert sorted(sql("SELECT advertiser, term, match_type FROM negatives")) == [
        ("Lakeside Hire", "sea kayak", "exact"),
        ("North Kayaks", "rental", "broad"),
    ]
    client.load_purchases([("camp", "cheap tent")])
    client.load_ideas(EXPORTS / "ahrefs_ideas.csv")
    client.load_ideas([{"keyword": "tent pegs"}])
    assert ("tent pegs", 4400, 0.6) in sql("SELECT term, volume, cpc FROM ideas")
    client.recompute()
    offered = {(item.term, item.volume, item.cpc) for item in client.recommend("camp")}
    assert offered == {("tent pegs", 4400, 0.6), ("ultralight tent", 9900, 1.1)}
    client.remove_ideas("tent pegs")
    client.recompute()
    assert terms(client.recommend("camp")) == ["ultralight tent"]


def test_a_reload_moves_a_keyword_to_its_new_ad_group(client, sql):
    def load(**place):
        client.load_purchases([{"advertiser": "a", "keyword": "x", **place}])
        return sql("SELECT campaign, ad_group FROM purchases")

    assert load() == [(None, None)]
    assert load(**{"campaign": "Spring", "ad group": "Boots"}) == [("Spring", "Boots")]
    assert load() == [("Spring", "Boots")]


def test_ontologies_are_named_replaced_and_removed(client, sql):
    client.load_ontology(EXPORTS / "taxonomy_with_ids.txt")
    client.load_ontology([("tent", "camping")], name="own")
    client.load_ontology([("kayak", "boats"), ("canoe", "boats")], name="own")
    sizes = "SELECT ontology, count(*) FROM ontology_nodes GROUP BY 1 ORDER BY 1"
    assert sql(sizes) == [("own", 3), ("taxonomy_with_ids", 6)]
    assert client.remove_ontology("own") == 3
    with pytest.raises(NotFoundError, match="taxonomy_with_ids"):
        client.remove_ontology("taxonomy")
    assert sql(sizes) == [("taxonomy_with_ids", 6)]


def test_removal(client, stored, sql):
    publish(client, LADDER)
    with pytest.raises(NotFoundError, match="does not buy 't09'"):
        client.remove_purchases("firm01", ["t01", "t09"])
    assert ("firm01", "t01") in stored()
    assert client.remove_purchases("firm01", "T01") == 1
    assert client.remove_advertiser("firm02") == 3
    assert ("firm01", "t01") not in stored()
    for view in ("purchases", "recommendations", "concept_advertisers", "sector_advertisers"):
        assert not sql(f"SELECT 1 FROM {view} WHERE advertiser = 'firm02'")


def test_removing_every_purchase_publishes_empty_results(client, sql):
    publish(client, {"a": "xy", "b": "x"})
    client.remove_purchases("a", ["x", "y"])
    client.remove_purchases("b", "x")
    client.recompute()
    assert sql("SELECT count(*) FROM recommendations") == [(0,)]
    assert "no purchases" in client.why_short("b")


def test_a_load_killed_before_it_commits_leaves_everything_whole(client, stored):
    publish(client, LADDER)
    before = stored(), client.recommend("mine")
    program = """
import os
from recommender import Client
from recommender.store import kinds
kinds.mark_changed = lambda *arguments: os.kill(os.getpid(), 9)
Client().load_purchases([("mine", f"term {n}") for n in range(50_000)], replace=True)
"""
    assert subprocess.run([sys.executable, "-c", program]).returncode == -9
    with Client() as fresh:
        assert (stored(), fresh.recommend("mine")) == before
        assert fresh.load_purchases([("mine", "new")]).changes["purchases added"] == 1
