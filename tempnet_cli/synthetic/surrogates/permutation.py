"""Keyed pseudorandom permutations of nodes, evaluated one node at a time and never stored."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from tempnet_cli.arrays.sorted_arrays import compute_offsets
from tempnet_cli.core.array_types import Array, Codes, Ints
from tempnet_cli.jit.decorators import compile_kernel

# A Feistel network on few bits is far from uniform, so groups up to this size are ranked by hash instead.
MAX_RANKED_SIZE = 64
FEISTEL_ROUND_COUNT = 8


@dataclass(frozen=True)
class GroupPermutations:
    """An independent permutation of the nodes for each integer index. Each maps every group onto itself."""

    key: np.uint64
    # The nodes sorted by group.
    members: Codes
    # For each node: its group's offset in `members`, its group's size, and its index in the group.
    node_table: Codes

    @staticmethod
    def from_labels(labels: Array, seed: int) -> "GroupPermutations":
        _, groups, sizes = np.unique(labels, return_inverse=True, return_counts=True)
        members = np.argsort(groups, kind="stable").astype(np.int32)
        node_table = np.empty((len(labels), 3), np.int32)
        node_table[:, 0], node_table[:, 1] = compute_offsets(sizes)[groups], sizes[groups]
        node_table[members, 2] = np.arange(len(labels)) - node_table[members, 0]
        return GroupPermutations(np.random.SeedSequence(seed).generate_state(1, np.uint64)[0], members, node_table)

    def map_nodes(self, nodes: Codes, indices: Ints) -> Codes:
        """Return the image of each node under the permutation with the corresponding index."""
        images = np.empty_like(nodes)
        _map_nodes(self.key, self.members, self.node_table, nodes, indices, images)
        return images


@compile_kernel
def _map_nodes(key: np.uint64, members: Codes, node_table: Codes, nodes: Codes, indices: Ints, images: Codes) -> None:
    for row in range(len(nodes)):
        offset, size, index = node_table[nodes[row], 0], node_table[nodes[row], 1], node_table[nodes[row], 2]
        group_key = _hash_integer(_hash_integer(key, indices[row]), np.int64(offset))
        if size <= MAX_RANKED_SIZE:
            image = _rank_by_hash(group_key, np.int64(index), np.int64(size))
        else:
            image = _encrypt_index(group_key, np.int64(index), np.int64(size))
        images[row] = members[offset + image]


@compile_kernel
def _hash_integer(key: np.uint64, value: Any) -> np.uint64:
    """Return output number `value` of the SplitMix64 generator seeded with `key`. It is injective in `value`."""
    state = key + np.uint64(value + 1) * np.uint64(0x9E3779B97F4A7C15)
    state = (state ^ (state >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    state = (state ^ (state >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return state ^ (state >> np.uint64(31))


@compile_kernel
def _rank_by_hash(key: np.uint64, index: Any, size: Any) -> Any:
    """Return the rank of the hash of `index` among the hashes of 0 to `size` - 1."""
    own_hash, rank = _hash_integer(key, index), 0
    for other in range(size):
        rank += int(_hash_integer(key, other) < own_hash)
    return rank


@compile_kernel
def _encrypt_index(key: np.uint64, index: Any, size: Any) -> Any:
    """Permute 0 to `size` - 1 with an unbalanced Feistel network and cycle walking (Black & Rogaway 2002)."""
    bit_count = 1
    while 1 << bit_count < size:
        bit_count += 1
    while True:
        left_bits, right_bits = bit_count // 2, bit_count - bit_count // 2
        left, right = index >> right_bits, index & ((1 << right_bits) - 1)
        for round_index in range(FEISTEL_ROUND_COUNT):
            round_hash = np.int64(_hash_integer(key, right * FEISTEL_ROUND_COUNT + round_index))
            left, right = right, (left + round_hash) & ((1 << left_bits) - 1)
            left_bits, right_bits = right_bits, left_bits
        index = left << right_bits | right
        if index < size:
            return index
