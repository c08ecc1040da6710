"""Making lists: scoring what a basket's terms speak for, and keeping only what deserves a place."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from recommender.numeric.arrays import Flags, Floats, Ints, Ragged
from recommender.numeric.kernel import kernel, subroutine
from recommender.numeric.primitives import prefetch
from recommender.ranking.links import SAME, WEIGHT_UNIT, Links
from recommender.ranking.rules.implications import LEAST_HINT
from recommender.ranking.top import LAST_TERM, TERM_BITS, heapify, pop, product, sink

# The facts of a listed term. The owned terms are given by their place among all the baskets' cues.
ROW, TERM, LEAD, CLOSEST, SECOND, HINT, TOGETHER, RELATIVE, RELATION, CATEGORY, IS_VARIANT = range(
    11
)
_CLOSENESS, _SECOND_CLOSENESS, _BOUGHT_WITH, _LAST_CUE, _FACTS = range(11, 16)
_OWNED, _OWN_TERM, _VARIANT, _LISTED, _NEGATED = 1, 2, 4, 8, 16

BEST_SCORE = 0.5  # of a term that no rule or search term backs
_HINT_WEIGHT, _HINT_PRIOR = 0.2, 3
POPULARITY = 0.15
# A word that the advertiser never uses may be another trade's, or somebody's name.
# That is asked in full only of a basket large enough to have used its own words.
_CLOSENESS_WITH_NEW_WORD, _CLOSENESS_PER_OWNED, _NEW_WORD_FACTOR = 75, 8, 0.8
# The platforms already match a keyword's variants, so one adds little.
_VARIANT_FACTOR = 0.5
# One other advertiser is evidence only if it buys this share of the owned terms near a term.
_LEAST_OVERLAP, _NEAR_TERMS = 0.25, 32
_FEW_BUYERS = 3
# So many terms show what an advertiser offers. A new word in one other's term is then that one's.
TERMS_TO_SHOW_RANGE = 20
_SCORE_BITS = 19
MOST_TIERS = (1 << 63 - _SCORE_BITS - TERM_BITS) - 1


class Terms(NamedTuple):
    """What the selection knows of every term."""

    buyers: Ints
    popularity: Floats  # by which its score is multiplied
    buyer_at: Ints
    buyer_ids: Ints
    is_idea: Flags
    vector_of_term: Ints
    vectors: Ints
    vector_scales: Floats
    spelling: Ints
    variant: Ints
    stem_at: Ints
    stems: Ints
    stem_weights: Floats
    label_at: Ints
    labels: Ints
    wider_labels: Ints
    is_place: Flags  # of each label. An advertiser's own ideas and queries may name any place
    public_count: int
    is_plain: bool  # list the leads and nothing else, as the paper does


@dataclass(frozen=True)
class Leads:
    """Terms that go before all others, such as those of qualified rules."""

    terms: Ragged
    tiers: Ints  # from 1. A higher tier goes first, and the score breaks ties
    scores: Floats
    is_backed: Flags  # otherwise it is listed only if the links speak for it too


@dataclass(frozen=True)
class Baskets:
    """Each has cues: the rows of the links that its terms have."""

    cues: Ragged
    terms: Ints  # of each cue, or -1 for a term that is not known
    stems: Ragged  # those of its terms that are not known
    own_terms: Ragged  # its own ideas and search terms
    open_labels: Ragged
    is_peer: Flags  # baskets × advertisers: of one trade. It has no columns in a large market
    centres: Ints
    least_products: Floats  # of a unit vector with the centre, for a term of the basket's trade


def select(
    terms: Terms, links: Links, baskets: Baskets, leads: Leads, negated: Ragged, depth: int
) -> tuple[Ints, Floats]:
    """The facts and the score of each listed term, basket by basket and best first.

    Of several variants one is listed, beside any before it that are `negated` for the basket.
    """
    count, cues = len(terms.buyers), baskets.cues
    reach = np.bincount(cues.rows, np.diff(links.terms.offsets)[cues.values], len(cues))
    reach = np.minimum(reach.astype(np.int64) + leads.terms.sizes, count)
    found = np.empty((np.minimum(reach, depth).sum(), _FACTS), np.int32)
    scores, most = np.empty(len(found)), int(reach.max(initial=0)) + 1
    used = _select(
        terms,
        (links.terms.offsets, links.terms.values, links.weights, links.closeness, links.together),
        (cues.offsets, cues.values, baskets.terms),
        (baskets.stems.offsets, baskets.stems.values),
        (baskets.own_terms.offsets, baskets.own_terms.values),
        (negated.offsets, negated.values),
        (baskets.open_labels.offsets, baskets.open_labels.values),
        (leads.terms.offsets, leads.terms.values, leads.tiers, leads.scores, leads.is_backed),
        (baskets.is_peer, baskets.centres, baskets.least_products),
        depth,
        (np.zeros(count, np.int32), np.zeros(count, np.uint8), np.empty(most, np.int64)),
        (np.zeros(len(terms.stem_weights), np.int32), np.zeros(len(terms.is_place), np.int32)),
        (np.empty((most, _FACTS), np.int32), np.empty((most, 2), np.float32)),
        found,
        scores,
    )
    return found[:used], scores[:used]


@kernel
def _select(
    terms: Terms,
    links: tuple[Ints, Ints, Ints, Ints, Ints],
    cues: tuple[Ints, Ints, Ints],
    unknown_stems: tuple[Ints, Ints],
    own_terms: tuple[Ints, Ints],
    negated: tuple[Ints, Ints],
    open_labels: tuple[Ints, Ints],
    leads: tuple[Ints, Ints, Ints, Floats, Flags],
    trades: tuple[Flags, Ints, Floats],
    depth: int,
    scratch: tuple[Ints, Ints, Ints],
    stamps: tuple[Ints, Ints],
    candidates: tuple[Ints, Floats],
    found: Ints,
    scores: Floats,
) -> int:
    """A term's slot is its row in `facts` and `sums`, from 1. A stem is used, and a label open, if
    it bears the basket's stamp."""
    cue_at, _, cue_terms = cues
    (lead_at, lead_terms, tiers, lead_scores, is_backed), (facts, sums) = leads, candidates
    (slots, marks, heap), (stem_stamps, label_stamps) = scratch, stamps
    used = 0
    for row in range(len(cue_at) - 1):
        stamp, count = row + 1, 0
        owned = cue_terms[cue_at[row] : cue_at[row + 1]]
        private = own_terms[1][own_terms[0][row] : own_terms[0][row + 1]]
        for term in owned:
            if term >= 0:
                marks[terms.spelling[term]] |= _OWNED
                marks[terms.variant[term]] |= _VARIANT
                for stem in terms.stems[terms.stem_at[term] : terms.stem_at[term + 1]]:
                    stem_stamps[stem] = stamp
        for stem in unknown_stems[1][unknown_stems[0][row] : unknown_stems[0][row + 1]]:
            stem_stamps[stem] = stamp
        for term in private:
            marks[term] |= _OWN_TERM
        for cell in range(negated[0][row], negated[0][row + 1]):
            marks[negated[1][cell]] |= _NEGATED
        for label in open_labels[1][open_labels[0][row] : open_labels[0][row + 1]]:
            label_stamps[label] = stamp

        for lead in range(lead_at[row], lead_at[row + 1]):
            term = lead_terms[lead]
            if slots[term] == 0:
                count = slots[term] = _new_slot(facts, sums, count, term)
            if facts[slots[term], LEAD] < 0 or tiers[lead] > tiers[facts[slots[term], LEAD]]:
                facts[slots[term], LEAD] = lead
        count = _follow_links(links, cues, terms.buyers, row, slots, marks, candidates, count)

        # Checks only lower a score, so they wait until the highest that it can be comes first.
        size = 0
        for slot in range(1, count + 1):
            overlap = facts[slot, _BOUGHT_WITH] / min(max(len(owned), 1), _NEAR_TERMS)
            if facts[slot, TOGETHER] < 2 and overlap < _LEAST_OVERLAP:
                facts[slot, HINT] = -1
            if _has_reason(facts, slot, is_backed):
                heap[size] = _code(facts, sums, slot, tiers, terms.popularity, 0)
                size += 1
        heapify(heap, size)
        start, ceiling = used, 1.0
        while size and used - start < depth:
            code = heap[0]
            term = LAST_TERM - (code & LAST_TERM)
            slot = slots[term]
            if facts[slot, IS_VARIANT] < 0:
                is_own = marks[term] & _OWN_TERM > 0
                is_allowed = (is_own or term < terms.public_count) and (
                    marks[terms.spelling[term]] & _OWNED == 0
                )
                for label in terms.labels[terms.label_at[term] : terms.label_at[term + 1]]:
                    opened = max(label_stamps[label], label_stamps[terms.wider_labels[label]])
                    is_allowed &= opened == stamp or (is_own and terms.is_place[label])
                new_words = 0
                for stem in terms.stems[terms.stem_at[term] : terms.stem_at[term + 1]]:
                    new_words += stem_stamps[stem] != stamp and terms.stem_weights[stem] > 0
                needed = min(_CLOSENESS_WITH_NEW_WORD, _CLOSENESS_PER_OWNED * (len(owned) + 3))
                is_strict = new_words > 0 and terms.vector_of_term[term] > 0 and not is_own
                is_theirs = terms.buyers[term] == 1 and not terms.is_idea[term]
                is_theirs &= len(owned) >= TERMS_TO_SHOW_RANGE
                if facts[slot, CLOSEST] >= 0 and (
                    (is_strict and (is_theirs or facts[slot, _CLOSENESS] < needed))
                    or not _is_in_trade(terms, trades, row, term, new_words)
                ):
                    facts[slot, CLOSEST] = -1
                if is_allowed and _has_reason(facts, slot, is_backed):
                    facts[slot, IS_VARIANT] = marks[terms.variant[term]] & _VARIANT > 0
                    heap[0] = _code(facts, sums, slot, tiers, terms.popularity, new_words)
                    sink(heap, 0, size)
                    continue
            pop(heap, size)
            size -= 1
            is_twin = marks[terms.variant[term]] & _LISTED and not terms.is_plain
            if is_twin or facts[slot, IS_VARIANT] < 0:
                continue
            marks[terms.variant[term]] |= 0 if marks[term] & _NEGATED else _LISTED
            for column in range(_FACTS):
                found[used, column] = facts[slot, column]
            lead = found[used, LEAD]
            share = (code >> TERM_BITS) / (1 << _SCORE_BITS)
            ceiling = min(ceiling, lead_scores[lead] if lead >= 0 else BEST_SCORE * share)
            found[used, ROW], scores[used] = row, ceiling
            used += 1

        for slot in range(1, count + 1):
            slots[facts[slot, TERM]] = 0
        for item in range(start, used):
            marks[terms.variant[found[item, TERM]]] = 0
        for term in owned:
            if term >= 0:
                marks[terms.spelling[term]] = marks[terms.variant[term]] = 0
        for term in private:
            marks[term] = 0
        for cell in range(negated[0][row], negated[0][row + 1]):
            marks[negated[1][cell]] = 0
    return used


