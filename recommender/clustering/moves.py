"""Steps in the search for a blockmodel: moving sites, and merging blocks."""

import numpy as np

from recommender.clustering.blockmodel import Blocks, Network
from recommender.numeric.arrays import Floats, Ints
from recommender.numeric.kernel import kernel

_MOST_SWEEPS = 5


def refine(
    network: Network, labels: Ints, blocks: Blocks, inertia: Floats | None = None
) -> tuple[Ints, Blocks]:
    """Move sites to their likeliest blocks and fit the rates again, in turn. No block empties.

    This stops when few sites move. Given `inertia`, the nats that each site must gain by a move,
    it stops when none does.
    """
    graph, activity, labels = network.adjacency, network.activity(blocks.kind), labels.copy()
    sweeps, few = 10 * _MOST_SWEEPS, 0
    if inertia is None:
        sweeps, few, inertia = _MOST_SWEEPS, len(labels) // 200, np.zeros(len(labels))
    for _ in range(sweeps if len(blocks.sizes) > 1 else 0):
        rates, links = blocks.rates(), blocks.links.copy()
        moved = _sweep(
            graph.indptr,
            graph.indices,
            graph.data,
            activity,
            rates,
            log_rates=np.log(rates),
            log_prior=np.log(blocks.sizes),
            inertia=inertia,
            labels=labels,
            sizes=blocks.sizes.copy(),
            links=links,
            expected=rates @ blocks.masses,
        )
        links[links < 1e-9] = 0  # what rounding leaves of a sum that has lost all its terms
        blocks = Blocks.from_links(links, blocks.kind, labels, activity)
        if moved <= few:
            break
    return labels, blocks


def merge(network: Network, labels: Ints, blocks: Blocks, into: Ints) -> tuple[Ints, Blocks]:
    """Block b becomes part of block `into[b]`. No edge is read again."""
    into = np.unique(into, return_inverse=True)[1]
    count = into.max() + 1
    cells = np.add.outer(into * count, into).ravel()
    links = np.bincount(cells, blocks.links.ravel()).astype(float).reshape(count, count)
    labels = into[labels]
    return labels, Blocks.from_links(links, blocks.kind, labels, network.activity(blocks.kind))


def closest_pair(blocks: Blocks) -> Ints:
    """The merger of the two blocks whose union loses the least likelihood."""
    links, masses = blocks.links, blocks.masses
    first, second = np.triu_indices(len(masses), 1)
    own = np.diag(links)
    one, other, across = own[first], own[second], links[first, second]
    degrees = links.sum(axis=1)

    def spread(weights: Floats) -> Floats:
        return weights * np.log(np.maximum(weights, 1e-300))

    rows = spread(links).sum(axis=1)
    before = rows[first] + rows[second] - (spread(one) + spread(other)) / 2 - spread(across)
    after = spread(links[first] + links[second]).sum(axis=1)
    after += spread(one + other + 2 * across) / 2 - spread(one + across) - spread(other + across)
    volumes = degrees * np.log(masses)
    before -= volumes[first] + volumes[second]
    after -= (degrees[first] + degrees[second]) * np.log(masses[first] + masses[second])
    best = np.argmax(after - before)
    into = np.arange(len(masses))
    into[second[best]] = first[best]
    return into


@kernel
def _sweep(
    offsets: Ints,
    neighbours: Ints,
    weights: Floats,
    activity: Floats,
    rates: Floats,
    log_rates: Floats,
    log_prior: Floats,
    inertia: Floats,
    labels: Ints,
    sizes: Ints,
    links: Floats,
    expected: Floats,
) -> int:
    """One pass of iterated conditional modes (Besag, 1986) at fixed rates. Returns the moves made.

    Sites move one at a time, as moving all at once swings between two states on sparse graphs.
    `sizes`, `links` and `expected`, the weight that a site with θ = 1 would have in each block,
    follow every move.
    """
    count = len(sizes)
    linked, odds, met = np.zeros(count), np.zeros(count), np.zeros(count, np.uint32)
    sums = np.zeros((4, count))  # taken in turn, so that an addition need not wait for the last
    moved = 0
    for site in range(len(labels)):
        own = best = labels[site]
        if sizes[own] == 1:
            continue
        for block in range(count):
            from_others = expected[block] - activity[site] * rates[own, block]
            odds[block] = log_prior[block] - activity[site] * from_others
        # Unsigned indices spare Numba's test for negative ones.
        for edge in range(np.uint64(offsets[site]), np.uint64(offsets[site + 1])):
            label = np.uint32(labels[np.uint32(neighbours[edge])])
            sums[edge & np.uint64(3), label] += weights[edge]
        for block in range(count):
            linked[block] = sums[0, block] + sums[1, block] + sums[2, block] + sums[3, block]
            sums[0, block] = sums[1, block] = sums[2, block] = sums[3, block] = 0
        size = 0
        for block in range(count):
            met[size] = block
            size += linked[block] > 0
        for place in range(size):
            other = met[place]
            weight = linked[other]
            for block in range(count):
                odds[block] += weight * log_rates[other, block]
        odds[own] += inertia[site]
        better, usual = 0, odds[own]
        for block in range(count):
            better += odds[block] > usual
        if not better:
            continue
        for block in range(count):
            if odds[block] > odds[best]:
                best = block
        for block in range(count):
            expected[block] += activity[site] * (rates[best, block] - rates[own, block])
            links[own, block] -= linked[block]
            links[block, own] -= linked[block]
            links[best, block] += linked[block]
            links[block, best] += linked[block]
        sizes[own] -= 1
        sizes[best] += 1
        labels[site] = best
        moved += 1
    return moved
