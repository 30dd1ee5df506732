"""Count events into a network."""

from functools import partial

import numpy as np

from tempnet_cli.arrays.chunking import split_by_size
from tempnet_cli.arrays.sorted_arrays import compute_offsets
from tempnet_cli.events.event_set import EventSet
from tempnet_cli.events.options import Count, Reading
from tempnet_cli.events.spells import count_covered_steps
from tempnet_cli.network.encounters import count_encounters
from tempnet_cli.network.network import Network
from tempnet_cli.network.shards import (
    BYTES_PER_STEP,
    ShardPlan,
    collect_shards,
    make_shard,
    require_table_memory,
    sort_batches,
)
from tempnet_cli.network.time_grid import build_time_grid, compute_episode_gap, parse_gap
from tempnet_cli.runtime.aggregation import AggregationMode, SortAggregator
from tempnet_cli.runtime.workspace import BASELINE_BYTES, Workspace


def build_network(
    events: EventSet, reading: Reading, count: Count, workspace: Workspace, *, reuse: bool = False
) -> Network:
    """Shard the events by node pair, with an external sort. Unless `reuse` is set, free their batches."""
    grid = build_time_grid(events, reading)
    gap_length = parse_gap(events, reading, count)
    gap = compute_episode_gap(events, gap_length, grid, workspace) if count == "episodes" else None
    totals = events.totals
    if totals.ends and BYTES_PER_STEP * grid.step_count > max(workspace.memory_limit, BASELINE_BYTES):
        step_count = count_covered_steps(events.batches, grid.origin, grid.resolution)
        require_table_memory(
            BYTES_PER_STEP * step_count, f"the table of the {step_count:,} steps of the spells", workspace
        )
    has_exact_sums = totals.whole_weights and totals.weight * (1 + totals.longest_spell / grid.resolution) < 2**53
    mode: AggregationMode = "once" if count != "events" else "whole" if has_exact_sums else "real"
    node_count = len(events.ids)
    size = workspace.compute_rows_per_task(totals.rows["kept"] + int(totals.spell_time / grid.resolution))
    plan = ShardPlan(
        grid,
        node_count,
        events.directed,
        SortAggregator(node_count**2, grid.step_count, mode),
        gap,
        size,
        workspace.store,
    )
    batch_offsets = compute_offsets(np.array([batch.size for batch in events.batches]))
    groups = [events.batches[first:stop] for first, stop in split_by_size(batch_offsets, size)]
    runs = []
    for group, new_runs in zip(groups, workspace.map(partial(sort_batches, plan), groups, "sorting"), strict=True):
        runs += new_runs
        for batch in () if reuse else group:
            batch.events.discard()
    shards = workspace.map(partial(make_shard, plan), plan.aggregator.split_into_ranges(runs, size), "counting")
    tables = collect_shards(shards, grid, reading.drop_empty_steps, workspace)
    for run in runs:
        run.entries.discard()
    network = Network(events, grid, count, gap, mode != "real", workspace, *tables, dead_time=gap or 0)
    return count_encounters(network, gap_length) if count == "encounters" else network
