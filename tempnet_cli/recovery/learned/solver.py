"""The `learned` method: each cell's posterior under a prior from its link's other steps, then corrected."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from tempnet_cli.arrays.graph import compute_endpoint_minimum
from tempnet_cli.core.array_types import Array, Floats
from tempnet_cli.recovery.constraints.feasibility import (
    FeasibleCells,
    concatenate_feasible_cells,
    find_determined_cells,
    find_feasible_cells,
)
from tempnet_cli.recovery.constraints.proportional_fitting import (
    MIN_CELL_SHARE,
    fit_proportionally,
    project_onto_node_sums,
)
from tempnet_cli.recovery.constraints.support import (
    StepChunk,
    Support,
    concatenate_supports,
    split_into_step_chunks,
)
from tempnet_cli.recovery.learned.belief_propagation import MAX_CELL_POINTS
from tempnet_cli.recovery.learned.corrector import Prediction, compute_initial_states, load_weights, predict_cells
from tempnet_cli.recovery.learned.features import compute_features
from tempnet_cli.recovery.learned.hyperparameters import Hyperparameters
from tempnet_cli.recovery.learned.inference import (
    Posterior,
    infer_binary_posterior,
    infer_exact_posterior,
    infer_noisy_posterior,
)
from tempnet_cli.recovery.learned.message_passing import MessagePassing, to_float32
from tempnet_cli.recovery.learned.noise import compute_max_counts
from tempnet_cli.recovery.learned.uncertainty import add_uncertainty, estimate_pearson
from tempnet_cli.recovery.memory import require_candidate_memory
from tempnet_cli.recovery.observation import (
    Units,
    drop_probable_zeros,
    estimate_laplace_scale,
    find_contradiction,
    find_noisy_units,
    find_undetectable_fault,
    find_units,
)
from tempnet_cli.recovery.problem import Details, EdgeActivity, Problem, Solution
from tempnet_cli.runtime.workspace import Workspace

# The peak memory of a cell, corrector included, and of each point of its grid of values.
BYTES_PER_CELL, BYTES_PER_POINT = {"exact": 330, "binary": 330, "noisy": 450}, 16
# Directed estimates shrink by this share toward plain proportional fitting, which is hard to beat on small networks.
DIRECTED_IPF_SHARE = 0.25


class Model(NamedTuple):
    """A problem's cells under its observation model. `feasible` has one item per chunk, if that model is exact."""

    problem: Problem
    observation: str
    inexact_reason: str | None
    units: Units
    support: Support
    feasible: list[FeasibleCells]


def estimate_edge_activity(problem: Problem, workspace: Workspace, observation: str = "auto") -> Solution:
    model = build_model(problem, observation, workspace)
    details: Details = {
        "observation": model.observation,
        "inexact_reason": model.inexact_reason,
        "event_size": model.units.event_size,
    }
    if not len(model.support.link):
        return Solution([], details | {"expected_pearson": None}, model.problem)
    posterior = infer_posterior(model, Hyperparameters(), workspace)
    prediction = correct_posterior(model, posterior, workspace)
    details |= posterior.details
    del posterior
    support, event_size = model.support, model.units.event_size
    if model.observation == "exact":
        weight, exact = _impose_node_sums(model, event_size * prediction.mean, workspace)
    else:
        mean = prediction.probability if model.observation == "binary" else prediction.mean
        weight = np.where(mean < MIN_CELL_SHARE, 0, event_size * mean.astype(np.float64))
        exact = np.zeros(len(weight), np.bool_)
    variance = np.where(exact, 0, prediction.variance.astype(np.float64))
    node_sum = 2 * float(weight.sum())
    placed_share = node_sum / max(float(problem.activity.sum()), node_sum, 1e-300)
    details["expected_pearson"] = estimate_pearson(weight / event_size, variance, problem, placed_share)
    if model.observation == "noisy":
        max_weight = np.full(len(weight), np.inf)
    else:
        max_weight = compute_endpoint_minimum(support.endpoints, support.activity)
    cells = EdgeActivity(support.link, support.step, weight, exact)
    return Solution([add_uncertainty(cells, prediction, max_weight, model.units)], details, model.problem)


