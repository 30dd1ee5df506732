"""astropy's Bayesian blocks, called as in Nadini et al. (2020) to reproduce their results."""

import numpy as np
from astropy.stats import bayesian_blocks

from tempnet_cli.arrays.sorted_arrays import sort_unique
from tempnet_cli.core.array_types import Ints
from tempnet_cli.core.errors import InputError
from tempnet_cli.network.network import Network
from tempnet_cli.partition.registry import PartitionParameters

# The running time is quadratic in the number of non-empty steps.
MAX_CELL_COUNT = 250_000


def find_astropy_blocks(network: Network, parameters: PartitionParameters) -> Ints:
    timeline = network.timeline
    if len(timeline.nonempty_steps) > MAX_CELL_COUNT:
        raise InputError(
            f"bb-astropy supports at most {MAX_CELL_COUNT:,} non-empty steps, and there are "
            f"{len(timeline.nonempty_steps):,}. Use the partition method bb."
        )
    if len(timeline.nonempty_steps) == 1:
        return np.zeros(1, np.int64)
    edges = bayesian_blocks(timeline.nonempty_steps, timeline.counts, p0=parameters.p0)
    return np.append(0, sort_unique(np.ceil(edges).astype(np.int64))[1:-1])
