"""Small inputs on which similar tools have failed."""

import pytest

from recommender.errors import UnknownAdvertiserError
from tests.product.markets import LADDER, crowd, publish, rows, terms


def test_a_long_shared_portfolio_lists_no_subsets(client):
    shared = [f"k{number:02}" for number in range(1, 29)]
    publish(client, crowd(30, shared) | {"X": ["k01"], "Y": ["z"]})
    items = client.recommend("X", 50)
    assert terms(items) == shared[1:]
    assert {item.confidence for item in items} == {30 / 31}


def test_a_share_is_compared_exactly(client):
    run = publish(client, crowd(7, "ab") | crowd(18, "c", "other"), rules__min_support="28%")
    assert run.thresholds["rules.min_support"] == 7
    assert (("a",), ("b",), 7) in [(r.antecedent, r.consequent, r.support) for r in client.rules()]


def test_support_counts_both_sides(client):
    market = crowd(8, "ab") | crowd(2, "a", "other") | {"else": "c"}
    publish(client, market, rules__min_support=9, rules__min_confidence=0.5)
    assert client.rules("b") == []


def test_a_term_that_everyone_buys(client):
    market = crowd(3, "abc") | {"P": "ab", "Q": "bc"}
    for sources in ("basis", "all"):
        publish(client, market, rules__min_support=2, ranking__sources=sources)
        found = {name: [(i.term, i.confidence) for i in client.recommend(name)] for name in "PQ"}
        assert found == {"P": [("c", 0.8)], "Q": [("a", 0.8)]}
    publish(client, market, rules__min_confidence=0.9, ranking__sources="basis")
    assert client.recommend_many(["P", "Q"]) == {"P": [], "Q": []}
    assert "No rule" in client.why_short("P")


def test_concepts_have_no_hidden_cap_on_length(client):
    publish(client, crowd(20, [f"t{number}" for number in range(16)]))
    assert [(len(c.advertisers), len(c.terms)) for c in client.concepts()] == [(20, 16)]


def test_match_type_marks_and_variants(client):
    others = crowd(3, [" +running +shoes", "shoes running", "socks"])
    publish(client, {"A": ["[Running Shoes]"]} | others)
    assert {i.term: i.is_variant for i in client.recommend("A")} == {
        "shoes running": True,
        "socks": False,
    }
    assert terms(client.recommend("A", variants=False)) == ["socks"]


def test_exclusions_come_before_the_cut(client):
    publish(client, LADDER)
    client.dismiss("mine", ["t01", "t03", "t04"])
    assert terms(client.recommend("mine", 5)) == ["t02", "t05", "t06", "t07", "t08"]
    assert [item.rank for item in client.recommend("mine", 50)] == list(range(1, 10))
    assert client.why_short("mine", 5) is None
    assert "3 more are hidden" in client.why_short("mine", 50)


def test_an_advertiser_that_owns_everything(client):
    publish(client, LADDER)
    assert client.recommend("firm12") == []
    assert "already buys every known term" in client.why_short("firm12")
    assert terms(client.recommend("firm11")) == ["t12"]


def test_advertisers_with_nothing_in_common(client, cli):
    market = {"a": ["red boots"], "b": ["walking boots"], "c": ["tent"], "d": ["kayak"]}
    publish(client, market)
    (item,) = client.recommend("a")
    assert (item.term, item.source, item.confidence, item.support) == (
        "walking boots",
        "meaning",
        None,
        None,
    )
    assert item.reason == 'Close in meaning to your "red boots"'
    assert "load ontology" in cli("recommend", "c").err

    client.load_ontology([("tent", "outdoors"), ("kayak", "outdoors")], name="shop")
    client.recompute()
    assert {(i.term, i.source) for i in client.recommend("c")} == {
        ("kayak", "ontology"),
        ("outdoors", "ontology"),
    }


def test_buying_dismissing_and_blocking_act_at_once(client, cli, sql, tmp_path):
    publish(client, LADDER)
    client.load_purchases([("mine", "t01")])
    client.dismiss("mine", "t02")
    (tmp_path / "negatives.csv").write_text("Negative keyword,Match type\nt03,Exact match\n")
    client.load_purchases("negatives.csv", advertiser="mine")

    expected = [(1, "t04"), (2, "t05")]
    view = "SELECT rank, term FROM recommendations WHERE advertiser = 'mine' AND rank <= 2"
    assert sorted(sql(view)) == expected
    assert [(item.rank, item.term) for item in client.recommend("mine", 2)] == expected
    lines = cli("recommend", "mine", "-n", 2, "--format", "csv").out.splitlines()
    assert [line.split(",")[2] for line in lines] == ["term", "t04", "t05"]
    verdicts = [client.explain("mine", term).verdict for term in ("t01", "t02", "t03", "t04")]
    assert verdicts == ["bought", "dismissed", "negative", "recommended"]


@pytest.mark.parametrize(
    ("negative", "blocked"),
    [
        ('"free"', {"free crm", "crm free trial", "crm free app"}),
        ('"free crm"', {"free crm"}),
        ("[crm free app]", {"crm free app"}),
        ("[crm free]", set()),
        ("trial crm", {"crm free trial"}),
        ("crms", set()),
    ],
)
def test_negatives_block_as_the_platforms_do(client, negative, blocked):
    offered = {"free crm", "freelance crm", "crm free trial", "crm free app"}
    publish(client, {"mine": ["base"]} | crowd(3, ["base", *offered]))
    client.load_purchases([{"advertiser": "mine", "negative keyword": negative}])
    assert set(terms(client.recommend("mine"))) == offered - blocked
    client.recompute()
    assert set(terms(client.recommend("mine"))) == offered - blocked


def test_a_negative_leaves_its_place_to_a_variant_but_a_dismissal_does_not(client):
    variants = {"crm trial", "crm trials", "trial crm"}
    publish(client, {"mine": ["base"]} | crowd(3, ["base", *variants]))
    for _ in range(2):
        (listed,) = terms(client.recommend("mine"))
        variants.remove(listed)
        client.load_purchases([{"advertiser": "mine", "negative keyword": f"[{listed}]"}])
        client.recompute()
    assert terms(client.recommend("mine")) == list(variants)
    assert terms(client.recommend_for(["base"], advertiser="mine")) == list(variants)
    client.remove_negatives("mine", [listed])
    client.dismiss("mine", listed)
    client.recompute()
    assert client.recommend("mine") == []


def test_a_misspelt_advertiser_gets_near_names(client):
    publish(client, {"Alder Tools": "ab", "Birch Supply": "a"})
    for lookup in (client.recommend, client.recommend_many, client.gap, client.sectors):
        with pytest.raises(UnknownAdvertiserError) as error:
            lookup("alder tols")
        assert error.value.near == ("Alder Tools",)


def test_hostile_text_stays_text(client, cli, sql):
    hostile = ["=1+1", "<script>", "'; drop table term; --", 'a "b" \\ {c}, null', "[b]x[/b] %s :a"]
    name = "Robert'); -- \\."
    client.load_purchases(rows({name: ["base"]} | crowd(3, ["base", *hostile]) | {"z": "z"}))
    client.recompute(settings={"rules.min_confidence": 0.5})
    assert sorted(terms(client.recommend(name))) == sorted(hostile)
    assert {term for (term,) in sql("SELECT term FROM recommendations")} >= set(hostile)
    assert any(set(rule.consequent) == set(hostile) for rule in client.rules(hostile[3]))
    table = cli("recommend", name).out
    assert all(term in table for term in hostile)
    assert ",'=1+1," in cli("recommend", name, "--format", "csv").out
