"""Bayesian blocks of the events per step (Scargle et al. 2013)."""

import math

import numpy as np

from tempnet_cli.core.array_types import Floats, Ints
from tempnet_cli.network.network import Network
from tempnet_cli.partition.registry import PartitionParameters
from tempnet_cli.partition.segmentation import SegmentationProblem


def find_bayesian_blocks(network: Network, parameters: PartitionParameters) -> Ints:
    return find_block_starts(network.timeline.nonempty_steps, network.timeline.counts, parameters.p0)


def find_block_starts(nonempty_steps: Ints, counts: Floats, p0: float) -> Ints:
    """Maximize Σ N log(N / length) − penalty over blocks of cells, exactly.

    Each non-empty step is a cell that reaches halfway to its neighbours; the outer two reach half a step.
    """
    edges = np.concatenate(
        [[nonempty_steps[0] - 0.5], (nonempty_steps[1:] + nonempty_steps[:-1]) / 2, [nonempty_steps[-1] + 0.5]]
    )
    problem = SegmentationProblem(edges, np.append(0.0, np.cumsum(counts)), is_poisson=True)
    _, first_cells = problem.find_penalized_segmentation(compute_block_penalty(len(nonempty_steps), p0))
    return compute_boundary_steps(nonempty_steps, first_cells)


def compute_block_penalty(cell_count: int, p0: float) -> float:
    """Return the penalty per block for a false change point with probability about `p0` (Scargle et al., eq. 21)."""
    return 4 - math.log(73.53 * p0 * cell_count**-0.478)


def compute_boundary_steps(nonempty_steps: Ints, first_cells: Ints) -> Ints:
    """Convert the first cell of each block to its first step, the ceiling of the cell's left edge."""
    return np.append(0, (nonempty_steps[first_cells[1:] - 1] + nonempty_steps[first_cells[1:]] + 1) // 2)
