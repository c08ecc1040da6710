"""The Python interface. Heavy modules are imported where they are used, so lookups stay light."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from datetime import datetime, timedelta
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, Unpack, get_args

from recommender.choices import MetaruleKind
from recommender.errors import NoDataError, SettingsError
from recommender.filters import EVERY_RANK, Filters, Selection, checked, listed
from recommender.pipeline import explanations, health
from recommender.readers.hosts import normalise_site, normalise_url
from recommender.readers.limits import MAX_NAME
from recommender.records.evaluations import Evaluation, RuleFold
from recommender.records.keywords import (
    Advertiser,
    Block,
    Change,
    Concept,
    Explanation,
    Gap,
    Metarule,
    Recommendation,
    Rule,
    Sector,
    SectorGap,
)
from recommender.records.runs import LoadSummary, Run, Status
from recommender.records.websites import (
    CampaignCluster,
    ClusterEvaluation,
    ClusterProfile,
    IgnoredVisitor,
    Placement,
    SimilarSite,
    SiteCluster,
)
from recommender.settings import KINDS, Settings
from recommender.store import (
    blocks,
    competition,
    keyword_removal,
    kinds,
    listings,
    recommendations,
    runs,
    schema,
    website_lookups,
    website_removal,
)
from recommender.store.database import Database, now
from recommender.store.names import near_terms, require_advertiser
from recommender.terms import MATCH_TYPES, clean_text, normalise_advertiser, normalise_term

if TYPE_CHECKING:
    from recommender.mining.metarules import KindSummary
    from recommender.pipeline.baskets import PublishedModel
    from recommender.pipeline.studies import Studies
    from recommender.ranking.evaluation import Score
    from recommender.readers.times import DateOrder

Overrides = Mapping[str, Any] | None
Columns = Mapping[str, str] | None
Texts = str | Iterable[str]


class Client:
    """Safe to share between threads.

    `settings` overrides the environment and `recommender.toml`, by dotted keys. `progress` is
    called with a step's name, the work done and its total (0 where that is not known).
    """

    def __init__(
        self,
        database_url: str | None = None,
        *,
        settings: Settings | Overrides = None,
        progress: Callable[[str, int, int], None] | None = None,
    ) -> None:
        loaded = settings if isinstance(settings, Settings) else Settings.load(settings)
        self.settings = loaded.override({"database_url": database_url} if database_url else None)
        self._database = Database(self.settings.database_url.get_secret_value())
        self._progress = progress or (lambda step, done, total: None)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_error: object) -> None:
        self.close()

    def close(self) -> None:
        self._database.close()

    # Set-up

    def migrate(self) -> None:
        """Create the schema, or bring it up to date."""
        schema.migrate(self._database)

    def grant(self, role: str) -> None:
        """Let an existing PostgreSQL role read the views, and nothing else."""
        schema.grant_reading(self._database, role)

    # Keyword inputs

    def load_purchases(
        self,
        *sources: Any,
        advertiser: str | None = None,
        advertiser_from_filename: bool = False,
        columns: Columns = None,
        replace: bool = False,
        dry_run: bool = False,
        query: str | None = None,
        from_url: str | None = None,
    ) -> LoadSummary:
        """Add files, folders, frames, iterables of rows, or the rows of `query`.

        `replace` first drops the other purchases of the advertisers in this input.
        """
        from recommender.pipeline.keyword_loads import load_purchases
        from recommender.store.queries import query_rows

        if query is not None:
            url = from_url or self.settings.database_url.get_secret_value()
            sources = (*sources, query_rows(url, query))
        return load_purchases(
            self._database,
            _flattened(sources),
            advertiser=advertiser,
            advertiser_from_filename=advertiser_from_filename,
            columns=columns,
            replace=replace,
            dry_run=dry_run,
            progress=self._progress,
        )

    def load_ideas(
        self, *sources: Any, columns: Columns = None, dry_run: bool = False
    ) -> LoadSummary:
        """Add terms that can be recommended though nobody buys them, with volume and CPC."""
        from recommender.pipeline.keyword_loads import load_ideas

        return load_ideas(self._database, _flattened(sources), columns, dry_run)

    def load_ontology(
        self, *sources: Any, name: str | None = None, columns: Columns = None, dry_run: bool = False
    ) -> LoadSummary:
        """Each source is one tree, named after its file, and replaces any of that name."""
        from recommender.pipeline.keyword_loads import load_ontologies

        return load_ontologies(self._database, _flattened(sources), name, columns, dry_run)

    def load_wordnet(self, name: str = "wordnet", *, dry_run: bool = False) -> LoadSummary:
        """Build an ontology for the stored terms from WordNet."""
        from recommender.pipeline.keyword_loads import load_wordnet

        return load_wordnet(self._database, name, dry_run)

    def remove_advertiser(self, advertiser: str) -> int:
        """Returns the number of purchases removed with it."""
        return keyword_removal.remove_advertiser(self._database, normalise_advertiser(advertiser))

    def remove_purchases(self, advertiser: str, terms: Texts) -> int:
        name = normalise_advertiser(advertiser)
        return keyword_removal.remove_purchases(self._database, name, _terms(terms))

    def remove_negatives(self, advertiser: str, terms: Texts) -> int:
        """Of every match type."""
        wanted = _blocks(advertiser, "negative", terms, MATCH_TYPES)
        return blocks.remove(self._database, wanted)

    def remove_ideas(self, terms: Texts | None) -> int:
        """None removes them all."""
        return keyword_removal.remove_ideas(
            self._database, None if terms is None else _terms(terms)
        )

    def remove_ontology(self, name: str) -> int:
        return keyword_removal.remove_ontology(self._database, clean_text(name))

    def dismiss(self, advertiser: str, terms: Texts, *, undo: bool = False) -> int:
        """Hide terms from one advertiser, at once and for good. Returns how many changed."""
        change = blocks.remove if undo else blocks.add
        return change(self._database, _blocks(advertiser, "dismissed", terms, ["exact"]))

    def block(self, words: Texts, advertiser: str | None = None, *, undo: bool = False) -> int:
        """Hide every term that holds a word or phrase, from one advertiser or from all."""
        change = blocks.remove if undo else blocks.add
        return change(self._database, _blocks(advertiser, "blocked", words, ["phrase"]))

    # Website inputs

    def load_events(
        self,
        *sources: Any,
        columns: Columns = None,
        date_order: DateOrder | None = None,
        dry_run: bool = False,
    ) -> LoadSummary:
        """Add visits to sites. `date_order`, `dmy` or `mdy`, settles dates such as 01/02/2026."""
        from recommender.pipeline.website_loads import load_events

        files = _flattened(sources)
        return load_events(self._database, files, columns, date_order, dry_run, self._progress)

    def load_sites(
        self, *sources: Any, columns: Columns = None, dry_run: bool = False
    ) -> LoadSummary:
        """Set the topics, titles and totals that are given, and keep the others."""
        from recommender.pipeline.website_loads import load_sites

        return load_sites(self._database, _flattened(sources), columns, dry_run)

    def remove_visitor(self, visitor: str) -> int:
        """Delete a visitor's id. Returns the number of events removed with it."""
        return website_removal.remove_visitor(self._database, clean_text(visitor))

    def remove_events(
        self,
        *,
        before: datetime | None = None,
        older_than: timedelta | None = None,
        every: bool = False,
    ) -> int:
        """Returns how many. Only `every` reaches the events that have no time."""
        if (before is not None) + (older_than is not None) + every != 1:
            raise SettingsError("Give one of `before`, `older_than` and `every`.")
        limit = before if older_than is None else now() - older_than
        return website_removal.remove_events(self._database, limit)

    # Runs

    def recompute(
        self, kind: str | None = None, *, settings: Overrides = None, queue: bool = False
    ) -> health.Recompute:
        """Recompute `keywords`, `websites`, or whichever have data. `settings` is for this run."""
        values = self.settings.override(settings)
        if kind is not None and kind not in KINDS:
            raise SettingsError(f"There is no kind of run {kind!r}. Choose {' or '.join(KINDS)}.")
        wanted = [k for k in KINDS if kind in (k, None) and kinds.needs_runs(self._database, k)]
        if not wanted:
            inputs = {"keywords": "purchases", "websites": "events", None: "purchases|events"}[kind]
            raise NoDataError(f"There is nothing to compute. Run `recommender load {inputs} FILE`.")
        if queue:
            from recommender.pipeline.queueing import enqueue

            run_ids = enqueue(self._database, values, wanted)
        else:
            from recommender.pipeline.runner import perform_inline

            run_ids = [perform_inline(self._database, k, values, self._progress) for k in wanted]
        return health.Recompute(self._database, run_ids, self._progress)

    def run(self, run_id: int) -> Run:
        return runs.get(self._database, run_id)

    def runs(self, n: int = 20) -> list[Run]:
        """The newest first."""
        health.notice_deaths(self._database, self.settings)
        return runs.latest(self._database, checked(n) or EVERY_RANK)

    def cancel(self, run_id: int) -> None:
        runs.cancel(self._database, run_id)

    def status(self) -> Status:
        return health.status(self._database, self.settings)

    # Recommendations

    def recommend(
        self, advertiser: str, n: int | None = 10, **filters: Unpack[Filters]
    ) -> list[Recommendation]:
        """Unbought terms, best first. `why_short` says why there are fewer than `n`."""
        name, selection = normalise_advertiser(advertiser), Selection(n, filters)
        items = recommendations.top(self._database, name, selection.last_rank)
        if not items:
            self._require(name)
        return selection.of(items)

    def recommend_many(
        self, advertisers: Texts, n: int | None = 10, **filters: Unpack[Filters]
    ) -> dict[str, list[Recommendation]]:
        """Lists by advertiser, from one query."""
        names = {given: normalise_advertiser(given) for given in listed(advertisers)}
        selection = Selection(n, filters)
        found = dict(
            recommendations.tops(self._database, list(names.values()), selection.last_rank)
        )
        for name in names.values():
            if name not in found:
                self._require(name)
        return {given: selection.of(found.get(name, ())) for given, name in names.items()}

    def recommend_all(
        self, n: int | None = 10, **filters: Unpack[Filters]
    ) -> Iterator[Recommendation]:
        """Every advertiser's list from one run, in little memory."""
        selection = Selection(n, filters)
        recommendations.published_run(self._database)
        lists = recommendations.every_top(self._database, selection.last_rank)
        return (item for items in lists for item in selection.of(items))

    def recommend_for(
        self, terms: Texts, n: int | None = 10, **filters: Unpack[Filters]
    ) -> list[Recommendation]:
        """For a basket that is not stored. The first call fetches the published model."""
        return self._model.recommend(_terms(terms), Selection(n, filters))

    def why_short(
        self, advertiser: str, n: int | None = 10, **filters: Unpack[Filters]
    ) -> str | None:
        """Why `recommend` gives fewer than `n`; None if it does not."""
        name = normalise_advertiser(advertiser)
        return explanations.why_short(self._database, name, Selection(n, filters))

    def explain(self, advertiser: str, term: str) -> Explanation:
        """Why a term is recommended, or why it is not."""
        name = normalise_advertiser(advertiser)
        return explanations.explain(self._database, lambda: self._model, name, _terms(term)[0])

    def unknown_terms(self, terms: Texts) -> dict[str, list[str]]:
        """Those of `terms` that have never been loaded, each with near spellings that have."""
        wanted = _terms(terms)
        known = recommendations.term_metrics(self._database, wanted)
        return {term: near_terms(self._database, term) for term in wanted if term not in known}

    def changes(self, advertiser: str | None = None, n: int | None = 10) -> list[Change]:
        """What is new, gone or moved in the top `n` since the previous run, and what was bought."""
        name = self._require(advertiser)
        return recommendations.changes(self._database, name, checked(n) or EVERY_RANK)

    def gap(self, advertiser: str, rivals: Texts = (), n: int = 5) -> Gap:
        """Missing, shared and unique terms against `rivals`, or the `n` closest competitors."""
        names = [normalise_advertiser(rival) for rival in listed(rivals)]
        name = normalise_advertiser(advertiser)
        with self._database.snapshot() as snapshot:
            return competition.gap(snapshot, name, names, checked(n) or EVERY_RANK)

    def export(
        self,
        path: str | os.PathLike[str],
        advertiser: str | None = None,
        n: int | None = 10,
        *,
        match_type: str = "exact",
        campaign: str | None = None,
        ad_group: str | None = None,
        **filters: Unpack[Filters],
    ) -> int:
        """Write `.csv` for Ads Editor or `.xlsx`, and return the number of keywords.

        `campaign` and `ad_group` are for the keywords whose own cannot be told.
        """
        from recommender.pipeline.exports import export

        items = (
            self.recommend(advertiser, n, **filters)
            if advertiser is not None
            else self.recommend_all(n, **filters)
        )
        return export(
            self._database,
            Path(path),
            items,
            is_one_account=advertiser is not None,
            match_type=match_type.lower(),
            campaign=campaign,
            ad_group=ad_group,
        )

    def report(self, path: str | os.PathLike[str], advertiser: str | None = None) -> Path:
        """Write one self-contained HTML file. With `advertiser`, it names no other."""
        from recommender.report.build import write_report

        name = None if advertiser is None else normalise_advertiser(advertiser)
        write_report(self._database, Path(path), name, self._progress)
        return Path(path)

    # What recommendations rest on

    def advertisers(self) -> list[Advertiser]:
        return self._database.records(Advertiser, "advertisers ORDER BY advertiser")

    def blocks(self, advertiser: str | None = None) -> list[Block]:
        """The blocked words for everyone, then an advertiser's own, dismissals and negatives."""
        name = None if advertiser is None else normalise_advertiser(advertiser)
        if name is not None:
            require_advertiser(self._database, name)
        return recommendations.blocks_of(self._database, name)

    def concepts(
        self, min_advertisers: int | None = None, min_terms: int | None = None, n: int | None = None
    ) -> list[Concept]:
        """The published concepts or, given a band, that band mined now. The largest come first."""
        if band := _band(min_advertisers, min_terms):
            return self._studies().concepts(*band, checked(n))
        self._require(None)
        with self._database.snapshot() as snapshot:
            return listings.concepts(snapshot, checked(n))

    def count_concepts(
        self, min_advertisers: int | None = None, min_terms: int | None = None
    ) -> int:
        """Like `len(concepts(...))`, but with no limit on the number."""
        if band := _band(min_advertisers, min_terms):
            return self._studies().count_concepts(*band)
        return recommendations.published_run(self._database).counts.get("concepts", 0)

    def sectors(self, advertiser: str | None = None, n: int | None = None) -> list[Sector]:
        """All market sectors, or those of one advertiser. The largest come first."""
        name = self._require(advertiser)
        with self._database.snapshot() as snapshot:
            return listings.sectors(snapshot, name, checked(n))

    def sector_gaps(self, advertiser: str) -> list[SectorGap]:
        """The terms that an advertiser lacks in each of its sectors."""
        self._require(advertiser)
        return listings.sector_gaps(self._database, normalise_advertiser(advertiser))

    def rules(
        self,
        term: str | None = None,
        *,
        min_confidence: float | None = None,
        reduced: bool = False,
        n: int | None = None,
    ) -> list[Rule]:
        """The stored basis, or its rules with `term` on either side."""
        self._require(None)
        wanted = term and normalise_term(term)
        return listings.rules(self._database, wanted, min_confidence, reduced, checked(n))

    def metarules(
        self,
        term: str | None = None,
        *,
        kind: MetaruleKind | None = None,
        min_confidence: float | None = None,
        n: int | None = None,
    ) -> list[Metarule]:
        if kind not in (None, *get_args(MetaruleKind)):
            known = ", ".join(get_args(MetaruleKind))
            raise SettingsError(f"There is no kind of metarule {kind!r}. The kinds are: {known}.")
        self._require(None)
        wanted = term and normalise_term(term)
        return listings.metarules(self._database, wanted, kind, min_confidence, checked(n))

    def evaluate_rules(
        self, *, folds: int = 10, seed: int = 0, settings: Overrides = None
    ) -> Evaluation[RuleFold]:
        """Cross-validate rules, at the paper's 1.5% and 0.9 unless other thresholds are set."""
        is_set = "min_confidence" in self.settings.override(settings).rules.model_fields_set
        paper = {} if is_set else {"rules.min_confidence": 0.9}
        return self._studies({**paper, **(settings or {})}).evaluate_rules(folds, seed)

    def evaluate_metarules(self, *, settings: Overrides = None) -> Evaluation[KindSummary]:
        return self._studies(settings).evaluate_metarules()

    def evaluate_ranking(
        self, n: int = 10, *, share: float = 0.2, seed: int = 0, settings: Overrides = None
    ) -> Evaluation[Score]:
        """Hide a share of each advertiser's terms, and score each ranking's top `n` on them."""
        return self._studies(settings).evaluate_ranking(n, share, seed)

    # Websites

    def clusters(self, cluster: int | None = None, n: int | None = None) -> list[SiteCluster]:
        """Every site with its cluster, or the sites of one. The most visited come first in each."""
        return website_lookups.clusters(self._database, cluster, n)

    def cluster_profiles(self) -> list[ClusterProfile]:
        return website_lookups.profiles(self._database)

    def ignored_visitors(self) -> list[IgnoredVisitor]:
        """The placeholder ids and crawlers, whose events made no edges."""
        return website_lookups.ignored_visitors(self._database)

    def similar(self, site: str, n: int | None = 10) -> list[SimilarSite]:
        """The sites most like one, given by name or URL. An unassigned site has none."""
        spellings = [normalise_site(site), normalise_url(site)]
        return website_lookups.similar(self._database, spellings, n)

    def placements(self, campaign: str, n: int | None = 10) -> list[Placement]:
        """Sites that a campaign has not used, in the clusters where it does best."""
        return website_lookups.placements(self._database, clean_text(campaign), n)

    def campaign_clusters(self, campaign: str) -> list[CampaignCluster]:
        """How a campaign has done in each cluster, best first."""
        return website_lookups.campaign_clusters(self._database, clean_text(campaign))

    def evaluate_clusters(
        self, *, methods: Texts = (), settings: Overrides = None
    ) -> ClusterEvaluation:
        """Test the published method's clusters, and compare them with `methods`, or all."""
        from recommender.pipeline.cluster_evaluation import evaluate_clusters

        others = listed(methods)
        return evaluate_clusters(self._database, self.settings, settings, others, self._progress)

    def _require(self, advertiser: str | None) -> str | None:
        """Check that there are keyword results and any such advertiser; return its stored name."""
        name = None if advertiser is None else normalise_advertiser(advertiser)
        if name is not None:
            require_advertiser(self._database, name)
        recommendations.published_run(self._database)
        return name

    def _studies(self, settings: Overrides = None) -> Studies:
        values = self.settings.override(settings)
        from recommender.pipeline.studies import Studies

        return Studies(self._database, values, self._progress)

    @cached_property
    def _model(self) -> PublishedModel:
        from recommender.pipeline.baskets import PublishedModel

        return PublishedModel(self._database)


