"""Integer sorting that is fast on every CPU.

NumPy's AVX-512 sort is five times slower on AMD Zen 4 than its AVX2 sort. The command disables it before NumPy is
imported, which a library cannot do, so there the API and Dask workers use a radix sort. The results are the same.
"""

import os

import numpy as np
from llvmlite.binding import get_host_cpu_name

from tempnet_cli.core.array_types import Array, Ints
from tempnet_cli.jit.decorators import compile_kernel

HAS_SLOW_NUMPY_SORT = get_host_cpu_name() == "znver4" and not any(
    f"NPY_{action}_CPU_FEATURES" in os.environ for action in ("ENABLE", "DISABLE")
)
# Smaller arrays are not worth compiling or loading the kernel.
MIN_RADIX_SORT_SIZE = 1 << 15


def sort_in_place(keys: Array) -> None:
    if _is_radix_sort_faster(keys):
        offset = keys.min(keepdims=True).astype(np.uint64)
        keys[:] = _sort_by_radix(keys, np.empty(0, np.int64))[0] + offset
    else:
        keys.sort()


def argsort_unstable(keys: Array) -> Ints:
    return _sort_by_radix(keys, np.arange(len(keys)))[1] if _is_radix_sort_faster(keys) else np.argsort(keys)


def _is_radix_sort_faster(keys: Array) -> bool:
    return bool(HAS_SLOW_NUMPY_SORT) and len(keys) >= MIN_RADIX_SORT_SIZE and keys.dtype.kind in "iu"


def _sort_by_radix(keys: Array, payload: Ints) -> tuple[Array, Ints]:
    """Return the sorted keys minus their minimum, and `payload`, which may be empty, in the same order."""
    source = np.subtract(keys, keys.min(), dtype=np.uint64, casting="unsafe"), payload
    target = np.empty_like(source[0]), np.empty_like(payload)
    for shift in range(0, int(source[0].max()).bit_length(), 8):
        _scatter_by_digit(*source, np.uint64(shift), np.zeros(257, np.uint64), *target)
        source, target = target, source
    return source


@compile_kernel
def _scatter_by_digit(
    keys: Array, payload: Ints, shift: np.uint64, offsets: Array, sorted_keys: Array, sorted_payload: Ints
) -> None:
    """Run one stable counting sort on the byte at `shift`. `offsets` must be zeros."""
    mask, one = np.uint64(255), np.uint64(1)
    for key in keys:
        offsets[(key >> shift & mask) + one] += one
    for digit in range(256):
        offsets[digit + 1] += offsets[digit]
    for index in range(len(keys)):
        byte = keys[index] >> shift & mask
        position = offsets[byte]
        offsets[byte], sorted_keys[position] = position + one, keys[index]
        if len(payload):
            sorted_payload[position] = payload[index]
