"""The marginal likelihood filter (Dianati 2016)."""

import numpy as np

from tempnet_cli.backbone.base import ScoreParameters, Scores
from tempnet_cli.core.array_types import Floats
from tempnet_cli.network.network import Network
from tempnet_cli.stats.tails import compute_binomial_tail, compute_log_incomplete_beta


def score_links(network: Network, parameters: ScoreParameters) -> Scores:
    """The weight is binomial: W trials with probability s_i s_j / 2W² or, if directed, s_out s_in / W²."""
    total_weight = network.total_weight
    source_strength, target_strength = network.compute_endpoint_strengths()
    probability = (source_strength / total_weight) * (target_strength / total_weight) / (1 if network.directed else 2)
    probability = np.clip(probability, np.finfo(float).tiny, 1)
    return Scores(total_weight * probability, compute_weight_tail(network, network.weight, probability))


def compute_weight_tail(network: Network, min_weight: Floats, probability: Floats) -> Floats:
    """Return log P(X ≥ `min_weight`) for X binomial with W trials, extended continuously to non-integer weights."""
    total_weight, workspace = network.total_weight, network.workspace
    if network.has_integer_weights:
        return compute_binomial_tail(min_weight, total_weight, probability, workspace)
    return compute_log_incomplete_beta(
        min_weight, total_weight - min_weight + 1, probability, 1 - probability, workspace
    )
