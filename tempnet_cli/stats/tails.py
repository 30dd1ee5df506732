"""log P(X ≥ w) for the discrete distributions, accurate where the probability itself underflows.

The mass at w comes from Loader's (2000) saddle-point form, which has no large terms that cancel. The tail
is then summed outward from w by the ratio of successive masses.
"""

import math
from collections.abc import Callable

import numpy as np

from tempnet_cli.core.array_types import Floats
from tempnet_cli.jit.decorators import compile_kernel
from tempnet_cli.runtime.workspace import Workspace

_ROWS_PER_TASK = 1 << 16
_LOG_2PI = math.log(2 * math.pi)
_Ratio = tuple[float, float, float, float, float, float]


def compute_poisson_tail(w: Floats, mean: Floats, workspace: Workspace) -> Floats:
    return _evaluate_in_parallel(_fill_poisson_tails, workspace, w, mean)


def compute_poisson_lower_tail(w: Floats, mean: Floats, workspace: Workspace) -> Floats:
    """Return log P(X ≤ w) where w < mean, and 0 elsewhere."""
    return _evaluate_in_parallel(_fill_poisson_lower_tails, workspace, w, mean)


def compute_binomial_tail(w: Floats, trials: float, probability: Floats, workspace: Workspace) -> Floats:
    return _evaluate_in_parallel(_fill_binomial_tails, workspace, w, trials, probability)


def compute_hypergeometric_tail(
    w: Floats, population: float, successes: Floats, draws: Floats, workspace: Workspace
) -> Floats:
    return _evaluate_in_parallel(_fill_hypergeometric_tails, workspace, w, population, successes, draws)


def compute_beta_binomial_tail(w: Floats, trials: Floats, alpha: float, beta: Floats, workspace: Workspace) -> Floats:
    return _evaluate_in_parallel(_fill_beta_binomial_tails, workspace, w, trials, alpha, beta)


def compute_log_incomplete_beta(
    a: Floats | float, b: Floats | float, x: Floats, complement: Floats, workspace: Workspace
) -> Floats:
    """Return log I_x(a, b), given `complement` = 1 − x. This extends the tails to non-integer weights."""
    from scipy.special import betainc, betaincc

    def fill_log_values(x: Floats, a: Floats, b: Floats, complement: Floats, out: Floats) -> None:
        is_direct = x < 0.999
        out[is_direct], out[~is_direct] = (
            betainc(a[is_direct], b[is_direct], x[is_direct]),
            betaincc(b[~is_direct], a[~is_direct], complement[~is_direct]),
        )
        _take_log_incomplete_beta(a, b, x, complement, out)

    return _evaluate_in_parallel(fill_log_values, workspace, x, a, b, complement)


def _evaluate_in_parallel(
    function: Callable[..., None], workspace: Workspace, first: Floats, *others: Floats | float
) -> Floats:
    result = np.empty(len(first))

    def fill_slice(start: int) -> None:
        rows = slice(start, start + _ROWS_PER_TASK)
        arguments = (np.broadcast_to(values, result.shape)[rows].astype(np.float64) for values in (first, *others))
        function(*arguments, result[rows])

    workspace.run_local(fill_slice, range(0, len(result), _ROWS_PER_TASK))
    return result


@compile_kernel
def _fill_poisson_tails(ws: Floats, means: Floats, out: Floats) -> None:
    for row in range(len(ws)):
        w, mean = ws[row], means[row]
        out[row] = _sum_tail(w, mean, _compute_log_poisson_mass(w, mean), (mean, 0.0, 1.0, 0.0, 1.0, 0.0))


@compile_kernel
def _fill_poisson_lower_tails(ws: Floats, means: Floats, out: Floats) -> None:
    for row in range(len(ws)):
        w, mean = ws[row], means[row]
        term, total, k = 1.0, 1.0, w
        while 0 < k < mean and term > 1e-17 * total:
            term, k = term * k / mean, k - 1
            total += term
        out[row] = _compute_log_poisson_mass(w, mean) + math.log(total) if w < mean else 0.0


@compile_kernel
def _compute_log_poisson_mass(w: float, mean: float) -> float:
    if w == 0:
        return -mean
    return -compute_stirling_error(w) - compute_deviance(w, mean) - 0.5 * (_LOG_2PI + math.log(w))


@compile_kernel
def _fill_binomial_tails(ws: Floats, trials: Floats, probabilities: Floats, out: Floats) -> None:
    for row in range(len(ws)):
        w, n, p = ws[row], trials[row], probabilities[row]
        ratio = (n, -1.0, p, 0.0, 1 - p, 0.0)
        out[row] = 0.0 if p >= 1 else _sum_tail(w, n * p, compute_log_binomial_mass(w, n - w, p, 1 - p), ratio)


