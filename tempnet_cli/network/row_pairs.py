"""Evaluate a function of two rows of a node table for many pairs, without holding the table in memory."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from tempnet_cli.arrays.chunking import split_by_size
from tempnet_cli.arrays.sorted_arrays import compute_offsets
from tempnet_cli.core.array_types import Codes, Floats, Ints
from tempnet_cli.network.node_blocks import NodeBlock, NodeRows
from tempnet_cli.runtime.workspace import Workspace

# Arguments: the indices of the pairs to evaluate; all left rows; all right rows; the two blocks that hold the rows
# of those pairs; and an array with a column per pair, to update in place.
PairFunction = Callable[[Ints, Codes, Codes, NodeRows, NodeRows, Floats], None]


def map_row_pairs(
    function: PairFunction, blocks: Sequence[NodeBlock], left: Codes, right: Codes, values: Floats, workspace: Workspace
) -> None:
    """Update `values` in place, by a block nested-loop join of the table with itself. `left` must be sorted."""
    sizes = compute_offsets(np.array([block.arrays.nbytes for block in blocks]))
    group_bytes = min(workspace.task_bytes // 2, sizes[-1] // (4 * workspace.parallel_tasks) + 1)
    tasks, ranges = [], []
    for first, stop in split_by_size(sizes, group_bytes):
        pairs = slice(*np.searchsorted(left, np.array([blocks[first].first, blocks[stop - 1].stop], np.int32)))
        if pairs.start < pairs.stop:
            tasks.append((blocks[first:stop], left[pairs], right[pairs], values[:, pairs]))
            ranges.append(pairs)
    for pairs, part in zip(
        ranges, workspace.map(partial(_join_blocks, function, blocks), tasks, "scoring"), strict=True
    ):
        values[:, pairs] = part


def _join_blocks(
    function: PairFunction, blocks: Sequence[NodeBlock], task: tuple[Sequence[NodeBlock], Codes, Codes, Floats]
) -> Floats:
    """Hold the task's left blocks in memory, and load each right block once."""
    left_blocks, left, right, values = task
    values = np.array(values, order="C")
    loaded = {block.first: block.load() for block in left_blocks}
    first_rows = np.array([block.first for block in blocks], np.int32)
    right_block = (np.searchsorted(first_rows, right, "right") - 1).astype(np.min_scalar_type(len(blocks)))
    by_right_block = np.argsort(right_block, kind="stable")
    bounds = compute_offsets(np.bincount(right_block, minlength=len(blocks)))
    left_bounds = np.searchsorted(left, np.array([block.first for block in left_blocks[1:]], np.int32))
    for block, start, stop in zip(blocks, bounds, bounds[1:], strict=False):
        if start < stop:
            right_rows, pairs = loaded.get(block.first) or block.load(), by_right_block[start:stop]
            for left_block, part in zip(left_blocks, np.split(pairs, np.searchsorted(pairs, left_bounds)), strict=True):
                if len(part):
                    function(part, left, right, loaded[left_block.first], right_rows, values)
    return values
