"""Records to standard output; messages and progress to standard error."""

from __future__ import annotations

import csv
import json
import sys
import threading
import time
from collections.abc import Iterable, Sequence
from dataclasses import asdict, fields, is_dataclass
from datetime import datetime
from enum import StrEnum
from typing import TYPE_CHECKING, Any, Literal

from recommender.terms import clean_text

if TYPE_CHECKING:
    from rich.progress import Progress

# Rich wraps cells to the terminal's width, but takes a millisecond a row.
_MOST_WRAPPED_ROWS = 500
_ITEMS_IN_A_CELL = 8
_LONGEST_WHOLE_WORD = 16


class Format(StrEnum):
    table = "table"
    csv = "csv"
    json = "json"


class _Bar:
    """One progress bar on a terminal; elsewhere a line for each step that takes a while."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._live: Progress | None = None
        self._spoke_at: float | None = None

    def update(self, step: str, done: int, total: int) -> None:
        step = step[:1].upper() + step[1:]
        with self._lock:
            if sys.stderr.isatty():
                live = self._live or self._start()
                (task,) = live.tasks
                task.total = total or None  # `update` takes None to mean no change
                live.update(task.id, description=step, completed=done)
            elif self._spoke_at is None:  # quick work says nothing, however late it starts
                self._spoke_at = time.monotonic()
            elif time.monotonic() - self._spoke_at > 5:
                self._spoke_at = time.monotonic()
                print(f"{step}: {done / total:.0%}" if total else f"{step}...", file=sys.stderr)

    def _start(self) -> Progress:
        from rich import progress
        from rich.console import Console

        self._live = progress.Progress(
            progress.TextColumn("{task.description}", markup=False),
            progress.BarColumn(),
            progress.TaskProgressColumn(),
            console=Console(stderr=True),
            transient=True,
            redirect_stdout=False,
        )
        self._live.add_task("")
        self._live.start()
        return self._live

    def clear(self) -> None:
        with self._lock:
            if self._live:
                self._live.stop()
            self._live = self._spoke_at = None


bar = _Bar()


def _printable(line: str) -> str:
    """Control characters would be commands to the terminal."""
    return line if line.isprintable() else clean_text(line)


def say(message: str, *, is_data: bool = False) -> None:
    bar.clear()
    lines = "\n".join(map(_printable, message.split("\n")))
    print(lines, file=sys.stdout if is_data else sys.stderr, flush=True)


def plain(value: Any) -> Any:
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
    return json.dumps(value, default=plain, ensure_ascii=False)


def show_json(value: Any) -> None:
    say(_json(value), is_data=True)


def _csv_cell(value: Any) -> Any:
    if isinstance(value, str):
        # A spreadsheet would run this as a formula.
        return f"'{value}" if value.startswith(("=", "+", "-", "@")) else value
    if isinstance(value, bool | tuple | dict) or is_dataclass(value):
        return _json(value)
    return value.isoformat() if isinstance(value, datetime) else value


def text_of(value: Any) -> str:
    match value:
        case None:
            return ""
        case bool():
            return "yes" if value else "no"
        case float():
            return (
                f"{value:,.0f}"
                if abs(value) >= 1000
                else f"{value:.3f}"
                if abs(value) >= 0.001 or not value
                else f"{value:.1e}"
            )
        case datetime():
            return f"{value:%Y-%m-%d %H:%M:%S} UTC"
        case dict():
            return ", ".join(f"{key} {text_of(item)}" for key, item in value.items())
        case tuple() | list():
            more = len(value) - _ITEMS_IN_A_CELL
            shown = ", ".join(map(text_of, value[:_ITEMS_IN_A_CELL]))
            return f"{shown} and {more:,} more" if more > 0 else shown
    return _printable(str(value))


def show_table(names: list[str], rows: list[list[Any]]) -> int:
    """Columns that are empty throughout are left out."""
    bar.clear()
    kept = [i for i in range(len(names)) if any(row[i] not in (None, (), {}) for row in rows)]
    header = [names[i].replace("_", " ") for i in kept]
    is_number = [all(type(row[i]) in (int, float, type(None)) for row in rows) for i in kept]
    cells = [[text_of(row[i]) for i in kept] for row in rows]
    if sys.stdout.isatty() and 0 < len(rows) <= _MOST_WRAPPED_ROWS:
        _wrapped(header, is_number, cells)
    elif rows:
        widths = [max(map(len, column)) for column in zip(header, *cells, strict=True)]
        for row in (header, *cells):
            padded = zip(row, widths, is_number, strict=True)
            print("  ".join(c.rjust(w) if right else c.ljust(w) for c, w, right in padded).rstrip())
    sys.stdout.flush()
    return len(rows)


def _wrapped(header: list[str], is_number: list[bool], cells: list[list[str]]) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table

    console = Console(markup=False, emoji=False, highlight=False)
    columns = list(zip(header, *cells, strict=True))
    for gap in (2, 1):
        if widths := _fitted(columns, console.width - gap * (len(header) - 1)):
            padding = (0, gap - 1, 0, 0)  # the box draws the other space
            table = Table(box=box.SIMPLE_HEAD, padding=padding, pad_edge=False, show_edge=False)
            for name, right, width in zip(header, is_number, widths, strict=True):
                justify: Literal["right", "left"] = "right" if right else "left"
                table.add_column(name, justify=justify, overflow="fold", width=width)
            for row in cells:
                table.add_row(*row)
            break
    else:  # too many columns for this terminal: a block for each row
        table = Table.grid(padding=(0, 2))
        table.add_column(style="bold", no_wrap=True)
        table.add_column(overflow="fold")
        for row in cells:
            for name, cell in zip(header, row, strict=True):
                if cell:
                    table.add_row(name, cell)
            table.add_row()
    console.print(table)


def _fitted(columns: Sequence[Sequence[str]], room: int) -> list[int] | None:
    """Column widths that break no word or number, or None if there is no room for that."""
    from rich.cells import cell_len

    widths = [max(map(cell_len, column)) for column in columns]
    words = (" ".join(column).split() for column in columns)
    least = [min(max(map(cell_len, each)), _LONGEST_WHOLE_WORD) for each in words]
    if sum(least) > room:
        return None
    for _ in range(sum(widths) - room):
        shrinkable = (i for i, width in enumerate(widths) if width > least[i])
        widths[max(shrinkable, key=widths.__getitem__)] -= 1
    return widths
