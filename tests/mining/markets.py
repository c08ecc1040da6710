"""Small markets and trees written out as text."""

import numpy as np

from recommender.mining.market import Market
from recommender.mining.ontology import Tree
from tests.mining.oracles import context_of


def market_of(portfolios, ideas=(), **options):
    terms = sorted({term for portfolio in portfolios for term in portfolio} | set(ideas))
    ids = {term: index for index, term in enumerate(terms)}
    baskets = [{ids[term] for term in portfolio} for portfolio in portfolios]
    return Market.build(context_of(baskets, len(terms)), terms, **options)


def tree_of(paths, name="tree", keywords=False):
    """From `A > B > C` lines."""
    nodes = {}
    for path in paths:
        steps = tuple(path.split(" > "))
        for length in range(1, len(steps) + 1):
            nodes.setdefault(steps[:length], len(nodes))
    parents = np.array([nodes.get(steps[:-1], -1) for steps in nodes], np.int32)
    return Tree(name, [steps[-1] for steps in nodes], parents, np.full(len(nodes), keywords))


def category_tree(nodes, name="tree"):
    """From (id, parent id, name) rows."""
    ids = {node[0]: index for index, node in enumerate(nodes)}
    parents = np.array([ids[node[1]] if node[1] else -1 for node in nodes], np.int32)
    return Tree(name, [node[2] for node in nodes], parents, np.zeros(len(nodes), np.bool_))


def path_of(tree, node):
    parent = tree.parents[node]
    return tree.names[node] if parent < 0 else f"{path_of(tree, parent)} > {tree.names[node]}"
