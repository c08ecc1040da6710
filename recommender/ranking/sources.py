"""The kinds of rule that can recommend a term."""

from typing import get_args

from recommender.choices import Source

SOURCES: tuple[str, ...] = get_args(Source)
BASIS, PAIRS, QUORUM, STEMS, ONTOLOGY = range(len(SOURCES))
