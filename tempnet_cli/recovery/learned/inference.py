"""Empirical Bayes: alternate between the cells' priors and their posteriors, under each observation model."""

import math
from functools import partial
from typing import NamedTuple

import numpy as np

from tempnet_cli.arrays.graph import compute_endpoint_minimum, compute_vertex_sums
from tempnet_cli.arrays.sorted_arrays import sum_by_index
from tempnet_cli.core.array_types import Array, Bools, Codes, Floats
from tempnet_cli.jit.elementary import expm1, log1p
from tempnet_cli.recovery.constraints.proportional_fitting import fit_proportionally
from tempnet_cli.recovery.constraints.support import Support, split_by_step
from tempnet_cli.recovery.learned.belief_propagation import MAX_COUNT, BeliefPropagation, Moments
from tempnet_cli.recovery.learned.hyperparameters import Hyperparameters
from tempnet_cli.recovery.learned.link_prior import LinkPrior
from tempnet_cli.recovery.learned.noise import NoiseModel
from tempnet_cli.recovery.learned.prior import set_prior
from tempnet_cli.recovery.observation import Units
from tempnet_cli.recovery.problem import Details, Problem
from tempnet_cli.runtime.workspace import Workspace

ITERATION_COUNT, NOISY_ITERATION_COUNT, BINARY_ITERATION_COUNT = 5, 8, 12
REFIT_COUNT, ITERATIONS_PER_REFIT = 5, 15
# The odds of an event that no cell carries: where counts must add up, and where they are rounded or inconsistent.
EXACT_SLACK, INEXACT_SLACK = 1e-4, 0.2


class Posterior(NamedTuple):
    """Amounts in events. `constraints[cell]` lists the cell's two entries and, if totals are known, its link.

    A cell's `mean` blends `beliefs.mean`, from belief propagation, with `fitted`, from proportional fitting.
    """

    constraints: Codes
    # For each constraint: the sum of its cells, which is an estimate unless observations are exact; and its slack.
    total: Floats
    slack: Floats
    mean: Floats
    beliefs: Moments
    fitted: Floats
    prior: LinkPrior
    # For each entry: its activity, the standard deviation of its noise, and its events with an unobserved partner.
    observed: Floats
    noise_sd: Floats
    unobserved: Floats
    details: Details


def infer_exact_posterior(
    problem: Problem, support: Support, is_consistent: Bools, units: Units, hyperparameters: Hyperparameters,
    workspace: Workspace,
) -> Posterior:  # fmt: skip
    observed = support.activity / units.event_size
    slack = np.where(is_consistent & units.is_integer, EXACT_SLACK, INEXACT_SLACK)
    constraints, total, slack = _add_link_totals(problem, support, units, observed, slack)
    fitted = _fit_with_link_means(support, constraints, total, workspace)
    counts = np.clip(np.rint(total), 1, MAX_COUNT)
    propagation = BeliefPropagation(constraints, support.entry_step, counts, slack)
    prior = LinkPrior(problem, support, counts[: len(observed)], hyperparameters)
    beliefs = _initialize_beliefs(np.minimum(fitted, propagation.max_value))
    for iteration in range(ITERATION_COUNT):
        previous_mean = beliefs.mean
        prior.update_parameters(beliefs, workspace)
        set_prior(propagation, prior.shape, prior.odds_multiplier, hyperparameters.tail, workspace)
        for _ in range(2 if iteration == 0 or problem.totals is not None else 1):
            propagation.propagate(workspace)
        beliefs = propagation.compute_moments()
        if iteration == ITERATION_COUNT - 1:  # The mean of two iterations damps their oscillation.
            beliefs = beliefs._replace(mean=(previous_mean + beliefs.mean) / 2)
    mean = _blend_estimates(support, beliefs.mean, fitted, hyperparameters)
    if problem.totals is not None:
        fit_proportionally(constraints, total, mean)
    zeros = np.zeros(len(observed))
    return Posterior(constraints, total, slack, mean, beliefs, fitted, prior, observed, zeros, zeros, {})


def infer_noisy_posterior(
    problem: Problem, support: Support, units: Units, hyperparameters: Hyperparameters, workspace: Workspace
) -> Posterior:
    """Each entry gets one more cell, for its unobserved partner, whose other constraints are never imposed."""
    observed, cell_count = support.activity / units.event_size, len(support.link)
    entry_count, positive = len(observed), np.maximum(observed, 0.3)
    is_continuous = units.event_size == 1 and not units.is_integer
    noise = NoiseModel(support, observed, units.laplace_scale / units.event_size, is_continuous)
    constraints, total, slack = _add_link_totals(problem, support, units, positive, np.full(entry_count, INEXACT_SLACK))
    partner_constraints = np.full((entry_count, constraints.shape[1]), len(total), np.int32)
    partner_constraints[:, 0] = np.arange(entry_count)
    counts = np.concatenate([noise.max_count, np.clip(np.rint(total[entry_count:]), 1, MAX_COUNT), [MAX_COUNT]])
    propagation = BeliefPropagation(
        np.concatenate([constraints, partner_constraints]), support.entry_step, counts,
        np.append(np.zeros(entry_count), slack[entry_count:]), has_likelihood=True,
    )  # fmt: skip
    prior = LinkPrior(problem, support, positive, hyperparameters)
    fitted = _fit_with_link_means(support, constraints, total, workspace)
    beliefs = _initialize_beliefs(np.minimum(fitted, propagation.max_value[:cell_count]))
    for iteration in range(NOISY_ITERATION_COUNT):
        prior.update_parameters(beliefs, workspace)
        partner_shape = hyperparameters.unobserved * prior.shape_per_event * noise.compute_unobserved_means()
        shape = np.append(prior.shape, partner_shape.astype(np.float32))
        multiplier = np.append(prior.odds_multiplier, np.ones(entry_count, np.float32))
        set_prior(propagation, shape, multiplier, hyperparameters.tail, workspace)
        log_decay = -math.log1p(prior.shape_per_event) / 2  # Each of a cell's two entries applies half.
        if iteration:
            noise.update_parameters(propagation, log_decay)
        noise.set_likelihood(propagation, log_decay)
        for _ in range(2 if iteration == 0 else 1):
            propagation.propagate(workspace)
        moments = propagation.compute_moments()
        beliefs = Moments(*(values[:cell_count] for values in moments))
        noise.unobserved = moments.mean[cell_count:].astype(np.float64)
    total = np.append(support.compute_node_sums(beliefs.mean) + 1e-3, total[entry_count:])
    fitted = _fit_with_link_means(support, constraints, total, workspace)
    mean = _blend_estimates(support, beliefs.mean, fitted, hyperparameters)
    noise_sd = np.sqrt((noise.relative_sd * positive) ** 2 + noise.additive_sd**2)
    details: Details = {"relative_noise": noise.relative_sd, "additive_noise": noise.additive_sd * units.event_size}
    return Posterior(
        constraints, total, slack, mean, beliefs, fitted, prior, positive, noise_sd, noise.unobserved, details
    )


