"""The part of a network that its backbone covers."""

import numpy as np
import pyarrow as pa

from tempnet_cli.arrays.arrow import build_table, make_dictionary_array, to_arrow, to_string_array
from tempnet_cli.core.array_types import Array, Ints
from tempnet_cli.core.summary import Summary
from tempnet_cli.events.event_set import EventSet
from tempnet_cli.network.network import Network


def _find_linked_nodes(network: Network, links: Ints) -> Ints:
    is_linked = np.zeros(network.node_count, np.bool_)
    is_linked[network.source[links]] = is_linked[network.target[links]] = True
    return np.flatnonzero(is_linked)


def summarize_coverage(network: Network, links: Ints) -> Summary:
    """Return the shares of the events, before bursts were merged, and of the nodes that lie on `links`."""
    weight = network.event_weight
    return {
        "event_share": float(weight[links].sum() / weight.sum()),
        "node_share": len(_find_linked_nodes(network, links)) / network.node_count,
    }


def build_node_table(network: Network, links: Ints | None) -> pa.Table:
    """Describe the nodes of `links` or, with None, all nodes."""
    nodes = np.arange(network.node_count) if links is None else _find_linked_nodes(network, links)
    return describe_nodes(network.events, nodes)


def describe_nodes(events: EventSet, nodes: Array) -> pa.Table:
    """Return the columns `node`, `side` if the network is bipartite, and the attributes."""
    columns = {"node": events.get_ids(nodes)}
    if events.bipartite:
        is_target = (nodes >= events.source_count).astype(np.int8)
        columns["side"] = make_dictionary_array(to_string_array(["source", "target"]), is_target)
    if events.attributes:
        attributes = events.attributes.table.take(to_arrow(nodes))
        for name in attributes.column_names:
            # Graph files and NetworkX give these names a meaning of their own.
            columns[f"{name}_attribute" if name in ("node", "side", "id", "label", "bipartite") else name] = attributes[
                name
            ]
    return build_table(columns)