@subroutine
def _new_slot(facts: Ints, sums: Floats, count: int, term: int | np.uint32) -> int:
    slot = count + 1
    for column in range(_FACTS):
        facts[slot, column] = -1
    facts[slot, TERM], facts[slot, _BOUGHT_WITH] = term, 0
    sums[slot, 0] = sums[slot, 1] = 0
    return slot


@subroutine
def _follow_links(
    links: tuple[Ints, Ints, Ints, Ints, Ints],
    cues: tuple[Ints, Ints, Ints],
    buyer_counts: Ints,
    row: int,
    slots: Ints,
    marks: Ints,
    candidates: tuple[Ints, Floats],
    count: int,
) -> int:
    """Gather what a basket's cues say of each term. Returns the number of slots now in use."""
    (link_at, link_terms, weights, closeness, together), (cue_at, cue_rows, cue_terms) = links, cues
    facts, sums = candidates
    for cue in range(cue_at[row], cue_at[row + 1]):
        ahead = link_at[cue_rows[min(cue + 2, len(cue_rows) - 1)]]
        for link in range(ahead, ahead + 64, 16):
            prefetch(link_terms, link), prefetch(together, link)
            prefetch(weights, link), prefetch(closeness, link)
        buyers = buyer_counts[cue_terms[cue]] if cue_terms[cue] >= 0 else 0
        least = max(LEAST_HINT * buyers, 1)
        # Unsigned indices spare Numba's test for negative ones.
        first, last = np.uint64(link_at[cue_rows[cue]]), np.uint64(link_at[cue_rows[cue] + 1])
        for link in range(first, last):
            prefetch(slots, link_terms[link]), prefetch(marks, link_terms[link])
        for link in range(first, last):
            term, close, both = np.uint32(link_terms[link]), closeness[link], together[link]
            if marks[term] & _OWNED:
                continue
            if slots[term] == 0:
                count = slots[term] = _new_slot(facts, sums, count, term)
            slot = np.uint32(slots[term])
            sums[slot, 0] += WEIGHT_UNIT * weights[link]
            if close > SAME:
                if close > facts[slot, RELATION]:
                    facts[slot, RELATIVE], facts[slot, RELATION] = cue, close
                    facts[slot, CATEGORY] = both
                continue
            if close and cue != facts[slot, CLOSEST] and close > facts[slot, _SECOND_CLOSENESS]:
                facts[slot, SECOND], facts[slot, _SECOND_CLOSENESS] = cue, close
                if close > facts[slot, _CLOSENESS]:
                    facts[slot, SECOND] = facts[slot, CLOSEST]
                    facts[slot, _SECOND_CLOSENESS] = facts[slot, _CLOSENESS]
                    facts[slot, CLOSEST], facts[slot, _CLOSENESS] = cue, close
            if both >= least:
                facts[slot, _BOUGHT_WITH] += facts[slot, _LAST_CUE] != cue
                facts[slot, _LAST_CUE] = cue
                if both / (buyers + _HINT_PRIOR) > sums[slot, 1]:
                    sums[slot, 1] = both / (buyers + _HINT_PRIOR)
                    facts[slot, HINT], facts[slot, TOGETHER] = cue, both
    return count


