"""Trees of categories or keywords: lists of paths, and tables that name each node's parent."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter
from typing import NamedTuple

import polars as pl

from recommender.errors import InputError
from recommender.readers.cells import identifiers, names
from recommender.readers.formats.sheets import ROW
from recommender.readers.formats.sources import Source, list_inputs
from recommender.readers.headers import Request
from recommender.readers.limits import MAX_DEPTH, MAX_NAME
from recommender.readers.summary import FileSummary
from recommender.readers.tables import Table, open_tables
from recommender.terms import clean_text, normalise_term

_SCHEMA = {"node_id": pl.String, "parent_id": pl.String, "name": pl.String}
_NUMBERED = re.compile(r"(\d+(?= [-–—])|gid://\S+(?= :)) . (.+)")  # Google's, and Shopify's.
_TOO_DEEP = f"the tree is deeper than the limit of {MAX_DEPTH} levels."


@dataclass(frozen=True)
class OntologyFile:
    name: str
    nodes: pl.DataFrame  # node_id, parent_id, name, is_keyword; parents before their children.
    summary: FileSummary


class _Node(NamedTuple):
    node_id: str
    parent_id: str | None
    name: str
    row: int


def read_ontology(
    source: Source, *, name: str | None = None, columns: Mapping[str, str] | None = None
) -> OntologyFile:
    """Read one tree, or several roots' trees. Any other shape is an InputError."""
    inputs = list_inputs([source])
    if len(inputs) > 1:
        raise InputError(f"{source}: an ontology is one file, but this folder holds several.")
    name = clean_text(inputs[0].stem if name is None else name)
    if not 0 < len(name) <= MAX_NAME:
        raise InputError(f"The ontology needs a name of 1 to {MAX_NAME} characters.")
    with open_tables(inputs[0], Request("ontology", columns or {})) as reading:
        table, *others = reading.tables
        if others:
            raise InputError(f"{inputs[0].name}: several sheets hold an ontology. Keep one.")
        rows = table.whole()
    is_keyword = table.layout.needs == ("term", "parent")
    if "parent" not in table.layout.needs:
        listed, implied = _from_paths(table, rows)
    elif is_keyword:
        listed, implied = _from_terms(table, rows)
    else:
        listed, implied = _from_ids(table, rows), []
    if not listed:
        raise InputError(f"{table.sheet.name}: the ontology has no nodes.")
    nodes = _distinct(table, listed + implied)
    depths = _depths(table, nodes)
    ordered = [node[:3] for node in sorted(nodes.values(), key=lambda node: depths[node.node_id])]
    frame = pl.DataFrame(ordered, schema=_SCHEMA, orient="row")
    if implied:
        table.note(f"Parents without a row of their own were added: {len(implied):,}.")
    new = len(nodes) - len(implied)
    counts = {"node": new, "repeated": len(listed) - new, "not a node": rows.height - len(listed)}
    return OntologyFile(name, frame.with_columns(is_keyword=is_keyword), reading.summary(counts))


def _from_paths(table: Table, rows: pl.DataFrame) -> tuple[list[_Node], list[_Node]]:
    """The nodes that lines end in, and their other ancestors. An id defaults to the path."""
    lines = [
        (row, line)
        for row, text in rows.select(ROW, table.layout.needs[0]).iter_rows()
        # A spreadsheet pads each line with separators.
        if (line := clean_text(text or "").rstrip(",; ")) and not line.startswith("#")
    ]
    given = dict(zip(rows[ROW], identifiers(table, rows, "id"), strict=True))
    if lines and not any(">" in line for _, line in lines):
        raise InputError(
            f"{table.sheet.name}: this is a flat list, with no `A > B` path and no parent column. "
            "Load keywords with `recommender load purchases` or `recommender load ideas`."
        )
    # Where paths have spaces round the sign, a bare one is part of a name: Age >50.
    sign = r"(?<!\S)>(?!\S)" if any(" > " in line for _, line in lines) else ">"
    paths = [(row, *_path(table, row, line, sign, given[row])) for row, line in lines]
    ids: dict[str, tuple[str, int]] = {}  # By path, in any letter case.
    for row, number, path in sorted(paths, key=lambda entry: entry[1] is None):
        text = " > ".join(path)
        first, first_row = ids.setdefault(text.casefold(), (number or text, row))
        if number and number != first:
            raise _conflict(table, first_row, row, f"{text!r} has two ids, {first} and {number}.")

    listed, implied = [], []
    for row, _, path in paths:
        parent_id = None
        for depth, label in enumerate(path, 1):
            text = " > ".join(path[:depth])
            if text.casefold() not in ids:
                ids[text.casefold()] = (text, row)
                implied.append(_Node(text, parent_id, label, row))
            node_id = ids[text.casefold()][0]
            if depth == len(path):
                listed.append(_Node(node_id, parent_id, label, row))
            parent_id = node_id
    return listed, implied


