"""The conditions under which the numeric packages run for a user."""

import importlib
import logging
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from numba.core import event
from threadpoolctl import threadpool_limits

log = logging.getLogger("recommender")


class _CompileNotice(event.Listener):  # type: ignore[misc]
    has_spoken = False

    def on_start(self, _event: Any) -> None:
        if not _CompileNotice.has_spoken:
            _CompileNotice.has_spoken = True
            log.info("Compiling kernels. This happens once, and takes about ten seconds.")

    def on_end(self, _event: Any) -> None:
        pass


def compile_notice() -> Any:
    """A context in which the first compilation of a kernel is announced."""
    return event.install_listener("numba:compile", _CompileNotice())


@contextmanager
def numeric_work() -> Iterator[None]:
    """Say when kernels compile, and leave the cores to the shards: BLAS threads would compete with
    them, and would make sums depend on the machine."""
    importlib.import_module("scipy.linalg")  # limits reach only the libraries already loaded
    with compile_notice(), threadpool_limits(1):
        yield
