"""Vector and bit operations for compiled kernels, written in LLVM's portable instructions.

Numba keeps a matrix product's sums in memory, and BLAS writes them out for a second pass to read.
Keeping them in registers and returning only their signs is what makes the neighbour search fast.
"""

from typing import Any

from llvmlite import ir  # type: ignore[import-untyped]
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

#: `GROUP` x `LANES` sums fit in the vector registers of AVX2, AVX-512 and NEON alike.
GROUP = 6
LANES = 16

_VECTOR = ir.VectorType(ir.FloatType(), LANES)
_BITS = ir.IntType(LANES)
_FUSED = ("contract",)


@intrinsic  # type: ignore[untyped-decorator]
def nonpositive_products(_: Any, left: Any, first: Any, panels: Any, panel: Any) -> Any:
    """For each row of `left[first : first + GROUP] @ panels[panel]`, a bit for each cell <= 0.

    Both arrays are C-contiguous float32, and `panels` is `LANES` wide. No bound is checked.
    """
    result = types.UniTuple(types.uint16, GROUP)

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        rows = context.make_array(left)(context, builder, arguments[0])
        columns = context.make_array(panels)(context, builder, arguments[2])
        depth = builder.extract_value(rows.shape, 1)
        group = builder.gep(rows.data, [builder.mul(arguments[1], depth)])
        vectors = builder.bitcast(columns.data, _VECTOR.as_pointer())
        vectors = builder.gep(vectors, [builder.mul(arguments[3], depth)])
        sums = [cgutils.alloca_once_value(builder, _VECTOR(None)) for _ in range(GROUP)]
        with cgutils.for_range(builder, depth) as loop:
            vector = builder.load(builder.gep(vectors, [loop.index]), align=4)
            for row, total in enumerate(sums):
                offset = builder.add(builder.mul(depth, depth.type(row)), loop.index)
                factor = _broadcast(builder, builder.load(builder.gep(group, [offset])))
                product = builder.fmul(factor, vector, flags=_FUSED)
                builder.store(builder.fadd(builder.load(total), product, flags=_FUSED), total)
        signs = (builder.fcmp_ordered("<=", builder.load(total), _VECTOR(None)) for total in sums)
        return context.make_tuple(builder, result, [builder.bitcast(s, _BITS) for s in signs])

    return result(left, types.intp, panels, types.intp), generate


@intrinsic  # type: ignore[untyped-decorator]
def lowest_bit(_: Any, bits: Any) -> Any:
    """The position of the lowest bit that is set."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], cgutils.false_bit)

    return types.int64(types.int64), generate


@intrinsic  # type: ignore[untyped-decorator]
def count_bits(_: Any, bits: Any) -> Any:
    """The number of bits that are set."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.ctpop(arguments[0])

    return types.int64(types.int64), generate


def _broadcast(builder: Any, value: Any) -> Any:
    first_lane = builder.insert_element(_VECTOR(None), value, ir.IntType(32)(0))
    return builder.shuffle_vector(
        first_lane, first_lane, ir.VectorType(ir.IntType(32), LANES)(None)
    )
