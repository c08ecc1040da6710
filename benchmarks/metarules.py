"""Stems, ontologies, metarules and sectors: `python -m benchmarks.metarules`.

No library mines these, so the peer is the definition itself, written with Python's sets.
"""

import secrets
import tracemalloc
from collections import defaultdict

import numpy as np

from benchmarks import datasets
from benchmarks.measure import isolated, peak_megabytes, table, timed
from recommender.mining.concepts import mine_concepts
from recommender.mining.market import Market
from recommender.mining.metarules import mine_metarules
from recommender.mining.ontology import Tree
from recommender.mining.sectors import find_sectors
from recommender.synthetic.market import generate_market


def plain_supports(market):
    """The support of every stem metarule."""
    buyers = list(map(set, market.context.buyers.to_lists()))
    stems = list(map(set, market.stems.of_term.to_lists()))
    terms_of_stem = defaultdict(set)
    for term, own in enumerate(stems):
        for stem in own:
            terms_of_stem[stem].add(term)
    supports = []
    for term, own in enumerate(stems):
        groups = [terms_of_stem[stem] - {term} for stem in own]
        related = set().union(*groups)
        subsets = {other for other in related if stems[other] <= own}
        groups += [related, set.intersection(*groups), subsets, *({other} for other in subsets)]
        supports += [
            len(buyers[term].intersection(*(buyers[other] for other in group)))
            for group in groups
            if group
        ]
    return supports


def overture_rows():
    context, terms = datasets.purchases()
    seconds, market = timed(lambda: Market.build(context, terms), 3)
    yield "Stems", seconds, len(market.stems.names)
    seconds, rules = timed(lambda: mine_metarules(market), 3)
    yield "Metarules", seconds, len(rules)
    seconds, supports = timed(lambda: plain_supports(market))
    assert sorted(supports) == sorted(rules.support)
    yield "Metarules, by Python's sets", seconds, len(supports)
    seconds, sectors = timed(lambda: find_sectors(market, None), 3)
    yield "Sectors", seconds, len(sectors)
    for band in ((20, 15), (15, 10)):
        concepts = mine_concepts(context, *band)
        seconds, sectors = timed(lambda concepts=concepts: find_sectors(market, concepts), 2)
        yield f"Sectors of {len(concepts):,} concepts", seconds, len(sectors)


def hard_market(term_count, seed):
    """Skewed purchases, a stem in a third of all terms, and a node with a third as its children."""
    planted = generate_market(term_count // 3, term_count, term_count * 50 // 3, seed, skewed=True)
    terms = [term if index % 3 else f"{term} store" for index, term in enumerate(planted.terms)]
    children = terms[1::3]
    wide = Tree(
        "wide",
        [terms[0], *children],
        np.array([-1] + [0] * len(children)),
        np.ones(1 + len(children), np.bool_),
    )
    parents = dict(planted.ontology)
    names = list(dict.fromkeys([*parents, *parents.values()]))
    ids = {name: index for index, name in enumerate(names)}
    above = np.array([ids.get(parents.get(name), -1) for name in names])
    return (
        planted.context,
        terms,
        [wide, Tree("shop", names, above, np.zeros(len(names), np.bool_))],
    )


def allocated_megabytes(function):
    tracemalloc.start()
    function()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 2**20


def measure(term_count, seed):
    small = generate_market()
    warm = Market.build(small.context, small.terms)
    mine_metarules(warm), find_sectors(warm, None)
    generating, (context, terms, trees) = timed(lambda: hard_market(term_count, seed))
    building, market = timed(lambda: Market.build(context, terms, trees=trees))
    mining, rules = timed(lambda: mine_metarules(market), 2)
    merging, sectors = timed(lambda: find_sectors(market, None))
    peak = peak_megabytes()
    allocated = allocated_megabytes(lambda: mine_metarules(market))
    return generating, building, mining, merging, allocated, peak, len(rules), len(sectors)


def scaling_rows(term_counts):
    seed, before = secrets.randbelow(1 << 32), None
    for term_count in term_counts:
        row = isolated(measure, term_count, seed)[2]
        yield term_count, *row
        if before:
            yield "Ratio", *(now / then for now, then in zip(row, before, strict=True))
        before = row


def main():
    table("Overture", ["Step", "Seconds", "Found"], overture_rows())
    table(
        "A skewed synthetic market with 3 terms and 50 purchases for each advertiser",
        [
            *("Terms", "Generate, s", "Stems and trees, s", "Metarules, s", "Sectors, s"),
            *("Metarules, MB", "Process, MB", "Metarules", "Sectors"),
        ],
        scaling_rows([30_000, 300_000]),
    )


if __name__ == "__main__":
    main()
