"""Fitting a ranker to a market, and ranking unbought terms for baskets."""

from collections.abc import Collection, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from recommender.blocking import Blocklist
from recommender.guards import Guards
from recommender.mining.context import Context
from recommender.mining.market import Market
from recommender.mining.rules import Basis
from recommender.mining.sets import from_pairs
from recommender.numeric.arrays import Flags, Floats, Ints, Ragged
from recommender.numeric.work import Work, ranges
from recommender.ranking import steps
from recommender.ranking.fitting import Evidence, uses_words
from recommender.ranking.learned import Learned
from recommender.ranking.links import Links, Pairs
from recommender.ranking.listing import Request, make_lists
from recommender.ranking.meaning.vectors import Embed
from recommender.ranking.reasons import Ranking
from recommender.ranking.rules.implications import from_basis
from recommender.ranking.rules.matching import RuleBook, best_one_term_rules
from recommender.ranking.rules.qualification import Bar
from recommender.ranking.selection import POPULARITY, Baskets, Terms
from recommender.ranking.steps import PAPER, SOURCES, Inputs
from recommender.ranking.trades import MOST_ADVERTISERS, Profiles
from recommender.ranking.typed_terms import (
    MOST_UNKNOWN,
    TypedTerms,
    broader_terms,
    closeness_to_all,
    find_terms,
)
from recommender.ranking.vocabulary import Accounts, Vocabulary

_COST_PER_SHARD = 50_000  # in items and owned terms


