"""Search terms from their load to the lists, on both databases."""

import csv
import json
import re
import shlex
import shutil
from dataclasses import replace
from datetime import date
from pathlib import Path

import pytest

from recommender import Client
from recommender.errors import InputError, NoDataError
from recommender.keywords import mining_stages, search_stages
from recommender.ranking import model_format
from recommender.runs.attempts import Performer
from tests.product.markets import rows, terms
from tests.shared import shared

KAYAKS = Path(__file__).parents[1] / "readers" / "exports" / "google_search_terms.csv"
DOCS = Path(__file__).parents[2] / "docs"
TALL = "touring kayak for tall people"
WORDS_ALONE = {"meaning.model": "none"}


@pytest.fixture
def client(database_url):
    with Client(settings=WORDS_ALONE) as opened:
        yield opened


def load(client, days, clicks, name="a", **cells):
    report = [
        {"Account": name, "Search term": term, "Clicks": count, "Cost": count, **cells}
        for term, count in clicks.items()
    ]
    period = days and tuple(date(2026, 3, day) for day in days)
    return client.load_search_terms(report, period=period)


def clicks_of(client, name="a"):
    return {one.term: one.clicks for one in client.search_terms(name)}


def uploaded(name):
    with Path(name).open(encoding="utf-8-sig") as file:
        return {row["Keyword"]: row["Campaign"] for row in csv.DictReader(file)}


def test_the_how_to_ends_in_two_uploads(cli, tmp_path):
    shutil.copytree(DOCS / "examples", tmp_path, dirs_exist_ok=True)
    page = (DOCS / "how-to" / "weekly-job.md").read_text()
    said = [cli(*shlex.split(line)).out for line in re.findall(r"(?m)^recommender (.*)", page)]
    keywords = uploaded("keywords.csv")
    assert keywords["lightweight touring kayak"] == "Boats"
    assert not {"kayak rental", "inflatable kayak", "touring kayak clipart"} & keywords.keys()
    assert uploaded("negatives.csv") == {"rental": "Boats", "plans": "Boats"}
    assert any("used touring kayak" in text for text in said)
    assert "lakeside" not in Path("north-kayaks.html").read_text()


def test_the_weekly_job_from_search_terms_alone(client, cli, sql, monkeypatch):
    monkeypatch.setenv("RECOMMENDER_MEANING__MODEL", "none")
    cli("load", "search-terms", KAYAKS, "--advertiser", "a")
    cli("recompute")
    assert "Nothing was added" in cli("load", "search-terms", KAYAKS, "--advertiser", "a").out
    found = sql("SELECT term, clicks, cost, conversions, state, conversion_rate FROM search_terms")
    assert (TALL, 35, 51, 5.5, "none") in [row[:5] for row in found]
    assert len(found) == 6
    assert all(0 < row[5] < 1 for row in found)
    assert [one.term for one in client.harvest("a")] == [TALL]
    assert client.recommend("a")[0].source == "search_terms"

    (jobs,) = json.loads(cli("waste", "a", "--format", "json").out)
    assert (jobs["term"], jobs["match_type"], jobs["campaign"]) == ("jobs", "phrase", "Boats")
    assert (jobs["clicks"], jobs["cost"], jobs["conversions"]) == (165, 311.25, 0)
    assert jobs["examples"] == [one.term for one in client.search_terms("a", phrase="jobs")]
    cli("export", "negatives.csv", "a", "--negatives")
    assert uploaded("negatives.csv") == {"jobs": "Boats"}
    client.load_purchases("negatives.csv", advertiser="a")
    assert client.waste("a") == []
    client.recompute()
    assert client.waste("a") == []


def test_a_live_keyword_is_never_blocked_even_if_it_came_after_the_run(client):
    client.load_search_terms(KAYAKS, advertiser="a")
    client.recompute("keywords")
    keyword = {"Keyword": "river jobs board", "Campaign": "c", "Ad group": "g", "Status": "Paused"}
    client.load_purchases([keyword], advertiser="a")
    assert [one.term for one in client.waste("a")] == ["jobs"]
    client.load_purchases([keyword | {"Status": "Enabled"}], advertiser="a")
    assert client.waste("a") == []
    client.recompute("keywords")
    assert {(one.term, one.match_type) for one in client.waste("a")} <= {
        ("kayak jobs", "exact"),
        ("kayak guide jobs near me", "exact"),
    }


