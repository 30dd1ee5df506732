"""The disparity filter (Serrano et al. 2009)."""

import numpy as np

from tempnet_cli.backbone.base import ScoreParameters, Scores
from tempnet_cli.backbone.filters.endpoints import Endpoints
from tempnet_cli.core.array_types import Codes, Floats
from tempnet_cli.network.network import Network


def score_links(network: Network, parameters: ScoreParameters) -> Scores:
    return compute_disparity_scores(network.source, network.target, network.weight, directed=network.directed)


def compute_disparity_scores(source: Codes, target: Codes, weight: Floats, *, directed: bool) -> Scores:
    """Score each link by the smaller of (1 − w / s)^(k − 1) at its two endpoints."""
    endpoints = Endpoints.from_links(source, target, weight, directed=directed)
    return endpoints.select_scores(compute_disparity_tail(endpoints.degree, endpoints.compute_log_other_share()))


def compute_disparity_tail(degree: Floats, log_other_share: Floats) -> Floats:
    """Return log p, which is 0 at an endpoint of degree 1."""
    return (degree - 1) * np.where(degree > 1, log_other_share, 0)