@compile_kernel
def _fill_hypergeometric_tails(
    ws: Floats, populations: Floats, success_counts: Floats, draw_counts: Floats, out: Floats
) -> None:
    for row in range(len(ws)):
        w, population = ws[row], populations[row]
        successes, draws = max(success_counts[row], draw_counts[row]), min(success_counts[row], draw_counts[row])
        unselected_failures = population - successes - draws
        p, q = draws / population, (population - draws) / population
        log_mass = compute_log_binomial_mass(w, successes - w, p, q) + compute_log_binomial_mass(
            draws - w, unselected_failures + w, p, q
        )
        log_mass -= compute_log_binomial_mass(draws, population - draws, p, q)
        ratio = (successes, -1.0, draws, -1.0, unselected_failures + 1, 1.0)
        out[row] = _sum_tail(w, successes * p, log_mass, ratio) if unselected_failures + w > 0 else 0.0


@compile_kernel
def _fill_beta_binomial_tails(ws: Floats, trials: Floats, alphas: Floats, betas: Floats, out: Floats) -> None:
    for row in range(len(ws)):
        w, n, alpha, beta = ws[row], trials[row], alphas[row], betas[row]
        total = alpha + beta + n
        p, q = (alpha + w) / total, (beta + (n - w)) / total
        log_mass = compute_log_binomial_mass(w, n - w, p, q) + compute_log_binomial_mass(alpha, beta, p, q)
        log_mass += math.log(alpha * beta / ((alpha + beta) * total * p * q))
        log_mass -= compute_log_binomial_mass(alpha + w, beta + (n - w), p, q)
        if alpha == 1:  # The sum telescopes.
            out[row] = min(log_mass + math.log1p((n - w) / beta), 0.0)
        else:
            ratio = (n, -1.0, alpha, 1.0, beta + n - 1, -1.0)
            out[row] = _sum_tail(w, n * alpha / (alpha + beta), log_mass, ratio)


@compile_kernel
def _take_log_incomplete_beta(
    a_values: Floats, b_values: Floats, xs: Floats, complements: Floats, values: Floats
) -> None:
    """Take logarithms of incomplete beta values. Where one underflowed, its power series converges fast."""
    for row in range(len(values)):
        a, b, x = a_values[row], b_values[row], xs[row]
        if values[row] > 1e-280:
            values[row] = math.log(values[row])
            continue
        term, total, k = 1.0, 1.0, 0.0
        while term > 1e-17 * total:
            term *= (a + b + k) * x / (a + 1 + k)
            total += term
            k += 1
        values[row] = compute_log_binomial_mass(a, b, x, complements[row]) + math.log(total * b / (a + b))


@compile_kernel
def _sum_tail(w: float, mean: float, log_mass: float, ratio: _Ratio) -> float:
    """Return log P(X ≥ w) from `log_mass` = log P(w), summing the tail on the side of `w` away from `mean`.

    With `ratio` = (a, a', b, b', c, c'), P(k + 1) / P(k) is (a + a'k)(b + b'k) / ((k + 1)(c + c'k)).
    """
    a, a_slope, b, b_slope, c, c_slope = ratio
    term, k = 1.0, w
    if w > mean:
        total = 1.0
        while term > 1e-17 * total:
            numerator = (a + a_slope * k) * (b + b_slope * k)
            term = term * numerator / ((k + 1) * (c + c_slope * k)) if numerator > 0 else 0.0
            total += term
            k += 1
        return min(log_mass + math.log(total), 0.0)
    total = 0.0
    while k > 0 and term > 1e-17 * total:
        k -= 1
        term *= (k + 1) * (c + c_slope * k) / ((a + a_slope * k) * (b + b_slope * k))
        total += term
    return math.log1p(-math.exp(log_mass) * total)


@compile_kernel
def compute_log_binomial_mass(x: float, y: float, p: float, q: float) -> float:
    """Return the log of (x + y)! / (x! y!) × p^x q^y, for real x and y."""
    if y == 0 or x == 0:
        likely, unlikely = (p, q) if y == 0 else (q, p)
        return 0.0 if x + y == 0 else (x + y) * (math.log1p(-unlikely) if unlikely < 0.5 else math.log(likely))
    n = x + y
    stirling = compute_stirling_error(n) - compute_stirling_error(x) - compute_stirling_error(y)
    return stirling - compute_deviance(x, n * p) - compute_deviance(y, n * q) - 0.5 * (_LOG_2PI + math.log(x * (y / n)))


@compile_kernel
def compute_stirling_error(x: float) -> float:
    """Return log x! minus Stirling's approximation."""
    if x < 16:
        return math.lgamma(x + 1) - (x + 0.5) * math.log(x) + x - 0.5 * _LOG_2PI
    square = 1 / (x * x)
    return (1 / 12 - square * (1 / 360 - square * (1 / 1260 - square * (1 / 1680 - square / 1188)))) / x


@compile_kernel
def compute_deviance(x: float, mean: float) -> float:
    """Return x log(x / mean) + mean − x, by a series where the terms would cancel."""
    v = (x - mean) / (x + mean)
    if abs(v) >= 0.05:
        return x * math.log(x / mean) + mean - x
    series = 0.0
    for exponent in range(15, 1, -2):
        series = (series + 1 / exponent) * v * v
    return (x - mean) * v + 2 * x * v * series
