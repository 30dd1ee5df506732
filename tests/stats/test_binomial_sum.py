"""The tail of a sum of binomials against an exact convolution in mpmath."""

import math

import mpmath
import numpy as np
import pytest

from tempnet_cli.stats.binomial_sum import compute_binomial_sum_tail


def compute_tail(count, trials, probabilities):
    return compute_binomial_sum_tail(float(count), np.array(trials, float), np.array(probabilities, float), len(trials))


def convolve_exactly(trials, probabilities):
    """Return log P(X ≥ w) for every w from 0 to the number of trials."""
    masses = [mpmath.mpf(1)]
    for p in map(mpmath.mpf, np.repeat(probabilities, trials)):
        masses = [failure * (1 - p) + success * p for failure, success in zip([*masses, 0], [0, *masses], strict=True)]
    return [float(mpmath.log(tail)) for tail in np.cumsum(masses[::-1])[::-1]]


@pytest.mark.parametrize("seed", range(40))
def test_tail_is_within_two_percent_of_exact_log_tail(seed):
    generator = np.random.default_rng(seed)
    term_count = generator.choice([1, 2, 5, 25])
    trials = generator.integers(1, 100 // term_count + 1, term_count)
    probabilities = 10 ** generator.uniform(generator.choice([-12, -4, -1]), generator.choice([-1, 0]), term_count)
    probabilities[1 : 1 + seed % 2] = 1
    for count, exact in enumerate(convolve_exactly(trials, probabilities)):
        log_p = compute_tail(count, trials, probabilities)
        if exact < math.log(1e-3):
            assert log_p == pytest.approx(exact, rel=0.02)
        else:
            assert math.exp(log_p) == pytest.approx(math.exp(exact), rel=0.3)
        if count <= 3:
            assert log_p == pytest.approx(exact, rel=1e-9, abs=1e-12)


@pytest.mark.parametrize(
    ("count", "trials", "probability"),
    [(5000, 5000, 1e-9), (4999, 5000, 1e-9), (3, 10**9, 1e-18), (10**6, 10**9, 1e-7), (10**9, 10**9 + 1, 0.999)],
)
def test_tail_is_finite_and_accurate_at_the_extremes(count, trials, probability):
    with mpmath.workdps(50):
        p = mpmath.mpf(probability)
        terms = (mpmath.binomial(trials, k) * p**k * (1 - p) ** (trials - k) for k in range(count, count + 20))
        exact = float(mpmath.log(mpmath.fsum(terms)))
    assert compute_tail(count, [trials], [probability]) == pytest.approx(exact, rel=1e-3)


def test_count_above_the_trials_is_impossible():
    assert compute_tail(4, [1, 2], [0.5, 0.1]) == -math.inf
