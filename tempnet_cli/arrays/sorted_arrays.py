"""Operations on sorted and CSR arrays."""

import numpy as np

from tempnet_cli.arrays.sorting import sort_in_place
from tempnet_cli.core.array_types import Array, Floats, Ints


def find_run_starts(*keys: Array) -> Ints:
    """Return the indices at which a run of equal rows starts."""
    is_run_start = np.zeros(len(keys[0]), np.bool_)
    is_run_start[:1] = True
    for key in keys:
        is_run_start[1:] |= key[1:] != key[:-1]
    return np.flatnonzero(is_run_start)


def sort_unique(values: Array) -> Array:
    """Return the sorted distinct values. A plain sort is several times faster than `np.unique`'s hashing."""
    sorted_values = values.copy()
    sort_in_place(sorted_values)
    return sorted_values[find_run_starts(sorted_values)]


def look_up_values(keys: Ints, values: Floats, query_keys: Ints) -> Floats:
    """Return the value of each query key in the sorted `keys`, or 0 if it is absent."""
    position = np.searchsorted(keys, query_keys)
    return np.where(np.append(keys, -1)[position] == query_keys, np.append(values, 0.0)[position], 0.0)


def compute_run_lengths(starts: Ints, size: int, dtype: type[np.generic] = np.int64) -> Array:
    lengths = np.empty(len(starts), dtype)
    np.subtract(starts[1:], starts[:-1], out=lengths[:-1], casting="unsafe")
    lengths[-1:] = size - starts[-1:]
    return lengths


def argsort_stable(values: Floats) -> Ints:
    """As a stable `argsort`, but several times faster: one plain sort of each value's leading bits and its index."""
    index_bits = len(values).bit_length()
    packed = (values + 0.0).view(np.int64)
    packed ^= (packed >> 63) & (2**63 - 1)  # Map the floats to integers in the same order.
    packed &= -1 << index_bits
    packed |= np.arange(len(values))
    sort_in_place(packed)
    order = packed & ((1 << index_bits) - 1)
    packed >>= index_bits
    tied = np.flatnonzero(packed[1:] == packed[:-1])
    misordered_prefixes = packed[tied[values[order[tied]] > values[order[tied + 1]]]]
    starts, stops = (np.searchsorted(packed, sort_unique(misordered_prefixes), side) for side in ("left", "right"))
    resorted = concatenate_ranges(starts, stops - starts)
    order[resorted] = order[resorted][np.argsort(values[order[resorted]], kind="stable")]
    return order


def compute_offsets(lengths: Array) -> Ints:
    """Return the CSR offsets of consecutive rows with these `lengths`."""
    offsets = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=offsets[1:])
    return offsets


def expand_row_indices(offsets: Ints) -> Ints:
    """Return the row index of each element of a CSR array."""
    return np.repeat(np.arange(len(offsets) - 1), np.diff(offsets))


def concatenate_ranges(starts: Ints, lengths: Ints) -> Ints:
    """Concatenate `range(start, start + length)` over `starts` and `lengths`."""
    offsets = compute_offsets(lengths)
    return np.arange(offsets[-1]) + np.repeat(starts - offsets[:-1], lengths)


def sum_by_index(index: Array, values: Array | None, size: int) -> Floats:
    """Sum `values` (default: ones) by `index`, into an array of at least `size` elements."""
    return np.bincount(index, values, size).astype(np.float64, copy=False)
