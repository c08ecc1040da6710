"""Telling what a text file holds: separated values, JSON Lines, or no table at all."""

import io
import re
from itertools import chain

from recommender.errors import InputError
from recommender.readers.formats.decoding import SAVE_AGAIN, decode
from recommender.readers.formats.json_lines import json_lines_sheet
from recommender.readers.formats.separated import separated_sheet
from recommender.readers.formats.sheets import Sheet

_CONTROLS = re.compile(r"[\x00-\x08\x0e-\x1a]")


def text_sheet(name: str, label: str, file: io.BufferedReader, notes: list[str]) -> Sheet:
    blocks = decode(name, file, notes)
    first = next(blocks, "").removeprefix("\ufeff")
    top = first[:4096]
    if not first.strip():
        raise InputError(f"{name}: the file is empty.")
    if len(_CONTROLS.findall(top)) > len(top) / 5:
        raise InputError(f"{name}: the file is binary, not text. {SAVE_AGAIN}")
    if re.match(r'\s*(\[\s*\{\s*"|\[\s*\]\s*$|\{\s*\n)', top):
        raise InputError(f"{name}: this is one JSON document. Write one object a line instead.")
    if re.match(r"(?i)\s*(<!doctype|<html|<\?xml|%PDF-)", top):
        raise InputError(f"{name}: this is an HTML, XML or PDF file, not a table. {SAVE_AGAIN}")
    if re.match(r'(?:.*\n){0,2}\s*\{\s*".*":', top):
        return json_lines_sheet(name, label, chain([first], blocks))
    # An error would have to wait for a pipe that has stalled.
    return separated_sheet(name, label, chain([first], blocks), may_read_ahead=file.seekable())
