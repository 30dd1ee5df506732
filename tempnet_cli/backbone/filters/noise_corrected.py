"""The noise-corrected filter (Coscia & Neffke 2017), in its binomial form."""

import numpy as np

from tempnet_cli.backbone.base import ScoreParameters, Scores
from tempnet_cli.backbone.filters.mlf import compute_weight_tail
from tempnet_cli.network.network import Network


def score_links(network: Network, parameters: ScoreParameters) -> Scores:
    """The p-value is P(X > w), as in netbone, for X binomial with W trials and probability s_i s_j / W²."""
    total_weight = network.total_weight
    source_strength, target_strength = network.compute_endpoint_strengths()
    probability = np.clip((source_strength / total_weight) * (target_strength / total_weight), np.finfo(float).tiny, 1)
    # A link with all the weight has nothing to be compared with, and gets p = 1.
    min_weight = np.where(network.weight < total_weight, network.weight + 1, total_weight)
    return Scores(total_weight * probability, compute_weight_tail(network, min_weight, probability))
