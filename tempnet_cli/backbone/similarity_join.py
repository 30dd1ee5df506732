"""Find the pairs whose expected count may reach a threshold, through an inverted index and without visiting all pairs.

A node i expects R_i = Σ_k u_ik V_k events in all, where V_k is the total of the incoming factors v_jk in cell k. The
terms with v_jk < V_k × threshold / 2R_i add less than half the threshold to any pair, so they are skipped, and the
other terms must supply the other half. At most 2R_i / threshold partners do, so the output is linear in the events.
"""

import numpy as np

from tempnet_cli.arrays.pairs import MAX_NODE_COUNT
from tempnet_cli.arrays.sorted_arrays import sum_by_index
from tempnet_cli.backbone.base import PairMeans
from tempnet_cli.core.array_types import Floats, Ints
from tempnet_cli.jit.decorators import compile_kernel
from tempnet_cli.network.network import Network

_BYTES_PER_ENTRY, _BYTES_PER_PAIR = 100, 150


def find_candidate_pairs(network: Network, means: PairMeans, threshold: float) -> Ints:
    """Return the keys, as of `encode_pairs`, of a superset of the pairs whose mean is at least `threshold`."""
    workspace, node_count = network.workspace, network.node_count
    # A node's means sum to its strength.
    is_strong = np.maximum(*network.compute_node_strengths()) >= threshold
    parts, entry_count = [], 0
    for part in means.factors:
        parts.append([column[is_strong[part[0]]] for column in part])
        entry_count += len(parts[-1][0])
        workspace.require_memory(entry_count * _BYTES_PER_ENTRY, "the search for negative links")
    node, cell, outgoing, incoming = map(np.concatenate, zip(*parts, strict=True))
    cell_count = len(means.offsets) - 1
    by_node, order = np.argsort(node, kind="stable"), np.lexsort((-incoming, cell))
    rows = np.searchsorted(node[by_node], np.arange(node_count + 1)), cell[by_node], outgoing[by_node]
    index = np.searchsorted(cell[order], np.arange(cell_count + 1)), node[order], incoming[order]
    arguments = (
        *rows, *index, sum_by_index(cell, incoming, cell_count), means.offsets, means.target_cell, means.affinity,
        threshold, network.directed, np.zeros(node_count), np.empty(node_count, np.int64),
    )  # fmt: skip
    keys = np.empty(len(network.weight), np.int64)
    while (key_count := _join_rows(*arguments, keys)) > len(keys):
        workspace.require_memory(key_count * _BYTES_PER_PAIR, "the search for negative links")
        keys = np.empty(key_count, np.int64)
    return keys[:key_count]


@compile_kernel
def _join_rows(
    row_offsets: Ints, row_cell: Ints, outgoing: Floats, index_offsets: Ints, index_node: Ints, incoming: Floats,
    cell_totals: Floats, pair_offsets: Ints, target_cell: Ints, affinity: Floats,
    threshold: float, directed: bool, sums: Floats, partners: Ints, keys: Ints,
) -> int:  # fmt: skip
    """Fill `keys` as far as it reaches, and return the number of candidates. Each cell's `incoming` descends."""
    key_count = 0
    for node in range(len(row_offsets) - 1):
        entries, total, partner_count = range(row_offsets[node], row_offsets[node + 1]), 0.0, 0
        for entry in entries:
            for pair in range(pair_offsets[row_cell[entry]], pair_offsets[row_cell[entry] + 1]):
                total += outgoing[entry] * affinity[pair] * cell_totals[target_cell[pair]]
        if total < threshold:
            continue
        for entry in entries:
            for pair in range(pair_offsets[row_cell[entry]], pair_offsets[row_cell[entry] + 1]):
                cell = target_cell[pair]
                min_incoming = cell_totals[cell] * threshold / (2 * total)
                for position in range(index_offsets[cell], index_offsets[cell + 1]):
                    partner, term = index_node[position], outgoing[entry] * affinity[pair] * incoming[position]
                    if incoming[position] < min_incoming or term == 0:
                        break
                    if sums[partner] == 0:
                        partners[partner_count] = partner
                        partner_count += 1
                    sums[partner] += term
        for index in range(partner_count):
            partner = partners[index]
            if 2 * sums[partner] >= threshold and (partner > node or (directed and partner < node)):
                if key_count < len(keys):
                    keys[key_count] = node * MAX_NODE_COUNT + partner
                key_count += 1
            sums[partner] = 0.0
    return key_count
