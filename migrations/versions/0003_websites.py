"""Events, sites, the results of a websites run, and the public views of them."""

from alembic import op

from recommender_migrations.spelling import execute

revision = "0003"
down_revision = "0002"

PUBLISHED = "(SELECT published_run_id FROM kind WHERE name = 'websites')"

INPUTS = """
-- The only place that holds a visitor's id, so that deleting the row removes it from every view.
CREATE TABLE visitor (id {id}, name {name} NOT NULL UNIQUE);
CREATE TABLE campaign (id {id}, name {name} NOT NULL UNIQUE);
CREATE TABLE site (
    id {id},
    name {name} NOT NULL UNIQUE,
    title text,
    topic {name},
    impressions bigint,
    clicks bigint,
    revenue {real}
);
-- No unique key: a log without times or ids may rightly hold the same row twice.
CREATE TABLE event (
    visitor_id integer NOT NULL,
    site_id integer NOT NULL,
    microsecond bigint,
    impressions bigint NOT NULL,
    clicks bigint NOT NULL,
    revenue {real} NOT NULL,
    campaign_id integer,
    session text,
    event_id text
);
CREATE INDEX event_visitor ON event (visitor_id);
"""

RESULTS = """
CREATE TABLE site_cluster (
    run_id integer NOT NULL,
    site_id integer NOT NULL,
    cluster integer,
    links integer NOT NULL,
    probability {real},
    events bigint NOT NULL,
    impressions bigint NOT NULL,
    clicks bigint,
    revenue {real},
    PRIMARY KEY (run_id, site_id)
) {clustered};
CREATE INDEX site_cluster_members ON site_cluster (run_id, cluster);
CREATE TABLE site_membership (
    run_id integer NOT NULL,
    site_id integer NOT NULL,
    cluster integer NOT NULL,
    probability {real} NOT NULL,
    PRIMARY KEY (run_id, site_id, cluster)
) {clustered};
CREATE TABLE site_point (
    run_id integer NOT NULL,
    site_id integer NOT NULL,
    coordinates {ordered_json} NOT NULL,
    PRIMARY KEY (run_id, site_id)
);
CREATE TABLE site_neighbour (
    run_id integer NOT NULL,
    site_id integer NOT NULL,
    position integer NOT NULL,
    neighbour_id integer NOT NULL,
    similarity {real} NOT NULL,
    PRIMARY KEY (run_id, site_id, position)
) {clustered};
CREATE TABLE cluster_profile (
    run_id integer NOT NULL,
    cluster integer NOT NULL,
    site_count integer NOT NULL,
    events bigint NOT NULL,
    impressions bigint NOT NULL,
    clicks bigint,
    revenue {real},
    top_sites {texts} NOT NULL,
    topics {texts} NOT NULL,
    starts_at {real} NOT NULL,
    ends_at {real} NOT NULL,
    PRIMARY KEY (run_id, cluster)
);
CREATE TABLE cluster_topic (
    run_id integer NOT NULL,
    cluster integer NOT NULL,
    topic {name} NOT NULL,
    site_count integer NOT NULL,
    share {real} NOT NULL,
    lift {real} NOT NULL,
    PRIMARY KEY (run_id, cluster, topic)
);
CREATE TABLE cluster_block (
    run_id integer NOT NULL,
    cluster integer NOT NULL,
    other_cluster integer NOT NULL,
    density {real} NOT NULL,
    PRIMARY KEY (run_id, cluster, other_cluster)
) {clustered};
CREATE TABLE cluster_model (
    run_id integer NOT NULL,
    clusters integer NOT NULL,
    model text NOT NULL,
    criterion text NOT NULL,
    score {real},
    is_chosen boolean NOT NULL
);
CREATE TABLE scree_value (
    run_id integer NOT NULL,
    dimension integer NOT NULL,
    magnitude {real} NOT NULL,
    is_used boolean NOT NULL,
    PRIMARY KEY (run_id, dimension)
);
CREATE TABLE adjacency_cell (
    run_id integer NOT NULL,
    row_bin integer NOT NULL,
    column_bin integer NOT NULL,
    density {real} NOT NULL,
    PRIMARY KEY (run_id, row_bin, column_bin)
) {clustered};
CREATE TABLE ignored_visitor (
    run_id integer NOT NULL,
    visitor_id integer NOT NULL,
    kind text NOT NULL,
    events bigint NOT NULL,
    site_count integer NOT NULL,
    PRIMARY KEY (run_id, visitor_id)
);
CREATE TABLE campaign_site (
    run_id integer NOT NULL,
    campaign_id integer NOT NULL,
    site_id integer NOT NULL,
    PRIMARY KEY (run_id, campaign_id, site_id)
) {clustered};
CREATE TABLE campaign_cluster (
    run_id integer NOT NULL,
    campaign_id integer NOT NULL,
    cluster integer NOT NULL,
    position integer NOT NULL,
    site_count integer NOT NULL,
    impressions bigint NOT NULL,
    clicks bigint,
    revenue {real},
    lift {real} NOT NULL,
    measure text NOT NULL,
    PRIMARY KEY (run_id, campaign_id, cluster)
);
"""

