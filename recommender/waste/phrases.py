"""The runs of words in queries."""

from collections.abc import Sequence

from recommender.numeric.arrays import Ragged, Sparse

# Words that only join others, in the languages whose reports are read.
_WORDS = """a an and are at by can do does for from how i in is it me much my near of on or the
to what with you your das der die ein für im mit und von zu con de del el en la las los para por y
au des du et le les pour un une à com da e em no o di il per een het met op van voor"""
JOINING = frozenset(_WORDS.split())
_INTENTS = ("how to", "what is", "near me")


def phrases_in(queries: Sequence[str], longest: int) -> tuple[list[str], Sparse]:
    """The phrases, and a matrix of queries by phrases with a 1 where one holds the other.

    >>> phrases_in(["sea kayak jobs"], 2)[0]
    ['sea', 'kayak', 'jobs', 'sea kayak', 'kayak jobs']
    """
    ids: dict[str, int] = {}
    rows = [
        sorted(
            {
                ids.setdefault(" ".join(words[start : start + size]), len(ids))
                for size in range(1, longest + 1)
                for start in range(len(words) - size + 1)
            }
        )
        for words in map(str.split, queries)
    ]
    return list(ids), Ragged.from_lists(rows).to_matrix(len(ids), float)


def can_stand_alone(phrase: str) -> bool:
    """Whether a phrase says enough to be a negative keyword.

    >>> [can_stand_alone(phrase) for phrase in ("jobs", "how to", "on your", "holder with", "10")]
    [True, True, False, False, False]
    """
    words = phrase.split()
    if phrase in _INTENTS:
        return True
    is_slight = (len(phrase) < 3 and phrase.isascii()) or (phrase.isdigit() and len(phrase) < 4)
    return not is_slight and JOINING.isdisjoint((words[0], words[-1]))
