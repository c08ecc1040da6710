"""Applying rules to baskets: each unbought term gets its most confident applicable rule."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from recommender.mining.context import Context
from recommender.numeric.arrays import Ints, Ragged
from recommender.numeric.kernel import kernel, subroutine
from recommender.ranking.rules.implications import Implications
from recommender.ranking.rules.quorums import Quorums

_ITEMS_PER_CALL = 1 << 16


@dataclass(frozen=True)
class Matches:
    """The best rule for each basket and term, by basket."""

    rows: Ints
    terms: Ints
    support: Ints
    antecedent_support: Ints
    rules: Ints  # a row of the implications, or minus the quorum


@dataclass(frozen=True)
class RuleBook:
    implications: Implications
    basis_count: int  # the implications of the basis come first, and then those of one term
    triggers: Ragged
    quorums: Quorums

    @classmethod
    def of(cls, pairs: Implications, quorums: Quorums, context: Context) -> RuleBook:
        return cls(pairs, 0, pairs.triggers(context), quorums)

    def with_basis(self, basis: Implications, context: Context) -> RuleBook:
        rules = Implications.concatenate([basis, self.implications])
        return RuleBook(rules, len(basis), rules.triggers(context), self.quorums)

    def match(self, baskets: Ragged) -> Matches:
        rules, quorums, term_count = self.implications, self.quorums, len(self.triggers) - 1
        parts, done = [np.empty((0, 5), np.int32)], 0
        while done < len(baskets):
            found = np.empty((_ITEMS_PER_CALL + term_count, 5), np.int32)
            done, used = _match_baskets(
                done,
                (baskets.offsets, baskets.values),
                (self.triggers.offsets, self.triggers.values),
                (rules.antecedents.offsets, rules.antecedents.values, rules.antecedent_support),
                (rules.consequents.offsets, rules.consequents.values, rules.support),
                (quorums.votes.offsets, quorums.votes.values, quorums.antecedents.offsets),
                (quorums.antecedent_support, quorums.support),
                np.zeros((2, term_count), np.int32),
                found,
            )
            parts.append(found[:used].copy())
        return Matches(*np.concatenate(parts).T)


def best_one_term_rules(context: Context, basket: Ints, term: int) -> tuple[Ints, Ints]:
    """For each owned term, how many of its buyers buy `term`, and how many it has."""
    buyers = context.buyers.take(basket)
    both = buyers.rows[np.isin(buyers.values, context.buyers[term])]
    return np.bincount(both, minlength=len(basket)), buyers.sizes


@kernel
def _match_baskets(
    first: int,
    baskets: tuple[Ints, Ints],
    triggers: tuple[Ints, Ints],
    antecedents: tuple[Ints, Ints, Ints],
    consequents: tuple[Ints, Ints, Ints],
    voting: tuple[Ints, Ints, Ints],
    quorum_counts: tuple[Ints, Ints],
    scratch: Ints,
    found: Ints,
) -> tuple[int, int]:
    """Write the rows of `Matches`; return the next basket and the number of rows.

    A term's slot is -1 if it is owned, and otherwise one more than its row, if it has one.
    """
    (basket_at, basket_terms), (trigger_at, triggered) = baskets, triggers
    antecedent_at, antecedent_terms, antecedent_support = antecedents
    consequent_at, consequent_terms, supports = consequents
    (vote_at, voted_terms, quorum_at), (quorum_reached, quorum_support) = voting, quorum_counts
    slots, votes, used = scratch[0], scratch[1], 0
    for row in range(first, len(basket_at) - 1):
        if used + len(slots) > len(found):
            return row, used
        owned, start = basket_terms[basket_at[row] : basket_at[row + 1]], used
        for term in owned:
            slots[term] = -1
        for place in range(len(owned) + 1):
            trigger = owned[place] if place < len(owned) else len(slots)
            for rule in triggered[trigger_at[trigger] : trigger_at[trigger + 1]]:
                cell, end = antecedent_at[rule], antecedent_at[rule + 1]
                while cell < end and slots[antecedent_terms[cell]] < 0:
                    cell += 1
                if cell < end:
                    continue
                for cell in range(consequent_at[rule], consequent_at[rule + 1]):
                    term = consequent_terms[cell]
                    if slots[term] >= 0:
                        match = (term, supports[cell], antecedent_support[rule], rule)
                        used = _offer(row, match, slots, found, used)
        for term in owned:
            for target in voted_terms[vote_at[term] : vote_at[term + 1]]:
                cell = quorum_at[target] + votes[target]
                votes[target] += 1
                if slots[target] >= 0 and quorum_support[cell]:
                    quorum = np.int32(-votes[target])
                    match = (target, quorum_support[cell], quorum_reached[cell], quorum)
                    used = _offer(row, match, slots, found, used)
        for term in owned:
            slots[term] = 0
            for target in voted_terms[vote_at[term] : vote_at[term + 1]]:
                votes[target] = 0
        for slot in range(start, used):
            slots[found[slot, 1]] = 0
    return len(basket_at) - 1, used


@subroutine
def _offer(row: int, match: tuple[Any, Any, Any, Any], slots: Ints, found: Ints, used: int) -> int:
    """Keep a rule if it is its term's best; of equals, the first. Returns the rows now in use."""
    term, support, reached, rule = match
    slot = slots[term] - 1
    if slot >= 0:
        gain = support * found[slot, 3] - found[slot, 2] * reached
        if gain == 0:
            gain = support - found[slot, 2]
        if gain < 0 or (gain == 0 and not 0 <= rule < found[slot, 4]):
            return used
    else:
        slot, used = used, used + 1
        slots[term] = used
    found[slot, 0], found[slot, 1], found[slot, 2] = row, term, support
    found[slot, 3], found[slot, 4] = reached, rule
    return used
