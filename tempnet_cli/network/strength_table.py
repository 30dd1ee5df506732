"""The sparse table of each node's events in each interval."""

from functools import partial

import numpy as np

from tempnet_cli.arrays.intervals import find_interval_indices
from tempnet_cli.core.array_types import Ints
from tempnet_cli.network.link_events import LinkEvents
from tempnet_cli.network.network import Network
from tempnet_cli.network.node_blocks import NodeBlock
from tempnet_cli.runtime.aggregation import RowRange, SortAggregator, SortedRun
from tempnet_cli.runtime.array_store import ArrayStore, StoredArrays


def build_strength_table(
    network: Network, starts: Ints | None, *, by_direction: bool, side_columns: bool = False
) -> list[NodeBlock]:
    """Sum the strengths in the intervals that begin at `starts` or, with None, in each step of the grid.

    A node's outgoing and incoming events share a cell. With `by_direction`, incoming events have rows of their own.
    With `side_columns`, interval k has the column 2k for outgoing and 2k + 1 for incoming events.
    """
    workspace = network.workspace
    target_offset = network.target_row_offset * by_direction
    column_count = (network.grid.step_count if starts is None else len(starts)) << side_columns
    aggregator = SortAggregator(
        network.node_count + target_offset, column_count, "whole" if network.has_integer_weights else "real"
    )
    grid_starts = None if starts is None else network.timeline.to_grid(starts)
    sort = partial(_sort_endpoints, aggregator, grid_starts, target_offset, side_columns, workspace.store)
    runs = list(workspace.map(sort, network.shards, "sorting by node"))
    ranges = aggregator.split_into_ranges(runs, workspace.compute_rows_per_task(2 * network.cell_count))
    blocks = list(workspace.map(partial(_merge_block, aggregator, workspace.store), ranges, "summing strengths"))
    for run in runs:
        run.entries.discard()
    return blocks


def _sort_endpoints(
    aggregator: SortAggregator,
    starts: Ints | None,
    target_offset: int,
    side_columns: bool,
    store: ArrayStore,
    shard: StoredArrays,
) -> SortedRun:
    events, key_type = LinkEvents.load(shard), aggregator.key_type
    interval = (events.step if starts is None else find_interval_indices(events.step, starts)).astype(key_type)
    column = np.concatenate([2 * interval, 2 * interval + 1]) if side_columns else np.tile(interval, 2)
    endpoints = np.concatenate([events.source, events.target + np.int64(target_offset)]).astype(key_type)
    node = np.repeat(endpoints, np.tile(np.diff(events.offsets), 2))
    return aggregator.create_run(node, column, None if events.weight is None else np.tile(events.weight, 2), store)


def _merge_block(aggregator: SortAggregator, store: ArrayStore, rows: RowRange) -> NodeBlock:
    return NodeBlock.from_rows(rows.first, rows.stop, aggregator.merge(rows), aggregator, store)
