"""Maximum likelihood for the temporal fitness models (Kobayashi et al. 2019), with nothing N × N.

A pair is present in a step with probability x = a_i a_j ξ_t. The log-likelihood is concave in z = (log a, log ξ),
and Newton's method with conjugate gradients finds its maximum. The sums of x / (1 − x) over all pairs are
series in x whose terms factor into power sums of a and ξ; the few pairs with x above one half are
corrected one by one. A pair that is never absent has nothing to keep its x below 1, so a Lagrange
multiplier does (the augmented Lagrangian method).
"""

import math
from typing import NamedTuple

import numpy as np

from tempnet_cli.core.array_types import Array, Floats, Ints
from tempnet_cli.core.errors import ConvergenceError
from tempnet_cli.jit.decorators import compile_kernel
from tempnet_cli.jit.search import find_lower_bound
from tempnet_cli.jit.simd import LANES, broadcast, compute_powers, load, store, sum_lanes

MAX_SERIES_PROBABILITY = 0.5
TERM_COUNT = 56
TOLERANCE = 1e-11
MAX_ITERATIONS = 2000
# Until its multiplier converges, log x may exceed 0 under a penalty that diverges at this value.
MAX_LOG_OVERSHOOT = 0.1
PENALTY_FACTOR = 30.0
# Numba would compile a kernel once for each literal True and False.
_WEIGHTED, _UNWEIGHTED = np.True_, np.False_
_ROW_COUNT = TERM_COUNT // LANES
_EXPONENTS = np.arange(1.0, TERM_COUNT + 1).reshape(_ROW_COUNT, LANES)


class PairCounts(NamedTuple):
    """Pair (`first`, `second`) was present in `present_count` of the `steps_per_group` steps of `step_group`.

    Cells are sorted by those three columns, with first < second. The steps of a group share one ξ, and every
    node and group has a cell. With one group, ξ is 1.
    """

    first: Ints
    second: Ints
    step_group: Ints
    present_count: Floats
    steps_per_group: float
    node_count: int
    group_count: int


class _Evaluation(NamedTuple):
    """The derivatives at a point z. The first `triple_count[0]` triples (i, j, group) correct the series."""

    values: Floats
    gradient: Floats
    triples: Ints
    curvature: Floats
    triple_count: Ints
    trial_multiplier: Floats


def fit_fitness_model(counts: PairCounts) -> tuple[Floats, Floats]:
    """Return the activities a and the rhythm ξ, whose largest value is 1."""
    values, converged = _maximize_likelihood(counts)
    if not converged:
        raise ConvergenceError("the fitness model did not converge on this network. eadm-bb and svn need no fit.")
    activity, rhythm = values[: counts.node_count], values[counts.node_count :]
    return activity * math.sqrt(rhythm.max()), rhythm / rhythm.max()


def fit_constant_activities(first: Array, second: Array, count: Floats, step_count: float) -> Floats:
    """Fit the model with ξ = 1, from the `count` of steps in which each link was present."""
    step_group, node_count = np.zeros(len(count), np.int64), int(second.max()) + 1
    return fit_fitness_model(
        PairCounts(first.astype(np.int64), second.astype(np.int64), step_group, count, float(step_count), node_count, 1)
    )[0]


def sum_pair_products(activity: Floats) -> float:
    """Return Σ a_i a_j over i < j, without cancellation when one activity dominates."""
    return float((activity[1:] * np.cumsum(activity)[:-1]).sum())


