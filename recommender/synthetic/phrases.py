"""The texts of a synthetic market: sectors, niches, products, terms and business names."""

import tomllib
from collections.abc import Iterator
from dataclasses import dataclass
from importlib.resources import files
from itertools import count, islice
from math import isqrt
from typing import Any

import numpy as np

from recommender.numeric.arrays import Floats, Ints

_PRODUCTS_PER_NICHE = 5
_VARIANT_SHARE = 0.06


@dataclass(frozen=True)
class Niche:
    """Its products start with the niche's own name. The lists of terms are most popular first."""

    sector: int
    sector_name: str
    trades: list[str]
    cpc: float
    products: list[str]
    terms: list[str]
    traits: list[tuple[int, int]]  # the product and the pattern of each term
    ideas: list[str]


class Phrasebook:
    """Hands out texts, never the same one twice."""

    def __init__(self, random: np.random.Generator) -> None:
        text = files(__package__).joinpath("vocabulary.toml").read_text("utf-8")
        self.vocabulary: dict[str, Any] = tomllib.loads(text)
        self.random = random
        self.used: set[str] = set()
        self.words = self._invented_words()

    def _invented_words(self) -> Iterator[str]:
        syllables = self.vocabulary["syllables"]
        for length in count(3):
            for row in self.random.integers(len(syllables), size=(50_000, length)):
                if self._is_new(word := "".join(syllables[index] for index in row.tolist())):
                    yield word

    def _is_new(self, text: str) -> bool:
        is_new = text not in self.used
        self.used.add(text)
        return is_new

    def niches(self, sector: int, term_count: int) -> Iterator[Niche]:
        """A sector's niches. Sectors and niches beyond the vocabulary get invented words."""
        listed = self.vocabulary["sectors"]
        model = listed[sector % len(listed)]
        is_listed = sector < len(listed)
        name = model["name"] if is_listed else next(self.words)
        trades = model["trades"] if is_listed else [name.title()]
        known = [[head, *rest] for head, rest in model["niches"].items()] if is_listed else []
        niche_count = min(max(3, isqrt(term_count // 30)), max(1, term_count // 8))
        sizes = share_out(term_count, 1 / np.sqrt(np.arange(niche_count) + 2))
        for index, size in enumerate(sizes.tolist()):
            products = known[index] if index < len(known) else self._invented_products(name)
            phrases = self._phrases(products, model["patterns"])
            terms, traits = zip(*islice(phrases, size), strict=True)
            ideas = [text for text, _ in islice(phrases, 1 + size // 20)]
            yield Niche(
                sector, name, trades, model["cpc"], products, list(terms), list(traits), ideas
            )

    def _invented_products(self, sector_name: str) -> list[str]:
        head = next(self.words)
        kinds = [head, head, sector_name.split()[0]]
        words = enumerate(islice(self.words, _PRODUCTS_PER_NICHE))
        return [head, *(f"{word} {kinds[index % len(kinds)]}" for index, word in words)]

    def _phrases(
        self, products: list[str], patterns: list[str]
    ) -> Iterator[tuple[str, tuple[int, int]]]:
        """Every product in every pattern, then all again for one invented make after another."""
        patterns = ["{}", *patterns]
        product, pattern = np.divmod(np.arange(len(products) * len(patterns)), len(patterns))
        make = ""
        while True:
            rarity = (product + 3) * (pattern + 1) * self.random.lognormal(0, 0.2, len(product))
            order = np.argsort(rarity * (pattern > 0), kind="stable")
            traits = zip(product[order].tolist(), pattern[order].tolist(), strict=True)
            for trait, chance in zip(traits, self.random.random(len(order)).tolist(), strict=True):
                name, shape = make + products[trait[0]], patterns[trait[1]]
                texts = [shape.format(name)]
                if chance < _VARIANT_SHARE and trait[1]:
                    texts.append(_variant(name, shape))
                yield from ((text, trait) for text in texts if self._is_new(text))
            make = f"{next(self.words)} "

    def business_name(self, trades: list[str], draw: int) -> str:
        brands = self.vocabulary["brands"]
        trade = trades[draw % len(trades)]
        for attempt in range(3):
            if self._is_new(name := f"{brands[(draw // 7 + attempt) % len(brands)]} {trade}"):
                return name
        return f"{next(self.words).title()} {trade}"


def _variant(product: str, pattern: str) -> str:
    """The same stems again: in the singular, or else with the first words last."""
    if product.endswith("s") and not product.endswith(("ies", "ches", "xes")):
        return pattern.format(product[:-1])
    before, after = pattern.split("{}")
    return f"{product}{after} {before}".strip()


def share_out(total: int, weights: Floats) -> Ints:
    """Whole numbers of at least 1, roughly in proportion to the weights, that sum to the total."""
    ends = np.rint(np.cumsum(weights) / np.sum(weights) * (total - len(weights)))
    return np.diff(ends, prepend=0).astype(np.int64) + 1
