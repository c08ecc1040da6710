import os
import sys
from contextlib import closing
from dataclasses import dataclass

import pytest
from hypothesis import settings

from recommender import Client
from recommender.cli.main import main
from recommender.cli.progress import bar
from recommender.store import schema
from recommender.store.database import Database
from tests.servers import Postgres

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=50)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def _no_outside_settings(monkeypatch, tmp_path):
    for name in list(os.environ):
        if name.startswith("RECOMMENDER_"):
            monkeypatch.delenv(name)
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def postgres():
    with Postgres() as server:
        yield server


def _migrated(url):
    with closing(Database(url)) as database:
        schema.migrate(database)
    return url


@pytest.fixture(scope="session")
def sqlite_template(tmp_path_factory):
    path = tmp_path_factory.mktemp("template") / "template.db"
    _migrated(f"sqlite:///{path}")
    return path


@pytest.fixture(scope="session")
def postgresql_template(postgres):
    return _migrated(postgres.new_database()).rpartition("/")[2]


@pytest.fixture(params=["sqlite", "postgresql"])
def database_url(request, tmp_path, monkeypatch):
    """An empty database of each kind, which the settings point to.

    For a test with a `client` it has its schema, as copying that is far quicker than migrating.
    """
    templates = []
    if "client" in request.fixturenames and not request.node.get_closest_marker("without_schema"):
        templates.append(request.getfixturevalue(f"{request.param}_template"))
    if request.param == "sqlite":
        url = f"sqlite:///{tmp_path}/test.db"
        for template in templates:
            template.copy(tmp_path / "test.db")
    else:
        server = request.getfixturevalue("postgres")
        url = server.new_database(*templates)
        drop = f"DROP DATABASE {url.rpartition('/')[2]} WITH (FORCE)"
        request.addfinalizer(lambda: server.execute(drop))
    monkeypatch.setenv("RECOMMENDER_DATABASE_URL", url)
    return url


@pytest.fixture
def client(database_url):
    with Client() as opened:
        yield opened


@pytest.fixture
def sql(database_url):
    """Rows of a query, as tuples."""
    with closing(Database(database_url)) as database:
        yield lambda query, **values: [tuple(row) for row in database.rows(query, **values)]


@dataclass
class Outcome:
    status: int
    out: str
    err: str


@pytest.fixture
def cli(capsys, monkeypatch):
    """Runs the command in this process, and checks its exit status."""

    def run(*arguments, status=0):
        monkeypatch.setattr(sys, "argv", ["recommender", *map(str, arguments)])
        bar.clear()
        capsys.readouterr()
        with pytest.raises(SystemExit) as stop:
            main()
        outcome = Outcome(stop.value.code or 0, *capsys.readouterr())
        assert outcome.status == status, outcome.err
        return outcome

    return run
