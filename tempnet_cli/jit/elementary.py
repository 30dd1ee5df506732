"""Elementwise exp and log from the C library. NumPy's differ in the last digit with and without AVX-512."""

import math
from collections.abc import Callable

import numpy as np

from tempnet_cli.core.array_types import Array, Floats
from tempnet_cli.jit.decorators import compile_kernel


def _wrap_kernel(kernel: Callable[[Floats], None]) -> Callable[[Array], Floats]:
    def apply_kernel(values: Array) -> Floats:
        result = np.array(values, np.float64)
        kernel(result)
        return result

    return apply_kernel


@compile_kernel
def _apply_exp(values: Floats) -> None:
    for index in range(len(values)):
        values[index] = math.exp(values[index])


@compile_kernel
def _apply_log(values: Floats) -> None:
    for index in range(len(values)):
        values[index] = math.log(values[index])


@compile_kernel
def _apply_log1p(values: Floats) -> None:
    for index in range(len(values)):
        values[index] = math.log1p(values[index])


@compile_kernel
def _apply_expm1(values: Floats) -> None:
    for index in range(len(values)):
        values[index] = math.expm1(values[index])


exp, expm1, log, log1p = map(_wrap_kernel, (_apply_exp, _apply_expm1, _apply_log, _apply_log1p))
