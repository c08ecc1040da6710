"""A basket's candidate terms, and the evidence for each as one row of numbers."""

from typing import NamedTuple

import numpy as np

from recommender.mining.context import Context
from recommender.numeric.arrays import Flags, Floats, Ints, Ragged
from recommender.numeric.kernel import kernel, subroutine
from recommender.ranking.learned.item_neighbours import Neighbours
from recommender.ranking.top import LAST_TERM, TERM_BITS, heapify, pop

# The columns of a row. A stored network names the features that it was trained on.
FEATURES = """
    usual_weight wording_weight purchase_weight
    confidence reverse_confidence likeness owned variants broader narrower meaning
    confidence_share reverse_confidence_share likeness_share owned_share variants_share
    broader_share narrower_share meaning_share
    best_confidence best_support quorum_size quorum_confidence second_hand closest_meaning
    stems new_stems least_count least_cover mean_cover most_cover least_demand
    siblings sibling_cover support light_ease heavy_ease
    prior back_weight back_confidence alike_peers inside_peers around_peers closest_peer
    size is_stored best_peer peer_mass usual_support
""".split()  # noqa: SIM905
WIDTH = len(FEATURES)


def _columns(first: str, count: int) -> range:
    return range(FEATURES.index(first), FEATURES.index(first) + count)


# Sums over the candidate's neighbours that the basket owns, and then each as a share of its sum
# over all the neighbours.
WEIGHT, _SHARES = 0, 8
CONFIDENCE, REVERSE_CONFIDENCE, LIKENESS, OWNED, VARIANTS, BROADER, NARROWER, MEANING = _columns(
    "confidence", _SHARES
)
BEST_CONFIDENCE, BEST_SUPPORT, QUORUM_SIZE, QUORUM_CONFIDENCE, SECOND_HAND, CLOSEST_MEANING = (
    _columns("best_confidence", 6)
)
STEMS, NEW_STEMS, LEAST_COUNT, LEAST_COVER, MEAN_COVER, MOST_COVER, LEAST_DEMAND = _columns(
    "stems", 7
)
SIBLINGS, SIBLING_COVER, SUPPORT, EASE = _columns("siblings", 4)
# The tally that is kept for every term while a basket's candidates are gathered.
TALLY, _TALLIES = FEATURES.index("prior"), 7
_PRIOR, _BACK_WEIGHT, _BACK_CONFIDENCE, _ALIKE, _INSIDE, _AROUND, _CLOSEST = range(_TALLIES)
# From here on, columns describe the basket and its peers rather than any one of its terms.
PEERS = TALLY + _ALIKE
SIZE, IS_STORED, BEST_PEER, PEER_MASS, USUAL_SUPPORT = _columns("size", 5)

# These bound the work for one basket, whatever the size of the market.
_POPULAR = 50
_PEERS = 64
_BUYERS_PER_TERM = 300
_LARGEST_PEER = 2_000  # plus the size of the basket
_FINEST = 1 << 22  # steps of a score in a code


class _Known(NamedTuple):
    """The arrays of a market and its links. Each `*_at` holds the offsets of the next."""

    basket_at: Ints
    baskets: Ints
    buyer_at: Ints
    buyers: Ints
    stem_at: Ints
    stems: Ints
    neighbour_at: Ints
    neighbours: Ints
    lead_at: Ints
    leads: Ints
    family_at: Ints
    families: Ints
    weights: Floats
    together: Floats
    shared_stems: Ints
    cosines: Floats
    stem_sizes: Ints
    quorums: Floats
    lead_strengths: Floats
    supports: Floats
    stem_supports: Floats
    family_sizes: Ints
    popular: Ints


