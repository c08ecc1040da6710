"""The kinds of rule that can recommend a term."""

SOURCES = ("basis", "pairs", "quorum", "stems", "ontology")
BASIS, PAIRS, QUORUM, STEMS, ONTOLOGY = range(len(SOURCES))
