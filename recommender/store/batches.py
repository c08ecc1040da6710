"""Cutting a long list to fit `IN :name`."""

from collections.abc import Iterable, Iterator
from itertools import batched

# A statement may use the list twice, and SQLite's usual limit is 32,766 parameters.
_MOST_PARAMETERS = 15_000


def batches[Item](items: Iterable[Item], size: int = _MOST_PARAMETERS) -> Iterator[list[Item]]:
    return map(list, batched(items, size, strict=False))  # a tuple would be sent as JSON
