"""Ontology trees, with a market's terms attached to their nodes by name or by stems."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from recommender.mining.sets import from_pairs, subsets_within
from recommender.mining.stems import Stems, stem_terms
from recommender.numeric.arrays import Flags, Ints, Ragged
from recommender.terms import normalise_term

# A category's name may list several things: "Tents, Tarps & Shelters", "Hotels and Motels".
_LIST_MARKS = r"[,;/()、，]|\s[&+]\s"  # noqa: RUF001
_AND = {
    "arabic": "و",
    "danish": "og",
    "dutch": "en",
    "finnish": "ja",
    "french": "et",
    "german": "und",
    "hungarian": "és",
    "italian": "e",
    "norwegian": "og",
    "portuguese": "e",
    "romanian": "și",
    "russian": "и",
    "spanish": "y",
    "swedish": "och",
}
# How far up a repeated name, such as "Accessories", looks for a name that sets it apart.
_QUALIFYING_LEVELS = 3


@dataclass(frozen=True)
class Tree:
    """A forest without cycles. Names may repeat."""

    name: str
    names: list[str]
    parents: Ints  # -1 for a root
    is_keyword: Flags  # otherwise a category, recommended only if a stored term has its name

    def ancestors(self, nodes: Ints) -> Iterator[tuple[Ints, Ints]]:
        """For each level up from 1: the positions in `nodes` that have an ancestor, and those."""
        positions: Ints = np.arange(len(nodes))
        while (below_root := self.parents[nodes] >= 0).any():
            positions, nodes = positions[below_root], self.parents[nodes[below_root]]
            yield positions, nodes


@dataclass(frozen=True)
class Cues:
    """Sets of stems. A term that has all the stems of a cue may attach to the cue's node."""

    stems: Stems  # one row per cue
    nodes: Ints
    strengths: Ints  # more stems first, then the deeper node


@dataclass(frozen=True)
class Ontology:
    """A tree and the terms on it, in linear space.

    For each `node` in `nodes[term]`, the term's siblings are `families[family_of_node[node]]`
    without the term itself, and its generalizations are `term_of_node` of the node's ancestors.
    """

    tree: Tree
    nodes: Ragged  # the nodes to which each term is attached; mostly one, or none
    term_of_node: Ints  # the term that has the node's name, or -1
    family_of_node: Ints  # the children of one parent are a family; a root is one by itself
    families: Ragged  # the terms attached to each family's nodes, ascending
    cues: Cues
    language: str

    def attach(self, texts: Sequence[str]) -> Ragged:
        """The nodes of any terms, such as a basket's unknown ones, as if they were stored."""
        term_of_node = _terms_named(self.tree, texts)
        nodes = _attach(self.tree, self.cues, term_of_node, stem_terms(texts, self.language))
        last = {text.lower(): index for index, text in enumerate(texts)}
        return nodes.take(np.array([last[text.lower()] for text in texts], np.int64))


def build_ontology(tree: Tree, terms: Sequence[str], stems: Stems, language: str) -> Ontology:
    """A term attaches to the nodes that have its name, or else to the category it fits best."""
    cues = _cues(tree, language)
    term_of_node = _terms_named(tree, terms)
    nodes = _attach(tree, cues, term_of_node, stems)
    heads = np.where(tree.parents >= 0, tree.parents, -1 - np.arange(len(tree.names)))
    distinct_heads, family_of_node = np.unique(heads, return_inverse=True)
    families = from_pairs(family_of_node[nodes.values], nodes.rows, len(distinct_heads))
    return Ontology(tree, nodes, term_of_node, family_of_node, families, cues, language)


def _terms_named(tree: Tree, terms: Sequence[str]) -> Ints:
    ids = {term.lower(): index for index, term in enumerate(terms)}
    return np.array([ids.get(normalise_term(name), -1) for name in tree.names], np.int32)


def _attach(tree: Tree, cues: Cues, term_of_node: Ints, stems: Stems) -> Ragged:
    named = _lowest_named(tree, term_of_node)
    terms, nodes = _best_cued(cues, stems)
    unnamed = ~np.isin(terms, term_of_node[named])
    return from_pairs(
        np.concatenate([term_of_node[named], terms[unnamed]]),
        np.concatenate([named, nodes[unnamed]]),
        len(stems.of_term),
    )


def _lowest_named(tree: Tree, term_of_node: Ints) -> Ints:
    """The nodes that are terms. In "sausage > sausage" the upper node is only the heading."""
    is_term = term_of_node >= 0
    named = np.flatnonzero(is_term)
    repeated = named[np.bincount(term_of_node[named])[term_of_node[named]] > 1]
    for positions, ancestors in tree.ancestors(repeated):
        is_term[ancestors[term_of_node[ancestors] == term_of_node[repeated[positions]]]] = False
    return np.flatnonzero(is_term)


def _best_cued(cues: Cues, stems: Stems) -> tuple[Ints, Ints]:
    """(terms, nodes): each term with the nodes of its strongest cues."""
    matches = subsets_within(stems.known_to(cues.stems), cues.stems.of_term)
    terms, strengths = matches.rows, cues.strengths[matches.values]
    best = np.zeros(len(matches), np.int64)
    np.maximum.at(best, terms, strengths)
    is_best = strengths == best[terms]
    return terms[is_best], cues.nodes[matches.values[is_best]]


def _cues(tree: Tree, language: str) -> Cues:
    """One cue for each thing that a category's name lists.

    A cue that fits unrelated nodes says nothing alone, so it takes an ancestor's stems as well:
    "cycling accessories" finds "Cycling > Accessories", and "phone accessories" finds nothing.
    """
    categories = np.flatnonzero(~tree.is_keyword).tolist()
    marks = re.compile(rf"{_LIST_MARKS}|\s{_AND.get(language, 'and')}\s")
    listed = [
        (node, part)
        for node in categories
        for part in marks.split(normalise_term(tree.names[node]))
    ]
    stems = stem_terms([part for _, part in listed], language)
    cues_of_node: dict[int, list[frozenset[int]]] = defaultdict(list)
    nodes_of_cue: dict[frozenset[int], set[int]] = defaultdict(set)
    for (node, _), row in zip(listed, stems.of_term.to_lists(), strict=True):
        if row:
            cues_of_node[node].append(frozenset(row))
            nodes_of_cue[frozenset(row)].add(node)

    parents = tree.parents.tolist()
    qualified: dict[frozenset[int], set[int]] = defaultdict(set)
    for cue, nodes in nodes_of_cue.items():
        nodes -= {parents[node] for node in nodes}
        for node in nodes if len(nodes) > 1 else ():
            ancestor = node
            for _ in range(_QUALIFYING_LEVELS):
                if (ancestor := parents[ancestor]) < 0:
                    break
                for other in cues_of_node[ancestor]:
                    qualified[cue | other].add(node)

    clear = {
        cue: min(nodes) for cue, nodes in (qualified | nodes_of_cue).items() if len(nodes) == 1
    }
    rows = Ragged.from_lists(map(sorted, clear))
    cue_nodes = np.array(list(clear.values()), np.int32)
    strengths = rows.sizes << 32
    for positions, _ in tree.ancestors(cue_nodes):
        strengths[positions] += 1
    return Cues(Stems(stems.names, rows), cue_nodes, strengths)
