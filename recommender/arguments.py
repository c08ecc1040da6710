"""A caller's names, terms and counts, checked and spelt as they are stored."""

from collections.abc import Iterable, Mapping
from numbers import Integral
from typing import Any

from recommender.errors import SettingsError
from recommender.terms import MATCH_TYPES, clean_text, normalise_advertiser, normalise_term

EVERY_RANK = 2**31 - 1  # the largest INTEGER of PostgreSQL

type Name = str | int
Names = Name | Iterable[Name]
type Texts = str | Iterable[str]
type Overrides = Mapping[str, Any] | None


def at_most(n: int | None) -> int:
    """How many to list. None is all."""
    if n is None:
        return EVERY_RANK
    if not isinstance(n, Integral) or n < 1:
        raise SettingsError(f"Ask for a whole number from 1, or None for all, and not {n!r}.")
    return min(int(n), EVERY_RANK)


def listed[Item: Name](given: Item | Iterable[Item]) -> list[Item]:
    """One text is one item, not a list of letters."""
    is_one = isinstance(given, str | bytes) or not isinstance(given, Iterable)
    return [given] if is_one else list(given)  # type: ignore[arg-type, list-item]


def text_of(value: Name) -> str:
    """An integer stands for its digits, as it does in a loaded frame."""
    if isinstance(value, bool) or not isinstance(value, str | Integral):
        raise SettingsError(f"A name or a term is text or an integer, and not {value!r}.")
    return str(value)


def name_of(value: Name) -> str:
    return clean_text(text_of(value))


def advertiser_of(value: Name) -> str:
    return normalise_advertiser(text_of(value))


def optional_advertiser(value: Name | None) -> str | None:
    return None if value is None else advertiser_of(value)


def term_of(value: Name) -> str:
    if term := normalise_term(text_of(value)):
        return term
    raise SettingsError("A term or a word cannot be empty.")


def optional_term(value: Name | None) -> str | None:
    return None if value is None else term_of(value)


def match_type_of(text: str) -> str:
    if text.lower() not in MATCH_TYPES:
        raise SettingsError(f"The match type is one of: {', '.join(MATCH_TYPES)}.")
    return text.lower()


def terms_of(given: Texts) -> list[str]:
    """Each once, and at least one."""
    if terms := list(dict.fromkeys(map(term_of, listed(given)))):
        return terms
    raise SettingsError("Give at least one term.")
