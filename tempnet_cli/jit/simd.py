"""SIMD arithmetic on eight doubles, inside kernels. Numba does not vectorize loops this short.

`load` and `store` take a row of a C-contiguous float64 array with eight columns, which is not checked.
`+ - * /` work lane by lane, and broadcast a float.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic, models, overload, register_model

from tempnet_cli.core.array_types import Floats

LANES = 8
_VECTOR = ir.VectorType(ir.DoubleType(), LANES)


class _Lanes(types.Type):  # type: ignore[misc]
    pass


_lanes = _Lanes("lanes")
register_model(_Lanes)(lambda manager, numba_type: models.PrimitiveModel(manager, numba_type, _VECTOR))


def allocate_aligned_rows(row_count: int) -> Floats:
    """Allocate zeros of shape (`row_count`, 8), with each row aligned to a cache line."""
    flat = np.zeros((row_count + 1) * LANES)
    return flat[-flat.ctypes.data % (8 * LANES) // 8 :][: row_count * LANES].reshape(row_count, LANES)


def _define_intrinsic(return_type: Any, emit: Callable[..., Any], arity: int) -> Any:
    """Define an intrinsic whose LLVM IR comes from `emit(builder, *arguments)`. Float arguments are broadcast."""

    def generate_code(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        def convert_argument(numba_type: Any, value: Any) -> Any:
            if isinstance(numba_type, types.Array):
                return builder.bitcast(
                    context.make_array(numba_type)(context, builder, value).data, _VECTOR.as_pointer()
                )
            if numba_type == types.float64:
                first = builder.insert_element(_VECTOR(ir.Undefined), value, ir.IntType(32)(0))
                return _emit_shuffle(builder, first, [0] * LANES)
            return value

        return emit(builder, *map(convert_argument, signature.args, values))

    typers = [
        lambda _, a: (return_type(a), generate_code),
        lambda _, a, b: (return_type(a, b), generate_code),
        lambda _, a, b, c: (return_type(a, b, c), generate_code),
    ]
    return intrinsic(typers[arity - 1])


def _emit_shuffle(builder: Any, vector: Any, order: list[int], second: Any = None) -> Any:
    """Select the lanes `order` from the concatenation of `vector` and `second`."""
    mask = ir.VectorType(ir.IntType(32), len(order))(order)
    return builder.shuffle_vector(vector, vector if second is None else second, mask)


def _emit_row_address(builder: Any, rows: Any, row: Any) -> Any:
    return builder.gep(rows, [row])


def _emit_sum(builder: Any, vector: Any) -> Any:
    for distance in (4, 2, 1):
        vector = builder.fadd(vector, _emit_shuffle(builder, vector, [lane ^ distance for lane in range(LANES)]))
    return builder.extract_element(vector, ir.IntType(32)(0))


def _emit_two_sums(builder: Any, first: Any, second: Any) -> Any:
    def emit_pairwise_sum(left: Any, right: Any, *orders: list[int]) -> Any:
        return builder.fadd(*(_emit_shuffle(builder, left, order, right) for order in orders))

    halves = (emit_pairwise_sum(vector, vector, [0, 1, 2, 3], [4, 5, 6, 7]) for vector in (first, second))
    interleaved = emit_pairwise_sum(*halves, [0, 4, 2, 6], [1, 5, 3, 7])
    sums, pair = (
        emit_pairwise_sum(interleaved, interleaved, [0, 1], [2, 3]),
        ir.ArrayType(ir.DoubleType(), 2)(ir.Undefined),
    )
    for index in range(2):
        pair = builder.insert_value(pair, builder.extract_element(sums, ir.IntType(32)(index)), index)
    return pair


def _emit_powers(builder: Any, vector: Any) -> Any:
    for distance in (1, 2, 4):  # A parallel prefix product.
        order = [lane - distance if lane >= distance else LANES for lane in range(LANES)]
        vector = builder.fmul(vector, _emit_shuffle(builder, vector, order, _VECTOR([1.0] * LANES)))
    return vector


def _emit_store(builder: Any, rows: Any, row: Any, vector: Any) -> None:
    builder.store(vector, _emit_row_address(builder, rows, row), align=8)


load = _define_intrinsic(
    _lanes, lambda builder, rows, row: builder.load(_emit_row_address(builder, rows, row), align=8), 2
)
store = _define_intrinsic(types.void, _emit_store, 3)
broadcast = _define_intrinsic(_lanes, lambda _, vector: vector, 1)
# x, x², …, x⁸.
compute_powers = _define_intrinsic(_lanes, _emit_powers, 1)
sum_lanes = _define_intrinsic(types.float64, _emit_sum, 1)
# The horizontal sums of two vectors, for little more than the cost of one.
sum_lanes_of_two = _define_intrinsic(types.UniTuple(types.float64, 2), _emit_two_sums, 2)
maximum = _define_intrinsic(_lanes, lambda builder, a, b: builder.select(builder.fcmp_ordered(">", a, b), a, b), 2)
minimum = _define_intrinsic(_lanes, lambda builder, a, b: builder.select(builder.fcmp_ordered("<", a, b), a, b), 2)


def _overload_operator(operation: Any, emit: Callable[..., Any]) -> None:
    apply = _define_intrinsic(_lanes, emit, 2)
    overload(operation)(lambda a, b: (lambda a, b: apply(a, b)) if _lanes in (a, b) else None)


_overload_operator(operator.add, ir.IRBuilder.fadd)
_overload_operator(operator.sub, ir.IRBuilder.fsub)
_overload_operator(operator.mul, ir.IRBuilder.fmul)
_overload_operator(operator.truediv, ir.IRBuilder.fdiv)