@pytest.mark.parametrize("sign", ["name", "former name", "campaign"])
def test_the_clients_own_brand_is_never_blocked(client, sign):
    name = "a" if sign == "campaign" else "Zorvo Kayaks Ltd"
    keywords = [("sea kayak", "Boats"), *[("zorvo kayaks", "Brand")] * (sign == "campaign")]
    keywords = [{"Keyword": term, "Campaign": within, "Ad group": "g"} for term, within in keywords]
    client.load_purchases(keywords, advertiser=name)
    fruitless = ("zorvo", "zorvo reviews", "myzorvo reviews", "kayak jobs", "canoe jobs")
    report = [(name, term, 300, 300, 0) for term in fruitless]
    client.load_search_terms([*report, (name, "sea kayak", 9000, 9000, 600)])
    if sign == "former name":
        client.rename(name, name := "b")
    client.recompute("keywords")
    assert [one.term for one in client.waste(name) + client.waste(name, unsure=True)] == ["jobs"]


def test_periods_add_up_and_never_count_twice(client):
    load(client, (1, 7), {"x": 1})
    load(client, (8, 14), {"x": 2})
    assert clicks_of(client) == {"x": 3}
    load(client, (8, 14), {"x": 4})
    assert clicks_of(client) == {"x": 5}
    summary = load(client, (13, 15), {"x": 8, "y": 1})
    assert clicks_of(client) == {"x": 5, "y": 1}
    assert "not counted" in summary.files[0].notes[-1]
    load(client, (1, 12), {"x": 16})
    assert clicks_of(client) == {"x": 24, "y": 1}
    load(client, None, {"x": 40})
    load(client, None, {"x": 32})
    assert clicks_of(client) == {"x": 32, "y": 1}
    client.load_search_terms([("a", "z", 1, 1, 0)], replace=True)
    assert clicks_of(client) == {"z": 1}


def test_other_campaigns_add_up_and_other_currencies_are_refused(client):
    load(client, (1, 7), {"x": 1}, Campaign="boats", Currency="EUR")
    load(client, (1, 7), {"x": 2}, Campaign="gear")
    with pytest.raises(InputError, match="both EUR and USD"):
        load(client, (8, 9), {"x": 4}, Currency="USD")
    assert clicks_of(client) == {"x": 3}


def test_the_latest_report_says_what_is_excluded(client, sql):
    client.load_purchases(rows({"a": "x", "b": "x y", "c": "x y"}))
    client.recompute("keywords")
    load(client, (8, 14), {"y": 1}, **{"Added/Excluded": "Excluded"})
    load(client, (1, 7), {"y": 1}, **{"Added/Excluded": "None"})
    assert sql("SELECT state FROM search_terms") == [("excluded",)]
    assert client.recommend("a") == []
    load(client, (15, 21), {"y": 1}, **{"Added/Excluded": "None"})
    assert [one.term for one in client.recommend("a")] == ["y"]


def test_what_nobody_would_upload_is_not_harvested(client):
    results = {"tent": (500, 50), "tent pegs": (9, 2), "b0aaaa1111": (5, 2), "dear tent": (200, 1)}
    results |= {"a b c d e f g h i j k": (2, 1), "tent sliver": (1, 0.1), "camp bed": (3, 1)}
    results["???"] = (1, 1)
    client.load_purchases([("a", "tent")])
    client.load_search_terms([("a", term, n, n, won) for term, (n, won) in results.items()])
    client.recompute("keywords")
    assert [one.term for one in client.harvest("a")] == ["tent pegs", "camp bed"]


def test_a_lucky_query_in_strange_words_comes_after_one_in_the_accounts_own(client):
    costs = {"yamakazi tent": 1, "tent ninja": 2, "zorvo tent": 3, "pegs for tents": 4}
    report = [("Zorvo", term, 2, cost, 1) for term, cost in costs.items()]
    report += [("Zorvo", "hilleberg tent", 30, 30, 12), ("Zorvo", "tent", 500, 500, 50)]
    client.load_purchases([("Zorvo", "tent"), ("Zorvo", "steel pegs")])
    client.load_search_terms(report)
    client.recompute("keywords")
    found = [one.term for one in client.harvest("Zorvo")]
    assert found[0] == "hilleberg tent"
    assert found[-2:] == ["tent ninja", "yamakazi tent"]