def describe(
    context: Context, links: Neighbours, baskets: Ragged, limit: int, only: int = -1
) -> tuple[Ragged, Floats]:
    """Up to `limit` unowned candidates per basket, most promising first, and a row for each.

    With `only`, that term is every basket's one candidate.
    """
    lists = (context.baskets, context.buyers, links.stems, links.neighbours)
    lists += (links.leads, links.families)  # type: ignore[assignment]
    known = _Known._make(
        [array for part in lists for array in (part.offsets, part.values)]
        + [getattr(links, name) for name in _Known._fields[2 * len(lists) : -1]]
        + [links.ease.terms[:_POPULAR]]
    )
    sizes = np.zeros(len(baskets), np.int64)
    terms = np.empty(len(baskets) * limit, np.int32)
    rows = np.zeros((len(terms), WIDTH), np.float32)
    most = max(context.term_count, context.advertiser_count) + 1
    _describe_baskets(
        known,
        (baskets.offsets, baskets.values),
        limit,
        only,
        np.zeros(context.term_count, np.bool_),
        np.zeros(most, np.int32),
        np.empty(most, np.int32),
        np.empty(most, np.int64),
        np.empty((most, _TALLIES), np.float32),
        np.zeros((len(links.stem_supports), 2)),
        np.zeros(len(links.family_sizes), np.int32),
        np.empty((_PEERS, 2), np.int64),
        np.empty(WIDTH, np.float32),
        sizes,
        terms,
        rows,
    )
    used = sizes.sum()
    candidates = Ragged.from_sizes(sizes, terms[:used])
    rows[:used, EASE : EASE + 2] = links.ease.scores(baskets, candidates)
    return candidates, rows[:used]


@kernel
def _describe_baskets(
    known: _Known,
    queries: tuple[Ints, Ints],
    limit: int,
    only: int,
    owned: Flags,
    slots: Ints,
    items: Ints,
    heap: Ints,
    tally: Floats,
    stem_counts: Floats,
    family_counts: Ints,
    peers: Ints,
    whole: Floats,
    sizes: Ints,
    terms: Ints,
    rows: Floats,
) -> None:
    """Fill `sizes`, `terms` and `rows`. Scratch that came zeroed is zeroed again after a basket."""
    basket_at, basket_terms = queries
    used = 0
    for index in range(len(sizes)):
        basket = basket_terms[basket_at[index] : basket_at[index + 1]]
        if len(basket) == 0 and only < 0:
            continue
        _mark(known, basket, np.int64(1), owned, stem_counts, family_counts)
        peer_count = _find_peers(known, basket, owned, slots, items, heap, peers, whole)
        count = _gather(known, basket, peers[:peer_count], slots, items, tally, whole)
        size = 0
        for place in range(count):
            prior = tally[place + 1, _PRIOR]
            if prior > 0 and not owned[items[place]]:
                heap[size] = int(prior * _FINEST) << TERM_BITS | LAST_TERM - items[place]
                size += 1
        heapify(heap, size)
        while sizes[index] < (min(limit, size) if only < 0 else 1):
            term = terms[used] = (
                LAST_TERM - (pop(heap, size - sizes[index]) & LAST_TERM) if only < 0 else only
            )
            _describe_links(known, term, owned, slots, tally, rows[used])
            _describe_wording(known, term, stem_counts, family_counts, rows[used])
            for column in range(_TALLIES):
                rows[used, TALLY + column] = tally[slots[term], column]
            for column in range(SIZE, WIDTH):
                rows[used, column] = whole[column]
            sizes[index] += 1
            used += 1
        for place in range(count):
            slots[items[place]] = 0
        _mark(known, basket, np.int64(-1), owned, stem_counts, family_counts)


@subroutine
def _mark(
    known: _Known,
    basket: Ints,
    sign: np.int64,
    owned: Flags,
    stem_counts: Floats,
    family_counts: Ints,
) -> None:
    """Count a basket's terms by stem and by family, with their supports; or take them off."""
    for term in basket:
        owned[term] = sign > 0
        for cell in range(known.stem_at[term], known.stem_at[term + 1]):
            stem_counts[known.stems[cell], 0] += sign
            stem_counts[known.stems[cell], 1] += sign * known.supports[term]
        for cell in range(known.family_at[term], known.family_at[term + 1]):
            family_counts[known.families[cell]] += sign


