"""Adult, gambling, drug and weapon terms: by their words, and by who buys them."""

import re
from collections import defaultdict
from dataclasses import dataclass
from functools import cache

import numpy as np

from recommender.guards.gazetteer import is_place
from recommender.guards.words import Wording, ordinary, table, with_plurals
from recommender.numeric.arrays import Flags, Ints, Ragged

# Each category's name and kind. A pharmacy does not open cannabis, nor a med spa either of them.
CATEGORIES = {
    "adult": "adult",
    "gambling": "gambling",
    "prescription drugs": "drugs",
    "cosmetic injections": "drugs",
    "recreational drugs": "drugs",
    "weapons": "weapons",
    "gambling equipment": "gambling",
    "sexual terms about minors": "forbidden",
}
ADULT, GAMBLING, EQUIPMENT, FORBIDDEN = 0, 1, len(CATEGORIES) - 2, len(CATEGORIES) - 1
# An account lives on a category if its words show in this share of the account's terms.
_DEVOTED = 0.3
_SOLE_WITNESS = 0.6  # the same, for a term with an unusual word that it alone buys
_NEARLY_ALL = 0.8


@dataclass(frozen=True)
class _Lexicon:
    words: frozenset[str]
    inside: re.Pattern[str]
    alone: frozenset[str]
    together: dict[str, list[list[frozenset[str]]]]  # by a word of the first group: the others
    innocent: dict[str, set[str]]  # by a word: those that make it innocent
    helping: frozenset[str]
    is_explicit: bool

    def suspect(self, present: set[str]) -> set[str]:
        """Those of a term's words that none of the others makes innocent."""
        if not present.isdisjoint(self.innocent.get("*", ())):
            return set()
        return {word for word in present if present.isdisjoint(self.innocent.get(word, ()))}

    def matches(self, row: list[str]) -> bool:
        present = set(row)
        words = self.suspect(present)
        is_help = not present.isdisjoint(self.helping)
        text = "".join(word if len(word) == 1 else f" {word} " for word in row if word in words)
        if not words.isdisjoint(self.words) or self.inside.search(text):
            return self.is_explicit or not is_help
        if is_help:
            return False
        rest = [word for word in row if word not in self.alone and word not in _filler()]
        if not words.isdisjoint(self.alone) and (not rest or is_place(" ".join(rest))):
            return True
        return any(
            all(not group.isdisjoint(present - {word}) for group in groups)
            for word in words
            for groups in self.together.get(word, ())
        )

    def find(self, wording: Wording) -> list[int]:
        known = wording.postings.keys()
        cues = (known & self.words) | (known & self.alone) | (known & self.together.keys())
        # Letters of scripts without spaces are single words, so any of them is a cue.
        cues.update(word for word in known if word >= "\u0e00" or self.inside.search(word))
        return [term for term in wording.holding(cues) if self.matches(wording.rows[term])]


@cache
def _filler() -> frozenset[str]:
    return with_plurals(table("categories")["filler"])


@cache
def _lexicon(name: str) -> _Lexicon:
    entry = table("categories")[name]
    together = defaultdict(list)
    for groups in entry.get("together", ()):
        first, *others = map(with_plurals, groups)
        for word in first:
            together[word].append(others)
    innocent = defaultdict[str, set[str]](set)
    for words, beside in entry["innocent"]:
        excuses = with_plurals(beside)
        for word in with_plurals(words):
            innocent[word] |= excuses
    return _Lexicon(
        with_plurals(entry["words"]),
        re.compile("|".join(entry.get("inside", "(?!)").split())),
        with_plurals(entry.get("alone", "")),
        dict(together),
        dict(innocent),
        with_plurals(table("categories")["help"]),
        entry.get("is_explicit", False),
    )


def by_words(wording: Wording) -> Flags:
    """Texts × categories: whether a text's own words put it in the category."""
    found = np.zeros((len(wording.rows), len(CATEGORIES)), np.bool_)
    for column, name in enumerate(list(CATEGORIES)[:EQUIPMENT]):
        found[_lexicon(name).find(wording), column] = True
    goods, play = (with_plurals(table("categories")["equipment"][key]) for key in ("words", "not"))
    for term in np.flatnonzero(found[:, GAMBLING]).tolist():
        if not goods.isdisjoint(wording.rows[term]) and play.isdisjoint(wording.rows[term]):
            found[term, [GAMBLING, EQUIPMENT]] = False, True
    adult, minors = _lexicon("adult"), table("categories")["minors"]
    for term in wording.holding(with_plurals(minors["words"])):
        present = set(wording.rows[term])
        is_sexual = not adult.suspect(present).isdisjoint(minors["with"].split())
        is_sexual &= present.isdisjoint(adult.helping)
        found[term, FORBIDDEN] = is_sexual or found[term, ADULT]
    return found


def counts_in(baskets: Ragged, found: Flags) -> Ints:
    """Baskets × categories: how many of a basket's terms are in the category."""
    counts: Ints = baskets.to_matrix(len(found)) @ found.astype(np.int32)
    return counts


def by_buyers(wording: Wording, found: Flags, baskets: Ragged) -> Flags:
    """Terms × categories: whether nearly all of a term's buyers live on the category.

    This catches slang, titles and drug names that no list holds.
    """
    counts = counts_in(baskets, found)
    shares = (counts >= 3) * counts / np.maximum(baskets.sizes, 1)[:, None]
    buyers_of = baskets.to_matrix(len(found)).T
    buyers = np.bincount(baskets.values, minlength=len(found))[:, None]
    devoted = buyers_of @ (shares >= _DEVOTED).astype(np.int32)
    is_odd = np.zeros((len(found), 1), np.bool_)
    is_odd[wording.holding(wording.postings.keys() - ordinary())] = True
    shown = (devoted >= 2) | (is_odd & (buyers_of @ (shares >= _SOLE_WITNESS).astype(np.int32) > 0))
    inferred: Flags = shown & (devoted >= _NEARLY_ALL * buyers) & ~found.any(axis=1)[:, None]
    inferred[:, FORBIDDEN] = False
    return inferred


def are_open(counts: Ints, sizes: Ints) -> Flags:
    """One term opens a category in a basket of up to 10, three in 90, and ten in 1,000."""
    is_open: Flags = (counts > 0) & (10 * counts.astype(np.int64) ** 2 >= sizes[:, None])
    is_open[:, FORBIDDEN] = False
    return is_open
