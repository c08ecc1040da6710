"""How close a term is to each ad group: the cosine of TF-IDF vectors of their words.

scikit-learn has these too, but importing them would add 0.8 s to every export.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence

from recommender.blocking import words_of
from recommender.terms import fold

# Shared words come first. The owned terms behind a suggestion decide where there are none.
_REASON_WEIGHT = 0.25


def _words(text: str) -> list[str]:
    return sorted(set(words_of(fold(text), singular=True)))


class Closeness:
    def __init__(self, groups: Sequence[Collection[str]]) -> None:
        """Each group is given by its keywords and its name."""
        words = {text: _words(text) for texts in groups for text in texts}
        frequency = Counter(word for own in words.values() for word in own)
        self._rarity = {word: math.log(1 + len(words) / n) for word, n in frequency.items()}
        self._by_word: dict[str, list[tuple[int, float]]] = defaultdict(list)
        self._by_text: dict[str, list[int]] = defaultdict(list)
        for group, texts in enumerate(groups):
            for word, weight in self._vector(
                word for text in texts for word in words[text]
            ).items():
                self._by_word[word].append((group, weight))
            for text in texts:
                self._by_text[text].append(group)

    def _vector(self, words: Iterable[str]) -> dict[str, float]:
        weights = {
            w: n * self._rarity[w] for w, n in sorted(Counter(words).items()) if w in self._rarity
        }
        length = math.hypot(*weights.values())
        return {word: weight / length for word, weight in weights.items()}

    def scores(self, term: str, antecedents: Sequence[str] = ()) -> dict[int, float]:
        """By the position of the group. Those with nothing in common are left out."""
        found: dict[int, float] = defaultdict(float)
        for word, weight in self._vector(_words(term)).items():
            for group, its_weight in self._by_word[word]:
                found[group] += weight * its_weight
        for owned in antecedents:
            for group in self._by_text.get(owned, ()):
                found[group] += _REASON_WEIGHT / len(antecedents)
        return found
