"""Records to standard output; messages to standard error."""

import csv
import json
import sys
from collections.abc import Iterable, Sequence
from dataclasses import asdict, fields, is_dataclass
from datetime import datetime
from enum import StrEnum
from typing import Any

from recommender.cli.progress import bar
from recommender.cli.tables import printable, show_table
from recommender.terms import FORMULA_SIGNS


class Format(StrEnum):
    table = "table"
    csv = "csv"
    json = "json"


def say(message: str, *, is_data: bool = False) -> None:
    bar.clear()
    lines = "\n".join(map(printable, message.split("\n")))
    print(lines, file=sys.stdout if is_data else sys.stderr, flush=True)


def _plain(value: Any) -> Any:
    """What JSON makes of records and times."""
    return (
        asdict(value) if is_dataclass(value) and not isinstance(value, type) else value.isoformat()
    )


def show(record: type, items: Iterable[Any], format: Format, columns: Sequence[str] = ()) -> int:
    """Print records, and return how many. `columns` narrows the table, never CSV or JSON."""
    bar.clear()
    names = [field.name for field in fields(record)]
    if format is Format.table:
        names = list(columns or names)
        return show_table(names, [[getattr(item, name) for name in names] for item in items])
    count = 0
    writer = csv.writer(sys.stdout, lineterminator="\n")
    if format is Format.csv:
        writer.writerow(names)
    for count, item in enumerate(items, 1):
        if format is Format.csv:
            writer.writerow([_csv_cell(getattr(item, name)) for name in names])
        else:
            cells = {name: getattr(item, name) for name in names}
            print("[" if count == 1 else ",", _json(cells), sep="\n", end="")
    if format is Format.json:
        print("\n]" if count else "[]")
    sys.stdout.flush()  # while a closed pipe can still be handled
    return count


def _json(value: Any) -> str:
    return json.dumps(value, default=_plain, ensure_ascii=False)


def show_json(value: Any) -> None:
    say(_json(value), is_data=True)


def show_one(item: Any, text: str, format: Format) -> None:
    """One record, for which `text` takes the place of a table."""
    if format is Format.table:
        say(text, is_data=True)
    elif format is Format.json:
        show_json(item)
    else:
        show(type(item), [item], format)


def _csv_cell(value: Any) -> Any:
    if isinstance(value, str):
        return f"'{value}" if value.startswith(FORMULA_SIGNS) else value
    if isinstance(value, bool | tuple | dict) or is_dataclass(value):
        return _json(value)
    return value.isoformat() if isinstance(value, datetime) else value
