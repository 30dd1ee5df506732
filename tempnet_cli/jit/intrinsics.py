"""Two LLVM instructions that Numba does not expose. They can be called only from kernels."""

from collections.abc import Callable
from typing import Any, cast

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from tempnet_cli.core.array_types import Array, Bytes


def _emit_element_address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    array = context.make_array(signature.args[0])(context, builder, arguments[0])
    return builder.gep(array.data, [arguments[1]])


def _type_prefetch(_: Any, array: Any, index: Any) -> Any:
    def generate_code(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        pointer, int32 = ir.IntType(8).as_pointer(), ir.IntType(32)
        function_type = ir.FunctionType(ir.VoidType(), [pointer, int32, int32, int32])
        address = builder.bitcast(_emit_element_address(context, builder, signature, arguments), pointer)
        read_access, high_locality, data_cache = int32(0), int32(3), int32(1)
        builder.call(
            builder.module.declare_intrinsic("llvm.prefetch", [pointer], function_type),
            [address, read_access, high_locality, data_cache],
        )

    return types.void(array, types.int64), generate_code


def _type_load_word(_: Any, array: Any, index: Any) -> Any:
    def generate_code(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address = builder.bitcast(
            _emit_element_address(context, builder, signature, arguments), ir.IntType(64).as_pointer()
        )
        return builder.load(address, align=1)

    return types.int64(array, types.int64), generate_code


# Prefetch the element at a flat index into the CPU cache. An out-of-bounds index is safe.
prefetch = cast(Callable[[Array, int], None], intrinsic(_type_prefetch))
# Load the eight bytes at an unaligned index as one int64. All eight must be in bounds.
load_word = cast(Callable[[Bytes, int], int], intrinsic(_type_load_word))
