"""Which terms a negative keyword, a dismissal or a blocked word hides."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from recommender.records.keywords import Block
from recommender.terms import fold, split_words

type _Words = tuple[str, ...]

_PLURAL = re.compile(r"(?<=..)ies$|(?<=..)ie$|(?<=[sxzho])es?$|(?<=..[^s])s$")


@dataclass(frozen=True, slots=True)
class ScopedBlock(Block):
    """A negative that holds in some of an advertiser's live ad groups."""

    groups: str = "1"  # one bit for each, in hexadecimal
    of: int = 1  # how many live ad groups there are
    covers_plurals: bool = False


def negative(
    term: str, match_type: str, platform: str | None, groups: int = 1, of: int = 1
) -> Block:
    """A negative as its platform matches it. By default it holds everywhere."""
    return ScopedBlock(None, "negative", term, match_type, f"{groups:x}", of, platform == "amazon")


def words_of(text: str, *, singular: bool) -> _Words:
    """Of a folded text."""
    words = split_words(text) or [text]
    return tuple(map(_singular, words) if singular else words)


def _singular(word: str) -> str:
    """A key that an English noun shares with its regular plural."""
    return _PLURAL.sub(lambda ending: "y" if ending[0][0] == "i" else "", word)


def _holds(words: _Words, phrase: _Words) -> bool:
    return any(words[start : start + len(phrase)] == phrase for start in range(len(words)))


class Blocklist:
    """Exact blocks the same words in order, phrase any term that holds them in order, and broad
    any term that holds them all. Only Amazon's extend to plurals. A dismissal hides that one text.
    """

    def __init__(self, blocks: Iterable[Block]) -> None:
        self._dismissed: dict[str, Block] = {}
        # By whether plurals count, then by a word that the term must have.
        self._indexes: dict[bool, dict[str | _Words, list[tuple[list[_Words], Block, int]]]] = {}
        for block in blocks:
            text = fold(block.term)
            if block.kind == "dismissed":
                self._dismissed[text] = block
                continue
            groups, singular = -1, False
            if isinstance(block, ScopedBlock):
                # The bits beyond the last ad group are set, so that all of them make -1.
                groups, singular = int(block.groups, 16) | -1 << block.of, block.covers_plurals
            whole = words_of(text, singular=singular)
            phrases = [whole]
            if block.match_type == "broad":
                # Where a script has no spaces, the characters of a part must stay together.
                parts = [
                    [part] if not part.isascii() else split_words(part) for part in text.split()
                ]
                phrases = [
                    words_of(word, singular=singular) for part in parts for word in part
                ] or phrases
            # The longest word is likely to be the rarest, which leaves few blocks to try.
            key = whole if block.match_type == "exact" else max(whole, key=len)
            index = self._indexes.setdefault(singular, {})
            index.setdefault(key, []).append((phrases, block, groups))

    @classmethod
    def of_phrases(cls, phrases: Iterable[str]) -> Blocklist:
        return cls(Block(None, "blocked", phrase, "phrase") for phrase in phrases)

    @classmethod
    def of_negatives(cls, blocks: Iterable[Block]) -> Blocklist:
        return cls(block for block in blocks if block.kind == "negative")

    def __bool__(self) -> bool:
        return bool(self._dismissed or self._indexes)

    def matching(self, term: str) -> Iterator[tuple[Block, int]]:
        """Each block that matches, with the bits of its ad groups."""
        text = fold(term) if self else term
        if text in self._dismissed:
            yield self._dismissed[text], -1
        for singular, index in self._indexes.items():
            words = words_of(text, singular=singular)
            keys: list[str | _Words] = [words, *words]
            for key in keys:
                for phrases, block, groups in index.get(key, ()):
                    if all(_holds(words, phrase) for phrase in phrases):
                        yield block, groups

    def find(self, term: str) -> Block | None:
        """A block that hides the term, which takes one in every live ad group."""
        covered = 0
        for block, groups in self.matching(term):
            if (covered := covered | groups) == -1:
                return block
        return None

    def blocked_groups(self, term: str) -> int:
        """One bit for each live ad group in which the term is blocked."""
        covered = 0
        for _, groups in self.matching(term):
            covered |= groups
        return covered
