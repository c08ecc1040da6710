"""Which places a term names, and which are within an advertiser's reach.

Place `p` has two labels. `2p` is for a term that shows where its buyer works, and `2p + 1` for
one that claims nothing: nobody buys the place, or it is a destination that travel firms sell.
After them come "anywhere in" each country, and last "any place that nobody claims".
"""

from collections import Counter
from dataclasses import dataclass

import numpy as np
lazy from scipy import sparse
lazy from scipy.spatial import KDTree

from recommender.guards.districts import Mentions, learn_districts
from recommender.guards.gazetteer import Site, first_words, is_doubtful, names_in, sites_of
from recommender.guards.pairs import grouped
from recommender.guards.words import Wording, listed
from recommender.mining.sets import from_pairs
from recommender.numeric.arrays import Flags, Floats, Ints, Ragged, Sparse, position

_NEIGHBOURS_KM = 25
_AREA_KM = 70
_EARTH_KM = 6371
_MANY = 3.5  # more separate areas than this make an advertiser national; countries, international
_HOME = 0.75
_SETTLED = 4  # so many travel terms about one area show a local business, such as a hotel


@dataclass(frozen=True)
class Places:
    names: list[str]  # in text order
    countries: list[str]
    country_of: Ints
    weights: Floats  # 1, or 0 for a place whose position is not known well enough to count
    is_town: Flags
    near: Ragged  # the places that buying each one opens
    area: Ragged  # the places that count as one area with it
    of_term: Ragged
    is_travel: Flags  # by term

    @property
    def texts(self) -> list[str]:
        twice = [name for name in self.names for _ in range(2)]
        return [*twice, *(f"anywhere in {code}" for code in self.countries), "any destination"]

    @property
    def wider(self) -> Ints:
        wider = np.arange(2 * len(self.names) + len(self.countries) + 1)
        wider[: 2 * len(self.names) : 2] = 2 * len(self.names) + self.country_of
        wider[1 : 2 * len(self.names) : 2] = wider[-1]
        return wider

    def _bought(self, baskets: Ragged) -> Sparse:
        """Baskets × places: how many terms name the place."""
        terms = baskets.to_matrix(len(self.of_term))
        return terms @ self.of_term.to_matrix(len(self.names))

    def _are_wide(self, bought: Sparse) -> Flags:
        """Whether each basket names many separate areas, of which none has nearly all its terms."""
        if not self.names:
            return np.zeros(bought.shape[0], np.bool_)
        area, named = self.area.to_matrix(len(self.names), np.float64), bought.sign()
        together = (named @ area).multiply(named)
        together.data = 1 / together.data  # the k places of one area count 1/k each
        largest = (bought @ area).multiply(named).multiply(self.is_town).max(axis=1).toarray()
        is_wide: Flags = (together @ self.weights > _MANY) & (largest < _HOME * bought.sum(axis=1))
        return is_wide

    def labels(self, baskets: Ragged) -> Ragged:
        bought = self._bought(baskets)
        is_wide = self._are_wide(bought)
        places = self.of_term.values
        is_sold = self.is_travel[self.of_term.rows] & (is_wide @ bought > 0)[places]
        is_free = is_sold | (bought.sum(axis=0) == 0)[places]
        return Ragged.from_sizes(self.of_term.sizes, 2 * places + is_free)

    def opened(self, baskets: Ragged, extra: Wording, rows: Ints) -> Sparse:
        """Baskets × labels. `extra` has the unknown terms, and `rows` their baskets."""
        width = len(self.names)
        bought = self._bought(baskets)
        placed = self.of_term.sizes > 0
        # A term such as `plumber leeds` is enough to show a local business.
        settled = baskets.to_matrix(len(placed)) @ (placed * np.where(self.is_travel, 1, _SETTLED))
        if extra.rows:
            mentions = _mentions(extra, set(self.names))
            pairs = {(rows[text], name) for text in mentions for *_, name in mentions[text]}
            found = np.array([(row, position(self.names, name)) for row, name in pairs], np.int64)
            row, place = found.reshape(-1, 2).T
            known = from_pairs(row[place >= 0], place[place >= 0], len(baskets))
            bought = bought + known.to_matrix(width)
            weights = np.where(_travel(extra, mentions)[list(mentions)], 1, _SETTLED)
            np.add.at(settled, rows[list(mentions)], weights)
        is_wide = self._are_wide(bought)
        in_country = bought.sign() @ Ragged.singles(self.country_of).to_matrix(len(self.countries))
        is_global = is_wide & (in_country.count_nonzero(axis=1) > _MANY)
        in_country.data = (in_country.data >= 2).astype(np.int32)
        everywhere = Ragged.from_sizes(
            is_global * len(self.countries),
            np.tile(np.arange(len(self.countries)), is_global.sum()),
        )
        national = in_country.multiply(is_wide[:, None]) + everywhere.to_matrix(len(self.countries))
        both = Ragged.from_sizes(np.full(width, 2), np.arange(2 * width)).to_matrix(2 * width)
        reached = bought @ self.near.to_matrix(width) @ both
        roaming = sparse.csr_array((is_wide | (settled < _SETTLED))[:, None])
        return sparse.hstack([reached, national, roaming], format="csr")


