"""The informative basis of association rules."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from recommender.numeric.arrays import Flags, Floats, Ints, Ragged


@dataclass(frozen=True)
class Basis:
    """Rule `r` is `generators[generator[r]] -> closed[target[r]]` less that generator.

    Rules are sorted by generator, and terms within a set ascend. A generator may be empty: its
    rules hold for everybody.
    """

    min_support: int
    generators: Ragged
    generator_support: Ints
    closed: Ragged
    closed_support: Ints
    generator: Ints
    target: Ints
    is_reduced: Flags  # exact, or in the transitive reduction

    def __len__(self) -> int:
        return len(self.generator)

    @property
    def support(self) -> Ints:
        return self.closed_support[self.target]

    @property
    def confidence(self) -> Floats:
        return self.support / self.generator_support[self.generator]

    @property
    def is_exact(self) -> Flags:
        return np.equal(self.support, self.generator_support[self.generator])
