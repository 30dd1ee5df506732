"""How a node's partner and its share of all events depend on the lag from one of its events.

The curves are means over *anchors*: sampled events, each seen from one endpoint. A lag L stands for the window
[L, 2L) after the anchor. Directed, the two sides of a node count as separate nodes.
"""

from typing import NamedTuple

import numpy as np

from tempnet_cli.arrays.hashing import hash_to_unit_interval
from tempnet_cli.arrays.intervals import find_interval_indices
from tempnet_cli.arrays.pairs import encode_pairs
from tempnet_cli.arrays.sorted_arrays import sort_unique
from tempnet_cli.core.array_types import Floats, Ints
from tempnet_cli.jit.decorators import compile_inline_kernel, compile_kernel
from tempnet_cli.jit.search import gallop_to
from tempnet_cli.network.network import Network
from tempnet_cli.network.node_sample import NodeSample

_ANCHOR_COUNT, _CHUNK_COUNT = 1 << 14, 4
_STANDARD_ERRORS = 2.5


class Curve(NamedTuple):
    """A mean over anchors at each lag, NaN where no window has events, and its lower confidence bound."""

    mean: Floats
    lower_bound: Floats


class Autocorrelation(NamedTuple):
    # Steps from a node's first event to its last: the median over anchors.
    presence: int
    lag: Ints
    # The anchor's link's share of all events in the window.
    link_share: Curve
    # The share of the node's events in the window that have the anchor's partner.
    same_partner: Curve
    # The node's share of all events in the window, without the anchor's link. The null expects `same_partner` to be
    # proportional to it.
    node_share: Curve
    # The same, relative to the node's overall share, so that nodes with a short presence count most.
    relative_share: Curve


def measure_autocorrelation(sample: NodeSample, network: Network, min_lag: int) -> Autocorrelation:
    """Measure the curves at lags about half an octave apart, from `min_lag` steps to half the presence of a node."""
    steps, cumulative = network.timeline.nonempty_grid_steps, np.append(0.0, np.cumsum(network.timeline.counts))
    link = encode_pairs(sample.node, sample.partner)
    anchors = np.flatnonzero(hash_to_unit_interval(sample.step, link) < _ANCHOR_COUNT / len(link))
    anchors = anchors[np.lexsort((sample.step[anchors], link[anchors]))]  # An order that the shards do not affect.
    link_stops = np.append(np.flatnonzero(np.diff(link)) + 1, len(link))
    # Ranks in place of steps keep the sort keys within 64 bits.
    node, step_rank = np.divmod(
        np.sort(sample.node * len(steps) + find_interval_indices(sample.step, steps)), len(steps)
    )
    node_steps = steps[step_rank]
    first, stop = (np.searchsorted(node, sample.node[anchors], side) for side in ("left", "right"))
    presences = np.sort(node_steps[stop - 1] - node_steps[first])
    # The upper quartile, so that the lags do not end early where half of the nodes are transient.
    max_multiple = max(presences[3 * len(anchors) // 4] // (2 * min_lag), 1)
    multiples = sorted(base << octave for base in (1, 3) for octave in range(61))
    lags = min_lag * np.array([multiple for multiple in multiples if multiple <= max_multiple])
    edges = sort_unique(np.append(lags, 2 * lags))
    windows = np.searchsorted(edges, np.column_stack([lags, 2 * lags]))
    ranges = np.column_stack([anchors, link_stops[np.searchsorted(link_stops, anchors, "right")], first, stop])

    def sum_chunk(chunk: Ints) -> Floats:
        sums, counts = np.zeros((4, 4, len(lags))), np.empty((len(edges), 3))
        _sum_over_anchors(
            chunk, sample.step, sample.sampled_share, node_steps, steps, cumulative, edges, windows, counts, sums
        )
        return sums

    sums = np.sum(list(network.workspace.map_local(sum_chunk, np.array_split(ranges, _CHUNK_COUNT))), axis=0)
    curves = []
    for total, square_sum, count, _ in sums:
        count[count == 0] = np.nan
        # The standard error of a compound Poisson sum of the clusters.
        curves.append(Curve(total / count, (total - _STANDARD_ERRORS * np.sqrt(square_sum)) / count))
    return Autocorrelation(int(presences[len(anchors) // 2]), lags, *curves)


@compile_kernel
def _sum_over_anchors(
    ranges: Ints, link_steps: Ints, sampled_share: Floats, node_steps: Ints, steps: Ints, cumulative: Floats,
    edges: Ints, windows: Ints, counts: Floats, sums: Floats,
) -> None:  # fmt: skip
    """Add each anchor's value of each curve at each lag to `sums`. `counts` is scratch space.

    A row of `ranges` has the anchor and the end of its link in `link_steps`, and its node's range in `node_steps`.
    A link's anchors within one window length see nearly the same events, so they form one cluster.
    """
    for index in range(len(ranges)):
        anchor, link_stop, node_first, node_stop = (
            ranges[index, 0],
            ranges[index, 1],
            ranges[index, 2],
            ranges[index, 3],
        )
        in_link, in_node, in_network = anchor, node_first, 0
        for edge in range(len(edges)):
            step = link_steps[anchor] + edges[edge]
            in_link = gallop_to(link_steps, in_link, link_stop, step)
            in_node = gallop_to(node_steps, in_node, node_stop, step)
            in_network = gallop_to(steps, in_network, len(steps), step)
            counts[edge, 0], counts[edge, 1], counts[edge, 2] = in_link, in_node, cumulative[in_network]
        for lag in range(len(windows)):
            start, stop = windows[lag, 0], windows[lag, 1]
            link_count, node_count = counts[stop, 0] - counts[start, 0], counts[stop, 1] - counts[start, 1]
            total = counts[stop, 2] - counts[start, 2]
            previous = ranges[max(index - 1, 0), 0]
            is_same_link = ranges[max(index - 1, 0), 1] == link_stop
            if not is_same_link or link_steps[previous] // edges[start] != link_steps[anchor] // edges[start]:
                for curve in range(4):
                    sums[curve, 3, lag] = 0
            if total > 0:
                _add_value(sums, 0, lag, link_count / (total * sampled_share[anchor]))
                _add_value(sums, 2, lag, (node_count - link_count) / (total * sampled_share[anchor]))
                _add_value(sums, 3, lag, (node_count - link_count) / (total * (node_stop - node_first)))
            if node_count > 0:
                _add_value(sums, 1, lag, link_count / node_count)


@compile_inline_kernel
def _add_value(sums: Floats, curve: int, lag: int, value: float) -> None:
    """Update the sum, the sum of the squared cluster sums, the count, and the current cluster's sum."""
    sums[curve, 0, lag] += value
    sums[curve, 1, lag] += value * (value + 2 * sums[curve, 3, lag])
    sums[curve, 2, lag] += 1
    sums[curve, 3, lag] += value
