"""The public views of runs and keywords.

Each reads the published run's id in the same statement as its rows, so that no reader sees an
empty or mixed list while a run is published.
"""

from alembic import op

from recommender_migrations.spelling import execute

revision = "0002"
down_revision = "0001"

PUBLISHED = "(SELECT published_run_id FROM kind WHERE name = 'keywords')"
PREVIOUS = "(SELECT previous_run_id FROM kind WHERE name = 'keywords')"
# Not EXISTS: PostgreSQL expects one row from its negation, and then plans badly for millions; and
# inside a CASE it hashes every purchase of a small market on each lookup.
BOUGHT = """coalesce((
    SELECT true FROM purchase p WHERE p.advertiser_id = r.advertiser_id AND p.term_id = r.term_id
), false)"""


def of_quorum(column: str) -> str:
    return f"""(SELECT q.{column} FROM quorum q
        WHERE r.quorum IS NOT NULL AND q.run_id = r.run_id AND q.term_id = r.term_id)"""


RUNS = """
CREATE VIEW schema_version AS SELECT version_num AS version FROM schema_revision;

CREATE VIEW runs AS
SELECT r.id AS run_id, r.kind, r.state, r.origin, r.attempts, r.stage, r.step, r.progress,
    r.requested_at, r.started_at, r.heartbeat_at, r.finished_at,
    r.stage_seconds, r.counts, r.thresholds, r.notes, r.settings, r.error,
    r.id = coalesce(k.published_run_id, 0) AS is_published
FROM run r JOIN kind k ON k.name = r.kind;

CREATE VIEW publications AS
SELECT k.name AS kind, k.published_run_id AS run_id, k.previous_run_id,
    r.finished_at AS published_at, k.stale_since
FROM kind k LEFT JOIN run r ON r.id = k.published_run_id;

CREATE VIEW services AS SELECT role, host, pid, seen_at FROM service;

CREATE VIEW evaluations AS SELECT subject, evaluated_at, result FROM evaluation;
"""

INPUTS = """
CREATE VIEW advertisers AS SELECT name AS advertiser, term_count FROM advertiser;

CREATE VIEW terms AS SELECT name AS term, volume, cpc FROM term;

CREATE VIEW ideas AS SELECT name AS term, volume, cpc FROM term WHERE is_idea;

CREATE VIEW purchases AS
SELECT a.name AS advertiser, t.name AS term, p.campaign, p.ad_group
FROM purchase p JOIN advertiser a ON a.id = p.advertiser_id JOIN term t ON t.id = p.term_id;

CREATE VIEW blocks AS
SELECT a.name AS advertiser, b.kind, b.term, b.match_type
FROM block b JOIN advertiser a ON a.id = b.advertiser_id
UNION ALL
SELECT NULL, kind, term, match_type FROM block WHERE advertiser_id = 0;

CREATE VIEW negatives AS SELECT advertiser, term, match_type FROM blocks WHERE kind = 'negative';

CREATE VIEW ontology_nodes AS
SELECT ontology, node_id, parent_id, name, is_keyword FROM ontology_node;

CREATE VIEW competitors AS
SELECT o.advertiser, r.name AS rival, o.shared,
    r.term_count - o.shared AS missing, o.term_count - o.shared AS "unique",
    CAST(o.shared AS {real}) / (o.term_count + r.term_count - o.shared) AS similarity
FROM (
    SELECT a.name AS advertiser, a.term_count, theirs.advertiser_id, count(*) AS shared
    FROM advertiser a
    JOIN purchase ours ON ours.advertiser_id = a.id
    JOIN purchase theirs ON theirs.term_id = ours.term_id AND theirs.advertiser_id <> a.id
    GROUP BY a.name, a.term_count, theirs.advertiser_id
) o JOIN advertiser r ON r.id = o.advertiser_id;

CREATE VIEW gap_terms AS
SELECT a.name AS advertiser, r.name AS rival, t.name AS term,
    CASE WHEN EXISTS (SELECT 1 FROM purchase WHERE advertiser_id = r.id AND term_id = t.id)
        THEN 'shared' ELSE 'unique' END AS status, t.volume, t.cpc
FROM advertiser a JOIN advertiser r ON r.id <> a.id
JOIN purchase p ON p.advertiser_id = a.id JOIN term t ON t.id = p.term_id
UNION ALL
SELECT a.name, r.name, t.name, 'missing', t.volume, t.cpc
FROM advertiser a JOIN advertiser r ON r.id <> a.id
JOIN purchase p ON p.advertiser_id = r.id JOIN term t ON t.id = p.term_id
WHERE NOT EXISTS (SELECT 1 FROM purchase WHERE advertiser_id = a.id AND term_id = t.id);
"""

