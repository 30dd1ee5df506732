"""Loopy belief propagation (sum-product) on constraints of the form "these cells sum to this total".

A cell's values lie on a grid from 0 to `max_value`, the minimum of its totals. The grid is exact for small counts.
For larger ones it is coarser, with linear interpolation between points, so the cost does not grow with the counts.
"""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from tempnet_cli.arrays.graph import compute_endpoint_minimum, group_indices
from tempnet_cli.arrays.sorted_arrays import compute_offsets
from tempnet_cli.core.array_types import Array, Codes, Floats, Ints
from tempnet_cli.jit.decorators import compile_kernel, compile_reassociating_kernel
from tempnet_cli.recovery.constraints.support import split_by_step
from tempnet_cli.runtime.workspace import Workspace

MAX_CELL_POINTS = 96
MAX_SUM_POINTS = 128
MAX_COUNT = 1e9
MIN_MESSAGE = 1e-9


class Moments(NamedTuple):
    nonzero_probability: Array
    mean: Array
    variance: Array


class BeliefPropagation:
    """`constraints[cell]` lists each cell's constraints: first the entries, with their `entry_step`, then any links.

    `total` is each constraint's count, and `slack` the odds of each event that it assigns to no cell. A constraint
    without a `slack` is never imposed. If `has_likelihood`, an entry's `total` is only an upper bound: its sum is
    weighted by `likelihood`, and `sum_cavity` receives its distribution without that weight. Both are on the grids
    that `sum_offsets` delimits.
    """

    def __init__(
        self, constraints: Codes, entry_step: Codes, total: Floats, slack: Floats, has_likelihood: bool = False
    ) -> None:
        entry_count = len(entry_step)
        self.max_value = compute_endpoint_minimum(constraints, total)
        self.offsets = compute_offsets(np.minimum(self.max_value, MAX_CELL_POINTS).astype(np.int64) + 1)
        self.prior = np.ones(self.offsets[-1], np.float32)
        self.messages = np.ones((self.offsets[-1], constraints.shape[1]), np.float32)
        sum_points = np.minimum(total[: entry_count * has_likelihood], MAX_SUM_POINTS).astype(np.int64) + 1
        self.sum_offsets = compute_offsets(sum_points)
        self.likelihood, self.sum_cavity = np.ones((2, self.sum_offsets[-1]), np.float32)
        self._constraints = *group_indices(constraints, len(total)), total, slack
        # Chunks of whole steps share no cell, nor do links, so the chunks of a phase run in parallel.
        by_link = list(pairwise(np.linspace(entry_count, len(slack), 9).astype(int).tolist()))
        self._phases = [by_link] * (len(slack) > entry_count) + [split_by_step(entry_step, 1000)]

    def propagate(self, workspace: Workspace) -> None:
        def update_chunk(chunk: tuple[int, int]) -> None:
            row_count = int(np.diff(self._constraints[0][chunk[0] : chunk[1] + 1]).max(initial=0)) + 2
            tables = np.empty((row_count, MAX_SUM_POINTS + 2)), np.empty((row_count, MAX_SUM_POINTS + 2))
            cells = self.max_value, self.offsets, self.prior, self.messages
            sums = self.sum_offsets, self.likelihood, self.sum_cavity
            _update_messages(chunk[0], chunk[1], *self._constraints, *cells, *sums, *tables)

        for phase in self._phases:
            workspace.run_local(update_chunk, phase)

    def compute_moments(self) -> Moments:
        moments = np.empty((3, len(self.max_value)), np.float32)
        _compute_moments(self.max_value, self.offsets, self.prior, self.messages, moments)
        return Moments(*moments)


@compile_kernel
def _compute_moments(max_value: Floats, offsets: Ints, prior: Array, messages: Array, moments: Array) -> None:
    for cell in range(len(max_value)):
        mass = nonzero_mass = first_moment = second_moment = 0.0
        for k in range(offsets[cell + 1] - offsets[cell]):
            belief = np.float64(prior[offsets[cell] + k])
            for side in range(messages.shape[1]):
                belief *= messages[offsets[cell] + k, side]
            mass, nonzero_mass = mass + belief, nonzero_mass + belief * (k > 0)
            first_moment, second_moment = first_moment + belief * k, second_moment + belief * k * k
        spacing = max_value[cell] / (offsets[cell + 1] - offsets[cell] - 1)
        moments[0, cell] = nonzero_mass / mass
        moments[1, cell] = first_moment / mass * spacing
        moments[2, cell] = max(second_moment / mass - (first_moment / mass) ** 2, 0.0) * spacing**2


