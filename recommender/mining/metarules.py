"""Rules proposed by stems and ontologies, then measured on purchases.

Ignatov and Kuznetsov, "Concept-based Recommendations for Internet Advertisement", section 5.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from math import ceil
from typing import get_args

import numpy as np

from recommender.choices import MetaruleKind
from recommender.mining.context import Context
from recommender.mining.extents import Extents
from recommender.mining.market import Market
from recommender.mining.ontology import Ontology
from recommender.mining.sets import distinct, from_pairs, subsets_within, unions
from recommender.numeric.arrays import Flags, Floats, Ints, Ragged
from recommender.numeric.work import Work

KINDS: tuple[str, ...] = get_args(MetaruleKind)  # a kind is stored as its place in this

# `any_stem` consequents differ from term to term, and one popular stem makes them all huge. The
# shortest are listed, up to this many terms in all or so many per term of the market if more.
_LISTED_AT_LEAST = 1_000_000
_LISTED_PER_TERM = 5

_STEP = "Measuring metarules"


@dataclass(frozen=True)
class Metarules:
    """Rule `i` is `antecedent[i] → groups[group[i]]` without the antecedent itself.

    Rules are in order of kind, and share their groups. An `any_stem` rule beyond the budget has an
    empty group. It is still counted and measured exactly, and its consequent is the union of its
    antecedent's `shared_stem` consequents, which are always listed.
    """

    kind: Ints  # index into KINDS
    antecedent: Ints
    group: Ints
    support: Ints  # advertisers who bought the antecedent and the whole consequent
    antecedent_support: Ints
    via: Ints  # index into `labels`
    groups: Ragged  # of term ids, ascending
    labels: list[str | None]  # the stem, or the ontology with its node or level, if there is one

    def __len__(self) -> int:
        return len(self.kind)

    @property
    def confidence(self) -> Floats:
        """NaN where nobody has bought the antecedent."""
        return self.support / np.where(self.antecedent_support, self.antecedent_support, np.nan)

    @property
    def is_listed(self) -> Flags:
        return self.groups.sizes[self.group] > 0

    def consequent(self, rule: int) -> Ints:
        terms = self.groups[self.group[rule]]
        return np.setdiff1d(terms, self.antecedent[rule])


@dataclass(frozen=True)
class KindSummary:
    """A row of the paper's Table 6 (rules with any support) and Table 7 (the confident ones)."""

    kind: str
    generated: int
    unlisted: int
    supported: int
    mean_support: float | None
    mean_confidence: float | None
    confident: int
    confident_mean_support: float | None
    confident_mean_confidence: float | None


@dataclass(frozen=True)
class _Batch:
    """Rules of one kind, with groups and labels of their own."""

    kind: str
    antecedent: Ints
    group: Ints
    groups: Ragged
    support: Ints
    via: Ints
    labels: Sequence[str | None]


def mine_metarules(market: Market, work: Work | None = None) -> Metarules:
    """Every metarule of every kind, whatever its support."""
    work = work or Work()
    batches = [*_by_single_stems(market, work), *_by_stem_sets(market, work)]
    batches += [_generalizations(market, ontology, work) for ontology in market.ontologies]
    batches += [_neighborhoods(market, ontology, work) for ontology in market.ontologies]

    kinds, group_ids, vias = [], [], []
    groups: list[Ragged] = []
    labels: list[str | None] = []
    for batch in batches:
        kinds.append(np.full(len(batch.antecedent), KINDS.index(batch.kind), np.int8))
        used, index = np.unique(batch.group, return_inverse=True)
        group_ids.append(index + sum(map(len, groups)))
        groups.append(batch.groups.take(used))
        used, index = np.unique(batch.via, return_inverse=True)
        vias.append(index + len(labels))
        labels += [batch.labels[label] for label in used.tolist()]
    antecedent = _joined([batch.antecedent for batch in batches])
    return Metarules(
        np.concatenate(kinds),
        antecedent,
        _joined(group_ids),
        _joined([batch.support for batch in batches]),
        market.context.buyers.sizes[antecedent].astype(np.int32),
        _joined(vias),
        Ragged.concatenate(groups),
        labels,
    )


def _joined(parts: list[Ints]) -> Ints:
    return np.concatenate([np.zeros(0, np.int32), *parts], dtype=np.int32)


def _by_single_stems(market: Market, work: Work) -> Iterator[_Batch]:
    """A group holds its own antecedents, so its common buyers are the support of all its rules."""
    stems = market.stems.of_term
    terms_of_stem = stems.transpose(len(market.stems.names))
    buyers_of_stem = Extents(market.context).rows(terms_of_stem)
    is_shared = terms_of_stem.sizes[stems.values] > 1
    terms, shared = stems.rows[is_shared], stems.values[is_shared]
    support = buyers_of_stem.sizes[shared]
    yield _Batch("shared_stem", terms, shared, terms_of_stem, support, shared, market.stems.names)

    shared_of_term = from_pairs(terms, shared, len(stems))
    terms = np.flatnonzero(shared_of_term.sizes)
    sets, set_of_rule = distinct(shared_of_term.take(terms))
    listed = _within_budget(sets, terms_of_stem, len(stems))
    groups = Ragged.concatenate([Ragged.from_lists([[]]), unions(terms_of_stem, sets.take(listed))])
    group_of_set = np.zeros(len(sets), np.int64)
    group_of_set[listed] = 1 + np.arange(len(listed))
    # To buy a union of groups is to buy each of them, so no union is needed to measure it.
    of_stems = Extents(Context.from_buyers(buyers_of_stem, market.context.advertiser_count))
    support = of_stems.count_in_shards(sets, _STEP, work)[set_of_rule]
    group, via = group_of_set[set_of_rule], np.zeros_like(terms)
    yield _Batch("any_stem", terms, group, groups, support, via, [None])


