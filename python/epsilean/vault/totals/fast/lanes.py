"""A value of 16 int32 lanes, for numba.

Each operation is plain LLVM IR, which LLVM lowers to whatever the processor has: AVX-512, AVX2,
SSE2 or NEON. Arithmetic wraps. Loads and stores take a flat position, and do not check it.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model

LANES = 16

_I32, _I64 = ir.IntType(32), ir.IntType(64)
_VECTOR = ir.VectorType(_I32, LANES)


class _LanesType(types.Type):  # type: ignore[misc]
    pass


_LANES = _LanesType("Lanes")
register_model(_LanesType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))


def _operation(result: Any) -> Callable[[Callable[..., Any]], Any]:
    """Make a function that writes IR callable from a kernel. Arrays reach it as pointers."""

    def define(write: Callable[..., Any]) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            values = cgutils.unpack_tuple(builder, arguments[0])
            return write(
                builder,
                *(
                    context.make_array(kind)(context, builder, value).data
                    if isinstance(kind, types.Array)
                    else value
                    for kind, value in zip(signature.args[0], values, strict=True)
                ),
            )

        def resolve(typing_context: Any, *kinds: Any) -> Any:
            return result(types.StarArgTuple.from_types(kinds)), generate

        resolve.__name__ = write.__name__
        return intrinsic(resolve)

    return define


def _address(builder: Any, array: Any, at: Any, count: int = LANES) -> Any:
    vector = ir.VectorType(array.type.pointee, count)
    return builder.bitcast(builder.gep(array, [at]), vector.as_pointer())


def _shuffle(builder: Any, vector: Any, order: list[int]) -> Any:
    return builder.shuffle_vector(vector, vector, ir.VectorType(_I32, len(order))(order))


def _reduce(builder: Any, name: str, vector: Any) -> Any:
    lane = vector.type.element
    function = cgutils.get_or_insert_function(
        builder.module,
        ir.FunctionType(lane, [vector.type]),
        f"llvm.vector.reduce.{name}.v{LANES}i{lane.width}",
    )
    return builder.call(function, [vector])


@_operation(_LANES)
def splat(builder: Any, value: Any) -> Any:
    """Put an integer in every lane."""
    first = builder.insert_element(_VECTOR(None), builder.trunc(value, _I32), _I32(0))
    return _shuffle(builder, first, [0] * LANES)


@_operation(_LANES)
def load(builder: Any, array: Any, at: Any) -> Any:
    """Read from an int16 or an int32 array."""
    return builder.sext(builder.load(_address(builder, array, at), align=2), _VECTOR)


@_operation(types.void)
def store(builder: Any, array: Any, at: Any, lanes: Any) -> None:
    """Write to an int32 array."""
    builder.store(lanes, _address(builder, array, at), align=4)


@_operation(_LANES)
def add(builder: Any, left: Any, right: Any) -> Any:
    return builder.add(left, right)


@_operation(_LANES)
def subtract(builder: Any, left: Any, right: Any) -> Any:
    return builder.sub(left, right)


@_operation(_LANES)
def multiply(builder: Any, left: Any, right: Any) -> Any:
    return builder.mul(left, right)


@_operation(_LANES)
def divide(builder: Any, left: Any, right: Any) -> Any:
    """Round towards zero. It is quick only when `right` is a constant."""
    return builder.sdiv(left, right)


@_operation(_LANES)
def bitwise_and(builder: Any, left: Any, right: Any) -> Any:
    return builder.and_(left, right)


@_operation(_LANES)
def unsigned_minimum(builder: Any, left: Any, right: Any) -> Any:
    return builder.select(builder.icmp_unsigned("<", left, right), left, right)


@_operation(_LANES)
def where_less(builder: Any, left: Any, right: Any, then: Any, otherwise: Any) -> Any:
    return builder.select(builder.icmp_signed("<", left, right), then, otherwise)


@_operation(types.int64)
def least(builder: Any, lanes: Any) -> Any:
    return builder.sext(_reduce(builder, "smin", lanes), _I64)


@_operation(types.int64)
def total(builder: Any, lanes: Any) -> Any:
    """Add the lanes in 64 bits, which cannot wrap."""
    return _reduce(builder, "add", builder.sext(lanes, ir.VectorType(_I64, LANES)))


@_operation(_LANES)
def pair_products(builder: Any, row: Any, at: Any, pairs: Any, pairs_at: Any) -> Any:
    """Take the dot product of the two int16 at `at` with each of 16 int16 pairs.

    On x86 this is one instruction, `pmaddwd`.
    """
    wide = ir.VectorType(_I32, 2 * LANES)
    pair = builder.load(_address(builder, row, at, 2), align=2)
    repeated = builder.sext(_shuffle(builder, pair, [0, 1] * LANES), wide)
    others = builder.load(_address(builder, pairs, pairs_at, 2 * LANES), align=2)
    products = builder.mul(repeated, builder.sext(others, wide))
    even, odd = (_shuffle(builder, products, list(range(k, 2 * LANES, 2))) for k in (0, 1))
    return builder.add(even, odd)
