"""Making the next items of a stream while the last one is in use."""

from collections.abc import Iterable, Iterator
from itertools import repeat
lazy from concurrent.futures import ThreadPoolExecutor


def prefetched[Item](items: Iterable[Item], ahead: int = 1) -> Iterator[Item]:
    """The same items, none of which may be None, and any error in its turn.

    >>> list(prefetched(range(3)))
    [0, 1, 2]
    """
    stream = iter(items)
    with ThreadPoolExecutor(1) as pool:
        for item in pool.map(lambda _: next(stream, None), repeat(0), buffersize=ahead):
            if item is None:
                return
            yield item
