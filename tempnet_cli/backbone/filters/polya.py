"""The Pólya filter (Marcaccioli & Livan 2019)."""

from dataclasses import replace

import numpy as np

from tempnet_cli.backbone.base import ScoreParameters, Scores
from tempnet_cli.backbone.filters.disparity import compute_disparity_tail
from tempnet_cli.backbone.filters.endpoints import Endpoints
from tempnet_cli.core.array_types import Floats
from tempnet_cli.jit.elementary import exp
from tempnet_cli.network.network import Network
from tempnet_cli.stats.tails import compute_beta_binomial_tail, compute_log_incomplete_beta

# The exact sum has about as many terms as the node's mean weight, and the limit's error is about its inverse.
MAX_SUMMED_MEAN = 1e4


def score_links(network: Network, parameters: ScoreParameters) -> Scores:
    """At each endpoint, the weight is beta-binomial: s trials, with shapes 1 / a and (k − 1) / a.

    Non-integer weights use the limit for large s, which at a = 1 is the disparity filter.
    """
    endpoints = Endpoints.from_links(network.source, network.target, network.weight, directed=network.directed)
    scores = endpoints.select_scores(_compute_endpoint_tails(network, endpoints, parameters.polya_a))
    # The smaller of two p-values is kept, so the correction must count both tests.
    return replace(scores, test_count=len(endpoints.node))


def _compute_endpoint_tails(network: Network, endpoints: Endpoints, a: float) -> Floats:
    if a == 1 and not network.has_integer_weights:
        return compute_disparity_tail(endpoints.degree, endpoints.compute_log_other_share())
    log_p, beta = np.zeros(len(endpoints.node)), (endpoints.degree - 1) / a
    is_summable = network.has_integer_weights & ((a == 1) | (endpoints.strength <= MAX_SUMMED_MEAN * endpoints.degree))
    is_exact, is_asymptotic = (beta > 0) & is_summable, (beta > 0) & ~is_summable
    log_p[is_exact] = compute_beta_binomial_tail(
        endpoints.weight[is_exact], endpoints.strength[is_exact], 1 / a, beta[is_exact], network.workspace
    )
    if is_asymptotic.any():
        other_share, share = (
            exp(endpoints.compute_log_other_share()[is_asymptotic]),
            (endpoints.weight / endpoints.strength)[is_asymptotic],
        )
        log_p[is_asymptotic] = compute_log_incomplete_beta(
            beta[is_asymptotic], 1 / a, other_share, share, network.workspace
        )
    return log_p