@compile_kernel
def _maximize_likelihood(counts: PairCounts) -> tuple[Floats, bool]:
    """Alternate Newton steps and multiplier updates. Return exp(z) and whether it converged."""
    variable_count, cell_count = counts.node_count + counts.group_count, len(counts.present_count)
    strength = np.zeros(variable_count)
    for cell in range(cell_count):
        i, j, t = counts.first[cell], counts.second[cell], counts.node_count + counts.step_group[cell]
        _add_to_triple(strength, i, j, t, counts.present_count[cell])
    capacity = 3 * cell_count + 64
    values, gradient, triples = np.empty(variable_count), np.empty(variable_count), np.empty((capacity, 3), np.int64)
    state = _Evaluation(values, gradient, triples, np.empty(capacity), np.zeros(1, np.int64), np.zeros(cell_count))
    z, multiplier = _compute_initial_point(counts, strength), np.zeros(cell_count)
    _evaluate_point(counts, strength, multiplier, z, state)
    multiplier_change = 1.0
    for _ in range(MAX_ITERATIONS):
        gradient_norm = 0.0
        for variable in range(variable_count if counts.group_count > 1 else counts.node_count):
            # The rounding error grows with a variable's count.
            scale = strength[variable] * (1 + 1e-3 * strength[variable] ** 0.5)
            gradient_norm = max(gradient_norm, abs(gradient[variable]) / scale)
        if gradient_norm < max(TOLERANCE, 1e-2 * multiplier_change):
            multiplier_change = 0.0
            for cell in range(cell_count):
                change = abs(state.trial_multiplier[cell] - multiplier[cell])
                multiplier_change = max(multiplier_change, change / _compute_penalty_parameter(counts, strength, cell))
                multiplier[cell] = state.trial_multiplier[cell]
            if max(gradient_norm, multiplier_change) < TOLERANCE:
                return state.values, True
            _evaluate_point(counts, strength, multiplier, z, state)
        else:
            step = _compute_newton_step(counts, strength, state, gradient_norm)
            if not _run_line_search(counts, strength, multiplier, z, step, state):
                break
    return state.values, False


@compile_kernel
def _compute_initial_point(counts: PairCounts, strength: Floats) -> Floats:
    """Return the configuration model's log activities, capped so that every x is at most one half."""
    z, events, max_rhythm = np.empty(len(strength)), 0.0, 0.0
    for step_group in range(counts.node_count, len(z)):
        events, max_rhythm = events + strength[step_group], max(max_rhythm, strength[step_group])
    for variable in range(len(z)):
        if variable < counts.node_count:
            guess = strength[variable] / events * math.sqrt(max_rhythm / (2 * counts.steps_per_group))
            z[variable] = math.log(min(guess, 0.7))
        else:
            z[variable] = math.log(strength[variable] / max_rhythm)
    return z


@compile_kernel
def _run_line_search(
    counts: PairCounts, strength: Floats, multiplier: Floats, z: Floats, step: Floats, state: _Evaluation
) -> bool:
    """Move z along `step`, bisecting the length until the slope meets a Wolfe curvature condition."""
    start, slope, max_change = z.copy(), _compute_dot_product(state.gradient, step), 0.0
    for change in step:
        max_change = max(max_change, abs(change))
    low, high = 0.0, min(1.0, 3 / max_change)
    length = high
    for trial in range(60):
        for variable in range(len(z)):
            z[variable] = start[variable] + length * step[variable]
        new_slope = (
            _compute_dot_product(state.gradient, step)
            if _evaluate_point(counts, strength, multiplier, z, state)
            else -np.inf
        )
        if new_slope < -0.5 * slope:
            high = length
        elif new_slope > 0.9 * slope and 0 < trial < 40:
            low = length
        else:
            return True
        length = (low + high) / 2
    return False


