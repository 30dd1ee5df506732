"""The neural corrector of `learned`: its sums against naive ones, and its gain."""

import numpy as np
import pytest

from calibration.examples import build_example
from calibration.training_data import simulate_example
from tempnet_cli import Workspace
from tempnet_cli.arrays.graph import sum_common_neighbors
from tempnet_cli.recovery.learned.correlation import compute_link_correlations
from tempnet_cli.recovery.learned.hyperparameters import Hyperparameters
from tempnet_cli.recovery.learned.message_passing import DECAY_SCALES, MessagePassing
from tempnet_cli.recovery.learned.solver import build_model, correct_posterior, infer_posterior


@pytest.fixture
def workspace():
    with Workspace() as workspace:
        yield workspace


def make_small_example():
    generator = np.random.default_rng(0)
    source = generator.integers(12, size=400)
    return build_example(source, (source + generator.integers(1, 5, 400)) % 12, generator.integers(30, size=400))


def test_message_sums_match_naive_sums(workspace):
    problem = make_small_example().problem
    model = build_model(problem, "auto", workspace)
    support = model.support
    passing = MessagePassing(problem, support, infer_posterior(model, Hyperparameters(), workspace), workspace)
    messages = np.random.default_rng(0).random((len(support.link), len(DECAY_SCALES)), np.float32)
    incidence = np.eye(len(support.activity))[support.endpoints].sum(axis=1).T
    assert passing.sum_to_entries(messages) == pytest.approx(incidence @ messages, rel=1e-5)
    expected = np.zeros(messages.shape)
    for link in range(problem.link_count):
        cells = np.flatnonzero(support.link == link)
        decay = 1 / (1 + np.diff(support.step[cells])[:, None] / DECAY_SCALES)
        for first, second in zip(*np.triu_indices(len(cells), 1), strict=True):
            expected[cells[[first, second]]] += decay[first:second].prod(axis=0) * messages[cells[[second, first]]]
    assert passing.sum_other_steps(passing.links, messages.copy()) == pytest.approx(expected, rel=1e-4)


def test_common_neighbor_sums_match_squared_adjacency_matrix():
    problem = make_small_example().problem
    weight, matrix = np.random.default_rng(0).random(problem.link_count), np.zeros((12, 12))
    matrix[problem.source, problem.target] = matrix[problem.target, problem.source] = weight
    expected = (matrix @ matrix)[problem.source, problem.target]
    assert sum_common_neighbors(problem.link_endpoints, 12, weight) == pytest.approx(expected)


def test_link_correlation_separates_used_from_unused_links(workspace):
    """All pairs are links, but only those of a perfect matching have more than one event."""
    generator = np.random.default_rng(0)
    pair, (source, target) = generator.integers(20, size=4000), np.triu_indices(40, 1)
    step = generator.integers(300, size=len(pair) + len(source))
    problem = build_example(np.append(2 * pair, source), np.append(2 * pair + 1, target), step).problem
    support = build_model(problem, "noisy", workspace).support
    is_matched = problem.source // 2 == problem.target // 2
    for correlation in compute_link_correlations(problem, support, support.activity):
        assert correlation[is_matched].min() > 0.5 > 0.3 > abs(correlation[~is_matched]).max()


def test_corrector_reduces_error_on_held_out_systems(workspace):
    generator, errors = np.random.default_rng(12345), []
    for example, model in (simulate_example(generator, "exact", workspace) for _ in range(12)):
        posterior, truth = infer_posterior(model, Hyperparameters(), workspace), example.get_truth(model.support)
        estimates = model.units.event_size * np.array(
            [posterior.mean, correct_posterior(model, posterior, workspace).mean]
        )
        errors.append(np.linalg.norm(estimates - truth, axis=1) / np.linalg.norm(truth))
    before, after = np.transpose(errors)
    assert after.mean() < 0.96 * before.mean()
    assert (after < before + 0.02).all()
