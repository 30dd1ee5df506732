"""Locally adaptive network sparsification (Foti et al. 2011)."""

import numpy as np

from tempnet_cli.arrays.sorted_arrays import compute_run_lengths, find_run_starts
from tempnet_cli.backbone.base import ScoreParameters, Scores
from tempnet_cli.backbone.filters.endpoints import Endpoints
from tempnet_cli.jit.elementary import log
from tempnet_cli.network.network import Network


def score_links(network: Network, parameters: ScoreParameters) -> Scores:
    """At each endpoint, p is the fraction of the node's links that are strictly heavier (0 for its heaviest)."""
    endpoints = Endpoints.from_links(network.source, network.target, network.weight, directed=network.directed)
    _, weight_rank = np.unique(network.weight, return_inverse=True)
    key = endpoints.node * len(weight_rank) - np.tile(weight_rank, 2)
    order = np.argsort(key)
    first_equal, first_of_node = (
        np.repeat(starts, compute_run_lengths(starts, len(key)))
        for starts in (find_run_starts(key[order]), find_run_starts(endpoints.node[order]))
    )
    heavier_count = np.empty(len(key))
    heavier_count[order] = first_equal - first_of_node
    return endpoints.select_scores(log(heavier_count / endpoints.degree))
