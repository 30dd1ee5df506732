"""Train correctors of `learned` on simulated systems. Usage: [STEP_COUNT KIND...]

A kind is exact, directed, noisy or binary. Training continues from its weights file; without one, from that of `exact`;
without either, from scratch.
"""

import sys
from collections import deque

import numpy as np
import torch
from tqdm import trange

from calibration.training_data import simulate_example
from tempnet_cli import Workspace
from tempnet_cli.recovery.learned import corrector
from tempnet_cli.recovery.learned.features import compute_features
from tempnet_cli.recovery.learned.hyperparameters import Hyperparameters
from tempnet_cli.recovery.learned.message_passing import DECAY_SCALES, FITTING_ITERATION_COUNT, MessagePassing
from tempnet_cli.recovery.learned.solver import infer_posterior

STATE_SIZE, MESSAGE_SIZE, OUTPUT_SIZE = 24, len(DECAY_SCALES), 4
LEARNING_RATE, WEIGHT_DECAY = 2e-3, 0.02
# Every few steps, a new example replaces the oldest in the pool.
POOL_SIZE, STEPS_PER_EXAMPLE = 1000, 9


class InlineWorkspace(Workspace):
    """Runs tasks on the calling thread: they are too small to be worth a thread switch."""

    def map_local(self, task, items):
        return map(task, items)


class LinearMap(torch.autograd.Function):
    """A linear map on arrays, given with its transpose."""

    @staticmethod
    def forward(context, values, apply, transpose):
        context.transpose = transpose
        return torch.from_numpy(apply(values.detach().contiguous().numpy()))

    @staticmethod
    def backward(context, gradient):
        return torch.from_numpy(context.transpose(gradient.contiguous().numpy())), None, None


class TensorMessagePassing(MessagePassing):
    log, exp, concatenate, apply_relu = torch.log, torch.exp, torch.hstack, torch.relu_

    def take(self, rows, index):
        return rows.index_select(0, torch.from_numpy(index).long())

    def compute_mean(self, rows):
        return rows.mean(0)

    def map_rows(self, function, *columns, out=None):
        return function(*columns)

    def sum_to_entries(self, messages):
        def gather_from_entries(rows):
            return rows.take(self.endpoints[:, 0], axis=0) + rows.take(self.endpoints[:, 1], axis=0)

        return LinearMap.apply(messages, super().sum_to_entries, gather_from_entries)

    def sum_other_steps(self, time_index, messages):
        def sum_with_decay(rows):
            return MessagePassing.sum_other_steps(self, time_index, rows.copy())

        return LinearMap.apply(messages, sum_with_decay, sum_with_decay)

    def fit_to_totals(self, weight, total_factor):
        constraints = torch.from_numpy(self.constraints.T.astype(np.int64, order="C"))
        total = torch.from_numpy(self.total).float()
        if total_factor is not None:
            total = torch.cat([total[: self.entry_count] * total_factor, total[self.entry_count :]])
        for _ in range(FITTING_ITERATION_COUNT):
            sums = torch.full_like(total, 1e-9).index_add(0, constraints.ravel(), weight.repeat(len(constraints)))
            log_factors = (total / sums).log().index_select(0, constraints.ravel()).view(constraints.shape)
            weight = weight * log_factors.mean(0).exp()
        return weight


class BatchedMuon:
    """Muon (Jordan et al. 2024) with the matrices padded into one batch, which saves most of a step's time."""

    def __init__(self, matrices):
        self._matrices = matrices
        self._momentum = torch.zeros(len(matrices), max(len(matrix) for matrix in matrices), STATE_SIZE)

    @torch.no_grad()
    def apply_step(self, learning_rate):
        gradient = torch.zeros_like(self._momentum)
        for padded, matrix in zip(gradient, self._matrices, strict=True):
            padded[: matrix.shape[0], : matrix.shape[1]] = matrix.grad
        update = gradient.lerp(self._momentum.lerp_(gradient, 0.05), 0.95)
        update /= update.norm(dim=(1, 2), keepdim=True) + 1e-9
        for _ in range(5):  # Newton–Schulz orthogonalization.
            gram = update.mT @ update
            update = 3.4445 * update + update @ (2.0315 * gram @ gram - 4.775 * gram)
        for padded, matrix in zip(update, self._matrices, strict=True):
            matrix -= learning_rate * (padded[: matrix.shape[0], : matrix.shape[1]] + WEIGHT_DECAY * matrix)