def build_model(problem: Problem, observation: str, workspace: Workspace) -> Model:
    """Resolve `observation`, and find the cells that can be non-zero. "auto" is exact unless the data contradict it."""
    laplace_scale = estimate_laplace_scale(problem.activity)
    inexact_reason = "some activity is negative" if laplace_scale else None
    if observation in ("auto", "exact") and not laplace_scale:
        units = find_units(problem.activity)
        chunks = _split_within_memory_limit(problem, "exact", problem.activity / units.event_size, workspace)
        parts = list(workspace.map(find_feasible_cells, chunks, "candidates"))
        feasible = concatenate_feasible_cells(parts)
        inexact_reason = find_contradiction(problem, feasible)
        if observation == "exact" or not inexact_reason:
            if observation == "auto" and (fault := find_undetectable_fault(problem, parts, units)):
                inexact_reason = f"{fault}; select the observation model 'exact' to rule that out"
            return Model(problem, "exact", inexact_reason, units, feasible.support, parts)
        del parts, feasible
    if observation == "binary" or (observation == "auto" and (problem.activity == 1).all()):
        observation, units = "binary", Units(1.0, True)
        problem = replace(problem, activity=np.ones(len(problem.activity)))
        max_count = problem.activity
    else:
        problem = drop_probable_zeros(problem, laplace_scale)
        observation, units = "noisy", find_noisy_units(problem.activity, laplace_scale)
        max_count = compute_max_counts(problem.activity / units.event_size, laplace_scale / units.event_size)
    chunks = _split_within_memory_limit(problem, observation, max_count, workspace)
    support = concatenate_supports(list(workspace.map(StepChunk.find_candidates, chunks, "candidates")))
    return Model(problem, observation, inexact_reason, units, support, [])


def infer_posterior(model: Model, hyperparameters: Hyperparameters, workspace: Workspace) -> Posterior:
    if model.observation == "binary":
        return infer_binary_posterior(model.problem, model.support, hyperparameters, workspace)
    if model.observation == "noisy":
        return infer_noisy_posterior(model.problem, model.support, model.units, hyperparameters, workspace)
    is_consistent = np.concatenate([part.is_consistent for part in model.feasible])
    return infer_exact_posterior(model.problem, model.support, is_consistent, model.units, hyperparameters, workspace)


def correct_posterior(model: Model, posterior: Posterior, workspace: Workspace) -> Prediction:
    """Apply the corrector that was trained for this kind of model. Amounts are in events."""
    exact_kind = "directed" if model.problem.is_directed else "exact"
    # On noisy input, the corrector of exact counts makes other errors, so the average of the two means is better.
    kinds = {"exact": [exact_kind], "noisy": ["noisy", exact_kind], "binary": ["binary"]}[model.observation]
    inputs, weights = (model.problem, model.support, posterior, workspace), list(map(load_weights, kinds))
    passing, features = MessagePassing(*inputs), compute_features(*inputs)
    states = [compute_initial_states(member, passing, *features) for member in weights]
    del features
    predictions = [predict_cells(member, passing, *states.pop(0), to_float32(posterior.mean)) for member in weights]
    mean: Floats = np.stack([member.mean for member in predictions]).sum(axis=0, dtype=np.float64) / len(kinds)
    if kinds == ["directed"]:
        totals, link = model.problem.totals, model.support.link
        baseline = np.ones(len(link)) if totals is None else totals[link]
        fit_proportionally(model.support.endpoints, posterior.observed, baseline)
        mean += DIRECTED_IPF_SHARE * (baseline - mean)
    if model.observation == "exact" and model.problem.totals is not None:
        fit_proportionally(posterior.constraints, posterior.total, mean)
    return predictions[0]._replace(mean=mean)


def _split_within_memory_limit(
    problem: Problem, observation: str, max_count: Floats, workspace: Workspace
) -> list[StepChunk]:
    # A cell's grid is as long as the shorter of its two entries' grids.
    cell_bytes = BYTES_PER_CELL[observation] + BYTES_PER_POINT * np.minimum(max_count, MAX_CELL_POINTS)
    require_candidate_memory(problem, cell_bytes, workspace, "learned")
    return split_into_step_chunks(problem)


def _impose_node_sums(model: Model, mean: Floats, workspace: Workspace) -> tuple[Array, Array]:
    """Return weights with the observed node sums, and the mask of the cells that the data determine."""

    def project_chunk(item: tuple[FeasibleCells, Floats]) -> tuple[Array, Array]:
        part, weight = item
        is_determined = find_determined_cells(part)
        weight = project_onto_node_sums(part.support, weight, model.units.event_size)
        return np.where(is_determined, part.weight, weight), is_determined & (model.inexact_reason is None)

    means = np.split(mean, np.cumsum([len(part.weight) for part in model.feasible])[:-1])
    weights, masks = zip(*workspace.map_local(project_chunk, zip(model.feasible, means, strict=True)), strict=True)
    return np.concatenate(weights), np.concatenate(masks)
