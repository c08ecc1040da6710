"""What each platform refuses. Where its reference is silent, the strictest known rule holds."""

import re
import unicodedata
from collections.abc import Mapping

from recommender.records.accounts import UploadRow
from recommender.terms import FORMULA_SIGNS

_MOST_CHARACTERS = {"google": 80, "microsoft": 100, "amazon": 80}
_MOST_WORDS = 10
_MOST_WORDS_IN_AMAZON_NEGATIVE_PHRASE = 4
# Besides letters and digits. Quotes and brackets would be read as marks of a match type.
_SIGNS = dict.fromkeys(("google", "microsoft"), " #$€£&_-'’+./:") | {"amazon": " &-'+./"}
_MISPLACED_ON_AMAZON = re.compile(r"(^| )[-+]|[-+]( |$)|^\.|\.$")


def refusal(row: UploadRow, platform: str, is_negative: bool) -> str | None:
    """Why a row cannot be uploaded, if it cannot."""
    is_amazon, most = platform == "amazon", _MOST_CHARACTERS[platform]
    is_short = is_amazon and is_negative and row.match_type == "phrase"
    words = _MOST_WORDS_IN_AMAZON_NEGATIVE_PHRASE if is_short else _MOST_WORDS
    kinds = [unicodedata.category(sign)[0] for sign in row.term if sign not in _SIGNS[platform]]
    names = (row.campaign or "", row.ad_group or "")
    causes = {
        "a spreadsheet would run it as a formula": row.term.startswith(FORMULA_SIGNS),
        f"it has over {most} characters": len(row.term) > most,
        f"it has over {words} words": len(row.term.split()) > words,
        "it has a character that keywords cannot have": not kinds
        or not set(kinds) <= set("LMN")
        or (is_amazon and _MISPLACED_ON_AMAZON.search(row.term)),
        "the platform has no broad negatives": is_negative
        and row.match_type == "broad"
        and platform != "google",
        # A workbook's cells are typed, so Amazon's names stay text.
        "a spreadsheet would run the name of its campaign or ad group as a formula": not is_amazon
        and any(name.startswith(FORMULA_SIGNS) for name in names),
    }
    return first_cause(causes)


def first_cause(causes: Mapping[str, object]) -> str | None:
    return next((cause for cause, holds in causes.items() if holds), None)
