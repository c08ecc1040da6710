"""The reasons of a ranking: every kind, its source, and its words. They are worded only here.

A reason names no term but the advertiser's own, and anybody can recount the numbers in it.
"""

import re
from dataclasses import dataclass
from enum import IntEnum
from itertools import count
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from recommender.numeric.arrays import Flags, Floats, Ints, Ragged
lazy from recommender.ranking.ranker import Ranker

NAMED = 3  # owned terms in a reason, at most
SLOTS = ("support", "buyers", "quorum", "first", "second", "third", "detail", "term")
_RULE = "{support} of the {buyers} advertisers who buy {owned} also buy {term}"


class Kind(IntEnum):
    """The rules come first."""

    BASIS = 0
    PAIR = 1
    QUORUM = 2
    STEM_PAIR = 3
    ONTOLOGY_PAIR = 4
    SEARCH_TERM = 5
    MEANING = 6
    WORDING = 7
    ONTOLOGY = 8
    HINT = 9
    POPULARITY = 10


class Wording(NamedTuple):
    kind: str
    source: str
    is_rule: bool  # only then has the item a confidence and a support
    text: str


# The source of each kind, whether it is a rule, and its words.
_WORDINGS = {
    Kind.BASIS: ("basis", True, _RULE),
    Kind.PAIR: ("pairs", True, _RULE),
    Kind.QUORUM: (
        "quorum",
        True,
        "{support} of the {buyers} advertisers who buy at least {quorum} of a few related terms, "
        "such as {owned}, also buy {term}",
    ),
    Kind.STEM_PAIR: ("stems", True, _RULE),
    Kind.ONTOLOGY_PAIR: ("ontology", True, _RULE),
    Kind.SEARCH_TERM: ("search_terms", False, "Your own search term, with {detail}"),
    Kind.MEANING: ("meaning", False, "Close in meaning to {owned}"),
    Kind.WORDING: ("stems", False, "Shares its main words with {owned}"),
    Kind.ONTOLOGY: ("ontology", False, "Related to {owned}: {detail}"),
    Kind.HINT: ("pairs", False, f"Only a hint: {_RULE}"),
    Kind.POPULARITY: (
        "pairs",
        False,
        "Only a hint: {support} of all {buyers} advertisers buy {term}",
    ),
}
_OWNED = (
    "",
    'your "{first}"',
    'your "{first}" and "{second}"',
    'your "{first}", "{second}" and "{third}"',
    'your "{first}", "{second}", "{third}" and more of your terms',
)


@dataclass(frozen=True)
class Ranking:
    """Lists for some baskets. All but `terms` and the last two have a cell or row for each item."""

    terms: Ragged  # best first
    score: Floats  # never rises down a list
    is_variant: Flags  # of an owned term
    kind: Ints
    support: Ints  # -1 where the reason has no counts
    antecedent_support: Ints
    quorum: Ints  # 0 but for a quorum rule
    owned: Ragged  # the terms that the reason rests on
    details: dict[int, str]  # by item
    typed: dict[int, str]  # a basket's own spellings, by term; unknown ones take the next ids

    @property
    def columns(self) -> dict[str, NDArray[Any]]:
        """Those that the stored row and the record take as they are, under these names."""
        return {"score": self.score, "is_variant": self.is_variant}

    @property
    def confidence(self) -> Floats:
        """Of each item; NaN unless a qualified rule backs it."""
        return np.where(
            self.kind <= Kind.ONTOLOGY_PAIR, self.support / self.antecedent_support, np.nan
        )

    @property
    def wording_ids(self) -> Ints:
        """Of each item, a key of `wordings`."""
        ids: Ints = self.kind * len(_OWNED) + self.owned.sizes.clip(max=NAMED + 1)
        return ids


def wordings(has_meaning: bool) -> dict[int, Wording]:
    """The wording of every kind for any number of owned terms, with a `%s` for each of SLOTS.

    Python and both databases fill these in alike. A slot that a reason lacks is left empty, and
    only a reason with counts has the term.
    """
    found = {}
    for kind, (source, is_rule, text) in _WORDINGS.items():
        source = "meaning" if has_meaning and kind in (Kind.HINT, Kind.POPULARITY) else source
        for wording_id, owned in zip(count(kind * len(_OWNED)), _OWNED, strict=False):
            words = text.replace("{owned}", owned) if owned else _for_everybody(text)
            found[wording_id] = Wording(kind.name.lower(), source, is_rule, _with_every_slot(words))
    return found


def _for_everybody(text: str) -> str:
    return text.replace("who buy {owned} also ", "").replace("{owned}", "your terms")


def _with_every_slot(text: str) -> str:
    parts = re.split(r"\{(\w+)\}", text)
    before = dict(zip(parts[1::2], parts[::2], strict=False))
    return "".join(f"{before.get(slot, '')}%s" for slot in SLOTS) + parts[-1]


def reasons(ranker: Ranker, ranking: Ranking) -> list[str]:
    """The reason of each item, as the view `recommendations` words it."""
    templates, terms = wordings(False), ranker.vocabulary.terms
    columns = (ranking.wording_ids, ranking.support, ranking.antecedent_support, ranking.quorum)
    texts = []
    for item, (wording_id, *numbers) in enumerate(zip(*(c.tolist() for c in columns), strict=True)):
        owned = [_spelling(terms, ranking.typed, t) for t in ranking.owned[item][:NAMED].tolist()]
        cells = [number if number > 0 else "" for number in numbers] + owned
        cells += [""] * (NAMED - len(owned)) + [ranking.details.get(item, "")]
        cells.append(terms[ranking.terms.values[item]] if cells[0] else "")
        texts.append(templates[wording_id].text % tuple(cells))
    return texts


def _spelling(terms: list[str], typed: dict[int, str], term: int) -> str:
    """What stands between the quotation marks of an owned term."""
    if term >= len(terms):
        return typed[term]
    text = typed.get(term, terms[term])
    return text if text == terms[term] else f'{text}", read as "{terms[term]}'


def ontology_detail(ontology: str, category: str, is_ancestor: bool) -> str:
    relation = "it falls under this term" if is_ancestor else f'both fall under "{category}"'
    return f'{relation} in the ontology "{ontology}"'


def search_term_detail(
    clicks: float, conversions: float, cost: float, usual: float | None, currency: str | None
) -> str:
    """
    >>> search_term_detail(40, 2.5, 50, 31.2, "EUR")
    "40 clicks and 2.5 conversions at 20.00 EUR each, against the account's 31.20"
    """
    counts = " and ".join(
        f"{round(number, 2):,.10g} {noun}{'' if number == 1 else 's'}"
        for number, noun in ((clicks, "click"), (conversions, "conversion"))
    )
    if not usual:
        return counts
    each = f"{cost / conversions:,.2f} {currency or ''}".strip()
    return f"{counts} at {each} each, against the account's {usual:,.2f}"
