"""What kernels in several files call. Numba's cache misses an edit here: clear it after one."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from recommender.numeric.arrays import Ints
from recommender.numeric.kernel import subroutine


def _count_ones(context: Any, word: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.ctpop(arguments[0])

    return types.int64(types.int64), generate


def _lowest_one(context: Any, word: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], context.get_constant(types.boolean, False))

    return types.int64(types.int64), generate


def _prefetch(context: Any, array: Any, index: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        cells = context.make_array(signature.args[0])(context, builder, arguments[0]).data
        address = builder.bitcast(builder.gep(cells, [arguments[1]]), cgutils.voidptr_t)
        flags = [cgutils.int32_t(flag) for flag in (0, 3, 1)]  # to read, to keep, and data
        kind = ir.FunctionType(ir.VoidType(), [address.type, *(flag.type for flag in flags)])
        hint = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(hint, [address, *flags])

    return types.void(array, types.int64), generate


# Words are signed, as Numba turns a mix of signed and unsigned integers into floats.
count_ones = intrinsic(_count_ones)
lowest_one = intrinsic(_lowest_one)
# Starts to load a cell of a flattened array into the cache. An index beyond it does no harm.
prefetch = intrinsic(_prefetch)


@subroutine
def bisect(values: Ints, start: int, end: int, value: int) -> int:
    """The first place in the ascending `values[start:end]` that is not below `value`."""
    while start < end:
        middle = (start + end) >> 1
        if values[middle] < value:
            start = middle + 1
        else:
            end = middle
    return start
