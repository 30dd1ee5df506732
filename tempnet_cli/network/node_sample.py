"""A bounded sample of a network: whole timelines of some nodes."""

from functools import partial
from typing import NamedTuple

import numpy as np

from tempnet_cli.arrays.hashing import hash_to_unit_interval
from tempnet_cli.arrays.sorted_arrays import compute_offsets, concatenate_ranges
from tempnet_cli.core.array_types import Array, Bools, Floats, Ints
from tempnet_cli.network.link_events import LinkEvents
from tempnet_cli.network.network import Network
from tempnet_cli.runtime.array_store import StoredArrays

_SAMPLE_SIZE, _MAX_EVENTS_PER_NODE = 1 << 18, 1 << 14


class NodeSample(NamedTuple):
    """The events of a sample of nodes, one row per endpoint, grouped by link and in order of time.

    The busiest nodes' events are thinned at random."""

    node: Ints
    partner: Ints
    step: Ints
    # Steps since the link's previous event, whether or not that is in the sample.
    elapsed: Ints
    # The share of the node's events that is in the sample.
    sampled_share: Floats

    def select_rows(self, rows: Bools) -> "NodeSample":
        return NodeSample._make(column[rows] for column in self)


def sample_nodes(network: Network) -> NodeSample:
    """Sample by hashing, so that the result does not depend on the shards."""
    cell_counts = np.concatenate([np.diff(shard.read("offsets")) for shard in network.shards])
    row_count = network.node_count + network.target_row_offset
    strength = np.bincount(network.source, cell_counts, row_count)
    strength += np.bincount(network.target + network.target_row_offset, cell_counts, row_count)
    share = np.ones(row_count)
    if strength.sum() > _SAMPLE_SIZE:
        share = np.minimum(_MAX_EVENTS_PER_NODE / np.maximum(strength, 1), 1)
        order = np.argsort(hash_to_unit_interval(np.arange(row_count)))
        share[order[np.cumsum((share * strength)[order]) > _SAMPLE_SIZE]] = 0
    task = partial(_sample_shard, share.astype(np.float32), network.target_row_offset)
    return NodeSample(*map(np.concatenate, zip(*network.workspace.map(task, network.shards, "sampling"), strict=True)))


def _sample_shard(share: Array, target_offset: int, shard: StoredArrays) -> NodeSample:
    events = LinkEvents.load(shard)
    endpoints = np.stack([events.source, events.target + np.int64(target_offset)])
    side, link = np.nonzero(share[endpoints])
    lengths = np.diff(events.offsets)[link]
    rows = concatenate_ranges(events.offsets[link], lengths)
    node, partner = (np.repeat(endpoints[each, link], lengths) for each in (side, 1 - side))
    step, elapsed = events.step[rows], events.step[rows] - events.step[rows - 1]
    elapsed[compute_offsets(lengths)[:-1]] = np.iinfo(np.int64).max
    sample = NodeSample(node, partner, step, elapsed, share[node].astype(np.float64))
    is_thinned = sample.sampled_share.min(initial=1) < 1
    return (
        sample.select_rows(hash_to_unit_interval(node, partner, step) < sample.sampled_share) if is_thinned else sample
    )
