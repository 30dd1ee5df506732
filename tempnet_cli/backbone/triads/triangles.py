"""List the triangles of each step, and merge each trio's bursts into encounters."""

from typing import NamedTuple

import numpy as np

from tempnet_cli.arrays.intervals import find_interval_indices
from tempnet_cli.arrays.pairs import encode_pairs
from tempnet_cli.arrays.sorted_arrays import expand_row_indices, sort_unique
from tempnet_cli.core.array_types import Codes, Ints
from tempnet_cli.jit.decorators import compile_kernel
from tempnet_cli.jit.search import find_lower_bound
from tempnet_cli.network.link_events import LinkEvents
from tempnet_cli.network.network import Network

_BYTES_PER_EVENT, _BYTES_PER_TRIO = 100, 200
_NEVER = np.iinfo(np.int64).max


class Trios(NamedTuple):
    """The trios that form a triangle in some step, sorted by their nodes."""

    # A row per trio, ascending in each row.
    nodes: Ints
    encounter_count: Ints


def count_trios(steps: Network, encounters: Network) -> Trios:
    """Count in `steps`, which has a link's every step. `encounters` is the same network with bursts merged.

    A trio's step is a new encounter if it comes more than the gap after the last one, and each of the three links has
    begun a new encounter since then. So a long contact supports one trio encounter per third node, not many.
    """
    events = steps.load_all_events("triads", _BYTES_PER_EVENT)
    next_start = _find_next_encounters(events, encounters)
    # The adjacency of each step: a row per source and step, with the targets ascending.
    step_rank = find_interval_indices(events.step, steps.timeline.nonempty_grid_steps)
    order = np.argsort(encode_pairs(events.repeat_per_event(events.source), step_rank), kind="stable")
    node_offsets = events.offsets[np.searchsorted(events.source, np.arange(steps.node_count + 1))]
    adjacency = node_offsets, events.step[order], events.repeat_per_event(events.target)[order], next_start[order]
    links = events.source, events.target, events.offsets, events.step, next_start
    buffers = np.zeros((steps.node_count, 2), np.int64), np.empty(steps.node_count, np.int64)
    rows = np.empty((len(events.step), 4), np.int64)
    while (trio_count := _list_trios(*links, *adjacency, *buffers, rows)) > len(rows):
        steps.workspace.require_memory(trio_count * _BYTES_PER_TRIO, "the table of trios")
        rows = np.empty((trio_count, 4), np.int64)
    rows = rows[np.lexsort(rows[:trio_count, 2::-1].T)]
    return Trios(rows[:, :3].copy(), rows[:, 3])


def _find_next_encounters(events: LinkEvents, encounters: Network) -> Ints:
    """Return, for each event, the first step that is more than the gap later and in a later encounter of its link."""
    starts = encounters.load_all_events("triads", _BYTES_PER_EVENT)
    # Ranks in place of steps keep the keys within 64 bits.
    all_steps = sort_unique(events.step)
    start_link, link = expand_row_indices(starts.offsets), expand_row_indices(events.offsets)
    start_keys = encode_pairs(start_link, find_interval_indices(starts.step, all_steps))
    index = np.searchsorted(start_keys, encode_pairs(link, find_interval_indices(events.step, all_steps)), "right")
    next_start = np.where(np.append(start_link, -1)[index] == link, np.append(starts.step, 0)[index], _NEVER)
    return np.maximum(next_start, events.step + (encounters.gap or 0) + 1)


@compile_kernel
def _list_trios(
    source: Codes, target: Codes, offsets: Ints, step: Ints, next_start: Ints,
    node_offsets: Ints, row_step: Ints, row_target: Codes, row_next_start: Ints,
    state: Ints, third_nodes: Ints, rows: Ints,
) -> int:  # fmt: skip
    """Fill `rows` as far as it reaches, and return the number of trios. A trio is found from its first two nodes.

    `state` has, for each third node: the encounters, and the first step at which an encounter can start.
    """
    trio_count = 0
    for link in range(len(source)):
        third_count, a, b = 0, source[link], target[link]
        a_stop, b_stop = node_offsets[a], node_offsets[b]
        for event in range(offsets[link], offsets[link + 1]):
            a_first = find_lower_bound(row_step, a_stop, node_offsets[a + 1], step[event])
            a_stop = find_lower_bound(row_step, a_first, node_offsets[a + 1], step[event] + 1)
            b_first = find_lower_bound(row_step, b_stop, node_offsets[b + 1], step[event])
            b_stop = find_lower_bound(row_step, b_first, node_offsets[b + 1], step[event] + 1)
            # Look up the shorter row in the longer one, so that a hub costs no more than its partners.
            first, stop, cursor, end = a_first, a_stop, b_first, b_stop
            if a_stop - a_first > b_stop - b_first:
                first, stop, cursor, end = b_first, b_stop, a_first, a_stop
            for entry in range(first, stop):
                c = row_target[entry]
                cursor = find_lower_bound(row_target, cursor, end, c)
                if cursor == end or row_target[cursor] != c:
                    continue
                if state[c, 0] == 0:
                    third_nodes[third_count] = c
                    third_count += 1
                if step[event] >= state[c, 1]:
                    state[c, 0] += 1
                    state[c, 1] = max(next_start[event], row_next_start[entry], row_next_start[cursor])
        for index in range(third_count):
            third = third_nodes[index]
            if trio_count < len(rows):
                rows[trio_count, 0], rows[trio_count, 1], rows[trio_count, 2] = a, b, third
                rows[trio_count, 3] = state[third, 0]
            trio_count += 1
            state[third, 0] = state[third, 1] = 0
    return trio_count
