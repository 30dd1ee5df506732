"""The correlation across steps between the activities of each link's two nodes (Vardi 1996).

A link's events add to both of its nodes at once, so their covariance grows with the link's rate. Cycles that many
nodes share add covariance too. Those are the leading principal components of the sparse node × step matrix. Clipping
their variances approximates the partial correlation, without a node × node matrix.
"""

import numpy as np

from tempnet_cli.arrays.sorted_arrays import sum_by_index
from tempnet_cli.core.array_types import Array, Floats
from tempnet_cli.jit.decorators import compile_kernel
from tempnet_cli.recovery.constraints.support import Support
from tempnet_cli.recovery.problem import Problem

COMPONENT_COUNT, POWER_ITERATION_COUNT = 10, 4


def compute_link_correlations(problem: Problem, support: Support, count: Floats) -> tuple[Floats, Floats]:
    """Return each link's correlation of the entries' `count`: without the first component, and also clipped."""
    node, step = support.entry_node, support.entry_step
    node_total = sum_by_index(node, count, problem.node_count)
    step_total = sum_by_index(step, count, problem.step_count)
    # Poisson standardization, except that steps with few events get less weight.
    value = count / np.sqrt(node_total[node] * (step_total[step] + step_total.mean()))
    covariance = sum_by_index(support.link, value[support.endpoints].prod(axis=1), problem.link_count)
    variance = sum_by_index(node, value**2, problem.node_count)
    variance_floor = 0.05 * np.count_nonzero(step_total) / count.sum()
    loadings = _compute_loadings(problem, support, value)
    eigenvalues = (loadings**2).sum(axis=1) + 1e-12
    removed_shares = np.append(1, 1 - eigenvalues.min() / eigenvalues[1:])
    correlations = []
    for index, loading in enumerate(loadings * np.sqrt(removed_shares)[:, None]):
        covariance -= loading[problem.source] * loading[problem.target]
        variance -= loading**2
        if index in (0, COMPONENT_COUNT - 1):
            deviation = np.sqrt(np.maximum(variance, 0) + variance_floor)
            correlations.append(covariance / (deviation[problem.source] * deviation[problem.target]))
    return correlations[0], correlations[1]


def _compute_loadings(problem: Problem, support: Support, value: Floats) -> Floats:
    """Return the nodes' loadings on the leading components, one row per component, by subspace iteration."""
    node, step = support.entry_node, support.entry_step
    scores = np.random.default_rng(0).random((problem.step_count, COMPONENT_COUNT))
    for _ in range(POWER_ITERATION_COUNT + 1):
        basis = scores.T.copy()
        for index, vector in enumerate(basis):  # Gram–Schmidt, whose digits do not depend on the BLAS library.
            norm = np.sqrt((vector**2).sum())
            for earlier in basis[:index]:
                vector -= (vector * earlier).sum() * earlier
            remainder = np.sqrt((vector**2).sum())
            vector *= 1 / remainder if remainder > 1e-8 * norm else 0
        loadings, scores = np.zeros((problem.node_count, COMPONENT_COUNT)), np.zeros_like(scores)
        _multiply_sparse(node, step, value, basis.T.copy(), loadings)
        _multiply_sparse(step, node, value, loadings, scores)
    return loadings.T.copy()


@compile_kernel
def _multiply_sparse(row: Array, column: Array, value: Floats, matrix: Floats, product: Floats) -> None:
    for entry in range(len(value)):
        for component in range(COMPONENT_COUNT):
            product[row[entry], component] += value[entry] * matrix[column[entry], component]