@compile_kernel
def _compute_newton_step(counts: PairCounts, strength: Floats, state: _Evaluation, gradient_norm: float) -> Floats:
    """Run truncated, Jacobi-preconditioned conjugate gradients. Damping bounds the step in flat directions."""
    size = len(strength)
    free_count = size if counts.group_count > 1 else counts.node_count
    damping = min(gradient_norm, 1.0) * 1e-3 + 1e-14
    diagonal, product = np.empty(size), np.empty(size)
    _sum_series(counts, state.values, np.full(size, 1 / 3), _WEIGHTED, diagonal)
    for entry in range(state.triple_count[0]):
        i, j, t = state.triples[entry, 0], state.triples[entry, 1], state.triples[entry, 2]
        _add_to_triple(diagonal, i, j, t, state.curvature[entry])
    step, residual, direction = np.zeros(size), np.zeros(size), np.zeros(size)
    for variable in range(free_count):
        diagonal[variable] = max(diagonal[variable], 0.0) + damping * strength[variable]
        residual[variable] = state.gradient[variable]
    previous_squared_residual, target_squared_residual = np.inf, -1.0
    for _ in range(min(4 * size, 1000)):
        squared_residual = 0.0
        for variable in range(free_count):
            squared_residual += residual[variable] ** 2 / diagonal[variable]
        if squared_residual <= target_squared_residual:
            break
        if target_squared_residual < 0:
            target_squared_residual = squared_residual * min(max(gradient_norm, 1e-6), 1e-3)
        for variable in range(free_count):
            direction[variable] = (
                residual[variable] / diagonal[variable]
                + squared_residual / previous_squared_residual * direction[variable]
            )
        previous_squared_residual = squared_residual
        _sum_series(counts, state.values, direction, _WEIGHTED, product)
        for entry in range(state.triple_count[0]):
            i, j, t = state.triples[entry, 0], state.triples[entry, 1], state.triples[entry, 2]
            _add_to_triple(product, i, j, t, state.curvature[entry] * (direction[i] + direction[j] + direction[t]))
        for variable in range(free_count):
            product[variable] += damping * strength[variable] * direction[variable]
        curvature = _compute_dot_product(direction, product)
        if not curvature > 0:
            break
        for variable in range(free_count):
            step[variable] += squared_residual / curvature * direction[variable]
            residual[variable] -= squared_residual / curvature * product[variable]
    return step


@compile_kernel
def _evaluate_point(counts: PairCounts, strength: Floats, multiplier: Floats, z: Floats, state: _Evaluation) -> bool:
    """Fill `state` for z. Return False if a probability is out of bounds there."""
    values, gradient = state.values, state.gradient
    for variable in range(len(z)):
        values[variable] = math.exp(z[variable])
    _sum_series(counts, values, np.full(len(z), -1 / 3), _UNWEIGHTED, gradient)
    state.triple_count[0] = 0
    for cell in range(len(counts.present_count)):
        i, j, t = counts.first[cell], counts.second[cell], counts.node_count + counts.step_group[cell]
        log_x, trial_multiplier, penalty_parameter = z[i] + z[j] + z[t], 0.0, 0.0
        if counts.present_count[cell] == counts.steps_per_group and (log_x > 0 or multiplier[cell] > 0):
            penalty_parameter, barrier_factor = (
                _compute_penalty_parameter(counts, strength, cell),
                1 / (1 - max(log_x, 0.0) / MAX_LOG_OVERSHOOT),
            )
            trial_multiplier = max(multiplier[cell] + penalty_parameter * log_x * barrier_factor, 0.0)
            penalty_parameter *= barrier_factor**2
        state.trial_multiplier[cell] = trial_multiplier
        if log_x >= MAX_LOG_OVERSHOOT or not _correct_triple(
            state, i, j, t, counts.present_count[cell], counts.steps_per_group
        ):
            return False
        if trial_multiplier > 0:
            _add_to_triple(gradient, i, j, t, -trial_multiplier)
            state.curvature[cell] += penalty_parameter
    return _correct_unobserved_triples(counts, state)


@compile_kernel
def _correct_unobserved_triples(counts: PairCounts, state: _Evaluation) -> bool:
    """Correct the triples with x above `MAX_SERIES_PROBABILITY` that were never observed."""
    values, node_count = state.values, counts.node_count
    top_node, second_activity, max_rhythm = _find_largest_values(values, node_count)
    if values[top_node] * second_activity * max_rhythm <= MAX_SERIES_PROBABILITY:
        return True
    order = _argsort_descending(values[:node_count], MAX_SERIES_PROBABILITY / (values[top_node] * max_rhythm), top_node)
    for t in range(node_count, len(values)):
        for p in range(len(order) - 1):
            q = p + 1
            while q < len(order) and values[order[p]] * values[order[q]] * values[t] > MAX_SERIES_PROBABILITY:
                i, j = min(order[p], order[q]), max(order[p], order[q])
                if not (
                    _is_observed(counts, i, j, t - node_count)
                    or _correct_triple(state, i, j, t, 0.0, counts.steps_per_group)
                ):
                    return False
                q += 1
            if q == p + 1:
                break
    return True


