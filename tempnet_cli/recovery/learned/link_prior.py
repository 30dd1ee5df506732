"""The parameters of each cell's prior, estimated from its link's other steps (empirical Bayes)."""

import numpy as np

from tempnet_cli.arrays.graph import compute_endpoint_minimum
from tempnet_cli.arrays.sorted_arrays import sum_by_index
from tempnet_cli.core.array_types import Array, Floats, Ints
from tempnet_cli.jit.decorators import compile_kernel
from tempnet_cli.jit.elementary import exp, log
from tempnet_cli.recovery.constraints.support import Support
from tempnet_cli.recovery.learned.belief_propagation import Moments
from tempnet_cli.recovery.learned.hyperparameters import Hyperparameters
from tempnet_cli.recovery.learned.time_index import TimeIndex
from tempnet_cli.recovery.problem import Problem
from tempnet_cli.runtime.workspace import Workspace


class LinkPrior:
    """Each cell's negative binomial `shape`, which is `shape_per_event` × its prior mean, and `odds_multiplier`."""

    def __init__(self, problem: Problem, support: Support, count: Floats, hyperparameters: Hyperparameters) -> None:
        self._hyperparameters, self._has_totals = hyperparameters, problem.totals is not None
        self.links = links = TimeIndex.from_owners(support.link, problem.link_count, problem.times[support.step])
        endpoints, degree = problem.link_endpoints, np.maximum(problem.degree, 1)
        node_total = sum_by_index(support.entry_node, count, problem.node_count)
        volume = compute_endpoint_minimum(endpoints, np.maximum(node_total, 1) / degree)
        overlap = (problem.triangle_count + 0.5) / np.maximum(degree[endpoints].sum(axis=1) - problem.triangle_count, 1)
        base_rate = exp(hyperparameters.overlap * log(overlap) + hyperparameters.volume * log(volume))
        self._base_rate = base_rate / np.average(base_rate, weights=np.diff(links.offsets))
        proximity = np.empty(len(links.rows))
        _sum_proximities(links.offsets, links.times, proximity)
        self._continuity = exp(hyperparameters.continuity * proximity)
        self._continuity /= self._continuity.mean()
        self.shape, self.odds_multiplier = np.ones((2, len(links.rows)), np.float32)
        self.shape_per_event = 1.0

    def update_parameters(self, beliefs: Moments, workspace: Workspace) -> None:
        """Estimate the parameters from the cells' current posteriors."""
        hyperparameters, probability, mean = self._hyperparameters, beliefs.nonzero_probability, beliefs.mean
        mean_weight, density = (float(values.mean(dtype=np.float64)) + 1e-12 for values in (mean, probability))
        self.shape_per_event = hyperparameters.shape * density**hyperparameters.density / mean_weight
        # Known totals already impose that every link has an event.
        unused, pooling = 0.0 if self._has_totals else hyperparameters.unused, hyperparameters.pooling
        settings = np.array([self.shape_per_event, pooling, pooling * mean_weight, hyperparameters.adjacent, unused])
        inputs = self.links, self._base_rate, self._continuity, settings, probability, mean

        def update_chunk(chunk: tuple[int, int]) -> None:
            _update_parameters(chunk[0], chunk[1], *inputs, self.shape, self.odds_multiplier)

        workspace.run_local(update_chunk, self.links.split_owners())


@compile_kernel
def _compute_proximity(times: Floats, start: int, stop: int, index: int, neighbor: int) -> float:
    return 1 / max(abs(times[index] - times[neighbor]), 1.0) if start <= neighbor < stop else 0.0


@compile_kernel
def _sum_proximities(offsets: Ints, times: Floats, out: Floats) -> None:
    for link in range(len(offsets) - 1):
        start, stop = offsets[link], offsets[link + 1]
        for index in range(start, stop):
            out[index] = _compute_proximity(times, start, stop, index, index - 1)
            out[index] += _compute_proximity(times, start, stop, index, index + 1)


@compile_kernel
def _update_parameters(
    first_link: int, stop_link: int, links: TimeIndex, base_rate: Floats, continuity: Floats,
    settings: Floats, nonzero_probability: Array, mean: Array, shape: Array, odds_multiplier: Array,
) -> None:  # fmt: skip
    offsets, cells, times = links
    scale, pooled_steps, pooled_weight, adjacent, unused = settings
    for link in range(first_link, stop_link):
        start, stop = offsets[link], offsets[link + 1]
        weight, log_zero_probability = 0.0, 0.0
        for index in range(start, stop):
            cell = cells[index]
            # Remove the multiplier that came from the link's other steps, so that it does not feed back.
            unadjusted = nonzero_probability[cell] / odds_multiplier[cell]
            odds_multiplier[cell] = np.log(
                np.float32(1 - 0.999 * unadjusted / max(unadjusted + 1 - nonzero_probability[cell], 1e-9))
            )
            weight, log_zero_probability = weight + mean[cell], log_zero_probability + odds_multiplier[cell]
        for index in range(start, stop):
            cell = cells[index]
            other_weight = max(weight - mean[cell], 0.0) + pooled_weight * base_rate[link]
            step_count = stop - start - 1 + pooled_steps
            for neighbor in range(max(index - 1, start), min(index + 2, stop)):
                if neighbor != index:
                    proximity = adjacent * _compute_proximity(times, start, stop, index, neighbor)
                    other_weight += proximity * mean[cells[neighbor]]
                    step_count += proximity
            shape[cell] = scale * continuity[index] * other_weight / step_count
            # Every link has at least one event, which is more probably here if not in another step.
            odds_multiplier[cell] = (
                1.02 - np.exp(np.float32(min(log_zero_probability - odds_multiplier[cell], 0.0)))
            ) ** -unused
