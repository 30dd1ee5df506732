"""The partition methods, by name."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from tempnet_cli.core.errors import InputError, format_option
from tempnet_cli.core.registry import Method, Registry

if TYPE_CHECKING:
    from tempnet_cli.core.array_types import Ints
    from tempnet_cli.network.network import Network

DEFAULT_P0 = 0.01


@dataclass(frozen=True)
class PartitionParameters:
    intervals: int
    p0: float
    seed: int


PartitionFunction = Callable[["Network", PartitionParameters], "Ints"]


def _load_bayesian_blocks() -> PartitionFunction:
    from tempnet_cli.partition.bayesian_blocks import find_bayesian_blocks

    return find_bayesian_blocks


def _load_astropy_blocks() -> PartitionFunction:
    from tempnet_cli.partition.astropy_blocks import find_astropy_blocks

    return find_astropy_blocks


def _load_node_changepoints() -> PartitionFunction:
    from tempnet_cli.partition.node_changepoints import find_node_changepoints

    return find_node_changepoints


def _load_correlation_length() -> PartitionFunction:
    from tempnet_cli.partition.correlation_length import split_by_correlation_length

    return split_by_correlation_length


def _load_v_optimal() -> PartitionFunction:
    from tempnet_cli.partition.v_optimal import find_v_optimal_partition

    return find_v_optimal_partition


def _load_equal_lengths() -> PartitionFunction:
    from tempnet_cli.partition.baselines import split_by_length

    return split_by_length


def _load_equal_events() -> PartitionFunction:
    from tempnet_cli.partition.baselines import split_by_events

    return split_by_events


def _load_random() -> PartitionFunction:
    from tempnet_cli.partition.baselines import split_at_random

    return split_at_random


def _load_single() -> PartitionFunction:
    from tempnet_cli.partition.baselines import make_single_interval

    return make_single_interval


PARTITION_METHODS = Registry("partition", {
    "bb": Method(_load_bayesian_blocks, "Bayesian blocks (Scargle et al. 2013)", ("p0",)),
    "bb-astropy": Method(_load_astropy_blocks, "astropy's Bayesian blocks (Scargle et al. 2013)", ("p0",)),
    "nodes": Method(_load_node_changepoints, "Bayesian blocks, split again where the active nodes change", ("p0",)),
    "correlation": Method(_load_correlation_length, "the correlation length of node activity"),
    "v-optimal": Method(_load_v_optimal, "least squares (Jagadish et al. 1998)", ("intervals",)),
    "equal": Method(_load_equal_lengths, "equal lengths", ("intervals",)),
    "equal-events": Method(_load_equal_events, "equal numbers of events", ("intervals",)),
    "random": Method(_load_random, "random boundaries", ("intervals",)),
    "single": Method(_load_single, "keeping the window whole"),
})  # fmt: skip


def build_parameters(method: str, intervals: int | None, p0: float, seed: int) -> PartitionParameters:
    if "intervals" in PARTITION_METHODS[method].parameters and (intervals is None or intervals < 1):
        raise InputError(f"the partition {method!r} needs a positive {format_option('intervals')}.")
    if not 0 < p0 < 1:
        raise InputError(f"{format_option('p0', p0)} must lie between 0 and 1.")
    return PartitionParameters(intervals or 1, p0, seed)


def find_starts(network: "Network", method: str, parameters: PartitionParameters) -> "Ints":
    """Return the first step of each interval."""
    step_count = network.timeline.step_count
    if "intervals" in PARTITION_METHODS[method].parameters and parameters.intervals > step_count:
        raise InputError(f"{format_option('intervals', parameters.intervals)} is more than the {step_count:,} steps.")
    return PARTITION_METHODS[method].load()(network, parameters)
