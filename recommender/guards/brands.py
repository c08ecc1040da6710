"""Which terms name a firm: an advertiser, or one that the terms themselves give away."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np
lazy from scipy import sparse

from recommender.guards.names import (
    Spellings,
    as_one_word,
    brands_of,
    domains_in,
    is_coined,
    is_everyday,
    is_trade,
    spaced,
    spellings_of,
)
from recommender.guards.words import Wording, plain_words, table
from recommender.mining.sets import from_pairs
from recommender.numeric.arrays import Ints, Ragged, Sparse
from recommender.terms import fold

# Most other suffixes are also words, or the ends of files' names.
_ENDINGS = {"com", "co", "org", "net", "io", "de", "fr", "es", "it", "nl", "ca", "ch", "pt", "ie"}
_NOT_SITES = {"asp", "ado", "vb", "dot", "www"}  # as in asp.net


@dataclass(frozen=True)
class Brands:
    texts: list[str]
    spellings: list[str]  # in text order
    of_term: Ragged
    of_advertiser: Ragged  # those in its name; a last, empty row serves a basket that is not stored

    def opened(self, baskets: Ragged, advertisers: Ints, extra: Wording, rows: Ints) -> Sparse:
        """Baskets × brands: its own, and those that it bids on already."""
        width = len(self.texts)
        stored = np.where(advertisers < 0, len(self.of_advertiser) - 1, advertisers)
        opened = baskets.to_matrix(len(self.of_term)) @ self.of_term.to_matrix(width)
        opened += self.of_advertiser.take(stored).to_matrix(width)
        if extra.rows and width:
            text, spelling = _mentions(extra, self.spellings)
            opened += from_pairs(rows[text], spelling, len(baskets)).to_matrix(width)
        return sparse.csr_array(opened)


def _mentions(wording: Wording, spellings: list[str]) -> Ints:
    """Two rows: texts, and the spellings that they mention."""
    finder = Spellings(spellings)
    texts = wording.holding(filter(finder.is_cue, wording.postings))
    pairs = [(text, found) for text in texts for found in finder.found_in(wording.rows[text])]
    return np.array(pairs, np.int64).reshape(-1, 2).T


def _given_away(wording: Wording) -> Iterator[tuple[str, ...]]:
    """Names that stand before `.com`, or alone beside words such as `login`."""
    for text in wording.texts:
        for domain, suffix in domains_in(fold(text)) if "." in text else ():
            name = tuple(plain_words(domain))
            if suffix.partition(".")[0] in _ENDINGS:
                if all(map(is_coined, name)) and name:
                    yield name
                elif len(domain) > 2 and domain not in _NOT_SITES:
                    yield (*name, *suffix.split("."))
    for visit in map(str.split, table("names")["visits"]):
        for term in wording.postings.get(visit[-1], ()):
            row = wording.rows[term]
            rest = [word for word in row if word not in visit]
            if len(rest) == len(row) - len(visit) == 1 and is_coined(rest[0]):
                yield (rest[0],)


def _describes(brand: tuple[str, ...], wording: Wording, terms: Ints, own: Ints) -> bool:
    """Whether a name in everyday words is used as a description, given the terms that hold it.

    A brand leads its terms (`summit kayaks`) and is in few of its owner's. A trade follows other
    words (`cotton dust sheets`), or its words are bought apart (`dust covers`, `plastic sheets`).
    """
    if is_trade(brand):
        return True
    leads = {brand[0], "the", "www", "buy"}
    if 2 * sum(wording.rows[term][0] not in leads for term in terms.tolist()) >= len(terms):
        return True
    others = np.setdiff1d(own, terms).tolist()
    if len(brand) == 1:
        return len(others) * 2 < len(own) >= 5
    return set(brand) <= {word for term in others for word in wording.rows[term]}


def fit_brands(
    wording: Wording, baskets: Ragged, advertisers: Sequence[str], more: Sequence[str]
) -> Brands:
    owners: dict[tuple[str, ...], list[int]] = defaultdict(list)
    for advertiser, name in enumerate(advertisers):
        for brand in brands_of(name):
            owners[brand].append(advertiser)
    for brand in chain(_given_away(wording), *map(brands_of, more)):
        owners.setdefault(brand, [])
    bearers = defaultdict(list)
    for brand in sorted(owners):
        for spelling in spellings_of(brand):
            bearers[spelling].append(brand)
    spellings = sorted(bearers)
    term, spelling = _mentions(wording, spellings)
    terms_of = from_pairs(spelling, term, len(spellings))
    kept: dict[str, tuple[str, list[int], list[int]]] = {}  # by spelling: text, owners and terms
    for index in np.flatnonzero(terms_of.sizes).tolist():
        key, terms = spellings[index], terms_of[index]
        brands = bearers[key]
        named = sorted({owner for brand in brands for owner in owners[brand]})
        own = baskets.take(np.array(named, np.int64)).values
        words = spaced(max(brands, key=len))
        joined = wording.postings.get(key, []) if len(words) > 1 else []
        apart = np.setdiff1d(terms, joined)
        if not (is_everyday(words) and len(apart) and _describes(words, wording, apart, own)):
            kept[key] = " ".join(brands[0]), named, terms.tolist()
        elif joined and (key,) in brands:
            kept[as_one_word(key)] = key, named, joined
    found = [kept[key] for key in sorted(kept)]
    return Brands(
        [text for text, _, _ in found],
        sorted(kept),
        Ragged.from_lists(terms for _, _, terms in found).transpose(len(wording.rows)),
        Ragged.from_lists(named for _, named, _ in found).transpose(len(advertisers) + 1),
    )