@dataclass(frozen=True)
class Ranker:
    sources: tuple[str, ...]
    notes: list[str]
    context: Context  # with a column for every term of the vocabulary
    vocabulary: Vocabulary
    accounts: Accounts
    bar: Bar
    book: RuleBook
    links: Links
    guards: Guards | None  # the paper's ranking has none
    learned: Learned | None

    @classmethod
    def of(
        cls,
        inputs: Inputs,
        basis: Basis | None,
        evidence: Evidence | None,
        guards: Guards | None,
        learned: Learned | None,
        work: Work,
    ) -> Ranker:
        """From the results of the `steps`."""
        context, bar, notes = inputs.market.context, inputs.bar, []
        evidence = evidence or Evidence.none(context.term_count)
        book = RuleBook.of(evidence.pairs, evidence.quorums, context)
        if basis is not None and "basis" in inputs.sources:
            book = book.with_basis(from_basis(basis, context.term_count, bar, work), context)
        if inputs.method == "learned" and learned is None:
            notes.append(
                "There is too little data to learn from, so terms are ranked by confidence."
            )
        known = context, inputs.vocabulary, inputs.accounts
        return cls(inputs.sources, notes, *known, bar, book, evidence.links, guards, learned)

    @property
    def method(self) -> str:
        return "learned" if self.learned else "confidence"

    def shards(self, baskets: Ragged, depth: int | None) -> list[range]:
        return ranges(baskets.sizes + self._depth(depth), _COST_PER_SHARD)

    def rank(
        self,
        baskets: Ragged,
        depth: int | None,
        advertisers: Ints | None = None,
        negatives: Sequence[Blocklist] = (),
    ) -> Ranking:
        """The best unbought terms for each basket of distinct term ids.

        `advertisers` says whose each basket is, as a row of `accounts` or -1. A term that its
        `negatives` block is still listed, but leaves room for a variant.
        """
        whose = np.full(len(baskets), -1) if advertisers is None else advertisers
        opened = self.guards.opened(baskets, whose) if self.guards else Ragged.empty(len(baskets))
        own, none = self._own_terms(whose), Ragged.empty(len(baskets))
        cues = Baskets(baskets, baskets.values, none, own, opened, *self._trades(baskets))
        return self.lists(Request(baskets, whose, cues, self.links, {}, False, negatives), depth)

    def rank_terms(
        self, terms: Sequence[str], depth: int | None, embed: Embed | None = None
    ) -> Ranking:
        """For one basket of normalised texts. Unknown ones act through their meaning and words."""
        return self.lists(self.request(terms, embed), depth)

    def lists(self, request: Request, depth: int | None) -> Ranking:
        return make_lists(self, request, self._depth(depth))

    def request(
        self, terms: Sequence[str], embed: Embed | None, row: int = -1, name: str = ""
    ) -> Request:
        """For the advertiser in a `row` of the accounts, or else for a new one with a `name`."""
        whose, vocabulary = np.array([row]), self.vocabulary
        typed, own = self.find(terms, whose), self._own_terms(whose)
        unknown = typed.unknown[:: len(typed.unknown) // MOST_UNKNOWN + 1]
        known, found, stems = typed.known, list[Pairs](), Ragged.empty(1)
        of_text, vectors = None, None
        if unknown and self.sources != PAPER:
            has_words = uses_words(self.sources)
            found, of_text, vectors = closeness_to_all(vocabulary, unknown, embed, has_words)
            stems = Ragged.from_lists([of_text.values.tolist()])
            buyers = self.terms.buyers * (np.diff(self.terms.label_at) == 0)
            broader = broader_terms(vocabulary, found, of_text, buyers)
            known = {term: unknown[row] for term, row in broader.items()} | known
        basket = Ragged.from_lists([sorted(known)])
        parts = [self.links.pairs_of(basket.values)]
        parts += [replace(part, owned=part.owned + len(known)) for part in found]
        ids = np.concatenate([basket.values, np.full(len(unknown), -1, np.int32)])
        opened = Ragged.empty(1)
        if self.guards:
            opened = self.guards.opened(basket, whose, [typed.unknown], [name])
        trades = self._trades(basket, of_text, vectors)
        texts = known | dict(enumerate(unknown, len(vocabulary.terms)))
        cues = Baskets(Ragged.from_lists([range(len(ids))]), ids, stems, own, opened, *trades)
        return Request(basket, whose, cues, Links.of(parts, len(ids)), texts, vectors is not None)

    def find(self, terms: Sequence[str], whose: Ints) -> TypedTerms:
        is_open = np.arange(self.context.term_count) < self.vocabulary.public_count
        is_open[self._own_terms(whose).values] = True
        is_guarded = np.diff(self.terms.label_at) > 0
        return find_terms(self.vocabulary, terms, self.terms.buyers, is_guarded, is_open)

    def drivers(self, basket: Ints, term: int) -> list[tuple[int, float]]:
        """The owned terms that speak for a term, strongest first.

        The weights are their shares of the learned score, or else the confidences of their own
        one-term rules.
        """
        if self.learned:
            return self.learned.drivers(self, basket, term)
        support, buyers = best_one_term_rules(self.context, basket, term)
        confidences = support / np.maximum(buyers, 1)
        order = np.lexsort((basket, -confidences))[: np.count_nonzero(support)]
        return [(int(basket[place]), float(confidences[place])) for place in order]

    @cached_property
    def terms(self) -> Terms:
        wording, guards = self.vocabulary.wording, self.guards
        labels = guards.labels if guards else Ragged.empty(self.context.term_count)
        return Terms(
            self.context.buyers.sizes,
            np.maximum(self.context.buyers.sizes, 1) ** POPULARITY,
            self.context.buyers.offsets,
            self.context.buyers.values,
            self.vocabulary.is_idea,
            self.vocabulary.vectors.row_of_term,
            self.vocabulary.vectors.rows,
            self.vocabulary.vectors.scales,
            wording.spelling,
            wording.variant,
            wording.of_term.offsets,
            wording.of_term.values,
            wording.weights,
            labels.offsets,
            labels.values,
            guards.wider if guards else labels.values,
            np.array([kind == "places" for kind in (guards.kinds if guards else [])], np.bool_),
            self.vocabulary.public_count,
            self.sources == PAPER and not self.learned,
        )

    @cached_property
    def variants(self) -> Ragged:
        """The terms that have each term as their `variant`."""
        return Ragged.singles(self.terms.variant).transpose(self.context.term_count)

    @cached_property
    def _profiles(self) -> Profiles:
        return Profiles.of(self.vocabulary, self.context.baskets)

    def _trades(
        self, baskets: Ragged, stems: Ragged | None = None, vectors: Ints | None = None
    ) -> tuple[Flags, Ints, Floats]:
        if self.context.advertiser_count > MOST_ADVERTISERS or self.sources == PAPER:
            return np.zeros((0, 0), np.bool_), np.zeros((0, 0), np.int8), np.zeros(0, np.float32)
        own = Profiles.of(self.vocabulary, baskets, stems, vectors)
        least = own.least_cosines * np.linalg.norm(own.centres, axis=1).astype(np.float32)
        return own.share_a_trade(self._profiles, self.vocabulary.vectors.limit), own.centres, least

    def _depth(self, depth: int | None) -> int:
        count = self.context.term_count
        return count if depth is None else min(depth, count)

    def _own_terms(self, advertisers: Ints) -> Ragged:
        rows = np.flatnonzero(advertisers >= 0)
        parts = [
            own.take(advertisers[rows]) for own in (self.accounts.ideas, self.accounts.harvest)
        ]
        return from_pairs(
            np.concatenate([rows[part.rows] for part in parts]),
            np.concatenate([part.values for part in parts]),
            len(advertisers),
        )


def fit_ranker(
    market: Market,
    basis: Basis | None,
    *,
    method: str = "confidence",
    sources: Sequence[str] = SOURCES,
    vocabulary: Vocabulary | None = None,
    accounts: Accounts | None = None,
    allowed: Collection[str] = (),
    work: Work | None = None,
) -> Ranker:
    """With the basis as the only source, this is the ranking of Ignatov and Kuznetsov.

    A `vocabulary` brings sentence vectors and private terms. `allowed` names the guards to open.
    """
    inputs, work = Inputs.of(market, method, sources, vocabulary, accounts), work or Work()
    evidence = learned = None
    with ThreadPoolExecutor(1) as pool:  # the guards are mostly Python, and the rest kernels
        guards = pool.submit(steps.guard_terms, inputs, allowed)
        if nearest := steps.compare_terms(inputs, work):
            evidence = steps.weigh_terms(inputs, nearest, work)
            learned = steps.learn(inputs, nearest, work)
    return Ranker.of(inputs, basis, evidence, guards.result(), learned, work)