IS_LISTED = f"""r.advertiser_id = a.id AND r.run_id = {PUBLISHED}
    AND NOT r.is_blocked AND NOT {BOUGHT}"""
RANKED = {
    # Each list is read in the index's order, and only down to the last rank that is asked for.
    "postgresql": f"""SELECT a.name AS advertiser, r.* FROM advertiser a CROSS JOIN LATERAL (
        SELECT r.*, row_number() OVER (ORDER BY r.position) AS rank
        FROM recommendation r WHERE {IS_LISTED}
    ) r""",
    # A filter on `advertiser` reaches the index only because the window partitions by its name.
    # SQLite would not pass it through a GROUP BY, and without CROSS JOIN to fix the order it would
    # scan the whole run for a list of advertisers.
    "sqlite": f"""SELECT a.name AS advertiser, r.*,
        row_number() OVER (PARTITION BY a.name ORDER BY r.position) AS rank
    FROM advertiser a CROSS JOIN recommendation r WHERE {IS_LISTED}""",
}

RECOMMENDATIONS = f"""
CREATE VIEW recommendations AS
SELECT r.advertiser, r.rank, t.name AS term, r.score,
    CAST(r.support AS {{real}}) / r.antecedent_support AS confidence, r.support, r.source,
    coalesce(CAST(r.support AS text), '') || r.lead || coalesce({of_quorum("wording")}, '')
        || t.name AS reason,
    r.is_variant, t.volume, t.cpc
FROM ({{ranked}}) r
JOIN term t ON t.id = r.term_id;

CREATE VIEW hidden_recommendations AS
SELECT a.name AS advertiser, t.name AS term,
    CASE WHEN {BOUGHT} THEN 'bought' ELSE 'blocked' END AS cause
FROM advertiser a JOIN recommendation r ON r.advertiser_id = a.id JOIN term t ON t.id = r.term_id
WHERE r.run_id = {PUBLISHED} AND (r.is_blocked OR {BOUGHT});

CREATE VIEW recommendation_antecedents AS
SELECT a.name AS advertiser, t.name AS term, owned.name AS antecedent, r.quorum,
    bought.term_id IS NOT NULL AS is_bought, bought.campaign, bought.ad_group
FROM advertiser a
JOIN recommendation r ON r.advertiser_id = a.id
JOIN term t ON t.id = r.term_id
CROSS JOIN {{each}}(coalesce(r.antecedent_ids, {of_quorum("antecedent_ids")})) {{as_item}}
JOIN term owned ON owned.id = item.value
LEFT JOIN purchase bought ON bought.advertiser_id = a.id AND bought.term_id = owned.id
WHERE r.run_id = {PUBLISHED} AND NOT r.is_blocked AND NOT {BOUGHT};

CREATE VIEW changes AS
SELECT c.advertiser, t.name AS term,
    CASE WHEN c.is_bought = 1 THEN 'bought' WHEN c.previous_rank IS NULL THEN 'new'
        WHEN c.rank IS NULL THEN 'gone' ELSE 'moved' END AS change,
    CASE WHEN c.is_bought = 1 THEN coalesce(c.position, c.previous_rank)
        ELSE c.previous_rank END AS previous_rank,
    c.rank
FROM (
    SELECT advertiser, term_id, is_bought, row_number() OVER both_runs AS copy,
        max(CASE WHEN NOT is_current THEN place END) OVER both_runs AS previous_rank,
        max(CASE WHEN is_current THEN place END) OVER both_runs AS position,
        max(CASE WHEN is_current AND is_bought = 0 THEN open_place END) OVER both_runs AS rank
    FROM (
        SELECT *, row_number() OVER list AS place, sum(1 - is_bought) OVER list AS open_place
        FROM (
            SELECT a.name AS advertiser, r.run_id, r.position, r.term_id,
                r.run_id = {PUBLISHED} AS is_current,
                CASE WHEN {BOUGHT} THEN 1 ELSE 0 END AS is_bought
            FROM advertiser a CROSS JOIN recommendation r
            WHERE r.advertiser_id = a.id AND r.run_id IN ({PUBLISHED}, {PREVIOUS})
                AND NOT r.is_blocked
        ) listed WINDOW list AS (PARTITION BY advertiser, run_id ORDER BY position)
    ) placed WINDOW both_runs AS (PARTITION BY advertiser, term_id)
) c JOIN term t ON t.id = c.term_id
WHERE c.copy = 1 AND (c.is_bought = 1
    OR {PREVIOUS} IS NOT NULL AND coalesce(c.rank, 0) <> coalesce(c.previous_rank, 0));

CREATE VIEW ranking_model AS
SELECT run_id, part, data FROM artifact WHERE run_id = {PUBLISHED} AND name = 'model';
"""

