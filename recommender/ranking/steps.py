"""The steps of fitting a ranker. A run performs them as separate stages, side by side."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import get_args

from recommender.choices import RankingMethod, Source
from recommender.errors import SettingsError
from recommender.guards import Guards, fit_guards
from recommender.mining.context import Context
from recommender.mining.market import Market
from recommender.numeric.arrays import Ragged
from recommender.numeric.work import Work
from recommender.ranking.fitting import Evidence, gather_evidence, uses_words
from recommender.ranking.learned import Learned, fit_learned
from recommender.ranking.meaning.nearest import Nearest, nearest_terms
from recommender.ranking.rules.qualification import NO_BAR, Bar
from recommender.ranking.sparse_ease import Likeness
from recommender.ranking.top import LAST_TERM
from recommender.ranking.vocabulary import Accounts, Vocabulary

METHODS: tuple[str, ...] = get_args(RankingMethod)
SOURCES: tuple[str, ...] = get_args(Source)
PAPER = ("basis",)


@dataclass(frozen=True)
class Inputs:
    """What every step starts from. A step gives None where the ranking has no use for it."""

    method: str
    sources: tuple[str, ...]
    market: Market  # its context has a column for every term of the vocabulary
    vocabulary: Vocabulary
    accounts: Accounts

    @classmethod
    def of(
        cls,
        market: Market,
        method: str,
        sources: Sequence[str],
        vocabulary: Vocabulary | None,
        accounts: Accounts | None,
    ) -> Inputs:
        if method not in METHODS:
            raise SettingsError(f"{method!r} is no ranking method. Choose {' or '.join(METHODS)}.")
        if not sources or not set(sources) <= set(SOURCES):
            raise SettingsError(f"Choose the ranking's sources among: {', '.join(SOURCES)}.")
        used = tuple(name for name in SOURCES if name in sources)
        vocabulary = (vocabulary or Vocabulary.of(market)).of_sources(used)
        baskets, count = market.context.baskets, len(vocabulary.terms)
        if count > LAST_TERM:
            raise SettingsError(f"A ranking can hold {LAST_TERM:,} terms, and there are {count:,}.")
        private = Ragged.empty(count - len(market.terms))
        context = Context(baskets, Ragged.concatenate([market.context.buyers, private]))
        accounts = accounts or Accounts.unnamed(len(baskets))
        return cls(method, used, replace(market, context=context), vocabulary, accounts)

    @property
    def is_paper(self) -> bool:
        return self.sources == PAPER and self.method != "learned"

    @property
    def bar(self) -> Bar:
        return NO_BAR if self.is_paper else Bar.among(self.market.context.advertiser_count)


def compare_terms(inputs: Inputs, work: Work) -> Nearest | None:
    return None if inputs.is_paper else nearest_terms(inputs.vocabulary.vectors, work)


def _likeness(inputs: Inputs, nearest: Nearest) -> Likeness:
    return Likeness.of(inputs.vocabulary, nearest, with_stems=uses_words(inputs.sources))


def weigh_terms(inputs: Inputs, nearest: Nearest, work: Work) -> Evidence:
    known = inputs.market.context, inputs.vocabulary, _likeness(inputs, nearest)
    return gather_evidence(*known, inputs.sources, inputs.bar, work)


def guard_terms(inputs: Inputs, allowed: Collection[str]) -> Guards | None:
    if inputs.is_paper:
        return None
    baskets, names = inputs.market.context.baskets, inputs.accounts.names
    every = Ragged.concatenate([baskets, Ragged.empty(len(names) - len(baskets))])
    brands = inputs.accounts.brands
    return fit_guards(inputs.vocabulary.terms, every, names, allowed=allowed, more_brands=brands)


def learn(inputs: Inputs, nearest: Nearest, work: Work) -> Learned | None:
    if inputs.method != "learned":
        return None
    return fit_learned(inputs.market, work, inputs.vocabulary, _likeness(inputs, nearest))
