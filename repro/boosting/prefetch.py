"""The processor's prefetch hint, which Numba lacks."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic


def _prefetch(_typing_context: Any, array: Any, index: Any) -> Any:
    """`prefetch(array, index)` starts loading that element of a contiguous array. It cannot fault."""

    def generate(context: Any, builder: Any, _signature: Any, arguments: Any) -> None:
        data = context.make_array(array)(context, builder, arguments[0]).data
        address = builder.bitcast(builder.gep(data, [arguments[1]]), cgutils.voidptr_t)
        for_reading, keep_close, is_data = (cgutils.int32_t(flag) for flag in (0, 3, 1))
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, *[cgutils.int32_t] * 3])
        hint = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(hint, [address, for_reading, keep_close, is_data])

    return types.void(array, index), generate


prefetch: Any = intrinsic(_prefetch)
