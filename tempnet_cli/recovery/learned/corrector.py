"""A small graph neural network that corrects the posteriors. `calibration/train.py` makes its weights.

Cells and entries each have a state. In each layer a cell sends a message to its two entries and to its link's other
steps, and an entry to its node's other steps. The cell's estimate is then multiplied by a bounded factor, and fitted
to the totals. Unless observations are exact, the entries' totals get such a factor too. An output layer predicts each
cell's uncertainty. Training runs this same code on tensors, with a `MessagePassing` of its own.
"""

from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from tempnet_cli.core.array_types import Codes
from tempnet_cli.recovery.learned.message_passing import MessagePassing

LAYER_COUNT = 4
# Bounds on logarithms: of the factor that a layer applies, and of an output's ratio to the mean.
MAX_LOG_FACTOR, MAX_LOG_RATIO = 2.5, 20.0
# An array, or in training a tensor.
Rows = Any
Weights = Mapping[str, Rows]


class Prediction(NamedTuple):
    """For each cell, in events. `probability` is that of a non-zero value; `lower` and `upper` are quantiles."""

    mean: Rows
    probability: Rows
    lower: Rows
    upper: Rows
    variance: Rows


def get_weights_path(kind: str) -> Path:
    """`kind` is an observation model, or "directed" for exact observations of a directed network."""
    return Path(__file__).with_name(f"corrector_{kind}.npz")


def load_weights(kind: str) -> Weights:
    with np.load(get_weights_path(kind)) as file:
        return dict(file)


def compute_initial_states(weights: Weights, passing: MessagePassing, cells: Rows, entries: Rows) -> tuple[Rows, Rows]:
    """Embed the features of cells and entries as their initial states."""
    cells = passing.map_rows(lambda rows: passing.apply_relu(rows @ weights["cell"] + weights["cell_bias"]), cells)
    return cells, entries @ weights["entry"] + weights["entry_bias"]


def predict_cells(weights: Weights, passing: MessagePassing, cells: Rows, entries: Rows, mean: Rows) -> Prediction:
    """Correct the posterior `mean`. The initial states `cells` and `entries` are overwritten."""
    estimate, messages, total_factor = mean + 0.003, None, None  # A zero could not be corrected by a factor.
    for index in range(LAYER_COUNT):
        layer = {name[1:]: value for name, value in weights.items() if name[0] == str(index)}
        messages = passing.map_rows(partial(_compute_cell_messages, layer, passing), cells, estimate, out=messages)
        other_steps = passing.sum_other_steps(passing.nodes, passing.apply_relu(entries @ layer["entry_message"]))
        update = partial(
            _update_entries, layer, passing, passing.compute_mean(entries) @ layer["global"] + layer["entry_bias"]
        )
        entries = passing.map_rows(update, entries, passing.sum_to_entries(messages), other_steps, out=entries)
        other_steps = passing.sum_other_steps(passing.links, messages)
        update = partial(_update_cells, layer, passing, entries @ layer["entry_to_cell"] + layer["cell_bias"])
        cells = passing.map_rows(update, cells, passing.endpoints, other_steps, estimate, out=cells)
        factor = _to_factor(passing, cells @ layer["factor"], MAX_LOG_FACTOR)
        if "total_factor" in layer:
            total_factor = _to_factor(passing, entries @ layer["total_factor"], 2 * MAX_LOG_FACTOR)
        estimate = passing.fit_to_totals(estimate * factor, total_factor)
    ratio = passing.map_rows(partial(_compute_output_ratios, weights, passing), cells, estimate)
    odds = estimate * ratio[:, 0]
    lower, upper = estimate * ratio[:, 1] / (1 + ratio[:, 1]), estimate + ratio[:, 2] * estimate**0.5
    return Prediction(estimate, odds / (1 + odds), lower, upper, estimate * ratio[:, 3])


def _compute_cell_messages(weights: Weights, passing: MessagePassing, cells: Rows, estimate: Rows) -> Rows:
    """Half of the columns are weighted by the cell's estimate."""
    plain, weighted = (
        passing.apply_relu(cells @ weights[name] + weights[f"{name}_bias"]) for name in ("plain", "weighted")
    )
    return passing.concatenate([plain, weighted * estimate[:, None]])


def _update_entries(
    weights: Weights, passing: MessagePassing, global_term: Rows, entries: Rows, cell_messages: Rows, other_steps: Rows
) -> Rows:
    inputs = _apply_log(passing, cell_messages) @ weights["cell_to_entry"]
    inputs += _apply_log(passing, other_steps) @ weights["node_other_steps"]
    return entries + passing.apply_relu(inputs + entries @ weights["entry_self"] + global_term)


def _update_cells(
    weights: Weights, passing: MessagePassing, entries: Rows, cells: Rows, endpoints: Codes, other_steps: Rows,
    estimate: Rows,
) -> Rows:  # fmt: skip
    inputs = cells @ weights["cell_self"] + _apply_log(passing, other_steps) @ weights["link_other_steps"]
    inputs += _apply_log(passing, estimate)[:, None] * weights["estimate"]
    first, second = (passing.apply_relu(inputs + passing.take(entries, endpoints[:, side])) for side in (0, 1))
    return cells + (first + second) @ weights["cell_out"]


def _compute_output_ratios(weights: Weights, passing: MessagePassing, cells: Rows, estimate: Rows) -> Rows:
    inputs = cells @ weights["hidden"] + _apply_log(passing, estimate)[:, None] * weights["hidden_estimate"]
    outputs = passing.apply_relu(inputs + weights["hidden_bias"]) @ weights["output"] + weights["output_bias"]
    return _to_factor(passing, outputs, MAX_LOG_RATIO)


def _to_factor(passing: MessagePassing, values: Rows, max_log: float) -> Rows:
    """Apply a softsign, then the exponential."""
    return passing.exp(max_log * values / (max_log + abs(values)))


def _apply_log(passing: MessagePassing, values: Rows) -> Rows:
    return passing.log(values + 0.1)
