"""How well each ranking finds purchases that were hidden from it."""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import partial
from math import ceil

import numpy as np
from scipy.special import stdtrit

from recommender.errors import BudgetError, NoDataError, SettingsError
from recommender.mining.context import Context
from recommender.mining.market import Market
from recommender.mining.rules import mine_basis
from recommender.numeric.arrays import Flags, Floats, Ints, Ragged
from recommender.numeric.work import Work, indices
from recommender.ranking.baselines import by_tf_idf, most_popular
from recommender.ranking.holdout import hide, hits, ndcg
from recommender.ranking.meaning.vectors import Embed
from recommender.ranking.ranker import Ranker, fit_ranker
from recommender.ranking.steps import PAPER, SOURCES
from recommender.ranking.vocabulary import Accounts, Vocabulary

METRICS = ("ndcg", "recall", "precision", "hit_rate", "coverage", "short_lists")
OVERALL = "all"
PAPER_SUPPORT, _PAPER_CONFIDENCE = Fraction(15, 1000), Fraction(4, 5)
_LEVEL = 0.95
_LEAST_FINDABLE = 0.25
_MOST_PAIRS_FOR_TF_IDF = 20_000_000_000


@dataclass(frozen=True)
class Score:
    ranking: str  # confidence, learned, paper, tfidf or popularity
    group: str  # OVERALL, or a band of advertiser size or of term popularity
    advertisers: int  # in the mean: those with a hidden purchase in the group
    metric: str
    value: float
    low: float  # the ends of a 95% interval
    high: float


@dataclass(frozen=True)
class Evaluation:
    rows: list[Score]
    method: str  # the one to use
    advice: str
    notes: list[str]  # why a ranking has no rows


@dataclass(frozen=True)
class Split:
    """A market as it would be had the hidden purchases never been made."""

    market: Market
    hidden: Ragged  # in the whole market's ids
    whole_ids: Ints  # of each of this market's terms

    @classmethod
    def draw(cls, whole: Market, share: float, seed: int, ideas: Collection[str] = ()) -> Split:
        """A term known only from hidden purchases is dropped, or its wording would give it away.

        Ontology keywords, `ideas` and the terms that nobody bought are known in any case.
        """
        kept, hidden = hide(whole.context.baskets, share, seed)
        listed = set(ideas)
        is_known = np.array([term in listed for term in whole.terms], np.bool_)
        is_known |= whole.context.buyers.sizes == 0
        is_known[kept.values] = True
        for ontology in whole.ontologies:
            keywords = ontology.term_of_node[ontology.tree.is_keyword]
            is_known[keywords[keywords >= 0]] = True
        ids = np.flatnonzero(is_known)
        baskets = Ragged.from_sizes(kept.sizes, np.cumsum(is_known)[kept.values] - 1)
        market = Market.build(
            Context.from_baskets(baskets, len(ids)),
            [whole.terms[index] for index in ids],
            language=whole.language,
            trees=[ontology.tree for ontology in whole.ontologies],
        )
        return cls(market, hidden, ids)

    def in_whole(self, lists: Ragged) -> Ragged:
        return Ragged.from_sizes(lists.sizes, self.whole_ids[lists.values])


