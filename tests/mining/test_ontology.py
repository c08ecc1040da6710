import csv

import pytest

from recommender.mining.market import Market
from recommender.numeric.packing import pack, unpack
from tests.mining.markets import category_tree, market_of, path_of, tree_of
from tests.shared import purchases, shared

SHOP = [
    "Outdoor > Tents, Tarps & Shelters > Pop - Up Tents",
    "Outdoor > Accessories",
    "Cycling > Accessories",
    "Cycling > Helmets and Locks",
    "Food > Sausage > Sausage",
    "Food > Sausage > Ham",
]


def places(market, term):
    (ontology,) = market.ontologies
    return [path_of(ontology.tree, node) for node in ontology.nodes[market.terms.index(term)]]


@pytest.mark.parametrize(
    ("term", "paths"),
    [
        ("ham", ["Food > Sausage > Ham"]),
        ("sausage", ["Food > Sausage > Sausage"]),
        ("smoked sausages", ["Food > Sausage > Sausage"]),
        ("blue tarp", ["Outdoor > Tents, Tarps & Shelters"]),
        ("tent pop up cheap", ["Outdoor > Tents, Tarps & Shelters > Pop - Up Tents"]),
        ("cycling helmet", ["Cycling > Helmets and Locks"]),
        ("accessories for cycling", ["Cycling > Accessories"]),
        ("accessories", ["Outdoor > Accessories", "Cycling > Accessories"]),
        ("phone accessories", []),
        ("salt and pepper", []),
    ],
)
def test_a_term_attaches_alike_whether_stored_or_not(term, paths):
    assert places(market_of([[term]], trees=[tree_of(SHOP)]), term) == paths
    ontology = unpack(pack(market_of([["tea"]], trees=[tree_of(SHOP)]).ontologies[0]))
    first, other, again = ontology.attach([term, "kettle", term]).to_lists()
    assert [path_of(ontology.tree, node) for node in first] == paths
    assert (other, again) == ([], first)


def test_a_category_is_a_term_only_by_name():
    market = market_of([["ham", "hams", "food delivery"]], trees=[tree_of(SHOP)])
    named = [market.terms[term] for term in market.ontologies[0].term_of_node if term >= 0]
    assert named == ["ham"]


def test_keywords_take_no_terms_by_stems():
    tree = tree_of(["vitamins > b vitamin"], keywords=True)
    market = market_of([["b vitamin", "cheap b vitamin"]], ["vitamins"], trees=[tree])
    assert places(market, "b vitamin") == ["vitamins > b vitamin"]
    assert places(market, "cheap b vitamin") == []


def test_names_are_split_in_the_markets_language():
    market = market_of([["zelt kaufen"]], language="german", trees=[tree_of(["Zelte und Planen"])])
    assert places(market, "zelt kaufen") == ["Zelte und Planen"]


def test_roots_are_not_siblings():
    market = market_of([["food", "cycling", "cycling tours"]], trees=[tree_of(SHOP)])
    families = market.ontologies[0].families.to_lists()
    assert sorted(filter(None, families)) == [[0, 1], [2]]


def test_the_iab_taxonomy_is_useful_as_it_comes():
    with shared("taxonomies/iab_content_3.1.tsv").open(encoding="utf-8") as file:
        rows = list(csv.reader(file, delimiter="\t"))[2:]
    market = Market.build(*purchases(), trees=[category_tree(rows)])
    assert (market.ontologies[0].nodes.sizes > 0).sum() > 1400
    assert places(market, "dallas hotel")[0].endswith("> Hotels and Motels")
    assert places(market, "company hosting web")[0].endswith("> Web Hosting")
