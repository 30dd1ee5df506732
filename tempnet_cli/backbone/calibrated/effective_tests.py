"""The effective number of tests: the expected rejections among all pairs under the null, divided by the threshold.

Every pair could have been observed, so every pair is a test. But counts are discrete, and most pairs of a sparse
network can hardly reach the threshold, so they use little of alpha (compare Tarone 1990).
"""

import math

import numpy as np

from tempnet_cli.backbone.base import ScoreParameters
from tempnet_cli.backbone.calibrated.link_tails import compute_test_sizes
from tempnet_cli.backbone.calibrated.null_model import NullModel
from tempnet_cli.core.array_types import Codes, Floats
from tempnet_cli.jit.elementary import exp
from tempnet_cli.network.network import Network
from tempnet_cli.network.node_blocks import NodeBlock
from tempnet_cli.stats.corrections import rank_links

# The sample of pairs grows through these sizes until it is worth `_MIN_SAMPLED_TESTS` whole tests.
_SAMPLE_SIZES, _MIN_SAMPLED_TESTS = (1 << 9, 1 << 12, 1 << 15), 100
# Each trial count exceeds the last estimate by this factor, so that the second trial usually holds.
_MARGIN = 1.1


def count_effective_tests(
    network: Network, model: NullModel, blocks: list[NodeBlock], log_p: Floats, parameters: ScoreParameters
) -> int:
    """Return a count m at whose threshold the null expects at most m × threshold rejections. Never above all pairs."""
    pair_count, alpha = count_pairs(network), parameters.alpha
    if parameters.correction == "none":
        return pair_count
    sample_sizes = list(_SAMPLE_SIZES)

    def estimate_count(test_count: int) -> float:
        """Return an upper confidence bound of the effective number at the threshold that `test_count` gives."""
        log_level = math.log(alpha / test_count)
        if parameters.correction.startswith("fdr"):
            ranking = rank_links(log_p, parameters.correction, alpha, everything=False, test_count=test_count)
            log_level += math.log(min(max(ranking.significant_count, 1), test_count))
        while True:
            source, target = _sample_pairs(network, sample_sizes[0])
            shares = exp(compute_test_sizes(model, blocks, source, target, log_level, network.workspace) - log_level)
            if len(source) == pair_count:
                return float(shares.sum())
            if shares.sum() >= _MIN_SAMPLED_TESTS or len(sample_sizes) == 1:
                return pair_count * float(shares.sum() + 2 * math.sqrt((shares**2).sum()) + 1) / len(source)
            sample_sizes.pop(0)

    estimate = estimate_count(pair_count)
    while (test_count := math.floor(_MARGIN * estimate) + 1) < pair_count:
        estimate = estimate_count(test_count)
        if estimate <= test_count:
            return test_count
    return pair_count


def count_pairs(network: Network) -> int:
    node_count, source_count = network.node_count, network.events.source_count
    if network.events.bipartite:
        return source_count * (node_count - source_count)
    return node_count * (node_count - 1) // (1 if network.directed else 2)


def _sample_pairs(network: Network, sample_size: int) -> tuple[Codes, Codes]:
    """Return all pairs if they are few, and otherwise a fixed uniform sample. Sources ascend."""
    node_count, pair_count = network.node_count, count_pairs(network)
    is_sampled = pair_count > 2 * sample_size
    index = np.random.default_rng(0).integers(pair_count, size=sample_size) if is_sampled else np.arange(pair_count)
    if network.events.bipartite:
        target, source = np.divmod(index, network.events.source_count)
        target += network.events.source_count
    else:  # By cyclic distance. An undirected network has the first half of this list.
        distance, source = np.divmod(index, node_count)
        target = (source + distance + 1) % node_count
    order = np.argsort(source, kind="stable")
    return source[order].astype(np.int32), target[order].astype(np.int32)