def _within_budget(sets: Ragged, terms_of_stem: Ragged, term_count: int) -> Ints:
    """The stem sets whose unions are listed. Sets of equal cost are treated alike."""
    costs = sets.to_matrix(len(terms_of_stem)) @ terms_of_stem.sizes
    ordered = np.sort(costs)
    too_dear = ordered[np.cumsum(ordered) > max(_LISTED_AT_LEAST, _LISTED_PER_TERM * term_count)]
    return np.flatnonzero(costs < too_dear.min(initial=np.iinfo(np.int64).max))


def _by_stem_sets(market: Market, work: Work) -> Iterator[_Batch]:
    """Linear, since a term of k stems has fewer than 2^k subsets, however popular its stems are."""
    sets, set_of_term = distinct(market.stems.of_term)
    terms_of_set = from_pairs(set_of_term, np.arange(len(set_of_term)), len(sets))
    subsets = subsets_within(sets, sets)
    broader, narrower = (
        unions(terms_of_set, related) for related in (subsets, subsets.transpose(len(sets)))
    )

    def whole_groups(kind: str, groups: Ragged) -> _Batch:
        terms = np.flatnonzero(groups.sizes[set_of_term] > 1)
        group = set_of_term[terms]
        support = _common_buyers(market, groups, group, work)
        return _Batch(kind, terms, group, groups, support, np.zeros_like(terms), [None])

    yield whole_groups("all_stems", narrower)
    pairs = broader.take(set_of_term)
    differ = pairs.rows != pairs.values
    terms, others = pairs.rows[differ], pairs.values[differ]
    yield _pairs("subset", market, terms, others, np.zeros_like(terms), [None], work)
    yield whole_groups("all_subsets", broader)


def _common_buyers(market: Market, groups: Ragged, wanted: Ints, work: Work) -> Ints:
    used, index = np.unique(wanted, return_inverse=True)
    return Extents(market.context).count_in_shards(groups.take(used), _STEP, work)[index]


def _pairs(
    kind: str,
    market: Market,
    terms: Ints,
    others: Ints,
    via: Ints,
    labels: Sequence[str | None],
    work: Work,
) -> _Batch:
    """Rules from one term to one other."""
    both = Ragged.from_sizes(np.full(len(terms), 2), np.column_stack([terms, others]).ravel())
    support = Extents(market.context).count_in_shards(both, _STEP, work)
    singles = Ragged.singles(np.arange(len(market.terms)))
    return _Batch(kind, terms, others, singles, support, via, labels)


def _generalizations(market: Market, ontology: Ontology, work: Work) -> _Batch:
    """To each ancestor that is a term; at its lowest level, if it is reached in several ways."""
    attached, labels = ontology.nodes.rows, []
    found = [np.zeros((3, 0), np.int64)]
    for level, (positions, ancestors) in enumerate(ontology.tree.ancestors(ontology.nodes.values)):
        work.check()
        labels.append(f"{ontology.tree.name}: {level + 1} level{'s' if level else ''} up")
        terms, others = attached[positions], ontology.term_of_node[ancestors]
        rules = np.stack([terms, others, np.full(len(terms), level)])
        found.append(rules[:, (others >= 0) & (others != terms)])
    terms, others, levels = np.concatenate(found, axis=1)
    first = np.unique(terms << 32 | others, return_index=True)[1]
    return _pairs(
        "generalization", market, terms[first], others[first], levels[first], labels, work
    )


def _neighborhoods(market: Market, ontology: Ontology, work: Work) -> _Batch:
    tree, families = ontology.tree, ontology.families
    families_of_term = families.transpose(len(market.terms))
    has_siblings = families.sizes[families_of_term.values] > 1
    terms, family = families_of_term.rows[has_siblings], families_of_term.values[has_siblings]
    heads = np.zeros(len(families), np.int64)
    heads[ontology.family_of_node] = np.where(
        tree.parents >= 0, tree.parents, np.arange(len(tree.names))
    )
    labels = [f"{tree.name}: {tree.names[head]}" for head in heads.tolist()]
    support = _common_buyers(market, families, family, work)
    return _Batch("neighborhood", terms, family, families, support, family, labels)


def summarise_metarules(
    metarules: Metarules, min_confidence: Fraction = Fraction(1, 2)
) -> list[KindSummary]:
    """One row for each of `KINDS`. A mean over no rules is None."""
    counts, index = np.unique(metarules.antecedent_support, return_inverse=True)
    needed = np.array([max(1, ceil(min_confidence * count)) for count in counts.tolist()], np.int64)
    support, confidence = metarules.support, metarules.confidence
    is_confident, is_unlisted = support >= needed[index], ~metarules.is_listed

    def figures(chosen: Flags) -> tuple[int, float | None, float | None]:
        if not chosen.any():
            return 0, None, None
        return int(chosen.sum()), float(support[chosen].mean()), float(confidence[chosen].mean())

    def summary(kind: str, chosen: Flags) -> KindSummary:
        return KindSummary(
            kind,
            int(chosen.sum()),
            int((chosen & is_unlisted).sum()),
            *figures(chosen & (support > 0)),
            *figures(chosen & is_confident),
        )

    return [summary(kind, metarules.kind == number) for number, kind in enumerate(KINDS)]
