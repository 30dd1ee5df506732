"""Multiplicative hashing of rows of integers."""

import numpy as np

from tempnet_cli.core.array_types import Array, Floats, Ints


def hash_rows(*columns: Ints) -> Array:
    """Return an unsigned 64-bit hash of each row."""
    state = np.zeros(len(columns[0]), np.uint64)
    for column in (*columns, np.ones(1, np.int64)):
        state += column.astype(np.uint64)
        state *= np.uint64(0x9E3779B97F4A7C15)
        state ^= state >> np.uint64(32)
    return state


def hash_to_unit_interval(*columns: Ints) -> Floats:
    return (hash_rows(*columns) >> np.uint64(11)) / 2.0**53
