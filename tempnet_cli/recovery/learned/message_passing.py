"""The aggregation operations of the corrector, on NumPy arrays."""

from collections.abc import Callable

import numpy as np

from tempnet_cli.core.array_types import Array, Codes
from tempnet_cli.jit.decorators import compile_kernel
from tempnet_cli.recovery.constraints.proportional_fitting import fit_proportionally
from tempnet_cli.recovery.constraints.support import Support, split_by_step
from tempnet_cli.recovery.learned.belief_propagation import MAX_COUNT
from tempnet_cli.recovery.learned.inference import Posterior
from tempnet_cli.recovery.learned.time_index import TimeIndex
from tempnet_cli.recovery.problem import Problem
from tempnet_cli.runtime.workspace import Workspace

# For each column of a message, the gap in steps that halves it.
DECAY_SCALES = np.tile(np.array([1, 1, 3, 3, 12, 12, np.inf, np.inf], np.float32), 2)
FITTING_ITERATION_COUNT = 3
_ROWS_PER_BLOCK = 4096


def to_float32(counts: Array) -> Array:
    """Clip `counts` to `MAX_COUNT`, so that single precision cannot overflow."""
    return np.minimum(counts, MAX_COUNT).astype(np.float32)


class MessagePassing:
    """The operations that differ between arrays and tensors."""

    log, exp, concatenate = np.log, np.exp, staticmethod(np.hstack)

    def __init__(self, problem: Problem, support: Support, posterior: Posterior, workspace: Workspace) -> None:
        self.endpoints, self.entry_count = support.endpoints, len(support.activity)
        self.constraints, self.total = posterior.constraints, posterior.total
        self.links = posterior.prior.links
        self.nodes = TimeIndex.from_owners(support.entry_node, problem.node_count, problem.times[support.entry_step])
        self._chunks, self._workspace = split_by_step(support.step), workspace

    def apply_relu(self, values: Array) -> Array:
        return np.maximum(values, 0, out=values)

    def take(self, rows: Array, index: Codes) -> Array:
        return rows.take(index, axis=0)

    def compute_mean(self, rows: Array) -> Array:
        return np.asarray(rows.mean(axis=0, dtype=np.float64), np.float32)

    def map_rows(self, function: Callable[..., Array], *columns: Array, out: Array | None = None) -> Array:
        """Apply `function` to blocks of rows, so that its temporary arrays stay in the CPU cache."""
        if out is None:
            first = function(*(column[:1] for column in columns))
            out = np.empty((len(columns[0]), *first.shape[1:]), first.dtype)

        def fill_block(start: int) -> None:
            rows = slice(start, start + _ROWS_PER_BLOCK)
            out[rows] = function(*(column[rows] for column in columns))

        self._workspace.run_local(fill_block, range(0, len(out), _ROWS_PER_BLOCK))
        return out

    def sum_to_entries(self, messages: Array) -> Array:
        """Sum the messages of each entry's cells."""
        out = np.zeros((self.entry_count, messages.shape[1]), np.float32)
        self._workspace.run_local(lambda chunk: _add_to_endpoints(*chunk, self.endpoints, messages, out), self._chunks)
        return out

    def sum_other_steps(self, time_index: TimeIndex, messages: Array) -> Array:
        """Replace each message by the sum over its owner's other steps, decayed by 1 / (1 + gap / scale) per gap."""
        self._workspace.run_local(
            lambda chunk: _sum_with_time_decay(*chunk, time_index, DECAY_SCALES, messages), time_index.split_owners()
        )
        return messages

    def fit_to_totals(self, weight: Array, total_factor: Array | None) -> Array:
        """Fit `weight` proportionally to the totals, of which the entries' are first multiplied by `total_factor`."""
        result, total = weight.astype(np.float64), self.total.copy()
        if total_factor is not None:
            total[: self.entry_count] *= total_factor
        fit_proportionally(self.constraints, total, result, FITTING_ITERATION_COUNT)
        return to_float32(result)


@compile_kernel
def _add_to_endpoints(first: int, stop: int, endpoints: Codes, messages: Array, out: Array) -> None:
    for cell in range(first, stop):
        for side in range(2):
            entry = endpoints[cell, side]
            for column in range(messages.shape[1]):
                out[entry, column] += messages[cell, column]


@compile_kernel
def _sum_with_time_decay(first: int, stop: int, time_index: TimeIndex, decay_scales: Array, messages: Array) -> None:
    offsets, rows, times = time_index
    max_row_count, one = 0, np.float32(1)
    for owner in range(first, stop):
        max_row_count = max(max_row_count, offsets[owner + 1] - offsets[owner])
    # For each row of one owner: its message, the decay over the gap before it, and the sum of earlier rows.
    scratch = np.zeros((3, max_row_count + 1, len(decay_scales)), np.float32)
    owner_messages, decay, earlier = scratch[0], scratch[1], scratch[2]
    later, rate = np.empty(len(decay_scales), np.float32), one / decay_scales
    for owner in range(first, stop):
        start, row_count = offsets[owner], offsets[owner + 1] - offsets[owner]
        for index in range(row_count):
            row = rows[start + index]
            for column in range(len(decay_scales)):
                owner_messages[index, column] = messages[row, column]
        for index in range(1, row_count):
            gap = np.float32(times[start + index] - times[start + index - 1])
            for column in range(len(decay_scales)):
                decay[index, column] = one / (one + gap * rate[column])
                previous = earlier[index - 1, column] + owner_messages[index - 1, column]
                earlier[index, column] = previous * decay[index, column]
        for column in range(len(decay_scales)):
            later[column] = 0
        for index in range(row_count - 1, -1, -1):
            row = rows[start + index]
            for column in range(len(decay_scales)):
                messages[row, column] = earlier[index, column] + later[column]
                later[column] = (later[column] + owner_messages[index, column]) * decay[index, column]
