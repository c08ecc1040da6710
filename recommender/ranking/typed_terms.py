"""A basket's terms as people type them: finding the known ones, and linking the others."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
lazy from rapidfuzz import process
lazy from rapidfuzz.distance import OSA

from recommender.numeric.arrays import Flags, Floats, Ints, Ragged, position
from recommender.ranking.links import SAME, Pairs, closeness_of
from recommender.ranking.meaning.vectors import Embed
from recommender.ranking.meaning.wording import subjects, unit_weights
from recommender.ranking.relatives import relatives
from recommender.ranking.vocabulary import Vocabulary
from recommender.terms import fold, split_words

MOST_UNKNOWN = 256  # that are embedded for one basket
_SHORTEST_WORD_WITH_A_SLIP = 5
_MOST_SLIPS_TRIED = 16
_FEWEST_BUYERS = 10
_LINKS_PER_TERM = 200
_WEIGHT_OF_SAME = 0.3
# Stricter than between known terms, whose purchases and neighbours also have a say.
_WORDING_LIMIT = 0.6


@dataclass(frozen=True)
class TypedTerms:
    known: dict[int, str]  # each known term, with the text that stood for it
    unknown: list[str]


def find_terms(
    vocabulary: Vocabulary, texts: Sequence[str], buyers: Ints, is_guarded: Flags, is_open: Flags
) -> TypedTerms:
    """A text stands for the term so spelt, or else for the most bought of its variants, or else
    for the one that it becomes when one letter is mended. No slip leads to a guarded term.

    Only the terms flagged in `is_open` are considered.
    """
    public, wording = vocabulary.terms[: vocabulary.public_count], vocabulary.wording
    exact = {text: position(public, text) for text in sorted(set(texts))}
    known = {term: text for text, term in exact.items() if term >= 0}
    rest = [text for text, term in exact.items() if term < 0 or not buyers[term]]
    if not rest:
        return TypedTerms(known, [])
    most_bought = np.full(len(buyers) + 1, -1)  # of each set of variants, and last of none
    terms = np.flatnonzero(is_open)[::-1]
    terms = terms[np.argsort(buyers[terms], kind="stable")]
    most_bought[wording.variant[terms]] = terms

    unknown = []
    for text, term in zip(rest, most_bought[wording.read(rest)[2]].tolist(), strict=True):
        if term < 0 and len(rest) <= MOST_UNKNOWN and (mended := _mended(vocabulary, text)):
            found = most_bought[wording.read(mended)[2]]
            found = found[(found >= 0) & ~is_guarded[found]]
            term = max(found.tolist(), key=buyers.item, default=-1)
        if term >= 0 and (exact[text] < 0 or buyers[term]):
            known.setdefault(term, text)
        elif exact[text] < 0:
            unknown.append(text)
    return TypedTerms(known, unknown)


def _mended(vocabulary: Vocabulary, text: str) -> list[str]:
    """The text with one word that no term has changed by a letter, other than its first."""
    words, known = split_words(fold(text)), vocabulary.words
    return [
        " ".join([*words[:place], near, *words[place + 1 :]])
        for place, word in enumerate(words)
        if len(word) >= _SHORTEST_WORD_WITH_A_SLIP and word.isalpha() and position(known, word) < 0
        for near, *_ in process.extract(
            word, known, scorer=OSA.distance, score_cutoff=1, limit=_MOST_SLIPS_TRIED
        )
        if near[0] == word[0]
    ]


def closeness_to_all(
    vocabulary: Vocabulary, texts: Sequence[str], embed: Embed | None, has_words: bool
) -> tuple[list[Pairs], Ragged, Ints | None]:
    """For unknown texts: their links, numbered from 0, their known stems, and their vectors."""
    wording, vectors = vocabulary.wording, vocabulary.vectors
    stems, weights, _ = wording.read(texts)
    wanted = subjects(texts, wording.language)
    embedded = embed(wanted) if embed and vectors else None
    found = None if embedded is None else vectors.rows_of(embedded)
    shared = unit_weights(stems, weights) @ unit_weights(wording.of_term, weights).T
    links = []
    for row, subject in enumerate(wanted):
        closeness = closeness_of(shared[[row]].toarray()[0] * has_words, _WORDING_LIMIT)
        if found is not None and subject:
            cosines: Floats = vectors.cosines(found[row])
            closeness = np.where(np.isnan(cosines), closeness, closeness_of(cosines, vectors.limit))
        terms = np.flatnonzero(closeness)
        terms = terms[np.argsort(SAME - closeness[terms], kind="stable")[:_LINKS_PER_TERM]]
        strengths = _WEIGHT_OF_SAME * (0.2 + 0.8 * closeness[terms] / SAME) ** 2
        links.append(Pairs(np.full_like(terms, row), terms, strengths, closeness[terms], 0 * terms))
    buyers = np.zeros(len(vocabulary.terms), np.int64)
    links += relatives(vocabulary.ontologies, buyers, texts)
    return links, stems.where(stems.values < len(wording.stems)), found


def broader_terms(
    vocabulary: Vocabulary, close: list[Pairs], stems: Ragged, buyers: Ints
) -> dict[int, int]:
    """Bought terms that stand in for unknown texts, such as "cheap flight" for "cheap flights to
    paris": close to the text, and made of two or more of its words. `buyers` is 0 to bar a term."""
    found: dict[int, int] = {}
    for row, links in enumerate(close[: len(stems)]):
        theirs = vocabulary.wording.of_term.take(links.terms)
        outside = np.bincount(theirs.rows, ~np.isin(theirs.values, stems[row]), len(theirs))
        fits = (outside == 0) & (theirs.sizes >= 2) & (buyers[links.terms] >= _FEWEST_BUYERS)
        if fits.any():
            found.setdefault(int(links.terms[np.argmax(fits)]), row)
    return found
