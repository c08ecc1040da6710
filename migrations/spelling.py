"""Lets a migration state its SQL once for both databases. Released spellings never change."""

from alembic import op

# name: (PostgreSQL, SQLite)
_SPELLINGS = {
    # Never reused, so that a stored result cannot come to point at another name.
    "id": ("integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY", "integer PRIMARY KEY AUTOINCREMENT"),
    # Byte order: fast, and the same on both databases.
    "name": ('text COLLATE "C"', "text"),
    "time": ("timestamptz", "text"),
    "real": ("double precision", "real"),
    "json": ("jsonb", "text"),
    "ordered_json": ("json", "text"),
    "bytes": ("bytea", "blob"),
    "ids": ("integer[]", "text"),
    "texts": ("text[]", "text"),
    "unlogged": ("UNLOGGED", ""),
    "clustered": ("", "WITHOUT ROWID"),
    "each": ("unnest", "json_each"),
    "as_item": ("AS item(value)", "AS item"),
    "list_of": ("array_agg", "json_group_array"),
}


def execute(script: str, **parts: str) -> None:
    """Run statements that end in `;` and a line break, with `{name}` spelt for this database."""
    is_sqlite = op.get_bind().dialect.name == "sqlite"
    spelt = script.format(**{name: pair[is_sqlite] for name, pair in _SPELLINGS.items()}, **parts)
    for statement in filter(str.strip, spelt.split(";\n")):
        op.execute(statement)