@subroutine
def _find_peers(
    known: _Known,
    basket: Ints,
    owned: Flags,
    overlaps: Ints,
    items: Ints,
    heap: Ints,
    peers: Ints,
    whole: Floats,
) -> int:
    """Fill `peers` with the nearest advertisers by cosine, and their overlaps with the basket.

    One advertiser with just this basket is taken to be its owner, and is no peer.
    """
    count = len(basket) - len(basket)
    for term in basket:
        start = known.buyer_at[term]
        for cell in range(start, min(known.buyer_at[term + 1], start + _BUYERS_PER_TERM)):
            items[count] = advertiser = known.buyers[cell]
            count += overlaps[advertiser] == 0
            overlaps[advertiser] += 1
    for place in range(count):
        advertiser = items[place]
        size = known.basket_at[advertiser + 1] - known.basket_at[advertiser]
        likeness = int(overlaps[advertiser] / size**0.5 * _FINEST)
        heap[place] = likeness << TERM_BITS | LAST_TERM - place
        overlaps[advertiser] = 0
    heapify(heap, count)

    found, whole[IS_STORED] = 0, 0
    for size in range(count, max(count - _PEERS, 0), -1):
        place = LAST_TERM - (pop(heap, size) & LAST_TERM)
        start, end = known.basket_at[items[place]], known.basket_at[items[place] + 1]
        if end - start > _LARGEST_PEER + len(basket):
            continue
        overlap = 0
        for cell in range(start, end):
            overlap += owned[known.baskets[cell]]
        if overlap == len(basket) == end - start and not whole[IS_STORED]:
            whole[IS_STORED] = 1
        else:
            peers[found, 0], peers[found, 1] = items[place], overlap
            found += 1
    return found


@subroutine
def _gather(
    known: _Known,
    basket: Ints,
    peers: Ints,
    slots: Ints,
    items: Ints,
    tally: Floats,
    whole: Floats,
) -> int:
    """List the candidates in `items`, and tally term t in `tally[slots[t]]`. Slot 0 stays blank.

    The prior is a rough score. It only decides which candidates the network sees first.
    """
    count = 0
    for column in range(_TALLIES):
        tally[0, column] = 0

    def slot_of(term: int) -> int:
        nonlocal count
        if slots[term] == 0:
            items[count] = term
            count += 1
            slots[term] = count
            for column in range(_TALLIES):
                tally[count, column] = 0
        return slots[term]  # type: ignore[no-any-return]

    usual = 0.0
    for term in basket:
        usual += known.supports[term] ** 0.5 / len(basket)
        for cell in range(known.lead_at[term], known.lead_at[term + 1]):
            tally[slot_of(known.leads[cell]), _PRIOR] += known.lead_strengths[cell]
        for cell in range(known.neighbour_at[term], known.neighbour_at[term + 1]):
            slot = slot_of(known.neighbours[cell])
            confidence = known.together[cell] / (known.supports[term] + 3)
            tally[slot, _BACK_WEIGHT] += known.weights[cell, 0]
            tally[slot, _BACK_CONFIDENCE] += confidence
            tally[slot, _PRIOR] += 0.3 * confidence / len(basket)
    for term in known.popular:
        tally[slot_of(term), _PRIOR] += 0.5 * known.supports[term] / len(known.basket_at)

    alike_sum = inside_sum = around_sum = 1e-6
    best = 0.0
    for peer in range(len(peers)):
        start, end = known.basket_at[peers[peer, 0]], known.basket_at[peers[peer, 0] + 1]
        overlap = peers[peer, 1]
        mine, theirs = overlap / len(basket), overlap / (end - start)
        alike, inside, around = mine * theirs, theirs**3 * overlap / (overlap + 3), mine**3
        alike_sum += alike
        inside_sum += inside
        around_sum += around
        best = max(best, alike)
        for cell in range(start, end):
            slot = slot_of(known.baskets[cell])
            tally[slot, _ALIKE] += alike
            tally[slot, _INSIDE] += inside
            tally[slot, _AROUND] += around
            tally[slot, _CLOSEST] = max(tally[slot, _CLOSEST], mine)
    for slot in range(1, count + 1):
        tally[slot, _ALIKE] /= alike_sum
        tally[slot, _INSIDE] /= inside_sum
        tally[slot, _AROUND] /= around_sum
        tally[slot, _PRIOR] += 0.5 * tally[slot, _ALIKE]
    whole[SIZE] = len(basket)
    whole[BEST_PEER], whole[PEER_MASS], whole[USUAL_SUPPORT] = best, alike_sum, usual
    return count