def test_a_long_harvest_leaves_room_for_other_ideas(client):
    client.load_purchases([("a", "touring kayak")])
    client.load_ideas([(f"{word} touring kayak",) for word in ("red", "light", "folding", "used")])
    client.load_search_terms([("a", f"boat {n}", n, n, n / 2) for n in range(10, 50)])
    client.recompute("keywords", settings={"ranking.depth": 18})
    listed = client.recommend("a", 18)
    assert [one.rank for one in listed if one.source != "search_terms"] == [13, 16]
    assert [one.score for one in listed] == sorted((one.score for one in listed), reverse=True)
    client.recompute("keywords", settings={"ranking.depth": "all"})
    assert client.recommend("a", 18) == listed
    assert len(client.harvest("a")) == 40


def test_search_terms_are_private_and_go_with_their_advertiser(client, sql):
    client.load_purchases([(name, "touring kayak") for name in "ab"])
    client.load_search_terms(KAYAKS, advertiser="a")
    client.recompute("keywords")
    assert [one.term for one in client.recommend("a")] == [TALL]
    assert client.recommend("b") == client.recommend_for(["touring kayak"]) == []
    assert TALL not in str(client.unknown_terms([TALL + "s"]).values())
    assert sql("SELECT term FROM terms") == [("touring kayak",)]
    client.remove_advertiser("a")
    for table in ("search_row", "search_rate", "negative_suggestion", "term WHERE is_private"):
        assert sql(f"SELECT * FROM {table}") == []


def test_removed_search_terms_leave_the_list_without_a_gap(client, sql):
    client.load_purchases(rows({"a": ["touring kayak"], "b": ["red touring kayak"]}))
    client.load_search_terms(KAYAKS, advertiser="a")
    client.recompute("keywords")
    assert terms(client.recommend("a")) == [TALL, "red touring kayak"]
    client.remove_search_terms("a")
    assert terms(client.recommend("a", 1)) == ["red touring kayak"]
    assert sql("SELECT * FROM recommendation WHERE detail IS NOT NULL") == []
    assert client.explain("a", TALL).verdict == "unknown term"


def test_the_model_does_not_show_removed_search_terms(client, sql):
    client.load_purchases(rows({"a": ["touring kayak"], "b": ["red touring kayak"]}))
    client.load_ideas([("red touring kayaks",)], advertiser="a")
    client.load_search_terms(KAYAKS, advertiser="a")
    client.recompute("keywords")
    client.load_purchases([("c", "tent")])
    client.recompute("keywords")
    basket = ["tall people touring kayak hire", "red touring kayak hire"]
    before = terms(client.recommend_for(basket, advertiser="a"))
    client.load_purchases([("d", "tent")])
    assert terms(client.recommend_for(basket, advertiser="a")) == before
    before.remove(TALL)
    client.remove_search_terms("a")
    assert terms(client.recommend_for(basket, advertiser="a")) == before
    assert sql("SELECT * FROM recommendation WHERE detail IS NOT NULL") == []


@pytest.mark.parametrize("remove", [Client.remove_search_terms, Client.remove_advertiser])
def test_removed_search_terms_leave_the_stored_model_at_the_next_run(client, sql, remove):
    def stored():
        data = b"".join(bytes(part) for (part,) in sql("SELECT data FROM ranking_model"))
        return model_format.load(data).vocabulary.terms if data else []

    client.load_search_terms(KAYAKS, advertiser="a")
    client.recompute("keywords")
    findings = "SELECT name FROM artifact WHERE name LIKE 'findings%'"
    assert sql(findings)
    remove(client, "a")
    assert TALL in stored() and not sql(findings)
    client.recompute("keywords")
    assert TALL not in stored()


def test_renaming_merging_and_removing(client, cli):
    load(client, (1, 7), {"x": 1, "same": 5})
    load(client, (1, 7), {"x": 2, "same": 5}, "b")
    cli("rename", "a", "c")
    cli("merge", "b", "--into", "c")
    assert clicks_of(client, "c") == {"x": 3, "same": 5}
    load(client, (1, 7), {"x": 4}, "b")
    load(client, (8, 9), {"x": 8}, "a")
    assert clicks_of(client, "c") == {"x": 13, "same": 5}
    cli("remove", "search-terms", "c")
    with pytest.raises(NoDataError, match="load search-terms"):
        client.search_terms("c")


