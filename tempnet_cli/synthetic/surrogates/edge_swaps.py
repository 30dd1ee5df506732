"""Markov chain edge swaps that create no self-loop and no overlap between two contacts of one link."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from tempnet_cli.arrays.pairs import MAX_NODE_COUNT
from tempnet_cli.core.array_types import Array, Bools, Ints
from tempnet_cli.jit.decorators import compile_kernel
from tempnet_cli.jit.intrinsics import prefetch

# In each sweep every contact proposes one swap, so it takes part in two on average.
SWEEP_COUNT = 5
# The bits of an encoded link that two contacts exchange.
TARGET_MASK, LINK_MASK = MAX_NODE_COUNT - 1, -1
# The link from node 0 to itself, which no contact has.
_EMPTY = 0
_PREFETCH_DISTANCE = 4


@dataclass(frozen=True)
class Contacts:
    """Contact k occupies the time slots `first_slots[k]` to `last_slots[k]`, inclusive, of link `links[k]`."""

    links: Ints
    first_slots: Ints
    last_slots: Ints


def swap_contacts(contacts: Contacts, blocks: Ints, mask: int, directed: bool, seed: int) -> Ints:
    """Exchange the `mask` bits of `contacts.links` in place, between contacts with equal values of the sorted `blocks`.

    Return, for each contact, the original index of the contact whose bits it has at the end.
    """
    generator, origins = np.random.default_rng(seed), np.arange(len(blocks))
    block_starts, block_stops = (np.searchsorted(blocks, blocks, side) for side in ("left", "right"))
    slot_count = int((contacts.last_slots - contacts.first_slots + 1).sum())
    # A hash table of (link, slot, count) rows with linear probing, at most two thirds full.
    table = np.zeros((1 << (3 * slot_count // 2).bit_length(), 3), np.int64)
    arrays = table, contacts.links, contacts.first_slots, contacts.last_slots
    _insert_contacts(*arrays)
    for _ in range(SWEEP_COUNT):
        partners = generator.integers(block_starts, block_stops)
        is_reversed = (generator.random(len(blocks)) < 0.5) & (mask == TARGET_MASK and not directed)
        _run_sweep(*arrays, origins, partners, is_reversed, mask, directed)
    return origins


@compile_kernel
def _insert_contacts(table: Ints, links: Ints, first_slots: Ints, last_slots: Ints) -> None:
    for contact in range(len(links)):
        _insert_slots(table, links[contact], first_slots[contact], last_slots[contact])


@compile_kernel
def _run_sweep(
    table: Ints,
    links: Ints,
    first_slots: Ints,
    last_slots: Ints,
    origins: Ints,
    partners: Ints,
    is_reversed: Bools,
    mask: int,
    directed: bool,
) -> None:
    """Propose a swap between each contact and its partner, and apply it if both new contacts are valid."""
    for left in range(len(links)):
        # The sweep is bound by memory latency: prefetch a later partner, then the table rows of a later proposal.
        right = partners[min(left + 2 * _PREFETCH_DISTANCE, len(links) - 1)]
        for values in (links, first_slots, last_slots, origins):
            prefetch(values, right)
        later = min(left + _PREFETCH_DISTANCE, len(links) - 1)
        right = partners[later]
        left_link, right_link = _swap_bits(links[later], links[right], is_reversed[later], mask, directed)
        for contact, link in ((later, left_link), (later, links[later]), (right, right_link), (right, links[right])):
            for slot in (first_slots[contact], last_slots[contact]):
                prefetch(table, table.shape[1] * (_hash_slot(link, slot) & (len(table) - 1)))
        right = partners[left]
        left_link, right_link = _swap_bits(links[left], links[right], is_reversed[left], mask, directed)
        if (
            left_link != right_link
            and _is_available(table, left_link, first_slots[left], last_slots[left])
            and _is_available(table, right_link, first_slots[right], last_slots[right])
        ):
            for contact, link in ((left, left_link), (right, right_link)):
                for slot in range(first_slots[contact], last_slots[contact] + 1):
                    _remove_slot(table, links[contact], slot)
                _insert_slots(table, link, first_slots[contact], last_slots[contact])
                links[contact] = link
            origins[left], origins[right] = origins[right], origins[left]


@compile_kernel
def _swap_bits(left_link: Any, right_link: Any, is_reversed: Any, mask: int, directed: bool) -> tuple[Any, Any]:
    left_link = _reverse_link(left_link) if is_reversed else left_link
    difference = (left_link ^ right_link) & mask
    left_link, right_link = left_link ^ difference, right_link ^ difference
    if directed:
        return left_link, right_link
    return min(left_link, _reverse_link(left_link)), min(right_link, _reverse_link(right_link))


@compile_kernel
def _reverse_link(link: Any) -> Any:
    return (link & TARGET_MASK) * MAX_NODE_COUNT + link // MAX_NODE_COUNT


@compile_kernel
def _is_available(table: Array, link: Any, first_slot: Any, last_slot: Any) -> bool:
    for slot in range(first_slot, last_slot + 1):
        if table[_find_row(table, link, slot), 0] != _EMPTY:
            return False
    return bool(link != _reverse_link(link))


@compile_kernel
def _hash_slot(link: Any, slot: Any) -> Any:
    state = (link * 0x2545F4914F6CDD1D + slot) * 0x5851F42D4C957F2D
    return ((state ^ (state >> 32)) * 0x2545F4914F6CDD1D) >> 24


@compile_kernel
def _find_row(table: Array, link: Any, slot: Any) -> Any:
    """Return the first row of the probe sequence that is empty or holds (`link`, `slot`)."""
    row = _hash_slot(link, slot) & (len(table) - 1)
    while table[row, 0] != _EMPTY and (table[row, 0] != link or table[row, 1] != slot):
        row = (row + 1) & (len(table) - 1)
    return row


@compile_kernel
def _insert_slots(table: Array, link: Any, first_slot: Any, last_slot: Any) -> None:
    for slot in range(first_slot, last_slot + 1):
        row = _find_row(table, link, slot)
        table[row, 0], table[row, 1] = link, slot
        table[row, 2] += 1


@compile_kernel
def _remove_slot(table: Array, link: Any, slot: Any) -> None:
    """Decrement the count of (`link`, `slot`). At zero, delete its row by backward shift (Knuth's Algorithm R)."""
    hole = _find_row(table, link, slot)
    table[hole, 2] -= 1
    if table[hole, 2]:
        return
    row_mask = len(table) - 1
    row = (hole + 1) & row_mask
    while table[row, 0] != _EMPTY:
        if (row - _hash_slot(table[row, 0], table[row, 1])) & row_mask >= (row - hole) & row_mask:
            table[hole, 0], table[hole, 1], table[hole, 2] = table[row, 0], table[row, 1], table[row, 2]
            hole = row
        row = (row + 1) & row_mask
    table[hole, 0], table[hole, 2] = _EMPTY, 0
