"""Lists as their owners would read them, with the real sentence model."""

import re
import shlex
import shutil
from pathlib import Path

import polars as pl
import pytest

from recommender import Client
from recommender.errors import ModelError, RunError
from recommender.ranking.rules import implications
from tests.product.markets import crowd, publish, rows, terms
from tests.shared import shared

ADULT = re.compile(r"\b(sex|porn|xxx|nude|adult|erotic|pussy|teen)")
RIVAL_BRANDS = next(Path(__file__).parents[1].rglob("rival_brands.csv"))


@pytest.fixture
def client(tmp_path):
    with Client(f"sqlite:///{tmp_path}/recommender.db") as opened:
        yield opened


@pytest.fixture(scope="module")
def overture(tmp_path_factory):
    with Client(f"sqlite:///{tmp_path_factory.mktemp('overture')}/test.db") as client:
        client.load_purchases(shared("overture/purchases.csv"))
        client.recompute(settings={"rules.min_support": 60, "ranking.depth": 10})
        yield client


@pytest.mark.parametrize("term", ["teen clothing", "emdr therapy for teens", "joker", "essex"])
def test_an_innocent_word_opens_no_restricted_category(overture, term):
    found = terms(overture.recommend_for(term, 50))
    assert [term for term in found if ADULT.search(term) or "casino" in term] == []


@pytest.mark.parametrize(
    ("typed", "subject"),
    [
        ("cheap flights to paris", "air|flight|travel|ticket|paris|fare|hotel|vacation|car"),
        ("web hostng", "host|domain"),
        ("mortage", "mortgage|loan|refinanc"),
        ("online casino", "casino|gambl|jack|poker|slot|bet"),
    ],
)
def test_a_basket_gets_its_own_trade(overture, typed, subject):
    found = terms(overture.recommend_for(typed, 10))
    assert len(found) == 10 and all(re.search(subject, term) for term in found), found


def test_an_unknown_trade_gets_a_short_list_that_says_why(overture, cli, monkeypatch):
    monkeypatch.setenv(
        "RECOMMENDER_DATABASE_URL", overture.settings.database_url.get_secret_value()
    )
    outcome = cli("recommend", "--term", "boiler repair")
    assert "credit" not in outcome.out and "Keyword Planner" in outcome.err


def test_another_word_order_finds_the_known_terms_rules(overture):
    typed, known = (overture.recommend_for(t) for t in ("los angeles hotel", "angeles hotel los"))
    assert [(i.term, i.support) for i in typed] == [(i.term, i.support) for i in known]
    assert typed[0].support > 30 and '"los angeles hotel", read as "angeles' in typed[0].reason


def test_reasons_are_short_and_name_only_owned_terms(overture):
    basket = ["flower", "florist", "flower send", "delivery flower", "flower online", "rose"]
    for item in overture.recommend_for(basket, 20):
        assert set(re.findall(r'"(.+?)"', item.reason)) <= set(basket) and "your" in item.reason
    reasons = [item.reason for item in overture.recommend_all()]
    assert sum(map(len, reasons)) / len(reasons) < 100


def test_a_plural_finds_the_known_terms_rules(client):
    publish(client, crowd(5, ["running shoes", "socks"]) | {"other": ["tent"]})
    (item,) = client.recommend_for("running shoe")
    assert (item.term, item.support, item.confidence) == ("socks", 5, 1.0)


def test_accounts_that_share_no_term_give_each_other_no_rule(client):
    publish(client, {"a": ["sea kayak", "kayak paddle"], "b": ["touring kayak", "mortgage"]})
    (item,) = client.recommend("a")
    assert (item.term, item.source, item.confidence) == ("touring kayak", "meaning", None)
    assert item.reason == 'Close in meaning to your "sea kayak" and "kayak paddle"'


def test_stop_words_relate_nothing(client):
    publish(client, {"a": ["best plumber for you near me"], "b": ["best lawyer for you near me"]})
    assert client.recommend_many(["a", "b"]) == {"a": [], "b": []}


def test_signs_make_different_terms(client):
    publish(client, {"me": ["c++ course"]} | crowd(3, ["c++ course", "c# course", "courses c++"]))
    assert terms(client.recommend("me", variants=False)) == ["c# course"]


def test_an_owned_term_does_not_come_back_in_another_spelling(client):
    publish(client, {"me": ["base", "men's hat"]} | crowd(3, ["base", "men’s hat", "gloves"]))
    assert terms(client.recommend("me")) == ["gloves"]
    assert client.explain("me", "men’s hat").verdict == "bought"


def test_rivals_brands_wait_to_be_asked_for(client):
    client.load_purchases(RIVAL_BRANDS)
    client.recompute()
    assert terms(client.recommend("me", 50)) == ["touring kayak"]
    found = client.explain("me", "paddlebarn kayak")
    assert found.verdict == "guarded" and "ranking.allow=brands" in found.message
    client.recompute(settings={"ranking.allow": "brands"})
    assert "paddlebarn kayak" in terms(client.recommend("me", 50))