def test_lists_and_explanations_agree_on_waste(client):
    client.load_purchases(rows({"a": ["touring kayak"], "b": ["touring kayak"]}))
    ideas = ["touring kayak jobs", "light touring kayak seat", "red touring kayak seat"]
    client.load_ideas([(idea,) for idea in ideas])
    client.load_search_terms(KAYAKS, advertiser="a")
    client.recompute(settings={"ranking.depth": 2})
    assert client.explain("a", ideas[0]).verdict == "waste"
    assert len(client.recommend("a")) == 2
    assert ideas[0] in terms(client.recommend_for(["touring kayak"]))
    assert ideas[0] not in terms(client.recommend_for(["touring kayak"], advertiser="a"))

    client.recompute(settings={"ranking.sources": "stems"})
    assert client.explain("a", ideas[0]).verdict == "recommended"
    client.recompute(settings={"ranking.sources": "basis"})
    assert "ranking.sources leaves out search_terms" in client.explain("a", TALL).message


def test_explain_gives_the_results_of_a_query_that_is_not_listed(client):
    load(client, None, {"kayak": 900}, Conversions=30)
    load(client, (1, 2), {"kayak rack": 7}, "b", Conversions=0)
    client.recompute()
    assert "(clicks 7, cost 7.00, conversions 0)" in client.explain("b", "kayak rack").message
    assert "search term" not in client.explain("a", "kayak rack").message


def test_an_account_without_conversions_is_told_so(client, cli):
    load(client, None, {"kayak": 900, "kayak jobs": 500})
    client.recompute("keywords")
    assert client.waste("a") == []
    assert "tracks no conversions" in cli("waste", "a").err
    assert [one.conversion_rate for one in client.search_terms("a")] == [None, None]
    with pytest.raises(NoDataError, match="10 conversions"):
        client.evaluate_waste()


def test_meaning_finds_what_is_off_the_subject_without_conversions():
    with Client() as client:
        client.load_purchases([("a", "sea kayak")])
        load(client, None, {"ocean canoe": 9, "kayak jobs": 9, "chocolate cake recipe": 9})
        client.recompute("keywords")
        assert [(one.term, one.basis, one.confidence) for one in client.waste("a")] == [
            ("chocolate cake recipe", "meaning", None)
        ]


def test_the_real_accounts():
    with Client(settings=WORDS_ALONE) as client:
        client.load_search_terms(shared("agency/search_terms.csv.gz"))
        client.recompute("keywords")
        states = {one.term: one for one in client.search_terms("solar")}
        top = [states[one.term] for one in client.recommend("solar", 10)]
        assert [(one.conversions > 0, one.state) for one in top] == [(True, "none")] * 10
        assert client.evaluate_waste(splits=4).rows[-1].ratio < 0.9


def test_search_terms_that_are_removed_during_a_run_are_not_published(client, sql, monkeypatch):
    def read_and_remove(performer):
        read(performer)
        client.remove_search_terms("a")

    client.load_search_terms(KAYAKS, advertiser="a")
    read = Performer.read
    monkeypatch.setattr(Performer, "read", read_and_remove)
    [run] = client.recompute("keywords").runs
    assert run.counts["converting search terms"]
    for left in ("search_rate", "recommendation", "artifact WHERE name LIKE 'findings%'"):
        assert sql(f"SELECT 1 FROM {left}") == []


def test_only_the_account_that_has_changed_is_examined_again(client, monkeypatch):
    def results():
        lookups = client.recommend, client.waste, client.search_terms
        return [
            [replace(one, run_id=0) if hasattr(one, "run_id") else one for one in lookup(name)]
            for lookup in lookups
            for name in "ab"
        ]

    examined, examine = [], search_stages._examine
    monkeypatch.setattr(
        search_stages,
        "_examine",
        lambda account, *rest: examined.append(account.name) or examine(account, *rest),
    )
    client.load_purchases(rows({"a": ["touring kayak"], "b": ["touring kayak", "tent"]}))
    for name in "ab":
        client.load_search_terms(KAYAKS, advertiser=name)
    client.recompute("keywords")
    load(client, None, {"tent pegs": 9}, "b", Conversions=2)
    examined.clear()
    with monkeypatch.context() as patched:
        patched.delattr(mining_stages, "mine_basis")
        client.recompute("keywords")
    assert examined == ["b"]
    reused = results()
    client.recompute("keywords", settings={"runs.reuse": False})
    assert (sorted(examined), results()) == (["a", "b", "b"], reused)
    assert TALL in terms(client.recommend("a"))