def initialize_weights(kind, cell_feature_count, entry_feature_count):
    state, message, square = STATE_SIZE, MESSAGE_SIZE, (STATE_SIZE, STATE_SIZE)
    shapes = {"cell": (cell_feature_count, state), "entry": (entry_feature_count, state), "hidden": square}
    shapes |= dict.fromkeys(["cell_bias", "entry_bias", "hidden_bias", "hidden_estimate"], state)
    shapes |= {"output": (state, OUTPUT_SIZE), "output_bias": OUTPUT_SIZE}
    layer = dict.fromkeys(["entry_bias", "cell_bias", "estimate", "factor"], state)
    layer |= dict.fromkeys(["plain_bias", "weighted_bias"], message // 2) | {"entry_message": (state, message)}
    layer |= dict.fromkeys(["plain", "weighted"], (state, message // 2))
    layer |= dict.fromkeys(["cell_to_entry", "node_other_steps", "link_other_steps"], (message, state))
    layer |= dict.fromkeys(["global", "entry_self", "entry_to_cell", "cell_self", "cell_out"], square)
    layer |= {"total_factor": state} if kind in ("noisy", "binary") else {}
    shapes |= {f"{index}{name}": shape for index in range(corrector.LAYER_COUNT) for name, shape in layer.items()}
    weights = {name: torch.zeros(shape) for name, shape in shapes.items()}
    for name, value in weights.items():
        if value.ndim == 2:
            value.normal_(0, (0.3 if name[0].isdigit() else 1) * len(value) ** -0.5)
    for saved in ("exact", kind):
        if corrector.get_weights_path(saved).exists():
            weights |= {name: torch.from_numpy(value) for name, value in corrector.load_weights(saved).items()}
    return {name: value.requires_grad_() for name, value in weights.items()}


def prepare_inputs(generator, kind, workspace):
    example, model = simulate_example(generator, kind, workspace)
    posterior = infer_posterior(model, Hyperparameters(), workspace)
    inputs = model.problem, model.support, posterior, workspace
    arrays = *compute_features(*inputs), posterior.mean, example.get_truth(model.support) / model.units.event_size
    return TensorMessagePassing(*inputs), *(torch.from_numpy(array).float() for array in arrays)


def compute_loss(prediction, truth):
    """A sum of proper scoring rules, so that each output is best at the value that it stands for."""
    mean, probability = prediction.mean, prediction.probability.clamp(1e-6, 1 - 1e-6)
    is_nonzero, square_sum = (truth > 0).float(), (truth**2).sum() + 1
    # Squared error, as in Pearson r, and Poisson deviance, which weights the small cells.
    loss = ((mean - truth) ** 2).sum() / square_sum + compute_deviance(mean, truth) / (truth.sum() + 1)
    log_loss = torch.nn.functional.binary_cross_entropy(probability, is_nonzero, reduction="sum")
    # Where 0 holds over 5%, the interval starts there, and its whole 10% is the upper tail.
    upper_level = torch.where(probability.detach() > 0.95, 0.95, 0.9)
    pinball = compute_pinball(prediction.lower, truth, 0.05) + compute_pinball(prediction.upper, truth, upper_level)
    variance_loss = compute_deviance(prediction.variance, (mean.detach() - truth) ** 2) / square_sum
    return loss + (0.3 * log_loss + 0.5 * pinball) / (is_nonzero.sum() + 1) + 0.1 * variance_loss


def compute_deviance(mean, observed):
    return (mean - observed * (mean + 1e-3).log()).sum()


def compute_pinball(quantile, truth, level):
    error = truth.log1p() - quantile.log1p()
    return torch.maximum(level * error, (level - 1) * error).sum()


def train_corrector(kind, step_count, workspace, seed=0):
    generator = np.random.default_rng(seed)
    pool = deque((prepare_inputs(generator, kind, workspace) for _ in range(POOL_SIZE // 8)), POOL_SIZE)
    weights = initialize_weights(kind, pool[0][1].shape[1], pool[0][2].shape[1])
    vectors, matrices = ([value for value in weights.values() if value.ndim == rank] for rank in (1, 2))
    adam, muon = torch.optim.Adam(vectors, betas=(0.9, 0.99), fused=True), BatchedMuon(matrices)
    for step in trange(step_count, mininterval=30):
        if step % STEPS_PER_EXAMPLE == 0:
            pool.append(prepare_inputs(generator, kind, workspace))
        # Large examples are drawn less often and weighted more.
        probability = np.array([len(example[-1]) ** -0.5 for example in pool])
        passing, cells, entries, mean, truth = pool[generator.choice(len(pool), p=probability / probability.sum())]
        states = corrector.compute_initial_states(weights, passing, cells, entries)
        loss = compute_loss(corrector.predict_cells(weights, passing, *states, mean), truth)
        for value in weights.values():
            value.grad = None
        (loss * (len(truth) / 5000) ** 0.4).backward()
        torch.nn.utils.clip_grad_norm_(weights.values(), 0.5, error_if_nonfinite=True, foreach=True)
        adam.param_groups[0]["lr"] = learning_rate = LEARNING_RATE * min((step + 1) / 100, 1 - step / step_count)
        adam.step()
        muon.apply_step(learning_rate)
    return {name: value.detach().numpy() for name, value in weights.items()}


if __name__ == "__main__":
    torch.manual_seed(0)
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    step_count, *kinds = sys.argv[1:] or (5000, "exact", "directed", "noisy", "binary")
    with InlineWorkspace(threads=1) as workspace:
        for kind in kinds:
            weights = train_corrector(kind, int(step_count), workspace)
            np.savez_compressed(corrector.get_weights_path(kind), **weights)