@compile_kernel
def _correct_triple(state: _Evaluation, i: int, j: int, t: int, count: float, steps_per_group: float) -> bool:
    """Replace the series' term for a triple, which assumes that it is always absent, by the exact term."""
    x, entry = state.values[i] * state.values[j] * state.values[t], state.triple_count[0]
    if entry == len(state.curvature) or (x >= 1 and count < steps_per_group):
        return False
    if x <= MAX_SERIES_PROBABILITY:
        slope, curvature = count / (1 - x), -count * x / (1 - x) ** 2
    else:
        power, series, weighted = compute_powers(x), broadcast(0.0), broadcast(0.0)
        for row in range(_ROW_COUNT):
            power, series, weighted = power * x**8, series + power, weighted + power * load(_EXPONENTS, row)
        slope, curvature = count + steps_per_group * sum_lanes(series), -steps_per_group * sum_lanes(weighted)
        if count < steps_per_group:
            slope -= (steps_per_group - count) * x / (1 - x)
            curvature += (steps_per_group - count) * x / (1 - x) ** 2
    _add_to_triple(state.gradient, i, j, t, slope)
    state.triples[entry, 0], state.triples[entry, 1], state.triples[entry, 2] = i, j, t
    state.curvature[entry], state.triple_count[0] = curvature, entry + 1
    return True


@compile_kernel
def _sum_series(counts: PairCounts, values: Floats, v: Floats, weighted: np.bool_, out: Floats) -> None:
    """For each variable, sum `steps_per_group` × x^k (v_i + v_j + v_t) over its triples and k, times k if `weighted`.

    Only the largest activity can be unbounded, so `top_node` is handled separately and the rest scaled to at most 1.
    """
    node_count = counts.node_count
    top_node, second_activity, max_rhythm = _find_largest_values(values, node_count)
    max_x_with_top, max_x_without_top = (
        values[top_node] * second_activity * max_rhythm,
        second_activity * second_activity * max_rhythm,
    )
    # For nodes and for groups, each of Σ b^k, Σ b^k v, Σ b^2k and Σ b^2k v takes `_ROW_COUNT` rows of eight powers k.
    sums = np.zeros((8 * _ROW_COUNT, LANES))
    for second_pass in range(2):
        for variable in range(len(values)):
            if variable == top_node:
                continue
            first_row = 4 * _ROW_COUNT * (variable >= node_count)
            base, v_value = values[variable] / (max_rhythm if first_row else second_activity), v[variable]
            power, term_bound, terms = compute_powers(base), 1.0, broadcast(0.0)
            for row in range(first_row, first_row + _ROW_COUNT):
                power_sum, power_sum_v = load(sums, row), load(sums, row + _ROW_COUNT)
                square, square_v = load(sums, row + 2 * _ROW_COUNT), load(sums, row + 3 * _ROW_COUNT)
                if second_pass:
                    terms = terms + power * (power_sum * v_value + power_sum_v - power * (square * v_value + square_v))
                else:
                    store(sums, row, power_sum + power)
                    store(sums, row + _ROW_COUNT, power_sum_v + power * v_value)
                    store(sums, row + 2 * _ROW_COUNT, square + power * power)
                    store(sums, row + 3 * _ROW_COUNT, square_v + power * power * v_value)
                power, term_bound = power * base**8, term_bound * (base * max_x_with_top) ** 8
                if term_bound < 1e-16:
                    break
            out[variable] = sum_lanes(terms)
        if not second_pass:
            out[top_node] = _convert_to_coefficients(
                sums, max_x_with_top, max_x_without_top, v[top_node], counts.steps_per_group, weighted
            )


