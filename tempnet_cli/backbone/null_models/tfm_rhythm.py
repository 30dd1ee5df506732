"""The temporal fitness model with rhythm (Kobayashi et al. 2019; Nadini et al. 2020, Eqs. 26 to 29)."""

import numpy as np

from tempnet_cli.arrays.intervals import find_interval_indices
from tempnet_cli.backbone.base import ScoreParameters, Scores, make_constant_activities
from tempnet_cli.backbone.null_models.fitness_solver import PairCounts, fit_fitness_model, sum_pair_products
from tempnet_cli.network.network import Network
from tempnet_cli.stats.tails import compute_poisson_tail

_BYTES_PER_EVENT = 200


def score_links(network: Network, parameters: ScoreParameters) -> Scores:
    """A link's weight is Poisson with mean a_i a_j Σ ξ_t. Empty steps have ξ = 0, and the mean of ξ is 1."""
    events, timeline = network.load_all_events("tfm-rhythm", _BYTES_PER_EVENT), network.timeline
    first, second = (
        events.repeat_per_event(endpoints.astype(np.int64)) for endpoints in (events.source, events.target)
    )
    step = find_interval_indices(events.step, timeline.nonempty_grid_steps)
    counts = PairCounts(first, second, step, np.ones(len(step)), 1.0, network.node_count, len(timeline.counts))
    activity, rhythm = fit_fitness_model(counts)
    activity *= np.sqrt(rhythm.sum() / timeline.step_count)
    expected = activity[network.source] * activity[network.target] * timeline.step_count
    log_p = compute_poisson_tail(network.weight, expected, network.workspace)
    return Scores(
        expected, log_p, timeline.step_count * sum_pair_products(activity), make_constant_activities(activity)
    )
