"""The one spelling under which a keyword or an advertiser is stored and looked up."""

import re
import unicodedata

MATCH_TYPES = ("exact", "phrase", "broad")

_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f]")
# Terminal colours, soft hyphens, zero-width spaces, direction and byte-order marks, and lone
# surrogates. Zero-width joiners stay: they are part of Persian and Indic spelling.
_INVISIBLE = re.compile(
    r"\x1b\[[0-9;]*m|[\xad\u200b\u200e\u200f\u202a-\u202e\u2060\u2066-\u2069\ud800-\udfff\ufeff]"
)
_MODIFIER = re.compile(r"(?<![^ ])\++(?=[^ +])")
_MARKS = {"[]": "exact", '""': "phrase", "“”": "phrase"}


def visible_text(text: str) -> str:
    """Trimmed text without control or invisible characters."""
    if not text.isprintable():
        text = _CONTROLS.sub(" ", _INVISIBLE.sub("", text))
    return text.strip()


def clean_text(text: str) -> str:
    """Visible text in NFC, with single spaces."""
    return unicodedata.normalize("NFC", " ".join(visible_text(text).split()))


def normalise_advertiser(text: str) -> str:
    """An advertiser's name as stored. It keeps its case and leading zeros.

    >>> normalise_advertiser(" 0042  Tools ")
    '0042 Tools'
    """
    return clean_text(text)


def normalise_term(text: str) -> str:
    """A keyword as stored: lower case, without match-type marks, in its own word order.

    >>> normalise_term("[Running  Shoes]"), normalise_term(" +c++ +course")
    ('running shoes', 'c++ course')
    """
    term = clean_text(text.lower())
    if _enclosing(term) in _MARKS:
        term = term[1:-1].strip()
    return _MODIFIER.sub("", term) if "+" in term else term


def marked_match_type(text: str) -> str:
    """The match type that a keyword's own marks show: `[exact]`, `"phrase"`, or else broad."""
    return _MARKS.get(_enclosing(clean_text(text)), "broad")


def _enclosing(text: str) -> str:
    return text[:1] + text[1:][-1:]
