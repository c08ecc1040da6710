"""The stages that mine the market: concepts, rules, stems, metarules and sectors."""

import numpy as np
import polars as pl

from recommender.keywords.compiling import compiling_ahead
from recommender.keywords.snapshot import KeywordSnapshot
from recommender.mining import metarules
from recommender.mining.concepts import Concepts, mine_concepts
from recommender.mining.market import Market
from recommender.mining.rules import Basis, mine_basis
from recommender.mining.sectors import find_sectors
from recommender.numeric.arrays import Ints, Ragged
from recommender.numeric.work import indices, ranges
from recommender.runs.frames import lists
from recommender.runs.job import Job, Tables
from recommender.runs.stages import Stage
from recommender.settings.fields import chosen

_RULE_CELLS_PER_SHARD = 700_000


def _stems(job: Job, snapshot: KeywordSnapshot) -> Market:
    return snapshot.market(job.settings.stems.language)


def largest_first(concepts: Concepts) -> Ints:
    return np.argsort(-concepts.extents.sizes * concepts.intents.sizes, kind="stable")


def _concepts(job: Job, snapshot: KeywordSnapshot) -> Concepts | None:
    """Returns the concepts only if the user chose their band, as the sectors then keep to it."""
    band = job.settings.concepts
    sizes = chosen(band.min_advertisers), chosen(band.min_terms)
    with compiling_ahead(job):
        concepts = mine_concepts(
            snapshot.context, *sizes, budget=band.budget, limit=band.limit, work=job
        )
    order = largest_first(concepts)

    def rows(places: Ints) -> pl.DataFrame:
        extents, intents = (
            concepts.extents.take(order[places]),
            concepts.intents.take(order[places]),
        )
        return pl.DataFrame(
            {
                "concept_id": places + 1,
                "advertiser_count": extents.sizes,
                "term_count": intents.sizes,
                "advertiser_ids": lists(extents, snapshot.advertiser_ids),
                "term_ids": lists(intents, snapshot.term_ids),
            }
        )

    cells = 5 + (concepts.extents.sizes + concepts.intents.sizes)[order]
    job.write_rows("Storing concepts", "concept", cells, rows)
    job.counts["concepts"] = len(order)
    job.thresholds["concepts.min_advertisers"] = concepts.min_advertisers
    job.thresholds["concepts.min_terms"] = concepts.min_terms
    return None if band.is_auto else concepts


def _rules(job: Job, snapshot: KeywordSnapshot) -> Basis:
    context, wanted = snapshot.context, job.settings.rules
    support = wanted.support_among(context.advertiser_count)
    limits = {"budget": wanted.budget, "limit": wanted.limit}
    basis = job.cached(
        "rules",
        context,
        lambda: mine_basis(context, support, wanted.confidence, **limits, work=job),
    )
    names = pl.Series(snapshot.terms)
    spans = ranges(5 + basis.closed.sizes[basis.target], _RULE_CELLS_PER_SHARD)

    def sides(ids: Ints, terms: Ragged) -> pl.DataFrame:
        return pl.DataFrame({"side_id": ids, "terms": lists(terms, names)})

    def tables(shard: int) -> Tables:
        rules = indices(spans[shard])
        generators = basis.generator[rules]
        consequents, index, lift = basis.measured(context, rules)
        # An antecedent's id is its generator's. Those of consequents are negative.
        ids = -rules[: len(consequents)] - 1
        columns = {
            "rule_id": rules + 1,
            "antecedent_id": generators,
            "consequent_id": ids[index],
            "support": basis.closed_support[basis.target[rules]],
            "antecedent_support": basis.generator_support[generators],
            "lift": lift,
            "is_reduced": basis.is_reduced[rules],
        }
        return {"rule": pl.DataFrame(columns), "rule_side": sides(ids, consequents)}

    used = np.unique(basis.generator, sorted=True)
    job.store({"rule_side": sides(used, basis.generators.take(used))})
    job.write("Storing rules", tables, len(spans))
    job.counts["rules"] = len(basis)
    job.thresholds["rules.min_support"] = basis.min_support
    job.thresholds["rules.min_confidence"] = wanted.min_confidence
    return basis


def _metarules(job: Job, snapshot: KeywordSnapshot, market: Market) -> None:
    found, term_ids = metarules.mine_metarules(market, job), snapshot.term_ids
    labels = pl.Series(found.labels, dtype=pl.String)
    stems, is_listed = pl.Series(market.stems.names, dtype=pl.String), found.is_listed
    in_key_order = np.argsort(term_ids[found.antecedent], kind="stable")

    def stem_rows(terms: Ints) -> pl.DataFrame:
        own = market.stems.of_term.take(terms)
        return pl.DataFrame(
            {"term_id": term_ids[terms[own.rows]], "stem": stems.gather(own.values)}
        )

    def rule_rows(places: Ints) -> pl.DataFrame:
        rules = in_key_order[places]
        return pl.DataFrame(
            {
                "term_id": term_ids[found.antecedent[rules]],
                "metarule_id": rules + 1,
                "group_id": found.group[rules],
                "support": found.support[rules],
                "antecedent_support": found.antecedent_support[rules],
                "kind_id": found.kind[rules],
                "via": labels.gather(found.via[rules]),
            }
        ).with_columns(group_id=pl.when(pl.Series(is_listed[rules])).then("group_id"))

    def group_rows(groups: Ints) -> pl.DataFrame:
        members = lists(found.groups.take(groups), term_ids)
        return pl.DataFrame({"group_id": groups, "term_ids": members})

    job.write_rows("Storing stems", "term_stem", 3 * market.stems.of_term.sizes, stem_rows)
    job.write_rows("Storing metarules", "metarule", np.full(len(found), 8), rule_rows)
    job.write_rows("Storing consequents", "term_group", 3 + found.groups.sizes, group_rows)
    job.counts.update(stems=len(stems), metarules=len(found))
    if unlisted := int((~is_listed).sum()):
        job.notes.append(
            f"{unlisted:,} any_stem metarules are measured, but their consequents are too long to "
            "list. Each is the union of its term's shared_stem consequents."
        )


def _sectors(
    job: Job, snapshot: KeywordSnapshot, market: Market, band: Concepts | None = None
) -> None:
    sectors = find_sectors(market, band, job)
    terms, advertisers = sectors.terms, sectors.advertisers
    described = {
        "sector_id": np.arange(len(sectors)) + 1,
        "name": pl.Series(sectors.names, dtype=pl.String),
        "advertiser_count": advertisers.sizes,
        "term_count": terms.sizes,
        "density": sectors.density,
    }
    bought = {"term_id": snapshot.term_ids[terms.values], "buyers": sectors.buyer_counts}
    members = {"advertiser_id": snapshot.advertiser_ids[advertisers.values]}
    job.store(
        {
            "sector": pl.DataFrame(described),
            "sector_term": pl.DataFrame({"sector_id": terms.rows + 1, **bought}),
            "sector_advertiser": pl.DataFrame({"sector_id": advertisers.rows + 1, **members}),
        }
    )
    job.counts["sectors"] = len(sectors)


# The stages that can refuse a threshold come first.
BEFORE_RANKING = [
    Stage("concepts", _concepts, gives="band"),
    Stage("rules", _rules, gives="basis"),
    Stage("stems", _stems, gives="market"),
]
AFTER_RANKING = [Stage("metarules", _metarules), Stage("sectors", _sectors)]