@compile_kernel
def _convert_to_coefficients(
    sums: Floats,
    max_x_with_top: float,
    max_x_without_top: float,
    v_top: float,
    steps_per_group: float,
    weighted: np.bool_,
) -> float:
    """Replace the power sums by the coefficient of each power of a node or a group. Return the top node's sum."""
    top_total, top_power, rest_power = (
        0.0,
        compute_powers(max_x_with_top) * steps_per_group,
        compute_powers(max_x_without_top) * steps_per_group,
    )
    for row in range(_ROW_COUNT):
        factor = load(_EXPONENTS, row) if weighted else broadcast(1.0)
        top_coefficient, rest_coefficient = top_power * factor, rest_power * factor
        y, yv = load(sums, row + 4 * _ROW_COUNT), load(sums, row + 5 * _ROW_COUNT)
        b, bv = load(sums, row), load(sums, row + _ROW_COUNT)
        square, square_v = load(sums, row + 2 * _ROW_COUNT), load(sums, row + 3 * _ROW_COUNT)
        top_total += sum_lanes(top_coefficient * (b * (y * v_top + yv) + bv * y))
        store(sums, row, y * (rest_coefficient * b + top_coefficient))
        store(sums, row + _ROW_COUNT, rest_coefficient * (b * yv + bv * y) + top_coefficient * (y * v_top + yv))
        store(sums, row + 2 * _ROW_COUNT, 2.0 * rest_coefficient * y)
        store(sums, row + 3 * _ROW_COUNT, rest_coefficient * yv)
        store(sums, row + 4 * _ROW_COUNT, rest_coefficient * (b * b - square) * 0.5 + top_coefficient * b)
        store(sums, row + 5 * _ROW_COUNT, rest_coefficient * (b * bv - square_v) + top_coefficient * (b * v_top + bv))
        store(sums, row + 6 * _ROW_COUNT, broadcast(0.0))
        store(sums, row + 7 * _ROW_COUNT, broadcast(0.0))
        top_power, rest_power = top_power * max_x_with_top**8, rest_power * max_x_without_top**8
    return top_total


@compile_kernel
def _find_largest_values(values: Floats, node_count: int) -> tuple[int, float, float]:
    """Return the most active node, the second largest activity, and the largest ξ."""
    top_node, second_activity, max_rhythm = 0, 0.0, 0.0
    for node in range(1, node_count):
        second_activity = max(second_activity, min(values[node], values[top_node]))
        if values[node] > values[top_node]:
            top_node = node
    for step_group in range(node_count, len(values)):
        max_rhythm = max(max_rhythm, values[step_group])
    return top_node, second_activity, max_rhythm


@compile_kernel
def _argsort_descending(values: Floats, min_value: float, top_node: int) -> Ints:
    """Return `top_node` and the nodes above `min_value`, by Shell sort, which compiles faster than NumPy's."""
    order, count = np.empty(len(values), np.int64), 0
    for node in range(len(values)):
        if values[node] > min_value or node == top_node:
            order[count] = node
            count += 1
    gap = count
    while gap > 1:
        gap = gap // 3 + 1 if gap > 2 else 1
        for index in range(gap, count):
            node, insertion_index = order[index], index
            while insertion_index >= gap and values[order[insertion_index - gap]] < values[node]:
                order[insertion_index] = order[insertion_index - gap]
                insertion_index -= gap
            order[insertion_index] = node
    return order[:count]


@compile_kernel
def _is_observed(counts: PairCounts, i: int, j: int, step_group: int) -> bool:
    low, high = 0, len(counts.present_count)
    for column, key in ((counts.first, i), (counts.second, j), (counts.step_group, step_group)):
        low, high = find_lower_bound(column, low, high, key), find_lower_bound(column, low, high, key + 1)
    return low < high


@compile_kernel
def _compute_penalty_parameter(counts: PairCounts, strength: Floats, cell: int) -> float:
    """Scale the penalty to the multiplier, which never exceeds the count of any of its three variables."""
    step_group = counts.node_count + counts.step_group[cell]
    return float(
        PENALTY_FACTOR * min(strength[counts.first[cell]], strength[counts.second[cell]], strength[step_group])
    )


@compile_kernel
def _add_to_triple(totals: Floats, i: int, j: int, t: int, amount: float) -> None:
    totals[i] += amount
    totals[j] += amount
    totals[t] += amount


@compile_kernel
def _compute_dot_product(left: Floats, right: Floats) -> float:
    product = 0.0
    for index in range(len(left)):
        product += left[index] * right[index]
    return product
