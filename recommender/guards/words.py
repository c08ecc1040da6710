"""Terms as plain words, and the word lists that the guards share."""

import gzip
import re
import tomllib
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from functools import cache
from importlib.resources import files
from typing import Any

from recommender.terms import fold, split_words

_ACCENTS = re.compile(r"[\u0300-\u036f]")
_LETTERS = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "æ": "ae", "œ": "oe"})


def plain_words(text: str) -> list[str]:
    """Folded words without accents, since searchers often leave them out.

    >>> plain_words("Müller & Søn’s")
    ['muller', 'and', 'son', 's']
    """
    text = fold(text)
    if not text.isascii():
        bare = _ACCENTS.sub("", unicodedata.normalize("NFD", text)).translate(_LETTERS)
        text = unicodedata.normalize("NFC", bare)
    return split_words(text.replace("&", " and "))


class Wording:
    """The plain words of some texts, and for each word the texts that hold it."""

    def __init__(self, texts: Iterable[str]) -> None:
        self.texts = list(texts)
        self.rows = [plain_words(text) for text in self.texts]
        postings = defaultdict(list)
        for index, row in enumerate(self.rows):
            for word in dict.fromkeys(row):
                postings[word].append(index)
        self.postings: dict[str, list[int]] = dict(postings)

    def holding(self, words: Iterable[str]) -> list[int]:
        """The texts that hold any of the words, ascending."""
        return sorted({index for word in words for index in self.postings.get(word, ())})


def packed_lines(name: str) -> list[str]:
    return gzip.decompress((files(__package__) / "lists" / name).read_bytes()).decode().splitlines()


@cache
def table(name: str) -> dict[str, Any]:
    return tomllib.loads((files(__package__) / "lists" / f"{name}.toml").read_text("utf-8"))


def with_plurals(words: str) -> frozenset[str]:
    return frozenset(word + ending for word in words.split() for ending in ("", "s"))


@cache
def listed(name: str) -> frozenset[str]:
    """One of the lists of words in `names.toml`."""
    words = table("names")[name]
    return with_plurals(words) if name in ("trades", "travel") else frozenset(words.split())


@cache
def ordinary() -> frozenset[str]:
    """Everyday English, and the trades of other languages. It holds no proper name."""
    return listed("trades").union(packed_lines("english.txt.gz"))
