"""Merge each link's bursts into encounters."""

from dataclasses import replace
from fractions import Fraction
from functools import partial

import numpy as np

from tempnet_cli.arrays.sorted_arrays import compute_offsets
from tempnet_cli.core.array_types import Bools, Ints
from tempnet_cli.jit.decorators import compile_kernel
from tempnet_cli.network.burst_gap import estimate_burst_gap
from tempnet_cli.network.link_events import LinkEvents
from tempnet_cli.network.network import Network
from tempnet_cli.network.shards import Shard, collect_shards, store_shard
from tempnet_cli.network.time_grid import MAX_STEPS
from tempnet_cli.runtime.array_store import ArrayStore, StoredArrays


def count_encounters(network: Network, gap_length: Fraction | None) -> Network:
    """Keep the start of an episode if it comes more than the gap after its link's last kept event.

    `gap_length` is in the unit of the input's times; None estimates it. A gap of 0 keeps every event.
    """
    workspace, dead_steps = network.workspace, []
    # A sensor's contact has an event at each sampling time, which may be many steps apart.
    differences = np.diff(network.timeline.nonempty_grid_steps)
    period = int(np.median(differences)) if len(differences) >= 10 else 1
    episode_gap = period if 2 * np.count_nonzero(differences == period) > len(differences) else 1
    if gap_length is None:
        gap = estimate_burst_gap(network, episode_gap)
    else:
        gap = min(gap_length // network.grid.resolution, MAX_STEPS)
    network = replace(network, gap=gap, unmerged_weight=network.weight)
    if not gap:
        return network

    def record_dead_steps(result: tuple[Shard, int]) -> Shard:
        dead_steps.append(result[1])
        return result[0]

    task = partial(_filter_shard, gap, min(episode_gap, gap), network.grid.step_count, workspace.store)
    shards = map(record_dead_steps, workspace.map(task, network.shards, "merging bursts"))
    stored, count, _, _, weight, timeline = collect_shards(
        shards, network.grid, network.timeline.drops_empty, workspace
    )
    network.discard_shards()
    return replace(
        network, shards=stored, cell_count=count, weight=weight, timeline=timeline, dead_time=sum(dead_steps) / count
    )


def _filter_shard(
    gap: int, episode_gap: int, step_count: int, store: ArrayStore, shard: StoredArrays
) -> tuple[Shard, int]:
    events = LinkEvents.load(shard)
    is_kept = np.zeros(len(events.step), np.bool_)
    extra_dead_steps = _mark_encounters(events.offsets, events.step, gap, episode_gap, is_kept)
    kept = LinkEvents(
        events.source.copy(), events.target.copy(), compute_offsets(is_kept)[events.offsets], events.step[is_kept], None
    )
    return store_shard(kept, step_count, store), gap * len(kept.step) + extra_dead_steps


@compile_kernel
def _mark_encounters(offsets: Ints, step: Ints, gap: int, episode_gap: int, is_kept: Bools) -> int:
    """Fill `is_kept`, and return the dead steps that long episodes add to those of the gap."""
    extra_dead_steps = 0
    for link in range(len(offsets) - 1):
        last_dead_step = -1
        for event in range(offsets[link], offsets[link + 1]):
            if step[event] > last_dead_step:
                is_kept[event], last_dead_step = True, step[event] + gap
            extra_dead_steps += max(step[event] + episode_gap - last_dead_step, 0)
            last_dead_step = max(last_dead_step, step[event] + episode_gap)
    return extra_dead_steps
