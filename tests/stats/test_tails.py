"""Tails against 60-digit sums, from near 1 to far below underflow, and the corrections."""

import mpmath as mp
import numpy as np
import pytest
from scipy.stats import false_discovery_control

from tempnet_cli import Workspace
from tempnet_cli.stats import tails
from tempnet_cli.stats.corrections import compute_first_threshold, rank_links

mp.mp.dps = 60


def assert_log_tail(function, arguments, scalar_indices, exact):
    values = [
        float(value) if index in scalar_indices else np.array([float(value)]) for index, value in enumerate(arguments)
    ]
    assert function(*values, Workspace(1))[0] == pytest.approx(float(mp.log(exact)), rel=1e-11, abs=1e-15)


def sum_upper_tail(compute_mass, first, last):
    total = mp.mpf(0)
    for k in range(first, last + 1):
        total += (term := compute_mass(k))
        if term < total * 1e-25:
            break
    return total


@pytest.mark.parametrize(
    ("w", "mean"),
    [(1, 1e-12), (1, 0.5), (1, 30), (3, 3), (20, 19.5), (764, 21.2), (50, 1e-9), (10**6, 999e3), (10**7, 5)],
)
def test_poisson_tail_matches_mpmath(w, mean):
    assert_log_tail(tails.compute_poisson_tail, (w, mean), (), mp.gammainc(w, 0, mean, regularized=True))


@pytest.mark.parametrize(
    ("w", "n", "p"),
    [(1, 1, 0.3), (5, 5, 0.999), (2, 10, 0.5), (900, 3100, 1e-3), (3100, 3100, 0.2), (40, 10**12, 1e-11)],
)
def test_binomial_tail_matches_mpmath(w, n, p):
    exact = sum_upper_tail(lambda k: mp.binomial(n, k) * mp.mpf(p) ** k * (1 - mp.mpf(p)) ** (n - k), w, n)
    assert_log_tail(tails.compute_binomial_tail, (w, n, p), (1,), exact)


@pytest.mark.parametrize(
    ("w", "population", "successes", "draws"),
    [
        (1, 2, 1, 1),
        (3, 9, 9, 3),
        (2, 50, 20, 10),
        (10, 50, 20, 10),
        (700, 250000, 2000, 1800),
        (9, 10**11, 10**5, 10**4),
    ],
)
def test_hypergeometric_tail_matches_mpmath(w, population, successes, draws):
    def compute_mass(k):
        return (
            mp.binomial(successes, k) * mp.binomial(population - successes, draws - k) / mp.binomial(population, draws)
        )

    assert_log_tail(
        tails.compute_hypergeometric_tail,
        (w, population, successes, draws),
        (1,),
        sum_upper_tail(compute_mass, w, min(successes, draws)),
    )


@pytest.mark.parametrize(
    ("w", "n", "alpha", "beta"),
    [(1, 2, 1, 1), (4, 30, 1, 9), (2, 40, 0.2, 0.4), (39, 40, 0.2, 0.2), (4000, 6000, 2, 1500), (4000, 6000, 1, 1500)],
)
def test_beta_binomial_tail_matches_mpmath(w, n, alpha, beta):
    a, b = mp.mpf(alpha), mp.mpf(beta)
    exact = sum_upper_tail(lambda k: mp.binomial(n, k) * mp.beta(k + a, n - k + b) / mp.beta(a, b), w, n)
    assert_log_tail(tails.compute_beta_binomial_tail, (w, n, alpha, beta), (2,), exact)


@pytest.mark.parametrize(("a", "b", "x"), [(0.3, 50.2, 0.01), (700.5, 9000.1, 1e-3), (3000, 0.5, 0.6), (2, 3, 0.9999)])
def test_incomplete_beta_matches_mpmath(a, b, x):
    assert_log_tail(tails.compute_log_incomplete_beta, (a, b, x, 1 - x), (), mp.betainc(a, b, 0, x, regularized=True))


@pytest.mark.parametrize("correction", ["bonferroni", "holm", "fdr-bh", "fdr-by", "none"])
@pytest.mark.parametrize("seed", range(4))
def test_corrections_match_naive_formulas(correction, seed):
    p = np.random.default_rng(seed).choice(np.random.default_rng(seed).random(90) ** 7, 120)
    if correction.startswith("fdr"):
        expected = false_discovery_control(p, method=correction[4:])
    elif correction == "holm":
        expected = np.array([max((p >= q).sum() * q for q in p[p <= p_value]) for p_value in p]).clip(max=1)
    else:
        expected = (p * (len(p) if correction == "bonferroni" else 1)).clip(max=1)
    full_ranking, partial_ranking = (
        rank_links(np.log(p), correction, 0.05, everything=everything) for everything in (True, False)
    )
    np.testing.assert_allclose(np.exp(full_ranking.log_adjusted), expected[full_ranking.links], rtol=1e-12)
    assert full_ranking.significant_count == partial_ranking.significant_count == (expected < 0.05).sum() > 0
    assert (
        full_ranking.log_adjusted[: full_ranking.significant_count].tolist()
        == partial_ranking.log_adjusted[: partial_ranking.significant_count].tolist()
    )


@pytest.mark.parametrize("correction", ["bonferroni", "holm", "fdr-bh", "fdr-by"])
def test_test_count_equals_padding_with_p_values_of_one(correction):
    log_p = np.log(np.random.default_rng(0).random(30) ** 9)
    padded = rank_links(np.append(log_p, np.zeros(70)), correction, 0.05, everything=True)
    counted = rank_links(log_p, correction, 0.05, everything=True, test_count=100)
    np.testing.assert_allclose(counted.log_adjusted, padded.log_adjusted[:30], rtol=1e-13)
    assert (rank_links(log_p, correction, 0.05, everything=True, test_count=3).log_adjusted >= np.sort(log_p)).all()


def test_fdr_by_handles_a_huge_test_count():
    expected = 0.05 / (1e12 * float(mp.harmonic(10**12)))
    assert compute_first_threshold("fdr-by", 0.05, 10**12) == pytest.approx(expected, rel=1e-13, abs=0)
