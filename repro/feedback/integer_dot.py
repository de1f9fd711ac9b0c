"""Products of rows of 16-bit integers, for use in compiled loops."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

LANES = 32  # 16-bit numbers in the widest vector register

_INT32 = ir.IntType(32)
_NARROW, _WIDE = ir.VectorType(ir.IntType(16), LANES), ir.VectorType(_INT32, LANES)
_PAIRS = ir.VectorType(_INT32, LANES // 2)


@intrinsic
def integer_dots(_typing: Any, left: Any, rows: Any, right: Any, row: Any) -> Any:
    """`left[i] @ right[row]` for each i of the tuple `rows`, as int32.

    Both are C-ordered int16 matrices whose width is a multiple of `LANES`. Spelt out in portable vector
    operations, this becomes the processor's multiply-and-add-pairs instruction with several sums in flight,
    which the compiler does not find from a plain loop.
    """
    return types.UniTuple(types.int32, len(rows))(left, rows, right, types.intp), _generate


def _generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    left, right = (context.make_array(signature.args[k])(context, builder, arguments[k]) for k in (0, 2))
    rows, width = cgutils.unpack_tuple(builder, arguments[1]), builder.extract_value(left.shape, 1)

    def load(matrix: Any, row: Any, column: Any) -> Any:
        address = builder.gep(matrix.data, [builder.add(builder.mul(row, width), column)])
        return builder.sext(builder.load(builder.bitcast(address, _NARROW.as_pointer()), align=2), _WIDE)

    totals = [cgutils.alloca_once_value(builder, _PAIRS(None)) for _ in rows]
    with cgutils.for_range_slice(builder, width.type(0), width, width.type(LANES)) as (column, _):
        shared = load(right, arguments[3], column)
        for row, total in zip(rows, totals, strict=True):
            products = builder.mul(load(left, row, column), shared)
            halves = (
                builder.shuffle_vector(products, products, _PAIRS([*range(k, LANES, 2)])) for k in (0, 1)
            )
            builder.store(builder.add(builder.load(total), builder.add(*halves)), total)
    name = f"llvm.vector.reduce.add.v{LANES // 2}i32"
    add_up = cgutils.get_or_insert_function(builder.module, ir.FunctionType(_INT32, [_PAIRS]), name)
    sums = [builder.call(add_up, [builder.load(total)]) for total in totals]
    return context.make_tuple(builder, signature.return_type, sums)
