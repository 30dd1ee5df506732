"""Node pairs packed into integers that sort by source, then by target."""

import numpy as np

from tempnet_cli.core.array_types import Array, Codes, Ints

# The default `node_count`, for keys that must not depend on the size of a network.
MAX_NODE_COUNT = 1 << 32


def encode_pairs(source: Array, target: Array, node_count: int = MAX_NODE_COUNT, *, directed: bool = True) -> Ints:
    """Return `source * node_count + target`. Unless `directed`, the smaller node of each pair is its source."""
    if not directed:
        source, target = np.minimum(source, target), np.maximum(source, target)
    keys: Ints = np.multiply(source, node_count, dtype=np.int64)
    keys += target
    return keys


def decode_pairs(keys: Array, node_count: int = MAX_NODE_COUNT) -> tuple[Codes, Codes]:
    source, target = split_indices(keys, node_count)
    return source.astype(np.int32), target.astype(np.int32)


def split_indices(indices: Array, column_count: int) -> tuple[Ints, Ints]:
    """Return `np.divmod(indices, column_count)`. NumPy vectorizes division by a scalar, but not the remainder."""
    rows = indices // np.int64(column_count)
    return rows, indices - rows * column_count
