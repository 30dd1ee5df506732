"""Group the nodes of each interval by their strengths. Nodes of one class have the same fitted activity."""

from functools import partial
from typing import NamedTuple

import numpy as np

from tempnet_cli.arrays.arrow import to_arrow, to_numpy
from tempnet_cli.arrays.sorted_arrays import compute_offsets, expand_row_indices, find_run_starts
from tempnet_cli.core.array_types import Array, Codes, Floats, Ints
from tempnet_cli.network.network import Network
from tempnet_cli.network.node_blocks import NodeBlock
from tempnet_cli.network.strength_table import build_strength_table
from tempnet_cli.runtime.array_store import ArrayStore


class StrengthClasses(NamedTuple):
    """A class is an interval and a group with an outgoing and an incoming strength. Undirected, the two are equal."""

    interval: Ints
    group: Ints
    out_strength: Ints
    in_strength: Ints
    node_count: Floats


def build_class_table(network: Network, starts: Ints, groups: Codes | None) -> tuple[list[NodeBlock], StrengthClasses]:
    """Return the table of each node's class index in each interval, and the classes in ascending order."""
    workspace = network.workspace
    blocks = build_strength_table(network, starts, by_direction=False, side_columns=network.directed)
    classify = partial(_classify_block, network.directed, groups, workspace.store)
    blocks, block_classes = map(list, zip(*workspace.map(classify, blocks, "grouping strengths"), strict=True))
    *keys, node_count = map(np.concatenate, zip(*block_classes, strict=True))
    order = np.lexsort(keys[::-1])
    firsts = find_run_starts(*(key[order] for key in keys))
    class_index = np.empty(len(order), np.uint32)
    class_index[order] = np.repeat(np.arange(len(firsts)), np.diff(firsts, append=len(order)))
    classes = StrengthClasses._make([*(key[order[firsts]] for key in keys), np.add.reduceat(node_count[order], firsts)])
    parts = np.split(class_index, np.cumsum([len(each.interval) for each in block_classes])[:-1])
    renumber = partial(_renumber_block, workspace.store)
    return list(workspace.map(renumber, list(zip(blocks, parts, strict=True)), "grouping strengths")), classes


def _classify_block(
    directed: bool, groups: Codes | None, store: ArrayStore, block: NodeBlock
) -> tuple[NodeBlock, StrengthClasses]:
    """Replace the strengths by indices into the block's own classes."""
    _, offsets, column, value = block.load()
    interval, strengths = column.astype(np.int64), [value.astype(np.int64)]
    if directed:
        is_incoming = (interval & 1).astype(np.bool_)
        interval >>= 1
        is_first = np.diff(interval, prepend=-1) != 0
        is_first[offsets[offsets < len(interval)]] = True
        firsts = np.flatnonzero(is_first)
        strengths = [np.add.reduceat(strengths[0] * side, firsts) for side in (~is_incoming, is_incoming)]
        offsets, interval = compute_offsets(is_first)[offsets], interval[firsts]
    group = None if groups is None else groups[block.first + expand_row_indices(offsets)].astype(np.int64)
    code = interval if group is None else _encode_values(interval << 32 | group)
    for strength in strengths:
        # A strength may need all 64 bits, so a large one is replaced by its own code first.
        code = _encode_values(code << 32 | (strength if strength.max(initial=0) < 2**32 else _encode_values(strength)))
    node_count = np.bincount(code).astype(np.float64)
    member = np.empty(len(node_count), np.int64)
    member[code] = np.arange(len(code))
    block.arrays.discard()
    arrays = store.put(offsets=offsets, interval=interval.astype(np.uint32), value=code.astype(np.uint32))
    class_group = np.zeros_like(member) if group is None else group[member]
    classes = StrengthClasses(interval[member], class_group, strengths[0][member], strengths[-1][member], node_count)
    return NodeBlock(block.first, block.stop, arrays), classes


def _encode_values(values: Ints) -> Ints:
    """Number the distinct values, by hashing."""
    return to_numpy(to_arrow(values).dictionary_encode().indices, np.int32).astype(np.int64)


def _renumber_block(store: ArrayStore, task: tuple[NodeBlock, Array]) -> NodeBlock:
    block, class_index = task
    _, offsets, interval, code = block.load()
    arrays = store.put(offsets=offsets.copy(), interval=interval.copy(), value=class_index[code])
    block.arrays.discard()
    return NodeBlock(block.first, block.stop, arrays)
