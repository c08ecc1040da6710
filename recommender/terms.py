"""The one spelling under which a keyword or an advertiser is stored, and the key for matching."""

import re
import unicodedata
from functools import cache

MATCH_TYPES = ("exact", "phrase", "broad")
FORMULA_SIGNS = ("=", "+", "-", "@")  # a spreadsheet would run a text that starts with one

_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f]")
# Terminal colours, soft hyphens, zero-width spaces, direction and byte-order marks, and lone
# surrogates. Zero-width joiners stay: they are part of Persian and Indic spelling.
_INVISIBLE = re.compile(
    r"\x1b\[[0-9;]*m|[\xad\u200b\u200e\u200f\u202a-\u202e\u2060\u2066-\u2069\ud800-\udfff\ufeff]"
)
_MODIFIER = re.compile(r"(?<![^ ])\++(?=[^ +])")
_MARKS = {"[]": "exact", '""': "phrase", "“”": "phrase"}

# Applied before NFKC, which would turn ™ into letters and the acute accent into a space.
_PLAIN = {
    ord(sign): plain
    for signs, plain in {
        "`\xb4\u02b9\u02bb\u02bc\u2018\u2019\u201a\u201b\u2032\u2039\u203a\uff40": "'",
        "\xab\xbb\u201c\u201d\u201e\u201f\u2033": '"',
        "\u2010\u2011\u2012\u2013\u2014\u2015\u2043\u2212\ufe31\ufe32\ufe58": "-",
        "\u266f": "#",
        "\u0131": "i",  # a capital I is the Turkish dotless i as well
        "\u0640\u200c\u200d\ufe0e\ufe0f": "",  # they change only how letters are drawn
    }.items()
    for sign in signs
}
_TRADE_MARKS = re.compile(r"[®™℠©Ⓡⓡ]+(\w)?")
_UNSPACED = re.compile(r"CJK|HIRAGANA|KATAKANA|HANGUL|IDEOGRAPHIC|THAI|LAO |KHMER|MYANMAR|TIBETAN")
# Over the kinds of a text's characters. Plus and sharp signs belong to a single letter: `c++`.
_WORD = re.compile(r"a\+\++|a[+#](?!a)|a[am]*(?:&a[am]*)*|um*|[+#&s]")
_PLAIN_WORDS = re.compile(r"[a-z0-9 ]*")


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


def fold(text: str) -> str:
    """The key under which texts are matched. It is never stored in place of a spelling, or shown.

    It drops case, trade-mark signs and the typographic forms of letters, quotes and dashes.
    Accents stay, as they do in the ad platforms' negative keywords.

    >>> fold("Zorvo® Men’s"), fold("İSTANBUL–Café"), fold("C++")
    ("zorvo men's", 'istanbul-café', 'c++')
    """
    if text.isascii() and text.isprintable():
        return " ".join(text.lower().replace("`", "'").split())
    text = _TRADE_MARKS.sub(lambda mark: f" {mark[1]}" if mark[1] else "", visible_text(text))
    text = unicodedata.normalize("NFKD", text.translate(_PLAIN)).casefold().translate(_PLAIN)
    # A dotted capital I leaves its dot behind in lower case.
    return " ".join(unicodedata.normalize("NFKC", re.sub("i\u0307+", "i", text)).split())


def split_words(folded: str) -> list[str]:
    """The words of a folded text. Punctuation parts them, and a symbol is a word of its own.

    In a script without spaces each character counts as a word, so a phrase is found inside a run.

    >>> split_words("zorvo's c++ b&b-guide"), split_words("無料、app")
    (['zorvo', 's', 'c++', 'b&b', 'guide'], ['無', '料', 'app'])
    """
    if _PLAIN_WORDS.fullmatch(folded):
        return folded.split()
    kinds = "".join(map(_kind, folded))
    return [folded[word.start() : word.end()] for word in _WORD.finditer(kinds)]


@cache
def _kind(character: str) -> str:
    """`a` for a letter or digit, `u` for one of an unspaced script, `m` a mark, `s` a symbol."""
    group = unicodedata.category(character)[0]
    if character in "+#&":
        return character
    if group in "LN":
        return "u" if _UNSPACED.match(unicodedata.name(character, "")) else "a"
    return "m" if group == "M" else "s" if group == "S" or character == "%" else " "


def _enclosing(text: str) -> str:
    return text[:1] + text[1:][-1:]
