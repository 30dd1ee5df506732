"""Intervals short enough that node activities are nearly constant in each."""

import math

import numpy as np

from tempnet_cli.core.array_types import Bools, Floats, Ints
from tempnet_cli.jit.decorators import compile_kernel
from tempnet_cli.network.autocorrelation import Autocorrelation, measure_autocorrelation
from tempnet_cli.network.network import Network
from tempnet_cli.network.node_sample import sample_nodes
from tempnet_cli.partition.bayesian_blocks import compute_boundary_steps
from tempnet_cli.partition.registry import PartitionParameters

# With fewer events, an interval would absorb a tie into the activities of its two nodes.
_MIN_EVENT_COUNT = 6
# A longer interval adds little power once a typical endpoint shares it with this many events of its node.
_SUFFICIENT_STRENGTH = 8
# The correlation length is the lag at which the autocorrelation of activity has fallen by this factor.
_DECAY_RATIO = 1.15


def split_by_correlation_length(network: Network, parameters: PartitionParameters) -> Ints:
    """Close an interval at the correlation length of node activity, or once more events would add no power.

    It has at least `_MIN_EVENT_COUNT` events and spans the gap, within which a link has at most one event.
    """
    timeline, gap = network.timeline, network.gap or 0
    curves = measure_autocorrelation(sample_nodes(network), network, max(gap, 1))
    strength = network.compute_endpoint_strengths()[0]
    typical_share = np.nanmax(curves.node_share.mean, initial=strength.min() / network.total_weight)
    # The bias of a fit grows as its interval shrinks, and more events resolve a smaller bias.
    max_event_count = max(_SUFFICIENT_STRENGTH / typical_share, math.sqrt(network.total_weight))
    is_start = np.zeros(len(timeline.counts), np.bool_)
    length = _find_correlation_length(curves)
    _mark_starts(timeline.nonempty_grid_steps, timeline.counts, gap, length, max_event_count, is_start)
    return compute_boundary_steps(timeline.nonempty_steps, np.flatnonzero(is_start))


def _find_correlation_length(curves: Autocorrelation) -> float:
    share = curves.relative_share
    level = np.fmax.accumulate(share.lower_bound) / _DECAY_RATIO
    return float(np.min(1.5 * curves.lag[share.mean < level], initial=np.inf))


@compile_kernel
def _mark_starts(
    steps: Ints, counts: Floats, min_length: int, max_length: float, max_event_count: float, is_start: Bools
) -> None:
    first, event_count = 0, 0.0
    is_start[0] = True
    for index in range(len(steps)):
        length = steps[index] - steps[first]
        is_long_enough = event_count >= _MIN_EVENT_COUNT and length > min_length
        if is_long_enough and (length >= max_length or event_count >= max_event_count):
            is_start[index], first, event_count = True, index, 0.0
        event_count += counts[index]
    if first and event_count < _MIN_EVENT_COUNT:
        is_start[first] = False
