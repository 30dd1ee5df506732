"""A hash table with linear probing that assigns integer codes to ids in order of first appearance.

Unlike Arrow's dictionary encoding, it persists across batches and prefetches the slots of later rows.
"""

from typing import Any

import numpy as np
import pyarrow as pa

from tempnet_cli.arrays.arrow import build_string_array, get_string_buffers
from tempnet_cli.core.array_types import Bytes, Codes, Ints
from tempnet_cli.core.errors import InputError
from tempnet_cli.jit.decorators import compile_kernel
from tempnet_cli.jit.intrinsics import load_word, prefetch

# A slot holds an id's key, and its byte offset and code packed into one integer.
_CODE_BITS = 28
MAX_NODES, MAX_ID_BYTES = 1 << _CODE_BITS, 1 << 35
_LENGTH_BITS = 26
_PREFETCH_DISTANCE = 20


class IdEncoder:
    def __init__(self) -> None:
        self.size = 0
        self._slots = np.zeros((1024, 2), np.int64)
        self._offsets = np.zeros(513, np.int64)
        self._bytes = np.empty(4096, np.uint8)

    def encode(self, ids: pa.Array) -> Codes:
        offsets, data = get_string_buffers(ids)
        required_bytes = self._offsets[self.size] + len(data)
        if required_bytes > len(self._bytes):
            self._bytes = np.concatenate([self._bytes[: self._offsets[self.size]], np.empty(required_bytes, np.uint8)])
        keys, codes = np.empty(len(ids), np.int64), np.empty(len(ids), np.int32)
        _compute_keys(offsets, data, keys)
        next_row = 0
        while required_bytes < MAX_ID_BYTES:
            table = self._slots, self._offsets, self._bytes, self.size
            next_row, self.size = _find_or_insert(offsets, data, keys, next_row, codes, *table)
            if next_row == len(ids):
                return codes
            if self.size == MAX_NODES:
                break
            self._grow()
        raise InputError(f"the input exceeds the limit of {MAX_NODES:,} nodes or {MAX_ID_BYTES >> 30} GiB of ids.")

    def get_ids(self) -> pa.Array:
        offsets = self._offsets[: self.size + 1].copy()
        return build_string_array(offsets, self._bytes[: offsets[-1]].copy())

    def _grow(self) -> None:
        new_slots = np.zeros((2 * len(self._slots), 2), np.int64)
        _rehash(self._slots, new_slots)
        self._slots = new_slots
        self._offsets = np.append(self._offsets, np.empty(len(self._offsets) - 1, np.int64))


@compile_kernel
def _compute_keys(offsets: Ints, data: Bytes, keys: Ints) -> None:
    """An id of up to 7 bytes is its own positive key. A longer one gets a negative hash that ends in its length."""
    for row in range(len(keys)):
        start, stop = offsets[row], offsets[row + 1]
        key: Any = np.int64(1)  # A literal would give `_mix_bits` a second signature.
        if stop - start < 8 <= stop:  # Load the word that ends with the id, and shift out the preceding bytes.
            key = (load_word(data, stop - 8) >> 8 & (1 << 56) - 1 | 1 << 56) >> 8 * (7 - (stop - start))
        elif stop - start < 8:
            for position in range(stop - 1, start - 1, -1):
                key = key << 8 | data[position]
        else:
            for position in range(start, stop, 8):
                key = _mix_bits(key ^ load_word(data, min(position, stop - 8)))
            key = (-1 << 63) | (_mix_bits(key) >> _LENGTH_BITS << _LENGTH_BITS) ^ (stop - start)
        keys[row] = key


@compile_kernel
def _mix_bits(key: int) -> int:
    return (key ^ (key >> 32 & 0xFFFFFFFF)) * 0x2545F4914F6CDD1D


@compile_kernel
def _compute_home_slot(key: int, mask: int) -> int:
    return _mix_bits(key) >> 32 & mask


@compile_kernel
def _find_or_insert(
    offsets: Ints, data: Bytes, keys: Ints, first_row: int, codes: Codes,
    slots: Ints, stored_offsets: Ints, stored_bytes: Bytes, size: int,
) -> tuple[int, int]:  # fmt: skip
    """Fill `codes` from `first_row` until the load factor is 1/2. Return the next row and the number of ids."""
    mask = len(slots) - 1
    for row in range(first_row, len(keys)):
        key, start, length = keys[row], offsets[row], offsets[row + 1] - offsets[row]
        if row + 2 * _PREFETCH_DISTANCE < len(keys):
            slot = _compute_home_slot(keys[row + 2 * _PREFETCH_DISTANCE], mask)
            prefetch(slots, 2 * slot)
            prefetch(slots, 2 * slot + 3)
            if key < 0:
                slot = _compute_home_slot(keys[row + _PREFETCH_DISTANCE], mask)
                slot = (slot + (slots[slot, 0] != keys[row + _PREFETCH_DISTANCE])) & mask
                prefetch(stored_bytes, slots[slot, 1] >> _CODE_BITS)
                prefetch(stored_bytes, (slots[slot, 1] >> _CODE_BITS) + length - 1)
        slot = _compute_home_slot(key, mask)
        while slots[slot, 0] != 0:
            if slots[slot, 0] == key:
                difference, stored_start = 0, slots[slot, 1] >> _CODE_BITS
                if key < 0:
                    difference = load_word(stored_bytes, stored_start + length - 8) ^ load_word(
                        data, start + length - 8
                    )
                    for index in range(0, length - 8, 8):
                        difference |= load_word(stored_bytes, stored_start + index) ^ load_word(data, start + index)
                if difference == 0:
                    break
            slot = (slot + 1) & mask
        if slots[slot, 0] == 0:
            if size + 1 == len(stored_offsets):
                return row, size
            stored_start = stored_offsets[size]
            for index in range(length):
                stored_bytes[stored_start + index] = data[start + index]
            slots[slot, 0], slots[slot, 1], stored_offsets[size + 1] = (
                key,
                stored_start << _CODE_BITS | size,
                stored_start + length,
            )
            size += 1
        codes[row] = slots[slot, 1] & (MAX_NODES - 1)
    return len(keys), size


@compile_kernel
def _rehash(old: Ints, new: Ints) -> None:
    for index in range(len(old)):
        if old[index, 0] != 0:
            slot = _compute_home_slot(old[index, 0], len(new) - 1)
            while new[slot, 0] != 0:
                slot = (slot + 1) & (len(new) - 1)
            new[slot, 0], new[slot, 1] = old[index, 0], old[index, 1]
