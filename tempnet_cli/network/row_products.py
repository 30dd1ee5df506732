"""For pairs of nodes, the sum over intervals of factor × one node's value × the other's."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from tempnet_cli.core.array_types import Array, Codes, Floats, Ints
from tempnet_cli.jit.decorators import compile_kernel, compile_kernel_variant
from tempnet_cli.jit.intrinsics import prefetch
from tempnet_cli.network.node_blocks import NodeBlock, NodeRows
from tempnet_cli.network.row_pairs import map_row_pairs
from tempnet_cli.runtime.workspace import Workspace

_MAX_PREFETCHED_ENTRIES = 200


def compute_row_products(
    blocks: Sequence[NodeBlock], left: Codes, right: Codes, factor: Floats, workspace: Workspace
) -> Floats:
    """Return the weighted dot product of rows `left[k]` and `right[k]` of the table. `left` must be sorted."""
    sums = np.empty((1, len(left)))
    map_row_pairs(partial(_multiply_block_pair, factor), blocks, left, right, sums, workspace)
    return sums.ravel()


def _multiply_block_pair(
    factor: Floats, pairs: Ints, left: Codes, right: Codes, left_rows: NodeRows, right_rows: NodeRows, sums: Floats
) -> None:
    dense_row = np.zeros(len(factor))
    if left_rows.is_narrow and right_rows.is_narrow:
        _multiply_narrow_rows(pairs, left, right, *left_rows, *right_rows, factor, dense_row, sums[0])
    else:
        _multiply_wide_rows(pairs, left, right, *left_rows.widen(), *right_rows.widen(), factor, dense_row, sums[0])


def _multiply_rows(
    pairs: Ints, left: Codes, right: Codes,
    left_first: int, left_offsets: Ints, left_interval: Array, left_value: Array,
    right_first: int, right_offsets: Ints, right_interval: Array, right_value: Array,
    factor: Floats, dense_row: Floats, sums: Floats,
) -> None:  # fmt: skip
    """Scatter each left row into `dense_row`, and gather from it along the right row.

    A much longer right row is searched instead. Both add the same terms in the same order, so give the same bits.
    """
    entries_per_cache_line = 64 // left_value.itemsize
    for index in range(len(pairs)):
        pair = pairs[index]
        if index + 4 < len(pairs):
            prefetch(right_offsets, right[pairs[index + 4]] - right_first)
            row = left[pairs[index + 2]] - left_first
            for line in range(
                left_offsets[row],
                min(left_offsets[row + 1], left_offsets[row] + _MAX_PREFETCHED_ENTRIES),
                entries_per_cache_line,
            ):
                prefetch(left_interval, line)
                prefetch(left_value, line)
            row = right[pairs[index + 2]] - right_first
            for line in range(
                right_offsets[row],
                min(right_offsets[row + 1], right_offsets[row] + _MAX_PREFETCHED_ENTRIES),
                entries_per_cache_line,
            ):
                prefetch(right_interval, line)
                prefetch(right_value, line)
        row = left[pair] - left_first
        left_entries = range(np.uint64(left_offsets[row]), np.uint64(left_offsets[row + 1]))
        if index == 0 or left[pairs[index - 1]] != left[pair]:
            for entry in left_entries:
                dense_row[left_interval[entry]] = left_value[entry]
        start, stop = right_offsets[right[pair] - right_first], right_offsets[right[pair] - right_first + 1]
        total = 0.0
        if stop - start <= 32 * (left_offsets[row + 1] - left_offsets[row]):
            for entry in range(np.uint64(start), np.uint64(stop)):
                interval = right_interval[entry]
                total += dense_row[interval] * right_value[entry] * factor[interval]
        else:  # The right node is a hub: look up the few intervals of the left one.
            for entry in left_entries:
                interval, high = left_interval[entry], stop - 1
                while start < high:
                    middle = (start + high) // 2
                    if right_interval[middle] < interval:
                        start = middle + 1
                    else:
                        high = middle
                if right_interval[start] == interval:
                    total += left_value[entry] * right_value[start] * factor[interval]
        sums[pair] = total
        if index + 1 == len(pairs) or left[pairs[index + 1]] != left[pair]:
            if len(dense_row) <= 16 * (left_offsets[row + 1] - left_offsets[row]):
                dense_row[:] = 0.0
            else:
                for entry in left_entries:
                    dense_row[left_interval[entry]] = 0.0


_multiply_narrow_rows, _multiply_wide_rows = compile_kernel(_multiply_rows), compile_kernel_variant(_multiply_rows)
