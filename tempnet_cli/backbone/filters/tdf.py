"""The temporal disparity filter."""

import numpy as np

from tempnet_cli.arrays.sorted_arrays import sum_by_index
from tempnet_cli.backbone.base import ScoreParameters, Scores
from tempnet_cli.backbone.filters.disparity import compute_disparity_tail
from tempnet_cli.backbone.filters.endpoints import Endpoints
from tempnet_cli.jit.elementary import log1p
from tempnet_cli.network.interval_links import build_interval_links
from tempnet_cli.network.network import Network


def score_links(network: Network, parameters: ScoreParameters) -> Scores:
    """Apply the disparity filter to the shares Σ (τ / T) w_ij(Δ) / s_i(Δ), with the degree of the whole window."""
    cells = build_interval_links(network, parameters.starts, "tdf")
    link_count = len(network.weight)
    member, weight = np.append(cells.source, cells.target), np.tile(cells.weight, 2)
    duration = (network.timeline.compute_lengths(parameters.starts) / network.timeline.step_count)[
        cells.member_interval
    ]
    share_of_event = duration / sum_by_index(member, weight, 0)
    share = sum_by_index(
        np.append(cells.link, cells.link + link_count), weight * share_of_event[member], 2 * link_count
    )
    endpoints = Endpoints.from_links(network.source, network.target, network.weight, directed=network.directed)
    return endpoints.select_scores(compute_disparity_tail(endpoints.degree, log1p(-share)))
