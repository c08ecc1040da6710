"""Where the concepts of a small lattice go in its diagram."""

from dataclasses import dataclass
from statistics import fmean
from string import ascii_uppercase

from recommender.mining.context import Context
from recommender.mining.lattice import sector_lattice
from recommender.numeric.arrays import Flags

LETTERS = ascii_uppercase[:5]
_CONCEPTS = 13
_WIDTH, _LEVEL_HEIGHT = 420, 82


@dataclass(frozen=True)
class Node:
    x: float
    y: float
    intent: list[int]
    advertisers: int

    @property
    def letters(self) -> str:
        return "".join(LETTERS[term] for term in self.intent)


@dataclass(frozen=True)
class Diagram:
    nodes: list[Node]
    edges: list[tuple[Node, Node]]
    width: int
    height: int


def diagram(bought: Flags) -> Diagram:
    """Of an advertiser × term matrix's first columns, one for each letter."""
    lattice = sector_lattice(Context.from_matrix(bought[:, : len(LETTERS)]), _CONCEPTS)
    intents = lattice.intents.to_lists()
    sizes = sorted({len(intent) for intent in intents})
    nodes: dict[int, Node] = {}
    for level, size in enumerate(sizes):
        # Each concept goes below the middle of those that cover it, which keeps crossings few.
        row = sorted(
            (
                fmean([nodes[upper].x for upper in lattice.upper[lattice.lower == concept]] or [0]),
                intent,
                concept,
            )
            for concept, intent in enumerate(intents)
            if len(intent) == size
        )
        for place, (_, intent, concept) in enumerate(row):
            x, y = _WIDTH * (place + 0.5) / len(row), 24 + _LEVEL_HEIGHT * level
            nodes[concept] = Node(round(x, 1), y, intent, len(lattice.extents[concept]))
    edges = zip(lattice.upper.tolist(), lattice.lower.tolist(), strict=True)
    return Diagram(
        list(nodes.values()),
        [(nodes[upper], nodes[lower]) for upper, lower in edges],
        _WIDTH,
        48 + _LEVEL_HEIGHT * (len(sizes) - 1),
    )
