"""Tables for runs, keyword inputs and keyword results. They are private; users read the views.

Bulk tables have no foreign keys: checking each row would take longer than writing it.
"""

from alembic import op

from recommender_migrations.spelling import execute

revision = "0001"
down_revision = None

RUNS = """
-- Changing inputs raises `revision`, and locking the row makes writers take turns.
CREATE TABLE kind (
    name text PRIMARY KEY,
    revision bigint NOT NULL DEFAULT 0,
    stale_since {time},
    published_run_id integer,
    previous_run_id integer
);
INSERT INTO kind (name) VALUES ('keywords'), ('websites');

CREATE TABLE run (
    id {id},
    kind text NOT NULL,
    state text NOT NULL CHECK (state IN ('queued', 'running', 'succeeded', 'failed', 'cancelled')),
    origin text NOT NULL CHECK (origin IN ('inline', 'queue', 'schedule', 'new data')),
    settings {json} NOT NULL,
    revision bigint,
    attempts integer NOT NULL DEFAULT 0,
    joins integer NOT NULL DEFAULT 0,
    is_shared boolean NOT NULL DEFAULT false,
    has_rows boolean NOT NULL DEFAULT false,
    requested_at {time} NOT NULL,
    started_at {time},
    heartbeat_at {time},
    finished_at {time},
    stage text,
    step text,
    progress {real},
    stage_seconds {ordered_json} NOT NULL DEFAULT '{{}}',
    counts {json} NOT NULL DEFAULT '{{}}',
    thresholds {json} NOT NULL DEFAULT '{{}}',
    notes {json} NOT NULL DEFAULT '[]',
    error text
);
-- One run of a kind at a time, so an older snapshot cannot be published over a newer one.
CREATE UNIQUE INDEX run_one_running ON run (kind) WHERE state = 'running';

-- The model that ranks new baskets.
CREATE TABLE artifact (
    run_id integer NOT NULL,
    name text NOT NULL,
    part integer NOT NULL,
    data {bytes} NOT NULL,
    PRIMARY KEY (run_id, name, part)
);
-- The snapshot of a shared run, and the results that its workers pass to each other.
CREATE {unlogged} TABLE scratch (
    run_id integer NOT NULL,
    name text NOT NULL,
    part integer NOT NULL,
    data {bytes} NOT NULL,
    PRIMARY KEY (run_id, name, part)
);
CREATE TABLE schedule (kind text PRIMARY KEY, checked_at {time} NOT NULL);
CREATE TABLE service (
    role text NOT NULL,
    host text NOT NULL,
    pid integer NOT NULL,
    seen_at {time} NOT NULL,
    PRIMARY KEY (role, host, pid)
);
CREATE TABLE evaluation (
    subject text PRIMARY KEY,
    evaluated_at {time} NOT NULL,
    result {json} NOT NULL
);
"""

INPUTS = """
CREATE TABLE advertiser (
    id {id},
    name {name} NOT NULL UNIQUE,
    term_count integer NOT NULL DEFAULT 0
);
CREATE TABLE term (
    id {id},
    name {name} NOT NULL UNIQUE,
    is_idea boolean NOT NULL DEFAULT false,
    volume bigint,
    cpc {real}
);
CREATE TABLE purchase (
    advertiser_id integer NOT NULL,
    term_id integer NOT NULL,
    campaign text,
    ad_group text,
    PRIMARY KEY (advertiser_id, term_id)
) {clustered};
CREATE INDEX purchase_buyers ON purchase (term_id);

-- Negative keywords, dismissals and blocked words. Advertiser 0 stands for everyone.
CREATE TABLE block (
    advertiser_id integer NOT NULL,
    kind text NOT NULL CHECK (kind IN ('negative', 'dismissed', 'blocked')),
    term {name} NOT NULL,
    match_type text NOT NULL CHECK (match_type IN ('exact', 'phrase', 'broad')),
    PRIMARY KEY (advertiser_id, kind, term, match_type)
) {clustered};
CREATE TABLE ontology_node (
    ontology {name} NOT NULL,
    position integer NOT NULL,
    node_id {name} NOT NULL,
    parent_id {name},
    name {name} NOT NULL,
    is_keyword boolean NOT NULL,
    PRIMARY KEY (ontology, position)
);
"""