def evaluate_ranking(
    market: Market,
    *,
    n: int = 10,
    share: float = 0.2,
    seed: int = 0,
    min_support: int | None = None,
    min_confidence: Fraction = Fraction(4, 5),
    sources: Sequence[str] = SOURCES,
    ideas: Collection[str] = (),
    embed: Embed | None = None,
    allowed: Collection[str] = (),
    names: Sequence[str] = (),
    work: Work | None = None,
) -> Evaluation:
    """Hide a share of each advertiser's terms, fit to the rest, and score the top `n`.

    `ideas` names the terms that would be known even if nobody had bought them. `names` are the
    advertisers', for the guard on brands.
    """
    if n < 1 or not 0 < share < 1 or seed < 0:
        raise SettingsError("Give a list length from 1, a share between 0 and 1 and a seed from 0.")
    if (market.context.baskets.sizes > 1).sum() < 2:
        raise NoDataError("To evaluate a ranking, two advertisers must have two or more terms.")
    split = Split.draw(market, share, seed, ideas)
    is_apart = np.isin(split.hidden.values, split.whole_ids).mean() < _LEAST_FINDABLE
    if is_apart:
        split = Split.draw(market, share, seed, market.terms)
    listed, embed = set(ideas), embed if "meaning" in sources else None
    is_idea = split.market.context.buyers.sizes == 0
    is_idea |= np.array([term in listed for term in split.market.terms], np.bool_)
    accounts = Accounts.unnamed(market.context.advertiser_count)
    fit = partial(
        fit_ranker,
        split.market,
        vocabulary=Vocabulary.of(split.market, embed=embed, ideas=is_idea),
        accounts=replace(accounts, names=list(names)) if names else accounts,
        allowed=allowed,
        work=work,
    )
    found, notes = _top_lists(
        split.market, fit, n, min_support, min_confidence, sources, work or Work()
    )
    if is_apart:
        notes.append(
            "The accounts hardly overlap, so the hidden terms were kept as ideas. The more other "
            "ideas are loaded, the harder and the more telling this test is."
        )
    lists = {name: split.in_whole(each) for name, each in found.items()}
    groups = list(_groups(split, market.context.term_count))
    rows = [
        Score(name, group, advertisers, metric, *estimate)
        for group, is_member, is_counted in groups
        for name, each in lists.items()
        for advertisers, metric, estimate in _scores(each, split, is_member, is_counted, n)
    ]
    tested = split.hidden.sizes > 0
    gains = {name: ndcg(each, split.hidden, n)[tested] for name, each in lists.items()}
    method, advice = _advice(gains, n)
    short = np.count_nonzero(lists[method].sizes[tested] < n)
    advice += f" {short:,} of {tested.sum():,} lists are shorter than {n}."
    return Evaluation(rows, method, advice, notes)


def top_terms(ranker: Ranker, baskets: Ragged, n: int, work: Work) -> Ragged:
    shards = ranker.shards(baskets, n)

    def rank(index: int) -> Ragged:
        rows = indices(shards[index])
        return ranker.rank(
            baskets.take(rows), n, rows if baskets is ranker.context.baskets else None
        ).terms

    return Ragged.concatenate(work.map("ranking terms", rank, len(shards)))


def _top_lists(
    market: Market,
    fit: Callable[..., Ranker],
    n: int,
    min_support: int | None,
    min_confidence: Fraction,
    sources: Sequence[str],
    work: Work,
) -> tuple[dict[str, Ragged], list[str]]:
    context, notes = market.context, []
    basis = None
    if "basis" in sources:
        basis = mine_basis(context, min_support, min_confidence, work=work)
    ranker = fit(basis, sources=sources)
    lists = {"confidence": top_terms(ranker, context.baskets, n, work)}

    ranker = fit(basis, method="learned", sources=sources)
    if ranker.method == "learned":
        lists["learned"] = top_terms(ranker, context.baskets, n, work)
    else:
        notes.append("The learned ranking is left out: there is too little data to learn from.")

    support = ceil(PAPER_SUPPORT * context.advertiser_count)
    try:
        basis = mine_basis(context, support, _PAPER_CONFIDENCE, work=work)
    except BudgetError:
        notes.append(f"The paper's ranking is left out: support {support} gives too many rules.")
    else:
        ranker = fit(basis, sources=PAPER)
        lists["paper"] = top_terms(ranker, context.baskets, n, work)
    if len(context.baskets.values) * context.term_count <= _MOST_PAIRS_FOR_TF_IDF:
        lists["tfidf"] = by_tf_idf(market, n, work)
    else:
        notes.append("TF-IDF is left out: it would take too long on so many purchases and terms.")
    return lists | {"popularity": most_popular(context, n)}, notes


