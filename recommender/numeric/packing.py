"""Models and shard results as bytes, without pickle: arrays plus a JSON description of them."""

import dataclasses
import importlib
import io
import json
from typing import Any

import numpy as np
from scipy import sparse


def pack(value: Any) -> bytes:
    """Accepts arrays, CSR arrays, scalars, text, and lists, tuples, text-keyed dicts and this
    package's dataclasses made of those."""
    arrays: dict[str, Any] = {}

    def describe(part: Any) -> Any:
        if isinstance(part, str):  # first, as most parts are names
            return part
        if isinstance(part, np.ndarray):
            name = f"a{len(arrays)}"
            arrays[name] = part
            return {"array": name}
        if isinstance(part, np.generic):
            return part.item()
        if isinstance(part, sparse.csr_array):
            return {"csr": describe([(part.data, part.indices, part.indptr), part.shape])}
        if isinstance(part, list):
            return [describe(item) for item in part]
        if isinstance(part, tuple):
            return {"tuple": describe(list(part))}
        if isinstance(part, dict):
            return {"dict": {key: describe(item) for key, item in part.items()}}
        if dataclasses.is_dataclass(part):
            fields = {field.name: getattr(part, field.name) for field in dataclasses.fields(part)}
            return {"dataclass": [type(part).__module__, type(part).__name__, describe(fields)]}
        return part

    description = json.dumps(describe(value)).encode()
    buffer = io.BytesIO()
    np.savez(buffer, allow_pickle=False, root=np.frombuffer(description, np.uint8), **arrays)
    return buffer.getvalue()


def unpack(data: bytes) -> Any:
    def build(part: Any) -> Any:
        match part:
            case str():
                return part
            case list():
                return [build(item) for item in part]
            case {"array": name}:
                return arrays[name]
            case {"csr": arguments}:
                return sparse.csr_array(*build(arguments))
            case {"tuple": items}:
                return tuple(build(items))
            case {"dict": items}:
                return {key: build(item) for key, item in items.items()}
            case {"dataclass": [module, name, fields]}:
                return _own_dataclass(module, name)(**build(fields))
        return part

    with np.load(io.BytesIO(data), allow_pickle=False) as arrays:
        return build(json.loads(arrays["root"].tobytes()))


def _own_dataclass(module: str, name: str) -> Any:
    """Stored bytes may name nothing but a dataclass of this package."""
    if module.startswith("recommender."):
        found = getattr(importlib.import_module(module), name, None)
        if dataclasses.is_dataclass(found):
            return found
    raise ValueError(f"{module}.{name} is not one of this package's dataclasses")
