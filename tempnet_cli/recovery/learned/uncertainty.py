"""The corrector's predictions as the columns `probability`, `lower` and `upper`, and as an expected accuracy."""

import math

import numpy as np

from tempnet_cli.core.array_types import Floats
from tempnet_cli.recovery.learned.corrector import Prediction
from tempnet_cli.recovery.observation import Units
from tempnet_cli.recovery.problem import EdgeActivity, Problem

# Less than 0.5, because an interval of small counts would otherwise cover well over 90%.
UPPER_ROUNDING = 0.35


def add_uncertainty(cells: EdgeActivity, prediction: Prediction, max_weight: Floats, units: Units) -> EdgeActivity:
    """Return the non-zero `cells` with their uncertainty. An interval always contains its cell's weight."""
    assert cells.exact is not None
    kept = np.flatnonzero(cells.weight)
    weight, exact = cells.weight[kept], cells.exact[kept]
    probability = prediction.probability[kept].astype(np.float64)
    if units.is_integer:  # Markov's inequality.
        probability = np.minimum(probability, weight / units.event_size)
    lower = units.event_size * np.rint(prediction.lower[kept].astype(np.float64))
    upper = units.event_size * np.floor(prediction.upper[kept].astype(np.float64) + UPPER_ROUNDING)
    return EdgeActivity(
        cells.link[kept], cells.step[kept], weight, exact,
        probability=np.where(exact, 1, np.round(probability, 4)),
        lower=np.where(exact, weight, np.minimum(lower, weight)),
        upper=np.where(exact, weight, np.maximum(np.minimum(upper, max_weight[kept]), weight)),
    )  # fmt: skip


def estimate_pearson(mean: Floats, variance: Floats, problem: Problem, placed_share: float) -> float | None:
    """Return the expected correlation of the posterior means with the truth, over all links and steps.

    By the law of total variance, r² = Var(mean) / (Var(mean) + E[variance]). It is None for constant means.
    Only `placed_share` of the activity is in the cells. The rest is taken to hold as much variance per event.
    """
    explained = float((mean**2).sum() - mean.sum() ** 2 / (problem.link_count * problem.step_count))
    return math.sqrt(placed_share * explained / (explained + float(variance.sum()))) if explained > 0 else None
