"""Each cell's prior: a negative binomial with extra zeros and a slightly lighter tail.

    P(x) / P(0) ∝ odds_multiplier × Γ(x + shape) / (Γ(shape) Γ(x + 1 + tail))    for x ≥ 1

The geometric factor is left out: it depends only on the sum of a node's cells, so it cancels if that is known.
"""

import math

import numpy as np

from tempnet_cli.arrays.chunking import split_by_count
from tempnet_cli.core.array_types import Array, Floats, Ints
from tempnet_cli.jit.decorators import compile_kernel
from tempnet_cli.recovery.learned.belief_propagation import BeliefPropagation
from tempnet_cli.runtime.workspace import Workspace

# Odds are kept in single precision.
MAX_ODDS = 1e13


def set_prior(
    beliefs: BeliefPropagation, shape: Array, odds_multiplier: Array, tail: float, workspace: Workspace
) -> None:
    def update_chunk(cells: tuple[int, int]) -> None:
        _tabulate_prior(*cells, shape, odds_multiplier, tail, beliefs.max_value, beliefs.offsets, beliefs.prior)

    workspace.run_local(update_chunk, split_by_count(beliefs.offsets, 8))


@compile_kernel
def _tabulate_prior(
    first: int,
    stop: int,
    shape: Array,
    odds_multiplier: Array,
    tail: float,
    max_value: Floats,
    offsets: Ints,
    prior: Array,
) -> None:
    for cell in range(first, stop):
        base, last, dispersion = offsets[cell], offsets[cell + 1] - offsets[cell] - 1, np.float64(shape[cell])
        width, odds = max_value[cell] / last, odds_multiplier[cell] * dispersion
        for k in range(1, last + 1):
            if width > 1:  # A point of a coarse grid stands for `width` values.
                log_ratio = math.lgamma(k * width + dispersion) - math.lgamma(k * width + 1 + tail)
                odds = (
                    odds_multiplier[cell]
                    * width
                    * math.exp(log_ratio - math.lgamma(dispersion) + math.lgamma(2 + tail))
                )
            prior[base + k] = min(max(odds, 1 / MAX_ODDS), MAX_ODDS)
            odds *= (k + dispersion) / (k + 1 + tail)
