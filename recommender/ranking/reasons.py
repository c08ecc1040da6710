"""The words of a reason. Anybody can recount a stated support, and no advertiser is named."""

from __future__ import annotations

from typing import TYPE_CHECKING

from recommender.ranking.premises import INDIRECT, Ranking
from recommender.ranking.relations import (
    ANCESTOR,
    FEWER_STEMS,
    MORE_STEMS,
    SAME_STEMS,
    SHARED_STEM,
    ontology_of_key,
)

if TYPE_CHECKING:
    from recommender.ranking.ranker import Ranker

NO_EVIDENCE = "No purchase evidence yet: "
_STEM_RELATIONS = {
    SAME_STEMS: "has the same stems as",
    FEWER_STEMS: "has every stem of",
    MORE_STEMS: "has all its stems in",
}


def leads(ranker: Ranker, ranking: Ranking) -> list[str]:
    """The text of each premise. A reason is the item's support if any, its lead, and its term."""
    market, ends = ranker.market, ranking.antecedents.offsets.tolist()
    names = list(map(market.terms.__getitem__, ranking.antecedents.values.tolist()))
    premises = zip(ranking.antecedent_support.tolist(), ranking.quorum.tolist(), strict=True)
    return [
        _rule(names[ends[premise] : ends[premise + 1]], quorum, buyers)
        if buyers >= 0
        else NO_EVIDENCE + _relation(ranker, ranking, premise)
        for premise, (buyers, quorum) in enumerate(premises)
    ]


def reasons(ranker: Ranker, ranking: Ranking) -> list[str]:
    """The whole reason of each item."""
    texts, terms = leads(ranker, ranking), ranker.market.terms
    items = (ranking.support.tolist(), ranking.premise.tolist(), ranking.terms.values.tolist())
    return [
        f"{support if support >= 0 else ''}{texts[premise]}{terms[term]}"
        for support, premise, term in zip(*items, strict=True)
    ]


def _rule(names: list[str], quorum: int, buyers: int) -> str:
    if not names:
        return f" of the {buyers} advertisers buy "
    if quorum:
        bought = f"at least {quorum} of these {len(names)} terms ({', '.join(names)})"
    else:
        bought = f"{', '.join(names[:-1])} and {names[-1]}" if len(names) > 1 else names[0]
    return f" of the {buyers} advertisers who buy {bought} also buy "


def _relation(ranker: Ranker, ranking: Ranking, premise: int) -> str:
    market = ranker.market
    kind, subject = int(ranking.kind[premise]), int(ranking.subject[premise])
    if kind == INDIRECT:
        return "the learned ranking ties the wording of your terms to "
    beyond, key = subject - len(market.terms), int(ranking.key[premise])
    owned = f'your term "{market.terms[subject] if beyond < 0 else ranking.unknown[beyond]}"'
    if kind in _STEM_RELATIONS:
        return f"{owned} {_STEM_RELATIONS[kind]} "
    if kind == SHARED_STEM:
        return f'{owned} shares the stem "{market.stems.names[key]}" with '
    tree = ontology_of_key(market, key).tree
    if kind == ANCESTOR:
        return f'in the ontology "{tree.name}", {owned} falls under '
    head = tree.names[ranker.relations.head_of_key[key]]
    return f'in the ontology "{tree.name}", {owned} falls under "{head}", as does '
