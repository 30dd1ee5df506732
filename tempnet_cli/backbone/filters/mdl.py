"""The minimum description length backbone (Kirkley 2025), with the microcanonical code.

A group of k links with total weight s is encoded by saying which b links are in the backbone, and then how their
weight and that of the others is composed. The global code has one group, and the local code one for each node's
outgoing links. An undirected link counts once in each direction, and is kept if either direction is.
"""

import math

import numpy as np

from tempnet_cli.arrays.sorted_arrays import argsort_stable, compute_offsets, concatenate_ranges
from tempnet_cli.backbone.base import ScoreParameters, Scores
from tempnet_cli.core.array_types import Floats, Ints
from tempnet_cli.jit.decorators import compile_kernel
from tempnet_cli.network.network import Network
from tempnet_cli.stats.tails import compute_stirling_error

# Relative. Of backbones whose description lengths differ only by rounding, the smallest is chosen.
_TIE_TOLERANCE = 1e-12


def score_links(network: Network, parameters: ScoreParameters) -> Scores:
    """Select the global or the local backbone, whichever has the shorter description. There is no p-value."""
    network.require_integer_weights("mdl")
    link_count = len(network.weight)
    node = network.source if network.directed else np.append(network.source, network.target)
    weight = np.resize(network.weight, len(node))
    by_weight = argsort_stable(-weight)
    by_node = by_weight[argsort_stable(node[by_weight].astype(np.float64))]
    global_length, global_indices = _encode_groups(weight[by_weight], np.array([len(node)]))
    local_length, local_indices = _encode_groups(weight[by_node], np.bincount(node))
    # The local code also sends each node's strength in excess of its degree.
    node_count = np.count_nonzero(np.bincount(np.append(network.source, network.target)))
    local_length += _compute_log_choose(float(weight.sum()) - len(node), float(node_count - 1))
    selected = np.zeros(link_count, np.bool_)
    selected[(by_node[local_indices] if local_length < global_length else by_weight[global_indices]) % link_count] = (
        True
    )
    return Scores(np.full(link_count, network.weight.mean()), np.zeros(link_count), selected=selected)


def _encode_groups(weight: Floats, group_sizes: Ints) -> tuple[float, Ints]:
    """Return the minimum description length of consecutive groups, and the indices of their backbones in `weight`."""
    offsets, backbone_sizes = compute_offsets(group_sizes), np.zeros(len(group_sizes), np.int64)
    length = _minimize_description_length(weight, offsets, backbone_sizes)
    return length, concatenate_ranges(offsets[:-1], backbone_sizes)


@compile_kernel
def _minimize_description_length(weight: Floats, offsets: Ints, backbone_sizes: Ints) -> float:
    """Fill `backbone_sizes` with the best prefix of each group, whose weights descend. Return the length in nats."""
    total_length = 0.0
    for group in range(len(backbone_sizes)):
        start, degree = offsets[group], offsets[group + 1] - offsets[group]
        if degree == 0:
            continue
        strength, backbone_weight = 0.0, 0.0
        for index in range(start, start + degree):
            strength += weight[index]
        # The empty backbone. The full one has the same length.
        min_length = _compute_log_choose(degree - 1.0, strength - degree)
        for size in range(1, degree):
            if weight[start + size - 1] == 1:  # From here on the length is concave, so it has no interior minimum.
                break
            backbone_weight += weight[start + size - 1]
            other_count = float(degree - size)
            length = _compute_log_choose(float(size), other_count)
            length += _compute_log_choose(size - 1.0, backbone_weight - size)
            length += _compute_log_choose(other_count - 1, strength - backbone_weight - other_count)
            if length < min_length * (1 - _TIE_TOLERANCE):
                min_length, backbone_sizes[group] = length, size
        total_length += min_length + math.log((degree + 1) * (strength - degree + 1))
    return total_length


@compile_kernel
def _compute_log_choose(x: float, y: float) -> float:
    """Return log((x + y)! / (x! y!)), without the cancellation of a difference of log-gamma values."""
    if x == 0 or y == 0:
        return 0.0
    stirling_error = compute_stirling_error(x + y) - compute_stirling_error(x) - compute_stirling_error(y)
    return (
        x * math.log1p(y / x) + y * math.log1p(x / y) - 0.5 * math.log(2 * math.pi * x * y / (x + y)) + stirling_error
    )
