"""Small markets for the ranking tests, and a recount of reasons from their text alone."""

import re
from fractions import Fraction

import numpy as np

from recommender.mining.context import Context
from recommender.mining.market import Market
from recommender.mining.ontology import Tree
from recommender.mining.rules import mine_basis
from recommender.numeric.arrays import Ragged
from recommender.ranking.ranker import SOURCES, fit_ranker
from recommender.ranking.reasons import NO_EVIDENCE, reasons


def tree_of(parents, name="products"):
    """A tree of keywords from {term: parent}."""
    names = sorted({*parents, *parents.values()})
    above = [names.index(parents[name]) if name in parents else -1 for name in names]
    return Tree(name, names, np.array(above, np.int32), np.ones(len(names), np.bool_))


def market_of(baskets, ideas=(), parents=None):
    trees = [tree_of(parents)] if parents else []
    terms = sorted({*ideas, *(trees[0].names if trees else ())}.union(*baskets))
    ids = {term: index for index, term in enumerate(terms)}
    rows = Ragged.from_lists(sorted(ids[term] for term in basket) for basket in baskets)
    language = "english" if any(" " in term for term in terms) else "none"
    return Market.build(
        Context.from_baskets(rows, len(terms)), terms, language=language, trees=trees
    )


def ranker_of(market, min_support=None, min_confidence=Fraction(4, 5), **options):
    return fit_ranker(market, mine_basis(market.context, min_support, min_confidence), **options)


def listed(ranker, ranking):
    """For each basket, its items as (term, source, reason)."""
    terms = [ranker.market.terms[term] for term in ranking.terms.values]
    sources = [SOURCES[source] for source in ranking.source]
    items = list(zip(terms, sources, reasons(ranker, ranking), strict=True))
    ends = ranking.terms.offsets
    return [items[ends[row] : ends[row + 1]] for row in range(len(ranking.terms))]


def lists_of(ranker, depth=None):
    return listed(ranker, ranker.rank(ranker.market.context.baskets, depth))


_RULE = re.compile(
    r"(\d+) of the (\d+) advertisers "
    r"(?:who buy (?:at least (\d+) of these (\d+) terms \((.+)\)|(.+)) also )?buy (.+)"
)


def check_reasons(ranker, baskets, depth):
    """Every reason applies to its basket, and its figures equal a recount. Returns the ranking."""
    market, ranking = ranker.market, ranker.rank(baskets, depth)
    bought = market.context.to_matrix().toarray().astype(bool)
    ids = {term: index for index, term in enumerate(market.terms)}
    rows, confidences = ranking.terms.rows, ranking.confidence
    for item, reason in enumerate(reasons(ranker, ranking)):
        term, owned = ranking.terms.values[item], set(baskets[rows[item]].tolist())
        assert term not in owned
        if reason.startswith(NO_EVIDENCE):
            assert ranking.support[item] == -1 and np.isnan(confidences[item])
            assert SOURCES[ranking.source[item]] in ("stems", "ontology")
            named = [ids[text] for text in re.findall(r'your term "(.+?)"', reason)]
            assert set(named) <= owned
            witnesses = list(owned) if "pairs" in ranker.sources else named
            assert not (bought[:, witnesses].any(axis=1) & bought[:, term]).any()
            continue
        support, buyers, quorum, size, some, every, consequent = _RULE.fullmatch(reason).groups()
        antecedent = [ids[text] for text in re.split(", | and ", some or every or "") if text]
        needed = int(quorum or len(antecedent))
        assert len(antecedent) == int(size or needed) and len(owned & set(antecedent)) >= needed
        applies = bought[:, antecedent].sum(axis=1) >= needed
        assert (int(support), int(buyers)) == ((applies & bought[:, term]).sum(), applies.sum())
        assert consequent == market.terms[term] and ranking.support[item] == int(support) > 0
        assert confidences[item] == int(support) / int(buyers)
        assert ranker.method == "learned" or ranking.score[item] == confidences[item]
    assert (np.diff(ranking.score)[np.diff(rows) == 0] <= 0).all()
    assert all(len(set(row)) == len(row) for row in ranking.terms.to_lists())
    return ranking
