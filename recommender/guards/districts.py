"""Places that the gazetteer lacks or doubts, found because they stand where known towns stand.

`therapist pilsen` and `emdr pilsen`, beside `therapist chicago` and `emdr chicago`, show that
Pilsen is a place, and that it belongs with Chicago. The words round a name are its frame.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import cache

from recommender.guards.gazetteer import first_words, is_doubtful
from recommender.guards.words import Wording, listed, ordinary
from recommender.numeric.arrays import Ragged

type Mentions = dict[int, list[tuple[int, int, str]]]  # by term: each place's start, end and name

_LONGEST = 3
_TOWNS_ASKED = 50  # for each frame, which keeps the work linear


def _frame(row: list[str], start: int, end: int) -> tuple[str, ...]:
    return (*row[:start], "", *row[end:])


def _frames_needed(name: str) -> int:
    """How many frames it takes to show that some words are a place. 0 if none would."""
    words = name.split()
    if is_doubtful(name):
        return 1
    if not all(word.isalpha() and len(word) > 2 for word in words):
        return 0
    landscape = [word in listed("landscape") for word in words]
    if len(words) > 1 and (landscape[0] or landscape[-1]) and listed("trades").isdisjoint(words):
        return 2 if len(words) == 2 or ordinary().isdisjoint(words[:-1]) else 0
    return 3 if len(name) > 3 and ordinary().isdisjoint(words) else 0


def _spans(length: int) -> Iterator[tuple[int, int]]:
    """Those that leave a frame of at least one word."""
    for size in range(1, min(_LONGEST, length - 1) + 1):
        yield from ((start, start + size) for start in range(length - size + 1))


def learn_districts(wording: Wording, known: Mentions, buyers: Ragged) -> dict[str, list[str]]:
    """Each new place, with the known ones that share the most frames with it."""
    framed: dict[tuple[str, ...], list[tuple[int, str]]] = defaultdict(list)
    for term, mentions in known.items():
        for start, end, name in mentions:
            framed[_frame(wording.rows[term], start, end)].append((term, name))
    if not framed:
        return {}
    words = wording.postings.keys()
    cues = (
        (words - ordinary()) | (words & listed("landscape")) | (words & first_words(doubtful=True))
    )
    needed = cache(_frames_needed)
    seen = defaultdict(list)
    for term in wording.holding(cues):
        row = wording.rows[term]
        for start, end in () if term in known else _spans(len(row)):
            frame = _frame(row, start, end)
            is_framed = frame in framed or (row[start - 1 : start] == ["in"] and end == len(row))
            if is_framed and needed(name := " ".join(row[start:end])):
                seen[name].append((term, frame))
    districts = {}
    for name, uses in seen.items():
        # A service also stands beside towns and in other frames, and so has many other terms.
        terms = set.intersection(*(set(wording.postings[word]) for word in name.split()))
        if len(uses) < needed(name) or 2 * len(uses) < len(terms):
            continue
        owners = {owner for term in terms for owner in buyers[term].tolist()}
        votes = Counter(
            town
            for _, frame in uses
            for term, town in framed.get(frame, [])[:_TOWNS_ASKED]
            if not owners or not owners.isdisjoint(buyers[term].tolist())
        )
        most = max(votes.values(), default=0)
        # One town must share most of its frames, as when a list is repeated for each district.
        if is_doubtful(name) or (most >= needed(name) and 3 * most >= 2 * len(uses)):
            districts[name] = sorted(town for town, count in votes.items() if count == most)
    return districts
