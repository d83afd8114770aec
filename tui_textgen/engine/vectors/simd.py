"""A whole matrix row as one value, for numba.

`load` gives a row as a few LLVM vectors, which the compiler keeps in the processor's vector registers,
whatever their width. So `row = add_scaled(row, g, other)` needs no loop and touches no memory.
The width must be known when compiling, so it travels in a type: the length of the tuple `shape`.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model
from numpy.typing import NDArray

LANES = 16  # floats in a cache line
_ALIGNMENT = 4 * LANES
_FAST = ("fast",)
_INT32 = ir.IntType(32)
_LINE = ir.VectorType(ir.FloatType(), LANES)

Matrix = NDArray[np.float32]
Shape = tuple[int, ...]


def shape_for(dim: int) -> Shape:
    return (0,) * -(-dim // LANES)


def aligned_zeros(rows: int, shape: Shape) -> Matrix:
    """A matrix whose rows each start a cache line."""
    width = len(shape) * LANES
    memory = np.zeros(rows * width + LANES, np.float32)
    skip = -memory.ctypes.data % _ALIGNMENT // 4
    return memory[skip : skip + rows * width].reshape(rows, width)


class Row(types.Type):
    def __init__(self, lines: int) -> None:
        self.lines = lines
        super().__init__(name=f"Row{lines}")


@register_model(Row)
class _RowModel(models.PrimitiveModel):
    def __init__(self, manager: Any, row: Row) -> None:
        # Not one long vector: LLVM takes those apart float by float unless their length is a power of two.
        super().__init__(manager, row, ir.ArrayType(_LINE, row.lines))


def _addresses(context: Any, builder: Any, signature: Any, arguments: Any, row: Row) -> list[Any]:
    """The address of each cache line of row `arguments[1]` in the matrix `arguments[0]`."""
    data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
    index = context.cast(builder, arguments[1], signature.args[1], types.intp)
    lines = builder.bitcast(data, _LINE.as_pointer())
    first = builder.gep(lines, [builder.mul(index, index.type(row.lines))])
    return [builder.gep(first, [_INT32(line)]) for line in range(row.lines)]


def _pairs(builder: Any, row: Any, other: Any) -> Iterator[tuple[Any, Any]]:
    return zip(cgutils.unpack_tuple(builder, row), cgutils.unpack_tuple(builder, other), strict=True)


def _lanes(builder: Any, vector: Any, chosen: range | list[int]) -> Any:
    mask = ir.Constant(ir.VectorType(_INT32, len(chosen)), list(chosen))
    return builder.shuffle_vector(vector, vector, mask)


@intrinsic
def load(typing: Any, matrix: Any, index: Any, shape: Any) -> Any:
    row = Row(len(shape))

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        addresses = _addresses(context, builder, signature, arguments, row)
        return cgutils.pack_array(builder, [builder.load(address, align=_ALIGNMENT) for address in addresses])

    return row(matrix, index, shape), emit


@intrinsic
def store(typing: Any, matrix: Any, index: Any, row: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        for line, address in enumerate(_addresses(context, builder, signature, arguments, row)):
            builder.store(builder.extract_value(arguments[2], line), address, align=_ALIGNMENT)

    return types.void(matrix, index, row), emit


@intrinsic
def prefetch(typing: Any, matrix: Any, index: Any, shape: Any) -> Any:
    """Start bringing a row into the cache, to be written."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, _INT32, _INT32, _INT32])
        hint = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        for address in _addresses(context, builder, signature, arguments, Row(len(shape))):
            builder.call(hint, [builder.bitcast(address, cgutils.voidptr_t), *map(_INT32, (1, 3, 1))])

    return types.void(matrix, index, shape), emit


@intrinsic
def zeros(typing: Any, shape: Any) -> Any:
    row = Row(len(shape))
    return row(shape), lambda context, *_: ir.Constant(context.get_value_type(row), None)


@intrinsic
def add_scaled(typing: Any, row: Any, scale: Any, other: Any) -> Any:
    """row + scale · other"""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        factor = context.cast(builder, arguments[1], scale, types.float32)
        broadcast = _lanes(builder, builder.insert_element(_LINE(None), factor, _INT32(0)), [0] * LANES)
        lines = [
            builder.fadd(own, builder.fmul(broadcast, added, flags=_FAST), flags=_FAST)
            for own, added in _pairs(builder, arguments[0], arguments[2])
        ]
        return cgutils.pack_array(builder, lines)

    return row(row, scale, other), emit


@intrinsic
def dot(typing: Any, row: Any, other: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        total, *products = (builder.fmul(*pair, flags=_FAST) for pair in _pairs(builder, *arguments))
        for product in products:
            total = builder.fadd(total, product, flags=_FAST)
        for half in (8, 4, 2, 1):
            halves = _lanes(builder, total, range(half)), _lanes(builder, total, range(half, 2 * half))
            total = builder.fadd(*halves, flags=_FAST)
        return builder.extract_element(total, _INT32(0))

    return types.float32(row, other), emit