def test_explain_names_the_cap_and_the_variant(client, monkeypatch):
    monkeypatch.setattr(implications, "RULE_BUDGET", 1)
    many = [f"t{number:03}" for number in range(150)]
    publish(
        client,
        {"me": ["t149"], "you": ["tents", "pegs"]}
        | crowd(5, many)
        | crowd(4, ["pegs", "red tarp", "tarp red"], "camp"),
        ranking__sources="pairs",
        ranking__depth="all",
    )
    unlisted = set(many[:-1]) - set(terms(client.recommend("me", None)))
    found = client.explain("me", max(unlisted))
    assert found.verdict == "capped" and "5 of the 6" in found.message
    assert client.explain("you", "tarp red").verdict == "variant"


def test_another_clients_speciality_is_listed_only_as_an_idea(client):
    kinds, ways = ("anxiety", "depression", "ocd", "grief", "stress"), ("therapy", "therapist")
    own = [f"{how}{kind} {way}" for how in ("", "online ") for kind in kinds for way in ways]
    theirs = ["social anxiety therapy", "grief and anxiety therapy", "couples therapy"]
    client.load_purchases(rows({"me": own, "other": [*theirs, "family therapy", "child therapy"]}))
    client.recompute()
    assert terms(client.recommend("me")) == ["grief and anxiety therapy"]
    assert "speciality" in client.explain("me", theirs[0]).message
    client.load_ideas([(theirs[0],)], advertiser="me")
    client.recompute()
    assert theirs[0] in terms(client.recommend("me"))


def test_the_agency_gets_nothing_from_another_trade_or_city(client):
    keywords = pl.read_csv(shared("agency/keywords.csv"))
    # The two largest accounts would only lengthen the test.
    keywords = keywords.filter(~pl.col("advertiser").is_in(["med-spa", "airline"]))
    client.load_purchases(keywords.select("advertiser", "term"))
    client.recompute()
    trade_of = dict(keywords.select("advertiser", "trade").rows())
    in_trade = set(keywords.select("trade", "term").rows())
    items = list(client.recommend_all(20))
    assert [item for item in items if (trade_of[item.advertiser], item.term) not in in_trade] == []
    toronto = terms(client.recommend("therapy-toronto", 50))
    assert len(toronto) > 20 and not re.search("chicago|englewood|bridgeport|nyc", str(toronto))
    assert "load ideas" in client.why_short("deck-care")


def test_ideas_rivals_and_blocks_belong_to_their_advertiser(client):
    client.load_purchases(rows({"a": ["sea kayak"], "b": ["sea kayak"]}))
    client.load_purchases(
        [("paddle world", "sea kayak"), ("paddle world", "touring kayak")], rival_of="a"
    )
    ideas = [
        {"keyword": "sea kayak hire", "volume": 90, "cpc": 2.0},
        {"keyword": "used sea kayak", "volume": 700, "cpc": 3.0},
    ]
    client.load_ideas(ideas, advertiser="a")
    client.recompute()
    assert set(terms(client.recommend("a"))) == {
        "touring kayak",
        "sea kayak hire",
        "used sea kayak",
    }
    assert (
        terms(client.recommend("b"))
        == terms(client.recommend_for("sea kayak"))
        == ["touring kayak"]
    )
    assert client.explain("b", "sea kayak hire").verdict == "unknown term"
    assert client.recommend("paddle world") == [] and "rival" in client.why_short("paddle world")

    assert terms(client.recommend("a", sort="volume"))[::2] == ["used sea kayak", "touring kayak"]
    assert terms(client.recommend("a", 1, sort="cpc")) == ["sea kayak hire"]
    assert terms(client.recommend("a", min_volume=100)) == ["used sea kayak"]
    client.block("touring", "a")
    assert terms(client.recommend_for("sea kayak", advertiser="a", max_cpc=2.5)) == [
        "sea kayak hire"
    ]
    assert len(client.recommend_for("sea kayak", advertiser="a")) == 2


def test_a_missing_default_model_is_noted_and_a_named_one_fails(client, cli, monkeypatch, tmp_path):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    run = publish(client, {"a": ["red boots"], "b": ["walking boots"]})
    assert [item.source for item in client.recommend("a")] == ["stems"]
    assert "wording alone" in str(run.notes) and "wording alone" in cli("status").out
    with pytest.raises((RunError, ModelError), match="nobody/nothing"):
        client.recompute(settings={"meaning.model": "nobody/nothing"})


def test_the_multilingual_model_relates_terms_across_languages_and_scripts(client):
    client.load_ideas(
        [{"keyword": term} for term in ("chaussures de randonnée", "登山靴", "住宅ローン")]
    )
    model = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
    publish(client, {"a": ["hiking boots"]}, meaning__model=model)
    assert set(terms(client.recommend("a"))) == {"chaussures de randonnée", "登山靴"}


def test_the_agency_page_of_the_manual(cli, tmp_path):
    docs = Path(__file__).parents[2] / "docs"
    shutil.copytree(docs / "examples", tmp_path, dirs_exist_ok=True)
    page = (docs / "how-to/agency.md").read_text()
    lines = re.findall(r"^recommender (.+)", page, re.MULTILINE)
    _, _, empty, _, _, _, listed, far, brand, basket = (cli(*shlex.split(line)) for line in lines)
    assert not empty.out and "Keyword Planner" in empty.err
    assert "expedition sea kayak" in listed.out
    assert not re.search("hotels|caravans|flight", listed.out), listed.out
    assert "close enough" in far.out and "ranking.allow=brands" in brand.out
    assert "lightweight kayak paddle" in basket.out
