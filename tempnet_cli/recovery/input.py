"""Join a table of node activity and a static network into one recovery problem."""

from dataclasses import dataclass, fields, replace

import numpy as np
import pyarrow as pa

from tempnet_cli.arrays.arrow import to_arrow
from tempnet_cli.arrays.id_encoder import IdEncoder
from tempnet_cli.arrays.sorted_arrays import sort_unique
from tempnet_cli.core.array_types import Bools, Codes, Floats
from tempnet_cli.core.errors import InputError, format_option
from tempnet_cli.core.option_values import get_given_fields
from tempnet_cli.core.registry import reject_unused_options
from tempnet_cli.core.summary import Summary
from tempnet_cli.events.loader import read_events
from tempnet_cli.events.node_activity import NodeActivity, read_node_activity
from tempnet_cli.events.options import Reading
from tempnet_cli.io.batches.ids import argsort_ids
from tempnet_cli.io.options import TableOptions
from tempnet_cli.io.tables.detection import Sources
from tempnet_cli.network.builder import build_network
from tempnet_cli.network.network import Network
from tempnet_cli.recovery.problem import Problem
from tempnet_cli.runtime.aggregation import SortAggregator
from tempnet_cli.runtime.workspace import Workspace

_MAX_REPORTED_IDS = 20
_READING_FIELDS = ("source", "target", "directed", *(field.name for field in fields(TableOptions)))


@dataclass(frozen=True)
class RecoveryInput:
    problem: Problem
    network: Network
    time_labels: pa.Array
    description: Summary


def read_problem(
    node_activity: Sources,
    links: Sources,
    reading: Reading,
    workspace: Workspace,
    *,
    totals: bool,
    reads_weights: bool,
    signed: bool,
) -> RecoveryInput:
    """The column options of `reading` are for the network, whose weights are read if `reads_weights`.

    With `totals`, the network must have weights. Negative activity is an error unless `signed`.
    """
    accepted = {*_READING_FIELDS, *["weight"] * reads_weights}
    reject_unused_options("recovery without " + format_option("totals"), {"weight": reading.weight}, accepted)
    reject_unused_options("recovery", get_given_fields(reading), accepted)
    directed = reading.directed
    activity = read_node_activity(node_activity, reading, workspace, signed=signed, directed=directed)
    reading = replace(reading, bipartite=activity.is_target is not None and not directed, header=None, count="events")
    events = read_events(links, reading, "weights" if reads_weights else "links", workspace, keep_self_loops=directed)
    name = events.description["input"]
    if totals and "weight" not in events.roles:
        raise InputError(
            f"{name}: {format_option('totals')} needs the links' weights, and no weight column was found. "
            f"Select it with {format_option('weight')}."
        )
    if events.bipartite and not reading.bipartite:
        raise InputError(
            f"{name} has two separate sets of ids, so the node activity needs a column `side` of source or target."
        )
    network = build_network(events, reading, "events", workspace)
    node, is_listed, activity_only_ids = _number_nodes(
        replace(activity, is_target=None) if directed else activity, network
    )
    if not is_listed.any():
        raise InputError(
            f"no id occurs in both files: {activity.description['input']} has "
            f"{_format_first_ids(activity_only_ids, 3)}, and "
            f"{name} has {_format_first_ids(events.ids, 3)}."
        )
    if activity.assumed_time_column and activity.assumed_time_column in events.ids.to_pylist():
        raise InputError(
            f"{activity.description['input']}: the first column, {activity.assumed_time_column!r}, is a node. "
            "A wide table needs a column `time`."
        )
    node_count, step_count = network.node_count + len(activity_only_ids), len(activity.times)
    target = network.target
    if directed:
        node[activity.is_target] += node_count
        target, node_count = target + node_count, 2 * node_count
    cells = SortAggregator(step_count, node_count, "real").aggregate(activity.step, node, activity.activity)
    problem = Problem(
        node_count, network.source, target, _compute_step_positions(activity),
        cells.expand_rows().astype(np.int32), cells.column.astype(np.int32), cells.get_weights(),
        network.weight if "weight" in events.roles else None, directed,
    )  # fmt: skip
    problem = problem.select_entries(problem.activity != 0)  # Signed rows of one node and step can cancel.
    if not (problem.activity > 0).any():
        raise InputError(f"{activity.description['input']}: no activity is positive, so there is nothing to recover.")
    network_only_ids = events.ids.filter(to_arrow(~is_listed))
    description = activity.description | {
        "network": events.description,
        "only_in_activity": len(activity_only_ids),
        "only_in_activity_ids": activity_only_ids[:_MAX_REPORTED_IDS].to_pylist(),
        "only_in_network": len(network_only_ids),
        "only_in_network_ids": network_only_ids[:_MAX_REPORTED_IDS].to_pylist(),
    }
    return RecoveryInput(problem, network, activity.time_labels, description)


def _number_nodes(activity: NodeActivity, network: Network) -> tuple[Codes, Bools, pa.Array]:
    """Return each entry's node, a mask of the network's nodes that the activity lists, and the other ids."""
    ids, source_count = network.events.ids, network.events.source_count
    node, is_listed = np.empty(len(activity.node), np.int32), np.zeros(len(ids), np.bool_)
    activity_only_ids: list[pa.Array] = []
    is_target = np.zeros(len(node), np.bool_) if activity.is_target is None else activity.is_target
    for side, first, network_ids in (
        (~is_target, 0, ids[:source_count]),
        (is_target, source_count, ids[source_count:]),
    ):
        side_codes = (
            np.arange(len(activity.ids))
            if activity.is_target is None and not first
            else sort_unique(activity.node[side])
        )
        # In sorted order, so that the numbers do not depend on the order of the rows.
        side_codes = side_codes[argsort_ids(activity.ids.take(to_arrow(side_codes)))]
        encoder = IdEncoder()
        encoder.encode(network_ids)
        codes = encoder.encode(activity.ids.take(to_arrow(side_codes)))
        is_known = codes < len(network_ids)
        is_listed[first + codes[is_known]] = True
        number = np.empty(len(activity.ids), np.int32)
        number[side_codes] = np.where(
            is_known, first + codes, len(ids) + sum(map(len, activity_only_ids)) + codes - len(network_ids)
        )
        node[side] = number[activity.node[side]]
        activity_only_ids.append(encoder.get_ids()[len(network_ids) :])
    return node, is_listed, pa.concat_arrays(activity_only_ids)


def _compute_step_positions(activity: NodeActivity) -> Floats:
    gaps = (activity.times[1:] - activity.times[:-1]).to_floats()
    return np.append(0.0, np.cumsum(np.round(gaps / gaps.min(initial=np.inf), 6)))


def _format_first_ids(ids: pa.Array, count: int) -> str:
    return ", ".join(map(repr, ids[:count].to_pylist())) + (", ..." if len(ids) > count else "")