@subroutine
def _describe_links(
    known: _Known, term: int, owned: Flags, slots: Ints, tally: Floats, row: Floats
) -> None:
    start = known.neighbour_at[term]
    stem_count = known.stem_at[term + 1] - known.stem_at[term]
    quorum = 0
    for cell in range(start, known.neighbour_at[term + 1]):
        other, shared = known.neighbours[cell], known.shared_stems[cell]
        other_count = known.stem_at[other + 1] - known.stem_at[other]
        confidence = known.together[cell] / (known.supports[other] + 3)
        # A link counts towards the totals, and again towards the sums if the basket owns it.
        for base in range(_SHARES, -1 if owned[other] else 0, -_SHARES):
            row[base + CONFIDENCE] += confidence
            row[base + REVERSE_CONFIDENCE] += known.together[cell] / (known.supports[term] + 3)
            row[base + OWNED] += 1
            row[base + MEANING] += known.cosines[cell] ** 4
            if shared:
                row[base + LIKENESS] += (shared / (stem_count + other_count - shared)) ** 2
                if shared == other_count:
                    row[base + (VARIANTS if shared == stem_count else BROADER)] += 1
                elif shared == stem_count:
                    row[base + NARROWER] += 1
        if owned[other]:
            for recipe in range(CONFIDENCE):
                row[WEIGHT + recipe] += known.weights[cell, recipe]
            if confidence > row[BEST_CONFIDENCE]:
                row[BEST_CONFIDENCE], row[BEST_SUPPORT] = confidence, known.together[cell]
            row[CLOSEST_MEANING] = max(row[CLOSEST_MEANING], known.cosines[cell])
            quorum += cell - start < known.quorums.shape[1] - 1
        else:
            row[SECOND_HAND] += known.weights[cell, 0] * min(tally[slots[other], _PRIOR], 1.0)
    for column in range(CONFIDENCE, CONFIDENCE + _SHARES):
        total = row[column + _SHARES]
        row[column + _SHARES] = row[column] / total if total else -0.2
    row[QUORUM_SIZE], row[QUORUM_CONFIDENCE] = quorum, known.quorums[term, quorum]
    row[SUPPORT] = known.supports[term]


@subroutine
def _describe_wording(
    known: _Known, term: int, stem_counts: Floats, family_counts: Ints, row: Floats
) -> None:
    """Cover is the share of a stem's terms that the basket owns; demand, of their purchases."""
    start, end = known.stem_at[term], known.stem_at[term + 1]
    row[STEMS] = end - start
    for cell in range(start, end):
        stem = known.stems[cell]
        count = stem_counts[stem, 0]
        cover = count / known.stem_sizes[stem]
        demand = stem_counts[stem, 1] / (known.stem_supports[stem] - known.supports[term] + 1)
        row[NEW_STEMS] += count == 0
        row[MEAN_COVER] += cover / (end - start)
        row[MOST_COVER] = max(row[MOST_COVER], cover)
        for column, value in ((LEAST_COUNT, count), (LEAST_COVER, cover), (LEAST_DEMAND, demand)):
            if cell == start or value < row[column]:
                row[column] = value
    for cell in range(known.family_at[term], known.family_at[term + 1]):
        family = known.families[cell]
        row[SIBLINGS] += family_counts[family]
        row[SIBLING_COVER] += family_counts[family] / known.family_sizes[family]