@compile_reassociating_kernel
def _update_messages(
    first: int, stop: int, member_offsets: Ints, members: Codes, total: Floats, slack: Floats,
    max_value: Floats, offsets: Ints, prior: Array, messages: Array,
    sum_offsets: Ints, likelihood: Array, sum_cavity: Array, forward: Floats, incoming: Floats,
) -> None:  # fmt: skip
    """Update the messages of constraints [first, stop) by forward-backward convolution.

    The message to a cell is, for each of its values, the probability that the other cells sum to the remainder.
    """
    side_count, one = messages.shape[1], np.uint64(1)
    # backward[s]: the probability that the later cells sum to total − s. The two rows alternate.
    backward, complement = np.zeros((2, MAX_SUM_POINTS + 2)), np.zeros(MAX_SUM_POINTS + 2)
    outgoing = np.empty(MAX_CELL_POINTS + 1)
    for constraint in range(first, stop):
        member_count = member_offsets[constraint + 1] - member_offsets[constraint]
        sum_point_count = np.uint64(min(total[constraint], MAX_SUM_POINTS) + 1)
        points_per_event = (sum_point_count - one) / total[constraint]
        for s in range(sum_point_count):  # forward[j, s]: the slack and the first j cells sum to s.
            forward[0, s] = 1.0 if s == 0 else forward[0, s - one] * (slack[constraint] if s <= 8 else 1.0)
            backward[(member_count - 1) & 1, s] = s == sum_point_count - one
        mass = 1.0
        for j in range(member_count):
            cell, side = divmod(np.uint32(members[member_offsets[constraint] + j]), np.uint32(side_count))
            base, point_count = np.uint64(offsets[cell]), np.uint64(offsets[cell + one] - offsets[cell])
            stride = max_value[cell] / (point_count - one) * points_per_event
            shift_count = min(np.uint64(max_value[cell] * points_per_event + 1.999999), sum_point_count)
            for shift in range(shift_count + one):
                incoming[j, shift] = 0.0
            normalizer = 0.0
            for k in range(point_count):
                belief = np.float64(prior[base + k]) * messages[base + k, np.uint64(side == 0)]
                if side_count == 3:
                    belief *= messages[base + k, np.uint64(1 + (side != 2))]
                low = np.uint64(int(k * stride + 1e-9))
                fraction = max(k * stride - low, 0.0)
                incoming[j, low] += belief * (1 - fraction)
                incoming[j, low + one] += belief * fraction
                normalizer += belief
            factor, mass = 1 / (mass * normalizer), 1e-250
            for s in range(sum_point_count):
                forward[j + 1, s] = factor * incoming[j, 0] * forward[j, s]
            for shift in range(one, shift_count):
                belief = factor * incoming[j, shift]
                for s in range(sum_point_count - shift):
                    forward[j + 1, s + shift] += belief * forward[j, s]
            for s in range(sum_point_count):
                mass += forward[j + 1, s]
        if constraint + 1 < len(sum_offsets):
            base = np.uint64(sum_offsets[constraint])
            for s in range(sum_point_count):
                sum_cavity[base + s] = forward[member_count, s] / mass
                backward[(member_count - 1) & 1, s] = likelihood[base + s]
        mass = 1.0
        for j in range(member_count - 1, -1, -1):
            cell, side = divmod(np.uint32(members[member_offsets[constraint] + j]), np.uint32(side_count))
            base, point_count = np.uint64(offsets[cell]), np.uint64(offsets[cell + one] - offsets[cell])
            stride = max_value[cell] / (point_count - one) * points_per_event
            shift_count = min(np.uint64(max_value[cell] * points_per_event + 1.999999), sum_point_count)
            current, following = j & 1, 1 - (j & 1)
            for s in range(sum_point_count):
                backward[following, s] = 0.0
            for shift in range(shift_count):
                belief, probability = incoming[j, shift] / mass, 0.0
                for s in range(sum_point_count - shift):
                    probability += forward[j, s] * backward[current, s + shift]
                for s in range(sum_point_count - shift):
                    backward[following, s] += belief * backward[current, s + shift]
                complement[shift] = probability
            complement[shift_count], mass, normalizer = 0.0, 1e-250, 1e-300
            for s in range(sum_point_count):
                mass += backward[following, s]
            for k in range(point_count):
                low = np.uint64(int(k * stride + 1e-9))
                fraction = max(k * stride - low, 0.0)
                outgoing[k] = (1 - fraction) * complement[low] + fraction * complement[low + one]
                normalizer += outgoing[k]
            for k in range(point_count):  # Damped in the logarithm, where the odds are additive.
                messages[base + k, side] = np.sqrt(
                    messages[base + k, side] * np.float32(max(outgoing[k] / normalizer, MIN_MESSAGE))
                )
