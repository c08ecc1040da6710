"""The one way in which hot loops are compiled."""

from collections.abc import Callable
from typing import Any, cast

import numba
from numba.extending import register_jitable


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile with Numba, cached on disk and free of the GIL.

    Threads come from `Work`, never from `parallel=True`, which kills a forked Celery child. The
    cache misses edits to a callee in another file, so a kernel's helpers share its file, unless
    they are in `primitives`.
    """
    compiler = numba.njit(cache=True, nogil=True, error_model="numpy", no_cfunc_wrapper=True)
    return cast(Function, compiler(function))


def subroutine[Function: Callable[..., Any]](function: Function) -> Function:
    """For what only kernels call. It compiles sooner, as it needs no way in from Python."""
    return cast(Function, register_jitable(error_model="numpy")(function))
