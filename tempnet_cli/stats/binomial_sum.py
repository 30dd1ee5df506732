"""log P(X ≥ w) for X a sum of independent binomials: exact for small w, by a saddlepoint approximation otherwise."""

import math

from tempnet_cli.core.array_types import Floats
from tempnet_cli.jit.decorators import compile_kernel

# A probability this close to 1 is a certain success.
_CERTAIN = 1 - 1e-9
_SQRT_2PI = math.sqrt(2 * math.pi)
# P(X = 0), P(X = 1), P(X = 2) and P(X ≥ 3).
_TruncatedMass = tuple[float, float, float, float]


@compile_kernel
def compute_binomial_sum_tail(count: float, trials: Floats, probabilities: Floats, term_count: int) -> float:
    """Return log P(X ≥ count) for X = Σ Binomial(trials[k], probabilities[k]) over k < `term_count`."""
    mean, trial_count = 0.0, 0.0
    for term in range(term_count):
        if probabilities[term] >= _CERTAIN:
            count -= trials[term]
        else:
            mean += trials[term] * probabilities[term]
            trial_count += trials[term]
    if count <= 0:
        return 0.0
    if count > trial_count:
        return -math.inf
    if count <= 3:
        return _compute_exact_tail(count, trials, probabilities, term_count)
    if count == trial_count:
        log_p = 0.0
        for term in range(term_count):
            log_p += trials[term] * math.log(min(probabilities[term], 1.0))
        return log_p
    return _approximate_tail(count - 0.5, mean, trials, probabilities, term_count)


@compile_kernel
def _compute_exact_tail(count: float, trials: Floats, probabilities: Floats, term_count: int) -> float:
    """Convolve the truncated masses, each binomial by repeated squaring. No term is subtracted, so none cancels."""
    mass = (1.0, 0.0, 0.0, 0.0)
    for term in range(term_count):
        power = (1 - probabilities[term], probabilities[term], 0.0, 0.0)
        exponent = int(trials[term]) if probabilities[term] < _CERTAIN else 0
        while exponent:
            if exponent & 1:
                mass = _convolve(mass, power)
            exponent >>= 1
            if exponent:
                power = _convolve(power, power)
    return min(math.log(mass[3] + mass[2] * (count <= 2) + mass[1] * (count <= 1)), 0.0)


@compile_kernel
def _convolve(x: _TruncatedMass, y: _TruncatedMass) -> _TruncatedMass:
    tail = x[3] + x[2] * (y[1] + y[2] + y[3]) + x[1] * (y[2] + y[3]) + x[0] * y[3]
    return x[0] * y[0], x[0] * y[1] + x[1] * y[0], x[0] * y[2] + x[1] * y[1] + x[2] * y[0], tail


@compile_kernel
def _approximate_tail(x: float, mean: float, trials: Floats, probabilities: Floats, term_count: int) -> float:
    """Apply the Lugannani-Rice formula with Daniels' (1987) second continuity correction, at x = count − 1/2."""
    theta, tilted_mean, variance = _solve_saddlepoint(x, mean, trials, probabilities, term_count)
    growth = math.expm1(theta)
    # The cumulant generating function. Factors are multiplied while that is safe, since a logarithm is slow.
    cumulant, product = 0.0, 1.0
    for term in range(term_count):
        if probabilities[term] >= _CERTAIN:
            continue
        excess = probabilities[term] * growth
        if trials[term] <= 2 and theta > 0.1:
            product *= (1 + excess) * (1 + excess * (trials[term] - 1))
            if product > 1e100:
                cumulant, product = cumulant + math.log(product), 1.0
        else:
            cumulant += trials[term] * math.log1p(excess)
    # The last term is the Newton step that the solver did not take.
    rate = theta * x - cumulant - math.log(product) + (x - tilted_mean) ** 2 / (2 * variance)
    root = math.copysign(math.sqrt(max(2 * rate, 0.0)), theta)
    normal_tail = 0.5 * math.erfc(root / math.sqrt(2))
    if abs(root) < 0.2:  # The formula is 0/0 at the mean, where the normal approximation is close.
        return math.log(normal_tail)
    inverse_u = 1 / (2 * math.sinh(theta / 2) * math.sqrt(variance))
    if root < 4:
        return min(math.log(normal_tail + math.exp(-rate) / _SQRT_2PI * (inverse_u - 1 / root)), 0.0)
    # Further out that sum can turn negative. The normal tail times root / u cannot, and has the same leading term.
    mills_ratio = 1 / (root + 1 / (root + 2 / (root + 3 / root)))
    return -rate + math.log(mills_ratio * root * inverse_u / _SQRT_2PI)


@compile_kernel
def _solve_saddlepoint(
    x: float, mean: float, trials: Floats, probabilities: Floats, term_count: int
) -> tuple[float, float, float]:
    """Find the exponential tilt θ under which the mean is x, by safeguarded Newton steps on the log of the mean.

    Return θ, and the mean and variance under it.
    """
    low, high, theta = -math.inf, math.inf, math.log(x / mean)
    tilted_mean = variance = 0.0
    for _ in range(200):
        factor, tilted_mean, variance = math.exp(theta), 0.0, 0.0
        for term in range(term_count):
            probability = probabilities[term] * (probabilities[term] < _CERTAIN)
            scale = 1 / (1 - probability + probability * factor)
            term_mean = trials[term] * probability * factor * scale
            tilted_mean += term_mean
            variance += term_mean * (1 - probability) * scale
        if (x - tilted_mean) ** 2 < 1e-7 * variance:
            break
        low, high = (theta, high) if tilted_mean < x else (low, theta)
        theta += max(min(math.log(x / tilted_mean) * tilted_mean / variance, 5.0), -5.0)
        if not low < theta < high:
            theta = (low + high) / 2
    return theta, tilted_mean, variance
