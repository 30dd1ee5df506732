"""The statistically validated network (Tumminello et al. 2011; Nadini et al. 2020, Eq. 30)."""

from tempnet_cli.backbone.base import ScoreParameters, Scores
from tempnet_cli.network.network import Network
from tempnet_cli.stats.tails import compute_hypergeometric_tail


def score_links(network: Network, parameters: ScoreParameters) -> Scores:
    """The hypergeometric tail with the two strengths, and population 2W; directed, W."""
    population = network.total_weight * (1 if network.directed else 2)
    source, target = network.compute_endpoint_strengths()
    log_p = compute_hypergeometric_tail(network.weight, population, source, target, network.workspace)
    return Scores(source * target / population, log_p)
