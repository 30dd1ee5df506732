"""Recovery problems whose answer is known, and the imperfections of real releases."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from tempnet_cli.arrays.pairs import encode_pairs
from tempnet_cli.arrays.sorted_arrays import look_up_values
from tempnet_cli.recovery.problem import Problem


class Example(NamedTuple):
    """`true_weight` is the value of each non-zero cell in `true_keys`. Links that `problem` lacks are numbered last."""

    problem: Problem
    true_keys: np.ndarray
    true_weight: np.ndarray
    true_link_count: int

    def get_truth(self, cells):
        return look_up_values(self.true_keys, self.true_weight, encode_pairs(cells.step, cells.link))

    def compute_pearson(self, cells, weight):
        """Correlate the `weight` of `cells` with the truth, over all true links and all steps."""
        size, truth = self.true_link_count * self.problem.step_count, self.true_weight
        covariance = weight @ self.get_truth(cells) - weight.sum() * truth.sum() / size
        return covariance / np.sqrt(np.prod([x @ x - x.sum() ** 2 / size for x in (weight, truth)]))


def build_example(source, target, step, *, totals=False, directed=False):
    """Count events, whose nodes and steps are numbered from 0."""
    node_count = int(max(source.max(), target.max())) + 1
    if directed:
        target, node_count = target + node_count, 2 * node_count
    pairs, link = np.unique(np.minimum(source, target) * node_count + np.maximum(source, target), return_inverse=True)
    entries, activity = np.unique(np.append(step * node_count + source, step * node_count + target), return_counts=True)
    problem = Problem(
        node_count, *np.array(np.divmod(pairs, node_count), np.int32), np.arange(step.max() + 1.0),
        *np.array(np.divmod(entries, node_count), np.int32),
        activity.astype(float), np.bincount(link).astype(float) if totals else None, directed,
    )  # fmt: skip
    keys, counts = np.unique(encode_pairs(step, link), return_counts=True)
    return Example(problem, keys, counts.astype(float), len(pairs))


def add_relative_noise(example, generator, sd, *, rounded=False):
    activity = example.problem.activity * generator.lognormal(-(sd**2) / 2, sd, len(example.problem.activity))
    return _replace_activity(example, np.rint(activity) if rounded else activity)


def add_laplace_noise(example, generator, scale, *, rounded=False, on_zeros=True):
    matrix = _to_matrix(example.problem)
    matrix += generator.laplace(0, scale, matrix.shape) * (on_zeros | (matrix > 0))
    return _replace_matrix(example, np.rint(matrix) if rounded else matrix)


def add_background(example, generator, share):
    """Add `share` as much activity again that belongs to no link, in proportion to the node and step totals."""
    matrix = _to_matrix(example.problem)
    rate = np.outer(*(matrix.clip(0).sum(axis) for axis in (1, 0))) / matrix.clip(0).sum()
    return _replace_matrix(example, matrix + generator.poisson(share * rate))


def remove_links(example, generator, share):
    """Remove a `share` of the links from the network. Their events stay in the activity and in the truth."""
    problem = example.problem
    is_kept = generator.random(problem.link_count) >= share
    new_link = np.argsort(np.argsort(~is_kept, kind="stable"))
    keys = encode_pairs(example.true_keys >> 32, new_link[example.true_keys & 0xFFFFFFFF])
    totals = None if problem.totals is None else problem.totals[is_kept]
    problem = replace(problem, source=problem.source[is_kept], target=problem.target[is_kept], totals=totals)
    return Example(problem, np.sort(keys), example.true_weight[np.argsort(keys)], example.true_link_count)


def make_binary(example):
    """Reduce both the activity and the truth to on/off."""
    example = _replace_activity(example, np.ones(len(example.problem.activity)))
    return example._replace(true_weight=np.ones(len(example.true_weight)))


def _to_matrix(problem):
    matrix = np.zeros((problem.step_count, problem.node_count))
    matrix[problem.step, problem.node] = problem.activity
    return matrix


def _replace_matrix(example, matrix):
    step, node = np.array(np.nonzero(matrix), np.int32)
    return example._replace(problem=replace(example.problem, step=step, node=node, activity=matrix[step, node]))


def _replace_activity(example, activity):
    return example._replace(problem=replace(example.problem, activity=activity).select_entries(activity != 0))


def randomize_weights(example, generator):
    """Multiply each true cell by a random real factor, and sum the activity anew."""
    weight = example.true_weight * generator.lognormal(0, 0.5, len(example.true_weight))
    matrix = np.zeros((example.problem.step_count, example.problem.node_count))
    for nodes in example.problem.link_endpoints[example.true_keys & 0xFFFFFFFF].T:
        np.add.at(matrix, (example.true_keys >> 32, nodes), weight)
    return _replace_matrix(example._replace(true_weight=weight), matrix)
