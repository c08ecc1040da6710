"""From a list to a decision and an upload."""

import pytest

from recommender.errors import SettingsError
from recommender.store import runs
from tests.product.markets import LADDER, crowd, publish, rows, terms


def test_gap(client, cli, sql):
    client.load_purchases(rows({"me": "abc", "near": "abd", "far": "adefg", "apart": "z"}))
    gap = client.gap("me")
    assert [(c.rival, c.shared, c.missing, c.unique, c.similarity) for c in gap.competitors] == [
        ("near", 2, 1, 1, 2 / 4),
        ("far", 1, 4, 2, 1 / 7),
    ]
    assert (gap.missing, gap.shared, gap.unique) == (list("defg"), list("ab"), ["c"])
    assert gap.terms[0].rivals == ("far", "near")
    named = client.gap("me", ["apart"])
    assert (named.missing, named.shared, named.unique) == (["z"], [], list("abc"))
    pair = "SELECT term, status FROM gap_terms WHERE advertiser = 'me' AND rival = 'near'"
    assert dict(sql(pair)) == {"a": "shared", "b": "shared", "c": "unique", "d": "missing"}
    assert "Nobody shares" in cli("gap", "apart").err


def test_dismissals_survive_recomputes_and_undo_at_once(client):
    publish(client, LADDER, ranking__depth=3)
    client.dismiss("mine", [f"t{number:02}" for number in range(1, 8)])
    assert client.recommend("mine") == []
    client.recompute(settings={"ranking.depth": 3})
    assert terms(client.recommend("mine")) == ["t08", "t09", "t10"]
    assert client.dismiss("mine", "t02", undo=True) == 1
    assert terms(client.recommend("mine", 2)) == ["t02", "t08"]
    assert terms(client.recommend("firm01", 1)) == ["t02"]


def test_blocked_words_for_one_or_for_all(client):
    offered = ["acme boots", "acme-style hat", "acmes", "red hat"]
    publish(client, {"a": ["base"], "b": ["base"]} | crowd(3, ["base", *offered]))

    def lists():
        return [set(terms(client.recommend(name))) for name in "ab"]

    client.block("ACME")
    client.block("hat", "a")
    for _ in range(2):
        assert lists() == [{"acmes"}, {"acmes", "red hat"}]
        assert set(terms(client.recommend_for("base"))) == {"acmes", "red hat"}
        client.recompute()
    assert "blocked word for all" in client.explain("b", "acme boots").message
    assert "blocked word for a" in client.explain("a", "red hat").message
    client.block("acme", undo=True)
    assert lists() == [{"acmes", "acme boots"}, set(offered)]


def test_a_dismissal_made_during_a_run_holds_in_its_results(client, monkeypatch):
    publish(client, LADDER)
    real = runs.publish

    def dismissing_first(transaction, *arguments):
        transaction.connection.rollback()
        client.dismiss("mine", "t01")
        transaction.dialect.begin(transaction.connection, write=True, sync=True)
        return real(transaction, *arguments)

    monkeypatch.setattr(runs, "publish", dismissing_first)
    assert client.recompute().runs[0].is_published
    assert terms(client.recommend("mine", 1)) == ["t02"]


def test_filters_apply_before_the_cut(client, cli):
    publish(client, LADDER)
    client.load_ideas([{"keyword": "base camp"}])
    client.recompute()
    assert terms(client.recommend("mine", 2, exclude=["t01", "t03"])) == ["t02", "t04"]
    assert [(i.rank, i.term) for i in client.recommend("mine", 1, include="t12")] == [(1, "t12")]
    assert terms(client.recommend("mine", 1, sources=["meaning"], include="camp")) == ["base camp"]
    assert terms(client.recommend("mine", 50, min_confidence=11 / 13)) == ["t01", "t02"]
    assert terms(client.recommend_for("base", 1, include="t12")) == ["t12"]
    assert "filters leave out 12 of the 13" in cli("recommend", "mine", "--include", "t12").err
    with pytest.raises(SettingsError, match="pairs"):
        client.recommend("mine", sources="pears")


def test_changes(client, cli):
    market = {"me": ["base"]} | crowd(4, ["base", "a", "b"]) | crowd(2, ["base", "c", "d"], "other")
    publish(client, market)
    assert terms(client.recommend("me")) == list("abcd")
    assert "no earlier run" in cli("changes", "me").err
    client.load_purchases([("me", "a")])
    assert [(c.term, c.change) for c in client.changes("me")] == [("a", "bought")]

    for name in ("other00", "other01"):
        client.remove_purchases(name, "d")
    publish(client, crowd(9, ["base", "e"], "new"), ranking__sources="pairs")
    now = {item.term: item.rank for item in client.recommend("me")}
    assert now == {"b": 1, "e": 2, "c": 3}
    assert [(c.term, c.change, c.previous_rank, c.rank) for c in client.changes("me")] == [
        ("a", "bought", 1, None),
        ("b", "moved", 2, 1),
        ("e", "new", None, 2),
        ("d", "gone", 4, None),
    ]
