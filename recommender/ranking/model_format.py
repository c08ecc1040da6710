"""A ranker as bytes: a version, then named arrays and plain values, compressed.

No module or class is named. A name is the path to a value, such as `links.weights`. Raise the
version when a name or the meaning of a value changes: `migrate` then rebuilds the stored model.
"""

import io
import json
import re
from compression import zstd
from dataclasses import fields, is_dataclass
from types import NoneType, UnionType
from typing import Any, get_args, get_origin, get_type_hints

import numpy as np

from recommender.errors import ModelError
from recommender.ranking.ranker import Ranker

VERSION = 2
HEADER_BYTES = 32
_VALUES = "values"


def version_of(header: bytes) -> int:
    """0 for the first release's model, which had none."""
    found = re.match(rb"ranking model (\d+)", header)
    return int(found[1]) if found else 0


def dump(ranker: Ranker) -> bytes:
    arrays, values = contents(ranker)
    buffer = io.BytesIO()
    arrays[_VALUES] = np.frombuffer(json.dumps(values).encode(), np.uint8)
    np.savez(buffer, allow_pickle=False, **arrays)
    return f"ranking model {VERSION}".ljust(HEADER_BYTES).encode() + zstd.compress(
        buffer.getbuffer(), 1
    )


def contents(ranker: Ranker) -> tuple[dict[str, Any], dict[str, Any]]:
    """The arrays and the plain values, by name. A list of records is stored as its length."""
    arrays, values = {}, dict[str, Any]()

    def add(name: str, value: Any) -> None:
        if isinstance(value, np.ndarray):
            arrays[name] = value
        elif is_dataclass(value):
            for field in fields(value):
                add(f"{name}.{field.name}".lstrip("."), getattr(value, field.name))
        elif isinstance(value, list) and value and is_dataclass(value[0]):
            values[name] = len(value)
            for index, item in enumerate(value):
                add(f"{name}.{index}", item)
        else:
            values[name] = value.item() if isinstance(value, np.generic) else value

    add("", ranker)
    return arrays, values


def load(data: bytes) -> Ranker:
    if (version := version_of(data[:HEADER_BYTES])) != VERSION:
        remedy = "Upgrade this program." if version > VERSION else "Run `recommender migrate`."
        raise ModelError(
            f"The published ranking model has format {version}, and this program reads format "
            f"{VERSION}. {remedy}"
        )
    with np.load(io.BytesIO(zstd.decompress(data[HEADER_BYTES:])), allow_pickle=False) as stored:
        values = dict(stored)
    values |= json.loads(values.pop(_VALUES).tobytes())

    def build(name: str, kind: Any) -> Any:
        if isinstance(kind, UnionType):
            (kind,) = set(get_args(kind)) - {NoneType}
        if name not in values and is_dataclass(kind):
            hints = get_type_hints(kind)
            parts = {
                f.name: build(f"{name}.{f.name}".lstrip("."), hints[f.name]) for f in fields(kind)
            }
            return kind(**parts)  # type: ignore[operator]
        value = values[name]
        if get_origin(kind) is list and isinstance(value, int):
            return [build(f"{name}.{index}", get_args(kind)[0]) for index in range(value)]
        return tuple(value) if get_origin(kind) is tuple else value

    ranker: Ranker = build("", Ranker)
    return ranker