def _mentions(wording: Wording, more: set[str]) -> Mentions:
    cues = (wording.postings.keys() & first_words()) | {name.partition(" ")[0] for name in more}
    found = ((term, list(names_in(wording.rows[term], more))) for term in wording.holding(cues))
    return {term: mentions for term, mentions in found if mentions}


def _travel(wording: Wording, mentions: Mentions) -> Flags:
    """The terms about travel, and those that are a place and nothing else."""
    is_travel = np.zeros(len(wording.rows), np.bool_)
    is_travel[wording.holding(listed("travel"))] = True
    for term, ((start, end, _), *_) in mentions.items():
        is_travel[term] |= end - start == len(wording.rows[term])
    return is_travel


def _locate(names: list[str], districts: dict[str, list[str]]) -> list[list[Site]]:
    """Each name's sites, the likeliest first: a large one, in a country that other names are in."""
    sites = {name: sites_of(name) for name in names}
    votes = Counter(found[0].country for found in sites.values() if found)
    for found in sites.values():
        found.sort(key=lambda site: -site.thousands * (1 + votes[site.country]))
    for name, towns in districts.items():
        if not is_doubtful(name):
            # It lies with the largest of its towns, unless they are far apart.
            homes = sorted((sites.get(town) or sites_of(town) for town in towns), reverse=True)
            is_clear = len({_cell(home[0]) for home in homes}) == 1 or all(
                any(_cell(site) == _cell(homes[0][0]) for site in home) for home in homes
            )
            sites[name] = homes[0][:1] if is_clear else [homes[0][0]._replace(region="", point=())]
    return [sites[name] for name in names]


def _cell(site: Site) -> tuple[str, str]:
    return site.country, site.region


def _links(sites: list[list[Site]]) -> tuple[Ragged, Ragged]:
    """`near` and `area`. A town is also linked to its region and country."""
    if not sites:  # which spares a small run the import of the tree
        return Ragged.empty(0), Ragged.empty(0)
    towns = [
        (place, rank, *site.point)
        for place, found in enumerate(sites)
        for rank, site in enumerate(found)
        if site.point
    ]
    place, rank, north, east = np.array(towns).reshape(-1, 4).T
    north, east = np.radians(north), np.radians(east)
    points = np.stack(
        [np.cos(north) * np.cos(east), np.cos(north) * np.sin(east), np.sin(north)], 1
    )
    tree = KDTree(_EARTH_KM * points)
    close = tree.sparse_distance_matrix(tree, _AREA_KM, output_type="ndarray")
    pairs = np.stack([place[close["i"]], place[close["j"]]], 1).astype(np.int64)
    is_near = (close["v"] <= _NEIGHBOURS_KM) & (rank[close["i"]] == 0)
    regions: dict[tuple[str, str], list[int]] = {}
    for index, (site, *_) in enumerate(sites):
        if site.region and not site.point:
            regions.setdefault(_cell(site), []).append(index)
    above = np.array(
        [
            (index, other)
            for index, (site, *_) in enumerate(sites)
            for other in (
                index,
                *regions.get(_cell(site), ()),
                *regions.get((site.country, "*"), ()),
            )
        ],
        np.int64,
    ).reshape(-1, 2)
    near = np.concatenate([pairs[is_near], above])
    # A region adds little to the areas of its towns, but does not make them one.
    area = np.concatenate([pairs, above])
    return grouped(near, len(sites)), grouped(area, len(sites))


def fit_places(wording: Wording, buyers: Ragged) -> Places:
    mentions = _mentions(wording, set())
    districts = learn_districts(wording, mentions, buyers)
    if districts:
        starting = wording.holding(name.partition(" ")[0] for name in districts)
        again = ((term, list(names_in(wording.rows[term], districts))) for term in starting)
        mentions |= {term: found for term, found in again if found}
    names = sorted({name for found in mentions.values() for *_, name in found})
    ids = {name: index for index, name in enumerate(names)}
    pairs = [(term, ids[name]) for term, found in mentions.items() for *_, name in found]
    sites = _locate(names, districts)
    countries = sorted({site.country for site, *_ in sites})
    return Places(
        names,
        countries,
        np.array([position(countries, site.country) for site, *_ in sites], np.int32),
        np.array([bool(site.region) for site, *_ in sites], np.float64),
        np.array([bool(site.point) for site, *_ in sites], np.bool_),
        *_links(sites),
        grouped(pairs, len(wording.rows)),
        _travel(wording, mentions),
    )
