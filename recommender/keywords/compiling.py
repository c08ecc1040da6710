"""Halves the wait for the kernels that the first run after installing has to compile.

Numba compiles one function at a time, however many threads ask. Mining is half of that work, so
meanwhile a second process compiles the ranking into Numba's cache on disk.
"""

import gc
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Any

import numpy as np
from numba.core import event
from numba.core.compiler_lock import global_compiler_lock

from recommender.mining.extents import Extents
from recommender.mining.market import Market
from recommender.mining.rules import mine_basis
from recommender.mining.sectors import find_sectors
from recommender.numeric.work import Work
lazy from recommender.ranking.ranker import fit_ranker
lazy from recommender.ranking.vocabulary import Vocabulary
lazy from recommender.synthetic.market import generate_market


class _Listener(event.Listener):  # type: ignore[misc]
    def __init__(self, work: Work) -> None:
        self._work, self._parts = work, 0
        self._starting, self._may_start = threading.Lock(), work.threads > 1
        self.helper: subprocess.Popen[bytes] | None = None

    def on_start(self, happening: Any) -> None:
        function = happening.data["dispatcher"].py_func
        if not function.__module__.startswith("recommender.mining.concepts"):
            return
        self._parts += 1
        self._work.progress(f"Compiling the search, part {self._parts}", 0, 0)
        command, nil = [sys.executable, "-P", "-m", __name__], subprocess.DEVNULL
        with self._starting:
            if self._may_start and self.helper is None:
                self.helper = subprocess.Popen(command, stdin=nil, stdout=nil, stderr=nil)

    def close(self) -> None:
        """Another stage's thread may be starting the process just now."""
        with self._starting:
            self._may_start = False

    def on_end(self, _happening: Any) -> None:
        pass


@contextmanager
def compiling_ahead(work: Work) -> Iterator[None]:
    """Whatever becomes of the second process, the run compiles what it still lacks."""
    listener = _Listener(work)
    try:
        with closing(listener), event.install_listener("numba:compile", listener):
            yield
        if listener.helper:
            work.progress("Compiling the ranking", 0, 0)
            # The lock keeps other stages from compiling the same kernels. Rather than wait idly,
            # compile the rest of the mining. A shard starts no thread that could need the lock.
            with global_compiler_lock:
                work.map("Compiling the ranking", lambda _: _rehearse_mining(work), 1)
                listener.helper.wait()
    finally:
        if listener.helper:
            listener.helper.kill()
            listener.helper.wait()


def _small_market() -> Market:
    small = generate_market(40)
    return Market.build(small.context, small.terms)


def _rehearse_mining(work: Work) -> None:
    market = _small_market()
    find_sectors(market, None, work)
    basis = mine_basis(market.context, work=work)
    basis.consequents(np.arange(len(basis)))


def _rehearse_ranking() -> None:
    """Rank a synthetic market with made-up vectors. What the search needs next comes first."""
    market, random = _small_market(), np.random.default_rng(0)
    Extents(market.context).count(market.context.baskets)
    vocabulary = Vocabulary.of(market, embed=lambda texts: random.random((len(texts), 8), "f"))
    fit_ranker(market, None, vocabulary=vocabulary, work=Work(1)).rank(market.context.baskets, 1)


if __name__ == "__main__":
    gc.disable()
    _rehearse_ranking()
