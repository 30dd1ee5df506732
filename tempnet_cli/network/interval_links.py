"""The weight of each link in each interval, in memory, for models that need more than strengths."""

from dataclasses import dataclass

import numpy as np

from tempnet_cli.arrays.intervals import find_interval_indices
from tempnet_cli.arrays.sorted_arrays import expand_row_indices, find_run_starts
from tempnet_cli.core.array_types import Floats, Ints
from tempnet_cli.network.network import Network

_BYTES_PER_EVENT = 200


@dataclass(frozen=True)
class IntervalLinks:
    """Cells sorted by interval and link. A member is a node in one interval; `source` and `target` name members."""

    link: Ints
    interval: Ints
    weight: Floats
    source: Ints
    target: Ints
    # Sorted by interval and node. Directed, a node's incoming side is the node `node_count + i`.
    member_node: Ints
    member_interval: Ints


def build_interval_links(network: Network, starts: Ints, purpose: str) -> IntervalLinks:
    events = network.load_all_events(purpose, _BYTES_PER_EVENT)
    link, interval = (
        expand_row_indices(events.offsets),
        find_interval_indices(events.step, network.timeline.to_grid(starts)),
    )
    first = find_run_starts(link, interval)
    weight = np.add.reduceat(events.get_weights(), first)
    order = np.argsort(interval[first] * len(network.weight) + link[first])
    link, interval, weight = link[first[order]], interval[first[order]], weight[order]
    row_count = network.node_count + network.target_row_offset
    endpoints = np.append(network.source[link], network.target[link] + network.target_row_offset)
    members, member = np.unique(np.tile(interval, 2) * row_count + endpoints, return_inverse=True)
    return IntervalLinks(
        link, interval, weight, member[: len(link)], member[len(link) :], members % row_count, members // row_count
    )
