"""Formal concepts within a band of extent and intent sizes."""

from __future__ import annotations

from dataclasses import dataclass

from recommender.numeric.arrays import Ragged


@dataclass(frozen=True)
class Concepts:
    """Concept `i` is the advertisers `extents[i]` and the terms `intents[i]`, both ascending."""

    min_advertisers: int
    min_terms: int
    extents: Ragged
    intents: Ragged

    def __len__(self) -> int:
        return len(self.intents)
