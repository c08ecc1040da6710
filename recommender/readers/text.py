"""Sheets from text files, plain or gzipped: separated values and JSON Lines."""

import codecs
import csv
import gzip
import io
import json
import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import chain, compress, count, islice
from math import inf
from typing import Any

import polars as pl
from charset_normalizer import from_bytes

from recommender.errors import InputError
from recommender.readers.limits import (
    FREE_EXPANSION,
    MAX_CELL,
    MAX_LINE,
    MEGABYTE,
    check_expansion,
)
from recommender.readers.sheets import (
    BLANK,
    CHUNK_ROWS,
    PREVIEW_ROWS,
    ROW,
    Header,
    Sheet,
    chunks,
    records_sheet,
    rows_frame,
)

SEPARATORS = ",\t;|"
FOOTER = r"(?i)^\W*(?:©|\(c\)|copyright) ?\d{4}.*rights reserved"

_BLOCK = 4 * MEGABYTE
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_MOST_CHAOS = 0.5  # Nearly any bytes are Windows-1252, so it must also look like text.
_WHOLE_LINE = "\x1f"  # The csv module needs some separator, even for a list.
_CONTROLS = re.compile(r"[\x00-\x08\x0e-\x1a]")
_NEEDLESS_QUOTES = re.compile(r'(?m)^"\w[^"\n,;\t]*"$')
_SAVE_AGAIN = "Save it as UTF-8 CSV, or as xlsx, Parquet or JSON Lines."


