"""Test pairs for fewer events than expected, including the pairs that never met."""

import math
from dataclasses import replace

import numpy as np

from tempnet_cli.arrays.pairs import decode_pairs, encode_pairs
from tempnet_cli.arrays.sorted_arrays import look_up_values, sort_unique
from tempnet_cli.backbone.base import ScoreParameters, Scores
from tempnet_cli.backbone.similarity_join import find_candidate_pairs
from tempnet_cli.core.array_types import Array, Floats
from tempnet_cli.network.network import Network
from tempnet_cli.stats.tails import compute_poisson_lower_tail

# No pair with a larger P(X = 0) is tested, so that the tested pairs are at most proportional to the events.
_MAX_LEVEL = 0.05


def add_lower_tails(network: Network, scores: Scores, parameters: ScoreParameters) -> tuple[Network, Scores]:
    """Give each pair the smaller of its two one-sided p-values, and count the lower tails among the tests.

    The lower tail is Poisson, so it can reach a level only if the mean is at least -log(level). Only those pairs are
    tests (Tarone 1990). The returned network has those that never met as links of weight 0.
    """
    assert scores.pair_means is not None
    upper_test_count = scores.test_count or len(network.weight)
    level = parameters.alpha / (upper_test_count if parameters.correction == "bonferroni" else 1)
    min_mean = -math.log(min(level, _MAX_LEVEL))
    link_keys = encode_pairs(network.source, network.target)
    candidate_keys = find_candidate_pairs(network, scores.pair_means, min_mean)
    keys = sort_unique(np.append(candidate_keys, link_keys[network.weight < scores.expected]))
    mean = scores.pair_means.compute(*decode_pairs(keys))
    for block in scores.pair_means.blocks:
        block.arrays.discard()
    count = look_up_values(link_keys, _count_contact_equivalents(network), keys)
    is_tested = mean >= min_mean
    is_kept = is_tested | (count > 0)
    keys, mean, count = keys[is_kept], mean[is_kept], count[is_kept]
    lower_log_p = compute_poisson_lower_tail(count, mean, network.workspace)
    new_keys = keys[count == 0]
    positions = np.searchsorted(link_keys, new_keys)

    def insert_pairs(values: Array) -> Array:
        return np.insert(values, positions, 0)

    all_keys, expected, log_p = (
        np.insert(link_keys, positions, new_keys),
        *map(insert_pairs, (scores.expected, scores.log_p)),
    )
    links = np.searchsorted(all_keys, keys)
    is_low = (count < mean) & (lower_log_p < log_p[links])
    sign = np.ones(len(all_keys), np.int64)
    sign[links[is_low]], expected[links[is_low]], log_p[links[is_low]] = -1, mean[is_low], lower_log_p[is_low]
    source, target = decode_pairs(all_keys)
    unmerged_weight = None if network.unmerged_weight is None else insert_pairs(network.unmerged_weight)
    test_count = upper_test_count + int(is_tested.sum())
    network = replace(
        network, source=source, target=target, weight=insert_pairs(network.weight), unmerged_weight=unmerged_weight,
        unobserved_count=len(new_keys),
    )  # fmt: skip
    return network, replace(scores, expected=expected, log_p=log_p, test_count=test_count, sign=sign, pair_means=None)


def _count_contact_equivalents(network: Network) -> Floats:
    """Return each link's encounters, or the number of average encounters that its steps would fill if that is more.

    A pair that is nearly always in contact has few encounters, and does not avoid each other.
    """
    if network.unmerged_weight is None:
        return network.weight
    encounters_per_step = network.total_weight / network.unmerged_weight.sum()
    counts: Floats = np.maximum(network.weight, np.floor(network.unmerged_weight * encounters_per_step))
    return counts
