"""Each solver against an independent reference, on small random problems."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.optimize import linprog, nnls
from sklearn.linear_model import Lasso

from calibration.examples import build_example
from tempnet_cli.recovery.pipeline import RecoveryPipeline
from tempnet_cli.recovery.problem import Problem
from tempnet_cli.recovery.registry import RECOVERY_METHODS
from tempnet_cli.runtime.workspace import Workspace

seeds = pytest.mark.parametrize("seed", range(8))


def make_problem(seed, noisy=False, step_count=5):
    """A problem with dense B, N and E. Some are bipartite or disconnected; odd seeds have real values."""
    generator = np.random.default_rng(seed)
    source, target = np.triu_indices(9, 1)
    kept = (generator.random(36) < 0.2 + 0.06 * seed) & ((seed % 3 > 0) | ((source + target) % 2 == 1))
    source, target = source[kept].astype(np.int32), target[kept].astype(np.int32)
    b = (np.eye(9)[source] + np.eye(9)[target]).T
    e = generator.integers(1, 6, (len(source), step_count)) * (generator.random((len(source), step_count)) < 0.3)
    e = e * (generator.random(e.shape) if seed % 2 else 1.0)
    n = b @ e + noisy * 3 * generator.random((9, step_count)) * (generator.random((9, step_count)) < 0.3)
    step, node = np.array(np.nonzero(n.T), np.int32)
    return Problem(9, source, target, np.arange(step_count * 1.0), step, node, n[node, step]), b, n, e


def solve_dense(problem, method, penalty=None, threads=None):
    weight, exact = np.zeros((2, problem.link_count, problem.step_count))
    with Workspace(threads) as workspace:
        pipeline = RecoveryPipeline(problem, workspace, method, penalty=penalty)
        for cells in pipeline.iterate_blocks():
            weight[cells.link, cells.step] = cells.weight
            exact[cells.link, cells.step] = False if cells.exact is None else cells.exact
    return weight, exact > 0, pipeline.diagnostics


@seeds
def test_least_norm_matches_pseudoinverse(seed):
    problem, b, n, _ = make_problem(seed, noisy=True)
    assert solve_dense(problem, "least-norm")[0] == pytest.approx(np.linalg.pinv(b, 1e-10) @ n, abs=1e-10)


@seeds
def test_lasso_objective_matches_scikit_learn(seed):
    problem, b, n, _ = make_problem(seed, noisy=True)
    reference = Lasso(0.02, positive=True, fit_intercept=False, tol=1e-10, max_iter=10**5).fit(b, n).coef_.T
    actual, expected = (
        ((n - b @ e) ** 2).sum() / 18 + 0.02 * e.sum() for e in (solve_dense(problem, "lasso", 0.02)[0], reference)
    )
    assert actual == pytest.approx(expected, abs=1e-7)


@seeds
@pytest.mark.parametrize("step_count", [5, 19])
@pytest.mark.parametrize("penalty", [0.003, 0.1, 1])
def test_sparse_satisfies_optimality_conditions(seed, step_count, penalty):
    problem, b, n, _ = make_problem(seed, noisy=True, step_count=step_count)
    e = solve_dense(problem, "sparse", penalty)[0]
    dual_sums, norm = np.maximum(b.T @ (n - b @ e), 0) / (9 * penalty), np.linalg.norm(e, axis=1)
    assert dual_sums[norm > 0] == pytest.approx(e[norm > 0] / norm[norm > 0, None], abs=1e-7)
    assert (np.linalg.norm(dual_sums[norm == 0], axis=1) <= 1 + 1e-7).all()


@seeds
@pytest.mark.parametrize("noisy", [False, True])
def test_sparse_with_tiny_penalty_matches_zero_penalty_and_nnls(seed, noisy):
    problem, b, n, _ = make_problem(seed, noisy, step_count=11)
    limit, tiny = (solve_dense(problem, "sparse", penalty)[0] for penalty in (0, 1e-6))
    assert b @ limit == pytest.approx(np.transpose([b @ nnls(b, column)[0] for column in n.T]), abs=1e-6)
    assert b @ tiny == pytest.approx(b @ limit, abs=1e-3)
    assert np.linalg.norm(tiny, axis=1).sum() == pytest.approx(np.linalg.norm(limit, axis=1).sum(), rel=1e-3)


def test_sparse_converges_with_large_activity_on_isolated_node():
    truth = np.random.default_rng(0).integers(1, 9, 2000).astype(float)
    node, activity = np.arange(4001, dtype=np.int32), np.append(np.repeat(truth, 2), 1e5)
    problem = Problem(4001, node[:-1:2].copy(), node[1::2].copy(), np.zeros(1), 0 * node, node, activity)
    assert solve_dense(problem, "sparse", 3 / 4001)[0][:, 0] == pytest.approx(np.maximum(truth - 1.5, 0), abs=1e-4)


def test_sparse_is_optimal_and_thread_independent_on_large_problem():
    generator = np.random.default_rng(0)
    source, target = (300 * generator.random((2, 20_000)) ** 3).astype(int)
    problem = build_example(source, target + 300, generator.integers(100, size=20_000)).problem
    e, single_threaded = (solve_dense(problem, "sparse", 0.003, threads)[0] for threads in (3, 1))
    assert (e == single_threaded).all()
    residual = np.zeros((problem.node_count, problem.step_count))
    residual[problem.node, problem.step] = problem.activity
    np.subtract.at(residual, problem.link_endpoints, e[:, None])
    dual_sums, norm = (
        np.maximum(residual[problem.link_endpoints].sum(axis=1), 0) / (problem.node_count * 0.003),
        np.hypot.reduce(e, 1),
    )
    assert dual_sums[norm > 0] == pytest.approx(e[norm > 0] / norm[norm > 0, None], abs=0.02)
    assert (np.linalg.norm(dual_sums[norm == 0], axis=1) <= 1.02).all()


@seeds
def test_exact_cells_match_linear_programs(seed):
    problem, b, n, truth = make_problem(seed)
    e, exact, _ = solve_dense(problem, "learned")
    assert b @ e == pytest.approx(n, rel=1e-9)
    assert e[exact] == pytest.approx(truth[exact], rel=1e-9)
    for link, step in np.argwhere(truth):
        low, high = (s * linprog(s * np.eye(len(e))[link], A_eq=b, b_eq=n[:, step]).fun for s in (1, -1))
        assert exact[link, step] == (high - low < 1e-7)


@seeds
def test_learned_is_scale_equivariant(seed):
    problem = make_problem(seed)[0]
    scaled = replace(problem, activity=problem.activity * 2.0**20)
    assert solve_dense(scaled, "learned")[0] / 2.0**20 == pytest.approx(solve_dense(problem, "learned")[0], abs=1e-6)


@pytest.mark.parametrize("factor", [1e-60, 1e12, 1e60])
def test_learned_conserves_node_sums_in_step_of_extreme_scale(factor):
    problem, b, n, _ = make_problem(4)
    factors = np.array([1, 1, factor, 1, 1])
    e = solve_dense(replace(problem, activity=problem.activity * factors[problem.step]), "learned")[0]
    assert b @ e / factors == pytest.approx(n, rel=1e-6)


@seeds
@pytest.mark.parametrize("method", RECOVERY_METHODS)
def test_diagnostics_match_dense_formulas_on_noisy_data(seed, method):
    problem, b, n, _ = make_problem(seed, noisy=True)
    e, _, diagnostics = solve_dense(replace(problem, totals=np.arange(problem.link_count) * 1.0), method)
    columns, candidates = diagnostics.compute_step_columns(), (b.T @ (n > 0) == 2).T
    assert columns["residual"] == pytest.approx(np.linalg.norm(n - b @ e, axis=0), abs=1e-9)
    assert list(columns["unique"]) == [not c.any() or np.linalg.matrix_rank(b[:, c]) == c.sum() for c in candidates]
    unplaced = np.maximum(n - b @ e, 0)[n > 0].sum()
    assert diagnostics.compute_summary()["unplaced_activity"] == pytest.approx(unplaced, abs=1e-3)
    assert diagnostics.compute_link_columns()["baseline"] == pytest.approx((n @ n.T)[problem.source, problem.target])


@pytest.mark.parametrize("method", RECOVERY_METHODS)
def test_method_finds_unique_solution_of_long_path(method):
    truth, node = np.random.default_rng(0).integers(1, 9, 400).astype(float), np.arange(401, dtype=np.int32)
    activity = np.append(truth, 0) + np.append(0, truth)
    problem = Problem(401, node[:-1], node[1:], np.zeros(1), 0 * node, node, activity)
    assert solve_dense(problem, method)[0][:, 0] == pytest.approx(truth, abs=1e-4)