def _flattened(sources: Sequence[Any]) -> list[Any]:
    """A list of paths stands for those paths; any other list is rows."""
    flat: list[Any] = []
    for source in sources:
        is_list = isinstance(source, list | tuple) and bool(source)
        are_paths = is_list and all(isinstance(item, str | os.PathLike) for item in source)
        flat += source if are_paths else [source]
    if not flat:
        raise SettingsError("Name something to load.")
    return flat


def _terms(texts: Texts) -> list[str]:
    terms = list(dict.fromkeys(map(normalise_term, listed(texts))))
    if not terms or "" in terms:
        raise SettingsError("Give at least one term, and no empty one.")
    return terms


def _blocks(
    advertiser: str | None, kind: str, texts: Texts, match_types: Sequence[str]
) -> list[Block]:
    name = None if advertiser is None else normalise_advertiser(advertiser)
    terms = _terms(texts)
    if max(map(len, terms)) > MAX_NAME:
        raise SettingsError(f"A term has at most {MAX_NAME} characters.")
    return [Block(name, kind, term, match) for term in terms for match in match_types]


def _band(min_advertisers: int | None, min_terms: int | None) -> tuple[int, int] | None:
    if min_advertisers is None and min_terms is None:
        return None
    return 1 if min_advertisers is None else min_advertisers, 1 if min_terms is None else min_terms
