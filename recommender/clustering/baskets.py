"""Visits as baskets: the sets of sites that one person saw together."""

import re
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from recommender.numeric.arrays import Flags, Ints, Ragged, Sparse

_PLACEHOLDER = re.compile(
    r"0*|f{32}|null|nil|none|nan|na|undefined|unknown|notset|unset|missing|empty|false|"
    r"anon|anonymous|guest|optout|optedout|donottrack|noconsent|redacted|objectobject"
)


@dataclass(frozen=True)
class Visits:
    """One visit a row. Rows may repeat and come in any order. Site ids are in name order."""

    visitor: Ints
    session: Ints  # below 2³¹, and -1 where unknown
    site: Ints
    site_count: int
    is_placeholder: Flags  # of each visitor


def is_placeholder(visitor_name: str) -> bool:
    """Whether an id is what servers write when they do not know who the visitor is.

    >>> [is_placeholder(name) for name in ("0", "(not set)", "OPT_OUT", "10")]
    [True, True, True, False]
    """
    name = visitor_name.strip().lower()
    return name in ("-1", r"\n") or bool(_PLACEHOLDER.fullmatch(re.sub(r"[\W_]", "", name)))


def incidence(basket: Ints, site: Ints, site_count: int) -> Sparse:
    """Baskets × sites, true where a basket holds a site."""
    shape = (int(basket.max(initial=-1)) + 1, site_count)
    return sparse.csr_array((np.ones(len(site), np.bool_), (basket, site)), shape)


def find_crawlers(by_visitor: Sparse) -> Ints:
    """Visitors who saw far more sites than is usual.

    The more of the log's sites a visitor covers, the less it needs to stand out, so that the rule
    holds for 20 sites as for 50,000.
    """
    seen = np.diff(by_visitor.indptr)
    browsing = seen[seen > 1]
    if len(browsing) < 3:
        return np.zeros(0, np.int64)
    times_usual = seen / np.quantile(browsing, 0.5, method="lower")
    coverage = seen / np.count_nonzero(np.bincount(by_visitor.indices))
    return np.flatnonzero(
        (times_usual >= 100)
        | ((times_usual >= 10) & (coverage > 0.5))
        | ((times_usual >= 1.5) & (coverage > 0.9) & (seen >= 10))
    )


def session_baskets(visitor: Ints, session: Ints, site: Ints, site_count: int) -> Sparse:
    """A basket for each session of several sites, and one for the rest of each visitor's visits.

    Many logs start a new session on every site; their visitors still link sites.
    """
    if session.max(initial=-1) < 0:
        return incidence(visitor, site, site_count)
    keys = (visitor.astype(np.int64) << 32) + session + 1
    order = np.argsort(keys, kind="stable")  # quick, as a visitor's events are stored together
    basket = np.empty(len(keys), np.int32)
    basket[order] = np.cumsum(np.diff(keys[order], prepend=-1) != 0) - 1
    sizes = np.diff(incidence(basket, site, site_count).indptr)
    on_its_own = (session >= 0) & (sizes[basket] > 1)
    return incidence(np.where(on_its_own, basket, len(sizes) + visitor), site, site_count)


def longest_affordable(sizes: Ints, pair_budget: int) -> int:
    """The longest that baskets may be if they are to hold at most `pair_budget` ordered pairs."""
    lengths = np.arange(sizes.max(initial=2) + 1)
    visits = np.bincount(sizes, minlength=len(lengths)) * lengths
    pairs = np.cumsum(visits * (lengths - 1)) + (visits.sum() - np.cumsum(visits)) * (lengths - 1)
    return max(2, int(np.searchsorted(pairs, pair_budget, side="right")) - 1)


def split_long(baskets: Sparse, longest: int) -> Sparse:
    """Deal each longer basket into even parts, in an order that depends on its sites alone."""
    rows = Ragged.from_matrix(baskets)
    owner = rows.rows
    tags = np.random.default_rng(0).integers(2**64, size=baskets.shape[1], dtype=np.uint64)
    signature = np.add.reduceat(tags[rows.values], rows.offsets[:-1]) | np.uint64(1)
    shuffled = rows.values[np.lexsort((tags[rows.values] * signature[owner], owner))]
    parts = -(-rows.sizes // longest)
    part = (np.cumsum(parts) - parts)[owner] + np.arange(len(owner)) % parts[owner]
    return incidence(part, shuffled, baskets.shape[1])
