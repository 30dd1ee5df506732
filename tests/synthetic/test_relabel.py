"""Node presence, keyed permutations, and relabelling of an `EventSet`."""

import math
from collections import defaultdict
from fractions import Fraction

import numpy as np
import pyarrow as pa
import pytest
from scipy.special import chdtrc

from tempnet_cli import Reading, Workspace
from tempnet_cli.events.endpoints import iterate_endpoints
from tempnet_cli.events.loader import read_events
from tempnet_cli.events.presence import compute_typical_presence
from tempnet_cli.synthetic.surrogates.permutation import GroupPermutations
from tempnet_cli.synthetic.surrogates.relabel import compute_default_window, relabel_events


def draw_permutations(size, count):
    permutations = GroupPermutations.from_labels(np.zeros(size), seed=size)
    nodes = np.tile(np.arange(size, dtype=np.int32), count)
    return permutations.map_nodes(nodes, np.repeat(np.arange(count), size)).reshape(count, size)


def compute_uniformity_p_value(outcomes, outcome_count):
    counts, expected = np.unique(outcomes, return_counts=True)[1], len(outcomes) / outcome_count
    return chdtrc(outcome_count - 1, (counts**2).sum() / expected - len(outcomes))


def load_endpoints(events):
    return np.concatenate([np.stack(pair, axis=1) for _, *pair in iterate_endpoints(events.batches)])


@pytest.mark.parametrize("size", [2, 5, 11, 20, 64, 65, 130])
def test_permutations_map_node_pairs_uniformly_and_independently(size):
    images = draw_permutations(size, max(2000, size**2))
    assert (np.sort(images) == np.arange(size)).all()
    for other in (1, size // 2, size - 1):
        assert compute_uniformity_p_value(images[:, 0] * size + images[:, other], size * (size - 1)) > 1e-4
    assert compute_uniformity_p_value(images[1:, 0] * size + images[:-1, 0], size**2) > 1e-4


def test_all_permutations_of_five_nodes_are_equally_likely():
    images, digits = draw_permutations(5, 6000), 5 ** np.arange(5)
    assert compute_uniformity_p_value(images @ digits, math.factorial(5)) > 1e-3
    rotations = (images[:, :1] + np.arange(5)) % 5
    assert compute_uniformity_p_value(rotations @ digits, math.factorial(5)) < 1e-9


@pytest.mark.parametrize("time_format", ["{}", "{}.25", "-0.{:05}", "1700000000000{:06}"])
def test_typical_presence_is_the_median_over_endpoints(time_format):
    generator = np.random.default_rng(1)
    source, target = generator.zipf(1.5, 300) % 40, 40 + generator.integers(0, 60, 300)
    times = [time_format.format(time) for time in generator.integers(0, 9000, 300)]
    times_by_node = defaultdict(list)
    for node, time in zip([*source, *target], times * 2, strict=True):
        times_by_node[node].append(Fraction(time))
    expected = sorted(max(each) - min(each) for each in times_by_node.values() for _ in each)[299]
    table = pa.table({"source": source, "target": target, "time": times})
    with Workspace(threads=2) as workspace:
        events = read_events([table[100:], table[:100]], Reading(), "events", workspace)
        assert compute_typical_presence(events, workspace) == expected
        assert compute_default_window(events, workspace) == pytest.approx(expected / 100, abs=1e-12)


@pytest.mark.parametrize("bipartite", [False, True])
def test_relabel_events_keeps_groups_and_leaves_its_input_intact(bipartite):
    generator = np.random.default_rng(2)
    table = pa.table({name: generator.integers(0, 30, 500) for name in ("source", "target", "time")})
    with Workspace(memory_limit="1MB") as workspace:
        events = read_events(table, Reading(bipartite=bipartite), "events", workspace)
        original, groups = load_endpoints(events), np.arange(len(events.ids)) % 3
        surrogate = relabel_events(events, Fraction(5), 0, workspace, groups)
        relabelled = load_endpoints(surrogate)
        for batch in surrogate.batches:
            batch.events.discard()
        assert (load_endpoints(events) == original).all()
    assert (groups[relabelled] == groups[original]).all()
    assert ((relabelled < events.source_count) == (original < events.source_count)).all()
    assert (relabelled != original).mean() > 0.8
