"""Minimize Σ_links ‖x_link‖₂ + ‖N − B x‖² / (2γ) over x ≥ 0; γ = 0 means B x = N.

The dual problem has a variable u per entry: maximize N·u − γ ‖u‖² / 2, subject to ‖(u_i + u_j)⁺‖ ≤ 1 for each link.
The multiplier of that constraint is ‖x_link‖, and x_link = multiplier × (u_i + u_j)⁺, so no cell is stored.

Each iteration takes a Nesterov step on the augmented Lagrangian, preconditioned by a diagonal bound on its curvature,
and then updates the multipliers. Given these, the blocks of steps are independent and run in parallel.
"""

from collections.abc import Callable
from functools import partial

import numpy as np

from tempnet_cli.arrays.chunking import split_by_count
from tempnet_cli.arrays.graph import compute_endpoint_minimum
from tempnet_cli.arrays.sorted_arrays import sum_by_index
from tempnet_cli.core.array_types import Array, Floats, Ints
from tempnet_cli.core.errors import ConvergenceError, format_option
from tempnet_cli.jit.decorators import compile_kernel
from tempnet_cli.jit.simd import allocate_aligned_rows, load, maximum, minimum, store, sum_lanes, sum_lanes_of_two
from tempnet_cli.recovery.problem import EdgeActivity, Problem
from tempnet_cli.recovery.solvers.group_lasso.tiles import TileLayout
from tempnet_cli.runtime.workspace import Workspace

MIN_TOLERANCE, MAX_TOLERANCE = 1e-10, 1e-3
WARM_START_ITERATION, RELAX_TOLERANCE_AFTER_ITERATION, MAX_ITERATIONS = 160, 10_000, 200_000
# The dual step as a share of the Newton step, and the curvature added per unit of activity.
DUAL_STEP_SIZE, CURVATURE_REGULARIZATION = 0.65, 0.3
# The augmented Lagrangian's penalty parameter, per unit of a link's activity scale.
PENALTY_FACTOR = 2.2
# Constraints within this margin of being active add curvature, as do cells within this many maximum steps of 0.
LINK_MARGIN, CELL_MARGIN = 0.05, 1.2
# Below this share of the mean activity, γ does little but break ties between the best fits.
SMALL_GAMMA = 0.05
# Dual steps are clipped, so a warm start is used if its largest dual exceeds this.
MIN_WARM_START_MAGNITUDE = 3
_MIN_PARALLEL_TILES = 20_000


def run_dual_ascent(
    problem: Problem, tiles: TileLayout, gamma: float, compute_warm_start: Callable[[], Floats], workspace: Workspace
) -> EdgeActivity:
    """Return the optimal cells. With `gamma` > 0, `compute_warm_start` is called only if convergence is slow."""
    dual = allocate_aligned_rows(len(tiles.row_keys)) if gamma else compute_warm_start()
    # For each link: the primal scale and the radial curvature, both per unit of u_i + u_j.
    link_coefficients, multiplier = np.zeros((problem.link_count, 2)), np.zeros(problem.link_count)
    if not len(tiles.link):
        return tiles.to_edge_activity(multiplier, dual)
    parts, velocity = _split_blocks(tiles, problem.link_count), allocate_aligned_rows(len(dual))
    link_dual_sums = np.zeros((len(parts), problem.link_count, 2))
    max_row_count, max_tile_count = (int(np.diff(offsets).max()) for offsets in (tiles.row_offsets, tiles.offsets))
    scratch = [(allocate_aligned_rows(2 * max_row_count), np.empty(max_tile_count, np.uint64)) for _ in parts]
    activity = tiles.scatter_to_rows(problem.step, problem.node, problem.activity)
    layout = tiles.offsets, tiles.link, tiles.endpoints, tiles.row_offsets, activity
    penalty_parameter = PENALTY_FACTOR * _compute_link_activity_scale(problem) + gamma / 10
    # Convergence is slow in the last digits, so large problems get fewer of them.
    tolerance = min(MIN_TOLERANCE * max(len(tiles.link) / 100, 1) ** 2.5, MAX_TOLERANCE)
    residual_unit = gamma + SMALL_GAMMA * float(problem.activity.mean())
    map_parts = workspace.map_local if len(parts) > 1 else map

    def update_part(momentum: float, max_dual_step: float, part: int) -> float:
        return _update_duals(
            *parts[part],
            *layout,
            gamma,
            momentum,
            max_dual_step,
            link_coefficients,
            dual,
            velocity,
            *scratch[part],
            link_dual_sums[part],
        )

    for iteration in range(1, MAX_ITERATIONS):
        momentum, max_dual_step, multiplier_step_size = _compute_step_sizes(iteration)
        squared_gradient_norm = sum(map_parts(partial(update_part, momentum, max_dual_step), range(len(parts))))
        violation = _update_multipliers(
            link_dual_sums, penalty_parameter, multiplier_step_size, multiplier, link_coefficients
        )
        if squared_gradient_norm / residual_unit**2 + violation < tolerance**2 * (
            np.count_nonzero(link_coefficients[:, 0]) or 1
        ):
            return tiles.to_edge_activity(link_coefficients[:, 0].copy(), dual)
        if (
            gamma
            and iteration == WARM_START_ITERATION
            and abs(warm_start := compute_warm_start()).max() > MIN_WARM_START_MAGNITUDE
        ):
            dual[:], velocity[:], link_coefficients[:], multiplier[:] = warm_start, 0, 0, 0
        if (
            iteration > RELAX_TOLERANCE_AFTER_ITERATION
        ):  # Long chains, and activities of very different sizes, are slow too.
            tolerance = min(1.001 * tolerance, MAX_TOLERANCE)
    raise ConvergenceError(f"the group Lasso did not converge. Use another {format_option('method')}.")


