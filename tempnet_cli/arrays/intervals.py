"""Map time steps to the intervals that contain them."""

import numpy as np

from tempnet_cli.core.array_types import Ints
from tempnet_cli.jit.decorators import compile_kernel
from tempnet_cli.jit.search import find_lower_bound


def find_interval_indices(step: Ints, starts: Ints) -> Ints:
    """Return, for each step, the index of the last element of `starts` that is at most that step."""
    interval = np.empty(len(step), np.int64)
    shift = (int(starts[-1]) // min(len(step) + 1, 1 << 16)).bit_length()
    coarse_index = np.searchsorted(starts, np.arange((starts[-1] >> shift) + 2) << shift, "right") - 1
    _search_intervals(step, starts, np.maximum(coarse_index, 0), shift, interval)
    return interval


@compile_kernel
def _search_intervals(step: Ints, starts: Ints, coarse_index: Ints, shift: int, interval: Ints) -> None:
    """Binary-search `starts` within the range that `coarse_index` gives for `step >> shift`, which is often empty."""
    for event in range(len(step)):
        bucket = min(step[event] >> shift, len(coarse_index) - 2)
        interval[event] = (
            find_lower_bound(starts, coarse_index[bucket] + 1, coarse_index[bucket + 1] + 1, step[event] + 1) - 1
        )
