"""Positions for the nodes of a small network."""

import numpy as np

from tempnet_cli.arrays.hashing import hash_to_unit_interval
from tempnet_cli.core.array_types import Floats, Ints

ITERATION_COUNT = 150
_GRAVITY = 1.2


def compute_spring_layout(seeds: Ints, endpoints: Ints) -> Floats:
    """Run the Fruchterman-Reingold algorithm, with gravity towards the origin to keep components together.

    Each node starts at a position given by its seed, so similar networks get similar layouts.
    Time and memory are quadratic in the nodes, so callers limit it to a few hundred.
    """
    node_count = len(seeds)
    # The index separates nodes whose seeds are equal, such as one id on both sides of a bipartite network.
    offsets = 1e-3 * hash_to_unit_interval(np.arange(node_count))
    positions = np.array([hash_to_unit_interval(seeds + (axis << 32)) + offsets - 0.5 for axis in range(2)], np.float32)
    ideal_length = node_count**-0.5
    for temperature in np.linspace(0.15, 0.002, ITERATION_COUNT):
        displacement = positions[:, :, None] - positions[:, None, :]
        force = (
            ideal_length**2 * (displacement / np.maximum((displacement**2).sum(axis=0), 1e-6)).sum(axis=2)
            - _GRAVITY * positions
        )
        link_vectors = positions[:, endpoints[:, 0]] - positions[:, endpoints[:, 1]]
        attraction = link_vectors * np.hypot(*link_vectors) / ideal_length
        force += [
            np.bincount(endpoints[:, 1], component, node_count) - np.bincount(endpoints[:, 0], component, node_count)
            for component in attraction
        ]
        positions += force * np.minimum(0.1, temperature / np.maximum(np.hypot(*force), 1e-9))
    return positions.T.astype(np.float64)