def _path(
    table: Table, row: int, line: str, sign: str, given_id: str | None
) -> tuple[str | None, list[str]]:
    numbered = _NUMBERED.fullmatch(line)
    path = [label.strip() for label in re.split(sign, numbered[2] if numbered else line)]
    if len(path) > MAX_DEPTH:
        table.fail(row, _TOO_DEEP)
    if len(line) > MAX_NAME:
        table.fail(row, f"the path is longer than the limit of {MAX_NAME} characters.")
    if not all(path):
        table.fail(row, f"the path {line!r} has an empty name.")
    return numbered[1] if numbered else given_id, path


def _from_terms(table: Table, rows: pl.DataFrame) -> tuple[list[_Node], list[_Node]]:
    """A table that lists its roots must list every parent. One that lists none implies them."""
    terms, parents = (names(table, rows, role, normalise_term) for role in ("term", "parent"))
    table.refuse(rows, terms.is_null() & parents.is_not_null(), "parent", "has no term beside it.")
    listed = list(_nodes(terms, parents, terms, rows[ROW]))
    if any(node.parent_id is None for node in listed):
        return listed, []
    known = {node.node_id for node in listed}
    roots = {n.parent_id: n.row for n in listed if n.parent_id and n.parent_id not in known}
    return listed, [_Node(term, None, term, row) for term, row in roots.items()]


def _from_ids(table: Table, rows: pl.DataFrame) -> list[_Node]:
    ids, parents = (identifiers(table, rows, role) for role in ("id", "parent"))
    labels = names(table, rows, "name")
    table.refuse(rows, ids.is_null() & labels.is_not_null(), "name", "has no id.")
    table.refuse(rows, ids.is_not_null() & labels.is_null(), "id", "has no name.")
    return list(_nodes(ids, parents, labels, rows[ROW]))


def _nodes(*columns: pl.Series) -> Iterator[_Node]:
    cells = zip(*(column.to_list() for column in columns), strict=True)
    return (node for node in map(_Node._make, cells) if node.node_id is not None)


def _distinct(table: Table, listed: list[_Node]) -> dict[str, _Node]:
    nodes: dict[str, _Node] = {}
    for node in listed:
        first = nodes.setdefault(node.node_id, node)
        if first.parent_id != node.parent_id:
            both = " and ".join(repr(n.parent_id) if n.parent_id else "none" for n in (first, node))
            raise _conflict(
                table, first.row, node.row, f"{node.node_id!r} has two parents, {both}."
            )
        if first.name.casefold() != node.name.casefold():
            cause = f"the id {node.node_id!r} has two names, {first.name!r} and {node.name!r}."
            raise _conflict(table, first.row, node.row, cause)
    return nodes


def _conflict(table: Table, first: int, second: int, cause: str) -> InputError:
    return InputError(f"{table.sheet.name}, rows {first} and {second}: {cause}")


def _depths(table: Table, nodes: dict[str, _Node]) -> dict[str | None, int]:
    for node in nodes.values():
        if node.parent_id is not None and node.parent_id not in nodes:
            table.fail(node.row, f"the parent {node.parent_id!r} of {node.name!r} is missing.")
    parents = {key: [node.parent_id] if node.parent_id else [] for key, node in nodes.items()}
    depths: dict[str | None, int] = {None: 0}
    try:
        for key in TopologicalSorter(parents).static_order():
            depths[key] = depths[nodes[key].parent_id] + 1
            if depths[key] > MAX_DEPTH:
                table.fail(nodes[key].row, _TOO_DEEP)
    except CycleError as error:  # It lists parents first, and ends where it began.
        raise _cycle(table, [nodes[key] for key in reversed(error.args[1][1:])]) from None
    return depths


def _cycle(table: Table, ring: list[_Node]) -> InputError:
    more = ", ..." * (len(ring) > 10)
    rows = ", ".join(str(node.row) for node in ring[:10]) + more
    labels = ", ".join(repr(node.name) for node in ring[:10]) + more
    where = f"{table.sheet.name}, row{'s' * (len(ring) > 1)} {rows}"
    return InputError(f"{where}: the parents form a cycle: {labels}.")