@subroutine
def _has_reason(facts: Ints, slot: int, is_backed: Flags) -> bool:
    is_linked = max(facts[slot, CLOSEST], facts[slot, HINT], facts[slot, RELATIVE]) >= 0
    return bool(is_linked or (facts[slot, LEAD] >= 0 and is_backed[facts[slot, LEAD]]))


@subroutine
def _code(
    facts: Ints, sums: Floats, slot: int, tiers: Ints, popularity: Floats, new_words: int
) -> int:
    """A term's tier, score and id in one integer. The largest is listed first."""
    term, lead, is_hinted = facts[slot, TERM], facts[slot, LEAD], facts[slot, TOGETHER] > 1
    score = max(sums[slot, 0] + _HINT_WEIGHT * sums[slot, 1] * is_hinted, 0.0)
    score += 0.01 * max(facts[slot, _CLOSENESS], 0) / SAME
    score *= popularity[term]
    for _ in range(0 if is_hinted else new_words):
        score *= _NEW_WORD_FACTOR
    score *= _VARIANT_FACTOR if facts[slot, IS_VARIANT] > 0 and not is_hinted else 1
    points = int(score / (1 + score) * (1 << _SCORE_BITS))
    tier = tiers[lead] if lead >= 0 else 0
    return int((tier << _SCORE_BITS | points) << TERM_BITS | LAST_TERM - term)


@subroutine
def _is_in_trade(
    terms: Terms, trades: tuple[Flags, Ints, Floats], row: int, term: int, new_words: int
) -> bool:
    """A term with a new word must fit the basket as a whole, and one that only a few advertisers
    have brought needs one of them to be in the basket's trade."""
    is_peer, centres, least_products = trades
    if is_peer.shape[1] == 0:
        return True
    vector = terms.vector_of_term[term]
    if new_words and vector:
        fit = product(terms.vectors[vector], centres[row]) * terms.vector_scales[vector]
        if fit < least_products[row]:
            return False
    has_peer = terms.is_idea[term] or terms.buyers[term] > _FEW_BUYERS
    for cell in range(terms.buyer_at[term], terms.buyer_at[term + 1] * (not has_peer)):
        has_peer |= is_peer[row, terms.buyer_ids[cell]]
    return has_peer  # type: ignore[no-any-return]
