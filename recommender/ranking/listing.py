"""From baskets to a ranking: what leads each list, and the reason that each item is given."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from recommender.blocking import Blocklist
from recommender.numeric.arrays import Flags, Floats, Ints, Ragged
from recommender.ranking import selection as facts
from recommender.ranking.fitting import share_a_stem
from recommender.ranking.holdout import hits
from recommender.ranking.links import ANCESTOR, Links
from recommender.ranking.reasons import NAMED, Kind, Ranking, ontology_detail
from recommender.ranking.relatives import are_relatives, category
from recommender.ranking.rules.matching import Matches
from recommender.ranking.selection import BEST_SCORE, MOST_TIERS, Baskets, Leads, select
from recommender.ranking.turns import take_turns
lazy from recommender.ranking.ranker import Ranker

# A learned score at least this high lists a term that no link speaks for, if many buy it.
_SURE_SCORE = 0.004


@dataclass(frozen=True)
class Request:
    known: Ragged  # the terms of each basket
    advertisers: Ints
    baskets: Baskets
    links: Links
    typed: dict[int, str]
    has_vectors: bool = False  # of the unknown terms
    negatives: Sequence[Blocklist] = ()  # of each basket


@dataclass(frozen=True)
class _Leading:
    rows: Ints
    terms: Ints
    keys: Floats  # the largest goes first
    support: Ints  # breaks ties
    scores: Floats
    is_backed: Flags


def make_lists(ranker: Ranker, request: Request, depth: int) -> Ranking:
    matches = ranker.book.match(request.known)
    harvest = _harvest(ranker, request.advertisers)
    scores = ranker.accounts.harvest_scores[harvest.values]
    terms, backed = ranker.accounts.harvest.values[harvest.values], np.ones(len(scores), np.bool_)
    known, variant = request.known, ranker.terms.variant
    # A keyword already catches the searches for its variants, so those come last.
    is_variant = _places(known.rows, variant[known.values], harvest.rows, variant[terms]) >= 0
    scores = (scores + ~is_variant) / 2
    # The learned ranking knows nothing of a term that the market lacks.
    if ranker.learned and (request.baskets.terms >= 0).all():
        lists, chances = ranker.learned.top(ranker, request.known, 2 * depth)
        is_sure = (chances >= _SURE_SCORE) & (
            ranker.terms.buyers[lists.values] >= ranker.bar.support
        )
        is_sure |= hits(lists, _lists(matches, len(lists)), 2 * depth)
        first = _Leading(lists.rows, lists.values, chances, -lists.places, chances, is_sure)
        scores = 0.9 + 0.1 * scores
        second = _Leading(harvest.rows, terms, 1 + scores, 0 * terms, scores, backed)
    else:
        confidence = matches.support / matches.antecedent_support
        first = _Leading(
            matches.rows, matches.terms, confidence, matches.support, confidence, confidence > 0
        )
        scores = BEST_SCORE + (max(ranker.bar.percent / 100, BEST_SCORE) - BEST_SCORE) * scores
        second = _Leading(harvest.rows, terms, scores - 1, 0 * terms, scores, backed)
    leads, order = _leads([first, second], len(request.known))
    longest = int(harvest.sizes.max(initial=0))
    choose = partial(select, ranker.terms, request.links, request.baskets, leads)
    found, scores = choose(Ragged.empty(len(known)), depth + longest)
    if any(request.negatives) and len((negated := _negated(ranker, request, found)).values):
        found, scores = choose(negated, depth + longest)
    if longest:
        is_query = np.append(order >= len(first.rows), False)[found[:, facts.LEAD]]
        kept, scores = take_turns(found[:, facts.ROW], is_query, scores, depth)
        found = found[kept]
    return _with_reasons(ranker, request, found, scores, matches, harvest)


def _negated(ranker: Ranker, request: Request, found: Ints) -> Ragged:
    """Where a negative blocks a listed term and spares a variant: the variants that it blocks."""
    variant, texts = ranker.terms.variant, ranker.vocabulary.terms
    negated: list[list[int]] = [[] for _ in request.negatives]
    listed = found[ranker.variants.sizes[variant[found[:, facts.TERM]]] > 1]
    for row, term in listed[:, [facts.ROW, facts.TERM]].tolist():
        if (negatives := request.negatives[row]).find(texts[term]):
            variants = ranker.variants[variant[term]].tolist()
            blocked = [one for one in variants if negatives.find(texts[one])]
            negated[row] += blocked if blocked != variants else []
    return Ragged.from_lists(negated)


def _lists(matches: Matches, count: int) -> Ragged:
    return Ragged.from_sizes(np.bincount(matches.rows, minlength=count), matches.terms)


def _harvest(ranker: Ranker, advertisers: Ints) -> Ragged:
    """Each basket's cells of the accounts' harvest."""
    harvest = ranker.accounts.harvest
    cells = Ragged(np.append(harvest.offsets, harvest.offsets[-1]), np.arange(len(harvest.values)))
    is_used = (advertisers >= 0) & ("search_terms" in ranker.sources)
    return cells.take(np.where(is_used, advertisers, len(harvest)))


def _leads(parts: list[_Leading], count: int) -> tuple[Leads, Ints]:
    """Also where each lead came from, counting through the parts."""
    columns = zip(*(vars(part).values() for part in parts), strict=True)
    rows, terms, keys, support, scores, is_backed = map(np.concatenate, columns)
    order = np.lexsort((-support, -keys, rows))
    lists = Ragged.from_sizes(np.bincount(rows, minlength=count), terms[order])
    steps = np.cumsum(
        (np.diff(keys[order], prepend=0) != 0) | (np.diff(support[order], prepend=0) != 0)
    )
    tiers = np.maximum(MOST_TIERS - (steps - steps[lists.offsets[lists.rows]]), 1)
    return Leads(lists, tiers, scores[order].astype(np.float64), is_backed[order]), order


def _places(rows: Ints, terms: Ints, wanted_rows: Ints, wanted_terms: Ints) -> Ints:
    """Where each wanted pair is among the given ones, or -1."""
    codes = np.append(rows.astype(np.int64) << 32 | terms, 1 << 62)
    wanted, order = wanted_rows.astype(np.int64) << 32 | wanted_terms, np.argsort(codes)
    places = order[np.searchsorted(codes, wanted, sorter=order)]
    return np.where(codes[places] == wanted, places, -1)


def _with_reasons(
    ranker: Ranker, request: Request, found: Ints, scores: Floats, matches: Matches, harvest: Ragged
) -> Ranking:
    vocabulary, accounts, buyers = ranker.vocabulary, ranker.accounts, ranker.terms.buyers
    rows, terms = found[:, facts.ROW], found[:, facts.TERM]
    rule = _places(matches.rows, matches.terms, rows, terms)
    query = _places(harvest.rows, accounts.harvest.values[harvest.values], rows, terms)
    # Unknown terms take the ids after the last, and a missing cue gives -1.
    cues = request.baskets.terms
    ids = np.append(np.where(cues < 0, len(buyers) + np.cumsum(cues < 0) - 1, cues), -1)
    closest, second, hint, relative = (
        ids[found[:, column]]
        for column in (facts.CLOSEST, facts.SECOND, facts.HINT, facts.RELATIVE)
    )
    has_vector = np.append(vocabulary.vectors.row_of_term > 0, request.has_vectors)
    is_meant = has_vector[terms] & has_vector[np.minimum(closest, len(buyers))]
    cases = [
        rule >= 0,
        query >= 0,
        (closest >= 0) & is_meant,
        closest >= 0,
        relative >= 0,
        hint >= 0,
    ]
    kinds = [Kind.BASIS, Kind.SEARCH_TERM, Kind.MEANING, Kind.WORDING, Kind.ONTOLOGY, Kind.HINT]
    kind = np.select(cases, kinds, Kind.POPULARITY)
    is_close, is_hint = np.isin(kind, [Kind.MEANING, Kind.WORDING]), kind == Kind.HINT
    is_related, is_popular = kind == Kind.ONTOLOGY, kind == Kind.POPULARITY

    support = np.select([is_hint, is_popular], [found[:, facts.TOGETHER], buyers[terms]], -1)
    reached = np.where(is_popular, ranker.context.advertiser_count, -1)
    reached[is_hint] = buyers[hint[is_hint]]
    ruled, quorum = np.flatnonzero(rule >= 0), np.zeros(len(rows), np.int32)
    rule = rule[ruled]
    support[ruled], reached[ruled] = matches.support[rule], matches.antecedent_support[rule]
    quorum[ruled] = np.maximum(-matches.rules[rule], 0)
    kind[ruled], antecedents = _rules(
        ranker, request, rows[ruled], terms[ruled], matches.rules[rule]
    )

    one = np.select([is_close, is_related, is_hint], [closest, relative, hint], -1)
    two = np.where(is_close, second, -1)
    items = np.concatenate(
        [np.flatnonzero(one >= 0), np.flatnonzero(two >= 0), ruled[antecedents.rows]]
    )
    owned = np.concatenate([one[one >= 0], two[two >= 0], antecedents.values])
    details = {
        item: accounts.harvest_figures[harvest.values[query[item]]]
        for item in np.flatnonzero(kind == Kind.SEARCH_TERM).tolist()
    }
    for item in np.flatnonzero(is_related).tolist():
        names = category(vocabulary.ontologies, found[item, facts.CATEGORY])
        details[item] = ontology_detail(*names, found[item, facts.RELATION] == ANCESTOR)
    return Ranking(
        terms=Ragged.from_sizes(np.bincount(rows, minlength=len(request.known)), terms),
        score=scores,
        is_variant=found[:, facts.IS_VARIANT] > 0,
        kind=kind,
        support=support,
        antecedent_support=reached,
        quorum=quorum,
        owned=Ragged.from_sizes(
            np.bincount(items, minlength=len(rows)), owned[np.argsort(items, kind="stable")]
        ),
        details=details,
        typed=request.typed,
    )


def _rules(
    ranker: Ranker, request: Request, rows: Ints, terms: Ints, rules: Ints
) -> tuple[Ints, Ragged]:
    """The kind of each rule, and the owned terms of its antecedent."""
    book, vocabulary, is_quorum = ranker.book, ranker.vocabulary, rules < 0
    voters = book.quorums.antecedents.take(terms[is_quorum])
    owners = request.known
    voters = voters.where(
        _places(owners.rows, owners.values, rows[is_quorum][voters.rows], voters.values) >= 0
    )
    whole = book.implications.antecedents.take(rules[~is_quorum])
    both = Ragged.concatenate([whole, voters.where(voters.places < NAMED)])
    antecedents = both.take(np.argsort(np.argsort(is_quorum, kind="stable")))

    kinds = np.where(is_quorum, Kind.QUORUM, Kind.BASIS)
    pairs = np.flatnonzero(rules >= book.basis_count)
    owned = antecedents.take(pairs).values
    cases = [
        share_a_stem(vocabulary, owned, terms[pairs]) & ("stems" in ranker.sources),
        are_relatives(vocabulary.ontologies, owned, terms[pairs]),
    ]
    kinds[pairs] = np.select(cases, [Kind.STEM_PAIR, Kind.ONTOLOGY_PAIR], Kind.PAIR)
    return kinds, antecedents
