"""A seeded, synthetic keyword market of any size, for the demo and for benchmarks."""

from dataclasses import dataclass
from itertools import chain

import numpy as np

from recommender.errors import SettingsError
from recommender.mining.context import Context
from recommender.numeric.arrays import Floats, Ints, offsets_of
from recommender.synthetic.phrases import Niche, Phrasebook, share_out

# A purchase comes from the advertiser's own niche, from its second one, or from anywhere.
_OWN_NICHE, _SECOND_NICHE = 0.76, 0.225
_SECOND_NICHE_IN_NEXT_SECTOR = 0.2
_DRAWS_PER_ROUND = 4_000_000


@dataclass(frozen=True)
class SyntheticMarket:
    advertisers: list[str]  # in text order
    terms: list[str]  # in text order; each has a buyer
    context: Context
    ontology: list[tuple[str, str]]  # (term, parent): products under niches under sectors
    ideas: list[tuple[str, int, float]]  # (term, monthly volume, CPC) that nobody has bought
    sector_of_term: Ints  # the planted answer; -1 for the term that half of all advertisers buy


def generate_market(
    advertisers: int = 400,
    terms: int | None = None,
    purchases: int | None = None,
    seed: int = 0,
    *,
    skewed: bool = False,
) -> SyntheticMarket:
    """Exactly so many advertisers, terms (2 per advertiser) and purchases (25 per advertiser).

    With `skewed`, half of the advertisers buy one term, one buys a third of all terms, and one in
    twenty is a copy of one of four portfolios. Their purchases come on top of `purchases`.
    """
    terms = max(2 * advertisers, 80) if terms is None else terms
    purchases = (
        max(min(25, terms // 4) * advertisers, terms + advertisers)
        if purchases is None
        else purchases
    )
    copies = advertisers // 20 if skewed else 0
    shape = (advertisers - copies - skewed, terms - skewed)
    if min(shape) < 1 or not sum(shape) <= purchases <= shape[0] * shape[1] // 2:
        raise SettingsError(
            f"{advertisers:,} advertisers and {terms:,} terms cannot make {purchases:,} purchases: "
            "ask for at least their sum and at most half their product."
        )
    random = np.random.default_rng(seed)
    book = Phrasebook(random)
    niches = _niches(book, *shape)
    texts = list(chain.from_iterable(niche.terms for niche in niches))
    sizes = np.array([len(niche.terms) for niche in niches])
    sector_of_term = np.repeat([niche.sector for niche in niches], sizes)
    homes = _homes(niches, shape[0])
    rows, columns = np.divmod(_purchases(random, niches, homes, purchases), shape[1])
    if skewed:
        rows, columns, homes = _add_skews(random, rows, columns, homes, shape[1], copies)
        texts.append(book.vocabulary["everyones_term"])
        sector_of_term = np.append(sector_of_term, -1)

    draws = random.integers(1 << 30, size=advertisers).tolist()
    names = [
        book.business_name(niches[home].trades, draw)
        for home, draw in zip(homes.tolist(), draws, strict=True)
    ]
    term_ids = _ranks(texts)
    return SyntheticMarket(
        sorted(names),
        sorted(texts),
        Context.from_pairs(_ranks(names)[rows], term_ids[columns], (advertisers, terms)),
        _ontology(niches),
        _ideas(random, niches),
        sector_of_term[np.argsort(term_ids)],
    )


def _ranks(texts: list[str]) -> Ints:
    return np.argsort(sorted(range(len(texts)), key=texts.__getitem__)).astype(np.int32)


def _niches(book: Phrasebook, advertisers: int, terms: int) -> list[Niche]:
    """Twelve sectors for 400 advertisers and about a thousand for 100,000, of unequal sizes."""
    count = max(min(12, advertisers // 8), round(12 * (advertisers / 400) ** 0.8))
    sizes = share_out(terms, 1 / np.sqrt(np.arange(max(1, min(count, terms // 20))) + 8))
    return [
        niche for sector, size in enumerate(sizes.tolist()) for niche in book.niches(sector, size)
    ]


def _homes(niches: list[Niche], advertisers: int) -> Ints:
    """The niche of each advertiser, ascending. The first sectors are the most crowded."""
    ends = np.cumsum([len(niche.terms) / np.sqrt(niche.sector + 8) for niche in niches])
    places: Floats = (np.arange(advertisers) + 0.5) / advertisers * ends[-1]
    return np.searchsorted(ends, places)


def _second_niches(random: np.random.Generator, niches: list[Niche], homes: Ints) -> Ints:
    """Mostly in the same sector, and otherwise in the next one."""
    sector_of_niche = np.array([niche.sector for niche in niches])
    counts = np.bincount(sector_of_niche)
    moves = random.random(len(homes)) < _SECOND_NICHE_IN_NEXT_SECTOR
    sectors = (sector_of_niche[homes] + moves) % len(counts)
    return np.asarray(offsets_of(counts)[sectors] + random.integers(counts[sectors]))


def _purchases(random: np.random.Generator, niches: list[Niche], homes: Ints, count: int) -> Ints:
    """Distinct purchases as `advertiser × term count + term`, drawn in rounds up to `count`.

    Each advertiser has a taste: it mostly skips a quarter of its niches' products and of their
    patterns, which gives rules something finer than the niche to find.
    """
    sizes = np.array([len(niche.terms) for niche in niches])
    starts, term_count = offsets_of(sizes), int(sizes.sum())
    traits = np.array(list(chain.from_iterable(niche.traits for niche in niches)))
    needs = (1 << traits[:, 0] | 1 << 16 + traits[:, 1]).astype(np.uint32)
    tastes = np.bitwise_or(*random.integers(1 << 32, size=(2, len(homes)), dtype=np.uint32))
    seconds = _second_niches(random, niches, homes)
    appetites = random.lognormal(0, 0.8, len(homes))

    def draw(size: int) -> Ints:
        buyers = np.repeat(np.arange(len(homes)), random.poisson(appetites * size / len(homes)))
        source, place, whim = random.random((3, len(buyers)), np.float32)
        niche = np.where(source < _OWN_NICHE, homes[buyers], seconds[buyers])
        anywhere = source > _OWN_NICHE + _SECOND_NICHE
        niche[anywhere] = random.integers(len(niches), size=int(anywhere.sum()))
        terms = starts[niche] + _zipf_ranks(place, sizes[niche])
        liked = (needs[terms] & ~tastes[buyers] == 0) | (whim < 0.05)
        return np.asarray(buyers[liked] * term_count + terms[liked])

    # Every advertiser starts with its niche's name, and every term with a buyer from its niche.
    terms = np.arange(term_count)
    niche_of_term = np.repeat(np.arange(len(niches)), sizes)
    first, last = (np.searchsorted(homes, niche_of_term, side) for side in ("left", "right"))
    buyers = np.minimum(random.integers(first, np.maximum(last, first + 1)), len(homes) - 1)
    bought = np.union1d(
        np.arange(len(homes)) * term_count + starts[homes], buyers * term_count + terms
    )
    while missing := count - len(bought):
        drawn = np.sort(draw(min(max(count, 1_000), _DRAWS_PER_ROUND)))
        drawn = drawn[np.diff(drawn, prepend=-1) != 0]
        new = drawn[bought[np.minimum(np.searchsorted(bought, drawn), len(bought) - 1)] != drawn]
        if len(new) > missing:
            new = random.choice(new, missing, replace=False)
        bought = np.sort(np.concatenate([bought, new]))
    return bought


def _zipf_ranks(uniform: Floats, sizes: Ints) -> Ints:
    """Ranks below `sizes`, with chances in proportion to 1 / (rank + 3)."""
    ranks = 3 * (1 + sizes.astype(np.float32) / 3) ** uniform - 3
    return np.minimum(ranks.astype(np.int64), sizes - 1)


def _add_skews(
    random: np.random.Generator, rows: Ints, columns: Ints, homes: Ints, terms: int, copies: int
) -> tuple[Ints, Ints, Ints]:
    """One more term, one more advertiser with a third of all terms, and then the copies."""
    giant = len(homes)
    half = np.arange(0, giant, 2)
    third = random.choice(terms, (terms + 1) // 3, replace=False)
    rows = np.concatenate([rows, half, np.full(len(third), giant)])
    columns = np.concatenate([columns, np.full(len(half), terms), third])
    originals = (giant // 8 * 2 * np.arange(4) + np.arange(4) % 2)[np.arange(copies) % 4]
    copied = Context.from_pairs(rows, columns, (giant + 1, terms + 1)).baskets.take(originals)
    return (
        np.concatenate([rows, giant + 1 + copied.rows]),
        np.concatenate([columns, copied.values]),
        np.concatenate([homes, homes[:1], homes[originals]]),
    )


def _ontology(niches: list[Niche]) -> list[tuple[str, str]]:
    return [
        (product, niche.products[0] if index else niche.sector_name)
        for niche in niches
        for index, product in enumerate(niche.products)
    ]


def _ideas(random: np.random.Generator, niches: list[Niche]) -> list[tuple[str, int, float]]:
    ideas = [(idea, niche.cpc) for niche in niches for idea in niche.ideas]
    volumes = 10 * np.ceil(random.lognormal(3.5, 1.2, len(ideas))).astype(np.int64)
    prices = np.array([cpc for _, cpc in ideas]) * random.lognormal(0, 0.35, len(ideas))
    texts = [text for text, _ in ideas]
    return sorted(zip(texts, volumes.tolist(), prices.round(2).tolist(), strict=True))
