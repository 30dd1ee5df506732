"""Partitions that need no search."""

import numpy as np

from tempnet_cli.core.array_types import Floats, Ints
from tempnet_cli.core.errors import InputError, format_option
from tempnet_cli.network.network import Network
from tempnet_cli.partition.bayesian_blocks import compute_boundary_steps
from tempnet_cli.partition.registry import PartitionParameters


def make_single_interval(network: Network, parameters: PartitionParameters) -> Ints:
    return np.zeros(1, np.int64)


def split_by_length(network: Network, parameters: PartitionParameters) -> Ints:
    length, remainder = divmod(network.timeline.step_count, parameters.intervals)
    index = np.arange(parameters.intervals)
    return index * length + index * remainder // parameters.intervals


def split_by_events(network: Network, parameters: PartitionParameters) -> Ints:
    timeline = network.timeline
    if parameters.intervals > len(timeline.nonempty_steps):
        raise InputError(
            f"{format_option('interval_count', parameters.intervals)} is more than the "
            f"{len(timeline.nonempty_steps):,} non-empty steps."
        )
    return compute_boundary_steps(timeline.nonempty_steps, find_quantile_cells(timeline.counts, parameters.intervals))


def find_quantile_cells(counts: Floats, part_count: int) -> Ints:
    """Return the first cells of `part_count` non-empty parts, with boundaries nearest to the quantiles of `counts`."""
    index = np.arange(part_count)
    nearest = np.searchsorted(np.cumsum(counts) - counts / 2, counts.sum() * index / part_count)
    return np.minimum(np.maximum.accumulate(nearest - index), len(counts) - part_count) + index


def split_at_random(network: Network, parameters: PartitionParameters) -> Ints:
    # A separate stream from that of `synth`, or equal seeds would reproduce its true intervals.
    generator = np.random.default_rng([parameters.seed, 1])
    return draw_random_starts(network.timeline.step_count, parameters.intervals, generator)


def draw_random_starts(step_count: int, interval_count: int, generator: np.random.Generator) -> Ints:
    """Draw interval starts uniformly, as in Nadini et al. (2020), section 5.3, step 1."""
    return np.append(0, np.sort(generator.choice(step_count - 1, interval_count - 1, replace=False)) + 1)
