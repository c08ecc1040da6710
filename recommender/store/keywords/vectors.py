"""The sentence vectors that have been computed. A text is known by its hash and never stored."""

from collections.abc import Mapping, Sequence

from sqlalchemy import column, table
lazy from sqlalchemy.dialects import postgresql, sqlite

from recommender.store.database import Database
from recommender.store.dialects import SQLite

_TABLE = table("text_vector", column("text_hash"), column("vector"))


def read(database: Database, hashes: Sequence[int]) -> dict[int, bytes]:
    is_sqlite = isinstance(database.dialect, SQLite)
    listed = "json_each(:hashes)" if is_sqlite else "json_array_elements_text(:hashes)"
    rows = database.rows(
        f"""SELECT text_hash, vector FROM text_vector
        WHERE text_hash IN (SELECT CAST(value AS bigint) FROM {listed})""",
        hashes=tuple(hashes),
    )
    return {text_hash: bytes(vector) for text_hash, vector in rows}


def add(database: Database, vectors: Mapping[int, bytes]) -> None:
    insert = sqlite.insert if isinstance(database.dialect, SQLite) else postgresql.insert
    rows = [{"text_hash": key, "vector": vectors[key]} for key in sorted(vectors)]
    with database.write() as transaction:
        transaction.connection.execute(insert(_TABLE).on_conflict_do_nothing(), rows)
