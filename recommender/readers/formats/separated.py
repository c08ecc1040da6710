"""A sheet from separated values, or from a list of lines."""

import csv
import io
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain, islice
from typing import Any

import polars as pl

from recommender.errors import InputError
from recommender.prefetching import prefetched
from recommender.readers.formats.sheets import (
    BLANK,
    CHUNK_ROWS,
    FOOTER,
    PREVIEW_ROWS,
    ROW,
    Header,
    Sheet,
    rows_frame,
)
from recommender.readers.limits import MAX_CELL, MEGABYTE

_BLOCKS_AHEAD = 6  # about a batch
_SEPARATORS = ",\t;|"
_WHOLE_LINE = "\x1f"  # The csv module needs some separator, even for a list.
_NEEDLESS_QUOTES = re.compile(r'(?m)^"\w[^"\n,;\t]*"$')
# A cell that starts with a quote, and does not end with its partner on the same line.
_STRAY_QUOTE = re.compile(r'"(?<![^\t\n]")(?!(?:[^"\t\n]|"")*+"(?:[\t\n]|\Z))[^\t\n]*')


def separated_sheet(
    name: str, label: str, blocks: Iterator[str], may_read_ahead: bool = True
) -> Sheet:
    first = next(blocks)
    lines = list(islice(io.StringIO(first[:MEGABYTE]), 4 * PREVIEW_ROWS))
    present = [mark for mark in _SEPARATORS if any(mark in line for line in lines)]
    previews = {separator: _preview(lines, separator) for separator in ["", *present]}
    if "\t" in previews:
        top = _strays_quoted("".join(lines), max(line.count("\t") for line in lines))
        previews["\t"] = _preview(io.StringIO(top).readlines(), "\t")

    def read(header: Header, keys: Collection[str]) -> Iterator[pl.DataFrame]:
        skipped = _line_count(previews[header.separator][: header.row])
        body = first[sum(map(len, lines[:skipped])) :]
        below: Iterator[str] = chain([body], blocks)
        # A program that quotes every cell quotes the header too.
        if header.keeps_quotes and not (skipped and lines[skipped - 1].startswith('"')):
            below = (_NEEDLESS_QUOTES.sub(r'""\g<0>""', block) for block in below)
        if header.separator == "\t" and len(header.cells) > 1:
            below = (_strays_quoted(block, len(header.cells) - 1) for block in below)
        frames = _frames(name, below, header, keys)
        return prefetched(frames, _BLOCKS_AHEAD) if may_read_ahead else frames

    if not any(previews.values()):
        raise _too_long(name, 1)
    return Sheet(name, "grid", previews, read, label)


def _strays_quoted(block: str, tabs: int) -> str:
    """Logs write tabs without quoting. Among lines that are full rows, a lone quote is text."""
    if not _STRAY_QUOTE.search(block):
        return block
    lines = block.split("\n")
    is_full = [line.count("\t") == tabs for line in lines]

    def quoted(found: re.Match[str]) -> str:
        # The last cell of a full line may still go on, in a line that is not full.
        goes_on = found.end() == len(found.string) and not any(is_full[index + 1 : index + 2])
        return found[0] if goes_on else '"' + found[0].replace('"', '""') + '"'

    for index, line in enumerate(lines):
        if is_full[index] and (not index or is_full[index - 1] or not line.startswith('"')):
            lines[index] = _STRAY_QUOTE.sub(quoted, line)
    return "\n".join(lines)


def _reader(lines: Iterable[str], separator: str, strict: bool = False) -> Any:
    return csv.reader(
        lines, delimiter=separator or _WHOLE_LINE, skipinitialspace=True, strict=strict
    )


def _preview(lines: list[str], separator: str) -> list[list[str]]:
    rows: list[list[str]] = []
    with suppress(csv.Error):  # Reading the rows reports it, if this is the separator.
        rows.extend(islice(_reader(lines, separator), PREVIEW_ROWS))
    return rows