def _compute_step_sizes(iteration: int) -> tuple[float, float, float]:
    """Return the duals' momentum, their maximum step, and the multipliers' step size.

    Momentum grows, for the slow modes, and restarts at powers of two, for the others. A multiplier step size much
    above the damping would make the slow modes oscillate.
    """
    iterations_since_restart = iteration - (1 << iteration.bit_length() - 1) if iteration >= 1024 else iteration
    decay_factor = 200 / max(iterations_since_restart, 200)
    damping = 0.2 * max(decay_factor, 0.01)
    max_dual_step = 5 / min(max(iterations_since_restart, 50), 1000)
    return min(1 - damping, iteration / (iteration + 2.5)), max_dual_step, damping * (0.65 + 0.6 * decay_factor)


def _split_blocks(tiles: TileLayout, link_count: int) -> list[tuple[int, int]]:
    """Split the blocks into a few parts. The split fixes the order of summation, so it depends only on the data."""
    tile_count = len(tiles.link)
    part_count = 1 if tile_count < _MIN_PARALLEL_TILES else 2 * min(max(tile_count // (8 * link_count), 1), 8)
    return split_by_count(tiles.offsets, part_count)


def _compute_link_activity_scale(problem: Problem) -> Floats:
    """Return, for each link, the minimum of its nodes' mean activities over their active steps."""
    total, step_count = (sum_by_index(problem.node, values, problem.node_count) for values in (problem.activity, None))
    mean_activity = np.where(step_count > 0, total / np.maximum(step_count, 1), problem.activity.max())
    return compute_endpoint_minimum(problem.link_endpoints, mean_activity)


@compile_kernel
def _update_duals(
    first_block: int, stop_block: int, offsets: Ints, link: Array, endpoints: Array, row_offsets: Ints,
    activities: Floats, gamma: float, momentum: float, max_dual_step: float, link_coefficients: Floats,
    duals: Floats, velocities: Floats, row_sums: Floats, active_tiles: Array, link_dual_sums: Floats,
) -> float:  # fmt: skip
    """Take one Nesterov ascent step on blocks [first_block, stop_block); return the squared gradient norm.

    Update `duals` and `velocities` in place, clipping each change to ±`max_dual_step`. With s = max(u_i + u_j, 0),
    add each link's Σ s² and Σ s to the two columns of `link_dual_sums`.
    """
    squared_gradient_norm = 0.0
    for block in range(first_block, stop_block):
        rows = slice(row_offsets[block], row_offsets[block + 1])
        tiles = range(np.uint64(offsets[block]), np.uint64(offsets[block + 1]))
        activity, dual, velocity = activities[rows], duals[rows], velocities[rows]
        gradient, curvature = row_sums[: len(dual)], row_sums[len(dual) :]
        for row in range(len(dual)):
            store(gradient, row, load(activity, row) - gamma * load(dual, row))
            store(curvature, row, CURVATURE_REGULARIZATION * load(activity, row) + (gamma + 1e-300))
        active_count = np.uint64(0)
        for tile in tiles:  # Branch-free, because this branch would often be mispredicted.
            active_tiles[active_count] = tile
            active_count += np.uint64(link_coefficients[link[tile], 0] + link_coefficients[link[tile], 1] > 0)
        for index in range(active_count):
            tile = active_tiles[index]
            first_row, second_row, primal_scale, radial_curvature = (
                endpoints[tile, 0],
                endpoints[tile, 1],
                link_coefficients[link[tile], 0],
                link_coefficients[link[tile], 1],
            )
            dual_sum = load(dual, first_row) + load(dual, second_row)
            x = primal_scale * maximum(dual_sum, 0.0)
            margin_weight = minimum(maximum(dual_sum * (1 / (CELL_MARGIN * max_dual_step)) + 1.0, 0.0), 1.0)
            cell_curvature = primal_scale * margin_weight + radial_curvature * maximum(dual_sum, 0.0)
            for row in (first_row, second_row):
                store(gradient, row, load(gradient, row) - x)
                store(curvature, row, load(curvature, row) + cell_curvature)
        for row in range(len(dual)):
            row_gradient = load(gradient, row)
            step = DUAL_STEP_SIZE * row_gradient / load(curvature, row)
            row_velocity = minimum(maximum(momentum * load(velocity, row) + step, -max_dual_step), max_dual_step)
            store(velocity, row, row_velocity)
            store(
                dual,
                row,
                load(dual, row) + minimum(maximum(momentum * row_velocity + step, -max_dual_step), max_dual_step),
            )
            squared_gradient_norm += sum_lanes(row_gradient * row_gradient)
        for tile in tiles:
            dual_sum = maximum(load(dual, endpoints[tile, 0]) + load(dual, endpoints[tile, 1]), 0.0)
            square_sum, linear_sum = sum_lanes_of_two(dual_sum * dual_sum, dual_sum)
            link_dual_sums[link[tile], 0] += square_sum
            link_dual_sums[link[tile], 1] += linear_sum
    return squared_gradient_norm


@compile_kernel
def _update_multipliers(
    link_dual_sums: Floats,
    penalty_parameter: Floats,
    multiplier_step_size: float,
    multiplier: Floats,
    link_coefficients: Floats,
) -> float:
    """Update `multiplier` and `link_coefficients`, and reset `link_dual_sums`. Return the squared violation."""
    violation = 0.0
    for link in range(len(multiplier)):
        square_sum, linear_sum = 1e-200, 0.0
        for part in range(len(link_dual_sums)):
            square_sum, linear_sum = (
                square_sum + link_dual_sums[part, link, 0],
                linear_sum + link_dual_sums[part, link, 1],
            )
            link_dual_sums[part, link, 0] = link_dual_sums[part, link, 1] = 0.0
        dual_norm, penalty = np.sqrt(square_sum), penalty_parameter[link] + multiplier[link]
        trial_multiplier = multiplier[link] + penalty * (dual_norm - 1)
        primal_scale, margin_weight = (
            max(trial_multiplier, 0.0) / dual_norm,
            min(max(1 + trial_multiplier / (penalty * LINK_MARGIN), 0.0), 1.0),
        )
        # The radial curvature is `penalty`; Gershgorin's bound distributes it over the link's cells.
        link_coefficients[link, 0], link_coefficients[link, 1] = (
            primal_scale,
            margin_weight * max(penalty - primal_scale, 0.0) * linear_sum / square_sum,
        )
        change = max(trial_multiplier, 0.0) - multiplier[link]
        multiplier[link] += multiplier_step_size * change
        violation += (change / penalty) ** 2
    return violation