MINING = f"""
CREATE VIEW concepts AS
SELECT concept_id, advertiser_count, term_count FROM concept WHERE run_id = {PUBLISHED};

CREATE VIEW concept_terms AS
SELECT c.concept_id, t.name AS term
FROM concept c CROSS JOIN {{each}}(c.term_ids) {{as_item}} JOIN term t ON t.id = item.value
WHERE c.run_id = {PUBLISHED};

CREATE VIEW concept_advertisers AS
SELECT c.concept_id, a.name AS advertiser
FROM concept c CROSS JOIN {{each}}(c.advertiser_ids) {{as_item}}
JOIN advertiser a ON a.id = item.value
WHERE c.run_id = {PUBLISHED};

CREATE VIEW rules AS
SELECT rule_id, antecedent, consequent, support,
    CAST(support AS {{real}}) / antecedent_support AS confidence, lift,
    support = antecedent_support AS is_exact, is_reduced AS in_reduced_basis
FROM rule WHERE run_id = {PUBLISHED};

CREATE VIEW sectors AS
SELECT sector_id, name, advertiser_count, term_count, density
FROM sector WHERE run_id = {PUBLISHED};

CREATE VIEW sector_terms AS
SELECT m.sector_id, t.name AS term, m.buyers
FROM sector_term m JOIN term t ON t.id = m.term_id WHERE m.run_id = {PUBLISHED};

CREATE VIEW sector_advertisers AS
SELECT m.sector_id, a.name AS advertiser
FROM sector_advertiser m JOIN advertiser a ON a.id = m.advertiser_id WHERE m.run_id = {PUBLISHED};

CREATE VIEW sector_gaps AS
SELECT a.name AS advertiser, s.sector_id, s.name AS sector, t.name AS term, m.buyers,
    CAST(m.buyers AS {{real}}) / s.advertiser_count AS share
-- CROSS JOIN fixes the order on SQLite, which would start from every sector's terms.
FROM advertiser a CROSS JOIN sector_advertiser j CROSS JOIN sector s CROSS JOIN sector_term m
JOIN term t ON t.id = m.term_id
WHERE j.run_id = {PUBLISHED} AND j.advertiser_id = a.id
    AND s.run_id = j.run_id AND s.sector_id = j.sector_id
    AND m.run_id = j.run_id AND m.sector_id = j.sector_id
    AND NOT EXISTS (SELECT 1 FROM purchase WHERE advertiser_id = a.id AND term_id = t.id);

CREATE VIEW term_stems AS
SELECT t.name AS term, s.stem
FROM term_stem s JOIN term t ON t.id = s.term_id WHERE s.run_id = {PUBLISHED};

CREATE VIEW metarules AS
SELECT m.metarule_id, m.kind, t.name AS antecedent,
    (
        SELECT {{list_of}}(member.name)
        FROM term_group g CROSS JOIN {{each}}(g.term_ids) {{as_item}}
        JOIN term member ON member.id = item.value
        WHERE g.run_id = m.run_id AND g.group_id = m.group_id AND member.id <> m.term_id
    ) AS consequent,
    m.support, CAST(m.support AS {{real}}) / nullif(m.antecedent_support, 0) AS confidence,
    m.via
FROM metarule m JOIN term t ON t.id = m.term_id WHERE m.run_id = {PUBLISHED};
"""


def upgrade() -> None:
    ranked = RANKED[op.get_bind().dialect.name]
    execute(RUNS + INPUTS + RECOMMENDATIONS + MINING, ranked=ranked)
