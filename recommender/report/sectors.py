"""Market sectors: the sorted purchase matrix, and a closer look at each of the largest."""

from dataclasses import dataclass
from itertools import islice, product

import numpy as np

from recommender.blocking import Blocklist
from recommender.numeric.arrays import Flags, Ragged
from recommender.ranking.ranker import Ranker
from recommender.records.keywords import SectorSize
from recommender.report import figures
from recommender.report.lattice import Diagram, diagram
from recommender.report.redaction import Redaction
from recommender.report.tables import Column, Folded, Listing, Phrase, Table, first_of
from recommender.store.database import Queries
from recommender.store.keywords import listings
from recommender.store.keywords import report as report_keywords
from recommender.store.keywords.blocks import blocks_of
from recommender.store.keywords.recommendations import terms_bought

BAND_ROWS, BAND_COLUMNS = 28, 40
_DRAWN, _LISTED = 20, 500
_SAMPLE = 1000
_NAMES_LISTED = 15_000  # terms, and as many advertisers, shared among the listed sectors
_TERMS_IN_A_PANEL, _TERMS_IN_A_ROW = 12, 5


@dataclass(frozen=True)
class Term:
    text: str
    share: float  # of the sector's advertisers
    is_own: bool


@dataclass(frozen=True)
class Panel:
    sector: SectorSize
    name: str
    terms: list[Term]
    lattice: Diagram | None
    sampled: int  # the advertisers that the lattice counts


@dataclass(frozen=True)
class Sectors:
    panels: list[Panel]
    total: int
    matrix: str | None = None
    listing: Listing | None = None


def of_everyone(queries: Queries, total: int) -> Sectors:
    listed = listings.sector_sizes(queries, None, _LISTED)
    if not listed:
        return Sectors([], 0)
    ids, share = [one.sector_id for one in listed], _NAMES_LISTED // len(listed)
    terms = report_keywords.most_bought(queries, ids, max(share, BAND_COLUMNS))
    drawn = listed[:_DRAWN]
    members = report_keywords.member_samples(queries, [one.sector_id for one in drawn], _SAMPLE)
    panels, rows, columns = [], [], []
    for sector in drawn:
        buyers = dict(islice(terms[sector.sector_id].items(), BAND_COLUMNS))
        advertisers = members[sector.sector_id]
        bought = _matrix(queries, advertisers, list(buyers))
        panels.append(_panel(sector, sector.name, buyers, bought, set()))
        fullest_first = np.argsort(-bought.sum(axis=1), kind="stable")
        rows += _stretched([advertisers[row] for row in fullest_first], BAND_ROWS)
        columns += _stretched(list(buyers), BAND_COLUMNS)
    matrix = figures.purchase_matrix(_matrix(queries, rows, columns), len(drawn))
    named = report_keywords.member_samples(queries, ids, share)
    return Sectors(panels, total, matrix, _listing(listed, terms, named, total))


def of_client(
    queries: Queries, advertiser: str, others: Redaction, ranker: Ranker | None
) -> Sectors:
    """There is no matrix, as each of its rows is one advertiser's portfolio."""
    drawn = listings.sector_sizes(queries, advertiser, _DRAWN)
    ids = [sector.sector_id for sector in drawn]
    terms = report_keywords.most_bought(queries, ids, BAND_COLUMNS)
    members = report_keywords.member_samples(queries, ids, _SAMPLE)
    blocked = Blocklist(blocks_of(queries, advertiser))
    shown = [term for top in terms.values() for term in top]
    own = {term for _, term in report_keywords.purchases_among(queries, [advertiser], shown)}
    guarded = _guarded(queries, advertiser, shown, ranker)
    panels = []
    for sector in drawn:
        buyers = {
            term: count
            for term, count in terms[sector.sector_id].items()
            if term not in others and (term in own or not (term in guarded or blocked.find(term)))
        }
        if not buyers:
            continue
        # A sector's stored name is made of words from terms, which may be parts of a hidden one.
        name = next(iter(buyers))
        bought = _matrix(queries, members[sector.sector_id], list(buyers))
        panels.append(_panel(sector, name, buyers, bought, own))
    return Sectors(panels, report_keywords.sector_count(queries, advertiser))


def _guarded(
    queries: Queries, advertiser: str, terms: list[str], ranker: Ranker | None
) -> set[str]:
    """Those that the guards keep from its list. A gap in a sector is a suggestion too."""
    if not ranker or not ranker.guards:
        return set()
    ids = {term: index for index, term in enumerate(ranker.vocabulary.terms)}
    basket = [ids[term] for term in terms_bought(queries, advertiser) if term in ids]
    opened = ranker.guards.opened(Ragged.from_lists([basket]), np.array([-1]), names=[advertiser])
    return {term for term in terms if term not in ids or ranker.guards.closed(ids[term], opened[0])}


def _stretched(names: list[str], length: int) -> list[str]:
    """Exactly `length` at even steps, repeated where there are fewer. No name is empty."""
    return [names[step * len(names) // length] if names else "" for step in range(length)]


def _matrix(queries: Queries, advertisers: list[str], terms: list[str]) -> Flags:
    """Who buys what. A name may be given more than once."""
    bought = set(report_keywords.purchases_among(queries, set(advertisers), set(terms)))
    cells = [pair in bought for pair in product(advertisers, terms)]
    return np.array(cells, np.bool_).reshape(len(advertisers), len(terms))


def _panel(
    sector: SectorSize, name: str, buyers: dict[str, int], bought: Flags, own: set[str]
) -> Panel:
    terms = [
        Term(term, count / sector.advertiser_count, term in own) for term, count in buyers.items()
    ]
    lattice = diagram(bought) if bought.any() else None
    return Panel(sector, name, terms[:_TERMS_IN_A_PANEL], lattice, len(bought))


def _some(title: str, names: list[str], total: int) -> Phrase:
    return Phrase(title if len(names) >= total else f"{title}: {len(names):,} of {total:,}", names)


def _listing(
    sectors: list[SectorSize],
    terms: dict[int, dict[str, int]],
    members: dict[int, list[str]],
    total: int,
) -> Listing:
    columns = (
        Column("Sector", "key"),
        Column("Advertisers", "count"),
        Column("Terms", "count"),
        Column("Density", "share", "The share of its advertiser × term cells that are bought"),
        Column("Terms and advertisers", "phrase", "The most bought terms. Click them for more"),
    )
    rows = (
        (
            sector.name,
            sector.advertiser_count,
            sector.term_count,
            sector.density,
            Folded(
                list(terms[sector.sector_id])[:_TERMS_IN_A_ROW],
                [
                    _some("Terms", list(terms[sector.sector_id]), sector.term_count),
                    _some("Advertisers", members[sector.sector_id], sector.advertiser_count),
                ],
            ),
        )
        for sector in sectors
    )
    return first_of(Table(columns, 1500).fill(rows), total, "largest", "sectors")