RESULTS = """
-- `is_blocked` is the only cell of a run that changes after it is published.
-- A reason is the support, the lead, the wording of the term's quorum if it has one, and the term.
CREATE TABLE recommendation (
    run_id integer NOT NULL,
    advertiser_id integer NOT NULL,
    position integer NOT NULL,
    term_id integer NOT NULL,
    score {real} NOT NULL,
    support integer,
    antecedent_support integer,
    quorum integer,
    is_variant boolean NOT NULL,
    is_blocked boolean NOT NULL,
    source text NOT NULL,
    lead text NOT NULL,
    antecedent_ids {ids},
    PRIMARY KEY (run_id, advertiser_id, position)
) {clustered};
-- All of a term's quorum rules share one long antecedent, which is stored here once.
CREATE TABLE quorum (
    run_id integer NOT NULL,
    term_id integer NOT NULL,
    antecedent_ids {ids} NOT NULL,
    wording text NOT NULL,
    PRIMARY KEY (run_id, term_id)
);
CREATE TABLE concept (
    run_id integer NOT NULL,
    concept_id integer NOT NULL,
    advertiser_count integer NOT NULL,
    term_count integer NOT NULL,
    advertiser_ids {ids} NOT NULL,
    term_ids {ids} NOT NULL,
    PRIMARY KEY (run_id, concept_id)
);
-- Texts rather than ids, so that filtering by a term is one scan.
CREATE TABLE rule (
    run_id integer NOT NULL,
    rule_id integer NOT NULL,
    support integer NOT NULL,
    antecedent_support integer NOT NULL,
    lift {real} NOT NULL,
    is_reduced boolean NOT NULL,
    antecedent {texts} NOT NULL,
    consequent {texts} NOT NULL,
    PRIMARY KEY (run_id, rule_id)
);
CREATE TABLE sector (
    run_id integer NOT NULL,
    sector_id integer NOT NULL,
    name text NOT NULL,
    advertiser_count integer NOT NULL,
    term_count integer NOT NULL,
    density {real} NOT NULL,
    PRIMARY KEY (run_id, sector_id)
);
CREATE TABLE sector_term (
    run_id integer NOT NULL,
    sector_id integer NOT NULL,
    term_id integer NOT NULL,
    buyers integer NOT NULL,
    PRIMARY KEY (run_id, sector_id, term_id)
) {clustered};
CREATE TABLE sector_advertiser (
    run_id integer NOT NULL,
    advertiser_id integer NOT NULL,
    sector_id integer NOT NULL,
    PRIMARY KEY (run_id, advertiser_id, sector_id)
) {clustered};
CREATE TABLE term_stem (
    run_id integer NOT NULL,
    term_id integer NOT NULL,
    stem {name} NOT NULL,
    PRIMARY KEY (run_id, term_id, stem)
) {clustered};
-- The consequent is the group without the antecedent, so a common stem is stored once.
CREATE TABLE metarule (
    run_id integer NOT NULL,
    term_id integer NOT NULL,
    metarule_id integer NOT NULL,
    group_id integer,
    support integer NOT NULL,
    antecedent_support integer NOT NULL,
    kind text NOT NULL,
    via text,
    PRIMARY KEY (run_id, term_id, metarule_id)
) {clustered};
CREATE TABLE term_group (
    run_id integer NOT NULL,
    group_id integer NOT NULL,
    term_ids {ids} NOT NULL,
    PRIMARY KEY (run_id, group_id)
);
"""


def upgrade() -> None:
    execute(RUNS + INPUTS + RESULTS)
    if op.get_bind().dialect.name == "postgresql":
        # Compressing arrays takes ten times as long as writing them.
        for table in ("artifact", "scratch"):
            execute(f"ALTER TABLE {table} ALTER data SET STORAGE EXTERNAL")
