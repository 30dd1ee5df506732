"""The temporal fitness model (Kobayashi et al. 2019; Nadini et al. 2020, Eqs. 22 to 25)."""

import numpy as np

from tempnet_cli.backbone.base import ScoreParameters, Scores, make_constant_activities
from tempnet_cli.backbone.null_models.fitness_solver import fit_constant_activities, sum_pair_products
from tempnet_cli.network.network import Network
from tempnet_cli.stats.tails import compute_binomial_tail


def score_links(network: Network, parameters: ScoreParameters) -> Scores:
    """A link's weight is binomial: T trials with probability a_i a_j, for the most likely activities."""
    steps = float(network.timeline.step_count)
    network.workspace.require_memory(120 * len(network.weight), "tfm")
    activity = fit_constant_activities(network.source, network.target, network.weight, steps)
    probability = np.minimum(activity[network.source] * activity[network.target], 1)
    log_p = compute_binomial_tail(network.weight, steps, probability, network.workspace)
    return Scores(steps * probability, log_p, steps * sum_pair_products(activity), make_constant_activities(activity))
