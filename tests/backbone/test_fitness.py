"""The fits meet the optimality conditions of the bounded problem, also on degenerate networks."""

from itertools import combinations

import numpy as np
import pytest
from scipy.optimize import nnls

from tempnet_cli import ConvergenceError
from tempnet_cli.backbone.null_models import fitness_solver


def make_presence_matrix(shape, seed):
    """Return the pairs, and whether each pair i < j is present in each step."""
    generator = np.random.default_rng(seed)
    node_count, step_count = int(generator.integers(2, 16)), int(generator.choice([1, 2, 5, 30]))
    if shape == "mass mail":
        node_count, step_count = 10 * node_count, 1 + seed % 2
    pairs = np.array(list(combinations(range(node_count), 2)))
    a = generator.random(node_count) ** generator.choice([0.2, 1, 3])
    probability = {
        "random": a[pairs].prod(1),
        "star": (pairs[:, 0] == 0) * generator.choice([0.3, 1]),
        "mass mail": (pairs[:, 0] == 0) + 0.1 / node_count,
        "disconnected": (pairs[:, 0] // 3 == pairs[:, 1] // 3) * 0.7,
        "bipartite": (pairs.sum(1) % 2) * 0.6,
        "complete": np.ones(len(pairs)),
        "constant pairs": np.where(generator.random(len(pairs)) < 0.15, 1, 0.1),
    }[shape]
    present = generator.random((step_count, len(pairs))) < probability
    present[0, 0] = True
    used = np.unique(pairs[present.any(0)])
    kept = np.isin(pairs, used).all(1)
    return np.searchsorted(used, pairs[kept]), present[present.any(1)][:, kept]


def compute_kkt_residual(pairs, counts, steps_per_group, a, rhythm):
    """Return the norm of the gradient that multipliers on the bounds x ≤ 1 cannot balance."""
    x = rhythm[:, None] * a[pairs].prod(1)
    assert x.max() < 1 + 1e-9
    slope = counts - np.divide(
        (steps_per_group - counts) * x, 1 - x, out=np.zeros_like(x), where=counts < steps_per_group
    )

    def sum_by_variable(values):
        by_node = np.bincount(pairs.ravel(), np.repeat(values.sum(0), 2))
        return np.append(by_node, values.sum(1)) if len(rhythm) > 1 else by_node

    bounds = [sum_by_variable((np.arange(x.size) == cell).reshape(x.shape)) for cell in np.flatnonzero(x > 1 - 1e-8)]
    return (
        nnls(np.array(bounds).T, sum_by_variable(slope), maxiter=10**5)[1]
        if bounds
        else np.abs(sum_by_variable(slope)).max()
    )


@pytest.mark.parametrize(
    "shape", ["random", "star", "mass mail", "disconnected", "bipartite", "complete", "constant pairs"]
)
@pytest.mark.parametrize("with_rhythm", [False, True])
def test_fit_meets_the_kkt_conditions(shape, with_rhythm):
    for seed in range(40):
        pairs, present = make_presence_matrix(shape, seed)
        counts, steps_per_group = (
            (present * 1.0, 1.0) if with_rhythm else (present.sum(0)[None] * 1.0, float(len(present)))
        )
        pair, step_group = map(np.ascontiguousarray, np.nonzero(counts.T))
        endpoints = pairs[pair, 0].copy(), pairs[pair, 1].copy()
        observed = fitness_solver.PairCounts(
            *endpoints, step_group, counts[step_group, pair], steps_per_group, int(pairs.max()) + 1, len(counts)
        )
        assert (
            compute_kkt_residual(pairs, counts, steps_per_group, *fitness_solver.fit_fitness_model(observed)) < 1e-8
        ), seed


def test_unconverged_fit_raises_convergence_error(monkeypatch):
    monkeypatch.setattr(fitness_solver, "_maximize_likelihood", lambda observed: (np.zeros(3), False))
    with pytest.raises(ConvergenceError):
        fitness_solver.fit_constant_activities(np.array([0]), np.array([1]), np.ones(1), 5)
