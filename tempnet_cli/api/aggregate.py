"""`tempnet aggregate`."""

from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa

from tempnet_cli.api.result import Parts, Result
from tempnet_cli.arrays.arrow import build_table, make_dictionary_array, to_string_array
from tempnet_cli.arrays.pairs import encode_pairs
from tempnet_cli.arrays.sorted_arrays import expand_row_indices, sort_unique
from tempnet_cli.core.array_types import Floats, Ints
from tempnet_cli.core.errors import InputError, format_option
from tempnet_cli.core.option_values import pop_fields, reject_unknown_keywords
from tempnet_cli.core.registry import reject_unused_options
from tempnet_cli.events.loader import read_events
from tempnet_cli.events.options import Reading
from tempnet_cli.io.tables.detection import Sources
from tempnet_cli.network.builder import build_network
from tempnet_cli.network.link_events import LinkEvents
from tempnet_cli.network.network import Network
from tempnet_cli.network.node_blocks import NodeBlock, iterate_entries
from tempnet_cli.network.strength_table import build_strength_table
from tempnet_cli.plots.downsampling import DownsampledMatrix
from tempnet_cli.runtime.workspace import Workspace

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def aggregate_events(
    events: Sources,
    *,
    self_loops: bool = False,
    reading: Reading | None = None,
    workspace: Workspace | None = None,
    **options: Any,
) -> Result:
    """Aggregate events into a network, node activity and edge activity: B, N and E of Bagrow & Lehmann (2021).

    Parameters
    ----------
    events : path, DataFrame, Arrow table, or a list of these
        Event table with source, target and time columns.
    self_loops : bool, default False
        Whether to keep events from a node to itself, such as round trips. Needs ``directed=True``.
    reading : Reading, optional
        Input options: columns, resolution and time window. With ``directed=True``, ``node_activity`` also has the
        columns ``out_activity`` and ``in_activity``.
    workspace : Workspace, optional
        Thread count, memory limit and temporary directory.
    **options
        Fields of `Reading`, as keywords.

    Returns
    -------
    Result
        Tables ``network`` (one row per link), ``node_activity`` (per node and step) and ``edge_activity`` (per link
        and step). A ``time`` is the start of a step.

    Raises
    ------
    InputError
        If `events` cannot be parsed, or an option is out of range.

    Examples
    --------
    >>> import pandas as pd
    >>> events = pd.DataFrame({"source": ["a", "a", "b"], "target": ["b", "b", "c"], "time": [0, 3, 4]})
    >>> aggregate_events(events, resolution=10).to_pandas("node_activity").activity.tolist()
    [2, 3, 1]
    """
    reading = pop_fields(options, reading or Reading())
    reject_unknown_keywords(options)
    reject_unused_options("aggregate", {"node_attributes": reading.node_attributes}, ())
    workspace = workspace or Workspace()
    if self_loops and not reading.directed:
        raise InputError(f"{format_option('self_loops', True)} needs {format_option('directed', True)}.")
    event_set = read_events(events, reading, "events", workspace, keep_self_loops=self_loops)
    network = build_network(event_set, reading, reading.count or "events", workspace)
    activity = build_strength_table(network, None, by_direction=False)
    has_directions = network.directed and not event_set.bipartite
    by_direction = build_strength_table(network, None, by_direction=True) if has_directions else None
    tables: dict[str, Parts] = {
        "network": lambda: [
            build_table(network.get_endpoint_ids(slice(None)) | {"weight": network.cast_weights(network.weight)})
        ],
        "node_activity": partial(_iterate_node_tables, network, activity, by_direction),
        "edge_activity": partial(_iterate_edge_tables, network),
    }
    return Result(tables, network.describe, partial(_draw_heat_maps, network, activity))


def _iterate_node_tables(
    network: Network, activity: list[NodeBlock], by_direction: list[NodeBlock] | None
) -> Iterator[pa.Table]:
    for node, step, value in iterate_entries(activity):
        columns = {
            "node": network.get_ids(node),
            "time": network.grid.compute_start_times(step),
            "activity": network.cast_weights(value),
        }
        if network.events.bipartite:
            is_target = (node >= network.events.source_count).astype(np.int8)
            columns["side"] = make_dictionary_array(to_string_array(["source", "target"]), is_target)
        if by_direction is not None:
            for name, row in (("out_activity", node), ("in_activity", node + network.target_row_offset)):
                columns[name] = network.cast_weights(_look_up_strengths(by_direction, row, step))
        yield build_table(columns)


def _look_up_strengths(blocks: list[NodeBlock], row: Ints, step: Ints) -> Floats:
    """Return the table's value, or 0, at each of the sorted (`row`, `step`), which include all its entries of a row."""
    values, distinct_steps = np.zeros(len(row)), sort_unique(step)
    keys = encode_pairs(row, np.searchsorted(distinct_steps, step))
    overlapping = [block for block in blocks if len(row) and block.first <= row[-1] and row[0] < block.stop]
    for block_row, block_step, value in iterate_entries(overlapping):
        inside = slice(*np.searchsorted(block_row, [row[0], row[-1] + 1]))
        block_keys = encode_pairs(block_row[inside], np.searchsorted(distinct_steps, block_step[inside]))
        values[np.searchsorted(keys, block_keys)] = value[inside]
    return values


def _draw_heat_maps(network: Network, activity: list[NodeBlock]) -> "Figure":
    from tempnet_cli.plots.heat_maps import plot_heat_maps

    outgoing, incoming = network.compute_node_strengths()
    step_count = network.grid.step_count
    nodes = DownsampledMatrix.from_entries("Nodes", outgoing + incoming, step_count, iterate_entries(activity))
    links = DownsampledMatrix.from_entries("Links", network.weight, step_count, _iterate_cells(network))
    return plot_heat_maps({"Node activity": nodes, "Edge activity": links})


def _iterate_cells(network: Network) -> Iterator[tuple[Ints, Ints, Floats]]:
    first_link = 0
    for shard in map(LinkEvents.load, network.shards):
        yield first_link + expand_row_indices(shard.offsets), shard.step, shard.get_weights()
        first_link += len(shard.source)


def _iterate_edge_tables(network: Network) -> Iterator[pa.Table]:
    for link, step, weight in _iterate_cells(network):
        yield build_table(
            network.get_endpoint_ids(link)
            | {"time": network.grid.compute_start_times(step), "weight": network.cast_weights(weight)}
        )