EVENT_TIME = {
    "postgresql": "timestamptz 'epoch' + e.microsecond * interval '1 microsecond'",
    "sqlite": """datetime(e.microsecond / 1000000, 'unixepoch')
        || printf('.%06d+00:00', e.microsecond % 1000000)""",
}
METRICS = """r.impressions, r.clicks, r.revenue,
    CAST(r.clicks AS {real}) / nullif(r.impressions, 0) AS click_rate,
    1000 * r.revenue / nullif(r.impressions, 0) AS revenue_per_thousand"""

INPUT_VIEWS = """
CREATE VIEW events AS
SELECT v.name AS visitor, s.name AS site, EVENT_TIME AS time, e.session, c.name AS campaign,
    e.event_id, e.impressions, e.clicks, e.revenue
FROM event e JOIN visitor v ON v.id = e.visitor_id JOIN site s ON s.id = e.site_id
LEFT JOIN campaign c ON c.id = e.campaign_id;

CREATE VIEW sites AS SELECT name AS site, title, topic, impressions, clicks, revenue FROM site;

CREATE VIEW campaigns AS SELECT name AS campaign FROM campaign;
"""

CLUSTER_VIEWS = f"""
CREATE VIEW website_clusters AS
SELECT s.name AS site, r.cluster, r.probability, s.title, s.topic, r.links, r.events, {METRICS}
FROM site_cluster r JOIN site s ON s.id = r.site_id WHERE r.run_id = {PUBLISHED};

CREATE VIEW website_profiles AS
SELECT r.cluster, r.site_count, r.events, {METRICS}, r.topics, r.top_sites
FROM cluster_profile r WHERE r.run_id = {PUBLISHED};

CREATE VIEW website_topics AS
SELECT cluster, topic, site_count, share, lift FROM cluster_topic WHERE run_id = {PUBLISHED};

CREATE VIEW similar_sites AS
SELECT s.name AS site, n.position AS rank, other.name AS similar_site, n.similarity, r.cluster,
    other.title, other.topic
FROM site s
JOIN site_neighbour n ON n.site_id = s.id
JOIN site other ON other.id = n.neighbour_id
JOIN site_cluster r ON r.run_id = n.run_id AND r.site_id = n.neighbour_id
WHERE n.run_id = {PUBLISHED};

CREATE VIEW campaign_clusters AS
SELECT c.name AS campaign, r.position AS rank, r.cluster, r.site_count, {METRICS}, r.lift, r.measure
FROM campaign c JOIN campaign_cluster r ON r.campaign_id = c.id WHERE r.run_id = {PUBLISHED};

CREATE VIEW placements AS
SELECT c.name AS campaign,
    row_number() OVER (PARTITION BY c.name ORDER BY best.position, r.events DESC, s.name) AS rank,
    s.name AS site, r.cluster, best.lift, best.measure, s.title, s.topic, r.events, {METRICS}
FROM campaign c
JOIN campaign_cluster best ON best.campaign_id = c.id
JOIN site_cluster r ON r.run_id = best.run_id AND r.cluster = best.cluster
JOIN site s ON s.id = r.site_id
WHERE best.run_id = {PUBLISHED} AND best.lift >= 1 AND NOT EXISTS (
    SELECT 1 FROM campaign_site used
    WHERE used.run_id = r.run_id AND used.campaign_id = c.id AND used.site_id = r.site_id
);

CREATE VIEW ignored_visitors AS
SELECT v.name AS visitor, r.kind, r.events, r.site_count
FROM ignored_visitor r JOIN visitor v ON v.id = r.visitor_id WHERE r.run_id = {PUBLISHED};
"""

MODEL_VIEWS = f"""
CREATE VIEW website_memberships AS
SELECT s.name AS site, r.cluster, r.probability
FROM site_membership r JOIN site s ON s.id = r.site_id WHERE r.run_id = {PUBLISHED};

CREATE VIEW website_embedding AS
SELECT s.name AS site, r.cluster, p.coordinates
FROM site_point p JOIN site s ON s.id = p.site_id
JOIN site_cluster r ON r.run_id = p.run_id AND r.site_id = p.site_id
WHERE p.run_id = {PUBLISHED};

CREATE VIEW website_scree AS
SELECT dimension, magnitude, is_used FROM scree_value WHERE run_id = {PUBLISHED};

CREATE VIEW website_models AS
SELECT clusters, model, criterion, score, is_chosen FROM cluster_model WHERE run_id = {PUBLISHED};

-- This view and the next leave out the cells whose density is 0.
CREATE VIEW website_blocks AS
SELECT cluster, other_cluster, density FROM cluster_block WHERE run_id = {PUBLISHED};

CREATE VIEW website_adjacency AS
SELECT row_bin, column_bin, density FROM adjacency_cell WHERE run_id = {PUBLISHED};

-- Where each cluster lies along either axis of `website_adjacency`, whose bins count from 0.
CREATE VIEW website_adjacency_bands AS
SELECT cluster, starts_at, ends_at FROM cluster_profile WHERE run_id = {PUBLISHED};
"""


def upgrade() -> None:
    input_views = INPUT_VIEWS.replace("EVENT_TIME", EVENT_TIME[op.get_bind().dialect.name])
    execute(INPUTS + RESULTS + input_views + CLUSTER_VIEWS + MODEL_VIEWS)
