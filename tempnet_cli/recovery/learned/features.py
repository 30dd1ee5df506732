"""The corrector's input features for each cell and entry. All are symmetric in a link's two endpoints."""

from collections.abc import Iterator

import numpy as np

from tempnet_cli.arrays.graph import compute_endpoint_minimum, compute_vertex_sums, sum_common_neighbors
from tempnet_cli.arrays.pairs import encode_pairs
from tempnet_cli.arrays.sorted_arrays import look_up_values, sum_by_index
from tempnet_cli.core.array_types import Array, Floats
from tempnet_cli.recovery.constraints.support import Support
from tempnet_cli.recovery.learned.belief_propagation import MAX_COUNT
from tempnet_cli.recovery.learned.correlation import compute_link_correlations
from tempnet_cli.recovery.learned.inference import Posterior
from tempnet_cli.recovery.learned.message_passing import to_float32
from tempnet_cli.recovery.problem import Problem
from tempnet_cli.runtime.workspace import Workspace


def compute_features(
    problem: Problem, support: Support, posterior: Posterior, workspace: Workspace
) -> tuple[Array, Array]:
    """Return the log-scaled feature matrices of the cells and of the entries."""
    posterior = posterior._replace(
        total=np.minimum(posterior.total, MAX_COUNT),
        observed=np.minimum(posterior.observed, MAX_COUNT),
        mean=to_float32(posterior.mean),
    )
    cells, entries = (
        np.stack(list(workspace.map_local(_scale_logarithmically, generate(problem, support, posterior)))).T
        for generate in (_generate_cell_features, _generate_entry_features)
    )
    return cells, entries


def _scale_logarithmically(amount: Array) -> Array:
    logarithm: Array = np.log(np.clip(amount, 0, 1e4).astype(np.float32) + 0.02) / 3
    return logarithm


def _generate_cell_features(problem: Problem, support: Support, posterior: Posterior) -> Iterator[Array]:
    link, endpoints, entry_count = support.link, support.endpoints, len(support.activity)
    mean, probability, observed = posterior.mean, posterior.beliefs.nonzero_probability, posterior.observed
    first_count, second_count = (observed[endpoints[:, side]] for side in (0, 1))
    yield from (mean, posterior.fitted, posterior.beliefs.mean, probability, 1 - probability)
    max_value = compute_endpoint_minimum(endpoints, observed)
    yield from (max_value, abs(first_count - second_count), 4 * mean / max_value)
    for weight in (probability, np.sqrt(mean)):
        yield sum_common_neighbors(endpoints, entry_count, weight)

    def sum_by_link(values: Array | None) -> Floats:
        return sum_by_index(link, values, problem.link_count)

    link_mean, candidate_count = sum_by_link(mean), sum_by_link(None)
    yield from (candidate_count[link], link_mean[link] - mean, sum_by_link(probability)[link] - probability)
    norm = np.sqrt(sum_by_index(support.entry_node, observed**2, problem.node_count)) + 1e-9
    yield (4 * sum_by_link(first_count * second_count) / norm[problem.link_endpoints].prod(axis=1))[link]
    yield problem.triangle_count[link]
    yield sum_common_neighbors(problem.link_endpoints, problem.node_count, np.sqrt(link_mean))[link]
    yield np.full(len(link), problem.totals is not None)
    yield from (np.sqrt(posterior.beliefs.variance), 10 * posterior.prior.shape)
    for correlation in compute_link_correlations(problem, support, observed):
        # The logarithm of (1 + r / 2)⁸ is about 4 r, in the range of the other features.
        yield np.square(np.square(np.square(1 + correlation / 2)))[link]
    yield np.square(np.square(1 + np.clip(correlation * np.sqrt(candidate_count) / 8, -0.6, 4)))[link]
    totals = np.zeros(problem.link_count) if problem.totals is None else problem.totals
    yield (totals / (totals.sum() or 1) * mean.sum(dtype=np.float64) / np.maximum(candidate_count, 1))[link]
    yield from _generate_direction_features(problem, support, mean, link_mean)


def _generate_direction_features(problem: Problem, support: Support, mean: Array, link_mean: Floats) -> list[Array]:
    """Whether links are directed; whether the link is a self-loop; the reverse link's estimate, now and in total."""
    link = support.link
    if not problem.is_directed:
        return [np.zeros(len(link), np.float32)] * 4
    side_size = problem.node_count // 2
    link_keys = encode_pairs(problem.source, problem.target)
    reverse_keys = encode_pairs(problem.target - side_size, problem.source + side_size)
    is_loop = link_keys == reverse_keys
    # Link numbers from 1, so that 0 means that there is no reverse link.
    reverse = (look_up_values(link_keys, np.arange(1.0, len(link_keys) + 1), reverse_keys) * ~is_loop).astype(np.int32)
    reverse_mean = look_up_values(encode_pairs(support.step, link + 1), mean, encode_pairs(support.step, reverse[link]))
    return [np.ones(len(link)), is_loop[link], reverse_mean, np.append(0, link_mean)[reverse[link]]]


def _generate_entry_features(problem: Problem, support: Support, posterior: Posterior) -> Iterator[Array]:
    node, observed = support.entry_node, posterior.observed
    yield observed
    for weight in (None, posterior.beliefs.nonzero_probability, posterior.mean):
        yield compute_vertex_sums(support.endpoints, weight, len(node))
    yield problem.degree[node]
    step_count, node_total = (sum_by_index(node, values, problem.node_count)[node] for values in (None, observed))
    yield from (step_count, node_total, posterior.slack[: len(node)])
    yield from (posterior.noise_sd, posterior.unobserved)
    yield 10 * sum_by_index(node, posterior.unobserved, problem.node_count)[node] / node_total
    yield 10 * step_count / len(problem.nonempty_steps)
    yield sum_by_index(support.entry_step, None, 0)[support.entry_step] * (len(problem.nonempty_steps) / len(node))