def _frames(
    name: str, blocks: Iterator[str], header: Header, keys: Collection[str]
) -> Iterator[pl.DataFrame]:
    row = header.row + 1
    for block in blocks:
        if (frame := _regular(block, row, header, keys)) is not None:
            yield frame
            row += frame.height
            continue
        for rows in _parse(name, chain([block], blocks), row, header):
            yield rows_frame(name, rows, row, header, keys)
            row += len(rows)


def _regular(block: str, first: int, header: Header, keys: Collection[str]) -> pl.DataFrame | None:
    """A long block of full, well-quoted rows, which Polars reads five times as fast. Else None."""
    positions = header.positions(keys)
    if len(block) < MAX_CELL or not positions:
        return None
    separator, width = header.separator or _WHOLE_LINE, len(header.cells)
    mark = rf"\x{ord(separator):02x}"
    cell = rf'(?:(?:"[^"]*")+|[^"\n{mark}]*)'
    names = separator.join(map(str, range(width)))
    text = pl.Series([f"{names}\n{block.removesuffix('\n')}\n"])
    if not text.str.contains(rf"\A(?:{cell}(?:{mark}{cell}){{{width - 1}}}\n)*\z").item():
        return None
    frame = pl.read_csv(
        text.cast(pl.Binary).item(),
        separator=separator,
        columns=sorted(positions.values()),
        infer_schema=False,
    )
    blank = rf'[{mark}"{BLANK}]*'
    may_be_blank = width == 1 or frame[:, 0].fill_null("").str.contains(rf"\A{blank}\z").any()
    if may_be_blank and text.str.contains(rf"\n{blank}\n").item():
        return None
    if any((column.str.len_bytes() > MAX_CELL).any() for column in frame):
        return None
    numbers = pl.int_range(first, first + frame.height).alias(ROW)
    return frame.select(numbers, **{key: str(at) for key, at in positions.items()})


def _parse(
    name: str, blocks: Iterator[str], row: int, header: Header
) -> Iterator[list[Sequence[str]]]:
    """Chunks of rows from the first block, and from later ones until a row ends with its block."""
    available = 0
    current: list[str] = []

    def lines(block: str) -> list[str]:
        nonlocal available, current
        current = io.StringIO(block).readlines()
        available += len(current)
        return current

    source = chain(lines(next(blocks)), chain.from_iterable(map(lines, blocks)))
    reader = _reader(source, header.separator, strict=True)
    while (start := reader.line_num) < available:
        rows: list[Sequence[str]] = []
        try:
            rows.extend(islice(reader, min(CHUNK_ROWS, available - start)))
        except csv.Error as error:
            if "field limit" in str(error):
                raise _too_long(name, row + len(rows)) from None
            # Stray quotes, as in `"Best" shoes`, are harmless unless they swallow a line end.
            line = current[reader.line_num - available - 1].rstrip("\n") + "\n"
            is_one_line = start + _line_count(rows) + 1 == reader.line_num
            loose = _preview([line], header.separator)
            if not is_one_line or _line_count(loose) != 1:
                raise InputError(
                    f"{name}, row {row + len(rows)}: a quote is not closed at the end of its cell. "
                    "The file may be truncated. Inside quotes, write a quote twice."
                ) from None
            rows += loose
        row += len(rows)
        if reader.line_num == available and current[-1][-1] != "\n" and _is_cut(rows, header):
            raise InputError(
                f"{name}, row {row - 1}: the file ends in the middle of this row, so it looks "
                "truncated. If the row is whole, end it with a line break."
            )
        yield rows


def _line_count(rows: Sequence[Sequence[str]]) -> int:
    return len(rows) + sum(cell.count("\n") for row in rows for cell in row)


def _is_cut(rows: list[Sequence[str]], header: Header) -> bool:
    """Whether the last row alone is short, and is no footer."""
    short = [row for row in rows if 0 < len(row) < len(header.cells)]
    last = "".join(rows[-1]).strip(BLANK)
    return short == rows[-1:] and bool(last) and not re.match(FOOTER, last)


def _too_long(name: str, row: int) -> InputError:
    return InputError(
        f"{name}, row {row}: a cell is longer than the limit of {MAX_CELL:,} characters, "
        "or a quote is not closed."
    )
