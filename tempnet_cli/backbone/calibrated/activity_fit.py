"""Fit node activities in each interval, without self-pairs, by iterative proportional fitting.

The mean count of the pair (i, j) is x / (1 + x · saturation), with x = a_i b_j the product of an outgoing and an
incoming activity. A saturation of 0 gives the Poisson maximum likelihood. A positive one is the dead time of a link
divided by the length of the interval: the mean of a renewal process, and the β-model.
"""

import math

import numpy as np

from tempnet_cli.arrays.chunking import split_by_count
from tempnet_cli.backbone.calibrated.strength_classes import StrengthClasses
from tempnet_cli.core.array_types import Floats, Ints
from tempnet_cli.jit.decorators import compile_kernel
from tempnet_cli.runtime.workspace import Workspace

# The columns of a fit. Each side's activity is followed by its shortfall: observed over fitted strength, at least 1.
OUT, IN, SHORTFALL, COLUMN_COUNT = 0, 2, 1, 4
_TOLERANCE, _MAX_ITERATIONS = 1e-7, 200
# Partners are summed in geometric bins of strength, this many per factor of e.
_BINS_PER_E, _BIN_COUNT = 16, 600


def fit_activities(classes: StrengthClasses, saturation: Floats, directed: bool, workspace: Workspace) -> Floats:
    """Return a row for each class. `saturation` has a value for each interval.

    Where the maximum lies on the boundary, as when a pair has all the events that it can, the iteration stops short
    of it. The shortfall then raises the means until every node has at least its observed strength.
    """
    offsets = np.searchsorted(classes.interval, np.arange(len(saturation) + 1))
    strength = np.column_stack([classes.out_strength, classes.in_strength]).astype(np.float64)
    fit = np.empty((len(strength), COLUMN_COUNT))

    def fit_chunk(chunk: tuple[int, int]) -> None:
        first, stop = chunk
        bins, bin_index = np.zeros((_BIN_COUNT, 2)), np.empty((offsets[stop] - offsets[first], 2), np.int64)
        _fit_intervals(
            offsets[first : stop + 1],
            saturation[first:stop],
            strength,
            classes.node_count,
            directed,
            fit,
            bins,
            bin_index,
        )

    workspace.run_local(fit_chunk, split_by_count(offsets, 4 * workspace.threads))
    return fit


@compile_kernel
def _fit_intervals(
    offsets: Ints, saturations: Floats, strength: Floats, node_count: Floats, directed: bool,
    fit: Floats, bins: Floats, bin_index: Ints,
) -> None:  # fmt: skip
    for interval in range(len(saturations)):
        first, stop, saturation = offsets[interval], offsets[interval + 1], saturations[interval]
        hub = _initialize_activities(first, stop, strength, node_count, fit)
        for row in range(first, stop):
            for side in range(2):
                # The hub has bin 0 to itself, since its activity is far above that of others of its strength.
                is_binned = saturation > 0 and strength[row, side] > 0 and row != hub
                bin_index[row - first, side] = 1 + int(_BINS_PER_E * math.log(strength[row, side])) if is_binned else 0
        for iteration in range(_MAX_ITERATIONS + 1):
            error = 0.0
            # Undirected, one side is computed and the other copied, with a damped step that keeps the two equal.
            for side in range(1 + directed):
                error = max(
                    error, _measure_shortfall(first, stop, side, saturation, strength, node_count, fit, bins, bin_index)
                )
                for row in range(first, stop if iteration < _MAX_ITERATIONS else first):
                    ratio = fit[row, 2 * side + SHORTFALL]
                    fit[row, 2 * side] *= ratio if directed else ratio ** (2 / 3)
            for row in range(first, first if directed else stop):
                fit[row, IN], fit[row, IN + SHORTFALL] = fit[row, OUT], fit[row, OUT + SHORTFALL]
            if error < _TOLERANCE:
                break
        for row in range(first, stop):
            for column in (OUT + SHORTFALL, IN + SHORTFALL):
                fit[row, column] = max(fit[row, column], 1.0)


@compile_kernel
def _initialize_activities(first: int, stop: int, strength: Floats, node_count: Floats, fit: Floats) -> int:
    """Exclude the hub's self-pair, which the iteration is slow to do in a near star. Return the hub's row."""
    total, hub = 0.0, first
    for row in range(first, stop):
        total += node_count[row] * strength[row, 0]
        hub = row if strength[row, 0] + strength[row, 1] > strength[hub, 0] + strength[hub, 1] else hub
    for row in range(first, stop):
        # The summed activity of the other nodes, from the events that do not involve the hub.
        others = math.sqrt(max(total - strength[hub, 0] - strength[hub, 1], 1e-14))
        for side in range(2):
            is_hub = row == hub and node_count[hub] == 1
            fit[row, 2 * side] = strength[row, side] / (others if is_hub else others + strength[hub, 1 - side] / others)
    return hub


@compile_kernel
def _measure_shortfall(
    first: int, stop: int, side: int, saturation: float, strength: Floats, node_count: Floats,
    fit: Floats, bins: Floats, bin_index: Ints,
) -> float:  # fmt: skip
    """Store observed over fitted strength for one side of the classes [first, stop). Return the largest error."""
    own, other, error = 2 * side, 2 - 2 * side, 0.0
    last_bin = 0
    for row in range(first, stop):
        index = bin_index[row - first, 1 - side]
        bins[index, 0] += node_count[row] * fit[row, other]
        bins[index, 1] += node_count[row] * fit[row, other] ** 2
        last_bin = max(last_bin, index)
    for row in range(first, stop):
        fitted = 0.0
        for index in range(last_bin + 1):
            total, square_sum = bins[index, 0], bins[index, 1]
            if total > 0:
                partners = total - fit[row, other] * (index == bin_index[row - first, 1 - side])
                fitted += fit[row, own] * partners * total / (total + fit[row, own] * square_sum * saturation)
        ratio = strength[row, side] / fitted if fitted > 0 else 1.0
        fit[row, own + SHORTFALL], error = ratio, max(error, abs(ratio - 1))
    for index in range(last_bin + 1):
        bins[index, 0] = bins[index, 1] = 0.0
    return error
