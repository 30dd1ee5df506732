"""Read backbones and a truth as sets of links, and score them against each other."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np
import pyarrow as pa

from tempnet_cli.arrays.arrow import build_table_from_rows
from tempnet_cli.arrays.id_encoder import IdEncoder
from tempnet_cli.arrays.pairs import decode_pairs, encode_pairs
from tempnet_cli.arrays.sorted_arrays import sort_unique
from tempnet_cli.comparison.link_sets import compute_accuracy, compute_agreement
from tempnet_cli.comparison.pairs import require_same_node_sets
from tempnet_cli.core.array_types import Ints
from tempnet_cli.core.errors import InputError, format_option
from tempnet_cli.core.summary import Summary
from tempnet_cli.events.endpoints import iterate_endpoints
from tempnet_cli.events.event_set import EventSet


@dataclass(frozen=True)
class LinkSet:
    # Sorted and distinct. They encode pairs of `nodes`.
    links: Ints
    # Twice the code of each id in the input, plus 1 on the target side of a bipartite network.
    nodes: Ints
    description: dict[str, Any]


class BackboneComparison:
    """Link sets with one node numbering. They are directed on request, or if every input declares that it is."""

    def __init__(self, inputs: Sequence[EventSet]) -> None:
        require_same_node_sets(inputs)
        self._encoder = IdEncoder()
        self.directed = inputs[0].directed or all(events.declared_directed for events in inputs)
        self.link_sets = [self._build_link_set(events) for events in inputs]

    def compare_pairs(self, names: Sequence[str]) -> pa.Table:
        pairs = combinations(zip(names, self.link_sets, strict=True), 2)
        rows = [{"a": a, "b": b} | compute_agreement(x.links, y.links) for (a, x), (b, y) in pairs]
        return build_table_from_rows(rows, list(rows[0]))

    def score_against_truth(self, names: Sequence[str], scored_nodes: Ints | None) -> tuple[pa.Table, Summary]:
        """Score each link set against the last, on the pairs among `scored_nodes` (default: all pairs)."""
        *backbones, truth = self.link_sets
        true_links = _select_links(truth.links, scored_nodes)
        covered_nodes = truth.nodes if scored_nodes is None else scored_nodes
        rows, coverage = [], []
        for name, backbone in zip(names, backbones, strict=True):
            rows.append({"file": name} | compute_accuracy(_select_links(backbone.links, scored_nodes), true_links))
            coverage.append(
                {
                    "file": name,
                    "nodes": len(backbone.nodes),
                    "covered_nodes": int(np.isin(backbone.nodes, covered_nodes).sum()),
                    "covered_links": len(_select_links(backbone.links, covered_nodes)),
                }
            )
        table = build_table_from_rows(rows, ["file", "precision", "recall", "f1", "size", "correct"])
        return table, {"truth_links": len(true_links), "is_restricted": scored_nodes is not None, "coverage": coverage}

    def encode_nodes(self, ids: pa.Array) -> Ints:
        """Return the nodes with these `ids` on either side."""
        known_count, codes = self._encoder.size, self._encoder.encode(ids).astype(np.int64)
        if not (codes < known_count).any():
            raise InputError(f"no id in {format_option('truth_nodes')} occurs in the backbones or in the truth.")
        return np.append(2 * codes, 2 * codes + 1)

    def _build_link_set(self, events: EventSet) -> LinkSet:
        known_count, codes = self._encoder.size, self._encoder.encode(events.ids).astype(np.int64)
        nodes = 2 * codes + (np.arange(len(codes)) >= events.source_count)
        parts, row_count = [np.empty(0, np.int64)], 0
        for batch, source, target in iterate_endpoints(events.batches):
            keys = encode_pairs(nodes[source], nodes[target], directed=self.directed)
            keys = keys[batch.events.read("weight") > 0] if "weight" in batch.events else keys
            parts.append(sort_unique(keys))
            row_count += len(keys)
        links = sort_unique(np.concatenate(parts))
        description = events.description | {
            "merged": row_count - len(links),
            "non_links": events.totals.rows["kept"] - row_count,
            "all_ids_new": bool(known_count and len(links) and codes.min() >= known_count),
        }
        return LinkSet(links, nodes, description)


def _select_links(links: Ints, nodes: Ints | None) -> Ints:
    """Return the `links` with both endpoints in `nodes`, or all if that is None."""
    if nodes is None:
        return links
    source, target = decode_pairs(links)
    return links[np.isin(source, nodes) & np.isin(target, nodes)]