def _groups(split: Split, term_count: int) -> Iterator[tuple[str, Flags, Flags]]:
    """(name, its advertisers, its terms). Sizes and popularity are those after the hiding."""
    sizes, popularity = split.market.context.baskets.sizes, np.zeros(term_count, np.int64)
    popularity[split.whole_ids] = split.market.context.buyers.sizes
    everybody, everything = np.ones(len(sizes), np.bool_), np.ones(term_count, np.bool_)
    yield OVERALL, everybody, everything
    for span, is_member in _thirds(sizes, sizes[split.hidden.sizes > 0]):
        yield f"advertisers with {span} terms", is_member, everything
    for span, is_counted in _thirds(popularity, popularity[split.hidden.values]):
        yield f"terms with {span} buyers", everybody, is_counted


def _thirds(values: Ints, sample: Ints) -> Iterator[tuple[str, Flags]]:
    """Up to three bands of values, each with about a third of the sample and none empty."""
    tops = np.unique(np.quantile(sample, [1 / 3, 2 / 3, 1], method="lower"))
    bands = np.searchsorted(tops[:-1], values)
    for band in range(len(tops)):
        low, high = values[bands == band].min(), values[bands == band].max()
        yield (f"{low}" if low == high else f"{low} to {high}"), bands == band


def _scores(
    lists: Ragged, split: Split, is_member: Flags, is_counted: Flags, n: int
) -> Iterator[tuple[int, str, tuple[float, float, float]]]:
    hidden = split.hidden.where(is_counted[split.hidden.values])
    tested = np.flatnonzero(is_member & (hidden.sizes > 0))
    lists, hidden = lists.take(tested), hidden.take(tested)
    found = np.bincount(lists.rows[hits(lists, hidden, n)], minlength=len(tested))
    means = (ndcg(lists, hidden, n), found / hidden.sizes, found / n, np.minimum(found, 1.0))
    estimates = [_mean(values) for values in means]
    estimates.append(_coverage(lists.where(is_counted[lists.values]), int(is_counted.sum())))
    estimates.append(_mean((lists.sizes < n).astype(float)))
    for metric, (value, margin) in zip(METRICS, estimates, strict=True):
        yield len(tested), metric, (value, max(value - margin, 0.0), min(value + margin, 1.0))


def _mean(values: Floats) -> tuple[float, float]:
    """(mean, half the width of Student's interval)."""
    if len(values) < 2:
        return float(values.mean()), np.inf
    error = values.std(ddof=1) / np.sqrt(len(values))
    return float(values.mean()), float(stdtrit(len(values) - 1, (1 + _LEVEL) / 2) * error)


def _coverage(lists: Ragged, term_count: int) -> tuple[float, float]:
    """The share of terms on some list. The margin is the jackknife's, over advertisers."""
    listings = np.bincount(lists.values)
    alone = np.bincount(lists.rows[listings[lists.values] == 1], minlength=len(lists))
    margin = _mean(alone * (len(lists) - 1) / term_count)[1]
    return int(np.count_nonzero(listings)) / term_count, margin


def _advice(gains: dict[str, Floats], n: int) -> tuple[str, str]:
    """Each advertiser is its own control. The default stays unless it is clearly beaten."""
    method, default = "confidence", f"NDCG@{n} {gains['confidence'].mean():.3f}"
    advice = f"Use ranking.method=confidence ({default}): there is too little data to learn from."
    if "learned" in gains:
        gain, margin = _mean(gains["learned"] - gains["confidence"])
        evidence = (
            f"{default} by confidence and {gains['learned'].mean():.3f} learned, a difference of "
            f"{gain:+.3f} ({_LEVEL:.0%} interval {gain - margin:+.3f} to {gain + margin:+.3f})"
        )
        if gain > margin:
            method, advice = "learned", f"Use ranking.method=learned: {evidence}."
        else:
            advice = f"Use ranking.method=confidence, as learned is not clearly better: {evidence}."
    for peer, words in (("tfidf", "TF-IDF"), ("popularity", "listing the most popular terms")):
        if peer in gains:
            gain, margin = _mean(gains[method] - gains[peer])
            verdict = "It beats" if gain > margin else "On this data it does not clearly beat"
            advice += f" {verdict} {words} ({gains[peer].mean():.3f})."
    return method, advice
