"""The one reader: a source's tables, as batches of text columns named by their roles."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property
from typing import NoReturn

import polars as pl

from recommender.errors import InputError
from recommender.readers.formats.sheets import (
    BATCH_ROWS,
    CHUNK_ROWS,
    DOMAIN,
    ROW,
    Sheet,
    heading_key,
)
from recommender.readers.formats.sources import Input, Progress, open_sheets
from recommender.readers.headers import (
    Match,
    Request,
    by_position,
    is_list,
    missing_columns,
    no_such_column,
    recognise,
)
from recommender.readers.languages import english_label, false_friends
from recommender.readers.layouts import KINDS
from recommender.readers.layouts.layout import JOINED, Layout
from recommender.readers.layouts.ontologies import PATH_LIST
from recommender.readers.layouts.plain import BASKETS
from recommender.readers.limits import MAX_CELL
from recommender.readers.match_types import column_of_match_types
from recommender.readers.periods import stated_period
from recommender.readers.summary import FileSummary

# Google writes ` --` for an empty cell, and Microsoft and web servers write `-`.
_EMPTY = ["", "-", "--"]
# A keyword may be `null`, but in a log without typed cells it is how a database wrote nothing.
_EMPTY_IN_LOGS = [*_EMPTY, "NULL", "null", "\\N", "(not set)"]


@dataclass
class Table:
    """A sheet whose layout is known. Readers add what the user should know to `notes`."""

    sheet: Sheet
    match: Match
    request: Request
    notes: list[str]
    on_batch: Callable[[], None]

    @property
    def layout(self) -> Layout:
        return self.match.layout

    @property
    def period(self) -> tuple[date, date] | None:
        """The first and last day that the title states. None for `All time`, or with no title."""
        return stated_period(self.match.title)

    @cached_property
    def headings(self) -> dict[str, str]:
        """The header's cells by their keys."""
        return {heading_key(cell): cell.strip() for cell in reversed(self.match.header.cells)}

    @cached_property
    def columns(self) -> dict[str, list[str]]:
        """The keys of the columns that fill each role that the header has."""
        found = {}
        for role in KINDS[self.request.kind].roles:
            keys = [key for key in self._keys(role) if key in self.headings]
            if keys:
                found[role] = keys if role in self.layout.merged else keys[:1]
        if self.layout.domain_columns and self.request.kind == "purchases":
            found |= {key: [key] for key in self.headings if DOMAIN.fullmatch(key)}
        if self.request.kind == "purchases" and "match_type" not in found:
            header, taken = self.match.header, {key for keys in found.values() for key in keys}
            below = self.sheet.previews[header.separator][header.row :]
            if key := column_of_match_types(header.cells, below, taken):
                found["match_type"] = [key]
                self.note(f"The column {self.headings[key]!r} was read as the match type.")
        return found

    def _keys(self, role: str) -> tuple[str, ...]:
        keys = self.request.headings(self.layout, role)
        if role in self.request.columns:
            return keys
        return tuple(key for key in keys if key not in self._false_friends)

    @cached_property
    def _false_friends(self) -> frozenset[str]:
        return false_friends(self.headings)

    def note(self, text: str) -> None:
        if text not in self.notes:
            self.notes.append(text)

    def fail(self, row: int, cause: str) -> NoReturn:
        raise InputError(f"{self.sheet.name}, row {row}: {cause}")

    def refuse(self, frame: pl.DataFrame, bad: pl.Series, role: str, cause: str) -> None:
        """Fail on the first bad row, if there is one, showing its cell."""
        if bad.any():
            index = bad.arg_true()[0]
            heading = self.headings[self.columns[role][0]] if role in self.columns else role
            text = frame[role][index] or ""
            shown = repr(text[:60]) + "..." * (len(text) > 60)
            self.fail(frame[ROW][index], f"{shown} in column {heading!r} {cause}")

    def batches(self) -> Iterator[pl.DataFrame]:
        """ROW and the roles that are present, trimmed, with empty cells as nulls."""
        columns = dict(self.columns)
        if self.sheet.form == "named":  # A dict further down may bring a new key.
            columns = {
                role: list(self._keys(role)) for role in KINDS[self.request.kind].roles
            } | columns
        waiting, height = [], 0
        extra = set(columns) - set(KINDS[self.request.kind].roles)
        header = replace(self.match.header, loose={key for name in extra for key in columns[name]})
        if self.request.kind == "purchases" and len(header.cells) == 1:
            header = replace(header, keeps_quotes=self.layout is not BASKETS)
        for frame in self.sheet.read(header, {k for v in columns.values() for k in v}):
            waiting.append(frame)
            height += frame.height
            if height >= BATCH_ROWS:
                yield self._by_role(waiting, columns)
                waiting, height = [], 0
        if height:
            yield self._by_role(waiting, columns)

    def whole(self) -> pl.DataFrame:
        empty = pl.DataFrame(schema={ROW: pl.Int64} | dict.fromkeys(self.columns, pl.String))
        return pl.concat(list(self.batches()) or [empty], how="diagonal")

    def _by_role(self, frames: list[pl.DataFrame], columns: dict[str, list[str]]) -> pl.DataFrame:
        self.on_batch()
        frame = pl.concat(frames, how="diagonal", rechunk=True)
        keys = [key for key in frame.columns if key != ROW]
        if self.match.header.row and len(keys) > 1:  # Files joined end to end repeat the header.
            repeats = [pl.col(key).str.ends_with(self.headings[key]) for key in keys]
            if frame[keys[0]].str.ends_with(self.headings[keys[0]]).any():
                frame = frame.filter(~pl.all_horizontal(repeats).fill_null(False))
        roles = {}
        is_log = self.request.kind in ("events", "sites") and self.sheet.form == "grid"
        empty = _EMPTY_IN_LOGS if is_log else _EMPTY
        for role, wanted in columns.items():
            cells = [_trimmed(pl.col(key), empty) for key in wanted if key in keys]
            if role in JOINED and role in self.layout.merged and len(cells) > 1:
                joined = pl.concat_str(cells, separator=JOINED[role], ignore_nulls=True)
                roles[role] = _trimmed(joined, empty)
            elif cells or role in self.columns:
                roles[role] = pl.coalesce(*cells, pl.lit(None, pl.String))
        frame = frame.select(pl.col(ROW), *(cell.alias(role) for role, cell in roles.items()))
        if self.sheet.form != "grid":
            for role in roles:
                too_long = frame[role].str.len_chars() > MAX_CELL
                self.refuse(frame, too_long, role, f"is over the limit of {MAX_CELL:,} characters.")
        labels = [role for role in KINDS[self.request.kind].labels if role in roles]
        for role in labels:
            if translated := _translations(frame[role]):
                frame = frame.with_columns(pl.col(role).replace(translated))
        return self.layout.rewrite(frame) if self.layout.rewrite else frame


