"""Decorators that compile a function with Numba at its first call and cache the machine code.

A kernel releases the GIL, and may call kernels and read constants of any module. Each further signature of a kernel
is compiled separately, so call it with one set of argument types.
"""

from collections.abc import Callable
from types import FunctionType
from typing import Any, TypeVar, cast

import numba
from numba.core import event

from tempnet_cli.core import progress
from tempnet_cli.jit.cache import UNWRITABLE_NOTICE, KernelCache

Function = TypeVar("Function", bound=Callable[..., Any])

_compile_notice = "Compiling numerical kernels on first use. Later runs load them from the cache."


def compile_kernel(function: Function) -> Function:
    return _create_dispatcher(function)


def compile_reassociating_kernel(function: Function) -> Function:
    """As `compile_kernel`, but sums may be reordered (deterministically) so that they vectorize."""
    return _create_dispatcher(function, fastmath={"reassoc", "contract"})


def compile_inline_kernel(function: Function) -> Function:
    """As `compile_kernel`, but the body is inlined into each calling kernel, for any argument types."""
    return _create_dispatcher(function, inline="always")


def compile_kernel_variant(function: Function) -> Function:
    """Compile a copy of `function`, for a second set of argument types."""
    copy = FunctionType(function.__code__, function.__globals__)
    copy.__qualname__ += "_variant"
    copy.__annotations__ = function.__annotations__
    return compile_kernel(cast(Function, copy))


def _create_dispatcher(function: Function, **options: object) -> Function:
    global _compile_notice
    dispatcher = numba.njit(nogil=True, error_model="numpy", no_cfunc_wrapper=True, **options)(function)
    try:
        dispatcher._cache = KernelCache(function)
    except RuntimeError:  # Numba found no writable cache directory.
        _compile_notice = UNWRITABLE_NOTICE
    return cast(Function, dispatcher)


class _CompileListener(event.Listener):  # type: ignore[misc]
    def on_start(self, _: object) -> None:
        progress.print_notice(_compile_notice)

    def on_end(self, _: object) -> None:
        pass


event.register("numba:compile", _CompileListener())
