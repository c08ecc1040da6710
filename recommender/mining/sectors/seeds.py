"""One large concept round each term, so that small markets are seen beside the big ones."""

import numpy as np

from recommender.mining.context import Context
from recommender.mining.extents import Extents
from recommender.mining.sets import fingerprints, from_pairs
from recommender.numeric.arrays import Ints, Ragged, Words
from recommender.numeric.kernel import kernel
from recommender.numeric.primitives import bisect, count_ones
from recommender.numeric.work import Work, indices, ranges

# A seed's companions are chosen on a word's worth of its buyers, and are at most so many.
_SAMPLE, _COMPANIONS = 64, 12
# Reading a whole portfolio for each of its terms would be quadratic. So only a window on each side
# of the seed is read, as wide as these steps allow. In text order, those terms are the likeliest.
_STEPS, _NARROWEST_WINDOW, _WIDEST_WINDOW = 200_000_000, 32, 256
_BUYERS_PER_SHARD = 40_000


def seed_concepts(context: Context, work: Work) -> tuple[Ragged, Ints]:
    """Concepts of at least 2 advertisers and 2 terms: (some terms of each, its advertiser count).

    The terms are those of the seeds that led to the concept. They generate it, and unlike whole
    intents they take space in step with the number of terms.
    """
    baskets, buyers, derivation = context.baskets, context.buyers, Extents(context)
    window = min(max(_NARROWEST_WINDOW, _STEPS // (2 * len(baskets.values))), _WIDEST_WINDOW)
    shards = ranges(np.minimum(buyers.sizes, _SAMPLE) + 1, _BUYERS_PER_SHARD)

    def grow(shard: int) -> tuple[Ragged, Ints, Words]:
        seeds = indices(shards[shard])
        chosen = np.full((len(seeds), 1 + _COMPANIONS), -1, np.int32)
        lists = baskets.offsets, baskets.values, buyers.offsets, buyers.values
        _grow(*lists, buyers.sizes, seeds, window, chosen)
        chosen = chosen[chosen[:, 1] >= 0]
        generators = Ragged.from_sizes((chosen >= 0).sum(axis=1), chosen[chosen >= 0])
        extents = derivation.rows(generators)
        return generators, extents.sizes, fingerprints(extents)

    parts, sizes, prints = zip(*work.map("Seeding sectors", grow, len(shards)), strict=True)
    _, first, concept = np.unique(np.concatenate(prints), return_index=True, return_inverse=True)
    generators = Ragged.concatenate(parts)
    terms = from_pairs(concept[generators.rows], generators.values, len(first))
    return terms, np.concatenate(sizes)[first]


@kernel
def _grow(
    basket_offsets: Ints,
    terms: Ints,
    buyer_offsets: Ints,
    buyers: Ints,
    sizes: Ints,
    seeds: Ints,
    window: int,
    chosen: Ints,
) -> None:
    """Fill row `i` of `chosen` with `seeds[i]` and its companions, greedily.

    Each step adds the term nearest by cosine to the remaining buyers, and keeps those who have
    it. The row ends where the area, less its first row and column, is largest. `bits[term]` is
    a bit for each sampled buyer of the seed who has the term, and is zero again after each seed.
    """
    bits = np.zeros(len(buyer_offsets) - 1, np.int64)
    candidates = np.empty(len(bits) + 1, np.uint32)
    for index in range(len(seeds)):
        seed = seeds[index]
        start, size = buyer_offsets[seed], sizes[seed]
        sample, count = min(size, _SAMPLE), 0
        for bit in range(sample):
            buyer = buyers[start + bit * size // sample]
            first, end = basket_offsets[buyer], basket_offsets[buyer + 1]
            if end - first > 2 * window:
                middle = bisect(terms, first, end, seed)
                first, end = max(first, middle - window), min(end, middle + window)
            for cell in range(first, end):
                term = candidates[np.uint64(count)] = np.uint32(terms[np.uint64(cell)])
                count += bits[term] == 0
                bits[term] |= 1 << bit

        extent, best_area, best_length = bits[seed], 0, 1
        chosen[index, 0], bits[seed] = seed, 0
        for length in range(1, 1 + _COMPANIONS):
            nearest, best_square, best_size, kept = -1, 0, 1, 0
            for position in range(count):
                term = candidates[np.uint64(kept)] = candidates[position]
                is_shared = count_ones(bits[term] & extent) > 1
                bits[term] *= is_shared
                kept += is_shared
            count = kept
            for position in range(count):
                term = candidates[position]
                common = count_ones(bits[term] & extent)
                if common * common * best_size > best_square * sizes[term]:
                    nearest, best_square, best_size = term, common * common, sizes[term]
            if nearest < 0:
                break
            extent &= bits[nearest]
            chosen[index, length], bits[nearest] = nearest, 0
            if (count_ones(extent) - 1) * length >= best_area:
                best_area, best_length = (count_ones(extent) - 1) * length, length + 1
        for position in range(best_length, 1 + _COMPANIONS):
            chosen[index, position] = -1
        for position in range(count):
            bits[candidates[position]] = 0