def _translations(labels: pl.Series) -> dict[str, str]:
    found = set((labels if len(labels) < CHUNK_ROWS else labels.unique()).to_list()) - {None}
    return {label: english for label in found if (english := english_label(label)) != label}


def _trimmed(cell: pl.Expr, empty: list[str]) -> pl.Expr:
    return cell.str.strip_chars().replace(empty, None)


@dataclass
class Reading:
    """The tables of one source, and the notes that they share."""

    item: Input
    tables: list[Table]
    notes: list[str]

    def summary(self, counts: Mapping[str, int]) -> FileSummary:
        rows = sum(counts.values())
        layouts = dict.fromkeys(table.layout.name for table in self.tables)
        notes = self.notes if rows else [*self.notes, "There are no rows to load."]
        return FileSummary(
            self.item.name, ", ".join(layouts), rows, dict(counts), tuple(dict.fromkeys(notes))
        )


@contextmanager
def open_tables(
    item: Input, request: Request, progress: Progress | None = None
) -> Iterator[Reading]:
    """Progress counts the bytes of the whole load."""

    def report(done: int) -> None:
        if progress:
            progress(f"reading {request.kind}", item.offset + done, item.total)

    with open_sheets(item) as sheets:
        notes = item.notes
        tables = [
            Table(sheet, match, request, notes, lambda: report(min(item.position(), item.size)))
            for sheet, match in _choose(item, sheets, request, notes)
        ]
        for table in tables:
            _check(table)
            if table.layout.note:
                table.note(table.layout.note)
        yield Reading(item, tables, notes)
    report(item.size)


def _choose(
    item: Input, sheets: list[Sheet], request: Request, notes: list[str]
) -> list[tuple[Sheet, Match]]:
    """The sheets that hold the wanted kind of table."""
    found = []
    for sheet in sheets:
        if match := recognise(sheet, request, item.is_baskets):
            found.append((sheet, match))
    if not found:
        if len(sheets) > 1:
            raise missing_columns(max(sheets, key=lambda sheet: len(sheet.previews[""])), request)
        found = [(sheets[0], by_position(sheets[0], request))]
    found.sort(key=lambda pair: not pair[1].layout.stands_alone)
    wanted = [pair for pair in found if request.kind in pair[1].layout.kinds]
    if found[0][1].layout.stands_alone:  # Of the rest, only search terms can be of use.
        is_report = request.kind == "search-terms"
        wanted = [pair for pair in wanted if pair[1].layout.stands_alone or is_report]
    if not wanted:
        raise _wrong_kind(*found[0], request)
    skipped = [repr(sheet.label) for sheet in sheets if all(sheet is not s for s, _ in wanted)]
    if skipped:
        notes.append(f"Skipped sheets that hold no {request.kind}: {', '.join(skipped)}.")
    return wanted


def _wrong_kind(sheet: Sheet, match: Match, request: Request) -> InputError:
    layout, main = match.layout, KINDS[request.kind].roles[0]
    found = f"a{'n' * (layout.name[0] in 'aAIo')} {layout.name}"
    wanted = "an ontology" if request.kind == "ontology" else request.kind.replace("-", " ")
    message = (
        f"{sheet.name}: this looks like {found}, not {wanted}. "
        f"Load it with `recommender load {layout.kinds[0]}`."
    )
    if request.kind == "events" and layout.kinds == ("sites",):
        message += " Events need a visitor column too: name it with --column visitor=HEADER."
    elif request.kind in ("purchases", "ideas") and not layout.marks and match.header.row:
        message += f" If it does hold {request.kind}, say so with --column {main}=HEADER."
    return InputError(message)


def _check(table: Table) -> None:
    sheet, header = table.sheet, table.match.header
    for heading in table.request.columns.values():
        if heading_key(heading) not in table.headings:
            raise no_such_column(sheet, header.cells, heading)
    keys = list(map(heading_key, header.cells))
    for role in ("term", "advertiser", "site", "visitor", "parent"):
        for key in table.columns.get(role, ()):
            if keys.count(key) > 1 and sheet.form == "grid":
                table.fail(header.row, f"two columns are headed {table.headings[key]!r}.")
    is_lone = len(header.cells) == 1 and header.row and table.layout is not PATH_LIST
    if is_lone and not is_list(sheet, header.row):
        table.fail(header.row, "the header has one column, but most rows below it have more.")
