"""Concepts and rules straight from their definitions. Baskets are lists of sets of term ids."""

from fractions import Fraction
from itertools import combinations
from typing import NamedTuple

import numpy as np

from recommender.mining.context import Context
from recommender.numeric.arrays import Ragged


class Rule(NamedTuple):
    antecedent: frozenset
    consequent: frozenset
    support: int
    confidence: Fraction
    is_reduced: bool


def context_of(baskets, term_count=None):
    if term_count is None:
        term_count = 1 + max((term for basket in baskets for term in basket), default=-1)
    return Context.from_baskets(Ragged.from_lists(map(sorted, baskets)), term_count)


def baskets_of(context):
    return [frozenset(basket) for basket in context.baskets.to_lists()]


def random_context(seed, advertisers, terms, density):
    return Context.from_matrix(np.random.default_rng(seed).random((advertisers, terms)) < density)


def extent(baskets, terms):
    return frozenset(row for row, basket in enumerate(baskets) if terms <= basket)


def concepts(context, min_advertisers=0, min_terms=0):
    """{intent: extent}. The intents are all the intersections of baskets."""
    baskets = baskets_of(context)
    intents = {frozenset(range(context.term_count))}
    for basket in set(baskets):
        intents |= {intent & basket for intent in intents}
    extents = {intent: extent(baskets, intent) for intent in intents if len(intent) >= min_terms}
    return {intent: rows for intent, rows in extents.items() if len(rows) >= min_advertisers}


def generators(context, min_support):
    """{minimal generator: support}, the empty one included."""
    baskets = baskets_of(context)
    support = {}
    for size in range(context.term_count + 1):
        sets = map(frozenset, combinations(range(context.term_count), size))
        counted = {terms: len(extent(baskets, terms)) for terms in sets}
        support |= {terms: count for terms, count in counted.items() if count >= min_support}
    return {
        terms: count
        for terms, count in support.items()
        if all(support[terms - {term}] > count for term in terms)
    }


def rules(context, min_support, min_confidence):
    """The set of exact rules and rules of the informative basis."""
    closed = {intent: len(rows) for intent, rows in concepts(context, min_support).items()}
    found = set()
    for generator, count in generators(context, min_support).items():
        closure = min((intent for intent in closed if generator <= intent), key=len)
        above = [
            intent
            for intent in closed
            if generator < intent and Fraction(closed[intent], count) >= min_confidence
        ]
        for intent in above:
            covers = not any(closure < between < intent for between in above)
            support = closed[intent]
            found.add(
                Rule(generator, intent - generator, support, Fraction(support, count), covers)
            )
    return found
