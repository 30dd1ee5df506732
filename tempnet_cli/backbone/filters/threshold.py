"""A global threshold on link weight."""

import numpy as np

from tempnet_cli.backbone.base import ScoreParameters, Scores
from tempnet_cli.jit.elementary import log
from tempnet_cli.network.network import Network


def score_links(network: Network, parameters: ScoreParameters) -> Scores:
    """Instead of a p-value, return the fraction of all links that are at least as heavy."""
    weight = network.weight
    _, weight_index, counts = np.unique(weight, return_inverse=True, return_counts=True)
    at_least_as_heavy = np.cumsum(counts[::-1])[::-1]
    return Scores(np.full(len(weight), weight.mean()), log(at_least_as_heavy / len(weight))[weight_index])
