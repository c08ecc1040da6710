import os

import nltk
import pytest

from recommender.errors import InputError
from recommender.mining.market import Market
from recommender.mining.metarules import mine_metarules, summarise_metarules
from recommender.readers.inputs import wordnet
from tests.mining.markets import category_tree, market_of, path_of
from tests.shared import purchases


def tree_for(terms):
    try:
        nodes = wordnet.wordnet_nodes(terms)
    except InputError as error:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(str(error))
    assert len({node_id for node_id, _, _ in nodes}) == len(nodes)
    return category_tree(nodes)


def test_terms_go_under_their_main_noun_in_the_sense_that_fits():
    endings = {
        "roses": "shrub > roses",
        "cheap hotels in paris": "building > hotel > cheap hotels in paris",
        "motel": "hotel > motor hotel > motel",
        "card credit low": "> credit card > card credit low",
        "computer mouse": "electronic device > computer mouse",
        "las vegas": "city > las vegas",
    }
    terms = [*endings, "zzyzzx online"]
    tree = tree_for(terms)
    market = market_of([terms], trees=[tree])
    paths = {
        term: [path_of(tree, node) for node in nodes]
        for term, nodes in zip(market.terms, market.ontologies[0].nodes.to_lists(), strict=True)
    }
    assert paths.pop("zzyzzx online") == []
    for term, (path,) in paths.items():
        assert path.endswith(endings[term])


def test_overtures_tree_gives_rules_that_purchases_bear_out():
    context, terms = purchases()
    tree = tree_for(terms)
    market = Market.build(context, terms, trees=[tree])
    assert len(set(tree.names) & set(terms)) > 0.9 * len(terms)
    # The first sense of "poker" is the fire iron.
    assert "card game" in path_of(tree, tree.names.index("poker"))
    generalization = summarise_metarules(mine_metarules(market))[5]
    assert generalization.supported > 0.8 * generalization.generated > 1500
    assert generalization.mean_confidence > 0.4


def test_without_wordnet_the_error_says_what_to_install(monkeypatch, tmp_path):
    monkeypatch.setattr(wordnet, "DEBIAN_DIRECTORY", tmp_path)
    monkeypatch.setattr(nltk.data, "path", [])
    with pytest.raises(InputError, match=r"wordnet-base.*nltk\.downloader"):
        wordnet.wordnet_nodes(["tea"])