def infer_binary_posterior(
    problem: Problem, support: Support, hyperparameters: Hyperparameters, workspace: Workspace
) -> Posterior:
    """Belief propagation on cells that are 0 or 1, with the constraint "at least one cell is 1" at each entry."""
    endpoints, ones = support.endpoints, np.ones(len(support.activity))
    prior = LinkPrior(problem, support, ones, hyperparameters)
    fitted = _fit_with_link_means(support, endpoints, ones, workspace)
    beliefs, messages = _initialize_beliefs(fitted), np.ones((2, len(endpoints)))
    for _ in range(BINARY_ITERATION_COUNT):
        prior.update_parameters(beliefs, workspace)
        odds = prior.shape * prior.odds_multiplier
        # −log P(the cell is 0), without the message of the entry on each side.
        hazards = [log1p(odds * message) for message in messages[::-1]]
        entry_hazard = sum_by_index(endpoints.T.ravel(), np.concatenate(hazards), len(ones))
        for side in (0, 1):
            is_otherwise_on = -expm1(np.minimum(hazards[side] - entry_hazard[endpoints[:, side]], 0))
            messages[side] = np.sqrt(messages[side] / (0.005 + 0.995 * is_otherwise_on))
        probability = (1 - 1 / (1 + odds * messages[0] * messages[1])).astype(np.float32)
        beliefs = Moments(probability, probability, probability * (1 - probability))
    mean = beliefs.mean + np.float64(1e-9)
    total = support.compute_node_sums(mean) + 1e-3
    return Posterior(endpoints, total, INEXACT_SLACK * ones, mean, beliefs, fitted, prior, ones, 0 * ones, 0 * ones, {})


def _initialize_beliefs(mean: Array) -> Moments:
    """Return the moments of Poisson distributions."""
    mean = mean.astype(np.float32)
    return Moments(-expm1(-mean).astype(np.float32), mean, mean)


def _add_link_totals(
    problem: Problem, support: Support, units: Units, total: Floats, slack: Floats
) -> tuple[Codes, Floats, Floats]:
    """Return the cells' constraints with their totals and slacks: the entries', then the links' if they are known."""
    if problem.totals is None:
        return support.endpoints, total, slack
    return (
        np.column_stack([support.endpoints, support.link + len(total)]),
        np.append(total, problem.totals / units.event_size),
        np.append(slack, np.full(problem.link_count, np.median(slack))),
    )


def _blend_estimates(support: Support, belief_mean: Array, fitted: Floats, hyperparameters: Hyperparameters) -> Floats:
    """Belief propagation is overconfident among many candidates, where proportional fitting is most accurate."""
    entry_degree = compute_vertex_sums(support.endpoints, None, len(support.activity))
    candidate_count, crowding = compute_endpoint_minimum(support.endpoints, entry_degree), hyperparameters.crowding
    blend: Floats = (crowding * belief_mean + candidate_count * fitted) / (crowding + candidate_count) + 1e-9
    return blend


def _fit_with_link_means(support: Support, constraints: Codes, total: Floats, workspace: Workspace) -> Floats:
    """Scale the cells to the totals, each starting from its link's weight per candidate in its other steps."""
    link, weight = support.link, np.ones(len(support.link))
    if constraints.shape[1] > 2:
        fit_proportionally(constraints, total, weight)
        return weight
    chunks, candidate_count = split_by_step(support.step), sum_by_index(link, None, 0)

    def refit_chunk(link_weight: Floats | None, chunk: tuple[int, int]) -> None:
        chunk_weight, links, endpoints = weight[slice(*chunk)], link[slice(*chunk)], constraints[slice(*chunk)]
        if link_weight is not None:
            chunk_weight[:] = (np.maximum(link_weight[links] - chunk_weight, 0) + 0.5) / candidate_count[links]
        first, last = endpoints.min(), endpoints.max()
        fit_proportionally(endpoints - first, total[first : last + 1], chunk_weight, ITERATIONS_PER_REFIT)

    for iteration in range(REFIT_COUNT + 1):
        workspace.run_local(partial(refit_chunk, sum_by_index(link, weight, 0) if iteration else None), chunks)
    return weight
