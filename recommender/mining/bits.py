"""Processor instructions on 64-bit words, for use inside kernels."""

from typing import Any

from numba import types
from numba.extending import intrinsic


def _count_ones(context: Any, word: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.ctpop(arguments[0])

    return types.int64(types.int64), generate


def _lowest_one(context: Any, word: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], context.get_constant(types.boolean, False))

    return types.int64(types.int64), generate


# Words are signed, as Numba turns a mix of signed and unsigned integers into floats.
count_ones = intrinsic(_count_ones)
lowest_one = intrinsic(_lowest_one)
