"""Binary search inside kernels."""

from tempnet_cli.core.array_types import Array
from tempnet_cli.jit.decorators import compile_inline_kernel


@compile_inline_kernel
def find_lower_bound(sorted_values: Array, start: int, stop: int, key: float) -> int:
    """Return the first index in [start, stop) whose value is at least `key`, or `stop` if there is none."""
    low, high = start, stop
    while low < high:
        middle = (low + high) >> 1
        if sorted_values[middle] < key:
            low = middle + 1
        else:
            high = middle
    return low


@compile_inline_kernel
def gallop_to(sorted_values: Array, start: int, stop: int, key: float) -> int:
    """Find the lower bound of `key` by exponential search from `start`."""
    width = 1
    while start + width <= stop and sorted_values[start + width - 1] < key:
        start, width = start + width, 2 * width
    return find_lower_bound(sorted_values, start, min(start + width - 1, stop), key)