def text_sheet(name: str, label: str, file: io.BufferedReader) -> Sheet:
    pieces = _pieces(name, file)
    sample = list(islice(pieces, FREE_EXPANSION // _BLOCK))
    encoding = _encoding(name, sample)
    blocks = _blocks(name, chain(sample, pieces), encoding)
    first = next(blocks, "").removeprefix("\ufeff")
    top = first[:4096]
    if not first.strip():
        raise InputError(f"{name}: the file is empty.")
    if len(_CONTROLS.findall(top)) > len(top) / 5:
        raise InputError(f"{name}: the file is binary, not text. {_SAVE_AGAIN}")
    if re.match(r'\s*(\[\s*\{\s*"|\[\s*\]\s*$|\{\s*\n)', top):
        raise InputError(f"{name}: this is one JSON document. Write one object a line instead.")
    if re.match(r"(?i)\s*(<!doctype|<html|<\?xml|%PDF-)", top):
        raise InputError(f"{name}: this is an HTML, XML or PDF file, not a table. {_SAVE_AGAIN}")
    if re.search(r'(?m)\A(?:.*\n){0,2}\s*\{\s*".*":', top):
        return records_sheet(name, _json_records(name, chain([first], blocks)), label)

    lines = list(islice(io.StringIO(first[:MEGABYTE]), 4 * PREVIEW_ROWS))
    present = [mark for mark in SEPARATORS if any(mark in line for line in lines)]
    previews = {separator: _preview(lines, separator) for separator in ["", *present]}

    def read(header: Header, keys: Collection[str]) -> Iterator[pl.DataFrame]:
        skipped = _line_count(previews[header.separator][: header.row])
        body = first[sum(map(len, lines[:skipped])) :]
        below: Iterator[str] = chain([body], blocks)
        # A program that quotes every cell quotes the header too.
        if header.keeps_quotes and not (skipped and lines[skipped - 1].startswith('"')):
            below = (_NEEDLESS_QUOTES.sub(r'""\g<0>""', block) for block in below)
        return _frames(name, below, header, keys)

    if not any(previews.values()):
        raise _too_long(name, 1)
    notes = ("Read as Windows-1252. If letters look wrong, save the file as UTF-8.",)
    return Sheet(name, "grid", previews, read, label, notes if encoding == "cp1252" else ())


def _pieces(name: str, file: io.BufferedReader) -> Iterator[bytes]:
    if not file.peek(2).startswith(b"\x1f\x8b"):
        yield from iter(lambda: file.read(_BLOCK), b"")
        return
    with gzip.open(file) as unpacked:
        while piece := unpacked.read(_BLOCK):
            check_expansion(name, file.tell(), unpacked.tell())
            yield piece


def _encoding(name: str, pieces: list[bytes]) -> str:
    sample = b"".join(pieces)
    if len(sample) == FREE_EXPANSION:  # End the sample between characters, in UTF-16 too.
        sample = sample[: (sample.rfind(b"\n") + 1) & ~1 or None]
    matches = from_bytes(sample, cp_isolation=_ENCODINGS, threshold=inf, preemptive_behaviour=False)
    # Its own ranking and threshold put Windows-1252 above UTF-8 for text with signs, such as €10.
    match = min(matches, key=lambda match: _ENCODINGS.index(match.encoding), default=None)
    if match is None or (match.encoding == "cp1252" and match.chaos >= _MOST_CHAOS):
        raise InputError(
            f"{name}: the file is binary, or text in an encoding other than UTF-8, UTF-16 or "
            f"Windows-1252. {_SAVE_AGAIN}"
        )
    return match.encoding


def _blocks(name: str, pieces: Iterator[bytes], encoding: str) -> Iterator[str]:
    """Text in whole lines. Only the file's last line may lack its line end."""
    decoder = io.IncrementalNewlineDecoder(codecs.getincrementaldecoder(encoding)(), True)
    rest, lines = "", 0
    piece = next(pieces, b"")
    while piece:
        following = next(pieces, b"")
        try:
            text = rest + decoder.decode(piece, final=not following)
        except UnicodeError as error:
            lines += piece.count(b"\n", 0, getattr(error, "start", 0))
            raise InputError(
                f"{name}, line {lines + 1}: the text stops being {encoding} here. {_SAVE_AGAIN}"
            ) from None
        end = text.rfind("\n") + 1 if following else len(text)
        if len(text) > MAX_LINE and text.find("\n", 0, MAX_LINE) < 0:
            raise InputError(
                f"{name}, line {lines + 1}: it is longer than the limit of {MAX_LINE:,} characters."
            )
        lines += text.count("\n")
        if end:
            yield text[:end]
        rest, piece = text[end:], following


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
        if (frame := _split(block, row, header, keys)) is not None:
            yield frame
            row += block.count("\n")
            continue
        for rows in _parse(name, chain([block], blocks), row, header):
            yield rows_frame(name, rows, row, header, keys)
            row += len(rows)


def _split(block: str, first: int, header: Header, keys: Collection[str]) -> pl.DataFrame | None:
    """The fast way through a long block of full rows without quotes. None for any other."""
    if len(block) < MAX_CELL or '"' in block:
        return None
    separator = header.separator or _WHOLE_LINE
    lines = pl.Series(ROW, [block.removesuffix("\n")]).str.split("\n")[0]
    cells = lines.str.split(separator)
    if (cells.list.len() != len(header.cells)).any() or (lines.str.len_bytes() > MAX_CELL).any():
        return None
    columns = [cells.list.get(at).alias(key) for key, at in header.positions(keys).items()]
    numbers = pl.int_range(first, first + len(lines), eager=True).alias(ROW)
    return pl.DataFrame([numbers, *columns]).filter(lines.str.strip_chars(separator + BLANK) != "")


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


def _json_records(
    name: str, blocks: Iterator[str]
) -> Iterator[tuple[list[int], list[Mapping[Any, Any]]]]:
    for index, chunk in enumerate(chunks(chain.from_iterable(map(io.StringIO, blocks)))):
        filled = [not line.isspace() for line in chunk]
        numbers = list(compress(count(index * CHUNK_ROWS + 1), filled))
        lines = list(compress(chunk, filled))
        if (records := _objects(lines)) is None:
            bad = next(
                row for row, line in zip(numbers, lines, strict=True) if not _objects([line])
            )
            raise InputError(f"{name}, row {bad}: the line is not one whole JSON object.")
        yield numbers, records


def _objects(lines: list[str]) -> list[Mapping[Any, Any]] | None:
    """One object a line, or None. Numbers stay as written, so that long ids keep every digit."""
    try:
        found = json.loads(
            f"[{','.join(lines)}]", parse_int=str, parse_float=str, parse_constant=str
        )
    except (ValueError, RecursionError):
        return None
    return list(found) if len(found) == len(lines) and set(map(type, found)) <= {dict} else None
