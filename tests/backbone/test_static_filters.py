"""`noise-corrected` and `mdl` against naive formulas, and the error rate of `polya` under its null model."""

from collections import defaultdict
from math import comb, prod

import mpmath as mp
import numpy as np
import pandas as pd
import pytest
from scipy.stats import binom

from tempnet_cli import InputError, Reading, Workspace, find_backbone
from tempnet_cli.backbone.base import ScoreParameters
from tempnet_cli.backbone.filters import mdl, noise_corrected, polya
from tempnet_cli.events.event_set import EventSet
from tempnet_cli.network.builder import build_network
from tempnet_cli.stats.corrections import rank_links

PARAMETERS = ScoreParameters(np.zeros(1, np.int64))


def build_weighted_network(source, target, weight, directed=False):
    workspace, time = Workspace(1), np.zeros(len(source), np.int64)
    events = EventSet.from_arrays(source, target, time, workspace.store, weight=weight * 1.0, directed=directed)
    return build_network(events, Reading(), "events", workspace)


def make_random_network(seed, directed):
    """Weights are heavy-tailed, narrow, or on a different scale at each source, which favors the local code."""
    generator = np.random.default_rng(seed)
    node_count = int(generator.integers(4, 16))
    source, target = np.nonzero(np.triu(generator.random((node_count, node_count)) < 0.9, 1))
    weights = [
        generator.zipf(1.6, len(source)).clip(max=10**6),
        1 + generator.poisson(3, len(source)),
        generator.zipf(1.8, len(source)).clip(max=10**4) * 8 ** np.minimum(source, 8),
    ]
    return build_weighted_network(source, target, weights[seed % 3], directed)


@pytest.mark.parametrize("directed", [False, True])
def test_noise_corrected_matches_the_binomial_survival_function(directed):
    network = make_random_network(1, directed)
    matrix = np.zeros((network.node_count,) * 2)
    matrix[network.source, network.target] = network.weight
    total_weight, matrix = matrix.sum(), matrix if directed else matrix + matrix.T
    expected = np.outer(matrix.sum(1), matrix.sum(0))[network.source, network.target] / total_weight
    scores = noise_corrected.score_links(network, PARAMETERS)
    np.testing.assert_allclose(scores.expected, expected, rtol=1e-12)
    np.testing.assert_allclose(np.exp(scores.log_p), binom.sf(network.weight, total_weight, expected / total_weight))


def test_noise_corrected_extends_to_real_weights():
    network = build_weighted_network(np.array([0, 1, 2]), np.array([1, 2, 3]), np.array([2.5, 0.25, 7.0]))
    expected = mp.betainc(3.5, 9.75 - 2.5, 0, 2.5 * 2.75 / 9.75**2, regularized=True)
    assert np.exp(noise_corrected.score_links(network, PARAMETERS).log_p[0]) == pytest.approx(float(expected))


@pytest.mark.parametrize("weight", [3, 0.5])
def test_noise_corrected_does_not_select_a_single_link(weight):
    network = build_weighted_network(np.array([0]), np.array([1]), np.array([weight]))
    assert noise_corrected.score_links(network, PARAMETERS).log_p.tolist() == [0]


def find_shortest_code(links):
    """Return the exact number of messages, and the backbone, for one group of (weight, link index)."""
    links = sorted(links, key=lambda link: -link[0])
    weights = [weight for weight, _ in links]

    def count_compositions(parts):
        return comb(sum(parts) - 1, len(parts) - 1) if parts else 1

    count, size = min(
        (comb(len(links), size) * count_compositions(weights[:size]) * count_compositions(weights[size:]), size)
        for size in range(len(links) + 1)
    )
    return count * (len(links) + 1) * (sum(weights) - len(links) + 1), {index for _, index in links[:size]}


@pytest.mark.parametrize("directed", [False, True])
def test_mdl_matches_exact_integer_code_lengths(directed):
    chosen_codes = set()
    for seed in range(24):
        network, groups = make_random_network(seed, directed), defaultdict(list)
        all_links = []
        for nodes in [network.source] if directed else [network.source, network.target]:
            for index, (node, weight) in enumerate(zip(nodes, network.weight.astype(int).tolist(), strict=True)):
                groups[node].append((weight, index))
                all_links.append((weight, index))
        global_count, global_backbone = find_shortest_code(all_links)
        counts, backbones = zip(*map(find_shortest_code, groups.values()), strict=True)
        excess_weight = sum(weight - 1 for weight, _ in all_links)
        is_local = prod(counts) * comb(network.node_count + excess_weight - 1, excess_weight) < global_count
        expected = set().union(*backbones) if is_local else global_backbone
        assert set(np.flatnonzero(mdl.score_links(network, PARAMETERS).selected).tolist()) == expected, seed
        chosen_codes.add((is_local, bool(expected)))
    assert chosen_codes >= {(True, True), (False, True), (False, False)}


def test_mdl_rejects_real_weights():
    with pytest.raises(InputError, match="mdl"):
        mdl.score_links(build_weighted_network(np.array([0]), np.array([1]), np.array([0.5])), PARAMETERS)


def test_polya_keeps_its_family_wise_error_rate_only_by_counting_both_endpoints():
    # Disjoint complete graphs. Independent geometric weights, given their sum at a node, follow the urn with a = 1.
    network_count, node_count = 3000, 8
    source, target = (
        np.add.outer(node_count * np.arange(network_count), nodes).ravel() for nodes in np.triu_indices(node_count, 1)
    )
    network = build_weighted_network(source, target, np.random.default_rng(0).geometric(1e-6, len(source)))
    scores = polya.score_links(network, PARAMETERS)

    def compute_error_rate(test_count):
        minima = scores.log_p.reshape(network_count, -1).min(axis=1)
        ranking = rank_links(minima, "bonferroni", 0.05, everything=False, test_count=test_count // network_count)
        return ranking.significant_count / network_count

    assert compute_error_rate(scores.test_count) < 0.058  # Two standard errors above alpha.
    assert compute_error_rate(len(source)) > 0.07


def test_polya_adjusts_for_two_tests_per_link():
    links = pd.DataFrame({"source": [0] * 9, "target": range(1, 10), "weight": [900, *[1] * 8]})
    first = find_backbone(links, "polya").to_pandas().iloc[0]
    assert first.p_adjusted == pytest.approx(18 * first.p_value, rel=1e-12, abs=0)
