"""The observation model of noisy activity.

An entry's true count t is the sum of its cells and of its events with an unobserved partner. The observed activity is
logistic around t, with variance (`relative_sd` × t)² + `additive_sd`². Both parameters maximize the pseudo-likelihood:
the probability of each entry's observation, given the belief about t that the other entries imply.
"""

import math

import numpy as np

from tempnet_cli.arrays.sorted_arrays import sum_by_index
from tempnet_cli.core.array_types import Array, Floats, Ints
from tempnet_cli.jit.decorators import compile_kernel
from tempnet_cli.jit.elementary import log
from tempnet_cli.recovery.constraints.support import Support
from tempnet_cli.recovery.learned.belief_propagation import MAX_COUNT, BeliefPropagation

INITIAL_RELATIVE_SD = 0.15
RELATIVE_SD_GRID = (0.0, 0.02, 0.05, 0.08, 0.11, 0.14, 0.17, 0.2, 0.24, 0.28, 0.35, 0.45)
ADDITIVE_SD_GRID = (0.0, 0.1, 0.3, 0.7, 1.5, 3.0)
MAX_SAMPLE_SIZE = 2000
# The weight of the overall unobserved share in a node's own estimate, in steps.
POOLED_STEP_COUNT = 3.0


def compute_max_counts(observed: Floats, laplace_scale: float) -> Floats:
    """Return the largest true count that is considered for each observation."""
    max_count: Floats = np.minimum(np.floor(1.5 * np.maximum(observed, 0) + 3 * laplace_scale + 1.5), MAX_COUNT)
    return max_count


class NoiseModel:
    """`observed` is each entry's activity in events. Unless `is_continuous`, it is rounded to integers."""

    def __init__(self, support: Support, observed: Floats, laplace_scale: float, is_continuous: bool) -> None:
        self.relative_sd, self.additive_sd = INITIAL_RELATIVE_SD, math.sqrt(2) * laplace_scale
        self._observed, self._node = observed, support.entry_node
        self._bin_width = 0.05 if is_continuous else 1.0
        self._fits_additive_sd = not laplace_scale and bool((observed % 1).any())
        self.max_count = compute_max_counts(observed, laplace_scale)
        has_no_cell = sum_by_index(support.endpoints.ravel(), None, len(observed)) == 0
        self.unobserved = np.maximum(observed, 0) * np.where(has_no_cell, 1.0, 0.01)

    def compute_unobserved_means(self) -> Floats:
        """Return each entry's prior mean of unobserved events, from its node's other steps."""
        node, observed = self._node, np.maximum(self._observed, 0.5)
        step_count = sum_by_index(node, None, 0)[node]
        pooled = (self.unobserved.sum() / observed.sum() + 1e-6) * sum_by_index(node, observed, 0)[node] / step_count
        other_steps = np.maximum(sum_by_index(node, self.unobserved, 0)[node] - self.unobserved, 0)
        mean: Floats = (other_steps + POOLED_STEP_COUNT * pooled) / (step_count - 1 + POOLED_STEP_COUNT)
        return mean

    def set_likelihood(self, beliefs: BeliefPropagation, log_decay: float) -> None:
        """Tabulate P(observation | t) × exp(`log_decay` × t), the prior's geometric factor."""
        self._tabulate(beliefs, 1, self.relative_sd, self.additive_sd, log_decay, beliefs.likelihood)

    def update_parameters(self, beliefs: BeliefPropagation, log_decay: float) -> None:
        """Move each parameter halfway to its best grid value; a full step would oscillate."""
        stride = len(self._observed) // MAX_SAMPLE_SIZE + 1

        def compute_log_likelihood(relative_sd: float, additive_sd: float) -> float:
            return float(log(self._tabulate(beliefs, stride, relative_sd, additive_sd, log_decay, None)).sum())

        if self._fits_additive_sd:
            best = max(ADDITIVE_SD_GRID, key=lambda sd: compute_log_likelihood(self.relative_sd, sd))
            self.additive_sd = (self.additive_sd + best) / 2
        best = max(RELATIVE_SD_GRID, key=lambda sd: compute_log_likelihood(sd, self.additive_sd))
        self.relative_sd = (self.relative_sd + best) / 2

    def _tabulate(
        self, beliefs: BeliefPropagation, stride: int, relative_sd: float, additive_sd: float, log_decay: float,
        likelihood: Array | None,
    ) -> Floats:  # fmt: skip
        evidence = np.empty(len(self._observed[::stride]))
        _tabulate_likelihood(
            stride, self._observed, self.max_count, beliefs.sum_offsets, beliefs.sum_cavity,
            np.array([relative_sd, additive_sd, self._bin_width, log_decay]),
            np.empty(0, np.float32) if likelihood is None else likelihood, evidence,
        )  # fmt: skip
        return evidence


@compile_kernel
def _tabulate_likelihood(
    stride: int, observed: Floats, max_count: Floats, offsets: Ints, cavity: Array, parameters: Floats,
    likelihood: Array, evidence: Floats,
) -> None:  # fmt: skip
    """For every `stride`-th entry, set `evidence` to Σ_t cavity × likelihood, and fill `likelihood` unless empty."""
    relative_sd, additive_sd, min_bin_width, log_decay = parameters
    for index in range(len(evidence)):
        entry = index * stride
        base, point_count = offsets[entry], offsets[entry + 1] - offsets[entry]
        spacing = max_count[entry] / (point_count - 1)
        half_width = (spacing if spacing > 1 else min_bin_width) / 2
        evidence[index] = 1e-9
        for point in range(point_count):
            count = point * spacing
            scale = math.sqrt((relative_sd * count) ** 2 + additive_sd**2) * (math.sqrt(3) / math.pi) + 0.01
            distance = abs(observed[entry] - count)
            mass = 1 / (1 + math.exp((distance - half_width) / scale))
            mass -= 1 / (1 + math.exp((distance + half_width) / scale))
            value = (mass + 1e-9) * math.exp(min(max(log_decay * (count - observed[entry]), -5.0), 5.0))
            evidence[index] += value * cavity[base + point]
            if len(likelihood):
                likelihood[base + point] = value
