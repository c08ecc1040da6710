"""What kernels in several files call. Numba's cache misses an edit here: clear it after one."""

from typing import Any

from numba import types
from numba.extending import intrinsic

from recommender.numeric.arrays import Ints
from recommender.numeric.kernel import kernel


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


@kernel
def bisect(values: Ints, start: int, end: int, value: int) -> int:
    """The first place in the ascending `values[start:end]` that is not below `value`."""
    while start < end:
        middle = (start + end) >> 1
        if values[middle] < value:
            start = middle + 1
        else:
            end = middle
    return start
